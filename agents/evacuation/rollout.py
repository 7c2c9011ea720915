"""The games' static evaluation: a quick sketch of the rest of the game, from site to site.

Again and again, the vehicle that can save the most people for its extra time takes that site.
"""

from typing import NamedTuple

import numpy as np

from model.compiled import jitable, kernel
from model.errors import InputError
from model.evacuation.paths import distances_to, shortest_paths
from model.evacuation.rules import LOAD, VERTEX, pace
from model.evacuation.world import Simulation
from model.support.arrays import Floats, Integers

MAX_DISTANCES = 50_000_000  # vertices × sites


class Atlas(NamedTuple):
    sites: Integers  # their vertices
    distance: Floats  # (vertices, sites)
    home: Floats  # (vertices,) the distance to the nearest shelter
    shelter: Integers  # (vertices,) that shelter
    empty_pace: float  # includes the other vehicle's no-op for each road
    drag: float
    left: Integers  # (sites,) working space


class _Vehicle(NamedTuple):
    vertex: int
    load: int
    people: float  # those that it has taken on


def new_atlas(world: Simulation) -> Atlas:
    network = world.network
    sites = world.sites
    size = len(world.network.site)
    if size * len(sites) > MAX_DISTANCES:
        raise InputError(
            f"a game takes at most {MAX_DISTANCES:,} vertices × sites, not {size * len(sites):,}"
        )
    distance = np.empty((size, len(sites)))
    for site in range(len(sites)):
        distance[:, site] = distances_to(network, sites[site : site + 1])
    nowhere = np.zeros(size, bool)
    home, toward, _ = shortest_paths(network, np.flatnonzero(network.shelter), nowhere, nowhere)
    shelter = np.where(toward < 0, np.arange(size), toward)
    for _ in range(size.bit_length()):
        shelter = shelter[shelter]
    waits = network.unit / np.quantile(network.length, 0.25) if len(network.length) else 0.0
    return Atlas(
        sites, distance, home, shelter, network.empty_pace + float(waits), network.drag, sites.copy()
    )


@kernel
def roll_out(
    atlas: Atlas, vehicles: Integers, waiting: Integers, time_left: float
) -> tuple[float, float, float]:
    """About how many more each vehicle will save, and about how long that takes."""
    a = _set_out(atlas, vehicles[0], time_left)
    b = _set_out(atlas, vehicles[1], time_left)
    spent = _delivery(atlas, a) + _delivery(atlas, b)
    count = 0
    if spent > time_left:
        return a.people * time_left / spent, b.people * time_left / spent, time_left
    for site in range(len(waiting)):
        atlas.left[count] = site
        count += waiting[site] > 0
    while count:
        chosen = -1
        side = 0
        unloads = False
        time = np.inf
        people = 0.0
        for index in range(count):
            site = atlas.left[index]
            for number, vehicle in enumerate((a, b)):
                extra, by_shelter = _extra_time(atlas, vehicle, site, waiting[site])
                # A site that is out of time is worth something, lest the value jump as it comes into reach.
                worth = waiting[site] * (
                    1.0 if spent + extra <= time_left else (time_left - spent) / extra / 4
                )
                if extra < np.inf and (chosen < 0 or worth * time > people * extra):
                    chosen = index
                    side = number
                    unloads = by_shelter
                    time = extra
                    people = worth
        if chosen < 0:
            break
        site = atlas.left[chosen]
        old = b if side else a
        new = _Vehicle(atlas.sites[site], waiting[site] + (0 if unloads else old.load), old.people + people)
        a, b = (a, new) if side else (new, b)
        atlas.left[chosen] = atlas.left[count - 1]
        spent += time
        count = count - 1 if spent < time_left else 0
    return a.people, b.people, min(spent, time_left)


@jitable
def _set_out(atlas: Atlas, vehicle: Integers, time_left: float) -> _Vehicle:
    """A load that is sure to be late counts for nothing."""
    vertex = vehicle[VERTEX]
    load = vehicle[LOAD]
    kept = load * (atlas.home[vertex] * atlas.drag * load < time_left and atlas.home[vertex] < np.inf)
    return _Vehicle(vertex, kept, float(kept))


@jitable
def _delivery(atlas: Atlas, vehicle: _Vehicle) -> float:
    return atlas.home[vehicle.vertex] * pace(atlas, vehicle.load) if vehicle.load else 0.0


@jitable
def _extra_time(atlas: Atlas, vehicle: _Vehicle, site: int, people: int) -> tuple[float, bool]:
    """The time that saving a site's people adds, and whether it is quicker to unload first."""
    home = atlas.home[atlas.sites[site]]
    onward = atlas.distance[vehicle.vertex, site] * pace(atlas, vehicle.load)
    onward += home * pace(atlas, vehicle.load + people) - _delivery(atlas, vehicle)
    afresh = atlas.distance[atlas.shelter[vehicle.vertex], site] * pace(atlas, 0) + home * pace(atlas, people)
    return (afresh, True) if vehicle.load and afresh < onward else (onward, False)
