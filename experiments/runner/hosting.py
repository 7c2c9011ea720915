"""Running tasks that call users' code, and outliving that code's hangs and crashes.

A `Host` sends each task to a worker, and watches the worker's heartbeat while it waits. If the worker hangs
or dies, the heartbeat says in which call to which agent. The host then starts a new worker, and sends the
task again with an order to stop that agent at that call (see `watchdog`).
"""

import math
import queue
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from experiments.runner.options import PATIENCE, ClusterOptions
from experiments.runner.plugins import Plugin
from experiments.runner.seeding import borrowed_generators
from experiments.runner.settings import borrowed_settings
from experiments.runner.watchdog import AGENT, CALL, IS_LOADING, LOADING, Stop, Watch, agent_id
from experiments.runner.workers import Outcome, Reply, WorkerProcess, WorkerThread, run_watched
from model.errors import InputError
from model.support.options import checked, only

Result = TypeVar("Result")

Worker = WorkerProcess | WorkerThread

_MOST_DEATHS = 3  # of workers on one task, with no agent to blame
_LONGEST_POLL = 0.25  # seconds between looks at a heartbeat


@dataclass(frozen=True)
class Compute:
    """Where tasks run, as `ClusterOptions` describes it."""

    workers: int | None = None
    scheduler: str | None = None
    patience: float = PATIENCE

    def __post_init__(self) -> None:
        checked(vars(self), ClusterOptions)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Compute":
        """From all of a call's keywords."""
        return cls(**checked(only(options, ClusterOptions), ClusterOptions))

    def beside(self, plugins: Sequence[Plugin | None]) -> "Compute":
        """Outside a study, a class passed in Python plays where it lives, unless told not to."""
        stays = any(plugins) and all(plugin.given for plugin in plugins if plugin) and self.workers is None
        return replace(self, workers=1) if stays else self


class _Hung(Exception):
    """One call to an agent has outlasted the patience."""


class _Died(Exception):
    """The worker's process has ended."""


class Host:
    """Calls `function(task, *callbacks)` in a worker. The callbacks run back in the caller.

    The worker is a `separate` process, or else a thread of the caller's.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        patience: float,
        *,
        separate: bool,
        callbacks: Sequence[Callable[..., Any]] = (),
    ) -> None:
        self._function = function
        self._callbacks = callbacks
        self._patience = patience
        self._separate = separate
        self._worker: Worker | None = None
        self._busy = False
        self._closed = False

    def run(self, task: Any, withdrawn: Mapping[str, str]) -> Outcome:
        """The `withdrawn` agents are stopped at their first call, each for the reason given."""
        stops = {agent_id(agent): Stop(0, reason) for agent, reason in withdrawn.items()}
        if self._separate or self._patience < math.inf:
            return self._run_in_worker(task, stops)
        with _as_guest():  # in the caller's own thread, where any debugger works
            return run_watched(partial(self._function, task, *self._callbacks), Watch(stops=stops))

    def close(self) -> None:
        """Any thread may call it."""
        self._closed = True
        self._dismiss_worker()

    def _run_in_worker(self, task: Any, stops: dict[int, Stop]) -> Outcome:
        """Attempt the task until it finishes, adding a stop for each agent that hangs or crashes."""
        answers: list[Any] = []
        deaths = 0
        while not self._closed:
            worker = self._worker or self._start_worker()
            try:
                with nullcontext() if self._separate else _as_guest():
                    return self._attempt(worker, (task, stops), answers)
            except (_Hung, _Died) as failure:
                call = worker.heartbeat[CALL]
                agent = worker.heartbeat[AGENT]
                self._dismiss_worker()
                if isinstance(failure, _Hung):
                    stops[agent] = Stop(call, str(failure))
                    continue
            deaths += 1
            if agent and deaths > 1:  # one death may be the system's doing
                stops[agent] = Stop(call, f"ended its process ({worker.ending})")
                deaths = 0
            elif deaths == _MOST_DEATHS:
                raise InputError(
                    f"workers died {deaths} times on one task ({worker.ending}); is memory short?"
                )
        raise CancelledError

    def _start_worker(self) -> Worker:
        try:
            self._worker = worker = WorkerProcess() if self._separate else WorkerThread()
        except OSError as error:
            raise InputError(f"a worker cannot be started: {error.strerror}") from None
        worker.send((self._function, len(self._callbacks)))
        return worker

    def _dismiss_worker(self) -> None:
        worker = self._worker
        self._worker = None
        if worker:
            worker.close(busy=self._busy)

    def _attempt(self, worker: Worker, request: Any, answers: list[Any]) -> Outcome:
        """`answers` holds what the callbacks have returned so far.

        A later attempt is given those again, so that a person is not asked or shown anything twice.
        """
        self._busy = True
        worker.send(request)
        callbacks_made = 0
        while True:
            kind, content = self._next_reply(worker)
            match kind:
                case Reply.OUTCOME:
                    self._busy = False
                    return content
                case Reply.ERROR:
                    self._busy = False
                    raise content
                case Reply.ENDED:
                    self._busy = False
                    raise _Died
                case Reply.WARNING:
                    warnings.warn(content, stacklevel=2)
                case Reply.CALLBACK:
                    number, arguments = content
                    if callbacks_made == len(answers):
                        answers.append(self._callbacks[number](*arguments))
                    worker.send(answers[callbacks_made])
                    callbacks_made += 1

    def _next_reply(self, worker: Worker) -> tuple[Reply, Any]:
        """Time is counted in polls, and not by the clock, so that a suspended run does not seem hung."""
        poll = min(self._patience / 4, _LONGEST_POLL)
        previous = None
        unchanged_seconds = 0.0
        while not self._closed:
            with suppress(queue.Empty):
                return worker.receive(timeout=poll)
            if worker.ending:
                return Reply.ENDED, None
            heartbeat = worker.heartbeat.tolist()
            unchanged_seconds = unchanged_seconds + poll if heartbeat == previous else 0
            previous = heartbeat
            limit = self._patience * (LOADING if heartbeat[IS_LOADING] else 1)
            if heartbeat[AGENT] and unchanged_seconds >= limit:
                raise _Hung(f"gave no answer within {limit:g} s")
        raise CancelledError


@contextmanager
def _as_guest() -> Iterator[None]:
    """A user's code leaves the caller its random sequences, its settings and its standard output."""
    with borrowed_generators(), borrowed_settings(), redirect_stdout(sys.stderr):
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
    host = Host(
        lambda _, *proxies: function(*proxies),
        compute.patience,
        separate=compute.beside(plugins).workers != 1,
        callbacks=[partial(_printing_to, sys.stdout, callback) for callback in callbacks],
    )
    with closing(host):
        return host.run(None, {}).result


def _printing_to(stream: Any, callback: Callable[..., Any], *arguments: Any) -> Any:
    """A callback is the caller's own code, so what it prints is not sent to standard error."""
    with redirect_stdout(stream):
        return callback(*arguments)
