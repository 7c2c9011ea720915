import json
from itertools import pairwise
from pathlib import Path

import gpxpy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments import search
from inference import track
from model.description import Model
from model.errors import InputError
from tests.strategies import connected_graphs, walk_matrix

EXAMPLES = Path(__file__).parents[3] / "examples"
TOWN = [EXAMPLES / "town.graphml", "--start", 122, "--since", "2026-05-09 14:00", "--round-length", "2min"]
TOWN += ["--speed", 2, "--range", 20, "--false-negative", 0.3]
TEAM = ["--searchers", "122", "--searchers", "54.0018,3.0045", "--rounds", 8, "--budget", 50]


def straight_road(metres):
    return nx.Graph([("west", "east", {"length": metres})])


@settings(max_examples=30)
@given(connected_graphs(3, 6), st.integers(0, 10**6), st.sampled_from([0, 45]))
def test_steps_along_roads_equal_brute_force(graph, seed, sight):
    """Two searchers of different speeds, who look along the whole of their shortest ways."""
    rng, matrix, reaches = np.random.default_rng(seed), walk_matrix(graph), (100, 170)
    nx.set_edge_attributes(graph, {edge: rng.uniform(30, 100) for edge in graph.edges}, "length")
    metres, ways = (
        nx.floyd_warshall_numpy(graph, weight="length"),
        dict(nx.shortest_path(graph, weight="length")),
    )

    def best(belief, places, rounds):
        if not rounds:
            return 0.0
        moved, values = belief @ matrix, []
        for first in np.flatnonzero(metres[places[0]] <= reaches[0]):
            for second in np.flatnonzero(metres[places[1]] <= reaches[1]):
                seen = [
                    (metres[ways[a][b]] <= sight).any(axis=0)
                    for a, b in zip(places, (first, second), strict=True)
                ]
                left = moved * 0.7 ** np.sum(seen, axis=0)
                values.append(moved.sum() - left.sum() + best(left, (first, second), rounds - 1))
        return max(values)

    options = {"transition": matrix, "range": sight, "false_negative": 0.7, "round_length": "6min"}
    plan = search.plan(graph, searchers=[0, 0], searcher_speed=[1, 1.7], rounds=2, **options)
    assert plan.attrs["optimal"]
    assert plan.attrs["value"] == pytest.approx(best(plan.belief.values[0], (0, 0), 2), abs=1e-11)
    for searcher, route in enumerate(plan.route.values, 1):
        passed = [node for a, b in pairwise(route.tolist()) for node in ways[a][b][1:] or [b]]
        assert plan.way.values[plan.way_searcher == searcher].tolist() == [0, *passed]


@pytest.mark.parametrize(("rounds", "round_length"), [(6, "1min"), (2, "3min")])
def test_a_searcher_sweeps_a_road_at_its_speed(rounds, round_length):
    options = {"transition": "still", "searcher_speed": 6, "round_length": round_length}
    plan = search.plan(straight_road(2000), searchers=["west"], rounds=rounds, **options)
    assert 0.27 < plan.attrs["value"] <= 0.305


def test_the_chance_on_cut_roads_is_that_of_the_whole_motion():
    """The planner works in substeps. Here the matrix of a whole round is multiplied out."""
    roads = nx.star_graph(3)
    nx.set_edge_attributes(roads, 150, "length")
    model = Model(roads, speed=3, round_length="1min", start=1, false_negative=0.5)
    plan = search.plan(model, searchers=[2], rounds=5, discount=0.9)
    start, destination, probability = model.chain.rows()
    matrix = np.zeros((model.chain.states,) * 2)
    matrix[np.repeat(np.arange(len(matrix)), np.diff(start)), destination] = probability
    unfound, value, position = model.prior(), 0.0, model.graph.position
    for round in range(1, 6):
        way = [plan.route.values[0, round - 1], *plan.way.values[plan.way_round == round]]
        unfound = unfound @ np.linalg.matrix_power(matrix, model.chain.substeps)
        found = 0.5 * unfound * np.isin(model.chain.node, [position[label] for label in way])
        unfound, value = unfound - found, value + 0.9**round * found.sum()
    assert model.chain.substeps > 1
    assert 0 < value == pytest.approx(plan.attrs["value"], abs=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transition": "still"}, "give `searcher_speed=`"),
        ({"speed": 4, "round_length": "1min", "searcher_speed": [4, 5]}, "has 2 speeds"),
        ({"speed": 4, "round_length": "1min", "searcher_speed": -1}, "km/h from 0"),
        ({"speed": 4, "round_length": "1min", "searcher_speed": 0.01}, "could not cross"),
        ({"speed": 4, "round_length": "1min", "moves": nx.DiGraph()}, "ignore_lengths"),
    ],
)
def test_bad_speeds_are_named(options, message):
    with pytest.raises(InputError, match=message):
        search.plan(straight_road(500), searchers=["west"], rounds=3, **options)


