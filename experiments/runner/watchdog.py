"""Calling a user's code so that whatever goes wrong in it is laid at the right door.

A hang or a crash cannot be caught where it happens. So each call first signs a pulse, which a host
reads from outside. The host then runs the task again, and that call raises `Stopped` instead of running.
A world thus handles every fault as an exception.
"""

import math
import os
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from model.errors import InputError

PATIENCE = 10.0
LOADING = 6  # times the patience that loading a file gets, since it may import large libraries

# The places in a pulse: the task's calls so far, and the signature of the agent that is running, which
# is 0 while our own code runs, and negative while the agent loads.
CALLS, RUNNING = range(2)
PULSE_BYTES = 16

Stops = dict[int, tuple[int, str]]  # by an agent's signature: the first call that it is not to get, and why


class AgentFault(InputError):
    """A user's code raised an exception."""


class Stopped(AgentFault):
    """A user's code hung, or ended its process."""


@dataclass
class Watch:
    """The state of one task's calls."""

    pulse: memoryview = field(default_factory=lambda: memoryview(bytearray(PULSE_BYTES)).cast("q"))
    stops: Stops = field(default_factory=dict)
    stopped: set[str] = field(default_factory=set)  # the agents for which `Stopped` has been raised


current_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


def signature(agent: str) -> int:
    return 1 + zlib.crc32(agent.encode(errors="replace"))


def guard(agent: str, *, loading: bool = False) -> Callable[..., Any]:
    """A function `call(function, *arguments)`, through which this task is to reach the agent's code."""
    watch, own = current_watch.get() or Watch(), signature(agent)
    pulse, running = watch.pulse, -own if loading else own
    stop_at, reason = watch.stops.get(own, (math.inf, ""))
    preface = f"{agent} failed to load: " if loading else ""

    def call(function: Callable[..., Any], *arguments: Any) -> Any:
        pulse[CALLS] = calls = pulse[CALLS] + 1
        if calls >= stop_at:
            watch.stopped.add(agent)
            raise Stopped(preface + reason if stop_at else reason)
        outer, pulse[RUNNING] = pulse[RUNNING], running
        try:
            return function(*arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise AgentFault(preface + describe_failure(error)) from error
        finally:
            pulse[RUNNING] = outer

    return call


@contextmanager
def unwatched() -> Iterator[None]:
    """For slow work of our own that a user's code asks for: it does not count against the patience."""
    pulse = (current_watch.get() or Watch()).pulse
    outer, pulse[RUNNING] = pulse[RUNNING], 0
    try:
        yield
    finally:
        pulse[RUNNING] = outer


def blame(error: Exception, message: str) -> InputError:
    """The same kind of fault in other words. Raise it `from error.__cause__`."""
    return (Stopped if isinstance(error, Stopped) else AgentFault)(message)


def describe_failure(error: BaseException) -> str:
    """One line on an exception in a user's code, with the last line of theirs that it passed through."""
    root = Path(__file__).parents[2]
    ours = (f"{root / package}{os.sep}" for package in ("model", "inference", "agents", "experiments"))
    libraries = (*ours, sys.prefix, sys.base_prefix, "<")
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(libraries)]
    place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"
