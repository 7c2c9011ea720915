"""Distances along roads, in metres."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from model.graph import Graph

_TABLE = 4_000_000  # entries in one batch of distances


def road_matrix(graph: Graph, *, follow_one_way: bool = True) -> csr_array:
    """(nodes, nodes) the length of the shortest road from each node to each neighbour. A length may be 0."""
    ends, length, size = graph.roads.ends, graph.roads.length, len(graph)
    assert length is not None
    back = ~(graph.roads.one_way & follow_one_way)
    near, far = np.concatenate([ends, ends[back, ::-1]]).T
    length = np.concatenate([length, length[back]])
    order = np.lexsort((length, near * size + far))
    order = order[(np.diff((near * size + far)[order], prepend=-1) > 0) & (near != far)[order]]
    start = np.searchsorted(near[order], np.arange(size + 1))
    return csr_array((length[order], far[order].astype(np.int32), start.astype(np.int32)), (size, size))


def within(graph: Graph, sources: ArrayLike, radius: float) -> csr_array:
    """(sources, nodes) an entry for each node within `radius` along roads, one-way or not: its distance.

    The entry of a source itself is a stored 0, so read `indptr` and `indices`, not `nonzero()`.
    """
    roads, origins = road_matrix(graph, follow_one_way=False), np.asarray(sources, np.int64).ravel()
    radius *= 1 + 1e-9  # pieces add up to their road only roughly
    rows, columns, distances = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0)]
    # A search costs a row as long as its graph, so each batch is searched on the part that it can reach.
    for first in range(0, len(origins), 256):
        batch = origins[first : first + 256]
        part = np.flatnonzero(dijkstra(roads, indices=batch, limit=radius, min_only=True) < np.inf)
        nearby, step = roads[part][:, part], max(1, _TABLE // len(part))
        for offset in range(0, len(batch), step):
            table = dijkstra(
                nearby, indices=np.searchsorted(part, batch[offset : offset + step]), limit=radius
            )
            row, column = np.nonzero(table < np.inf)
            rows.append(first + offset + row)
            columns.append(part[column])
            distances.append(table[row, column])
    start = np.searchsorted(np.concatenate(rows), np.arange(len(origins) + 1))
    return csr_array((np.concatenate(distances), np.concatenate(columns), start), (len(origins), len(graph)))
