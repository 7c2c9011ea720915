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
from model.arrays import Flags
from model.chase.game import new_arena
from model.errors import InputError
from model.io.text import FilePath
from model.nodes import node_coordinate


def solve(*, graph_index: int = 0, out: FilePath | None = None, **world: Any) -> xr.Dataset:
    """The values of optimal play from each (agent, prey, predator); NaN where the game is already over.

    The attributes `win_probability` and `expected_rounds` average over starts, and `worst_expected_rounds`
    is the worst start's.
    """
    scenario = Scenario.of(**world)
    solver.check_size(scenario.nodes)
    graph, rules = scenario.graph(graph_index), scenario.rules_for("none")
    if out is not None:
        check_writable(out, ".nc")
    arena = new_arena(graph, rules)
    solution, starts = solver.solve(arena), start_states(len(graph))
    wins = np.where(starts, 1 - solution.loss.before, np.nan)
    rounds = np.where(starts, solution.rounds.before, np.nan)
    state, labels = ("agent", "prey", "predator"), node_coordinate(graph.labels)
    values = xr.Dataset(
        {
            "win_probability": (state, wins),
            "expected_rounds": (state, rounds),
            "move": (state, labels[solver.best_moves(arena, solution)]),
            "edges": (("edge", "end"), labels[graph.edges]),
        },
        dict.fromkeys(state, node_index(graph.labels)),
        stamp(
            "chase-values",
            win_probability=float(wins[starts].mean()),
            expected_rounds=float(rounds[starts].mean()),
            worst_expected_rounds=float(rounds[starts].max()),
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
    check_size(graph)
    for entrant in entrants:
        if entrant.hidden != "none":
            raise InputError(
                f"agent {entrant.name} does not see everything; exact takes 1, 2, planner or file.py:Class"
            )
    arena, starts = new_arena(graph, scenario.rules_for("none")), start_states(len(graph))
    answers = [
        absorb(arena, move_probabilities(entrant, scenario, graph, patience), starts) for entrant in entrants
    ]
    wins, rounds = np.array(answers).T
    return xr.Dataset(
        {"win_probability": ("agent", wins), "expected_rounds": ("agent", rounds)},
        {"agent": [entrant.name for entrant in entrants]},
        stamp("chase-exact", graph_index=graph_index, **scenario.parameters() | {"rounds": None}),
    )


def start_states(nodes: int) -> Flags:
    """(agent, prey, predator): the states with neither animal on the agent's node. Each is equally likely."""
    apart = ~np.eye(nodes, dtype=bool)
    return apart[:, :, None] & apart[:, None, :]