@pytest.mark.parametrize(("sight", "most"), [(0, 1.04), (30, 1.1)])
def test_tracking_the_plan_s_own_tracks_gives_its_chance(tmp_path, sight, most):
    """Or a little more: a track covers the nearest road, and its range is as the crow flies."""
    town, walked = EXAMPLES / "town.graphml", tmp_path / "plan.gpx"
    options = {"since": "2026-05-09 14:00", "round_length": "1min", "speed": 4}
    options |= {"range": sight, "false_negative": 0.3}
    plan = search.plan(town, searchers=[122, 138], rounds=10, budget=0, out=walked, **options)
    chance = 1 - np.exp(track(town, None, walked=walked, **options).log_likelihood.item())
    assert 0.99 < chance / plan.attrs["value"] < most


def test_the_files_agree_and_a_team_can_plan_walk_and_plan_again(pursuit):
    outs = [
        word for end in ("nc", "csv", "geojson", "gpx", "png", "html") for word in ("--out", f"plan.{end}")
    ]
    first = pursuit(
        "search", *TOWN, "--until", "2026-05-09 14:10", *TEAM, "--searcher-speed", "3,6", *outs, "--json"
    )
    document, plan, table = (
        json.loads(first.out),
        xr.load_dataset("plan.nc"),
        pd.read_csv("plan.csv", dtype={"node": str}),
    )
    assert table.node.tolist() == plan.route.values.ravel().tolist() == np.ravel(document["stops"]).tolist()
    assert (table.time[0], table.time[8]) == ("2026-05-09 14:10", "2026-05-09 14:26")
    features, tracks = (
        json.loads(Path("plan.geojson").read_text())["features"],
        gpxpy.parse(Path("plan.gpx").read_text()).tracks,
    )
    for searcher, (feature, walk, speed) in enumerate(zip(features, tracks, (3, 6), strict=True), 1):
        points = [[point.longitude, point.latitude] for point in walk.segments[0].points]
        assert feature["geometry"] == {"type": "LineString", "coordinates": points}
        assert all(
            stop in points for stop in table[table.searcher == searcher][["lon", "lat"]].values.tolist()
        )
        assert walk.length_2d() == pytest.approx(feature["properties"]["metres"], rel=0.01)
        assert feature["properties"]["metres"] <= speed * 1000 * 16 / 60 + 1
        assert walk.get_duration() == 16 * 60
    assert Path("plan.png").stat().st_size > 20_000 < Path("plan.html").stat().st_size

    scored = pursuit(
        "search",
        *TOWN,
        "--until",
        "2026-05-09 14:10",
        *TEAM,
        "--searcher-speed",
        "3,6",
        "--routes",
        "plan.csv",
        "--json",
    )
    assert json.loads(scored.out)["given"]["value"] == document["value"]
    assert pursuit("search", *TOWN, "--walked", "plan.gpx", *TEAM, "--out", "next.nc").status == 0
    later = xr.load_dataset("next.nc")
    assert later.time[0] == plan.time[-1]
    assert np.abs(later.belief[0].values - plan.belief[-1].values).sum() / 2 < 0.2


def test_a_road_may_cross_the_180th_meridian():
    road = straight_road(220)
    nx.set_node_attributes(road, {"west": {"lon": 179.999, "lat": 10}, "east": {"lon": -179.999, "lat": 10}})
    plan = search.plan(road, searchers=["west"], rounds=1, speed=3, round_length="1min", budget=0)
    assert plan.sizes["node"] > 10
    assert np.abs(plan.x.values) == pytest.approx(179.9995, abs=0.000501)
    assert np.abs(plan.x.values).max() <= 180
