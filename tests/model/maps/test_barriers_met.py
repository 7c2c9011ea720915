"""A person beside water, against people simulated one at a time; and the shares that are out of reach."""

import math
import random
from bisect import bisect
from itertools import accumulate

import numpy as np
import pytest
import shapely
import xarray as xr
from numpy.testing import assert_allclose

from experiments.tracking import save_beliefs
from inference import track
from model import Model, OneOf
from model.errors import InputError
from model.maps.map import Coordinates, Hazards, Map, Mark
from model.maps.reach import OutOfReach, out_of_reach
from model.maps.stored import stored_space
from model.maps.summary import extent
from tests.model.maps.test_person import after, matrix_of

SEA = shapely.box(-60_000, 170, 60_000, 60_000)
RAILWAY = shapely.LineString([(-230, -60_000), (-230, 170)])
HALL = shapely.box(50, -150, 100, 50)  # half of each of two cells
BOUNDS = shapely.box(-2000, -2000, 275, 2000)
DEMENTIA = (0.3, 1.1, 3.2, 12.6)


def street(points, water=None, marks=None, **hazards):
    xy = np.array(points, float)
    ends = [(node, node + 1) for node in range(len(xy) - 1)]
    length = np.hypot(*np.diff(xy, axis=0).T)
    shown = {"water": water and shapely.GeometryCollection([water]), "hazards": Hazards(**hazards)}
    return Map("abcd"[: len(xy)], ends, length=length, marks=marks, coordinates=Coordinates(xy), **shown)


def coast():
    """Its only road is too far off to matter."""
    return street([(0, -1900), (30, -1900)], SEA, barriers=RAILWAY, obstacles=HALL, bounds=BOUNDS)


def simulated(ticks, crossing, draw):
    """Where someone who set out from (0, 0) is, by the rules in the manual."""
    angles = [math.radians(22.5 + 45 * k) for k in range(8)]
    turn = 21 / (600 * (1 - math.cos(math.pi / 4)))
    column, row, heading, resting = 0, 0, draw.randrange(8), False
    for _ in range(ticks):
        if resting:
            resting = draw.random() > 15 / 480
        elif draw.random() < 15 / 720:
            resting = True
        elif draw.random() > 2 / 3:
            continue
        elif 100 * row > 170:
            if draw.random() < 21 / 3500:
                row, heading = row - 1, (heading + 4) % 8
        else:
            east, north = math.cos(angles[heading]), math.sin(angles[heading])
            event = bisect(list(accumulate([0.21 * abs(east), 0.21 * abs(north), turn, turn])), draw.random())
            goal = column + (event == 0) * np.sign(east), row + (event == 1) * np.sign(north)
            barred = 100 * goal[1] > 170 or (100 * column < -230) != (100 * goal[0] < -230)
            if barred and draw.random() > crossing:
                heading = (3 - heading if event == 0 else 7 - heading) % 8
            else:
                column, row = goal
            heading = (heading + (event == 2) - (event == 3)) % 8
    return 100 * column + draw.uniform(-50, 50), 100 * row + draw.uniform(-50, 50)


def test_the_printed_shares_are_those_of_people_simulated_from_the_same_rules(tmp_path):
    draw = random.Random(0)
    x, y = np.array([simulated(60, 0.3, draw) for _ in range(10_000)]).T
    in_water = y > 150
    expected = in_water.mean(), (~in_water & (x > 275)).mean(), shapely.contains_xy(HALL, x, y).mean()
    beliefs = track(coast(), {"round": [1, 16]}, transition="person+crossing=0.3", start=(0, 0))
    save_beliefs(beliefs, tmp_path / "coast.nc")
    with xr.open_dataset(tmp_path / "coast.nc") as stored:
        space = stored_space(stored)
        belief = stored.belief.values[-1]
        shares = out_of_reach(space, belief)
        assert_allclose([stored[name][-1] for name in OutOfReach._fields], shares)
    assert_allclose(shares, expected, rtol=0.15)
    assert_allclose(shares, expected, atol=0.01)
    assert belief[space.plane.nodes[:, 0] < -230].sum() == pytest.approx((x < -250).mean(), abs=0.01)
    assert f"{shares.in_water:.1%} is in the water, {shares.past_edge:.1%} past" in extent(space, belief)
    assert space.barriers.edge.equals(BOUNDS) and space.barriers.lines.equals(RAILWAY)


