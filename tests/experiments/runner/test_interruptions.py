"""Interrupt each many-game command at a random moment, and resume it. `make test-faults` runs 200 trials."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
import pytest
import xarray as xr

resource = pytest.importorskip("resource")

AGENTS = """
import random

class Chaser:
    visits = {}

    def move(self, view):
        self.visits[view.node] = self.visits.get(view.node, 0) + 1
        return min(view.neighbours, key=lambda node: self.visits.get(node, 0) + 9 * random.random())

class Team:
    def move(self, view):
        return random.choice(view.legal)

class Driver:
    def move(self, state):
        return random.choice([*state.moves, None])
"""
COMMANDS = [
    "capture tournament --teams baseline,random,../own.py:Team --layouts 20 --out r",
    "chase run --agents 7,../own.py:Chaser --hidden both --graphs 40 --games 100 --out r",
    "evacuate compare --agents greedy,astar,../own.py:Driver --scenarios 80 --sites 8 --out r",
    "chase run --graphs 40 --out r",
    "chase sweep --vary distraction=0,0.5 --agents 5-8 --graphs 20 --workers 1 --out r",
    "chase drone --agents 7,8 --graphs 20 --out r",
    "capture play --red ../own.py:Team --games 40 --out r/game.nc",
    "capture trackers --team baseline --games 12 --out r/trackers.png",
    "capture train --opponent ../own.py:Team --games 8 --test-mazes 1 --out r/weights.json",
    "particles --counts 10,1000 --games 40 --out r/error.nc",
]
FAULTS = ["SIGKILL", "SIGINT", "full disk", "SIGTERM"]
TRIALS = int(os.environ.get("FAULT_TRIALS", 3))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interruptions")
    (folder / "own.py").write_text(AGENTS)
    return folder


def start(command, folder, **options):
    """Temporary files go to the same folder, so that a stray one shows. The variable also marks orphans."""
    folder.mkdir(exist_ok=True)
    return subprocess.Popen(
        [Path(sys.executable).with_name("pursuit"), *command.split(), "--json"],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def finish(process):
    """A worker that outlived the command would hold its standard error open, and this would time out."""
    out, err = process.communicate(timeout=300)
    assert "Traceback" not in err and "Exception" not in err, err
    return out, err


def orphans(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(folder):
                found.append(process)
    return psutil.wait_procs(found, timeout=5)[1]


def files(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


def cpu_seconds(process):
    """Of a running command and its workers. Unlike the clock, this does not depend on the machine's load."""
    total = 0
    with suppress(psutil.Error):
        for member in (parent := psutil.Process(process.pid), *parent.children()):
            total += sum(member.cpu_times()[:4])
    return total


@cache
def unbroken(command, home):
    folder = home / f"unbroken-{COMMANDS.index(command)}"
    process, seconds = start(command, folder), 0
    while process.poll() is None:
        seconds = max(seconds, cpu_seconds(process))
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=0.05)
    out, err = finish(process)
    assert process.returncode == 0, err
    return folder, out, seconds


def interrupt(command, folder, fault, share, expected, seconds):
    """After this `share` of the work, or of the largest file."""
    if fault == "full disk":
        room = int(max((expected / name).stat().st_size for name in files(expected)) ** (0.3 + 0.7 * share))
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room - 1, room - 1))  # noqa: E731
        process = start(command, folder, preexec_fn=limit)
        _, err = finish(process)
        assert process.returncode == 2 and err.count("error: ") == 1, err
        return
    process = start(command, folder, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while process.poll() is None and cpu_seconds(process) < 0.1 + share * seconds:  # once Python has started
        time.sleep(0.02)
    with suppress(ProcessLookupError):
        (os.killpg if fault == "SIGINT" else os.kill)(process.pid, getattr(signal, fault))
    finish(process)


@pytest.mark.parametrize("trial", range(TRIALS))
def test_an_interrupted_command_resumes_to_the_same_results(home, trial):
    command = COMMANDS[trial % len(COMMANDS)]
    fault, folder = FAULTS[(trial % len(COMMANDS) + trial // len(COMMANDS)) % 4], home / f"trial-{trial}"
    expected, printed, seconds = unbroken(command, home)

    interrupt(command, folder, fault, random.Random(trial).random(), expected, seconds)
    assert not orphans(folder)
    if fault in ("SIGINT", "full disk"):  # it had the chance to tidy up
        assert set(files(folder)) <= {*files(expected), "r/journal.jsonl"}

    out, err = finish(start(command, folder))
    assert out == printed, err
    assert not orphans(folder)
    assert files(folder) == files(expected)
    for name in files(expected):
        if name.endswith(".nc"):
            xr.testing.assert_identical(xr.load_dataset(folder / name), xr.load_dataset(expected / name))
        else:
            assert (folder / name).read_bytes() == (expected / name).read_bytes(), name
