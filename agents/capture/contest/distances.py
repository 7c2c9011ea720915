"""The contest's `distanceCalculator`: steps through a maze."""

import math
import sys
from functools import cached_property, lru_cache

import numpy as np

from agents.capture.contest.grids import Square
from agents.capture.contest.layout import Layout
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.util import Point, manhattan_distance
from model.core.graph import UNREACHABLE, Graph


class _Rows(dict[Point, dict[Point, int]]):
    """`rows[a][b]` is the distance between two floor squares. A row is filled when it is first read."""

    def __init__(self, floor: tuple[Square, ...]) -> None:
        cell = {square: number for number, square in enumerate(floor)}
        edges = [
            (cell[x, y], cell[next_to])
            for x, y in floor
            for next_to in ((x + 1, y), (x, y + 1))
            if next_to in cell
        ]
        self.floor = floor
        self._graph = Graph(floor, np.array(edges, np.int64).reshape(-1, 2))

    def __missing__(self, square: Point) -> dict[Point, int]:
        steps = self._graph.distances[self._graph.position[square]].astype(np.int64)
        steps[steps == UNREACHABLE] = sys.maxsize
        row = self[square] = dict(zip(self.floor, steps.tolist(), strict=True))
        return row

    def __deepcopy__(self, memo: object) -> "_Rows":
        return self


_rows_of = lru_cache(maxsize=2)(_Rows)


@in_both_spellings
class Distancer:
    """Gives Manhattan distances until `get_maze_distances` has been called."""

    def __init__(self, layout: Layout, default: int = 10_000) -> None:
        self._layout = layout
        self.default = default
        self._rows: _Rows | None = None

    def get_maze_distances(self) -> None:
        self._rows = _rows_of(tuple(self._layout.walls.as_list(False)))

    def is_ready_for_maze_distance(self) -> bool:
        return self._rows is not None

    def get_distance(self, pos1: Point, pos2: Point) -> float:
        if self._rows is None:
            return manhattan_distance(pos1, pos2)
        try:
            return self._rows[pos1][pos2]
        except KeyError:
            if is_int(pos1) and is_int(pos2):
                raise ValueError(f"no maze distance from {pos1} to {pos2}: one is not floor") from None
        return min(
            Distancer.get_distance(self, a, b) + to_a + to_b
            for a, to_a in get_grids_2D(pos1)
            for b, to_b in get_grids_2D(pos2)
        )

    get_distance_on_grid = get_distance

    @cached_property
    def _distances(self) -> dict[tuple[Point, Point], int]:
        """Private in the engine, but teams read it."""
        return compute_distances(self._layout)


class DistanceCalculator:
    def __init__(self, layout: Layout, distancer: Distancer, default: int = 10_000) -> None:
        self.layout = layout
        self.distancer = distancer
        self.default = default

    def run(self) -> None:
        """Give the distancer this layout's distances."""
        self.distancer._layout = self.layout
        self.distancer.get_maze_distances()


def compute_distances(layout: Layout) -> dict[tuple[Point, Point], int]:
    rows = _rows_of(tuple(layout.walls.as_list(False)))
    return {(b, a): steps for a in rows.floor for b, steps in rows[a].items()}


def get_distance_on_grid(distances: dict[tuple[Point, Point], int], pos1: Point, pos2: Point) -> int:
    return distances.get((pos1, pos2), 100_000)


def is_int(pos: Point) -> bool:
    return not (pos[0] % 1 or pos[1] % 1)


def get_grids_1D(x: float) -> list[tuple[int, float]]:
    """The whole numbers on either side, and how far each is."""
    return [(whole, abs(x - whole)) for whole in sorted({math.floor(x), math.ceil(x)})]


def get_grids_2D(pos: Point) -> list[tuple[Square, float]]:
    return [((x, y), to_x + to_y) for x, to_x in get_grids_1D(pos[0]) for y, to_y in get_grids_1D(pos[1])]
