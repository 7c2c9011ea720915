"""`pursuit track` on a map: its files and its picture."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyproj import Geod

from experiments.report.map_picture import MapPicture
from experiments.report.storage import load_dataset
from experiments.tracking import draw_beliefs, save_beliefs
from model.description import Model
from model.graph import Coordinates, Graph

EXAMPLES = Path(__file__).parents[3] / "examples"
TOWN = [EXAMPLES / "town.graphml", EXAMPLES / "town.csv", "--speed", 4, "--round-length", "2min"]
TOWN += ["--start", "54.0023,2.9938", "--since", "14:00", "--until", "15:25"]


def test_one_command_gives_the_same_belief_in_every_form(pursuit):
    files = [word for name in ("b.nc", "b.geojson", "b.csv") for word in ("--out", name)]
    outcome = pursuit("track", *TOWN, *files, "--plot", "b.png", "--json")
    assert outcome.status == 0, outcome.err
    document, stored, table = json.loads(outcome.out), load_dataset("b.nc"), pd.read_csv("b.csv")
    assert document["times"][-1] == "2026-05-09 15:24"
    assert document["nodes"][np.argmax(document["belief"][0])] == "122"
    assert table.node.tolist() == document["nodes"]
    for column, values in (
        ("probability", document["belief"][-1]),
        ("lon", document["x"]),
        ("lat", document["y"]),
    ):
        assert_allclose(table[column], values)
    features = json.loads(Path("b.geojson").read_text())["features"]
    chance = np.array([feature["properties"]["probability"] for feature in features])
    lines = [np.array(feature["geometry"]["coordinates"]) for feature in features]
    assert chance.sum() == pytest.approx(1)
    middle = table.probability @ table[["lon", "lat"]]
    assert_allclose(chance @ [line.mean(axis=0) for line in lines], middle, atol=1e-5)
    assert sum(Geod(ellps="WGS84").line_length(*line.T) for line in lines) == pytest.approx(19_964, rel=1e-3)
    save_beliefs(stored, "again.geojson")
    assert Path("again.geojson").read_bytes() == Path("b.geojson").read_bytes()
    assert draw_beliefs(stored).axes[0].get_title("left") == "Where the target is at 2026-05-09 15:24"
    assert "km hold 50%" in pursuit("track", *TOWN, "--out", "b.geojson").out


def test_the_picture_is_true_to_scale_and_shades_by_the_metre():
    model = Model(EXAMPLES / "town.graphml", transition="still")
    picture = MapPicture(model.graph, model.space.metres)
    drawn = np.hypot(*np.diff(picture.plane.nodes[model.graph.roads.ends], axis=1)[:, 0].T)
    assert np.median(drawn / model.graph.roads.length) == pytest.approx(1, abs=1e-3)
    assert_allclose(picture.density(model.prior()), 1 / 19.964, rtol=1e-4)
    assert picture.scale_bar() == (500, "500 m")


def test_the_picture_closes_in_on_a_small_part_of_a_large_map():
    road = Graph("ab", [(0, 1)], length=[50_000], coordinates=Coordinates(np.array([[0.0, 0], [50_000, 0]])))
    model = Model(road, transition="still", start="20000,0")
    picture = MapPicture(model.graph, model.space.metres)
    picture.frame_belief(model.prior(), np.array([[22_000.0, 0]]))
    assert 19_000 < picture.low[0] < 20_000 < 22_000 < picture.high[0] < 23_000


def test_geojson_needs_coordinates_and_nothing_else_is_written(pursuit):
    outcome = pursuit(
        "track", EXAMPLES / "house.csv", EXAMPLES / "search.csv", "--out", "b.csv", "--out", "b.geojson"
    )
    assert outcome.status == 2 and "--nodes-file" in outcome.err
    assert not list(Path().iterdir())


def test_fitting_keeps_a_value_that_the_log_says_nothing_about(pursuit):
    house = ["track", EXAMPLES / "house.csv", EXAMPLES / "search.csv", "--false-negative", 0.2, "--json"]
    fitted = pursuit(*house, "--fit", "false-negative,false-positive")
    assert "says nothing about false_negative, so it keeps its given value, 0.2" in fitted.err
    alarms = json.loads(fitted.out)["fit"]["false_positive"]["estimate"]
    assert (
        json.loads(fitted.out)["belief"]
        == json.loads(pursuit(*house, "--false-positive", alarms).out)["belief"]
    )
    assert (
        json.loads(pursuit(*house, "--fit", "transition").out)["log_likelihood"]
        > json.loads(fitted.out)["log_likelihood"]
    )
