"""The road map reduced to its stops: the sites where people wait, the shelters, and the vehicle's vertex."""

from typing import NamedTuple

import numpy as np

from model.compiled import jitable, kernel
from model.errors import InputError
from model.evacuation.paths import distances_to, route_between, shortest_paths
from model.evacuation.rules import Network, pace
from model.evacuation.world import Simulation
from model.support.arrays import Flags, Floats, Indices, Integers

MAX_STOPS = 2000


class Stops(NamedTuple):
    """Sites come first, then shelters, then the origin. Tables are [from, to], and never to the origin."""

    vertex: Integers
    people: Integers  # waiting at a site, 0 at a shelter, on board at the origin
    direct: Floats  # the shortest way that passes no other stop
    shortest: Floats
    previous: Integers  # the last stop that the shortest way passes, or −1
    nearest: Integers  # the nearest shelter
    home: Floats  # the distance to it
    gate: Integers  # the best shelter at which to leave one stop's people, on the way to a site
    unloading: Floats  # the `link` by that shelter
    scratch: Floats
    queue: Indices
    sites: int
    empty_pace: float
    drag: float


def find_stops(world: Simulation) -> Stops:
    """The stops that the acting vehicle can reach. Call `set_origin` before each use."""
    network = world.network
    reached = distances_to(network, np.array([world.vertex])) < np.inf
    shelters = np.flatnonzero(network.shelter & reached)
    sites = np.flatnonzero(world.occupied() & reached & (len(shelters) > 0))
    vertex = np.concatenate([sites, shelters, [world.vertex]])
    size = len(vertex)
    if size - 1 > MAX_STOPS:
        raise InputError(f"search agents take at most {MAX_STOPS:,} sites and shelters, not {size - 1:,}")
    stops = Stops(
        vertex=vertex,
        people=np.pad(world.waiting[network.site[sites]], (0, size - len(sites))),
        direct=np.empty((size, size - 1)),
        shortest=np.empty((size, size - 1)),
        previous=np.empty((size, size - 1), np.int16),
        nearest=np.zeros(size, np.int64),
        home=np.full(size, np.inf),
        gate=np.empty((size, len(sites)), np.int64),
        unloading=np.empty((size, len(sites))),
        scratch=np.empty(size),
        queue=np.empty(size, np.uint32),
        sites=len(sites),
        empty_pace=network.empty_pace,
        drag=network.drag,
    )
    _survey(network, stops, 0, size - 1)
    return stops


def set_origin(stops: Stops, world: Simulation) -> None:
    """Bring the stops up to date with the vehicle and the people. The roads must not have changed."""
    sites = stops.vertex[: stops.sites]
    stops.people[: stops.sites] = world.waiting[world.network.site[sites]] * (sites != world.vertex)
    stops.vertex[-1] = world.vertex
    stops.people[-1] = world.load
    _survey(world.network, stops, len(stops.vertex) - 1, len(stops.vertex))


def roads_through(stops: Stops, visits: list[int], world: Simulation) -> list[int]:
    """The vertices of a drive to each of these stops in turn, around anyone else who would slow it down."""
    avoid = world.occupied() & (stops.drag > 0)
    route = [world.vertex]
    for goal in stops.vertex[visits].tolist():
        route += route_between(world.network, route[-1], goal, avoid)
        avoid[route[0]] = avoid[goal] = False
    return route[1:]


@jitable
def link(stops: Stops, stop: int, load: int, site: int) -> float:
    """The least time from a stop to a site, less the drag of carrying the load straight to shelter.

    That drag is charged when people are picked up, so a link costs only the driving and the load's detour.
    """
    distance = stops.shortest[stop, site]
    detour = distance + stops.home[site] - stops.home[stop]
    return min(stops.empty_pace * distance + stops.drag * load * detour, stops.unloading[stop, site])


@jitable
def is_waiting(waiting: Integers, site: int) -> bool:
    """`waiting` holds one bit for each site."""
    return (waiting[site >> 6] >> (site & 63)) & 1 == 1


@kernel
def reach(stops: Stops, origin: int, waiting: Integers) -> None:
    """Fill `scratch` with the distance to each stop, by ways that pass nobody who is still waiting."""
    distance = stops.scratch
    queue = stops.queue
    size = len(stops.vertex) - 1
    count = 0
    for stop in range(size):
        distance[stop] = stops.direct[origin, stop]
        queue[count] = stop
        count += stop != origin and (stop >= stops.sites or not is_waiting(waiting, stop))
    while count:  # Dijkstra's algorithm, over the stops that may be passed
        place = 0
        nearest = np.inf
        for index in range(count):
            if distance[queue[index]] < nearest:
                place = index
                nearest = distance[queue[index]]
        count -= 1
        onward = stops.direct[queue[place]]
        queue[place] = queue[count]
        for stop in range(size):
            through = nearest + onward[stop]
            distance[stop] = through if through < distance[stop] else distance[stop]


@kernel(allocates=True)
def _survey(network: Network, stops: Stops, first: int, last: int) -> None:
    """Fill in the tables' rows from `first` up to `last`."""
    size = len(stops.vertex) - 1
    number = np.full(len(network.shelter), -1)
    is_stop = np.full(len(number), False)
    nowhere = np.full(len(number), False)
    for stop in range(size):
        number[stops.vertex[stop]] = stop
        is_stop[stops.vertex[stop]] = True
    for row in range(first, last):
        source = stops.vertex[row : row + 1]
        direct = shortest_paths(network, source, is_stop, nowhere)[0]
        shortest, toward, _ = shortest_paths(network, source, nowhere, nowhere)
        stops.home[row] = np.inf
        for stop in range(size):
            vertex = stops.vertex[stop]
            stops.direct[row, stop] = direct[vertex]
            stops.shortest[row, stop] = shortest[vertex]
            passed = _next_stop(toward, is_stop, vertex)
            stops.previous[row, stop] = -1 if passed < 0 or passed == source[0] else number[passed]
            if stop >= stops.sites and shortest[vertex] < stops.home[row]:
                stops.nearest[row] = stop
                stops.home[row] = shortest[vertex]
    for row in range(first, last):
        _choose_gates(stops, row)


@jitable
def _next_stop(toward: Integers, is_stop: Flags, vertex: int) -> int:
    vertex = toward[vertex]
    while vertex >= 0 and not is_stop[vertex]:
        vertex = toward[vertex]
    return vertex


@jitable
def _choose_gates(stops: Stops, row: int) -> None:
    stops.unloading[row, :] = np.inf
    for shelter in range(stops.sites, len(stops.vertex) - 1):
        load = stops.people[row]
        there = pace(stops, load) * stops.shortest[row, shelter] - stops.drag * load * stops.home[row]
        for site in range(stops.sites):
            time = there + stops.empty_pace * stops.shortest[shelter, site]
            if time < stops.unloading[row, site]:
                stops.unloading[row, site] = time
                stops.gate[row, site] = shelter
