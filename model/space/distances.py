"""Distances along roads: in metres or, on a map without lengths, in edges."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from model.arrays import Integers, select_rows
from model.errors import InputError
from model.graph import Graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_COVERED = 50_000_000  # surveys × the nodes in range of each, at once

_BATCH = 256
_TABLE = 2**22  # sources, and distances, at once
_two_way: WeakKeyDictionary[Graph, csr_array] = WeakKeyDictionary()


def road_matrix(graph: Graph, *, follow_one_way: bool = True) -> csr_array:
    """(nodes, nodes) the length of the shortest road from each node to each neighbour. A length may be 0."""
    from scipy.sparse import csr_array

    ends = graph.roads.ends
    size = len(graph)
    length = np.ones(len(ends)) if graph.roads.length is None else graph.roads.length
    back = ~(graph.roads.one_way & follow_one_way)
    near, far = np.concatenate([ends, ends[back, ::-1]]).T
    length = np.concatenate([length, length[back]])
    order = np.lexsort((length, near * size + far))
    order = order[(np.diff((near * size + far)[order], prepend=-1) > 0) & (near != far)[order]]
    start = np.searchsorted(near[order], np.arange(size + 1))
    return csr_array((length[order], far[order].astype(np.int32), start.astype(np.int32)), (size, size))


def within(graph: Graph, nodes: Integers, reach: float) -> tuple[Integers, Integers]:
    """The nodes at most `reach` from each of `nodes`, along roads either way, as a ragged array."""
    if not reach or not len(nodes):
        return np.arange(len(nodes) + 1), nodes
    from scipy.sparse.csgraph import dijkstra

    if graph not in _two_way:
        _two_way[graph] = road_matrix(graph, follow_one_way=False)
    roads = _two_way[graph]
    limit = reach * (1 + 1e-9)  # pieces add up to their road only roughly
    distinct, which = np.unique(nodes, return_inverse=True)
    covers: list[Integers] = []
    covered = 0
    # A search costs a row as long as its graph, so each batch is searched on the part that it can reach.
    for batch in np.split(distinct, range(_BATCH, len(distinct), _BATCH)):
        part = np.flatnonzero(dijkstra(roads, indices=batch, limit=limit, min_only=True) <= limit)
        nearby = roads[part][:, part]
        step = 1 + _TABLE // len(part)
        for sources in np.split(np.searchsorted(part, batch), range(step, len(batch), step)):
            near = dijkstra(nearby, indices=sources, limit=limit) <= limit
            covers += (part[row] for row in near)
            if (covered := covered + near.sum()) > MAX_COVERED:
                raise InputError(f"the surveys cover more than {MAX_COVERED:,} nodes in all; lower `range=`")
    start, entry = select_rows(np.cumsum([0, *map(len, covers)]), which)
    return start, np.concatenate(covers)[entry]


def nearest_of_first(graph: Graph, count: int) -> Integers:
    """For each node, the nearest along roads of the first `count`: on a cut map, of the map's own nodes.

    A node that no road reaches gets the first.
    """
    from scipy.sparse.csgraph import dijkstra

    roads = road_matrix(graph, follow_one_way=False)
    nearest = dijkstra(roads, indices=np.arange(count), min_only=True, return_predecessors=True)[2]
    return np.concatenate([np.arange(count), nearest[count:].clip(min=0)])
