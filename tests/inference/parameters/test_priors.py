"""Priors and mixtures, against enumeration, dense quadrature and simulation."""

from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import betaln

from experiments.tracking import draw_calibration, draw_posterior, simulate
from inference import (
    ImpossibleEvidence,
    Tracker,
    fit,
    posterior,
    sample_paths,
    score,
    track,
    transition_matrix,
)
from inference.parameters.quadrature import Unresolved, integrate
from inference.parameters.sampler import sample
from model import Between, Evidence, Mixture, Model, OneOf, Parametric, Still, Walk
from model.errors import InputError
from tests.strategies import connected_graphs, walk_matrix

RING = nx.cycle_graph(8)
EXAMPLES = Path(__file__).parents[3] / "examples"


def plain_filter(matrices, misses, weights, log, switch=None):
    """(rounds, parts, nodes) the joint probability of each part, each node and the evidence so far."""
    joint = np.outer(weights, np.full(matrices.shape[1], 1 / matrices.shape[1]))
    rows = []
    for round, survey, found in log[["round", "survey", "found"]].itertuples(index=False):
        if round > 1:
            joint = np.einsum("pi,pij->pj", joint if switch is None else switch.T @ joint, matrices)
        yes = np.outer(1 - misses, np.arange(joint.shape[1]) == survey)
        joint = joint * (yes if found == "yes" else 1 - yes)
        joint = joint / (1 if len(log) < 100 else joint.sum())
        rows.append(joint)
    return np.array(rows)


def normalised(joint, axis):
    total = joint.sum(axis=axis)
    return total / total.sum(axis=1, keepdims=True)


@settings(max_examples=20)
@given(connected_graphs(2, 5), st.booleans(), st.integers(0, 1000))
def test_discrete_priors_and_mixtures_equal_enumeration(graph, switches, seed):
    switch = np.array([[0.7, 0.3], [0.1, 0.9]]) if switches else np.eye(2)
    stays, misses = OneOf([0.2, 0.7], [1, 3]), OneOf([0.1, 0.5])
    motion = Mixture({"roaming": Walk(stay=stays), "hiding": Still()}, [3, 2], switch if switches else None)
    model = Model(graph, transition=motion, false_negative=misses)
    log = simulate(model, 5, observer=False, seed=seed)
    parts = list(product(range(2), repeat=3))  # the stay, the miss rate and the behaviour
    matrices = np.array(
        [walk_matrix(graph, 1 if hiding else stays.values[stay]) for stay, _, hiding in parts]
    )
    weights = np.einsum("a,b,c->abc", [0.25, 0.75], [0.5, 0.5], [0.6, 0.4]).ravel()
    rates = np.array([misses.values[miss] for _, miss, _ in parts])
    joint = plain_filter(matrices, rates, weights, log, np.kron(np.eye(4), switch))
    by_axis = joint.reshape(5, 2, 2, 2, -1)

    beliefs = track(model, log)
    assert_allclose(beliefs.belief, normalised(joint, 1), atol=1e-12)
    assert_allclose(beliefs.behaviour_belief, normalised(by_axis, (1, 2, 4)), atol=1e-12)
    assert_allclose(beliefs["roaming.stay_belief"], normalised(by_axis, (2, 3, 4)), atol=1e-12)
    assert beliefs.log_likelihood == pytest.approx(np.log(joint[-1].sum()), abs=1e-12)
    assert posterior(model, log).attrs["log_evidence"] == pytest.approx(np.log(joint[-1].sum()), abs=1e-12)

    smoothed = track(model, log, smooth=True)
    assert_allclose(smoothed.belief.sum("node"), 1)
    assert_allclose(smoothed.false_negative_belief[0], normalised(by_axis, (1, 3, 4))[-1], atol=1e-12)

    tracker = Tracker(model)
    for round, survey, found in log[["round", "survey", "found"]].itertuples(index=False):
        if round > 1:
            tracker.predict()
        tracker.observe_survey(survey, found == "yes")
    assert_allclose(tracker.to_numpy(), beliefs.belief[-1], atol=1e-12)
    assert_allclose(tracker.hidden().parameter_mean, beliefs.parameter_mean[-1], atol=1e-12)


