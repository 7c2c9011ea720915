"""Contest team files, through the commands."""

import json
import shutil
from pathlib import Path

import pytest
import xarray as xr

from agents.capture.contest.spelling import camel
from experiments import capture

EXAMPLE = Path(__file__).parents[3] / "examples" / "myTeam.py"

UPF = """from contest.capture_agents import CaptureAgent

def create_team(first_index, second_index, is_red, move="'Stop'", set_up="None"):
    class Member(CaptureAgent):
        def register_initial_state(self, state):
            CaptureAgent.register_initial_state(self, state)
            eval(set_up)

        def choose_action(self, state):
            return eval(move)

    return Member(first_index), Member(second_index)
"""
BERKELEY = camel(UPF).replace("contest.", "")
HERE = ("--layout", "cellar", "--workers", 1)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_file_plays_with_its_options_and_is_recorded(pursuit):
    outcome = pursuit("capture", "play", "--red", f"{EXAMPLE}+load=2", "--blue", "random", "--out", "game.nc")
    game = xr.load_dataset("game.nc")
    assert (outcome.status, game.attrs["outcome"], "forfeit" in game.attrs) == (0, "red", False)
    banked = game.returned.sel(agent=[0, 2]).diff("move").values
    assert set(banked[banked > 0].tolist()) >= {2}
    assert capture.record(f"{EXAMPLE}+load=2", "random", workers=1).position.equals(game.position)


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        (BERKELEY, "+move=state.getGhostStates()", "no attribute 'getGhostStates' (team.py, line 10)"),
        (UPF, "+move=None", "played None; expected one of North"),
        (UPF.replace("choose_action", "chooseAction"), "", "choose_action if it has create_team"),
    ],
)
def test_a_fault_in_a_game_is_a_forfeit_that_says_where(pursuit, tmp_path, source, options, reason):
    write(tmp_path, {"team.py": source})
    outcome = pursuit("capture", "play", "--red", f"team.py{options}", *HERE, "--json")
    [forfeit] = json.loads(outcome.out)["forfeits"]
    assert (outcome.status, forfeit["side"]) == (0, "red")
    assert reason in forfeit["reason"]
    assert "blue, by forfeit" in pursuit("capture", "play", "--red", f"team.py{options}", *HERE).out


def test_a_tournament_s_first_table_counts_the_forfeits(pursuit, tmp_path):
    write(tmp_path, {"team.py": UPF})
    teams = "team.py+set_up=1/0,random"
    outcome = pursuit("capture", "tournament", "--teams", teams, "--layouts", "cellar", "--workers", 1)
    header, _, row = (line.split() for line in outcome.out.splitlines()[:3])
    assert header[2:7] == ["wins", "ties", "losses", "by", "forfeit"]
    assert (row[0], row[2:6]) == ("random", ["2", "0", "0", "2"])
    assert "failed to set up" in outcome.out


@pytest.mark.parametrize(
    ("source", "team", "message"),
    [
        ("\nprint 'hello'", "team.py", "team.py, line 2: not valid Python 3"),
        ("\nfrom util import Heap", "team.py", "cannot import name 'Heap' from 'util'"),
        ("class Mine: ...", "team.py", "write team.py:Class"),
        ("def createTeam(*_): ...", "team.py", "createTeam returned None"),
        (UPF, "team.py+depth=2", "error: team.py+depth=2 failed to load: TypeError"),
        (UPF, "team.py+set_up=1/0", "failed to set up: ZeroDivisionError"),
        (BERKELEY, "team.py+setUp=self.getMazeDistance((0,0),(1,1))", "one is not floor (team.py, line 7)"),
        (UPF, ".", "expected a team's file, such as team.py"),
    ],
)
def test_a_file_that_cannot_load_is_an_error(pursuit, tmp_path, source, team, message):
    write(tmp_path, {"team.py": source})
    outcome = pursuit("capture", "play", "--blue", team, *HERE)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_team_need_only_suit_the_maze_that_it_plays_on(tmp_path):
    write(tmp_path, {"team.py": UPF})
    team = f"{tmp_path}/team.py+set_up=1/(state.data.layout.height==9)"
    assert capture.play(team, "random", "cellar", moves=8, workers=1).results[0].forfeit == ""


def test_a_folder_is_a_tournament(pursuit, tmp_path):
    files = {
        "class/ann/src/my_team.py": UPF,
        "class/ann/src/old/my_team.py": "",
        "class/bo/myTeam.py": EXAMPLE.read_text(),
        "class/cy.py": "print 'hello'\n" + BERKELEY,
        "class/di/report.txt": "",
        "class/helper.py": "",
    }
    write(tmp_path, files)
    with pytest.warns(UserWarning, match=r"cy\.py forfeits every game: .*line 1"):
        results = capture.tournament("class", "cellar", workers=1)
    assert [Path(name).parts[1] for name in results.team.values] == ["ann", "bo", "cy.py"]
    assert results.wins.sum("opponent").values.tolist() == [2, 4, 0]
    outcome = pursuit("capture", "tournament", "--teams", "class/di,random")
    assert (outcome.status, "no team" in outcome.err) == (2, True)


def test_an_exported_contest_file_plays_in_the_other_dialect(pursuit, tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path)
    assert pursuit("capture", "export", "myTeam.py", "--overwrite").status == 2  # it would replace its input
    assert pursuit("capture", "export", "myTeam.py+load=2", "--engine", "upf").status == 0
    monkeypatch.chdir(tmp_path.parent)
    [result] = capture.play(str(tmp_path / "my_team.py"), "random", "cellar", workers=1).results
    assert (result.forfeit, result.score > 1) == ("", True)
