import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from experiments import chase
from model.errors import InputError
from tests.agents.chase.oracles import Process, cases


class Drunk:
    def __init__(self, world, rng):
        self.rng = rng

    def move(self, view):
        return self.rng.choice(view.neighbours[:2])


def assert_rounds(ours, theirs):
    """The oracle follows a game for 2⁴⁰ rounds."""
    np.testing.assert_allclose(ours, np.where(theirs > 1e6, np.inf, theirs), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:.*last for ever")
@settings(max_examples=40)
@given(cases(2, 5))
def test_values_equal_a_dense_oracle_and_no_equally_good_move_is_sooner(case):
    values, process = chase.solve(**case.keywords), Process(case)
    going, moves = ~process.over, np.arange(len(case.graph))[:, None, None]
    wins, losses, rounds = process.follow(values.move.values[:, None] == moves)
    np.testing.assert_allclose(values.win_probability.values[going], process.best_wins()[going], atol=1e-8)
    np.testing.assert_allclose(values.win_probability.values[going], wins[going], atol=1e-8)
    assert_rounds(values.expected_rounds.values[going], rounds[going])
    assert values.attrs["win_probability"] == pytest.approx(np.vdot(process.starts, wins), abs=1e-8)
    endless = 1 - np.vdot(process.starts, wins + losses)
    assert values.attrs["endless_probability"] == pytest.approx(endless, abs=1e-8)

    move_wins, move_losses = process.after(wins, win=1), process.after(losses, loss=1)
    np.testing.assert_allclose(values.move_win_probability, move_wins, atol=1e-8)
    assert_rounds(values.move_expected_rounds, 1 + process.after(rounds))
    as_sure = process.legal & going[:, None] & (move_wins > wins[:, None] - 1e-11)
    assert not (as_sure & (move_losses < losses[:, None] - 1e-8)).any()
    as_good = as_sure & (move_losses < losses[:, None] + 1e-11) & (rounds[:, None] < 1e6)
    assert not (as_good & (1 + process.after(rounds) < rounds[:, None] * (1 - 1e-6))).any()


@pytest.mark.filterwarnings("ignore:.*last for ever")
@settings(max_examples=25)
@given(cases(2, 5))
def test_an_agents_chain_equals_a_dense_oracle_and_the_simulator(case):
    process, policy = Process(case), np.zeros((len(case.graph),) * 2)
    for node, neighbours in case.graph.adjacency():
        policy[node, sorted(neighbours)[:2]] = 1 / min(2, len(neighbours))
    wins, losses, rounds = (np.vdot(process.starts, part) for part in process.follow(policy[..., None, None]))
    drunk, solved = chase.exact([Drunk, "planner"], **case.keywords).to_pandas().itertuples()
    assert drunk.win_probability == pytest.approx(wins, abs=1e-8)
    assert drunk.endless_probability == pytest.approx(1 - wins - losses, abs=1e-8)
    assert_rounds(drunk.expected_rounds, rounds)
    played = chase.run("planner", hidden="none", games=4000, rounds=2000, workers=1, **case.keywords)
    assert played.win_rate.item() == pytest.approx(solved.win_probability, abs=0.03)


def test_a_prey_that_stands_still_is_caught():
    values = chase.solve(graph=nx.cycle_graph(9), prey="still")
    assert values.win_probability.sel(agent=0, prey=3, predator=6) == 1
    assert values.expected_rounds.sel(agent=0, prey=3, predator=6) == pytest.approx(3)


def test_games_that_last_for_ever_have_values_and_are_pointed_out(pursuit, tmp_path):
    # The agent wins only if the predator is not in its way. Otherwise it waits, rather than lose.
    (tmp_path / "path.csv").write_text("from,to\n1,2\n2,3\n")
    world = "--graph", "path.csv", "--prey", "still", "--predator", "still", "--json"
    with pytest.warns(UserWarning, match="66.67% of games last for ever"):
        values = chase.solve(graph=nx.path_graph(3), prey="still", predator="still")
    assert values.win_probability.sel(agent=0, prey=2, predator=1) == 0
    assert values.move.sel(agent=0, prey=2, predator=1) == 0
    for command in (["solve"], ["exact", "--agents", "planner"]):
        status, out, error = pursuit("chase", *command, *world)
        [answer] = json.loads(out).get("results", [json.loads(out)])
        assert status == 0 and "last for ever" in error and answer["expected_rounds"] is None
        assert (answer["win_probability"], answer["endless_probability"]) == pytest.approx((1 / 3, 2 / 3))


def test_a_sure_win_that_takes_ages_is_still_sure(monkeypatch):
    monkeypatch.setattr("agents.chase.solver._BUDGET", 0)
    world = {"graph": nx.path_graph(14), "prey": "flee+distraction=0.1", "predator": "still"}
    with pytest.warns(UserWarning, match="cannot be computed"):
        values = chase.solve(**world).attrs
    assert values["win_probability"] == pytest.approx(1) and np.isnan(values["expected_rounds"])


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
