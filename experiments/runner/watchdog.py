"""Stopping a user's code that hangs."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from numbers import Real
from typing import TypeVar

from model.errors import InputError

Result = TypeVar("Result")

PATIENCE = 10.0


def check_patience(seconds: float) -> float:
    if not (isinstance(seconds, Real) and seconds > 0):
        raise InputError(f"--patience must be a positive number of seconds, not {seconds!r}")
    return float(seconds)


class Hung(Exception):
    """The watched work showed no sign of life for too long."""


class _Stop(BaseException):
    """Raised inside the hung thread; not an Exception, so that the user's handlers let it pass."""


class Pulse:
    """The work adds one to `beats` before each call into a user's code."""

    __slots__ = ("beats",)

    def __init__(self) -> None:
        self.beats = 0


def watch(work: Callable[[], Result], pulse: Pulse, patience: float = PATIENCE) -> Result:
    """Return `work()`, or raise Hung once `pulse` has stood still for `patience` seconds.

    The work runs on a thread of its own, so this serves in the main process, a pool and a cluster alike.
    A thread that is busy in Python is stopped; one that is blocked is left behind, and stops if it wakes.
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    beats, since = pulse.beats, time.monotonic()
    try:
        while not outcome.done():
            thread.join(min(patience / 4, 1.0))
            if pulse.beats != beats:
                beats, since = pulse.beats, time.monotonic()
            elif time.monotonic() - since > patience and not outcome.done():
                raise Hung(f"gave no answer within {patience:g} s")
        return outcome.result()
    finally:
        if not outcome.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Stop)
            )
