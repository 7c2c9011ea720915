"""A tighter bound for hard cases, by Lagrangian relaxation.

Let a walk collect a site's people again on every visit, though never by turning straight back. The quickest
walk for each number of people then follows by dynamic programming: the q-routes of Christofides, Mingozzi and
Toth (1981). Each visit costs its site's Lagrange multiplier, which discourages the repeats. A real plan pays
each multiplier at most once, so the walk's time less their sum is a lower bound, whatever they are.
Subgradient steps look for the best (Held, Wolfe and Crowder, 1974).
"""

import math

import numpy as np

from agents.evacuation.heuristic import MARGIN, Knapsack, Walks, no_walks, site_links
from agents.evacuation.stops import Stops
from model.compiled import kernel
from model.support.arrays import Floats, Integers

_MAX_STEPS = 300
_SMALL_TABLE = 10**6  # steps of arithmetic that are not worth saving


def tune_walks(
    stops: Stops, knapsack: Knapsack, time_left: float, known: tuple[int, float], effort: float
) -> Walks:
    """The best table that `effort` steps of arithmetic find. A plan is `known`: its people and its time."""
    drag = stops.drag * stops.people[-1] * stops.home[-1]
    relaxation = Relaxation(stops, knapsack, site_links(stops), time_left)
    return tune(relaxation, time_left - drag, (known[0], known[1] - drag), effort)[0]


def tune(
    relaxation: "Relaxation", time_left: float, known: tuple[int, float], effort: float
) -> tuple[Walks, int]:
    """The table under the best multipliers found, and the most people that it allows a plan to save."""
    stops = relaxation.stops
    load = int(relaxation.stops.people[-1])
    steps = min(_MAX_STEPS, int(effort / relaxation.work))
    known_grains = math.ceil((known[0] - load) / relaxation.grain)
    known_time = known[1]
    multipliers = relaxation.first_multipliers
    heading = np.zeros(stops.sites)
    best = no_walks(stops)
    tightest = (len(relaxation.time), 0.0)
    for step in range(steps):
        walks = relaxation.solve(multipliers)
        bound = walks.time[-1] - multipliers.sum()
        most = int(np.count_nonzero(bound[1:] <= time_left))
        if (most, -bound[most]) < tightest:
            best = walks
            tightest = (most, -bound[most])
        gap = (known_time if most <= known_grains else time_left * most / max(known_grains, 1)) - bound[most]
        heading = 0.7 * heading + 0.3 * (relaxation.visits(most) - 1)
        heading[(multipliers == 0) & (heading < 0)] = 0
        if most == 0 or gap <= 0 or not heading.any():
            break
        stride = 0.5 * 0.05 ** (step / steps) * min(gap, 0.1 * max(known_time, bound[most]))
        multipliers = np.maximum(0, multipliers + stride * heading / max(1, heading @ heading))
    return best, load + tightest[0] * relaxation.grain


