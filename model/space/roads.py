"""A map whose roads are cut into cells."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.arrays import Floats, Integers
from model.graph import Graph
from model.space.cells import Space
from model.space.cutting import cut_roads, finest_useful_cell
from model.space.distances import nearest_of_first


class RoadSpace(Space):
    """A map with lengths, cut into cells of `cell_length` metres. By default the map settles that."""

    cell_length: float

    def __init__(self, map: Graph, cell_length: float | None = None) -> None:
        super().__init__(map)
        self.cell_length = cell_length or finest_useful_cell(map)
        self.graph, self.stretches = cut_roads(map, self.cell_length)

    @cached_property
    def metres(self) -> Floats:
        return np.asarray(np.bincount(self.stretches.node, self.stretches.length, len(self)), float)

    @cached_property
    def weights(self) -> Floats:
        return self.metres

    @cached_property
    def nearest_road(self) -> Integers:
        """For each cell, the nearest that is a piece of road."""
        return np.arange(len(self))

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[nearest_of_first(self.graph, len(self.map))[self.nearest_road]]
