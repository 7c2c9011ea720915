"""What a space answers, and how a belief on it is summed up."""

import numpy as np
import pytest
import shapely
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from model.maps.ground import GroundSpace
from model.maps.map import Coordinates, Map
from model.maps.roads import RoadSpace, finest_useful_cell
from model.maps.space import MapSpace
from model.maps.stored import stored_space
from model.maps.summary import extent, likeliest_places, regions

CORNER = Map(
    "abc",
    [(0, 1), (1, 2), (0, 1)],
    length=[650, 1110, 700],
    coordinates=Coordinates(np.array([[3.0, 54], [3.01, 54], [3.01, 54.01]]), degrees=True),
    name=np.array(["High Street", "Mill Lane", ""], object),
)
ROADS = RoadSpace(CORNER)
GROUND = GroundSpace(CORNER, np.array([[3.005, 54.005]]), 3000, 30)


@given(st.floats(3, 200), st.sampled_from([ROADS, GROUND]))
def test_a_label_from_any_cutting_means_the_cell_that_holds_that_spot(cell_length, space):
    other = RoadSpace(CORNER, cell_length)
    found = [space.finder.require(label) for label in other.graph.labels]
    gaps = space.plane.flat(other.graph.coordinates.xy) - space.plane.nodes[found]
    assert np.hypot(*gaps.T).max() <= 0.75 * space.cell_length + 0.5
    assert space.finder.find("a~b@652m") is None
    assert space.finder.find("a~c@10m") is None


def test_a_label_from_other_ground_means_the_cell_that_holds_its_centre():
    other = GroundSpace(CORNER, np.array([[3.0, 54]]), 0, 30)
    for cell in range(other.raster.first, other.beyond, 37):
        found = GROUND.finder.require(other.graph.labels[cell])
        assert shapely.box(*GROUND.rectangles[found]).distance(shapely.Point(other.plane.nodes[cell])) < 8


@pytest.mark.parametrize("space", [MapSpace(CORNER), ROADS, GROUND])
def test_a_stored_space_is_the_same_space(space):
    stored = stored_space(xr.Dataset(space.variables(), {"node": list(space.graph.labels)}))
    assert_allclose(stored.metres, space.metres)
    assert_allclose(stored.rectangles, space.rectangles, atol=1e-6)
    assert list(stored.graph.roads.name) == list(space.graph.roads.name)
    assert stored.metres.sum() == pytest.approx(2460)


@pytest.mark.parametrize("space", [ROADS, GROUND])
def test_likeliest_places_are_named_and_count_nothing_twice(space):
    belief = np.zeros(len(space))
    for label, chance in {"b~c@500m": 0.3, "b~c@560m": 0.25, "a~b@200m": 0.45}.items():
        belief[space.locate(label, "a spot")] = chance
    places = likeliest_places(space, belief)
    assert [place.street for place in places] == ["Mill Lane", "High Street"]
    assert [place.probability for place in places] == pytest.approx([0.55, 0.45])


def test_regions_are_the_least_ground_that_holds_each_share():
    spread = 400
    belief = np.nan_to_num(
        np.exp(-((GROUND.plane.nodes - GROUND.raster.centres().mean(0)) ** 2).sum(1) / 2 / spread**2)
    )
    belief *= GROUND.square_metres / (belief @ GROUND.square_metres)
    for region in regions(GROUND, belief):
        assert region.shape.area == pytest.approx(-2 * np.pi * spread**2 * np.log(1 - region.level), rel=0.02)
        assert belief[shapely.contains_xy(region.shape, *GROUND.plane.nodes.T)].sum() >= region.level


def test_no_area_is_said_to_hold_what_is_beyond_the_ground():
    belief = np.zeros(len(GROUND))
    belief[[0, GROUND.under[0], GROUND.beyond]] = 0.5, 0.2, 0.3
    shares, _, areas = extent(GROUND, belief).splitlines()
    assert shares == "50.0% is on roads, 20.0% off them, and 30.0% beyond the modelled ground"
    assert areas == "0.01 km² hold 50%"


@pytest.mark.parametrize(
    ("km", "street", "metres"),
    [
        (290, 120, 8.3),
        (310, 120, 16.7),
        (1000, 120, 16.7),
        (1300, 120, 33.3),
        (18_000, 100, 66.7),
        (1, 8, 4.2),
    ],
)
def test_cells_grow_with_the_map_but_not_past_half_a_street(km, street, metres):
    streets = 1000 * km // street
    star = Map(range(streets + 1), [(0, end + 1) for end in range(streets)], length=[street] * streets)
    assert finest_useful_cell(star) == pytest.approx(metres, abs=0.05)
