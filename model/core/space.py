"""The cells that a belief is about, and how far apart they are."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from model.core.graph import Graph
from model.core.nodes import NodeFinder
from model.errors import InputError
from model.support.arrays import Floats, Integers, select_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_COVERED = 50_000_000  # surveys × the nodes in range of each, at once

_BATCH = 256  # sources at once
_TABLE = 2**22  # distances at once


class Space:
    """`graph` has a node for each cell. A step from one to the next has the length 1."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __len__(self) -> int:
        return len(self.graph)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} cells>"

    @cached_property
    def finder(self) -> NodeFinder:
        return NodeFinder(self.graph)

    @cached_property
    def weights(self) -> Floats:
        """The cells' weights in a start that may be anywhere. They are not normalised."""
        return np.ones(len(self))

    def _edge_lengths(self) -> Floats:
        return np.ones(len(self.graph.ends))

    def steps(self, *, follow_one_way: bool = True) -> csr_array:
        """(cells, cells) the length of each step. Of parallel edges the shortest counts. It may be 0."""
        from scipy.sparse import csr_array

        ends = self.graph.ends
        size = len(self)
        length = self._edge_lengths()
        back = ~(self.graph.one_way & follow_one_way)
        near, far = np.concatenate([ends, ends[back, ::-1]]).T
        length = np.concatenate([length, length[back]])
        order = np.lexsort((length, near * size + far))
        order = order[(np.diff((near * size + far)[order], prepend=-1) > 0) & (near != far)[order]]
        start = np.searchsorted(near[order], np.arange(size + 1))
        return csr_array((length[order], far[order].astype(np.int32), start.astype(np.int32)), (size, size))

    @cached_property
    def two_way(self) -> csr_array:
        """The `steps` along edges either way."""
        return self.steps(follow_one_way=False)

    def distances(self, node: Hashable) -> Floats:
        """From a `node`, by its label, to each cell: the least sum of `steps`."""
        from scipy.sparse.csgraph import dijkstra

        return np.asarray(dijkstra(self.two_way, indices=self.finder.require(node)))

    def within(self, cells: Integers, reach: float) -> tuple[Integers, Integers]:
        """The cells at most `reach` from each of `cells`, along edges either way, as a ragged array."""
        if not reach or not len(cells):
            return np.arange(len(cells) + 1), cells
        from scipy.sparse.csgraph import dijkstra

        steps = self.two_way
        limit = reach * (1 + 1e-9)  # lengths add up only roughly
        distinct, which = np.unique(cells, return_inverse=True)
        covers: list[Integers] = []
        covered = 0
        # A search costs a row as long as its graph, so each batch is searched on the part that it can reach.
        for batch in np.split(distinct, range(_BATCH, len(distinct), _BATCH)):
            part = np.flatnonzero(dijkstra(steps, indices=batch, limit=limit, min_only=True) <= limit)
            nearby = steps[part][:, part]
            step = 1 + _TABLE // len(part)
            for sources in np.split(np.searchsorted(part, batch), range(step, len(batch), step)):
                near = dijkstra(nearby, indices=sources, limit=limit) <= limit
                covers += (part[row] for row in near)
                if (covered := covered + near.sum()) > MAX_COVERED:
                    raise InputError(
                        f"the surveys cover more than {MAX_COVERED:,} nodes in all; lower `range=`"
                    )
        start, entry = select_rows(np.cumsum([0, *map(len, covers)]), which)
        return start, np.concatenate(covers)[entry]
