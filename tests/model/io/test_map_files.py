"""Lengths, directions, shapes and coordinates, from files and from networkx."""

import datetime
import logging

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely

from experiments.cli.console import with_flags
from model.errors import InputError
from model.io.graph_files import read_graph
from model.io.tables import Layout, as_table
from model.maps.plane import Plane

pytestmark = pytest.mark.filterwarnings("ignore")

BEND = [(10.0, 50.0), (10.0005, 50.0004), (10.001, 50.0)]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **options):
        (tmp_path / "g.csv").write_text(text)
        return read_graph(tmp_path / "g.csv", **options)

    return write_and_read


def roads(graph):
    ends, length, one_way, *_ = graph.roads
    lengths = [None] * len(ends) if length is None else length.round(1).tolist()
    return [
        (f"{graph.labels[a]}{'>' if arrow else '-'}{graph.labels[b]}", metres)
        for (a, b), metres, arrow in zip(ends, lengths, one_way, strict=True)
    ]


def streets():
    """As OSMnx makes them: a road and a bent one beside it, a loop, and a one-way street."""
    graph = nx.MultiDiGraph(crs="epsg:4326")
    graph.add_nodes_from(
        [(1, {"x": 10.0, "y": 50.0}), (2, {"x": 10.001, "y": 50.0}), (3, {"x": 10.0, "y": 50.001})]
    )
    for way in (1, -1):
        graph.add_edge(*(1, 2)[::way], length=71.5 + way / 1000, oneway=False, name="High Street")
        graph.add_edge(*(1, 2)[::way], length=114.0, oneway=False, geometry=shapely.LineString(BEND[::way]))
        graph.add_edge(2, 2, length=40.0, oneway=False)
    graph.add_edge(3, 1, length=111.0, oneway=True, name=["Queen's Walk", "Mill Lane"])
    return graph


@pytest.fixture(params=["networkx", "graphml"])
def town(request, tmp_path):
    graph = streets()
    if request.param == "networkx":
        return graph
    for *_, data in [*graph.nodes(data=True), *graph.edges(data=True)]:
        data.update({key: str(value) for key, value in data.items()})
    nx.write_graphml(graph, tmp_path / "town.graphml")
    return tmp_path / "town.graphml"


def test_a_street_map_keeps_each_road_once(town):
    graph = read_graph(town, one_way="follow")
    assert graph.roads.name.tolist() == ["High Street", "", "Mill Lane / Queen's Walk", ""]
    assert roads(graph) == [("1-2", 71.5), ("1-2", 114), ("3>1", 111), ("2-2", 40)]
    assert graph.roads.geometry.start.tolist() == [0, 0, 3, 3, 3]
    assert list(map(tuple, graph.roads.geometry.points)) == BEND
    assert graph.coordinates.xy.tolist() == [[10, 50], [10.001, 50], [10, 50.001]]
    assert graph.coordinates.degrees


def test_one_way_streets_need_a_choice(town):
    with pytest.raises(InputError, match=r"from 3 to 1 is directed.*one_way='follow'"):
        read_graph(town)
    for source in (town, read_graph(town, one_way="follow")):
        graph = read_graph(source, one_way="ignore", ignore_lengths=True)
        assert graph.roads.length is None
        assert not graph.roads.one_way.any()
        assert graph.edges.tolist() == [[0, 1], [0, 2]]


def test_a_directed_graph_with_every_reverse_is_undirected():
    graph = nx.MultiDiGraph([(1, 2), (1, 2), (2, 1), (2, 2)])
    assert not read_graph(graph).roads.one_way.any()


def test_opposite_edges_of_different_lengths_are_two_roads():
    graph = nx.DiGraph([(1, 2, {"length": 100}), (2, 1, {"length": 300})])
    assert roads(read_graph(graph, one_way="follow")) == [("1>2", 100), ("2>1", 300)]


def test_an_undirected_networkx_graph_cannot_say_which_way():
    with pytest.raises(InputError, match="does not keep which way"):
        read_graph(nx.Graph([(1, 2, {"oneway": True})]), one_way="follow")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("from,to,length,oneway\na,b,12.5,no\nb,a,12.5,\nc,b,1250,yes\n", {}),
        ('from,to,length,oneway\na,b,12.5,no\nc,b,"1,250.00",yes\n', {}),
        ("Length;U;V;One way\n12,5;a;b;0\n1250;b;c;-1\n", {}),
        ("Source,Target,Type,metres\na,b,Undirected,12.5\nc,b,Directed,1.25E+03\n", {"length": "Metres"}),
        ("# Directed graph\na b 12.5\nb a 12.5\nc b 1250\n", {"length": "weight", "graph_format": "edges"}),
        ("# directed\na b {'length': 12.5}\nb a {'length': 12.5}\nc b {'length': np.float64(1250)}\n", {}),
    ],
)
def test_tables_give_lengths_and_directions(read, text, options):
    assert roads(read(text, one_way="follow", **options)) == [("a-b", 12.5), ("c>b", 1250)]


