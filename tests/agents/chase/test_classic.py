import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments import chase
from tests.strategies import connected_graphs

# From an independent implementation of the same rules, on 2,000 graphs; standard error about 0.2.
WINS = [88.1, 93.8, 85.4, 92.8, 82.0, 90.8, 76.9, 87.1]
ROUNDS = [11.3, 36.0, 21.4, 42.0, 15.5, 19.8, 28.3, 30.4]
WINS_WITH_HIDDEN_START = [59.5, 59.6, 49.8, 53.4]


def test_win_rates_and_lengths_match_the_reference():
    results = chase.run("1-8", graphs=2000, games=25)
    np.testing.assert_allclose(100 * results.win_rate.max("hidden"), WINS, atol=1)
    np.testing.assert_allclose(results.mean_rounds.max("hidden"), ROUNDS, rtol=0.03)


def test_win_rates_match_the_reference_when_the_predators_start_is_hidden():
    results = chase.run("5-8", graphs=2000, games=25, predator_start="hidden")
    np.testing.assert_allclose(100 * results.win_rate.max("hidden"), WINS_WITH_HIDDEN_START, atol=1)


def priority_moves(graph, distance, agent, prey, predator):
    def change(node, animal):
        return distance[node][animal] - distance[agent][animal]

    for most_prey, least_predator in [(-1, 1), (-1, 0), (0, 1), (0, 0), (1, 1), (1, 0)]:
        fitting = [
            n for n in graph[agent] if change(n, prey) <= most_prey and change(n, predator) >= least_predator
        ]
        if fitting:
            return fitting
    return [agent]


def flee_moves(graph, distance, agent, prey, predator):
    threatened = distance[agent][predator] <= 2
    score = {n: distance[n][predator] if threatened else -distance[n][prey] for n in graph[agent]}
    return [node for node in score if score[node] == max(score.values())]


def guesses(belief, distance=None):
    tied = np.flatnonzero(belief >= belief.max() * (1 - 1e-9))
    return [node for node in tied if distance is None or distance[node] == min(distance[n] for n in tied)]


@pytest.mark.parametrize("number", range(1, 9))
@given(graph=connected_graphs(4, 14), seed=st.integers(0, 100))
def test_every_survey_and_move_follows_the_written_rules(number, graph, seed):
    game = chase.play(number, graph=graph, seed=seed, rounds=20, flee_radius=2)
    distance, rule = dict(nx.shortest_path_length(graph)), priority_moves if number % 2 else flee_moves
    for index, agent in enumerate(game.position.values[0]):
        prey, predator = game.belief.values[:, index, 0]
        if min(prey.max(), predator.max()) >= 1 - 1e-9:
            assert not game.surveyed.values[index]
        else:
            unsure = guesses(predator, distance[agent]) if predator.max() < 1 - 1e-9 else guesses(prey)
            assert game.surveyed.values[index] and game.survey.values[index] in unsure
        prey, predator = game.belief.values[:, index, 1]
        pairs = [(p, q) for p in guesses(prey) for q in guesses(predator, distance[agent])]
        assert any(game.move.values[index] in rule(graph, distance, agent, *pair) for pair in pairs)
