"""Searches in continuous time, against a plain simulation and against what their files say."""

import json
from pathlib import Path

import gpxpy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.search.continuous import planning
from experiments import search
from experiments.report.figures import SEARCHER_COLOURS
from experiments.report.showing import Replay
from experiments.search.scene import plan_scene
from inference import track
from model import Model, OneOf
from model.errors import InputError
from tests.pictures import shows

TOWN = Path(__file__).parents[3] / "examples" / "town.graphml"
STORY = [TOWN, "--transition", "walk", "--speed", 2, "--start", 122, "--since", "2026-05-09 14:00"]
STORY += ["--time-zone", "Europe/Amsterdam"]
TEAM = ["--searchers", "122", "--searchers", "54.0018,3.0045", "--searcher-speed", "3,6", "--budget", 50]


def straight_road(metres):
    return nx.Graph([("west", "east", {"length": metres})])


def streets(columns=4, rows=3, block=130.0, seed=0):
    """A crooked grid in metres, whose streets run east and whose avenues run north."""
    rng = np.random.default_rng(seed)
    grid = nx.grid_2d_graph(columns, rows)
    place = {node: block * (np.array(node) + rng.uniform(-0.15, 0.15, 2)) for node in grid}
    for node, (x, y) in place.items():
        grid.nodes[node].update(x=x, y=y)
    for near, far, road in grid.edges(data=True):
        road["length"] = float(np.hypot(*(place[far] - place[near])))
        road["name"] = f"Street {near[1]}" if near[1] == far[1] else f"Avenue {near[0]}"
    return nx.convert_node_labels_to_integers(grid)


def lines(plan):
    """Each searcher's seconds and points."""
    own = plan.line_searcher.values == plan.searcher.values[:, None]
    return [(plan.line_seconds.values[each], plan.line_xy.values[each]) for each in own]


