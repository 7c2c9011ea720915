import numpy as np

from agents.planning.value_iteration import value_iteration


def random_walk_backup(steps, state):
    """Expected steps until a fair walk leaves by either end."""
    before = steps[state + 1]
    steps[state + 1] = 1 + (steps[state] + steps[state + 2]) / 2
    return abs(steps[state + 1] - before)


solve = value_iteration(random_walk_backup)


def test_the_gamblers_ruin_lasts_i_times_n_minus_i():
    steps = np.zeros(11)
    assert solve(steps, 9, 1e-12, 10_000)
    np.testing.assert_allclose(steps, [i * (10 - i) for i in range(11)], atol=1e-9)


def test_too_few_sweeps_are_reported():
    assert not solve(np.zeros(11), 9, 1e-12, 5)
