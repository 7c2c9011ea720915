"""Answers without sampling, for games with nothing hidden."""

from typing import Any

import numpy as np
import xarray as xr

from agents.chase import solver
from experiments.chase.entrants import Agents, parse_entrants
from experiments.chase.scenario import Scenario
from experiments.output.storage import check_writable, save_dataset, stamp
from experiments.runner.watchdog import PATIENCE, check_patience
from inference.tensors import node_index
from model.arrays import Flags, Floats
from model.chase.game import Arena
from model.errors import InputError
from model.graph import Graph
from model.io.text import FilePath
from model.nodes import node_coordinate


def solve(*, graph_index: int = 0, out: FilePath | None = None, **world: Any) -> xr.Dataset:
    """The values of optimal play from each (agent, prey, predator); NaN where the game is already over.

    The attributes `win_probability` and `expected_rounds` average over starts, and `worst_expected_rounds`
    is the worst start's.
    """
    scenario = Scenario.of(**world)
    solver.check_size(scenario.nodes, scenario.nodes, scenario.nodes)
    graph, rules = scenario.graph(graph_index), scenario.rules_for("none")
    if out is not None:
        check_writable(out, ".nc")
    arena = scenario.arena(graph, "none")
    solution, starts, going = solver.solve(arena), start_distribution(arena), in_play(arena)
    wins, rounds = 1 - solution.loss.before, solution.rounds.before
    state, labels = ("agent", "prey", "predator"), node_coordinate(graph.labels)
    values = xr.Dataset(
        {
            "win_probability": (state, np.where(going, wins, np.nan)),
            "expected_rounds": (state, np.where(going, rounds, np.nan)),
            "move": (state, labels[solver.best_moves(arena, solution)]),
            "edges": (("edge", "end"), labels[graph.edges]),
        },
        _state_coordinates(arena, graph),
        stamp(
            "chase-values",
            win_probability=float(np.average(wins, weights=starts).clip(0, 1)),
            expected_rounds=float(np.average(rounds, weights=starts)),
            worst_expected_rounds=float(rounds[starts > 0].max()),
            graph_index=graph_index,
            **scenario.parameters() | {"distraction": rules.predator_distraction, "rounds": None},
        ),
    )
    if out is not None:
        save_dataset(values, out)
    return values


def exact(agents: Agents, *, graph_index: int = 0, patience: float = PATIENCE, **world: Any) -> xr.Dataset:
    """Each memoryless agent's win probability and expected rounds, from the absorbing chain of its games."""
    from experiments.chase.chain import absorb, check_size
    from experiments.chase.choices import move_probabilities

    scenario, patience = Scenario.of(**world), check_patience(patience)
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
        absorb(arena, move_probabilities(entrant, scenario, graph, patience), starts) for entrant in entrants
    ]
    wins, rounds = np.array(answers).T
    return xr.Dataset(
        {"win_probability": ("agent", wins), "expected_rounds": ("agent", rounds)},
        {"agent": [entrant.name for entrant in entrants]},
        stamp("chase-exact", graph_index=graph_index, **scenario.parameters() | {"rounds": None}),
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
    coordinates: dict[str, Any] = {"agent": node_index(graph.labels)}
    for animal, states in zip(("prey", "predator"), arena.states, strict=True):
        if len(states.node) == len(graph):
            coordinates[animal] = node_index(graph.labels)
        else:
            coordinates[animal] = np.arange(len(states.node))
            coordinates[f"{animal}_node"] = animal, node_coordinate(graph.labels)[states.node]
    return coordinates
