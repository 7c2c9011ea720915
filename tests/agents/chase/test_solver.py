import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments import chase
from model.errors import InputError
from tests.agents.chase.oracles import optimal_values
from tests.strategies import connected_graphs


@settings(max_examples=12)
@given(connected_graphs(2, 7), st.sampled_from([0.0, 0.4]), st.sampled_from(["loss", "win"]))
def test_values_equal_dense_value_iteration(graph, distraction, shared_node):
    values = chase.solve(graph=graph, distraction=distraction, shared_node=shared_node)
    wins, rounds = optimal_values(graph, distraction, shared_node)
    np.testing.assert_allclose(values.win_probability, wins, atol=1e-9)
    np.testing.assert_allclose(values.expected_rounds, rounds, atol=1e-6)


def test_the_policys_own_chain_has_the_solved_values():
    world = {"nodes": 20, "seed": 2, "distraction": 0.4}
    values, chain = chase.solve(**world), chase.exact("planner", **world)
    assert chain.win_probability.item() == pytest.approx(values.attrs["win_probability"], abs=1e-8)
    assert chain.expected_rounds.item() == pytest.approx(values.attrs["expected_rounds"], abs=1e-6)


def test_the_stored_move_takes_a_prey_next_door():
    assert (
        chase.solve(graph=nx.cycle_graph("abcdef")).move.sel(agent="a", prey="b", predator="d").item() == "b"
    )


def test_too_many_states_are_refused():
    with pytest.raises(InputError, match="8,000,000,000 states"):
        chase.solve(nodes=2000)
