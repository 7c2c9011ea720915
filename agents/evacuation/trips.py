"""An upper bound for a small K, under which loads build up over many sites.

The walks of `walks.py` do not know the load, so they charge too little for carrying it about. Within one trip
from shelter to shelter, though, the load is just the people collected so far. Read from its end, such a trip
is one of those walks, at a pace that depends on its count. A plan is then any bag of trips.
"""

import numpy as np

from agents.evacuation.heuristic import MARGIN, Knapsack, Walks
from agents.evacuation.stops import Stops
from agents.evacuation.walks import Relaxation, tune
from model.arrays import Floats


def most_by_trips(
    stops: Stops, knapsack: Knapsack, time_left: float, known: tuple[int, float], effort: float
) -> int:
    """No plan saves more people than this. The arguments are those of `tune_walks`."""
    head_start = stops.empty_pace * stops.home[-1]  # the first trip begins at the origin, not at a shelter
    relaxation = _Trips(stops, knapsack, time_left)
    return tune(relaxation, (time_left + head_start) * MARGIN, (known[0], known[1] + head_start), effort)[1]


class _Trips(Relaxation):
    def __init__(self, stops: Stops, knapsack: Knapsack, time_left: float) -> None:
        sites, people = stops.sites, stops.people[: stops.sites]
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
