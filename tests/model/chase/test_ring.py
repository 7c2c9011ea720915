from hypothesis import given
from hypothesis import strategies as st

from model.chase.ring import ring_with_chords


@given(st.integers(3, 60), st.integers(1, 8), st.integers(2, 5), st.integers(0, 1000))
def test_chords_are_short_and_no_more_fit(nodes, reach, max_degree, seed):
    graph = ring_with_chords(nodes, reach=reach, max_degree=max_degree, seed=seed).to_networkx()

    def apart(a, b):
        return min((a - b) % nodes, (b - a) % nodes)

    assert list(graph) == list(range(1, nodes + 1))
    assert all(graph.has_edge(node, node % nodes + 1) for node in graph)
    assert all(apart(a, b) <= reach for a, b in graph.edges)
    assert all(degree <= max_degree for _, degree in graph.degree)
    unfilled = [node for node, degree in graph.degree if degree < max_degree]
    assert all(graph.has_edge(a, b) for a in unfilled for b in unfilled if 0 < apart(a, b) <= reach)
