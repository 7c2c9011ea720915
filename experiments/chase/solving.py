"""Answers without sampling, for games with nothing hidden."""

import warnings
from math import prod
from typing import Any

import numpy as np
import xarray as xr

from agents.chase import solver
from agents.chase.bellman import EQUALLY_SURE
from experiments.chase.entrants import Agents, parse_entrants
from experiments.chase.options import WORLD, ExactOptions, SolveOptions
from experiments.chase.report import KINDS
from experiments.chase.scenario import Scenario, split_keywords
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from inference.tensors import node_index
from model.chase.game import Arena
from model.chase.rules import DETECTOR
from model.core.nodes import node_coordinate
from model.errors import InputError
from model.maps.map import Map
from model.support.arrays import Flags, Floats
from model.support.options import documents, note_unused

_ROUNDS_COMMENT = "Until a win or a loss. Compare only the moves with the highest move_win_probability."
_OPTIMUM_STATES = 120**3
_OPTIMUM_BUDGET = 3 * 10**8  # backups of single states: about two seconds


@writes_files
@documents(SolveOptions, *WORLD)
def solve(**keywords: Any) -> xr.Dataset:
    """The values of optimal play from each (agent, prey, predator), and those of each move.

    They are NaN where the game is already over. The attributes `win_probability`, `endless_probability` and
    `expected_rounds` average over starts, and `worst_expected_rounds` is the worst start's.

    A loss ends a game too, so the fewest `move_expected_rounds` may be a step onto the predator.
    Rank moves by `move_win_probability` first, and by the rounds only among the surest, as `move` does.
    """
    _note_unused(keywords)
    options, scenario = split_keywords(keywords, SolveOptions)
    if scenario.rules.assume:
        raise InputError("solve has no agent to mislead; leave out `assume=`, or give it to exact")
    solver.check_size(scenario.nodes, scenario.nodes, scenario.nodes)
    graph_index = options["graph_index"]
    graph = scenario.graph(graph_index)
    outputs = Outputs(options["out"], kind=KINDS["chase-values"])
    arena = scenario.arena(graph, "none")
    if any(states.component.any() for states in arena.states):
        raise InputError("solve needs a game with nothing hidden, and a prior or a mixture hides its draw")
    solution = solver.solve(arena)
    starts = start_distribution(arena)
    labels = node_coordinate(graph.labels)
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
    parameters = scenario.parameters(distraction=scenario.rules_for("none").predator_distraction, rounds=None)
    values = xr.Dataset(
        {
            "win_probability": (state, wins),
            "expected_rounds": (state, rounds),
            "move": (state, moves),
            "move_win_probability": (step, move_wins),
            "move_expected_rounds": (step, later_rounds, {"comment": _ROUNDS_COMMENT}),
            "edges": (("edge", "end"), labels[graph.edges]),
        },
        _state_coordinates(arena, graph),
        stamp("chase-values", **summary, graph_index=graph_index, **parameters),
    )
    return outputs.save(values)


def _note_unused(keywords: dict[str, Any]) -> None:
    note_unused(keywords, ["rounds"], "these games have no limit on rounds")
    note_unused(keywords, [*DETECTOR, "sensor", "predator_start"], "nothing is hidden in these games")


def optima(scenario: Scenario, settings: list[str]) -> list[float]:
    """For each setting, the best win rate on the first graph were nothing hidden; NaN if slow to find."""
    graph = scenario.graph(0)
    if len(graph) ** 3 > _OPTIMUM_STATES:
        return [np.nan] * len(settings)
    arenas = [scenario.arena(graph, hidden) for hidden in settings]
    distinct = {arena.motions: arena for arena in arenas}
    found = {motions: _optimum(arena) for motions, arena in distinct.items()}
    return [found[arena.motions] for arena in arenas]


def _optimum(arena: Arena) -> float:
    states = len(arena.distance) * prod(len(states.node) for states in arena.states)
    failure = solver.least_failure(arena, _OPTIMUM_BUDGET // states) if states <= _OPTIMUM_STATES else None
    return np.nan if failure is None else max(1 - float(np.vdot(failure, start_distribution(arena))), 0.0)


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


@documents(ExactOptions, *WORLD)
def exact(agents: Agents, **keywords: Any) -> xr.Dataset:
    """Each memoryless agent's win probability and expected rounds, from the absorbing chain of its games.

    agents: 1, 2, planner, or your own.
    """
    from experiments.chase.memoryless import Absorption, absorb, check_size, move_probabilities

    _note_unused(keywords)
    options, scenario = split_keywords(keywords, ExactOptions)
    compute = Compute.of(options)
    entrants = parse_entrants(agents, "none")
    graph_index = options["graph_index"]
    graph = scenario.graph(graph_index)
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
    prey, predator = arena.states
    weights = in_play(arena) * np.outer(prey.start, predator.start)
    return weights / weights.sum()


def _state_coordinates(arena: Arena, graph: Map) -> dict[str, Any]:
    """An animal with more hidden states than nodes has them numbered, with their nodes beside them."""
    coordinates: dict[str, Any] = dict.fromkeys(("agent", "to"), node_index(graph.labels))
    for animal, states in zip(("prey", "predator"), arena.states, strict=True):
        if len(states.node) == len(graph):
            coordinates[animal] = node_index(graph.labels)
        else:
            coordinates[animal] = np.arange(len(states.node))
            coordinates[f"{animal}_node"] = animal, node_coordinate(graph.labels)[states.node]
    return coordinates
