"""Likelihoods as kernels take them: a list of the states that differ, and one value for all the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from model.arrays import Floats, Indices, Integers, owners, select_rows, starts
from model.compiled import kernel
from model.motion.chain import Chain
from model.random import Stream, uniform


class Likelihood(NamedTuple):
    """P(one piece of evidence | state): `there` on the listed states, which are in order, and `elsewhere`."""

    state: Indices
    there: Floats
    elsewhere: float


class Likelihoods(NamedTuple):
    """A ragged array with a `Likelihood` in each row."""

    start: Integers  # (rows + 1,)
    state: Indices  # (entries,)
    there: Floats  # (entries,)
    elsewhere: Floats  # (rows,)


def detections(
    start: Integers, node: Integers, found: Integers, false_negative: Any = 0.0, false_positive: Any = 0.0
) -> Likelihoods:
    """Yes-or-no looks, each at a row of the ragged `node`. Misses may differ by entry, and alarms by look."""
    there = np.where(np.repeat(found, np.diff(start)), 1.0 - false_negative, false_negative)
    return Likelihoods(
        start, node.astype(np.uint32), there, np.where(found, false_positive, 1.0 - false_positive)
    )


def on_states(likelihoods: Likelihoods, motion: Chain) -> Likelihoods:
    """Likelihoods over nodes, as likelihoods over the motion's hidden states."""
    if motion.states_are_nodes:
        return likelihoods
    first, state = motion.states_on(likelihoods.state)
    start = first[likelihoods.start]
    order = np.argsort(owners(start) * motion.states + state, kind="stable")
    there = likelihoods.there[owners(first)[order]]
    return Likelihoods(start, state[order].astype(np.uint32), there, likelihoods.elsewhere)


def by_part(likelihoods: Sequence[Likelihoods], chain: Chain) -> Likelihoods:
    """The same rows over the nodes for each of the chain's parts, as rows over its states."""
    distinct = {id(each): each for each in likelihoods}
    if len(distinct) == 1:
        return on_states(likelihoods[0], chain)
    position = {key: index for index, key in enumerate(distinct)}
    table = np.array([position[id(each)] for each in likelihoods])[chain.part]  # that of each state
    nodes = len(chain.graph)
    elsewhere = likelihoods[0].elsewhere
    rows = len(elsewhere)
    if any((each.elsewhere != elsewhere).any() for each in distinct.values()):  # then every state is listed
        vectors = np.hstack([as_vectors(each, nodes) for each in distinct.values()])
        there = vectors.take(table * nodes + chain.node, axis=1).ravel()
        state = np.tile(np.arange(chain.states, dtype=np.uint32), rows)
        return Likelihoods(np.arange(rows + 1) * chain.states, state, there, elsewhere)
    joined = concatenate(list(distinct.values()))
    own_table, row = np.divmod(owners(joined.start), max(rows, 1))
    group = table * nodes + chain.node
    first = starts(np.bincount(group, minlength=len(distinct) * nodes))
    start, rank = select_rows(first, own_table * nodes + joined.state)
    state = np.argsort(group, kind="stable")[rank].astype(np.uint32)
    entry = owners(start)
    order = np.argsort(row[entry] * chain.states + state, kind="stable")
    start = starts(np.bincount(row[entry], minlength=rows))
    return Likelihoods(start, state[order], joined.there[entry[order]], elsewhere)


def selected(likelihoods: Likelihoods, rows: Integers) -> Likelihoods:
    start, entry = select_rows(likelihoods.start, rows)
    return Likelihoods(start, likelihoods.state[entry], likelihoods.there[entry], likelihoods.elsewhere[rows])


def concatenate(parts: Sequence[Likelihoods]) -> Likelihoods:
    own_starts, *others = zip(*parts, strict=True)
    lengths = np.concatenate(list(map(np.diff, own_starts)))
    return Likelihoods(starts(lengths), *map(np.concatenate, others))


def as_vectors(likelihoods: Likelihoods, size: int) -> Floats:
    """The dense (row, state) table."""
    vectors = np.repeat(likelihoods.elsewhere[:, None], size, axis=1)
    vectors[owners(likelihoods.start), likelihoods.state] = likelihoods.there
    return vectors


@kernel(inline=True)
def likelihood_at(likelihoods: Likelihoods, row: int) -> Likelihood:
    """For kernels only: the result is a view."""
    first, last = likelihoods.start[row], likelihoods.start[row + 1]
    return Likelihood(
        likelihoods.state[first:last], likelihoods.there[first:last], likelihoods.elsewhere[row]
    )


@kernel(inline=True)
def sample_report(table: Likelihoods, reports: int, surveyed: int, state: int, stream: Stream) -> int:
    """A report about a target in `state`, from a sensor's `table`. It uses one random number."""
    left = uniform(stream)
    chosen = 0
    for report in range(reports - 1, -1, -1):
        row = surveyed * reports + report
        chance = table.elsewhere[row]
        for entry in range(table.start[row], table.start[row + 1]):
            chance = table.there[entry] if table.state[entry] == state else chance
        chosen = report if (left >= 0) & (chance > 0) else chosen
        left -= chance
    return chosen
