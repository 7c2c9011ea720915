"""From the names that users give to the agents that play."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from agents.evacuation.agent import Agent, Greedy, Human, Vandal
from agents.evacuation.floods.agents import Cautious, Planner
from agents.evacuation.planner import Budget
from agents.evacuation.searchers import AStar, GreedySearch, RealTime
from experiments.evacuation.options import Conditions
from experiments.runner.plugins import AgentSpec, Plugin, constructor, is_plugin
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import blame, guard
from model.errors import InputError, check_count
from model.evacuation.scenario import Scenario
from model.evacuation.state import observe
from model.evacuation.world import Action, Simulation

NAMES = ("human", "greedy", "vandal", "greedy-search", "astar", "realtime", "planner", "cautious")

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
            who = match[1]
            start = int(match[2])
        name = str(who).strip().lower()
        if name in NAMES:
            return cls(name, start)
        if not is_plugin(who) or name.partition(":")[0] in NAMES:
            expected = f"{', '.join(NAMES)} or file.py:Class, then :START for a start vertex"
            raise InputError(f"unknown agent {who!r}; expected {expected}")
        plugin = Plugin.of(who)
        return cls(plugin.name, start, plugin)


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
        case "planner" if scenario.floods:
            return Planner(budget)
        case "cautious" if scenario.floods:
            return Cautious(budget)
    return AStar(budget)


class CustomAgent(Agent):
    """A user's own agent: a class with a method `move(state)`."""

    def __init__(self, plugin: Plugin, scenario: Scenario, seed: int, number: int) -> None:
        self._name = plugin.name
        self._guarded = guard(plugin.name)
        make = constructor(plugin.load("move"))
        rng = np.random.default_rng([seed, number])
        seed_generators(seed)
        self._agent = self._call("in __init__(self, world, rng)", make, scenario, rng)

    def act(self, world: Simulation) -> Action:
        state = observe(world)
        when = f"at time {state.clock:g}"
        answer = self._call(when, self._agent.move, state)
        self.expansions = check_count(f"{self._name}: expansions", getattr(self._agent, "expansions", 0), 0)
        neighbours = [world.label(vertex) for vertex in world.roads_from(world.vertex)]
        is_vertex = isinstance(answer, Integral) and not isinstance(answer, bool)
        if answer is None or (is_vertex and answer == state.vertex):
            return Action()
        if not (is_vertex and answer in neighbours):
            expected = f"None or a neighbour of vertex {state.vertex}: {neighbours[:20]}"
            raise InputError(f"{self._name}, {when}: move() returned {answer!r:.60}; expected {expected}")
        return Action(world.position(int(answer)))

    def _call(self, when: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._guarded(function, *arguments)
        except InputError as error:
            raise blame(error, f"{self._name}, {when}: {error}") from error.__cause__
