"""Paths and Baum–Welch against enumeration, and long logs against closed forms."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from inference import (
    Tracker,
    as_motion,
    best_path,
    fit,
    sample_paths,
    track,
    visit_probability,
)
from inference.unrolling import unrolled
from tests.inference.oracles import ANY_CASE, arithmetic, cases, chain_of, close, marginal


@settings(max_examples=100)
@given(cases())
def test_the_best_path_equals_enumeration(case):
    joint, path = case.state_joint(), best_path(case.graph, case.log, **case.arguments)
    along = joint[np.ix_(*(case.node == node for node in path.values))]
    close([path.log_probability, np.log(along.max())], np.log(joint.max()))


def test_the_best_path_and_visits_go_through_the_steps_within_a_round():
    motion = chain_of(nx.cycle_graph(7), 0.9 * np.roll(np.eye(7), 1, axis=1) + 0.1 * np.eye(7))
    motion.substeps, model = 3, {"transition": motion, "start": 0}
    path = best_path(nx.cycle_graph(7), {"round": [1, 4]}, **model)
    assert path.values.tolist() == [0, 3, 6, 2]
    close(path.log_probability, 9 * np.log(0.9))
    close(visit_probability(nx.cycle_graph(7), {"round": [1, 2]}, 1, **model), [0, 1 - 0.1**3])


@settings(max_examples=60)
@given(ANY_CASE, st.booleans())
def test_sampled_paths_follow_the_posterior(case, logarithms):
    posterior = case.joint() / case.joint().sum()
    with arithmetic(logarithms):
        paths = sample_paths(case.graph, case.log, 20_000, **case.arguments)
    counts = np.zeros(posterior.shape)
    np.add.at(counts, tuple(paths.transpose("round", "sample").values), 1)
    assert not counts[posterior == 0].any()
    assert (np.abs(counts - 20_000 * posterior) <= 5 * np.sqrt(20_000 * posterior) + 3).all()


@given(cases().filter(lambda case: len(case.node) == len(case.graph) and not case.caught))
def test_the_belief_after_the_entry_is_the_one_that_the_next_move_starts_from(case):
    beliefs = track(case.graph, case.log, after_entry=True, **case.arguments)
    for step, agent in enumerate(case.agents[1:]):
        expected = marginal(case.joint(step + 1), step) * (np.arange(len(case.graph)) != agent)
        close(beliefs.after_entry[step], expected / expected.sum())


@given(cases(), st.booleans())
def test_a_step_of_baum_welch_equals_enumeration_and_none_lowers_the_likelihood(case, logarithms):
    size = len(case.node)
    first = 0.5 * np.mean(case.matrices, axis=0) + 0.5 / size
    case.soft, case.matrices = {}, [first] * len(case.agents)
    options = case.options | {"transition": as_motion(case.graph, first, nodes=case.node.tolist())}
    joint, counts = case.state_joint(), np.zeros((size, size))
    for step in range(1, joint.ndim):
        pairs = np.moveaxis(joint, (step - 1, step), (0, 1)).reshape(size, size, -1).sum(axis=2) / joint.sum()
        counts += pairs * (case.node != case.agents[step])[:, None]
    with arithmetic(logarithms):
        once = fit(case.graph, [case.log], ["transition"], iterations=1, pseudo_count=0, **options)
        often = fit(case.graph, [case.log], ["transition"], iterations=15, pseudo_count=0, **options)
    close(once.transition * counts.sum(axis=1, keepdims=True), counts)
    close(often.transition.sum("destination"), 1)
    close(often.progress[0], np.log(joint.sum()))
    assert (often.progress.diff("iteration") >= -1e-12).all()


@given(ANY_CASE, st.sampled_from([1, 2]))
def test_results_do_not_depend_on_how_many_steps_run_at_once(case, steps):
    whole = track(case.graph, case.log, smooth=True, path=True, **case.arguments)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unrolled, "_BLOCK_STEPS", steps)
        assert track(case.graph, case.log, smooth=True, path=True, **case.arguments).identical(whole)


def test_a_million_rounds_neither_underflow_nor_drift():
    # On a complete graph the prey forgets where it was, so every round has the same closed form.
    rounds = np.arange(1_000_000)
    log = pd.DataFrame({"round": rounds, "survey": rounds % 3, "found": False})
    beliefs = track(nx.complete_graph(3), log, false_negative=0.25, smooth=True)
    expected = np.where(np.arange(3) == rounds[:, None] % 3, 1 / 9, 4 / 9)
    assert np.abs(beliefs.belief.values - expected).max() < 1e-15
    assert beliefs.log_likelihood == pytest.approx(1e6 * np.log(0.75), rel=1e-14)
    path = best_path(nx.complete_graph(3), log, false_negative=0.25)
    assert path.log_probability == pytest.approx(1e6 * np.log(1 / 3), rel=1e-14)


def test_smoothing_survives_a_ruled_out_node_that_fits_the_future_better():
    log = pd.DataFrame({"round": range(2000), "survey": 0, "found": False})
    beliefs = track(nx.path_graph(2), log, transition=np.eye(2), start=0, false_negative=0.1, smooth=True)
    close(beliefs.belief.sel(node=0), 1)


def test_evidence_of_probability_1e_minus_476_is_not_impossible():
    log = {"round": [1, 1000], "survey": [0, 999], "found": [True, True]}
    beliefs = track(nx.path_graph(1000), log, start=0, smooth=True)
    close(beliefs.belief, np.eye(1000))
    assert beliefs.log_likelihood == pytest.approx(np.log(1 / 2) + 998 * np.log(1 / 3), rel=1e-13)


@pytest.mark.parametrize("swaps", [False, True])
def test_a_node_that_faded_past_1e_minus_308_can_return(swaps):
    # The motion never mixes, and each of the two possible paths is missed 400 times.
    rounds = np.arange(800)
    log = {"round": rounds, "survey": (rounds // 400 + rounds * swaps) % 2, "found": False}
    matrix = np.roll(np.eye(2), swaps, axis=0)
    beliefs = track(nx.path_graph(2), log, transition=matrix, false_negative=0.1)
    assert beliefs.belief[-1].values == pytest.approx([0.5, 0.5], abs=1e-10)
    assert beliefs.log_likelihood == pytest.approx(400 * np.log(0.1), rel=1e-13)


def test_a_faded_node_can_return_under_a_motion_that_mixes():
    log = {"round": [1, *range(1000, 1400)], "survey": [0] + [999] * 400, "found": True}
    beliefs = track(nx.path_graph(1000), log, start=0, false_positive=0.01)
    assert beliefs.belief.sel(round=1350, node=999) == pytest.approx(0.990, abs=1e-3)
    assert beliefs.log_likelihood == pytest.approx(-1364.33, abs=0.01)
    last = track(nx.path_graph(1000), log, start=0, false_positive=0.01, history=False)
    assert last.log_likelihood == pytest.approx(beliefs.log_likelihood.item(), rel=1e-13)


def test_a_tracker_recovers_a_node_that_faded():
    tracker = Tracker(nx.path_graph(2), transition="still", false_negative=0.1, false_positive=0.1)
    for found in [True] * 400 + [False] * 405:
        tracker.observe_survey(0, found)
        tracker.predict()
    assert tracker.belief()[0] == pytest.approx(1 / (1 + 9**5), rel=1e-9)


@given(
    st.lists(st.lists(st.integers(-300, 300), min_size=3, max_size=3), min_size=1, max_size=8), st.booleans()
)
def test_likelihoods_of_any_size_never_underflow(exponents, drifts):
    matrix = np.eye(3) + drifts * 1e-200 * np.eye(3, k=1)
    with np.errstate(divide="ignore"):
        joint = np.log(10) * np.array(exponents[0]) - np.log(3)
        for row in exponents[1:]:
            joint = joint[..., None] + np.log(matrix) + np.log(10) * np.array(row)
    table, posterior = 10.0 ** np.array(exponents), np.exp(joint - logsumexp(joint))
    smoothed = track(nx.path_graph(3), likelihood=table, transition=matrix, smooth=True)
    assert_allclose(smoothed.belief, [marginal(posterior, step) for step in range(len(table))], atol=1e-11)
    tracker = Tracker(nx.path_graph(3), transition=matrix)
    for step, row in enumerate(table):
        if step:
            tracker.predict()
        tracker.observe(row)
    assert_allclose(tracker.to_numpy(), smoothed.belief[-1], atol=1e-11)
    assert_allclose([tracker.log_likelihood, smoothed.log_likelihood], logsumexp(joint), atol=1e-10)
