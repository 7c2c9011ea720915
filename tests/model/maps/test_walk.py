"""The walk with a heading, against a closed form and against walkers simulated in continuous time."""

import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from model.description import Model
from model.errors import InputError
from model.maps.map import Coordinates, Geometry, Map
from model.maps.roads import cut_roads

TOWN = Path(__file__).parents[3] / "examples" / "town.graphml"
SPEED = 5 / 3.6
# A triangle with a second road between 0 and 1, a loop at 2, a very short road, and a dead end.
ROADS = [
    (0, 1, 310),
    (1, 2, 170),
    (2, 0, 95),
    (1, 0, 440),
    (2, 2, 260),
    (1, 3, 0.7),
    (3, 4, 380),
    (3, 2, 215),
]


def straight_road(xs):
    xs, nodes = np.asarray(xs, float), np.arange(len(xs))
    places = Coordinates(np.column_stack([xs, 0 * xs]))
    return Map(xs.tolist(), list(pairwise(nodes)), length=np.diff(xs), coordinates=places)


def beliefs(model, rounds):
    chain = model.chain
    matrix = csr_array(chain.matrix()[::-1], (chain.states,) * 2)
    belief = model.prior()
    found = []
    for round in range(rounds):
        for _ in range(int((round + 1) * chain.substeps + 0.5) - int(round * chain.substeps + 0.5)):
            belief = belief @ matrix
        found.append(chain.on_nodes(belief))
    return np.array(found)


@pytest.mark.parametrize("gap", [4000, 25, 3, None])
@pytest.mark.parametrize(("seconds", "turn_time"), [(20, 900), (60, 900), (600, 900), (60, 40)])
def test_the_spread_on_a_straight_road_is_the_closed_form_and_nothing_outruns(gap, seconds, turn_time):
    half = np.arange(0, 4001, gap) if gap else np.sort([0, *np.random.default_rng(0).uniform(0, 4000, 200)])
    road = straight_road(np.union1d(-half[1:] * 0.97, half))
    model = Model(road, start=0.0, speed=5, round_length=f"{seconds}s", turn_time=f"{turn_time}s")
    belief, x = beliefs(model, 1200 // seconds), model.graph.coordinates.xy[:, 0]
    time = seconds * np.arange(1, len(belief) + 1)
    variance = 2 * (SPEED * turn_time) ** 2 * (time / turn_time - 1 + np.exp(-time / turn_time))
    spread = np.sqrt(belief @ x**2 - (belief @ x) ** 2)
    assert_allclose(spread, np.sqrt(variance), rtol=0.01, atol=model.space.cell_length / 2)
    assert spread[-1] == pytest.approx(np.sqrt(variance[-1]), rel=0.002)
    assert not belief[np.abs(x) > SPEED * time[:, None] + 20].any()


def simulated(roads, one_way, stay, seconds, draw):
    """The road that a walker from node 1 is on. A way is a road and a direction, +1 or −1."""
    ways = {node: [] for road in roads for node in road[:2]}
    for index, (near, far, _) in enumerate(roads):
        ways[near].append((index, 1))
        ways[far] += [] if index in one_way else [(index, -1)]
    road, along, at_start = 0, 0.0, True
    while seconds > 0:
        spell = min(draw.expovariate(1 / 300), seconds)
        seconds -= spell
        if draw.random() < stay:
            continue
        heading = 1 if road in one_way else draw.choice((1, -1))
        if at_start:
            (road, heading), at_start = draw.choice(ways[1]), False
            along = 0 if heading > 0 else roads[road][2]
        along += heading * SPEED * spell
        while (beyond := max(along - roads[road][2], -along)) > 0:
            out = ways[roads[road][1 if heading > 0 else 0]]
            if not out:
                along = roads[road][2]
                break
            road, heading = draw.choice([way for way in out if way != (road, -heading)] or out)
            along = beyond if heading > 0 else roads[road][2] - beyond
    return None if at_start else (road, along)


@pytest.mark.parametrize(("one_way", "stay", "minutes"), [((), 0, 3), ((), 0.4, 12), ((1, 4, 6), 0, 9)])
def test_on_a_network_it_matches_simulated_walkers(one_way, stay, minutes):
    ends, length = np.array(ROADS)[:, :2], np.array(ROADS)[:, 2]
    graph = Map(range(5), ends, length=length, one_way=np.isin(range(len(ROADS)), one_way))
    model = Model(
        graph, transition=f"walk+stay={stay}", start=1, speed=5, round_length="1min", turn_time="5min"
    )
    belief, draw = beliefs(model, minutes)[-1], random.Random(0)
    walkers = [simulated(ROADS, one_way, stay, 60 * minutes, draw) for _ in range(20_000)]
    for index, (near, far, metres) in enumerate(ROADS):
        # Compare from the first new node of the road to its last, clear of the junctions.
        on_road = {
            float(label.partition("@")[2][:-1]): chance
            for label, chance in zip(model.graph.labels[5:], belief[5:], strict=True)
            if label.startswith(f"{near}~{far}@")
        }
        for half in ([at for at in on_road if at < metres / 2], [at for at in on_road if at >= metres / 2]):
            if half:
                inside = [w for w in walkers if w and w[0] == index and half[0] - 4.2 < w[1] < half[-1] + 4.2]
                assert sum(map(on_road.get, half)) == pytest.approx(len(inside) / len(walkers), abs=0.012)


def test_neither_added_vertices_nor_shorter_rounds_move_a_district():
    rng = np.random.default_rng(1)
    town = Model(TOWN, transition="still")
    plain = town.map
    xy, (near, far), cut = (
        plain.coordinates.xy,
        plain.roads.ends.T,
        rng.uniform(0.05, 0.95, len(plain.roads.ends)),
    )
    middle = len(plain) + np.arange(len(cut))
    plain = Map(plain.labels, plain.roads.ends, length=plain.roads.length, coordinates=plain.coordinates)
    finer = Map(
        [*plain.labels, *(f"added {node}" for node in middle)],
        np.column_stack([[*near, *middle], [*middle, *far]]),
        length=np.concatenate([cut, 1 - cut]) * np.tile(plain.roads.length, 2),
        coordinates=Coordinates(np.concatenate([xy, xy[near] + cut[:, None] * (xy[far] - xy[near])]), True),
    )

    def districts(graph, seconds):
        model = Model(graph, transition="walk", start=122, speed=4, round_length=f"{seconds}s")
        every = 300 // seconds
        bounds = [np.linspace(axis.min() - 1e-9, axis.max() + 1e-9, 5) for axis in xy.T]
        where = model.graph.coordinates.xy
        return [
            np.histogramdd(where, bounds, weights=b)[0] for b in beliefs(model, 6 * every)[every - 1 :: every]
        ]

    assert_allclose(districts(finer, 60), districts(plain, 60), atol=0.01)
    assert_allclose(districts(plain, 20), districts(plain, 60), atol=1e-12)


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 0.4, 10, 31.25, 140])), max_size=9
    ),
    st.sampled_from([0, 0.5, 1]),
    st.booleans(),
)
def test_any_map_keeps_its_nodes_its_metres_and_its_probability(roads, stay, one_way):
    table = np.array([*roads, (0, 1, 50)])
    graph = Map(
        "abcdefg", table[:, :2], length=table[:, 2], one_way=one_way & (np.arange(len(table)) % 2 == 0)
    )
    model = Model(graph, transition=f"walk+stay={stay}", speed=5, round_length="30s")
    assert model.graph.labels[:7] == graph.labels and len(set(model.graph.labels)) == len(model.graph)
    assert model.graph.roads.length.sum() == pytest.approx(table[:, 2].sum(), abs=0.1)
    assert model.space.metres.sum() == pytest.approx(table[:, 2].sum(), abs=0.2)
    assert beliefs(model, 2).sum(axis=1) == pytest.approx(1)


