"""A moving searcher's looks, against people simulated in continuous time."""

from datetime import UTC, datetime, timedelta

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyproj import Proj

from inference import best_path, sample_paths, track
from inference.rounds import moved_belief
from inference.searching import find_chances, sample_positions
from model import Mixture, Model, OneOf, Still, Walk
from model.maps.looks import Searcher
from model.maps.map import Coordinates, Geometry, Map

FLAT = Proj(proj="aeqd", lon_0=3, lat_0=54, ellps="WGS84")
NOON = datetime(2026, 5, 9, 12, tzinfo=UTC)

# A block, a diagonal, a street that runs close beside the block, and two dead ends.
PLACES = np.array([(0, 0), (310, 0), (310, 220), (0, 220), (-170, -40), (310, 255), (40, 255), (520, 90)])
STREETS = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (0, 4), (2, 5), (5, 6), (1, 7)]
ROUTE = np.array([(0, 0, 0), (280, 310, 0), (460, 310, 0), (660, 310, 220), (900, 40, 220)], float)  # t, x, y


def lon_lat(points):
    return np.column_stack(FLAT(*np.transpose(points), inverse=True))


def road_map(places, streets, placed=True):
    length = [np.hypot(*np.subtract(places[near], places[far])) for near, far in streets]
    coordinates = Coordinates(lon_lat(places), True) if placed else None
    return Map(range(len(places)), streets, length=length, coordinates=coordinates)


TOWN = road_map(PLACES, STREETS)


def searcher(model, route, reach, miss):
    route = np.asarray(route, float)
    return Searcher(route[:, 0], model.space.plane.flat(lon_lat(route[:, 1:])), None, reach, miss)


def chance(model, route, reach, miss):
    rounds = round(route[-1][0] / model.round_length)
    return find_chances(model, model.prior(), [searcher(model, route, reach, miss)], rounds).found.sum()


def found_share(positions, route, reach, miss, tick=1):
    """From (moments, people, 2) positions."""
    seconds = tick * np.arange(len(positions))
    own = np.column_stack([np.interp(seconds, route[:, 0], axis) for axis in route[:, 1:].T])
    near = np.square(positions - own[:, None].astype(np.float32)).sum(axis=2) <= reach**2
    return np.mean(1 - miss ** (near[0] + (near[1:] & ~near[:-1]).sum(axis=0)))


def walkers(speed, count=12_000, seconds=900):
    """Each keeps on, by any other street at a junction, and turns back every half hour on average."""
    rng = np.random.default_rng(0)
    tail, head = np.array([pair for street in STREETS for pair in (street, street[::-1])]).T
    way = PLACES[head] - PLACES[tail]
    length = np.hypot(*way.T)
    arcs = np.arange(len(tail))
    onward = [arcs[(tail == head[arc]) & (arcs != arc ^ 1)].tolist() or [arc ^ 1] for arc in arcs]
    arc = rng.choice(arcs, count, p=length / length.sum())
    along = rng.random(count) * length[arc]
    positions = np.empty((seconds + 1, count, 2), np.float32)
    for now in positions:
        now[:] = PLACES[tail[arc]] + way[arc] * (along / length[arc])[:, None]
        along += speed / 3.6
        for person in np.flatnonzero(along > length[arc]):
            along[person] -= length[arc[person]]
            arc[person] = onward[arc[person]][int(rng.random() * len(onward[arc[person]]))]
        turns = rng.random(count) < 1 / 1800
        arc[turns] ^= 1
        along[turns] = length[arc[turns]] - along[turns]
    return positions


@pytest.mark.parametrize("speed", [1, 6])
def test_the_chance_is_that_of_simulated_walkers_at_any_round_length(speed):
    people = walkers(speed)
    models = [Model(TOWN, transition="walk", speed=speed, round_length=each) for each in ("10s", "5min")]
    for reach in (5, 40, 100):
        brief, long = (chance(model, ROUTE, reach, 0.4) for model in models)
        assert brief == pytest.approx(long, abs=1e-9)
        assert brief == pytest.approx(found_share(people, ROUTE, reach, 0.4), abs=0.012)


