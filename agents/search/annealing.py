"""Large neighbourhood search (Shaw, 1998) with simulated annealing, for any kind of target.

A trial cuts a part out of the routes and plans it afresh. The result replaces the routes if it is better, or
not much worse for the present temperature. Several searches may anneal side by side, and after each
*generation* of trials the worse half take the routes of the better.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np

from agents.search.budget import Workers
from agents.search.problem import NO_LOOK, TOLERANCE, Problem
from agents.search.solution import Solution
from model.support.arrays import Flags, Integers

_GENERATIONS = 6
_COOLING = 1.1  # above 1, so that a search ends with improvements alone


class NeighbourhoodSearch(ABC):
    """Routes that change one trial at a time, and the best that they have been."""

    def __init__(self, problem: Problem, temperature: float, random: np.random.Generator) -> None:
        """At first, the mean loss that a trial may bring is the share `temperature` of the value."""
        self.problem = problem
        self.temperature = temperature
        self.random = random
        self.routes = self.best_routes = np.full((len(problem.starts), problem.rounds), NO_LOOK)
        self.value = self.best_value = -1.0
        self.work = 0

    @abstractmethod
    def try_change(self, threshold: float, heat: float) -> None:
        """Plan a random part afresh, or all if there are no routes. Adopt a result above the threshold.

        `heat` falls from 1 to 0 as the search goes on.
        """

    def adopt(self, routes: Integers, value: float) -> None:
        self.routes = routes
        self.value = value
        if value > self.best_value + TOLERANCE:
            self.best_routes = routes
            self.best_value = value


def anneal(
    solution: Solution, searches: Sequence[NeighbourhoodSearch], allowance: int, workers: Workers, brief: bool
) -> None:
    """Improve the solution's routes, which the first search begins with. `brief` trials use no threads."""
    searches[0].adopt(solution.routes, solution.value)
    share = max(allowance // len(searches), 1)
    try:
        for generation in range(1, _GENERATIONS + 1):
            until = share * generation // _GENERATIONS
            workers.run(partial(_run, until=until, share=share, stop=workers.stop), searches, brief=brief)
            ranked = sorted(searches, key=lambda search: -search.best_value)
            if ranked[0].best_value >= solution.bound - TOLERANCE:
                break
            for better, worse in zip(ranked[: len(ranked) // 2], reversed(ranked), strict=False):
                worse.adopt(better.best_routes, better.best_value)
    finally:  # also after Ctrl-C
        solution.consider(max(searches, key=lambda search: search.best_value).best_routes)
        solution.work += sum(search.work for search in searches)


def _run(search: NeighbourhoodSearch, until: int, share: int, stop: Flags) -> None:
    while search.work < until and not stop[0]:
        heat = max(0.0, 1 - _COOLING * search.work / share)
        loss = search.temperature * heat * search.random.exponential()  # Metropolis's rule, drawn ahead
        search.try_change(search.value * (1 - loss), heat)
