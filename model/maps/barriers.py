"""What bars the way on a map, and where no team is sent: water, barriers, buildings and the map's edge."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from model.maps.map import Hazards, Map, Mark
from model.maps.plane import Plane
from model.maps.shapes import road_lines
from model.support.arrays import Flags, Floats, owners

if TYPE_CHECKING:
    import xarray as xr

Shape = Any  # shapely's

NEAR_EDGE = 50.0  # metres inside the edge, within which a line's end is taken to be the extract's cut

_SHORTEST_CUT = 500.0  # metres: a shorter line is taken to be whole
_FAR = 200_000.0  # metres
# The metres that a searcher keeps from:
_BERTH = 1.0  # an area, so that rounding never puts a leg inside it
_LINE_BERTH = 6.0  # a line, which is only the middle of a river, a railway or a carriageway
_HALF_ROAD = 4.0  # metres
_PROBES = 4  # along each side of a cell of ground
_STORED = {"barriers": "barriers", "bounds": "map_bounds", "avoided": "avoided"}


class Barriers:
    """A map's hazards on its plane, in metres. A collection is empty where the map shows none."""

    def __init__(self, plane: Plane, avoided: Shape = None) -> None:
        """`avoided` is a collection in the map's own coordinates, in place of any that the map has."""
        self._plane = plane
        self._roads = plane.graph.roads
        self.hazards = plane.graph.hazards or Hazards()
        if avoided is not None:
            self.hazards = self.hazards._replace(avoided=avoided)

    @cached_property
    def water(self) -> Shape:
        return self._flat(self._plane.graph.water)

    @cached_property
    def lines(self) -> Shape:
        """Motorways, railways and cliffs."""
        return self._flat(self.hazards.barriers)

    @cached_property
    def obstacles(self) -> Shape:
        """Buildings, fences and fast roads."""
        return self._flat(self.hazards.obstacles)

    @cached_property
    def avoided(self) -> Shape:
        """The user's own areas and lines."""
        return self._flat(self.hazards.avoided)

    @cached_property
    def edge(self) -> Shape:
        """The extract's bounds or, if it states none, the convex hull of its roads."""
        import shapely

        if self.hazards.bounds is not None:
            return self._flat(self.hazards.bounds)
        points = self._plane.flat(road_lines(self._plane.graph).points)
        return shapely.linestrings(points).convex_hull if len(points) else shapely.Polygon()

    def barred(self, tails: Floats, heads: Floats, searcher: bool = False) -> Flags:
        """Whether each straight step, between two of these (steps, 2) points, meets water or a barrier.

        A `searcher` also keeps well clear of those, and of obstacles and what is avoided.
        """
        import shapely

        steps = shapely.linestrings(np.stack([tails, heads], axis=1))
        if searcher:
            parts = single_parts([self.water, self.lines, self.obstacles, self.avoided])
            return meets(steps, parts, np.where(shapely.get_dimensions(parts) == 2, _BERTH, _LINE_BERTH))
        return meets(steps, [self.water, self.lines, self._run_on])

    def in_water(self, points: Floats) -> Flags:
        return _inside(points, [self.water])

    def past_edge(self, points: Floats) -> Flags:
        import shapely

        return ~np.asarray(shapely.intersects_xy(self._within, *points.T))

    @cached_property
    def off_level(self) -> Flags:
        """Which nodes are in a tunnel or on a bridge, or at an end of one."""
        return self._touching(self._plane.graph.marked(Mark.TUNNEL | Mark.BRIDGE))

    def by_tunnel_or_bridge(self, points: Floats) -> Flags:
        """Which points are on the line of one, where the map cannot say at what level they lie."""
        import shapely

        roads = self._plane.graph.marked(Mark.TUNNEL | Mark.BRIDGE)
        return meets(shapely.points(points), list(self.road_shapes[roads]) if roads.any() else [], _HALF_ROAD)

    @cached_property
    def closed_roads(self) -> Flags:
        """Which roads nobody is sent along: those that are unsafe, or meet what is avoided."""
        closed = self._plane.graph.marked(Mark.UNSAFE)
        return closed if self.avoided.is_empty else closed | meets(self.road_shapes, [self.avoided], _BERTH)

    @cached_property
    def road_shapes(self) -> Any:
        import shapely

        lines = road_lines(self._plane.graph)
        return shapely.linestrings(self._plane.flat(lines.points), indices=owners(lines.start))

    def closed(self, rectangles: Floats) -> Floats:
        """The share of each cell where no team is sent, water and the map's edge apart.

        rectangles: (cells, 4) the corners of each cell of ground, and otherwise NaN.
        """
        share = (self._touching(self.closed_roads) & ~self._touching(~self.closed_roads)).astype(float)
        ground = np.flatnonzero(~np.isnan(rectangles[:, 0]))
        least, greatest = rectangles[ground, None, :2], rectangles[ground, None, 2:]
        marks = (np.arange(_PROBES) + 0.5) / _PROBES
        probes = least + (greatest - least) * np.stack(np.meshgrid(marks, marks), axis=-1).reshape(-1, 2)
        covered = _inside(probes.reshape(-1, 2), [self.obstacles, self.avoided])
        share[ground] = covered.reshape(len(ground), _PROBES**2).mean(axis=1)
        return share

    def _touching(self, roads: Flags) -> Flags:
        return np.bincount(self._roads.ends[roads].ravel(), minlength=len(self._plane.graph)) > 0

    @cached_property
    def _within(self) -> Shape:
        """The edge, with room for the roads that lie on it."""
        import shapely

        within = self.edge.buffer(0.01)
        shapely.prepare(within)
        return within

    @cached_property
    def _run_on(self) -> Shape:
        """A river or a railway goes on where the extract cuts it, so nobody walks round its end."""
        import shapely

        parts = single_parts([self.water, self.lines])
        lines = parts[shapely.get_dimensions(parts) == 1]
        chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines)))
        ends = loose_ends(chains[shapely.length(chains) > _SHORTEST_CUT])
        cut = ~shapely.contains_xy(self.edge.buffer(-NEAR_EDGE), *ends.T)
        return shapely.GeometryCollection(list(rays(ends[cut], self.edge, _FAR)))

    def _flat(self, shape: Shape) -> Shape:
        import shapely

        return shapely.GeometryCollection() if shape is None else shapely.transform(shape, self._plane.flat)


