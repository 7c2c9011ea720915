"""The named motions on a map with lengths, whose roads they cut into cells."""

from __future__ import annotations

from numbers import Real

import numpy as np
from scipy import sparse

from model.errors import InputError
from model.graph import Graph
from model.motion.chain import Chain
from model.motion.named import Named
from model.motion.sparse import CSC, CSR
from model.motion.walking import HeadingWalk, Pace, heading_walk, substeps
from model.space.cutting import CutMap, cut_roads, finest_useful_cell


class RoadChain(Chain):
    """A motion whose `graph` is a map with its roads cut."""

    def __init__(self, cut: CutMap, name: str, walk: HeadingWalk, substeps: int) -> None:
        order = np.argsort(walk.node, kind="stable")
        matrix = walk.matrix[order]
        self._matrix = sparse.csr_array(
            (matrix.data, np.argsort(order).astype(np.int32)[matrix.indices], matrix.indptr), matrix.shape
        )
        self._matrix.sort_indices()
        super().__init__(cut.graph, name, CSR(*_arrays(self._matrix)), walk.node[order], walk.share[order])
        self.metres, self.substeps = cut.metres, substeps

    def _transposed(self, moves: CSR) -> CSC:
        return CSC(*_arrays(self._matrix.tocsc()))


def road_motion(
    graph: Graph,
    named: Named,
    speed: float | None,
    turn_time: float,
    round_length: float | None,
) -> RoadChain:
    """`speed` is in km/h, and the times are in seconds."""
    name, options = named
    if name == "still":
        cut = cut_roads(graph, finest_useful_cell(graph))
        size = len(cut.graph)
        stays = HeadingWalk(sparse.eye_array(size, format="csr"), np.arange(size), np.ones(size))
        return RoadChain(cut, str(named), stays, 1)
    if name != "walk":
        raise InputError(
            f"{name} takes one edge a round, but this map has lengths; add `ignore_lengths=True`"
        )
    if speed is None:
        raise InputError(
            "this map has lengths; give the target's `speed=` in km/h, with `round_length=`, "
            "or `ignore_lengths=True` to have it take one edge a round"
        )
    if not (isinstance(speed, Real) and 1e-6 <= speed <= 1e6):
        raise InputError(f"`speed=` must be a number of km/h above 0, up to a million, not {speed!r}")
    if round_length is None:
        raise InputError("`speed=` needs `round_length=`, such as 1min")
    pace = Pace(speed / 3.6, turn_time, options.get("stay", 0.0), round_length)
    count = substeps(graph, pace)
    cut = cut_roads(graph, pace.speed * round_length / count)
    return RoadChain(cut, str(named), heading_walk(cut.cells, pace, round_length / count), count)


def _arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
