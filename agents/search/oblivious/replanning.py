"""The trials of a neighbourhood search, for a target that does not react.

A trial cuts some rounds out of one to three routes. It fills the gaps one searcher at a time, each by a beam
search on the exact gains beside all the other looks.
"""

import numpy as np

from agents.search.annealing import NeighbourhoodSearch
from agents.search.oblivious.beam import Settings, fill_gap, new_beam
from agents.search.oblivious.gains import (
    ANYWHERE,
    Gap,
    backward,
    fill_mean_bound,
    forward,
    new_mean_bound,
    new_passes,
)
from agents.search.oblivious.target import Target
from agents.search.problem import NO_LOOK, Problem
from model.support.arrays import Integers

CALLS = 60_000  # the work of calling the kernels for one gap

_TEMPERATURE = 0.6  # as a share of what an average look finds
_BOUND_WEIGHTS = (0.03, 0.1, 0.2, 0.35, 0.6)  # no one of them suits every gap


class Replanner(NeighbourhoodSearch):
    def __init__(
        self, problem: Problem, target: Target, negligible: float, random: np.random.Generator
    ) -> None:
        """The beam forgets what it has found in a state once that is below `negligible`."""
        super().__init__(problem, _TEMPERATURE / (len(problem.starts) * problem.rounds), random)
        self._target = target
        self._negligible = negligible
        self._passes = new_passes(target, problem.rounds)  # of the routes
        self._trial = new_passes(target, problem.rounds)
        self._bound = new_mean_bound(target, problem.steps, problem.rounds)
        self._beam = new_beam(target, problem.steps, problem.rounds)
        self._round_work = len(target.rows.destination) + len(target.prior)

    def construct(self) -> None:
        """Plan every route afresh."""
        rounds = self.problem.rounds
        routes, _ = self._replanned(self.random.permutation(len(self.routes)), 0, rounds)
        self.adopt(routes, forward(self._target, routes, 0, rounds, self._trial))

    def adopt(self, routes: Integers, value: float) -> None:
        super().adopt(routes, value)
        forward(self._target, routes, 0, self.problem.rounds, self._passes)
        backward(self._target, routes, 0, self.problem.rounds, self._passes)
        self.work += 2 * self.problem.rounds * self._round_work

    def try_change(self, threshold: float, heat: float) -> None:
        if self.value < 0:
            self.construct()
            return
        count = self.random.choice([1, 2, 3], p=[0.5, 0.45, 0.05])
        searchers = self.random.permutation(len(self.routes))[:count]
        first, last = self._random_rounds()
        routes, estimate = self._replanned(searchers, first, last)
        if estimate >= threshold and not np.array_equal(routes, self.routes):
            value = forward(self._target, routes, first, last, self._trial)
            self.work += (last - first) * self._round_work
            if value >= threshold:
                self.adopt(routes, value)

    def _random_rounds(self) -> tuple[int, int]:
        """The routes' ends, or a stretch of them. The first step is cut most often."""
        rounds = self.problem.rounds
        if self.random.random() < 0.4:
            return max(0, int(self.random.integers(-rounds // 4, rounds))), rounds
        length = int(self.random.integers(min(rounds // 4, 8), 2 * rounds // 3 + 1)) + 1
        first = max(0, int(self.random.integers(-length // 4, rounds - length + 1)))
        return first, first + length

    def _replanned(self, searchers: Integers, first: int, last: int) -> tuple[Integers, float]:
        """The routes with these searchers' steps planned afresh in these rounds, and roughly their value."""
        target = self._target
        steps = self.problem.steps
        trial = self._trial
        trial.unfound[first] = self._passes.unfound[first]
        trial.found[first] = self._passes.found[first]
        trial.survival[last] = self._passes.survival[last]
        routes = self.routes.copy()
        routes[searchers, first:last] = NO_LOOK
        settings = Settings(
            bound_weight=self.random.choice(_BOUND_WEIGHTS),
            per_position=2 ** int(self.random.integers(4)),
            negligible=self._negligible,
        )
        for searcher in searchers:
            gap = self._gap(searcher, first, last)
            others = forward(target, routes, first, last, trial)
            backward(target, routes, first, last, trial)
            self.work += fill_mean_bound(target, steps, trial, gap, self._bound)
            to_go = self._bound.to_go
            gain, work = fill_gap(target, steps, trial, to_go, routes, searcher, gap, settings, self._beam)
            self.work += work + 2 * (last - first) * self._round_work + CALLS
        return routes, others + gain

    def _gap(self, searcher: int, first: int, last: int) -> Gap:
        end = self.problem.steps.end
        start = end[self.routes[searcher, first - 1]] if first else self.problem.starts[searcher]
        goal = end[self.routes[searcher, last - 1]] if last < self.problem.rounds else ANYWHERE
        return Gap(first, last, int(start), int(goal))
