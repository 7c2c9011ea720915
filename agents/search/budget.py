"""The work that a planner may do, and the threads that do it."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from agents.search.problem import TOLERANCE
from agents.search.solution import Solution

Task = TypeVar("Task")
Result = TypeVar("Result")

# Work is counted in operations of about a nanosecond, and budgets in units of about a millisecond.
UNIT = 1_000_000
GROWTH = 8  # of the work, from one attempt to the next
PATIENCE = 500 * UNIT  # an attempt with less work is too short to show that more will not pay
_NOTABLE = 0.01  # of a bound


def attempts(allowance: int, least: int) -> range:
    """Count down the attempts that follow each. The first takes at least `least` of the allowance.

    Small attempts come first, so that an easy problem is soon done, and an interrupt meets a good plan.
    """
    return range(int(math.log(max(allowance / least, 1), GROWTH)), -1, -1)


def shares_that_pay(solution: Solution, allowance: int, least: int) -> Iterator[int]:
    """The work for each of the `attempts` at improving a solution, until it has taken `allowance` in all.

    The last would take most of that. It is left out if the one before it brought nothing.
    """
    for left in attempts(allowance - solution.work, least):
        share = (allowance - solution.work) // GROWTH**left
        value = solution.value
        bound = solution.bound
        yield share
        paid = solution.value > value + TOLERANCE or is_notably_lower(solution.bound, bound, solution.value)
        if solution.optimal or (left == 1 and share >= PATIENCE and not paid):
            return


def is_notably_lower(new: float, old: float, value: float) -> bool:
    """Whether a new bound is worth working for: it is 1% lower, or halves the gap to the plan's value."""
    return old - new > min(_NOTABLE * old, (old - value) / 2)


class Workers(ThreadPoolExecutor):
    """Threads for kernels. Leaving a `with` block raises `stop`, which long kernels watch."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.count = count
        self.stop = np.zeros(1, np.bool_)

    def __exit__(self, *_: object) -> None:
        self.stop[0] = True
        self.shutdown(cancel_futures=True)

    def run(self, function: Callable[[Task], Result], tasks: Iterable[Task], *, brief: bool) -> list[Result]:
        """The results, in order. Brief tasks are not worth handing over."""
        return list(map(function, tasks) if brief else self.map(function, tasks))
