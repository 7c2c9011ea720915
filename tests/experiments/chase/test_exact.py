import json
import random

import networkx as nx
import numpy as np
import pytest

from experiments import chase
from experiments.chase.entrants import Entrant
from experiments.chase.memoryless import move_probabilities
from experiments.chase.scenario import Scenario
from inference import as_motion
from model.errors import InputError


class Drunk:
    def __init__(self, world, rng):
        self.rng = rng

    def move(self, view):
        return view.node if self.rng.integers(4) == 0 else self.rng.choice(view.neighbours)


@pytest.mark.parametrize("world", [{}, {"distraction": 0.4, "shared_node": "win"}])
def test_the_simulator_agrees_with_the_absorbing_chain(world):
    for agent, games in [("1", 200_000), ("2", 200_000), ("planner", 200_000), (Drunk, 5000)]:
        expected = chase.exact(agent, nodes=14, seed=4, **world)
        played = chase.run(agent, hidden="none", nodes=14, seed=4, graphs=1, games=games, workers=1, **world)
        assert played.win_rate.item() == pytest.approx(
            expected.win_probability.item(), abs=1.7 / np.sqrt(games)
        )
        assert played.mean_rounds.item() == pytest.approx(
            expected.expected_rounds.item(), rel=4 / np.sqrt(games)
        )


class Still:
    def move(self, view):
        return view.node


def test_a_closed_form():
    # On one edge, the prey steps onto the agent half the time. Otherwise the predator does.
    result = chase.exact(Still, graph=nx.path_graph(2))
    assert (result.win_probability.item(), result.expected_rounds.item()) == pytest.approx((0.5, 1))


class Shy:
    def __init__(self, world, rng):
        self.distance = world.distance

    def move(self, view):
        animals = view.prey.likeliest(), view.predator.likeliest()
        return max(
            (view.node, *view.neighbours), key=lambda node: min(self.distance(node, at) for at in animals)
        )


def test_games_that_may_never_end_have_no_expected_length():
    result = chase.exact(Shy, graph=nx.grid_2d_graph(4, 4, periodic=True))
    assert result.expected_rounds.item() == np.inf
    assert result.win_probability.item() < 0.1


class Counting:
    turns = 0

    def move(self, view):
        self.turns += 1
        return view.neighbours[self.turns % 7 == 0]


class Clocked:
    def move(self, view):
        return view.neighbours[view.round % 2]


class OwnDice:
    dice = random.Random(0)

    def move(self, view):
        return self.dice.choice(view.neighbours)


@pytest.mark.parametrize("agent", [Counting, Clocked, OwnDice])
def test_an_agent_with_memory_is_refused(agent):
    with pytest.raises(InputError, match="two ways"):
        chase.exact(agent, nodes=8)


def test_the_commands_agree(pursuit):
    solved = json.loads(pursuit("chase", "solve", "--nodes", 12, "--json").out)
    rows = json.loads(pursuit("chase", "exact", "--agents", "1,planner", "--nodes", 12, "--json").out)[
        "results"
    ]
    assert rows[0]["win_probability"] < rows[1]["win_probability"] == pytest.approx(solved["win_probability"])
    assert (
        solved["worst_expected_rounds"]
        > solved["expected_rounds"]
        == pytest.approx(rows[1]["expected_rounds"])
    )


def test_a_sure_win_is_never_more_than_sure():
    wins = chase.exact("1", graph=nx.grid_2d_graph(5, 5)).win_probability.item()
    assert 1 - 1e-9 < wins <= 1


def test_a_newly_built_in_agent_is_not_mistaken_for_a_classic_one():
    scenario = Scenario.of(nodes=5)
    with pytest.raises(InputError, match="no table of moves for agent new"):
        move_probabilities(Entrant("new", "none"), scenario, scenario.graph(0), 1)


class ReadsHeading:
    """On a ring of six, it heads for a prey that goes clockwise, and waits for one that does not."""

    def move(self, view):
        assert view.predator.states is None
        clockwise = view.prey.states[::2].any()
        return (view.node - 1) % 6 if clockwise else view.node


def test_exact_shows_an_agent_the_hidden_states_as_a_game_does():
    ring, turn, keep = nx.cycle_graph(6), np.roll(np.eye(6), 1, axis=1), 0.1 * np.eye(6)
    prey = as_motion(ring, np.block([[0.9 * turn, keep], [keep, 0.9 * turn.T]]), nodes=[*ring, *ring])
    world = {"graph": ring, "prey": prey, "workers": 1}
    played = chase.run(ReadsHeading, hidden="none", games=4000, **world).win_rate.item()
    assert chase.exact(ReadsHeading, **world).win_probability.item() == pytest.approx(played, abs=0.025)
