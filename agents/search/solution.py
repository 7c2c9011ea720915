"""What the planner knows so far, which each method adds to, and the exact outcome of any routes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from agents.search.levels import Outcome
from agents.search.problem import TOLERANCE, Problem
from agents.search.reactions import Reactions
from inference.recursions.forward import predict
from inference.recursions.semirings import SUM
from model.support.arrays import Floats, Integers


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


def walk_through(problem: Problem, routes: Integers, reactions: Reactions) -> Iterator[tuple[float, Floats]]:
    """For each round: the chance of a find in it, and the chance that the target is unfound in each state."""
    motion = problem.motion
    detection = problem.detection
    nodes = problem.nodes(routes)
    unfound = problem.prior
    for round in range(problem.rounds):
        if problem.oblivious:
            moved = np.empty(len(unfound))
            predict(SUM, 0, motion.transposed(), unfound, moved)
        else:
            [moved] = reactions.move(unfound[None], nodes[None, :, round], round + 1)
        missed = np.ones(len(unfound))
        for look in routes[:, round]:
            entries = slice(detection.indptr[look], detection.indptr[look + 1])
            missed[detection.indices[entries]] *= 1 - detection.data[entries]
        found = moved @ (1 - missed)
        unfound = moved * missed
        yield float(found), unfound


def chances(problem: Problem, routes: Integers, reactions: Reactions) -> Floats:
    """(rounds,) the chance of a find in each round."""
    return np.array([found for found, _ in walk_through(problem, routes, reactions)])
