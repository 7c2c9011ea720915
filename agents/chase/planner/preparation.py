"""Preparing for an arena. Its imagined games share nothing with the real ones."""

from dataclasses import replace

import numpy as np

from agents.chase.planner.policy import ABSENT, Planner, play_games
from agents.chase.referee import new_match
from agents.planning.point_based import solver
from agents.planning.point_based.lookahead import ValueFunction, new_workspace
from agents.planning.point_based.pomdp import (
    INNER,
    ON_ENTRY,
    POMDP,
    Moves,
    Target,
    absent_target,
    seen_target,
)
from model.arrays import owners
from model.chase.game import PREDATOR, PREY, WIN, Arena
from model.random import new_stream

BUDGET = 2.4e10  # multiply-adds

_RISK_DISCOUNT = 0.95  # each round: about the chance that the game goes on
_ROUND_COST = 1e-3  # as a share of a loss
_EVASION = solver.Settings(((0.5, 6, 0), (1, 8, 0), (1, 8, 0)), 4, 0.2, 14, 1e-6, 1e-5, 0.0, 2.0)
_WHOLE = solver.Settings(((0.25, 5, 3), (0.5, 5, 3), (1, 6, 2)), 2, 0.1, 5, 1e-4, 5e-3)
_EVASION_VECTORS, _WHOLE_VECTORS = 32, 64  # at most, for each node
_EVASION_WORK = 2e7  # at most, for each node
_FOCUS = 1, 3  # by PREY, PREDATOR: a faint chance that the predator is near outweighs a great one far off
_TRIAL_GAMES, _TRIAL_ROUNDS = 300, 10_000


def prepare(arena: Arena, budget: float = 1.0) -> Planner:
    """Learn to evade, and then solve the whole chase if there is more to win and the budget allows."""
    nodes, work, growth = len(arena.distance), budget * BUDGET, budget**0.5
    evasion = evasion_pomdp(arena)
    allowed = min(work, budget * _EVASION_WORK * nodes)
    values = solver.solve_qmdp(evasion, _EVASION, allowed / (10 if arena.hidden[PREDATOR] else 1))
    if arena.hidden[PREDATOR]:
        most = int(growth * min(_EVASION_VECTORS, 2 * nodes))
        vectors = solver.affordable_vectors(values, _EVASION, allowed, most)
        values = solver.solve(values, _EVASION, max(vectors, solver.fewest_vectors(evasion)))
    evader = new_planner(values, (ABSENT, PREDATOR))

    whole, animals = whole_pomdp(arena)
    if 20 * solver.qmdp_work(whole) > work:
        return evader
    shortfall = max(_trial(evader, arena), _risk_at_start(values))
    most = int(growth * min(_WHOLE_VECTORS, 2 * nodes))
    if any(arena.hidden) and shortfall < 0.003 / budget:
        return evader
    values = solver.solve_qmdp(whole, _WHOLE, work / (5 if any(arena.hidden) else 1))
    vectors = solver.affordable_vectors(values, _WHOLE, 0.8 * work, most)
    if vectors > 1:
        values = solver.solve(values, _WHOLE, vectors)
    planner = new_planner(values, animals)
    # With few vectors the whole chase is solved crudely, and it may be better to spend them all on evasion.
    return (
        planner if vectors >= min(most, _EVASION_VECTORS) or _trial(planner, arena) <= shortfall else evader
    )


def evasion_pomdp(arena: Arena) -> POMDP:
    """The chase without its prey. The cost is the risk of being caught."""
    targets = absent_target(len(arena.distance)), _target(arena, PREDATOR)
    return POMDP(Moves(*arena.choices), arena.distance, targets, np.ones((2, 2, 2)), 0.0, _RISK_DISCOUNT)


def whole_pomdp(arena: Arena) -> tuple[POMDP, tuple[int, int]]:
    """The chase, and its outer and inner animal. The cost is 1 less the discounted chance of a win."""
    meeting_cost = np.zeros((2, 2, 2))  # (when, meets the predator, meets the prey)
    meeting_cost[:, 1, 0] = 1
    meeting_cost[ON_ENTRY, 1, 1] = not arena.shared_node_wins  # on arrival the prey comes first
    outer, inner = PREDATOR, PREY
    if arena.hidden[PREDATOR] and not arena.hidden[PREY]:
        outer, inner, meeting_cost = inner, outer, meeting_cost.transpose(0, 2, 1).copy()
    targets = _target(arena, outer), _target(arena, inner)
    pomdp = POMDP(Moves(*arena.choices), arena.distance, targets, meeting_cost, _ROUND_COST, 1 - _ROUND_COST)
    return pomdp, (outer, inner)


def _target(arena: Arena, animal: int) -> Target:
    motion, (_, first, share) = arena.motions[animal], arena.states[animal]
    if not arena.hidden[animal]:
        return seen_target(motion, first, share)
    known = animal == PREDATOR and arena.start_known
    return Target(
        motion, first, share, arena.likelihoods[animal], arena.reports, False, known, _FOCUS[animal]
    )


def new_planner(values: ValueFunction, animals: tuple[int, int]) -> Planner:
    pomdp = values.pomdp
    distances, nodes = np.arange(len(pomdp.distance)), np.arange(len(pomdp.distance), dtype=np.uint32)
    delay = distances / (distances + 1)
    return Planner(values, new_workspace(pomdp, values.alpha.shape[2]), animals, nodes, delay)


def _risk_at_start(values: ValueFunction) -> float:
    """Its mean over the places of the agent and the predator. Unlike a trial, it measures rare losses."""
    start, destination = values.pomdp.moves
    risk = np.minimum.reduceat(values.alpha.min(axis=2)[destination], start[:-1].astype(int))
    risk[owners(values.pomdp.targets[INNER].first), np.arange(risk.shape[1])] = 0
    return float(risk.mean())


def _trial(planner: Planner, arena: Arena) -> float:
    """The share of some imagined games that it does not win."""
    match = new_match(replace(arena, rounds=min(arena.rounds, 200 + 5 * len(arena.distance))), new_stream(-1))
    results, played = np.zeros((_TRIAL_GAMES, 4), np.int64), 0
    while played < _TRIAL_GAMES and results[:, 1].sum() < _TRIAL_ROUNDS:
        play_games(planner, match, played, results[played : played + 10])
        played += 10
    return float(np.mean(results[:played, 0] != WIN))
