"""Motions, sensors, starts and built-in agents, as users ask for them."""

import json
import os
import subprocess
import sys
import time
import warnings

import networkx as nx
import numpy as np
import pytest
import xarray as xr

from experiments import chase
from experiments.chase import adapters
from model.errors import InputError
from model.io.datasets import load_dataset
from tests.strategies import pursue_matrix, walk_matrix

GRAPH = nx.circular_ladder_graph(6)
SMALL = {"graph": GRAPH, "games": 200, "workers": 1}


def test_every_form_of_a_motion_and_a_sensor_plays_the_same_games(tmp_path):
    walk, yes = walk_matrix(GRAPH), np.where(nx.floyd_warshall_numpy(GRAPH) <= 1, 0.75, 0)
    moves, misses = tmp_path / "walk.csv", tmp_path / "misses.csv"
    moves.write_text("from,to,probability\n" + "".join(f"{a},{b},0.25\n" for a, b in np.argwhere(walk)))
    misses.write_text("node,false_negative\n" + "".join(f"{node},0.25\n" for node in GRAPH))
    expected = chase.run("1-8", distraction=0.4, range=1, false_negative=0.25, **SMALL)
    for world in [
        {
            "prey": moves,
            "predator": lambda agent: pursue_matrix(GRAPH, agent),
            "range": 1,
            "false_negative": misses,
        },
        {
            "prey": walk,
            "predator": lambda _, agent: pursue_matrix(GRAPH, agent),
            "sensor": np.stack([1 - yes, yes], -1),
        },
    ]:
        xr.testing.assert_equal(chase.run("1-8", **world, **SMALL), expected)


def test_stored_games_and_results_say_what_moved_and_what_sensed(pursuit, tmp_path):
    world = "--prey", "flee", "--predator", "pursue+stay=0.2", "--range", 1
    assert pursuit("chase", "play", "--agent", 8, *world, "--out", "game.nc").status == 0
    run = pursuit("chase", "run", "--agents", 8, *world, "--graphs", 2, "--games", 9, "--out", "run")
    assert "prey flee, predator pursue+stay=0.2, range 1" in run.out
    for file in ("game.nc", "run/results.nc"):
        facts = load_dataset(tmp_path / file).attrs
        assert (facts["prey"], facts["predator"], facts["range"]) == ("flee", "pursue+stay=0.2", 1)


def test_a_users_own_matrices_are_told_apart_by_their_digests():
    digests = [
        chase.play(7, graph=GRAPH, prey=walk_matrix(GRAPH, stay)).attrs["prey_digest"]
        for stay in (0.1, 0.1, 0.2)
    ]
    assert digests[0] == digests[1] != digests[2]


def test_a_sensors_own_reports_are_stored_by_name(tmp_path):
    distance = np.minimum(nx.floyd_warshall_numpy(GRAPH), 2).astype(int)
    names = np.array(["here", "near", "far"])
    sensor = xr.DataArray(np.eye(3)[distance], {"report": names}, ("surveyed", "node", "report"))
    chase.play(7, graph=GRAPH, sensor=sensor, game=1, out=tmp_path / "game.nc")
    game = load_dataset(tmp_path / "game.nc")
    game = game.sel(round=game.surveyed)
    truth = distance[game.survey.values, game.position.values[1:]]
    assert truth.size and (game.report == names[truth]).all() and (game.found == (truth == 0)).all()


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"prey": "hop"}, "no motion or file is called 'hop'"),
        ({"predator": "pursue+speed=2"}, "has `speed=`, but the map has no lengths|no option 'speed'"),
        ({"prey": 0.9 * np.eye(12)}, "sum to 0.9"),
        ({"prey": lambda agent: np.eye(12) * (agent != 7)}, "with the agent on node 7"),
        ({"prey": lambda round, _: np.eye(12) if round % 2 else "walk"}, "not on the round"),
        ({"sensor": np.ones((12, 2))}, r"has the shape \(12, 2\)"),
        ({"range": -1}, "at least 0"),
        ({"graph": nx.Graph([(1, 2, {"length": 3})])}, "ignore_lengths"),
    ],
)
def test_a_bad_model_is_refused_before_any_work(world, message, tmp_path):
    world = {"graph": GRAPH} | world
    with pytest.raises(InputError, match=message):
        chase.run(7, out=tmp_path / "run", **world)
    assert not (tmp_path / "run").exists()
    for command in (chase.solve, chase.ChaseEnv):
        with pytest.raises(InputError, match=message):
            command(**world)


