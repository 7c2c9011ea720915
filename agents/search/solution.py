"""What the planner knows so far, which each method adds to."""

from dataclasses import dataclass, field

import numpy as np

from agents.search.levels import Outcome
from agents.search.problem import TOLERANCE, Problem
from agents.search.reactions import Reactions
from agents.search.scoring import chances
from model.arrays import Integers


@dataclass
class Solution:
    """The best routes, their exact value, and a bound on that of any others."""

    problem: Problem
    reactions: Reactions
    routes: Integers = field(default_factory=lambda: np.zeros((0, 0), np.int64))
    value: float = -1.0
    bound: float = 1.0
    work: int = 0
    interrupted: bool = False

    @property
    def optimal(self) -> bool:
        return self.bound <= self.value + TOLERANCE

    def consider(self, routes: Integers) -> None:
        """Take these routes if their exact value is the best so far."""
        if not np.array_equal(routes, self.routes):
            value = self.problem.value(chances(self.problem, routes, self.reactions))
            if value > self.value:
                self.routes = routes
                self.value = value

    def tighten(self, bound: float, work: int) -> None:
        """Learn that every plan is worth at most `bound`, or else no more than our routes."""
        self.bound = min(self.bound, max(bound, self.value))
        self.work += work

    def learn(self, outcome: Outcome) -> None:
        if outcome.routes is not None and outcome.value > self.value:
            self.consider(outcome.routes)
        self.tighten(outcome.bound, outcome.work)
