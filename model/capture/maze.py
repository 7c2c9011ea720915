"""A maze: its text for people, and its `Board` of arrays for kernels."""

from collections import deque
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.capture import MAX_MOVES, MOVES, RULES
from model.capture.state import (
    CAPSULE,
    DOT,
    DOTS,
    EAST,
    HEADING,
    ITEM,
    MOVER,
    MOVES_LEFT,
    POSITION,
    RED,
    STOP,
    WEST,
    State,
)
from model.compiled import kernel
from model.core.graph import Graph
from model.errors import InputError, check_count
from model.support.arrays import Integers

WALL = -1
OFFSETS = ((0, 1), (0, -1), (1, 0), (-1, 0), (0, 0))  # of each action


class Board(NamedTuple):
    """All that never changes in a game. Cells are the floor squares, numbered by x and then y."""

    next_cell: Integers  # (cells, 5) where each action leads, or WALL
    square: Integers  # (cells, 2) x and y
    cell_at: Integers  # (width, height) the cell on each square, or WALL
    distance: Integers  # (cells, cells) steps through the maze, or model.graph.UNREACHABLE
    spiral: Integers  # (offsets, 2) the order in which dumped dots look for room
    start: tuple[int, int, int, int]  # each agent's cell
    red_cells: int  # cells below this number are on red's side
    dots_to_win: int
    quirks: bool  # the Berkeley engine's two bugs


class Maze:
    """Rows of `.lay` text, top first. `model.capture.layouts` checks them, and is the way to get one."""

    def __init__(self, rows: Sequence[str], name: str) -> None:
        self.rows = tuple(rows)
        self.name = name
        self.width, self.height = len(rows[0]), len(rows)
        symbols = np.array([list(row) for row in reversed(rows)]).T
        self.walls = symbols == "%"  # [x, y]
        self.squares = np.ascontiguousarray(np.argwhere(~self.walls), np.int16)
        self.cell_at = np.full(self.walls.shape, WALL, np.int16)
        self.cell_at[~self.walls] = np.arange(len(self.squares))
        self._symbols = symbols[~self.walls]
        self.starts = tuple(int(np.argmax(self._symbols == digit)) for digit in "1234")
        self.red_cells = int(np.sum(2 * self.squares[:, 0] < self.width))
        x, y = self.squares.T
        self.next_cell = np.column_stack([self.cell_at[x + dx, y + dy] for dx, dy in OFFSETS])

    def __len__(self) -> int:
        return len(self.squares)

    def __str__(self) -> str:
        return "\n".join(self.rows)

    def __repr__(self) -> str:
        return f"<Maze {self.name}, {self.width}×{self.height}>"

    def __reduce__(self) -> tuple[type, tuple[Sequence[str], str]]:
        return Maze, (self.rows, self.name)

    @cached_property
    def graph(self) -> Graph:
        """The cells, labelled (x, y)."""
        cell, action = np.nonzero(self.next_cell != WALL)
        labels = [(x, y) for x, y in self.squares.tolist()]
        return Graph(labels, np.column_stack([cell, self.next_cell[cell, action]]))

    def entries(self, side: int) -> Integers:
        """The side's cells that touch the other side."""
        across = self.next_cell[:, EAST if side == RED else WEST]
        is_red = np.arange(len(self)) < self.red_cells
        return np.flatnonzero((is_red == (side == RED)) & (across != WALL) & (is_red[across] != is_red))

    def as_grid(self, by_cell: NDArray[Any], fill: float | str = 0) -> NDArray[Any]:
        """Spread the last axis, of cells, over two: y and x. Walls get `fill`."""
        grid = np.full((*by_cell.shape[:-1], self.height, self.width), fill, by_cell.dtype)
        grid[..., self.squares[:, 1], self.squares[:, 0]] = by_cell
        return grid

    def board(self, rules: str = "fixed") -> Board:
        dots = int(np.sum(self._symbols == "."))
        return Board(
            self.next_cell,
            self.squares,
            self.cell_at,
            self.graph.distances,
            _spiral(max(self.width, self.height)),
            self.starts,  # type: ignore[arg-type]
            self.red_cells,
            dots_to_win=(dots + 1) // 2 - 2,
            quirks=check_rules(rules) == "berkeley",
        )

    def initial_state(self, first: int = 0, moves: int = MOVES) -> State:
        state = np.zeros(ITEM + len(self), np.int16)
        dots = self._symbols == "."
        state[ITEM:] = DOT * dots + CAPSULE * (self._symbols == "o")
        state[DOTS : DOTS + 2] = dots[: self.red_cells].sum(), dots[self.red_cells :].sum()
        state[POSITION : POSITION + 4] = self.starts
        state[HEADING : HEADING + 4] = STOP
        state[MOVER] = first
        state[MOVES_LEFT] = check_count("`moves=`", moves, 1, MAX_MOVES)
        return state


def check_rules(rules: str) -> str:
    if rules not in RULES:
        raise InputError(f"`rules=` must be {' or '.join(RULES)}, not {rules!r}")
    return rules


@cache
def _spiral(radius: int) -> Integers:
    """Offsets in breadth-first order over eight neighbours. Walls do not stop it, so one order serves all."""
    found = {(0, 0): None}
    queue = deque(found)
    while max(map(abs, queue[0])) < radius:
        x, y = queue.popleft()
        for offset in [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]:
            if offset not in found:
                found[offset] = None
                queue.append(offset)
    return np.array(list(found), np.int16)


@kernel(inline=True)
def side_of(board: Board, cell: int) -> int:
    """RED or BLUE."""
    return int(cell >= board.red_cells)


@kernel(inline=True)
def cells_of(board: Board, side: int) -> range:
    first = 0 if side == RED else board.red_cells
    return range(first, board.red_cells if side == RED else len(board.square))


@kernel(inline=True)
def manhattan(board: Board, a: int, b: int) -> int:
    return abs(board.square[a, 0] - board.square[b, 0]) + abs(board.square[a, 1] - board.square[b, 1])
