import gzip
import json
import random
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from experiments import capture
from experiments.capture.game import Clock, OutOfTime

TRACES = sorted(Path(__file__).with_name("traces").glob("*.json.gz"))
EXAMPLE = Path(__file__).parents[3] / "examples" / "capture_team.py"


def team_file(name, body, prelude=""):
    lines = [
        prelude,
        "class Team:",
        "    def __init__(self, world, rng): pass",
        f"    def move(self, view): {body}",
    ]
    Path(name).write_text("\n".join(lines))
    return f"{name}:Team"


def test_all_recorded_games_replay(pursuit):
    outcome = pursuit("capture", "verify", *TRACES, "--json")
    assert outcome.status == 0
    moves = [trace["moves"] for trace in json.loads(outcome.out)["traces"]]
    assert (len(moves), sum(moves)) == (24, 18_530)


def test_the_recorded_games_need_the_quirks(pursuit):
    assert pursuit("capture", "verify", *TRACES, "--rules", "fixed").status == 1


@pytest.mark.parametrize(
    ("key", "value", "status", "message"),
    [
        ("score", 99, 1, "move 8: score is 99 in the trace, and 0 here"),
        ("capsules", [], 1, "move 8: capsules is []"),
        ("over", True, 1, "move 8: over is True"),
        ("agent", 2, 1, "move 8: agent 2 moves, but it is agent 0's turn"),
        ("action", "Up", 2, "move 8: expected an action"),
    ],
)
def test_verify_stops_at_the_first_difference(pursuit, key, value, status, message):
    trace = json.loads(gzip.decompress(TRACES[1].read_bytes()))
    trace["moves"][7][key] = value
    Path("t.json").write_text(json.dumps(trace))
    outcome = pursuit("capture", "verify", "t.json", TRACES[0])
    assert outcome.status == status
    assert message in outcome.out + outcome.err
    assert TRACES[0].name not in outcome.out


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"\xff\xfe\xfd", b'{"layout": 1}', TRACES[0].read_bytes()[:99]]
)
@pytest.mark.parametrize("name", ["t.json", "t.json.gz"])
def test_a_broken_trace_is_bad_input(pursuit, name, content):
    Path(name).write_bytes(content)
    outcome = pursuit("capture", "verify", name)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)


def test_each_games_seed_repeats_it(pursuit):
    command = "capture", "play", "--red", "astar", "--blue", "baseline", "--layout", "cellar", "--json"
    series = json.loads(pursuit(*command, "--games", 4).out)
    assert series["red_wins"] == sum(score > 0 for score in series["scores"]) > 0
    assert series["red_wins"] + series["blue_wins"] + series["ties"] == 4
    alone = [json.loads(pursuit(*command, "--seed", seed).out) for seed in series["seeds"]]
    assert [game["scores"][0] for game in alone] == series["scores"]
    assert sum(game["moves"] for game in alone) == series["moves"]


