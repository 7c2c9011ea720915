"""Nobody is sent where the map shows danger, or shows nothing. The judge reads the raw tags itself."""

import json

import networkx as nx
import numpy as np
import pytest
import shapely

from experiments import search
from experiments.search.summary import as_document, outcome
from model import Model
from model.errors import InputError
from model.maps.stored import stored_map
from tests.experiments.search.raw_tags import RawMap
from tests.experiments.search.test_ground import DEGREE
from tests.experiments.search.test_maps import drawn, lines

pytestmark = pytest.mark.filterwarnings("ignore:.*pieces that do not join")

LOST = {"since": "8:00", "until": "9:00"}
NEAR = {"start": "0.0,0.0", "distances": (0.1, 0.2, 0.3, 0.6)}


def ring(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north), (west, south)]


# In metres from where the person set out.
VILLAGE = [
    (
        [(-300, 0), (-150, 0), (0, 0), (100, 0), (150, 0), (300, 0)],
        {"highway": "residential", "name": "Main"},
    ),
    ([(0, 0), (0, 50)], {"highway": "service", "access": "private", "name": "Drive"}),
    ([(100, -400), (100, -100), (100, 0), (100, 70)], {"highway": "trunk"}),
    ([(-400, 90), (400, 95)], {"highway": "motorway"}),
    ([(-400, -170), (400, -130)], {"railway": "rail"}),
    ([(-150, 0), (-150, -120)], {"highway": "primary", "tunnel": "yes"}),
    ([(0, 0), (-60, -110)], {"highway": "path", "sac_scale": "demanding_alpine_hiking"}),
    ([(150, 0), (150, -90)], {"highway": "footway", "bridge": "yes"}),
    ([(215, -300), (215, -8)], {"natural": "cliff"}),
    (ring(-110, 20, -30, 70), {"building": "yes"}),
    (ring(25, -95, 75, -30), {"natural": "water"}),
    (ring(260, -120, 380, -20), {"natural": "water"}),
]
BOUNDS = (-230, -260, 320, 200)


def extract(path, ways, bounds=BOUNDS):
    ids = {point: index for index, point in enumerate({p: 0 for line, _ in ways for p in line}, 1)}
    west, south, east, north = np.divide(bounds, np.tile(DEGREE, 2))
    text = f'<bounds minlon="{west:.7f}" minlat="{south:.7f}" maxlon="{east:.7f}" maxlat="{north:.7f}"/>'
    for (x, y), index in ids.items():
        text += f'<node id="{index}" lon="{x / DEGREE[0]:.7f}" lat="{y / DEGREE[1]:.7f}"/>'
    for index, (line, tags) in enumerate(ways, 1):
        body = "".join(f'<nd ref="{ids[point]}"/>' for point in line)
        body += "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        text += f'<way id="{index}">{body}</way>'
    path.write_text(f'<osm version="0.6">{text}</osm>')
    return path


def place(x, y):
    return f"{y / DEGREE[1]:.7f},{x / DEGREE[0]:.7f}"


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    path = extract(tmp_path_factory.mktemp("village") / "village.osm", VILLAGE)
    return Model(path, **NEAR), RawMap(path)


def test_no_route_meets_what_the_raw_tags_forbid(village):
    model, raw = village
    plan = search.plan(model, searchers=[place(0, 0)] * 3, budget=200, **LOST)
    faults, off_road = raw.faults(plan)
    assert faults == {}
    assert off_road > 30
    assert (plan.line_xy.values[:, 0] * DEGREE[0]).max() > 140  # over the trunk road, where Main crosses it
    texts = plan.leg_text.values.astype(str)
    assert {"(private)" in text for text in texts if "Drive" in text} == {True}
    assert not any("(private)" in text for text in texts if "Main" in text)
    is_compass = np.char.find(texts, "bearing") >= 0
    assert np.bincount(plan.leg_searcher.values[is_compass]).max() <= 15

    shares = [float(plan[name][0]) for name in ("in_water", "past_edge", "off_limits")]
    assert min(shares) > 0
    assert [as_document(plan)[name][0] for name in ("in_water", "past_edge", "off_limits")] == shares
    assert f"{shares[1]:.1%} past the map's edge" in outcome(plan)[-1]


def test_the_judge_sees_each_fault_of_a_plan_made_without_the_tags(village, tmp_path):
    bare = [(line, {"highway": "residential"}) for line, tags in VILLAGE if "highway" in tags]
    path = extract(tmp_path / "bare.osm", bare, (-900, -900, 900, 900))
    plan = search.plan(path, searchers=[place(0, 0)] * 4, budget=60, **NEAR, **LOST)
    expected = {"fast or alpine road", "rail", "tunnel", "building", "water", "leaves a tunnel or a bridge"}
    assert village[1].faults(plan)[0].keys() >= expected


@pytest.mark.parametrize("start", [(100, -60), (-150, -70), (-90, 62), (-280, -100)])
def test_a_start_on_a_fast_road_in_a_tunnel_indoors_or_past_the_edge_is_moved(village, start):
    model, raw = village
    with pytest.warns(match="is where no team is sent, so it was moved"):
        plan = search.plan(model, searchers=[place(*start)], duration="10min", budget=0, **LOST)
    assert raw.faults(plan)[0] == {}
    assert np.hypot(*(plan.line_xy.values[0] * DEGREE - start)) < 90
    assert plan.leg_metres.sum() > 100


