"""The best route through the food, with the ghosts giving chase.

It is dynamic programming over time and place. Of the routes that reach a cell at a time only the best is
kept, so a plan costs at most cells × horizon nodes, and still tries every way round a ghost.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.capture.champion.reachability import CAPSULE_BITS, FAR, MAX_CAPSULES, Reachability
from model.capture.maze import WALL
from model.capture.rules import SCARED_MOVES
from model.capture.state import STOP
from model.compiled import jitable, kernel
from model.compiled.records import Record
from model.support.arrays import Floats, Integers

MAX_DOTS = 63 - MAX_CAPSULES
ABSENT = -1  # in place of a ghost's cell

DISCOUNT = 0.965

_EATEN_SHARE = 0.8  # of a dot's worth, which is earned before it is banked
_CAPSULE_COST = 0.4  # for using one up
_VICTORY = 10.0  # for banking the last dot that is needed
_OUTLOOK = 1.5  # for ending a route beside another dot

_ROUTE = np.dtype(
    [
        ("time", "i8"),
        ("cell", "i8"),
        ("parent", "i8"),  # the cell before
        ("first_ghost", "i8"),  # where the route has drawn it
        ("second_ghost", "i8"),
        ("eaten", "i8"),  # bits
        ("carried", "i8"),
        ("load", "f8"),  # the same, less what the teammate would have fetched anyway
        ("scared_until", "i8"),  # by a capsule on this route
        ("weight", "f8"),  # the discount on its last step
        ("value", "f8"),  # earned so far
        ("estimate", "f8"),  # the same, with the load still to be banked
    ]
)
Route = Any  # one such record


@dataclass(frozen=True, eq=False)
class Routes(Record):
    """Working space."""

    best: NDArray[Any]  # (horizon + 1, cells)
    trial: NDArray[Any]  # (1,)
    reached: Integers  # (2, cells) a list of the cells that have a route, at even times and at odd
    path: Integers  # (horizon + 1,) the answer


def new_routes(cells: int, horizon: int) -> Routes:
    best = np.zeros((horizon + 1, cells), _ROUTE)
    trial = np.zeros(1, _ROUTE)
    return Routes(best, trial, np.zeros((2, cells), np.int64), np.zeros(horizon + 1, np.int64))


@dataclass(frozen=True, eq=False)
class Raid(Record):
    """One turn's problem."""

    tables: Reachability
    routes: Routes
    start: int
    carried: int
    wanted: int  # banking this many is a victory
    deadline: int  # moves left to do it in
    scared: tuple[int, int]  # each ghost's timer
    ghosts: tuple[int, int]  # their cells
    chase_range: tuple[int, int]  # how near we must be for each to give chase
    rescue: float  # what a capsule would do for the teammate
    dots: Integers
    bit: Integers  # (cells,) the item's bit, or 0
    prize: Floats  # (cells,) the worth of a dot there
    claim: Floats  # (cells,) the discount on the teammate's visit, or 0
    penalty: Floats  # (cells,) the cost of each visit; infinite where the raider must not go
    first_step: Floats  # (cells,) a further cost if it is the first step


@kernel
def plan_route(raid: Raid) -> tuple[int, float]:
    """Write the best route's cells into `path`, from the start. Return its number of steps and its worth."""
    routes = raid.routes
    time = 0
    count = 1
    _begin(raid, routes.best[0, raid.start])
    while time < min(len(routes.path) - 1, raid.deadline):
        found = _extend(raid, time, count)
        if found == 0:
            break
        time += 1
        count = found
    best = -np.inf
    for index in range(count):
        route = routes.best[time, routes.reached[time & 1, index]]
        worth = _final_worth(raid, route)
        if worth > best:
            best = worth
            routes.path[time] = route["cell"]
    for back in range(time, 0, -1):
        routes.path[back - 1] = routes.best[back, routes.path[back]]["parent"]
    return time, best


@jitable
def _begin(raid: Raid, root: Route) -> None:
    raid.routes.reached[0, 0] = raid.start
    root["cell"] = raid.start
    root["carried"] = root["load"] = raid.carried
    root["weight"] = 1 / DISCOUNT
    root["first_ghost"], root["second_ghost"] = raid.ghosts


