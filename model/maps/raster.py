"""A grid of rectangles on the plane: the cells of open ground."""

from typing import NamedTuple

import numpy as np

from model.support.arrays import Floats, Integers


class Raster(NamedTuple):
    """Cell `first + row * columns + column` lies between two edges each way. The next one is `beyond`."""

    x: Floats  # (columns + 1,) on the plane
    y: Floats  # (rows + 1,)
    first: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y) - 1, len(self.x) - 1

    @property
    def beyond(self) -> int:
        return self.first + self.shape[0] * self.shape[1]

    def rectangles(self) -> Floats:
        """(rows × columns, 4) the least x and y, and the greatest."""
        least = np.meshgrid(self.x[:-1], self.y[:-1])
        greatest = np.meshgrid(self.x[1:], self.y[1:])
        return np.stack([*least, *greatest], axis=-1).reshape(-1, 4)

    def centres(self) -> Floats:
        return np.asarray(self.rectangles().reshape(-1, 2, 2).mean(axis=1))

    def neighbours(self, east: int, north: int) -> Integers:
        """The cell so many columns and rows from each, or −1 past the last. Here cells count from 0."""
        rows, columns = self.shape
        cells = np.pad(np.arange(rows * columns).reshape(rows, columns), 1, constant_values=-1)
        return cells[1 + north : 1 + north + rows, 1 + east : 1 + east + columns].ravel()

    def holding(self, points: Floats) -> Integers:
        """The cell that holds each of these points on the plane."""
        rows, columns = self.shape
        column = np.searchsorted(self.x, points[:, 0], "right") - 1
        row = np.searchsorted(self.y, points[:, 1], "right") - 1
        inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        return np.where(inside, self.first + row * columns + column, self.beyond)