def dense(graph, log, stay, misses, count):
    """By Gauss–Legendre quadrature over both parameters."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    nodes = (nodes + 1) / 2
    matrices = np.repeat([walk_matrix(graph, each) for each in nodes], count, axis=0)
    prior = np.outer(weights * stay.pdf(nodes), weights * misses.pdf(nodes)).ravel() / 4
    return nodes, plain_filter(matrices, np.tile(nodes, count), prior, log)


@settings(max_examples=6)
@given(connected_graphs(3, 5), st.integers(0, 1000), st.sampled_from([stats.beta(2, 2), stats.beta(1, 4)]))
def test_continuous_priors_equal_a_dense_quadrature(graph, seed, stay):
    misses = stats.uniform(0, 1)
    model = Model(graph, transition=Walk(stay=stay), false_negative=misses)
    log = simulate(model, 30, observer=False, seed=seed)
    nodes, joint = dense(graph, log, stay, misses, 40)
    beliefs, found = track(model, log), posterior(model, log)
    assert_allclose(beliefs.belief, normalised(joint, 1), atol=1e-7)
    assert beliefs.log_likelihood == pytest.approx(np.log(joint[-1].sum()), abs=1e-6)
    assert found.attrs["log_evidence"] == pytest.approx(np.log(joint[-1].sum()), abs=1e-3)
    means = normalised(joint.reshape(30, 40, 40, -1), (2, 3)) @ nodes
    assert_allclose(beliefs.parameter_mean.sel(parameter="stay"), means, atol=1e-6)
    assert found["stay"].mean() == pytest.approx(means[-1], abs=0.015)


def test_every_round_is_resolved_though_the_log_changes_its_story():
    graph = nx.cycle_graph(3)
    logs = [simulate(graph, 400, observer=False, transition=Walk(stay), seed=1) for stay in (0.97, 0.05)]
    log = pd.concat([logs[0], logs[1].assign(round=logs[1]["round"] + 400)])
    nodes, weights = np.polynomial.legendre.leggauss(600)
    matrices = np.array([walk_matrix(graph, (each + 1) / 2) for each in nodes])
    joint = plain_filter(matrices, np.full(600, 0.1), weights, log)
    beliefs = track(graph, log, stay=Between(0, 1), false_negative=0.1)
    assert_allclose(beliefs.belief, normalised(joint, 1), atol=1e-4)


def test_a_doubtful_sighting_informs_the_posterior_as_it_does_the_filter():
    model = Model(RING, stay=OneOf([0.1, 0.9]), start=0)
    log = {"round": [1, 2], "survey": [None, 1], "found": [None, "yes"], "credibility": [None, 0.5]}
    expected = 0.5 * (0.5 + 0.5 * 0.45 / 0.25)  # the sighted node has 0.45 or 0.05, and so 0.25 in all
    assert track(model, log).stay_belief[-1, 0] == pytest.approx(expected)
    assert (posterior(model, log)["stay"] == 0.1).mean() == pytest.approx(expected, abs=0.03)


def test_a_point_prior_is_no_prior():
    log = simulate(RING, 20, transition="flee", false_negative=0.3)
    plain = track(RING, log, transition="flee", distraction=0.2, false_negative=0.3, smooth=True)
    pointed = track(
        RING, log, transition="flee", distraction=OneOf([0.2]), false_negative=OneOf([0.3]), smooth=True
    )
    assert_allclose(pointed.belief, plain.belief, atol=1e-15)
    assert pointed.log_likelihood == plain.log_likelihood


def coin(heads, tails):
    """A log whose likelihood is stay^heads (1 − stay)^tails / 2, on two nodes."""
    path = np.cumsum([0] * (heads + 1) + [1] * tails) % 2
    return Evidence(likelihood=np.eye(2)[path])


@pytest.mark.parametrize(("heads", "tails"), [(3, 4), (3000, 1000), (2000, 0)])
def test_the_posterior_of_a_coin_is_a_beta_distribution(heads, tails):
    model = Model(nx.path_graph(2), stay=stats.beta(2, 3))
    found = posterior(model, coin(heads, tails))
    exact = stats.beta(2 + heads, 3 + tails)
    expected = betaln(2 + heads, 3 + tails) - betaln(2, 3) - np.log(2)
    assert found.attrs["log_evidence"] == pytest.approx(expected, abs=1e-5)
    assert found["stay"].shape == (4, 1000)
    assert stats.kstest(found["stay"].values.ravel(), exact.cdf).pvalue > 0.01
    last = track(model, coin(heads, tails)).isel(round=-1, parameter=0)
    assert_allclose(
        [last.parameter_low, last.parameter_high], exact.ppf([0.025, 0.975]), atol=exact.std() / 20
    )
    later = track(model.given(found), coin(1, 0))
    assert np.exp(later.log_likelihood) == pytest.approx(exact.mean() / 2, abs=exact.std() / 20)


def flipping(turn):
    """Its likelihood cannot tell `turn` from −`turn`, so a posterior has two modes."""
    return np.array([[1 - turn**2, turn**2], [turn**2, 1 - turn**2]])


@pytest.mark.parametrize(
    ("motion", "rounds"),
    [
        (Walk(stay=Between(0, 1)), 300),  # narrow
        (Walk(stay=stats.beta(0.3, 3)), 12),  # on a boundary
        (Parametric(flipping, turn=Between(-0.7, 0.9)), 60),
    ],
)
def test_simulation_based_calibration_gives_uniform_ranks(motion, rounds):
    """Talts and others (2018): a value from the prior ranks anywhere among the draws that its log gives."""
    model = Model(nx.path_graph(2), transition=motion, false_negative=0.2)
    design = {"round": range(1, rounds + 1), "survey": [0] * rounds}
    ranks = []
    for seed in range(40):
        log = simulate(model, design=design, seed=seed)
        [(name, truth)] = log.attrs["parameters"].items()
        ranks.append((posterior(model, log, seed=seed)[name] < truth).mean().item())
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


def normal_modes(centres, covariance):
    """A likelihood that is an even mixture of normal densities, its evidence, and its posterior's mean."""
    size = len(covariance)
    parts = [stats.multivariate_normal(centre, covariance) for centre in centres]
    evidence = stats.multivariate_normal(np.zeros(size), covariance + np.eye(size)).pdf(centres)
    mean = np.linalg.solve(covariance + np.eye(size), np.average(centres, 0, np.atleast_1d(evidence)))

    def log_likelihood(points):
        return np.logaddexp.reduce([np.atleast_1d(part.logpdf(points)) for part in parts])

    return log_likelihood, np.log(np.sum(evidence)), mean


