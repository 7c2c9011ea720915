"""The contest's `Grid`: a value for each square, read as `grid[x][y]`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from agents.capture.contest.spelling import in_both_spellings

Square = tuple[int, int]

_BITS = 30  # squares in each number of a packed grid


@in_both_spellings
class Grid:
    """Most grids are only ever listed, so one made by `marking` fills in its columns when they are read."""

    _marked: Sequence[Square] = ()

    def __init__(
        self, width: int, height: int, initial_value: Any = False, bit_representation: Sequence[int] = ()
    ) -> None:
        self.width, self.height = width, height
        self.data = [[initial_value] * height for _ in range(width)]
        bits = "".join(f"{number:0{_BITS}b}" for number in bit_representation or ())
        for place, bit in enumerate(bits[: width * height]):
            self.data[place // height][place % height] = bit == "1"

    @cached_property
    def data(self) -> list[list[Any]]:
        columns = [[False] * self.height for _ in range(self.width)]
        for x, y in self._marked:
            columns[x][y] = True
        return columns

    def __getitem__(self, x: int) -> list[Any]:
        return self.data[x]

    def __setitem__(self, x: int, column: list[Any]) -> None:
        self.data[x] = column

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and self.data == other.data

    def __hash__(self) -> int:
        return hash(tuple(self.as_list()))

    def __str__(self) -> str:
        rows = reversed(list(zip(*self.data, strict=True)))
        return "\n".join("".join(str(value)[0] for value in row) for row in rows)

    def as_list(self, key: Any = True) -> list[Square]:
        if key is True and "data" not in self.__dict__:
            return list(self._marked)
        columns = enumerate(self.data)
        return [(x, y) for x, column in columns for y, value in enumerate(column) if value == key]

    def count(self, item: Any = True) -> int:
        if item is True and "data" not in self.__dict__:
            return len(self._marked)
        return sum(column.count(item) for column in self.data)

    def copy(self) -> Grid:
        twin = marking(self.width, self.height, self._marked)
        if "data" in self.__dict__:
            twin.data = list(map(list, self.data))
        return twin

    deep_copy = copy

    def shallow_copy(self) -> Grid:
        twin = marking(self.width, self.height, ())
        twin.data = self.data
        return twin

    def pack_bits(self) -> tuple[int, ...]:
        bits = "".join("01"[bool(value)] for column in self.data for value in column)
        groups = (bits[first : first + _BITS] for first in range(0, len(bits) + 1, _BITS))
        return self.width, self.height, *(int(group.ljust(_BITS, "0"), 2) for group in groups)


def marking(width: int, height: int, squares: Sequence[Square]) -> Grid:
    """The grid that is true on these squares, which are in order and never change."""
    grid = Grid.__new__(Grid)
    grid.width = width
    grid.height = height
    grid._marked = squares
    return grid


def reconstitute_grid(bit_rep: Any) -> Any:
    return Grid(bit_rep[0], bit_rep[1], False, bit_rep[2:]) if isinstance(bit_rep, tuple) else bit_rep


def half_grid(grid: Grid, red: bool) -> Grid:
    squares = [square for square in grid.as_list() if (2 * square[0] < grid.width) == red]
    return marking(grid.width, grid.height, squares)


def half_list(locations: Sequence[Square], grid: Grid, red: bool) -> list[Square]:
    return [square for square in locations if (2 * square[0] < grid.width) == red]
