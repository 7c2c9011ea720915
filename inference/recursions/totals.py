"""Keeping each step's belief: whole, or summed by node and by component, which takes far less room."""

from typing import NamedTuple

import numpy as np

from inference.recursions.semirings import SUM, as_probability, copy
from model.compiled import kernel
from model.support.arrays import Floats, Indices, Integers


class Totals(NamedTuple):
    """Room for each step's probabilities of the nodes and, after them, of the chain's components."""

    node: Indices  # (states,) or none, if each component's states are the nodes
    first: Integers  # (components + 1,) where each component's states begin
    rows: Floats  # (steps, nodes + components)


@kernel(inline=True, reorder=True)
def record(semiring: int, belief: Floats, totals: Totals | None, row: Floats) -> None:
    """Fill a row of a history."""
    if totals is None:
        copy(belief, row)
        return
    for column in range(len(row)):
        row[column] = 0.0
    components = len(totals.first) - 1
    for component in range(components):
        own = belief[totals.first[component] : totals.first[component + 1]]
        node = totals.node[totals.first[component] : totals.first[component + 1]]
        total = 0.0
        if semiring == SUM and not len(node):  # this loop vectorises
            for state in range(len(own)):
                row[state] += own[state]
                total += own[state]
        else:
            for state in range(len(own)):
                probability = as_probability(semiring, own[state])
                row[np.uint64(node[state]) if len(node) else np.uint64(state)] += probability
                total += probability
        row[len(row) - components + component] = total
