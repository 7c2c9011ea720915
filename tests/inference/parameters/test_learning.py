"""Intervals, learning in steps and many short logs, against closed forms and published figures."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from experiments.tracking import simulate
from inference import Tracker, fit, posterior, track
from inference.parameters.logs import read_logs
from model import (
    Between,
    Evidence,
    Mixture,
    Model,
    OneOf,
    Parametric,
    Probability,
    Pursue,
    Sensor,
    Still,
    Walk,
)
from model.errors import InputError
from tests.inference.parameters.test_priors import RING, coin, flipping

PAIR = nx.path_graph(2)
UNKNOWN = Between(0, 1)


def held(found, exact):
    return exact.cdf(found.parameter_high.values[..., 0]) - exact.cdf(found.parameter_low.values[..., 0])


def test_every_round_s_interval_holds_95_percent_of_a_coin_s_posterior():
    heads = np.minimum(np.arange(301), 100)
    exact = stats.beta(2 + heads, 3 + np.arange(301) - heads)
    assert_allclose(held(track(PAIR, coin(100, 200), stay=stats.beta(2, 3)), exact), 0.95, 0, 0.003)


@pytest.mark.parametrize(("heads", "tails"), [(1, 2), (9, 1), (20, 40), (300, 100), (0, 200)])
def test_a_tracker_with_few_points_errs_on_the_wide_side(heads, tails, monkeypatch):
    monkeypatch.setattr("model.expansion._AMPLE_STATES", 50)
    tracker = Tracker(PAIR, stay=UNKNOWN, false_negative=UNKNOWN)
    for likelihood in coin(heads, tails).likelihood:
        tracker.observe(likelihood)
        found = tracker.hidden()
        tracker.predict()
    assert found.sizes["point"] == 25
    assert 0.93 <= held(found, stats.beta(1 + heads, 1 + tails)) <= (0.98 if heads + tails < 5 else 1)


@pytest.mark.parametrize(("heads", "tails"), [(30, 70), (150, 350), (300, 200), (100, 700)])
def test_a_tracker_s_interval_holds_where_two_parameters_trade_off(heads, tails, monkeypatch):
    monkeypatch.setattr("model.expansion._AMPLE_STATES", 50)
    tracker = Tracker(
        PAIR, transition=Parametric(lambda a, b: flipping(np.sqrt(a * b)), a=UNKNOWN, b=UNKNOWN)
    )
    for likelihood in coin(heads, tails).likelihood:
        tracker.observe(likelihood)
        tracker.predict()
    found = tracker.hidden().isel(parameter=0)
    values = np.linspace(0, 1, 1001)[1:-1]
    exact = stats.binom.pmf(tails, heads + tails, np.outer(values, values)).sum(axis=1)
    inside = (found.parameter_low.item() <= values) & (values <= found.parameter_high.item())
    assert exact[inside].sum() >= 0.93 * exact.sum()


def test_four_priors_have_their_own_intervals_before_any_evidence():
    motion = Mixture({"slow": Walk(stay=UNKNOWN), "fast": Walk(stay=UNKNOWN)})
    found = Tracker(
        nx.cycle_graph(2000), transition=motion, false_negative=UNKNOWN, false_positive=UNKNOWN
    ).hidden()
    assert_allclose([found.parameter_low, 1 - found.parameter_high], 0.025, 0, 0.005)


def test_learning_a_coin_in_three_steps_gives_its_beta_distribution():
    model = Model(PAIR, stay=UNKNOWN)
    for _ in range(2):
        model = model.given(posterior(model, coin(70, 30)))
    exact = stats.beta(1 + 205, 1 + 95)
    assert stats.kstest(posterior(model, coin(65, 35))["stay"].values.ravel(), exact.cdf).statistic < 0.03
    assert held(track(model, coin(65, 35)).isel(round=-1), exact) == pytest.approx(0.95, abs=0.01)
    assert fit(model, coin(50, 50)).estimate.item() == pytest.approx(0.5, abs=1e-5)
    for job in posterior, track:
        with pytest.raises(InputError, match=r"far from the posterior .* all the logs at once"):
            job(model, coin(300, 300))


def test_a_posterior_with_two_modes_keeps_both():
    model = Model(PAIR, transition=Parametric(flipping, turn=Between(-0.7, 0.9)))
    turns = posterior(model.given(posterior(model, coin(300, 100))), coin(300, 100))["turn"]
    at_once = posterior(model, [coin(300, 100)] * 2)["turn"]
    assert (turns < 0).mean() == pytest.approx(0.5, abs=0.045)  # 4 standard errors of two samples
    assert_allclose(abs(turns).quantile([0.025, 0.975]), abs(at_once).quantile([0.025, 0.975]), 0, 0.004)


def test_listed_values_are_learnt_exactly_even_where_no_draw_fell():
    model = Model(PAIR, stay=OneOf([0.2, 0.8]))
    first = posterior(model, coin(12, 0))
    assert (first["stay"] == 0.8).all()
    assert_allclose(track(model.given(first), coin(0, 12)).stay_belief[-1], 0.5)


def test_parameters_that_were_learnt_together_stay_together():
    model = Model(PAIR, transition=Parametric(lambda a, b: flipping(np.sqrt(a * b)), a=UNKNOWN, b=UNKNOWN))
    learnt = model.given(posterior(model, coin(70, 30)))
    at_once = (
        posterior(model, [coin(70, 30), coin(7, 3)]).log_evidence
        - posterior(model, coin(70, 30)).log_evidence
    )
    tracker = Tracker(learnt)
    for likelihood in coin(7, 3).likelihood:
        tracker.observe(likelihood)
        tracker.predict()
    assert_allclose([tracker.log_likelihood, posterior(learnt, coin(7, 3)).log_evidence], at_once, 0, 0.03)


def test_a_witness_in_a_later_log_is_weighed_by_what_the_earlier_ones_taught():
    model = Model(PAIR, stay=OneOf([0.2, 0.8]))
    witness = Evidence({"round": [1, 2], "survey": [0, 0], "found": ["yes"] * 2, "credibility": [None, 0.5]})
    in_steps = posterior(model.given(posterior(model, coin(2, 0))), witness)
    assert_allclose(posterior(model, [coin(2, 0), witness]).listed_shares, in_steps.listed_shares)


def test_a_fit_with_a_witness_does_not_depend_on_the_value_that_was_given():
    log = simulate(RING, 30, observer=False, stay=0.6, false_negative=0.2)
    log["credibility"] = np.where(log.found == "yes", 0.7, np.nan)
    fits = [fit(RING, log, "stay", stay=stay, false_negative=0.2) for stay in (0.1, 0.9)]
    assert_allclose(*(each.estimate for each in fits))
    best = track(RING, log, stay=fits[0].estimate.item(), false_negative=0.2)
    assert_allclose(fits[0].log_likelihood, best.log_likelihood)


def test_a_listed_value_that_is_repeated_keeps_all_its_weight():
    model = Model(PAIR, stay=OneOf([0.2, 0.2, 0.8]))
    assert_allclose(model.given(posterior(model, coin(1, 1))).priors["stay"].weights, [2 / 3, 1 / 3])


def test_draws_that_were_edited_are_taken_as_they_are():
    model = Model(PAIR, stay=OneOf([0.2, 0.5, 0.8]))
    found = posterior(model, coin(1, 1))
    found["stay"].values[found["stay"] == 0.2] = 0.5
    assert model.given(found).priors["stay"].values == (0.5, 0.8)


def test_continuous_draws_stay_continuous_in_a_model_that_listed_its_values():
    found = posterior(Model(PAIR, stay=UNKNOWN), coin(70, 30))
    learnt = Model(PAIR, stay=OneOf([0.2, 0.8])).given(found)
    assert learnt.priors["stay"].ppf(0.5) == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("prior", [stats.beta(1, 0.01), stats.beta(0.0005, 1)])
def test_a_prior_that_crowds_against_one_end_is_still_continuous(prior):
    assert Model(PAIR, stay=prior).priors["stay"] is prior


def test_a_list_without_end_is_refused():
    with pytest.raises(InputError, match="has a prior with over 10,000 values"):
        Model(RING, range=stats.zipf(1.5))


def by_season(round, stay):
    return Walk(stay=stay / round)


@settings(max_examples=12)
@given(
    st.sampled_from(
        [
            Walk(stay=OneOf([0, 0.3, 0.9])),
            Mixture(
                {"roaming": Walk(stay=OneOf([0.1, 0.6])), "hiding": Still()}, switch=[[0.7, 0.3], [0.2, 0.8]]
            ),
            Parametric(by_season, stay=OneOf([0.2, 0.9])),
            Pursue(distraction=OneOf([0, 0.5])),
        ]
    ),
    st.sampled_from([1, 1e-200]),
    st.integers(0, 99),
)
def test_short_logs_together_give_the_sum_of_each_alone(motion, least, seed):
    model = Model(RING, transition=motion, false_negative=OneOf([0, 0.4]))
    watched = [model.chain.reacts or each % 2 for each in range(20)]
    logs = [
        simulate(model, 1 + each % 7, observer=bool(watched[each]), seed=seed + each) for each in range(20)
    ]
    logs = [log.assign(round=log["round"] + each % 3) for each, log in enumerate(logs)] + logs[:3]
    stays = {"round": [1, 4], "agent": [2, 2]}
    logs.append(Evidence(stays, likelihood=np.where(np.eye(8)[[0, 4, 0, 4]], 1, least / 2)))
    grid = model.expansion.grid
    alone = sum(read_logs(model, log, {})(grid) for log in logs)
    assert_allclose(read_logs(model, logs, {})(grid), alone, 1e-12)
    assert_allclose(read_logs(model, logs, {})(grid.select([-1])), alone[-1], 1e-12)


@dataclass(frozen=True)
class Net(Sensor):
    recapture: Probability = 0.5

    def likelihood(self, space, surveyed):
        return [[1 - self.recapture, self.recapture], [1, 0]]


def test_the_dippers_give_the_published_estimates():
    """Marzolin's dippers (Lebreton and others, 1992). A log runs from a release to any recapture."""
    released = [22, 60, 78, 80, 88, 98]
    recaptured = [[11, 2], [24, 1], [34, 2], [45, 1, 2], [51], [52]]
    logs = []
    for year, (birds, again) in enumerate(zip(released, recaptured, strict=True)):
        histories = [[False] * (6 - year)] * (birds - sum(again))
        histories += [[False] * gap + [True] for gap, count in enumerate(again) for _ in range(count)]
        logs += [
            {"round": range(len(seen) + 1), "survey": [None] + [0] * len(seen), "found": [None, *seen]}
            for seen in histories
        ]
    motion = Parametric(lambda survival: [[survival, 1 - survival], [0, 1]], survival=UNKNOWN)
    model = Model(PAIR, transition=motion, sensor=Net(UNKNOWN), start=0)
    published = [[0.51, 0.56, 0.61], [0.83, 0.90, 0.94]]
    assert_allclose(posterior(model, logs).quantile([0.025, 0.5, 0.975]).to_array(), published, 0, 0.01)
    assert_allclose(fit(model, logs)[["low", "estimate", "high"]].to_array().T, published, 0, 0.011)


def test_a_histogram_is_the_same_prior_when_it_is_built_again():
    def model():
        return Model(RING, stay=stats.rv_histogram(([1, 3], [0, 0.5, 1])))

    first = track(model(), {"round": [1]})
    assert track(model(), {"round": [2]}, start=first).parameter_mean[-1] == pytest.approx(0.625, abs=1e-3)


@pytest.mark.skipif(not hasattr(stats, "truncate"), reason="new in scipy 1.15")
def test_a_transformed_distribution_is_a_prior():
    priors = stats.truncate(stats.Normal(mu=0.3, sigma=0.1), 0, 1), stats.truncnorm(-3, 7, 0.3, 0.1)
    assert_allclose(*(posterior(PAIR, coin(3, 4), stay=prior).log_evidence for prior in priors))
