"""What a user's code can count on, in every world."""

import io
import json
import math
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from experiments import capture, chase, evacuation
from experiments.runner.plugins import Plugin
from experiments.runner.settings import ProcessSettings
from experiments.tracking import check
from model.errors import InputError

EXAMPLES = Path(__file__).parents[3] / "examples"
VILLAGE = EXAMPLES / "evacuation/village.txt"
SMALL = {"hidden": "both", "graphs": 2, "games": 150}
OWN = """
import os, random, re
import numba
import numpy as np

def options(view):
    return list(getattr(view, "legal", None) or getattr(view, "neighbours", None) or view.moves or [None])

class Picker:
    def __init__(self, world, rng, place=0):
        self.place = int(place)

    def move(self, view):
        return options(view)[self.place]

class Crash:
    def __init__(self, *arguments):
        os._exit(0)

    move = observe_survey = observe_entry = predict = belief = print

class LateCrash:
    def move(self, view):
        return options(view)[0] if view.clock < 3 else os._exit(3)

class Regex:
    def move(self, view):
        re.match("(a*)*b", "a" * 99)  # one call into C, which holds the GIL

turns = [random.randrange(99)]

class Counter:
    def move(self, view):
        turns[0] += 1
        return options(view)[turns[0] % 7 % len(options(view))]

class Scribbler:
    def __init__(self, world, rng):
        self.graph, self.world = world.graph, world
        assert not hasattr(world, "note")

    def move(self, view):
        edges, self.world.note = self.graph[view.node], 1
        node = min(view.neighbours, key=lambda node: edges[node].get("used", 0))
        edges[node]["used"] = edges[node].get("used", 0) + 1
        return node

@numba.njit
def roll(sides):
    return (np.random.randint(sides) + random.randrange(sides)) % sides

class Dice:
    def move(self, view):
        return options(view)[(roll(99) + random.randrange(99)) % len(options(view))]
"""


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)


WORLDS = {
    "chase": lambda agent: chase.play(agent, rounds=20, workers=1).move.values.tolist(),
    "capture": lambda agent: capture.record(agent, "random", moves=40, workers=1).action.values.tolist(),
    "evacuation": lambda agent: evacuation.run(VILLAGE, agent, workers=1).agents[0].path,
}


@pytest.mark.parametrize("world", WORLDS)
def test_options_reach_the_class_from_a_name_and_from_a_partial(world):
    play, picker = WORLDS[world], Plugin.of("own.py:Picker").load().func
    assert play("own.py:Picker+place=-1") == play(partial(picker, place=-1)) != play("own.py:Picker")


def test_an_option_that_the_class_lacks_is_named():
    with pytest.raises(InputError, match="unexpected keyword argument 'plaice'"):
        chase.play("own.py:Picker+plaice=1", workers=1)


def test_partials_of_one_class_are_told_apart_and_need_no_world():
    class Fixed:
        def __init__(self, place=0, unused=0):
            self.place = place

        def move(self, view):
            return view.neighbours[self.place]

    results = chase.run([Fixed, partial(Fixed, place=1)], workers=1, **SMALL)
    assert results.agent.values.tolist() == ["Fixed", "Fixed+place=1"]
    assert len(np.unique(results.mean_rounds)) == 2


def test_notes_do_not_make_results_depend_on_the_workers():
    for study in (
        partial(chase.run, "own.py:Counter,own.py:Scribbler", **SMALL),
        partial(capture.tournament, "own.py:Counter,random", 3, moves=400),
        partial(evacuation.compare, 6, ["own.py:Counter"], size=(12, 4, 2)),
    ):
        assert study(workers=1).identical(study(workers=2))


def test_notes_on_the_world_do_not_outlive_a_game():
    kept = chase.run("own.py:Scribbler", hidden="both", graphs=1, games=4, per_game=True, workers=1)
    alone = [chase.play("own.py:Scribbler", game=game, workers=1) for game in range(4)]
    assert kept.rounds.values.ravel().tolist() == [game.sizes["round"] for game in alone]
    assert kept.outcome.values.ravel().tolist() == [game.attrs["outcome"] for game in alone]


