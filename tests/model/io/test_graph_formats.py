"""Formats that declare what they hold, and text that has two readings."""

import re

import pytest

from model.errors import InputError
from model.io.graph_files import read_graph

pytestmark = pytest.mark.filterwarnings("ignore")

RING = "1-2 1-4 2-3 3-4"
ROWS = "1 2\n2 3\n3 4\n4 1\n"
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" {}>{}</graphml>'
YED = 'xmlns:y="http://www.yworks.com/xml/graphml"'


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="g.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_graph(tmp_path / name, **options)

    return write_and_read


def spelled(graph):
    edges = [f"{graph.labels[a]}-{graph.labels[b]}" for a, b in graph.edges]
    return " ".join(
        edges + [str(graph.labels[node]) for node in range(len(graph)) if not graph.degrees[node]]
    )


def graphml(key, names):
    nodes = "".join(f'<node id="{n}"><data key="k">{name}</data></node>' for n, name in enumerate(names))
    edges = '<edge source="0" target="1"/><edge source="1" target="2"/>'
    declared = f'<key id="k" for="node" attr.name="{key}" attr.type="string"/>'
    return GRAPHML.format("", f'{declared}<graph edgedefault="undirected">{nodes}{edges}</graph>')


def yed(source, target):
    line = f'<y:PolyLineEdge><y:Arrows source="{source}" target="{target}"/></y:PolyLineEdge>'
    arrows = f'<data key="k">{line}</data>'
    graph = f'<node id="a"/><node id="b"/><edge id="e0" source="a" target="b">{arrows}</edge>'
    key = '<key for="edge" id="k" yfiles.type="edgegraphics"/>'
    return GRAPHML.format(YED, f'{key}<graph edgedefault="directed">{graph}</graph>')


