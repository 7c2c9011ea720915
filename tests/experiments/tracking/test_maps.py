"""`pursuit track` on a map: its files and its picture."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyproj import Geod

from experiments.replay import show
from experiments.tracking import draw_beliefs, save_beliefs
from inference import track
from model.io.datasets import load_dataset
from model.maps.map import Coordinates, Map

EXAMPLES = Path(__file__).parents[3] / "examples"
TOWN = [EXAMPLES / "town.graphml", EXAMPLES / "town.csv", "--transition", "walk", "--speed", 4]
TOWN += ["--round-length", "2min"]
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
    beliefs = track(
        EXAMPLES / "town.graphml", transition="still", since="14:00", until="14:01", round_length="1min"
    )
    board = show(beliefs).scene().board
    drawn = sum(
        np.hypot(*np.diff(line, axis=0).T).sum()
        for line in np.split(board.lines.points, board.lines.start[1:-1])
    )
    assert drawn == pytest.approx(19_964, rel=1e-3)
    assert_allclose(board.density(beliefs.belief.values[0]), 1 / 19.964, rtol=1e-4)
    axes, colour_bar = draw_beliefs(beliefs).axes
    assert axes.viewLim.width / axes.viewLim.height == pytest.approx(axes.bbox.width / axes.bbox.height)
    [scale_bar] = (line for line in axes.lines if line.get_solid_capstyle() == "butt")
    assert [text.get_text() for text in axes.texts] == [f"{np.ptp(scale_bar.get_xdata()):g} m"]
    assert (colour_bar.get_ylabel(), colour_bar.get_yticklabels()[-1].get_text()) == (
        "probability per km of road",
        "5.00%",
    )


def test_the_picture_closes_in_on_a_small_part_of_a_large_map():
    road = Map("ab", [(0, 1)], length=[50_000], coordinates=Coordinates(np.array([[0.0, 0], [50_000, 0]])))
    log = {"round": [1], "x": [22_000], "y": [0], "found": [False]}
    low, high = draw_beliefs(track(road, log, transition="still", start="20000,0")).axes[0].get_xlim()
    assert 19_000 < low < 20_000 < 22_000 < high < 23_000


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
        > json.loads(pursuit(*house).out)["log_likelihood"]
    )
