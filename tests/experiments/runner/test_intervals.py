from itertools import product

import numpy as np
import pytest
from scipy.stats import betabinom, binomtest

from experiments.runner.intervals import difference_interval, rate_interval


@pytest.mark.parametrize("wins", [0, 1, 37, 100])
def test_one_cluster_gets_wilsons_interval(wins):
    assert rate_interval([wins], [100]) == pytest.approx(binomtest(wins, 100).proportion_ci(method="wilson"))


def test_no_interval_has_zero_width():
    assert rate_interval([50] * 10, [50] * 10)[0] < 1
    low, high = difference_interval([0] * 10, [0] * 10, [50] * 10)
    assert low < 0 < high


def test_intervals_cover_the_truth_when_clusters_differ():
    random, games = np.random.default_rng(0), np.full(30, 500)
    rates = differences = 0
    for _ in range(1000):
        low, high = rate_interval(random.binomial(games, random.beta(16, 4, 30)), games)
        rates += low < 0.8 < high
        only = np.array([random.multinomial(500, chances) for chances in random.dirichlet([4, 2, 14], 30)])
        low, high = difference_interval(only[:, 0], only[:, 1], games)
        differences += low < 0.1 < high
    assert 925 < rates < 975 and 925 < differences < 975


def test_two_mazes_of_two_games_count_as_two_games_whatever_the_results():
    assert rate_interval([2, 2], [2, 2]) == pytest.approx(binomtest(2, 2).proportion_ci(method="wilson"))
    assert rate_interval([2, 1], [2, 2]) == pytest.approx((0.198, 0.973), abs=1e-3)


@pytest.mark.parametrize(("clusters", "games"), [(2, 2), (2, 10), (3, 4), (5, 2)])
def test_intervals_on_few_clusters_cover_the_truth_and_rise_with_the_wins(clusters, games):
    """Exactly, over every outcome, with clusters from nearly alike to nearly all-or-nothing."""
    outcomes = np.array(list(product(range(games + 1), repeat=clusters)))
    low, high = np.array([rate_interval(wins, [games] * clusters) for wins in outcomes]).T
    assert low.argmax() == len(outcomes) - 1 and high.argmin() == 0
    for rate, alike in product((0.5, 0.75, 0.9), (0.5, 4, 100)):
        chances = betabinom.pmf(outcomes, games, rate * alike, (1 - rate) * alike).prod(axis=1)
        assert chances[(low <= rate) & (rate <= high)].sum() > 0.93
