"""A person on roads and open ground, against people simulated one at a time from the same rules."""

import math
import random
from bisect import bisect
from itertools import accumulate, pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from experiments.tracking import save_beliefs
from inference import track
from model import Mixture, Model, OneOf, Person, Walk
from model.errors import InputError
from model.maps.map import Coordinates, Map
from model.maps.person import person_chain, person_space

TOWN = Path(__file__).parents[3] / "examples" / "town.graphml"
# Three roads from a junction, each to a dead end, and a whole number of steps long.
BEARINGS = np.radians([10, 170, 75])
LENGTHS = [630, 420, 300]
JUNCTION = np.array([-150.0, 20.0])


def fork():
    tips = JUNCTION + np.c_[np.cos(BEARINGS), np.sin(BEARINGS)] * np.c_[LENGTHS]
    places = Coordinates(np.vstack([JUNCTION, tips]))
    return Map("jabc", [(0, 1), (0, 2), (0, 3)], length=LENGTHS, coordinates=places)


def matrix_of(chain):
    return csr_array(chain.matrix()[::-1], (chain.states,) * 2)


def after(chain, cell, ticks):
    belief = chain.on_states(1.0 * (np.arange(len(chain.graph)) == cell))
    arrivals = matrix_of(chain).T.tocsr()
    for _ in range(ticks):
        belief = arrivals @ belief
    return chain.on_nodes(belief)


def spot(road, along):
    return JUNCTION[0] + along * math.cos(BEARINGS[road]), JUNCTION[1] + along * math.sin(BEARINGS[road])


def square(x, y):
    return round(x / 100), round(y / 100)


def simulated(ticks, draw, pieces):
    """Where someone who set out over the ground from (0, 0) is, and whether that is on a road."""
    angles = [math.radians(22.5 + 45 * k) for k in range(8)]
    road, cell, heading, resting = None, (0, 0), draw.randrange(8), False
    along = way = 0
    for _ in range(ticks):
        if resting:
            resting = draw.random() > 15 / 480
        elif draw.random() < 15 / 720:
            resting = True
        elif draw.random() > 2 / 3:
            continue
        elif road is None:
            near = pieces.get(cell, [])
            crossings = 2 / math.pi * 21 * sum(metres for *_, metres in near) / 100**2
            if draw.random() < 1 - math.exp(-0.5 * crossings):
                ways = [(piece, way) for piece in near for way in (1, -1)]
                agree = [p[2] * max(0, way * math.cos(angles[heading] - BEARINGS[p[0]])) for p, way in ways]
                [((road, along, _), way)] = draw.choices(ways, agree)
                continue
            east, north = math.cos(angles[heading]), math.sin(angles[heading])
            turn = 21 / (600 * (1 - math.cos(math.pi / 4)))
            event = bisect(list(accumulate([0.21 * abs(east), 0.21 * abs(north), turn, turn])), draw.random())
            cell = cell[0] + (event == 0) * np.sign(east), cell[1] + (event == 1) * np.sign(north)
            heading = (heading + (event == 2) - (event == 3)) % 8
        elif draw.random() < 30 / 500 or (way > 0 and along > LENGTHS[road] - 15):
            [heading] = draw.choices(range(8), [max(0, way * math.cos(a - BEARINGS[road])) for a in angles])
            cell, road = square(*spot(road, along)), None
        elif (along := along + 30 * way) < 0:
            others = [other for other in range(3) if other != road]
            [road] = draw.choices(
                others, [math.exp(-3 * math.cos(BEARINGS[o] - BEARINGS[road])) for o in others]
            )
            along, way = -along, 1
    return (100 * cell[0], 100 * cell[1], 0) if road is None else (*spot(road, along), 1)


