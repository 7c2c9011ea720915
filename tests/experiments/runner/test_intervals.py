import numpy as np
import pytest
from scipy.stats import binomtest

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
