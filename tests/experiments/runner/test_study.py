"""A study's folder: resuming, refusing and reusing."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from experiments import capture, chase
from experiments.capture import round_robin
from experiments.chase.running import Experiment
from experiments.runner.folders import RunFolder
from experiments.runner.sources import imported_sources
from model.errors import InputError

WEIGHTED = """
PLACE = int(open("{weights}").read())

class A:
    def move(self, view):
        return (getattr(view, "legal", None) or view.neighbours)[PLACE]
"""
RUN = {"hidden": "both", "graphs": 6, "games": 30, "workers": 1}
CUP = {"layouts": 4, "moves": 200, "workers": 1}


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        Path(f"{name}.py").write_text(WEIGHTED.format(weights=f"{name}.txt"))
        Path(f"{name}.txt").write_text("0")


def spy(monkeypatch, owner, stop_at=None):
    """The tasks played from now on. The one numbered `stop_at` is interrupted."""
    played, play = [], owner.play

    def noted(self, task):
        played.append(task)
        if len(played) == stop_at:
            raise KeyboardInterrupt
        return play(self, task)

    monkeypatch.setattr(owner, "play", noted)
    return played


def interrupted(monkeypatch, agents, **options):
    played = spy(monkeypatch, Experiment, stop_at=5)
    with pytest.raises(KeyboardInterrupt):
        chase.run(agents, out="r", **RUN, **options)
    return played


def test_a_run_resumes_after_replaying_one_finished_task(monkeypatch):
    expected = chase.run(7, per_game=True, **RUN)
    played = interrupted(monkeypatch, 7, per_game=True)
    with Path("r/journal.jsonl").open("a") as journal:
        journal.write("\n[[0,4,0],[],[[1")
    assert chase.run(7, out="r", per_game=True, **RUN).identical(expected)
    assert [graph for _, graph, _ in played] == [0, 1, 2, 3, 4, 3, 4, 5]
    assert xr.load_dataset("r/results.nc").outcome.equals(expected.outcome)


def test_a_run_is_not_resumed_with_other_weights(monkeypatch):
    interrupted(monkeypatch, "a.py:A")
    Path("a.txt").write_text("1")
    with pytest.raises(InputError, match=r"now play differently: a\.py:A"):
        chase.run("a.py:A", out="r", **RUN)
    Path("a.txt").write_text("0")
    assert chase.run("a.py:A", out="r", **RUN).identical(chase.run("a.py:A", **RUN))


def test_a_run_with_an_agent_left_out_resumes(monkeypatch):
    Path("stuck.py").write_text("class A:\n    def move(self, view):\n        while True: pass")
    interrupted(monkeypatch, "stuck.py:A,a.py:A", patience=0.5)
    with pytest.warns(UserWarning, match="stuck.py:A is left out"):
        resumed = chase.run("stuck.py:A,a.py:A", out="r", patience=0.5, **RUN)
    assert resumed.wins.equals(chase.run("a.py:A", **RUN).wins)


def test_another_version_may_repeat_a_run_but_not_resume_it(monkeypatch):
    def age():
        record = json.loads(Path("r/run.json").read_text())
        assert "+" in record.pop("pursuit")
        Path("r/run.json").write_text(json.dumps({k: v for k, v in record.items() if k != "prey"}))

    interrupted(monkeypatch, 7)
    age()
    with pytest.raises(InputError, match="another version"):
        chase.run(7, out="r", **RUN)
    chase.run(7, out="r", overwrite=True, **RUN)
    age()
    with pytest.raises(InputError, match="prey was walk, and is now still"):
        chase.run(7, out="r", prey="still", **RUN)
    chase.run(7, out="r", **RUN)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_takes_one_run_at_a_time(overwrite):
    with RunFolder("r", {}, []):
        with pytest.raises(InputError, match="in use by another run"):
            chase.run(7, out="r", overwrite=overwrite, **RUN)
        assert [file.name for file in Path("r").iterdir()] == [".lock"]


def test_no_output_replaces_an_input():
    Path("results.csv").write_text("1,2\n2,3\n3,1\n")
    with pytest.raises(InputError, match="also an input"):
        chase.run(7, graph="results.csv", out=".", overwrite=True)


def test_a_tournament_plays_only_the_games_of_a_team_that_is_added_or_changed(monkeypatch):
    def rerun(teams):
        expected = capture.tournament(teams, **CUP)
        played.clear()
        assert capture.tournament(teams, out="r", **CUP).identical(expected)
        return [fixture[:2] for fixture in played]

    played = spy(monkeypatch, round_robin._League)
    assert len(rerun("baseline,random")) == 8
    games = rerun("baseline,a.py:A,random")
    assert len(games) == 16 and all("a.py:A" in game for game in games)
    Path("a.py").write_text(Path("a.py").read_text().replace("[PLACE]", "[-1]"))
    assert rerun("baseline,a.py:A,random") == games
    with pytest.raises(InputError, match="teams was"):
        capture.tournament("baseline,random", out="r", **CUP)


def test_a_tournament_notices_a_team_whose_weights_have_changed(monkeypatch):
    teams = "a.py:A,b.py:A,baseline"
    capture.tournament(teams, out="r", **CUP)
    Path("b.txt").write_text("-1")
    expected, played = capture.tournament(teams, **CUP), spy(monkeypatch, round_robin._League)
    with pytest.warns(UserWarning, match="b.py:A no longer plays as it did"):
        assert capture.tournament(teams, out="r", **CUP).identical(expected)
    assert sum("b.py:A" not in fixture for fixture in played) <= 4


CONTEST_TEAM = """
import os, sys
from captureAgents import CaptureAgent
sys.path.append(os.path.join(os.path.dirname(__file__), "lib"))

