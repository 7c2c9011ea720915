"""The attackers that choose goal cells, and leave the way there to A*."""

from typing import NamedTuple

import numpy as np

from agents.capture.classic.roles import Pair, Role
from agents.capture.classic.situation import HARMLESS, Situation
from model.capture.state import DOT, ITEM
from model.support.arrays import Floats, Integers

_DEADLY = 100.0  # the penalty next to a ghost, in steps


class NearestFood(Role):
    """The shortest way through the next few dots, as if nobody else will move."""

    class Options(NamedTuple):
        dots: int = 2  # how many to plan for
        load: int = 5  # how many to carry home at once

    def choose(self, now: Situation) -> int:
        frozen = np.zeros(len(now.terrain.is_home))
        frozen[[ghost.cell for ghost in now.ghosts if not ghost.scared]] = np.inf
        if now.must_return or now.carrying >= max(self.options.load, 1):
            return self.go(now, now.home, frozen)
        return self.go(now, now.food[: self.options.dots + 4], frozen, visits=self.options.dots)


class Tour(Role):
    """Follows one route through all the food. It runs home from a ghost, and then resumes."""

    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        self._route: list[int] = []  # last dot first
        self._fleeing = False

    def choose(self, now: Situation) -> int:
        while self._route and now.observation[ITEM + self._route[-1]] != DOT:
            self._route.pop()
        self._route = self._route or _plan_tour(now.distance, now.cell, now.food)
        self._fleeing = now.is_pacman and (self._fleeing or now.chased)
        if self._fleeing or now.must_return or not self._route:
            return self.go(now, now.home, _DEADLY * now.threat)
        return self.go(now, np.array(self._route[-1:]), _DEADLY * now.threat)


def _plan_tour(distance: Integers, cell: int, food: Integers) -> list[int]:
    """Always on to the nearest dot."""
    route = []
    while food.size:
        cell = int(food[distance[cell, food].argmin()])
        food = food[food != cell]
        route.append(cell)
    return route[::-1]


class Goals(Role):
    """A decision tree picks the goal."""

    class Options(NamedTuple):
        near: int = 5  # food further off than this is not worth a full pacman's while

    def choose(self, now: Situation) -> int:
        if now.is_pacman and any(ghost.scared <= HARMLESS for ghost in now.ghosts):
            return self.go(now, np.concatenate([now.capsules, now.home]), _DEADLY * now.threat)
        food = now.food
        if now.must_return or (now.carrying and now.steps_to(food[:1]) > self.options.near):
            return self.go(now, now.home)
        return self.go(now, food, _DEADLY * now.threat)


class GoalAndAvoid(Role):
    """Makes for goal cells, at a heavy penalty near the cells to avoid."""

    class Options(NamedTuple):
        avoid: float = _DEADLY  # the penalty next to a ghost
        corner: float = 10.0  # the penalty in a dead end, with a ghost near
        load: int = 8

    def choose(self, now: Situation) -> int:
        return self.go(now, self._goals(now), self._penalty(now))

    def _goals(self, now: Situation) -> Integers:
        if now.must_return:
            return now.home
        if prey := now.prey:
            return np.array(prey)
        if now.chased and now.carrying:
            return np.concatenate([now.capsules, now.home])
        if now.carrying >= max(self.options.load, 1):
            return now.home
        return np.concatenate([now.capsules, now.food]) if now.ghost_near > 0.5 else now.food

    def _penalty(self, now: Situation) -> Floats:
        penalty = self.options.avoid * now.threat
        penalty += self.options.corner * now.ghost_near * (now.terrain.dead_end > 0)
        for cell in now.spared:
            penalty[cell] += self.options.corner
        return penalty
