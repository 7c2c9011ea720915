"""A good plan for hard cases, by simulated annealing over the sites to visit and their order.

Between two sites the vehicle unloads if that makes the cheaper `link`. A trial is first timed as if it could
drive past people, which is quick; only one that still looks good is timed with its detours.
"""

from typing import NamedTuple

import numpy as np

from agents.evacuation.search import waiting_bits
from agents.evacuation.stops import Stops, is_waiting
from agents.planning.annealing import annealing, reverse
from model.compiled import jitable, kernel
from model.core.random import Stream, below, new_stream
from model.evacuation.rules import pace
from model.support.arrays import Floats, Integers

_NEIGHBOURS = 12
_NO_DETOUR = 30  # what a leg with no way round counts as: finite, so that a tour with several can mend
_HOT, _COLD = 0.3, 0.01  # as shares of the mean time between two sites

# A change to a tour is one of eight equally likely kinds. For a site that is in the tour they are:
_DROP = 0
_SWAP = 1
_REVERSE_FROM = 2  # 2-opt, with the cut just before the site
_REVERSE_AFTER = 3  # or just after it
_MOVE_SITE = 4  # 5 and 6 move a short stretch that begins with it: Or-opt
_MOVE_LONG_STRETCH = 7
_KINDS = 8
_INSERTIONS = 3  # for any other site, so many kinds add it; with the rest, it replaces another


class _Workspace(NamedTuple):
    """A tour is an array of sites whose last entry says how many of them count."""

    stops: Stops
    time_left: float
    sites: Integers  # where people wait
    neighbours: Integers  # (stops, few) the nearest of those
    everyone: Integers  # bits
    waiting: Integers  # bits, while a tour is timed
    visits: Integers  # the last tour timed, with its shelters; a tour in form
    worth: Floats  # (1,) of a person, in time
    most_worth: float = 0.0
    hot: float = 0.0  # the first temperature


_Score = tuple[int, float]  # the people that a tour collects, and the time of its last delivery


def anneal(stops: Stops, first: list[int], time_left: float, trials: int) -> list[int]:
    """The stops to visit, starting from the order of sites `first`. Simulate the trip before use."""
    sites = np.flatnonzero(stops.people[: stops.sites])
    neighbours = sites[np.argsort(stops.shortest[:, sites], kind="stable")[:, : _NEIGHBOURS + 1]].copy("C")
    visits = np.zeros(2 * stops.sites + 2, np.int64)
    everyone = waiting_bits(stops)
    space = _Workspace(stops, time_left, sites, neighbours, everyone, everyone.copy(), visits, np.zeros(1))
    tours = np.zeros((3, stops.sites + 1), np.int64)
    tours[:, : len(first)] = first
    tours[:, -1] = len(first)
    people, rough = _time(space, tours[0], 0)
    rough = max(rough, stops.empty_pace * stops.home[sites[0]])
    space.worth[0] = worth = rough / max(people, 1)
    # With too few trials to rebuild a tour, it must not melt.
    hot = _HOT * rough / max(len(first), 1) * min(1.0, trials / (100 * len(sites) ** 2))
    _improve(space._replace(most_worth=1000 * worth, hot=hot), tours, trials, new_stream(0))
    _time(space, tours[0], 1)
    return visits[: visits[-1]].tolist()


@jitable
def _energy(space: _Workspace, score: _Score) -> float:
    people, time = score
    return time + max(0.0, time - space.time_left) - space.worth[0] * people


@jitable
def _rank(space: _Workspace, score: _Score) -> _Score:
    people, time = score
    return (-people, time) if time <= space.time_left else (1, 0.0)


@jitable
def _temperature(space: _Workspace, score: _Score, step: int, trials: int) -> float:
    """It also adjusts the worth of a person, to keep tours hovering at the deadline."""
    if step % 100 == 0:
        space.worth[0] = min(
            space.worth[0] * (1.01 if score[1] <= space.time_left else 0.99), space.most_worth
        )
    return space.hot * (_COLD / _HOT) ** (step / trials)


@kernel(inline=True)
def _time(space: _Workspace, tour: Integers, stage: int) -> _Score:
    stops = space.stops
    detours = stage > 0
    for word in range(len(space.waiting)):
        space.waiting[word] = space.everyone[word]
    here = len(stops.vertex) - 1
    load = stops.people[-1]
    people = 0
    time = 0.0
    count = 0
    for index in range(tour[-1] + 1):
        site = tour[index] if index < tour[-1] else -1
        shelter = _shelter_before(stops, here, load, site)
        for stop in (shelter, site):
            if stop < 0:
                continue
            distance = _distance(stops, here, stop, space.waiting) if detours else stops.shortest[here, stop]
            time += distance * pace(stops, load)
            load = load + stops.people[stop] if stop == site else 0
            here = stop
            people += stops.people[stop]
            space.visits[count] = stop
            count += 1
        if detours and site >= 0:
            space.waiting[site >> 6] ^= 1 << (site & 63)
    space.visits[-1] = count
    return people, time