def test_the_chance_does_not_depend_on_the_rest_of_the_map():
    large = road_map([*PLACES, (20_000, 90), (20_000, 60_000)], [*STREETS, (7, 8), (8, 9)])
    small = road_map([*PLACES, (3000, 90)], [*STREETS, (7, 8)])
    chances = [
        chance(Model(each, transition="walk", speed=4, start=6), ROUTE, 20, 0.3) for each in (small, large)
    ]
    assert chances[0] == pytest.approx(chances[1], abs=0.01)


@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("speed", [1, 4, 15])
def test_nobody_slips_past_a_perfect_searcher_on_a_winding_trail(speed, placed):
    bends = np.column_stack([np.arange(0, 400, 7), 9 * (np.arange(58) % 2)])
    length = np.hypot(*np.diff(bends, axis=0).T).sum()
    drawn = {
        "geometry": Geometry(np.array([0, len(bends)]), lon_lat(bends)),
        "coordinates": Coordinates(lon_lat(bends[[0, -1]]), True),
    }
    trail = Map("ab", [(0, 1)], length=[length], **drawn if placed else {})
    model = Model(trail, transition="walk", speed=speed, round_length="5min")
    if placed:
        one = searcher(model, np.column_stack([np.linspace(0, 600, len(bends)), bends]), 0, 0)
    else:
        cells = np.array([0, *range(2, len(model.graph)), 1])
        one = Searcher(np.linspace(0, 600, len(cells)), None, cells, 0, 0)
    assert find_chances(model, model.prior(), [one], 2).found.sum() == pytest.approx(1, abs=1e-9)


def test_without_coordinates_the_range_goes_along_the_roads():
    star = road_map([(0, 0), (500, 0), (0, 500), (-500, 0)], [(0, 1), (0, 2), (0, 3)], placed=False)
    guard = Searcher(np.array([0, 120.0]), None, np.array([0, 0]), 100, 0.5)
    still = Model(star, transition="still")
    assert find_chances(still, still.prior(), [guard], 2).found.sum() == pytest.approx(0.1, abs=0.005)
    # Half of those within 100 + 200 m walk towards the guard.
    walk = Model(star, transition="walk", speed=6, turn_time="100d")
    assert find_chances(walk, walk.prior(), [guard], 2).found.sum() == pytest.approx(0.2, abs=0.005)


def test_each_part_meets_the_searcher_on_its_own_clock_and_with_its_own_miss_rate():
    options = {"transition": "walk", "start": 6}
    joint = Model(TOWN, speed=OneOf([1.3, 5]), false_negative=OneOf([0.1, 0.6]), **options)
    alone = [
        chance(Model(TOWN, speed=each, **options), ROUTE, 20, miss)
        for each in (1.3, 5)
        for miss in (0.1, 0.6)
    ]
    assert chance(joint, ROUTE, 20, None) == pytest.approx(np.mean(alone))


def test_sampled_positions_meet_the_searcher_as_often():
    model = Model(TOWN, transition=Mixture({"on": Walk(speed=3.5), "off": Still()}), start=6)
    belief = moved_belief(model.chain, model.prior())
    xy = sample_positions(model, belief, np.arange(901), 10_000).xy.transpose(1, 0, 2)
    one = searcher(model, ROUTE, 20, 0.3)
    share = found_share(xy, np.column_stack([one.times, one.xy]), 20, 0.3)
    assert share == pytest.approx(find_chances(model, belief, [one], 15).found.sum(), abs=0.012)


# GPS tracks


@pytest.fixture
def gpx(tmp_path):
    def write(route):
        text = ""
        for second, (lon, lat) in zip(route[:, 0], lon_lat(route[:, 1:]), strict=True):
            moment = NOON + timedelta(seconds=second)
            text += f'<trkpt lon="{lon:.7f}" lat="{lat:.7f}"><time>{moment.isoformat()}</time></trkpt>'
        path = tmp_path / "walk.gpx"
        path.write_text(f'<gpx version="1.1"><trk><trkseg>{text}</trkseg></trk></gpx>')
        return {"walked": path, "since": NOON, "until": NOON + timedelta(seconds=route[-1, 0])}

    return write


