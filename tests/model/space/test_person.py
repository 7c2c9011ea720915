"""A person on roads and open ground, against people simulated one at a time from the same rules."""

import math
import random
from bisect import bisect
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from model.graph import Coordinates, Graph
from model.io.graph_files import read_graph
from model.motion.person import person_chain, person_space

TOWN = Path(__file__).parents[3] / "examples" / "town.graphml"
# Three roads from a junction, each to a dead end, and a whole number of steps long.
BEARINGS = np.radians([10, 170, 75])
LENGTHS = [630, 420, 300]
JUNCTION = np.array([-150.0, 20.0])


def fork():
    tips = JUNCTION + np.c_[np.cos(BEARINGS), np.sin(BEARINGS)] * np.c_[LENGTHS]
    places = Coordinates(np.vstack([JUNCTION, tips]))
    return Graph("jabc", [(0, 1), (0, 2), (0, 3)], length=LENGTHS, coordinates=places)


def matrix_of(chain):
    return csr_array(chain.rows()[::-1], (chain.states,) * 2)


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
    space = person_space(fork(), (0, 0), None)
    belief = after(person_chain(space, 4.8, None, 60), space.grid.holding(np.zeros((1, 2)))[0], 60)[:-1]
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
    graph = Graph("abcde", ends, length=length, one_way=one_way, coordinates=Coordinates(xy))
    space = person_space(graph, None, None)
    chain = person_chain(space, speed, None, 60)
    assert chain.rows().probability.min() > 0
    assert_allclose(matrix_of(chain).sum(axis=1), 1)
    assert_allclose(np.bincount(chain.node, chain.share), 1)


@pytest.fixture(scope="module")
def town():
    return person_space(read_graph(TOWN), 122, (0.3, 0.6, 1.0, 1.5))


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