def meets(shapes: Any, collections: list[Shape], within: Floats | float | None = None) -> Flags:
    """Which of an array of `shapes` meet anything in these `collections`, or come `within` some metres."""
    import shapely

    met = np.zeros(len(shapes), bool)
    if len(parts := single_parts(collections)):
        test = ("intersects",) if within is None else ("dwithin", within)
        met[shapely.STRtree(shapes).query(parts, *test)[1]] = True
    return met


def loose_ends(lines: Iterable[Shape]) -> Floats:
    """(ends, 2) where one of these lines ends, and no other goes on."""
    import shapely

    tips = shapely.get_point(np.array(list(lines), object)[:, None], [0, -1])
    points, count = np.unique(shapely.get_coordinates(tips), axis=0, return_counts=True)
    return np.asarray(points[count == 1])


def rays(points: Floats, edge: Shape, length: float) -> Any:
    """A line from each point, straight away from the map's middle. No two of them cross."""
    import shapely

    outward = points - shapely.get_coordinates(edge.centroid)
    outward *= length / np.hypot(*outward.T).clip(min=1e-12)[:, None]
    return shapely.linestrings(np.stack([points, points + outward], axis=1))


def hazard_variables(graph: Map) -> dict[str, tuple[Any, ...]]:
    """For a dataset. Obstacles are left out, since a town's buildings would outweigh all the rest."""
    shapes = {name: getattr(graph.hazards, field, None) for field, name in _STORED.items()}
    variables: dict[str, tuple[Any, ...]] = {
        name: ((), np.array(shape.wkt, object)) for name, shape in shapes.items() if shape
    }
    if graph.roads.marks is not None:
        variables["road_marks"] = ("road", graph.roads.marks)
    return variables


def stored_hazards(dataset: xr.Dataset) -> dict[str, Any]:
    """The keywords of a `Map`, from a dataset that has its `hazard_variables`."""
    texts = {field: dataset[name].item() for field, name in _STORED.items() if name in dataset}
    keywords: dict[str, Any] = {"marks": dataset.road_marks.values} if "road_marks" in dataset else {}
    if texts:
        import shapely

        keywords["hazards"] = Hazards(**{field: shapely.from_wkt(text) for field, text in texts.items()})
    return keywords


def single_parts(collections: Any) -> Any:
    """The points, lines and polygons in some collections, whose members may be multiple too."""
    import shapely

    return shapely.get_parts(shapely.get_parts(np.array(collections, object)))


def _inside(points: Floats, collections: list[Shape]) -> Flags:
    """Which points lie in an area of these collections."""
    import shapely

    parts = single_parts(collections)
    areas = parts[shapely.get_dimensions(parts) == 2]
    inside = np.zeros(len(points), bool)
    if len(areas):
        placed = np.flatnonzero(np.isfinite(points).all(axis=1))
        inside[placed] = meets(shapely.points(points[placed]), list(areas))
    return inside
