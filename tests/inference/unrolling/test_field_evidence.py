"""Areas, spans of time, credibility and clues."""

import json
import warnings
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from inference import ImpossibleEvidence, best_path, to_pgmpy, track, transition_matrix, visit_probability
from model import Model, OneOf, Walk
from model.errors import InputError
from tests.inference.unrolling.test_looks import TOWN, lon_lat

LINE = nx.path_graph(4)
MOVES = transition_matrix(LINE).values
PATHS = np.array(list(product(range(4), repeat=5)))
PRIOR = MOVES[PATHS[:, :-1], PATHS[:, 1:]].prod(axis=1) / 4
CLOCK = {"since": "10:00", "until": "10:04", "round_length": "1min"}


@st.composite
def rows(draw):
    kind = draw(st.sampled_from(["no", "yes", "clue"]))
    first = draw(st.integers(0, 4))
    return {
        "first": first,
        "last": draw(st.sampled_from([first, min(first + 2, 4)])),
        "survey": draw(st.integers(0, 3)),
        "found": kind,
        "pod": 0.6 if kind == "no" else None,
        "credibility": None if kind == "no" else draw(st.sampled_from([0.3, 0.9, None])),
    }


def as_log(said):
    log = pd.DataFrame(said)
    log["time"] = [f"10:0{minute}" for minute in log.pop("first")]
    log["until"] = [f"10:0{minute}" for minute in log.pop("last")]
    return log


def enumerated(said):
    """The weight of each path. A search counts in each round of its span, and anything else at its end."""
    weight = PRIOR.copy()
    for step, (index, row) in product(range(5), enumerate(said)):
        if index == 0:
            before = weight.copy()
        there = row["survey"] == PATHS
        if row["found"] == "no" and row["first"] <= step <= row["last"]:
            weight *= np.where(there[:, step], 0.4 ** (1 / (row["last"] - row["first"] + 1)), 1)
        elif row["found"] != "no" and step == row["last"]:
            true = there[:, 0 if row["found"] == "clue" else row["first"] : step + 1].any(axis=1)
            chance = before @ true / (before.sum() or 1)
            if row["credibility"] is None:
                weight *= true
            elif chance:
                weight *= chance ** row["credibility"] * (1 + row["credibility"] * (true / chance - 1))
    return weight


