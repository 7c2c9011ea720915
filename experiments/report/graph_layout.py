"""Where to draw a graph's nodes: so that distances on the page follow distances along its edges.

Stress majorization (Gansner, Koren and North, 2004), started from pivot MDS (Brandes and Pich, 2006).
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from model.support.arrays import Floats, Integers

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
    if lengths is None and (lattice := _on_lattice(graph, points @ [1, 1j])) is not None:
        points = lattice - lattice.mean(axis=0)
    points *= np.where(points[0] > 0, -1, 1)
    return (points - (points.max(axis=0) + points.min(axis=0)) / 2) / np.ptp(points, axis=0).max() + 0.5


def spread_out(points: Floats) -> Floats:
    """The same drawing, with the nodes that are much closer than most pushed apart."""
    from scipy.spatial import KDTree

    gap = 0.9 * np.median(KDTree(points).query(points, 2)[0][:, 1])
    points = points.copy()
    for _ in range(12 if 2 < len(points) <= _PAIRS**0.5 else 0):
        near, far = KDTree(points).query_pairs(gap, output_type="ndarray").T
        apart = points[far] - points[near]
        push = 0.4 * apart * (gap / (np.linalg.norm(apart, axis=1, keepdims=True) + 1e-12) - 1)
        np.add.at(points, np.concatenate([far, near]), np.concatenate([push, -push]))
    return points


def _on_lattice(graph: Any, points: _Points) -> Floats | None:
    """If the drawing is a tilted and bent grid, or part of one, the same grid upright and square."""
    from scipy.sparse.csgraph import breadth_first_order

    near, far = graph.nonzero()
    order, parent = breadth_first_order(graph, 0)
    if len(order) < len(points) or len(near) <= 2 * len(points):  # in parts, or a tree or a ring
        return None
    points = points * np.exp(-0.25j * np.angle(np.exp(4j * np.angle(points[far] - points[near])).sum()))
    steps = np.round(1j ** np.round(np.angle(points - points[parent.clip(0)]) / (np.pi / 2)))
    lattice = np.zeros(len(points), complex)
    for node in order[1:]:
        lattice[node] = lattice[parent[node]] + steps[node]
    if (abs(lattice[far] - lattice[near]) != 1).any() or len(set(lattice)) < len(points):
        return None
    xy = np.column_stack([lattice.real, lattice.imag])
    return xy if np.ptp(lattice.real) >= np.ptp(lattice.imag) else xy[:, ::-1]


def _tempered(lengths: Floats) -> Floats:
    """Lengths near 1, so that no edge is too short to see or dwarfs the rest."""
    return np.clip(lengths / np.median(lengths), 0.6, 2.5) if len(lengths) else lengths


def _spread_pivots(graph: Any, count: int) -> tuple[Integers, Floats]:
    """Nodes that lie far apart, and their (pivots, nodes) distances. Separate parts count as far."""
    from scipy.sparse.csgraph import dijkstra

    pivots = []
    rows = []
    nearest = np.full(graph.shape[0], np.inf)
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
    pulled = np.tile(np.arange(size), len(pivots))
    anchor = np.repeat(pivots, size)
    rest = distance.ravel()
    share = np.full(distance.size, np.sqrt(size / len(pivots)))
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
