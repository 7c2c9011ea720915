"""Calling a user's code so that whatever goes wrong in it is laid at the right door.

A hang or a crash cannot be caught where it happens. So each call is first noted in a heartbeat, which the
host reads from outside. The host then runs the task again, and that call raises `Stopped` instead of running.
A world thus handles every fault as an exception.
"""

import math
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from experiments.runner.settings import ProcessSettings
from experiments.runner.sources import is_users_file
from model.errors import InputError

LOADING = 6  # times the patience that loading a file gets, since it may import large libraries

# A heartbeat is three integers, in memory that the host can read: the number of the task's latest call, the
# `agent_id` of the agent that is running (0 while our own code runs), and whether that agent is loading.
CALL, AGENT, IS_LOADING = range(3)
HEARTBEAT_BYTES = 24


class Stop(NamedTuple):
    """An order to raise `Stopped` in place of an agent's calls."""

    first_call: int  # 0 for an agent that was withdrawn before the task
    reason: str


class AgentFault(InputError):
    """A user's code raised an exception."""


class Stopped(AgentFault):
    """A user's code hung, or ended its process."""


def new_heartbeat() -> memoryview:
    return memoryview(bytearray(HEARTBEAT_BYTES)).cast("q")


def agent_id(agent: str) -> int:
    return 1 + zlib.crc32(agent.encode(errors="replace"))


@dataclass
class Watch:
    """The state of one task's calls."""

    heartbeat: memoryview = field(default_factory=new_heartbeat)
    stops: dict[int, Stop] = field(default_factory=dict)  # by `agent_id`
    stopped: set[str] = field(default_factory=set)  # the agents for which `Stopped` has been raised
    last_called: str = ""
    settings: dict[str, ProcessSettings] = field(default_factory=dict)  # as each agent left them; "" is ours

    def switch_to(self, agent: str, *, afresh: bool = False) -> None:
        """Give the process the settings that this agent last had, or those with which the task began."""
        current = self.settings.get(self.last_called)
        if not (current and current.are_current()):
            current = self.settings[self.last_called] = ProcessSettings.current()
        self.last_called = agent
        if afresh or agent not in self.settings:
            self.settings[agent] = self.settings[""]
        if self.settings[agent] is not current:
            self.settings[agent].apply()


current_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


def guard(agent: str, *, loading: bool = False, step: str = "load") -> Callable[..., Any]:
    """A function `call(function, *arguments)`, through which this task is to reach the agent's code.

    loading: its calls get more patience, and a fault in one says that the agent failed to take this `step`.
    """
    watch = current_watch.get() or Watch()
    heartbeat = watch.heartbeat
    own_id = agent_id(agent)
    stop_at, reason = watch.stops.get(own_id, (math.inf, ""))
    preface = f"{agent} failed to {step}: " if loading else ""

    def call(function: Callable[..., Any], *arguments: Any) -> Any:
        heartbeat[CALL] = number = heartbeat[CALL] + 1
        if number >= stop_at:
            watch.stopped.add(agent)
            raise Stopped(preface + reason if stop_at else reason)
        if loading or watch.last_called != agent:
            watch.switch_to(agent, afresh=loading)
        caller = heartbeat[AGENT]
        heartbeat[AGENT] = own_id
        if loading:
            heartbeat[IS_LOADING] = 1
        try:
            return function(*arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise AgentFault(preface + describe_failure(error)) from error
        finally:
            heartbeat[AGENT] = caller
            if loading:
                heartbeat[IS_LOADING] = 0

    return call


@contextmanager
def unwatched() -> Iterator[None]:
    """For slow work of our own that a user's code asks for: it does not count against the patience."""
    heartbeat = (current_watch.get() or Watch()).heartbeat
    caller = heartbeat[AGENT]
    heartbeat[AGENT] = 0
    try:
        yield
    finally:
        heartbeat[AGENT] = caller


def blame(error: Exception, message: str) -> InputError:
    """The same kind of fault in other words. Raise it `from error.__cause__`."""
    return (Stopped if isinstance(error, Stopped) else AgentFault)(message)


def describe_failure(error: BaseException) -> str:
    """One line on an exception in a user's code, with the last line of theirs that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if is_users_file(frame.filename)]
    place = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{place}"