def test_what_a_manager_marks_is_avoided_and_counted(village, tmp_path):
    model, _ = village
    yard = shapely.box(20, -20, 60, 60)
    file = drawn(tmp_path / "yard.geojson", np.array(yard.exterior.coords) / DEGREE)
    options = {"searchers": [place(0, 0)], "budget": 30, **LOST}
    free = search.plan(model, **options)
    plan = search.plan(model, avoid=file, **options)
    assert yard.intersects(shapely.LineString(lines(free)[0][1] * DEGREE))
    assert not yard.intersects(shapely.LineString(lines(plan)[0][1] * DEGREE))
    assert plan.off_limits[0] > free.off_limits[0] + 0.01
    assert stored_map(plan).hazards.avoided.area == pytest.approx(yard.area / DEGREE.prod())

    (tmp_path / "pin.geojson").write_text(json.dumps({"type": "Point", "coordinates": [0, 0]}))
    far = drawn(tmp_path / "far.geojson", np.array([[3, 50], [3.1, 50]]))
    for avoid, message in (tmp_path / "pin.geojson", "no areas or lines"), (far, "off the map"), (3, "path"):
        with pytest.raises(InputError, match=message):
            search.plan(model, avoid=avoid, **options)


@pytest.mark.parametrize(
    ("line", "notice"),
    [
        ([(0, 0), (0, -230)], "crosses a motorway, a railway or a cliff"),
        ([(0, 0), (100, 0), (100, -100)], "takes a road where no team is sent"),
        ([(0, 0), (-120, 60)], "meets a building"),
    ],
)
def test_a_user_s_route_may_go_anywhere_with_a_notice(village, tmp_path, line, notice):
    file = drawn(tmp_path / "own.geojson", np.array(line) / DEGREE)
    with pytest.warns(match=f"searcher 1 .*{notice}"):
        plan = search.plan(village[0], searchers=[place(0, 0)], routes=file, budget=0, **LOST)
    assert plan.given_line_xy.values[-1] * DEGREE == pytest.approx(line[-1], abs=20)


@pytest.mark.filterwarnings("error:.*the route of searcher")
def test_a_plan_s_own_line_gets_no_notice_as_a_user_s_route(village, tmp_path):
    options = {"searchers": [place(0, 0)], "budget": 20, **LOST}
    plan = search.plan(village[0], out=tmp_path / "plan.geojson", **options)
    again = search.plan(village[0], routes=tmp_path / "plan.geojson", **options)
    assert again.attrs["given_value"] == pytest.approx(plan.attrs["value"], abs=0.03)


def osmnx_fork():
    """From the middle a trunk road leads east, and a street west."""
    graph = nx.MultiDiGraph(crs="epsg:4326")
    for name, x in {"west": -200, "middle": 0, "east": 200}.items():
        graph.add_node(name, x=x / DEGREE[0], y=0)
    for far, kind in ("west", "residential"), ("east", ["primary", "trunk"]):
        graph.add_edges_from([("middle", far), (far, "middle")], length=200, highway=kind)
    return graph


def test_a_map_that_cannot_show_hazards_keeps_searchers_to_its_safe_roads():
    model = Model(osmnx_fork(), **NEAR)
    options = {"searchers": ["middle"], "duration": "20min", "budget": 20, **LOST}
    plan = search.plan(model, **options)
    x, y = (plan.line_xy.values * DEGREE).T
    assert x.min() < -100 and x.max() < 0.01 and np.abs(y).max() < 0.01
    on_safe_road = (plan.metres > 0) & (plan.x <= 1e-9)
    reached = 1 - plan.in_water[0] - plan.past_edge[0] - plan.off_limits[0]
    assert float(reached) == pytest.approx(float(plan.belief[0].where(on_safe_road).sum()))
    assert np.abs(search.plan(model, searcher_ground_speed=2, **options).line_xy[:, 1]).max() * DEGREE[1] > 30


def test_a_table_along_an_unsafe_road_is_scored_but_is_never_the_plan():
    own = {"searcher": [1, 1, 1], "round": [1, 2, 3], "node": ["middle~east@60m", "middle~east@120m", "east"]}
    options = {"transition": "still", "start": "east", "searchers": ["middle"], "searcher_speed": 5}
    with pytest.warns() as notices:
        plan = search.plan(osmnx_fork(), routes=own, rounds=3, budget=0, **options)
    assert any("takes a road where no team is sent" in str(each.message) for each in notices)
    assert plan.attrs["value"] < 1e-9 < plan.attrs["given_value"]


def test_a_search_in_rounds_keeps_off_unsafe_roads_too():
    with pytest.warns(match="start east is where no team is sent, so it was moved to middle"):
        plan = search.plan(osmnx_fork(), transition=np.eye(3), searchers=["east"], rounds=3)
    assert set(plan.route.values[0]) == {"middle", "west"}
