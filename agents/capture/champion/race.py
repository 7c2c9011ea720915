"""The quickest way for both agents to bring home enough dots, when nobody is there to stop them.

Taking the nearest dot leaves stragglers and unequal shares. This plans both tours together, by simulated
annealing that goes on from one turn to the next.
"""

from typing import NamedTuple

import numpy as np

from agents.capture.champion.reachability import Reachability
from agents.capture.champion.turn import Turn
from agents.planning.annealing import annealing, reverse
from model.compiled import jitable, kernel
from model.core.random import Stream, below
from model.support.arrays import Integers

_HOME = -1
_NEVER = 1 << 40
_MAX_DOTS = 80  # no game is long enough for more
_TEMPERATURE = 2.0  # in steps, as an annealing run begins
SHORTER_TOUR = 0.3  # what its steps count for, beside the longer one's


class Course(NamedTuple):
    distance: Integers
    to_home: Integers
    starts: tuple[int, int]
    needed: int  # dots still to be eaten


class Tours(NamedTuple):
    to_goal: Integers  # (cells,) the distance from the mover's next goal
    steps: int  # of the longer tour


class Race:
    def __init__(self, away: Reachability, trials: int, stream: Stream) -> None:
        self._away = away
        self._trials = trials
        self._stream = stream
        # One agent's dots, _HOME, the other's dots in reverse, and then those that are not needed.
        self._order = np.array([_HOME])

    def plan(self, turn: Turn) -> Tours | None:
        dots = turn.dots(self._away)
        me = turn.me
        mate = turn.mate
        if not (self._trials and 0 < turn.needed <= len(dots) <= _MAX_DOTS):
            return None
        starts = (mate.cell, me.cell) if me.row else (me.cell, mate.cell)
        course = Course(turn.board.distance, self._away.to_home, starts, turn.needed)
        new_dots = self._restock(dots)
        trials = self._trials * (1 + new_dots)
        orders = np.tile(self._order, (3, 1))
        steps = _improve(course, orders, trials, self._stream)
        order = self._order = orders[0]
        goal = order[turn.needed if me.row else 0]
        return Tours(self._away.to_home if goal == _HOME else course.distance[goal], steps)

    def _restock(self, dots: Integers) -> int:
        """Drop the dots that are gone, add those that are new, and say how many those are."""
        left = {_HOME, *dots.tolist()}
        kept = [dot for dot in self._order.tolist() if dot in left]
        self._order = np.array(kept + sorted(left.difference(kept)))
        return len(left) - len(kept)


@jitable
def _vary(course: Course, trial: Integers, stream: Stream) -> None:
    """Reverse a stretch and perhaps each of its two parts again, which moves one past the other."""
    one = below(stream, len(trial))
    other = below(stream, len(trial))
    first = min(one, other)
    end = max(one, other) + 1
    reverse(trial, first, end)
    split = first + below(stream, end - first)
    parts = below(stream, 5)
    if parts == 4:  # all but the ends, which swaps them
        reverse(trial, first + 1, end - 1)
    if parts & 1:
        reverse(trial, first, split)
    if parts & 2:
        reverse(trial, split, end)


@jitable
def _cost(course: Course, order: Integers, stage: int) -> float:
    lengths = _lengths(course, order)
    return max(lengths) + SHORTER_TOUR * min(lengths)


@jitable
def _lengths(course: Course, order: Integers) -> tuple[int, int]:
    first, home = _walk(course, order, course.starts[0], 0, 1)
    if home > course.needed:
        return _NEVER, _NEVER
    return first, _walk(course, order, course.starts[1], course.needed, -1)[0]


@jitable
def _walk(course: Course, order: Integers, cell: int, index: int, direction: int) -> tuple[int, int]:
    """The steps of one tour, and where in `order` it ends."""
    steps = 0
    while order[index] != _HOME:
        steps += course.distance[cell, order[index]]
        cell = order[index]
        index += direction
    return steps + course.to_home[cell], index


@jitable
def _energy(course: Course, cost: float) -> float:
    return cost


@jitable
def _temperature(course: Course, cost: float, step: int, trials: int) -> float:
    return _TEMPERATURE * (trials - step) / trials


_anneal = annealing(_vary, _cost, _energy, _energy, _temperature)


@kernel
def _improve(course: Course, orders: Integers, trials: int, stream: Stream) -> int:
    _anneal(course, orders, 1, trials, stream)
    return max(_lengths(course, orders[0]))
