"""Shortest paths along the roads that are still open."""

import heapq

import numpy as np

from model.compiled import kernel
from model.evacuation.rules import Network
from model.support.arrays import Flags, Floats, Integers


@kernel(allocates=True)
def shortest_paths(
    network: Network, sources: Integers, avoid: Flags, goals: Flags
) -> tuple[Floats, Integers, int]:
    """Dijkstra's algorithm. Paths may end at a vertex to `avoid`, but not pass through it.

    Returns each vertex's distance, its next vertex toward the sources, and the nearest of the `goals`
    (or −1), at which the search stops. All ties go to the lowest vertex.
    """
    distance = np.full(len(avoid), np.inf)
    toward = np.full(len(avoid), -1)
    heap = [(0.0, source) for source in sources]  # they come sorted, which makes a heap
    for source in sources:
        distance[source] = 0.0
    while heap:
        reached, vertex = heapq.heappop(heap)
        if goals[vertex]:
            return distance, toward, vertex
        if reached > distance[vertex] or (avoid[vertex] and reached > 0):
            continue
        for edge in range(network.start[vertex], network.start[vertex + 1]):
            far = np.int64(network.neighbour[edge])
            further = reached + network.length[edge]
            if further < distance[far]:
                distance[far] = further
                toward[far] = vertex
                heapq.heappush(heap, (further, far))
            elif further == distance[far] > reached:
                toward[far] = min(toward[far], vertex)
    return distance, toward, -1


def distances_to(network: Network, sources: Integers) -> Floats:
    """Each vertex's distance to the nearest of these."""
    nowhere = np.zeros_like(network.shelter)
    return shortest_paths(network, sources, nowhere, nowhere)[0]


def route_to_nearest(network: Network, origin: int, goals: Flags) -> list[int]:
    """The vertices after `origin` on a shortest path to the nearest goal; none if there is no path."""
    nowhere = np.zeros_like(goals)
    goal = shortest_paths(network, np.array([origin]), nowhere, goals)[2]
    return route_between(network, origin, goal, nowhere) if goal >= 0 else []


def route_between(network: Network, origin: int, goal: int, avoid: Flags) -> list[int]:
    only_origin = np.zeros_like(avoid)
    only_origin[origin] = True
    toward = shortest_paths(network, np.array([goal]), avoid, only_origin)[1]
    route = [origin]
    while toward[route[-1]] >= 0:
        route.append(int(toward[route[-1]]))
    return route[1:]
