"""Agents 1 to 8: two movement rules, in four settings, acting on one guess for each animal."""

from typing import NamedTuple

import numpy as np

from agents.chase.beliefs import Beliefs, is_certain
from agents.chase.referee import Match, game_loop, write_result
from inference.recursions.semirings import TIE
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.core.random import Stream, below
from model.support.arrays import Integers

_NEVER = 2**30


class Classic(NamedTuple):
    flees: bool  # the flee rule, or else the priority rule
    flee_radius: int
    options: Integers  # (nodes + 1,) working space for equally good nodes


def new_classic(arena: Arena, *, flees: bool, flee_radius: int) -> Classic:
    return Classic(flees, flee_radius, np.zeros(len(arena.distance) + 1, np.int64))


@kernel(inline=True)
def priority_rank(prey_change: int, predator_change: int) -> int:
    """Never step toward the predator. Closing on the prey counts first, and escaping the predator next."""
    return _NEVER if predator_change < 0 else 2 * prey_change - predator_change


@kernel(inline=True)
def flee_rank(prey_change: int, predator_change: int, threatened: bool) -> int:
    return -predator_change if threatened else prey_change


@kernel(inline=True)
def best_moves(policy: Classic, arena: Arena, agent: int, prey: int, predator: int) -> int:
    """List in `policy.options` the moves of the lowest rank, and return how many there are."""
    to_prey, to_predator = arena.distance[prey], arena.distance[predator]
    threatened = to_predator[agent] <= policy.flee_radius
    best, count = _NEVER, 0
    for edge in range(arena.adjacency.start[agent], arena.adjacency.start[agent + 1]):
        node = arena.adjacency.neighbour[edge]
        prey_change, predator_change = to_prey[node] - to_prey[agent], to_predator[node] - to_predator[agent]
        if policy.flees:
            rank = flee_rank(prey_change, predator_change, threatened)
        else:
            rank = priority_rank(prey_change, predator_change)
        best, count = _offer(policy.options, count, best, node, rank)
    if best == _NEVER:
        policy.options[0], count = agent, 1
    return count


@kernel(inline=True)
def _offer(options: Integers, count: int, best: int, node: int, rank: int) -> tuple[int, int]:
    """Keep the options of the lowest rank. Ranks are too erratic to branch on."""
    count *= rank >= best
    options[np.uint64(count)] = node
    return min(best, rank), count + (rank <= best)


@kernel(inline=True)
def guess(policy: Classic, arena: Arena, beliefs: Beliefs, animal: int, dice: Stream) -> int:
    """An animal's most probable node. Among ties, the predator is feared to be on the nearest."""
    if beliefs.seen[animal] != NOWHERE:
        return int(beliefs.seen[animal])
    belief, floor = beliefs.now[animal], beliefs.peak[animal] * (1 - TIE)
    ties = total = 0
    for node in range(len(belief)):  # without a branch, so that the usual case of no tie vectorises
        ties += belief[node] >= floor
        total += node * (belief[node] >= floor)
    if ties == 1:
        return total
    distance = arena.distance[beliefs.seen[AGENT]]
    nearest, count = _NEVER, 0
    for node in range(len(belief)):
        if belief[node] >= floor:
            nearest, count = _offer(
                policy.options, count, nearest, node, distance[node] * (animal == PREDATOR)
            )
    return int(policy.options[below(dice, count)])


@kernel(inline=True)
def choose_survey(policy: Classic, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    animal = PREY if is_certain(beliefs, PREDATOR) else PREDATOR
    return NOWHERE if is_certain(beliefs, animal) else guess(policy, arena, beliefs, animal, dice)


@kernel(inline=True)
def choose_move(policy: Classic, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
    prey, predator = guess(policy, arena, beliefs, PREY, dice), guess(policy, arena, beliefs, PREDATOR, dice)
    return int(policy.options[below(dice, best_moves(policy, arena, beliefs.seen[AGENT], prey, predator))])


_play = game_loop(choose_survey, choose_move)


@kernel
def play_games(policy: Classic, match: Match, first: int, results: Integers) -> None:
    for index in range(len(results)):
        write_result(match, _play(policy, match, first + index), results[index])