def test_the_environment_seeds_every_generator_of_its_opponent():
    def renders(env, **seed):
        env.reset(**seed)
        for _ in range(60):
            env.step(4)
        return env.render(), env.last()[0]["status"].tolist()

    envs = [capture.CaptureEnv("cellar", opponent="own.py:Dice", render_mode="ansi") for _ in range(3)]
    assert renders(envs[0], seed=0) == renders(envs[0], seed=0) != renders(envs[0], seed=1)
    assert len({str(renders(capture.CaptureEnv("cellar", render_mode="ansi"))) for _ in range(5)}) > 1


def test_an_agent_that_crashes_or_hangs_in_c_is_named_and_left_out(pursuit):
    options = "--hidden", "both", "--graphs", 1, "--games", 5, "--patience", 1, "--json"
    status, out, err = pursuit("chase", "run", "--agents", "own.py:Crash,7,own.py:Regex", *options)
    report = json.loads(out)
    assert status == 0 and [row["agent"] for row in report["results"]] == ["7"]
    assert "ended its process (status 0), in round 1 of game 0" in report["stopped"]["own.py:Crash"]
    assert "gave no answer within 1 s" in report["stopped"]["own.py:Regex"]
    assert "own.py:Crash is left out" in err


def test_a_filter_that_crashes_fails_its_check():
    assert check("own.py:Crash").mismatch.failure == "it ended its process (status 0)"


def test_a_human_is_asked_and_shown_each_step_once_though_an_agent_crashes(monkeypatch):
    monkeypatch.setattr("sys.stdin", keyboard := io.StringIO("n\n" * 9))
    shown = []
    with pytest.raises(InputError, match=r"LateCrash, at time \d+: ended its process \(status 3\)"):
        evacuation.run(VILLAGE, ["human", "own.py:LateCrash"], show=shown.append)
    assert len(shown) == len(set(shown)) > 2
    assert 9 - len(keyboard.readlines()) == len(shown) // 2


def test_a_classs_fingerprint_follows_its_code_alone():
    def fingerprint(source):
        namespace = {}
        exec(source, namespace)
        return Plugin.of(namespace["A"]).fingerprint

    source = "class A:\n    caution = 2\n    def move(self, view): return min(view, key=lambda n: 3 * n)"
    assert fingerprint(source) == fingerprint("\n" + source)
    assert len({fingerprint(source.replace(old, "7")) for old in ("2", "3", "absent")}) == 3


MEDDLER = """
import os, sys
import numpy as np
assert os.path.isabs(__file__)
os.chdir("meddler")
os.environ["MEDDLED"] = "1"
sys.setrecursionlimit(777)
np.seterr(divide="raise")

class Team:
    def move(self, view):
        assert os.path.exists("team.py") and os.environ["MEDDLED"] and sys.getrecursionlimit() == 777
        return "Stop" if hasattr(view, "legal") else None

class Member:
    def getAction(self, state):
        return Team().move(self) or "Stop"

def createTeam(*_):
    return Member(), Member()
"""
INNOCENT = """
import os, sys
import numpy as np

class Team:
    def move(self, view):
        assert os.path.exists("own.py") and "MEDDLED" not in os.environ
        assert sys.getrecursionlimit() != 777 and np.geterr()["divide"] != "raise"
        return "Stop" if hasattr(view, "legal") else None
"""


@pytest.fixture
def meddler(tmp_path):
    Path("meddler").mkdir()
    Path("meddler/team.py").write_text(MEDDLER)
    Path("innocent.py").write_text(INNOCENT)
    before = ProcessSettings.current()
    yield "meddler/team.py:Team"
    assert ProcessSettings.current()._replace(environment={}) == before._replace(environment={})
    assert "MEDDLED" not in os.environ


@pytest.mark.parametrize("how", [{"workers": 1}, {"workers": 1, "patience": math.inf}, {"workers": 2}])
def test_no_team_changes_the_process_of_another_or_of_the_caller(meddler, how):
    teams = [meddler, "meddler/team.py", "innocent.py:Team"]
    assert capture.tournament(teams, ["cellar"], moves=20, out="r", **how).forfeits.sum() == 0
    assert Path("r/results.nc").exists()


def test_nor_in_a_run_an_export_or_an_environment(meddler):
    evacuation.run(VILLAGE, [meddler, "innocent.py:Team"], workers=1, out="run.nc")
    capture.export("meddler/team.py", "exported.py")
    env = capture.CaptureEnv("cellar", opponent=meddler)
    for _ in range(2):
        env.reset()
        env.step(4)
    assert Path("run.nc").exists() and Path("exported.py").exists()
