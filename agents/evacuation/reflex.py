"""The agents that do not search."""

import numpy as np

from agents.evacuation.agent import Agent
from model.evacuation.paths import route_to_nearest
from model.evacuation.world import Action, Simulation


class Greedy(Agent):
    """Heads for the nearest people or, when it carries any, for the nearest shelter."""

    def __init__(self) -> None:
        self._ahead: list[int] = []  # its route, last vertex first
        self._chosen_for: tuple[int, ...] = ()

    def act(self, world: Simulation) -> Action:
        situation = (world.load > 0, len(world.blocked), int(world.waiting.sum()))
        if self._ahead and self._ahead[-1] == world.vertex:
            self._ahead.pop()
        if not self._ahead or situation != self._chosen_for:
            goals = world.network.shelter if world.load else world.occupied()
            self._ahead = route_to_nearest(world.network, world.vertex, goals)[::-1]
            self._chosen_for = situation
        self.idle = not (self._ahead and world.can_reach(self._ahead[-1]))
        return Action(self._ahead[-1] if self._ahead else None)


class Vandal(Agent):
    """Waits, blocks the cheapest road at its vertex, travels the cheapest that is left, and starts again."""

    def __init__(self, wait: int = 1) -> None:
        self._wait, self._turns = wait, 0

    def act(self, world: Simulation) -> Action:
        phase = self._turns % (self._wait + 2) - self._wait
        self._turns += 1
        roads = ((world.network.length[edge], far) for far, edge in world.roads_from(world.vertex).items())
        length, cheapest = min(roads, default=(np.inf, 0))
        self.idle = length == np.inf
        return Action() if self.idle or phase < 0 else Action(cheapest, blocks=phase == 0)
