"""The graphs on which the planner is measured."""

from collections.abc import Callable

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay

# Each with the best rate, in %, that SARSOP or a plain joint solver reached with both hidden, in 45 to 130 s.
REFERENCE: dict[str, tuple[Callable[[], nx.Graph], float]] = {
    "path": (lambda: nx.path_graph(50), 55.1),
    "tree": (lambda: nx.random_labeled_tree(50, seed=3), 48.8),
    "karate club": (nx.karate_club_graph, 74.7),
    "Florentine families": (nx.florentine_families_graph, 88.2),
    "Barabási–Albert": (lambda: nx.barabasi_albert_graph(50, 2, seed=3), 89.8),
    "3-regular": (lambda: nx.random_regular_graph(3, 50, seed=2), 97.0),
}


def families(seed: int) -> dict[str, nx.Graph]:
    """One graph of each family, of 20 to 45 nodes. The planner was tuned on seeds of 100 and above."""
    rng = np.random.default_rng(seed)

    def size(low: int = 24, high: int = 40) -> int:
        return int(rng.integers(low, high + 1))

    return {
        "path": nx.path_graph(size()),
        "cycle": nx.cycle_graph(size()),
        "random tree": nx.random_labeled_tree(size(), seed=seed),
        "binary tree": nx.full_rary_tree(2, size()),
        "grid": nx.grid_2d_graph(size(4, 6), size(5, 7)),
        "ladder": nx.ladder_graph(size(12, 20)),
        "hubs": nx.barabasi_albert_graph(size(), 2, seed=seed),
        "tree of hubs": nx.barabasi_albert_graph(size(), 1, seed=seed),
        "clique with a tail": nx.lollipop_graph(size(8, 12), size(12, 20)),
        "two cliques": nx.barbell_graph(size(6, 9), size(8, 14)),
        "caves": nx.connected_caveman_graph(size(5, 7), size(4, 5)),
        "small world": nx.connected_watts_strogatz_graph(size(), 4, 0.2, seed=seed),
        "floor plan": _thinned(nx.grid_2d_graph(size(4, 6), size(5, 7)), 0.2, rng),
        "roads": roads(size(), rng),
    }


def roads(junctions: int, rng: np.random.Generator) -> nx.Graph:
    """A planar network with about three roads at a junction, and some dead ends."""
    triangles = Delaunay(rng.random((junctions, 2))).simplices.tolist()
    return _thinned(nx.Graph((t[k - 1], t[k]) for t in triangles for k in range(3)), 0.25, rng)


def _thinned(graph: nx.Graph, share: float, rng: np.random.Generator) -> nx.Graph:
    """A random spanning tree, and this share of the other edges."""
    edges = [(a, b, {"weight": rng.random()}) for a, b in graph.edges]
    tree = nx.minimum_spanning_tree(nx.Graph(edges))
    return nx.Graph([(a, b) for a, b in graph.edges if tree.has_edge(a, b) or rng.random() < share])
