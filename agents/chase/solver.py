"""Optimal play with nothing hidden: the surest win and, among the surest moves, the soonest.

Value iteration (Bellman, 1957) first minimises the chance of losing. That alone could stall for ever among
safe moves, so it then minimises the expected number of rounds, using only the moves that it found safest.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from agents.chase.bellman import EQUALLY_SURE, Costs, Prices, Problem, new_costs, sweep
from model.arrays import Integers
from model.chase.game import Arena
from model.compiled import kernel
from model.errors import InputError

MAX_STATES = 300**3  # four tables of this many numbers: 860 MB
_MAX_SWEEPS = 100_000


class Solution(NamedTuple):
    loss: Costs  # the probability of losing
    rounds: Costs  # the expected rounds to the end


def check_size(nodes: int, *states: int) -> None:
    """`states` counts each animal's hidden states."""
    if (size := nodes * prod(states)) > MAX_STATES:
        raise InputError(
            f"a graph of {nodes:,} nodes has {size:,} states, which will not fit; "
            f"the limit for an exact solution is {MAX_STATES:,}, or 300 nodes"
        )


def solve(arena: Arena, tolerance: float = 1e-8) -> Solution:
    """`tolerance` is the change, in rounds, at which the second iteration stops."""
    check_size(len(arena.distance), *(len(states.node) for states in arena.states))
    loss, rounds, best = new_costs(arena), new_costs(arena), np.empty((0, 0, 0))
    safest = Problem(arena, Prices(loss=1.0), loss, best, loss, np.inf)
    soonest = Problem(arena, Prices(round=1.0), rounds, best, loss, EQUALLY_SURE)
    if not (sweep(safest, EQUALLY_SURE / 1000, _MAX_SWEEPS) and sweep(soonest, tolerance, _MAX_SWEEPS)):
        raise InputError(f"the values did not settle in {_MAX_SWEEPS:,} sweeps: some games last too long")
    return Solution(loss, rounds)


@kernel(inline=True)
def best_move(arena: Arena, solution: Solution, agent: int, prey: int, predator: int) -> int:
    """The soonest of the surest moves, with the animals in these hidden states."""
    limit = solution.loss.before[agent, prey, predator] + EQUALLY_SURE
    best, soonest = agent, np.inf
    for choice in range(arena.choices.start[agent], arena.choices.start[agent + 1]):
        node = int(np.int64(arena.choices.destination[choice]))
        rounds = solution.rounds.after[node, prey, predator]
        if solution.loss.after[node, prey, predator] <= limit and rounds < soonest:
            best, soonest = node, rounds
    return best


@kernel(allocates=True)
def best_moves(arena: Arena, solution: Solution) -> Integers:
    moves = np.empty(solution.loss.before.shape, np.int32)
    for agent, prey, predator in np.ndindex(moves.shape):
        moves[agent, prey, predator] = best_move(arena, solution, agent, prey, predator)
    return moves
