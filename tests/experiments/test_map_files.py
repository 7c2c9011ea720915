"""What we write of a map follows its specification, and reads back."""

import json

import numpy as np
import pytest
import shapely
from pyproj import Geod

from experiments.report.map_files import save_belief_geojson
from experiments.report.storage import save_csv
from model.io.node_values import read_node_values
from model.maps.ground import GroundSpace
from model.maps.map import Coordinates, Map
from model.maps.space import MapSpace

ISLAND = Map(
    "pq",
    [(0, 1)],
    length=[234.5],
    coordinates=Coordinates(np.array([(179.9991, -16.8), (180.0013, -16.801)]), True),
)


def written(space, belief, path):
    save_belief_geojson(space, belief, path, {})
    document = json.loads(path.read_text())
    shapes = [shapely.geometry.shape(feature["geometry"]) for feature in document["features"]]
    parts = shapely.get_parts(shapes)
    assert np.abs(shapely.get_coordinates(parts)[:, 0]).max() == 180
    assert all(part.is_valid and part.bounds[2] - part.bounds[0] < 1 for part in parts)
    assert all(part.exterior.is_ccw for part in parts if part.area)
    return document, shapes


def test_a_road_is_cut_at_the_180th_meridian(tmp_path):
    _, (road,) = written(MapSpace(ISLAND), np.array([0.5, 0.5]), tmp_path / "b.geojson")
    crossing = -16.8 - 0.001 * 9 / 22
    expected = [(179.9991, -16.8), (180, crossing), (-180, crossing), (-179.9987, -16.801)]
    np.testing.assert_allclose(shapely.get_coordinates(road), expected, atol=1e-7)


def test_ground_is_polygons_with_the_areas_that_hold_most(tmp_path):
    space = GroundSpace(ISLAND, None, 300, 30)
    belief = np.random.default_rng(0).dirichlet(np.ones(len(space)))
    document, shapes = written(space, belief, tmp_path / "b.geojson")
    about = [feature["properties"] for feature in document["features"]]
    assert sum(each["probability"] for each in about[2:]) + document["beyond"] == pytest.approx(1)
    cells = [(shape, each) for shape, each in zip(shapes, about, strict=True) if "square_metres" in each]
    for shape, each in cells:
        area, _ = Geod(ellps="WGS84").geometry_area_perimeter(shape)
        assert area == pytest.approx(each["square_metres"], rel=1e-3)
    for area, each in zip(shapes[:2], about[:2], strict=True):
        inside = [area.contains(shape.representative_point()) for shape in shapes[2:]]
        held = np.dot(inside, [other["probability"] for other in about[2:]])
        assert each["level"] <= each["holds"] == pytest.approx(held, abs=0.02)
    assert written(space, belief, tmp_path / "b.areas.geojson")[1] == shapes[:2]


def test_a_belief_on_wide_ground_lists_its_densest_cells_and_counts_the_rest(tmp_path):
    places = Coordinates(np.array([[3.0, 54], [3.01, 54]]), degrees=True)
    space = GroundSpace(Map("ab", [(0, 1)], length=[650], coordinates=places), places.xy[:1], 30_000, 30)
    belief = np.random.default_rng(0).dirichlet(np.ones(len(space)))
    save_belief_geojson(space, belief, tmp_path / "b.geojson", {})
    document = json.loads((tmp_path / "b.geojson").read_text())
    listed = sum(feature["properties"]["probability"] for feature in document["features"][2:])
    assert (tmp_path / "b.geojson").stat().st_size < 4e6
    assert document["unlisted"] > 0.1
    assert listed + document["unlisted"] + document["beyond"] == pytest.approx(1)


def test_labels_that_differ_by_an_apostrophe_come_back_from_csv(tmp_path):
    labels = ["=a", "'=a", "''=a", "a", "'a", "-1", "'-1"]
    save_csv(["node", "probability"], [(label, 0.1) for label in labels], tmp_path / "b.csv")
    assert read_node_values(tmp_path / "b.csv", MapSpace(Map(labels, [])), "probability")[0].tolist() == list(
        range(7)
    )