def test_a_table_lists_a_loop_from_both_ends_as_it_does_any_road(read):
    text = "u,v,length\na,b,10\nb,a,10\nb,b,50\nb,b,50\n"
    assert roads(read(text)) == [("a-b", 10), ("b-b", 50)]
    twins = nx.MultiGraph([("a", "a", {"length": 50})] * 2)
    assert roads(read_graph(twins)) == [("a-a", 50)] * 2


@pytest.mark.parametrize(("length", "degrees"), [(111, True), (1, False)])
def test_lengths_show_whether_x_and_y_are_degrees(length, degrees):
    graph = nx.Graph([("a", "b", {"length": length})])
    graph.add_nodes_from([("a", {"x": 3, "y": 54}), ("b", {"x": 3, "y": 54.001})])
    assert read_graph(graph).coordinates.degrees == degrees


@pytest.mark.parametrize(
    ("length", "unit", "how"),
    [(0.06916, "mi", "1,609 times too short"), (365.2, "ft", "3.28 times too long")],
)
def test_lengths_that_contradict_the_coordinates_need_their_unit(read, length, unit, how):
    text = f"from_node_id,to_node_id,length\na,b,{length}"
    nodes = {"node_id": ["a", "b"], "x_coord": [3, 3], "y_coord": [54, 54.001]}
    with pytest.raises(InputError, match=f"{how}.*length_unit='{unit}'"):
        read(text, nodes_file=nodes, crs="EPSG:4326")
    assert roads(read(text, nodes_file=nodes, crs="EPSG:4326", length_unit=unit)) == [("a-b", 111.3)]
    assert read(text, nodes_file=nodes, crs="EPSG:4326", length_unit="m").roads.length == length


@pytest.mark.parametrize(
    ("crs", "xy", "lon_lat"),
    [
        ("EPSG:4301", (138.002, 36), (137.9989, 36.00316)),
        (
            "{'datum': 'WGS84', 'proj': 'utm', 'zone': 33, 'units': 'm'}",
            (400_000, 5_600_000),
            (13.58866, 50.54338),
        ),
        ("epsg:4326", (190, 10), (-170, 10)),
    ],
)
def test_every_system_is_brought_to_wgs_84(crs, xy, lon_lat):
    graph = nx.Graph([(1, 2)], crs=crs)
    graph.add_nodes_from([(1, {"x": xy[0], "y": xy[1]}), (2, {"x": xy[0], "y": xy[1] + 0.1})])
    assert Plane(read_graph(graph)).lon_lat(np.array([xy]))[0] == pytest.approx(lon_lat, abs=1e-5)
    with pytest.raises(InputError, match="names its own crs"):
        read_graph(graph, crs="EPSG:3857")


def test_from_and_to_give_a_street_its_direction_unless_they_contradict_u_and_v(read):
    text = "u,v,oneway,length,from,to\n1,2,True,200,2,1\n2,3,False,200,2,3\n"
    assert roads(read(text, one_way="follow")) == [("2>1", 200), ("2-3", 200)]
    with pytest.raises(InputError, match=r"line 3: .*u,v and from,to that disagree"):
        read(text.replace("200,2,3", "200,1,3"), one_way="follow")


def test_a_road_whose_two_lengths_are_10_cm_apart_is_one(read):
    assert roads(read("u,v,length\na,b,304.2\nb,a,304.3\n")) == [("a-b", 304.2)]


def test_arrows_are_one_way(read):
    assert roads(read("a -- b\nc -> b\n", one_way="follow")) == [("a-b", None), ("c>b", None)]


@pytest.mark.parametrize("cell", ["-3", "", "far", "inf", "1,250", "1.250", "12 km"])
def test_a_bad_length_is_refused_by_its_line(read, cell):
    text = f"from;to;length\na;b;0\n\nb;c;{cell}\n"
    with pytest.raises(InputError, match=r"line 4: the edge from b to c has .*length"):
        read(text)
    assert len(read(text, ignore_lengths=True).edges) == 2


def test_a_column_shows_which_mark_is_decimal(read):
    with pytest.raises(InputError, match=r"line 2: .*'1,400', which could be thousands"):
        read('from,to,length\na,b,"1,400"\nb,c,"1,250.5"\n')
    for text in "a;b;1,400\nb;c;12,5", "a;b;1.400\nb;c;12.5", "a,b,1.400\nb,c,12.5":
        header = "from,to,length\n".replace(",", text[1])
        assert roads(read(header + text)) == [("a-b", 1.4), ("b-c", 12.5)]
    assert roads(read("from,to,length\na,b,141.421\nb,c,100")) == [("a-b", 141.4), ("b-c", 100)]


