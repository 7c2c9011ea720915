"""One game, with everything that the agent believed on the way."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from agents.chase.classic import CLASSICS
from agents.chase.match import ENTERED, REPORT, Match
from agents.chase.referee import Steps, direct_steps
from experiments.chase.entrants import Entrant, parse_entrants, parse_settings
from experiments.chase.options import WORLD, PlayOptions
from experiments.chase.players import seat
from experiments.chase.report import KINDS
from experiments.chase.scenario import Scenario, split_keywords
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute, hosted
from experiments.runner.plugins import AgentSpec
from inference.tensors import dataset, node_index
from model.chase.game import AGENT, NOWHERE, OUTCOMES, PREDATOR, PREY, animal_model
from model.chase.rules import ANIMALS, Rules
from model.compiled import probably_brief
from model.core.likelihoods import as_vectors
from model.core.nodes import node_coordinate
from model.core.sensors import Detections, Emissions
from model.errors import InputError
from model.expansion import Point
from model.maps.map import Map
from model.maps.space import MapSpace
from model.support.arrays import Flags, Floats, Integers
from model.support.options import documents

MAX_NODE_ROUNDS = 5 * 10**7  # 2.4 GB of beliefs
_BRIEF_NODES = 100  # up to here, a classic agent's game is over sooner than its kernels would compile
PRIOR, SURVEY, ENTRY = range(3)


@writes_files
@documents(PlayOptions, *WORLD)
def play(agent: AgentSpec | int, **keywords: Any) -> xr.Dataset:
    """Play one game, exactly as `run` plays it with the same seed, and record what the agent believed.

    agent: 1 to 8, which play their own settings; planner; file.py:Class; or a class.
    """
    options, scenario = split_keywords(keywords, PlayOptions)
    if options["positions"] is not None:
        scenario = scenario.starting_on(options["positions"])
    [entrant, *others] = parse_entrants(agent, options["hidden"])
    if others:
        raise InputError("play takes one agent and one setting")
    if keywords.get("hidden") and parse_settings(options["hidden"]) != [entrant.hidden]:
        raise InputError(f"agent {entrant.name} plays only with `hidden={entrant.hidden!r}`")
    outputs = Outputs(options["out"], kind=KINDS["chase-game"])
    which = {"graph_index": options["graph_index"], "game": options["game"]}
    job = partial(_record, entrant, scenario, **which)
    if entrant.name in CLASSICS and not entrant.plugin and scenario.nodes <= _BRIEF_NODES:
        job = partial(probably_brief, job)
    outcome, record = hosted(job, [entrant.plugin], Compute.of(options))
    parameters = scenario.parameters(distraction=scenario.rules_for(entrant.hidden).predator_distraction)
    record.attrs = stamp(
        "chase-game",
        outcome=OUTCOMES[outcome],
        agent=entrant.name,
        hidden=entrant.hidden,
        **which,
        **parameters,
    )
    return outputs.save(record)


def _record(entrant: Entrant, scenario: Scenario, graph_index: int, game: int) -> tuple[int, xr.Dataset]:
    graph = scenario.graph(graph_index)
    player = seat(entrant, scenario, graph, graph_index)
    recorder = _Recorder(player.match)
    outcome = player.play_with(Steps(recorder.begin, recorder.survey, recorder.move), game)
    rules = scenario.rules_for(entrant.hidden)
    record = recorder.dataset(graph, animal_model(graph, rules, PREY).expansion.median.emissions)
    return outcome, record.assign(recorder.parameter_variables(graph, rules))


class _Recorder:
    """The referee's steps, with notes taken in between."""

    def __init__(self, match: Match) -> None:
        self._match = match
        self._steps = direct_steps(match)
        self._beliefs: list[Floats] = []  # each (phase, target, node)
        self._components: list[Floats] = []  # each (phase, target, component)
        self._positions: list[Integers] = []
        self._surveys: list[int] = []
        self._reports: list[Integers] = []
        self._moves: list[int] = []

    def begin(self, match: Match, game: int) -> None:
        self._steps.begin(match, game)
        self._first_states = match.truth.state.copy()
        self._open_round()

    def survey(self, match: Match, node: int) -> None:
        self._steps.survey(match, node)
        self._surveys[-1] = node
        self._reports[-1] = match.log[REPORT:].copy()

    def move(self, match: Match, node: int) -> int:
        round_number = match.beliefs.round[0]
        self._note(SURVEY)
        self._moves.append(node)
        outcome = self._steps.move(match, node)
        if match.log[ENTERED] == round_number:
            for animal, filtered in enumerate(match.filtered):
                if filtered:
                    entered = match.beliefs.entered[animal]
                    self._note_animal(ENTRY, animal, entered / entered.sum())
                else:
                    self._beliefs[-1][ENTRY, animal] = self._beliefs[-1][SURVEY, animal]
                    self._components[-1][ENTRY, animal] = self._components[-1][SURVEY, animal]
        if match.beliefs.round[0] > round_number:
            self._open_round()
        return outcome

    def _note(self, phase: int) -> None:
        for animal, belief in enumerate(self._match.beliefs.state):
            self._note_animal(phase, animal, belief)

    def _note_animal(self, phase: int, animal: int, belief: Floats) -> None:
        states = self._match.arena.states[animal]
        belief = belief[: len(states.node)]
        self._beliefs[-1][phase, animal] = np.bincount(states.node, belief)
        components = self._components[-1]
        components[phase, animal] = np.bincount(states.component, belief, components.shape[2])

    def _open_round(self) -> None:
        now = self._match.beliefs.now
        if len(self._beliefs) * now.shape[1] >= MAX_NODE_ROUNDS:
            raise InputError(f"this game is too long to record: pass `rounds={len(self._beliefs)}` or fewer")
        self._beliefs.append(np.full((3, *now.shape), np.nan))
        components = 1 + max(states.component.max() for states in self._match.arena.states)
        self._components.append(np.full((3, 2, components), np.nan))
        self._note(PRIOR)
        self._positions.append(self._match.truth.position.copy())
        self._surveys.append(NOWHERE)
        self._reports.append(np.zeros(2, np.int64))

    def dataset(self, graph: Map, sensor: Emissions) -> xr.Dataset:
        labels = node_coordinate(graph.labels)
        beliefs = np.array(self._beliefs).transpose(2, 0, 1, 3)
        positions = np.array(self._positions).T
        surveys = np.array(self._surveys)
        roles = [AGENT, PREY, PREDATOR]
        # Labels have no "missing" value. The agent's own node stands in: surveying it would teach nothing.
        surveyed_nodes = np.where(surveys == NOWHERE, positions[AGENT], surveys)
        return dataset(
            {
                "belief": (("target", "round", "phase", "node"), beliefs),
                "position": (("role", "round"), labels[positions[roles]]),
                "surveyed": ("round", surveys != NOWHERE),
                "survey": ("round", labels[surveyed_nodes]),
                **self._reported(sensor, np.maximum(surveys, 0), surveys != NOWHERE),
                "move": ("round", labels[self._moves]),
                "final_position": ("role", labels[self._match.truth.position[roles]]),
                "edges": (("edge", "end"), labels[graph.edges]),
                **MapSpace(graph).variables(),
            },
            {
                "target": np.array(["prey", "predator"]),
                "round": np.arange(1, len(surveys) + 1),
                "phase": np.array(["prior", "survey", "entry"]),
                "node": node_index(graph.labels),
                "role": np.array(["agent", "prey", "predator"]),
            },
            {},
        )

    def parameter_variables(self, graph: Map, rules: Rules) -> dict[str, Any]:
        """For each parameter with a prior, true or assumed, and each mixture: the agent's belief about it.

        A parameter's value in this game is kept too.
        """
        components = np.array(self._components)
        mixtures: dict[str, Any] = {}
        names, truths, values, beliefs = [], [], [], []
        for animal, role in enumerate(ANIMALS):
            true = animal_model(graph, rules, animal)
            assumed = animal_model(graph, rules.assumed(), animal)
            drawn = true.expansion.components[
                self._match.world.states[animal].component[self._first_states[animal]]
            ]
            if behaviours := assumed.expansion.median.motion.behaviours:
                own = components[:, :, animal, : len(assumed.expansion.components)]
                chances = own.reshape(*own.shape[:2], -1, len(behaviours)).sum(axis=2)
                mixtures[f"{role}_behaviour"] = (f"{role}_behaviour", list(behaviours))
                mixtures[f"{role}_behaviour_belief"] = (("round", "phase", f"{role}_behaviour"), chances)
            for name in true.priors | assumed.priors:
                if self._match.arena.hidden[animal] or name not in assumed.sensor.parameters:
                    points, point = np.unique(
                        [_value(each, name) for each in assumed.expansion.components], return_inverse=True
                    )
                    names.append(f"{role}.{name}")
                    truths.append(_value(drawn, name))
                    values.append(points)
                    beliefs.append(components[:, :, animal, : len(point)] @ np.eye(len(points))[point])
        if not names:
            return mixtures
        value = np.full((len(names), max(map(len, values))), np.nan)
        belief = np.zeros((*value.shape, *components.shape[:2]))
        for index, points in enumerate(values):
            value[index, : len(points)] = points
            belief[index, : len(points)] = np.moveaxis(beliefs[index], -1, 0)
        return mixtures | {
            "parameter": ("parameter", names),
            "parameter_truth": ("parameter", truths),
            "parameter_value": (("parameter", "point"), value),
            "parameter_belief": (("parameter", "round", "phase", "point"), np.moveaxis(belief, 1, -1)),
        }

    def _reported(self, sensor: Emissions, surveys: Integers, surveyed: Flags) -> dict[str, Any]:
        """A table's own `report` is kept too. It counts as `found` if it speaks for the surveyed node."""
        reports = np.array(self._reports).T
        dims = "target", "round"
        if isinstance(sensor, Detections):
            return {"found": (dims, reports.astype(bool))}
        nodes = np.tile(surveys, 2)
        likelihood = as_vectors(sensor.likelihoods(nodes, reports.ravel()), len(sensor.space))
        there = likelihood[np.arange(len(nodes)), nodes]
        found = (there == likelihood.max(axis=1)) & (there > likelihood.min(axis=1))
        return {
            "found": (dims, found.reshape(2, -1) & np.outer(self._match.arena.hidden, surveyed)),
            "report": (dims, node_coordinate(sensor.reports)[reports]),
        }


def _value(point: Point, name: str) -> float:
    """NaN if the point has no such parameter, or no one number for it."""
    value = (point.motion.parameters | point.sensor.parameters).get(name)
    return float(value) if isinstance(value, Real) else np.nan
