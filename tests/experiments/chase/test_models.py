"""The chase on a `Model`, with priors, and with agents that assume another model than the true one."""

import json
import shlex

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from experiments import chase
from experiments.chase.scene import game_scene
from model import Flee, Mixture, Model, OneOf, Pursue, Still, Walk
from model.errors import InputError
from model.io.datasets import load_dataset
from tests.strategies import connected_graphs, pursue_matrix, walk_matrix

GRAPH = nx.circular_ladder_graph(8)
FEW = {"games": 100, "workers": 1}
EXACT = {"rtol": 0, "atol": 1e-12}


def predator_filter(game, matrices, weights, misses=0.0, graph=GRAPH):
    """(round, matrix, node) after each survey: a plain filter over the node and which matrix moves it."""
    predator = game.position.sel(role="predator").values
    misses = np.broadcast_to(misses, len(weights))[:, None]
    belief = np.outer(weights, np.arange(len(graph)) == predator[0])
    for index, move in enumerate(game.move.values):
        if game.attrs["hidden"] in ("none", "prey"):
            belief = belief * (np.arange(len(graph)) == predator[index])
        elif game.surveyed[index]:
            found = (1 - misses) * (np.arange(len(graph)) == game.survey.values[index])
            belief = belief * (found if game.found[1, index] else 1 - found)
        belief = belief / belief.sum()
        yield belief
        alone = np.arange(len(graph)) != move
        belief = np.array([row * alone @ matrix(move) for row, matrix in zip(belief, matrices, strict=True)])
        belief = belief * alone


def pursuer(distraction, floor=0.0):
    return lambda agent: (1 - floor) * pursue_matrix(GRAPH, agent, distraction) + floor * walk_matrix(GRAPH)


def longest_game(agent, **world):
    games = (chase.play(agent, graph=GRAPH, game=game, rounds=40, **world) for game in range(6))
    return max(games, key=lambda game: game.sizes["round"])


def test_a_model_and_its_keywords_play_the_same_games():
    sensor = {"range": 1, "false_negative": 0.2, "start": OneOf([3, 7])}
    model = Model(GRAPH, transition=Flee(distraction=0.1), **sensor)
    expected = chase.run("7,8", graph=GRAPH, prey="flee+distraction=0.1", **sensor, **FEW)
    for world in [
        {"model": model},
        {"model": model.replace(range=2), "range": 1},
        {"graph": GRAPH, "transition": Flee(distraction=0.1), **sensor},
        {"graph": GRAPH, "prey": Flee(distraction=0.1), **sensor},
    ]:
        xr.testing.assert_equal(chase.run("7,8", **world, **FEW), expected)
    observation, _ = chase.ChaseEnv(model=model).reset(seed=0)
    assert set(np.flatnonzero(observation["prey"])) <= {3, 7}
    by_keyword = chase.play(8, graph=GRAPH, transition="walk", stay=0.6)
    xr.testing.assert_identical(by_keyword, chase.play(8, graph=GRAPH, prey="walk+stay=0.6"))


def test_games_start_as_the_exact_results_say():
    world = {"graph": nx.path_graph(6), "start": {0: 0.7, 3: 0.3}, "prey": "still"}
    exact = chase.exact(1, **world).win_probability.item()
    assert abs(exact - chase.exact(1, **world | {"start": None}).win_probability.item()) > 0.03
    assert chase.run(1, games=40_000, workers=1, **world).win_rate.item() == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("agent", [4, 8], ids=["in sight", "hidden"])
def test_an_agent_learns_a_parameter_by_the_exact_filter(agent):
    values, weights = [0.1, 0.5, 0.9], [0.5, 0.3, 0.2]
    game = longest_game(agent, distraction=OneOf(values, weights)).sel(phase="survey")
    expected = np.array(list(predator_filter(game, list(map(pursuer, values)), weights)))
    np.testing.assert_allclose(game.belief.sel(target="predator"), expected.sum(axis=1), **EXACT)
    np.testing.assert_allclose(game.parameter_belief.squeeze(), expected.sum(axis=2), **EXACT)
    assert game.parameter_truth.sel(parameter="predator.distraction") in values


def test_an_agent_learns_its_sensor_too():
    game = longest_game(8, false_negative=OneOf([0.1, 0.6])).sel(phase="survey")
    expected = np.array(list(predator_filter(game, [pursuer(0.4)] * 2, [0.5, 0.5], [0.1, 0.6])))
    learnt = game.parameter_belief.sel(parameter="predator.false_negative")
    np.testing.assert_allclose(learnt, expected.sum(axis=2), **EXACT)


