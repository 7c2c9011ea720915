import io
import tracemalloc

import networkx as nx
import pandas as pd
import pytest

from model.errors import InputError
from model.io.graph_files import read_graph
from model.io.logs import read_log
from model.maps.space import MapSpace

GRAPH = read_graph(nx.cycle_graph(range(1, 31)))
HEADER = "round,agent,survey,found\n"
CLEAN = HEADER + "1,4,17,no\n2,5,22,no\n2,5,23,yes\n4,6,,\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, graph=GRAPH):
        (tmp_path / "log.csv").write_bytes(text.encode())
        return read_log(tmp_path / "log.csv", MapSpace(graph))

    return write_and_read


def assert_clean(log):
    assert log.rounds.tolist() == [1, 2, 3, 4]
    assert (log.agent_at(range(4)) + 1).tolist() == [4, 5, 5, 6]
    assert log.surveys.step.tolist() == [0, 1, 1]
    assert (log.surveys.node + 1).tolist() == [17, 22, 23]
    assert log.surveys.report.tolist() == [False, False, True]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
        "sep=;\nRound one of the search\n;;;\n" + CLEAN.replace(",", ";") + ";;;\n",
        CLEAN.replace(",", "\t").replace("no", "FALSE").replace("yes", "TRUE"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , ").replace("no", "0.0").replace("yes", "1"),
        HEADER + "1.0,4.0,17.0,n\n\n# lunch\n2,05,22,N\n" + HEADER + "2,,23,y\n4,6,NA,-",
        ',Found?,survey,notes,Observer,round\n0,no,17,"cold,\nwet",4,1\n1,no,22,,5,2\n2,yes,23,,5,2\n3,,,,6,4\n',
    ],
)
def test_a_log_as_people_save_it_reads_like_a_clean_one(read, text):
    assert_clean(read(text))


def test_data_frames_read_the_same_whatever_their_types():
    frame = pd.read_csv(io.StringIO(CLEAN + ",,,\n"))
    for variant in (
        frame,
        frame.convert_dtypes(),
        frame[:4].astype(str),
        frame.set_index("round"),
        frame.to_dict("list"),
    ):
        assert_clean(read_log(variant, MapSpace(GRAPH)))


def test_a_label_beats_any_other_reading_of_it(read):
    graph = read_graph(nx.path_graph(["NA", "a", "A", "07", "7", (0, 1), "Hall"]))
    log = read('round,survey,found\n1,NA,no\n1,A,no\n1,7,no\n1,"(0, 1)",no\n1,hall,no', graph)
    assert log.surveys.node.tolist() == [0, 2, 4, 5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,4,17,no\n\n2,5,99,no", "line 4: the survey node '99' is not in the graph"),
        (HEADER + "2,4,,\n1,4,,", "line 3: round 1 comes after round 2"),
        (HEADER + "1,4,,\n1,5,,", "line 3: line 2 has another observer node"),
        (HEADER + "1,,,\n2,5,,", "line 2: expected the observer's node"),
        (HEADER + "1.5,4,,", "line 2: expected a whole number"),
        (HEADER + "1,4,,\n" + "9" * 30 + ",4,,", "line 3: expected a whole number"),
        (HEADER + "1,4,,\n9999999999,4,,", "line 3: .*at most 20,000,000 rounds"),
        (HEADER + "1,4,17,maybe", "line 2: expected yes, no, clue or caught"),
        (HEADER + "1,4,17,", "line 2: a survey with no report"),
        (HEADER + "1,4,,yes", "line 2: a report with no survey"),
        (HEADER + "1,4,,caught\n2,4,,", "line 2: only the last row"),
        (HEADER + "1,4,,\n2,4,9,caught", "line 3: caught means"),
        ("round,survey,found\n1,,caught", "line 2: caught means"),
        (HEADER + "1,4,17,no,5", "line 2: has 5 cells"),
        (HEADER[:-1] + ',note\n1,4,17,no,"open\n2,4,17,no,\n', "line 2: .*quotation mark"),
        ("round,agnet,survey,found\n1,4,17,no", "line 1: unknown column 'agnet'"),
        ("round,agent,agent\n1,4,4", "line 1: two columns"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=rf"log\.csv, {message}"):
        read(text)


def test_every_ignored_column_is_named():
    graph = read_graph(nx.path_graph(3))
    log = {"round": [1], "team": "A", "survey": 1, "found": "no", "dog": "no"}
    with pytest.warns(UserWarning, match="'team', 'dog' are ignored.*false_negative"):
        read_log(log, MapSpace(graph))
    with pytest.raises(InputError, match="call it range, and give it in metres"):
        read_log({"round": [1], "range (ft)": 300}, MapSpace(graph))


def test_empty_rounds_take_no_memory_in_a_log():
    tracemalloc.start()
    log = read_log({"round": [1, 20_000_000], "agent": [1, 3]}, MapSpace(GRAPH))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
    assert log.agent_at([0, 19_999_998, 19_999_999]).tolist() == [0, 0, 2]