@pytest.mark.parametrize("size", [2, 3, 6])
@pytest.mark.parametrize("modes", [1, 2])
def test_both_methods_find_narrow_slanting_modes(size, modes):
    covariance = (0.3 if size > 3 else 0.05) ** 2 * (0.8 + 0.2 * np.eye(size))
    centres = np.array([np.resize([0.9, -0.4], size), np.resize([-0.6, 0.7], size)])[:modes]
    log_likelihood, expected, mean = normal_modes(centres, covariance)
    generator = np.random.default_rng(0)
    if size > 3:
        found = sample(log_likelihood, size, 4000, generator)
        assert found.log_evidence == pytest.approx(expected, abs=4 * found.error) and found.error < 0.02
        draws = found.draws
    else:
        lattice = integrate(log_likelihood, size)
        assert lattice.log_evidence == pytest.approx(expected, abs=1e-4)
        draws = lattice.draws(4000, generator)
    assert_allclose(draws.mean(axis=0), mean, atol=0.07)


def test_the_sampler_refuses_a_posterior_that_it_cannot_follow():
    def shell(points):
        return -(((np.linalg.norm(points, axis=1) - 2) / 0.002) ** 2)

    with pytest.raises(Unresolved, match="worth only"):
        sample(shell, 4, 4000, np.random.default_rng(0))


def test_four_parameters_are_sampled_and_averaged_over():
    def stays(a, b, c, d):
        return np.diag([a, b, c, d]) + np.roll(np.diag([1 - a, 1 - b, 1 - c, 1 - d]), 1, axis=1)

    model = Model(nx.cycle_graph(4), transition=Parametric(stays, **dict.fromkeys("abcd", Between(0, 1))))
    seen = Evidence(likelihood=np.eye(4)[[0, 0, 0, 0, 1, 2, 2, 3, 0, 0, 1]])
    counts = np.array([[4, 2], [0, 1], [1, 1], [0, 1]]) + 1  # stays and moves, by node
    expected = betaln(*counts.T).sum() - np.log(4)
    found, beliefs = posterior(model, seen), track(model, seen)
    assert found.attrs["method"] == "sampler"
    assert_allclose([found.attrs["log_evidence"], beliefs.log_likelihood], expected, atol=0.04)
    for means in (found.mean().to_array(), beliefs.parameter_mean[-1]):
        assert_allclose(means, counts[:, 0] / counts.sum(axis=1), atol=0.02)


def test_sampled_paths_carry_their_behaviour_and_parameters():
    motion = Mixture({"roaming": Walk(), "hiding": Still()}, switch=[[0.8, 0.2], [0.1, 0.9]])
    model = Model(RING, transition=motion, false_negative=OneOf([0.1, 0.7]))
    log = simulate(model, 12, observer=False, seed=3)
    paths, smoothed = sample_paths(model, log, 4000), track(model, log, smooth=True)
    hiding = paths.behaviour == "hiding"
    assert_allclose(hiding.mean("sample"), smoothed.behaviour_belief.sel(behaviour="hiding"), atol=0.03)
    assert paths.false_negative.mean() == pytest.approx(smoothed.parameter_mean[-1].item(), abs=0.02)
    assert not np.diff(paths.values)[hiding.values[:, 1:]].any()


