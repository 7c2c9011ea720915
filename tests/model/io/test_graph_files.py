import json
import subprocess
import sys

import networkx as nx
import pytest

from model.errors import InputError
from model.io.graph_files import read_graph

EDGES = [[1, 2], [1, 10], [2, 3], [2, 10], [3, 10]]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="g.txt", graph_format=None):
        (tmp_path / name).write_bytes(text.encode())
        return read_graph(tmp_path / name, graph_format)

    return write_and_read


def named_edges(graph):
    return [[graph.labels[a], graph.labels[b]] for a, b in graph.edges]


def rows(pattern):
    return "".join(pattern.format(b, a) for a, b in reversed(EDGES))


SAME = [
    ("g.txt", rows("{} {}\n")),
    ("g.edges", "# a comment\n" + rows("  {}\t {}  # why\n\n")),
    ("g.csv", "\ufeffSource,Target\r\n" + rows("{},{},,\r\n") + ",,,\r\n"),
    ("g.csv", "My graph, 2 May\n\nFrom;To\n" + rows('"{}";"{}"\n')),
    ("g.csv", "id,source,target\n" + rows("77,{},{}\n")),
    ("g.csv", ",,\n,u,v\n" + rows(",{},{}\n")),
    ("g.txt", rows("{} {} {{}}\n")),
    ("g.txt", rows("({}, {})\n")),
    ("g.txt", rows("{} -- {}\n")),
    ("g.csv", rows("{}.0,{}\n")),
    ("g.txt", "1: [10, 2]\n2: [1, 3, 10]\n3: [2, 10]\n10: []"),
    ("g.txt", "Rooms\nnode: neighbours\n1:2 10\n2 : 3 10\n3: 10\n10:\n"),
    ("g.txt", "{\n'1': {2, 10},\n'2': (3, 10),\n'3': ['10'],\n}"),
    ("g.txt", "1:2,10\n2:3,10\n3:2,10\n10:1,2\n"),
    ("g.ADJLIST", "#written by networkx\n1 2 10\n2 3 10\n3 10\n10\n"),
    ("g.csv", "node,neighbours\n1,2,10\n2,3,10\n3,10\n"),
    ("g.csv", 'node,neighbors\n1,"[2, 10]"\n2,3 10\n3,10\n'),
    ("g.json", '{"10": [1, 2, 3], "1": ["2"], "2": [3.0]}'),
    ("g.json", json.dumps(EDGES)),
    ("g.json", json.dumps(nx.node_link_data(nx.Graph(EDGES), edges="links"))),
    ("g.json", json.dumps(nx.node_link_data(nx.Graph(EDGES), edges="edges"))),
    ("g.gml", "\n".join(nx.generate_gml(nx.Graph(EDGES)))),
    ("g.graphml", "\n".join(nx.generate_graphml(nx.Graph(EDGES)))),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "text"), SAME)
def test_every_form_gives_the_same_graph(read, name, text):
    graph = read(text, name)
    assert graph.labels == (1, 2, 3, 10)
    assert named_edges(graph) == EDGES


@pytest.mark.parametrize(
    ("name", "text", "graph_format", "notice"),
    [
        ("g.csv", "weight;source;target\n" + rows("0,5;{};{}\n"), None, "weights are ignored"),
        ("g.txt", rows("{} {} 50\n"), "edges", "weights are ignored"),
        ("g.txt", rows("{} {} {{'weight': 2}}\n"), None, "weights are ignored"),
        ("g.txt", rows("{} {}\n") + "3 3", None, "to itself"),
        ("g.txt", rows("{} {}\n") + "#1 3", None, "line 6 are read as comments"),
        ("g.csv", "left,right\n" + rows("{},{}\n"), None, "heading"),
    ],
)
def test_what_is_ignored_is_said(read, name, text, graph_format, notice):
    with pytest.warns(UserWarning, match=notice):
        assert named_edges(read(text, name, graph_format)) == EDGES


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("room10,room2\nroom2,living room\n", ("living room", "room2", "room10")),
        ("=1+1 <b>\n<b> NA\n", ("<b>", "=1+1", "NA")),
        ("007 7\n7 8\n", ("007", "7", "8")),
        ("café a\ncafe\u0301 A\n", ("A", "a", "café")),
        ("u v\nv w\n", ("u", "v", "w")),
        ("home 1\n1 2\n2 3\n", ("1", "2", "3", "home")),
        ("a b: c\nc: a b\n", ("a b", "c")),
    ],
)
def test_other_labels_stay_text(read, text, labels):
    assert read(text).labels == labels


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.txt", "1 2\n\n1 2 50\n", "line 3: .*more cells"),
        ("g.csv", "source,target\n1,2,50\n", "line 2: .*graph_format"),
        ("g.txt", "1 2\n3\n", "line 2: expected the two ends"),
        ("g.csv", "1,2\n2,3\n3 4,5\n", "line 3: .*does not look like one node"),
        ("g.csv", 'a,b\nb,"c\nc,d\n', "line 2: .*quotation"),
        ("g.csv", "a,b\nb\0,c\n", "line 2: .*does not look like one node"),
        ("g.txt", "1: 2\n2: 3\n3 4\n", "line 3: expected a node, a colon"),
        ("g.csv", "hall,porch\nHall,attic\n", "line 2: 'Hall' is elsewhere spelled 'hall'"),
        ("g.csv", "1,2\n2,n/a\n", "line 2: 'n/a' stands among numbered nodes"),
        ("g.csv", '"1: [2"," 3]"\n', "line 1: .*quotation"),
        ("g.txt", "1 -> 2\n", "directed"),
        ("g.csv", "Source,Target,Type\n1,2,Directed\n", "directed"),
        ("g.json", json.dumps(nx.node_link_data(nx.DiGraph(EDGES), edges="links")), "directed"),
        ("g.graphml", "\n".join(nx.generate_graphml(nx.DiGraph(EDGES))), "directed"),
        ("g.json", '{"1": [2],\n"2" [1]}', "line 2, column 5"),
        ("g.json", '{"1": [2], "1": [3]}', "twice"),
        ("g.json", '{"1": 2}', "neighbour lists"),
        ("g.json", '{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 2}]}', "does not list"),
        ("g.gml", "graph [", "GML"),
        ("g.txt", "", "no edges"),
    ],
)
def test_bad_files_are_refused_by_name(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(text, name)


def test_the_option_settles_a_row_of_three(read):
    assert named_edges(read("1 2 50\n", graph_format="adjlist")) == [[1, 2], [1, 50]]
    assert len(read("u v w\nv w\nw\n", "g.adjlist").edges) == 3


def test_a_networkx_graph_keeps_its_labels_and_order():
    assert read_graph(nx.path_graph([(1, 1), "b", 0])).labels == ((1, 1), "b", 0)


def test_plain_text_needs_no_networkx(tmp_path):
    (tmp_path / "g.txt").write_text("1 2")
    code = "import sys, model.io.graph_files as f; f.read_graph('g.txt'); print('networkx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "False\n"


def test_a_networkx_graphs_weights_are_not_ignored_in_silence():
    with pytest.warns(UserWarning, match="weights are ignored"):
        assert len(read_graph(nx.karate_club_graph()).edges) == 78