def test_a_map_can_be_played_without_its_lengths_and_directions():
    roads = nx.DiGraph((a, b, {"length": 5 + a}) for a, b in nx.path_graph(5).edges)
    played = chase.play(7, graph=roads, ignore_lengths=True, one_way="ignore")
    xr.testing.assert_equal(played, chase.play(7, graph=nx.path_graph(5)))


def test_a_game_starts_from_the_chosen_nodes(pursuit):
    game = json.loads(pursuit("chase", "play", "--agent", 7, "--positions", "3, 9,20", "--json").out)
    assert [path[0] for path in game["positions"].values()] == [3, 9, 20]
    on_grid = chase.play(7, graph=nx.grid_2d_graph(3, 3), positions="(0, 0),(2, 1),(2, 1)")
    assert on_grid.position.values[:, 0].tolist() == [(0, 0), (2, 1), (2, 1)]
    assert on_grid.belief.values[0, 0, 0].max() == 1 / 8  # the agent is not told where the prey is
    for positions, message in [
        ("1,2", "three nodes"),
        ("1,2,99", "'99' is not in"),
        ("1,2,1", "agent's node"),
    ]:
        status, _, error = pursuit("chase", "play", "--agent", 7, "--positions", positions)
        assert status == 2 and message in error


def test_a_built_in_agent_answers_about_a_view():
    world = chase.world(graph=nx.path_graph(9), hidden="both", flee_radius=2)
    view = world.view(4, prey={1: 0.3, 6: 0.7}, predator={0: 0.6, 8: 0.4})
    eight = chase.built_in(8)(world)
    assert (eight.survey(view), eight.move(view)) == (0, 5)
    assert eight.move(world.view(4, prey=8, predator=6)) == 3
    assert eight.survey(world.view(4, prey=8, predator=6)) is None


def test_built_in_agents_play_as_users_classes_do():
    copy = chase.built_in("planner")
    results = chase.run(["planner", copy], hidden="none", **SMALL)
    assert len(set(results.total_rounds.values.ravel())) == 1
    results = chase.run([8, chase.built_in(8), copy], hidden="both", **SMALL).sel(hidden="both")
    low, high = results.difference_interval.sel(agent="8", rival="BuiltIn8").values
    assert low < 0 < high and results.win_rate.sel(agent="BuiltInPlanner") > results.win_rate.sel(agent="8")


def test_preparing_a_built_in_agent_is_not_held_against_the_class_that_asks(monkeypatch):
    prepare = adapters.prepare
    monkeypatch.setattr(adapters, "prepare", lambda *arguments: time.sleep(1.5) or prepare(*arguments))
    assert chase.play(chase.built_in(7), rounds=2, patience=1).attrs["agent"] == "BuiltIn7"


def test_without_the_compiler_the_games_are_the_same():
    games = (
        "chase.run('2,7', graphs=1, games=3, nodes=9, prey='flee', workers=1).total_rounds.values.tolist()"
    )
    figures = (
        f"[{games}, round(chase.solve(nodes=4).attrs['expected_rounds'], 6), chase.play(8).sizes['round']]"
    )
    program = f"from experiments import chase; chase.ChaseEnv().reset(); print({figures})"
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, text=True)
    assert json.loads(printed) == eval(figures)


@pytest.mark.parametrize("predator", ["flee", "pursue+distraction=0.1"])
def test_a_distraction_that_no_animal_takes_is_remarked_on(predator):
    with pytest.warns(UserWarning, match="has no effect"):
        chase.world(predator=predator, distraction=0.2)
    with warnings.catch_warnings(action="error"):
        chase.world(prey="pursue", predator=predator, distraction=0.2)
