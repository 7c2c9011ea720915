"""The referee: the only code that touches both the truth and the beliefs.

Compiled agents, users' Python agents and the Gymnasium environment all play through these steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from agents.chase import beliefs as tracker
from agents.chase.beliefs import Beliefs
from model.chase import game as chase
from model.chase.game import AGENT, LOSS, NOWHERE, ONGOING, PREDATOR, PREY, TIMEOUT, WIN, Arena, Truth
from model.compiled import jitable, kernel, specialised
from model.compiled.records import Record
from model.core.random import Stream, branch
from model.support.arrays import Integers

Policy = TypeVar("Policy")

# The places in Match.log. KNOWN and REPORT have one for each animal.
ENTERED, KNOWN, REPORT = 0, 1, 3


@dataclass(frozen=True, eq=False)
class Match(Record):
    """An arena and the state of the game being played in it. It is reused for one game after another."""

    world: Arena  # the true one
    arena: Arena  # the one that the agent is given
    filtered: tuple[
        bool, bool
    ]  # whether an animal's state is kept from the agent, though its node may not be
    truth: Truth
    beliefs: Beliefs
    seed: Stream
    dice: Stream  # the agent's own randomness
    # The last round in which the agent survived its own step; the rounds in which it was certain of each
    # animal; and the sensor's last report of each.
    log: Integers


def new_match(world: Arena, seed: Stream, assumed: Arena | None = None) -> Match:
    arena = assumed or world
    return Match(
        world=world,
        arena=arena,
        filtered=(not _shows_state(world, arena, PREY), not _shows_state(world, arena, PREDATOR)),
        truth=chase.new_truth(),
        beliefs=tracker.new_beliefs(arena),
        seed=seed,
        dice=np.zeros(1, np.uint64),
        log=np.zeros(5, np.int64),
    )


def _shows_state(world: Arena, arena: Arena, animal: int) -> bool:
    """An animal in sight shows a state such as a heading, if the agent's model has it, but no parameter."""
    true = world.states[animal]
    assumed = arena.states[animal]
    if arena.hidden[animal] or len(assumed.node) == len(arena.distance):
        return not arena.hidden[animal]
    return np.array_equal(true.node, assumed.node) and not (true.component.any() or assumed.component.any())


@kernel(inline=True)
def _show(match: Match, animal: int) -> None:
    has_states = len(match.arena.states[animal].node) > len(match.arena.distance)
    state = match.truth.state[animal] if has_states else match.truth.position[animal]
    tracker.see(match.arena, match.beliefs, animal, state)


@kernel
def begin(match: Match, game: int) -> None:
    arena, beliefs, truth = match.arena, match.beliefs, match.truth
    chase.deal(match.world, truth, match.seed, game)
    branch(match.seed, -1 - game, match.dice)
    match.log[:] = 0
    beliefs.round[0] = 1
    beliefs.seen[AGENT] = truth.position[AGENT]
    for animal in range(2):
        if match.filtered[animal]:
            told = not arena.hidden[animal] or (animal == PREDATOR and arena.start_known)
            tracker.start(arena, beliefs, animal, truth.position[animal] if told else NOWHERE)
        else:
            _show(match, animal)


@kernel(inline=True)
def survey(match: Match, node: int) -> None:
    """One survey reports on every hidden animal."""
    for animal in range(2):
        if match.arena.hidden[animal]:
            report = match.log[REPORT + animal] = chase.draw_report(match.world, match.truth, animal, node)
            tracker.observe_survey(match.arena, match.beliefs, animal, node, report)
    if match.arena.recovers:
        _recover_from_survey(match, node)


@kernel(inline=True)
def move(match: Match, node: int) -> int:
    """Play the rest of the round, and return the outcome or ONGOING."""
    arena, beliefs = match.arena, match.beliefs
    this_round = beliefs.round[0]
    outcome = move_in_sight(match, node)
    for animal in range(2):
        if match.filtered[animal] and match.log[ENTERED] == this_round:
            tracker.observe_entry(arena, beliefs, animal)
            if outcome != WIN and outcome != LOSS:
                tracker.observe_motion(arena, beliefs, animal, _sighting(match, animal))
    if arena.recovers and match.log[ENTERED] == this_round:
        _recover_from_move(match, outcome != WIN and outcome != LOSS)
    return outcome


@kernel(inline=True)
def _sighting(match: Match, animal: int) -> int:
    return NOWHERE if match.arena.hidden[animal] else int(match.truth.position[animal])


# These two take a match by its address. Handing its beliefs to a call would slow every round of every game.


@kernel
def _recover_from_survey(match: Match, node: int) -> None:
    for animal in range(2):
        if match.arena.hidden[animal]:
            tracker.recover_from_survey(match.arena, match.beliefs, animal, node, match.log[REPORT + animal])


@kernel
def _recover_from_move(match: Match, going_on: bool) -> None:
    for animal in range(2):
        if match.filtered[animal]:
            tracker.recover_from_entry(match.arena, match.beliefs, animal)
            if going_on:
                tracker.recover_from_motion(match.arena, match.beliefs, animal, _sighting(match, animal))


@kernel(inline=True)
def move_in_sight(match: Match, node: int) -> int:
    """All of `move` but the filter: enough where nothing is filtered, and far quicker to compile."""
    beliefs, log = match.beliefs, match.log
    log[KNOWN + PREY] += tracker.is_certain(beliefs, PREY)
    log[KNOWN + PREDATOR] += tracker.is_certain(beliefs, PREDATOR)
    outcome = chase.move_agent(match.world, match.truth, node)
    beliefs.seen[AGENT] = node
    if outcome != ONGOING:
        return outcome
    log[ENTERED] = beliefs.round[0]
    outcome = chase.move_animals(match.world, match.truth)
    if outcome == ONGOING and beliefs.round[0] == match.world.rounds:
        outcome = TIMEOUT
    for animal in range(2):
        if not match.filtered[animal]:
            _show(match, animal)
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
    result[0] = outcome
    result[1] = match.beliefs.round[0]
    result[2] = match.log[KNOWN + PREY]
    result[3] = match.log[KNOWN + PREDATOR]