def test_each_game_has_its_own_draw_which_moves_the_animal():
    world = {"graph": GRAPH, "prey": Walk(stay=OneOf([0, 1], [1, 3])), "predator": "still", "rounds": 2}
    games = [chase.play(3, game=game, **world) for game in range(120)]
    draws = np.array([game.parameter_truth.item() for game in games])
    assert draws.mean() == pytest.approx(0.75, abs=0.12)
    for draw, game in zip(draws, games, strict=True):
        path = game.position.sel(role="prey").values
        assert len(path) == 1 or (path[0] == path[1]) == draw
        np.testing.assert_allclose(game.parameter_belief[0, 0, 0], [0.25, 0.75])


def test_a_replay_shows_the_belief_about_a_parameter(pursuit, tmp_path):
    played = pursuit("chase", "play", "--agent", 8, "--assume", "distraction=0..1", "--out", "game.nc")
    assert "predator.distraction" in played.out
    game = load_dataset(tmp_path / "game.nc")
    [bars] = game_scene(game).unknowns
    assert bars.belief.shape[0] == 3 * game.sizes["round"] + 3
    assert bars.true_value == 0.4
    np.testing.assert_allclose(bars.belief.sum(axis=1), 1)
    assert pursuit("show", "game.nc", "--out", "game.html").status == 0


def test_assuming_the_truth_changes_no_game():
    truth = {"prey": "flee", "distraction": 0.3, "false_negative": 0.1}
    expected = chase.run("1-8", graph=GRAPH, **truth, **FEW)
    xr.testing.assert_equal(chase.run("1-8", graph=GRAPH, assume=truth, **truth, **FEW), expected)


def test_beliefs_follow_the_assumed_model_and_its_floor():
    game = longest_game(6, predator="pursue+stay=0.3", assume={"stay": 0, "distraction": 0.1, "floor": 0.2})
    expected = np.array(list(predator_filter(game, [pursuer(0.1, floor=0.2)], [1.0])))
    np.testing.assert_allclose(game.belief.sel(target="predator", phase="survey"), expected[:, 0], **EXACT)


class Scripted:
    """Stays put, and surveys node 8 in round 2."""

    def survey(self, view):
        return 8 if view.round == 2 else None

    def move(self, view):
        return view.node


def test_after_an_impossible_report_the_last_move_is_redone():
    world = {"graph": nx.path_graph(20), "prey": "still", "predator": "still", "positions": [0, 19, 9]}
    game = chase.play(Scripted, assume={"predator": "pursue", "distraction": 0}, rounds=2, **world)
    before, after, _ = game.belief.sel(target="predator", round=2).values
    assert before[8] == 1
    np.testing.assert_allclose(after, np.isin(np.arange(20), [9, 10]) / 2)


@settings(max_examples=25)
@given(connected_graphs(3, 9), st.sampled_from([1, 4, 5, 8]), st.data())
def test_an_agent_wrong_about_anything_keeps_a_belief_that_legal_moves_allow(graph, agent, data):
    motions = st.sampled_from(
        [Walk(), Still(), Pursue(0.0), Flee(0.0), Mixture({"a": Still(), "b": Pursue(0)})]
    )
    true, assumed = ({"prey": data.draw(motions), "predator": data.draw(motions)} for _ in range(2))
    game = chase.play(agent, graph=graph, rounds=15, assume=assumed, **true)
    belief = game.belief.sel(phase="survey").values
    np.testing.assert_allclose(belief.sum(axis=-1), 1, **EXACT)
    distance = nx.floyd_warshall_numpy(graph, sorted(graph))[game.position.values[2, 0], game.node.values]
    assert not belief[1][distance > np.arange(game.sizes["round"])[:, None]].any()


def test_a_floor_wins_back_what_an_impossible_move_loses():
    world = {"hidden": "both", "graphs": 1, "games": 400, "seed": 5, "workers": 1}
    wrong, floored = (
        chase.run("planner", assume={"distraction": 0, "floor": floor}, **world).win_rate.item()
        for floor in (0, 0.05)
    )
    assert wrong < 0.9 and floored > 0.94


class Reporter(Scripted):
    def __init__(self, world, rng):
        assert (world.rules.distraction, world.rules.assume) == (0, None)

    def move(self, view):
        assert view.report == (None if view.round == 1 else (2, 8, True, False))
        return view.node


