"""What more cores give, and how many one client can feed. The speed-ups need an otherwise idle machine.

python -m benchmarks.scaling [--no-speed-ups]
"""

import operator
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import dask
import psutil
from distributed import LocalCluster

from benchmarks.chase import Hunter
from experiments import capture, chase
from experiments.cli.console import print_table
from experiments.runner.hosting import Compute
from experiments.runner.parallel import run_tasks

# Each takes a size, and this one is about a minute of work.
JOBS: dict[str, tuple[Callable[..., object], int]] = {
    "Agents 1 to 8": (lambda size, **where: chase.run(graphs=size, **where), 900),
    "planner, four settings": (lambda size, **where: chase.run("planner", graphs=size, **where), 40),
    "a Python agent": (lambda size, **where: chase.run(Hunter, hidden="both", graphs=size, **where), 150),
    "tournament": (lambda size, **where: capture.tournament("astar,hybrid,mdp", size, **where), 250),
}
# Dask's watch on itself takes 3% of a core, however large the run. With two workers it would be all we saw.
QUIET = {
    "distributed.admin.tick.interval": "2s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "10s",
    "distributed.worker.profile.enabled": False,
}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}


class Cost(NamedTuple):
    wall: float
    own: float  # the CPU time of this process, which is both the client and the scheduler
    workers: float  # that of all the processes under it


def spent() -> Cost:
    members = psutil.Process().children(recursive=True)  # each one's times include its ended children's
    return Cost(time.perf_counter(), time.process_time(), sum(sum(each.cpu_times()[:4]) for each in members))


def measure(work: Callable[[], object]) -> Cost:
    before = spent()
    work()
    return Cost(*map(operator.sub, spent(), before))


def real_jobs(speed_ups: bool) -> None:
    rows = []
    with dask.config.set(QUIET), LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        for name, (job, size) in JOBS.items():
            job(4, scheduler=cluster.scheduler_address)  # loads the compiled code
            cost = measure(partial(job, size, scheduler=cluster.scheduler_address))
            rows.append([name, f"{cost.workers:.0f}", f"{cost.own:.2f}", f"{cost.workers / cost.own:,.0f}"])
            if speed_ups:
                one, two = (measure(partial(job, size, workers=workers)).wall for workers in (1, 2))
                rows[-1] += [f"{one / two:.2f}×", f"{one / cost.wall:.2f}×"]
    header = ["job", "work, s", "handing out, s", "cores fed"]
    print_table(header + ["two cores", "two Dask workers"] * speed_ups, rows)


def sleeping_threads(threads: int = 200, task: float = 0.03, seconds: float = 60) -> None:
    """Tasks that only sleep let this machine stand in for a large cluster."""
    count = int(threads * seconds / task)
    with LocalCluster(n_workers=2, threads_per_worker=threads // 2, **LOOPBACK) as cluster:
        tasks = run_tasks(time.sleep, [task] * count, count, Compute(scheduler=cluster.scheduler_address))
        wall, handling, _ = measure(lambda: sum(1 for _ in tasks))
    print(
        f"{count:,} tasks that sleep {1000 * task:g} ms kept {count * task / wall:.0f} of {threads} threads "
        f"busy; by their CPU time, the client and scheduler could feed {count * task / handling:.0f}"
    )


if __name__ == "__main__":
    real_jobs("--no-speed-ups" not in sys.argv)
    sleeping_threads()
