"""Running many independent tasks: on one core, on all of them, or on a Dask cluster."""

import os
import pickle
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import cloudpickle

from experiments.runner.hosting import Compute, Host
from experiments.runner.progress import progress
from experiments.runner.workers import Outcome

MOST_STOPS = 5

Task = TypeVar("Task")
Result = TypeVar("Result")
Batch = tuple[list[Any], Future[tuple[list[Outcome], float]] | None]

# The work in a batch. Handing one out costs Dask some milliseconds, and a local pool far less.
_CLUSTER_SECONDS, _LOCAL_SECONDS = 5.0, 0.2
_MOST_TASKS = 2000  # in a batch


class Key(NamedTuple):
    task: Any
    withdrawn: tuple[str, ...]  # those of its agents that had been


@dataclass
class Journal:
    """What a study has done so far: its finished tasks, and the agents that it has withdrawn.

    It is told of tasks in their order, so that the number of workers cannot change who is withdrawn.
    """

    agents_in: Callable[[Any], Iterable[str]] = lambda task: ()
    most_stops: int = MOST_STOPS  # the tasks in which an agent may hang or crash, before it is withdrawn
    withdrawn: dict[str, str] = field(default_factory=dict)  # with the reasons
    earlier: dict[Key, Outcome] = field(default_factory=dict)  # from an earlier run
    keep: Callable[[Key, Outcome], None] | None = None
    _stops: Counter[str] = field(default_factory=Counter)

    def key(self, task: Any) -> Key:
        if not self.withdrawn:
            return Key(task, ())
        return Key(task, tuple(agent for agent in self.agents_in(task) if agent in self.withdrawn))

    def find(self, task: Any) -> Outcome | None:
        return self.earlier.get(self.key(task)) if self.earlier else None

    def record(self, task: Any, outcome: Outcome) -> None:
        if self.keep and not self.find(task):
            self.keep(self.key(task), outcome)
        for agent in outcome.stopped:
            self._stops[agent] += 1
            if self._stops[agent] == self.most_stops:
                self.withdrawn.setdefault(agent, self.reason)

    @property
    def reason(self) -> str:
        return f"withdrawn after it hung or crashed in {self.most_stops} games"


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    count: int,
    compute: Compute,
    *,
    compiled: bool = False,
    hosted: bool = False,
    share: int = 1,
) -> Iterator[tuple[Task, Result]]:
    """Yield each task with its result, in order, holding only a few batches at a time.

    `share` is the fewest tasks that are worth starting a worker for.
    """
    with Pool(function, count // share, compute, compiled=compiled, hosted=hosted) as pool:
        yield from pool.run(tasks, count, Journal())


@dataclass
class _Job:
    """A function, as each thread that runs its batches holds it."""

    function: Callable[[Any], Any]
    patience: float
    hosted: bool  # its tasks run in hosts
    separate: bool  # which are processes
    token: bytes = field(default_factory=partial(os.urandom, 8))  # tells a cluster's jobs apart
    hosts: dict[int, Host] = field(default_factory=dict)  # by thread

    def run(
        self, tasks: list[Any], withdrawn: Mapping[str, str], limit: float
    ) -> tuple[list[Outcome], float]:
        """The outcomes, and the seconds that each took. It leaves off after `limit` seconds, or a stop."""
        outcomes, began = [], time.perf_counter()
        for task in tasks:
            outcomes.append(
                self._host().run(task, withdrawn) if self.hosted else Outcome(self.function(task), [])
            )
            if time.perf_counter() - began > limit or set(outcomes[-1].stopped) - withdrawn.keys():
                break
        return outcomes, (time.perf_counter() - began) / len(outcomes)

    def _host(self) -> Host:
        if (thread := threading.get_ident()) not in self.hosts:
            self.hosts[thread] = Host(self.function, self.patience, separate=self.separate)
        return self.hosts[thread]

    def close(self) -> None:
        for host in list(self.hosts.values()):
            host.close()


_unpickle_job = lru_cache(maxsize=2)(pickle.loads)


def _run_remotely(job: bytes, *batch: Any) -> Any:
    return _unpickle_job(job).run(*batch)


def _run_here(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(function(*arguments))
    return future


class Pool(ExitStack):
    """Workers for about `count` tasks.

    `compiled` tasks release the GIL, so they share this process. `hosted` ones call users' code.
    """

    def __init__(
        self, function: Callable[[Any], Any], count: int, compute: Compute, *, compiled: bool, hosted: bool
    ) -> None:
        super().__init__()
        self._cores = min(compute.workers or cores(), max(count, 1))
        self._cluster, self._cost, self._left = None, 0.0, 0  # a task's seconds; the tasks not handed out
        self._submit: Callable[..., Future[Any]]
        if compute.scheduler:
            from experiments.runner.cluster import Cluster

            sent = cloudpickle.dumps(_Job(function, compute.patience, hosted, separate=True))
            self._cluster = self.enter_context(Cluster(compute.scheduler))
            self._submit, self._seconds = partial(self._cluster.submit, _run_remotely, sent), _CLUSTER_SECONDS
            return
        separate = compute.workers != 1 if hosted else self._cores > 1 and not compiled
        job = _Job(function, compute.patience, hosted or separate, separate)
        self._submit, self._seconds = partial(_run_here, job.run), 0.0
        self.callback(job.close)
        if self._cores > 1:
            threads = ThreadPoolExecutor(self._cores)
            self._submit, self._seconds = lambda *batch: threads.submit(job.run, *batch), _LOCAL_SECONDS
            self.callback(threads.shutdown)
            self.callback(job.close)  # first, so that no thread has a task to finish
            self.callback(threads.shutdown, wait=False, cancel_futures=True)

    @property
    def _workers(self) -> int:
        return max(self._cluster.cores, 1) if self._cluster else self._cores

    def run(
        self, tasks: Iterable[Any], count: int, journal: Journal
    ) -> Generator[tuple[Any, Any], None, None]:
        """Each task with its result, in order. Those that the journal holds are not run again."""
        pending: deque[Batch] = deque()
        batches, self._left = self._hand_out(tasks, journal), count
        with progress(count) as advance:
            while True:
                window = self._workers * (3 if self._cost else 1) if self._seconds else 1
                pending.extend(islice(batches, max(0, window - len(pending))))
                if not pending:
                    return
                listed, future = pending.popleft()
                rest, outcomes, withdrawn = deque(listed), self._take(future), len(journal.withdrawn)
                while rest and len(journal.withdrawn) == withdrawn:
                    if not (outcome := journal.find(rest[0]) or next(outcomes, None)):
                        break
                    journal.record(rest[0], outcome)
                    advance()
                    yield rest.popleft(), outcome.result
                while pending and len(journal.withdrawn) > withdrawn:  # they went out without knowing
                    listed, future = pending.popleft()
                    rest += listed
                    if future:
                        future.cancel()
                self._left += len(rest)
                pending.extendleft(reversed(list(self._hand_out(rest, journal))))

    def _hand_out(self, tasks: Iterable[Any], journal: Journal) -> Iterator[Batch]:
        source = iter(tasks)
        while True:
            size, listed, unfinished = self._batch_size(), [], []
            for task in islice(source, _MOST_TASKS):
                listed.append(task)
                if not journal.find(task):
                    unfinished.append(task)
                    if len(unfinished) == size:
                        break
            if not listed:
                return
            self._left -= len(listed)
            terms = dict(journal.withdrawn), 3 * self._seconds
            yield listed, self._submit(unfinished, *terms) if unfinished else None

    def _batch_size(self) -> int:
        """By the tasks' measured cost, and smaller towards the end, so that the workers finish together.

        That is guided self-scheduling (Polychronopoulos and Kuck, 1987).
        """
        if not self._cost:
            return 1
        full = self._seconds / self._cost
        return max(1, int(min(full, max(self._left / (2 * self._workers), full / 16))))

    def _take(self, future: Future[Any] | None) -> Iterator[Outcome]:
        if future is None:
            return iter(())
        outcomes, self._cost = self._cluster.result(future) if self._cluster else future.result()
        return iter(outcomes)


def cores() -> int:
    from loky import cpu_count  # it knows a container's limits

    return int(cpu_count())
