"""The planner: from links, a team and a source of the target's paths, to timed routes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from agents.search.budget import UNIT
from agents.search.continuous.annealing import REVERSAL, Prices, Search, anneal, look, turning
from agents.search.continuous.links import Links, Route
from agents.search.continuous.network import build_network
from agents.search.continuous.proposals import Routes, compass_legs
from agents.search.continuous.sample import Sample, in_range_at_start
from model.core.random import new_stream
from model.support.arrays import Floats, Integers

# Prices are in seconds: each is multiplied by what a second of searching finds at the margin.
_HOTTEST = 20.0
_COLDEST = 2.0
_SECOND = 2.0
_TURN = 3.0  # at least; it rises for a searcher who turns back too often
_MOST_REVERSALS = 8.0  # an hour
_LEG = 6.0  # of a compass leg, at least; it rises for a searcher who has all that are allowed
_MOST_LEGS = 15.0  # an hour
_FIRST_LEG = 30.0  # while the first routes are made, so that they do not use up all that are allowed
_EASE = (0.15, 0.02)  # shares of the search's length, when hottest and coldest
_NOISE = 0.5  # standard deviations
_WARM = 0.35  # how far the second, finer annealing begins from the hottest
_ROUGH = 0.55  # the greatest share of the work that is done on a small sample
_ROUGH_HOUR = 300  # units of the budget that such an annealing takes, for each hour of a route
_FILLING = 0.15  # the share of those that makes the first routes
_SURVEYED = 10_000  # moves, from which likely places are drawn
_MOST_RESTARTS = 8  # of each searcher
_LEAST_BUDGET = 20
_MOST_STEPS = 50_000  # of a route: over 1,000 km


class Team(NamedTuple):
    way: list[Route]  # the quickest from each searcher's start to their end; of no steps if they have none
    has_end: bool
    speed: Floats  # (searchers, 2) metres a second, on a road and off it
    reach: Floats  # (searchers,) metres
    miss: Floats  # (searchers, places)


def default_budget(searchers: int, horizon: float) -> int:
    """It grows with the hours that the team walks."""
    hours = searchers * horizon / 3600
    return int(max(min(8000 * hours, 4000), min(1000 * hours, 20_000)))


class Planner:
    """Anneals routes roughly on a small sample of paths, and then finely on a large one.

    `routes` are legal at every moment, so a run may be interrupted.
    """

    def __init__(self, links: Links, team: Team, horizon: float, seed: int) -> None:
        self._links = links
        self._team = team
        self._horizon = horizon
        self._random = np.random.default_rng(seed)
        self._stream = new_stream(seed)
        self._network, self._parts = build_network(links, np.concatenate([way.place for way in team.way]))
        self._arc_of = {part[0]: arc for arc, part in enumerate(self._parts)}  # by its first link
        self._stops = np.union1d(self._network.head[: len(self._parts)], [way.place[0] for way in team.way])
        self._tree = KDTree(links.xy[self._stops])
        self._turn = np.full(len(team.way), _TURN)
        self._leg = np.full(len(team.way), _LEG)
        self.most_legs = max(int(_MOST_LEGS * horizon / 3600 + 1e-9), 1)
        self._best: Routes | None = None

    @property
    def has_routes(self) -> bool:
        return self._best is not None

    def run(
        self, draw: Callable[[int, int], Sample], budget: int, advance: Callable[[float], object]
    ) -> None:
        """Spend a budget.

        draw: gives a sample of at most so many moving paths, from a seed.
        advance: is told of each share of the work, as it is done.
        """
        budget = max(budget, _LEAST_BUDGET)
        self._advance = lambda work: advance(work / budget)
        paths = min(2000 + 10 * budget, 200_000)
        small = draw(paths // 5, int(self._random.integers(2**62)))
        large = draw(paths, int(self._random.integers(2**62)))
        self._large = large
        everyone = np.arange(len(self._turn))
        for_one = _ROUGH_HOUR * self._horizon / 3600
        spent = min(for_one * len(everyone), _ROUGH * budget)
        rough = self._search(self._first_routes(), small)
        self._fill(rough, everyone, _FILLING * spent)
        self._best = rough.routes
        self._cool(rough, everyone, 0, (1 - _FILLING) * spent)

        # Annealing seldom moves a long hold far, or a whole route. So where it is cheap, each starts afresh.
        for_one *= 1 - 0.9 * self._share_held(self._best)
        turns = min(int((_ROUGH * budget - spent) / (for_one * len(everyone))), _MOST_RESTARTS)
        for searcher in np.tile(everyone, turns * (turns > 1)):
            self._restart(searcher, small, large, for_one)
            spent += for_one
        self._cool(self._search(self._best, large), everyone, _WARM, budget - spent)

    def routes(self) -> list[Route]:
        """The best so far. Each searcher holds for any time that is left."""
        assert self._best is not None
        return [self._route(self._best, searcher) for searcher in range(len(self._turn))]

    def found_with(self) -> Floats:
        """How much of the sample the best routes find, with the searchers up to each."""
        assert self._best is not None
        search = self._unsearched(self._best, self._large)
        return np.cumsum([self._walk(search, searcher) for searcher in range(len(self._turn))])

    def _route(self, routes: Routes, searcher: int) -> Route:
        goal = self._links.ends[:, ::-1].ravel()
        place = [routes.start[searcher]]
        link: list[int] = []
        seconds = [0.0]
        for step, arc in enumerate(routes.arc[searcher, : routes.steps[searcher]]):
            times = routes.clock[searcher, step : step + 2]
            if arc >= self._network.first_hold:
                link.append(-1)
                place.append(place[-1])
                seconds.append(times[1])
                continue
            walked = self._links.metres[np.array(self._parts[arc]) // 2].cumsum()
            link += self._parts[arc]
            place += goal[self._parts[arc]].tolist()
            seconds += np.interp(walked, [0, walked[-1]], times).tolist()
        return Route(
            np.array([*place, place[-1]]), np.array([*link, -1]), np.array([*seconds, self._horizon])
        )

    def _restart(self, searcher: int, small: Sample, large: Sample, work: float) -> None:
        """Plan one searcher's route anew, and keep it if the team then finds more of the large sample."""
        assert self._best is not None
        routes = self._first_routes()
        others = np.arange(len(routes.steps)) != searcher
        routes.arc[others] = self._best.arc[others]
        routes.clock[others] = self._best.clock[others]
        routes.steps[others] = self._best.steps[others]
        search = self._search(routes, small)
        self._fill(search, np.array([searcher]), _FILLING * work)
        self._cool(search, np.array([searcher]), 0, (1 - _FILLING) * work)
        self._best = min(self._best, routes, key=lambda each: self._cost(self._search(each, large), searcher))

    def _cost(self, search: Search, searcher: int) -> float:
        """What goes unfound, and the price of one searcher's turns."""
        turns = turning(search.routes, searcher, 0, search.routes.steps[searcher])
        return float(search.unfound.sum() + self._rate(search) * self._turn[searcher] * turns)

    def _rate(self, search: Search) -> float:
        """What one more second would find. If a random search leaves e^(−kt), that is k e^(−kt)."""
        total = search.sample.weight.sum() + 1e-30
        left = np.clip(search.unfound.sum() / total, 0.01, 1 - 1e-6)
        return float(-total * left * math.log(left) / (self._horizon * len(self._turn)))

    def _share_held(self, routes: Routes) -> float:
        is_step = np.arange(routes.arc.shape[1]) < routes.steps[:-1, None]
        is_hold = is_step & (routes.arc[:-1] >= self._network.first_hold)
        return float(np.diff(routes.clock[:-1])[is_hold].sum() / (self._horizon * len(is_hold)))

    def _first_routes(self) -> Routes:
        """Each searcher goes straight to their end."""
        team = self._team
        network = self._network
        rows = len(team.way) + 1
        room = int(min(self._horizon * team.speed.max() / 8, _MOST_STEPS)) + 100
        room += max(len(way.link) for way in team.way)
        with np.errstate(divide="ignore"):
            pace = 1 / team.speed
        routes = Routes(
            network,
            self._horizon,
            pace,
            start=np.array([way.place[0] for way in team.way]),
            has_end=int(team.has_end),
            arc=np.zeros((rows, room), np.int64),
            clock=np.zeros((rows, room + 1)),
            steps=np.array([len(way.link) for way in team.way] + [0]),
            seconds_to=np.zeros(len(network.xy)),
            arc_to=np.zeros(len(network.xy), np.int64),
            reached_in=np.zeros(len(network.xy) + 1, np.int64),
            work=np.zeros(1, np.int64),
        )
        for searcher, way in enumerate(team.way):
            routes.arc[searcher, : len(way.link)] = [self._arc_of[link] for link in way.link.tolist()]
            routes.clock[searcher, : len(way.place)] = way.seconds
        return routes

    def _search(self, routes: Routes, sample: Sample) -> Search:
        search = self._unsearched(routes, sample)
        for searcher in range(len(self._turn)):
            self._walk(search, searcher)
        return search

    def _unsearched(self, routes: Routes, sample: Sample) -> Search:
        reach = self._team.reach
        sight = (reach[:, None] == reach).argmax(axis=1)
        return Search(routes, sample, reach, sight, self._team.miss.clip(min=0.02), sample.weight.copy())

    def _walk(self, search: Search, searcher: int) -> float:
        """Make all of a searcher's looks, and return what they find."""
        before = search.unfound.sum()
        start = search.routes.start[searcher]
        near = in_range_at_start(search.sample, self._network.xy[start], search.reach[searcher])
        search.unfound[near] *= search.miss[searcher, start]
        look(search, searcher, searcher, 0, search.routes.steps[searcher], 1)
        return float(before - search.unfound.sum())

    def _fill(self, search: Search, searchers: Integers, work: float) -> None:
        """Lower the price of time until the routes take most of it. So what pays best comes first."""
        routes = search.routes
        likely = self._likely(search)
        rate = 3 * search.unfound.sum() / self._horizon + 1e-30
        for _ in range(40):
            leg = np.full_like(self._leg, rate * _FIRST_LEG)
            prices = Prices(
                5 * rate, rate, 10 * self._horizon, rate * self._turn, leg, self.most_legs, math.inf
            )
            anneal(search, searchers, prices, likely, int(work * UNIT / 15), self._stream)
            if routes.clock[searchers, routes.steps[searchers]].mean() > 0.75 * self._horizon:
                break
            rate *= 0.75
        self._advance(work)

    def _cool(self, search: Search, searchers: Integers, begin: float, work: float) -> None:
        """Anneal from between the hottest, 0, and the coldest, 1. In the end, spare time is free."""
        stages = int(np.clip(work / 5, 15, max(40, work / 100)))
        for stage, cooled in enumerate(np.linspace(begin, 1, stages)):
            if stage % 15 == 0:
                likely = self._likely(search)
            rate = self._rate(search)
            too_many = self._reversals(search.routes) > max(_MOST_REVERSALS * self._horizon / 3600, 1)
            self._turn = np.clip(self._turn * np.where(too_many, 1.3, 0.95), _TURN, 1000)
            legs = np.array([compass_legs(search.routes, searcher) for searcher in searchers])
            change = np.where(legs >= self.most_legs, 1.3, 0.9)
            self._leg[searchers] = np.clip(self._leg[searchers] * change, _LEG, 1000)
            fading = min(1, (1.001 - cooled) / 0.15)
            prices = Prices(
                temperature=fading * rate * _HOTTEST * (_COLDEST / _HOTTEST) ** cooled,
                second=fading * rate * _SECOND,
                ease=self._horizon * _EASE[0] * (_EASE[1] / _EASE[0]) ** cooled,
                turn=rate * self._turn,
                leg=fading * rate * self._leg,
                most_legs=self.most_legs,
                noise=fading * _NOISE * math.sqrt(search.sample.moving_weight),
            )
            anneal(search, searchers, prices, likely, int(work * UNIT / stages), self._stream)
            self._advance(work / stages)

    def _likely(self, search: Search) -> Integers:
        """Places near the paths that are still unfound, at random times, and most of all where they crowd."""
        sample = search.sample
        first_still, count = sample.first[-1, [0, -1]]
        some = self._random.integers(max(first_still, 1), size=min(first_still, _SURVEYED))
        moves = np.append(some, np.arange(first_still, count))
        weight = search.unfound[sample.path[moves]]
        weight[moves < first_still] *= max(first_still / _SURVEYED, 1) / (len(sample.first) - 1)
        if not weight.sum() > 0:
            return search.routes.start
        points = sample.move[self._random.choice(moves, _SURVEYED // 2, p=weight / weight.sum()), :2]
        crowd = KDTree(points).query_ball_point(points, 1.5 * self._team.reach.mean(), return_length=True)
        chosen = self._random.choice(points, 500, p=crowd**2 / (crowd**2).sum())
        return self._stops[self._tree.query(chosen)[1]]

    def _reversals(self, routes: Routes) -> Integers:
        counts = []
        for arcs, steps in zip(routes.arc[:-1], routes.steps, strict=False):
            heading = self._network.heading[arcs[:steps][arcs[:steps] < self._network.first_hold]]
            counts.append(((heading[1:] * heading[:-1]).sum(axis=1) < REVERSAL).sum())
        return np.array(counts)
