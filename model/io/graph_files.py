"""A user's graph or map, from a file in any of the usual forms or from networkx."""

from __future__ import annotations

import gc
import logging
from os import PathLike
from typing import TYPE_CHECKING, Any, Union

from model.errors import InputError
from model.graph import Graph
from model.io.graphs.coordinates import own_coordinates, read_coordinates
from model.io.graphs.formats import parse_file
from model.io.graphs.libraries import from_networkx
from model.io.graphs.listing import in_order
from model.io.graphs.roads import build_graph
from model.io.text import FilePath

if TYPE_CHECKING:
    import networkx

GraphSource = Union[Graph, "networkx.Graph", FilePath]


def read_graph(
    source: GraphSource,
    graph_format: str | None = None,
    *,
    length: str | None = None,
    ignore_lengths: bool = False,
    one_way: str | None = None,
    nodes_file: Any = None,
) -> Graph:
    """A Graph from the path of a file, a networkx graph or a Graph.

    A file's nodes are sorted, so that one graph gives one result from every form of file. Its labels become
    ints if all are plain whole numbers, and are otherwise text. A networkx graph keeps its labels and order.

    length: the edges' column or attribute that holds metres, if it is not called length.
    ignore_lengths: count every edge as one step.
    one_way: "follow" or "ignore". A graph with one-way edges needs one of them.
    nodes_file: a file or DataFrame of node,x,y or node,lon,lat.
    """
    if one_way not in (None, "follow", "ignore"):
        raise InputError(f"`one_way=` must be follow or ignore, not {one_way!r}")
    if isinstance(source, Graph):
        return _adjusted(source, ignore_lengths, one_way, nodes_file)
    if isinstance(source, str | PathLike):
        listing = in_order(parse_file(source, graph_format))
        if len(listing.ends) > 50_000:  # networkx's copy of a city is a gigabyte, held by reference cycles
            gc.collect()
        if not len(listing.ends):
            raise InputError(f"{source}: holds no edges; expected a graph")
    elif hasattr(source, "is_directed"):
        listing = from_networkx(source)
    else:
        raise InputError(
            f"expected a networkx graph or the path of a graph file, not {type(source).__name__}"
        )
    if nodes_file is None:
        coordinates = own_coordinates(listing)
    else:
        coordinates = read_coordinates(nodes_file, listing.labels, listing.crs)
    graph = build_graph(listing, coordinates, length=length, ignore_lengths=ignore_lengths, one_way=one_way)
    if isinstance(source, str | PathLike):
        logging.getLogger("pursuit").info("%s: read %s", source, _size(graph))
    return graph


def _adjusted(graph: Graph, ignore_lengths: bool, one_way: str | None, nodes_file: Any) -> Graph:
    roads, coordinates = graph.roads, graph.coordinates
    drop_lengths = ignore_lengths and roads.length is not None
    drop_directions = one_way == "ignore" and roads.one_way.any()
    if not (drop_lengths or drop_directions or nodes_file is not None):
        return graph
    if nodes_file is not None:
        coordinates = read_coordinates(nodes_file, graph.labels, coordinates and coordinates.crs)
    return Graph(
        graph.labels,
        roads.ends,
        length=None if drop_lengths else roads.length,
        one_way=False if drop_directions else roads.one_way,
        geometry=roads.geometry,
        name=roads.name,
        coordinates=coordinates,
        water=graph.water,
    )


def _size(graph: Graph) -> str:
    length, one_way = graph.roads.length, int(graph.roads.one_way.sum())
    edges = len(graph.adjacency.neighbour) // 2 if length is None else len(length)
    size = f"{len(graph):,} node{'s' * (len(graph) != 1)} and {edges:,} edge{'s' * (edges != 1)}"
    size += "" if length is None else f", {length.sum() / 1000:,.3f} km in all"
    return size + (f", {one_way:,} one-way" if one_way else "")
