"""From the names of agents to who plays in which setting."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from agents.chase.classic import CLASSICS
from experiments.runner.plugins import AgentSpec, Plugin, is_plugin, listed
from model.chase.rules import SETTINGS, check_setting
from model.errors import InputError
from model.support.options import split_options

Agents = AgentSpec | int | Iterable[AgentSpec | int]
Hidden = str | Iterable[str] | None

PLANNER = "planner"
MAX_BUDGET = 100


class Entrant(NamedTuple):
    name: str
    hidden: str
    plugin: Plugin | None = None


def parse_settings(hidden: Hidden) -> list[str]:
    names = SETTINGS if hidden is None else [str(name).strip().lower() for name in listed(hidden)]
    return [check_setting("`hidden=`", name) for name in dict.fromkeys(names or [""])]


def parse_entrants(agents: Agents, hidden: Hidden = None) -> list[Entrant]:
    """A numbered agent plays its own setting; every other agent plays each one in `hidden`."""
    settings = parse_settings(hidden)
    entrants: list[Entrant] = []
    for spec in dict.fromkeys(_split(agents)):
        if is_plugin(spec):
            plugin = Plugin.of(spec)
            if any(entrant.name == plugin.name for entrant in entrants):
                raise InputError(
                    f"two different agents are both called {plugin.name}; give one another __name__"
                )
            entrants += [Entrant(plugin.name, setting, plugin) for setting in settings]
        elif isinstance(spec, str) and is_planner(spec):
            planner_budget(spec)
            entrants += [Entrant(spec, setting) for setting in settings]
        elif isinstance(spec, str) and spec in CLASSICS:
            entrants.append(Entrant(spec, CLASSICS[spec].hidden))
        else:
            raise InputError(f"unknown agent {spec!r}; expected 1 to 8, {PLANNER}, or file.py:Class")
    if not entrants:
        raise InputError(f"no agent was named; expected 1 to 8, {PLANNER}, or file.py:Class")
    return entrants


def is_planner(name: str) -> bool:
    return split_options(name)[0] == PLANNER


def planner_budget(name: str) -> float:
    """The work that `planner+budget=B` may spend on a graph, as a multiple of the default."""
    options = split_options(name)[1]
    with suppress(ValueError):
        if 0 < (budget := float(options.pop("budget", 1))) <= MAX_BUDGET and not options:
            return budget
    raise InputError(f"{name}: expected {PLANNER}+budget=B, with B above 0 and at most {MAX_BUDGET}")


def _split(agents: Agents) -> Iterator[AgentSpec]:
    for agent in (each for item in listed(agents) for each in listed(item)):
        if is_plugin(agent):
            yield agent
        elif (span := re.fullmatch(r"([1-8])\s*-\s*([1-8])", str(agent))) and span[1] <= span[2]:
            yield from map(str, range(int(span[1]), int(span[2]) + 1))
        elif callable(agent) or hasattr(agent, "move"):
            raise InputError(
                f"expected an agent's name or its class, not a {type(agent).__name__} object; "
                "for a trained policy, use from_policy"
            )
        else:
            yield str(agent).lower()
