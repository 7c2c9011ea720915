"""A user's graph or map, from a file in any of the usual forms or from networkx."""

from __future__ import annotations

import gc
import logging
import re
import warnings
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from model.core.graph import Graph
from model.errors import InputError
from model.io.games import game_graph, is_stored
from model.io.graphs import declared
from model.io.graphs.coordinates import (
    checked_against_lengths,
    own_coordinates,
    read_coordinates,
    reference_system,
)
from model.io.graphs.headed_rows import header_score
from model.io.graphs.listing import Listing, in_order
from model.io.graphs.roads import LENGTH_UNITS, build_graph
from model.io.graphs.typed import parse_typed
from model.io.rows import has_log_header, read_sheet
from model.io.text import FilePath
from model.maps.map import Coordinates, Map, as_map
from model.maps.shapes import pieces

if TYPE_CHECKING:
    import networkx

GraphSource = Union[Graph, "networkx.Graph", FilePath]

_WHOLE = 0.95  # of the roads, in one piece
_XML = r"(?:<[?!][^>]*>\s*)*<"
_OVERPASS_JSON = r'(?s)\{.*?"elements"\s*:\s*\[\s*\{[^{}]*"type"\s*:\s*"(?:node|way|relation)"'
# Each declared format's parser, and how its files open.
_DECLARED = {
    "graphml": (declared.parse_graphml, rf"{_XML}graphml\b"),
    "gml": (declared.parse_gml, r'(?:#.*\n\s*|\w+ +(?:"[^"]*"|[0-9.]+)\s+)*+graph\s*\[\s*(?:\w+\s|#)'),
    "gexf": (declared.parse_gexf, rf"{_XML}gexf\b"),
    "pajek": (declared.parse_pajek, r"(?:%.*\n\s*)*\*(?:network\b|vertices\s+[0-9])"),
    "mtx": (declared.parse_matrix_market, r"%%MatrixMarket\b"),
    "json": (declared.parse_json_graph, r'\{\s*"(?:directed|nodes|links|edges|type)"\s*:|\[\s*\['),
    "movingai": (declared.parse_movingai, r"type +\w+\s+height +[0-9]+\s+width\b"),
    "dimacs": (declared.parse_dimacs, r"(?:c\b.*\n\s*)*p +[a-z]+ +[0-9]+ +[0-9]+"),
    "konect": (declared.parse_konect, r"% *(?:sym|asym|bip) +\w*(?:weighted|signed|positive|dynamic)"),
}
GRAPH_FORMATS = ("edges", "adjlist", "counted", "matrix", *_DECLARED)
_SYNONYMS = {"edgelist": "edges", "neighbours": "adjlist", "neighbors": "adjlist", "lists": "adjlist"}
_SUFFIXES = ("adjlist", "graphml", "gml", "gexf", "mtx", "json")

# Formats that would otherwise pass for rows of names: other XML, DOT, Mermaid, LEDA, UCINET, TSPLIB, graph6.
_OTHER_OPENING = re.compile(
    rf"<\?xml|{_XML}(?:gpx|kml)\b"
    r"|(?:(?:#|//).*\n\s*|/\*(?s:.*?)\*/\s*)*+(?:strict +)?(?:di)?graph\b[^\n{]*\s*\{(?![}'])"
    r"|(?:graph|flowchart) +(?:TD|TB|LR|RL|BT)\b(?s:.*)--"
    r"|(?:#.*\n\s*)*LEDA\.GRAPH|dl\s+n *=|NAME *:(?s:.*)\nDIMENSION *:|>>\w+6<<",
    re.I,
)
_OTHER_SUFFIXES = {"gz", "bz2", "xz", "zip", "pickle", "gpickle", "pkl", "npy", "npz", "mat", "parquet"}
_OTHER_SUFFIXES |= {"g6", "s6", "tgf"}
_NOT_READ = (
    "its format is not read; expected, uncompressed, a table of from,to, neighbour lists, a matrix, JSON, "
    "GraphML, GML, GEXF, Pajek, Matrix Market, DIMACS, SNAP, KONECT, MovingAI, OpenStreetMap, GeoJSON, "
    "a shapefile or a GeoPackage"
)


