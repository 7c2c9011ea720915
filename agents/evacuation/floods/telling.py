"""A policy in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from agents.evacuation.floods.exact import Solver
from agents.evacuation.floods.sampling import HOME, Leg
from agents.evacuation.floods.tours import CAUTIONS
from model.evacuation.belief import BLOCKED, OPEN
from model.evacuation.world import Action, Simulation

_MOST_BRANCHES = 3000
_WAYS = ("by the shortest way", "by a way that weighs length against risk", "by the safest way")
_RECOURSE = (
    'At a blocked road, turn aside; or, during a "try for", give it up with those that follow it.\n'
    "Skip any site that would leave no time to reach shelter. End by the safest way to one that is in time."
)


class _Rule(NamedTuple):
    sights: tuple[str, ...]
    route: tuple[int, ...] | None  # labels; None if it is too rare to tell
    then: tuple[_Rule, ...] = ()


class _TooLong(Exception):
    pass


def tell_policy(solver: Solver, world: Simulation) -> str:
    """A line for each case, with what follows indented below it. A long policy leaves out rare cases."""
    for rare in (0, 0.001, 0.01, 0.1, 1):
        with suppress(_TooLong):
            rules = _Unfolding(solver, rare).rules(world, 1.0)
            break
    return "\n".join(_lines(rules, world.label(world.vertex), ""))


class _Unfolding:
    def __init__(self, solver: Solver, rare: float) -> None:
        self._solver = solver
        self._rare = rare
        self._branches = count()

    def rules(self, world: Simulation, chance: float) -> tuple[_Rule, ...]:
        if next(self._branches) > _MOST_BRANCHES:
            raise _TooLong
        route = self._solver.sure_route(world)
        if route is not None:
            return (_Rule((), tuple(map(world.label, route))),)
        if chance < self._rare:
            return (_Rule((), None),)
        if len(roads := world.in_sight()):
            return self._by_sight(world, int(roads[0]), chance)
        route = self._solver.route(world)
        after = world.alone()
        for vertex in route:
            after.apply(Action(vertex))
        labels = tuple(map(world.label, route))
        then = self.rules(after, chance)
        if len(then) == 1 and then[0].route is not None:  # nothing seen there matters
            return (_Rule((), labels + then[0].route, then[0].then),)
        return (_Rule((), labels, then),)

    def _by_sight(self, world: Simulation, road: int, chance: float) -> tuple[_Rule, ...]:
        risk = world.chances()[road]
        cases = {}
        for word, sight, share in (("open", OPEN, 1 - risk), ("blocked", BLOCKED, risk)):
            if share > 0:
                after = world.alone()
                after.see(np.array([road]), np.array([sight]))
                cases[word] = self.rules(after, chance * share)
        if len(set(cases.values())) == 1:
            return cases.popitem()[1]
        name = "{}–{}".format(*world.roads[road])
        return tuple(
            rule._replace(sights=(f"{name} is {word}", *rule.sights))
            for word in cases
            for rule in cases[word]
        )


def _lines(rules: Sequence[_Rule], vertex: int, indent: str) -> Iterator[str]:
    for sights, route, then in rules:
        condition = f"if {' and '.join(sights)}, " if sights else ""
        deed = f"go to {', '.join(map(str, route))}" if route else "stop"
        yield f"{indent}at {vertex}, {condition}{'… (a rare case, left out)' if route is None else deed}"
        yield from _lines(then, route[-1] if route else vertex, indent + "  ")


def tell_tour(legs: Sequence[Leg], world: Simulation) -> str:
    lines = []
    for vertex, manner in legs:
        optional, caution = divmod(manner, CAUTIONS)
        place = "a shelter" if vertex == HOME else world.label(vertex)
        lines.append(f"{'try for' if optional else 'go to'} {place} {_WAYS[caution]}")
    return "\n".join([*lines, _RECOURSE]) if lines else "stop"
