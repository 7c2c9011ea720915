"""Hypothesis strategies that several test modules share."""

import networkx as nx
from hypothesis import strategies as st


@st.composite
def connected_graphs(draw, min_nodes=2, max_nodes=8):
    """A random tree on 0 … n − 1, plus any other edges."""
    size = draw(st.integers(min_nodes, max_nodes))
    graph = nx.empty_graph(size)
    graph.add_edges_from((node, draw(st.integers(0, node - 1))) for node in range(1, size))
    nodes = st.integers(0, size - 1)
    graph.add_edges_from((a, b) for a, b in draw(st.lists(st.tuples(nodes, nodes), max_size=size)) if a != b)
    return graph