@given(st.lists(rows(), min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore:.*left out")
def test_spans_clues_and_credibility_equal_enumeration(said):
    said.sort(key=lambda row: row["first"])
    weight = enumerated(said)
    if not weight.any():
        with pytest.raises(ImpossibleEvidence):
            track(LINE, as_log(said), **CLOCK)
        return
    smoothed = track(LINE, as_log(said), smooth=True, **CLOCK)
    assert_allclose(
        smoothed.belief, [np.bincount(nodes, weight) / weight.sum() for nodes in PATHS.T], atol=1e-12
    )
    assert_allclose(smoothed.log_likelihood, np.log(weight.sum()), atol=1e-12)
    assert_allclose(track(LINE, as_log(said), **CLOCK).belief.sum("node"), 1)
    assert_allclose(best_path(LINE, as_log(said), **CLOCK).log_probability, np.log(weight.max()))
    visited = visit_probability(LINE, as_log(said), 3, **CLOCK)[-1]
    assert_allclose(visited, weight @ (PATHS == 3).any(axis=1) / weight.sum(), atol=1e-12)


@pytest.mark.parametrize("round_length", ["1min", "1s"])
def test_a_span_does_not_begin_before_its_time(round_length):
    """Whatever the sub-steps in a round, from none to several, it is the same as a watch from that time."""
    model = Model(TOWN, transition=Walk(speed=4), start=0, round_length=round_length)
    before = track(model, {"round": [1, 2]})
    seen = track(model, [{"round": 1}, {"round": 2, "until": 3, "survey": 0, "found": "yes"}])
    watched = visit_probability(model, {"round": [2, 3]}, [0], start=before)
    assert_allclose(np.exp(seen.log_likelihood), watched[-1])


def test_pgmpy_takes_a_doubtful_clue():
    from pgmpy.inference import VariableElimination

    said = [{"first": 2, "last": 2, "survey": 0, "found": "clue", "pod": None, "credibility": 0.7}]
    network, evidence = to_pgmpy(LINE, as_log(said), **CLOCK)
    weight = enumerated(said)
    answer = VariableElimination(network).query(["target_5"], evidence, show_progress=False).values
    assert_allclose(answer, np.bincount(PATHS[:, 4], weight) / weight.sum())


@given(st.floats(0, 1), st.integers(0, 3))
def test_a_sighting_leaves_its_area_its_credibility_and_the_rest_of_its_chance(credibility, node):
    model = Model(
        LINE, transition=Walk(stay=OneOf([0.1, 0.9])), start=0, false_negative=0.7, false_positive=0.5
    )
    before = track(model, {"round": [1, 5]}).belief[-1, node].item()
    log = {
        "round": [1, 5],
        "survey": [None, node],
        "found": [None, "yes"],
        "credibility": [None, credibility],
    }
    assert track(model, log).belief[-1, node] == pytest.approx(credibility + (1 - credibility) * before)


def geojson(tmp_path, kind, points, **properties):
    line = lon_lat(points).tolist()
    geometry = {"type": kind, "coordinates": {"Polygon": [line], "LineString": line, "Point": line[0]}[kind]}
    feature = {"type": "Feature", "geometry": geometry, "properties": {"time": "10:00", **properties}}
    path = tmp_path / "log.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return path


def found_metres(log, **options):
    beliefs = track(TOWN, log, transition="still", **options)
    return -np.expm1(beliefs.log_likelihood.item()) * beliefs.metres.sum().item()


@pytest.mark.parametrize("round_length", ["1min", "7min"])
def test_an_area_loses_its_pod_once_however_long_the_search_took(tmp_path, round_length):
    corners = [(100, -20), (250, -20), (250, 20), (100, 20), (100, -20)]
    log = geojson(tmp_path, "Polygon", corners, found="no", pod="60%", until="10:20")
    assert found_metres(log, round_length=round_length) == pytest.approx(0.6 * 150, abs=5)


def test_a_line_covers_a_searcher_s_range_each_side(tmp_path):
    log = geojson(tmp_path, "LineString", [(150, -50), (150, 50)], found="no", pod=1)
    assert found_metres(log) == pytest.approx(40, abs=8)
    assert found_metres(log, range=35) == pytest.approx(70, abs=8)


def test_an_area_takes_its_share_of_the_ground(tmp_path):
    corners = [(130, -150), (190, -150), (190, -50), (130, -50), (130, -150)]
    model = Model(TOWN, transition="person", start=0)
    cell = model.graph.labels[model.space.nearest(model.space.plane.flat(lon_lat([(200, -100)])))[0]]
    log = geojson(tmp_path, "Polygon", corners, found="no", pod=0.5)
    beliefs = track(model.replace(start=cell), log)
    space = model.replace(start=cell).space
    box = shapely.box(*space.rectangles[space.finder.require(cell)])
    share = box.intersection(shapely.Polygon(space.plane.flat(lon_lat(corners)))).area / box.area
    assert 0.2 < share < 0.8
    assert np.exp(beliefs.log_likelihood) == pytest.approx(1 - 0.5 * share)


@pytest.mark.parametrize(
    ("place", "columns", "notice"),
    [
        ((520, 90), {"credibility": 0.5}, "cannot be there by then, so the row was left out"),
        ((520, 90), {"false_positive": 0.1}, "cannot be there by then, so it counts as a false alarm"),
        ((40, -130), {"false_positive": 0.1}, "1.. m from the nearest road"),
        ((50, 0), {"false_positive": 0.5, "false_negative": 0.7, "range": 30}, "give a credibility"),
    ],
)
def test_a_sighting_that_does_not_fit_gets_a_notice(tmp_path, place, columns, notice):
    log = geojson(tmp_path, "Point", [place], found="yes", **columns)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        track(TOWN, log, transition="walk", speed=4, start=0, since="9:59")
    assert any(pd.Series(str(each.message)).str.contains(f"feature 1: .*{notice}")[0] for each in notices)


def test_a_sighting_that_is_all_but_impossible_gets_a_notice_and_a_likely_one_none():
    log = {"round": [1, 20], "survey": [None, 19], "found": [None, "yes"], "credibility": [None, 0.5]}
    with pytest.warns(UserWarning, match="all but impossible"):
        track(nx.path_graph(30), log, start=0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        track(nx.path_graph(30), log, start=15)


def test_too_many_clues_are_refused_before_any_work():
    with pytest.raises(InputError, match=r"row 21: .*room for 21"):
        track(LINE, {"round": range(30), "survey": 0, "found": "clue"})
