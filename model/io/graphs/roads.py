"""From listed edges to roads: their lengths, directions and shapes."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np

from model.core.nodes import NodeFinder, whole_number
from model.errors import InputError
from model.io.graphs.listing import Columns, Listing
from model.io.graphs.tags import ROAD_KEYS, as_tags, meaning, with_long_tunnels
from model.io.rows import SPELLINGS, as_measures, as_numbers, heading, is_blank, may_be_thousands
from model.maps.map import Coordinates, Geometry, Map
from model.maps.shapes import road_lines
from model.support.arrays import Flags, Floats, Integers, members

LENGTH_UNITS = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344}

_SAME_LENGTH = 0.100_001  # metres by which rounding may part a road's two directions
_DIRECTIONS = {
    **dict.fromkeys([*SPELLINGS[False], "undirected", "mutual"], 0),
    **dict.fromkeys([*SPELLINGS[True], "directed"], 1),
    "-1": -1,  # OpenStreetMap's one-way against the order of the ends
}


def build_graph(
    listing: Listing,
    coordinates: Coordinates | None,
    length: str | None,
    unit: str | None,
    ignore_lengths: bool,
    one_way: str | None,
) -> Map:
    columns = dict(listing.columns)  # each step takes out those that it uses
    listing = _as_drawn(listing, columns)
    metres = _lengths(listing, columns, length, unit, ignore_lengths)
    ends, arrows = _arrows(listing, columns, one_way)
    kept, unpaired = _pair_directions(ends, arrows, metres, listing.directed or listing.oriented)
    if unpaired.any() and one_way != "ignore":
        _require_choice(listing, kept[unpaired], one_way, measured=metres is not None)
    shapes = _take(listing, columns, "geometry", "wkt") if coordinates else None
    graph = Map(
        listing.labels,
        ends[kept],
        length=None if metres is None else metres[kept],
        one_way=unpaired & (one_way == "follow"),
        geometry=_geometry(listing, shapes, kept, coordinates.xy) if coordinates and shapes else None,
        name=None if metres is None else _names(columns, kept),
        coordinates=coordinates,
    )
    if metres is not None:
        graph = _with_tags(graph, columns, kept)
    _name_dropped(listing, columns, may_be_lengths=metres is None and not ignore_lengths)
    loops = ends[ends[:, 0] == ends[:, 1], 0]
    if metres is None and loops.size:
        _notice(listing, f"edges from a node to itself are ignored (node {listing.labels[loops[0]]})")
    return graph


def _with_tags(graph: Map, columns: Columns, kept: Integers) -> Map:
    """OSMnx keeps OpenStreetMap's tags. The graph is the user's, so a motorway stays one of its edges."""
    keys = [key for key in columns if key.lower() in ROAD_KEYS]
    if "highway" not in map(str.lower, keys):
        return graph
    cells = [columns.pop(key) for key in keys]
    rows = [tuple(str(column[edge]) for column in cells) for edge in kept.tolist()]
    road = as_tags({"highway": "road"})
    known = {row: meaning(road | as_tags(dict(zip(keys, row, strict=True)))) for row in set(rows)}
    assert graph.roads.length is not None
    marks = np.array([known[row].marks for row in rows], np.int64)
    graph = graph.replace(marks=with_long_tunnels(marks, graph.roads.ends, graph.roads.length))
    hazards = {road: hazard for road, row in enumerate(rows) if (hazard := known[row].hazard)}
    if graph.coordinates is None or not hazards:
        return graph

    import shapely

    from model.io.graphs.hazards import with_hazards

    start, points = road_lines(graph)
    lines = (shapely.linestrings(points[start[road] : start[road + 1]]) for road in hazards)
    return with_hazards(graph, zip(hazards.values(), lines, strict=True))


def _names(columns: Columns, kept: Integers) -> list[str] | None:
    key = next((key for key in columns if heading(key) == "name"), None)
    if key is None:
        return None
    cells = columns.pop(key)
    texts = [str(cells[edge]) for edge in kept.tolist()]
    names = {text: street_name(text) for text in set(texts)}
    return [names[text] for text in texts]


def street_name(text: str) -> str:
    """On one line. OSMnx gives a list where it has merged streets, which comes here as its Python text."""
    if text.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError):
            text = " / ".join(sorted(map(str, ast.literal_eval(text))))
    words = re.sub(r"[\0-\x1f\x7f]", " ", normalize("NFC", text)).split()
    return "" if is_blank(text) else " ".join(words)


def _notice(listing: Listing, message: str) -> None:
    warnings.warn(f"{listing.source}: {message}", stacklevel=2)


def _take(listing: Listing, columns: Columns, *headings: str) -> Sequence[Any] | None:
    names = [name for name in columns if heading(name) in headings]
    if len(names) > 1:
        raise InputError(
            f"{listing.source}: {names[0]!r} and {names[1]!r} mean the same; expected one of them"
        )
    return columns.pop(names[0]) if names else None


def _as_drawn(listing: Listing, columns: Columns) -> Listing:
    """Where OSMnx has dropped the directions, u and v are in no order, and from and to are the street's."""
    pair = next((names for names in (("from", "to"), ("u", "v")) if columns.keys() >= set(names)), None)
    if pair is None:
        return listing
    finder = NodeFinder(Map(listing.labels, []))
    ends = np.array([list(map(finder.find, columns[name])) for name in pair], float).T
    if np.isnan(ends).any():  # they hold something else
        return listing
    if listing.directed:
        differ = (ends != listing.ends).any(axis=1)
    else:
        differ = (np.sort(ends) != np.sort(listing.ends)).any(axis=1)
    if differ.any():
        raise listing.edge_error(int(differ.argmax()), "has u,v and from,to that disagree; keep one pair")
    del columns[pair[0]], columns[pair[1]]
    return replace(listing, ends=ends.astype(np.int64), oriented=True) if "from" in pair else listing


