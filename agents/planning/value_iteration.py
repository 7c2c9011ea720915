"""Value iteration (Bellman, 1957), for any problem that can back up its own states."""

from collections.abc import Callable
from typing import TypeVar

from model.compiled import jitable

Problem = TypeVar("Problem")


def value_iteration(backup: Callable[[Problem, int], float]) -> Callable[[Problem, int, float, int], bool]:
    """Make a solver from a Bellman backup.

    `backup(problem, state)` improves in place the value of one state, or of one block of states, and
    returns the size of the change. The solver sweeps until no change exceeds the tolerance, and returns
    whether that happened within `max_sweeps`.
    """

    @jitable
    def solve(problem: Problem, states: int, tolerance: float, max_sweeps: int) -> bool:
        for sweep in range(max_sweeps):
            change = 0.0
            for step in range(states):
                # Alternating the direction carries news both ways along a corridor.
                change = max(change, backup(problem, states - 1 - step if sweep % 2 else step))
            if change <= tolerance:
                return True
        return False

    return solve
