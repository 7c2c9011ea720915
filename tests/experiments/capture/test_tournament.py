import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from experiments import capture
from experiments.capture import standings
from experiments.capture.standings import rate
from model.capture.generator import random_maze
from tests.experiments.capture.test_play import team_file

QUICK = "capture", "tournament", "--moves", 400, "--workers", 1


def test_every_pair_meets_on_every_maze_in_both_colours(pursuit):
    Path("own.lay").write_text(str(random_maze(77)))
    command = *QUICK, "--teams", "astar,baseline,random", "--layouts", 2, "own.lay", "cellar"
    summary = json.loads(pursuit(*command, "--out", "run", "--json").out)
    games = summary["games"]
    assert len({(game["red"], game["blue"], game["layout"]) for game in games}) == len(games) == 24
    assert {game["layout"] for game in games} == {"random:0", "random:1", "own.lay", "cellar"}
    for game in games[::5]:
        again = capture.play(game["red"], game["blue"], game["layout"], seed=game["seed"], moves=400)
        assert (again.scores, again.moves) == ([game["score"]], game["moves"])
    for pair in summary["pairs"]:
        sides = pair["team"], pair["opponent"]
        scores = [
            g["score"] * sign for g in games for sign in (1, -1) if (g["red"], g["blue"])[::sign] == sides
        ]
        assert [pair[key] for key in ("losses", "ties", "wins")] == np.bincount(
            np.sign(scores) + 1, minlength=3
        ).tolist()
        assert pair["mean_score"] == np.mean(scores)
    assert summary["ratings"][0]["team"] == "astar"
    assert [int(row["seed"]) for row in csv.DictReader(Path("run/games.csv").read_text().splitlines())] == [
        g["seed"] for g in games
    ]
    assert xr.load_dataset("run/results.nc").score.values.tolist() == [game["score"] for game in games]
    assert {file.name for file in Path("run").iterdir()} == {
        "run.json",
        "played.jsonl",
        ".lock",
        *standings.FILES,
    }


def test_workers_change_nothing_and_prints_stay_off_standard_output(capfd, tmp_path):
    team = team_file(tmp_path / "t.py", "print('hm'); return random.choice(view.legal)", "import random")
    teams = [team, "baseline", "goals"]
    one = capture.tournament(teams, ["cellar", 1], workers=1, moves=200)
    capfd.readouterr()
    xr.testing.assert_identical(one, capture.tournament(teams, ["cellar", 1], workers=2, moves=200))
    assert capfd.readouterr().out == ""


def test_faulty_teams_forfeit_and_the_rest_goes_on(pursuit):
    Path("latin.py").write_bytes(b"# caf\xe9")
    faulty = (
        team_file("hangs.py", "return any(iter(lambda: 0, 1))"),
        team_file("broken.py", "return ("),
        "latin.py:Team",
    )
    for team, reason in zip(faulty, ("gave no answer", "not valid Python", "expected UTF-8"), strict=True):
        outcome = pursuit(*QUICK, "--teams", f"{team},astar,random", "--layouts", 1, "--patience", 0.5)
        assert outcome.status == 0
        assert f"{team} forfeited:\n  4 × " in outcome.out
        assert reason in outcome.out
        assert ["astar", "random", "2", "0", "0"] in [line.split()[:5] for line in outcome.out.splitlines()]


@pytest.mark.parametrize(
    "arguments",
    [
        "astar",
        "astar,astar",
        "astar baseline",
        "astar,nobody",
        "astar,random --layouts 0",
        "astar,random --layouts none.lay",
        "astar,random --games 0",
        "astar,random --layouts 100000 --games 100",
    ],
)
def test_bad_arguments_get_one_message_and_no_folder(pursuit, arguments):
    outcome = pursuit(*QUICK, "--out", "run", "--teams", *arguments.split())
    assert (outcome.status, outcome.err.count("\n"), Path("run").exists()) == (2, 1, False)


def test_two_teams_rate_by_their_odds():
    rating, margin = rate(np.array([[[0, 74.5], [24.5, 0]]]), np.array([[[0, 99], [99, 0]]]))
    assert rating - 1500 == pytest.approx(np.array([200, -200]) * np.log10(3))
    assert margin == pytest.approx(1.96 * 200 / np.log(10) / np.sqrt(100 * 0.75 * 0.25), rel=1e-4)


@pytest.mark.parametrize("mazes", [3, 60])
def test_intervals_cover_the_truth_when_a_mazes_games_agree(mazes):
    rng, truth = np.random.default_rng(0), np.array([1300, 1500, 1700])
    chance, covered = 1 / (1 + 10 ** ((truth[None, :] - truth[:, None]) / 400)), []
    for _ in range(200):
        wins = np.triu(rng.random((mazes, 3, 3)) < chance, 1).astype(int)
        wins += np.tril(1 - wins.transpose(0, 2, 1), -1)
        rating, margin = rate(4 * wins, 4 * (wins + wins.transpose(0, 2, 1)))
        covered.append(np.abs(rating - truth) < margin)
    assert 0.91 < np.mean(covered) < 0.99


def test_a_team_that_ends_its_process_forfeits_and_the_table_says_what_its_intervals_cover(pursuit):
    team = team_file("crash.py", "os._exit(0)", "import os")
    status, out, _ = pursuit(
        "capture", "tournament", "--teams", f"{team},random", "--layouts", 1, "--games", 1
    )
    assert status == 0 and f"{team} forfeited:\n  1 × ended its process (status 0)" in out
    assert "hold for this one maze alone" in out


def test_a_team_that_keeps_hanging_is_withdrawn(tmp_path):
    team = team_file(tmp_path / "hangs.py", "return any(iter(lambda: 0, 1))")
    results = capture.tournament([team, "random"], 30, workers=1, patience=0.2)
    assert results.forfeits.sel(team=team, opponent="random") == 60
    assert ["withdrawn" in reason for reason in results.reason.values] == [False] * 5 + [True] * 55


def test_the_options_that_repeat_a_forfeit_can_be_pasted_into_a_shell(pursuit):
    Path("my team.py").write_text("class Team:\n    def move(self, view):\n        return 'Up'\n")
    table = pursuit(
        "capture", "tournament", "--teams", "random,my team.py:Team", "--layouts", 1, "--workers", 1
    )
    options = shlex.split(table.out.partition("first with")[2].splitlines()[0])
    assert "played 'Up'" in pursuit("capture", "play", *options).err