class Member(CaptureAgent):
    def chooseAction(self, state):
        import helper
        return helper.choose(state, self.index)

def createTeam(first, second, isRed):
    return [Member(first), Member(second)]
"""
HELPER = """
def choose(state, index):
    from tactics import PLACE
    return state.getLegalActions(index)[PLACE if state.data.layout.layoutName == "random:1" else -1]
"""


@pytest.mark.parametrize("before", ["PLACE = 9", "PLACE = -1"])  # a forfeit, and only another move
def test_a_tournament_notices_a_helper_module_that_shows_on_one_maze_in_five(pursuit, before):
    Path("ann/lib").mkdir(parents=True)
    Path("ann/myTeam.py").write_text(CONTEST_TEAM)
    Path("ann/helper.py").write_text(HELPER)
    Path("ann/lib/tactics.py").write_text(before)
    command = "capture tournament --teams ann/myTeam.py,a.py:A,random --layouts 5 --moves 99 --json"
    command += " --workers 1"
    first = pursuit(*command.split(), "--out", "r")
    Path("ann/lib/tactics.py").write_text("PLACE = 0  # mended")
    again = pursuit(*command.split(), "--out", "r")
    assert again.out == pursuit(*command.split()).out
    assert (again.out != first.out) == (before == "PLACE = 9")
    assert again.err == "r: kept 10 of 30 games, among a.py:A, random; playing those of ann/myTeam.py\n"


def test_a_forfeit_is_not_kept_once_the_data_that_caused_it_is_mended():
    source = "class A:\n def __init__(self, world, rng): len(world.graph) != {} or open('c.txt').close()\n"
    source += " def move(self, view): return 'Stop'"
    Path("c.py").write_text(source.format(len(capture.load_maze("random:1"))))
    assert capture.tournament("c.py:A,random", out="r", **CUP).forfeits.sum() == 2
    Path("c.txt").touch()
    with pytest.warns(UserWarning, match="no longer plays as it did"):
        assert capture.tournament("c.py:A,random", out="r", **CUP).forfeits.sum() == 0


def test_a_run_is_not_resumed_with_another_helper_module(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("a.py").write_text(Path("a.py").read_text() + "\ndef rarely():\n    import b")
    interrupted(monkeypatch, "a.py:A")
    Path("b.py").write_text("")
    with pytest.raises(InputError, match="agent_digests was"):
        chase.run("a.py:A", out="r", **RUN)


def test_a_folders_file_that_has_been_edited_is_kept():
    capture.tournament("baseline,random", out="r", **CUP)
    Path("r/pairs.csv").write_text("my notes")
    with pytest.raises(InputError, match=r"pairs\.csv, which has been edited"):
        capture.tournament("baseline,random", out="r", **CUP)
    assert Path("r/pairs.csv").read_text() == "my notes"
    capture.tournament("baseline,random", out="r", overwrite=True, **CUP)


def test_two_teams_that_cannot_load_both_forfeit(pursuit):
    Path("one.py").write_text("import a_module_nobody_has")
    Path("two.py").write_text("class Team(")
    options = "--layouts", 1, "--games", 1, "--moves", 100, "--workers", 1, "--json"
    _, out, err = pursuit("capture", "tournament", "--teams", "baseline,one.py:Team,two.py:Team", *options)
    _, one, two = json.loads(out)["ratings"]
    assert [(team["wins"], team["ties"], team["forfeits"]) for team in (one, two)] == [(0, 0, 2)] * 2
    assert one["rating"] == pytest.approx(two["rating"])
    assert "a_module_nobody_has" in err and "not valid Python" in err


def test_each_games_outcome_adds_up_to_the_counts():
    results = chase.sweep("distraction=0,0.5", "1,7", graphs=2, games=2500, per_game=True)
    assert ((results.outcome == "loss").sum("game") == results.losses).all()
    assert (results.rounds.sum("game") == results.total_rounds).all()
    lost = results.outcome.sel(agent="7", hidden="both", distraction=0.5).values == "loss"
    graph, game = np.argwhere(lost)[-1]
    assert chase.play(7, graph_index=graph, game=game, distraction=0.5).attrs["outcome"] == "loss"


def test_only_files_that_an_import_can_reach_count_as_a_users_code(tmp_path):
    files = {
        "team/me.py": "from tools.maps import near\nfrom . import friend\nWORDS = ['..', 'notes', 'other']",
        "team/friend.py": "import sys\nsys.path.append('../lib')\nimport deep",
        "team/tools/maps.py": "# maps",
        "lib/deep.py": "# deep",
        "team/maps.py": "# a namesake outside its package",
        "team/notes.py": "# named only in a string",
        "other/notes.py": "# in a folder that is named only in a string",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    reached = [files[name].encode() for name in ("team/friend.py", "team/tools/maps.py", "lib/deep.py")]
    assert imported_sources(tmp_path / "team/me.py") == sorted(reached)
