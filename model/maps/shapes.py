"""Lines through points, such as those that roads and searchers follow."""

import numpy as np

from model.maps.map import Geometry, Map
from model.support.arrays import Floats, Integers, members, starts


def leg_lengths(points: Floats) -> Floats:
    """From each of these (points, 2) to the next."""
    return np.hypot(*np.diff(points, axis=0).T)  # type: ignore[no-any-return]


def interpolate(at: Floats, marks: Floats, rows: Floats) -> Floats:
    """`np.interp` for each column of the `rows`, which stand at these `marks`."""
    return np.column_stack([np.interp(at, marks, column) for column in rows.T])


def subdivide(rows: Floats, counts: Integers) -> tuple[Floats, Integers]:
    """Cut the leg from each row to the next into so many equal pieces. Also return each piece's leg."""
    leg, rank = members(counts)
    marks = np.append(leg + rank / counts[leg], len(counts))
    return interpolate(marks, np.arange(len(rows), dtype=float), rows), leg


def road_lines(graph: Map) -> Geometry:
    """Every road's points from its first end to its second, straight roads included."""
    assert graph.coordinates is not None
    ends = graph.coordinates.xy[graph.roads.ends]
    given = graph.roads.geometry
    if given is None:
        return Geometry(2 * np.arange(len(ends) + 1), ends.reshape(-1, 2))
    sizes = np.diff(given.start)
    pool = np.concatenate([given.points, ends.reshape(-1, 2)])
    first = np.where(sizes < 2, len(given.points) + 2 * np.arange(len(ends)), given.start[:-1])
    sizes = np.maximum(sizes, 2)
    tips = pool[np.column_stack([first, first + sizes - 1])]
    backward = np.abs(tips[:, ::-1] - ends).sum(axis=(1, 2)) < np.abs(tips - ends).sum(axis=(1, 2))
    road, rank = members(sizes)
    return Geometry(starts(sizes), pool[first[road] + np.where(backward[road], sizes[road] - 1 - rank, rank)])


class Ruler:
    """Finds points along lines. All the lines lie end to end on one scale, on which a mark is a number."""

    def __init__(self, lines: Geometry, degrees: bool = False) -> None:
        self._points = self._unwrapped = lines.points
        if degrees and (np.abs(np.diff(lines.points[:, 0])) > 180).any():  # across the 180th meridian
            self._unwrapped = np.column_stack([np.unwrap(lines.points[:, 0], period=360), lines.points[:, 1]])
        east, north = np.diff(self._unwrapped, axis=0).T
        if degrees:
            east = east * np.cos(np.radians(lines.points[1:, 1]))
        steps = np.hypot(east, north)
        steps[lines.start[1:-1] - 1] = steps.max(initial=0)  # a gap keeps each line's marks its own
        self._marks = np.concatenate([[0], np.cumsum(steps)])
        self._first = self._marks[lines.start[:-1]]
        self.lengths: Floats = self._marks[lines.start[1:] - 1] - self._first

    def points(self, line: Integers, fraction: Floats) -> Floats:
        """The point that lies each fraction of the way along its line."""
        mark = self._first[line] + fraction * self.lengths[line]
        x, y = (np.interp(mark, self._marks, axis) for axis in self._unwrapped.T)
        return np.column_stack([x if self._unwrapped is self._points else (x + 180) % 360 - 180, y])

    def stretches(self, line: Integers, begin: Floats, end: Floats) -> Geometry:
        """The part of each line between two fractions of its length."""
        low, high = (self._first[line] + fraction * self.lengths[line] for fraction in (begin, end))
        first_bend = np.searchsorted(self._marks, low, "right")
        sizes = 2 + np.maximum(np.searchsorted(self._marks, high, "left") - first_bend, 0)
        part, rank = members(sizes)
        points = self._points.take(first_bend[part] + rank - 1, axis=0, mode="clip")
        start = starts(sizes)
        points[start[:-1]] = self.points(line, begin)
        points[start[1:] - 1] = self.points(line, end)
        return Geometry(start, points)


def pieces(ends: Integers, nodes: int) -> Integers:
    """The connected component of each node, numbered from 0, given the (edges, 2) `ends`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    joined = coo_array((np.ones(len(ends)), tuple(ends.T)), (nodes, nodes))
    return np.asarray(connected_components(joined, directed=False)[1])
