"""The steps that searchers may take in a round, on a graph or along roads, as far as they can get in time."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from agents.search.problem import Steps
from model.compiled import kernel
from model.errors import InputError
from model.support.arrays import Floats, Integers

MOST_STEPS = 5_000_000


class Stepping(NamedTuple):
    steps: Steps
    starts: Integers  # (searchers,) positions
    shorter: Integers  # (looks,) the look whose way is this one's less its last node, or −1

    def way(self, look: int) -> list[int]:
        """The nodes that a step passes after the one that it leaves, up to its end."""
        looks = [look]
        while self.shorter[looks[-1]] >= 0:
            looks.append(self.shorter[looks[-1]])
        return self.steps.node[self.steps.end[looks[:-1] or looks]].tolist()[::-1]  # type: ignore[no-any-return]

    def detection(self, from_position: csr_array) -> csr_array:
        """(looks, states) the best chance along each look's way, given the chances from each position."""
        best = from_position[self.steps.end]
        passed = np.arange(len(self.shorter))
        while (self.shorter[passed] >= 0).any():
            passed = np.where(self.shorter[passed] >= 0, self.shorter[passed], passed)
            best = best.maximum(from_position[self.steps.end[passed]])
        return best.sorted_indices()


def edge_steps(moves: csr_array, starts: Integers, rounds: int) -> Stepping:
    """A step takes one of the `moves`, and looks from where it ends."""
    steps_away = dijkstra(moves, indices=starts, min_only=True, unweighted=True, limit=rounds)
    nodes = np.flatnonzero(steps_away < np.inf)
    moves = moves[nodes][:, nodes]
    steps = _as_steps([moves.indptr, moves.indices, np.arange(len(nodes)), nodes])
    return Stepping(steps, np.searchsorted(nodes, starts), np.full(len(nodes), -1))


def road_steps(roads: csr_array, starts: Integers, reaches: Floats, rounds: int) -> Stepping:
    """A step takes the shortest way to any node within the searcher's reach, and looks all along it.

    Searchers of each reach have positions and looks of their own.
    """
    positions = np.empty(len(starts), np.int64)
    first_step = np.zeros(1, np.int64)
    end = shorter = node = np.empty(0, np.int64)
    for reach in np.unique(reaches):
        alike = reaches == reach
        reach *= 1 + 1e-9  # pieces add up to their road only roughly
        metres = dijkstra(roads, indices=starts[alike], min_only=True, limit=reach * rounds)
        nodes = np.flatnonzero(metres < np.inf)
        positions[alike] = len(node) + np.searchsorted(nodes, starts[alike])
        own_first, own_end, own_shorter = _shortest_ways(roads[nodes][:, nodes], reach, MOST_STEPS - len(end))
        first_step = np.append(first_step, len(end) + own_first[1:])
        shorter = np.append(shorter, np.where(own_shorter < 0, -1, len(end) + own_shorter))
        end = np.append(end, len(node) + own_end)
        node = np.append(node, nodes)
    return Stepping(_as_steps([first_step, np.arange(len(end)), end, node]), positions, shorter)


def _shortest_ways(roads: csr_array, reach: float, room: int) -> tuple[Integers, Integers, Integers]:
    start = np.zeros(roads.shape[0] + 1, np.int64)
    end = np.empty(room, np.int64)
    shorter = np.empty(room, np.int64)
    layout = roads.indptr.astype(np.int64), roads.indices.astype(np.int64), roads.data
    if not _grow_trees(*layout, reach, start, end, shorter):
        raise InputError(
            f"the searchers have more than {MOST_STEPS:,} steps to choose from, which is too many to hold; "
            "lower `round_length=` or `rounds=`"
        )
    return start, end[: start[-1]], shorter[: start[-1]]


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
    settled_from = np.full(len(start) - 1, -1)
    count = 0
    for source in range(len(start) - 1):
        frontier = [(0.0, source, -1)]
        while frontier:
            distance, node, previous = heapq.heappop(frontier)
            if settled_from[node] == source:
                continue
            if count == len(end):
                return False
            settled_from[node] = source
            end[count] = node
            shorter[count] = previous
            for road in range(first_road[node], first_road[node + 1]):
                if distance + length[road] <= reach and settled_from[far[road]] != source:
                    heapq.heappush(frontier, (distance + length[road], far[road], count))
            count += 1
        start[source + 1] = count
    return True


def _as_steps(arrays: Sequence[Integers]) -> Steps:
    return Steps(*(array.astype(np.uint32) for array in arrays))
