"""What a survey and an entry say: their likelihoods, L(j) = P(the evidence | the target is on node j).

                         for j in range        for any other j
    a survey says yes    1 − false_negative    false_positive
    a survey says no     false_negative        1 − false_positive

                         on the node entered   for any other j
    an entry             0                     1

An *entry* is an observer who walks onto a node and does not meet the target: a survey that cannot err, and
says no. So is an observer whom the target's move does not meet. `Likelihoods` keeps the first column for the
few nodes that it covers, and the second as one default.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from model.core.likelihoods import Likelihoods, as_vectors, concatenate
from model.core.space import Space
from model.support.arrays import Flags, Floats, Integers

_DENSE_ENTRIES = 2**22


def survey_likelihoods(
    start: Integers, node: Integers, found: Integers, false_negative: Any = 0.0, false_positive: Any = 0.0
) -> Likelihoods:
    """Survey s has node[start[s] : start[s + 1]] in range, and said found[s].

    false_negative: one rate, or one for each of `node`.
    false_positive: one rate, or one for each survey.
    """
    found_by_node = np.repeat(found, np.diff(start))
    in_range = np.where(found_by_node, 1.0 - false_negative, false_negative)
    out_of_range = np.where(found, false_positive, 1.0 - false_positive)
    return Likelihoods(start, node.astype(np.uint32), values=in_range, default=out_of_range)


def entry_likelihoods(node: Integers, met: Any = False) -> Likelihoods:
    """A row for the observer on each `node`. It `met` the target only in a capture."""
    return survey_likelihoods(np.arange(len(node) + 1), node, found=np.full(len(node), met))


# That is all of the mathematics. The rest of this file applies it, or a user's table, to a whole space.


class Emissions(ABC):
    """A sensor on a space. Kernels know a report by its position in `reports`."""

    space: Space
    reports: Sequence[Hashable]

    @abstractmethod
    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        """A row over the nodes for each pair of a surveyed node and a report."""

    def table(self) -> Likelihoods:
        """Every pair: that of node s and report r is row s × len(reports) + r."""
        return self.likelihoods(*np.divmod(np.arange(len(self.space) * len(self.reports)), len(self.reports)))

    @cached_property
    def receivers(self) -> Flags:
        """The nodes that can be surveyed. Of any other, every report is as likely, and so says nothing."""
        return np.ones(len(self.space), bool)

    def finding(self, surveyed: Integers, finds: Sequence[Hashable]) -> Likelihoods:
        """For each surveyed node, the chance of a report that ends a search, by the target's node."""
        reports = np.array([self.reports.index(report) for report in finds])
        rows = []
        for batch in _batches(surveyed, len(self.space) * len(reports)):
            pairs = self.likelihoods(np.repeat(batch, len(reports)), np.tile(reports, len(batch)))
            chances = as_vectors(pairs, len(self.space)).reshape(len(batch), len(reports), -1).sum(axis=1)
            rows.append(_sparse(np.minimum(chances, 1) * self.receivers[batch, None], np.zeros(len(batch))))
        return concatenate(rows)


class Detections(Emissions):
    """Yes or no: is the target in range? `false_negative` has a rate for each node."""

    reports = (False, True)

    def __init__(self, space: Space, range: float, false_negative: Floats, false_positive: float) -> None:
        self.space = space
        self.range = range
        self.false_negative = false_negative
        self.false_positive = false_positive

    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        start, node = self.space.within(surveyed, self.range)
        return survey_likelihoods(start, node, report, self.false_negative[node], self.false_positive)

    def finding(self, surveyed: Integers, finds: Sequence[Hashable]) -> Likelihoods:
        """A searcher checks an alarm on the spot, so a false one ends nothing."""
        start, node = self.space.within(surveyed, self.range)
        return survey_likelihoods(start, node, np.ones(len(surveyed), bool), self.false_negative[node])


class Tabulated(Emissions):
    """Any sensor, by a function from some surveyed nodes to their (surveyed, node, report) probabilities."""

    def __init__(
        self, space: Space, reports: Sequence[Hashable], probabilities: Callable[[Integers], Floats]
    ) -> None:
        self.space = space
        self.reports = reports
        self._probabilities = probabilities

    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        parts = []
        for pairs in _batches(np.arange(len(surveyed)), len(self.space) * len(self.reports)):
            distinct, which = np.unique(surveyed[pairs], return_inverse=True)
            rows = self._probabilities(distinct)[which, :, report[pairs]]
            # A value that most nodes share is their median. Only the others are listed.
            middle = (len(self.space) - 1) // 2
            parts.append(_sparse(rows, np.partition(rows, middle)[:, middle].copy()))
        return concatenate(parts)


def _batches(nodes: Integers, width: int) -> list[Integers]:
    """The nodes in groups whose dense rows, each of this `width`, fit in memory."""
    size = max(1, _DENSE_ENTRIES // width)
    return [nodes[first : first + size] for first in range(0, max(len(nodes), 1), size)]


def _sparse(rows: Floats, default: Floats) -> Likelihoods:
    row, node = np.nonzero(rows != default[:, None])
    start = np.searchsorted(row, np.arange(len(rows) + 1))
    return Likelihoods(start, node.astype(np.uint32), rows[row, node], default)
