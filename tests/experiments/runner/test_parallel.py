import os
import signal
import subprocess
import sys
import time

import pytest

from experiments.runner import parallel
from experiments.runner.hosting import Compute
from experiments.runner.parallel import run_tasks
from model.errors import InputError


def test_a_killed_worker_loses_nothing(tmp_path):
    def square(number):
        if number == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number * number

    assert list(run_tasks(square, range(40), 40, Compute(2))) == [(n, n * n) for n in range(40)]
    assert (tmp_path / "died").exists()


def test_a_task_that_always_kills_its_worker_is_reported():
    with pytest.raises(InputError, match="workers died 3 times"):
        list(run_tasks(os._exit, [1], 1, Compute(), hosted=True))


def test_tasks_are_drawn_only_a_few_batches_ahead_of_their_results():
    tasks = iter(range(10**9))
    results = run_tasks(abs, tasks, 10**9, Compute(2), compiled=True)
    assert next(results) == (0, 0)
    assert next(tasks) < 100
    results.close()


@pytest.fixture
def batches(monkeypatch):
    """Each task is its own cost in seconds, on a clock that only tasks advance."""
    sizes, run = [], parallel._Job.run
    clock = parallel.threading.local()

    def spend(seconds):
        clock.now = getattr(clock, "now", 0) + seconds
        return seconds

    def counted(*arguments):
        outcomes, cost = run(*arguments)
        sizes.append(len(outcomes))
        return outcomes, cost

    monkeypatch.setattr(parallel._Job, "run", counted)
    monkeypatch.setattr(parallel, "time", type(time)("time"))
    parallel.time.perf_counter = lambda: getattr(clock, "now", 0)

    def play(costs):
        assert [cost for _, cost in run_tasks(spend, costs, len(costs), Compute(2), compiled=True)] == costs
        return sizes

    return play


@pytest.mark.parametrize(("cost", "full"), [(2**-10, 204), (2**-6, 12), (1, 1)])
def test_a_batch_holds_the_same_work_whatever_a_task_costs(batches, cost, full):
    sizes = batches([cost] * 3000)
    assert max(sizes) == full and len(sizes) < 3000 / full + 30


def test_a_batch_of_tasks_that_turn_out_dear_is_shared_out_again(batches):
    costs = [2**-10] * 1000 + [1 + task / 1024 for task in range(500)]
    sizes = batches(costs)
    assert sum(sizes) == 1500 and sizes.count(1) > 490


def test_an_environment_loads_no_library_of_tables():
    script = "import sys, experiments.chase as chase; chase.ChaseEnv().reset(); print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_help_loads_no_heavy_library():
    script = "import sys, experiments.cli.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"numpy", "numba", "pgmpy", "matplotlib", "dask", "xarray", "networkx"}
