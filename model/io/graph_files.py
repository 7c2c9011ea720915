"""A user's graph, from a file in any of the usual forms or from networkx."""

from __future__ import annotations

import json
import re
import warnings
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union
from unicodedata import normalize

import numpy as np

from model.errors import InputError
from model.graph import Graph
from model.io.graph_text import DIRECTED, Listing, parse_text
from model.io.text import FilePath, read_text

if TYPE_CHECKING:
    import networkx

GraphSource = Union[Graph, "networkx.Graph", FilePath]

GRAPH_FORMATS = ("edges", "adjlist", "graphml", "gml", "json")
_SYNONYMS = {"edgelist": "edges", "neighbours": "adjlist", "neighbors": "adjlist", "lists": "adjlist"}
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0)?")
_DIGITS = re.compile(r"[0-9]+")
_WEIGHTS = frozenset({"weight", "value", "length", "cost", "distance"})
_UNWEIGHTED = "edge weights are ignored; distance is the fewest edges"


def as_graph(source: GraphSource, graph_format: str | None = None) -> Graph:
    """A Graph from a path, a networkx graph (whose order of nodes is kept) or a Graph."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | PathLike):
        return read_graph(source, graph_format)
    if not hasattr(source, "is_directed"):
        raise InputError(
            f"expected a networkx graph or the path of a graph file, not {type(source).__name__}"
        )
    graph = Graph.from_networkx(source)
    # The first edge speaks for all: looking at every one would slow down each call on a large graph.
    if any("weight" in data for *_, data in islice(source.edges(data=True), 1)):
        warnings.warn(_UNWEIGHTED, stacklevel=2)
    return graph


def read_graph(path: FilePath, graph_format: str | None = None) -> Graph:
    """Read a graph file. Its nodes are sorted, so that one graph gives one result from every form of file.

    Labels become ints if all are plain whole numbers, and are otherwise text.
    """
    form = _choose_format(path, graph_format)
    if form == "json":
        listing = _parse_json(path)
    elif form in ("graphml", "gml"):
        listing = _parse_markup(path, form)
    else:
        listing = parse_text(path, form)
    if not listing.ends:
        raise InputError(f"{path}: holds no edges; expected a graph")
    if listing.weighted:
        warnings.warn(f"{path}: {_UNWEIGHTED}", stacklevel=2)
    return _build(path, listing)


def _choose_format(path: FilePath, graph_format: str | None) -> str | None:
    if graph_format is None:
        suffix = Path(path).suffix.lower().lstrip(".")
        return suffix if suffix in GRAPH_FORMATS and suffix != "edges" else None
    form = _SYNONYMS.get(graph_format.lower(), graph_format.lower())
    if form not in GRAPH_FORMATS:
        raise InputError(f"--graph-format must be one of {', '.join(GRAPH_FORMATS)}, not {graph_format!r}")
    return form


def _build(path: FilePath, listing: Listing) -> Graph:
    distinct = {*listing.nodes, *listing.ends}
    numbers = all(map(_WHOLE_NUMBER.fullmatch, distinct))
    meaning: dict[str, Any] = {
        name: int(name.partition(".")[0]) if numbers else normalize("NFC", name) for name in distinct
    }
    labels = sorted(set(meaning.values()), key=None if numbers else _natural_order)
    place = {label: index for index, label in enumerate(labels)}
    position = {name: place[label] for name, label in meaning.items()}
    edges = np.fromiter(map(position.__getitem__, listing.ends), np.int64, len(listing.ends)).reshape(-1, 2)
    loops = edges[edges[:, 0] == edges[:, 1], 0]
    if loops.size:
        warnings.warn(
            f"{path}: edges from a node to itself are ignored (node {labels[loops[0]]})", stacklevel=3
        )
    return Graph(labels, edges)


def _natural_order(label: str) -> tuple[str, str]:
    """room2 comes before room10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), label), label


def _parse_markup(path: FilePath, form: str) -> Listing:
    import networkx

    text = read_text(path)
    try:
        graph = networkx.parse_graphml(text) if form == "graphml" else networkx.parse_gml(text, label=None)
    except Exception as error:  # networkx lets many kinds through, from KeyError to RecursionError
        raise InputError(f"{path}: expected a graph in {form.upper()}: {error}") from None
    if graph.is_directed():
        raise InputError(f"{path}: {DIRECTED}")
    name = {
        node: str(data.get("label", node) if form == "gml" else node) for node, data in graph.nodes.items()
    }
    if len(set(name.values())) < len(name):  # labels that repeat are captions, not names
        name = {node: str(node) for node in graph}
    weighted = any(key.lower() in _WEIGHTS for *_, data in graph.edges(data=True) for key in data)
    return Listing(list(name.values()), [name[end] for edge in graph.edges() for end in edge], weighted)


def _parse_json(path: FilePath) -> Listing:
    text = read_text(path)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        if isinstance(document, list):
            return _links(document, [])
        key = next((key for key in ("links", "edges") if key in document), None)
        if document.get("directed") is True:
            raise ValueError(DIRECTED)
        if key and all(isinstance(link, dict | list) for link in document[key]):
            return _links(document[key], document.get("nodes", []))
        return _neighbour_lists(document)
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"not valid JSON: {error.msg}", column=error.colno) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    except (TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(
            f'{path}: expected an object of neighbour lists, or "links" with "source" and "target"'
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"{key!r} is listed twice; expected it once")
    return found


def _name(value: Any) -> str:
    if isinstance(value, list):  # networkx writes a tuple as a list
        return str(tuple(value))
    if value is None or isinstance(value, dict | bool) or value != value:
        raise TypeError
    return str(value)


def _neighbour_lists(document: dict[str, Any]) -> Listing:
    ends: list[str] = []
    weighted = False
    for node, neighbours in document.items():
        if not isinstance(neighbours, list | dict):
            raise TypeError
        weighted |= isinstance(neighbours, dict) and any(neighbours.values())
        for neighbour in neighbours:
            if isinstance(neighbour, list) and _name(neighbour) not in document:
                raise TypeError
            ends += (node, _name(neighbour))
    return Listing(list(document), ends, weighted)


def _links(links: list[Any], nodes: list[Any]) -> Listing:
    names = [_name(node.get("id", node.get("name")) if isinstance(node, dict) else node) for node in nodes]
    ends: list[Any] = []
    weighted = False
    for link in links:
        if isinstance(link, dict):
            ends += (link["source"], link["target"])
            weighted |= not _WEIGHTS.isdisjoint(link)
        elif isinstance(link, list) and len(link) == 2:
            ends += link
        else:
            raise TypeError
    if nodes and all(isinstance(node, dict) and "id" not in node for node in nodes):
        by_place = dict(enumerate(names))  # without ids, a link may count its way to a node
        ends = [by_place.get(end, end) for end in ends]
    ends = list(map(_name, ends))
    if names and (unknown := set(ends).difference(names)):
        raise ValueError(f'a link names the node {min(unknown)!r}, which "nodes" does not list')
    return Listing(names, ends, weighted)
