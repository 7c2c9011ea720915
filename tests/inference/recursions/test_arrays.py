"""The recursions on plain arrays, against enumeration in logarithms."""

import pickle
from itertools import product

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logsumexp, softmax

from inference import ImpossibleEvidence, Tracker, hmm_filter, hmm_smoother, hmm_viterbi, sample_paths, track
from inference.recursions.exponential import exponentiate
from model import Mixture, OneOf, Still, Walk
from model.errors import InputError
from tests.strategies import random_rows


def scores(prior, matrices, logs):
    """Every path, and the log of its probability with the evidence."""
    paths = np.array(list(product(range(len(prior)), repeat=len(logs))))
    with np.errstate(divide="ignore"):
        total = np.log(prior)[paths[:, 0]] + logs[np.arange(len(logs)), paths].sum(axis=1)
        for step in range(1, len(logs)):
            total += np.log(matrices[step - 1])[paths[:, step - 1], paths[:, step]]
    return paths, total


@given(
    st.integers(1, 8),
    st.integers(1, 4),
    st.sampled_from([1, 300, 100_000]),
    st.sampled_from([np.array, sparse.coo_array, np.ndarray.tolist]),
    st.booleans(),
    st.integers(0, 10**6),
)
def test_each_recursion_equals_enumeration_at_any_magnitude(states, steps, scale, kind, varies, seed):
    rng = np.random.default_rng(seed)
    prior = rng.dirichlet(np.ones(states))
    matrices = [random_rows(rng, states, states) for _ in range(steps)]
    matrices = matrices if varies else matrices[:1] * steps
    transition = list(map(kind, matrices[:-1])) if varies else kind(matrices[0])
    logs = scale * rng.normal(3, 1, (steps, states))
    paths, total = scores(prior, matrices, logs)
    smoothed = hmm_smoother(prior, transition, logs)
    assert_allclose(smoothed.belief, [np.bincount(each, softmax(total)) for each in paths.T], atol=1e-9)
    assert_allclose(smoothed.log_likelihood, logsumexp(total), atol=1e-12)
    best = hmm_viterbi(prior, transition, logs)
    assert best.path.tolist() == paths[total.argmax()].tolist()
    assert_allclose(best.log_probability, total.max(), atol=1e-12)
    filtered = hmm_filter(prior, transition, logs)
    for step in range(steps):
        paths, total = scores(prior, matrices, logs[: step + 1])
        assert_allclose(filtered.belief[step], np.bincount(paths[:, -1], softmax(total)), atol=1e-9)
        assert_allclose(filtered.log_evidence[: step + 1].sum(), logsumexp(total), atol=1e-12)


def test_a_large_sparse_matrix_and_track_agree_with_a_plain_loop():
    graph = nx.cycle_graph(400)
    matrix = (nx.to_scipy_sparse_array(graph) + sparse.eye_array(400)) / 3
    logs = np.random.default_rng(0).normal(-2000, 1, (700, 400))
    belief = softmax(logs[0])
    for row in logs[1:]:
        belief = softmax(np.log(belief @ matrix) + row)
    filtered = hmm_filter(np.full(400, 1 / 400), matrix, logs)
    assert_allclose(filtered.belief[-1], belief)
    labelled = track(graph, log_likelihood=logs, smooth=True)
    assert_allclose(labelled.belief, hmm_smoother(np.full(400, 1 / 400), matrix, logs).belief)
    assert_allclose(labelled.log_likelihood, filtered.log_likelihood)


def test_the_exponential_is_exact_but_for_rounding():
    logs = np.append(-np.geomspace(1e-9, 680, 10_000), [0, -np.inf])
    found = logs.copy()
    exponentiate(found)
    assert_allclose(found, np.exp(logs), rtol=2e-13)
    assert_allclose(found[logs > -2], np.exp(logs[logs > -2]), rtol=1e-15)


@pytest.mark.parametrize("function", [hmm_filter, hmm_smoother, hmm_viterbi])
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"prior": [1, 1]}, InputError, "`prior` must hold probabilities"),
        ({"prior": "ab"}, InputError, "`prior` must be an array of numbers"),
        ({"transition": [[0.5, 1], [0.5, 0]]}, InputError, "row 0 of `transition`"),
        ({"transition": [[1, 0], [2, -1]]}, InputError, "row 1 of `transition`"),
        ({"transition": [[1, 0], [1]]}, InputError, "`transition` must be an array of numbers"),
        ({"transition": np.eye(3)}, InputError, r"expected \(2, 2\)"),
        ({"transition": [np.eye(2)] * 3}, InputError, "one fewer than the 3 steps"),
        ({"log_likelihoods": np.zeros((2, 3))}, InputError, r"expected \(states,\) and \(steps, states\)"),
        ({"log_likelihoods": [[0, 0], [np.nan, 0]]}, InputError, "NaN or \\+inf in step 1"),
        ({"log_likelihoods": [[0, -np.inf], [0, 0], [-np.inf, 0]]}, ImpossibleEvidence, "in step 2"),
    ],
)
def test_bad_arrays_are_named(function, change, error, message):
    with pytest.raises(error, match=message):
        function(
            **{"prior": [0.5, 0.5], "transition": np.eye(2), "log_likelihoods": np.zeros((3, 2))} | change
        )


def test_results_with_tuples_for_labels_can_be_plotted_and_stored(tmp_path):
    from matplotlib.figure import Figure

    grid = nx.grid_2d_graph(2, 3)
    log = {"round": [1, 2], "survey": [(0, 0), (1, 2)], "found": [False, True]}
    beliefs = track(grid, log, path=True)
    assert beliefs.belief.sel(round=2).idxmax().item() == (1, 2)
    for array in (beliefs.belief, beliefs["belief"].sel(round=2), Tracker(grid).to_xarray()):
        axes = Figure().subplots()
        array.plot(ax=axes)
        assert "(1, 2)" in [label.get_text() for label in axes.get_xticklabels()]
    beliefs.to_netcdf(tmp_path / "beliefs.nc")
    assert xr.load_dataset(tmp_path / "beliefs.nc").path[-1] == "(1, 2)"
    sample_paths(grid, log, 3).to_netcdf(tmp_path / "paths.nc")
    assert (xr.load_dataarray(tmp_path / "paths.nc")[:, -1] == "(1, 2)").all()


@pytest.mark.parametrize("labels", [[1, 2, 3], "abc"])
def test_a_result_is_the_dataset_that_xarray_would_build(labels):
    mixture = Mixture({"roaming": Walk(stay=OneOf([0.1, 0.5])), "hiding": Still()})
    beliefs = track(nx.path_graph(labels), {"round": [1, 2]}, transition=mixture)
    built = xr.Dataset(
        {name: (each.dims, each.values, each.attrs) for name, each in beliefs.variables.items()}
    )
    xr.testing.assert_identical(beliefs, built.assign_attrs(beliefs.attrs))
    assert beliefs.dtypes == built.dtypes
    assert beliefs.node.dtype == built.node.dtype


def test_a_tracker_s_copy_goes_its_own_way():
    tracker = Tracker(nx.path_graph(3), start=0)
    tracker.predict()
    other = pickle.loads(pickle.dumps(tracker))
    other.predict()
    other.observe_survey(0, False)
    assert_allclose(other.to_numpy(), [0, 5 / 7, 2 / 7])
    assert_allclose(tracker.to_numpy(), [0.5, 0.5, 0])
