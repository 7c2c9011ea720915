"""A user's own agent: a class with a method `move(state)`."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from agents.evacuation.agent import Agent
from experiments.runner.plugins import Plugin, constructor
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import blame, guard
from model.errors import InputError, check_count
from model.evacuation.scenario import Scenario
from model.evacuation.state import observe
from model.evacuation.world import Action, Simulation


class CustomAgent(Agent):
    def __init__(self, plugin: Plugin, scenario: Scenario, seed: int, number: int) -> None:
        self._name, self._guarded = plugin.name, guard(plugin.name)
        make, rng = constructor(plugin.load("move")), np.random.default_rng([seed, number])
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
