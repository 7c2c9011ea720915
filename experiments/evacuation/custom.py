"""A user's own agent: a class with a method `move(state)`."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from agents.evacuation.agent import Agent
from experiments.runner.hosting import instantiate
from experiments.runner.plugins import Plugin, describe_failure
from experiments.runner.watchdog import Hung, Pulse, watch
from model.errors import InputError, check_count
from model.evacuation.scenario import Scenario
from model.evacuation.state import observe
from model.evacuation.world import Action, World


class AgentHung(InputError):
    """It ends a run, but a comparison goes on without the agent."""


class CustomAgent(Agent):
    def __init__(self, plugin: Plugin, scenario: Scenario, rng: np.random.Generator, patience: float) -> None:
        self._name, self._patience = plugin.name, patience
        kind = plugin.load("move")
        self._agent = self._call(lambda: instantiate(kind, scenario, rng), "in __init__(self, world, rng)")

    def act(self, world: World) -> Action:
        state = observe(world)
        when = f"at time {state.clock:g}"
        answer = self._call(lambda: self._agent.move(state), when)
        self.expansions = check_count(f"{self._name}: expansions", getattr(self._agent, "expansions", 0), 0)
        neighbours = [world.label(vertex) for vertex in world.roads_from(world.vertex)]
        is_vertex = isinstance(answer, Integral) and not isinstance(answer, bool)
        if answer is None or (is_vertex and answer == state.vertex):
            return Action()
        if not (is_vertex and answer in neighbours):
            expected = f"None or a neighbour of vertex {state.vertex}: {neighbours[:20]}"
            raise InputError(f"{self._name}, {when}: move() returned {answer!r:.60}; expected {expected}")
        return Action(world.position(int(answer)))

    def _call(self, work: Callable[[], Any], when: str) -> Any:
        """One call at a time is watched, since our agents and humans take their own time in between."""
        try:
            return watch(work, Pulse(), self._patience)
        except Hung as error:
            raise AgentHung(f"{self._name}, {when}: {error}; --patience allows longer") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"{self._name}, {when}: {describe_failure(error)}") from error
