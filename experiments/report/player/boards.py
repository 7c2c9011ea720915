"""Where a scene takes place: a map, a graph or a maze, laid out for the painter and the page alike."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from experiments.report.graph_layout import node_positions, spread_out
from experiments.report.names import abbreviate
from experiments.report.player.style import (
    AROUND_LABEL,
    AVOIDED,
    BARRIER,
    BESIDE_LABEL,
    EDGE,
    SHORE,
    STEPS,
    Shades,
    Sizing,
    Stroke,
    map_shades,
    node_shades,
)
from model.maps.map import Geometry
from model.support.arrays import Flags, Floats, Integers
from model.support.display import number

if TYPE_CHECKING:
    import xarray as xr

    from model.maps.space import MapSpace

_TALLEST = 0.6  # of its width: screens are wide
_CLOSEST = 250.0  # metres across the closest frame
_STREET_APART = 500.0  # metres, about, between two labels of one street
_CUT = re.compile(r"~.*@[\d.]+m$")  # how the label of a place along a road ends
# From the largest: each unit's name, and how many of it there are in the first.
_ROAD_UNITS = {"km of road": 1, "100 m of road": 10, "10 m of road": 100, "metre of road": 1000}
_GROUND_UNITS = {"km²": 1, "hectare": 100, "100 m²": 10_000, "m²": 1_000_000}


@dataclass(frozen=True)
class Board:
    """Nodes and the lines between them. A belief is a glow around each node."""

    labels: list[str]
    points: Floats  # (nodes, 2), with y upward
    lines: Geometry
    edge_labels: Sequence[str] = ()  # one for each line, or none
    walls: Mapping[str, Floats] = field(default_factory=dict)  # a maze's squares, by their colour
    space: MapSpace | None = None  # if the nodes have coordinates
    measured: MapSpace | None = None  # if the roads have lengths, so that likeliest places span many nodes

    @property
    def in_metres(self) -> bool:
        return self.space is not None and self.space.plane.in_metres

    @cached_property
    def labels_fit(self) -> bool:
        """Whether labels are short enough to go inside their nodes."""
        return all(len(label) <= (4 if label.isdigit() else 2) for label in self.labels)

    @property
    def sizing(self) -> Sizing:
        return AROUND_LABEL if self.labels_fit else BESIDE_LABEL

    @cached_property
    def written(self) -> dict[int, str]:
        """What is written at each node that has a label on the board, where there is room."""
        if self.walls:
            return {}
        nodes: Sequence[int] = range(len(self.labels))
        if self.measured is not None:
            on_roads = np.unique(self.measured.graph.roads.ends).tolist()
            nodes = [node for node in on_roads if not _CUT.search(self.labels[node])]
        return dict(zip(nodes, abbreviate([self.labels[node] for node in nodes]), strict=True))

    @cached_property
    def spacing(self) -> float:
        """How far apart the nodes are, but for the closest quarter."""
        if self.walls or len(points := np.unique(self.points @ [1, 1j])) < 2:
            return 1.0
        from scipy.spatial import KDTree

        xy = np.column_stack([points.real, points.imag])
        return float(np.quantile(KDTree(xy).query(xy, 2)[0][:, 1], 0.25, method="lower"))

    @cached_property
    def bounds(self) -> Floats:
        """(2, 2): the lower left corner and the upper right."""
        points = np.concatenate([self.points, self.lines.points, *self.walls.values()])
        margin = 0.5 if self.walls else 0.01 * (np.ptp(points, axis=0).max() or 1)
        return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])

    @property
    def outlines(self) -> list[tuple[Stroke, Floats]]:
        """The lines that lie over the belief, each kind as points with NaN between its pieces."""
        return []

    def frame(self, points: Floats) -> Floats:
        """The bounds of a view that shows these points: a close-up, unless that would gain little."""
        return self.bounds

    def close_up(self, points: Floats) -> Floats:
        """Only a street map has close-ups."""
        return self.bounds

    def flat(self, xy: Floats) -> Floats:
        """Points on the board, from the map's own coordinates. NaN stays."""
        assert self.space is not None
        points = np.full(xy.shape, np.nan)
        known = ~np.isnan(xy).any(axis=1)
        points[known] = self.space.plane.flat(xy[known])
        return points

    def shades(self, colour: str) -> Shades:
        return node_shades(colour)

    def density(self, belief: Floats) -> Floats:
        """What is shaded."""
        return belief

    def levels(self, belief: Floats) -> Floats:
        """The density at which each shade begins, and then the scale's top.

        Shades follow log(1 + 2np), so that an even belief shows faintly on any number n of nodes.
        """
        spread = 2 * len(self.labels)
        return np.maximum(np.expm1(np.linspace(0, np.log1p(spread), STEPS + 1)) / spread, 1e-300)

    def unit(self, top: float) -> tuple[str, float]:
        """Words that follow a density on this scale, and the factor that makes it a probability."""
        return "", 1.0