def simulated_chance(roads, plan, start, lead, speeds, stop, people=10_000):
    """Walkers, second by second, and a look whenever one comes into range."""
    rng = np.random.default_rng(1)
    xy = np.array([[roads.nodes[node][axis] for axis in "xy"] for node in roads])
    tail, head = np.array([*roads.edges, *(edge[::-1] for edge in roads.edges)]).T
    length = np.hypot(*(xy[head] - xy[tail]).T)
    onward = [np.flatnonzero((tail == head[arc]) & (head != tail[arc])) for arc in range(len(tail))]
    onward = np.array([np.resize(arcs, 6) for arcs in onward])
    arc = rng.choice(np.flatnonzero(tail == start), people)
    along = np.zeros(people)
    speed = rng.choice(speeds, people) / 3.6
    stops = rng.exponential(stop, people)
    unfound = np.ones(people)
    was_near = np.zeros((plan.sizes["searcher"], people), bool)
    routes = lines(plan)
    for second in range(1, lead + int(plan.line_seconds.max()) + 1):
        turns = np.flatnonzero(rng.random(people) < 0.5 / 900)
        arc[turns] = (arc[turns] + len(tail) // 2) % len(tail)
        along[turns] = length[arc[turns]] - along[turns]
        along += speed * (second <= stops)
        over = np.flatnonzero(along > length[arc])
        along[over] -= length[arc[over]]
        arc[over] = onward[arc[over], rng.integers(6, size=len(over))]
        if second < lead:
            continue
        place = xy[tail[arc]] + (xy[head] - xy[tail])[arc] * (along / length[arc])[:, None]
        for searcher, (seconds, points) in enumerate(routes):
            here = [np.interp(second - lead, seconds, axis) for axis in points.T]
            near = np.hypot(*(place - here).T) <= plan.searcher_range.values[searcher]
            unfound[near & ~was_near[searcher]] *= plan.searcher_false_negative.values[searcher]
            was_near[searcher] = near
    return 1 - unfound.mean()


@pytest.mark.parametrize(
    ("speeds", "stop", "round_length"), [([4], 1e9, "10s"), ([1, 5], 600, "2min")], ids=["steady", "unknown"]
)
def test_the_claimed_chance_is_that_of_a_simulation(speeds, stop, round_length):
    roads = streets()
    plan = search.plan(
        roads,
        transition=f"walk+stop={stop:.0f}s" if stop < 1e9 else "walk",
        speed=OneOf(speeds),
        start=0,
        since="14:00",
        until="14:30",
        round_length=round_length,
        searchers=[11, 6],
        searcher_speed=[3, 5],
        searcher_range=[15, 40],
        searcher_false_negative=[0.2, 0.5],
        duration="6min",
        budget=100,
    )
    assert plan.attrs["value"] > 0.37
    assert plan.attrs["value"] == pytest.approx(
        simulated_chance(roads, plan, 0, 1800, speeds, stop), abs=0.02
    )


@settings(max_examples=12)
@given(
    st.integers(0, 99), st.sampled_from([None, "back", 5]), st.sampled_from([0.0, 2.5, 9.0]), st.booleans()
)
def test_routes_keep_to_the_roads_the_speeds_and_the_ends(seed, end, speed, still):
    roads = streets(seed=seed)
    ending = {"round_trip": True} if end == "back" else {"end": end}
    motion = {"transition": "still"} if still else {"speed": 4}
    team = {"searchers": [0, 5], "searcher_speed": [5, speed], "duration": "7min 30s"}
    plan = search.plan(roads, budget=0, seed=seed, **team, **motion, **ending)
    xy = np.array([[roads.nodes[node][axis] for axis in "xy"] for node in roads])
    network = shapely.multilinestrings(xy[np.array(roads.edges)])
    for (seconds, points), start, fastest in zip(lines(plan), [0, 5], [5, speed], strict=True):
        middles = (points[1:] + points[:-1]) / 2
        assert shapely.distance(network, shapely.points([*points, *middles])).max() < 1e-6
        assert (np.hypot(*np.diff(points, axis=0).T) <= fastest / 3.6 * np.diff(seconds) + 1e-5).all()
        assert seconds[[0, -1]].tolist() == [0, 450]
        assert points[0] == pytest.approx(xy[start])
        assert end is None or points[-1] == pytest.approx(xy[start if end == "back" else end])
    assert plan.belief.sum("node").values == pytest.approx(1)
    assert (np.diff(plan.found_with.values, axis=0) >= 0).all()


def test_one_way_streets_are_followed():
    ring = nx.DiGraph()
    nx.add_cycle(ring, range(4), length=100)
    options = {"transition": "still", "one_way": "follow", "false_negative": 0, "budget": 0}
    plan = search.plan(ring, start=3, searchers=[0], duration="5min", **options)
    assert [node for node in plan.way.values if "@" not in str(node)][:3] in ([0, 1, 2], ["0", "1", "2"])
    assert plan.found.sel(round=4) == 0
    assert plan.attrs["value"] == pytest.approx(1)


@pytest.mark.parametrize("round_length", ["10s", "5min"])
def test_nobody_slips_past_a_perfect_searcher_who_walks_the_whole_trail(round_length):
    options = {"speed": 4, "false_negative": 0, "round_length": round_length, "budget": 20}
    plan = search.plan(straight_road(2000), searchers=["west"], duration="32min", **options)
    assert plan.attrs["value"] > 0.998


def test_a_still_target_is_reached_with_little_time_to_spare():
    options = {"transition": "still", "false_negative": 0, "budget": 20}
    plan = search.plan(streets(12, 12), start=143, searchers=[0], duration="45min", **options)
    assert plan.attrs["value"] == pytest.approx(1)


def test_a_discount_sends_the_searcher_to_the_nearer_place_first():
    road = nx.Graph([("near", "base", {"length": 150}), ("base", "far", {"length": 600})])
    options = {"transition": "still", "start": {"near": 0.3, "far": 0.7}, "false_negative": 0, "budget": 20}
    patient, hasty = (
        search.plan(road, searchers=["base"], rounds=10, discount=d, **options) for d in (1, 0.7)
    )
    assert patient.attrs["value"] == pytest.approx(0.7)
    assert hasty.found.sel(round=3) == pytest.approx(0.3)


def test_the_briefing_names_the_streets_and_the_turns():
    roads = nx.Graph()
    for node, (x, y) in {"a": (0, 0), "b": (240, 0), "c": (240, 120), "d": (400, 0)}.items():
        roads.add_node(node, x=x, y=y)
    roads.add_edge("a", "b", length=240, name="High Street")
    roads.add_edge("b", "d", length=160, name="High Street")
    roads.add_edge("b", "c", length=120, name="Ringstraße")
    stops = {"searcher": [1] * 4, "round": [1, 2, 3, 4], "node": ["b", "c", "c", "c"]}
    options = {"transition": "still", "start": "c", "since": "14:28", "round_length": "4min", "budget": 0}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planning, "anneal", lambda *_: None)  # so that the routes given are the better
        plan = search.plan(roads, searchers=["a"], rounds=4, routes=stops, **options)
    assert list(zip(plan.leg_time.values, plan.leg_text.values, plan.leg_place.values, strict=True)) == [
        ("14:28", "east along High Street, 240 m", "0,0"),
        ("14:32", "left into Ringstraße, 120 m", "240,0"),
        ("14:36", "wait here until 14:44", "240,120"),
        ("14:44", "finish here", "240,120"),
    ]
    assert plan.attrs["value"] == plan.attrs["given_value"] == pytest.approx(0.7)


