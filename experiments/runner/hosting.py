"""Running tasks that call users' code, and outliving that code's hangs and crashes."""

import math
import queue
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypedDict, TypeVar

from experiments.runner.plugins import Plugin
from experiments.runner.seeding import borrowed_generators
from experiments.runner.watchdog import CALLS, LOADING, PATIENCE, RUNNING, Stops, Watch, signature
from experiments.runner.workers import ASK, DONE, ENDED, RAISED, WARN, WorkerProcess, WorkerThread, perform
from model.errors import InputError, check_count

Result = TypeVar("Result")

_MOST_DEATHS = 3


class HostOptions(TypedDict, total=False):
    """The keywords of every call that runs a user's code."""

    workers: int | None  # cores; with 1, users' code runs in the caller's process
    patience: float  # the seconds that one call to a user's code may take


@dataclass(frozen=True)
class Compute:
    """Where tasks run, and how many seconds one call to a user's code may take."""

    workers: int | None = None  # default: every core. With 1, in the caller's process.
    scheduler: str | None = None
    patience: float = PATIENCE

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_count("--workers", self.workers, 1, 1024)
        if not (isinstance(self.patience, Real) and self.patience > 0):
            raise InputError(f"--patience must be a positive number of seconds, not {self.patience!r}")

    def beside(self, plugins: Sequence[Plugin | None]) -> "Compute":
        """Outside a study, a class passed in Python plays where it lives, unless told not to."""
        stays = any(plugins) and all(plugin.given for plugin in plugins if plugin) and self.workers is None
        return Compute(1, self.scheduler, self.patience) if stays else self


def split_compute(
    options: Mapping[str, Any], known: type, scheduler: str | None = None
) -> tuple[Compute, dict[str, Any]]:
    """From a call's keywords, which the TypedDict `known` lists: where to run, and the others."""
    check_keywords(options, known)
    others = {"workers": None, "scheduler": scheduler, "patience": PATIENCE, **options}
    return Compute(others.pop("workers"), others.pop("scheduler"), others.pop("patience")), others


def check_keywords(options: Mapping[str, Any], known: type) -> None:
    for keyword in sorted(options.keys() - known.__annotations__):
        meant = get_close_matches(keyword, known.__annotations__, 1)
        raise InputError(f"unknown option {keyword}" + (f"; did you mean {meant[0]}?" if meant else ""))


class Outcome(NamedTuple):
    result: Any
    stopped: list[str]  # the agents that hung or crashed in the task, or were withdrawn from it


class _Lost(Exception):
    """The worker died, or hung."""


class Host:
    """Calls `function(task, *callbacks)` in a worker. The callbacks run back in the caller."""

    def __init__(
        self,
        function: Callable[..., Any],
        patience: float,
        *,
        separate: bool,
        callbacks: Sequence[Callable[..., Any]] = (),
    ) -> None:
        self._function, self._callbacks = function, callbacks
        self._patience, self._separate = patience, separate
        self._worker: WorkerProcess | WorkerThread | None = None
        self._busy = self._closed = False

    def run(self, task: Any, withdrawn: Mapping[str, str]) -> Outcome:
        """The `withdrawn` agents are stopped at their first call, each for the reason given."""
        stops: Stops = {signature(agent): (0, reason) for agent, reason in withdrawn.items()}
        with nullcontext() if self._separate else _as_guest():
            if not self._separate and self._patience == math.inf:
                return Outcome(*perform(partial(self._function, task, *self._callbacks), Watch(stops=stops)))
            answers: list[Any] = []  # the callbacks', which a second attempt is given again
            deaths = 0
            while not self._closed:
                worker = self._worker or self._start()
                try:
                    return self._attempt(worker, (task, stops), answers)
                except _Lost as lost:
                    calls, agent = worker.pulse[CALLS], abs(worker.pulse[RUNNING])
                    self._dismiss(busy=bool(lost.args))
                    deaths += not lost.args
                    if agent and (lost.args or deaths > 1):  # one death may be the system's doing
                        stops[agent] = calls, str(lost) or f"ended its process ({worker.ending})"
                        deaths = 0
                    elif deaths == _MOST_DEATHS:
                        raise InputError(
                            f"workers died {deaths} times on one task ({worker.ending}); is memory short?"
                        ) from None
        raise CancelledError

    def _start(self) -> WorkerProcess | WorkerThread:
        try:
            self._worker = WorkerProcess() if self._separate else WorkerThread()
        except OSError as error:
            raise InputError(f"a worker cannot be started: {error.strerror}") from None
        self._worker.send((self._function, len(self._callbacks)))
        return self._worker

    def _attempt(self, worker: WorkerProcess | WorkerThread, request: Any, answers: list[Any]) -> Outcome:
        self._busy, asked = True, 0
        worker.send(request)
        while True:
            kind, content = self._await(worker)
            if kind == WARN:
                warnings.warn(content, stacklevel=2)
            elif kind == ASK:
                if asked == len(answers):
                    answers.append(self._callbacks[content[0]](*content[1]))
                worker.send(answers[asked])
                asked += 1
            elif kind == ENDED:
                raise _Lost
            elif kind in (DONE, RAISED):
                self._busy = False
                if kind == RAISED:
                    raise content
                return Outcome(*content)

    def _await(self, worker: WorkerProcess | WorkerThread) -> tuple[int, Any]:
        """The next reply. It counts ticks and not the clock, so that a suspended run does not seem hung."""
        tick, seen, waited = min(self._patience / 4, 0.25), None, 0.0
        while not self._closed:
            try:
                return worker.receive(timeout=tick)  # type: ignore[no-any-return]
            except queue.Empty:
                now = worker.pulse.tolist()
                seen, waited = now, waited + tick if now == seen else 0
                limit = self._patience * (LOADING if now[RUNNING] < 0 else 1)
                if worker.ending:
                    raise _Lost from None
                if now[RUNNING] and waited >= limit:
                    raise _Lost(f"gave no answer within {limit:g} s") from None
        raise CancelledError

    def _dismiss(self, *, busy: bool) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close(busy=busy)

    def close(self) -> None:
        """Any thread may call it."""
        self._closed = True
        self._dismiss(busy=self._busy)


@contextmanager
def _as_guest() -> Iterator[None]:
    """In the caller's process, a user's code keeps off its random sequences and its standard output."""
    with borrowed_generators(), redirect_stdout(sys.stderr):
        yield


def hosted(
    function: Callable[..., Result],
    plugins: Sequence[Plugin | None],
    compute: Compute,
    *callbacks: Callable[..., Any],
) -> Result:
    """`function(*callbacks)`, for one game or other single task, in a host if a user's code takes part."""
    if not any(plugins):
        return function(*callbacks)
    separate = compute.beside(plugins).workers != 1
    at_home = [partial(_printing_to, sys.stdout, callback) for callback in callbacks]
    host = Host(
        lambda _, *proxies: function(*proxies), compute.patience, separate=separate, callbacks=at_home
    )
    with closing(host):
        return host.run(None, {}).result  # type: ignore[no-any-return]


def _printing_to(stream: Any, callback: Callable[..., Any], *arguments: Any) -> Any:
    with redirect_stdout(stream):
        return callback(*arguments)
