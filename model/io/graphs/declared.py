"""Formats that say what they are. networkx and scipy read those that they can."""

from __future__ import annotations

import io
import re
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from model.errors import InputError
from model.io.graphs.listing import Listing, as_columns, by_name, edge_list, numbered, with_counts
from model.io.rows import Row
from model.io.text import FilePath, parse_json

if TYPE_CHECKING:
    import networkx

_SERIAL = re.compile(r"n?[0-9]+(::n[0-9]+)*")  # ids that a program made up
_PAJEK_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_GRID = re.compile(r"\s*type +\w+\s+height +([0-9]{1,9})\s+width +([0-9]{1,9})\s+map *\n", re.I)
_PROBLEM = re.compile(r"p (edges?|col|sp) ([0-9]{1,18}) ([0-9]{1,18})")
_KONECT = re.compile(r"\s*% *(sym|asym|bip)\b.*\n(?:% *([0-9]{1,18}) +([0-9]{1,18}) +([0-9]{1,18}) *\n)?")
_SNAP_COUNTS = re.compile(r"^# *Nodes: *([0-9]{1,18}),?\s+Edges: *([0-9]{1,18})", re.M | re.I)
_SNAP_DIRECTED = re.compile(r"^[#%] *directed(?: (?:graph|network)| *$)", re.M | re.I)


def from_networkx(graph: networkx.Graph, source: FilePath = "the graph") -> Listing:
    ends: list[Any] = []
    attributes = []
    for near, far, data in graph.edges(data=True):
        ends += near, far
        attributes.append(data)
    node_data = [data for _, data in graph.nodes(data=True)]
    if defaults := graph.graph.get("edge_default"):  # as GraphML and GEXF declare them
        attributes = [defaults | data for data in attributes]
    if defaults := graph.graph.get("node_default"):
        node_data = [defaults | data for data in node_data]
    return replace(
        by_name(source, graph, ends),
        directed=graph.is_directed(),
        columns=as_columns(attributes),
        node_data=node_data,
        crs=graph.graph.get("crs"),
        oriented=False,
        exact=True,
    )


