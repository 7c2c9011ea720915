"""Where a hosted function runs: a process, which can be killed, or a thread of the caller's process."""

import ctypes
import gc
import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from enum import Enum, auto
from functools import partial
from typing import IO, Any, NamedTuple

import cloudpickle

from experiments.runner.settings import borrowed_settings
from experiments.runner.watchdog import CALL, HEARTBEAT_BYTES, Watch, current_watch, new_heartbeat
from model.errors import InputError

_IDLE_SECONDS = 30  # then a process ends by itself, since a cluster's client may be gone
_GRACE_SECONDS = 2  # for a process to end cleanly, so that the user's files are flushed
_START = "import sys; sys.path[:] = sys.argv[2:]; import experiments.runner.workers as w; w.main(sys.argv[1])"


class Outcome(NamedTuple):
    result: Any
    stopped: list[str]  # the agents that hung or crashed in the task, or were withdrawn from it


class Reply(Enum):
    """The kinds of message from a worker. Each comes with its content."""

    OUTCOME = auto()
    ERROR = auto()  # the exception that the task raised
    CALLBACK = auto()  # a callback's number and arguments; the worker waits for what it returns
    WARNING = auto()
    ENDED = auto()  # the process is gone


def run_watched(function: Callable[[], Any], watch: Watch) -> Outcome:
    """Run one task, whose guards report to this watch."""
    watch.heartbeat[CALL] = 0
    context = copy_context()
    context.run(current_watch.set, watch)
    result = context.run(function)
    return Outcome(result, sorted(watch.stopped))


def _serve(
    receive: Callable[..., Any],
    send: Callable[[Any], None],
    heartbeat: memoryview,
    run: Callable[..., Outcome] = run_watched,
) -> None:
    """Take a function and its number of callbacks, and then its tasks, until None comes."""

    def call_back(callback: int, *arguments: Any) -> Any:
        send((Reply.CALLBACK, (callback, arguments)))
        return receive()

    function, callbacks = receive()
    proxies = [partial(call_back, callback) for callback in range(callbacks)]
    while request := receive(_IDLE_SECONDS):
        task, stops = request
        try:
            outcome = run(partial(function, task, *proxies), Watch(heartbeat, stops))
            send((Reply.OUTCOME, outcome))
        except BaseException as error:
            cause = error.__cause__ if isinstance(error, InputError) else error
            if cause:
                error.add_note("".join(traceback.format_exception(cause)))  # pickling drops tracebacks
            send((Reply.ERROR, error))


class _Stop(BaseException):
    """Raised inside a hung thread; not an Exception, so that the user's handlers let it pass."""


class WorkerThread:
    ending = None  # it cannot end without the caller

    def __init__(self) -> None:
        requests = queue.SimpleQueue[Any]()
        replies = queue.SimpleQueue[Any]()
        self.heartbeat = new_heartbeat()
        self.send = requests.put
        self.receive = replies.get
        arguments = (lambda timeout=None: requests.get(), replies.put, self.heartbeat)
        self._thread = threading.Thread(target=_serve, args=arguments, daemon=True)
        self._thread.start()

    def close(self, *, busy: bool) -> None:
        """A thread that is busy in Python stops; one that is blocked is left, and stops if it wakes."""
        if busy:
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Stop))
        self.send(None)


class WorkerProcess:
    """Not `multiprocessing`'s, which a Dask worker may not start, and which reruns the user's script."""

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as shared:
            shared.write(bytes(HEARTBEAT_BYTES))
            shared.flush()
            place = f"pursuit-{os.urandom(8).hex()}" if sys.platform == "win32" else str(shared.fileno())
            self.heartbeat = _map_heartbeat(place)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, place, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=() if sys.platform == "win32" else (shared.fileno(),),
                env={"PYTHONHASHSEED": "0", **os.environ},  # or sets of text would differ in order
                start_new_session=True,  # Ctrl-C is the caller's to handle
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self._replies = queue.SimpleQueue[bytes]()
        threading.Thread(target=_listen, args=(self._process.stdout, self._replies), daemon=True).start()

    def send(self, message: Any) -> None:
        with suppress(OSError):  # it has died, which `receive` will tell
            _write(self._process.stdin, message)

    def receive(self, timeout: float) -> Any:
        reply = self._replies.get(timeout=timeout)
        return pickle.loads(reply) if reply else (Reply.ENDED, None)

    @property
    def ending(self) -> str | None:
        """How the process ended, if it has."""
        if (status := self._process.poll()) is None:
            return None
        return f"status {status}" if status >= 0 else signal.strsignal(-status)

    def close(self, *, busy: bool) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            if not busy:
                self._process.stdin.close()  # type: ignore[union-attr]
                self._process.wait(_GRACE_SECONDS)
        with suppress(OSError, AttributeError):  # with any that it started, where the system can
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]


def main(place: str) -> None:
    """The life of a worker process. It ends with its parent, whose end closes its input."""
    if sys.platform == "linux":  # even inside a call that never releases the GIL
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
    incoming = open(os.dup(0), "rb")  # noqa: SIM115
    outgoing = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a user's code prints must not land among the replies
    sys.stdout = sys.stderr
    requests = queue.SimpleQueue[bytes]()

    def listen() -> None:
        _listen(incoming, requests)
        time.sleep(_GRACE_SECONDS)
        os._exit(0)

    def receive(timeout: float | None = None) -> Any:
        request = requests.get(timeout=timeout)
        return pickle.loads(request) if request else sys.exit()

    threading.Thread(target=listen, daemon=True).start()
    warnings.showwarning = lambda message, *_: _write(outgoing, (Reply.WARNING, str(message)))  # type: ignore[assignment]
    gc.set_threshold(100_000)  # as in the command's `main`
    with suppress(queue.Empty, BrokenPipeError):
        _serve(receive, partial(_write, outgoing), _map_heartbeat(place), borrowed_settings()(run_watched))


def _map_heartbeat(place: str) -> memoryview:
    if sys.platform == "win32":
        return memoryview(mmap.mmap(-1, HEARTBEAT_BYTES, tagname=place)).cast("q")
    return memoryview(mmap.mmap(int(place), HEARTBEAT_BYTES)).cast("q")


def _write(stream: Any, message: Any) -> None:
    pickle.dump(cloudpickle.dumps(message), stream)
    stream.flush()


def _listen(stream: IO[bytes], messages: "queue.SimpleQueue[bytes]") -> None:
    """Queue each message, still pickled, and an empty one at the end."""
    with stream, suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(stream))
    messages.put(b"")