def test_the_chain_agrees_with_people_simulated_from_the_same_rules():
    pieces = {}
    for road, length in enumerate(LENGTHS):
        for begin, end in pairwise([0, *range(15, length, 30), length]):
            middle = (begin + end) / 2
            pieces.setdefault(square(*spot(road, middle)), []).append((road, middle, end - begin))
    draw = random.Random(0)
    people = np.array([simulated(60, draw, pieces) for _ in range(10_000)])
    space = Model(fork(), transition="person", start=(0, 0)).space
    belief = after(person_chain(space, 4.8, None, 60), space.raster.holding(np.zeros((1, 2)))[0], 60)[:-1]
    cells = np.c_[space.plane.nodes, space.metres > 0][:-1]
    districts = [[-1e9, -350, -50, 250, 1e9], [-1e9, -150, 150, 1e9], [0, 0.5, 1]]
    expected = np.histogramdd(people, districts)[0] / len(people)
    assert_allclose(np.histogramdd(cells, districts, weights=belief)[0], expected, atol=0.01)
    assert belief @ (cells[:, :2] ** 2).sum(axis=1) == pytest.approx(
        (people[:, :2] ** 2).sum(axis=1).mean(), rel=0.03
    )


@settings(max_examples=10)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.booleans()), min_size=1, max_size=7),
    st.lists(st.tuples(*[st.sampled_from([0, 3, 90, 700])] * 2), min_size=5, max_size=5),
    st.sampled_from([0.05, 4.8, 30]),
)
def test_on_any_map_every_row_is_a_distribution(roads, places, speed):
    ends, one_way, xy = np.array(roads)[:, :2], np.array(roads)[:, 2], np.array(places, float)
    length = np.hypot(*(xy[ends[:, 0]] - xy[ends[:, 1]]).T)
    graph = Map("abcde", ends, length=length, one_way=one_way, coordinates=Coordinates(xy))
    space = person_space(graph, None, None)
    chain = person_chain(space, speed, None, 60)
    assert chain.matrix().probability.min() > 0
    assert_allclose(matrix_of(chain).sum(axis=1), 1)
    assert_allclose(np.bincount(chain.node, chain.share), 1)


@pytest.fixture(scope="module")
def town():
    return Model(TOWN, start=122, distances=(0.3, 0.6, 1.0, 1.5)).space


def test_people_stop_as_far_away_as_the_distances_say(town):
    chain = person_chain(town, 4.8, (0.3, 0.6, 1.0, 1.5), 60)
    assert_allclose(matrix_of(chain).sum(axis=1), 1)
    belief = after(chain, town.locate(122, "the start"), 1500)
    for metres, share in zip((300, 600, 1000, 1500), (0.25, 0.5, 0.75, 0.95), strict=True):
        cover = town.around(town.plane.flat(town.starts)[0], metres)
        assert belief[cover.cell] @ cover.share == pytest.approx(share, abs=0.01)


def test_an_area_covers_its_own_square_metres_of_ground(town):
    triangle = shapely.Polygon([(10, 20), (730, -40), (-300, 2500)])
    for cover, area in [(town.inside(triangle), triangle.area), (town.around(np.ones(2), 30), math.pi * 900)]:
        assert town.square_metres[cover.cell] @ cover.share == pytest.approx(area, rel=1e-3)


def test_person_is_the_default_only_on_a_geographic_map_with_lengths():
    assert Model(TOWN).motion == Person()
    assert Model(TOWN, speed=3).motion == Person(speed=3)
    assert Model(TOWN, speed=3, turn_time="5min").motion.name == "walk"
    assert Model(TOWN, ignore_lengths=True).motion.name == "walk"
    assert Model(fork(), speed=3).motion.name == "walk"


@pytest.mark.parametrize(("start", "on_roads"), [("j", 0.7), ((-140, 35), 0.7), ((40, -900), 0)])
def test_a_person_starts_at_the_very_place_given(start, on_roads):
    model = Model(fork(), transition="person", start=start)
    belief = model.chain.on_nodes(model.prior())
    ground = belief * (model.space.square_metres > 0)
    assert ground.max() == pytest.approx(1 - on_roads)
    assert_allclose(model.graph.coordinates.xy[ground.argmax()], JUNCTION if start == "j" else start)


def test_a_fix_far_from_any_trail_stays_where_it_is():
    log = {"round": [1, 20], "x": [None, 100], "y": [None, -300], "found": [None, "yes"]}
    now = track(fork(), log, transition="person", start=(0, 0)).isel(round=-1)
    likeliest = now.isel(node=int(now.belief.argmax("node")))
    assert (likeliest.x, likeliest.y, likeliest.belief) == pytest.approx((100, -300, 1))


