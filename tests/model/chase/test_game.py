import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from model.chase import game
from model.chase.rules import Rules
from model.compiled import kernel
from model.core.chain import Chain
from model.core.matrices import csr_from_entries
from model.core.random import new_stream
from model.io.graph_files import read_graph
from tests.agents.chase.oracles import cases

DRAWS = 20_000


def table(graph, **rules):
    return game.new_arena(read_graph(graph), Rules(**rules)), game.new_truth()


@kernel
def simulate(arena, truth, states, agent, moves, reports):
    for _ in range(DRAWS):
        truth.position[game.AGENT], truth.state[0], truth.state[1] = agent, states[0], states[1]
        prey_met_agent = game.move_animals(arena, truth) == game.WIN
        moves[truth.state[0], -1 if prey_met_agent else truth.state[1]] += 1
        reports[truth.position[game.PREY], game.draw_report(arena, truth, game.PREY, agent)] += 1


def assert_follows(counts, expected):
    assert not counts[expected == 0].any()
    assert (abs(counts - expected) <= 5 * np.sqrt(expected) + 1).all()


@given(cases(2, 8), st.data())
def test_the_animals_move_independently_as_their_matrices_say_and_reports_follow_the_sensor(case, data):
    options = {name: value for name, value in case.keywords.items() if name not in ("graph", "seed")}
    (arena, truth), agent = table(case.graph, **options), data.draw(st.sampled_from(list(case.graph)))
    states = tuple(data.draw(st.integers(0, len(motion.node) - 1)) for motion in case.motions)
    prey, predator = (motion.matrix(agent)[state] for motion, state in zip(case.motions, states, strict=True))
    meets = case.motions[0].node == agent  # then the predator does not move
    expected = DRAWS * np.column_stack([np.outer(prey * ~meets, predator), prey * meets])
    moves, reports = np.zeros(expected.shape), np.zeros(case.table.shape[1:])
    simulate(arena, truth, states, agent, moves, reports)
    assert_follows(moves, expected)
    assert_follows(reports, reports.sum(axis=1, keepdims=True) * case.table[agent])


def test_a_nodes_first_state_follows_the_motions_shares():
    graph = read_graph(nx.path_graph(2))
    stays = csr_from_entries(4, range(4), range(4), np.ones(4))
    motion = Chain(graph, "own", stays, np.array([0, 0, 0, 1]), np.array([0.3, 0, 0.7, 1]))
    arena, truth, counts = game.new_arena(graph, Rules(prey=motion)), game.new_truth(), np.zeros(4)
    for number in range(2000):
        game.deal(arena, truth, new_stream(0), number)
        counts[truth.state[game.PREY]] += 1
    assert_follows(counts, 1000 * motion.share)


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
