import csv
import json

import networkx as nx
import numpy as np
import pytest
import xarray as xr

from experiments import chase
from experiments.chase import running
from experiments.report.figures import BLUE, GREY
from tests.pictures import shows

SMALL = ("--graphs", 3, "--games", 40)


def test_a_run_prints_and_stores_the_same_results(pursuit, tmp_path):
    status, out, _ = pursuit("chase", "run", *SMALL, "--out", "r", "--json")
    rows = json.loads(out)["results"]
    assert status == 0
    assert [(row["agent"], row["hidden"]) for row in rows[::2]] == [
        ("1", "none"),
        ("3", "prey"),
        ("5", "predator"),
        ("7", "both"),
    ]
    stored = xr.load_dataset(tmp_path / "r/results.nc")
    table = list(csv.DictReader((tmp_path / "r/results.csv").read_text().splitlines()))
    for row, line in zip(rows, table, strict=True):
        assert row["wins"] + row["losses"] + row["timeouts"] == row["games"] == 120
        assert row["interval"][0] <= row["win_rate"] <= row["interval"][1]
        assert (
            stored.wins.sel(agent=row["agent"], hidden=row["hidden"]).sum()
            == row["wins"]
            == int(line["wins"])
        )
    assert rows[0]["prey_known"] == rows[2]["predator_known"] == 1 > rows[2]["prey_known"]
    assert {
        "format_version": 1,
        "seed": 0,
        "nodes": 50,
        "predator_start": "known",
    }.items() <= stored.attrs.items()
    assert "3 graphs" in chase.draw_results(stored).get_suptitle()
    assert shows(tmp_path / "r/win_rates.png", BLUE, GREY)
    assert "Wrote r/results.nc" in pursuit("chase", "run", *SMALL, "--out", "r").out


def test_the_table_says_what_its_intervals_cover(pursuit):
    for graphs, words in ((1, "hold for this one graph alone"), (2, "the choice of these 2 graphs")):
        assert words in pursuit("chase", "run", "--agents", 1, "--games", 5, "--graphs", graphs).out


def test_the_seed_fixes_the_result_whatever_the_workers():
    results = chase.run(graphs=2, games=2500, workers=1)
    assert results.identical(chase.run(graphs=2, games=2500, workers=3))
    assert not results.equals(chase.run(graphs=2, games=2500, seed=1))


@pytest.mark.parametrize("agent", ["2", "7", "planner"])
def test_play_repeats_the_games_of_a_run(agent):
    world = {"seed": 5, "nodes": 15, "false_negative": 0.2, "rounds": 12}
    counts = chase.run(agent, hidden="both", graphs=2, games=12, **world).isel(graph=1).squeeze()
    games = [chase.play(agent, graph_index=1, game=game, **world) for game in range(12)]
    outcomes = [game.attrs["outcome"] for game in games]
    assert [outcomes.count(name) for name in ("win", "loss", "timeout")] == [
        counts.wins,
        counts.losses,
        counts.timeouts,
    ]
    assert sum(game.sizes["round"] for game in games) == counts.total_rounds
    certain = sum(
        (game.belief.sel(phase="survey").max("node") >= 1 - 1e-9).sum("round").values for game in games
    )
    assert certain.tolist() == [counts.prey_known_rounds, counts.predator_known_rounds]


def test_all_agents_meet_the_same_starts_and_the_same_prey_path():
    for game in range(5):
        first, second = xr.align(*(chase.play(agent, game=game).position for agent in (2, 7)))
        assert first.sel(round=1).equals(second.sel(round=1))
        assert first.sel(role="prey").equals(second.sel(role="prey"))


def test_a_game_is_stored_under_the_users_labels(pursuit, tmp_path):
    (tmp_path / "g.txt").write_text("=1+1 <b>\n<b> $x$\n$x$ d\nd e\ne =1+1\n")
    assert pursuit("chase", "play", "--agent", 3, "--graph", "g.txt", "--out", "game.nc").status == 0
    game = xr.load_dataset(tmp_path / "game.nc")
    assert game.belief.dims == ("target", "round", "phase", "node")
    assert set(game.node.values) == set(game.edges.values.ravel()) == {"=1+1", "<b>", "$x$", "d", "e"}
    in_sight = game.belief.sel(target="predator", phase="prior")
    assert (in_sight.sel(node=game.position.sel(role="predator")) == 1).all()
    assert (tmp_path / "game.png").exists()


def test_tuple_labels_work_in_python_and_are_stored_as_text(tmp_path):
    game = chase.play(7, graph=nx.grid_2d_graph(3, 3), out=tmp_path / "game.nc")
    assert game.node.values[4] == (1, 1)
    assert xr.load_dataset(tmp_path / "game.nc").node.values[4] == "(1, 1)"
    assert chase.draw_game(game).axes


