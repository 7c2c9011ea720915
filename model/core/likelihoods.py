"""Likelihoods as kernels take them: a list of the states that differ, and one value for all the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.compiled import kernel
from model.core.random import Stream, uniform
from model.support.arrays import Floats, Indices, Integers, owners, select_rows, starts


class Likelihood(NamedTuple):
    """P(one piece of evidence | state): `values` on the listed states, which are in order, or `default`."""

    state: Indices
    values: Floats
    default: float


class Likelihoods(NamedTuple):
    """A ragged array with a `Likelihood` in each row."""

    start: Integers  # (rows + 1,)
    state: Indices  # (entries,)
    values: Floats  # (entries,)
    default: Floats  # (rows,)


def selected(likelihoods: Likelihoods, rows: Integers) -> Likelihoods:
    start, entry = select_rows(likelihoods.start, rows)
    return Likelihoods(start, likelihoods.state[entry], likelihoods.values[entry], likelihoods.default[rows])


def concatenate(parts: Sequence[Likelihoods]) -> Likelihoods:
    if len(parts) == 1:
        return parts[0]
    own_starts, *others = zip(*parts, strict=True)
    lengths = np.concatenate(list(map(np.diff, own_starts)))
    return Likelihoods(starts(lengths), *map(np.concatenate, others))


def as_vectors(likelihoods: Likelihoods, size: int) -> Floats:
    """The dense (row, state) table."""
    vectors = np.repeat(likelihoods.default[:, None], size, axis=1)
    vectors[owners(likelihoods.start), likelihoods.state] = likelihoods.values
    return vectors


@kernel(inline=True)
def likelihood_at(likelihoods: Likelihoods, row: int) -> Likelihood:
    """For kernels only: the result is a view."""
    first, last = likelihoods.start[row], likelihoods.start[row + 1]
    return Likelihood(likelihoods.state[first:last], likelihoods.values[first:last], likelihoods.default[row])


@kernel(inline=True)
def sample_report(table: Likelihoods, reports: int, surveyed: int, state: int, stream: Stream) -> int:
    """A report about a target in `state`, from a sensor's `table`. It uses one random number."""
    left = uniform(stream)
    chosen = 0
    for report in range(reports - 1, -1, -1):
        row = surveyed * reports + report
        chance = table.default[row]
        for entry in range(table.start[row], table.start[row + 1]):
            chance = table.values[entry] if table.state[entry] == state else chance
        chosen = report if (left >= 0) & (chance > 0) else chosen
        left -= chance
    return chosen