def _lengths(
    listing: Listing, columns: Columns, name: str | None, unit: str | None, ignore: bool
) -> Floats | None:
    cells = columns.pop(name) if name in columns else _take(listing, columns, heading(name or "length"))
    if cells is None and (name or unit):
        known = f"expected one of {', '.join(columns)}" if columns else "they have no other columns"
        raise InputError(f"{listing.source}: the edges have no {name or 'length'!r} (see `length=`); {known}")
    if cells is None or ignore:
        return None
    metres = as_measures(cells, semicolons=listing.semicolons)
    valid = (metres >= 0) & (metres < np.inf)
    if not valid.all():
        edge = int(valid.argmin())
        given = "no length" if is_blank(cells[edge]) else f"the length {str(cells[edge])[:40]!r}"
        if may_be_thousands(cells[edge], ".,"):
            given += ", which could be thousands or a decimal"
        expected = "expected metres, 0 or more, written like 1250 or 12.5 (or give `ignore_lengths=True`)"
        raise listing.edge_error(edge, f"has {given}; {expected}")
    return metres * LENGTH_UNITS[unit or "m"]


def _arrows(listing: Listing, columns: Columns, one_way: str | None) -> tuple[Integers, Flags]:
    """The edges' ends, and which edges are said to lead only from the first to the second."""
    cells = _take(listing, columns, "oneway", "directed")
    kinds = next((name for name in columns if heading(name) == "type"), None)
    if cells is None and kinds and any(str(cell).lower().endswith("directed") for cell in columns[kinds]):
        cells = columns.pop(kinds)  # as Gephi writes it
    if cells is None and one_way == "follow" and not listing.directed:
        _notice(listing, "is not directed and has no oneway column, so every edge leads both ways")
    if cells is None or one_way == "ignore":
        return listing.ends, np.full(len(listing.ends), listing.directed)
    texts = list(map(str, cells))
    said = {text: _direction(text) for text in dict.fromkeys(texts)}
    if listing.directed:  # its edges show their own directions, except round a loop
        loops = listing.ends[:, 0] == listing.ends[:, 1]
        return listing.ends, ~loops | np.array([said[text] == 1 for text in texts], bool)
    for text, found in said.items():
        if found is None:
            raise listing.edge_error(texts.index(text), f"has the oneway {text[:40]!r}; expected yes or no")
    direction = np.array([said[text] for text in texts], int)
    return np.where(direction[:, None] < 0, listing.ends[:, ::-1], listing.ends), direction != 0


def _direction(text: str) -> int | None:
    number = whole_number(text)
    return 0 if is_blank(text) else _DIRECTIONS.get(text.lower() if number is None else str(number))


def _pair_directions(
    ends: Integers, arrows: Flags, metres: Floats | None, loops_twice: bool
) -> tuple[Integers, Flags]:
    """The edges to keep, one for each road, and which of those are one-way.

    An edge and one of the same length that leads back are one two-way road. So are two like loops, if
    `loops_twice`: tables and directed graphs list a two-way loop once for each way round.
    """
    if metres is None and not arrows.any():
        return np.arange(len(ends)), arrows
    order, group = _like_edges(ends, metres)
    near, far = ends[order].T
    is_loop = near == far
    leads_back = np.where(is_loop & loops_twice, _ranks(group) % 2 == 1, near > far)
    # Within a group, the nth edge that leads one way is the partner of the nth that leads the other.
    side = 2 * group + leads_back
    opposite = np.bincount(side, minlength=2 * len(ends))[side ^ 1]
    has_partner = _ranks(side) < opposite
    # Without lengths, parallel edges are one, and loops are dropped later.
    two_way = has_partner if metres is not None else (opposite > 0) | is_loop
    kept = ~(has_partner & leads_back)
    return order[kept], (arrows[order] & ~two_way)[kept]


