"""Answers without sampling, for games with nothing hidden."""

import warnings
from math import prod
from typing import Any, Unpack

import numpy as np
import xarray as xr

from agents.chase import solver
from agents.chase.bellman import EQUALLY_SURE
from experiments.chase.entrants import Agents, parse_entrants
from experiments.chase.scenario import Scenario, ScenarioOptions
from experiments.report.protection import writes_files
from experiments.report.results import Outputs
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.options import PATIENCE
from inference.tensors import node_index
from model.arrays import Flags, Floats
from model.chase.game import Arena
from model.errors import InputError
from model.graph import Graph
from model.io.text import FilePath
from model.nodes import node_coordinate

_OPTIMUM_STATES = 120**3
_OPTIMUM_BUDGET = 3 * 10**8  # backups of single states: about two seconds


@writes_files
def solve(
    *,
    graph_index: int = 0,
    out: FilePath | None = None,
    overwrite: bool = False,
    **world: Unpack[ScenarioOptions],
) -> xr.Dataset:
    """The values of optimal play from each (agent, prey, predator), and those of each move.

    They are NaN where the game is already over. The attributes `win_probability`, `endless_probability` and
    `expected_rounds` average over starts, and `worst_expected_rounds` is the worst start's.
    """
    scenario = Scenario.of(**world)
    solver.check_size(scenario.nodes, scenario.nodes, scenario.nodes)
    graph, rules = scenario.graph(graph_index), scenario.rules_for("none")
    outputs, arena = Outputs(out), scenario.arena(graph, "none")
    solution, starts, labels = solver.solve(arena), start_distribution(arena), node_coordinate(graph.labels)
    moves = labels[solver.best_moves(arena, solution)]
    wins, endless, rounds = _outlook(solution, "before")
    summary = {
        "win_probability": float(np.vdot(wins, starts).clip(0, 1)),
        "endless_probability": float(np.vdot(endless, starts).clip(0, 1)),
        "expected_rounds": float(np.dot(rounds[starts > 0], starts[starts > 0])),
        "worst_expected_rounds": float(rounds[starts > 0].max()),
    }
    _remark("under optimal play", summary["endless_probability"], summary["expected_rounds"])
    wins[~in_play(arena)] = rounds[~in_play(arena)] = np.nan
    move_wins, _, later_rounds = _outlook(solution, "after")
    later_rounds += 1
    state, step = ("agent", "prey", "predator"), ("to", "prey", "predator")
    parameters = scenario.parameters(distraction=rules.predator_distraction, rounds=None)
    values = xr.Dataset(
        {
            "win_probability": (state, wins),
            "expected_rounds": (state, rounds),
            "move": (state, moves),
            "move_win_probability": (step, move_wins),
            "move_expected_rounds": (step, later_rounds),
            "edges": (("edge", "end"), labels[graph.edges]),
        },
        _state_coordinates(arena, graph),
        stamp("chase-values", **summary, graph_index=graph_index, **parameters),
    )
    return outputs.save(values)


def optima(scenario: Scenario, settings: list[str]) -> list[float]:
    """For each setting, the best win rate on the first graph were nothing hidden; NaN if slow to find."""
    distractions = [scenario.rules_for(hidden).predator_distraction for hidden in settings]
    graph, found = scenario.graph(0), dict.fromkeys(distractions, np.nan)
    states = len(graph) * prod(motion.states for motion in scenario.rules.motions(graph))
    if states <= _OPTIMUM_STATES:
        for distraction, hidden in dict(zip(distractions, settings, strict=True)).items():
            arena = scenario.arena(graph, hidden)
            if (failure := solver.least_failure(arena, _OPTIMUM_BUDGET // states)) is not None:
                found[distraction] = max(1 - float(np.vdot(failure, start_distribution(arena))), 0.0)
    return [found[distraction] for distraction in distractions]


def _outlook(solution: solver.Solution, moment: str) -> tuple[Floats, Floats, Floats]:
    """The chance of a win, that of no end, and the expected rounds: in the solution's own memory."""
    failure, loss, rounds = (getattr(costs, moment) for costs in solution[:3])
    endless = failure - loss
    endless[endless <= 2 * EQUALLY_SURE] = 0
    if not solution.timed:
        rounds[:] = np.nan
    rounds[endless > 0] = np.inf
    return np.subtract(1, failure, out=failure).clip(0, 1, out=failure), endless, rounds


def _remark(play: str, endless_probability: float, expected_rounds: float) -> None:
    if expected_rounds == np.inf:
        share = f"{100 * endless_probability:.4g}%"
        warnings.warn(
            f"{play}, {share} of games last for ever, so the expected rounds are infinite", stacklevel=3
        )
    elif np.isnan(expected_rounds):
        warnings.warn(f"{play}, some games last so long that their rounds cannot be computed", stacklevel=3)


def exact(
    agents: Agents,
    *,
    graph_index: int = 0,
    patience: float = PATIENCE,
    workers: int | None = None,
    **world: Unpack[ScenarioOptions],
) -> xr.Dataset:
    """Each memoryless agent's win probability and expected rounds, from the absorbing chain of its games."""
    from experiments.chase.chain import Absorption, absorb, check_size
    from experiments.chase.choices import move_probabilities

    scenario, compute = Scenario.of(**world), Compute(workers, None, patience)
    entrants, graph = parse_entrants(agents, "none"), scenario.graph(graph_index)
    arena = scenario.arena(graph, "none")
    check_size(arena)
    for entrant in entrants:
        if entrant.hidden != "none":
            raise InputError(
                f"agent {entrant.name} does not see everything; exact takes 1, 2, planner or file.py:Class"
            )
    starts = start_distribution(arena)
    answers = [
        absorb(arena, move_probabilities(entrant, scenario, graph, compute), starts) for entrant in entrants
    ]
    for entrant, answer in zip(entrants, answers, strict=True):
        _remark(f"for agent {entrant.name}", *answer[1:])
    return xr.Dataset(
        {name: ("agent", [getattr(answer, name) for answer in answers]) for name in Absorption._fields},
        {"agent": [entrant.name for entrant in entrants]},
        stamp("chase-exact", graph_index=graph_index, **scenario.parameters(rounds=None)),
    )


def in_play(arena: Arena) -> Flags:
    """(agent, prey, predator): the states with neither animal on the agent's node."""
    prey, predator = (states.node != np.arange(len(arena.distance))[:, None] for states in arena.states)
    return prey[:, :, None] & predator[:, None, :]  # type: ignore[no-any-return]


def start_distribution(arena: Arena) -> Floats:
    nodes, (prey, predator) = len(arena.distance), arena.states
    return in_play(arena) * (np.outer(prey.share, predator.share) / (nodes * (nodes - 1) ** 2))


def _state_coordinates(arena: Arena, graph: Graph) -> dict[str, Any]:
    """An animal with more hidden states than nodes has them numbered, with their nodes beside them."""
    coordinates: dict[str, Any] = dict.fromkeys(("agent", "to"), node_index(graph.labels))
    for animal, states in zip(("prey", "predator"), arena.states, strict=True):
        if len(states.node) == len(graph):
            coordinates[animal] = node_index(graph.labels)
        else:
            coordinates[animal] = np.arange(len(states.node))
            coordinates[f"{animal}_node"] = animal, node_coordinate(graph.labels)[states.node]
    return coordinates
