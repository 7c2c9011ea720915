import numpy as np
from scipy.stats import kstest

from model.core.random import new_stream, uniform


def test_streams_are_uniform_and_neighbouring_keys_are_unrelated():
    stream = new_stream(0)
    assert kstest([uniform(stream) for _ in range(5000)], "uniform").pvalue > 0.001
    firsts = np.array([[uniform(new_stream(seed, game)) for game in range(70)] for seed in range(70)])
    assert len(np.unique(firsts)) == firsts.size
    assert kstest(firsts.ravel(), "uniform").pvalue > 0.001
    assert abs(np.corrcoef(firsts[1:].ravel(), firsts[:-1].ravel())[0, 1]) < 0.05
