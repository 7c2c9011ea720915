"""Paths that the target may take, filed by time and place, and which of them come into a searcher's range."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model.compiled import kernel
from model.compiled.records import Record
from model.support.arrays import Floats, Integers

Points = NDArray[np.float32]

_SIDE = 128  # squares along each side of the grid, which repeats across the plane
_SQUARES = _SIDE**2
_SLOTS = 1 << 19  # of the cache
_CACHED = 1 << 24  # paths that the cache can list


@dataclass(frozen=True)
class Sample(Record):
    """Time is cut into equal sub-steps, of which a route's step may take several.

    In each a path makes one straight move, which is filed by the square of its middle.
    """

    substep_seconds: float
    weight: Floats  # (paths,) the probability that each stands for
    moving_weight: float  # that of a path that moves
    square: float  # metres
    stride: float  # how far a move gets from its middle, along either axis
    # A row for each sub-step, and a last one for the paths that never move.
    first: Integers  # (sub-steps + 1, squares + 1) where the moves of each square begin
    move: Points  # (moves, 4) x and y, and how far it goes east and north
    path: Integers  # (moves,)
    slots: Integers  # (slots, 3) the key of a question, and where its answer begins and ends in `entrants`
    entrants: Integers
    used: Integers  # (1,) how much of `entrants` is
    work: Integers  # (1,) about a nanosecond each


def new_sample(substep_seconds: float, moving: Points, still: Points, weight: Floats, reach: float) -> Sample:
    """File paths for searchers who see about `reach` metres.

    moving: (sub-steps + 1, paths, 2) where each path that moves is; NaN once it can no longer be found.
    still: (paths, 2) where each of the others is.
    weight: that of the moving paths, and then of the still ones.
    """
    moves = np.abs(np.diff(moving[:, :1000], axis=0)).max(axis=-1, initial=0)
    stride = float(np.quantile(np.append(moves[moves > 0], 0), 0.98)) / 2
    size = (len(moving) - 1) * moving.shape[1] + len(still)
    sample = Sample(
        substep_seconds,
        weight,
        moving_weight=float(weight[: moving.shape[1]].max(initial=0)),
        square=(reach + stride) / 1.5,
        stride=stride,
        first=np.zeros((len(moving), _SQUARES + 1), np.int32),
        move=np.empty((size, 4), np.float32),
        path=np.empty(size, np.int32),
        slots=np.full((_SLOTS, 3), -1),
        entrants=np.empty(_CACHED, np.int32),
        used=np.zeros(1, np.int64),
        work=np.zeros(1, np.int64),
    )
    for row in range(len(moving) - 1):
        _file(sample, row, moving[row], moving[row + 1], 0)
    _file(sample, len(moving) - 1, still, still, moving.shape[1])
    return sample


def in_range_at_start(sample: Sample, point: Floats, reach: float) -> Integers:
    """The paths that get a look before anyone moves."""
    moves = np.concatenate([np.arange(*sample.first[row, [0, -1]]) for row in (0, -1)])
    return sample.path[moves[np.hypot(*(sample.move[moves, :2] - point).T) <= reach]]


@kernel(inline=True)
def _square_of(column: int, row: int) -> int:
    return (row * _SIDE + column) & (_SQUARES - 1)


@kernel(allocates=True)
def _file(sample: Sample, row: int, before: Points, after: Points, numbered_from: int) -> None:
    """Add a row of moves, by a counting sort."""
    first = sample.first[row]
    first[0] = sample.first[row - 1, -1] if row else 0
    squares = np.empty(len(before), np.int64)
    for path in range(len(before)):
        x = (before[path, 0] + after[path, 0]) / (2 * sample.square)
        y = (before[path, 1] + after[path, 1]) / (2 * sample.square)
        squares[path] = -1 if math.isnan(x) else _square_of(math.floor(x), math.floor(y))
        if squares[path] >= 0:
            first[squares[path]] += 1
    for square in range(_SQUARES):
        first[square + 1] += first[square]
    for path in range(len(before) - 1, -1, -1):
        if squares[path] >= 0:
            first[squares[path]] -= 1
            move = first[squares[path]]
            sample.path[move] = numbered_from + path
            for axis in range(2):
                sample.move[move, axis] = before[path, axis]
                sample.move[move, 2 + axis] = after[path, axis] - before[path, axis]


@kernel
def entrants(
    sample: Sample, key: int, origin: Floats, goal: Floats, begin: int, end: int, reach: float
) -> tuple[int, int]:
    """The stretch of `sample.entrants` that lists each path whenever it comes within a searcher's `reach`.

    The searcher goes straight from `origin` at the sub-step `begin` to `goal` at the sub-step `end`. The
    `key` must name all of that. The stretch is valid until the next call.
    """
    slot = (key * 0x2545F4914F6CDD1D >> 30) & (_SLOTS - 1)
    if sample.slots[slot, 0] == key:
        return sample.slots[slot, 1], sample.slots[slot, 2]
    if sample.used[0] > _CACHED * 0.9:
        sample.slots[:, 0] = -1
        sample.used[0] = 0
    first = sample.used[0]
    east = goal[0] - origin[0]
    north = goal[1] - origin[1]
    substeps = len(sample.first) - 1
    if east != 0 or north != 0:
        _list_entrants(sample, substeps, 0, origin[0], origin[1], east, north, reach)
    pieces = max(end - begin, 1)  # an arc too short to take a sub-step passes paths that stand where they are
    for piece in range(pieces):
        x = origin[0] + east * piece / pieces
        y = origin[1] + north * piece / pieces
        substep = min(begin + piece, substeps - 1)
        _list_entrants(sample, substep, min(end - begin, 1), x, y, east / pieces, north / pieces, reach)
    sample.slots[slot, 0] = key
    sample.slots[slot, 1] = first
    sample.slots[slot, 2] = sample.used[0]
    return first, sample.used[0]


@kernel(reorder=True)
def _list_entrants(
    sample: Sample, row: int, substeps: int, x: float, y: float, east: float, north: float, reach: float
) -> None:
    """Add the paths of a row that begin out of range and come within it, in a move of 0 or 1 `substeps`."""
    margin = reach + sample.stride
    left = math.floor((x + min(east, 0) - margin) / sample.square)
    right = math.floor((x + max(east, 0) + margin) / sample.square)
    bottom = math.floor((y + min(north, 0) - margin) / sample.square)
    top = math.floor((y + max(north, 0) + margin) / sample.square)
    first = sample.first[row]
    moves = sample.move
    paths = sample.path
    listed = sample.entrants
    used = sample.used[0]
    for grid_row in range(bottom, min(top + 1, bottom + _SIDE)):
        square = _square_of(left, grid_row)
        columns = min(right + 1 - left, _SIDE)
        while columns > 0:  # twice, if the squares run past the grid's last
            run = min(columns, _SQUARES - square)
            sample.work[0] += 150 + 9 * (first[square + run] - first[square])
            for move in range(np.uint32(first[square]), np.uint32(first[square + run])):
                gap_x = moves[move, 0] - x
                gap_y = moves[move, 1] - y
                if _enters(
                    gap_x, gap_y, substeps * moves[move, 2] - east, substeps * moves[move, 3] - north, reach
                ):
                    listed[used] = paths[move]
                    used = min(used + 1, _CACHED - 1)
            columns -= run
            square = 0
    sample.used[0] = used


@kernel(inline=True)
def _enters(x: float, y: float, east: float, north: float, reach: float) -> bool:
    """Whether a straight move from outside a disc about the origin touches it."""
    outside = x * x + y * y - reach * reach
    towards = -(x * east + y * north)
    squared = east * east + north * north
    ends_inside = outside + squared <= 2 * towards
    passes_through = (towards > 0) & (towards < squared) & (outside * squared <= towards * towards)
    return (outside > 0) & (ends_inside | passes_through)
