"""Judges routes by an OpenStreetMap file's own tags. It shares nothing with the map's reader."""

from collections import Counter
from xml.etree import ElementTree

import numpy as np
import shapely

PATHS = ("footway", "path", "steps", "cycleway", "pedestrian", "bridleway")


class RawMap:
    def __init__(self, path):
        root = ElementTree.parse(path).getroot()
        place = {
            node.get("id"): (float(node.get("lon")), float(node.get("lat"))) for node in root.iter("node")
        }
        self.origin = np.median(list(place.values()), axis=0)
        self.roads, self.levels, self.hazards = [], [], []
        lines = {}
        for way in root.iter("way"):
            points = self.flat([place[node.get("ref")] for node in way.iter("nd")])
            if len(points) > 1:
                lines[way.get("id")] = shapely.LineString(points)
                self._add(_tags(way), lines[way.get("id")])
        for relation in root.iter("relation"):
            outline = [lines[part.get("ref")] for part in relation.iter("member") if part.get("ref") in lines]
            if outline and "highway" not in _tags(relation) and _tags(relation).get("type") == "multipolygon":
                self._add(_tags(relation), shapely.line_merge(shapely.MultiLineString(outline)))
        if (box := root.find("bounds")) is None:
            self.edge = shapely.MultiLineString(self.roads).convex_hull
        else:
            corners = [[float(box.get(end + axis)) for axis in ("lon", "lat")] for end in ("min", "max")]
            self.edge = shapely.box(*self.flat(corners).ravel())

    def flat(self, lon_lat):
        return (np.array(lon_lat) - self.origin) * [111_320 * np.cos(np.radians(self.origin[1])), 110_574]

    def _add(self, tags, line):
        kind = tags.get("highway", "")
        in_tunnel = tags.get("tunnel", "no") != "no"
        for_walkers = tags.get("foot") in ("yes", "designated") or tags.get("sidewalk") in ("both", "left")
        is_fast = kind.startswith(("motorway", "trunk")) or tags.get("motorroad") == "yes"
        is_climb = "alpine" in tags.get("sac_scale", "") or kind == "via_ferrata"
        if kind and (in_tunnel or "bridge" in tags):
            self.levels.append(line)
        if kind and in_tunnel and line.length > 100 and kind not in PATHS and not for_walkers:
            self.hazards.append(("tunnel", line))
        elif (is_fast and not for_walkers) or is_climb:
            self.hazards.append(("tunnel" if in_tunnel else "fast or alpine road", line))
        elif kind:
            self.roads.append(line)
        elif "building" in tags or tags.get("natural") == "water" or tags.get("waterway") == "riverbank":
            area = shapely.build_area(line) or line
            self.hazards.append(("building" if "building" in tags else "water", area))
        elif not in_tunnel:
            for key, values in [
                ("railway", ["rail"]),
                ("natural", ["cliff", "coastline"]),
                ("waterway", ["river", "canal"]),
                ("barrier", ["fence", "wall"]),
            ]:
                self.hazards += [(tags[key], line)] if tags.get(key) in values else []

    def faults(self, plan):
        """How many steps of the plan's lines have each fault, and how many are off the roads."""
        xy = self.flat(plan.line_xy.values)
        moves = (np.diff(plan.line_searcher.values) == 0) & (np.hypot(*np.diff(xy, axis=0).T) > 0.1)
        ends = np.stack([xy[:-1], xy[1:]], axis=1)[moves]
        probes = ends[:, :1] + np.linspace(0, 1, 9)[:, None] * (ends[:, 1:] - ends[:, :1])
        off_road = ~_near(probes, self.roads, 0.3).all(axis=1)
        steps = shapely.linestrings(ends[off_road])
        faults = Counter()
        for name, shape in self.hazards:
            if name == "tunnel":  # one may walk over it
                faults[name] += _near(probes[off_road], [shape], 0.3).all(axis=1).sum()
            else:
                faults[name] += shapely.intersects(shape, steps).sum()
        faults["leaves a tunnel or a bridge"] = _near(ends[off_road], self.levels, 1).sum()
        faults["past the edge"] = (~shapely.covers(self.edge.buffer(1), steps)).sum()
        return dict(+faults), int(off_road.sum())


def _tags(element):
    return {tag.get("k"): tag.get("v") for tag in element.iter("tag")}


def _near(points, lines, metres):
    if not lines:
        return np.zeros(points.shape[:-1], bool)
    whole = shapely.MultiLineString(lines)
    shapely.prepare(whole)
    return shapely.dwithin(whole, shapely.points(points), metres)
