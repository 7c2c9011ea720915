"""Running many independent tasks: on one core, on all of them, or on a Dask cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from experiments.runner.folders import RunFolder
from experiments.runner.progress import progress
from model.errors import InputError, check_count

Task = TypeVar("Task")
Result = TypeVar("Result")

_RESTARTS = 3


@dataclass(frozen=True)
class Compute:
    """Where tasks run. It never changes their results."""

    workers: int | None = None  # default: every core
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_count("--workers", self.workers, 1, 1024)


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    count: int,
    compute: Compute,
    *,
    compiled: bool,
    folder: RunFolder | None = None,
) -> Iterator[tuple[Task, Result]]:
    """Yield each task with its result, in order, holding only a few at a time.

    Compiled tasks release the GIL, so they share this process; others get a process for each core.
    With a `folder`, results must be plain JSON values, and tasks that its journal holds are not run again.
    """
    finished = folder.finished_tasks() if folder else {}
    waiting: deque[tuple[int, Task]] = deque()
    with _Pool(function, compute, count - len(finished), compiled) as pool, progress(count) as advance:

        def oldest() -> tuple[Task, Result]:
            index, task = waiting.popleft()
            if index in finished:
                result = finished.pop(index)
            else:
                result = pool.take(index)
                if folder:
                    folder.record(index, result)
            advance()
            return task, result

        for index, task in enumerate(tasks):
            waiting.append((index, task))
            if index not in finished:
                pool.submit(index, task)
            if len(waiting) >= pool.window:
                yield oldest()
        while waiting:
            yield oldest()


def with_progress(items: Sequence[Task]) -> Iterator[Task]:
    """The progress bar of `run_tasks`, for a loop that must run here and in order."""
    with progress(len(items)) as advance:
        for item in items:
            yield item
            advance()


class _Pool(ExitStack):
    """An executor that outlives its workers: what a killed one held is run again."""

    def __init__(self, function: Callable[[Any], Any], compute: Compute, count: int, compiled: bool) -> None:
        super().__init__()
        self._function = function
        self._pending: dict[int, tuple[Any, Future[Any]]] = {}
        workers = min(compute.workers or _cores(), max(count, 1))
        self._start: Callable[[], Any]
        self._cluster_faults: tuple[type[BaseException], ...] = ()
        if compute.scheduler:
            from distributed import KilledWorker

            self._cluster_faults = KilledWorker, CancelledError
            client = self.enter_context(_connect(compute.scheduler))
            workers = max(sum(client.nthreads().values()), 8)
            self._start = lambda: client.get_executor(pure=False)
        elif workers == 1:
            self._start = _InPlace
        elif compiled:
            self._start = lambda: self._threads(workers)
        else:
            self._start = lambda: self._processes(workers)
        self._executor = self._start()
        self.window = 1 if self._start is _InPlace else 8 * workers

    def _threads(self, workers: int) -> ThreadPoolExecutor:
        executor = ThreadPoolExecutor(workers)
        self.callback(executor.shutdown, cancel_futures=True)
        return executor

    def _processes(self, workers: int) -> Any:
        # loky sends classes from scripts and notebooks by value, and needs no __main__ guard.
        from loky import ProcessPoolExecutor

        executor = ProcessPoolExecutor(workers, initializer=_print_to_stderr)
        self.callback(executor.shutdown, kill_workers=True)
        return executor

    def submit(self, index: int, task: Any) -> None:
        try:
            future = self._executor.submit(self._function, task)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        self._pending[index] = task, future

    def take(self, index: int) -> Any:
        for _ in range(_RESTARTS):
            try:
                result = self._pending[index][1].result()
            except BrokenExecutor:
                self._executor = self._start()
                for lost, (task, future) in list(self._pending.items()):
                    if future.exception():
                        self.submit(lost, task)
            except self._cluster_faults as error:
                raise InputError(
                    f"the cluster gave up on a task ({type(error).__name__}); a run with --out can resume"
                ) from None
            else:
                del self._pending[index]
                return result
        raise InputError(
            f"workers died {_RESTARTS} times on one task; does its code exit or run out of memory?"
        )


class _InPlace:
    """The executor of a single worker: this thread."""

    def submit(self, function: Callable[[Any], Any], task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(task))
        return future


def _print_to_stderr() -> None:
    """What a user's code prints must not land in the middle of our JSON."""
    sys.stdout = sys.stderr


def _cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}") from None
