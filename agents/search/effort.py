"""The work that a planner may do, and the threads that do it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")

# Work is counted in operations of about a nanosecond, and budgets in units of about a millisecond.
UNIT = 1_000_000


class Workers(ThreadPoolExecutor):
    """Threads for kernels. Leaving a `with` block raises `stop`, which long kernels watch."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.count, self.stop = count, np.zeros(1, np.bool_)

    def __exit__(self, *_: object) -> None:
        self.stop[0] = True
        self.shutdown(cancel_futures=True)

    def run(self, function: Callable[[Task], Result], tasks: Iterable[Task], *, brief: bool) -> list[Result]:
        """The results, in order. Brief tasks are not worth handing over."""
        return list(map(function, tasks) if brief else self.map(function, tasks))