def test_the_briefing_says_which_way_where_a_street_forks():
    roads = nx.Graph()
    for node, (x, y) in {"a": (0, 0), "b": (200, 0), "left": (400, 40), "right": (400, -40)}.items():
        roads.add_node(node, x=x, y=y)
    roads.add_edge("a", "b", length=200, name="High Street")
    roads.add_edges_from([("b", "left"), ("b", "right")], length=204, name="High Street")
    plan = search.plan(
        roads, transition="still", start="a", searchers=["a"], end="right", duration="364s", budget=0
    )
    assert plan.leg_text.values[1] == "keep right along High Street, 204 m"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"searcher_speed": [4, 5]}, "has 2 values; expected 1"),
        ({"searcher_speed": -1}, "km/h from 0"),
        ({"searcher_false_negative": 2}, "a probability"),
        ({"searcher_ground_speed": 2}, "needs open ground"),
        ({"moves": nx.DiGraph()}, "ignore_lengths"),
        ({"duration": "3min"}, "give one"),
        ({"end": "east"}, "takes 7.5 min, and the search lasts 3 min"),
        ({"end": "east", "searcher_speed": 0}, "no way that they may take"),
        ({"end": "west", "round_trip": True}, "give one"),
        ({"end": "west", "ignore_lengths": True, "speed": None}, "needs a map with lengths"),
    ],
)
def test_bad_teams_are_named(options, message):
    with pytest.raises(InputError, match=message):
        search.plan(straight_road(500), searchers=["west"], rounds=3, **{"speed": 4} | options)


def test_tracking_the_plan_s_own_tracks_gives_its_chance(tmp_path):
    model = Model(TOWN, transition="walk", speed=4, time_zone="Europe/Amsterdam")
    team = {"searchers": [122, 138], "searcher_speed": [3, 6], "rounds": 15, "budget": 300}
    plan = search.plan(model, since="2026-05-09 14:00", out=tmp_path / "plan.gpx", **team)
    tracked = track(model, None, since="2026-05-09 14:00", walked=tmp_path / "plan.gpx")
    assert 1 - np.exp(tracked.log_likelihood.item()) == pytest.approx(plan.attrs["value"], abs=0.003)