def _like_edges(ends: Integers, metres: Floats | None) -> tuple[Integers, Integers]:
    """An order in which edges of one length between one pair of nodes stand together, and their groups."""
    pair = ends.min(axis=1) * (ends.max(initial=0) + 1) + ends.max(axis=1)
    order = np.argsort(pair, kind="stable") if metres is None else np.lexsort((metres, pair))
    opens_group = np.diff(pair[order], prepend=-1) != 0
    if metres is not None:
        opens_group |= np.diff(metres[order], prepend=0) > _SAME_LENGTH
    return order, np.cumsum(opens_group) - 1


def _ranks(keys: Integers) -> Integers:
    """For each key, how many equal ones come before it."""
    ranks = np.empty(len(keys), np.int64)
    ranks[np.argsort(keys, kind="stable")] = members(np.bincount(keys))[1]
    return ranks


def _require_choice(listing: Listing, edges: Integers, one_way: str | None, *, measured: bool) -> None:
    edges = edges[listing.ends[edges, 0] != listing.ends[edges, 1]]  # a loop is its own reverse
    if not edges.size:
        return
    ignore = "`one_way='ignore'` to let every edge lead both ways"
    if not (listing.directed or listing.oriented):
        problem = f"is one-way, but an undirected graph does not keep which way; give {ignore}"
        raise listing.edge_error(edges.min(), problem)
    if one_way is None:
        reverse = "no edge of its length" if measured else "no edge"
        raise listing.edge_error(
            edges.min(),
            f"is directed, and {reverse} leads back ({len(edges):,} such); "
            f"give `one_way='follow'` to keep to the directions, or {ignore}",
        )


def _geometry(listing: Listing, cells: Sequence[Any], kept: Integers, xy: Floats) -> Geometry | None:
    """From shapely's lines, or their well-known text."""
    import shapely

    shapes = np.fromiter(cells, object, len(cells))[kept]
    written = np.flatnonzero(~shapely.is_valid_input(shapes))
    written_blank = np.array([is_blank(text) for text in shapes[written]], bool)
    shapes[written] = shapely.from_wkt(list(map(str, shapes[written])), on_invalid="ignore")
    in_parts = shapely.get_type_id(shapes) == shapely.GeometryType.MULTILINESTRING
    shapes[in_parts] = shapely.line_merge(shapes[in_parts])
    wrong = shapely.is_geometry(shapes) & (shapely.get_type_id(shapes) != shapely.GeometryType.LINESTRING)
    wrong[written] |= shapely.is_missing(shapes[written]) & ~written_blank
    if wrong.any():
        edge = kept[wrong.argmax()]
        raise listing.edge_error(edge, f"has the geometry {str(cells[edge])[:40]!r}; expected a LINESTRING")
    points, road = shapely.get_coordinates(shapes, return_index=True)
    start = np.searchsorted(road, np.arange(len(kept) + 1))
    shaped = np.flatnonzero(np.diff(start))
    gaps = np.abs(xy[listing.ends[kept[shaped]]] - points[start[shaped], None]).max(axis=2).min(axis=1)
    if (gaps > np.ptp(xy, axis=0).max() / 2).any():
        _notice(listing, "the edges' geometry lies far from their nodes, and is ignored")
        return None
    return Geometry(start, points)


def _name_dropped(listing: Listing, columns: Columns, *, may_be_lengths: bool) -> None:
    dropped = [name for name, cells in columns.items() if not _says_nothing(name, cells)]
    if not dropped:
        return
    what = f"column {dropped[0]} is" if len(dropped) == 1 else f"columns {', '.join(dropped)} are"
    message = "edge weights are ignored" if dropped == ["weight"] else f"the edges' {what} ignored"
    if may_be_lengths:
        message += "; distance is the fewest edges"
        measures = [name for name in dropped if (as_numbers(columns[name][:100]) >= 0).all()]
        if measures:
            message += f" (if {measures[0]} holds metres, give `length={measures[0]!r}`)"
    _notice(listing, message)


def _says_nothing(name: str, cells: Sequence[Any]) -> bool:
    """Programs number their edges, and give each the weight 1, unasked."""
    if heading(name) == "weight":
        return bool((as_numbers(cells) == 1).all())
    return heading(name) in ("id", "key") or all(map(is_blank, cells))
