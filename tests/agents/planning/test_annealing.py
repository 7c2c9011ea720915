from itertools import pairwise, permutations

import numpy as np
import pytest

from agents.planning.annealing import annealing, reverse
from model.core.random import below, new_stream


def test_it_finds_the_shortest_path_through_seven_points():
    def length(points, tour, stage=0):
        return sum(abs(points[a] - points[b]) for a, b in pairwise(tour))

    def vary(points, tour, stream):
        reverse(tour, *sorted((below(stream, 8), below(stream, 8))))

    def same(points, score):
        return score

    points, tours = np.random.default_rng(0).random((7, 2)) @ [1, 1j], np.tile(np.arange(7), (3, 1))
    anneal = annealing(vary, length, same, same, lambda _, __, step, trials: 0.3 * (1 - step / trials))
    anneal(points, tours, 1, 2000, new_stream(0))
    assert length(points, tours[0]) == pytest.approx(min(length(points, t) for t in permutations(range(7))))


def test_stages_leave_the_boltzmann_distribution_as_it_is():
    visits = []

    def flip(problem, tour, stream):
        tour[0] ^= 1

    def temperature(problem, score, step, trials):
        visits.append(score)
        return 1.0

    def measure(problem, tour, stage):
        return tour[0] * (0.4, 1.0)[stage]

    anneal = annealing(flip, measure, lambda _, score: score, lambda _, score: score, temperature)
    anneal(None, np.zeros((3, 1), np.int64), 2, 10_000, new_stream(0))
    assert np.mean(visits) == pytest.approx(1 / (1 + np.e), abs=0.015)
