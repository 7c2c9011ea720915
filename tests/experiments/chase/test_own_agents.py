import gc
import json
import random
import shlex
import subprocess
import sys
from pathlib import Path
from types import FunctionType, ModuleType

import networkx as nx
import numpy as np
import pytest

from experiments import chase
from model.errors import InputError

EXAMPLE = f"{Path(__file__).parents[3]}/examples/cautious_agent.py:Cautious"
SMALL = ("--hidden", "both", "--graphs", 2, "--games", 20, "--workers", 1)


def test_an_agent_in_a_file_is_compared_game_by_game(pursuit):
    report = json.loads(
        pursuit("chase", "run", "--agents", f"7,{EXAMPLE}", *SMALL, "--games", 300, "--json").out
    )
    ours, theirs = report["results"]
    [gap] = [row for row in report["comparisons"] if row["agent"] == EXAMPLE]
    assert gap["difference"] == pytest.approx(theirs["win_rate"] - ours["win_rate"])
    assert gap["interval"][0] < gap["difference"] < gap["interval"][1]
    assert "Difference in win rate" in pursuit("chase", "run", "--agents", f"7,{EXAMPLE}", *SMALL).out


class Diarist:
    views = ()

    def __init__(self, world, rng):
        Diarist.views, Diarist.given = [], (world, rng)

    def survey(self, view):
        self.views.append(view)
        return view.predator.likeliest()

    def move(self, view):
        self.views.append(view)
        return view.neighbours[0]


def test_it_is_handed_the_exact_beliefs_and_they_keep_their_values():
    game = chase.play(Diarist, seed=2)
    handed = [[list(view.prey.values()), view.predator.array] for view in Diarist.views]
    expected = game.belief.sel(phase=["prior", "survey"]).transpose("round", "phase", "target", "node")
    np.testing.assert_array_equal(handed, expected.values.reshape(-1, 2, 50))
    assert [view.round for view in Diarist.views[:4]] == [1, 1, 2, 2]
    with pytest.raises(ValueError, match="read-only"):
        Diarist.views[0].prey.array[0] = 1


def test_nothing_that_it_is_handed_leads_to_the_truth():
    chase.play(Diarist, seed=2)
    found, waiting = {}, [Diarist.views, Diarist.given]
    while waiting:
        item = waiting.pop()
        if id(item) not in found and not isinstance(item, type | ModuleType | FunctionType):
            found[id(item)] = item
            waiting += [*gc.get_referents(item), getattr(item, "base", None)]
    kinds = {type(item).__name__ for item in found.values()}
    assert {"Belief", "Map"} <= kinds
    assert not kinds & {"Truth", "Match", "UsersPlayer"}
    assert not any(isinstance(item, np.ndarray) and item.shape == (3,) for item in found.values())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("return view.node + 20", "an illegal move"),
        ("return 1 / 0", "ZeroDivisionError: division by zero (my.py, line 4)"),
        ("return [1]", "returned [1]"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_fault_names_the_agent_and_a_command_that_replays_it(pursuit, tmp_path, fault, message):
    (tmp_path / "my.py").write_text(
        f"class Bad:\n    def move(self, view):\n"
        f"        if view.round == 9:\n            {fault}\n"
        "        return view.node\n"
    )
    status, out, error = pursuit(
        "chase", "run", "--agents", "my.py:Bad", *SMALL, "--seed", 3, "--false-positive", 0.1
    )
    assert (status, out) == (2, "") and "my.py:Bad" in error and message in error
    assert pursuit(*shlex.split(error.partition("Replay it with: ")[2])[1:]) == (2, "", error)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class A:\n  def move(:", "my.py, line 2"),
        ("class B: pass", "no class A"),
        ("class A: pass", "move()"),
        ("import nowhere", "ModuleNotFoundError"),
        ("import my", "add their folder to PYTHONPATH"),
    ],
)
def test_a_file_that_does_not_load_is_bad_input(pursuit, tmp_path, source, message):
    (tmp_path / "my.py").write_text(source)
    status, _, error = pursuit("chase", "run", "--agents", "my.py:A")
    assert status == 2 and message in error


