"""The rescue as a problem for best-first search.

A state is a stop, a load and the sites where people still wait. A step drives to one of those sites or to a
shelter, around all the others. Plans are ranked by the people that they leave behind, and then by time.
"""

from typing import NamedTuple

import numpy as np

from agents.evacuation.heuristic import (
    Knapsack,
    Walks,
    estimate,
    new_knapsack,
    no_walk_collects,
    no_walks,
    totals,
)
from agents.evacuation.stops import Stops, is_waiting, reach
from agents.planning.astar import Found, SearchSpace, best_first, bytes_per_node, new_search_space
from model.compiled import jitable, kernel
from model.evacuation.rules import pace
from model.support.arrays import Floats, Integers

STOP, LOAD, WAITING = range(3)  # a state's words; the bits of the waiting sites fill the rest
FINISHED = -1  # as a load


class Rescue(NamedTuple):
    stops: Stops
    bounds: tuple[Knapsack, Walks]
    time_left: float
    to_beat: tuple[float, float] = (np.inf, np.inf)  # a known plan's people left behind, and its time
    heuristic_alone: bool = False
    careful: bool = False  # visit only sites from which the shortest way to shelter is in time


def new_rescue(stops: Stops, time_left: float) -> Rescue:
    return Rescue(stops, (new_knapsack(stops), no_walks(stops)), float(time_left))


def waiting_bits(stops: Stops) -> Integers:
    flags = np.zeros(64 * (stops.sites // 64 + 1), bool)
    flags[: stops.sites] = stops.people[: stops.sites] > 0
    return np.packbits(flags, bitorder="little").view("<i8").astype(np.int64)


def search(rescue: Rescue, max_expansions: int, max_bytes: int) -> tuple[Found, SearchSpace]:
    stops = rescue.stops
    start = np.concatenate([[len(stops.vertex) - 1, stops.people[-1]], waiting_bits(stops)])
    capacity = min(max_expansions * len(stops.vertex), max_bytes // bytes_per_node(len(start)))
    space = new_search_space(capacity, len(stops.vertex), len(start))
    return _search(rescue, space, start, max_expansions), space


def visits_to(space: SearchSpace, node: int) -> list[int]:
    """The stops on the way to a node, without the origin."""
    visits = []
    while node > 0:
        visits.append(int(space.state[node, STOP]))
        node = int(space.parent[node])
    return [stop for stop in reversed(visits) if stop != space.state[0, STOP]]


@jitable
def _successors(rescue: Rescue, state: Integers, time: float, children: Integers, times: Floats) -> int:
    stops = rescue.stops
    here = state[STOP]
    load = state[LOAD]
    waiting = state[WAITING:]
    reach(stops, here, waiting)
    walks = rescue.bounds[1]
    count = 0
    everyone, multiplier_sum = totals(stops, walks, waiting)
    if load == 0:
        _put(children[0], state, here, FINISHED)
        times[0] = 0.0
        count = 1
    for stop in range(len(stops.vertex) - 1 if load else stops.sites):
        times[count] = stops.scratch[stop] * pace(stops, load)
        time_left = rescue.time_left - time - times[count]
        # Without drag, people on the way cost nothing: no detour pays, nor any shelter before the last.
        if time_left < 0 or (stops.drag == 0 and stops.scratch[stop] > stops.shortest[here, stop] * 1.000001):
            continue
        if stop >= stops.sites:
            _put(children[count], state, stop, 0 if stops.drag else FINISHED)
            count += 1
        elif is_waiting(waiting, stop):
            loaded = load + stops.people[stop]
            spare = (
                time_left - stops.drag * loaded * stops.home[stop] + multiplier_sum - walks.multipliers[stop]
            )
            if not no_walk_collects(walks, stop, everyone - stops.people[stop] - rescue.to_beat[0], spare):
                _put(children[count], state, stop, loaded if stops.drag else 1)
                children[count, WAITING + (stop >> 6)] ^= 1 << (stop & 63)
                count += not rescue.careful or _time_home(stops, stop, load, waiting) <= time_left
    return count


@jitable
def _put(child: Integers, parent: Integers, stop: int, load: int) -> None:
    child[STOP] = stop
    child[LOAD] = load
    for word in range(WAITING, len(parent)):
        child[word] = parent[word]


@jitable
def _time_home(stops: Stops, stop: int, load: int, waiting: Integers) -> float:
    """By the shortest way to shelter, with everyone who waits along it."""
    time = 0.0
    while stop < stops.sites:
        load += stops.people[stop] * is_waiting(waiting, stop)
        passed = stops.previous[stops.nearest[stop], stop]
        onward = stops.nearest[stop] if passed < 0 else passed
        time += stops.shortest[stop, onward] * pace(stops, load)
        stop = onward
    return time


@jitable
def _priority(rescue: Rescue, state: Integers, time: float) -> tuple[float, float]:
    time_left = 0.0 if state[LOAD] == FINISHED else rescue.time_left - time
    place = (state[STOP], max(state[LOAD], 0))
    lost, ahead = estimate(rescue.stops, rescue.bounds, place, state[WAITING:], time_left)
    if lost > rescue.to_beat[0] or (lost == rescue.to_beat[0] and time + ahead >= rescue.to_beat[1]):
        return np.inf, 0.0
    return lost, (ahead if rescue.heuristic_alone else time + ahead)


@jitable
def _is_goal(rescue: Rescue, state: Integers) -> bool:
    return state[LOAD] == FINISHED


_best_first = best_first(_successors, _priority, _is_goal)


@kernel
def _search(rescue: Rescue, space: SearchSpace, start: Integers, max_expansions: int) -> Found:
    return _best_first(rescue, space, start, max_expansions)
