"""Every exact answer against enumeration of all paths, and against pgmpy."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from inference import ImpossibleEvidence, Tracker, best_path, chains, to_pgmpy, track, transition_matrix
from inference.forward import predict, update, update_at
from inference.logarithms import infer_in_logs
from inference.tracking import new_chain
from model.graph import Graph
from model.motion import CSR, as_matrix, by_columns, lazy_walk
from tests.inference.oracles import cases, marginal, predator_matrix, prey_matrix
from tests.strategies import connected_graphs


def close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-12)


@given(connected_graphs(), st.sampled_from([0, 0.4, 1]), st.data())
def test_the_motion_models_follow_their_definitions(graph, distraction, data):
    agent = data.draw(st.sampled_from(list(graph)))
    close(transition_matrix(graph, "prey"), prey_matrix(graph))
    found = transition_matrix(graph, "predator", agent=agent, distraction=distraction)
    close(found, predator_matrix(graph, agent, distraction))


@given(connected_graphs(), st.integers(0, 99))
def test_the_forward_steps_are_the_textbook_s(graph, seed):
    belief, likelihood = np.random.default_rng(seed).dirichlet(np.ones(len(graph)), 2)
    transition = by_columns(lazy_walk(Graph.from_networkx(graph)))
    close(as_matrix(CSR(*transition)).T, prey_matrix(graph))
    found, expected = np.empty(len(graph)), belief @ prey_matrix(graph)
    predict(transition, belief, found)
    close(found, expected)
    close(update(found, likelihood), expected @ likelihood)
    update_at(found, 1, 0.9, 0.2)
    expected *= likelihood * np.where(np.arange(len(graph)) == 1, 0.9, 0.2)
    close(found, expected / expected.sum())


@settings(max_examples=200)
@given(cases())
def test_filter_smoother_and_path_equal_enumeration(case):
    joint, steps = case.joint(), range(len(case.agents))
    filtered = track(case.graph, case.log, **case.arguments)
    assert filtered["round"].values.tolist() == [step + 3 for step in steps]
    close(filtered.belief, [marginal(case.joint(step + 1), step) for step in steps])
    close(filtered.log_likelihood, np.log(joint.sum()))
    close(track(case.graph, case.log, history=False, **case.arguments).belief, filtered.belief[-1:])
    smoothed = track(case.graph, case.log, smooth=True, **case.arguments)
    close(smoothed.belief, [marginal(joint, step) for step in steps])
    path = best_path(case.graph, case.log, **case.arguments)
    close([path.log_probability, np.log(joint[tuple(path.values)])], np.log(joint.max()))


@given(cases())
def test_filter_smoother_and_path_equal_pgmpy(case):
    from pgmpy.inference import VariableElimination

    network, evidence = to_pgmpy(case.graph, case.log, **case.arguments)
    assert network.check_model()
    engine, targets = VariableElimination(network), [f"target_{step + 3}" for step in range(len(case.agents))]
    filtered = track(case.graph, case.log, **case.arguments)
    smoothed = track(case.graph, case.log, smooth=True, **case.arguments)
    for step, target in enumerate(targets):
        so_far = {name: value for name, value in evidence.items() if int(name.split("_")[1]) <= step + 3}
        close(filtered.belief[step], engine.query([target], so_far, show_progress=False).values)
        close(smoothed.belief[step], engine.query([target], evidence, show_progress=False).values)
    posterior = engine.query(targets, evidence, show_progress=False).values
    score = best_path(case.graph, case.log, **case.arguments).log_probability
    close(score - filtered.log_likelihood, np.log(posterior.max()))


@settings(max_examples=150)
@given(cases(possible=False))
def test_evidence_is_refused_exactly_when_and_where_it_is_impossible(case):
    dead = [step for step in range(len(case.agents)) if not case.joint(step + 1).any()]
    if not dead:
        close(track(case.graph, case.log, **case.arguments).log_likelihood, np.log(case.joint().sum()))
        return
    for function in (track, best_path):
        with pytest.raises(ImpossibleEvidence, match=rf"the log, row \d+: .* round {dead[0] + 3}:"):
            function(case.graph, case.log, **case.arguments)


@given(cases().filter(lambda case: not case.caught))
def test_one_observation_at_a_time_equals_enumeration(case):
    tracker = Tracker(case.graph, agent=case.agents[0], **case.options)
    tracker.round = 3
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


@given(cases())
def test_results_do_not_depend_on_how_many_matrices_fit_in_memory(case):
    whole = track(case.graph, case.log, smooth=True, path=True, **case.arguments)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chains, "_BANK_ENTRIES", 1)
        assert track(case.graph, case.log, smooth=True, path=True, **case.arguments).identical(whole)


def test_a_million_rounds_neither_underflow_nor_drift():
    # On a complete graph the prey forgets where it was, so every round has the same closed form.
    rounds = np.arange(1_000_000)
    log = pd.DataFrame({"round": rounds, "survey": rounds % 3, "found": False})
    beliefs = track(nx.complete_graph(3), log, false_negative=0.25, smooth=True)
    expected = np.where(np.arange(3) == rounds[:, None] % 3, 1 / 9, 4 / 9)
    assert np.abs(beliefs.belief.values - expected).max() < 1e-15
    assert beliefs.log_likelihood == pytest.approx(1e6 * np.log(0.75), rel=1e-14)
    path = best_path(nx.complete_graph(3), log, false_negative=0.25)
    assert path.log_probability == pytest.approx(1e6 * np.log(1 / 3), rel=1e-14)


def test_smoothing_survives_a_ruled_out_node_that_fits_the_future_better():
    log = pd.DataFrame({"round": range(2000), "survey": 0, "found": False})
    beliefs = track(nx.path_graph(2), log, transition=np.eye(2), start=0, false_negative=0.1, smooth=True)
    close(beliefs.belief.sel(node=0), 1)


@settings(max_examples=100)
@given(cases())
def test_logarithms_equal_enumeration(case):
    chain = new_chain(case.graph, case.log, case.arguments["likelihood"], case.options)
    joint, steps = case.joint(), range(len(case.agents))
    beliefs, log_evidence = infer_in_logs(chain, history=True, smooth=True)
    close(beliefs, [marginal(joint, step) for step in steps])
    close(log_evidence.sum(), np.log(joint.sum()))
    close(infer_in_logs(chain, history=False, smooth=False)[0], beliefs[-1:])


def test_evidence_of_probability_1e_minus_476_is_not_impossible():
    log = {"round": [1, 1000], "survey": [0, 999], "found": [True, True]}
    beliefs = track(nx.path_graph(1000), log, start=0, smooth=True)
    close(beliefs.belief, np.eye(1000))
    assert beliefs.log_likelihood == pytest.approx(np.log(1 / 2) + 998 * np.log(1 / 3), rel=1e-13)


@pytest.mark.parametrize("swaps", [False, True])
def test_a_node_that_faded_past_1e_minus_308_can_return(swaps):
    # The motion never mixes, and each of the two possible paths is missed 400 times.
    rounds = np.arange(800)
    log = {"round": rounds, "survey": (rounds // 400 + rounds * swaps) % 2, "found": False}
    matrix = np.roll(np.eye(2), swaps, axis=0)
    beliefs = track(nx.path_graph(2), log, transition=matrix, false_negative=0.1)
    assert beliefs.belief[-1].values == pytest.approx([0.5, 0.5], abs=1e-10)
    assert beliefs.log_likelihood == pytest.approx(400 * np.log(0.1), rel=1e-13)
