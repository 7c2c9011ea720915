"""What OpenStreetMap's tags mean to someone on foot, whichever kind of file holds them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from model.io.rows import is_blank
from model.maps.map import Mark
from model.maps.shapes import pieces
from model.support.arrays import Floats, Integers


class Hazard(Enum):
    LAKE = auto()  # or the area of a wide river
    RIVER = auto()
    COAST = auto()  # with the sea on its right
    BARRIER = auto()  # a line that stops the lost person too
    FENCE = auto()  # a line that searchers do not cross
    PREMISES = auto()  # an area that searchers do not enter


class Meaning(NamedTuple):
    is_road: bool = False
    marks: int = 0
    hazard: Hazard | None = None


Tags = dict[str, frozenset[str]]  # OSMnx lists several values where it has merged ways

_ANY = None
_HAZARDS: list[tuple[Hazard, str, set[str] | None]] = [
    (Hazard.COAST, "natural", {"coastline"}),
    (Hazard.LAKE, "natural", {"water"}),
    (Hazard.LAKE, "waterway", {"riverbank", "dock"}),
    (Hazard.LAKE, "landuse", {"reservoir"}),
    (Hazard.RIVER, "waterway", {"river", "canal"}),
    (Hazard.BARRIER, "railway", {"rail", "light_rail", "narrow_gauge", "subway", "funicular", "preserved"}),
    (Hazard.BARRIER, "natural", {"cliff"}),
    (Hazard.PREMISES, "building", _ANY),
    (Hazard.PREMISES, "landuse", {"military", "quarry"}),
    (Hazard.PREMISES, "military", {"danger_area", "range"}),
    (Hazard.PREMISES, "aeroway", {"aerodrome"}),
    (Hazard.PREMISES, "natural", {"glacier"}),
    (Hazard.FENCE, "aeroway", {"runway", "taxiway"}),
    (Hazard.FENCE, "natural", {"arete"}),
    (Hazard.FENCE, "barrier", {"fence", "wall", "hedge", "retaining_wall", "city_wall"}),
]
_NOT_THERE = {"proposed", "planned", "construction", "abandoned", "razed"}
_MOTORWAYS = {"motorway", "motorway_link"}
_NOT_WALKED = {"raceway", "bus_guideway", "busway", "rest_area", "services"}
_TRUNKS = {"trunk", "trunk_link"}
_PATHS = {"footway", "path", "pedestrian", "steps", "cycleway", "bridleway", "corridor", "platform"}
_STREETS = {"primary", "secondary", "tertiary", "unclassified", "residential", "service", "track"}
_ALPINE = {"alpine_hiking", "demanding_alpine_hiking", "difficult_alpine_hiking", "t4", "t5", "t6"}
_FOR_WALKERS = {"yes", "designated", "permissive", "official"}
_SIDEWALKS = {"sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right"}
_HAS_SIDEWALK = {"yes", "both", "left", "right"}
_NO = {"no", "n", "false", "f", "0", "0.0"}  # as GIS files spell it
_LONGEST_TUNNEL = 100.0  # metres that a searcher may share with traffic
_ROAD_TUNNEL = 128  # a mark that stands until the tunnel's whole length is known

HAZARD_KEYS = tuple(dict.fromkeys(key for _, key, _ in _HAZARDS))
ROAD_KEYS = {"highway", "motorroad", "foot", "access", "tunnel", "bridge", "sac_scale", "via_ferrata_scale"}
ROAD_KEYS |= _SIDEWALKS
_KEYS = {*HAZARD_KEYS, *ROAD_KEYS, "water"}


def as_tags(properties: Mapping[str, Any]) -> Tags:
    """The tags that matter here, from a way's tags, a feature's properties or an edge's attributes."""
    tags = {key.lower(): _values(str(cell)) for key, cell in properties.items() if key.lower() in _KEYS}
    return {key: values for key, values in tags.items() if values}


@lru_cache(4096)
def _values(text: str) -> frozenset[str]:
    words = re.findall(r"[\w.]+", "" if is_blank(text) else text.lower())
    return frozenset("no" if word in _NO else word for word in words)


