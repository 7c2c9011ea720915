"""Each step and each job, against brute force. With `logarithms`, the filter works as on very long logs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference import (
    ImpossibleEvidence,
    Tracker,
    best_path,
    track,
    transition_matrix,
    visit_probability,
)
from inference.recursions.forward import predict, update
from inference.recursions.semirings import SUM, normalise
from model.core.likelihoods import Likelihood
from model.core.matrices import transpose
from model.core.prey_and_predator import lazy_walk
from model.io.graph_files import read_graph
from tests.inference.oracles import ANY_CASE, FIRST_ROUND, arithmetic, cases, close, marginal
from tests.strategies import connected_graphs, pursue_matrix, walk_matrix


@given(connected_graphs(), st.sampled_from([0, 0.4, 1]), st.data())
def test_the_motion_models_follow_their_definitions(graph, distraction, data):
    agent = data.draw(st.sampled_from(list(graph)))
    close(transition_matrix(graph, "prey"), walk_matrix(graph))
    found = transition_matrix(graph, "predator", agent=agent, distraction=distraction)
    close(found, pursue_matrix(graph, agent, distraction))


@given(connected_graphs(), st.integers(0, 99))
def test_predict_and_update_are_the_textbook_s(graph, seed):
    belief, likelihood = np.random.default_rng(seed).dirichlet(np.ones(len(graph)), 2)
    likelihood[1::2] = 0.25
    found, expected = np.empty(len(graph)), belief @ walk_matrix(graph)
    predict(SUM, 0, transpose(lazy_walk(read_graph(graph))), belief, found)
    close(found, expected)
    listed = np.arange(0, len(graph), 2, dtype=np.uint32)
    peak = update(SUM, found, Likelihood(listed, likelihood[listed], default=0.25))
    total = normalise(found)
    close(peak * total, expected @ likelihood)
    close(found, expected * likelihood / (expected @ likelihood))


@settings(max_examples=300)
@given(ANY_CASE, st.booleans())
def test_filter_smoother_and_visits_equal_enumeration(case, logarithms):
    joint, steps = case.joint(), range(len(case.agents))
    with arithmetic(logarithms):
        filtered = track(case.graph, case.log, **case.arguments)
        last = track(case.graph, case.log, history=False, **case.arguments)
        smoothed = track(case.graph, case.log, smooth=True, **case.arguments)
        visits = visit_probability(case.graph, case.log, [1], **case.arguments)
    assert filtered["round"].values.tolist() == [step + FIRST_ROUND for step in steps]
    close(filtered.belief, [marginal(case.joint(step + 1), step) for step in steps])
    close(filtered.log_evidence.cumsum(), [np.log(case.joint(step + 1).sum()) for step in steps])
    close([last.log_likelihood, last.log_evidence[0]], [np.log(joint.sum()), filtered.log_evidence[-1]])
    close(last.belief, filtered.belief[-1:])
    close(smoothed.belief, [marginal(joint, step) for step in steps])
    close([filtered.belief.sum("node"), smoothed.belief.sum("node")], 1)
    at_rounds = [
        joint[(np.indices(joint.shape)[: step + 1] == 1).any(axis=0)].sum() / joint.sum() for step in steps
    ]
    if getattr(case.options["transition"], "substeps", 1) == 1:
        close(visits, at_rounds)
    else:  # it may also pass through between two rounds
        assert (visits >= np.array(at_rounds) - 1e-12).all()


@settings(max_examples=150)
@given(cases(possible=False))
def test_evidence_is_refused_exactly_when_and_where_it_is_impossible(case):
    dead = [step for step in range(len(case.agents)) if not case.joint(step + 1).any()]
    if not dead:
        close(track(case.graph, case.log, **case.arguments).log_likelihood, np.log(case.joint().sum()))
        return
    for function in (track, best_path):
        with pytest.raises(ImpossibleEvidence, match=rf"the log, row \d+: .* round {dead[0] + FIRST_ROUND}:"):
            function(case.graph, case.log, **case.arguments)


@settings(max_examples=100)
@given(ANY_CASE.filter(lambda case: not case.caught), st.booleans())
def test_one_observation_at_a_time_equals_enumeration(case, logarithms):
    with arithmetic(logarithms):
        follow_online(case)


def follow_online(case):
    tracker = Tracker(case.graph, agent=case.agents[0], **case.options)
    tracker.round = FIRST_ROUND
    for step, agent in enumerate(case.agents):
        if step:
            if agent is not None:
                tracker.observe_entry(agent)
            tracker.predict(agent)
        for node, found in case.surveys[step]:
            tracker.observe_survey(node, found)
        if step in case.soft:
            tracker.observe(case.soft[step])
        close(tracker.to_numpy(), marginal(case.joint(step + 1), step))
    close(tracker.log_likelihood, np.log(case.joint().sum()))
