"""One game, with everything that the agent believed on the way."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
import xarray as xr

from agents.chase.referee import ENTERED, REPORT, Match, Steps, direct_steps
from experiments.chase.entrants import CLASSICS, Entrant, parse_entrants, parse_settings
from experiments.chase.players import seat
from experiments.chase.scenario import MAX_GAMES, Scenario, ScenarioOptions
from experiments.report.protection import writes_files
from experiments.report.results import Outputs
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute, hosted
from experiments.runner.options import PATIENCE
from experiments.runner.plugins import AgentSpec
from inference.tensors import node_index
from model.arrays import Flags, Floats, Integers
from model.chase.game import AGENT, NOWHERE, OUTCOMES, PREDATOR, PREY
from model.compiled import probably_brief
from model.errors import InputError, check_count
from model.graph import Graph
from model.io.text import FilePath
from model.nodes import node_coordinate
from model.sensors import Detections, Emissions, as_vectors
from model.space.cells import Space

MAX_NODE_ROUNDS = 5 * 10**7  # 2.4 GB of beliefs
_BRIEF_NODES = 100  # up to here, a classic agent's game is over sooner than its kernels would compile
PRIOR, SURVEY, ENTRY = range(3)


@writes_files
def play(
    agent: AgentSpec | int,
    *,
    hidden: str | None = None,
    graph_index: int = 0,
    game: int = 0,
    positions: str | Sequence[Hashable] | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    patience: float = PATIENCE,
    workers: int | None = None,
    **world: Unpack[ScenarioOptions],
) -> xr.Dataset:
    """Play game number `game` on graph number `graph_index`, exactly as `run` plays it with the same seed.

    `hidden` defaults to a numbered agent's own setting, and otherwise to "both". `positions` are the nodes
    on which the agent, the prey and the predator start, in place of random ones.
    """
    scenario, compute = Scenario.of(**world), Compute(workers, None, patience)
    scenario = scenario if positions is None else scenario.starting_on(positions)
    [entrant, *others] = parse_entrants(agent, hidden or "both")
    if others:
        raise InputError("play takes one agent and one setting")
    if hidden and entrant.name in CLASSICS and parse_settings(hidden) != [entrant.hidden]:
        raise InputError(f"agent {entrant.name} plays only with --hidden {entrant.hidden}")
    game = check_count("--game", game, 0, MAX_GAMES)
    outputs, job = Outputs(out), partial(_record, entrant, scenario, graph_index, game)
    if entrant.name in CLASSICS and not entrant.plugin and scenario.nodes <= _BRIEF_NODES:
        job = partial(probably_brief, job)
    outcome, record = hosted(job, [entrant.plugin], compute)
    which = {"agent": entrant.name, "hidden": entrant.hidden, "graph_index": graph_index, "game": game}
    parameters = scenario.parameters(distraction=scenario.rules_for(entrant.hidden).predator_distraction)
    record.attrs = stamp("chase-game", outcome=OUTCOMES[outcome], **which, **parameters)
    return outputs.save(record)


def _record(entrant: Entrant, scenario: Scenario, graph_index: int, game: int) -> tuple[int, xr.Dataset]:
    graph = scenario.graph(graph_index)
    player = seat(entrant, scenario, graph, graph_index)
    recorder = _Recorder(player.match)
    outcome = player.play_with(Steps(recorder.begin, recorder.survey, recorder.move), game)
    return outcome, recorder.dataset(graph, scenario.rules.true_sensor(graph))


class _Recorder:
    """The referee's steps, with notes taken in between."""

    def __init__(self, match: Match) -> None:
        self._match, self._steps = match, direct_steps(match)
        self._beliefs: list[Floats] = []  # each (phase, target, node)
        self._positions: list[Integers] = []
        self._surveys: list[int] = []
        self._reports: list[Integers] = []
        self._moves: list[int] = []

    def begin(self, match: Match, game: int) -> None:
        self._steps.begin(match, game)
        self._open_round()

    def survey(self, match: Match, node: int) -> None:
        self._steps.survey(match, node)
        self._surveys[-1], self._reports[-1] = node, match.log[REPORT:].copy()

    def move(self, match: Match, node: int) -> int:
        belief, round_number = self._beliefs[-1], match.beliefs.round[0]
        belief[SURVEY] = match.beliefs.now
        self._moves.append(node)
        outcome = self._steps.move(match, node)
        if match.log[ENTERED] == round_number:
            for animal, hidden in enumerate(match.arena.hidden):
                nodes = match.arena.states[animal].node
                entered = np.bincount(nodes, match.beliefs.entered[animal, : len(nodes)])
                belief[ENTRY, animal] = entered / entered.sum() if hidden else belief[SURVEY, animal]
        if match.beliefs.round[0] > round_number:
            self._open_round()
        return outcome

    def _open_round(self) -> None:
        now = self._match.beliefs.now
        if len(self._beliefs) * now.shape[1] >= MAX_NODE_ROUNDS:
            raise InputError(f"this game is too long to record: pass --rounds {len(self._beliefs)} or fewer")
        self._beliefs.append(np.full((3, *now.shape), np.nan))
        self._beliefs[-1][PRIOR] = now
        self._positions.append(self._match.truth.position.copy())
        self._surveys.append(NOWHERE)
        self._reports.append(np.zeros(2, np.int64))

    def dataset(self, graph: Graph, sensor: Emissions) -> xr.Dataset:
        labels, beliefs = node_coordinate(graph.labels), np.array(self._beliefs).transpose(2, 0, 1, 3)
        positions, surveys = np.array(self._positions).T, np.array(self._surveys)
        roles = [AGENT, PREY, PREDATOR]
        # Labels have no "missing" value. The agent's own node stands in: surveying it would teach nothing.
        surveyed_nodes = np.where(surveys == NOWHERE, positions[AGENT], surveys)
        return xr.Dataset(
            {
                "belief": (("target", "round", "phase", "node"), beliefs),
                "position": (("role", "round"), labels[positions[roles]]),
                "surveyed": ("round", surveys != NOWHERE),
                "survey": ("round", labels[surveyed_nodes]),
                **self._reported(sensor, np.maximum(surveys, 0), surveys != NOWHERE),
                "move": ("round", labels[self._moves]),
                "final_position": ("role", labels[self._match.truth.position[roles]]),
                "edges": (("edge", "end"), labels[graph.edges]),
                **Space(graph).variables(),
            },
            {
                "target": ["prey", "predator"],
                "round": np.arange(1, len(surveys) + 1),
                "phase": ["prior", "survey", "entry"],
                "node": node_index(graph.labels),
                "role": ["agent", "prey", "predator"],
            },
        )

    def _reported(self, sensor: Emissions, surveys: Integers, surveyed: Flags) -> dict[str, Any]:
        """A table's own `report` is kept too. It counts as `found` if it speaks for the surveyed node."""
        reports, dims = np.array(self._reports).T, ("target", "round")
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
