import os
import signal
import subprocess
import sys

import pytest

from experiments.runner.parallel import Compute, run_tasks
from experiments.runner.plugins import Plugin
from model.errors import InputError


def test_a_killed_worker_loses_nothing(tmp_path):
    def square(number):
        if number == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number * number

    results = run_tasks(square, range(40), 40, Compute(2), compiled=False)
    assert list(results) == [(number, number * number) for number in range(40)]
    assert (tmp_path / "died").exists()


def test_a_task_that_always_kills_its_worker_is_reported():
    with pytest.raises(InputError, match="workers died"):
        list(run_tasks(os._exit, [1, 1], 2, Compute(2), compiled=False))


def test_tasks_are_drawn_only_a_few_ahead_of_their_results():
    tasks = iter(range(10**9))
    results = run_tasks(abs, tasks, 10**9, Compute(2), compiled=True)
    assert next(results) == (0, 0)
    assert next(tasks) < 100
    results.close()


def test_a_classs_fingerprint_follows_its_code_alone():
    def fingerprint(source):
        namespace = {}
        exec(source, namespace)
        return Plugin.of(namespace["A"]).fingerprint

    source = "class A:\n    caution = 2\n    def move(self, view): return min(view, key=lambda n: 3 * n)"
    assert fingerprint(source) == fingerprint("\n" + source)
    assert len({fingerprint(source.replace(old, "7")) for old in ("2", "3", "absent")}) == 3


def test_help_loads_no_heavy_library():
    script = "import sys, experiments.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numpy", "numba", "pgmpy", "matplotlib", "dask", "xarray", "networkx"}
