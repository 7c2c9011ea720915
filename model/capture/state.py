"""A game's state: one short array of int16, so that a search copies it in a few nanoseconds.

`state[SCORE]` is the score, `state[CARRYING + agent]` what an agent carries, and `state[ITEM + cell]`
what lies on a cell. An observation is a state in which unseen opponents are HIDDEN.
"""

import numpy as np
from numpy.typing import NDArray

from model.compiled import kernel

State = NDArray[np.int16]

# One entry for each of the four agents.
POSITION, HEADING, PACMAN, SCARED, CARRYING, RETURNED = range(0, 24, 4)
READING = 24  # the noisy distances; they mean something only in an observation
# One entry for each side: the dots that lie on it.
DOTS = 28
SCORE, MOVES_LEFT, MOVER, OVER = range(30, 34)
# One entry for each cell.
ITEM = 34

EMPTY, DOT, CAPSULE = range(3)
HIDDEN = -1

RED, BLUE = range(2)
SIDES = ("red", "blue")

NORTH, SOUTH, EAST, WEST, STOP = range(5)
ACTIONS = ("North", "South", "East", "West", "Stop")
REVERSE = (SOUTH, NORTH, WEST, EAST, STOP)


@kernel(inline=True)
def copy_state(source: State, target: State) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@kernel(inline=True)
def team_of(agent: int) -> int:
    """RED or BLUE. A side's agents are `side` and `side + 2`."""
    return agent & 1


@kernel(inline=True)
def teammate(agent: int) -> int:
    return agent ^ 2


@kernel(inline=True)
def opponents(agent: int) -> tuple[int, int]:
    """In index order. Opponent `o` has row `o // 2` of a team's belief."""
    first = 1 - team_of(agent)
    return first, first + 2


@kernel(inline=True)
def mover_of(state: State) -> int:
    """Whose turn it is, as a 64-bit number: a kernel compiles again for each new type of argument."""
    return np.int64(state[MOVER])  # type: ignore[return-value]
