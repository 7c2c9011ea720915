"""The referee: the only code that touches both the truth and the beliefs.

Compiled agents, users' Python agents and the Gymnasium environment all play through these steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from agents.chase import beliefs as tracker
from agents.chase.beliefs import Beliefs
from model.arrays import Integers
from model.chase import game as world
from model.chase.game import AGENT, LOSS, NOWHERE, ONGOING, PREDATOR, PREY, TIMEOUT, WIN, Arena, Truth
from model.compiled import jitable, kernel, specialised
from model.compiled.records import Record
from model.random import Stream, branch

Policy = TypeVar("Policy")

# The places in Match.log. KNOWN and REPORT have one for each animal.
ENTERED, KNOWN, REPORT = 0, 1, 3


@dataclass(frozen=True, eq=False)
class Match(Record):
    """An arena and the state of the game being played in it. It is reused for one game after another."""

    arena: Arena
    truth: Truth
    beliefs: Beliefs
    seed: Stream
    dice: Stream  # the agent's own randomness
    # The last round in which the agent survived its own step; the rounds in which it
    # was certain of each animal; and the sensor's last report of each.
    log: Integers


def new_match(arena: Arena, seed: Stream) -> Match:
    dice, log = np.zeros(1, np.uint64), np.zeros(5, np.int64)
    return Match(arena, world.new_truth(), tracker.new_beliefs(arena), seed, dice, log)


@kernel
def begin(match: Match, game: int) -> None:
    arena, beliefs, truth = match.arena, match.beliefs, match.truth
    world.deal(arena, truth, match.seed, game)
    branch(match.seed, -1 - game, match.dice)
    match.log[:] = 0
    match.beliefs.round[0] = 1
    beliefs.seen[AGENT] = truth.position[AGENT]
    for animal in range(2):
        told = truth.position[animal] if animal == PREDATOR and arena.start_known else NOWHERE
        if arena.hidden[animal]:
            tracker.restart(arena.states[animal], beliefs, animal, told)
        else:
            tracker.see(arena, beliefs, animal, truth.state[animal])


@kernel(inline=True)
def survey(match: Match, node: int) -> None:
    """One survey reports on every hidden animal."""
    for animal in range(2):
        if match.arena.hidden[animal]:
            report = match.log[REPORT + animal] = world.draw_report(match.arena, match.truth, animal, node)
            tracker.observe_survey(match.arena, match.beliefs, animal, node, report)


@kernel(inline=True)
def move(match: Match, node: int) -> int:
    """Play the rest of the round, and return the outcome or ONGOING."""
    arena, beliefs, this_round = match.arena, match.beliefs, match.beliefs.round[0]
    outcome = move_in_sight(match, node)
    for animal in range(2):
        if arena.hidden[animal] and match.log[ENTERED] == this_round:
            tracker.observe_entry(arena, beliefs, animal)
            if outcome != WIN and outcome != LOSS:
                tracker.observe_motion(arena, beliefs, animal)
    return outcome


@kernel(inline=True)
def move_in_sight(match: Match, node: int) -> int:
    """All of `move` but the filter: enough where nothing is hidden, and far quicker to compile."""
    arena, truth, beliefs, log = match.arena, match.truth, match.beliefs, match.log
    log[KNOWN + PREY] += tracker.is_certain(beliefs, PREY)
    log[KNOWN + PREDATOR] += tracker.is_certain(beliefs, PREDATOR)
    outcome = world.move_agent(arena, truth, node)
    beliefs.seen[AGENT] = node
    if outcome != ONGOING:
        return outcome
    log[ENTERED] = beliefs.round[0]
    outcome = world.move_animals(arena, truth)
    if outcome == ONGOING and beliefs.round[0] == arena.rounds:
        outcome = TIMEOUT
    for animal in range(2):
        if not arena.hidden[animal]:
            tracker.see(arena, beliefs, animal, truth.state[animal])
    beliefs.round[0] += outcome == ONGOING
    return outcome


class Steps(NamedTuple):
    begin: Callable[[Match, int], None] = begin
    survey: Callable[[Match, int], None] = survey
    move: Callable[[Match, int], int] = move


def direct_steps(match: Match) -> Steps:
    """The steps for a caller in Python, without the time that numba takes to find a match's type."""
    return Steps(*(specialised(step, match, 0) for step in Steps()))  # type: ignore[arg-type]


def game_loop(
    choose_survey: Callable[[Policy, Arena, Beliefs, Stream], int],
    choose_move: Callable[[Policy, Arena, Beliefs, Stream], int],
    steps: Steps | None = None,
) -> Callable[[Policy, Match, int], int]:
    """Make the function that plays game number `game` with a policy, which never sees the truth."""
    begin, survey, move = steps or Steps()

    def play(policy: Policy, match: Match, game: int) -> int:
        arena, beliefs, dice = match.arena, match.beliefs, match.dice
        may_survey = arena.hidden[PREY] or arena.hidden[PREDATOR]
        begin(match, game)
        outcome = ONGOING
        while outcome == ONGOING:
            node = choose_survey(policy, arena, beliefs, dice) if may_survey else NOWHERE
            if node != NOWHERE:
                survey(match, node)
            outcome = move(match, choose_move(policy, arena, beliefs, dice))
        return outcome

    return play if steps else jitable(play)


@jitable
def write_result(match: Match, outcome: int, result: Integers) -> None:
    """A finished game's outcome, its length, and the rounds in which each animal's node was certain."""
    result[0], result[1] = outcome, match.beliefs.round[0]
    result[2], result[3] = match.log[KNOWN + PREY], match.log[KNOWN + PREDATOR]
