"""Optimal play with nothing hidden: the surest win and, among the surest moves, the soonest.

Two rounds of value iteration over the states (agent, prey, predator). The first minimises the chance of
losing. That alone could stall for ever among safe moves, so the second minimises the expected number of
rounds, using only the moves that the first found best.
"""

from typing import NamedTuple

import numpy as np

from agents.chase.expectation import Scratch, end_on_entry, expect, new_scratch
from agents.planning.value_iteration import value_iteration
from model.arrays import Flags, Floats, Integers
from model.chase.game import Arena
from model.compiled import jitable, kernel
from model.errors import InputError

MAX_NODES = 300  # four tables of nodes³ numbers: 860 MB
_EQUALLY_SURE = 1e-10
_MAX_SWEEPS = 100_000


class Costs(NamedTuple):
    """A cost to minimise, both (agent, prey, predator)."""

    before: Floats  # as a round starts
    after: Floats  # once the agent has stepped to that node


class Solution(NamedTuple):
    loss: Costs  # the probability of losing
    rounds: Costs  # the expected rounds to the end, this one included


class _Problem(NamedTuple):
    arena: Arena
    solution: Solution
    counts_rounds: bool
    tolerance: float
    stale: Flags  # (agent,) whether a neighbour's values have changed since this node's backup
    best: Floats  # (prey, predator)
    scratch: Scratch


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(
            f"a graph of {nodes:,} nodes has {nodes**3:,} states, which will not fit; "
            f"the limit for an exact solution is {MAX_NODES} nodes"
        )


def solve(arena: Arena, tolerance: float = 1e-8) -> Solution:
    """`tolerance` is the change, in rounds, at which the second iteration stops."""
    nodes = len(arena.distance)
    check_size(nodes)
    loss, rounds = (Costs(*np.zeros((2, nodes, nodes, nodes))) for _ in range(2))
    rounds.after[:] = 1  # the round being played
    solution = Solution(loss, rounds)
    best, scratch = np.empty((nodes, nodes)), new_scratch(arena)
    for counts_rounds, stop in ((False, _EQUALLY_SURE / 1000), (True, tolerance)):
        if not _iterate(_Problem(arena, solution, counts_rounds, stop, np.ones(nodes, bool), best, scratch)):
            raise InputError(f"the values did not settle in {_MAX_SWEEPS:,} sweeps: some games last too long")
    return solution


@kernel(inline=True)
def best_move(arena: Arena, solution: Solution, agent: int, prey: int, predator: int) -> int:
    """The soonest of the surest moves."""
    limit = solution.loss.before[agent, prey, predator] + _EQUALLY_SURE
    best, soonest = agent, np.inf
    for entry in range(arena.prey_moves.start[agent], arena.prey_moves.start[agent + 1]):
        node = int(np.int64(arena.prey_moves.destination[entry]))  # the agent has the prey's choices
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


@jitable
def _backup(problem: _Problem, agent: int) -> float:
    """Improve all the states in which the agent is on one node."""
    if not problem.stale[agent]:
        return 0.0
    problem.stale[agent] = False
    costs = problem.solution.rounds if problem.counts_rounds else problem.solution.loss
    _choose(problem, agent, costs, problem.best)
    change = _replace(costs.before[agent], problem.best)
    step = 1.0 if problem.counts_rounds else 0.0
    expect(problem.arena, agent, costs.before[agent], step, problem.scratch, costs.after[agent])
    end_on_entry(problem.arena, agent, step, 1.0, costs.after[agent])
    if change > problem.tolerance:
        moves = problem.arena.prey_moves
        for entry in range(moves.start[agent], moves.start[agent + 1]):
            problem.stale[moves.destination[entry]] = True
    return change


@kernel
def _choose(problem: _Problem, agent: int, costs: Costs, best: Floats) -> None:
    """The cost of the best move from each (prey, predator)."""
    moves, loss, nodes = problem.arena.prey_moves, problem.solution.loss, len(best)
    flat, limit = best.reshape(-1), loss.before[agent].reshape(-1)
    flat[:] = np.inf
    slack = _EQUALLY_SURE if problem.counts_rounds else np.inf
    for entry in range(moves.start[agent], moves.start[agent + 1]):
        cost, risk = (
            costs.after[moves.destination[entry]].reshape(-1),
            loss.after[moves.destination[entry]].reshape(-1),
        )
        for state in range(nodes * nodes):
            allowed = cost[state] if risk[state] <= limit[state] + slack else np.inf
            flat[state] = min(flat[state], allowed)
    # An animal on the agent's node has ended the game. The prey moves first.
    best[:, agent] = not problem.counts_rounds
    best[agent, :] = 0


@kernel
def _replace(old: Floats, new: Floats) -> float:
    change = 0.0
    for prey in range(len(old)):
        for predator in range(len(old)):
            change = max(change, abs(new[prey, predator] - old[prey, predator]))
            old[prey, predator] = new[prey, predator]
    return change


_solver = value_iteration(_backup)


@kernel
def _iterate(problem: _Problem) -> bool:
    return _solver(problem, len(problem.stale), problem.tolerance, _MAX_SWEEPS)
