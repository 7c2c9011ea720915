import json
from pathlib import Path

import pytest

HEADER = "searcher,round,node\n"


@pytest.fixture
def search(pursuit):
    """On a path a-b-c-d, for a still target that is on a, c or d."""

    def run(*options, routes=None):
        Path("graph.txt").write_text("a b\nb c\nc d\n")
        Path("start.csv").write_text("node,probability\na,0.4\nc,0.25\nd,0.35\n")
        if routes is not None:
            Path("own.csv").write_text(HEADER + routes.replace(" ", "\n"))
            options += ("--routes", "own.csv")
        return pursuit(
            "search", "graph.txt", "--transition", "still", "--start", "start.csv", "--rounds", 2, *options
        )

    return run


def test_json_holds_the_plan_worked_by_hand(search):
    document = json.loads(search("--searchers", "b", "--json", routes="Ann,1,a Ann,2,b").out)
    assert document["routes"] == [["b", "c", "d"]]
    assert document["found"] == pytest.approx([0.25, 0.6])
    assert document["value"] == document["upper_bound"] == pytest.approx(0.6)
    assert document["optimal"] is True
    assert document["given"]["found"] == pytest.approx([0.4, 0.4])


def test_the_summary_says_what_each_searcher_adds(search):
    out = search(
        "--searchers", "a,c", "--discount", 0.5, "--out", "plan.png", routes="0,1,b 0,2,b 1,1,c 1,2,c"
    ).out
    assert ["2", "a", "c", "100.00%", "25.00%"] in [
        line.split() for line in out.replace(" b ", " a ").splitlines()
    ]
    assert "adds to those before it: 40.00%, 60.00%" in out
    assert "With your routes, the chance of a find is 25.00%, worth 0.1250." in out
    assert "worth 0.4375 at a discount of 0.5. This plan is proved optimal." in out


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ("1,1,c 1,2,a", "line 3: searcher 1 cannot go from node c to node a in round 2"),
        ("1,0,a 1,1,a 1,2,a", "line 2: searcher 1 starts on node a; expected b"),
        ("1,1,c", "no row for round 2"),
        ("1,1,c 1,1,b", "line 3: repeats"),
        ("1,1,c 1,3,c", "line 3: expected a round from 0 to 2"),
        ("1,1,c 1,2,z", "line 3: the node 'z' is not in the graph"),
        ("1,1,c 2,1,c", "routes for 2 searcher(s); expected 1"),
    ],
)
def test_bad_routes_get_one_message_and_nothing_is_written(search, routes, message):
    outcome = search("--searchers", "b", "--out", "plan.nc", routes=routes)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert not Path("plan.nc").exists()


def test_a_label_may_hold_a_comma(pursuit):
    Path("graph.csv").write_text('source,target\n"mill, old",gate\ngate,pond\n')
    options = ["--searchers", "mill, old", "--searchers", "gate,pond", "--rounds", 1, "--json"]
    routes = json.loads(pursuit("search", "graph.csv", *options).out)["routes"]
    assert [route[0] for route in routes] == ["mill, old", "gate", "pond"]


def test_two_places_need_two_options(pursuit):
    Path("graph.csv").write_text("source,target\ngate,pond\n")
    outcome = pursuit("search", "graph.csv", "--searchers", "54.1,2.9,54.2,3.0", "--rounds", 1)
    assert outcome.status == 2 and "repeat --searchers for each LAT,LON" in outcome.err


def test_whole_numbers_are_coordinates_unless_the_nodes_are_numbered(pursuit):
    def start(near, far, place):
        Path("graph.csv").write_text(f"source,target\n{near},{far}\n")
        Path("nodes.csv").write_text(f"node,x,y\n{near},0,0\n{far},50,30\n")
        options = ["--nodes-file", "nodes.csv", "--searchers", place, "--rounds", 1, "--json"]
        outcome = pursuit("search", "graph.csv", *options)
        return outcome.err if outcome.status else [route[0] for route in json.loads(outcome.out)["routes"]]

    assert start("a", "b", "50,30") == ["b"]
    assert start(1, 2, "50.0,30") == ["2"]
    assert "node '50' is not in the graph" in start(1, 2, "50,30")


def test_a_search_past_midnight_invents_no_date(search):
    out = search("--searchers", "b", "--since", "23:55", "--round-length", "5min", "--out", "plan.csv").out
    assert "day 2 00:05" in out
    times = [row.split(",")[-1] for row in Path("plan.csv").read_text().splitlines()]
    assert times == ["time", "23:55", "day 2 00:00", "day 2 00:05"]
