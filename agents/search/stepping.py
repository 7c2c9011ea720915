"""The steps that searchers may take on a graph or along roads, as far as they can get in time."""

import heapq
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from agents.search.problem import Steps
from model.arrays import Floats, Integers
from model.compiled import kernel
from model.errors import InputError

MOST_SEEN = 60_000_000  # the nodes that each look covers, over all looks

# From nodes to those in range of each, as a ragged array.
InRange = Callable[[Integers], tuple[Integers, Integers]]


class Stepping(NamedTuple):
    steps: Steps
    starts: Integers  # (searchers,) positions
    shorter: Integers  # (looks,) the look whose way is this one's less its last node, or −1

    def way(self, look: int) -> list[int]:
        """The nodes that a step passes after the one that it leaves, up to its end."""
        nodes = [int(self.steps.node[self.steps.end[look]])]
        while self.shorter[look] >= 0 and self.shorter[look := self.shorter[look]] >= 0:
            nodes.append(int(self.steps.node[self.steps.end[look]]))
        return nodes[::-1]


def edge_steps(moves: csr_array, starts: Integers, rounds: int, in_range: InRange) -> Stepping:
    """A step takes one of the `moves`, and looks from where it ends."""
    nodes = np.flatnonzero(
        dijkstra(moves, indices=starts, min_only=True, unweighted=True, limit=rounds) < np.inf
    )
    moves = moves[nodes][:, nodes]
    arrays = moves.indptr, moves.indices, np.arange(len(nodes)), *in_range(nodes), nodes
    return Stepping(_as_steps(arrays), np.searchsorted(nodes, starts), np.full(len(nodes), -1))


def road_steps(
    roads: csr_array, starts: Integers, reaches: Floats, rounds: int, in_range: InRange
) -> Stepping:
    """A step takes the shortest way to any node within the searcher's reach, and looks all along it."""
    kinds: list[tuple[Steps, Integers]] = []
    positions = np.empty(len(starts), np.int64)
    for reach in np.unique(reaches):
        alike = reaches == reach
        reach *= 1 + 1e-9  # pieces add up to their road only roughly
        nodes = np.flatnonzero(
            dijkstra(roads, indices=starts[alike], min_only=True, limit=reach * rounds) < np.inf
        )
        positions[alike] = sum(len(steps.node) for steps, _ in kinds) + np.searchsorted(nodes, starts[alike])
        room = MOST_SEEN - sum(len(steps.seen) for steps, _ in kinds)
        kinds.append(_shortest_ways(roads[nodes][:, nodes], nodes, reach, in_range, room))
    return _joined(kinds, positions)


def _shortest_ways(
    roads: csr_array, nodes: Integers, reach: float, in_range: InRange, room: int
) -> tuple[Steps, Integers]:
    start, end, shorter = np.zeros(len(nodes) + 1, np.int64), *np.empty((2, room // 4), np.int64)
    layout = roads.indptr.astype(np.int64), roads.indices.astype(np.int64), roads.data
    first_near, near = in_range(nodes)
    first_seen, seen = np.zeros(len(end) + 1, np.int64), np.empty(room, np.uint32)
    if not _grow_trees(*layout, reach, start, end, shorter) or not _sweep(
        end[: start[-1]], shorter, first_near.astype(np.int64), near.astype(np.int64), first_seen, seen
    ):
        raise InputError(
            f"the searchers' steps cover more than {MOST_SEEN:,} nodes in all, which is too many to hold; "
            "lower `round_length=`, `rounds=` or `range=`"
        )
    count = start[-1]
    arrays = start, np.arange(count), end[:count], first_seen[: count + 1], seen[: first_seen[count]], nodes
    return _as_steps(arrays), shorter[:count].copy()


@kernel(allocates=True)
def _grow_trees(
    first_road: Integers,
    far: Integers,
    length: Floats,
    reach: float,
    start: Integers,
    end: Integers,
    shorter: Integers,
) -> bool:
    """Dijkstra's algorithm from every node, with a step to each that it settles. Return whether they fit."""
    settled_from, count = np.full(len(start) - 1, -1), 0
    for source in range(len(start) - 1):
        frontier = [(0.0, source, -1)]
        while frontier:
            distance, node, previous = heapq.heappop(frontier)
            if settled_from[node] == source:
                continue
            if count == len(end):
                return False
            settled_from[node], end[count], shorter[count] = source, node, previous
            for road in range(first_road[node], first_road[node + 1]):
                if distance + length[road] <= reach and settled_from[far[road]] != source:
                    heapq.heappush(frontier, (distance + length[road], far[road], count))
            count += 1
        start[source + 1] = count
    return True


@kernel(allocates=True)
def _sweep(
    end: Integers,
    shorter: Integers,
    first_near: Integers,
    near: Integers,
    first_seen: Integers,
    seen: Integers,
) -> bool:
    """List the nodes that are near each way. Return whether they fit."""
    seen_by, count = np.full(near.max() + 1, -1), 0
    for look in range(len(end)):
        part = look
        while part >= 0:
            for node in near[first_near[end[part]] : first_near[end[part] + 1]]:
                if seen_by[node] != look:
                    if count == len(seen):
                        return False
                    seen_by[node], seen[count] = look, node
                    count += 1
            part = shorter[part]
        first_seen[look + 1] = count
    return True


def _joined(kinds: list[tuple[Steps, Integers]], starts: Integers) -> Stepping:
    """The steps of several kinds of searcher, each with positions and looks of its own."""
    parts, positions, looks, entries = [], 0, 0, 0
    for (start, look, end, first_seen, seen, node), shorter in kinds:
        shorter = np.where(shorter < 0, -1, shorter + looks)
        parts.append(
            (start[1:] + looks, look + looks, end + positions, first_seen[1:] + entries, seen, node, shorter)
        )
        positions, looks, entries = positions + len(node), looks + len(look), entries + len(seen)
    start, look, end, first_seen, seen, node, shorter = map(np.concatenate, zip(*parts, strict=True))
    return Stepping(
        _as_steps((np.append(0, start), look, end, np.append(0, first_seen), seen, node)), starts, shorter
    )


def _as_steps(arrays: Sequence[Integers]) -> Steps:
    return Steps(*(array.astype(np.uint32) for array in arrays))
