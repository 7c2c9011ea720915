"""Simulated annealing over tours (Kirkpatrick, Gelatt and Vecchi, 1983), for any problem that can score one.

A tour is a row of integers. A problem supplies `@jitable` functions:

    vary(problem, tour, stream)                 changes a tour at random, in place
    measure(problem, tour, stage) -> score      each stage is dearer and more exact than the one before
    energy(problem, score) -> float             what the search lowers
    rank(problem, score)                        what picks the tour to return; the least is best
    temperature(problem, score, step, trials)   given the current tour's score

A search allocates nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from model.compiled import jitable, kernel
from model.core.random import Stream, uniform
from model.support.arrays import Integers


def annealing(
    vary: Callable[[Any, Integers, Stream], None],
    measure: Callable[[Any, Integers, int], Any],
    energy: Callable[[Any, Any], float],
    rank: Callable[[Any, Any], Any],
    temperature: Callable[[Any, Any, int, int], float],
) -> Callable[[Any, Integers, int, int, Stream], None]:
    """Make the search. `tours` has three rows, each the tour to start from; the first ends as the best."""

    @jitable
    def anneal(problem: Any, tours: Integers, stages: int, trials: int, stream: Stream) -> None:
        best = tours[0]
        current = tours[1]
        trial = tours[2]
        score = offered = measure(problem, current, stages - 1)
        least = rank(problem, score)
        for step in range(trials):
            heat = temperature(problem, score, step, trials)
            _copy(current, trial)
            vary(problem, trial, stream)
            # Metropolis's rule, applied to what each stage adds, so that most trials fail cheaply.
            accepted = energy(problem, score)
            for stage in range(stages):
                offered = measure(problem, trial, stage)
                rise = energy(problem, offered) - accepted
                if rise > 0 and uniform(stream) >= np.exp(-rise / heat):
                    break
                accepted += max(rise, 0.0)
            else:
                current, trial = trial, current
                score = offered
                if rank(problem, score) < least:
                    least = rank(problem, score)
                    _copy(current, best)

    return anneal


@jitable
def _copy(tour: Integers, copy: Integers) -> None:
    for index in range(len(tour)):  # a slice assignment would allocate
        copy[index] = tour[index]


@kernel(inline=True)
def reverse(tour: Integers, first: int, end: int) -> None:
    for offset in range((end - first) // 2):
        tour[first + offset], tour[end - 1 - offset] = tour[end - 1 - offset], tour[first + offset]