def test_a_users_agent_sees_the_last_report_and_only_the_assumed_rules():
    world = {"graph": nx.path_graph(20), "prey": "still", "positions": [0, 8, 19], "rounds": 3}
    game = chase.play(Reporter, distraction=0.5, assume="distraction=0", **world)
    assert game.attrs["outcome"] == "timeout"


def test_the_environment_shows_assumed_beliefs():
    env = chase.ChaseEnv(graph=GRAPH, start=3, assume={"start": 5})
    assert {env.reset(seed=seed)[0]["prey"][5] for seed in range(5)} == {1}


def test_exact_results_are_of_the_assumed_plan_in_the_true_world():
    world = {"graph": nx.lollipop_graph(4, 3), "distraction": 0.8, "assume": {"predator": "still"}}
    exact = chase.exact("planner", **world).win_probability.item()
    assert exact < chase.exact("planner", **world | {"assume": None}).win_probability.item() - 0.01
    played = chase.run("planner", hidden="none", games=30_000, workers=1, **world)
    assert played.win_rate.item() == pytest.approx(exact, abs=0.01)


def test_a_cross_is_a_run_for_each_pair(pursuit, tmp_path):
    few = "--agents", 8, "--graphs", 2, "--games", 50, "--workers", 1
    vary = "--vary", "distraction=0.1,0.8", "--assumed", "0,0.8,0..1", "--assume", "floor=0.01"
    status, out, _ = pursuit("chase", "cross", *vary, *few, "--out", "c", "--json")
    assert status == 0 and len(json.loads(out)["results"]) == 6
    crossed = load_dataset(tmp_path / "c/results.nc")
    alone = chase.run(8, graphs=2, games=50, distraction=0.8, assume=["distraction=0..1", "floor=0.01"])
    np.testing.assert_array_equal(crossed.total_rounds.sel(true=0.8, assumed="0..1"), alone.total_rounds)
    [image] = chase.draw_results(crossed).axes[0].images
    np.testing.assert_allclose(image.get_array(), 100 * crossed.win_rate.squeeze())


def test_a_failed_games_command_repeats_its_assumptions(pursuit, tmp_path):
    (tmp_path / "bad.py").write_text("class Bad:\n    def move(self, view):\n        return 'nowhere'\n")
    world = "--distraction", "0..1", "--assume", "prey=flee", "--assume", "floor=0.1", "--workers", 1
    error = pursuit("chase", "play", "--agent", "bad.py:Bad", *world).err
    command = shlex.split(error.split("Replay it with: ")[1])
    assert "floor=0.1" in command and "0..1" in command
    assert pursuit(*command[1:], "--workers", 1).err == error


@pytest.mark.parametrize(
    ("world", "message"),
    [
        (
            {"assume": {"distracton": 0}},
            "`assume=`: there is no keyword 'distracton'; did you mean distraction",
        ),
        ({"assume": {"nodes": 9}}, "`assume=`: there is no keyword 'nodes'"),
        ({"assume": {"stay": 0.1}}, "could be prey.stay or predator.stay"),
        (
            {"assume": {"distraction": 0, "predator": "still"}},
            "neither motion, walk or still, has a distraction",
        ),
        ({"assume": {"floor": 2}}, "floor must be a probability"),
        ({"assume": {"distraction": "much"}}, "must be a probability"),
        ({"assume": "distraction"}, "takes KEYWORD=VALUE"),
        ({"assume": {"sensor": np.ones((50, 50, 3)) / 3}}, "give them the same reports"),
        ({"assume": {"false_negative": 0.1}, "assume_perfect_drone": True}, "a perfect drone has no error"),
        ({"prey": "still", "stay": 0.5}, "no keyword 'stay'"),
        ({"gams": 5}, "did you mean games"),
        ({"prey": "walk", "transition": "still"}, "not both"),
        ({"model": Model(GRAPH), "graph": GRAPH}, "not both"),
    ],
)
def test_a_bad_keyword_gets_one_message(world, message):
    with pytest.raises(InputError, match=message):
        chase.run(8, **world)


def test_exact_answers_refuse_a_prior():
    with pytest.raises(InputError, match="prior"):
        chase.solve(nodes=6, distraction=beta(2, 2))
    with pytest.raises(InputError, match="prior"):
        chase.exact(1, nodes=6, distraction=beta(2, 2))


def test_help_names_every_argument():
    assert all(f"\n{name}: " in chase.run.__doc__ for name in ("agents", "model", "assume", "games", "out"))
