"""How many cores one client can feed and, on an otherwise idle machine, what a second core gives.

python -m benchmarks.scaling [--no-speed-ups]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any
from unittest.mock import patch

import dask
from distributed import LocalCluster

from benchmarks.chase import Hunter
from experiments import capture, chase
from experiments.cli.console import print_table
from experiments.runner.study import Study

# Each takes a size, and this one is about two hours of one core's work.
JOBS: dict[str, tuple[Callable[..., object], int]] = {
    "Agents 1 to 8": (lambda size, **where: chase.run(graphs=size, **where), 100_000),
    "planner, four settings": (lambda size, **where: chase.run("planner", graphs=size, **where), 6000),
    "a Python agent": (lambda size, **where: chase.run(Hunter, hidden="both", graphs=size, **where), 20_000),
    "tournament": (lambda size, **where: capture.tournament("astar,hybrid,mdp", size, **where), 35_000),
}
THREADS, SAMPLE = 200, 6
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and the CPU time of this process, which is both the client and the scheduler."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


@dataclass(frozen=True)
class StandIn:
    """It sleeps as long as a real task computes, and gives a real result. A thread then acts as a core."""

    play: Callable[[Any], Any]  # never called, but sent to the workers as in a real run
    result: Any
    seconds: float

    def __call__(self, task: Any) -> Any:
        time.sleep(self.seconds)
        return self.result


def cores_fed(job: Callable[..., object], size: int, scheduler: str) -> list[str]:
    """The client and the scheduler do all that they do in a real run of this size, the summary included."""
    row, conduct = [], Study.conduct

    def stand_in(study: Study, *where: Any) -> None:
        tasks = iter(study.tasks)
        sample = list(islice(tasks, SAMPLE))
        result, *_ = [study.play(task) for task in sample]  # which also loads the compiled code
        seconds = measure(lambda: [study.play(task) for task in sample])[1] / SAMPLE
        study = replace(
            study, tasks=chain(sample, tasks), play=StandIn(study.play, result, seconds), users=()
        )
        work, handling = study.count * seconds, measure(partial(conduct, study, *where))[1]
        row.extend(
            [f"{study.count:,}", f"{1000 * seconds:.0f}", f"{handling:.1f}", f"{work / handling:,.0f}"]
        )

    with patch.object(Study, "conduct", stand_in):
        job(size, scheduler=scheduler)
    return row


def speed_ups(job: Callable[..., object], size: int, scheduler: str) -> list[str]:
    job(4, scheduler=scheduler)  # loads the compiled code
    places = {"workers": 1}, {"workers": 2}, {"scheduler": scheduler}
    one, *others = (measure(partial(job, size // 120, **where))[0] for where in places)
    return [f"{one / other:.2f}×" for other in others]


def report(figures: Callable[..., list[str]], threads: int, header: list[str]) -> None:
    with LocalCluster(n_workers=2, threads_per_worker=threads // 2, **LOOPBACK) as cluster:
        rows = [[name, *figures(*job, cluster.scheduler_address)] for name, job in JOBS.items()]
    print_table(["job", *header], rows)


if __name__ == "__main__":
    dask.config.set({"distributed.worker.profile.enabled": False})  # the profiler trips on 100 threads
    report(cores_fed, THREADS, ["tasks", "a task, ms", "client and scheduler, s", "cores fed"])
    if "--no-speed-ups" not in sys.argv:
        report(speed_ups, 2, ["two cores", "two Dask workers"])
