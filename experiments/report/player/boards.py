"""Where a replay takes place: a map, a graph or a maze, as nodes with places on the page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiments.report.graph_layout import node_positions, spread_out
from model.arrays import Flags, Floats, Integers
from model.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

    from experiments.report.map_picture import MapPicture

MOST_NODES = 50_000
_TALLEST = 0.6  # of its width: screens are wide
_CUT = re.compile(r"~.*@[\d.]+m$")  # how the label of a place along a road ends
_WORD = re.compile(r"[\W_]{0,4}[^\W_]{1,16}[\W_]{0,4}|[\W_]{1,16}")


class Board(NamedTuple):
    labels: list[str]
    points: Floats  # (nodes, 2), with y upward
    edges: Integers  # (edges, 2)
    edge_labels: list[str]  # one for each edge, or none
    walls: Mapping[str, Floats]  # in a maze, the centres of the squares of each colour
    map: MapPicture | None = None  # if the nodes have coordinates

    @property
    def labels_fit(self) -> bool:
        """Whether labels are short enough to go inside their nodes."""
        short = (len(label) <= (4 if label.isdigit() else 2) for label in self.labels)
        return self.roads is None and all(short)

    @property
    def roads(self) -> MapPicture | None:
        """The map, if it has lengths. Beliefs are then shaded along its roads, and nodes are not drawn."""
        return self.map if self.map and self.map.metres is not None else None

    def named(self) -> Integers:
        """The nodes whose labels are written, where there is room."""
        cut = self.roads is not None
        return np.flatnonzero([not (self.walls or (cut and _CUT.search(label))) for label in self.labels])

    def spacing(self) -> float:
        """How far apart the nodes are, but for the closest quarter."""
        if self.walls or len(points := np.unique(self.points, axis=0)) < 2:
            return 1.0
        from scipy.spatial import KDTree

        return float(np.quantile(KDTree(points).query(points, 2)[0][:, 1], 0.25, method="lower"))

    def bounds(self) -> Floats:
        """(2, 2): the lower left corner and the upper right."""
        if self.map:
            return np.array([self.map.low, self.map.high])
        points, margin = np.concatenate([self.points, *self.walls.values()]), 0.5 if self.walls else 0.01
        return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])


class Nodes:
    """Finds nodes by the labels that a file holds."""

    def __init__(self, labels: NDArray[Any]) -> None:
        self.labels: list[Hashable] = labels.tolist()
        if len(self.labels) > MOST_NODES:
            raise InputError(
                f"a replay draws at most {MOST_NODES:,} nodes, not {len(self.labels):,}; ask for a .png"
            )
        self._index = {label: index for index, label in enumerate(self.labels)}

    def find(self, labels: NDArray[Any]) -> Integers:
        found = [self._index.get(label, -1) for label in labels.ravel().tolist()]
        if -1 in found:
            raise ValueError(f"{labels.ravel()[found.index(-1)]} is not one of its nodes")
        return np.array(found, np.int64).reshape(labels.shape)

    def board(self, stored: xr.Dataset) -> Board:
        """On the file's map if it has coordinates, and otherwise laid out from its `edges`."""
        if "x" not in stored:
            return self.laid_out(stored["edges"].values)
        from experiments.report.map_picture import MapPicture
        from model.space.stored import stored_map

        picture = MapPicture(stored_map(stored), stored["metres"].values if "metres" in stored else None)
        ends = picture.graph.roads.ends
        return Board(list(map(str, self.labels)), picture.plane.nodes, ends, [], {}, picture)

    def laid_out(self, edges: NDArray[Any], lengths: Floats | None = None) -> Board:
        pairs = self.find(edges)
        points = node_positions(range(len(self.labels)), pairs.tolist(), lengths)
        if not np.isclose(np.diff(points[pairs], axis=1), 0).any(axis=2).all():  # a grid stays square
            points[:, 1] *= _TALLEST / max(np.ptp(points[:, 1]), _TALLEST)
            points = spread_out(points)
        written = [] if lengths is None else [f"{length:g}" for length in lengths]
        return Board(list(map(str, self.labels)), points, pairs, written, {})


def maze_board(walls: Flags, colours: tuple[str, str]) -> Board:
    """From (y, x) flags. The nodes are the open squares, row by row; each half's walls have a colour."""
    squares, blocks = np.argwhere(~walls)[:, ::-1], np.argwhere(walls)[:, ::-1].astype(float)
    left = blocks[:, 0] < walls.shape[1] / 2
    halves = dict(zip(colours, (blocks[left], blocks[~left]), strict=True))
    labels = [f"({x}, {y})" for x, y in squares]
    return Board(labels, squares.astype(float), np.empty((0, 2), int), [], halves)


def abbreviate(labels: Sequence[str], longest: int = 24) -> list[str]:
    """A long label keeps its rarest words. It stays longer where that is needed to tell it from another."""
    short = [" ".join(label.split()) for label in labels]
    words = {index: _WORD.findall(label) for index, label in enumerate(short) if len(label) > longest}
    uses = Counter(word for each in words.values() for word in set(each))
    while words:
        for index, each in words.items():
            short[index] = _rarest_words(each, uses, longest)
        count, longest = Counter(short), longest * 3 // 2
        words = {index: each for index, each in words.items() if count[short[index]] > 1}
        words = {index: each for index, each in words.items() if short[index] != "".join(each)}
    return short


def _rarest_words(words: list[str], uses: Counter[str], room: int) -> str:
    """Of words that are as rare, the later ones go first: names tend to end in their particulars."""
    ranked = sorted(range(len(words)), key=lambda at: (uses[words[at]], -at))
    fitting = int(np.searchsorted(np.cumsum([len(words[at]) for at in ranked]), room))
    kept = set(ranked[: max(1, fitting)])
    text = "".join(word if at in kept else "\0" for at, word in enumerate(words))
    return re.sub("[ ,]*\0+", "…", text)


def place_labels(
    points: Floats, halves: Floats, clearance: float, width: float
) -> Iterator[tuple[int, Floats]]:
    """Each label that has room, with its centre. `halves` holds half of each one's width and height.

    A label lies `clearance` from its node, and farther from every other. With no clearance it lies on it.
    All lie between 0 and `width`.
    """
    centres, sizes = np.empty((0, 2)), np.empty((0, 2))
    for node, (point, half) in enumerate(zip(points, halves, strict=True)):
        for side in np.array([(0, -1), (0, 1), (1, 0), (-1, 0)] if clearance else [(0, 0)]):
            centre = point + side * (half + clearance)
            centre[0] = np.clip(centre[0], half[0], width - half[0])
            covers = clearance and (np.abs(point - centre) < half).all()
            near = np.hypot(*np.maximum(np.abs(points - centre) - half, 0).T) < 1.3 * clearance
            if (
                near.sum() <= 1
                and not covers
                and not (np.abs(centres - centre) < sizes + half).all(axis=1).any()
            ):
                centres, sizes = np.vstack([centres, centre]), np.vstack([sizes, half])
                yield node, centre
                break
