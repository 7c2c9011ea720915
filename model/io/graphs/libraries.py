"""The standard formats, each read by its library: networkx or scipy."""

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
from model.io.graphs.listing import Listing, as_columns, by_name, numbered
from model.io.text import FilePath

if TYPE_CHECKING:
    import networkx

_SERIAL = re.compile(r"n?[0-9]+(::n[0-9]+)*")  # ids that a program made up
_PAJEK_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')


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
        arrows, near, far = edge.find(".//{*}Arrows"), edge.get("source"), edge.get("target")
        if arrows is None:
            continue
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
        section, rows = ("*matrix", matrix) if matrix else ("*arcs", arcs) if arcs else ("*edges", edges)
        for row in (row for row in edges + arcs if len(row) < 2 or not vertices.keys() >= set(row[:2])):
            raise ValueError(f"{' '.join(row)!r} is not an edge between two of its {count:,} vertices")
        lines = [shlex.join([number, *rest]) for number, rest in vertices.items()]
        graph = networkx.parse_pajek([f"*vertices {count}", *lines, section, *map(shlex.join, rows)])
        if not len(graph) == len(vertices) == count:
            raise ValueError(f"it declares {count:,} vertices; expected as many, each with its own name")
    return from_networkx(graph, path)


def _pajek_sections(path: FilePath, text: str) -> tuple[int, dict[str, list[list[str]]]]:
    sections: dict[str, list[list[str]]] = {"*vertices": []}
    count, rows = 0, sections["*vertices"]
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
