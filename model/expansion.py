"""A model with priors is a mixture of models without: one at each point of a grid.

    P(evidence) = Σₚ weight(p) P(evidence | the parameters at point p)

The points' chains lie side by side in one, so the exact filter averages over the priors with no more ado.
A *component* of that chain is one point or, if the motion is a `Mixture`, one behaviour at one point.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from model.assembly import at_values
from model.core.chain import Chain
from model.core.grid import Grid, prior_axes, prior_grid
from model.core.mixtures import side_by_side
from model.core.motion import Motion
from model.core.parameters import Parameterised
from model.core.priors import medians
from model.core.sensors import Emissions
from model.errors import InputError
from model.maps.space import MapSpace
from model.motions.building import build_chain
from model.sensors import Sensor

MAX_STATES = 10_000_000  # those of the motion × the points that stand for its priors
MAX_POINTS = 100_000

_AMPLE_STATES = 100_000  # the points for continuous priors are as many as keep a model about this size


@dataclass(frozen=True, eq=False)
class Point:
    """A motion and a sensor on a space. Once no number in them is a prior, they have their matrices."""

    motion: Motion
    sensor: Sensor
    space: MapSpace
    round_length: float | None

    @cached_property
    def chain(self) -> Chain:
        return build_chain(self.motion, self.space, self.round_length)

    @cached_property
    def emissions(self) -> Emissions:
        return self.sensor.emissions(self.space)

    def at(self, values: Mapping[str, float]) -> Point:
        """With these `values` for some parameters. What they do not change is not built again."""
        point = replace(self, motion=at_values(self.motion, values), sensor=at_values(self.sensor, values))
        if point.motion is self.motion and not self.motion.priors:
            point.adopt(chain=self.chain)
        if point.sensor is self.sensor and not self.sensor.priors:
            point.adopt(emissions=self.emissions)
        return point

    def adopt(self, **built: Any) -> Point:
        """Take a `chain` or `emissions` that have been built already."""
        vars(self).update(built)
        return self


class Expansion:
    """The points that stand for the priors of a motion and a sensor. Without priors, there is one."""

    def __init__(self, described: Point, grid: Grid | None = None, median: Point | None = None) -> None:
        """By default the `grid` is chosen from the priors alone. `median` has each prior at its median."""
        self.described = described
        self.priors = described.motion.priors | described.sensor.priors
        self.median = median or (described.at(medians(self.priors)) if self.priors else described)
        self.grid = grid or self._prior_grid()

    def on_grid(self, grid: Grid) -> Expansion:
        self._require_room(grid.size)
        return Expansion(self.described, grid, self.median)

    @property
    def most_points(self) -> int:
        return min(MAX_POINTS, MAX_STATES // self.median.chain.states)

    @cached_property
    def points(self) -> list[Point]:
        """Those that differ only in the sensor share a chain, and likewise the other way round."""
        if not self.grid.values:
            return [self.median]
        movers = self._variants(self.described.motion)
        lookers = self._variants(self.described.sensor)
        return [
            replace(mover, sensor=looker.sensor).adopt(chain=mover.chain, emissions=looker.emissions)
            for mover, looker in zip(movers, lookers, strict=True)
        ]

    @cached_property
    def chain(self) -> Chain:
        if not self.grid.values:
            return self.median.chain
        return side_by_side([point.chain for point in self.points], self.grid.weights)

    @cached_property
    def components(self) -> list[Point]:
        """The point that each of `chain.components` belongs to."""
        return [point for point in self.points for _ in point.chain.components]

    @cached_property
    def emissions(self) -> list[Emissions]:
        """The sensor of each component."""
        return [point.emissions for point in self.components]

    def _variants(self, part: Parameterised) -> list[Point]:
        """For each point, the median with that point's values for this part's priors. Equal ones are one."""
        names = [name for name in self.grid.values if name in part.parameters]
        columns = [self.grid.values[name].tolist() for name in names]
        rows = list(zip(*columns, strict=True)) if names else [()] * self.grid.size
        distinct = {row: self.median.at(dict(zip(names, row, strict=True))) for row in dict.fromkeys(rows)}
        return [distinct[row] for row in rows]

    def _prior_grid(self) -> Grid:
        axes = prior_axes(self.priors, _AMPLE_STATES // self.median.chain.states) if self.priors else []
        if axes:
            self._require_room(math.prod(axis.size for axis in axes))
        return prior_grid(self.priors, axes)

    def _require_room(self, points: int) -> None:
        if points > self.most_points:
            raise InputError(
                f"the model is too large for its priors on {', '.join(self.priors)}: they need {points:,} "
                f"points, and its {self.median.chain.states:,} hidden states leave room for "
                f"{self.most_points:,}; give some of them one value, or OneOf a few"
            )
