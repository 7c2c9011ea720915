"""Preparing for an arena: solutions of rising cost, each judged by the imagined games that it wins.

1. A quick evader. If it leaves nothing to win, it plays.
2. A refined evader, and QMDP, which is the joint problem's solution with one vector a node.
3. The joint problem with many vectors, if QMDP's failures forecast that it will beat the evader.

Of the last three, whichever fails least often plays.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from agents.chase.planner.policy import ABSENT, Planner
from agents.chase.planner.problems import as_target, evasion_pomdp, joint_pomdp
from agents.chase.planner.trials import Trial, race, standard_error
from agents.planning.point_based import solver
from agents.planning.point_based.lookahead import ValueFunction, new_workspace
from agents.planning.point_based.solver import Settings, Stage
from model.chase.game import PREDATOR, PREY, Arena

BUDGET = 2.4e10  # multiply-adds

_QUICK_EVASION = Settings(
    stages=(Stage(0.5, 6, 0), Stage(1, 8, 0), Stage(1, 8, 0)),
    most_vectors=32,
    samples=4,
    exploration=0.2,
    candidates=14,
    negligible=1e-6,
    information_bonus=1e-5,
    jitter=0.0,
    decay=2.0,
)
_REFINED_EVASION = _QUICK_EVASION._replace(
    stages=(Stage(1, 10, 0), Stage(1, 12, 0), Stage(1, 18, 0)), most_vectors=56, exploration=0.3, candidates=8
)
_JOINT = Settings(
    stages=(Stage(0.25, 5, 3), Stage(0.5, 5, 3), Stage(1, 6, 2)),
    most_vectors=64,
    samples=2,
    exploration=0.1,
    candidates=5,
    negligible=1e-4,
    information_bonus=5e-3,
)

_REFINED_FOCUS = 4  # its fewer surveys are chosen nearer

# Play can afford to try more surveys than solving can.
_EVADER_CANDIDATES = 20
_JOINT_CANDIDATES = 12
_QMDP_IN_PLAY: Any = {"candidates": 24, "information_bonus": 1e-5}

# Shares of the budget.
_EVASION_SHARE = 0.4
_QUICK_SHARE_A_NODE = 1 / 1200
_QMDP_SHARE = 1 / 3
_JOINT_SHARE = 0.8
_TRIAL_SHARE = 1 / 20

# With k vectors a node, the joint solution fails about k^-0.3 times as often as QMDP. The power is 0.2
# to 0.4 on rings, hubs and regular graphs. It is less on trees, where this forecast errs toward solving.
_LEARNING_CURVE = 0.3
_GAMES = 300  # of a first trial; a final one may have four times as many
_LEAST_TIME_COST = 5e-4  # that of an evader that never fails

# A floor says that the model is in doubt, so slight risks may be far greater than they seem. An evader then
# gives up next to no safety, either for time or to look for the prey.
_WARY_TIME_COST = 1e-6
_WARY_BONUS = 1e-9


def prepare(arena: Arena, budget: float = 1.0) -> Planner:
    """The best planner that can be found with `budget` times the usual work."""
    work = budget * BUDGET
    joint, animals = joint_pomdp(arena)
    joint_fits = solver.FEWEST_SWEEPS * solver.qmdp_work(joint) <= work / 2
    if joint_fits and not any(arena.hidden):
        return new_planner(arena, solver.solve_qmdp(joint, _JOINT, work), animals)

    def on_trial(planner: Planner) -> Trial:
        return Trial(planner, arena, _TRIAL_SHARE * work)

    games = round(_GAMES * max(budget, 1))
    evasion = _solve_evasion(arena, budget)
    failures = on_trial(_evader(arena, evasion, failure_rate=0.0)).failures(games)
    if failures.mean() - standard_error(failures) < 1 / games:  # no trial could show a gain
        return _evader(arena, evasion, failures.mean())
    evader = on_trial(_evader(arena, _refine_evasion(evasion, budget), failures.mean()))
    if not joint_fits:
        return evader.planner

    one_vector = solver.solve_qmdp(joint, _JOINT, _QMDP_SHARE * work)
    qmdp = on_trial(new_planner(arena, replace(one_vector, **_QMDP_IN_PLAY), animals))
    finalists = [evader, qmdp] if arena.hidden[PREDATOR] else [qmdp, evader]
    vectors = solver.affordable_vectors(one_vector, _scaled(_JOINT, budget), _JOINT_SHARE * work)
    if vectors > 1 and race(evader, qmdp, games, scale=vectors**-_LEARNING_CURVE) > 1:
        solved = replace(solver.solve(one_vector, _JOINT, vectors), candidates=_JOINT_CANDIDATES)
        # An unknown start gives beliefs more varied than the joint problem's vectors can cover.
        place = int(arena.hidden[PREDATOR] and not arena.start_known)
        finalists.insert(place, on_trial(new_planner(arena, solved, animals)))
    best, *challengers = finalists
    for challenger in challengers:  # the earlier is expected to be the better, so it keeps a near tie
        if race(best, challenger, 4 * games) > 1:
            best = challenger
    return best.planner


def _solve_evasion(arena: Arena, budget: float) -> ValueFunction:
    pomdp = evasion_pomdp(arena)
    work = budget * BUDGET * min(_EVASION_SHARE, _QUICK_SHARE_A_NODE * len(arena.distance))
    if not arena.hidden[PREDATOR]:
        return solver.solve_qmdp(pomdp, _QUICK_EVASION, work)
    qmdp = solver.solve_qmdp(pomdp, _QUICK_EVASION, work / 10)
    vectors = solver.affordable_vectors(qmdp, _scaled(_QUICK_EVASION, budget), work)
    return solver.solve(qmdp, _QUICK_EVASION, max(vectors, solver.fewest_vectors(pomdp)))


def _refine_evasion(evasion: ValueFunction, budget: float) -> ValueFunction:
    """With more sweeps and more vectors, if the budget buys more."""
    settings = _scaled(_REFINED_EVASION, budget)
    absent, predator = evasion.pomdp.targets
    pomdp = replace(evasion.pomdp, targets=(absent, replace(predator, focus=_REFINED_FOCUS)))
    start = solver.new_values(pomdp, evasion.alpha, settings)
    vectors = solver.affordable_vectors(start, settings, budget * BUDGET * _EVASION_SHARE)
    if vectors > evasion.alpha.shape[2]:
        evasion = solver.solve(start, settings, vectors)
    return replace(evasion, candidates=_EVADER_CANDIDATES)


def _scaled(settings: Settings, budget: float) -> Settings:
    """The work of solving grows with the square of the vectors."""
    return settings._replace(most_vectors=int(budget**0.5 * settings.most_vectors))


def _evader(arena: Arena, evasion: ValueFunction, failure_rate: float) -> Planner:
    """The more often it fails, the less it gains by putting a loss off, and so the more its time costs."""
    least = _LEAST_TIME_COST
    if arena.floor:
        least = _WARY_TIME_COST
        evasion = replace(evasion, information_bonus=_WARY_BONUS)
    return new_planner(arena, evasion, (ABSENT, PREDATOR), least + 1.5 * float(failure_rate) ** 2)


def new_planner(
    arena: Arena, values: ValueFunction, animals: tuple[int, int], time_cost: float = 0.0
) -> Planner:
    """`animals` are the outer and the inner target of `values`. `time_cost` serves an evader."""
    steps = np.arange(len(arena.distance), dtype=np.uint32)
    halfway = 1 + time_cost * arena.distance.mean()  # an evader in a hurry races for a prey from farther off
    return Planner(
        values=values,
        work=new_workspace(values.pomdp, values.alpha.shape[2]),
        animals=animals,
        nodes=steps,
        prey=as_target(arena, PREY),
        delay=steps / (steps + halfway),
        time_cost=time_cost,
        hazard=np.zeros(1),
    )
