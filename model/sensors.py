"""Sensors as users describe them. On a space, each gives the `Emissions` of `model.core.sensors`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence, Sized
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from model.core.parameters import Parameterised
from model.core.priors import as_text
from model.core.sensors import Detections, Emissions, Tabulated
from model.errors import InputError
from model.io.vectors import as_distributions, as_node_probabilities, as_sensor_table, source_name
from model.keywords import FalseNegative, FalsePositive, Range
from model.maps.space import MapSpace
from model.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Sensor(Parameterised):
    """What a survey reports. Your own is a frozen dataclass, with `reports` and `likelihood`."""

    reports: ClassVar[Sequence[Hashable]] = (False, True)

    def likelihood(self, space: MapSpace, surveyed: Hashable) -> Any:
        """The (node, report) array of P(report | the target's node), for a survey of the node `surveyed`."""
        raise InputError(f"the sensor {self} needs a method likelihood(space, surveyed)")

    def emissions(self, space: MapSpace) -> Emissions:
        def probabilities(surveyed: Integers) -> Floats:
            labels = [space.graph.labels[node] for node in surveyed]
            rows = [np.array(self.likelihood(space, label)) for label in labels]  # it may reuse its array
            shape = (len(space), len(self.reports))
            for row in rows:
                if np.shape(row) != shape:
                    raise InputError(
                        f"the sensor {self} gave an array of shape {np.shape(row)}; expected {shape}"
                    )
            return as_distributions(np.reshape(rows, (-1, *shape)), f"the sensor {self}", labels, space.graph)

        return Tabulated(space, tuple(self.reports), probabilities)

    def __str__(self) -> str:
        values = ", ".join(f"{name}={as_text(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({values})"


@dataclass(frozen=True)
class Detector(Sensor):
    """The usual sensor, which says whether the target is in range. `help(Model)` describes its parameters."""

    range: Range = 0.0
    false_negative: FalseNegative = None
    false_positive: FalsePositive = 0.0

    def emissions(self, space: MapSpace) -> Detections:
        if space.map.roads.length is None and self.range % 1:
            raise InputError(
                "the map has no lengths, so `range=` must be a whole number of edges; as a prior, list some "
                "(repeat the option, or give OneOf)"
            )
        return Detections(space, self.range, self._misses(space), self.false_positive)

    def _misses(self, space: MapSpace) -> Floats:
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

    def emissions(self, space: MapSpace) -> Emissions:
        reports, surveyed, table = as_sensor_table(space, self.table)
        silent = np.full((1, len(space), len(reports)), 1 / len(reports))
        table = np.concatenate([table, silent])
        row = np.full(len(space), len(surveyed))
        row[surveyed] = np.arange(len(surveyed))
        emissions = Tabulated(space, reports, lambda nodes: table[row[nodes]])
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
