import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from experiments.report.graph_layout import node_positions


@pytest.mark.parametrize(
    "graph",
    [
        nx.circulant_graph(50, [1, 3]),
        nx.grid_2d_graph(6, 9),
        nx.grid_2d_graph(20, 20),
        nx.path_graph("abcde"),
    ],
    ids=["ring", "grid", "large grid", "line"],
)
def test_the_page_follows_the_graph(graph):
    points = node_positions(graph, graph.edges)
    hops = nx.floyd_warshall_numpy(graph)[np.triu_indices(len(graph), 1)]
    assert np.corrcoef(pdist(points), hops)[0, 1] > 0.9
    np.testing.assert_array_equal(points, node_positions(graph, graph.edges))


@pytest.mark.parametrize(
    "graph",
    [
        nx.empty_graph(2),
        nx.empty_graph(6),
        nx.star_graph(8),
        nx.complete_graph(5),
        nx.disjoint_union(nx.cycle_graph(5), nx.path_graph(3)),
    ],
)
def test_nodes_stay_apart_and_on_the_page(graph):
    points = node_positions(graph, graph.edges)
    assert pdist(points).min() > 0.05
    assert np.abs(points - 0.5).max() <= 0.5 + 1e-9


@pytest.mark.parametrize(("shape", "holes"), [((30, 30), []), ((3, 8), []), ((9, 9), [(4, 4), (0, 0)])])
def test_a_grid_is_upright_and_square(shape, holes):
    graph = nx.grid_2d_graph(*shape)
    graph.remove_nodes_from(holes)
    points, squares = node_positions(graph, graph.edges), np.array(graph) / (max(shape) - 1)
    np.testing.assert_allclose(pdist(points, "chebyshev"), pdist(squares, "chebyshev"), atol=1e-9)
