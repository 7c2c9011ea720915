"""Preparing for an arena: solutions of rising cost, for as long as there is something more to win."""

from dataclasses import replace

import numpy as np

from agents.chase.planner.policy import ABSENT, Planner
from agents.chase.planner.problems import evasion_pomdp, whole_pomdp
from agents.chase.planner.trials import lead, trial
from agents.planning.point_based import solver
from agents.planning.point_based.lookahead import ValueFunction, new_workspace
from agents.planning.point_based.pomdp import INNER
from agents.planning.point_based.solver import Settings, Stage
from model.arrays import owners
from model.chase.game import PREDATOR, Arena

BUDGET = 2.4e10  # multiply-adds

_EVASION = Settings(
    stages=(Stage(0.5, 6, 0), Stage(1, 8, 0), Stage(1, 8, 0)),
    samples=4,
    exploration=0.2,
    candidates=14,
    negligible=1e-6,
    curiosity=1e-5,
    luck=0.0,
    fading=2.0,
)
_WHOLE = Settings(
    stages=(Stage(0.25, 5, 3), Stage(0.5, 5, 3), Stage(1, 6, 2)),
    samples=2,
    exploration=0.1,
    candidates=5,
    negligible=1e-4,
    curiosity=5e-3,
)
_PLAY_CANDIDATES, _QMDP_CANDIDATES = 12, 24  # play can afford to try more surveys than solving can
_EVASION_VECTORS, _WHOLE_VECTORS = 32, 64  # at most, for each node
_EVASION_WORK = 2e7  # at most, for each node
_WORTH_WINNING = 0.003  # a share of the games
_IMPATIENCE = 5e-4  # of an evader that never loses
_FIRST_GAMES, _TRIAL_GAMES = 300, 1000


def prepare(arena: Arena, budget: float = 1.0) -> Planner:
    """Learn to evade, and then solve the whole chase if there is more to win and the budget allows."""
    nodes, work, hidden = len(arena.distance), budget * BUDGET, any(arena.hidden)
    in_sight, evasion = _solve_evasion(arena, budget)
    evader, risk = new_planner(evasion, (ABSENT, PREDATOR)), _risk_at_start(evasion)
    losses = max(1 - float(trial(evader, arena, _FIRST_GAMES, work / 20).mean()), risk)
    evader = new_planner(evasion, evader.animals, losses)
    # What hiding costs may be won back, but only a part of other losses, since some games start cornered.
    to_win = max(risk - _risk_at_start(in_sight), losses / 4)
    whole, animals = whole_pomdp(arena)
    if 20 * solver.qmdp_work(whole) > work or (hidden and to_win < _WORTH_WINNING / budget):
        return evader

    values = solver.solve_qmdp(whole, _WHOLE, work / (3 if hidden else 1))
    most = int(budget**0.5 * min(_WHOLE_VECTORS, 4 * nodes))
    vectors = solver.affordable_vectors(values, _WHOLE, 0.8 * work, most)
    point_based, lost_at_start = None, arena.hidden[PREDATOR] and not arena.start_known
    if vectors > 1:
        solved = solver.solve(values, _WHOLE, vectors)
        point_based = new_planner(replace(solved, candidates=_PLAY_CANDIDATES), animals)
        if vectors >= nodes and not lost_at_start:
            return point_based

    # With few vectors the whole chase is solved crudely: QMDP may race better, and the evader hide better.
    qmdp = new_planner(replace(values, candidates=_QMDP_CANDIDATES, curiosity=_EVASION.curiosity), animals)
    of_evader, of_qmdp = (trial(planner, arena, _TRIAL_GAMES, work / 20) for planner in (evader, qmdp))
    tied = 0 if arena.hidden[PREDATOR] else -0.5  # QMDP's weakness is a hidden danger
    best, of_best = (qmdp, of_qmdp) if lead(of_qmdp, of_evader) > tied else (evader, of_evader)
    # More vectors earn more benefit of the doubt, but none against the varied beliefs of an unknown start.
    doubt = -1 if lost_at_start else 2 * vectors / nodes
    if point_based and lead(of_best, trial(point_based, arena, _TRIAL_GAMES, work / 10)) < doubt:
        return point_based
    return best


def new_planner(values: ValueFunction, animals: tuple[int, int], losses: float = 0.0) -> Planner:
    """The greater an evader's `losses`, the less putting one off is worth, and the farther it will race."""
    distance, work = values.pomdp.distance, new_workspace(values.pomdp, values.alpha.shape[2])
    impatience, steps = _IMPATIENCE + 1.5 * losses**2, np.arange(len(distance))
    delay = steps / (steps + 1 + impatience * distance.mean())
    return Planner(values, work, animals, np.arange(len(distance), dtype=np.uint32), delay, impatience)


def _solve_evasion(arena: Arena, budget: float) -> tuple[ValueFunction, ValueFunction]:
    """With the predator in sight, and as it is."""
    pomdp, nodes = evasion_pomdp(arena), len(arena.distance)
    work = budget * min(BUDGET / 2.5, _EVASION_WORK * nodes)
    values = solver.solve_qmdp(pomdp, _EVASION, work / (10 if arena.hidden[PREDATOR] else 1))
    if not arena.hidden[PREDATOR]:
        return values, values
    most = int(budget**0.5 * min(_EVASION_VECTORS, 2 * nodes))
    vectors = solver.affordable_vectors(values, _EVASION, work, most)
    return values, solver.solve(values, _EVASION, max(vectors, solver.fewest_vectors(pomdp)))


def _risk_at_start(values: ValueFunction) -> float:
    """Its mean over the places of the agent and the predator. Unlike a trial, it measures rare losses."""
    start, destination = values.pomdp.moves
    risk = np.minimum.reduceat(values.alpha.min(axis=2)[destination], start[:-1].astype(int))
    risk[owners(values.pomdp.targets[INNER].first), np.arange(risk.shape[1])] = 0
    return float(risk.mean())
