"""What an agent sees: opponents within sight, and a noisy distance to everyone."""

from model.capture.maze import Board, manhattan, side_of
from model.capture.state import (
    HEADING,
    HIDDEN,
    MOVER,
    PACMAN,
    POSITION,
    READING,
    State,
    copy_state,
    opponents,
    team_of,
    teammate,
)
from model.compiled import kernel
from model.core.random import Stream, below

SIGHT = 5
NOISE = 6


@kernel(inline=True)
def in_sight(board: Board, state: State, observer: int, cell: int) -> bool:
    """Whether the observer or its teammate sees this cell."""
    own = state[POSITION + observer]
    other = state[POSITION + teammate(observer)]
    return min(manhattan(board, own, cell), manhattan(board, other, cell)) <= SIGHT


@kernel
def observe(board: Board, state: State, stream: Stream, observation: State) -> None:
    """Fill in the observation of the agent whose turn it is."""
    mover = state[MOVER]
    copy_state(state, observation)
    for agent in range(4):
        noise = below(stream, 2 * NOISE + 1) - NOISE
        observation[READING + agent] = (
            manhattan(board, state[POSITION + mover], state[POSITION + agent]) + noise
        )
    for opponent in opponents(mover):
        if not in_sight(board, state, mover, state[POSITION + opponent]):
            observation[POSITION + opponent] = observation[HEADING + opponent] = HIDDEN


@kernel(inline=True)
def could_stand(board: Board, observation: State, opponent: int, cell: int) -> bool:
    """Whether this observation, taken alone, allows the opponent to be on this cell.

    The noise is uniform, so the observation is equally likely from all such cells.
    """
    if observation[POSITION + opponent] != HIDDEN:
        return observation[POSITION + opponent] == cell
    mover = observation[MOVER]
    error = observation[READING + opponent] - manhattan(board, observation[POSITION + mover], cell)
    return (
        (side_of(board, cell) != team_of(opponent)) == (observation[PACMAN + opponent] != 0)
        and abs(error) <= NOISE
        and not in_sight(board, observation, mover, cell)
    )
