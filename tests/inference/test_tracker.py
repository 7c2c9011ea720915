"""What a `Tracker` remembers from one call to the next. test_enumeration.py checks its arithmetic."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest

from inference import ImpossibleEvidence, ParticleTracker, Tracker
from model import Mixture, Still, Walk
from model.errors import InputError
from tests.inference.oracles import close
from tests.strategies import pursue_matrix, walk_matrix

RING = nx.cycle_graph(7)


def without(belief, node):
    belief = belief * (np.arange(len(belief)) != node)
    return belief / belief.sum()


def test_the_predator_heads_for_where_the_observer_was_last_said_to_be():
    tracker = Tracker(RING, target="predator", agent=0)
    expected = without(np.ones(7), 0)
    for says, node in (None, 0), (tracker.observe_entry, 1), (None, 1), (tracker.predict, 3), (None, 3):
        if says == tracker.observe_entry:
            says(node)
            expected = without(expected, node)
        close(tracker.forecast(0), [expected])
        tracker.predict(node if says == tracker.predict else None)
        expected = without(expected @ pursue_matrix(RING, node), node)
        close(tracker.to_numpy(), expected)
    assert tracker.round == tracker.hidden()["round"] == 6


def test_a_forecast_takes_each_round_s_matrix_and_changes_nothing():
    tracker = Tracker(RING, transition=lambda round: walk_matrix(RING, 1 / round), start=0)
    second = walk_matrix(RING, 1 / 2)[0]
    close(tracker.forecast(2), [np.eye(7)[0], second, second @ walk_matrix(RING, 1 / 3)])
    tracker.predict()
    close(list(tracker.belief().values()), second)
    assert tracker.likeliest() == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tracker: tracker.observe_survey(2, "no"), "a survey of node 2 must find the target"),
        (lambda tracker: tracker.observe_entry(2), "entered node 2"),
        (lambda tracker: tracker.observe(np.eye(7)[3]), "its likelihood is 0"),
        (lambda tracker: tracker.predict(2), "certain to move to the observer's node, 2"),
        (lambda _: Tracker(RING, start=2, agent=2), "starts on the observer's node"),
    ],
)
def test_impossible_evidence_is_refused_and_leaves_no_trace(call, cause):
    tracker = Tracker(RING, transition="still", start=2)
    with pytest.raises(ImpossibleEvidence, match=f"round 1: .*{cause}"):
        call(tracker)
    tracker.predict()
    assert (tracker.round, tracker.log_likelihood, tracker.belief()[2]) == (2, 0, 1)


def test_a_report_may_be_spelt_as_in_a_log():
    tracker = Tracker(RING)
    tracker.observe_survey(1, "no")
    tracker.observe_survey(3, "Yes")
    assert tracker.belief()[3] == 1
    with pytest.raises(InputError, match="found must be False or True, not 'maybe'"):
        tracker.observe_survey(3, "maybe")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda tracker: pickle.loads(pickle.dumps(tracker))])
def test_a_copy_goes_its_own_way(duplicate):
    tracker = Tracker(RING, start=0)
    other = duplicate(tracker)
    other.predict()
    other.observe_survey(1, True)
    assert (tracker.likeliest(), other.likeliest()) == (0, 1)


def test_a_chance_too_small_for_a_float_comes_back():
    motion = Mixture({"roaming": Walk(stay=1), "hiding": Still()}, switch=[[0.5, 0.5], [0.2, 0.8]])
    tracker = Tracker(nx.path_graph(2), transition=motion)
    for likelihood in [[1, 1e-100]] * 5 + [[1e-100, 1]] * 5:
        tracker.observe(likelihood)
        tracker.predict()
    close([*tracker.to_numpy(), tracker.log_likelihood / np.log(1e-100)], [0.5, 0.5, 5])


def test_particles_follow_the_exact_tracker_and_count_their_restarts():
    options = {"transition": lambda round: walk_matrix(RING, 1 / round), "start": 0, "agent": 1}
    exact, rough = Tracker(RING, **options), ParticleTracker(RING, particles=2000, **options)
    for tracker in exact, rough:
        tracker.predict()
        tracker.observe_survey(6, False)
        tracker.predict()
    assert abs(rough.to_numpy() - exact.to_numpy()).max() < 0.04
    assert rough.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.1)
    before = rough.log_likelihood
    rough.observe_survey(3, True)
    assert (rough.restarts, rough.likeliest()) == (1, 3)
    assert rough.log_likelihood - before == pytest.approx(np.log(1 / 7))
    with pytest.raises(ImpossibleEvidence):
        rough.observe(np.zeros(7))
