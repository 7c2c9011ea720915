"""The laws that every belief obeys. `make test-laws` runs them.

Hypothesis draws the examples. A *story* (stories.py) combines any of the features: motions, sensors, priors,
mixtures, observers, clues, witnesses, spans, maps and tracks. A *case* (inference/oracles.py) is small enough
for brute force: `case.joint()` is P(path, evidence) for every path, and shares no code with the product.
"""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from experiments.tracking import simulate
from inference import Tracker, fit, load_beliefs, posterior, to_pgmpy, track
from model import Between, Model, OneOf
from model.errors import InputError
from tests.agents.chase import oracles as games
from tests.inference.oracles import ANY_CASE, FIRST_ROUND, close, marginal
from tests.stories import FEATURES, ONLINE, stored, stories, street_map, tracks
from tests.strategies import connected_graphs, walk_matrix

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of sightings that do not fit
few = settings(max_examples=8)
some = settings(max_examples=20)
seeds = st.integers(0, 999)
RING = nx.cycle_graph(5)


def agree(first, second, story):
    """To 10 places or, as each call lays its own points over a continuous prior, to 4."""
    assert_allclose(
        first, second, 0, 1e-4 if isinstance(story.keywords["false_negative"], Between) else 1e-10
    )


@some
@given(stories(), st.booleans())
def test_every_update_sums_to_one(story, smooth):
    beliefs = story.track(smooth=smooth, after_entry=True)
    for belief in beliefs.belief, beliefs.after_entry:
        assert (belief >= 0).all()
        close(belief.sum("node"), 1)


@given(ANY_CASE)
def test_a_belief_equals_enumeration_and_pgmpy(case):
    from pgmpy.inference import VariableElimination

    filtered = track(case.graph, case.log, **case.arguments)
    smoothed = track(case.graph, case.log, smooth=True, **case.arguments)
    network, evidence = to_pgmpy(case.graph, case.log, **case.arguments)
    ask = VariableElimination(network).query
    for step in range(len(case.agents)):
        close(filtered.belief[step], marginal(case.joint(step + 1), step))
        close(smoothed.belief[step], marginal(case.joint(), step))
        close(smoothed.belief[step], ask([f"target_{step + FIRST_ROUND}"], evidence).values)


@given(games.cases(2, 12))
def test_the_chase_s_beliefs_equal_the_joint_filter_and_hold_the_truth(case):
    story = games.longest_story(case, 30)
    joint = games.by_joint_filter(story)
    belief = story.game.belief.values  # (animal, round, phase, node); NaN for a phase that never came
    close(belief[0][..., :, None] * belief[1][..., None, :], joint)
    reached = ~np.isnan(joint[..., 0, 0])
    close(belief[:, reached].sum(axis=-1), 1)
    for animal, round in np.ndindex(2, story.rounds):
        assert (
            belief[animal, round, reached[round], story.game.position.values[1 + animal, round]] > 0
        ).all()
        assert belief[animal, round, 0, story.agent[round]] == 0


@some
@given(stories(), st.data())
def test_two_halves_give_the_whole(story, data):
    split = data.draw(st.sampled_from(story.splits))
    first = story.track(last=split)
    start = data.draw(st.sampled_from([first, stored(first)]))
    if any(row["found"] == "clue" and row["round"] > split for row in story.rows):
        with pytest.raises(InputError, match=r"a clue .* track the whole log"):
            story.track(first=split + 1, start=start)
        return
    second = story.track(first=split + 1, start=start)
    whole = story.track()
    agree(second.belief, whole.belief[split - 1 :], story)
    agree(first.log_likelihood + second.log_likelihood, whole.log_likelihood, story)


@some
@given(stories(), st.data())
def test_the_order_of_rows_in_a_round_is_nothing(story, data):
    beliefs = story.track()
    shuffled = story.with_rows(data.draw(st.permutations(story.rows))).track()
    agree(shuffled.belief, beliefs.belief, story)
    agree(shuffled.log_likelihood, beliefs.log_likelihood, story)


@some
@given(stories(), st.data())
def test_credibility_1_is_a_plain_yes_and_0_is_nothing(story, data):
    def told(*rows):
        try:
            beliefs = story.with_rows([*story.rows, *rows]).track()
        except InputError:
            return np.nan
        return np.append(beliefs.belief, beliefs.log_likelihood)

    row = story.survey(data.draw, "yes")
    agree(told(row | {"credibility": 1}), told(row | {"false_positive": 0}), story)
    agree(told(row | {"credibility": 0}), told(), story)


