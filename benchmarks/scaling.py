"""What more cores give, and what a task costs to hand out. It needs an otherwise idle machine.

python -m benchmarks.scaling
"""

import time
from collections.abc import Callable
from functools import partial

from distributed import LocalCluster

from benchmarks.chase import Hunter
from experiments import capture, chase
from experiments.cli.console import print_table

# Each takes a size, and makes this many tasks for each unit of it.
JOBS: dict[str, tuple[Callable[..., object], int, int]] = {
    "Agents 1 to 8": (lambda size, **where: chase.run(graphs=size, **where), 300, 1),
    "planner, four settings": (lambda size, **where: chase.run("planner", graphs=size, **where), 40, 1),
    "a Python agent": (lambda size, **where: chase.run(Hunter, hidden="both", graphs=size, **where), 100, 1),
    "tournament": (lambda size, **where: capture.tournament("astar,hybrid,mdp", size, **where), 150, 3),
}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    rows = []
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        places = [{"workers": 1}, {"workers": 2}, {"scheduler": cluster.scheduler_address}]
        for name, (job, size, tasks) in JOBS.items():
            job(4, **places[0]), job(4, **places[2])  # loads the compiled code
            one, two = (seconds(partial(job, size, **place)) for place in places[:2])
            began = time.process_time()  # this process is both the client and the scheduler
            remote = seconds(partial(job, size, **places[2]))
            handling = time.process_time() - began
            each = (f"{1000 * total / (size * tasks):.1f}" for total in (one, handling))
            rows.append([name, f"{one:.1f}", f"{one / two:.2f}×", f"{one / remote:.2f}×", *each])
    print_table(["job", "one core, s", "two cores", "two Dask workers", "ms a task", "ms to hand out"], rows)


if __name__ == "__main__":
    main()
