"""A search on a map with lengths, in continuous time."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from agents.search.continuous.drawing import draw_sample
from agents.search.continuous.links import Links, Navigator, Route, bar_ground, road_links, with_ground
from agents.search.continuous.planning import Planner, Team, default_budget
from agents.search.continuous.square import expanding_square
from experiments.search.briefing import briefing_variables
from experiments.search.given import Guide, drawn_lines, is_drawn, read_stops, through_stops
from experiments.search.lines import Line, line_of, line_variables
from experiments.search.places import Places, locate, where_they_may_walk
from experiments.search.safety import limit_variables, read_barriers, shows_hazards, tell_of_hazards
from experiments.search.setting import (
    Findings,
    begin,
    for_each,
    listed_places,
    road_speeds,
    search_length,
    starting_places,
)
from inference.searching import Outcome, find_chances
from inference.unrolling.tracks import miss_rates, searcher_ranges, sights
from model.description import Model
from model.errors import InputError
from model.evidence import Evidence
from model.keywords import MISSES_ON_A_MAP
from model.maps.looks import SEARCHER_RANGE, Searcher
from model.maps.shapes import interpolate
from model.sensors import Detector
from model.support.arrays import Floats, Integers
from model.support.terminal import progress

_LEAST_REACH = 12.0  # metres. The planner's paths and arcs are no truer than this, so it plans for no less.
_SCORED_TEAMS = (1, 2, 3, 4, 5, 6, 12, 24, 48)
_AMPLE = 30  # the lattice covers the likeliest ground, so many times as much as the team could sweep


class SearchOnMap:
    def __init__(self, model: Model, evidence: Evidence, options: dict[str, Any]) -> None:
        assert model.round_length is not None
        self._options = options
        self._space = model.space
        self._round_length = model.round_length
        self.length = search_length(model, options, len(model.space))
        assert self.length.seconds is not None
        self._horizon = self.length.seconds
        starts = starting_places(model, options)
        ends = _ending_places(model, options, starts)
        count = len(starts)
        self._own_speed = _speeds(model, options, count) / 3.6  # for the user's routes, which go anywhere
        may_leave_roads = shows_hazards(model.space) or options["searcher_ground_speed"] is not None
        self._speed = self._own_speed * [1, may_leave_roads]
        self._barriers = read_barriers(model.space, options["avoid"])
        given_places = locate(model.space, starts, ends, self._speed[:, 1] > 0)

        self.beginning = begin(model, evidence, self.length.rounds)
        self._ranges = self._by_state("searcher_range", SEARCHER_RANGE, searcher_ranges)
        self._misses = self._by_state("searcher_false_negative", MISSES_ON_A_MAP, miss_rates)
        self._reach = self._means(self._ranges).round(6)

        _tell_of_long_cells(model.space.cell_length, self._reach.min())
        self._spacing = 2 * max(self._reach.min(), _LEAST_REACH)  # of the lattice on open ground
        self._links, places = self._lay_links(given_places)
        places = where_they_may_walk(given_places, places, self._links, self._barriers)
        self._navigators = _navigators(self._links, self._speed)
        self._starts, self._ends = np.split(places, [count])
        ways = list(map(self._way_home, range(count), places, places[-count:]))
        self._given_routes, self._given = self._read_routes(self._starts)

        chain = self.beginning.model.chain
        miss = np.array([chain.on_nodes(misses * chain.share)[self._links.cell] for misses in self._misses])
        team = Team(ways, bool(ends), self._speed, self._reach.clip(min=_LEAST_REACH), miss)
        self._planner = Planner(self._links, team, self._horizon, options["seed"])
        given_budget = options["budget"]
        self.budget: int = default_budget(count, self._horizon) if given_budget is None else given_budget

    @property
    def has_routes(self) -> bool:
        return self._planner.has_routes

    def run(self) -> None:
        """Plan. If that is interrupted, it keeps any routes that it has."""
        model, belief, *_ = self.beginning
        discount = self._options["discount"] ** (1 / self._round_length)
        reach = max(float(np.median(self._reach)), _LEAST_REACH)
        draw = partial(draw_sample, model, belief, self._links.xy, self._horizon, discount, reach)
        with progress(100, "Planning") as advance:
            self._planner.run(draw, self.budget, lambda share: advance(99 * share))

    def findings(self) -> Findings:
        """The chances come from the exact filter."""
        routes = self._planner.routes()
        lines = [line_of(self._space, self._links, route) for route in routes]
        with progress(doing="Scoring"):
            outcome = self._score(lines, history=True)
            if square := self._square():
                line = line_of(self._space, self._links, square)
                its_outcome = self._score([line], history=True)
                if self._worth(its_outcome) > self._worth(outcome):
                    routes, lines, outcome = [square], [line], its_outcome
            given = self._score(self._given, history=True) if self._given else None
            if given and self._given_routes and self._is_better(given, outcome):
                routes, lines, outcome = self._given_routes, self._given, given
            found_with = self._found_with(lines, outcome)
        assert outcome.history is not None
        variables = {
            "speed": ("searcher", self._speed[:, 0] * 3.6),
            "searcher_range": ("searcher", self._reach),
            "searcher_false_negative": ("searcher", self._means(self._misses).round(9)),
            **line_variables(self._space, lines),
            **line_variables(self._space, self._given, "given_"),
            **briefing_variables(self._space, self._links, routes, self.beginning.clock),
        }
        if self._barriers is not None:
            variables |= limit_variables(
                self._space, self._barriers, keep_to_roads=not self._speed[:, 1].any()
            )
        if self._space.raster is not None:
            variables["ground_speed"] = ("searcher", self._speed[:, 1] * 3.6)
        return Findings(
            found_with,
            outcome.history,
            np.array(list(map(self._stops, lines))),
            np.vstack([self._way(number, line) for number, line in enumerate(lines, 1)]),
            given_route=np.array(list(map(self._stops, self._given))) if given else None,
            given_found=given.found if given else None,
            bound=self._options["discount"],
            variables=variables,
        )

    def why_nothing(self) -> str:
        """Why the chance of a find is 0."""
        if min(misses.min() for misses in self._misses) == 1:
            return "the searchers' `false_negative=` is 1"
        return "none of the routes that were tried comes within range of the target in time"

    def _by_state(self, name: str, usual: float, from_model: Callable[[Model], Floats]) -> list[Floats]:
        """Each searcher's range or miss rate, for a target in each hidden state."""
        model = self.beginning.model
        given = self._options[name]
        if given is None and isinstance(model.sensor, Detector):
            return [from_model(model)] * len(self._speed)
        values = for_each(name, [usual] if given is None else given, len(self._speed))
        return [np.broadcast_to(value, model.chain.states) for value in values]

    def _means(self, by_state: list[Floats]) -> Floats:
        return np.array([np.average(each, weights=self.beginning.belief) for each in by_state])

    def _lay_links(self, places: Places) -> tuple[Links, Integers]:
        """The links, and the searchers' starts and ends as places among them."""
        space = self._space
        cells = places.cells
        links = road_links(space, self._barriers)
        speed = self._speed if self._options["routes"] is None else self._own_speed
        if self._barriers is None or not speed[:, 1].any():
            return links, cells
        on_ground = space.square_metres[cells] > 0
        points = np.where(on_ground[:, None], places.points, links.xy[cells])
        links = with_ground(links, space, points, self._ground_box(points, self._spacing / 2), self._spacing)
        links = bar_ground(links, self._barriers, bounded=shows_hazards(space))
        if not self._speed[:, 1].any():
            links = links._replace(barred=links.barred | links.off_road)
        return links, np.where(on_ground, len(space) + np.arange(len(cells)), cells)

    def _way_home(self, searcher: int, start: int, end: int) -> Route:
        way = self._navigators[searcher].quickest(start, end)
        if way is not None and way.seconds[-1] <= self._horizon + 1e-6:
            return way
        problem = (
            f"searcher {searcher + 1} cannot reach the end {self._space.graph.labels[self._links.cell[end]]}"
        )
        if way is None:
            raise InputError(f"{problem}: no way that they may take leads there; choose another `end=`")
        minutes = np.ceil(way.seconds[-1] / 6 - 1e-6) / 10
        raise InputError(
            f"{problem} in time: the quickest way takes {minutes:g} min, and the search "
            f"lasts {self._horizon / 60:.4g} min; choose a nearer `end=`, or a longer `duration=`"
        )

    def _ground_box(self, points: Floats, reach: float) -> Floats:
        """The corners of the ground that searchers may cross: around their places and the likeliest cells."""
        model, belief, *_ = self.beginning
        space = self._space
        rectangles = space.rectangles
        farthest = self._speed.max() * self._horizon
        low = points.min(axis=0) - farthest
        high = points.max(axis=0) + farthest
        if self._barriers is not None and shows_hazards(space):
            edge = np.reshape(self._barriers.edge.bounds, (2, 2))
            low, high = np.clip([low, high], *edge)
        cells = np.flatnonzero(((rectangles[:, :2] < high) & (rectangles[:, 2:] > low)).all(axis=1))
        density = space.density(model.chain.on_nodes(belief))[cells]
        apart = np.hypot(*(space.plane.nodes[cells] - points.mean(axis=0)).T)
        cells = cells[np.lexsort((apart, -density))]
        swept = 2 * reach * self._own_speed[:, 1].sum() * self._horizon
        enough = np.searchsorted(space.square_metres[cells].cumsum(), _AMPLE * swept) + 1
        corners = np.vstack([points, rectangles[cells[:enough]].reshape(-1, 2).clip(low, high)])
        return np.array([corners.min(axis=0) - 10 * reach, corners.max(axis=0) + 10 * reach])

    def _read_routes(self, starts: Integers) -> tuple[list[Route], list[Line]]:
        """The user's own. Those from a table follow our links, so they may become the plan."""
        source = self._options["routes"]
        space = self._space
        if source is None:
            return [], []
        anywhere = _navigators(self._links, self._own_speed, anywhere=True)
        guides = list(map(Guide, self._navigators, anywhere))
        routes = []
        if is_drawn(source):
            lines, ways = drawn_lines(source, space, self._links, guides, starts, self._horizon)
        else:
            stops = read_stops(source, space, self._links.cell[starts], self.length.rounds)
            routes = through_stops(stops, self._links, guides, starts, self._round_length, self._horizon)
            lines = [line_of(space, self._links, route) for route in routes]
            ways = [line.xy for line in lines if line.xy is not None]
            source = stops.table.places.source
        if self._barriers is not None:
            tell_of_hazards(source, ways, self._barriers)
        return routes, lines

    def _score(self, lines: Sequence[Line], history: bool = False) -> Outcome:
        model, belief, *_ = self.beginning
        searchers = [
            Searcher(line.seconds, line.xy, line.node, *sight)
            for line, ranges, misses in zip(lines, self._ranges, self._misses, strict=False)
            for sight in sights(ranges, misses)
        ]
        return find_chances(model, belief, searchers, self.length.rounds, history=history)

    def _found_with(self, lines: list[Line], whole: Outcome) -> Floats:
        """(searchers, rounds) the chance of a find, with the searchers up to each.

        Scoring each part of a large team would take the square of its size. So the planner's sample
        shares out the gain from one part that is scored to the next, which is twice as large.
        """
        sizes = np.arange(1, len(lines) + 1)
        is_scored = np.isin(sizes, _SCORED_TEAMS) | (sizes == len(lines)) | (lines is self._given)
        parts = [self._score(lines[:size]).found for size in sizes[is_scored][:-1]]
        if is_scored.all():
            return np.array([*parts, whole.found])
        sampled = self._planner.found_with() + 1e-12 * sizes
        return interpolate(sampled, sampled[is_scored], np.array([*parts, whole.found]))

    def _is_better(self, given: Outcome, ours: Outcome) -> bool:
        ends_right = all(
            route.place[-1] == end for route, end in zip(self._given_routes, self._ends, strict=False)
        )
        links = np.concatenate([route.link for route in self._given_routes])
        is_safe = not self._links.barred[links[links >= 0] // 2].any()
        return ends_right and is_safe and self._worth(given) > self._worth(ours)

    def _worth(self, outcome: Outcome) -> float:
        return float(outcome.found @ self._options["discount"] ** np.arange(self.length.rounds))

    def _square(self) -> Route | None:
        """It may do better where few of the planner's paths are met, since a route is fitted to those."""
        if len(self._speed) > 1 or len(self._ends):
            return None
        speed = self._speed[0, 1]
        return expanding_square(
            self._links, self._starts[0], self._spacing, speed, self._horizon, self._planner.most_legs
        )

    def _way(self, number: int, line: Line) -> Integers:
        """(passes, 3) the searcher's number, the round and the node. Each round has at least one."""
        passed = line.node >= 0
        round = np.ceil(line.seconds[passed] / self._round_length - 1e-9).astype(np.int64)
        node = line.node[passed]
        is_new = np.diff(node, prepend=-1) != 0
        quiet = np.setdiff1d(np.arange(self.length.rounds + 1), round[is_new])
        stays = np.column_stack([quiet, node[np.searchsorted(round, quiet, "right") - 1]])
        rows = np.vstack([np.column_stack([round, node])[is_new], stays])
        return np.insert(rows[np.argsort(rows[:, 0], kind="stable")], 0, number, axis=1)

    def _stops(self, line: Line) -> Integers:
        """The last node that has been passed by the end of each round."""
        _, round, node = self._way(0, line).T
        return node[np.diff(round, append=-1) != 0]


def _tell_of_long_cells(cell_length: float | None, reach: float) -> None:
    """Whoever has stopped is taken to be at a cell's node, and routes are fitted to that."""
    if cell_length and cell_length > 2 * max(reach, SEARCHER_RANGE):
        warnings.warn(
            f"the map is so large that its roads are cut into cells of {cell_length:.0f} m, so the chance of "
            "a find may be some points too high; use a smaller map",
            stacklevel=2,
        )


def _navigators(links: Links, speeds: Floats, anywhere: bool = False) -> list[Navigator]:
    """One for each searcher. Those of one speed share theirs."""
    made = {tuple(speed): Navigator(links, speed, anywhere=anywhere) for speed in np.unique(speeds, axis=0)}
    return [made[tuple(speed)] for speed in speeds]


def _speeds(model: Model, options: dict[str, Any], searchers: int) -> Floats:
    """(searchers, 2) km/h on a road, and across open ground."""
    on_road = road_speeds(options, searchers)
    given = options["searcher_ground_speed"]
    if model.space.raster is None:
        if any(given or []):
            raise InputError("`searcher_ground_speed=` needs open ground, which only the motion person has")
        given = [0.0]
    off_road = on_road / 2 if given is None else for_each("searcher_ground_speed", given, searchers)
    return np.column_stack([on_road, off_road])


def _ending_places(model: Model, options: dict[str, Any], starts: list[Any]) -> list[Any]:
    if options["end"] is None:
        return starts if options["round_trip"] else []
    if options["round_trip"]:
        raise InputError("`end=` and `round_trip=True` both say where the searchers end; give one")
    return for_each("end", listed_places(model, options["end"]), len(starts))
