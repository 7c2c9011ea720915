"""Where to draw a graph's nodes: so that distances on the page follow distances along its edges."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.arrays import Floats, Integers

_PAIRS = 90_000  # graphs of up to 300 nodes weigh every pair; larger ones, the pairs with a few pivots
_SWEEPS = 150
_Points = NDArray[np.complex128]  # x + iy


def node_positions(
    labels: Iterable[Hashable], edges: Iterable[Sequence[Hashable]], lengths: ArrayLike | None = None
) -> Floats:
    """(nodes, 2) points in the unit square, in the order of `labels`, and the same at every call.

    `edges` holds pairs of labels, each edge once. The drawing is widest from left to right.
    """
    from scipy.sparse import coo_array

    position = {label: index for index, label in enumerate(labels)}
    size = len(position)
    if size < 3:
        return np.column_stack([(np.arange(size) + 0.5) / max(size, 1), np.full(size, 0.5)])
    near, far = np.array([(position[a], position[b]) for a, b in edges], np.int32).reshape(-1, 2).T
    length = np.ones(len(near)) if lengths is None else _tempered(np.asarray(lengths, float))
    graph = coo_array((length, (near, far)), shape=(size, size)).tocsr()
    graph = graph.maximum(graph.T)
    pivots, distance = _spread_pivots(graph, min(size, max(20, _PAIRS // size)))
    points = _reduce_stress(_project(distance), *_springs(graph, pivots, distance))
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    points *= np.where(points[0] > 0, -1, 1)
    return (points - (points.max(axis=0) + points.min(axis=0)) / 2) / np.ptp(points, axis=0).max() + 0.5


def _tempered(lengths: Floats) -> Floats:
    """Lengths near 1, so that no edge is too short to see or dwarfs the rest."""
    return np.clip(lengths / np.median(lengths), 0.6, 2.5) if len(lengths) else lengths


def _spread_pivots(graph: Any, count: int) -> tuple[Integers, Floats]:
    """Nodes that lie far apart, and their (pivots, nodes) distances. Separate parts count as far."""
    from scipy.sparse.csgraph import dijkstra

    pivots, rows, nearest = [], [], np.full(graph.shape[0], np.inf)
    for _ in range(count):
        pivots.append(int(nearest.argmax()))
        rows.append(dijkstra(graph, indices=pivots[-1]))
        nearest = np.minimum(nearest, rows[-1])
    distance = np.array(rows)
    return np.array(pivots), np.minimum(distance, 1 + distance[np.isfinite(distance)].max())


def _project(distance: Floats) -> _Points:
    """A first drawing, by multidimensional scaling. A little noise parts nodes that would coincide."""
    squared = distance**2
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1, keepdims=True) + squared.mean()
    x, y = np.linalg.eigh(centred @ centred.T)[1][:, -2:].T @ centred
    points = (x + 1j * y) * (distance.max() / max(np.ptp(y), 1e-9))
    return points + np.random.default_rng(0).normal(0, 0.1, (len(points), 2)) @ [1, 1j]


def _springs(graph: Any, pivots: Integers, distance: Floats) -> tuple[Integers, Integers, Floats, Floats]:
    """Which node is pulled, by which, to what distance, and how hard."""
    size = graph.shape[0]
    pulled, anchor = np.tile(np.arange(size), len(pivots)), np.repeat(pivots, size)
    rest, share = distance.ravel(), np.full(distance.size, np.sqrt(size / len(pivots)))
    if len(pivots) < size:
        # Pivots give only the outline. Edges, and pairs of one node's neighbours, give the detail.
        edges = graph.tocoo()
        fan = np.flatnonzero(edges.row[1:] == edges.row[:-1])
        apart = 0.8 * (edges.data[fan] + edges.data[fan + 1])
        pulled = np.concatenate([pulled, edges.row, edges.col[fan], edges.col[fan + 1]])
        anchor = np.concatenate([anchor, edges.col, edges.col[fan + 1], edges.col[fan]])
        rest = np.concatenate([rest, edges.data, apart, apart])
        share = np.concatenate([share, np.ones(len(rest) - len(share))])
    kept = pulled != anchor
    return pulled[kept], anchor[kept], rest[kept], share[kept] / rest[kept] ** 2


def _reduce_stress(points: _Points, pulled: Integers, anchor: Integers, rest: Floats, pull: Floats) -> Floats:
    """Move each node, again and again, toward the mean of where its springs would have it."""
    from scipy.sparse import csr_array

    share = pull / np.bincount(pulled, pull)[pulled]
    mean = csr_array((share, (pulled, np.arange(len(pull)))))
    for _ in range(_SWEEPS):
        held = points[anchor]
        offset = points[pulled] - held
        points = 0.1 * points + 0.9 * (mean @ (held + offset * (rest / (np.abs(offset) + 1e-12))))
    return np.column_stack([points.real, points.imag])
