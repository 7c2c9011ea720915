"""Where a replay takes place: a graph or a maze, as nodes with places on the page."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiments.output.figures import shorten
from experiments.output.graph_layout import node_positions
from model.arrays import Flags, Floats, Integers
from model.errors import InputError

MOST_NODES = 50_000
_TALLEST = 0.6  # of its width: screens are wide
_LONGEST_LABEL = 24


class Board(NamedTuple):
    labels: list[str]
    points: Floats  # (nodes, 2), with y upward
    radius: float  # of a node, or half a maze's square
    edges: Integers  # (edges, 2)
    edge_labels: list[str]  # one for each edge, or none
    walls: Mapping[str, Floats]  # the centres of the squares of each colour; empty on a graph

    @property
    def labels_fit(self) -> bool:
        """Whether labels go inside their nodes, and not below them."""
        return all(len(label) <= 4 if label.isdigit() else len(label) <= 2 for label in self.labels)

    def written_labels(self) -> list[str]:
        return [] if self.walls else [shorten(label, _LONGEST_LABEL) for label in self.labels]

    def bounds(self) -> Floats:
        """(2, 2): the lower left corner and the upper right, with room for heat and labels."""
        points = np.concatenate([self.points, *self.walls.values()])
        margin = self.radius if self.walls else max((2.3 if self.labels_fit else 3.2) * self.radius, 0.025)
        margins = np.array([margin if self.walls or self.labels_fit else 0.1, margin])
        return np.array([points.min(axis=0) - margins, points.max(axis=0) + margins])


class Nodes:
    """Finds nodes by the labels that a file holds."""

    def __init__(self, labels: NDArray[Any]) -> None:
        self.labels: list[Hashable] = labels.tolist()
        self._index = {label: index for index, label in enumerate(self.labels)}

    def find(self, labels: NDArray[Any]) -> Integers:
        found = [self._index.get(label, -1) for label in labels.ravel().tolist()]
        if -1 in found:
            raise ValueError(f"{labels.ravel()[found.index(-1)]} is not one of its nodes")
        return np.array(found, np.int64).reshape(labels.shape)

    def board(self, edges: NDArray[Any], lengths: Floats | None = None) -> Board:
        if len(self.labels) > MOST_NODES:
            raise InputError(
                f"a replay draws at most {MOST_NODES:,} nodes, not {len(self.labels):,}; ask for a .png"
            )
        pairs = self.find(edges)
        points = node_positions(range(len(self.labels)), pairs.tolist(), lengths)
        points[:, 1] *= _TALLEST / max(np.ptp(points[:, 1]), _TALLEST)
        written = [] if lengths is None else [f"{length:g}" for length in lengths]
        return Board(list(map(str, self.labels)), points, _node_radius(points), pairs, written, {})


def maze_board(walls: Flags, colours: tuple[str, str]) -> Board:
    """From (y, x) flags. The nodes are the open squares, row by row; each half's walls have a colour."""
    squares, blocks = np.argwhere(~walls)[:, ::-1], np.argwhere(walls)[:, ::-1].astype(float)
    left = blocks[:, 0] < walls.shape[1] / 2
    halves = dict(zip(colours, (blocks[left], blocks[~left]), strict=True))
    labels = [f"({x}, {y})" for x, y in squares]
    return Board(labels, squares.astype(float), 0.5, np.empty((0, 2), int), [], halves)


def _node_radius(points: Floats) -> float:
    """Small enough that few nodes touch."""
    from scipy.spatial import KDTree

    gaps = KDTree(points).query(points, 2)[0][:, 1]
    return float(np.clip(0.37 * np.quantile(gaps, 0.25, method="lower"), 0.0004, 0.021))