def test_the_files_agree_and_a_team_can_plan_walk_and_plan_again(pursuit):
    first = ["search", *STORY, "--until", "2026-05-09 14:10", *TEAM, "--duration", "16min"]
    outs = [f"--out=plan.{end}" for end in ("nc", "csv", "geojson", "gpx", "png", "html")]
    document = json.loads(pursuit(*first, *outs, "--json").out)
    plan = xr.load_dataset("plan.nc")
    table = pd.read_csv("plan.csv", dtype={"node": str})
    assert table.node.tolist() == plan.route.values.ravel().tolist() == np.ravel(document["stops"]).tolist()
    assert (table.time[0], table.time[16]) == ("2026-05-09 14:10+02:00", "2026-05-09 14:26+02:00")
    features = json.loads(Path("plan.geojson").read_text())["features"]
    tracks = gpxpy.parse(Path("plan.gpx").read_text()).tracks
    for feature, walk, legs, speed in zip(features, tracks, document["briefings"], (3, 6), strict=True):
        points = [[point.longitude, point.latitude] for point in walk.segments[0].points]
        about = feature["properties"]
        assert feature["geometry"] == {"type": "LineString", "coordinates": points}
        assert about["title"] == walk.name
        assert legs[0]["text"] in about["description"] == walk.description
        assert walk.length_2d() == pytest.approx(about["metres"], rel=0.01)
        assert about["metres"] <= speed * 1000 * 16 / 60 + 1
        assert walk.get_time_bounds().start_time.isoformat() == "2026-05-09T12:10:00+00:00"
        assert walk.get_duration() == 16 * 60
    assert features[0]["properties"]["stroke"] != features[1]["properties"]["stroke"]
    assert shows("plan.png", *SEARCHER_COLOURS[:2])
    assert Path("plan.html").stat().st_size > 20_000

    for routes, error in ("plan.gpx", 0.003), ("plan.csv", 0.03):
        scored = json.loads(pursuit(*first, "--routes", routes, "--json").out)
        assert scored["given"]["value"] == pytest.approx(document["value"], abs=error)
    second = pursuit("search", *STORY, "--walked", "plan.gpx", *TEAM, "--rounds", 5, "--out", "next.nc")
    assert "a range of 20 m, and a miss rate of 0.3" in second.out
    assert "exceed" not in second.out
    later = xr.load_dataset("next.nc")
    assert later.time[0] == plan.time[-1]
    assert np.abs(later.belief[0].values - plan.belief[-1].values).sum() / 2 < 0.05