@jitable
def _extend(raid: Raid, time: int, count: int) -> int:
    """Lengthen the `count` routes of this time by a step. Return how many cells they reach."""
    best = raid.routes.best
    trial = raid.routes.trial
    reached = raid.routes.reached
    found = 0
    for cell in range(best.shape[1]):
        best[time + 1, cell]["time"] = 0
    for index in range(count):
        parent = reached[time & 1, index]
        for action in range(STOP):
            cell = raid.tables.next_cell[parent, action]
            if cell == WALL or raid.penalty[cell] == np.inf:
                continue
            trial[0] = best[time, parent]
            if not _step(raid, trial[0], cell):
                continue
            is_first = best[time + 1, cell]["time"] == 0
            if is_first:
                reached[(time + 1) & 1, found] = cell
                found += 1
            if is_first or trial[0]["estimate"] > best[time + 1, cell]["estimate"]:
                best[time + 1, cell] = trial[0]
    return found


@jitable
def _step(raid: Raid, route: Route, cell: int) -> bool:
    """Move the raider, and then the ghosts. Return whether it survives."""
    tables = raid.tables
    route["parent"] = route["cell"]
    route["cell"] = cell
    route["time"] += 1
    route["weight"] *= DISCOUNT
    route["value"] -= route["weight"] * (raid.penalty[cell] + (route["time"] == 1) * raid.first_step[cell])
    if tables.abroad[cell] and raid.bit[cell] & ~route["eaten"]:
        _eat(raid, route)
    first_catches, route["first_ghost"] = _move_ghost(raid, route, 0, route["first_ghost"])
    second_catches, route["second_ghost"] = _move_ghost(raid, route, 1, route["second_ghost"])
    if not tables.abroad[cell]:
        _unload(route, _on_banking(raid, route))
    elif route["time"] + tables.to_home[cell] > raid.deadline:
        _unload(route, -_EATEN_SHARE * route["load"])
    delay = 1 + 1.5 * (1 - DISCOUNT) * tables.to_home[cell]
    route["estimate"] = route["value"] + route["weight"] * _on_banking(raid, route) / delay
    return not (first_catches or second_catches)


@jitable
def _move_ghost(raid: Raid, route: Route, row: int, ghost: int) -> tuple[bool, int]:
    """Whether the ghost on this cell catches the raider, and its next cell."""
    tables = raid.tables
    cell = route["cell"]
    if ghost == ABSENT or route["time"] <= max(raid.scared[row], route["scared_until"]):
        return False, ghost
    gap = tables.distance[cell, ghost]
    catches = tables.abroad[cell] and gap <= 1
    return catches, tables.chase[cell, ghost] if gap <= raid.chase_range[row] else ghost


@jitable
def _on_banking(raid: Raid, route: Route) -> float:
    return (1 - _EATEN_SHARE) * route["load"] + _VICTORY * (route["carried"] >= raid.wanted)


@jitable
def _unload(route: Route, gain: float) -> None:
    route["value"] += route["weight"] * gain
    route["carried"] = route["load"] = 0


@jitable
def _eat(raid: Raid, route: Route) -> None:
    cell = route["cell"]
    time = route["time"]
    route["eaten"] |= raid.bit[cell]
    if raid.bit[cell] & CAPSULE_BITS:
        wasted = max(0, max(route["scared_until"], min(raid.scared[0], raid.scared[1])) - time)
        rescue = raid.rescue * (route["scared_until"] == 0)
        route["value"] += route["weight"] * (rescue - _CAPSULE_COST * (1 + wasted / 8))
        route["scared_until"] = time + SCARED_MOVES - 1
    elif route["carried"] < raid.wanted:
        share = max(0, 1 - raid.claim[cell] / route["weight"])
        gain = share * raid.prize[cell]
        route["value"] += route["weight"] * _EATEN_SHARE * gain
        route["load"] += gain
        route["carried"] += share > 0.3


@jitable
def _final_worth(raid: Raid, route: Route) -> float:
    nearest = FAR
    for dot in raid.dots:
        if raid.claim[dot] == 0 and not raid.bit[dot] & route["eaten"]:
            nearest = min(nearest, raid.tables.distance[route["cell"], dot])
    return route["estimate"] + route["weight"] * _OUTLOOK * DISCOUNT ** float(nearest)
