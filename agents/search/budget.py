"""The work that a planner may do, and the threads that do it."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")

# Work is counted in operations of about a nanosecond, and budgets in units of about a millisecond.
UNIT = 1_000_000
GROWTH = 8  # of the work, from one attempt to the next


def attempts(allowance: int, least: int) -> range:
    """Count down the attempts that follow each. The first takes at least `least` of the allowance.

    Small attempts come first, so that an easy problem is soon done, and an interrupt meets a good plan.
    """
    return range(int(math.log(max(allowance / least, 1), GROWTH)), -1, -1)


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
