"""The best plan for one vehicle: proved where the budget allows, and bounded where it does not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from agents.evacuation.agent import Greedy
from agents.evacuation.annealing import anneal
from agents.evacuation.search import Rescue, search, visits_to
from agents.evacuation.stops import Stops, roads_through
from agents.evacuation.walks import most_by_trips, tune_walks
from agents.planning.astar import NOWHERE
from model.evacuation.rules import SAVED
from model.evacuation.world import Action, Simulation

# More stops make an expansion dearer and a proof less likely, so the default budget shrinks as their cube.
_WORK = 25 * 10**9
_MOST_EXPANSIONS = 2_000_000
_EFFORT = 10**9  # steps of arithmetic for the annealing, and again for the bound, at the default budget
_FIRST_TRY = 100  # plain A* gets one part in this many, before any other work


@dataclass(frozen=True)
class Budget:
    """Counted in work, not seconds, so that a run repeats exactly."""

    expansions: int | None = None  # for one search; default: by the number of stops
    megabytes: int = 1024

    def allowance(self, stops: Stops) -> int:
        return self.expansions or default_expansions(stops)


def default_expansions(stops: Stops) -> int:
    return max(100, min(_MOST_EXPANSIONS, _WORK // len(stops.vertex) ** 3))


class Trip(NamedTuple):
    route: list[int]  # vertices, up to the last delivery
    saved: int
    time: float  # ticks from now

    @property
    def merit(self) -> tuple[int, float]:
        return self.saved, -self.time


@dataclass(frozen=True)
class Plan:
    trip: Trip
    expansions: int
    upper_bound: int  # no plan saves more
    optimal: bool


def simulate_trip(world: Simulation, route: list[int], time_left: float) -> Trip:
    """What a vehicle that is left alone achieves by this route."""
    trial = world.alone()
    steps = 0
    saved = 0
    time = 0.0
    for step, vertex in enumerate(route, 1):
        trial.apply(Action(vertex))
        if trial.vertex != vertex or trial.clock - world.clock > time_left:
            break
        if trial.vehicles[0, SAVED] > saved:
            steps = step
            saved = int(trial.vehicles[0, SAVED])
            time = trial.clock - world.clock
    return Trip(route[:steps], saved, time)


def best_plan(
    world: Simulation, rescue: Rescue, expansions: int, max_bytes: int, former: Sequence[int] = ()
) -> Plan:
    """A*. If that does not end soon, find a good plan and a tighter bound, and try to beat the plan.

    `former` is the rest of a route that no longer fits the world, and is a good place to start.
    """
    stops = rescue.stops
    first_try = min(expansions, default_expansions(stops) // _FIRST_TRY + 1)
    quick = _search_past(world, rescue, Trip([], 0, 0.0), first_try, max_bytes)
    if quick.optimal:
        return quick
    effort = _EFFORT * expansions // default_expansions(stops)
    trip = _good_trip(world, rescue, effort, former)
    knapsack = rescue.bounds[0]
    effort //= 2 if stops.drag else 1  # two bounds then share it
    if len(knapsack.order):
        walks = tune_walks(stops, knapsack, rescue.time_left, (trip.saved, trip.time), effort)
        rescue = rescue._replace(bounds=(knapsack, walks))
    plan = _search_past(world, rescue, trip, expansions - quick.expansions, max_bytes)
    upper_bound = min(plan.upper_bound, quick.upper_bound)
    if stops.drag and len(knapsack.order) and upper_bound > plan.trip.saved and not former:
        known = plan.trip.saved, plan.trip.time
        upper_bound = min(upper_bound, most_by_trips(stops, knapsack, rescue.time_left, known, effort))
    return replace(plan, expansions=quick.expansions + plan.expansions, upper_bound=upper_bound)


def _search_past(world: Simulation, rescue: Rescue, known: Trip, expansions: int, max_bytes: int) -> Plan:
    """A* among the plans that would beat a known one."""
    everyone = int(rescue.stops.people.sum())
    if known.saved:
        rescue = rescue._replace(to_beat=(float(everyone - known.saved), float(known.time)))
    found, space = search(rescue, expansions, max_bytes)
    if found.is_goal:
        route = roads_through(rescue.stops, visits_to(space, found.node), world)
        known = simulate_trip(world, route, rescue.time_left)
    optimal = found.is_goal or found.node == NOWHERE
    return Plan(known, found.expansions, known.saved if optimal else everyone - int(found.priority), optimal)


def _good_trip(world: Simulation, rescue: Rescue, effort: int, former: Sequence[int]) -> Trip:
    """Anneal the former route or, failing that, the greedy agent's; never end up with a worse one."""
    trips = [_annealed(world, rescue, effort, former)] if former else []
    if not any(trip.saved for trip in trips):
        greedy = simulate_trip(world, _greedy_route(world), rescue.time_left)
        trips = [greedy, _annealed(world, rescue, effort, greedy.route)]
    return max(trips, key=lambda trip: trip.merit)


def _annealed(world: Simulation, rescue: Rescue, effort: int, route: Sequence[int]) -> Trip:
    stops = rescue.stops
    sites = {int(stops.vertex[site]): int(site) for site in np.flatnonzero(stops.people[: stops.sites])}
    if not sites:
        return Trip([], 0, 0.0)
    order = [sites[vertex] for vertex in dict.fromkeys(route) if vertex in sites]
    trials = min(300 * len(sites) ** 2, effort // (3 * len(stops.vertex)))
    visits = anneal(stops, order, rescue.time_left, trials)
    return simulate_trip(world, roads_through(stops, visits, world), rescue.time_left)


def _greedy_route(world: Simulation) -> list[int]:
    trial = world.alone()
    greedy = Greedy()
    route: list[int] = []
    while True:
        action = greedy.act(trial)
        if greedy.idle:
            return route
        trial.apply(action)
        route.append(trial.vertex)