def test_a_plan_says_what_the_log_told_of_the_priors(pursuit):
    story = [EXAMPLES / "house.csv", EXAMPLES / "search.csv", "--false-negative", "0..0.5"]
    story += ["--transition", "walk", "--transition", "walk+stay=0.9"]
    tracked = pursuit("track", *story).out
    planned = pursuit("search", *story, "--searchers", "hall", "--rounds", 2, "--out", "plan.nc").out
    assert tracked[tracked.index("parameter") :] in planned
    assert pursuit("show", "plan.nc", "--out", "plan.html").status == 0


def test_fit_takes_any_parameter():
    found = fit(nx.path_graph(2), coin(30, 10), "stay")
    assert found.estimate.item() == pytest.approx(0.75, abs=1e-5)
    own = Model(nx.path_graph(2), transition=Parametric(flipping, turn=Between(0, 0.9)))
    assert fit(own, coin(30, 10)).estimate.item() == pytest.approx(0.5, abs=1e-5)
    assert own.given(fit(own, coin(30, 10))).parameters["turn"] == pytest.approx(0.5, abs=1e-5)


def test_a_learnt_matrix_rules_out_no_legal_move():
    logs = [simulate(nx.cycle_graph(20), 100, observer=False, seed=seed) for seed in range(8)]
    learnt = fit(nx.cycle_graph(20), logs[0], ["transition"])
    assert ((learnt.transition > 0.01) == (walk_matrix(nx.cycle_graph(20)) > 0)).all()
    assert all(np.isfinite(track(nx.cycle_graph(20), log, transition=learnt).log_likelihood) for log in logs)
    counted = fit(nx.path_graph(2), coin(6, 2), "transition").transition
    assert_allclose(counted, [[7 / 9, 2 / 9], [2 / 3, 1 / 3]], atol=1e-4)


def test_scores_worked_by_hand():
    beliefs = track(nx.path_graph(3), likelihood=[[0.6, 0.3, 0.1]] * 2, transition=np.full((3, 3), 1 / 3))
    scores = score(beliefs, [0, 1])
    assert scores.log_score == pytest.approx(np.log(0.6 * 0.3) / 2)
    assert scores.mean_error == pytest.approx((0.5 + 0.7) / 2)
    assert_allclose(scores.coverage.sel(level=[0.3, 0.5, 0.75, 0.9]), [0.25, 0.5 / 1.2, 0.75, 1])


def test_the_truth_may_be_any_table(tmp_path):
    beliefs = track(
        nx.grid_2d_graph(3, 1), likelihood=[[0.6, 0.3, 0.1]] * 2, transition=np.full((3, 3), 1 / 3)
    )
    (tmp_path / "truth.csv").write_text("Round;X;Y\n1;0,1;0\n2;0,9;0\n")
    for truth, error in ({"round": [1, 2], "truth": [(0, 0), (1, 0)]}, 0.5), (tmp_path / "truth.csv", 0.4):
        assert score(beliefs, truth).log_score == pytest.approx(np.log(0.6 * 0.3) / 2)
        assert score(beliefs, truth).mean_error == pytest.approx(error)
    for arguments in (beliefs, None), ([], []), (beliefs, {"round": [1]}):
        with pytest.raises(InputError):
            score(*arguments)


def test_a_truth_past_the_ground_is_scored_as_beyond():
    town = Model(EXAMPLES / "town.graphml", start=122, distances=(0.2, 0.4, 0.8, 1.5))
    beliefs = track(town, since="14:00", until="16:00", round_length="1h")
    scores = score(beliefs, {"round": [2, 3], "lat": [None, 54.1], "lon": [None, 2.9938]})
    assert scores.log_score == pytest.approx(np.log(beliefs.belief.sel(round=3, node="beyond").item()))
    assert scores.mean_error == pytest.approx(10_900, rel=0.03)
    assert scores.coverage.sel(level=0.9) == 0


def test_a_true_model_is_calibrated_and_a_wrong_one_is_not():
    model = Model(nx.cycle_graph(30), stay=Between(0, 1), false_negative=0.3, range=2)
    design = {"round": range(1, 41), "survey": np.arange(40) * 7 % 30}
    logs = [simulate(model, design=design, seed=seed) for seed in range(40)]
    right = score([track(model, log) for log in logs], logs)
    wrong = score(
        [track(model, log, stay=0.97, false_negative=0.01, false_positive=0.01) for log in logs], logs
    )
    assert_allclose(right.coverage, right.level, atol=0.07)
    assert wrong.coverage.sel(level=0.9) < 0.75 and wrong.log_score < right.log_score
    assert f"{right.coverage.sel(level=0.9).item():.0%}" in [
        t.get_text() for t in draw_calibration(right).axes[0].texts
    ]