@contextmanager
def _reading(path: FilePath, name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries let many kinds through, from KeyError to RecursionError
        raise InputError(f"{path}: expected a graph in {name}: {str(error)[:200]}") from None


def parse_graphml(path: FilePath, text: str) -> Listing:
    import networkx

    by_yed = "yworks.com" in text[:4000]
    if not by_yed and len(re.findall(r"<graph[\s>]", text)) > 1:
        raise InputError(f"{path}: holds several graphs, or nested ones; expected one")
    with _reading(path, "GraphML"):
        graph = networkx.parse_graphml(text.lstrip(), force_multigraph=True)
        if by_yed and graph.is_directed():
            _follow_arrowheads(graph, text.lstrip())
    listing = from_networkx(graph, path)
    named = _named(listing, labels_are_names=False)
    if named.labels != listing.labels and not set(named.labels).isdisjoint(listing.labels):
        warnings.warn(f"{path}: nodes go by their labels, not by their ids", stacklevel=2)
    return named


def _follow_arrowheads(graph: networkx.MultiDiGraph, text: str) -> None:
    """yEd calls every graph directed. What its author saw is the arrowheads."""
    from xml.etree.ElementTree import fromstring

    for edge in fromstring(text).iterfind(".//{*}edge"):
        arrows = edge.find(".//{*}Arrows")
        if arrows is None:
            continue
        near, far = edge.get("source"), edge.get("target")
        back, forth = (arrows.get(end, "none") != "none" for end in ("source", "target"))
        key = edge.get("id") if edge.get("id") in graph[near][far] else next(iter(graph[near][far]))
        if back or not forth:
            graph.add_edges_from([(far, near, None, graph[near][far][key])])
        if back and not forth:
            graph.remove_edge(near, far, key)


def parse_gml(path: FilePath, text: str) -> Listing:
    import networkx

    with _reading(path, "GML"):  # networkx refuses a repeated edge, unless in a multigraph
        text = re.sub(r'(?m)^[^"#\n]*?\bgraph\s*\[', r"\g<0> multigraph 1 ", text, count=1)
        graph = networkx.parse_gml(text, label=None)
    return _named(from_networkx(graph, path), labels_are_names=True)


def parse_gexf(path: FilePath, text: str) -> Listing:
    import networkx

    with _reading(path, "GEXF"):
        graph = networkx.read_gexf(io.StringIO(text.lstrip()))
    return _named(from_networkx(graph, path), labels_are_names=True)


def _named(listing: Listing, *, labels_are_names: bool) -> Listing:
    """With the names that the author saw in place of ids, if they tell the nodes apart."""
    ids = list(map(str, listing.labels))
    if len(set(ids)) < len(ids):
        raise InputError(f"{listing.source}: two nodes have the same id, one as a number and one as text")
    for key in ("label", "name"):
        given = [data.get(key) for data in listing.node_data]
        absent = [name is None or name == "" for name in given]
        if all(absent) or (key == "name" and any(absent)):
            continue
        names = [own if lacks else str(name) for own, name, lacks in zip(ids, given, absent, strict=True)]
        repeated = len(set(names)) < len(names)
        if not repeated and ((labels_are_names and key == "label") or all(map(_SERIAL.fullmatch, ids))):
            return replace(listing, labels=names)
        if names != ids:
            why = ", which repeat" if repeated else ""
            warnings.warn(f"{listing.source}: nodes go by their ids, not by their {key}s{why}", stacklevel=2)
    return listing


def parse_pajek(path: FilePath, text: str) -> Listing:
    """networkx takes only a line for every vertex and then one section, so the file is put in that shape."""
    import networkx

    with _reading(path, "Pajek"):
        count, sections = _pajek_sections(path, text)
        vertices = {str(number): [str(number)] for number in numbered(path, count)}
        for number, *rest in sections.pop("*vertices"):
            vertices[number] = rest or [number]
        edges, arcs, matrix = (sections.get(name, []) for name in ("*edges", "*arcs", "*matrix"))
        if matrix and (edges or arcs):
            raise ValueError("it has a matrix and also a list of edges")
        if arcs:
            arcs += edges + [[far, near, *rest] for near, far, *rest in edges]
        section = "*matrix" if matrix else "*arcs" if arcs else "*edges"
        rows = matrix or arcs or edges
        for row in edges + arcs:
            if len(row) < 2 or not vertices.keys() >= set(row[:2]):
                raise ValueError(f"{' '.join(row)!r} is not an edge between two of its {count:,} vertices")
        lines = [shlex.join([number, *rest]) for number, rest in vertices.items()]
        graph = networkx.parse_pajek([f"*vertices {count}", *lines, section, *map(shlex.join, rows)])
        if not len(graph) == len(vertices) == count:
            raise ValueError(f"it declares {count:,} vertices; expected as many, each with its own name")
    return from_networkx(graph, path)


def _pajek_sections(path: FilePath, text: str) -> tuple[int, dict[str, list[list[str]]]]:
    sections: dict[str, list[list[str]]] = {"*vertices": []}
    count = 0
    rows = sections["*vertices"]
    for number, line in enumerate(text.split("\n"), 1):
        words = [quoted or bare for quoted, bare in _PAJEK_WORD.findall(line)]
        name = words[0].lower() if words else "%"
        if name in ("*vertices", "*edges", "*arcs", "*matrix"):
            rows = sections.setdefault(name, [])
            count = int(words[1]) if name == "*vertices" else count
        elif name.startswith("*") and name != "*network":
            raise InputError.at(path, number, f"Pajek's {words[0]} is not read; expected *Edges or *Arcs")
        elif not name.startswith(("%", "*")):
            rows.append(words)
    return count, sections


def parse_matrix_market(path: FilePath, text: str) -> Listing:
    import scipy.io
    import scipy.sparse

    with _reading(path, "Matrix Market"):
        matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(text.strip().encode() + b"\n")))
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{path}: the matrix has the shape {matrix.shape}; expected a square one")
    matrix.eliminate_zeros()
    ends = np.column_stack(matrix.coords).astype(np.int64)
    return Listing(path, numbered(path, matrix.shape[0]), ends, True, {"weight": matrix.data.real})