@few
@given(
    st.sampled_from([Between(0, 1), OneOf([0.2, 0.5, 0.7])]), st.sampled_from([0.2, stats.beta(2, 5)]), seeds
)
def test_learning_in_two_steps_is_learning_at_once(stay, misses, seed):
    model = Model(RING, stay=stay, false_negative=misses)
    logs = [
        simulate(RING, 100, observer=False, stay=0.5, false_negative=0.2, seed=seed + n) for n in range(2)
    ]
    at_once = posterior(model, logs)
    in_steps = posterior(model.given(posterior(model, logs[0])), logs[1])
    for name in model.priors:
        assert (
            stats.ks_2samp(
                *(each[name].values.ravel() for each in (at_once, in_steps)), method="asymp"
            ).statistic
            < 0.06
        )


@few
@given(
    st.sampled_from([5, 5000]),
    st.integers(1, 3),
    st.sampled_from([stats.uniform(0.1, 0.5), stats.beta(2, 9)]),
)
def test_no_evidence_gives_the_prior(nodes, count, prior):
    priors = dict.fromkeys(["stay", "false_negative", "false_positive"][:count], prior)
    model = Model(nx.cycle_graph(nodes), **priors)
    for found in track(model, {"round": [1, 2]}), Tracker(model).hidden():
        assert_allclose(prior.cdf(found.parameter_low), 0.025, 0, 1e-6)
        assert_allclose(prior.cdf(found.parameter_high), 0.975, 0, 1e-6)


@some
@given(stories(ONLINE))
def test_a_tracker_agrees_with_track(story):
    beliefs = story.track()
    for step, tracker in enumerate(story.trackers()):
        agree(tracker.to_numpy(), beliefs.belief[step], story)
    agree(tracker.log_likelihood, beliefs.log_likelihood, story)
    for name, online in tracker.hidden().data_vars.items():
        if "round" in beliefs[name].dims:
            assert_allclose(online, beliefs[name][-1], 0, 2e-3)


@few
@given(st.sampled_from([0.2, 0.6]), seeds)
def test_an_estimate_is_a_maximum_or_says_that_a_prior_stopped_it(stay, seed):
    log = simulate(RING, 300, observer=False, stay=stay, seed=seed)
    found = fit(RING, log, stay=Between(0, 1))
    for other in (found.estimate.item() + np.array([-0.3, -1e-3, 1e-3, 0.3])).clip(0.01, 0.99):
        assert track(RING, log, stay=other).log_likelihood < found.log_likelihood
    with pytest.warns(UserWarning, match="the estimate of stay stops at 0.85, the edge of its prior"):
        fit(RING, log, stay=Between(0.85, 0.95))


@few
@given(st.sets(st.floats(0.05, 0.95), min_size=2, max_size=4).map(sorted), seeds)
def test_a_prior_is_all_of_its_values(values, seed):
    weights = np.random.default_rng(seed).dirichlet(np.ones(len(values)))
    log = simulate(RING, 10, observer=False, seed=seed)
    evidence = weights @ [np.exp(track(RING, log, stay=each).log_likelihood) for each in values]
    for prior in OneOf(values, weights), stats.rv_discrete(values=(values, weights)):
        close(track(RING, log, stay=prior).log_likelihood, np.log(evidence))


@few
@given(stories(FEATURES, always=[street_map, tracks]))
def test_the_same_evidence_counts_once(story):
    once = story.track()
    with pytest.raises(InputError, match="track the whole log"):
        story.track(start=once)
    story.tracks *= 2
    agree(story.track().belief, once.belief, story)


@few
@given(connected_graphs(), st.booleans())
def test_a_function_is_asked_afresh(graph, as_digraph):
    kept = nx.DiGraph() if as_digraph else np.empty((len(graph), len(graph)))

    def edits_and_returns(round):
        matrix = walk_matrix(graph, 1 / round)
        if as_digraph:
            kept.add_weighted_edges_from((i, j, matrix[i, j]) for i in graph for j in graph)
        else:
            kept[:] = matrix
        return kept

    last = track(graph, {"round": [1, 3]}, transition=edits_and_returns, start=0).belief[-1]
    close(last, walk_matrix(graph, 1 / 2)[0] @ walk_matrix(graph, 1 / 3))


@some
@given(stories())
def test_stored_is_the_same_as_in_memory(story):
    beliefs = story.track()
    loaded = load_beliefs(stored(beliefs))
    assert loaded.keys() == beliefs.keys()
    for name in beliefs:
        if beliefs[name].dtype == float:
            close(loaded[name], beliefs[name])
    close(loaded.belief.sel(node=2), beliefs.belief.sel(node=2))
