"""From the names that users give to the agents that play."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from agents.evacuation.agent import Agent
from agents.evacuation.human import Human
from agents.evacuation.planner import Budget
from agents.evacuation.reflex import Greedy, Vandal
from agents.evacuation.searchers import AStar, GreedySearch, RealTime
from experiments.evacuation.custom import CustomAgent
from experiments.evacuation.options import Conditions
from experiments.runner.plugins import AgentSpec, Plugin, is_plugin
from model.errors import InputError
from model.evacuation.scenario import Scenario

NAMES = ("human", "greedy", "vandal", "greedy-search", "astar", "realtime")

Placed = AgentSpec | tuple[AgentSpec, int]  # an agent, perhaps with its start


@dataclass(frozen=True)
class Entrant:
    name: str
    start: int | None = None
    plugin: Plugin | None = None

    @classmethod
    def of(cls, spec: Placed) -> "Entrant":
        """From `NAME[:START]`, `file.py:Class[+name=value][:START]`, a class,
        a partial of one, or a pair of any of those and a start."""
        who, start = spec if isinstance(spec, tuple) else (spec, None)
        if isinstance(who, str) and (match := re.fullmatch(r"(.+):\s*(-?[0-9]{1,18})", who.strip())):
            who, start = match[1], int(match[2])
        name = str(who).strip().lower()
        if name in NAMES:
            return cls(name, start)
        if not is_plugin(who) or name.partition(":")[0] in NAMES:
            expected = f"{', '.join(NAMES)} or file.py:Class, then :START for a start vertex"
            raise InputError(f"unknown agent {who!r}; expected {expected}")
        plugin = Plugin.of(who)
        return cls(plugin.name, start, plugin)

    def start_in(self, scenario: Scenario) -> int:
        return scenario.vertices[0] if self.start is None else scenario.check_vertex(self.start, "start")


def read_entrants(agents: Placed | Sequence[Placed]) -> list[Entrant]:
    is_pair = isinstance(agents, tuple) and len(agents) == 2 and isinstance(agents[1], Real)
    specs: Any = [agents] if isinstance(agents, AgentSpec) or is_pair else agents
    if not specs:
        raise InputError("expected at least one agent")
    return [Entrant.of(spec) for spec in specs]


def new_agent(
    entrant: Entrant, number: int, scenario: Scenario, conditions: Conditions, read_line: Callable[[], str]
) -> Agent:
    if entrant.plugin:
        return CustomAgent(entrant.plugin, scenario, conditions["seed"], number)
    budget = Budget(conditions["budget"], conditions["memory"])
    match entrant.name:
        case "human":
            return Human(read_line)
        case "greedy":
            return Greedy()
        case "vandal":
            return Vandal(conditions["vandal_wait"])
        case "greedy-search":
            return GreedySearch(budget)
        case "realtime":
            return RealTime(budget, conditions["expansions"])
    return AStar(budget)