def test_two_thousand_nodes_work():
    assert chase.run("1,8", nodes=2000, graphs=1, games=3).games.sum() == 6


def test_a_sweep_is_a_run_for_each_value(pursuit, tmp_path):
    status, out, _ = pursuit(
        "chase", "sweep", "--vary", "nodes=20,30", "--agents", "5,6", *SMALL, "--out", "s", "--json"
    )
    assert status == 0 and [row["nodes"] for row in json.loads(out)["results"]] == [20, 20, 30, 30]
    swept = xr.load_dataset(tmp_path / "s/results.nc")
    np.testing.assert_array_equal(
        swept.wins.sel(nodes=30), chase.run("5,6", graphs=3, games=40, nodes=30).wins
    )


def test_a_folder_with_a_different_run_is_left_alone(pursuit, tmp_path):
    arguments = ("chase", "run", "--agents", 1, *SMALL, "--out", "r")
    pursuit(*arguments)
    before = (tmp_path / "r/results.nc").read_bytes()
    status, _, error = pursuit(*arguments, "--seed", 1)
    assert status == 2 and "seed was 0, and is now 1" in error
    assert (tmp_path / "r/results.nc").read_bytes() == before
    assert pursuit(*arguments, "--seed", 1, "--overwrite").status == 0
    assert xr.load_dataset(tmp_path / "r/results.nc").attrs["seed"] == 1


@pytest.mark.parametrize("name", ["run.json", "results.csv"])
def test_a_folder_with_a_file_of_the_users_own_is_left_alone(pursuit, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    assert pursuit("chase", "run", *SMALL, "--out", ".").status == 2
    assert (tmp_path / name).read_text() == '{"mine": 1}'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --graph apart.txt", "apart.txt is not connected"),
        ("run --graph broken.txt", "broken.txt, line 2"),
        ("run --graph missing.txt", "missing.txt"),
        ("run --agents 9", "unknown agent '9'"),
        ("run --agents 3-1", "unknown agent"),
        ("run --hidden all", "--hidden must be"),
        ("run --distraction 1.5", "--distraction must be a probability"),
        ("run --false-negative nan", "--false-negative must be a probability"),
        ("run --games 0", "--games must be"),
        ("run --seed -1", "--seed must be"),
        ("run --nodes 1000000000", "from 3 to 10,000"),
        ("run --out apart.txt/results", "cannot write there"),
        ("play --agent 1 --hidden both", "only with --hidden none"),
        ("play --agent 1-2", "one agent"),
        ("play --agent 1 --out game.csv", "ending in .nc"),
        ("sweep --vary speed=1,2", "cannot vary 'speed'"),
        ("sweep --vary distraction=0,2", "must be a probability"),
        ("sweep --vary nodes=ten", "--nodes must be a whole number from 3 to 10,000, not 'ten'"),
        ("sweep --vary nodes=10,20.5", "not 20.5"),
        ("sweep --vary distraction=low", "must be a probability"),
        ("sweep --vary nodes", "expected values"),
        ("exact --agents 7", "does not see everything"),
        ("exact --agents 1 --nodes 1000", "will not fit"),
    ],
)
def test_bad_input_gets_one_message_before_any_game(pursuit, tmp_path, monkeypatch, arguments, message):
    (tmp_path / "apart.txt").write_text("1 2\n3 4\n")
    (tmp_path / "broken.txt").write_text("1 2\n2 3 4\n3 1\n")
    monkeypatch.setattr(running.Experiment, "play", None)
    status, out, error = pursuit("chase", *arguments.split())
    assert (status, out) == (2, "")
    assert message in error.splitlines()[-1] and error.count("error:") == 1


def test_options_may_be_numpys_numbers(tmp_path):
    options = {"rounds": np.int64(30), "distraction": np.float32(0.5), "seed": np.uint8(3)}
    stored = chase.run(7, graphs=2, games=9, out=tmp_path, **options)
    assert stored.identical(chase.run(7, graphs=2, games=9, rounds=30, distraction=0.5, seed=3))


def test_a_sweep_may_vary_a_rule_that_is_a_word(pursuit, tmp_path):
    status, _, _ = pursuit(
        "chase", "sweep", "--vary", "predator-start=known,hidden", "--agents", 7, *SMALL, "--out", "s"
    )
    with (tmp_path / "s/results.csv").open() as file:
        wins = {row["predator_start"]: int(row["wins"]) for row in csv.DictReader(file)}
    alone = {
        start: chase.run(7, graphs=3, games=40, predator_start=start).wins.sum()
        for start in ("known", "hidden")
    }
    assert status == 0 and wins == alone
