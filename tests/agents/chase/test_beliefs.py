import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from agents.chase import beliefs as tracker
from agents.chase.match import new_match
from experiments import chase
from model.chase.game import new_arena
from model.chase.rules import Rules
from model.core.random import new_stream
from model.io.graph_files import read_graph
from tests.agents.chase import oracles
from tests.strategies import connected_graphs

EXACT = {"rtol": 0, "atol": 1e-12}


@settings(max_examples=25)
@given(oracles.cases(3, 6), st.integers(0, 1))
def test_the_filter_equals_enumeration_and_pgmpy(case, animal):
    story = oracles.longest_story(case, 4)
    ours = story.game.belief.values[animal, -1, 1]
    np.testing.assert_allclose(ours, oracles.by_enumeration(story, animal), **EXACT)
    np.testing.assert_allclose(ours, oracles.by_variable_elimination(story, animal), **EXACT)


@pytest.mark.parametrize("mistake", [None, *oracles.MISTAKES])
def test_the_filter_agrees_with_the_rules_and_with_no_known_mistake(mistake):
    story = oracles.longest_story(oracles.classic_case(nx.circular_ladder_graph(9), 0.1), 15)
    theirs = [oracles.by_mistaken_filter(story, animal, mistake) for animal in range(2)]
    error = np.abs(story.game.belief.sel(phase="survey").values - theirs).max()
    assert error < 1e-12 if mistake is None else error > 1e-3


def tracked(graph, script, drone):
    """Both beliefs after a script of (surveys, move) rounds, in which the agent starts on its first move."""
    rules = Rules(hidden="both", false_negative=drone[0], false_positive=drone[1])
    core = read_graph(graph)
    match = new_match(new_arena(core, rules), new_stream(0))
    beliefs = match.beliefs
    beliefs.seen[2] = core.position[script[0][1]]
    for animal in range(2):
        tracker.start(match.arena, beliefs, animal, -1)
    for surveys, node in script:
        beliefs.seen[2] = core.position[node]
        for animal in range(2):
            tracker.observe_entry(match.arena, beliefs, animal)
            tracker.observe_motion(match.arena, beliefs, animal, -1)
            for surveyed, found in surveys:
                tracker.observe_survey(match.arena, beliefs, animal, core.position[surveyed], int(found))
    return beliefs.now[:, [core.position[node] for node in range(len(graph))]]


@given(connected_graphs(3, 9), st.data())
def test_relabelling_only_permutes_beliefs_and_two_surveys_commute(graph, data):
    nodes = st.integers(0, len(graph) - 1)
    surveys = st.lists(st.tuples(nodes, st.booleans()), min_size=2, max_size=2)
    script = data.draw(st.lists(st.tuples(surveys, nodes), min_size=1, max_size=5))
    expected = tracked(graph, script, (0.2, 0.1))
    shuffled = nx.empty_graph(data.draw(st.permutations(list(graph))))
    shuffled.add_edges_from(graph.edges)
    np.testing.assert_allclose(tracked(shuffled, script, (0.2, 0.1)), expected, **EXACT)
    swapped = [(both[::-1], node) for both, node in script]
    np.testing.assert_allclose(tracked(graph, swapped, (0.2, 0.1)), expected, **EXACT)


def test_beliefs_are_calibrated():
    games = [chase.play(8, graph_index=index % 5, game=index, false_negative=0.1) for index in range(250)]
    given_to, held = [], []
    for game in games:
        given_to.append(game.belief.sel(phase="survey").values.ravel())
        held.append((game.position.values[1:, :, None] == game.node.values).ravel())
    given_to, held = np.concatenate(given_to), np.concatenate(held)
    for low, high in [(0.01, 0.03), (0.05, 0.15), (0.25, 0.35), (0.4, 0.7), (0.7, 0.99)]:
        chosen = (given_to > low) & (given_to <= high)
        assert chosen.sum() > 200
        assert held[chosen].mean() == pytest.approx(given_to[chosen].mean(), abs=2 / np.sqrt(chosen.sum()))


def test_a_graph_too_large_to_keep_every_transition_gives_the_same_beliefs(monkeypatch):
    world = {"seed": 1, "prey": "flee"}
    expected = chase.play(8, **world)
    monkeypatch.setattr("model.core.transitions.CACHE_ENTRIES", 500)
    assert chase.play(8, **world).identical(expected)


@settings(max_examples=25)
@given(oracles.cases(2, 8).filter(lambda case: "sensor" not in case.options))
def test_an_agent_wrong_about_its_drone_still_holds_a_distribution(case):
    wrong = case._replace(options=case.options | {"assume_perfect_drone": True})
    belief = oracles.longest_story(wrong, 20).game.belief.values
    reached = belief[~np.isnan(belief[..., 0])]
    assert (reached >= 0).all()
    np.testing.assert_allclose(reached.sum(axis=-1), 1, **EXACT)


class Watcher:
    def survey(self, view):
        return 1 + view.round // 500 % 3

    def move(self, view):
        return view.node


def test_a_belief_is_right_after_some_of_its_nodes_have_underflowed():
    errors = {"false_negative": 0.1, "false_positive": 0.1, "predator_start": "hidden"}
    still = {"graph": nx.path_graph(4), "prey": "still", "predator": "still", "positions": [0, 3, 2]}
    game = chase.play(Watcher, rounds=3000, **still, **errors)
    right = (game.survey.values[:, None] == np.arange(1, 4)) == game.found.values[..., None]
    expected = softmax(np.log(np.where(right, 0.9, 0.1)).cumsum(axis=1), axis=-1)
    ours = game.belief.sel(phase="survey").values[..., 1:]
    assert (ours[:, -1] == 0).any()
    np.testing.assert_allclose(ours, expected, atol=1e-10)