def is_usual_highway(tags: Tags) -> bool:
    """Whether `highway` is OpenStreetMap's tag here, and not some other column of that name."""
    return _is(tags, "highway", _MOTORWAYS | _TRUNKS | _PATHS | _STREETS)


def meaning(tags: Tags) -> Meaning:
    return _meaning(frozenset(tags.items()))


@lru_cache(4096)  # most ways are tagged alike
def _meaning(items: frozenset[tuple[str, frozenset[str]]]) -> Meaning:
    """In a tunnel, nothing bars the way. On a bridge, a barrier bars only searchers."""
    tags = dict(items)
    is_there = _is(tags, "highway") and not tags["highway"] <= _NOT_THERE
    is_road, marks, hazard = _as_highway(tags) if is_there else Meaning()
    hazard = hazard or next((kind for kind, key, values in _HAZARDS if _is(tags, key, values)), None)
    is_underground = "no" not in tags.get("tunnel", {"no"})
    if is_underground or (hazard is Hazard.LAKE and _is(tags, "water", {"stream", "ditch", "drain"})):
        hazard = None
    elif hazard is Hazard.BARRIER and _is(tags, "bridge"):
        hazard = Hazard.FENCE
    return Meaning(is_road, marks, hazard)


def _as_highway(tags: Tags) -> Meaning:
    """A private way is a road: someone lost does not ask, and searchers may."""
    for_walkers = _is_only(tags, "foot", _FOR_WALKERS)
    has_footway = for_walkers or any(_is_only(tags, key, _HAS_SIDEWALK) for key in _SIDEWALKS)
    is_motorway = _is(tags, "highway", _MOTORWAYS) or _is(tags, "motorroad")
    is_fast = is_motorway or _is(tags, "highway", _TRUNKS)
    is_climb = (
        _is(tags, "sac_scale", _ALPINE)
        or _is(tags, "highway", {"via_ferrata"})
        or "via_ferrata_scale" in tags
    )
    is_banned = (
        _is(tags, "foot", {"no"})
        or (is_motorway and not has_footway)
        or (_is(tags, "highway", _NOT_WALKED) and not for_walkers)
    )
    in_tunnel = _is(tags, "tunnel")
    is_private = _is(tags, "foot", {"private"}) or (
        _is(tags, "access", {"private", "no"}) and not for_walkers
    )
    marks = (
        Mark.TUNNEL * in_tunnel
        | Mark.BRIDGE * _is(tags, "bridge")
        | Mark.PRIVATE * is_private
        | Mark.UNSAFE * (is_banned or is_climb or (is_fast and not has_footway))
        | _ROAD_TUNNEL * (in_tunnel and not has_footway and not tags["highway"] <= _PATHS)
    )
    hazard = None
    if is_motorway and is_banned:
        hazard = Hazard.BARRIER
    elif is_fast or is_climb or is_banned:
        hazard = Hazard.FENCE
    return Meaning(not is_banned, marks, hazard)


def _is(tags: Tags, key: str, values: set[str] | None = _ANY) -> bool:
    """Whether the tag has one of these `values`, or by default any but no."""
    given = tags.get(key, frozenset())
    return bool(given - {"no"} if values is _ANY else given & values)


def _is_only(tags: Tags, key: str, values: set[str]) -> bool:
    return key in tags and tags[key] <= values


def with_long_tunnels(marks: Integers, ends: Integers, metres: Floats) -> Integers:
    """The roads' final marks. A tunnel may be drawn as several roads, and is as long as all of them."""
    inside = np.flatnonzero(marks & _ROAD_TUNNEL)
    tunnel = pieces(ends[inside], ends.max(initial=0) + 1)[ends[inside, 0]]
    is_long = np.bincount(tunnel, metres[inside])[tunnel] > _LONGEST_TUNNEL
    marks = marks & ~_ROAD_TUNNEL
    marks[inside[is_long]] |= Mark.UNSAFE
    return marks