def tracked_chance(model, evidence):
    return -np.expm1(track(model, **evidence).log_likelihood.item())


@pytest.mark.parametrize("transition", ["walk+speed=4", "still", "person"])
def test_a_plan_s_track_gives_the_plan_s_chance(gpx, transition):
    model = Model(TOWN, transition=transition, start=None if transition == "still" else 6)
    assert tracked_chance(model, gpx(ROUTE)) == pytest.approx(chance(model, ROUTE, 20, 0.3), abs=0.001)


@pytest.mark.parametrize("reach", [0, 20, 60])
@pytest.mark.parametrize(
    ("every", "noise", "bias"), [(1, (4, 4), 0), (10, (5, 5), 0), (2, (3, 0), 0), (5, (1, 1), 9)]
)
def test_jitter_earns_no_looks_and_loses_no_road(gpx, reach, every, noise, bias):
    model = Model(TOWN, transition="still", range=reach, false_negative=0.6)
    seconds = np.arange(0, 901, every)
    route = np.column_stack([np.interp(seconds, ROUTE[:, 0], axis) for axis in ROUTE.T])
    route[:, 1:] += np.random.default_rng(0).normal(bias, noise, (len(seconds), 2))
    assert tracked_chance(model, gpx(route)) == pytest.approx(chance(model, ROUTE, reach, 0.6), abs=0.015)


def test_every_algorithm_heeds_a_guard(gpx):
    trail = road_map([(0, 0), (300, 0), (600, 0)], [(0, 1), (1, 2)])
    model = Model(trail, transition="walk", speed=4, start=0, range=0, false_negative=0, round_length="5min")
    evidence = gpx(np.array([(0, 200, 0), (600, 200, 0)], float))
    east = model.space.plane.nodes[:, 0] - model.space.plane.nodes[0, 0]
    past = {label for label, metres in zip(model.graph.labels, east, strict=True) if metres > 200}
    exact = track(model, smooth=True, **evidence)
    assert exact.belief[:, east > 200].sum() == 0
    assert past.isdisjoint(sample_paths(model, every_node=True, **evidence).values.flat)
    assert past.isdisjoint(best_path(model, **evidence).values)
    estimate = track(model, particles=320_000, **evidence)  # of which about 1,000 survive
    assert estimate.belief[:, east > 200].sum() == 0
    assert estimate.log_likelihood == pytest.approx(exact.log_likelihood.item(), abs=0.1)


def test_sampled_paths_dodge_a_moving_searcher_as_the_smoother_says(gpx, monkeypatch):
    monkeypatch.setattr("inference.recursions.viterbi._AMPLE", 0)
    trail = road_map([(0, 0), (100, 0)], [(0, 1)])
    kinds = Mixture({"slow": Walk(speed=3), "fast": Walk(speed=5)}, switch=[[0.8, 0.2], [0.3, 0.7]])
    model = Model(trail, transition=kinds, turn_time="30s", range=5, false_negative=0)
    evidence = gpx(np.array([(0, 10, 0), (60, 70, 0), (120, 10, 0)], float))
    smoothed = track(model, smooth=True, **evidence).belief
    paths = sample_paths(model, samples=10_000, **evidence)
    assert_allclose((paths == smoothed.node).mean("sample").T, smoothed, 0, 0.02)  # four standard errors
    assert (smoothed.sel(node=paths) > 0).all()


def test_sampled_paths_can_show_every_node_passed():
    places = [(0, 0), (303, 0), (304, 0), (305, 0), (600, 0)]
    model = Model(road_map(places, [(0, 1), (1, 2), (2, 3), (3, 4)]), transition="walk", speed=4, start=0)
    log = {"round": [1, 12], "survey": [None, 4], "found": [None, "yes"], "range": [None, 200]}
    paths = sample_paths(model, log, 200, every_node=True)
    roads = nx.Graph(np.array(model.graph.labels, object)[model.graph.edges].tolist())
    for path in paths.values:
        assert 2 in path.tolist()
        assert all(near == far or roads.has_edge(near, far) for near, far in nx.utils.pairwise(path))
    assert (paths["round"].diff("passed") >= 0).all()


