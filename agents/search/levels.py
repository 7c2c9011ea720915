"""What the searches level by level share. At each level one searcher takes one step."""

from typing import NamedTuple

import numpy as np

from agents.search.problem import Problem
from model.core.matrices import CSR
from model.support.arrays import Floats, Integers, owners, select_rows


class Outcome(NamedTuple):
    routes: Integers | None  # the best whole plan that the search came to, if any
    value: float  # that plan's
    bound: float  # no plan is better than this, unless it is no better than the best known
    work: int


def extensions(problem: Problem, positions: Integers, round: int) -> tuple[Integers, Integers, Integers]:
    """The steps from each position that can be followed to the end: its index, its step's number and look."""
    steps = problem.steps
    first, step = select_rows(steps.start, positions)
    parent = owners(first)
    look = steps.look[step].astype(np.int64)
    able = np.flatnonzero(problem.endurance[steps.end[look]] >= problem.rounds - round - 1)
    return parent[able], able - first[parent[able]], look[able]


def finds(detection: CSR, beliefs: Floats, parent: Integers, look: Integers) -> Floats:
    """The chance that each look finds the target, on its parent's belief."""
    first, entry = select_rows(detection.start, look)
    row = owners(first)
    chances = detection.probability[entry] * beliefs[parent[row], detection.destination[entry]]
    return np.bincount(row, chances, len(look)).astype(float)


def trace(levels: list[tuple[Integers, Integers]], last: int, searchers: int) -> Integers:
    """The routes of a plan at the last level, from every level's parents and looks."""
    looks = []
    for parent, look in reversed(levels):
        looks.append(look[last])
        last = parent[last]
    return np.array(looks[::-1], np.int64).reshape(-1, searchers).T.copy()