@jitable
def _shelter_before(stops: Stops, here: int, load: int, site: int) -> int:
    """Where to unload on the way to a site, or at the end if the site is −1; −1 for nowhere."""
    if site < 0 or load == 0 or stops.drag == 0:
        return stops.nearest[here] if site < 0 and load else -1
    loaded = pace(stops, load)
    choice = -1
    least = loaded * stops.shortest[here, site] + stops.drag * load * stops.home[site]
    for shelter in (stops.nearest[here], stops.gate[here, site]):
        time = loaded * stops.shortest[here, shelter] + stops.empty_pace * stops.shortest[shelter, site]
        choice, least = (shelter, time) if time <= least else (choice, least)
    return choice


@jitable
def _distance(stops: Stops, here: int, stop: int, waiting: Integers) -> float:
    """The shortest way or, if people wait on it, a detour around them."""
    passed = stops.previous[here, stop] if stops.drag else -1
    leave = here
    rejoin = stop
    blocked = False
    while passed >= 0:
        if passed < stops.sites and is_waiting(waiting, passed):
            leave = here
            blocked = True
        elif not blocked:
            rejoin = passed
        elif leave == here:
            leave = passed
        passed = stops.previous[here, passed]
    if not blocked:
        return stops.shortest[here, stop]
    rest = stops.shortest[rejoin, stop]
    detour = min(stops.direct[here, stop], stops.direct[here, rejoin] + rest)
    if leave != here:
        onward = min(stops.direct[leave, stop], stops.direct[leave, rejoin] + rest)
        detour = min(detour, stops.shortest[here, leave] + onward)
    return detour if detour < np.inf else _NO_DETOUR * stops.shortest[here, stop]


@kernel(inline=True)
def _mutate(space: _Workspace, tour: Integers, stream: Stream) -> None:
    """Change the tour at a random site, mostly so as to bring that site next to a near one."""
    site = space.sites[below(stream, len(space.sites))]
    neighbour = space.neighbours[site, below(stream, space.neighbours.shape[1])]
    place = _find(tour, site)
    gap = _gap_beside(tour, neighbour, site, stream)
    kind = below(stream, _KINDS)
    length = tour[-1]

    if place < 0:
        _insert(tour, site, gap)
        if kind >= _INSERTIONS:
            _drop(tour, below(stream, length + 1))
    elif kind == _DROP:
        _drop(tour, place)
    elif kind == _SWAP:
        other = min(gap, length - 1)
        tour[place], tour[other] = tour[other], tour[place]
    elif kind in (_REVERSE_FROM, _REVERSE_AFTER):
        cut = place if kind == _REVERSE_FROM else place + 1
        reverse(tour, min(cut, gap), max(cut, gap))
    elif kind == _MOVE_SITE:
        _move(tour, place, place + 1, gap)
    else:
        longest = 9 if kind == _MOVE_LONG_STRETCH else 4
        count = 2 + below(stream, longest - 1)
        _move(tour, place, min(place + count, length), gap)


@jitable
def _find(tour: Integers, site: int) -> int:
    """Its place in the tour, or −1."""
    found = -1
    for index in range(tour[-1]):
        found = max(found, index if tour[index] == site else -1)
    return found


@jitable
def _gap_beside(tour: Integers, neighbour: int, site: int, stream: Stream) -> int:
    """Where the site might go: on either side of its neighbour, or else anywhere. Gap g is before entry g."""
    place = _find(tour, neighbour)
    if place < 0 or neighbour == site:
        return below(stream, tour[-1] + 1)
    return place + below(stream, 2)


@jitable
def _insert(tour: Integers, site: int, gap: int) -> None:
    length = tour[-1]
    tour[length] = site
    _move(tour, length, length + 1, gap)
    tour[-1] = length + 1


@jitable
def _drop(tour: Integers, place: int) -> None:
    length = tour[-1]
    _move(tour, place, place + 1, length)
    tour[-1] = length - 1


@kernel
def _move(tour: Integers, first: int, end: int, before: int) -> None:
    """Move the stretch from `first` up to `end` in front of the entry `before`."""
    if first < end and not first <= before <= end:
        low, middle, high = (before, first, end) if before < first else (first, end, before)
        reverse(tour, low, middle)
        reverse(tour, middle, high)
        reverse(tour, low, high)


_anneal = annealing(_mutate, _time, _energy, _rank, _temperature)


@kernel
def _improve(space: _Workspace, tours: Integers, trials: int, stream: Stream) -> None:
    _anneal(space, tours, 2 if space.stops.drag else 1, trials, stream)