class Relaxation:
    """`links` is [stop, site], and its last row is where the walks that count begin."""

    def __init__(self, stops: Stops, knapsack: Knapsack, links: Floats, time_left: float) -> None:
        people = stops.people[: stops.sites]
        self.stops = stops
        self.links = links
        self.drag = stops.drag * people * stops.home[: stops.sites]
        # Crowds are counted in coarser grains, rounding up, to keep the table small.
        levels = max(12 * stops.sites, _SMALL_TABLE // self.links.size)
        self.grain = int(np.gcd.reduce(people))
        self.grain *= math.ceil(people.sum() / self.grain / levels)
        self.grains = np.maximum(1, -(-people // self.grain))
        # The knapsack's dual: a site's multiplier is what it gains on the last site that fits.
        spent = np.cumsum(knapsack.cost[knapsack.order])
        last = knapsack.order[min(int(np.searchsorted(spent, time_left / 2)), len(spent) - 1)]
        self.first_multipliers = np.maximum(0, people * knapsack.cost[last] / people[last] - knapsack.cost)
        # [grains, stop, 0 or 1]: the best walk, and the best that goes to a different site first
        self.time = np.empty((self.grains[knapsack.order].sum() + 1, len(self.links), 2))
        self.next_site = np.empty(self.time.shape, np.int64)
        self.time[0] = stops.empty_pace * stops.home[: len(links), None]
        self.next_site[0] = -1
        self.pace = np.ones(len(self.time))  # the factor on a link, by the grains beyond it
        self.work = links.size * len(self.time)  # steps of arithmetic in `solve`

    def solve(self, multipliers: Floats) -> Walks:
        or_more = np.minimum.accumulate(self.quickest(self.drag + multipliers)[::-1])[::-1]
        return Walks(np.ascontiguousarray(or_more.T), multipliers, self.grain)

    def quickest(self, visit: Floats) -> Floats:
        """[grains, stop]: the quickest walk for exactly that many, when a visit to each site costs this."""
        _extend_walks((self.links, self.pace), visit, self.grains, self.time, self.next_site)
        return self.time[..., 0]

    def visits(self, grains: int) -> Floats:
        """How often each site is visited by the origin's quickest walk for this many grains or more."""
        return self.visits_for_exactly(grains + int(self.time[grains:, -1, 0].argmin()))

    def visits_for_exactly(self, grains: int) -> Floats:
        visits = np.zeros(len(self.grains))
        before = -1
        stop = -1
        while grains > 0:
            best, second = self.next_site[grains, stop]
            before, stop = stop, (second if best == before else best)
            visits[stop] += 1
            grains -= self.grains[stop]
        return visits


@kernel(allocates=True)
def _extend_walks(
    legs: tuple[Floats, Floats], visit: Floats, grains: Integers, time: Floats, next_site: Integers
) -> None:
    links, pace = legs
    onward = np.empty(len(visit))
    detour = np.empty(len(visit))
    turn = np.empty(len(visit), np.int64)
    for total in range(1, len(time)):
        for site in range(len(visit)):
            rest = total - grains[site]
            onward[site] = visit[site] + time[rest, site, 0] if rest >= 0 else np.inf
            detour[site] = visit[site] + time[rest, site, 1] if rest >= 0 else np.inf
            turn[site] = next_site[max(rest, 0), site, 0]
        for stop in range(len(links)):
            best = np.inf
            second = np.inf
            best_site = -1
            second_site = -1
            for site in range(len(visit)):
                offer = links[stop, site] * pace[total] + (
                    detour[site] if turn[site] == stop else onward[site]
                )
                if offer < second:
                    second = offer
                    second_site = site
                    if offer < best:
                        second = best
                        second_site = best_site
                        best = offer
                        best_site = site
            time[total, stop, 0] = best
            time[total, stop, 1] = second
            next_site[total, stop, 0] = best_site
            next_site[total, stop, 1] = second_site


def most_by_trips(
    stops: Stops, knapsack: Knapsack, time_left: float, known: tuple[int, float], effort: float
) -> int:
    """An upper bound on the people saved for a small K, under which loads build up over many sites.

    A walk does not know the load, so it charges too little for carrying it about. Within one trip from
    shelter to shelter, though, the load is just the people collected so far. Read from its end, such a trip
    is a walk, at a pace that depends on its count. A plan is then any bag of trips.
    The arguments are those of `tune_walks`.
    """
    head_start = stops.empty_pace * stops.home[-1]  # the first trip begins at the origin, not at a shelter
    relaxation = _Trips(stops, knapsack, time_left)
    return tune(relaxation, (time_left + head_start) * MARGIN, (known[0], known[1] + head_start), effort)[1]


class _Trips(Relaxation):
    def __init__(self, stops: Stops, knapsack: Knapsack, time_left: float) -> None:
        sites = stops.sites
        people = stops.people[: stops.sites]
        links = np.vstack([stops.shortest[:sites, :sites], stops.home[:sites]])
        links[:, people == 0] = np.inf
        np.fill_diagonal(links, np.inf)
        super().__init__(stops, knapsack, links, time_left)
        lightest_grain = (people / self.grains)[knapsack.order].min()
        self.pace = stops.empty_pace + stops.drag * lightest_grain * np.arange(len(self.time))
        self.work += len(self.time) ** 2
        self._least = np.zeros(len(self.time))  # the time of the quickest bag, by its grains
        self._last_trip = np.zeros(len(self.time), np.int64)  # and the grains of one trip in it

    def solve(self, multipliers: Floats) -> Walks:
        trip = self.quickest(multipliers)[:, -1]
        for total in range(1, len(trip)):
            offers = trip[1 : total + 1] + self._least[total - 1 :: -1]
            self._last_trip[total] = offers.argmin() + 1
            self._least[total] = offers[self._last_trip[total] - 1]
        return Walks(np.minimum.accumulate(self._least[::-1])[None, ::-1], multipliers, self.grain)

    def visits(self, grains: int) -> Floats:
        visits = np.zeros(len(self.grains))
        grains += int(self._least[grains:].argmin())
        while grains > 0:
            visits += self.visits_for_exactly(self._last_trip[grains])
            grains -= self._last_trip[grains]
        return visits
