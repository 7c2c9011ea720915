"""From the shapes that a map tags to its water and hazards: lakes and the sea are made from their shores."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import shapely

from model.io.graphs.tags import Hazard
from model.maps.barriers import NEAR_EDGE, loose_ends, rays
from model.maps.map import Hazards, Map, Mark
from model.maps.shapes import road_lines
from model.support.arrays import Flags, owners

Shape = Any  # shapely's

_DEGREE = 111_000.0  # metres, roughly
_SEA_MARGIN = 50_000.0  # metres past the map, as far as which the sea is drawn
_LAKE_MARGIN = 1000.0
_ASIDE = 0.01  # metres from a coastline, at which its sides are told apart
_MOST_FLOODED = 0.01  # of the roads: a lake that would cover more has gaps in its shores


def with_hazards(
    graph: Map, shapes: Iterable[tuple[Hazard, Shape]], bounds: Shape = None, *, complete: bool = False
) -> Map:
    """The map with these `shapes`, in its own coordinates. An area may be given as the lines round it."""
    drawn: dict[Hazard, list[Shape]] = {hazard: [] for hazard in Hazard}
    for hazard, shape in shapes:
        drawn[hazard].append(shape)
    land = _Land(graph, bounds)
    water = [part for shape in drawn[Hazard.LAKE] for part in land.lake(shape)]
    water += drawn[Hazard.RIVER] + land.sea(drawn[Hazard.COAST])
    outlines = np.array(drawn[Hazard.PREMISES], object)
    is_area = shapely.get_dimensions(outlines) == 2
    premises = [*shapely.get_parts(outlines[is_area]), *chain(*map(_areas_and_lines, outlines[~is_area]))]
    hazards = Hazards(
        barriers=shapely.GeometryCollection(_lines(drawn[Hazard.BARRIER])),
        obstacles=shapely.GeometryCollection([*_lines(drawn[Hazard.FENCE]), *premises]),
        bounds=None if bounds is None else land.edge,
        complete=complete,
    )
    return graph.replace(water=shapely.GeometryCollection(water) if water else None, hazards=hazards)


def _lines(shapes: list[Shape]) -> list[Shape]:
    """A fence may be drawn as the area that it encloses."""
    parts = shapely.get_parts(np.array(shapes, object))
    return list(
        shapely.get_parts(np.where(shapely.get_dimensions(parts) == 2, shapely.boundary(parts), parts))
    )


def _areas_and_lines(shape: Shape) -> list[Shape]:
    """What is closed of an outline as areas, and the rest as lines."""
    if shapely.get_dimensions(shape) == 2:
        return list(shapely.get_parts(shape if shape.is_valid else shapely.make_valid(shape)))
    noded = shapely.union_all(shapely.get_parts(shape))
    chains = shapely.get_parts(shapely.line_merge(noded))
    area = shapely.build_area(noded)
    return [*shapely.get_parts(area), *chains[~shapely.covers(area, chains)]]


class _Land:
    """Tells the wet side of a shore from the dry."""

    def __init__(self, graph: Map, bounds: Shape) -> None:
        assert graph.coordinates is not None and graph.roads.marks is not None
        lines = road_lines(graph)
        self._metre = 1 / _DEGREE if graph.coordinates.degrees else 1.0
        self._dry = lines.points[graph.roads.marks[owners(lines.start)] & (Mark.TUNNEL | Mark.BRIDGE) == 0]
        self.edge = shapely.linestrings(lines.points).convex_hull
        if bounds is not None:  # some state the whole Earth, which no plane can hold
            near = bounds.intersection(self._frame([], _SEA_MARGIN))
            self.edge = shapely.segmentize(near, 500 * self._metre)

    def sea(self, coast: list[Shape]) -> list[Shape]:
        if not coast:
            return []
        coast = _lines(coast)
        faces = self._faces(coast, _SEA_MARGIN)
        points, line = shapely.get_coordinates(coast, return_index=True)
        steps = np.flatnonzero((line[:-1] == line[1:]) & (points[:-1] != points[1:]).any(axis=1))
        along = points[steps + 1] - points[steps]
        length = np.hypot(*along.T)
        right = along[:, ::-1] * [1, -1] * (_ASIDE * self._metre / length)[:, None]
        wetness = np.zeros(len(faces))
        for side in (1, -1):
            beside = shapely.STRtree(shapely.points(points[steps] + along / 2 + side * right))
            face, step = beside.query(faces, "contains")
            wetness += side * np.bincount(face, length[step], len(faces))
        return [*faces[wetness > 0], *self._apart(coast, faces[wetness > 0])]

    def lake(self, shores: Shape) -> list[Shape]:
        """One that the extract cuts open lies on the side that has no roads. Its shores bar the way."""
        parts = _areas_and_lines(shores)
        ends = loose_ends(part for part in parts if part.geom_type == "LineString")
        if not len(ends) or self._is_well_inside(ends).any():
            return parts
        lines = list(shapely.get_parts(shores))
        faces = self._faces(lines, _LAKE_MARGIN)
        roads = np.array([shapely.contains_xy(face, *self._dry.T).sum() for face in faces])
        wet = _alternate(faces, int(roads.argmax()))
        if roads[wet].sum() >= _MOST_FLOODED * len(self._dry):
            return parts
        return [*faces[wet], *self._apart(lines, faces[wet])]

    def _is_well_inside(self, points: Any) -> Flags:
        return np.asarray(shapely.contains_xy(self.edge.buffer(-NEAR_EDGE * self._metre), *points.T))

    def _faces(self, shores: list[Shape], margin: float) -> Any:
        """The parts into which the shores cut a frame round the map, when their cut ends run on to it."""
        frame = self._frame(shores, margin)
        onward = rays(loose_ends(shores), self.edge, frame.length)
        faces = shapely.get_parts(shapely.polygonize([shapely.union_all([*shores, *onward, frame.boundary])]))
        return faces[shapely.contains(frame, shapely.point_on_surface(faces))]

    def _frame(self, shores: list[Shape], margin: float) -> Shape:
        west, south, east, north = shapely.total_bounds([self.edge, *shores])
        margin *= self._metre
        return shapely.box(west - margin, south - margin, east + margin, north + margin)

    @staticmethod
    def _apart(shores: list[Shape], areas: Any) -> list[Shape]:
        """The shores that bound none of these areas, and so must stand for themselves."""
        whole = shapely.multipolygons(areas)
        shapely.prepare(whole)
        return [shore for shore in shores if not whole.covers(shore)]


def _alternate(faces: Any, dry: int) -> Flags:
    """Which faces are an odd number of shores away from the one that is `dry`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import shortest_path

    one, other = shapely.STRtree(faces).query(faces, "touches")
    shared = shapely.length(shapely.intersection(faces[one], faces[other])) > 0
    neighbours = csr_array((np.ones(shared.sum()), (one[shared], other[shared])), (len(faces),) * 2)
    shores = shortest_path(neighbours.toarray(), unweighted=True, indices=dry)
    return np.asarray(np.nan_to_num(shores, posinf=0) % 2 == 1)
