"""All that the referee keeps of a game: the truth, the agent's beliefs, and some counts."""

from dataclasses import dataclass

import numpy as np

from agents.chase.beliefs import Beliefs, new_beliefs
from model.chase.game import PREDATOR, PREY, Arena, Truth, new_truth
from model.compiled import jitable
from model.compiled.records import Record
from model.core.random import Stream
from model.support.arrays import Integers

# The places in Match.log. KNOWN and REPORT have one for each animal.
ENTERED, KNOWN, REPORT = 0, 1, 3


@dataclass(frozen=True, eq=False)
class Match(Record):
    """An arena and the state of the game being played in it. It is reused for one game after another."""

    world: Arena  # the true one
    arena: Arena  # the one that the agent is given
    filtered: tuple[bool, bool]  # whether each animal's state is kept from the agent; its node may not be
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
        truth=new_truth(),
        beliefs=new_beliefs(arena),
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


@jitable
def write_result(match: Match, outcome: int, result: Integers) -> None:
    """A finished game's outcome, its length, and the rounds in which each animal's node was certain."""
    result[0] = outcome
    result[1] = match.beliefs.round[0]
    result[2] = match.log[KNOWN + PREY]
    result[3] = match.log[KNOWN + PREDATOR]
