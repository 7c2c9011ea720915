"""Searches for a person, in which searchers may leave the roads."""

import numpy as np
import pytest
import shapely

from experiments import search
from model import Model, Person
from model.errors import InputError
from model.maps.map import Coordinates, Hazards, Map
from tests.experiments.search.test_maps import drawn, lines

DEGREE = np.array([111_320, 110_574])  # metres east and north, at the equator
LOST = {"since": "8:00", "until": "10:00"}


def country(water=None):
    """One road, 600 m east of the place 0,0 where a person set out."""
    coordinates = Coordinates(np.array([[600, -300], [600, 300]]) / DEGREE, degrees=True)
    water = water and shapely.GeometryCollection([shapely.transform(water, lambda xy: xy / DEGREE)])
    road = Map(
        ["south", "north"],
        [(0, 1)],
        length=[600],
        coordinates=coordinates,
        water=water,
        hazards=Hazards(complete=True, bounds=shapely.box(-1, -1, 1, 1)),
    )
    return Model(road, transition=Person(distances=(0.15, 0.3, 0.5, 1)), start="0.0,0.0")


@pytest.fixture(scope="module")
def model():
    return country()


def square(folder):
    sides = np.arange(14)
    corners = np.append(0, np.cumsum(40 * (sides // 2 + 1) * 1j**sides))
    return drawn(folder / "square.geojson", np.column_stack([corners.real, corners.imag]) / DEGREE)


def compass_legs(plan):
    return sum("bearing" in text for text in plan.leg_text.values)


def test_a_plan_on_open_ground_beats_an_expanding_square(model, tmp_path):
    plan = search.plan(model, searchers=["0.0,0.0"], routes=square(tmp_path), budget=600, **LOST)
    assert compass_legs(plan) <= 15
    assert plan.attrs["value"] >= plan.attrs["given_value"] > 0.1
    [(seconds, points)] = lines(plan)
    assert points[0] == pytest.approx([0, 0], abs=1e-9)
    assert (np.hypot(*np.diff(points * DEGREE, axis=0).T) <= 2.001 / 3.6 * np.diff(seconds) + 1e-3).all()
    assert "across open ground, bearing" in plan.leg_text.values[0]


def test_each_searcher_has_a_speed_off_the_roads_and_may_have_none(model):
    team = {"searchers": ["south", "south"], "searcher_ground_speed": [3, 0], "end": ["0.0,0.0", "north"]}
    plan = search.plan(model, duration="30min", budget=50, **team, **LOST)
    (_, crossing), (_, keeping) = lines(plan)
    assert crossing[-1] == pytest.approx([0, 0], abs=1e-9)
    assert keeping[:, 0] * DEGREE[0] == pytest.approx(600, abs=0.01)
    assert plan.ground_speed.values == pytest.approx([3, 0])


def test_water_stops_searchers():
    lake = shapely.box(200, -100, 400, 2000)
    model = country(lake)
    plan = search.plan(model, searchers=["north"], end="0.0,0.0", duration="40min", budget=50, **LOST)
    [(_, points)] = lines(plan)
    assert not lake.intersects(shapely.LineString(points * DEGREE))
    with pytest.raises(InputError, match=r"cannot reach the end .* in time"):
        search.plan(model, searchers=["north"], end="0.0,0.0", duration="21min", **LOST)


def test_a_drawn_line_across_water_gets_a_notice(tmp_path):
    line = drawn(tmp_path / "swim.geojson", np.array([[600, 0], [100, 0]]) / DEGREE)
    with pytest.warns(match="searcher 1 crosses water"):
        search.plan(country(shapely.box(200, -9, 400, 9)), searchers=["north"], routes=line, budget=0, **LOST)


@pytest.mark.parametrize("options", [{"searcher_ground_speed": 0}, {"transition": "still", "start": "north"}])
def test_who_keeps_to_the_roads_is_told_that_their_start_was_moved(model, options):
    with pytest.warns(match="start 0.0,0.0036 is 199 m from the nearest road"):
        plan = search.plan(model, searchers=["0.0,0.0036"], duration="9min", budget=0, **options)
    assert lines(plan)[0][1][0] * DEGREE == pytest.approx([600, 0], abs=1)


def test_a_step_onto_the_lattice_needs_no_line_of_a_briefing(model):
    plan = search.plan(model, searchers=["0.0,0.0"], duration="9min", budget=10, **LOST)
    assert plan.leg_metres[0] > 30


def test_searchers_who_always_miss_are_told_so(model):
    with pytest.warns(match="the chance of a find is 0: the searchers' `false_negative=` is 1"):
        search.plan(model, searchers=["north"], searcher_false_negative=1, duration="9min", budget=0, **LOST)


def test_a_plan_with_no_budget_is_still_as_good_as_an_expanding_square(model, tmp_path):
    plan = search.plan(model, searchers=["0.0,0.0"], routes=square(tmp_path), budget=0, **LOST)
    assert plan.attrs["value"] >= plan.attrs["given_value"] - 1e-4
    assert compass_legs(plan) <= 15


def test_the_way_to_an_end_across_the_lattice_has_few_legs(model):
    team = {"searchers": ["0.0,0.0"], "end": "0.0014,0.0033", "duration": "16min"}
    assert compass_legs(search.plan(model, budget=0, **team, **LOST)) <= 4