@pytest.mark.parametrize(
    "arguments",
    [
        "--red nobody",
        "--red none.py:Team",
        "--layout none.lay",
        "--games 0",
        "--rules loose",
        "--moves 0",
        "--seed -1",
        "--patience 0",
        "--out game.txt",
    ],
)
def test_bad_arguments_get_one_message(pursuit, arguments):
    outcome = pursuit("capture", "play", *arguments.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_the_record_holds_the_game_that_was_played(pursuit):
    command = "capture", "play", "--red", "hybrid", "--blue", "baseline", "--layout", "cellar", "--json"
    plain, recorded = pursuit(*command), pursuit(*command, "--out", "game.nc")
    assert plain.out == recorded.out
    game = xr.load_dataset("game.nc")
    assert (game.attrs["kind"], game.attrs["format_version"]) == ("capture-game", 1)
    assert [int(game.score[-1])] == [game.attrs["final_score"]] == json.loads(plain.out)["scores"]
    dots = game.dots.sum(["x", "y"]) + (game.carrying + game.returned).sum("agent")
    assert (dots == game.attrs["layout_text"].count(".")).all()
    squares = {axis: game.position.sel(axis=axis, drop=True) for axis in "xy"}
    assert not game.walls.sel(squares).any()
    assert np.allclose(game.belief.sum(["x", "y"]), 1)
    truth = game.belief.sel(squares)
    assert 0 < truth.min() < 0.5
    assert np.allclose(truth.where(game.visible & (game.agent % 2 != game.mover % 2), 1), 1)


def test_the_example_team_wins_from_a_folder_with_clashing_names(pursuit):
    Path("model.py").write_text("raise SystemExit")
    Path("agents.py").write_text(EXAMPLE.read_text())
    outcome = pursuit("capture", "play", "--red", "agents.py:Raiders+load=2", "--blue", "random", "--json")
    assert json.loads(outcome.out)["scores"][0] > 10


@pytest.mark.parametrize(
    ("body", "prelude", "reason"),
    [
        ("return 1 / 0", "", "ZeroDivisionError: division by zero (t.py, line 4)"),
        ("raise SystemExit(0)", "", "SystemExit"),
        ("return 'East'", "", "played the illegal move East at (30, 13)"),
        ("print('thinking')", "", "played None; expected one of North"),
        ("return any(iter(lambda: 0, 1))", "", "gave no answer within 0.5 s"),
        ("os._exit(0)", "import os", "ended its process (status 0)"),
    ],
)
def test_a_faulty_team_forfeits_with_the_reason(pursuit, body, prelude, reason):
    team, patience = team_file("t.py", body, prelude), 0.5 if "no answer" in reason else 60
    options = "--patience", patience, "--workers", 2 if "process" in reason else 1
    outcome = pursuit("capture", "play", "--blue", team, *options, "--json", "--out", "game.nc")
    result = json.loads(outcome.out)
    assert (outcome.status, result["scores"], result["forfeits"][0]["side"]) == (0, [1], "blue")
    assert reason in outcome.err
    assert xr.load_dataset("game.nc").sizes["move"] == result["moves"] + 1


@pytest.mark.parametrize(
    ("prelude", "reason"),
    [
        ("class (", "t.py, line 1: not valid Python"),
        ("import no_such_module", "failed to load"),
        ("while True: pass", "gave no answer within 0.6 s"),
    ],
)
def test_a_team_that_cannot_load_is_an_error(pursuit, prelude, reason):
    team, patience = team_file("t.py", "return 'Stop'", prelude), 0.1 if "no answer" in reason else 60
    outcome = pursuit("capture", "play", "--blue", team, "--patience", patience, "--workers", 1)
    assert (outcome.status, outcome.out) == (2, "") and reason in outcome.err and "t.py" in outcome.err


def test_a_view_shows_only_what_the_rules_allow():
    views = []

    class Watcher:
        def __init__(self, world, rng):
            assert (world.side, world.agents, world.opponents) == ("blue", (1, 3), (0, 2))

        def move(self, view):
            views.append(view)
            return "stop"

    game = capture.record("baseline", Watcher, "cellar", moves=300)
    turns = game.isel(move=np.flatnonzero(game.mover.values[:-1] % 2))
    assert [view.positions[0] is not None for view in views] == turns.visible.sel(agent=0).values.tolist()
    for index in range(0, len(views), 25):
        view, frame = views[index], turns.isel(move=index)
        assert (view.score, list(view.readings)) == (-frame.score, frame.reading.values.tolist())
        assert sorted(view.food + view.defended_food) == sorted(map(tuple, np.argwhere(frame.dots.values.T)))
        assert all(p == frame.belief.values[0, y, x] for (x, y), p in view.belief(0).items())
    with pytest.raises(ValueError, match="not in sight"):
        views[0].after("Stop", agent=0)


def test_a_seed_repeats_teams_that_use_the_global_generator():
    class Wanderer:
        def __init__(self, world, rng):
            pass

        def move(self, view):
            return random.choice(view.legal)

    before = random.getstate()
    first, second = (capture.record(Wanderer, "random", moves=60).position for _ in range(2))
    assert first.equals(second)
    assert random.getstate() == before


def test_the_clock_runs_only_when_asked(pursuit, monkeypatch):
    monkeypatch.setattr("experiments.capture.game.MOVE", 0.05)
    team = team_file("t.py", "time.sleep(0.06); return 'Stop'", "import time")
    command = "capture", "play", "--red", team, "--moves", 2, "--workers", 1
    assert "forfeits" not in pursuit(*command).err
    assert "took over 0.05 s on a move" in pursuit(*command, "--time-limits").err


def test_the_clocks_limits():
    clock = Clock()
    for agent in (0, 0, 2, 2):
        clock.charge_move(agent, 2.9)
    with pytest.raises(OutOfTime, match="third move"):
        clock.charge_move(0, 1.1)
    with pytest.raises(OutOfTime, match="set up"):
        clock.charge_set_up(1, 15.1)
    for _ in range(900):
        clock.charge_move(3, 1)
    with pytest.raises(OutOfTime, match="in all"):
        clock.charge_move(3, 0.1)
