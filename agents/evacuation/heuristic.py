"""The admissible heuristic: at most how many more people can be saved, and at least how long that takes.

It lets a vehicle drive past people. Any plan then costs a `link` between each two sites, the drag of carrying
each person straight to shelter, and the last drive home. Two relaxations bound that sum: a knapsack of
sites (Dantzig, 1957) and, for hard cases, the table of walks in `walks.py`.
"""

from typing import NamedTuple

import numpy as np

from agents.evacuation.stops import Stops, is_waiting, link
from model.compiled import jitable, kernel
from model.evacuation.rules import pace
from model.support.arrays import Floats, Integers

MARGIN = 1 + 1e-11  # so that rounding never makes a bound too tight


class Knapsack(NamedTuple):
    """Each site's share of any plan that visits it. The link from i to j is at least leave[i] + enter[j]."""

    order: Integers  # the sites, cheapest for each person first
    cost: Floats
    enter: Floats
    leave: Floats
    fits: Integers  # working space


class Walks(NamedTuple):
    time: Floats  # [stop, q]: the least time plus multipliers for a walk to collect q grains or more
    multipliers: Floats  # (sites,) Lagrange multipliers, paid on each visit
    grain: int


def no_walks(stops: Stops) -> Walks:
    return Walks(np.empty((0, 0)), np.zeros(stops.sites), 1)


def site_links(stops: Stops) -> Floats:
    """The `link` from each stop, with only its own people on board, to each other site where people wait."""
    links = np.full(stops.unloading.shape, np.inf)
    _fill_links(stops, links)
    return links


@kernel
def _fill_links(stops: Stops, links: Floats) -> None:
    for stop in range(len(links)):
        for site in range(stops.sites):
            if site != stop and stops.people[site]:
                links[stop, site] = link(stops, stop, stops.people[stop], site)


def new_knapsack(stops: Stops) -> Knapsack:
    people = stops.people[: stops.sites]
    home = stops.home[: stops.sites]
    sites = np.flatnonzero(people)
    links = site_links(stops)[: stops.sites]
    leave = np.minimum(links.min(axis=1, initial=np.inf), stops.empty_pace * home)
    enter = (links - leave[:, None])[sites].min(axis=0, initial=np.inf)
    enter[enter == np.inf] = 0
    cost = enter + leave + stops.drag * people * home
    order = sites[np.argsort(cost[sites] / people[sites], kind="stable")]
    return Knapsack(order, cost, enter, leave, np.empty(stops.sites, np.int64))


@jitable
def estimate(
    stops: Stops, bounds: tuple[Knapsack, Walks], place: tuple[int, int], waiting: Integers, time_left: float
) -> tuple[float, float]:
    """From `place`, a stop and a load: the people who must be left behind, and the time to save the rest.

    The first is infinite if the load itself cannot be delivered.
    """
    knapsack, walks = bounds
    stop, load = place
    delivery = pace(stops, load) * stops.home[stop] if load else 0.0
    if delivery > time_left:
        return np.inf, 0.0
    drag = stops.drag * load * stops.home[stop] if load else 0.0
    spare = time_left * MARGIN - drag
    everyone = 0
    multiplier_sum = 0.0
    count = 0
    enter = np.inf
    leave = np.inf
    for site in knapsack.order:
        if is_waiting(waiting, site):
            everyone += stops.people[site]
            multiplier_sum += walks.multipliers[site]
            first = link(stops, stop, load, site)
            if first + pace(stops, stops.people[site]) * stops.home[site] <= spare:
                knapsack.fits[count] = site
                count += 1
                enter = min(enter, first - knapsack.enter[site])
                leave = min(leave, stops.empty_pace * stops.home[site] - knapsack.leave[site])
    most = _most_on_a_walk(walks, stop, spare + multiplier_sum * MARGIN) if len(walks.time) else everyone
    saved, time = _fill(stops, knapsack, count, most, spare - enter - leave)
    if saved == 0:
        return float(everyone), delivery
    time += enter + leave
    if len(walks.time):
        time = max(time, walks.time[stop, -(-saved // walks.grain)] - multiplier_sum)
    return float(everyone - saved), max(delivery, drag + time)


@jitable
def totals(stops: Stops, walks: Walks, waiting: Integers) -> tuple[int, float]:
    """The sums of the people and of the multipliers at the sites where anyone waits."""
    people = 0
    multiplier_sum = 0.0
    for site in range(stops.sites):
        there = is_waiting(waiting, site)
        people += stops.people[site] * there
        multiplier_sum += walks.multipliers[site] * there
    return people, multiplier_sum


@jitable
def no_walk_collects(walks: Walks, stop: int, people: float, time: float) -> bool:
    """One look-up, which spares most states the whole `estimate`. `time` includes the multipliers."""
    if people <= 0 or len(walks.time) == 0:
        return False
    return walks.time[stop, min(int(np.ceil(people / walks.grain)), walks.time.shape[1] - 1)] > time * MARGIN


@jitable
def _fill(stops: Stops, knapsack: Knapsack, count: int, most: int, room: float) -> tuple[int, float]:
    """Take the cheapest people, splitting a site if need be, until there are `most` or no room is left."""
    saved = 0
    used = 0.0
    for index in range(count):
        people = stops.people[knapsack.fits[index]]
        cost = knapsack.cost[knapsack.fits[index]]
        if used + cost > room or saved + people > most:
            part = int(max(0.0, min((room - used) * people / cost, most - saved)))
            return saved + part, used + cost * part / people
        saved += people
        used += cost
    return saved, used


@jitable
def _most_on_a_walk(walks: Walks, stop: int, time: float) -> int:
    low, high = 0, walks.time.shape[1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if walks.time[stop, middle] <= time else (low, middle)
    return low * walks.grain
