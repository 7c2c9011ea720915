"""The expectation over both animals' moves, for all the states in which the agent is on one node."""

from typing import NamedTuple

import numpy as np

from model.arrays import Floats
from model.chase.game import LOSS, Arena, entry_outcome
from model.compiled import kernel
from model.motion import CSR, pursuit_rows


class Scratch(NamedTuple):
    row: Floats  # (nodes,)
    halfway: Floats  # (predator, prey)
    predator_probability: Floats  # (edges,)


def new_scratch(arena: Arena) -> Scratch:
    nodes = len(arena.distance)
    return Scratch(np.empty(nodes), np.empty((nodes, nodes)), np.empty(len(arena.adjacency.neighbour)))


@kernel
def expect(arena: Arena, agent: int, values: Floats, extra: float, scratch: Scratch, result: Floats) -> None:
    """result[prey, predator] = extra + the mean of `values` over where the two go next."""
    adjacency = arena.adjacency
    pursuit_rows(adjacency, arena.distance[agent], arena.distraction, scratch.predator_probability)
    predator_moves = CSR(adjacency.start, adjacency.neighbour, scratch.predator_probability)
    _expect_and_transpose(arena.prey_moves, values, 0.0, scratch.row, scratch.halfway)
    _expect_and_transpose(predator_moves, scratch.halfway, extra, scratch.row, result)


@kernel
def end_on_entry(arena: Arena, agent: int, win: float, loss: float, values: Floats) -> None:
    """Give these values to each (prey, predator) in which the agent's step has ended the game."""
    for other in range(len(values)):
        for prey, predator in ((agent, other), (other, agent)):
            outcome = entry_outcome(arena.shared_node_wins, prey == agent, predator == agent)
            values[prey, predator] = loss if outcome == LOSS else win


@kernel(reorder=True)
def _expect_and_transpose(moves: CSR, values: Floats, extra: float, row: Floats, result: Floats) -> None:
    """result[j, i] = extra + Σₖ T[i, k] values[k, j]: whole rows at a time, so that it vectorises."""
    for node in range(len(row)):
        row[:] = extra
        for entry in range(moves.start[node], moves.start[node + 1]):
            probability, following = moves.probability[entry], values[moves.destination[entry]]
            if probability > 0:
                for other in range(len(row)):
                    row[other] += probability * following[other]
        for other in range(len(row)):
            result[other, node] = row[other]
