"""The public functions: the forms of their input, and what they answer beyond the posterior."""

import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import rel_entr

from experiments.tracking import simulate
from inference import (
    ImpossibleEvidence,
    ParticleTracker,
    Tracker,
    as_motion,
    best_survey,
    entropy,
    fit,
    survey_information,
    track,
)
from model.errors import InputError
from model.maps.map import Map
from tests.inference.oracles import cases
from tests.strategies import connected_graphs, pursue_matrix, sensors, walk_matrix

LOLLIPOP = nx.lollipop_graph(4, 4)
TABLE = np.array([[0.1, 0.2, 0.7], [1, 1, 1], [3, 0, 1]])
LABELLED = xr.DataArray(TABLE, {"round": [1, 2, 3], "node": list("abc")})


@pytest.mark.parametrize(
    "likelihood",
    [
        TABLE,
        [TABLE[0], None, TABLE[2]],
        {3: {"c": 1, "b": 0, "a": 3}, 1: LABELLED[0, ::-1]},
        LABELLED.where(LABELLED["round"] != 2).T[::-1],
        np.ma.masked_array(TABLE * [[1], [0], [1]], [[False] * 3, [True] * 3, [False] * 3]),
        {1: TABLE[0], 2: np.ma.masked_all(3), 3: TABLE[2]},
        LABELLED.to_pandas()[["b", "c", "a"]],
    ],
)
def test_every_form_of_likelihood_gives_the_same_belief(likelihood):
    move = walk_matrix(nx.path_graph(3))
    joint = (TABLE[0] / 3) @ move @ move * TABLE[2]
    beliefs = track(nx.path_graph("abc"), likelihood=likelihood)
    assert beliefs.node.dtype.kind == "U"  # xarray cannot plot text held as objects
    assert_allclose(beliefs.belief.sel(round=3), joint / joint.sum())
    assert beliefs.log_likelihood == pytest.approx(np.log(joint.sum()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"likelihood": {1: {"a": 0.9}}}, "0 numbers for node b"),
        ({"likelihood": {1: [1, -1, 1]}}, "not negative"),
        ({"likelihood": {1: [1, np.nan, 1]}}, "finite"),
        ({"likelihood": np.ma.masked_equal(TABLE[:2], 0.2)}, "none missing"),
        ({"smoth": True}, "no keyword 'smoth'"),
        ({"likelihood": TABLE}, "has a round 3"),
        ({"likelihood": TABLE[0]}, "a row for each round"),
        ({"start": "z"}, "the start node 'z' is not in the graph"),
        ({"start": {"a": 0}}, "not all 0"),
        ({"target": "predator"}, "expected an agent column"),
        ({"target": "cat"}, "prey or predator"),
        ({"false_negative": 2}, "probability"),
        ({"particles": 0}, "particles"),
        ({"particles": 9, "smooth": True}, "does not smooth"),
        ({"transition": lambda round, agent: np.ones((3, 3))}, "the move into round 2"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        track(nx.path_graph("abc"), {"round": [1, 2]}, **arguments)


def test_tuples_stay_labels():
    grid = nx.grid_2d_graph(2, 3)
    beliefs = track(grid, {"round": [1, 2], "agent": [(1, 2), (1, 1)]}, start=(0, 0), path=True)
    assert beliefs.node.values.tolist() == list(grid)
    assert beliefs["path"].values[0] == (0, 0)
    assert beliefs.belief[1].to_series()[[(1, 0)]].item() == pytest.approx(1 / 3)


def test_a_prepared_motion_serves_a_changing_one():
    graph = nx.path_graph(3)
    stay, turn = as_motion(graph, np.eye(3)), as_motion(graph, np.roll(np.eye(3), 1, axis=1))
    beliefs = track(
        graph, {"round": [1, 5]}, start=0, transition=lambda round, _: turn if round % 2 else stay
    )
    assert beliefs.belief.idxmax("node").values.tolist() == [0, 0, 1, 1, 2]


def test_the_last_belief_needs_no_history_and_no_table_of_distances():
    nodes = np.arange(20_000)
    graph = Map(range(len(nodes)), np.column_stack([nodes, np.roll(nodes, 1)]))
    log = {"round": range(1500), "agent": range(1500)}
    track(graph, {"round": [1, 2], "agent": 0}, target="predator")  # compiling takes memory too
    tracemalloc.start()
    belief = track(graph, log, target="predator", history=False).belief
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert belief.shape == (1, 20_000)
    assert peak < 1500 * 20_000 * 8 / 2


def test_a_history_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="past the limit"):
        track(nx.path_graph(1000), {"round": [1, 1_000_000]})


def test_impossible_evidence_leaves_a_tracker_as_it_was():
    tracker = Tracker(LOLLIPOP, target="predator", agent=6, start=7)
    for refused in (
        lambda: tracker.observe_survey(7, False),
        lambda: tracker.observe_entry(7),
        lambda: tracker.observe(np.eye(8)[0]),
        tracker.predict,
    ):
        with pytest.raises(ImpossibleEvidence, match="round 1"):
            refused()
        assert (tracker.belief()[7], tracker.likeliest(), tracker.log_likelihood) == (1, 7, 0)


def test_a_forecast_is_a_power_of_the_matrix():
    tracker = Tracker(LOLLIPOP, target="predator", agent=0, start=7)
    matrix = pursue_matrix(LOLLIPOP, 0, 0.4)
    assert_allclose(tracker.forecast(6), [np.linalg.matrix_power(matrix, k)[7] for k in range(7)])
    assert tracker.to_xarray().sel(node=7) == 1


