import json
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from experiments import capture
from experiments.capture.environment import PLANES
from experiments.report.figures import BLUE, ORANGE, RED
from model.capture.referee import IllegalMove
from model.capture.state import ACTIONS, EAST, NORTH, SOUTH, WEST
from tests.pictures import shows


def test_training_from_zero_learns_to_win(pursuit):
    outcome = pursuit("capture", "train", "--out", "w.json", "--games", 40, "--test-mazes", 3, "--json")
    saved = json.loads(Path("w.json").read_text())
    assert json.loads(outcome.out).items() <= saved.items()
    assert saved["curve"]["win_rate"][0] < 0.2 < 0.8 < saved["curve"]["win_rate"][-1]
    assert saved["weights"]["delivers"] > 0 > saved["weights"]["threat"]
    assert shows("w-curve.png", BLUE)
    assert capture.play("qlearning+weights=w.json", "random").red_wins == 1
    kept = capture.train(init="w.json", alpha=0, games=1, test_mazes=1)
    assert kept.weights.values[-1].tolist() == list(saved["weights"].values())


@pytest.mark.parametrize("arguments", ["--alpha 2", "--gamma -1", "--init none.json", "--opponent t.py:Team"])
def test_training_refuses_bad_input_and_writes_nothing(pursuit, arguments):
    Path("t.py").write_text("")
    outcome = pursuit("capture", "train", "--out", "w.json", *arguments.split())
    assert (outcome.status, outcome.err.count("\n"), Path("w.json").exists()) == (2, 1, False)


def test_the_exact_tracker_is_calibrated_and_few_particles_lose_the_opponent(pursuit):
    command = "capture", "trackers", "--team", "baseline", "--games", 30, "--particles", 10
    study = json.loads(pursuit(*command, "--out", "t.png", "--json").out)
    common = np.array(study["cells"]) > 3000
    assert common.sum() >= 6
    assert np.allclose(np.array(study["claimed"])[common], np.array(study["observed"])[common], 0.1, 0.004)
    exact, particle = study["lost"]
    assert max(exact) == 0 < particle[0] + 0.1 < particle[-1]
    assert study["error"][0][-1] < study["error"][1][-1]
    assert shows("t.png", BLUE, ORANGE)  # a line for each tracker


def test_the_picture_shows_why_the_agent_moved(pursuit):
    assert pursuit("capture", "values", "--move", 200, "--out", "v.png").status == 0
    assert shows("v.png", RED, BLUE)  # both teams
    snapshot = capture.values(move=200)
    x, y = snapshot.position.sel(agent=snapshot.attrs["mover"]).values
    around = snapshot.value.values[[y + 1, y - 1, y, y, y], [x, x, x + 1, x - 1, x]]
    assert around[ACTIONS.index(snapshot.attrs["action"])] == np.nanmax(around)
    assert "too late" in pursuit("capture", "values", "--move", 5000, "--out", "v.png").err
    assert "neither team" in pursuit("capture", "values", "--move", 0, "--red", "astar", "--out", "v.png").err


@pytest.mark.filterwarnings("ignore:Observation")  # advice against dictionaries, which masks need
@pytest.mark.parametrize("opponent", [None, "baseline"])
def test_the_environment_passes_pettingzoos_own_tests(opponent):
    api_test(capture.CaptureEnv("cellar", opponent=opponent, moves=300, render_mode="ansi"), num_cycles=100)
    seed_test(lambda: capture.CaptureEnv("cellar", opponent=opponent, moves=100))


def test_the_environment_replays_a_recorded_game():
    game = capture.record("astar", "baseline", "cellar", seed=5)
    env, totals, actions = capture.CaptureEnv("cellar"), {}, iter(enumerate(game.action.values))
    env.reset(seed=5)
    beliefs = game.belief.values
    for name in env.agent_iter():
        observation, reward, ended, _, _ = env.last()
        totals[name] = totals.get(name, 0) + reward
        if ended:
            env.step(None)
            continue
        move, action = next(actions)
        plane = observation["observation"][..., PLANES.index("first_opponent")]
        assert np.allclose(plane, beliefs[move, int(name.startswith("red"))])
        env.step(ACTIONS.index(action))
    score = game.attrs["final_score"]
    assert score > 0
    assert totals == {"red_0": score, "red_2": score, "blue_1": -score, "blue_3": -score}


def test_the_environment_refuses_an_illegal_action():
    env = capture.CaptureEnv("cellar")
    env.reset(seed=0)
    assert env.last()[0]["action_mask"][[NORTH, SOUTH, EAST, WEST]].tolist() == [1, 1, 0, 0]
    with pytest.raises(IllegalMove):
        env.step(EAST)


OWN = """
class Loud:
    def __init__(self):
        print("ready")

    def move(self, view):
        return "Stop"

class Spinner:
    def move(self, view):
        while True:
            pass
"""


def test_values_prints_json_alone_whatever_the_other_team_prints(pursuit):
    Path("own.py").write_text(OWN)
    outcome = pursuit(
        "capture", "values", "--blue", "own.py:Loud", "--workers", 1, "--move", 9, "--out", "v.png", "--json"
    )
    document = json.loads(outcome.out)
    assert (document["mover"], len(document["value"]), outcome.err) == (0, 16, "ready\n")


@pytest.mark.parametrize("command", ["train --out weights.json", "trackers"])
def test_the_studies_stop_an_opponent_that_hangs(pursuit, command):
    Path("own.py").write_text(OWN)
    outcome = pursuit("capture", *command.split(), "--opponent", "own.py:Spinner", "--patience", 0.5)
    assert outcome.status == 2 and "own.py:Spinner forfeited: gave no answer within 0.5 s" in outcome.err
