"""A place that a user names by a node's label, or by coordinates."""

import re
from typing import Any

import numpy as np

from model.errors import InputError
from model.graph import Graph
from model.nodes import NodeFinder
from model.space.plane import Plane

_NUMBER = r"\s*([+-]?(?:\d+\.?\d*|\.\d+))\s*"


def as_coordinates(place: Any, finder: NodeFinder) -> tuple[float, float] | None:
    """The numbers in "54.1,3.2" or (54.1, 3.2), unless that is a node's label."""
    text = ",".join(map(str, place)) if isinstance(place, tuple) else place
    match = re.fullmatch(f"{_NUMBER},{_NUMBER}", text) if isinstance(text, str) else None
    return (float(match[1]), float(match[2])) if match and finder.find(place) is None else None


def locate(graph: Graph, finder: NodeFinder, place: Any, role: str) -> int:
    """The position of a node, or of the one nearest "lat,lon". Numbers that cannot be degrees are "x,y"."""
    if (pair := as_coordinates(place, finder)) is None:
        return finder.require(place, f"{role} node")
    try:
        plane = Plane(graph)
        lat_lon = plane.on_earth and (plane.coordinates.degrees or bool(np.abs(pair).max() <= 180))
        _, node, problems = plane.locate(np.array([pair[::-1] if lat_lon else pair]), lat_lon)
    except InputError as error:
        raise InputError(f"{role} {place} is not a node, and {error}") from None
    for _, problem in problems:
        raise InputError(f"{role}: {problem}")
    return int(node[0])