def test_degrees_have_no_thousands_but_metres_may(read, tmp_path):
    (tmp_path / "nodes.csv").write_text("node;lon;lat\na;10,001;50,003\nb;10,002;50,004")
    places = read("a b", nodes_file=tmp_path / "nodes.csv").coordinates.xy
    assert places.tolist() == [[10.001, 50.003], [10.002, 50.004]]
    (tmp_path / "nodes.csv").write_text("node;x;y\na;950;0\nb;1.120;0")
    with pytest.raises(InputError, match="line 3: expected a number for each coordinate"):
        read("a b", nodes_file=tmp_path / "nodes.csv")


def test_a_missing_length_in_networkx_names_its_edge():
    with pytest.raises(InputError, match="from 2 to 3 has no length"):
        read_graph(nx.Graph([(1, 2, {"length": 5}), (2, 3)]))


def test_dropped_columns_are_named(read):
    with pytest.warns(UserWarning, match="column minutes is ignored.*length='minutes'"):
        read("from,to,minutes\na,b,3\n")
    with pytest.raises(InputError, match=r"no 'metres'.*minutes"):
        read("from,to,minutes\na,b,3\n", length="metres")


@pytest.mark.parametrize(("crs", "degrees"), [(None, False), ("EPSG:32633", False), ("EPSG:4258", True)])
def test_x_and_y_are_degrees_only_if_the_crs_says_so(crs, degrees):
    graph = streets()
    graph.graph["crs"] = crs
    assert read_graph(graph, one_way="ignore", ignore_lengths=True).coordinates[1:] == (degrees, crs)


def test_a_nodes_file_places_the_nodes(read, tmp_path):
    (tmp_path / "n.csv").write_text(
        "ID;Latitude;Longitude;Name;Zone\n2;50,1;10,2;b;1\n1;50,3;10,4;a;1\n9;0;0;z;2\n"
    )
    for text in ("1,2", "a,b"):
        with pytest.warns(UserWarning, match="line 4: not a node"):
            coordinates = read(text, nodes_file=tmp_path / "n.csv").coordinates
        assert (coordinates.xy.tolist(), coordinates.degrees) == ([[10.4, 50.3], [10.2, 50.1]], True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,x,y\na,0,0\n", "no row places node b"),
        ("node,x,y\na,0,0\nb,1,\n", "line 3: expected a number"),
        ("node,x,y\na,0,0\nb,1,1\na,2,2\n", "line 4: an earlier row"),
        ("node,lon,lat\na,0,0\nb,1,120\n", "line 3: .*expected degrees"),
        ("node,east,north\na,0,0\n", "expected the header"),
    ],
)
def test_a_bad_nodes_file_is_refused(read, tmp_path, text, message):
    (tmp_path / "n.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read("a,b", nodes_file=tmp_path / "n.csv")


def test_one_workbook_may_hold_edges_nodes_and_a_log(tmp_path):
    path = tmp_path / "search.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"node": ["a", "b"], "x": [0, 3], "y": [0, 4]}).to_excel(book, sheet_name="nodes")
        pd.DataFrame({"from": ["a"], "to": ["b"], "length": [5.5]}).to_excel(
            book, sheet_name="edges", startrow=2
        )
        looks = {"time": [datetime.datetime(2024, 3, 5, 9, 30)], "note": ["cold,\nwet"], "found": [False]}
        pd.DataFrame(looks).to_excel(book, sheet_name="log", index=False, startrow=3)
    with pytest.warns(UserWarning, match="sheet '(edges|nodes)' is read"):
        graph = read_graph(path, nodes_file=path)
    assert (roads(graph), graph.coordinates.xy.tolist()) == ([("a-b", 5.5)], [[0, 0], [3, 4]])
    log = as_table(path, Layout("the log", {"time": [], "found": []}, ["time"]))
    assert [log.columns["time"][0], log.columns["found"][0], log.places.of(0)] == [
        "2024-03-05 09:30:00",
        "False",
        "line 5",
    ]


def test_a_workbook_that_is_damaged_or_has_two_such_sheets_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("more")):
        sheet.append(["from", "to"])
    book.save(tmp_path / "g.xlsx")
    with pytest.raises(InputError, match="'Sheet' or 'more'"):
        read_graph(tmp_path / "g.xlsx")
    (tmp_path / "g.xlsx").write_text("from,to")
    with pytest.raises(InputError, match="Excel workbook"):
        read_graph(tmp_path / "g.xlsx")


def test_the_size_of_what_was_read_is_logged(read, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("pursuit"), "propagate", True)
    with caplog.at_level(logging.INFO, "pursuit"):
        read("a,b\nb,a\nb,c\n")
    assert caplog.messages[-1].endswith("g.csv: read 3 nodes and 2 edges")


def test_commands_spell_keywords_as_flags():
    message = "`one_way='follow'`, `ignore_lengths=True`, `length='in m'` or `length=`"
    assert with_flags(message) == "--one-way follow, --ignore-lengths, --length 'in m' or --length"
