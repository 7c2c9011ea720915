"""Sensors as likelihoods: P(report | the surveyed node, the target's node)."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypedDict

import numpy as np

from model.arrays import Floats, Indices, Integers, owners, select_rows
from model.compiled import kernel
from model.errors import InputError, check_probability
from model.graph import Graph
from model.motion.chain import Chain
from model.random import Stream, uniform
from model.space.distances import within
from model.vectors import as_node_probabilities, as_sensor_table, source_name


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


class SensorOptions(TypedDict, total=False):
    """The keywords that describe a sensor."""

    range: float
    false_negative: Any  # a probability, or one for each node
    false_positive: float
    sensor: Any  # a (surveyed, node, report) table, in place of the three above


class Sensor(ABC):
    """What a survey of a node reports. Kernels know a report by its position in `reports`."""

    graph: Graph
    reports: Sequence[Hashable]
    attributes: dict[str, Any]  # its description, for stored files

    @abstractmethod
    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        """A row over the nodes for each pair of a surveyed node and a report."""

    def table(self) -> Likelihoods:
        """Every pair: that of node s and report r is row s × len(reports) + r."""
        return self.likelihoods(*np.divmod(np.arange(len(self.graph) * len(self.reports)), len(self.reports)))


class Detector(Sensor):
    """Says whether the target is in range. It may miss what is there, and report what is not."""

    reports = (False, True)
    range: float
    false_negative: Floats  # (nodes,)
    false_positive: float

    def __init__(
        self, graph: Graph, *, range: float = 0, false_negative: Any = 0.0, false_positive: float = 0.0
    ) -> None:
        """`range` counts edges, or metres on a map with lengths. `false_negative` may differ by node."""
        in_edges = graph.roads.length is None
        if not (isinstance(range, Real) and 0 <= range < np.inf) or (in_edges and range % 1):
            unit = "a whole number of edges" if in_edges else "a number of metres"
            raise InputError(f"`range=` must be {unit}, at least 0, not {range!r}")
        self.graph, self.range = graph, float(range)
        self.false_negative = as_node_probabilities(graph, false_negative, "false_negative")
        self.false_positive = check_probability("false_positive", false_positive)
        misses = float(false_negative) if isinstance(false_negative, Real) else source_name(false_negative)
        self.attributes = {"range": range, "false_negative": misses, "false_positive": self.false_positive}

    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        start, node = within(self.graph, surveyed, self.range)
        return detections(start, node, report, self.false_negative[node], self.false_positive)


class TableSensor(Sensor):
    """A user's own table of P(report | surveyed node, true node), with any number of reports."""

    def __init__(self, graph: Graph, table: Any) -> None:
        self.graph, self.attributes = graph, {"sensor": source_name(table)}
        self.reports, probabilities = as_sensor_table(graph, table)
        rows = probabilities.transpose(0, 2, 1).reshape(-1, len(graph))
        # A value that most nodes share is their median. Only the others are listed.
        elsewhere = np.quantile(rows, 0.5, axis=1, method="lower")
        row, node = np.nonzero(rows != elsewhere[:, None])
        start = np.searchsorted(row, np.arange(len(rows) + 1))
        self._rows = Likelihoods(start, node.astype(np.uint32), rows[row, node], elsewhere)

    def likelihoods(self, surveyed: Integers, report: Integers) -> Likelihoods:
        rows = surveyed * len(self.reports) + report
        start, entry = select_rows(self._rows.start, rows)
        return Likelihoods(
            start, self._rows.state[entry], self._rows.there[entry], self._rows.elsewhere[rows]
        )


def as_sensor(
    graph: Graph,
    sensor: Any = None,
    *,
    range: float = 0,
    false_negative: Any = 0.0,
    false_positive: float = 0.0,
) -> Sensor:
    """A `Detector` with this range and these error rates, unless `sensor` is a table or a `Sensor`."""
    detector = Detector(graph, range=range, false_negative=false_negative, false_positive=false_positive)
    if sensor is None:
        return detector
    if detector.range or detector.false_negative.any() or detector.false_positive:
        raise InputError("`sensor=` says all about a survey; leave out the range and the error rates")
    if isinstance(sensor, Sensor) and sensor.graph.labels != graph.labels:
        raise InputError("this sensor was made for a graph with other nodes")
    return sensor if isinstance(sensor, Sensor) else TableSensor(graph, sensor)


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


def concatenate(parts: Sequence[Likelihoods]) -> Likelihoods:
    starts, *others = zip(*parts, strict=True)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return Likelihoods(lengths.cumsum(), *map(np.concatenate, others))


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
    left, chosen = uniform(stream), 0
    for report in range(reports - 1, -1, -1):
        row = surveyed * reports + report
        chance = table.elsewhere[row]
        for entry in range(table.start[row], table.start[row + 1]):
            chance = table.there[entry] if table.state[entry] == state else chance
        chosen = report if (left >= 0) & (chance > 0) else chosen
        left -= chance
    return chosen