# Open ground


@pytest.fixture(scope="module")
def moor():
    """A person on open ground, and a belief that they walk somewhere in a square, far from the only road."""
    model = Model(road_map([(0, 0), (60, 0)], [(0, 1)]), transition="person", start=0)
    middles = model.space.plane.nodes - model.space.plane.nodes[0]
    in_square = (np.abs(middles - 1000) < 550).all(axis=1)
    return model, in_square[model.chain.node] * model.chain.share / in_square.sum()


def test_off_the_roads_the_chance_is_near_that_of_simulated_people(moor):
    model, belief = moor
    rng = np.random.default_rng(0)
    count = 20_000
    angle = np.radians(22.5 + 45 * rng.integers(8, size=count))
    walking = np.ones(count, bool)
    stride = 3 * 0.7 * 4.8 / 3.6
    turns = stride / (600 * (1 - np.cos(np.pi / 4)))
    people = [rng.uniform(450, 1550, (count, 2)).astype(np.float32)]
    for _ in range(200):
        walking ^= rng.random(count) < 3 / np.where(walking, 720, 480)
        angle += walking * np.pi / 4 * rng.choice([-1, 0, 1], count, p=[turns, 1 - 2 * turns, turns])
        people.append(people[-1] + np.float32(stride * walking * [np.cos(angle), np.sin(angle)]).T)
    route = np.array([(0, 700, 930), (400, 1100, 1080), (600, 1100, 1080)], float)
    for reach in (20, 60):
        claimed = find_chances(model, belief, [searcher(model, route, reach, 0.3)], 10).found.sum()
        assert claimed == pytest.approx(found_share(np.array(people), route, reach, 0.3, tick=3), rel=0.15)


@pytest.mark.parametrize("east", [1000, 5000])  # in small cells, and in ones several hundred metres wide
def test_walking_one_line_ten_times_clears_only_its_strip(east):
    model = Model(road_map([(0, 0), (60, 0)], [(0, 1)]), start=0, distances=[0.5, 1.5, 3, 5])
    chain = model.chain
    middles = model.space.plane.nodes - model.space.plane.nodes[0]
    area = model.space.square_metres * (np.abs(middles - (east, 500)) < 1000).all(axis=1)
    start, destination, probability = chain.matrix()
    stopped = (destination[start[:-1]] == np.arange(chain.states)) & (probability[start[:-1]] == 1)
    belief = stopped * (area / np.bincount(chain.node, stopped).clip(min=1))[chain.node]
    ends = [(east - 300, 410), (east + 300, 660)]
    route = [(600 * leg, *ends[leg % 2]) for leg in range(11)]
    cleared = find_chances(model, belief, [searcher(model, route, 20, 0.3)], 100).found.sum()
    assert cleared == pytest.approx(650 * 40 + np.pi * 20**2, rel=0.15)


def test_a_log_clears_only_what_its_areas_hold_of_those_who_have_stopped():
    model = Model(TOWN, start=0, distances=[0.1, 0.2, 0.3, 0.5], round_length="12h")
    [(lon, lat)] = lon_lat([(-130, 110)])

    def cleared(*pods):
        log = {"round": 4, "lat": lat, "lon": lon, "range": 45, "found": "no", "pod": pods}
        return 1 - np.exp(track(model, pd.DataFrame(log), since="0:00").log_likelihood.item())

    cover = model.space.around(model.space.plane.flat(np.array([[lon, lat]]))[0], 45)
    belief = track(model, since="2026-05-09 0:00", until="2026-05-10 12:00").belief[-1].values
    assert cleared(1) == pytest.approx(belief[cover.cell] @ cover.share, rel=0.15)
    assert cleared(*[0.5] * 10) == pytest.approx(cleared(1) * (1 - 0.5**10), rel=1e-3)