@pytest.mark.parametrize("graph_format", [None, "edges", "adjlist"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c ring\np edge 5 4\ne 1 2\ne 2 3\ne 3 4\ne 4 1\n", RING + " 5"),
        ("p sp 2 2\na 1 2 9\na 2 1 9\n", "1-2"),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n4 4 4\n2 1\n3 2\n4 3\n4 1", RING),
        ("% sym unweighted\n% 4 5 5\n" + ROWS, RING + " 5"),
        ("% bip unweighted\n% 3 2 3\n1 1\n1 2\n2 1\n", "1-r1 1-r2 2-r1 r3"),
        ("# Undirected graph\n# Nodes: 4 Edges: 4\n# FromNodeId\tToNodeId\n" + ROWS.replace(" ", "\t"), RING),
        ("% ring\n*Vertices 4\n*Arcs\n*Edges\n" + ROWS, RING),
        ('*Vertices 3\n1 "a b"\n2 O\'Neil\n3 c\n*Arcs\n1 2\n2 1\n*Edges\n2 3\n', "O'Neil-a b O'Neil-c"),
        ("type octile\nheight 2\nwidth 2\nmap\n.@\n..\n", "(0, 0)-(0, 1) (0, 1)-(1, 1)"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n", "0-1 0-3 1-2 2-3"),
        (",a,b,c\nc,,1,\na,,1,\nb,1,,1\n", "a-b b-c"),
        ("My rooms\nsep=,\n,A,B,C\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "a-b b-c"),
        ("4\n4\n" + ROWS, RING),
        ("5 4\n1\n2\n3\n4\n5\n" + ROWS.replace("\n", " Tram\n"), RING + " 5"),
        ("from,to\nhall,Gate # 1\n#2,hall\n#2,F1: lab\n", "#2-F1: lab #2-hall Gate # 1-hall"),
        ("foyer F1:lab\nfoyer F1:den\nF1:lab yard\n", "F1:den-foyer F1:lab-foyer F1:lab-yard"),
        ("desk #1\n#1 #2\n#2 hall\n# hall\n#written today\n", "#1-#2 #1-desk #2-hall"),
        ("hall,living room\nliving room,den\n", "den-living room hall-living room"),
        ('"a b" c {}\nc d\n', "a b-c c-d"),
        ("1 2\n#2 3\n2 4\n3 4\n", "1-2 2-4 3-4"),
        (
            'graph [ node [ id 0 name "a" ] node [ id 1 name "b" ]' + " edge [ source 0 target 1 ]" * 2 + "]",
            "a-b",
        ),
        (graphml("label", "231"), "1-3 2-3"),
        (graphml("name", "abc"), "a-b b-c"),
        (graphml("label", "aab"), "0-1 1-2"),
        (yed("none", "none"), "a-b"),
    ],
)
def test_text_with_one_reading_gives_it_whatever_the_option(read, text, expected, graph_format):
    assert spelled(read(text, graph_format=graph_format)) == expected


@pytest.mark.parametrize("graph_format", [None, "adjlist"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4 5\n" + ROWS + "1 3\n", "line 1: .*could be an edge, or count the 4 nodes and 5 edges"),
        ("5 4\n" + ROWS + "1 3\n", "line 1: .*count what is below"),
        ("4 4 4\n" + ROWS, "line 1: .*count what is below"),
        (",a,b,c\na,0,1,0\nb,1,0,x\nc,0,1,0\n", "line 3: .*in a matrix, not 'x'"),
        ("0 1 1\n1 0 1\n1 1 0\n0 0 1\n0 1 1\n", "line 1: .*a square matrix"),
        ("4 5\n2 3 4\n1 3\n1 2 4\n1 3\n", "METIS"),
        ("# Directed graph\n" + ROWS, "line 2: .*directed.*one_way"),
        ("% asym unweighted\n" + ROWS, "line 2: .*directed.*one_way"),
        ("# Nodes: 4 Edges: 9\n" + ROWS, "line 1: declares 9 edges, but 4"),
        ("p edge 3 2\ne 1 2\ne 3 4\n", "line 1: declares 3 nodes"),
        ("p edge 99999999999 1\ne 1 2\n", "the limit"),
        ("type octile\nheight 2\nwidth 2\nmap\n..\n.\n", "line 6: expected a row of 2"),
        ("*Vertices 2\n1 a\n2 a\n*Edges\n1 2\n", "its own name"),
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", "line 2: .*Edgeslist is not read"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "square"),
        ("graph G {\n a -- b\n}\n", "format is not read; .*GraphML"),
        ('<?xml version="1.0"?>\n<osm version="0.6"></osm>', "has no ways"),
        ('{"type": "FeatureCollection", "features": []}', "has no lines"),
        (GRAPHML.format("", "<graph ></graph>" * 2), "several graphs"),
        (yed("standard", "none"), "from b to a is directed"),
        ("1: 2\n2: 1 and 3\n3: 2\n", "line 2: 'and' has no line of its own"),
        ("hall: den\nden: hall, pantry\npantry: dne\n", "line 3: 'dne' has no line of its own"),
        ("hall: den\nden: none\n", "line 2: 'none'"),
        ("1 2 3\n2: 1 3\n3: 1 2\n", "line 1: expected a node, a colon"),
        ("hall Gate # 1\nhall Gate # 2\n", "line 1: .*comment or in a name"),
        ("hall den\n#7 hall\n", "line 2: .*could be a comment"),
        ("from,to\n#upstairs, left\na,b\n", "line 2: .*could be a comment"),
        ("1,2\nfrom,to\n2,3\n", "line 1: names a node"),
        ("source,target\nhall,target\n", "line 1: .*a header or an edge"),
    ],
)
def test_a_refusal_names_its_cause(read, text, message, graph_format):
    with pytest.raises(InputError, match=message):
        read(text, graph_format=graph_format)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right\na,b\nb,c\nc,a\n", "line 1: .*a heading or an edge"),
        ("a,b c\nd a,b\n", "line 1: .*cut at ',' or at the space"),
    ],
)
def test_bare_rows_with_two_readings_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("4 5\n" + ROWS + "1 3\n", {"counted": "1-2 1-3 1-4 2-3 3-4"}),
        ("1 2 4\n3 2 4\n", {"edges": "1-2 2-3", "adjlist": RING}),
        ("1 2 9\n1 4 9\n", {"edges": "1-2 1-4"}),
        ("1 2 Tram\n2 3 Boat\n", {"edges": "1-2 2-3"}),
        ("1 2 4\n2 3\n3 4\n", {"adjlist": RING}),
        ("a:b c\nd:e c\n", {"adjlist": "a-b a-c c-d d-e", "edges": "a:b-c c-d:e"}),
        ("living room hall\nliving room den\n", {}),
    ],
)
def test_a_hint_is_given_only_for_a_reading_that_fits(read, text, readings):
    with pytest.raises(InputError) as refusal:
        read(text)
    offered = re.findall(r"graph_format='(\w+)'", str(refusal.value))
    assert {form: spelled(read(text, graph_format=form)) for form in offered} == readings


@pytest.mark.parametrize(
    ("text", "forced", "hint"),
    [
        ("1 2 4\n2 3\n3 4\n", "edges", "adjlist"),
        ("1 2 4\n2 1 3\n3 2 4\n4 1 3\n", "edges", "adjlist"),
        ("1 2 3\n2 3 9\n3 4 9\n1 4 9\n", "adjlist", "edges"),
    ],
)
def test_the_option_cannot_impose_a_reading_that_does_not_fit(read, text, forced, hint):
    with pytest.raises(InputError, match=f"line 1: .*graph_format='{hint}'"):
        read(text, graph_format=forced)
    assert spelled(read(text, graph_format=hint)) == RING


@pytest.mark.parametrize(
    "text", ["node,neighbours\n1,2,3,4\n2,3,4\n3,4\n", "1:2 3 4\n2:1 3 4\n3:1 2 4\n4:1 2 3\n"]
)
def test_lists_that_show_what_they_are_stay_lists(read, text):
    assert spelled(read(text, graph_format="edges")) == "1-2 1-3 1-4 2-3 2-4 3-4"
