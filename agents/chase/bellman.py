"""Expected costs in the chase with nothing hidden, under the best moves or a given policy's.

A state is (the agent's node, the prey's hidden state, the predator's), and tables have those axes.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.planning.backup import ON_ENTRY, back_up, mover
from agents.planning.value_iteration import value_iteration
from inference.recursions.extremes import greatest
from model.chase.game import PREDATOR, PREY, Arena
from model.compiled import jitable, kernel
from model.core.transitions import matrix_for
from model.support.arrays import Flags, Floats

EQUALLY_SURE = 1e-10


class Prices(NamedTuple):
    """What a game costs: so much for each round, and so much for how it ends."""

    round: float = 0.0
    win: float = 0.0
    loss: float = 0.0
    endless: float = 0.0


class Costs(NamedTuple):
    """The expected cost of the rest of the game, by state."""

    before: Floats  # as a round starts, that round included
    after: Floats  # once the agent has stepped to that node


class Problem(NamedTuple):
    arena: Arena
    prices: Prices
    costs: Costs  # improved in place
    policy: Floats  # (choice, prey, predator) probabilities; if empty, the cheapest move is taken
    risks: tuple[Costs, Costs]  # the cheapest is sought among the moves that raise neither by over `slack`
    slack: float
    endless: Flags  # the states from which the game goes on for ever, which count as a third ending


def new_costs(arena: Arena) -> Costs:
    return Costs(*np.zeros((2, len(arena.distance), *(len(states.node) for states in arena.states))))


def new_problem(arena: Arena, prices: Prices, costs: Costs) -> Problem:
    """That of the cheapest among all moves."""
    endless = np.zeros(costs.before.shape, bool)
    return Problem(arena, prices, costs, np.empty((0, 0, 0)), (costs, costs), np.inf, endless)


def meeting_costs(arena: Arena, prices: Prices) -> Floats:
    """By (ON_ENTRY or ON_ARRIVAL, whether the agent meets the prey, whether it meets the predator)."""
    costs = np.zeros((2, 2, 2))
    costs[:, 0, 1] = prices.loss
    costs[:, 1, :] = prices.win  # the prey arrives first
    if not arena.shared_node_wins:
        costs[ON_ENTRY, 1, 1] = prices.loss
    return costs


def can_reach(problem: Problem, *, win: bool = True, loss: bool = True, endless: bool = False) -> Flags:
    """The states from which the problem's moves can lead to one of these endings. It overwrites the costs."""
    problem = problem._replace(prices=Prices(0.0, -1.0 * win, -1.0 * loss, -1.0 * endless))
    before, after = problem.costs
    after[:] = 0
    reached = -1
    while np.count_nonzero(after) > reached:
        reached = int(np.count_nonzero(after))
        sweep(problem)
        np.sign(after, out=after)  # so that no chance is too small to count
    after[:] = 0
    return before < 0


class _Workspace(NamedTuple):
    problem: Problem
    tolerance: float
    stale: Flags  # (agent,) whether a neighbour's costs have changed since this node's backup
    meeting_cost: Floats
    chosen: Floats  # (prey, predator, 1)
    scratch: Floats


def sweep(problem: Problem, tolerance: float = 0.0, sweeps: int = 1) -> bool:
    """Back up every state in turn until no cost changes by more than `tolerance`; say if that came about."""
    nodes, prey, predator = problem.costs.before.shape
    chosen = np.empty((prey, predator, 1))
    meeting_cost = meeting_costs(problem.arena, problem.prices)
    workspace = tolerance, np.ones(nodes, bool), meeting_cost, chosen, np.empty(2 * chosen.size)
    # numba is slow to find the type of a tuple that holds a record, so the arena goes by itself.
    return _sweep(problem.arena, problem[1:], workspace, sweeps)


@jitable
def _backup(work: _Workspace, agent: int) -> float:
    """Improve all the states in which the agent is on one node."""
    if not work.stale[agent]:
        return 0.0
    arena = work.problem.arena
    before, after = work.problem.costs
    prey = mover(
        matrix_for(arena.motions[PREY], agent, arena.distance[agent]), arena.states[PREY].first, agent
    )
    moves = matrix_for(arena.motions[PREDATOR], agent, arena.distance[agent])
    predator = mover(moves, arena.states[PREDATOR].first, agent)
    _choose(work.problem, agent, work.chosen)
    back_up(
        prey, predator, work.meeting_cost, work.chosen, work.scratch, after[agent].reshape(work.chosen.shape)
    )
    change = _replace(before[agent], work.chosen)
    work.stale[agent] = False
    for choice in range(arena.choices.start[agent], arena.choices.start[agent + 1]):
        work.stale[arena.choices.destination[choice]] |= change > work.tolerance
    return change


@kernel
def _choose(problem: Problem, agent: int, chosen: Floats) -> None:
    """The cost of the agent's move from each (prey, predator), and of the round itself."""
    choices = problem.arena.choices
    first, second = problem.risks
    flat = chosen.reshape(-1)
    first_limit, second_limit = first.before[agent].reshape(-1), second.before[agent].reshape(-1)
    flat[:] = 0 if len(problem.policy) else np.inf
    for choice in range(choices.start[agent], choices.start[agent + 1]):
        node = choices.destination[choice]
        cost = problem.costs.after[node].reshape(-1)
        if len(problem.policy):
            chance = problem.policy[choice].reshape(-1)
            for state in range(len(flat)):
                flat[state] += chance[state] * cost[state]
        else:
            first_risk, second_risk = first.after[node].reshape(-1), second.after[node].reshape(-1)
            for state in range(len(flat)):
                allowed = first_risk[state] - first_limit[state] <= problem.slack
                allowed &= second_risk[state] - second_limit[state] <= problem.slack
                offer = cost[state]
                flat[state] = min(flat[state], offer if allowed else np.inf)
    endless = problem.endless[agent].reshape(-1)
    for state in range(len(flat)):
        flat[state] = problem.prices.endless if endless[state] else flat[state] + problem.prices.round


@kernel
def _replace(old: Floats, new: Floats) -> float:
    """Return the greatest change. `new` is left with the changes."""
    olds, news = old.reshape(-1), new.reshape(-1)
    for state in range(len(olds)):
        change = abs(news[state] - olds[state])
        olds[state] = news[state]
        news[state] = change
    return greatest(news)


_iterate = value_iteration(_backup)


@kernel
def _sweep(arena: Arena, problem: Any, workspace: Any, sweeps: int) -> bool:
    work = _Workspace(Problem(arena, *problem), *workspace)
    return _iterate(work, len(work.stale), work.tolerance, sweeps)
