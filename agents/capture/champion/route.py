"""The best route through the food, with the ghosts giving chase.

It is dynamic programming over time and place. Of the routes that reach a cell at a time only the best is
kept, so a plan costs at most cells × horizon nodes, and still tries every way round a ghost.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import CAPSULE_BITS, FAR, MAX_CAPSULES, Reachability
from model.arrays import Floats, Integers
from model.capture.maze import WALL
from model.capture.rules import SCARED_MOVES
from model.capture.state import STOP
from model.compiled import jitable, kernel
from model.compiled.records import Record

MAX_DOTS = 63 - MAX_CAPSULES
ABSENT = -1  # in place of a ghost's cell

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
        ("merit", "f8"),  # the same, with the load still to be banked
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
    best, trial = np.zeros((horizon + 1, cells), _ROUTE), np.zeros(1, _ROUTE)
    return Routes(best, trial, np.zeros((2, cells), np.int64), np.zeros(horizon + 1, np.int64))


@dataclass(frozen=True, eq=False)
class Raid(Record):
    """One turn's problem."""

    tables: Reachability
    options: Options
    routes: Routes
    start: int
    carried: int
    wanted: int  # banking this many is a victory
    deadline: int  # moves left to do it in
    scared: tuple[int, int]  # each ghost's timer
    ghosts: tuple[int, int]  # their cells
    notice: tuple[int, int]  # how near we must be for each to give chase
    rescue: float  # what a capsule would do for the teammate
    dots: Integers
    bit: Integers  # (cells,) the item's bit, or 0
    prize: Floats  # (cells,) the worth of a dot there
    claim: Floats  # (cells,) the discount on the teammate's visit, or 0
    penalty: Floats  # (cells,) the cost of each visit; infinite where the raider must not go
    opening: Floats  # (cells,) a further cost if it is the first step


@kernel
def plan_route(raid: Raid) -> tuple[int, float]:
    """Write the best route's cells into `path`, from the start. Return its number of steps and its worth."""
    routes, time, count = raid.routes, 0, 1
    _begin(raid, routes.best[0, raid.start])
    while time < min(raid.options.horizon, raid.deadline):
        found = _extend(raid, time, count)
        if found == 0:
            break
        time, count = time + 1, found
    best = -np.inf
    for index in range(count):
        route = routes.best[time, routes.reached[time & 1, index]]
        worth = _final_worth(raid, route)
        if worth > best:
            best, routes.path[time] = worth, route["cell"]
    for back in range(time, 0, -1):
        routes.path[back - 1] = routes.best[back, routes.path[back]]["parent"]
    return time, best


@jitable
def _begin(raid: Raid, root: Route) -> None:
    root["cell"] = raid.routes.reached[0, 0] = raid.start
    root["carried"] = root["load"] = raid.carried
    root["weight"] = 1 / raid.options.discount
    root["first_ghost"], root["second_ghost"] = raid.ghosts


@jitable
def _extend(raid: Raid, time: int, count: int) -> int:
    """Lengthen the `count` routes of this time by a step. Return how many cells they reach."""
    best, trial, reached, found = raid.routes.best, raid.routes.trial, raid.routes.reached, 0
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
            if is_first or trial[0]["merit"] > best[time + 1, cell]["merit"]:
                best[time + 1, cell] = trial[0]
    return found


@jitable
def _step(raid: Raid, route: Route, cell: int) -> bool:
    """Move the raider, and then the ghosts. Return whether it survives."""
    tables, options = raid.tables, raid.options
    route["parent"], route["cell"] = route["cell"], cell
    route["time"] += 1
    route["weight"] *= options.discount
    route["value"] -= route["weight"] * (raid.penalty[cell] + (route["time"] == 1) * raid.opening[cell])
    if tables.abroad[cell] and raid.bit[cell] & ~route["eaten"]:
        _eat(raid, route)
    first, route["first_ghost"] = _face(raid, route, route["first_ghost"], raid.scared[0], raid.notice[0])
    second, route["second_ghost"] = _face(raid, route, route["second_ghost"], raid.scared[1], raid.notice[1])
    if not tables.abroad[cell]:
        _unload(route, _on_banking(raid, route))
    elif route["time"] + tables.to_home[cell] > raid.deadline:
        _unload(route, -options.bite * route["load"])
    delay = 1 + 1.5 * (1 - options.discount) * tables.to_home[cell]
    route["merit"] = route["value"] + route["weight"] * _on_banking(raid, route) / delay
    return not (first or second)


@jitable
def _face(raid: Raid, route: Route, ghost: int, timer: int, notice: int) -> tuple[bool, int]:
    """Whether a ghost catches the raider, and its next cell."""
    tables, cell = raid.tables, route["cell"]
    if ghost == ABSENT or route["time"] <= max(timer, route["scared_until"]):
        return False, ghost
    gap = tables.distance[cell, ghost]
    return tables.abroad[cell] and gap <= 1, tables.chase[cell, ghost] if gap <= notice else ghost


@jitable
def _on_banking(raid: Raid, route: Route) -> float:
    return (1 - raid.options.bite) * route["load"] + _VICTORY * (route["carried"] >= raid.wanted)


@jitable
def _unload(route: Route, gain: float) -> None:
    route["value"] += route["weight"] * gain
    route["carried"] = route["load"] = 0


@jitable
def _eat(raid: Raid, route: Route) -> None:
    cell, time = route["cell"], route["time"]
    route["eaten"] |= raid.bit[cell]
    if raid.bit[cell] & CAPSULE_BITS:
        wasted = max(0, max(route["scared_until"], min(raid.scared[0], raid.scared[1])) - time)
        rescue = raid.rescue * (route["scared_until"] == 0)
        route["value"] += route["weight"] * (rescue - raid.options.capsule * (1 + wasted / 8))
        route["scared_until"] = time + SCARED_MOVES - 1
    elif route["carried"] < raid.wanted:
        share = max(0, 1 - raid.claim[cell] / route["weight"])
        gain = share * raid.prize[cell]
        route["value"] += route["weight"] * raid.options.bite * gain
        route["load"] += gain
        route["carried"] += share > 0.3


@jitable
def _final_worth(raid: Raid, route: Route) -> float:
    nearest = FAR
    for dot in raid.dots:
        if raid.claim[dot] == 0 and not raid.bit[dot] & route["eaten"]:
            nearest = min(nearest, raid.tables.distance[route["cell"], dot])
    return route["merit"] + route["weight"] * _OUTLOOK * raid.options.discount ** float(nearest)
