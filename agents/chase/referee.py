"""The referee: the only code that touches both the truth and the beliefs.

Compiled agents, users' Python agents and the Gymnasium environment all play through these steps.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numba
import numpy as np

from agents.chase.beliefs import (
    Beliefs,
    forget,
    is_certain,
    new_beliefs,
    observe_entry,
    observe_motion,
    observe_survey,
    see,
)
from model.arrays import Integers
from model.chase.game import (
    AGENT,
    LOSS,
    NOWHERE,
    ONGOING,
    PREDATOR,
    PREY,
    TIMEOUT,
    WIN,
    Arena,
    Truth,
    deal,
    drone_report,
    move_agent,
    move_animals,
    new_arena,
    new_truth,
)
from model.chase.rules import Rules
from model.compiled import jitable, kernel
from model.graph import Graph
from model.random import Stream, branch
from model.sensors import Drone

Policy = TypeVar("Policy")

# The places in Match.log. KNOWN and FOUND have one for each animal.
ROUND, ENTERED, KNOWN, FOUND = 0, 1, 2, 4


class Match(NamedTuple):
    """A table at which games are played, one after another."""

    arena: Arena
    truth: Truth
    beliefs: Beliefs
    seed: Stream
    dice: Stream  # the agent's own randomness
    # This game's round; the last round in which the agent survived its own step; the rounds in which it
    # was certain of each animal; and the drone's last report of each.
    log: Integers


def new_match(graph: Graph, rules: Rules, seed: Stream) -> Match:
    arena = new_arena(graph, rules)
    beliefs = new_beliefs(arena, Drone() if rules.assume_perfect_drone else arena.drone)
    return Match(arena, new_truth(arena), beliefs, seed, np.zeros(1, np.uint64), np.zeros(6, np.int64))


@kernel
def begin(match: Match, game: int) -> None:
    arena, beliefs, position = match.arena, match.beliefs, match.truth.position
    deal(arena, match.truth, match.seed, game)
    branch(match.seed, -1 - game, match.dice)
    match.log[:] = 0
    match.log[ROUND] = 1
    beliefs.seen[AGENT] = position[AGENT]
    for animal in range(2):
        if arena.hidden[animal] and not (animal == PREDATOR and arena.start_known):
            forget(beliefs, animal)
        else:
            see(beliefs, animal, position[animal])


@kernel(inline=True)
def survey(match: Match, node: int) -> None:
    """One flight of the drone reports on every hidden animal."""
    for animal in range(2):
        if match.arena.hidden[animal]:
            found = drone_report(match.arena, match.truth, animal, node)
            match.log[FOUND + animal] = found
            observe_survey(match.beliefs, animal, node, found)


@kernel(inline=True)
def move(match: Match, node: int) -> int:
    """Play the rest of the round, and return the outcome or ONGOING."""
    arena, truth, beliefs, log = match.arena, match.truth, match.beliefs, match.log
    log[KNOWN + PREY] += is_certain(beliefs, PREY)
    log[KNOWN + PREDATOR] += is_certain(beliefs, PREDATOR)
    outcome = move_agent(arena, truth, node)
    beliefs.seen[AGENT] = node
    if outcome != ONGOING:
        return outcome
    log[ENTERED] = log[ROUND]
    outcome = move_animals(arena, truth)
    if outcome == ONGOING and log[ROUND] == arena.rounds:
        outcome = TIMEOUT
    for animal in range(2):
        if arena.hidden[animal]:
            observe_entry(beliefs, animal)
            if outcome != WIN and outcome != LOSS:
                observe_motion(arena, beliefs, animal)
        else:
            see(beliefs, animal, truth.position[animal])
    log[ROUND] += outcome == ONGOING
    return outcome


class Steps(NamedTuple):
    begin: Callable[[Match, int], None] = begin
    survey: Callable[[Match, int], None] = survey
    move: Callable[[Match, int], int] = move


def direct_steps(match: Match) -> Steps:
    """The steps for a caller in Python, without the 7 µs a call that numba takes to find a match's type."""
    signature = (numba.typeof(match), numba.int64)
    return Steps(*(step.compile(signature) for step in Steps()))  # type: ignore[union-attr]


def game_loop(
    choose_survey: Callable[[Policy, Arena, Beliefs, Stream], int],
    choose_move: Callable[[Policy, Arena, Beliefs, Stream], int],
    steps: Steps | None = None,
) -> Callable[[Policy, Match, int], int]:
    """Make the function that plays game number `game` with a policy, which never sees the truth."""
    begin, survey, move = steps or Steps()

    def play(policy: Policy, match: Match, game: int) -> int:
        arena, beliefs, dice = match.arena, match.beliefs, match.dice
        has_drone = arena.hidden[PREY] or arena.hidden[PREDATOR]
        begin(match, game)
        outcome = ONGOING
        while outcome == ONGOING:
            node = choose_survey(policy, arena, beliefs, dice) if has_drone else NOWHERE
            if node != NOWHERE:
                survey(match, node)
            outcome = move(match, choose_move(policy, arena, beliefs, dice))
        return outcome

    return play if steps else jitable(play)


@jitable
def write_result(match: Match, outcome: int, result: Integers) -> None:
    """A finished game's outcome, its length, and the rounds in which each animal's node was certain."""
    result[0], result[1] = outcome, match.log[ROUND]
    result[2], result[3] = match.log[KNOWN + PREY], match.log[KNOWN + PREDATOR]
