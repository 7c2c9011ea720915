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
from experiments.runner.hosting import HostOptions
from experiments.runner.plugins import AgentSpec, Plugin, is_plugin
from model.errors import InputError, check_count
from model.evacuation.scenario import Scenario, check_amount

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


class RunOptions(HostOptions, total=False):
    """The keywords of `run` and `compare`. `Conditions` has their defaults."""

    k: float  # a road of weight w takes w·(1 + k·people on board)
    vandal_wait: int  # no-ops before each block
    expansions: int  # in each search of realtime
    budget: int | None  # expansions in a search of astar or greedy-search
    memory: int  # MiB, for the nodes of one search
    max_steps: int
    seed: int


@dataclass(kw_only=True)
class Conditions:
    """All that decides a run, besides its scenario and its agents."""

    k: float = 0
    vandal_wait: int = 1
    expansions: int = 10
    budget: int | None = None
    memory: int = 1024
    max_steps: int = 100_000
    seed: int = 0

    def __post_init__(self) -> None:
        self.k = check_amount("K", self.k)
        self.vandal_wait = check_count("--vandal-wait", self.vandal_wait, 0)
        self.expansions = check_count("--expansions", self.expansions, 1, 10**12)
        self.max_steps = check_count("--max-steps", self.max_steps)
        self.seed = check_count("--seed", self.seed, 0)
        self.budget = None if self.budget is None else check_count("--budget", self.budget)
        self.memory = check_count("--memory", self.memory)
        self._budget = Budget(self.budget, self.memory)

    def make(self, entrant: Entrant, number: int, scenario: Scenario, read_line: Callable[[], str]) -> Agent:
        if entrant.plugin:
            return CustomAgent(entrant.plugin, scenario, self.seed, number)
        match entrant.name:
            case "human":
                return Human(read_line)
            case "greedy":
                return Greedy()
            case "vandal":
                return Vandal(self.vandal_wait)
            case "greedy-search":
                return GreedySearch(self._budget)
            case "realtime":
                return RealTime(self._budget, self.expansions)
        return AStar(self._budget)