def read_graph(
    source: GraphSource,
    graph_format: str | None = None,
    *,
    length: str | None = None,
    length_unit: str | None = None,
    ignore_lengths: bool = False,
    one_way: str | None = None,
    nodes_file: Any = None,
    crs: Any = None,
) -> Map:
    """A `Map` from the path of a file, a networkx graph or a `Graph`.

    A file's nodes are sorted, so that one graph gives one result from every form of file. Its labels become
    ints if all are plain whole numbers, and are otherwise text. A networkx graph keeps its labels and order.

    graph_format: one of `GRAPH_FORMATS`, for text with two readings.
    length: the edges' column or attribute that holds their lengths, if it is not called length.
    length_unit: that of the lengths: "m", "km", "ft", "yd" or "mi".
    ignore_lengths: count every edge as one step.
    one_way: "follow" or "ignore". A graph with one-way edges needs one of them.
    nodes_file: a file or DataFrame of node,x,y or node,lon,lat.
    crs: the coordinates' reference system, such as "EPSG:32633", where the map names none.
    """
    if one_way not in (None, "follow", "ignore"):
        raise InputError(f"`one_way=` must be follow or ignore, not {one_way!r}")
    if length_unit not in (None, *LENGTH_UNITS):
        raise InputError(f"`length_unit=` must be one of {', '.join(LENGTH_UNITS)}, not {length_unit!r}")
    if is_stored(source):
        source = game_graph(source)
    if isinstance(source, Graph):
        return _adjusted(as_map(source), ignore_lengths, one_way, nodes_file, crs)
    is_file = isinstance(source, str | PathLike)
    if not (is_file or hasattr(source, "is_directed")):
        raise InputError(
            f"expected a networkx graph or the path of a graph file, not {type(source).__name__}"
        )
    found = _parse(source, graph_format, crs) if is_file else declared.from_networkx(source)
    if isinstance(found, Map):
        if length or length_unit or one_way == "follow":
            unused = "`length=`, `length_unit=` and `one_way='follow'` are not used"
            warnings.warn(f"{source}: its lines are measured, and lead both ways; {unused}", stacklevel=2)
        _tell_of_pieces(source, found)
        graph = _adjusted(found, ignore_lengths, one_way, nodes_file, crs)
    else:
        if nodes_file is None:
            coordinates = own_coordinates(found, crs)
        else:
            coordinates = read_coordinates(nodes_file, found.labels, found.crs, crs)
        graph = build_graph(found, coordinates, length, length_unit, ignore_lengths, one_way)
        graph.coordinates = checked_against_lengths(found.source, graph, length_unit)
    if is_file:
        logging.getLogger("pursuit").info("%s: read %s", source, _size(graph))
    return graph


def _parse(path: FilePath, graph_format: str | None, crs: Any) -> Listing | Map:
    """What a file says of its own format counts first, then `graph_format`, then the file's suffix."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if graph_format is None:
        form = suffix if suffix in _SUFFIXES else None
    elif (form := _SYNONYMS.get(graph_format.lower(), graph_format.lower())) not in GRAPH_FORMATS:
        raise InputError(f"`graph_format=` must be one of {', '.join(GRAPH_FORMATS)}, not {graph_format!r}")
    if Path(path).name.lower().endswith((".osm.gz", ".osm.bz2")):
        suffix = "osm"
    if suffix in _OTHER_SUFFIXES:
        raise InputError(f"{path}: {_NOT_READ}")
    text = "" if suffix in ("osm", "pbf", "geojson", "shp", "gpkg") else read_sheet(path, header_score)
    top = text[:20_000].lstrip()
    if has_log_header(top):
        raise InputError(f"{path}: looks like a log; expected the graph or map first, and then the log")
    if suffix in ("osm", "pbf") or re.match(rf"{_XML}osm\b", top):
        from model.io.graphs.osm import read_osm

        return read_osm(path)
    if re.match(_OVERPASS_JSON, top):
        from model.io.graphs.osm import WITH_NODES

        raise InputError(f"{path}: is OpenStreetMap's JSON, which is not read; expected .osm: {WITH_NODES}")
    if suffix in ("geojson", "shp", "gpkg") or re.match(r'(?s)\{.*?"type"\s*:\s*"Feature(Collection)?"', top):
        from model.io.graphs.gis import read_gis

        return read_gis(path, crs)
    form = next((name for name, (_, opening) in _DECLARED.items() if re.match(opening, top, re.I)), form)
    if form in _DECLARED:
        listing = _DECLARED[form][0](path, text)
    elif _OTHER_OPENING.match(top):
        raise InputError(f"{path}: {_NOT_READ}")
    else:
        listing = declared.with_snap_header(parse_typed(path, text, form), text)
    if not len(listing.ends):
        raise InputError(f"{path}: holds no edges; expected a graph")
    if len(listing.ends) > 50_000:  # networkx's copy of a city is a gigabyte, held by reference cycles
        gc.collect()
    return in_order(listing)


def _adjusted(graph: Map, ignore_lengths: bool, one_way: str | None, nodes_file: Any, crs: Any) -> Map:
    coordinates = graph.coordinates
    changes: dict[str, Any] = {}
    if ignore_lengths and graph.roads.length is not None:
        changes["length"] = None
    if one_way == "ignore" and graph.roads.one_way.any():
        changes["one_way"] = False
    if nodes_file is not None:
        changes["coordinates"] = read_coordinates(
            nodes_file, graph.labels, coordinates and coordinates.crs, crs
        )
    elif coordinates and crs:
        changes["coordinates"] = Coordinates(
            coordinates.xy, *reference_system("the map", coordinates.crs, crs)
        )
    return graph.replace(**changes) if changes else graph


def _tell_of_pieces(source: GraphSource, graph: Map) -> None:
    """An extract's edge cuts a few roads off, which is no news."""
    ends, length, *_ = graph.roads
    piece = pieces(ends, len(graph))
    metres = np.bincount(piece[ends[:, 0]], length)
    if (share := metres.max() / metres.sum()) < _WHOLE:
        warnings.warn(
            f"{source}: its roads are in {piece.max() + 1:,} pieces that do not join, and the largest has "
            f"{share:.0%} of their length; lines that cross without a shared vertex are not joined",
            stacklevel=3,
        )


def _size(graph: Map) -> str:
    length = graph.roads.length
    edges = len(graph.adjacency.neighbour) // 2 if length is None else len(length)
    size = f"{len(graph):,} node{'s' * (len(graph) != 1)} and {edges:,} edge{'s' * (edges != 1)}"
    if length is not None:
        size += f", {length.sum() / 1000:,.3f} km in all"
    if graph.roads.one_way.any():
        size += f", {graph.roads.one_way.sum():,} one-way"
    return size
