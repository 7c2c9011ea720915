"""The next drive on a large map: draw worlds from the belief, and find a tour that does well in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from agents.evacuation.annealing import anneal
from agents.evacuation.floods.roads import road_fields
from agents.evacuation.floods.tours import (
    CAUTIONS,
    MANNERS,
    WARY,
    WORD,
    Outlook,
    improve,
    mean_saved,
    next_drive,
)
from agents.evacuation.planner import default_expansions
from agents.evacuation.search import new_rescue, search, visits_to
from agents.evacuation.stops import find_stops, set_origin
from model.compiled import kernel
from model.core.random import Stream, new_stream
from model.errors import InputError
from model.evacuation.belief import UNSEEN
from model.evacuation.paths import shortest_paths
from model.evacuation.rules import Network
from model.evacuation.world import Simulation
from model.support.arrays import Flags, Floats, Integers

MOST_FIELD = 5_000_000  # vertices × (sites + shelters)
HOME = -1
_WORLDS = 8 * WORD
_WARINESS = 3  # at the middle caution, a road that is surely blocked costs this many typical roads more
_WORK = 220_000  # steps of the rollouts, for each decision
_FIRST = 8  # the first decision matters most, and gets this many times the effort
_EXPANSIONS = 1000  # of A*, for a seed
_SEARCH_BYTES = 64 << 20
_TRIALS = 15  # of the annealing, for each pair of sites
_MOST_TRIALS = 30_000
_SPLICES = 5
_TESTS = 64  # batches of worlds, to measure a tour

Leg = tuple[int, int]  # a vertex or HOME, and a manner
Legs = tuple[Leg, ...]


class TourSearch:
    """It keeps its tour from one decision to the next. Its random numbers owe nothing to the run's seed."""

    def __init__(self) -> None:
        self.legs: Legs = ()
        self._decisions = 0

    def route(self, world: Simulation, time_left: float) -> list[int]:
        """The vertices of the best tour's first leg."""
        assert world.belief is not None
        effort = 1 if self._decisions else _FIRST
        self._decisions += 1
        blocked = world.belief.draw(world.seen, np.random.default_rng(self._decisions), _WORLDS).blocked
        outlook = _survey(world, time_left, blocked[world.seen == UNSEEN])
        if len(outlook.target) == 1:
            return []
        stream = new_stream(self._decisions)
        families = self._seeds(world, blocked, time_left, effort)
        work = _WORK * effort // 2
        seeds = [[_as_tour(legs, outlook) for legs in family] for family in families]
        climbed = [_climb(outlook, family, work // len(seeds), stream) for family in seeds]
        tour = _climb(outlook, climbed, work, stream)
        first, steps = next_drive(outlook, tour, 0, world.vertex, world.load, 0.0, -1)
        targets, manners = np.divmod(tour[min(first, tour[-1] - 1) : tour[-1]], MANNERS)
        self.legs = tuple(zip(outlook.target[targets].tolist(), manners.tolist(), strict=True))
        return outlook.neighbour[outlook.route[:steps]].tolist()

    def assured(self, world: Simulation, time_left: float) -> float:
        """What the tour saves on average, in worlds that it was not chosen in, less four standard errors."""
        assert world.belief is not None
        if not self.legs:
            return 0.0
        rng = np.random.default_rng(0)
        draws = [
            world.belief.draw(world.seen, rng, _WORLDS).blocked[world.seen == UNSEEN] for _ in range(_TESTS)
        ]
        outlook = replace(_survey(world, time_left, draws[0]), haste=0.0)
        tour = _as_tour(self.legs, outlook)
        means = [mean_saved(replace(outlook, blocked=_as_words(blocked)), tour, -1.0) for blocked in draws]
        return max(0.0, float(np.mean(means) - 4 * np.std(means, ddof=1) / np.sqrt(_TESTS)))

    def _seeds(
        self, world: Simulation, blocked: Flags, time_left: float, effort: int
    ) -> Iterator[list[Legs]]:
        """The tour so far; then a family for each best plan: with unseen roads blocked, open or sampled."""
        nothing = np.zeros(len(blocked), bool)
        worlds = [~nothing, nothing, *blocked.T[:effort]]
        plans = [self._best_stops(world.supposing(each), time_left, effort) for each in worlds]
        fallback = _legs([*plans[0], HOME], WARY)
        if self.legs:
            yield [self.legs]
        for stops in dict.fromkeys(map(tuple, plans)):
            family = [_legs([*stops, HOME], caution) for caution in reversed(range(CAUTIONS))]
            # Begin this plan, try for the rest of it, and fall back on the safe one.
            for sure in range(0, len(stops), len(stops) // _SPLICES + 1):
                family.append(_legs(stops[:sure], WARY) + _legs(stops[sure:], WARY + CAUTIONS) + fallback)
            yield family

    def _best_stops(self, world: Simulation, time_left: float, effort: int) -> list[int]:
        """The sites and shelters of a plan for a world that is fully known: by A*, or else by annealing."""
        stops = find_stops(world)
        set_origin(stops, world)
        sites = {int(stops.vertex[site]): int(site) for site in np.flatnonzero(stops.people[: stops.sites])}
        if not sites:
            return []
        expansions = min(_EXPANSIONS * effort, default_expansions(stops) // 100)
        found, space = search(new_rescue(stops, time_left), expansions, _SEARCH_BYTES)
        if found.is_goal:
            return stops.vertex[visits_to(space, found.node)[:-1]].tolist()
        order = [sites[vertex] for vertex in dict(self.legs) if vertex in sites]
        trials = min(_TRIALS * len(sites) ** 2, _MOST_TRIALS * effort) * effort
        return stops.vertex[anneal(stops, order, time_left, trials)[:-1]].tolist()


def _climb(outlook: Outlook, seeds: list[Integers], work: int, stream: Stream) -> Integers:
    tours = np.zeros((2, len(seeds[0])), np.int64)
    improve(outlook, np.array(seeds), tours, work, stream)
    return np.array(tours[0])


def _legs(stops: Sequence[int], manner: int) -> Legs:
    return tuple((stop, manner) for stop in stops)


def _as_tour(legs: Legs, outlook: Outlook) -> Integers:
    number = {vertex: target for target, vertex in enumerate(outlook.target.tolist())}
    kept = [number[vertex] * MANNERS + manner for vertex, manner in legs if vertex in number]
    tour = np.zeros(3 * len(number) + 2, np.int64)
    del kept[len(tour) - 2 : -1]
    tour[: len(kept)] = kept
    tour[-1] = len(kept)
    return tour


def _as_words(blocked: Flags) -> Integers:
    return np.packbits(blocked, axis=1, bitorder="little").view("<u4").astype(np.int64)


def _survey(world: Simulation, time_left: float, blocked: Flags) -> Outlook:
    """`blocked` is (unseen roads, worlds)."""
    network = world.network
    vertices = len(network.shelter)
    people = np.zeros(vertices, np.int64)
    people[world.sites] = world.waiting
    people[world.vertex] = 0
    target = np.concatenate([np.flatnonzero(people), np.flatnonzero(network.shelter), [HOME]])
    if vertices * (len(target) - 1) > MOST_FIELD:
        raise InputError(f"the planner takes at most {MOST_FIELD:,} vertices × (sites + shelters)")
    unseen = world.seen == UNSEEN
    chance = np.where(unseen, world.chances(), 0)[world.road]
    lengths = network.length[network.length < np.inf]
    typical = float(lengths.mean()) if len(lengths) else 1.0
    far = typical * len(lengths)  # longer than any way round
    cost = network.length + np.outer([0, _WARINESS * typical, 20 * far], chance)
    cost[:, chance == 1] = np.inf
    field = np.empty((CAUTIONS, len(target), vertices))
    onward = np.full(field.shape, -1)
    for caution in range(CAUTIONS):
        _fill_fields(network._replace(length=cost[caution]), target, field[caution], onward[caution])
    span = np.empty_like(field)
    _fill_spans(network, field, onward, span)
    words = _as_words(blocked)
    return Outlook(
        **road_fields(network),
        time_left=float(time_left),
        time_scale=far * network.empty_pace,
        haste=1e-3,
        origin=world.vertex,
        load=world.load,
        people=people,
        target=target,
        cost=cost,
        crowd_cost=np.array([far, 0, far]) * (network.drag > 0),  # at the middle one, they are taken along
        field=field,
        span=span,
        onward=onward,
        road=np.where(unseen, np.cumsum(unseen) - 1, -1)[world.road],
        blocked=words,
        alike=np.empty(words.shape[1], np.int64),
        left=np.empty(words.shape[1], np.int64),
        work=np.zeros(1, np.int64),
        emptied=np.zeros(vertices, np.int64),
        dropped=np.zeros(vertices, np.int64),
        counted=np.zeros(vertices, np.int64),
        met=np.zeros(len(words) + 1, np.int64),
        route=np.empty(vertices, np.int64),
        reached=np.empty(vertices),
        came_by=np.empty((vertices, 2), np.int64),
        frontier=np.empty(vertices + 1, np.int64),
    )


@kernel(allocates=True)
def _fill_fields(network: Network, targets: Integers, field: Floats, onward: Integers) -> None:
    nowhere = np.full(len(network.shelter), False)
    for number, target in enumerate(targets):
        sources = targets[number : number + 1]
        if target == HOME:
            first = number
            while first and network.shelter[targets[first - 1]]:
                first -= 1
            sources = targets[first:number]
        distance, toward, _ = shortest_paths(network, sources, nowhere, nowhere)
        for vertex in range(len(nowhere)):
            field[number, vertex] = distance[vertex]
            for edge in range(network.start[vertex], network.start[vertex + 1]):
                if network.neighbour[edge] == toward[vertex]:
                    onward[number, vertex] = edge


@kernel
def _fill_spans(network: Network, field: Floats, onward: Integers, span: Floats) -> None:
    cautions, targets, vertices = field.shape
    for caution, target, origin in np.ndindex(cautions, targets, vertices):
        length = 0.0 if field[caution, target, origin] < np.inf else np.inf
        vertex = origin
        while onward[caution, target, vertex] >= 0:
            edge = onward[caution, target, vertex]
            length += float(network.length[edge])
            vertex = np.int64(network.neighbour[edge])
            if vertex < origin:  # the rest is known
                length += float(span[caution, target, vertex])
                break
        span[caution, target, origin] = length
