"""Chains side by side, each on its own clock, against dense matrices multiplied out."""

from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from inference import ParticleTracker, Tracker, best_path, sample_paths, track, visit_probability
from inference.tracking import marginals, unroll
from model.core.likelihoods import as_vectors
from model.core.matrices import as_matrix
from model.core.mixtures import by_component, side_by_side
from model.maps.space import MapSpace
from model.sensors import Detector
from tests.inference.oracles import chain_of
from tests.strategies import random_rows

GRAPH = nx.path_graph(3)
LOG = pd.DataFrame({"round": [1, 2, 3, 4], "survey": [0, 1, 2, 1], "found": [False, True, False, False]})
SENSOR = {"false_negative": 0.3, "false_positive": 0.1}
WEIGHTS = [0.5, 0.2, 0.3]
LAYOUTS = [[0, 1, 2], [0, 0, 1, 2, 2], [0, 1, 2]]
NODE = np.concatenate(LAYOUTS)
PART = np.repeat([0, 1, 2], [3, 5, 3])


class Dense:
    """Three parts, as the product's chain and as every path of hidden states."""

    def __init__(self, substeps, switches):
        rng = np.random.default_rng(1)
        matrices = [random_rows(rng, len(nodes), len(nodes)) for nodes in LAYOUTS]
        chains = [chain_of(GRAPH, one, nodes) for one, nodes in zip(matrices, LAYOUTS, strict=True)]
        for chain, count in zip(chains, substeps, strict=True):
            chain.substeps = count
        switch = rng.dirichlet(np.ones(3), 3) if switches else np.eye(3)
        self.chain = side_by_side(chains, WEIGHTS, switch if switches else None)
        share = np.concatenate([1 / np.bincount(nodes)[nodes] for nodes in LAYOUTS])
        lands = (NODE[:, None] == NODE) * share
        lands[3:8, 3:8] = np.eye(5)
        joint = np.take(WEIGHTS, PART) * share / 3
        self.rounds = []
        for step, (surveyed, found) in enumerate(zip(LOG.survey, LOG.found, strict=True)):
            if step:
                counts = [int(each * step + 0.5) - int(each * (step - 1) + 0.5) for each in substeps]
                moves = block_diag(*map(np.linalg.matrix_power, matrices, counts))
                self.rounds.append((switch[PART][:, PART] * lands) @ moves)
                joint = joint[..., None] * self.rounds[-1]
            yes = np.where(surveyed == NODE, 0.7, 0.1)
            joint = joint * (yes if found else 1 - yes)
        self.joint = joint

    def belief(self, step, group=NODE):
        return np.bincount(group, np.moveaxis(self.joint, step, 0).sum(axis=(1, 2, 3))) / self.joint.sum()


@pytest.fixture(params=product([(1, 1, 1), (2, 0.4, 5.3)], [False, True]), ids=str)
def dense(request):
    return Dense(*request.param)


def test_the_filter_and_smoother_equal_enumeration(dense):
    hmm = unroll(GRAPH, LOG, {"transition": dense.chain, **SENSOR})
    smoothed = marginals(hmm, history=True, smooth=True)
    assert_allclose(smoothed.nodes, [dense.belief(step) for step in range(4)])
    assert_allclose(smoothed.components, [dense.belief(step, PART) for step in range(4)])
    filtered = marginals(hmm, history=True)
    assert_allclose(filtered.nodes[-1], dense.belief(3))
    assert_allclose(filtered.components[-1], dense.belief(3, PART))
    assert_allclose(filtered.log_evidence.sum(), np.log(dense.joint.sum()))


@pytest.mark.parametrize(("kind", "error"), [(Tracker, 1e-12), (ParticleTracker, 0.06)])
def test_a_tracker_equals_enumeration(dense, kind, error):
    tracker = kind(GRAPH, transition=dense.chain, **SENSOR)
    for round, surveyed, found in LOG.itertuples(index=False):
        if round > 1:
            ahead = tracker.forecast(1)[1]
            tracker.predict()
            assert_allclose(tracker.to_numpy(), ahead, atol=error)
        tracker.observe_survey(surveyed, found)
    assert_allclose(tracker.to_numpy(), dense.belief(3), atol=error)


