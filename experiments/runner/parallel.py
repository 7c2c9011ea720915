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
from experiments.runner.workers import Outcome
from model.support.terminal import progress

MOST_STOPS = 5

Task = TypeVar("Task")
Result = TypeVar("Result")

# The work in a batch. Handing one out costs Dask some milliseconds, and a local pool far less.
_CLUSTER_SECONDS = 5.0
_LOCAL_SECONDS = 0.2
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
        outcomes = []
        began = time.perf_counter()
        for task in tasks:
            outcome = self._host().run(task, withdrawn) if self.hosted else Outcome(self.function(task), [])
            outcomes.append(outcome)
            if time.perf_counter() - began > limit or set(outcome.stopped) - withdrawn.keys():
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


class _Batch(NamedTuple):
    tasks: list[Any]
    future: Future[tuple[list[Outcome], float]] | None  # of those tasks that the journal lacks, if any


class Pool(ExitStack):
    """Workers for about `count` tasks.

    `compiled` tasks release the GIL, so they share this process. `hosted` ones call users' code.
    """

    def __init__(
        self, function: Callable[[Any], Any], count: int, compute: Compute, *, compiled: bool, hosted: bool
    ) -> None:
        super().__init__()
        self._cores = min(compute.workers or cores(), max(count, 1))
        self._cluster = None
        self._task_seconds = 0.0  # as last measured
        self._left = 0  # the tasks not yet handed out
        self._submit: Callable[..., Future[Any]]
        if compute.scheduler:
            from experiments.runner.cluster import Cluster

            sent = cloudpickle.dumps(_Job(function, compute.patience, hosted, separate=True))
            self._cluster = self.enter_context(Cluster(compute.scheduler))
            self._submit = partial(self._cluster.submit, _run_remotely, sent)
            self._batch_seconds = _CLUSTER_SECONDS
            return
        separate = compute.workers != 1 if hosted else self._cores > 1 and not compiled
        job = _Job(function, compute.patience, hosted or separate, separate)
        self.callback(job.close)
        if self._cores == 1:
            self._submit = partial(_run_here, job.run)
            self._batch_seconds = 0.0
            return
        threads = ThreadPoolExecutor(self._cores)
        self._submit = lambda *batch: threads.submit(job.run, *batch)
        self._batch_seconds = _LOCAL_SECONDS
        # These run last to first: drop the waiting batches, end the running ones, and wait for the threads.
        self.callback(threads.shutdown)
        self.callback(job.close)
        self.callback(threads.shutdown, wait=False, cancel_futures=True)

    @property
    def _workers(self) -> int:
        return max(self._cluster.cores, 1) if self._cluster else self._cores

    @property
    def _most_pending(self) -> int:
        """Enough batches that no worker waits; fewer until a task's cost is known."""
        if not self._batch_seconds:
            return 1
        return self._workers * (3 if self._task_seconds else 1)

    def run(
        self, tasks: Iterable[Any], count: int, journal: Journal
    ) -> Generator[tuple[Any, Any], None, None]:
        """Each task with its result, in order. Those that the journal holds are not run again."""
        self._left = count
        batches = self._hand_out(tasks, journal)  # lazy: a batch goes to a worker when it is taken from here
        pending: deque[_Batch] = deque()  # with the workers, in the order of their tasks
        with progress(count) as advance:
            self._top_up(pending, batches)
            while pending:
                batch = pending.popleft()
                undone = deque(batch.tasks)
                withdrawals = len(journal.withdrawn)
                for outcome in self._outcomes(batch, journal):
                    task = undone.popleft()
                    journal.record(task, outcome)
                    advance()
                    yield task, outcome.result
                    if len(journal.withdrawn) > withdrawals:
                        undone += _recall(pending)  # every later task went out with that agent still in it
                        break
                self._hand_out_again(undone, pending, journal)
                self._top_up(pending, batches)

    def _top_up(self, pending: deque[_Batch], batches: Iterator[_Batch]) -> None:
        wanted = max(0, self._most_pending - len(pending))
        pending.extend(islice(batches, wanted))

    def _outcomes(self, batch: _Batch, journal: Journal) -> Iterator[Outcome]:
        """Of its tasks in order, from the journal or else from the worker, as far as the worker got."""
        from_worker = self._wait_for(batch)
        for task in batch.tasks:
            outcome = journal.find(task) or next(from_worker, None)
            if outcome is None:
                return
            yield outcome

    def _hand_out_again(self, undone: deque[Any], pending: deque[_Batch], journal: Journal) -> None:
        """These tasks come before all that are pending, so their batches go to the front."""
        self._left += len(undone)
        batches = list(self._hand_out(undone, journal))
        pending.extendleft(reversed(batches))

    def _hand_out(self, tasks: Iterable[Any], journal: Journal) -> Iterator[_Batch]:
        source = iter(tasks)
        while True:
            size = self._batch_size()
            listed = []
            unfinished = []
            for task in islice(source, _MOST_TASKS):
                listed.append(task)
                if not journal.find(task):
                    unfinished.append(task)
                    if len(unfinished) == size:
                        break
            if not listed:
                return
            self._left -= len(listed)
            limit = 3 * self._batch_seconds
            yield _Batch(
                listed, self._submit(unfinished, dict(journal.withdrawn), limit) if unfinished else None
            )

    def _batch_size(self) -> int:
        """By the tasks' measured cost, and smaller towards the end, so that the workers finish together.

        That is guided self-scheduling (Polychronopoulos and Kuck, 1987).
        """
        if not self._task_seconds:
            return 1
        full = self._batch_seconds / self._task_seconds
        return max(1, int(min(full, max(self._left / (2 * self._workers), full / 16))))

    def _wait_for(self, batch: _Batch) -> Iterator[Outcome]:
        if batch.future is None:
            return iter(())
        finished = self._cluster.result(batch.future) if self._cluster else batch.future.result()
        outcomes, self._task_seconds = finished
        return iter(outcomes)


def _recall(pending: deque[_Batch]) -> list[Any]:
    """Cancel these batches, and return their tasks."""
    tasks = []
    while pending:
        batch = pending.popleft()
        tasks += batch.tasks
        if batch.future:
            batch.future.cancel()
    return tasks


def cores() -> int:
    from loky import cpu_count  # it knows a container's limits

    return int(cpu_count())
