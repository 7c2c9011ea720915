"""The chase as two POMDPs: evasion alone, and the joint problem of both animals."""

import numpy as np

from agents.chase.bellman import Prices, meeting_costs
from agents.planning.point_based.pomdp import POMDP, Moves, Target, absent_target, seen_target
from model.chase.game import PREDATOR, PREY, Arena

_RISK_DISCOUNT = 0.95  # each round: about the chance that the game goes on
_ROUND_COST = 1e-3  # as a share of a loss
_FOCUS = 1, 3  # by PREY, PREDATOR: a slight chance that the predator is near outweighs a great one far off


def evasion_pomdp(arena: Arena) -> POMDP:
    """The chase without its prey. The cost is the risk of being caught."""
    targets = absent_target(len(arena.distance)), as_target(arena, PREDATOR)
    return POMDP(Moves(*arena.choices), arena.distance, targets, np.ones((2, 2, 2)), 0.0, _RISK_DISCOUNT)


def joint_pomdp(arena: Arena) -> tuple[POMDP, tuple[int, int]]:
    """The chase, and its outer and inner animal. The cost is 1 less the discounted chance of a win."""
    meeting_cost = meeting_costs(arena, Prices(loss=1.0))
    if arena.hidden[PREDATOR] and not arena.hidden[PREY]:
        outer, inner = PREY, PREDATOR
    else:
        outer, inner = PREDATOR, PREY
        meeting_cost = meeting_cost.transpose(0, 2, 1).copy()
    targets = as_target(arena, outer), as_target(arena, inner)
    pomdp = POMDP(Moves(*arena.choices), arena.distance, targets, meeting_cost, _ROUND_COST, 1 - _ROUND_COST)
    return pomdp, (outer, inner)


def as_target(arena: Arena, animal: int) -> Target:
    motion = arena.motions[animal]
    states = arena.states[animal]
    if not arena.hidden[animal]:
        return seen_target(motion, states.first, states.start)
    return Target(
        motion=motion,
        first=states.first,
        start=states.start,
        sensor=arena.likelihoods[animal],
        reports=arena.reports,
        seen=False,
        start_known=animal == PREDATOR and arena.start_known,
        focus=_FOCUS[animal],
    )
