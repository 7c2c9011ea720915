"""Which format a graph file is in, and its parser."""

import re
from pathlib import Path

from model.errors import InputError
from model.io.graphs import declared, libraries
from model.io.graphs.headed_rows import header_score
from model.io.graphs.json_forms import parse_json
from model.io.graphs.listing import Listing
from model.io.graphs.text import parse_text
from model.io.sheets import read_sheet
from model.io.text import FilePath

_PARSERS = {
    "graphml": libraries.parse_graphml,
    "gml": libraries.parse_gml,
    "gexf": libraries.parse_gexf,
    "pajek": libraries.parse_pajek,
    "mtx": libraries.parse_matrix_market,
    "json": parse_json,
    "movingai": declared.parse_movingai,
    "dimacs": declared.parse_dimacs,
    "konect": declared.parse_konect,
}
GRAPH_FORMATS = ("edges", "adjlist", "counted", "matrix", *_PARSERS)
_SYNONYMS = {"edgelist": "edges", "neighbours": "adjlist", "neighbors": "adjlist", "lists": "adjlist"}
_SUFFIXES = ("adjlist", "graphml", "gml", "gexf", "mtx", "json")

_XML = r"(?:<[?!][^>]*>\s*)*<"
# How files open, after any comments. Those that have no parser are refused by these names.
_OPENINGS = {
    "mtx": r"%%MatrixMarket\b",
    "konect": r"% *(?:sym|asym|bip) +\w*(?:weighted|signed|positive|dynamic)",
    "graphml": rf"{_XML}graphml\b",
    "gexf": rf"{_XML}gexf\b",
    "gml": r'(?:#.*\n\s*|\w+ +(?:"[^"]*"|[0-9.]+)\s+)*+graph\s*\[\s*(?:\w+\s|#)',
    "pajek": r"(?:%.*\n\s*)*\*(?:network\b|vertices\s+[0-9])",
    "movingai": r"type +\w+\s+height +[0-9]+\s+width\b",
    "dimacs": r"(?:c\b.*\n\s*)*p +[a-z]+ +[0-9]+ +[0-9]+",
    "json": r'\{\s*"(?:directed|nodes|links|edges|type)"\s*:|\[\s*\[',
    "Graphviz DOT": r"(?:(?:#|//).*\n\s*|/\*(?s:.*?)\*/\s*)*+(?:strict +)?(?:di)?graph\b[^\n{]*\s*\{(?![}'])",
    "OpenStreetMap XML": rf"{_XML}osm\b",
    "GPX": rf"{_XML}gpx\b",
    "KML": rf"{_XML}kml\b",
    "LEDA": r"(?:#.*\n\s*)*LEDA\.GRAPH",
    "UCINET DL": r"dl\s+n *=",
    "TSPLIB": r"NAME *:(?s:.*)\nDIMENSION *:",
    "graph6": r">>(?:di)?graph6<<",
    "sparse6": r">>sparse6<<",
    "Mermaid": r"(?:graph|flowchart) +(?:TD|TB|LR|RL|BT)\b(?s:.*)--",
}
_UNREAD_SUFFIXES = {
    **dict.fromkeys(["gz", "bz2", "xz", "zip"], "compressed"),
    **dict.fromkeys(["pickle", "gpickle", "pkl"], "pickle"),
    **dict.fromkeys(["npy", "npz"], "NumPy"),
    "g6": "graph6",
    "s6": "sparse6",
    "tgf": "Trivial Graph Format",
    "geojson": "GeoJSON",
    "mat": "MATLAB",
    "shp": "shapefile",
    "gpkg": "GeoPackage",
    "pbf": "OpenStreetMap PBF",
    "parquet": "Parquet",
}


def parse_file(path: FilePath, graph_format: str | None) -> Listing:
    """What a file says of its own format counts first, then `graph_format`, then the file's suffix."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if graph_format is None:
        form = suffix if suffix in _SUFFIXES else None
    elif (form := _SYNONYMS.get(graph_format.lower(), graph_format.lower())) not in GRAPH_FORMATS:
        raise InputError(f"`graph_format=` must be one of {', '.join(GRAPH_FORMATS)}, not {graph_format!r}")
    if suffix in _UNREAD_SUFFIXES:
        raise _unread(path, _UNREAD_SUFFIXES[suffix])
    text = read_sheet(path, header_score)
    top = text[:20_000].lstrip()
    form = next((name for name, opening in _OPENINGS.items() if re.match(opening, top, re.I)), form)
    if form in _PARSERS:
        return _PARSERS[form](path, text)
    if form is not None and form not in GRAPH_FORMATS:
        raise _unread(path, form)
    if top.startswith("<?xml"):
        raise _unread(path, "XML other than GraphML and GEXF")
    return declared.with_snap_header(parse_text(path, text, form), text)


def _unread(path: FilePath, name: str) -> InputError:
    advice = (
        "unpack it first" if name == "compressed" else "save the graph as GraphML, or as a table of from,to"
    )
    return InputError(f"{path}: its format ({name}) is not read; {advice}")
