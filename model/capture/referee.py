"""A game in progress: the true state, which no team sees, and the next mover's observation."""

import numpy as np

from model.capture import MOVES
from model.capture.maze import Board, Maze
from model.capture.rules import is_legal, step
from model.capture.seat import WORLD
from model.capture.sensors import observe
from model.capture.state import ACTIONS, MOVER, OVER, POSITION, State, mover_of
from model.compiled import kernel
from model.core.random import Stream, below, new_stream
from model.errors import InputError

_ILLEGAL = -1
_ENDED = 4


class IllegalMove(InputError):
    pass


class Referee:
    def __init__(self, maze: Maze, rules: str = "fixed", moves: int = MOVES, seed: int = 0) -> None:
        self.board = maze.board(rules)
        self._stream = new_stream(seed, WORLD)
        self.mover = below(self._stream, 2)
        self.over = False
        self.state = maze.initial_state(self.mover, moves)
        self.observation = np.empty_like(self.state)
        observe(self.board, self.state, self._stream, self.observation)

    def play(self, action: int) -> None:
        """Make the mover's move. `state` and `observation` change in place."""
        outcome = _advance(self.board, self.state, action, self._stream, self.observation)
        if outcome == _ILLEGAL:
            x, y = self.board.square[self.state[POSITION + self.mover]]
            name = ACTIONS[action] if 0 <= action < len(ACTIONS) else action
            raise IllegalMove(f"agent {self.mover} played the illegal move {name} at ({x}, {y})")
        self.mover = outcome & 3
        self.over = outcome >= _ENDED


@kernel
def _advance(board: Board, state: State, action: int, stream: Stream, observation: State) -> int:
    mover = mover_of(state)
    if not is_legal(board, state, mover, action):
        return _ILLEGAL
    step(board, state, mover, action)
    observe(board, state, stream, observation)
    return state[MOVER] + _ENDED * state[OVER]
