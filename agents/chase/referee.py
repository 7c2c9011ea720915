"""A round of the chase.

                  what happens                               what the agent's belief b about an animal does
    1. survey     a drone looks at one node, and reports     update by the survey's likelihood
    2. entry      the agent steps to a; on an animal, it     b(a) = 0
                  wins (the prey) or loses (the predator)
    3. the prey   moves by its matrix; onto a is a win       predict: b'(j) = Σᵢ b(i) T[i, j], and b'(a) = 0
    4. predator   moves by its matrix; onto a is a loss      likewise

`model.chase.game` does what is in the left column, and `agents.chase.beliefs` what is in the right. Only the
referee touches both. Compiled agents, users' agents and the Gymnasium environment all play by it.

This is the cycle of `inference.recursions.forward`, begun at the survey. `beliefs` calls the same `update`
and `predict`, with shortcuts: an entry just writes its 0, and from a certain state the prediction is one row.

In a `Match`, `world` has the true rules, and `arena` those that the agent is given, most often the same.
An animal is `filtered` if the agent keeps a belief about it, and `hidden` if even its node is out of sight.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from agents.chase import beliefs as tracker
from agents.chase.beliefs import Beliefs
from agents.chase.match import ENTERED, KNOWN, REPORT, Match
from model.chase import game as chase
from model.chase.game import AGENT, LOSS, NOWHERE, ONGOING, PREDATOR, PREY, TIMEOUT, WIN, Arena
from model.compiled import jitable, kernel, specialised
from model.core.random import Stream, branch

Choose = Callable[[Any, Arena, Beliefs, Stream], int]  # from a policy and what the agent knows, to a node


class Steps(NamedTuple):
    """The three functions below, or others that call them and take notes."""

    begin: Callable[[Match, int], None]
    survey: Callable[[Match, int], None]
    move: Callable[[Match, int], int]


@jitable
def play_game(
    steps: Steps, choose_survey: Choose, choose_move: Choose, policy: Any, match: Match, game: int
) -> int:
    """Play game number `game`, and return its outcome. The `policy` never sees the truth."""
    arena, beliefs, dice = match.arena, match.beliefs, match.dice
    may_survey = arena.hidden[PREY] or arena.hidden[PREDATOR]
    steps.begin(match, game)
    outcome = ONGOING
    while outcome == ONGOING:
        surveyed = choose_survey(policy, arena, beliefs, dice) if may_survey else NOWHERE
        if surveyed != NOWHERE:
            steps.survey(match, surveyed)
        outcome = steps.move(match, choose_move(policy, arena, beliefs, dice))
    return outcome


@kernel
def begin(match: Match, game: int) -> None:
    """Place everyone at random, and give the agent its first beliefs."""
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
    """Step 1. One survey reports on every hidden animal."""
    for animal in range(2):
        if match.arena.hidden[animal]:
            report = match.log[REPORT + animal] = chase.draw_report(match.world, match.truth, animal, node)
            tracker.observe_survey(match.arena, match.beliefs, animal, node, report)
    if match.arena.recovers:
        _recover_from_survey(match, node)


@kernel(inline=True)
def move(match: Match, node: int) -> int:
    """Steps 2 to 4, with the agent stepping to `node`. Return the outcome, or ONGOING."""
    arena, beliefs = match.arena, match.beliefs
    this_round = beliefs.round[0]
    outcome = move_in_sight(match, node)
    survived_entry = match.log[ENTERED] == this_round
    survived_moves = outcome != WIN and outcome != LOSS
    for animal in range(2):
        if match.filtered[animal] and survived_entry:
            tracker.observe_entry(arena, beliefs, animal)
            if survived_moves:
                tracker.observe_motion(arena, beliefs, animal, _sighting(match, animal))
    if arena.recovers and survived_entry:
        _recover_from_move(match, survived_moves)
    return outcome


@kernel(inline=True)
def move_in_sight(match: Match, node: int) -> int:
    """`move`, without the filtering. It is enough where nothing is filtered, and far quicker to compile."""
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


STEPS = Steps(begin, survey, move)


def direct_steps(match: Match) -> Steps:
    """STEPS for a caller in Python, without the time that numba takes to find a match's type."""
    return Steps(*(specialised(step, match, 0) for step in STEPS))  # type: ignore[arg-type]


# An animal in sight


@kernel(inline=True)
def _show(match: Match, animal: int) -> None:
    """Tell the agent its state."""
    has_states = len(match.arena.states[animal].node) > len(match.arena.distance)
    state = match.truth.state[animal] if has_states else match.truth.position[animal]
    tracker.see(match.arena, match.beliefs, animal, state)


@kernel(inline=True)
def _sighting(match: Match, animal: int) -> int:
    """Its node, if that is in sight while its state is not."""
    return NOWHERE if match.arena.hidden[animal] else int(match.truth.position[animal])


# Under a wrong model evidence may be impossible, and the beliefs then recover. These two take a match by its
# address, since handing its beliefs to a call would slow every round of every game.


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
