import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr

from model.core.matrices import as_matrix
from model.errors import InputError
from model.io.graph_files import read_graph
from model.io.matrices import read_moves
from model.maps.map import Map

GRAPH = read_graph(nx.path_graph("abc"))
MATRIX = np.array([[0.25, 0.75, 0], [0, 0, 1], [0.5, 0, 0.5]])
LABELLED = xr.DataArray(MATRIX, {"source": list("abc"), "destination": list("abc")})
DIGRAPH = nx.from_pandas_adjacency(LABELLED.to_pandas(), nx.DiGraph)


def read(tmp_path, rows):
    (tmp_path / "t.csv").write_text("From;To;Probability\n" + rows.replace(" ", "\n"))
    return as_matrix(read_moves(tmp_path / "t.csv", GRAPH))


@pytest.mark.parametrize(
    "source",
    [
        MATRIX,
        MATRIX.tolist(),
        scipy.sparse.csc_array(MATRIX),
        LABELLED[::-1].T,
        LABELLED.to_pandas()[["c", "a", "b"]],
        DIGRAPH,
        pd.DataFrame(DIGRAPH.edges(data="weight"), columns=["from", "to", "probability"]),
    ],
)
def test_every_form_gives_the_same_matrix(source):
    assert (as_matrix(read_moves(source, GRAPH)) == MATRIX).all()


def test_probabilities_may_be_written_in_any_usual_way(tmp_path):
    assert (read(tmp_path, "a;a;1/4 a;b;75% b;c;1 c;a;0,5 c;c;5e-1 c;b;0") == MATRIX).all()
    thirds = read(tmp_path, "a;a;0.33333 a;b;0.33333 a;c;0.33333 b;b;1 c;c;1")
    assert thirds[0] == pytest.approx(1 / 3, abs=1e-15)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a;a;1 b;a;0.5 c;c;1 b;b;0.4", ", line 3: the probabilities from node b sum to 0.9;"),
        ("a;a;1 b;b;1", ": no move leaves node c"),
        ("a;a;0.5 a;a;0.5", ", line 3: repeats"),
        ("a;a;-0.5 a;b;1.5", ", line 2: the probability from a to a is -0.5"),
        ("a;a;nan", ", line 2: the probability"),
        ("a;z;1", ", line 2: the to node 'z'"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, rows, message):
    with pytest.raises(InputError, match=rf"t\.csv{message}"):
        read(tmp_path, rows)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (MATRIX.T, "sum to 0.75"),
        (np.eye(2), "shape"),
        (nx.Graph(DIGRAPH), "directed"),
        (object(), "matrix of numbers"),
    ],
)
def test_a_bad_matrix_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_moves(source, GRAPH)


@pytest.mark.parametrize(
    "text",
    [
        LABELLED.to_pandas().to_csv(),
        LABELLED.to_pandas().to_csv(index=False),
        "Moves\n\n" + LABELLED[::-1].to_pandas().rename_axis(None).to_csv(sep=";", decimal=","),
        '"a" "b" "c"\n"a" 0.25 0.75 0\n"b" 0 0 1\n"c" 0.5 0 0.5\n',  # R's write.table
        "from/to,C,A,B\na,,25%,75%\nb,1,,\nc,1/2,1/2,\n",
    ],
)
def test_a_square_table_gives_the_same_matrix(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert (as_matrix(read_moves(tmp_path / "t.csv", GRAPH)) == MATRIX).all()


def test_columns_may_have_the_names_that_r_makes(tmp_path):
    (tmp_path / "t.csv").write_text('"","X1","living.room"\n"1",0.25,0.75\n"living room",1,0\n')
    moves = read_moves(tmp_path / "t.csv", Map([1, "living room"], [0, 1]))
    assert as_matrix(moves).tolist() == [[0.25, 0.75], [1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LABELLED.T.to_pandas().to_csv(), "line 2: the probabilities from node a sum to 0.75"),
        (",a,b,z\na,1,0,0\nb,1,0,0\nc,1,0,0", "line 1: the column 'z' is not in the graph"),
        (",a,b,c\na,1,0,0\nb,1,0,0", "line 1: .*a row for each"),
        (",a,b,c\na,1,0,0\na,1,0,0\nc,1,0,0", "line 3: expected one row for each node"),
        (",a,b,c\na,1,0,0\nb,1,x,0\nc,1,0,0", "line 3: expected a probability, not 'x'"),
        ("a,b,1\nb,c,1\nc,a,1", "line 1: "),
    ],
)
def test_a_bad_square_table_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_moves(tmp_path / "t.csv", GRAPH)


def test_parallel_edges_add_up():
    halves = [(a, b, weight / 2) for a, b, weight in DIGRAPH.edges(data="weight")]
    doubled = nx.MultiDiGraph()
    doubled.add_weighted_edges_from(halves * 2)
    moves = read_moves(doubled, GRAPH)
    assert moves.probability.tolist() == MATRIX[MATRIX > 0].tolist()