def test_tracking_goes_on_from_a_result_and_from_a_belief_on_other_ground():
    model = Model(fork(), transition="person", start=OneOf(["a", (0, -200)]))
    first = track(model, since="14:00", until="14:10")
    whole = track(model, since="14:00", until="14:20").belief[-1]
    later = track(fork(), until="14:20", transition="person", start=first)
    assert_allclose(later.belief[-1], whole, atol=1e-12)
    by_node = Model(fork(), transition="person", start=whole.to_series().to_dict())
    mean = by_node.start[:-1] @ by_node.graph.coordinates.xy[:-1]
    assert_allclose(mean, [(whole * first.x).sum(), (whole * first.y).sum()], atol=50)


def test_in_a_mixture_a_walker_keeps_to_the_roads():
    either = Mixture({"foot": Person(), "car": Walk(speed=20)}, weights=[0, 1])
    now = track(fork(), {"round": [1, 3]}, transition=either, start=(40, -900)).isel(round=-1)
    assert now.belief.where(now.metres > 0).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 122, "distances": (1, 3, 2, 4)}, "must increase"),
        ({"start": 122, "distances": "0,1,2,3"}, "must increase, from above 0"),
        ({"start": 122, "distances": "1,2,3"}, "four numbers"),
        ({"start": 122, "distances": "300,1100,3200,12600"}, "kilometres, not metres"),
        ({"distances": "1,2,3,4"}, "give that place"),
        ({"round_length": "0.001s"}, "at least 0.1s"),
        ({"start": "54.05,3"}, "off the map"),
        ({"start": "3,54"}, "swapped"),
        ({"transition": "person", "ignore_lengths": True}, "has no lengths"),
    ],
)
def test_a_person_that_cannot_be_modelled_gets_one_message(options, message):
    with pytest.raises(InputError, match=message):
        Model(TOWN, **options)


def test_distances_finer_than_the_cells_get_a_notice():
    with pytest.warns(UserWarning, match="too coarse"):
        Model(fork(), start="j", distances=(0.005, 0.01, 0.02, 0.03))


def test_a_saved_belief_serves_as_a_start(tmp_path):
    beliefs = track(TOWN, start=122, since="14:00", until="14:30")
    save_beliefs(beliefs, tmp_path / "last.csv")
    model = Model(TOWN, start=tmp_path / "last.csv")
    on_roads = beliefs.belief[-1].where(beliefs.metres > 0).sum()
    assert model.start[model.space.metres > 0].sum() == pytest.approx(on_roads)


def test_a_miss_rate_by_node_reaches_the_ground_near_it():
    model = Model(
        fork(), transition="person", start="j", false_negative={"j": 0.1, "a": 0.2, "b": 0.3, "c": 0.4}
    )
    assert model.emissions.false_negative[model.space.locate((900, 100), "a place")] == 0.2


def test_a_mixture_has_ground_for_whoever_goes_farthest():
    either = Mixture({"far": Person(distances=(1, 2, 4, 9)), "near": Person(distances=(0.3, 0.6, 1, 2))})
    assert Model(fork(), transition=either, start="j").space.raster.x[-1] > 13_000


def test_a_town_cut_small_keeps_under_twice_as_much_within_it_as_the_whole_town():
    def within_the_cut(blocks):
        streets = nx.grid_2d_graph(range(-blocks, blocks + 1), range(-blocks, blocks + 1))
        nx.set_edge_attributes(streets, 140, "length")
        for (east, north), place in streets.nodes.items():
            place.update(x=140 * east, y=140 * north)
        model = Model(streets, transition="person", start=(0, 0))
        belief = after(model.chain, model.space.locate((0, 0), "the start"), 720)
        return belief[(np.abs(model.space.plane.nodes) <= 710).all(axis=1)].sum()

    assert 1 < within_the_cut(5) / within_the_cut(20) < 2


def test_several_kinds_of_person_are_their_weighted_mean():
    kinds = [(0.3, 0.6, 1, 2), (0.5, 1, 1.5, 2)]
    options = {"start": "j", "since": "14:00", "until": "14:20", "history": False}
    either = track(fork(), distances=OneOf(kinds, [1, 3]), **options).belief
    first, second = (track(fork(), distances=each, **options).belief for each in kinds)
    assert_allclose(either, 0.25 * first + 0.75 * second, atol=1e-12)
