import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

from model.chase import game
from model.chase.rules import Rules
from model.graph import Graph
from model.random import new_stream
from tests.agents.chase.oracles import predator_matrix, prey_matrix


def table(graph, **rules):
    arena = game.new_arena(Graph.from_networkx(graph), Rules(**rules))
    return arena, game.new_truth()


@pytest.mark.parametrize("distraction", [0.0, 0.4])
def test_the_animals_move_independently_as_their_matrices_say(distraction):
    graph = nx.grid_2d_graph(3, 3)
    graph = nx.convert_node_labels_to_integers(graph)
    arena, truth = table(graph, distraction=distraction)
    counts = np.zeros((9, 9))
    for _ in range(20_000):
        truth.position[:], truth.state[:] = (5, 4, 0), (5, 4)
        game.move_animals(arena, truth)
        counts[*truth.position[:2]] += 1
    expected = 20_000 * np.outer(prey_matrix(graph)[5], predator_matrix(graph, 0, distraction)[4])
    assert not counts[expected == 0].any()
    assert chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 0.001


def test_starts_are_uniform_with_the_animals_off_the_agent():
    arena, truth = table(nx.cycle_graph(4))
    counts, seed = np.zeros((4, 4, 4)), new_stream(0)
    for number in range(10_000):
        game.deal(arena, truth, seed, number)
        counts[*truth.position] += 1
    prey, predator, agent = np.indices(counts.shape)
    apart = (prey != agent) & (predator != agent)
    assert not counts[~apart].any()
    assert chisquare(counts[apart]).pvalue > 0.001


@pytest.mark.parametrize(
    ("prey", "predator", "shared_node", "outcome"),
    [
        (1, 2, "loss", game.WIN),
        (2, 1, "win", game.LOSS),
        (1, 1, "loss", game.LOSS),
        (1, 1, "win", game.WIN),
        (2, 2, "win", game.ONGOING),
    ],
)
def test_what_the_agents_step_decides(prey, predator, shared_node, outcome):
    arena, truth = table(nx.path_graph(3), shared_node=shared_node)
    truth.position[:] = prey, predator, 0
    assert game.move_agent(arena, truth, 1) == outcome


def test_the_drone_errs_at_its_stated_rates():
    arena, truth = table(nx.path_graph(3), false_negative=0.1, false_positive=0.3)
    rates = [
        np.mean([game.draw_report(arena, truth, game.PREY, node) for _ in range(10_000)]) for node in (0, 1)
    ]
    np.testing.assert_allclose(rates, [0.9, 0.3], atol=0.015)
