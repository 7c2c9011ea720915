import networkx as nx
import pytest

from model.core.nodes import whole_number
from model.errors import InputError
from model.io.graph_files import read_graph
from model.io.node_values import read_node_values
from model.maps.space import MapSpace

GRAPH = read_graph(nx.path_graph("abc"))


def read(tmp_path, text):
    (tmp_path / "n.csv").write_text(text)
    return read_node_values(tmp_path / "n.csv", MapSpace(GRAPH), "false_negative")


def test_values_are_read_as_people_write_them(tmp_path):
    positions, values = read(tmp_path, "Misses\nNode;False negative\nC;0,25\na;10%\n")
    assert (positions.tolist(), values.tolist()) == ([2, 0], [0.25, 0.1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,0.2", "repeats"),
        ("z,0.2", "not in the graph"),
        ("b,", "a probability"),
        ("b,2", "0 to 1"),
        (",1", "a node"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read(tmp_path, f"node,false_negative\na,0.1\n{row}\n")


def test_whole_numbers_as_programs_write_them():
    assert [whole_number(text) for text in ("1E+00", "1e+05", "1,20E+01", "7.000000", 7.0)] == [
        1,
        10**5,
        12,
        7,
        7,
    ]
    assert {whole_number(text) for text in ("1.5E+00", "2E1", "1.000", "9E+19", "")} == {None}
