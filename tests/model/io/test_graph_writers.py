"""Whatever networkx writes comes back as the same graph, or is refused."""

import json
import re
import warnings
from functools import partial

import networkx as nx
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from model.errors import InputError
from model.io.graph_files import read_graph


def write_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


def write_csv(convert, **options):
    return lambda graph, path: convert(graph).to_csv(path, **options)


WRITERS = {
    "attributes.edgelist": nx.write_edgelist,
    "bare.edgelist": partial(nx.write_edgelist, data=False),
    "commas.csv": partial(nx.write_edgelist, delimiter=","),
    "weighted.txt": nx.write_weighted_edgelist,
    "spaces.adjlist": nx.write_adjlist,
    "tabs.txt": partial(nx.write_adjlist, delimiter="\t"),
    "multiline.adjlist": nx.write_multiline_adjlist,
    "g.graphml": nx.write_graphml,
    "g.gml": partial(nx.write_gml, stringizer=str),
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.g6": nx.write_graph6,
    "g.s6": lambda graph, path: nx.write_sparse6(nx.convert_node_labels_to_integers(graph), path),
    "links.json": write_json(partial(nx.node_link_data, edges="links")),
    "adjacency.json": write_json(nx.adjacency_data),
    "cytoscape.json": write_json(nx.cytoscape_data),
    "edges.csv": write_csv(nx.to_pandas_edgelist, index=False),
    "matrix.csv": write_csv(nx.to_pandas_adjacency),
}
UNREAD = {"multiline.adjlist", "g.g6", "g.s6", "adjacency.json", "cytoscape.json"}
BARE = {"bare.edgelist", "weighted.txt"}
ALWAYS_READ = {"g.graphml", "g.gml", "g.gexf", "links.json"}
AWKWARD = [
    *(
        "#1",
        "#a",
        "Gate # 1",
        "Gate # 2",
        "%x",
        "50%",
        "//y",
        "F1:lab",
        "F2:lab",
        "12:30",
        "end:",
        "living room",
    ),
    *(
        "a,b",
        "x;y",
        "p|q",
        "O'Brien",
        '5"',
        "back\\slash",
        "<b>",
        "=1+1",
        "café",
        "NA",
        "none",
        "007",
        "-",
        "{}",
    ),
    *("source", "target", "from", "to", "graph", "c", "p", "e", "*", "hall", "Hall", "(old)", "[1]", "1.5"),
]
LABELS = st.one_of(
    st.lists(st.sampled_from(AWKWARD) | st.integers(2, 9), min_size=3, max_size=7, unique=True),
    st.lists(st.integers(0, 9), min_size=3, max_size=7, unique=True),
)


@st.composite
def connected_graphs(draw):
    labels = draw(LABELS)
    graph = nx.Graph((label, draw(st.sampled_from(labels[:i]))) for i, label in enumerate(labels) if i)
    graph.add_edges_from(draw(st.lists(st.permutations(labels).map(lambda order: order[:2]), max_size=4)))
    if draw(st.booleans()):
        nx.set_edge_attributes(graph, 2.5, "weight")
    return graph


def as_text(graph):
    return {str(node): set(map(str, graph[node])) for node in graph}


def round_trip(graph, path):
    with warnings.catch_warnings(action="ignore"):
        WRITERS[path.name](graph, path)
        return as_text(read_graph(path).to_networkx())


@settings(max_examples=80, deadline=None, derandomize=True)
@given(connected_graphs())
def test_the_same_graph_comes_back_or_is_refused(tmp_path_factory, graph):
    folder = tmp_path_factory.mktemp("written")
    for name in WRITERS:
        if name in BARE and any(re.search("[,;|]|:$", str(node)) for node in graph):
            continue  # unquoted, such names make a correct file of another graph
        try:
            assert round_trip(graph, folder / name) == as_text(graph), (folder / name).read_text()
        except InputError:
            assert name not in ALWAYS_READ


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.florentine_families_graph()])
@pytest.mark.parametrize("name", sorted(WRITERS.keys() - UNREAD))
def test_plain_labels_are_not_refused(tmp_path, name, graph):
    assert round_trip(graph, tmp_path / name) == as_text(graph)


@pytest.mark.parametrize(
    "name", ["attributes.edgelist", "bare.edgelist", "spaces.adjlist", "g.graphml", "edges.csv"]
)
def test_a_grid_keeps_its_labels_and_places(tmp_path, name):
    grid = nx.grid_2d_graph(3, 2)
    assert round_trip(grid, tmp_path / name) == as_text(grid)
    assert read_graph(tmp_path / name).coordinates.xy.tolist() == list(map(list, grid))


def test_matrix_market_numbers_its_nodes_from_one(tmp_path):
    graph = nx.relabel_nodes(nx.petersen_graph(), lambda node: node + 1)
    scipy.io.mmwrite(tmp_path / "g.mtx", nx.to_scipy_sparse_array(graph))
    assert as_text(read_graph(tmp_path / "g.mtx").to_networkx()) == as_text(graph)
