"""The Bellman backup of the chase with nothing hidden, for the best moves or for a given policy's.

A state is (the agent's node, the prey's hidden state, the predator's), and tables have those axes.
"""

from typing import Any, NamedTuple

import numpy as np

from agents.planning.value_iteration import value_iteration
from inference.forward import greatest
from model.arrays import Flags, Floats
from model.chase.game import LOSS, PREDATOR, PREY, Arena, entry_outcome
from model.compiled import jitable, kernel
from model.motion.sparse import CSR
from model.motion.transitions import rows_at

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


def can_reach(problem: Problem, *, win: bool = True, loss: bool = True, endless: bool = False) -> Flags:
    """The states from which the problem's moves can lead to one of these endings. It overwrites the costs."""
    problem = problem._replace(prices=Prices(0.0, -1.0 * win, -1.0 * loss, -1.0 * endless))
    (before, after), known = problem.costs, -1
    after[:] = 0
    while known < (known := int(np.count_nonzero(after))):
        sweep(problem)
        np.sign(after, out=after)  # so that no chance is too small to count
    after[:] = 0
    return before < 0


class _Workspace(NamedTuple):
    problem: Problem
    tolerance: float
    stale: Flags  # (agent,) whether a neighbour's costs have changed since this node's backup
    chosen: Floats  # (prey, predator)
    halfway: Floats  # (predator, prey)
    row: Floats


def sweep(problem: Problem, tolerance: float = 0.0, sweeps: int = 1) -> bool:
    """Back up every state in turn until no cost changes by more than `tolerance`; say if that came about."""
    nodes, *shape = problem.costs.before.shape
    scratch = np.empty(shape), np.empty(shape[::-1]), np.empty(max(shape))
    # numba is slow to find the type of a tuple that holds a record, so the arena goes by itself.
    return _sweep(problem.arena, problem[1:], (tolerance, np.ones(nodes, bool), *scratch), sweeps)


@jitable
def _backup(work: _Workspace, agent: int) -> float:
    """Improve all the states in which the agent is on one node."""
    if not work.stale[agent]:
        return 0.0
    arena, prices, (before, after) = work.problem.arena, work.problem.prices, work.problem.costs
    _choose(work.problem, agent, work.chosen)
    _end_game(arena, agent, prices, prices.win, work.chosen)  # the prey moves first
    change = _replace(before[agent], work.chosen)
    distance = arena.distance[agent]
    _expect(rows_at(arena.motions[PREY], agent, distance), before[agent], work.row, work.halfway)
    _expect(rows_at(arena.motions[PREDATOR], agent, distance), work.halfway, work.row, after[agent])
    shared = prices.loss if entry_outcome(arena.shared_node_wins, True, True) == LOSS else prices.win
    _end_game(arena, agent, prices, shared, after[agent])
    work.stale[agent] = False
    for choice in range(arena.choices.start[agent], arena.choices.start[agent + 1]):
        work.stale[arena.choices.destination[choice]] |= change > work.tolerance
    return change


@kernel
def _choose(problem: Problem, agent: int, chosen: Floats) -> None:
    """The cost of the agent's move from each (prey, predator), and of the round itself."""
    choices, flat, (first, second) = problem.arena.choices, chosen.reshape(-1), problem.risks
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
def _end_game(arena: Arena, agent: int, prices: Prices, shared: float, costs: Floats) -> None:
    """Price each (prey, predator) with an animal on the agent's node; with both on it, at `shared`."""
    prey, predator = arena.states[PREY].first, arena.states[PREDATOR].first
    for state in range(len(costs)):
        caught = prey[agent] <= state < prey[agent + 1]
        if caught:
            costs[state, :] = prices.win
        for meeting in range(predator[agent], predator[agent + 1]):
            costs[state, meeting] = shared if caught else prices.loss


@kernel
def _replace(old: Floats, new: Floats) -> float:
    """Return the greatest change."""
    olds, news = old.reshape(-1), new.reshape(-1)
    for state in range(len(olds)):
        olds[state], news[state] = news[state], abs(news[state] - olds[state])
    return greatest(news)


@kernel(reorder=True)
def _expect(moves: CSR, costs: Floats, row: Floats, result: Floats) -> None:
    """result[j, i] = Σₖ T[i, k] costs[k, j]: whole rows at a time, so that it vectorises."""
    for state in range(len(costs)):
        row[:] = 0
        for entry in range(moves.start[state], moves.start[state + 1]):
            probability, following = moves.probability[entry], costs[moves.destination[entry]]
            if probability > 0:
                for other in range(len(result)):
                    row[other] += probability * following[other]
        for other in range(len(result)):
            result[other, state] = row[other]


_iterate = value_iteration(_backup)


@kernel
def _sweep(arena: Arena, problem: Any, workspace: Any, sweeps: int) -> bool:
    work = _Workspace(Problem(arena, *problem), *workspace)
    return _iterate(work, len(work.stale), work.tolerance, sweeps)
