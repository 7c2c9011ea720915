"""Optimal play with nothing hidden: the surest win and, among the surest moves, the soonest.

Value iteration (Bellman, 1957) first minimises the chance of losing. If the safest moves can always end
the game, that is also the surest way to win, and it remains to minimise the rounds, using only those moves.

Otherwise some safety comes of stalling for ever. The chance of not winning is then iterated down from 1, so
that only real wins count. Among the surest moves the agent takes the safest, and among those the soonest.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from agents.chase.beliefs import Beliefs
from agents.chase.bellman import (
    EQUALLY_SURE,
    Costs,
    Prices,
    Problem,
    can_reach,
    new_costs,
    new_problem,
    sweep,
)
from agents.chase.match import Match, write_result
from agents.chase.referee import begin, move_in_sight
from model.chase.game import AGENT, NOWHERE, ONGOING, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.core.random import Stream
from model.errors import InputError
from model.support.arrays import Floats, Integers

MAX_STATES = 300**3  # four tables of this many numbers: 860 MB
_BUDGET = 3 * 10**9  # backups of single states in one iteration, within the limits below
_FEWEST_SWEEPS, _MOST_SWEEPS = 3000, 100_000
_STRIDE = 100  # sweeps between two looks at the trend
_LONGEST = 1e9
_PRECISION = EQUALLY_SURE / 1000
_ROUGHLY = 1e-8


class Solution(NamedTuple):
    failure: Costs  # the probability of not winning
    loss: Costs  # and that of losing; the same tables, unless optimal play may last for ever
    rounds: Costs  # the expected rounds until the game ends, or is sure never to
    timed: bool  # False if some games take so long that `rounds` is only a lower bound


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
    loss, rounds = new_costs(arena), new_costs(arena)
    safest = new_problem(arena, Prices(loss=1.0), loss)
    sure = _settle(safest, _PRECISION, ceiling=1.0)
    soonest = safest._replace(prices=Prices(round=1.0), costs=rounds, slack=EQUALLY_SURE)
    if sure and not can_reach(soonest).all():
        failure = new_costs(arena)
        failure.after[:] = 1
        sure &= _settle(safest._replace(costs=failure), _PRECISION)
        np.copyto(loss.after, failure.after, where=failure.after < 1 - EQUALLY_SURE)
        loss.before[:] = -1  # so that every state counts as changed
        sure &= _settle(safest._replace(risks=(failure, failure), slack=EQUALLY_SURE), _PRECISION)
        endless = failure.before - loss.before > 1 - 2 * EQUALLY_SURE
        soonest = soonest._replace(risks=(failure, loss), endless=endless)
    timed = sure and _settle(soonest, tolerance, ceiling=_LONGEST)
    if not (sure and (timed or not _has_tiny_risk(loss, rounds))):
        raise InputError("the chances of winning did not settle: some games take too long to be decided")
    return Solution(*soonest.risks, rounds, timed)


def least_failure(arena: Arena, sweeps: int) -> Floats | None:
    """The least chance of not winning from each state, to a few decimals, if it settles in these sweeps."""
    failure = new_costs(arena)
    failure.after[:] = 1
    settled = sweep(new_problem(arena, Prices(loss=1.0), failure), _ROUGHLY, sweeps)
    return failure.before if settled else None


def _has_tiny_risk(loss: Costs, rounds: Costs) -> bool:
    """A risk that is too small for a sweep to notice may still decide a game that lasts for ages."""
    risk = loss.before[rounds.before > _FEWEST_SWEEPS / 2]
    return bool(((risk > 0) & (risk < 1e-6)).any())


def _settle(problem: Problem, tolerance: float, ceiling: float | None = None) -> bool:
    """Sweep until the costs settle, and return whether they did within the budget.

    Long games make costs creep. Given a `ceiling`, each cost leaps to where its trend leads (Aitken, 1926),
    which is safe only where iteration reaches the same costs from any start.
    """
    after = problem.costs.after
    trend = []
    sweeps = min(max(_BUDGET // after.size, _FEWEST_SWEEPS), _MOST_SWEEPS)
    for stride in range(sweeps // _STRIDE):
        if sweep(problem, tolerance, _STRIDE):
            return True
        if ceiling and stride >= 4:
            trend.append(after.copy())
        if len(trend) == 3:
            earlier, later = trend[1] - trend[0], trend[2] - trend[1]
            trend = []
            slowing = (earlier * later > 0) & (abs(later) < abs(earlier))
            after[slowing] += later[slowing] ** 2 / (earlier - later)[slowing]
            np.clip(after, 0, ceiling, out=after)
    return False


@kernel(inline=True)
def best_move(arena: Arena, solution: Solution, agent: int, prey: int, predator: int) -> int:
    """The soonest of the surest moves, with the animals in these hidden states."""
    best = agent
    soonest = np.inf
    for choice in range(arena.choices.start[agent], arena.choices.start[agent + 1]):
        node = int(np.int64(arena.choices.destination[choice]))
        allowed = True
        for risk in (solution.failure, solution.loss):
            allowed &= risk.after[node, prey, predator] - risk.before[agent, prey, predator] <= EQUALLY_SURE
        if allowed and solution.rounds.after[node, prey, predator] < soonest:
            best = node
            soonest = solution.rounds.after[node, prey, predator]
    return best


@kernel(allocates=True)
def best_moves(arena: Arena, solution: Solution) -> Integers:
    moves = np.empty(solution.loss.before.shape, np.int32)
    for agent, prey, predator in np.ndindex(moves.shape):
        moves[agent, prey, predator] = best_move(arena, solution, agent, prey, predator)
    return moves


# The policy that follows a solution. It needs both animals' states in sight.


@kernel
def choose_survey(solution: Solution, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    return NOWHERE


@kernel
def choose_move(solution: Solution, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    prey, predator = beliefs.seen_state[PREY], beliefs.seen_state[PREDATOR]
    return best_move(arena, solution, beliefs.seen[AGENT], prey, predator)


@kernel
def play_games(solution: Solution, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        begin(match, first + index)
        outcome = ONGOING
        while outcome == ONGOING:
            outcome = move_in_sight(match, choose_move(solution, match.arena, match.beliefs, match.dice))
        write_result(match, outcome, results[index])
