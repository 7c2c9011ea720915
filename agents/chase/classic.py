"""Agents 1 to 8: two rules for moving, in each of the four settings.

Each guesses where the two animals are, and takes the neighbour of the lowest rank, at random among ties.
With Δprey and Δpredator for how a step changes the distance to each guess (−1, 0 or 1):

    the priority rule   rank = 2 Δprey − Δpredator; but never toward the predator, and if need be it stays
    the flee rule       rank = −Δpredator while the predator is within `flee_radius`, and otherwise Δprey

A guess is the animal's node if that is in sight, and otherwise the most probable one. Each surveys its guess
for the predator until that is certain, and then its guess for the prey. The flee radius is 5 by default.
"""

from typing import NamedTuple

import numpy as np

from agents.chase.beliefs import Beliefs, is_certain
from agents.chase.match import Match, write_result
from agents.chase.referee import STEPS, play_game
from inference.recursions.semirings import TIE
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.core.random import Stream, below
from model.support.arrays import Integers

PRIORITY, FLEE = range(2)

_NEVER = 2**30  # a rank


class Variant(NamedTuple):
    hidden: str  # the setting that it plays
    rule: int


CLASSICS = {
    "1": Variant(hidden="none", rule=PRIORITY),
    "2": Variant(hidden="none", rule=FLEE),
    "3": Variant(hidden="prey", rule=PRIORITY),
    "4": Variant(hidden="prey", rule=FLEE),
    "5": Variant(hidden="predator", rule=PRIORITY),
    "6": Variant(hidden="predator", rule=FLEE),
    "7": Variant(hidden="both", rule=PRIORITY),
    "8": Variant(hidden="both", rule=FLEE),
}


@kernel(inline=True)
def priority_rank(prey_change: int, predator_change: int) -> int:
    """Closing on the prey counts first, and escaping the predator next."""
    return _NEVER if predator_change < 0 else 2 * prey_change - predator_change


@kernel(inline=True)
def flee_rank(prey_change: int, predator_change: int, threatened: bool) -> int:
    return -predator_change if threatened else prey_change


class Classic(NamedTuple):
    """The policy of one of them."""

    rule: int
    flee_radius: int
    options: Integers  # (nodes + 1,) working space for equally good nodes


def new_classic(name: str, arena: Arena, flee_radius: int) -> Classic:
    return Classic(CLASSICS[name].rule, flee_radius, np.zeros(len(arena.distance) + 1, np.int64))


@kernel(inline=True)
def choose_survey(policy: Classic, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    """Its guess for the predator, until that is certain; then for the prey; and then nowhere."""
    animal = PREY if is_certain(beliefs, PREDATOR) else PREDATOR
    return NOWHERE if is_certain(beliefs, animal) else guess(policy, arena, beliefs, animal, dice)


@kernel(inline=True)
def choose_move(policy: Classic, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    prey = guess(policy, arena, beliefs, PREY, dice)
    predator = guess(policy, arena, beliefs, PREDATOR, dice)
    count = best_moves(policy, arena, beliefs.seen[AGENT], prey, predator)
    return int(policy.options[below(dice, count)])


@kernel(inline=True)
def best_moves(policy: Classic, arena: Arena, agent: int, prey: int, predator: int) -> int:
    """List in `policy.options` the moves of the lowest rank, and return how many there are."""
    to_prey, to_predator = arena.distance[prey], arena.distance[predator]
    threatened = to_predator[agent] <= policy.flee_radius
    best, count = _NEVER, 0
    for edge in range(arena.adjacency.start[agent], arena.adjacency.start[agent + 1]):
        node = arena.adjacency.neighbour[edge]
        prey_change = to_prey[node] - to_prey[agent]
        predator_change = to_predator[node] - to_predator[agent]
        if policy.rule == FLEE:
            rank = flee_rank(prey_change, predator_change, threatened)
        else:
            rank = priority_rank(prey_change, predator_change)
        best, count = _offer(policy.options, count, best, node, rank)
    if best == _NEVER:
        policy.options[0], count = agent, 1
    return count


@kernel(inline=True)
def guess(policy: Classic, arena: Arena, beliefs: Beliefs, animal: int, dice: Stream) -> int:
    """An animal's most probable node. Among ties, the predator is feared to be on the nearest."""
    if beliefs.seen[animal] != NOWHERE:
        return int(beliefs.seen[animal])
    belief = beliefs.now[animal]
    threshold = beliefs.peak[animal] * (1 - TIE)
    ties = 0
    node_sum = 0  # if only one node is at the peak, this is that node
    for node in range(len(belief)):  # without a branch, so that the usual case of no tie vectorises
        ties += belief[node] >= threshold
        node_sum += node * (belief[node] >= threshold)
    if ties == 1:
        return node_sum
    distance = arena.distance[beliefs.seen[AGENT]]
    nearest, count = _NEVER, 0
    for node in range(len(belief)):
        if belief[node] >= threshold:
            rank = distance[node] * (animal == PREDATOR)
            nearest, count = _offer(policy.options, count, nearest, node, rank)
    return int(policy.options[below(dice, count)])


@kernel(inline=True)
def _offer(options: Integers, count: int, best: int, node: int, rank: int) -> tuple[int, int]:
    """A lower rank than the `best` empties the list, and an equal one joins it. Branches would be slower."""
    count *= rank >= best
    options[np.uint64(count)] = node
    return min(best, rank), count + (rank <= best)


@kernel
def play_games(policy: Classic, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        outcome = play_game(STEPS, choose_survey, choose_move, policy, match, first + index)
        write_result(match, outcome, results[index])
