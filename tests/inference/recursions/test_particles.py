import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.recursions import particles as pf
from model.core.matrices import csr_from_entries
from model.core.random import new_stream

weights = st.lists(st.sampled_from([0, 0, 0.1, 1, 2.5, 7]), min_size=1, max_size=9).filter(any).map(np.array)


def belief_of(cloud, nodes):
    belief = np.empty(nodes)
    pf.histogram(cloud, belief)
    return belief


@given(weights, st.integers(1, 200), st.integers(0, 99))
def test_each_node_gets_its_share_of_particles_to_within_one(weight, count, seed):
    cloud = pf.new_particles(count)
    pf.scatter(cloud, weight.astype(float), new_stream(seed))
    counts = np.bincount(cloud.node, minlength=len(weight))
    assert np.all(np.abs(counts - count * weight / weight.sum()) < 1 + 1e-9)
    assert not counts[weight == 0].any()


def test_moves_follow_the_matrix():
    cloud = pf.new_particles(100_000)
    pf.collapse(cloud, 1)
    moves = csr_from_entries(3, [0, 1, 1, 1, 2], [0, 0, 1, 2, 2], [1, 0.25, 0, 0.75, 1])
    pf.move(cloud, moves, new_stream(0))
    assert belief_of(cloud, 3) == pytest.approx([0.25, 0, 0.75], abs=0.005)


@pytest.mark.parametrize(("likelihood", "resampled"), [([1, 1, 1, 0.5], False), ([1, 0.1, 0.1, 0], True)])
def test_resampling_waits_for_half_the_effective_size(likelihood, resampled):
    cloud, stream, likelihood = pf.new_particles(1200), new_stream(0), np.array(likelihood, float)
    pf.scatter(cloud, np.ones(4), stream)
    assert pf.observe(cloud, likelihood, stream) == pytest.approx(likelihood.mean())
    assert (np.ptp(cloud.weight) == 0) == resampled
    assert belief_of(cloud, 4) == pytest.approx(likelihood / likelihood.sum(), abs=1e-3)


def test_dead_particles_start_again_from_the_evidence():
    cloud = pf.new_particles(100)
    assert pf.observe(cloud, np.array([0, 0.1, 0.3]), new_stream(0)) == 0
    assert belief_of(cloud, 3) == pytest.approx([0, 0.25, 0.75])
    assert pf.observe(cloud, np.zeros(3), new_stream(0)) == 0
    assert belief_of(cloud, 3) == pytest.approx([0, 0.25, 0.75])