def test_the_command_prints_and_draws_what_the_log_says_of_each_prior(pursuit):
    story = [
        EXAMPLES / "house.csv",
        EXAMPLES / "search.csv",
        "--false-negative",
        0.1,
        "--false-negative",
        0.3,
    ]
    story += ["--transition", "walk+stay=0.2..0.8+weight=3", "--transition", "still+weight=1"]
    result = pursuit("track", *story, "--plot", "beliefs.svg")
    motion = Mixture({"walk": Walk(stay=stats.uniform(0.2, 0.6)), "still": Still()}, [0.75, 0.25])
    model = Model(story[0], transition=motion, false_negative=OneOf([0.1, 0.3]))
    mean = track(model, story[1]).parameter_mean.sel(parameter="walk.stay")[-1].item()
    assert f"{mean:.3g}" in next(line for line in result.out.splitlines() if line.startswith("walk.stay"))
    assert "walk.stay" in Path("beliefs.svg").read_text()
    assert [axes.get_xlabel() for axes in draw_posterior(posterior(model, story[1])).axes] == list(
        model.priors
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Walk(stay=stats.norm(0.5, 0.5)), r"32% of its prior norm\(0.5, 0.5\) lies outside"),
        (lambda: Model(RING, false_negative=OneOf([0.5, 2])), "each value of `false_negative=`"),
        (lambda: Model(RING, transition="walk+stay=0.8..0.2"), "put the lower end first"),
        (lambda: OneOf([1, 2], [1, -1]), "make each a number of at least 0"),
        (lambda: Mixture({"a": Walk(), "b": Still()}, [-1, 2]), "make each a number of at least 0"),
        (lambda: Mixture({"a": Walk(), "b": Still()}, switch=np.ones((2, 2))), "each row must sum to 1"),
        (lambda: Model(RING, transition=["walk+weight=2", "still"]), "give it to all of them"),
        (
            lambda: Model(nx.path_graph(30_000), stay=OneOf(np.linspace(0, 1, 1000))),
            "too large for its priors on stay.* OneOf a few",
        ),
        (lambda: posterior(nx.path_graph(2), coin(0, 3000), stay=stats.beta(60, 1)), "widen that"),
    ],
)
def test_a_bad_prior_says_what_to_change(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_evidence_that_no_value_allows_names_its_round():
    log = {"round": [1, 2], "survey": [0, 4], "found": ["yes", "yes"]}
    for job in (track, posterior, fit):
        with pytest.raises(ImpossibleEvidence, match="round 2"):
            job(Model(RING, stay=Between(0, 1)), log)


def test_a_mixture_goes_by_the_labels_of_its_weights_and_its_switch():
    behaviours = {"roaming": Walk(), "hiding": Still()}
    order = ["hiding", "roaming"]
    switch = pd.DataFrame([[1, 0], [0.25, 0.75]], order, order)
    labelled = Mixture(behaviours, pd.Series([3, 1], order), switch)
    assert labelled == Mixture(behaviours, [1, 3], [[0.75, 0.25], [0, 1]])


@pytest.mark.parametrize(
    "make",
    [
        lambda: OneOf({1: 0.9, 2: 0.1}),
        lambda: OneOf(3),
        lambda: Mixture({"roaming": Walk(), "hiding": Still()}, stats.beta(2, 2)),
        lambda: Model(RING, false_negative=OneOf([np.full(8, 0.1), np.full(8, 0.2)])),
        lambda: Model(RING).given(None),
        lambda: transition_matrix(RING, Walk(stay=Between(0, 1))),
    ],
)
def test_a_prior_that_cannot_be_meant_is_refused(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize("name", ["stop", "turn_time"])
def test_a_duration_takes_any_kind_of_prior(name):
    road = nx.Graph([("west", "east", {"length": 400})])

    def belief(duration):
        model = Model(road, start="west", speed=4, transition=Walk(**{name: duration}))
        return track(model, since="14:00", until="14:05").belief[-1]

    assert_allclose(belief(OneOf(["2min", "6min"])), (belief("2min") + belief("6min")) / 2, atol=1e-12)
    assert_allclose(belief(Between("2min", "6min")), belief(stats.uniform(120, 240)), atol=1e-12)
