"""From the names that users give to the agents that play."""

import re
from dataclasses import dataclass

import numpy as np

from agents.evacuation.agent import Agent
from agents.evacuation.human import Human
from agents.evacuation.planner import Budget
from agents.evacuation.reflex import Greedy, Vandal
from agents.evacuation.searchers import AStar, GreedySearch, RealTime
from experiments.evacuation.custom import CustomAgent
from experiments.runner.plugins import Plugin, is_plugin
from experiments.runner.watchdog import check_patience
from model.errors import InputError, check_count
from model.evacuation.scenario import Scenario

NAMES = ("human", "greedy", "vandal", "greedy-search", "astar", "realtime")

AgentSpec = str | type | tuple[str | type, int]


@dataclass(frozen=True)
class Entrant:
    name: str
    start: int | None = None
    plugin: Plugin | None = None

    @classmethod
    def of(cls, spec: "AgentSpec | Entrant") -> "Entrant":
        """From `NAME[:START]`, `file.py:Class[:START]`, a class, or a pair of any of those and a start."""
        if isinstance(spec, Entrant):
            return spec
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


@dataclass(frozen=True)
class Tuning:
    """The options of a run that belong to its agents."""

    vandal_wait: int
    expansions: int
    budget: Budget
    seed: int
    patience: float

    def __post_init__(self) -> None:
        check_count("--vandal-wait", self.vandal_wait, 0)
        check_count("--expansions", self.expansions, 1, 10**12)
        check_count("--seed", self.seed, 0)
        check_patience(self.patience)

    def make(self, entrant: Entrant, number: int, scenario: Scenario) -> Agent:
        if entrant.plugin:
            return CustomAgent(
                entrant.plugin, scenario, np.random.default_rng([self.seed, number]), self.patience
            )
        match entrant.name:
            case "human":
                return Human()
            case "greedy":
                return Greedy()
            case "vandal":
                return Vandal(self.vandal_wait)
            case "greedy-search":
                return GreedySearch(self.budget)
            case "realtime":
                return RealTime(self.budget, self.expansions)
        return AStar(self.budget)
