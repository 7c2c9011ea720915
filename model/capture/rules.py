"""The rules of UC Berkeley's Pacman contest (http://ai.berkeley.edu), one move at a time."""

from model.capture.maze import WALL, Board, side_of
from model.capture.state import (
    CARRYING,
    DOT,
    DOTS,
    EMPTY,
    HEADING,
    ITEM,
    MOVER,
    MOVES_LEFT,
    OVER,
    PACMAN,
    POSITION,
    RED,
    RETURNED,
    SCARED,
    SCORE,
    STOP,
    State,
    opponents,
    team_of,
    teammate,
)
from model.compiled import kernel

SCARED_MOVES = 40

# What happened in a move, as bits of `step`'s result. DIED is said of the mover; DUMPED, of anyone.
BANKED, ATE_DOT, ATE_CAPSULE, KILLED, DIED, DUMPED = (1 << bit for bit in range(6))


@kernel(inline=True)
def is_legal(board: Board, state: State, agent: int, action: int) -> bool:
    return 0 <= action <= STOP and board.next_cell[state[POSITION + agent], action] != WALL


@kernel
def step(board: Board, state: State, agent: int, action: int) -> int:
    """Play a legal action in place, and say what happened.

    It serves for look-ahead on an observation too: hidden agents neither collide nor block dumps, and
    must not be moved. Any agent may move, in turn or not.
    """
    cell = board.next_cell[state[POSITION + agent], action]
    pacman = side_of(board, cell) != team_of(agent)
    state[POSITION + agent] = cell
    state[PACMAN + agent] = pacman
    if action != STOP:
        state[HEADING + agent] = action

    events = 0
    eats = pacman
    if not pacman and state[CARRYING + agent] > 0:
        _bank(board, state, agent)
        events |= BANKED
        eats = board.quirks and state[PACMAN + 3] != 0
    if eats and state[ITEM + cell] != EMPTY:
        events |= _eat(board, state, agent, cell)
    for opponent in opponents(agent):
        if state[POSITION + opponent] == state[POSITION + agent] and state[PACMAN + opponent] != pacman:
            events |= _collide(board, state, agent, opponent, pacman)

    if state[SCARED + agent] > 0:
        state[SCARED + agent] -= 1
    state[MOVER] = (agent + 1) & 3
    state[MOVES_LEFT] -= 1
    if state[MOVES_LEFT] == 0:
        state[OVER] = True
    return events


@kernel(inline=True)
def _bank(board: Board, state: State, agent: int) -> None:
    dots = state[CARRYING + agent]
    state[CARRYING + agent] = 0
    state[RETURNED + agent] += dots
    state[SCORE] += dots if team_of(agent) == RED else -dots
    if state[RETURNED + agent] + state[RETURNED + teammate(agent)] >= board.dots_to_win:
        state[OVER] = True


@kernel(inline=True)
def _eat(board: Board, state: State, agent: int, cell: int) -> int:
    if state[ITEM + cell] == DOT:
        state[ITEM + cell] = EMPTY
        state[DOTS + side_of(board, cell)] -= 1
        lower = team_of(agent)
        state[CARRYING + (lower if state[POSITION + lower] == cell else agent)] += 1
        return ATE_DOT
    if capsule_owner(board, cell) == team_of(agent):
        return 0
    state[ITEM + cell] = EMPTY
    for opponent in opponents(agent):
        state[SCARED + opponent] = SCARED_MOVES
    return ATE_CAPSULE


@kernel(inline=True)
def capsule_owner(board: Board, cell: int) -> int:
    """The side that defends a capsule on this cell."""
    if board.quirks and 2 * board.square[cell, 0] == len(board.cell_at):
        return RED
    return side_of(board, cell)


@kernel
def _collide(board: Board, state: State, mover: int, opponent: int, mover_is_pacman: bool) -> int:
    pacman, ghost = (mover, opponent) if mover_is_pacman else (opponent, mover)
    victim = ghost if state[SCARED + ghost] > 0 else pacman
    events = DIED if victim == mover else KILLED
    if victim == pacman and state[CARRYING + pacman] > 0:
        _dump(board, state, pacman)
        events |= DUMPED
    state[POSITION + victim] = board.start[victim]
    state[HEADING + victim] = STOP
    state[PACMAN + victim] = state[SCARED + victim] = 0
    return events


@kernel(inline=True)
def _dump(board: Board, state: State, pacman: int) -> None:
    """Scatter what the pacman carries around it. Dots that find no room are lost."""
    centre = state[POSITION + pacman]
    side = side_of(board, centre)
    width, height = board.cell_at.shape
    for index in range(len(board.spiral)):
        x = board.square[centre, 0] + board.spiral[index, 0]
        y = board.square[centre, 1] + board.spiral[index, 1]
        cell = board.cell_at[x, y] if 0 < x < width and 0 < y < height else WALL
        if cell != WALL and side_of(board, cell) == side and _is_vacant(state, cell):
            state[ITEM + cell] = DOT
            state[DOTS + side] += 1
            state[CARRYING + pacman] -= 1
            if state[CARRYING + pacman] == 0:
                return
    state[CARRYING + pacman] = 0


@kernel(inline=True)
def _is_vacant(state: State, cell: int) -> bool:
    vacant = state[ITEM + cell] == EMPTY
    for agent in range(4):
        vacant &= state[POSITION + agent] != cell
    return vacant