def parse_json_graph(path: FilePath, text: str) -> Listing:
    """Neighbour lists, networkx's node-link form, or a list of pairs."""
    document = parse_json(path, text, object_pairs_hook=_without_repeats)
    try:
        if isinstance(document, list):
            return _links(path, document, [])
        key = next((key for key in ("links", "edges") if key in document), None)
        if not (key and all(isinstance(link, dict | list) for link in document[key])):
            return _neighbour_lists(path, document)
        about = document.get("graph")
        return replace(
            _links(path, document[key], document.get("nodes", [])),
            directed=document.get("directed") is True,
            crs=about.get("crs") if isinstance(about, dict) else None,
            oriented="multigraph" not in document,  # which networkx writes
        )
    except (TypeError, KeyError, AttributeError):
        expected = 'an object of neighbour lists, or "links" with "source" and "target"'
        raise InputError(f"{path}: expected {expected}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (repeated := [key for key, value in pairs if found[key] != value]):
        raise ValueError(f"{repeated[0]!r} is listed twice; expected it once")
    return found


def _name(value: Any) -> str:
    if type(value) in (str, int) or (type(value) is float and value == value):
        return str(value)
    if isinstance(value, list):  # networkx writes a tuple as a list
        return str(tuple(value))
    raise TypeError


def _neighbour_lists(path: FilePath, document: dict[str, Any]) -> Listing:
    ends: list[str] = []
    attributes = []
    for node, neighbours in document.items():
        if not isinstance(neighbours, list | dict):
            raise TypeError
        for neighbour in neighbours:
            if isinstance(neighbour, list) and _name(neighbour) not in document:
                raise TypeError
            ends += (node, _name(neighbour))
            data = neighbours[neighbour] if isinstance(neighbours, dict) else {}
            if isinstance(data, list):
                raise TypeError
            attributes.append(data if isinstance(data, dict) else {"weight": data})
    return replace(by_name(path, document, ends), columns=as_columns(attributes))


def _links(path: FilePath, links: list[Any], nodes: list[Any]) -> Listing:
    node_data = [node if isinstance(node, dict) else {"id": node} for node in nodes]
    names = [_name(data.get("id", data.get("name"))) for data in node_data]
    if len(set(names)) < len(names):
        raise InputError(f'{path}: "nodes" lists a node twice; expected each once')
    ends: list[Any] = []
    for link in links:
        if isinstance(link, dict):
            ends += (link.pop("source"), link.pop("target"))
        elif isinstance(link, list) and len(link) == 2:
            ends += link
        else:
            raise TypeError
    if nodes and all("id" not in data for data in node_data):
        by_place = dict(enumerate(names))  # without ids, a link may count its way to a node
        ends = [by_place.get(end, end) for end in ends]
    listing = by_name(path, names, list(map(_name, ends)))
    if names and len(listing.labels) > len(names):
        raise InputError(f'{path}: a link names {listing.labels[len(names)]!r}, which "nodes" does not list')
    columns = as_columns([link if isinstance(link, dict) else {} for link in links])
    return replace(listing, columns=columns, node_data=node_data, exact=bool(names))


def parse_movingai(path: FilePath, text: str) -> Listing:
    """Each open cell is a node (x, y), joined to the four beside it (Sturtevant 2012)."""
    header = _GRID.match(text)
    if not header:
        raise InputError(f"{path}: expected a MovingAI grid, which opens with type, height, width and map")
    height, width = int(header[1]), int(header[2])
    rows = [row.rstrip() for row in text[header.end() :].rstrip().split("\n")]
    for line, row in enumerate(rows, header[0].count("\n") + 1):
        if len(row) != width or not set(row) <= set(".GS@OTW"):
            raise InputError.at(path, line, f"expected a row of {width} cells, each one of . G S @ O T W")
    if len(rows) != height:
        raise InputError(f"{path}: declares the height {height}, but has {len(rows)} rows")
    is_open = np.isin(np.frombuffer("".join(rows).encode(), "S1"), [b".", b"G", b"S"]).reshape(height, width)
    node = np.where(is_open, is_open.cumsum().reshape(height, width) - 1, -1)
    ends = np.concatenate([np.dstack([grid[:-1], grid[1:]]).reshape(-1, 2) for grid in (node, node.T)])
    labels = [f"({x}, {y})" for y, x in np.argwhere(is_open).tolist()]
    return Listing(path, labels, ends[(ends >= 0).all(axis=1)])


def _words(text: str, comment: str) -> list[Row]:
    rows = enumerate(map(str.split, text.split("\n")), 1)
    return [(line, words) for line, words in rows if words and not words[0].startswith(comment)]


def parse_dimacs(path: FilePath, text: str) -> Listing:
    """`p edge` with its `e` lines, or `p sp` with its directed `a` lines."""
    (top, first), *rows = _words(text, "c") or [(1, [])]
    problem = _PROBLEM.fullmatch(" ".join(first))
    if not problem:
        raise InputError.at(
            path, top, "expected DIMACS's p edge or p sp, then the numbers of nodes and edges"
        )
    letter = "a" if problem[1] == "sp" else "e"
    for line, words in rows:
        if words.pop(0) != letter:
            raise InputError.at(path, line, f"expected an edge, such as {letter} 1 2")
    listing = with_counts(edge_list(path, rows), top, int(problem[2]), int(problem[3]), first=1)
    return replace(listing, directed=letter == "a")


def parse_konect(path: FilePath, text: str) -> Listing:
    header = _KONECT.match(text)
    if not header:
        raise InputError(f"{path}: expected KONECT's first line: % sym, % asym or % bip")
    rows = _words(text, "%")
    top = header[0].count("\n")
    edges, left, right = (int(count) if count else None for count in header.groups()[1:])
    if header[1] != "bip":
        listing = replace(edge_list(path, rows), directed=header[1] == "asym")
        return with_counts(listing, top, left, edges, first=1) if left and edges else listing
    warnings.warn(
        f"{path}: bipartite, so the second column's nodes are called r1, r2 and so on", stacklevel=2
    )
    rows = [(line, [near, *(f"r{far}" for far in rest[:1]), *rest[1:]]) for line, (near, *rest) in rows]
    if not (edges and left and right):
        return edge_list(path, rows)
    nodes = [*map(str, numbered(path, left)), *(f"r{number}" for number in numbered(path, right))]
    return with_counts(edge_list(path, rows, nodes), top, left + right, edges)


def with_snap_header(listing: Listing, text: str) -> Listing:
    """Honour the comments that declare a graph directed, or count its nodes and edges."""
    if counts := _SNAP_COUNTS.search(text, endpos=4000):
        line = text.count("\n", 0, counts.start()) + 1
        listing = with_counts(listing, line, int(counts[1]), int(counts[2]))
    return replace(listing, directed=True) if _SNAP_DIRECTED.search(text, endpos=4000) else listing