@pytest.mark.parametrize(
    ("shares", "text"),
    [
        ((0, 0, 0), ""),
        ((0.041, 0, 0), "4.1% is in the water"),
        ((0, 0, 1e-5), "<0.1% is where no team is sent"),
        ((0, 0.5, 0.1), "50.0% is past the map's edge, and 10.0% elsewhere where no team is sent"),
    ],
)
def test_the_shares_in_words(shares, text):
    assert OutOfReach(*shares).text() == text


@pytest.mark.parametrize("distances", [None, DEMENTIA])
def test_the_share_in_water_stays_by_the_shore_and_stops_growing(distances):
    model = Model(coast(), transition="person", start=(0, 0), distances=distances, round_length="3h")
    assert_allclose(matrix_of(model.chain).sum(axis=1), 1)
    beliefs = track(model, {"round": [1, 4]})
    assert 0.01 < beliefs.in_water[1] < 0.1
    assert beliefs.in_water[-1] < 1.05 * beliefs.in_water[1]
    assert beliefs.belief[1].where(beliefs.y > 170 + 1.5 * np.sqrt(beliefs.square_metres)).sum() < 0.001


@pytest.mark.parametrize("bridged", [False, True])
def test_a_narrow_river_is_crossed_only_by_a_bridge_and_not_round_its_cut_ends(bridged):
    river = shapely.LineString([(-400, 120), (400, 120)])
    points = [(0, -400), (0, 110), (0, 130), (0, 400)][: 4 if bridged else 2]
    marks = [0, Mark.BRIDGE, 0][: len(points) - 1]
    graph = street(points, river, marks, bounds=shapely.box(-400, -280, 400, 520))
    model = Model(graph, transition="person+crossing=0", start=(0, -300))
    belief = after(model.chain, model.start.argmax(), 240)
    assert (belief[model.space.plane.nodes[:, 1] > 120].sum() > 0) == bridged


def test_nobody_leaves_a_tunnel_midway_or_is_lost_at_its_dead_end():
    graph = street([(0, 0), (600, 0)], marks=[Mark.TUNNEL])
    model = Model(graph, transition="person", start="a")
    belief = after(model.chain, 0, 200)
    assert belief[model.space.metres > 0].sum() == pytest.approx(1)
    assert belief[1] < 0.2


def test_whoever_leaves_a_road_on_the_shore_steps_onto_land():
    model = Model(
        street([(0, 155), (300, 155)], shapely.box(-9e4, 160, 9e4, 9e4)), transition="person", crossing=0
    )
    assert after(model.chain, 0, 60) @ model.space.wet == 0
    assert model.prior()[model.space.wet[model.chain.node]].sum() == 0


def test_a_fix_on_the_bank_is_on_land_and_one_off_the_shore_is_in_the_water():
    log = {"round": [1, 30], "x": [None, 0], "range": [None, 8], "found": [None, "yes"]}
    options = {"transition": "person", "start": (0, 0), "history": False}
    assert track(coast(), log | {"y": [None, 160]}, **options).in_water[-1] == 0
    assert track(coast(), log | {"y": [None, 400]}, **options).in_water[-1] == pytest.approx(1)


@pytest.mark.parametrize("start", [(0, 175), OneOf([(0, 0), (0, 280)])])
def test_a_start_in_water_is_refused(start):
    with pytest.raises(InputError, match="in the water"):
        Model(street([(0, 0), (30, 0)], SEA), transition="person", start=start)
