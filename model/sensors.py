"""Sensors, and what each gives on a space: P(report | the surveyed node, the target's node)."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from model.arrays import Flags, Floats, Integers
from model.errors import InputError
from model.keywords import FalseNegative, FalsePositive, Range
from model.likelihoods import Likelihoods, as_vectors, concatenate, detections, selected
from model.parameters import Parameterised
from model.priors import as_text
from model.space import Space
from model.vectors import as_distributions, as_node_probabilities, as_sensor_table, source_name

_DENSE_ENTRIES = 2**22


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
        return detections(start, node, report, self.false_negative[node], self.false_positive)

    def finding(self, surveyed: Integers, finds: Sequence[Hashable]) -> Likelihoods:
        """A searcher checks an alarm on the spot, so a false one ends nothing."""
        start, node = self.space.within(surveyed, self.range)
        return detections(start, node, np.ones(len(surveyed), bool), self.false_negative[node])


class _Tabulated(Emissions):
    """Any sensor, by a function from some surveyed nodes to their (surveyed, node, report) probabilities."""

    def __init__(
        self, space: Space, reports: Sequence[Hashable], probabilities: Callable[[Integers], Floats]
    ) -> None:
        self.space = space
        self.reports = reports
        self._probabilities = probabilities

    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        distinct, which = np.unique(surveyed, return_inverse=True)
        parts = []
        for batch in _batches(distinct, len(self.space) * len(self.reports)):
            rows = self._probabilities(batch).transpose(0, 2, 1).reshape(-1, len(self.space))
            # A value that most nodes share is their median. Only the others are listed.
            middle = (len(self.space) - 1) // 2
            parts.append(_sparse(rows, np.partition(rows, middle)[:, middle]))
        return selected(concatenate(parts), which * len(self.reports) + report)


@dataclass(frozen=True)
class Sensor(Parameterised):
    """What a survey reports. Your own is a frozen dataclass, with `reports` and `likelihood`."""

    reports: ClassVar[Sequence[Hashable]] = (False, True)

    def likelihood(self, space: Space, surveyed: Hashable) -> Any:
        """The (node, report) array of P(report | the target's node), for a survey of the node `surveyed`."""
        raise InputError(f"the sensor {self} needs a method likelihood(space, surveyed)")

    def emissions(self, space: Space) -> Emissions:
        def probabilities(surveyed: Integers) -> Floats:
            labels = [space.graph.labels[node] for node in surveyed]
            rows = [self.likelihood(space, label) for label in labels]
            shape = (len(space), len(self.reports))
            for row in rows:
                if np.shape(row) != shape:
                    raise InputError(
                        f"the sensor {self} gave an array of shape {np.shape(row)}; expected {shape}"
                    )
            return as_distributions(np.reshape(rows, (-1, *shape)), f"the sensor {self}", labels, space.graph)

        probabilities(np.arange(1))  # a fault shows now, before any work
        return _Tabulated(space, tuple(self.reports), probabilities)

    def __str__(self) -> str:
        values = ", ".join(f"{name}={as_text(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({values})"


@dataclass(frozen=True)
class Detector(Sensor):
    """The usual sensor, which says whether the target is in range. `help(Model)` describes its parameters."""

    range: Range = 0.0
    false_negative: FalseNegative = None
    false_positive: FalsePositive = 0.0

    def emissions(self, space: Space) -> Detections:
        if space.map.roads.length is None and self.range % 1:
            raise InputError(
                f"the map has no lengths, so `range=` must be a whole number of edges, not {self.range:g}"
            )
        return Detections(space, self.range, self._misses(space), self.false_positive)

    def _misses(self, space: Space) -> Floats:
        """Rates for the map's own nodes reach halfway along its roads."""
        misses = 0.0 if self.false_negative is None else self.false_negative
        by_cell = isinstance(misses, Sized) and not isinstance(misses, str) and len(misses) == len(space)
        if by_cell or isinstance(misses, Real):
            return as_node_probabilities(space.graph, misses, "false_negative")
        return space.spread(as_node_probabilities(space.map, misses, "false_negative"))


@dataclass(frozen=True, eq=False)
class _Table(Sensor):
    """A user's table of P(report | surveyed node, true node), which may leave out surveyed nodes."""

    table: Any

    @property
    def parameters(self) -> dict[str, Any]:
        return {}

    def emissions(self, space: Space) -> Emissions:
        reports, surveyed, table = as_sensor_table(space, self.table)
        silent = np.full((1, len(space), len(reports)), 1 / len(reports))
        table = np.concatenate([table, silent])
        row = np.full(len(space), len(surveyed))
        row[surveyed] = np.arange(len(surveyed))
        emissions = _Tabulated(space, reports, lambda nodes: table[row[nodes]])
        emissions.receivers = row < len(surveyed)
        return emissions

    def __str__(self) -> str:
        return source_name(self.table)


def to_sensor(sensor: Any) -> Sensor:
    """From anything that `sensor=` takes. None is a `Detector`."""
    if isinstance(sensor, type) and issubclass(sensor, Sensor):
        raise InputError(
            f"{sensor.__name__} is a kind of sensor; give one of that kind, as {sensor.__name__}()"
        )
    if sensor is None:
        return Detector()
    return sensor if isinstance(sensor, Sensor) else _Table(sensor)


def _batches(nodes: Integers, width: int) -> list[Integers]:
    """The nodes in groups whose dense rows, each of this `width`, fit in memory."""
    return np.array_split(nodes, 1 + len(nodes) * width // _DENSE_ENTRIES)


def _sparse(rows: Floats, elsewhere: Floats) -> Likelihoods:
    row, node = np.nonzero(rows != elsewhere[:, None])
    start = np.searchsorted(row, np.arange(len(rows) + 1))
    return Likelihoods(start, node.astype(np.uint32), rows[row, node], elsewhere)