@dataclass(frozen=True)
class StreetMap(Board):
    """A map with lengths. Nodes are not drawn: a belief is shaded along roads and over open ground.

    Each line is half of a piece of road, and belongs to the cell at its end.
    """

    space: MapSpace = field(kw_only=True)
    logarithmic: bool = False  # whether the colour scale is, or else a square root
    labels_fit = False

    @property
    def owner(self) -> Integers:
        """Each line's cell."""
        return self.space.graph.roads.ends.ravel()

    @cached_property
    def ground(self) -> Integers:
        """The cells that are rectangles of open ground."""
        return np.flatnonzero(~np.isnan(self.space.rectangles[:, 0]))

    @cached_property
    def lakes(self) -> list[Floats]:
        """The rings of the water, whose islands run the other way round. It lies beneath the belief."""
        import shapely

        return list(map(shapely.get_coordinates, shapely.get_rings(self._parts(self.space.water))))

    @cached_property
    def outlines(self) -> list[tuple[Stroke, Floats]]:
        import shapely

        from model.maps.barriers import Barriers

        barriers = Barriers(self.space.plane)
        shapes = {SHORE: barriers.water, BARRIER: barriers.lines, AVOIDED: barriers.avoided}
        if len(self.ground):  # otherwise nobody can pass it
            shapes[EDGE] = barriers.edge
        outlines = []
        for stroke, shape in shapes.items():
            parts = self._parts(shape)
            if lines := [*shapely.get_rings(parts), *parts[shapely.get_dimensions(parts) == 1]]:
                pieces = (np.vstack([shapely.get_coordinates(line), [np.nan] * 2]) for line in lines)
                outlines.append((stroke, np.vstack(list(pieces))))
        return outlines

    @staticmethod
    def _parts(shape: Any) -> NDArray[np.object_]:
        import shapely

        from model.maps.barriers import single_parts

        return np.asarray(single_parts([shapely.normalize(shape)]))

    @cached_property
    def streets(self) -> NDArray[np.object_]:
        """Each cell's street, or nothing."""
        streets = np.full(len(self.labels), "", object)
        if (names := self.space.graph.roads.name) is not None:
            named = names != ""
            streets[self.space.graph.roads.ends[named]] = names[named, None]
        return streets

    @cached_property
    def written(self) -> dict[int, str]:
        """The streets' names, the longest first, if the map has any; and otherwise the junctions' labels."""
        if len(named := self._named):
            blocks = (self.points[named] // _STREET_APART).astype(int).tolist()
            stretches: dict[tuple[str, int, int], list[int]] = {}
            for cell, (x, y) in zip(named.tolist(), blocks, strict=True):
                stretches.setdefault((self.streets[cell], x, y), []).append(cell)
            longest_first = sorted(stretches.values(), key=len, reverse=True)
            return {(middle := cells[len(cells) // 2]): self.streets[middle] for cells in longest_first}
        return super().written

    def street_at(self, point: Floats, mentioned_in: str) -> str:
        """The nearest street to a point, of those that a text names; or nothing."""
        gaps = abs(self._named_points - point @ [1, 1j])
        near = np.flatnonzero(gaps < _CLOSEST)
        streets = self.streets[self._named[near[np.argsort(gaps[near])]]]
        return next((street for street in streets if street in mentioned_in), "")

    @cached_property
    def _named(self) -> Integers:
        return np.flatnonzero(self.streets != "")

    @cached_property
    def _named_points(self) -> Any:
        return self.points[self._named] @ [1, 1j]

    @cached_property
    def spacing(self) -> float:
        """An eighth of the ground that each metre of road has to itself: the widest that a road is drawn."""
        blocks = np.unique(self.lines.points // _STREET_APART @ [1, 1j])
        return float(_STREET_APART**2 * len(blocks) / np.asarray(self.space.metres).sum()) / 8

    @cached_property
    def bounds(self) -> Floats:
        corners = self.space.rectangles[self.ground].reshape(-1, 2)
        return self._around(np.concatenate([self.lines.points, corners]), 0.0)

    def frame(self, points: Floats) -> Floats:
        close = self._around(points, 4 * _CLOSEST)
        if len(self.ground) or 1.5 * np.ptp(close, axis=0).max() < np.ptp(self.bounds, axis=0).max():
            return close
        return self._around(np.concatenate([self.lines.points, points]), 0.0)

    def close_up(self, points: Floats) -> Floats:
        return self._around(points, _CLOSEST)

    @staticmethod
    def _around(points: Floats, least: float) -> Floats:
        low = np.nanmin(points, axis=0)
        high = np.nanmax(points, axis=0)
        span = max((high - low).max(), least) or 1.0
        half = np.maximum((high - low) / 2 + 0.07 * span, max(0.15 * span, least / 2))
        return np.array([(low + high) / 2 - half, (low + high) / 2 + half])

    def likely_points(self, belief: Floats) -> Floats:
        """Where nearly all of a belief lies. On open ground, the last tenth may lie very far out."""
        return self.points[self.density(belief) >= self._holding(belief, 0.9 if len(self.ground) else 0.999)]

    def shades(self, colour: str) -> Shades:
        return map_shades()

    def density(self, belief: Floats) -> Floats:
        return self.space.density(belief)

    def _holding(self, belief: Floats, shares: Any) -> Floats:
        """The density above which each of these shares of a belief lies, of all that is on the board."""
        density = self.density(belief)
        order = np.argsort(-density)
        held = np.cumsum(belief[order] * (density[order] > 0))
        return density[order[held.searchsorted(np.multiply(shares, held[-1]))]]

    def levels(self, belief: Floats) -> Floats:
        """5% of the belief may lie above the scale, and 1% below it."""
        top, bottom = np.maximum(self._holding(belief, [0.05, 0.99]), 1e-300)
        bottom = min(bottom, top / 100)
        if self.logarithmic:
            return np.geomspace(bottom, top, STEPS + 1)
        return np.linspace(np.sqrt(bottom), np.sqrt(top), STEPS + 1) ** 2

    def unit(self, top: float) -> tuple[str, float]:
        """The largest in which the top is a probability."""
        units = _GROUND_UNITS if len(self.ground) else _ROAD_UNITS
        name = next((name for name, count in units.items() if top <= count), list(units)[-1])
        return f" per {name}", 1 / units[name]


class Nodes:
    """Finds nodes by the labels that a file holds."""

    def __init__(self, labels: NDArray[Any]) -> None:
        self.labels: list[Hashable] = labels.tolist()
        self._index = {label: index for index, label in enumerate(self.labels)}

    def find(self, labels: NDArray[Any]) -> Integers:
        found = [self._index.get(label, -1) for label in labels.ravel().tolist()]
        if -1 in found:
            raise ValueError(f"{labels.ravel()[found.index(-1)]} is not one of its nodes")
        return np.array(found, np.int64).reshape(labels.shape)

    def board(self, stored: xr.Dataset) -> Board:
        """On the file's map if it has coordinates, and otherwise laid out from its `edges`."""
        if "x" not in stored and "metres" not in stored:
            return self.laid_out(stored["edges"].values)
        from model.maps.shapes import Ruler, road_lines
        from model.maps.stored import stored_space

        space = stored_space(stored)
        if "x" not in stored:
            return replace(self.laid_out(stored["edges"].values), measured=space)
        labels = list(map(str, self.labels))
        start, points = road_lines(space.graph)
        lines = Geometry(start, space.plane.flat(points))
        if "metres" not in stored:
            return Board(labels, space.plane.nodes, lines, space=space)
        road = np.arange(len(start) - 1).repeat(2)
        begin = np.tile([0, 0.5], len(start) - 1)
        return StreetMap(
            labels,
            space.plane.nodes,
            Ruler(lines).stretches(road, begin, begin + 0.5),
            space=space,
            measured=space,
        )

    def laid_out(self, edges: NDArray[Any], lengths: Floats | None = None) -> Board:
        pairs = self.find(edges).reshape(-1, 2)
        points = node_positions(range(len(self.labels)), pairs.tolist(), lengths)
        if not np.isclose(np.diff(points[pairs], axis=1), 0).any(axis=2).all():  # a grid stays square
            points[:, 1] *= _TALLEST / max(np.ptp(points[:, 1]), _TALLEST)
            points = spread_out(points)
        lines = Geometry(2 * np.arange(len(pairs) + 1), points[pairs].reshape(-1, 2))
        written = [] if lengths is None else [number(length, 6) for length in lengths]
        return Board(list(map(str, self.labels)), points, lines, written)


def maze_board(walls: Flags, colours: tuple[str, str]) -> Board:
    """From (y, x) flags. The nodes are the open squares, row by row; each half's walls have a colour."""
    squares = np.argwhere(~walls)[:, ::-1]
    blocks = np.argwhere(walls)[:, ::-1].astype(float)
    left = blocks[:, 0] < walls.shape[1] / 2
    halves = dict(zip(colours, (blocks[left], blocks[~left]), strict=True))
    labels = [f"({x}, {y})" for x, y in squares]
    return Board(labels, squares.astype(float), Geometry(np.zeros(1, int), np.empty((0, 2))), walls=halves)


def scale_bars() -> list[tuple[float, str]]:
    """The lengths that a scale bar may have, in metres, and their words."""
    lengths = [step * 10.0**power for power in range(-2, 8) for step in (1, 2, 5)]
    return [(each, f"{number(each)} m" if each < 1000 else f"{number(each / 1000)} km") for each in lengths]