@pytest.mark.parametrize("hang", ["while True: pass", "__import__('time').sleep(60)"])
def test_an_agent_that_hangs_is_stopped_and_the_rest_go_on(pursuit, tmp_path, hang):
    (tmp_path / "my.py").write_text(f"class Stuck:\n    def move(self, view):\n        {hang}\n")
    _, out, error = pursuit("chase", "run", "--agents", "my.py:Stuck,7", *SMALL, "--patience", 0.5, "--json")
    assert "my.py:Stuck: gave no answer" in error
    report = json.loads(out)
    assert [(row["agent"], row["games"]) for row in report["results"]] == [("7", 40)]
    assert "pursuit chase play --agent my.py:Stuck" in report["stopped"]["my.py:Stuck"]


def test_files_named_like_our_packages_and_prints_do_no_harm(tmp_path):
    (tmp_path / "model.py").write_text("raise RuntimeError('the wrong model')")
    (tmp_path / "agents.py").write_text(
        "print('loading')\n"
        "class A:\n    def __init__(self, world, rng): self.rng = rng\n"
        "    def move(self, view):\n"
        "        print('moving')\n        return self.rng.choice(view.neighbours)\n"
    )
    command = [Path(sys.executable).with_name("pursuit"), "chase", "run", "--agents", "agents.py:A", "--json"]
    command += ["--graphs", "3", "--games", "5", "--workers"]
    one, two = (
        subprocess.run([*command, n], cwd=tmp_path, capture_output=True, check=True).stdout for n in "12"
    )
    assert json.loads(one) == json.loads(two)
    assert len(json.loads(one)["results"]) == 4


class Gambler:
    def move(self, view):
        return random.choice(view.neighbours)


def test_the_global_generator_repeats_with_the_seed_and_is_given_back():
    before = random.getstate()
    played = chase.run(Gambler, hidden="both", graphs=1, games=8, workers=1).total_rounds.item()
    assert random.getstate() == before
    assert played == sum(chase.play(Gambler, game=game).sizes["round"] for game in range(8))


@pytest.mark.parametrize("fault", ["return 0", "while True: pass"])
def test_a_mended_agent_may_use_the_folder_of_its_failed_run(pursuit, tmp_path, fault):
    command = ("chase", "run", "--agents", "my.py:A", *SMALL, "--out", "r", "--patience", 0.5)
    for body, status in ((fault, 2), ("return view.node", 0)):
        (tmp_path / "my.py").write_text(f"class A:\n    def move(self, view):\n        {body}\n")
        assert pursuit(*command).status == status


def test_an_overwrite_that_fails_at_once_keeps_the_old_results(pursuit, tmp_path):
    (tmp_path / "my.py").write_text("class A:\n    def move(self, view): return 0\n")
    pursuit("chase", "run", "--agents", 7, *SMALL, "--out", "r")
    before = {file: file.read_bytes() for file in (tmp_path / "r").iterdir()}
    assert pursuit("chase", "run", "--agents", "my.py:A", *SMALL, "--out", "r", "--overwrite").status == 2
    assert len(before) == 5 and before == {file: file.read_bytes() for file in (tmp_path / "r").iterdir()}


@pytest.mark.parametrize("command", ["play --agent", "exact --agents"])
def test_every_command_stops_an_agent_that_hangs(pursuit, tmp_path, command):
    (tmp_path / "my.py").write_text("class Stuck:\n    def move(self, view):\n        while True: pass\n")
    status, _, error = pursuit("chase", *command.split(), "my.py:Stuck", "--nodes", 5, "--patience", 0.3)
    assert status == 2 and "my.py:Stuck: gave no answer within 0.3 s" in error


class Drifter:
    def __init__(self, world, rng):
        self.rng = rng

    def survey(self, view):
        return self.rng.choice(view.neighbours)

    move = survey


def test_its_rng_can_choose_among_the_nodes_of_a_grid():
    grid = nx.grid_2d_graph(3, 3)
    named, numbered = (chase.play(Drifter, graph=g) for g in (grid, nx.convert_node_labels_to_integers(grid)))
    assert named.move.values.tolist() == [list(grid)[node] for node in numbered.move.values]


class Clumsy:
    def move(self, view):
        return view.node if view.round < 4 else None


def test_a_class_or_graph_with_no_file_is_replayed_by_a_call():
    graph = nx.cycle_graph(9)
    with pytest.raises(InputError) as first:
        chase.run(Clumsy, graph=graph, distraction=np.float64(0.9), workers=1)
    with pytest.raises(InputError) as again:
        eval(str(first.value).partition("Replay it with: ")[2])
    assert str(again.value) == str(first.value)