def test_a_survey_is_worth_the_entropy_that_it_is_expected_to_remove():
    belief = xr.DataArray([0.5, 0.25, 0.25, 0], {"node": list("abcd")})
    assert entropy(belief) == entropy({"a": 0.5, "b": 0.25, "c": 0.25}) == 1.5
    yes = np.where(np.eye(4), 0.7, 0.1)
    left = sum(
        report
        @ belief.values
        * entropy(
            xr.DataArray(report * belief.values / (report @ belief.values)[:, None], dims=("survey", "node"))
        )
        for report in (yes, 1 - yes)
    )
    assert_allclose(
        survey_information(belief, false_negative=0.3, false_positive=0.1), 1.5 - left, atol=1e-14
    )
    assert best_survey(belief.copy(data=[0, 0.1, 0.9, 0])) == "c"


@settings(max_examples=30)
@given(cases())
def test_many_particles_come_near_the_exact_filter(case):
    exact = track(case.graph, case.log, **case.arguments)
    estimate = track(case.graph, case.log, particles=50_000, **case.arguments)
    assert_allclose(estimate.belief, exact.belief, atol=0.03)
    assert estimate.log_likelihood == pytest.approx(exact.log_likelihood.item(), abs=0.1)


def test_particles_recover_and_repeat_and_still_refuse_the_impossible():
    graph = nx.cycle_graph(40)
    log = {"round": [1, 16], "survey": [0, 15], "found": True}
    beliefs = track(graph, log, start=0, particles=20, seed=1)
    assert beliefs.belief.sel(round=16, node=15) == 1
    assert beliefs.restarted.values.tolist() == [False] * 15 + [True]
    assert np.isfinite(beliefs.log_likelihood)
    assert beliefs.equals(track(graph, log, start=0, particles=20, seed=1))
    assert not beliefs.equals(track(graph, log, start=0, particles=20, seed=2))
    with pytest.raises(ImpossibleEvidence):
        track(graph, {**log, "survey": [0, 16]}, start=0, particles=20)


def test_the_particle_tracker_follows_the_exact_one_and_recovers():
    options = {"target": "predator", "agent": 7, "false_negative": 0.2}
    exact, estimate = Tracker(LOLLIPOP, **options), ParticleTracker(LOLLIPOP, particles=50_000, **options)
    for tracker in (exact, estimate):
        tracker.observe_survey(3, False)
        tracker.observe_entry(6)
        tracker.predict(6)
        tracker.observe(np.arange(8))
    assert_allclose(estimate.to_numpy(), exact.to_numpy(), atol=0.01)
    assert estimate.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.02)
    estimate.observe_survey(7, True)
    assert (estimate.restarts, estimate.belief()[7]) == (1, 1)


def test_a_fit_to_a_target_that_stands_still_is_the_binomial_s():
    log = pd.DataFrame({"round": range(40), "survey": 0, "found": [False] * 10 + [True] * 30})
    fitted = fit(nx.path_graph(2), log, transition=np.eye(2), start=0).sel(parameter="false_negative")
    assert fitted.estimate == pytest.approx(0.25, abs=1e-5)
    for limit in (fitted.low, fitted.high):
        assert 10 * np.log(limit) + 30 * np.log(1 - limit) == pytest.approx(
            fitted.log_likelihood.item() - 1.92073, abs=1e-3
        )
    assert fitted.low < 0.25 < fitted.high


def test_a_fit_finds_the_values_behind_simulated_games():
    graph = nx.cycle_graph(30)
    logs = [
        simulate(graph, 200, target="predator", distraction=0.6, false_negative=0.2, seed=seed)
        for seed in range(8)
    ]
    fitted = fit(graph, logs, target="predator")
    assert fitted.parameter.values.tolist() == ["distraction", "false_negative"]
    assert (fitted.low < [0.6, 0.2]).all() and (fitted.high > [0.6, 0.2]).all()
    assert (fitted.high - fitted.low < 0.25).all()


def test_a_parameter_that_the_log_says_nothing_about_keeps_its_value():
    fitted = fit(LOLLIPOP, {"round": [1, 5]}, false_negative=0.25)
    assert (fitted.estimate.item(), fitted.low.item(), fitted.high.item()) == (0.25, 0, 1)


def test_baum_welch_finds_the_matrix_behind_a_log_and_track_takes_it():
    graph = nx.cycle_graph("abcd")
    truth = 0.3 * np.eye(4) + 0.6 * np.roll(np.eye(4), 1, axis=1) + 0.1 * np.roll(np.eye(4), -1, axis=1)
    sensor = np.tile(0.8 * np.eye(4) + 0.05, (4, 1, 1))
    log = simulate(graph, 4000, observer=False, transition=truth, sensor=sensor)
    fitted = fit(graph, log, ["transition"], sensor=sensor)
    assert fitted.converged
    assert_allclose(fitted.transition, truth, atol=0.06)
    for transition in (fitted, fitted.transition):
        beliefs = track(graph, log, transition=transition, sensor=sensor)
        assert beliefs.log_likelihood == pytest.approx(fitted.log_likelihood.item())


@given(connected_graphs(), st.data())
def test_any_sensor_s_survey_is_worth_its_mutual_information(graph, data):
    keywords, table = data.draw(sensors(graph))
    belief = np.random.default_rng(len(graph)).dirichlet(np.ones(len(graph)))
    joint = table * belief[:, None]
    expected = rel_entr(joint, joint.sum(axis=1, keepdims=True) * belief[:, None]).sum(axis=(1, 2)) / np.log(
        2
    )
    order = np.roll(np.arange(len(graph)), 1)
    bits = survey_information(dict(zip(order.tolist(), belief[order], strict=True)), graph=graph, **keywords)
    assert_allclose(bits, expected[order], atol=1e-12)