def test_particles_and_sampled_paths_follow_the_posterior(dense, monkeypatch):
    monkeypatch.setattr("inference.recursions.viterbi._AMPLE", 0)  # so that a round has checkpoints
    estimate = track(GRAPH, LOG, transition=dense.chain, particles=50_000, **SENSOR)
    assert_allclose(estimate.belief[-1], dense.belief(3), atol=0.01)
    counts = Counter(map(tuple, sample_paths(GRAPH, LOG, 50_000, transition=dense.chain, **SENSOR).values))
    for path in product(range(3), repeat=4):
        chance = dense.joint[np.ix_(*(node == NODE for node in path))].sum() / dense.joint.sum()
        assert counts[path] / 50_000 == pytest.approx(chance, abs=0.01)


def test_paths_go_back_through_every_sub_step_of_a_conveyor(monkeypatch):
    """Each part turns a ring by one node in a sub-step, so its path is known."""
    monkeypatch.setattr("inference.recursions.viterbi._AMPLE", 0)
    ring = nx.cycle_graph(40)
    parts = [chain_of(ring, np.roll(np.eye(40), way, axis=1)) for way in (1, -1)]
    parts[0].substeps, parts[1].substeps = 9.4, 2
    chain = side_by_side(parts, [0.6, 0.4], np.eye(2))
    log = {"round": [1, 4]}
    assert best_path(ring, log, transition=chain, start=0).values.tolist() == [0, 9, 19, 28]
    paths = sample_paths(ring, log, 20, every_node=True, transition=chain, start=0).values.tolist()
    assert {tuple(dict.fromkeys(path)) for path in paths} == {tuple(range(29)), (0, *range(39, 33, -1))}


def test_visits_are_counted_in_every_part(dense):
    visited = visit_probability(GRAPH, LOG, 2, transition=dense.chain, **SENSOR)
    elsewhere = dense.joint[np.ix_(*[NODE != 2] * 4)].sum() / dense.joint.sum()
    if dense.chain.single_step:
        assert visited[-1] == pytest.approx(1 - elsewhere)
    else:  # it may also pass by between two rounds
        assert 1 - elsewhere < visited[-1] <= 1


def test_with_one_step_a_round_the_matrix_is_the_whole_move():
    dense = Dense((1, 1, 1), switches=True)
    assert_allclose(as_matrix(dense.chain.matrix()), dense.rounds[0])
    path = best_path(GRAPH, LOG, transition=dense.chain, **SENSOR)
    assert path.log_probability == pytest.approx(np.log(dense.joint.max()))


def test_a_part_may_react():
    parts = [chain_of(GRAPH, name) for name in ("flee", "still")]
    switch = np.array([[0.9, 0.1], [0.2, 0.8]])
    chain = side_by_side(parts, [0.5, 0.5], switch)
    for agent in range(3):
        moves = block_diag(*(as_matrix(part.matrix(agent)) for part in parts))
        assert_allclose(as_matrix(chain.matrix(agent)), np.kron(switch, np.eye(3)) @ moves)


def test_each_part_has_its_own_sensor():
    chain = Dense((1, 1, 1), switches=False).chain
    rates = [(0.1, 0.0), (0.4, 0.0), (0.2, 0.3)]
    tables = [Detector(0, miss, alarm).emissions(MapSpace(chain.graph)).table() for miss, alarm in rates]
    expected = np.hstack(
        [as_vectors(table, 3)[:, nodes] for table, nodes in zip(tables, LAYOUTS, strict=True)]
    )
    assert_allclose(as_vectors(by_component(tables, chain), chain.states), expected)
