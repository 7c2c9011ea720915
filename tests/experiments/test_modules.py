"""`python -m experiments`, and each world's module, behave as `pursuit` and its commands do."""

import os
import subprocess
import sys

import pytest

from tests.test_docs import ROOT

HOUSE = [ROOT / "examples/house.csv", ROOT / "examples/search.csv"]
SMALL = ["--nodes", 12, "--graphs", 1, "--games", 5]
# A module with any word that chooses a command, and the words after `pursuit` that mean the same.
SAME = [
    ("experiments", ""),
    ("experiments chase run", "chase run"),
    ("experiments.chase", "chase"),
    ("experiments.chase run", "chase run"),
    ("experiments.capture", "capture"),
    ("experiments.evacuation", "evacuate"),
    ("experiments.search", "search"),
    ("experiments.tracking", "track"),
    ("experiments.tracking track", "track"),
    ("experiments.tracking check", "check"),
    ("experiments.tracking particles", "particles"),
]
STAYS = "class Stays:\n    def move(self, view):\n        return view.node\n"


def python(*words, folder, **environment):
    line = [sys.executable, *map(str, words)]
    done = subprocess.run(line, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(("typed", "command"), SAME)
@pytest.mark.parametrize(("option", "status"), [("--help", 0), ("--no-such-option", 2)])
def test_help_and_usage_name_the_command_as_typed(pursuit, typed, command, option, status):
    module, *words = typed.split()
    ours = pursuit(*words, option, module=module)
    theirs = pursuit(*command.split(), option)
    assert ours.status == theirs.status == status
    assert (ours.out + ours.err).startswith(f"Usage: python -m {typed} ")
    after_usage = (theirs.out + theirs.err).partition("\n\n")[2]
    assert after_usage and after_usage in ours.out + ours.err


def test_the_help_of_tracking_names_its_other_commands(pursuit):
    assert "begin with check or particles" in pursuit("--help", module="experiments.tracking").out
    assert "begin with" not in pursuit("track", "--help").out


@pytest.mark.parametrize(
    ("module", "command", "words", "status"),
    [
        ("experiments", [], ["--version"], 0),
        ("experiments.tracking", ["track"], HOUSE, 0),
        ("experiments.tracking", [], ["check", "absent.py:Filter"], 2),
        ("experiments.search", ["search"], ["search"], 2),  # here that is a graph's name
        ("experiments.chase", ["chase"], ["run", "--agents", 9], 2),
        ("experiments.evacuation", ["evacuate"], ["run", "absent.txt", "--agent", "astar"], 2),
    ],
)
def test_output_and_status_are_the_same(pursuit, module, command, words, status):
    outcome = pursuit(*words, module=module)
    assert outcome == pursuit(*command, *words)
    assert outcome.status == status


@pytest.mark.parametrize(
    ("entry", "said"), [("agents = 9", "unknown agent '9'"), ("zzz = 1", "`chase run` has no option")]
)
def test_a_file_of_options_keeps_its_headings(pursuit, tmp_path, entry, said):
    (tmp_path / "story.toml").write_text(f"[track]\nsmooth = true\n[chase.run]\n{entry}\n")
    outcome = pursuit("run", "--options", "story.toml", module="experiments.chase")
    assert outcome == pursuit("chase", "run", "--options", "story.toml")
    assert said in outcome.err


@pytest.mark.parametrize(
    "start", [["-m", "experiments", "chase"], ["-m", "experiments.chase"], ["-Bmexperiments.chase"]]
)
def test_a_user_s_files_hide_no_package_here_or_in_a_worker(pursuit, tmp_path, start):
    for name in ("agents", "model", "inference", "numpy"):
        (tmp_path / f"{name}.py").write_text(STAYS)
    words = ["run", "--agents", "agents.py:Stays", "--hidden", "none", *SMALL, "--workers", 2, "--json"]
    status, out, errors = python(*start, *words, folder=tmp_path)
    assert status == 0, errors
    assert out == pursuit("chase", *words).out


def test_a_user_s_own_module_keeps_its_working_folder(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.py").write_text("import experiments\n")
    (tmp_path / "mine/__main__.py").write_text("import beside\n")
    (tmp_path / "beside.py").write_text("print('found')\n")
    assert python("-m", "mine", "experiments", folder=tmp_path) == (0, "found\n", "")


@pytest.mark.parametrize("flags", [[], ["-P"]])
def test_a_folder_that_the_user_put_on_the_path_stays(tmp_path, flags):
    (tmp_path / "typer.py").write_text("raise SystemExit(7)\n")
    assert python(*flags, "-m", "experiments", folder=tmp_path, PYTHONPATH=str(tmp_path))[0] == 7
