"""Against a real scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from distributed import Client

from experiments import capture, chase, evacuation, tracking
from experiments.runner import cluster
from experiments.runner.hosting import Compute
from experiments.runner.parallel import run_tasks
from model.errors import InputError

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
AGENT = """
import os, pathlib, signal

class Drunk:
    def __init__(self, world, rng):
        self.rng = rng

    def move(self, view):
        return self.rng.choice(view.neighbours)

class Fatal(Drunk):
    def move(self, view):
        if view.round == 2 and os.path.exists({trigger!r}):
            try:
                os.remove({trigger!r})
            except FileNotFoundError:
                return super().move(view)
            os.kill(os.getppid(), signal.SIGKILL)  # the Dask worker, whose child this is
        return super().move(view)

class Team(Drunk):
    def move(self, view):
        return self.rng.choice(view.legal)

class Noting:
    turns = []

    def move(self, view):
        self.turns.append(1)
        moves = getattr(view, "legal", None) or getattr(view, "neighbours", None) or [*view.moves, None]
        return moves[len(self.turns) % 7 % len(moves)]

class Scribbler:
    def __init__(self, world, rng):
        self.notes = world.graph.nodes

    def move(self, view):
        node = min(view.neighbours, key=lambda node: self.notes[node].get("seen", 0))
        self.notes[node]["seen"] = self.notes[node].get("seen", 0) + 1
        return node

class Stuck:
    def move(self, view):
        while True:
            pass
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """The workers run in a folder of their own, where no user's file lies."""
    folder = tmp_path_factory.mktemp("cluster")
    meeting = ["--scheduler-file", str(folder / "scheduler.json")]
    commands = [["scheduler", "--port", "0"]] + [["worker", "--nthreads", "1", "--no-nanny"]] * 2
    processes = [
        subprocess.Popen([DASK, *command, *LOOPBACK, *meeting], cwd=folder, stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        with Client(scheduler_file=meeting[1], timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client.scheduler.address, processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def agents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(AGENT.format(trigger=str(tmp_path / "trigger")))


class Still:
    def move(self, view):
        return view.node


def test_a_sweep_is_the_same_on_a_cluster(scheduler, agents):
    entrants = ["7,mine.py:Drunk,mine.py:Noting,mine.py:Scribbler", Still]
    options = {"agents": entrants, "hidden": "both", "graphs": 3, "games": 20}
    local = chase.sweep("distraction=0,0.5", workers=1, **options)
    assert chase.sweep("distraction=0,0.5", scheduler=scheduler[0], **options).identical(local)


def test_a_tournament_is_the_same_on_a_cluster(scheduler, agents):
    teams = ["baseline", "mine.py:Noting", "mine.py:Team"]
    local = capture.tournament(teams, 2, workers=1, moves=200)
    assert not local.forfeits.any()
    assert capture.tournament(teams, 2, scheduler=scheduler[0], moves=200).identical(local)


def test_a_comparison_is_the_same_on_a_cluster(scheduler, agents):
    options = {"scenarios": 5, "agents": ["greedy", "mine.py:Noting"], "size": (12, 4, 2)}
    local = evacuation.compare(workers=1, **options)
    assert evacuation.compare(scheduler=scheduler[0], **options).identical(local)


def test_the_other_commands_of_many_games_are_the_same_on_a_cluster(scheduler, agents):
    series = partial(capture.play, "mine.py:Noting", "baseline", games=3, moves=200)
    assert series(scheduler=scheduler[0]) == series(workers=1)
    for study in (
        partial(capture.compare_trackers, team="baseline", games=2, particles=10),
        partial(tracking.particle_error, particles=[10], games=3, rounds=5),
    ):
        assert study(scheduler=scheduler[0]).identical(study(workers=1))


def test_an_agents_fault_and_an_agents_hang_come_back_from_a_worker(scheduler, agents, pursuit):
    run = f"chase run --hidden both --graphs 3 --games 5 --scheduler {scheduler[0]} --json".split()
    report = json.loads(pursuit(*run, "--agents", "7,mine.py:Stuck", "--patience", 0.5).out)
    assert [row["agent"] for row in report["results"]] == ["7"] and "mine.py:Stuck" in report["stopped"]
    Path("bad.py").write_text("class Bad:\n    def move(self, view): return None")
    status, _, error = pursuit(*run, "--agents", "bad.py:Bad")
    assert status == 2 and "illegal move" in error and "Traceback" not in error


def test_a_killed_worker_loses_nothing(scheduler, agents):
    address, workers, _ = scheduler
    options = {"agents": "mine.py:Fatal", "hidden": "both", "graphs": 6, "games": 20}
    expected = chase.run(workers=1, **options)
    Path("trigger").touch()
    assert chase.run(scheduler=address, **options).identical(expected)
    assert sorted(worker.poll() is None for worker in workers) == [False, True]


def test_a_cluster_without_workers_and_then_without_a_scheduler_says_so(scheduler, monkeypatch, capfd):
    address, workers, process = scheduler
    for worker in workers:
        worker.kill()
    monkeypatch.setattr(cluster, "TIMEOUT", 3)
    with pytest.raises(InputError, match="has had no workers for 3 s"):
        chase.run(7, scheduler=address)

    def tasks():
        process.kill()  # once the run has connected
        yield from range(100)

    with pytest.raises(InputError, match="has gone"):
        list(run_tasks(abs, tasks(), 100, Compute(scheduler=address)))
    assert capfd.readouterr().err == ""