def test_a_walker_who_stops_is_where_a_steady_one_was_at_an_exponential_time():
    road = straight_road([-4000, 0, 4000])
    model = Model(road, start=0.0, transition="walk+stop=10min", speed=5)
    times = np.random.default_rng(0).exponential(600, 200_000).clip(max=1800) / 900
    variance = 2 * (SPEED * 900) ** 2 * (times - 1 + np.exp(-times)).mean()
    x = model.graph.coordinates.xy[:, 0]
    assert beliefs(model, 30)[-1] @ x**2 == pytest.approx(variance, rel=0.01)


def test_a_target_that_turns_within_a_cell_spreads_no_faster_than_it_should():
    model = Model(straight_road([-500, 0, 500]), start=0.0, speed=5, turn_time="1s")
    x = model.graph.coordinates.xy[:, 0]
    assert beliefs(model, 30)[-1] @ x**2 == pytest.approx(2 * SPEED**2 * 1800, rel=0.01)


def test_a_target_that_may_be_anywhere_stays_spread_evenly():
    model = Model(TOWN, transition="walk", speed=4, round_length="1min")
    assert_allclose(beliefs(model, 20)[-1], model.space.metres / model.space.metres.sum(), rtol=0.03)


def test_new_nodes_follow_a_road_s_bends_whichever_way_it_was_drawn():
    corner = Geometry(np.array([0, 3]), np.array([[30.0, 30], [30, 0], [0, 0]]))
    places = Coordinates(np.array([[0.0, 0], [30, 30]]))
    cut = cut_roads(Map("ab", [(0, 1)], length=[60], geometry=corner, coordinates=places), 20)[0]
    assert cut.labels == ("a", "b", "a~b@20m", "a~b@40m")
    assert_allclose(cut.coordinates.xy[2:], [[20, 0], [30, 10]])
    start, points = cut.roads.geometry
    assert_allclose(points[start[1] : start[2]], [[20, 0], [30, 0], [30, 10]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "`speed=`.*`ignore_lengths=True`"),
        ({"speed": -1, "round_length": "1min"}, "above 0"),
        ({"speed": 5, "round_length": "60"}, "a duration such as 90s"),
        ({"speed": 900, "round_length": "10h"}, "lower `round_length=`"),
        ({"speed": 5, "round_length": "1min", "transition": "flee"}, "one edge a round"),
        ({"speed": 5, "round_length": "1min", "ignore_lengths": True}, "the map has no lengths"),
    ],
)
def test_a_pace_that_cannot_be_used_names_the_option_to_change(options, message):
    with pytest.raises(InputError, match=message):
        Model(straight_road([0, 20_000]), **options)