def drawn(path, *lines):
    features = [
        {"type": "Feature", "properties": {}, "geometry": shapely.LineString(one).__geo_interface__}
        for one in lines
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_a_drawn_line_is_walked_at_the_searcher_s_speed_and_must_stay_on_the_map(tmp_path):
    """A trail of 0.02° along the equator, or 2,226 m, of which 1,000 m are walked and 20 m more are seen."""
    trail = straight_road(2226.4)
    nx.set_node_attributes(trail, {"west": {"lon": 0, "lat": 0}, "east": {"lon": 0.02, "lat": 0}})
    options = {"transition": "still", "searchers": ["west"], "searcher_speed": 6, "rounds": 10, "budget": 0}
    with pytest.warns(match="takes 22 min from its searcher's start, so only its first 10 min count"):
        plan = search.plan(trail, routes=drawn(tmp_path / "a.geojson", [(0.003, 0), (0.02, 0)]), **options)
    assert plan.attrs["given_value"] == pytest.approx(0.7 * 1020 / 2226.4, abs=0.003)
    with pytest.raises(InputError, match=r"point 2: the place .* is off the map"):
        search.plan(trail, routes=drawn(tmp_path / "b.geojson", [(0, 0), (0.01, 0.01)]), **options)
    with pytest.raises(InputError, match=r"has 2 line\(s\); expected 1"):
        search.plan(trail, routes=drawn(tmp_path / "c.geojson", *[[(0, 0), (0.01, 0)]] * 2), **options)


def test_the_picture_frames_each_drawn_line_as_a_band_of_its_own(tmp_path):
    roads = streets()
    corners = np.array([[roads.nodes[node][axis] for axis in "xy"] for node in roads]) / 111_000
    nx.set_node_attributes(roads, {node: {"x": x, "y": y} for node, (x, y) in enumerate(corners)})
    routes = drawn(tmp_path / "ours.geojson", corners[[0, 3, 6, 9]], corners[[2, 5]])
    options = {"transition": "still", "start": 1, "searchers": [0, 2], "rounds": 7, "budget": 10}
    plan = search.plan(roads, routes=routes, **options)
    figure = search.draw_plan(plan)
    board = figure.axes[0]
    colour = plan_scene(plan).trails[-1].style.fill
    [band] = (line.get_xydata() for line in board.lines if line.get_color() == colour)
    steps = np.hypot(*np.diff(band, axis=0).T)
    metres = nx.path_weight(roads, [0, 3, 6, 9], "length") + roads.edges[2, 5]["length"]
    assert np.nansum(steps) == pytest.approx(metres, rel=0.02)
    assert all(board.viewLim.contains(*point) for point in band[~np.isnan(band[:, 0])])
    assert "your own routes" in [text.get_text() for text in figure.legends[0].texts]


def test_a_table_of_routes_may_name_the_cells_of_any_speed():
    stops = {"searcher": [1, 1], "round": [1, 2], "node": ["west~east@76m", "west~east@159m"]}
    options = {"transition": "still", "searchers": ["west"], "rounds": 2, "routes": stops, "budget": 0}
    plan = search.plan(straight_road(1000), searcher_speed=5, **options)
    assert plan.attrs["value"] >= plan.attrs["given_value"] == pytest.approx(0.7 * 0.179, abs=0.006)
    with pytest.raises(InputError, match="too far for one round at 2 km/h"):
        search.plan(straight_road(1000), searcher_speed=2, **options)


def test_an_interrupt_gives_the_best_plan_so_far_and_a_second_claims_none(pursuit, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(planning.Planner, "_cool", interrupt)
    command = ["search", *STORY, *TEAM, "--rounds", 5, "--round-trip", "--json"]
    document = json.loads(pursuit(*command, "--out", "plan.csv").out)
    assert document["interrupted"] and document["value"] > 0
    assert all(stops[0] == stops[-1] for stops in document["stops"])
    assert Path("plan.csv").exists()
    monkeypatch.setattr(planning.Planner, "routes", interrupt)
    outcome = pursuit(*command)
    assert (outcome.status, outcome.out) == (130, "")
    assert "this is the best plan" not in outcome.err


def test_one_output_that_fails_loses_neither_the_plan_nor_the_others(pursuit, monkeypatch):
    def refuse(_, path):
        raise InputError(f"{path}: is too large")

    monkeypatch.setattr(Replay, "save", refuse)
    outcome = pursuit("search", *STORY, *TEAM, "--rounds", 5, "--out", "plan.html", "--out", "plan.csv")
    assert outcome.status == 2
    assert "plan.html: is too large. The other files were written" in outcome.err
    assert "The chance of a find is" in outcome.out
    assert Path("plan.csv").exists()


def test_a_road_may_cross_the_180th_meridian():
    road = straight_road(220)
    nx.set_node_attributes(road, {"west": {"lon": 179.999, "lat": 10}, "east": {"lon": -179.999, "lat": 10}})
    plan = search.plan(
        road, searchers=["west"], rounds=1, transition="walk", speed=3, round_length="1min", budget=0
    )
    assert plan.sizes["node"] > 10
    assert np.abs(plan.x.values) == pytest.approx(179.9995, abs=0.000501)
    assert np.abs(plan.x.values).max() <= 180


def test_gpx_times_run_on_when_the_clocks_go_back(tmp_path):
    night = {"since": "2026-10-25 01:55", "time_zone": "Europe/Vienna", "duration": "80min"}
    search.plan(TOWN, transition="still", searchers=[122], budget=0, out=tmp_path / "p.gpx", **night)
    times = [point.time for point, *_ in gpxpy.parse((tmp_path / "p.gpx").read_text()).walk()]
    assert times == sorted(times)
    assert (times[-1] - times[0]).total_seconds() == 80 * 60


def test_a_slow_target_does_not_slow_the_searchers():
    plan = search.plan(straight_road(900), speed=2, searchers=["west"], duration="5min", budget=0)
    assert plan.speed.values == pytest.approx([4])


def test_what_each_of_a_large_team_adds_is_near_its_exact_share(monkeypatch):
    options = {"transition": "still", "searchers": [0] * 11, "duration": "4min", "budget": 20}
    shared_out = search.plan(streets(), **options).found_with.values[:, -1]
    monkeypatch.setattr("experiments.search.on_maps._SCORED_TEAMS", range(11))
    exact = search.plan(streets(), **options).found_with.values[:, -1]
    assert shared_out[[0, 1, 2, 3, 4, 5, 10]] == pytest.approx(exact[[0, 1, 2, 3, 4, 5, 10]], abs=1e-12)
    assert shared_out == pytest.approx(exact, abs=0.005)


def test_a_plan_serves_as_routes_and_node_0_as_an_end():
    options = {"transition": "walk", "start": 8}
    plan = search.plan(nx.path_graph(9), searchers=[4], rounds=4, **options)
    for routes in plan, plan.route:
        again = search.plan(nx.path_graph(9), routes=routes, **options)
        assert again.attrs["given_value"] == pytest.approx(plan.attrs["value"])
    with pytest.raises(InputError, match="`end=` needs a map with lengths"):
        search.plan(nx.path_graph(9), searchers=[4], rounds=4, end=0, **options)
