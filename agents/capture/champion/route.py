"""The best route through the food, with the ghosts giving chase in every determinization.

It is dynamic programming over time and place. Of the routes that reach a cell at a time only the best is
kept, so a plan costs at most cells × horizon nodes, and still tries every way round a ghost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import (
    CAPSULE_BITS,
    CAUGHT,
    EXIT_BITS,
    FAR,
    MAX_CAPSULES,
    TRAPPED,
    Reachability,
)
from model.arrays import Floats, Integers
from model.capture.maze import WALL, Board
from model.capture.rules import SCARED_MOVES
from model.capture.state import STOP
from model.compiled import jitable, kernel

MAX_DOTS = 63 - MAX_CAPSULES

_VICTORY = 10.0  # for banking the last dot that is needed
_OUTLOOK = 1.5  # for ending a route beside another dot

_ROUTE = np.dtype(
    [
        ("time", "i8"),
        ("cell", "i8"),
        ("parent", "i8"),  # the cell before
        ("eaten", "i8"),  # bits
        ("carried", "i8"),
        ("load", "f8"),  # the same, less what the teammate would have fetched anyway
        ("scared_until", "i8"),  # by a capsule on this route
        ("weight", "f8"),  # the discount on its last step
        ("alive", "f8"),  # the chance of getting this far
        ("value", "f8"),  # earned so far
        ("merit", "f8"),  # the same, with the load still to be banked
    ]
)
Route = Any  # one such record


class Raid(NamedTuple):
    """One turn's problem."""

    start: int
    carried: int
    wanted: int  # banking this many is a victory
    deadline: int  # moves left to do it in
    exits: int  # the bits of those that remain
    scared: tuple[int, int]  # each ghost's timer
    ghosts: Integers  # (2, determinizations) cells
    notice: tuple[int, int]  # how near we must be for each to give chase
    rescue: float  # what a capsule would do for the teammate
    dots: Integers
    bit: Integers  # (cells,) the item's bit, or 0
    prize: Floats  # (cells,) the worth of a dot there
    claim: Floats  # (cells,) the discount on the teammate's visit, or 0
    penalty: Floats  # (cells,) the cost of each visit; infinite where the raider must not go
    opening: Floats  # (cells,) a further cost if it is the first step


class Routes(NamedTuple):
    """Working space. Where an axis has two layers, even and odd times take turns in it."""

    best: NDArray[Any]  # (horizon + 1, cells)
    trial: NDArray[Any]  # (1,)
    reached: Integers  # (2, cells) a list of the cells that have a route
    ghosts: Integers  # (2, cells, determinizations, 2) where that route draws them
    alive: Floats  # (2, cells, determinizations) the chance of that determinization, and of surviving in it


def new_routes(cells: int, options: Options) -> Routes:
    return Routes(
        np.zeros((options.horizon + 1, cells), _ROUTE),
        np.zeros(1, _ROUTE),
        np.zeros((2, cells), np.int64),
        np.zeros((2, cells, options.worlds, 2), np.uint16),
        np.zeros((2, cells, options.worlds)),
    )


@kernel
def plan_route(
    board: Board, tables: Reachability, options: Options, raid: Raid, routes: Routes, path: Integers
) -> tuple[int, float]:
    """Write the best route's cells into `path`, from the start. Return its number of steps and its worth."""
    _begin(options, raid, routes)
    time, count = 0, 1
    while time < min(options.horizon, raid.deadline):
        found = _extend(board, tables, options, raid, routes, time, count)
        if found == 0:
            break
        time, count = time + 1, found
        for cell in routes.reached[time & 1, :count]:
            _move_ghosts(board, tables, options, raid, routes, routes.best[time, cell])
    best = -np.inf
    for cell in routes.reached[time & 1, :count]:
        worth = _final_worth(board, options, raid, routes.best[time, cell])
        if worth > best:
            best, path[time] = worth, cell
    for back in range(time, 0, -1):
        path[back - 1] = routes.best[back, path[back]]["parent"]
    return time, best


@jitable
def _begin(options: Options, raid: Raid, routes: Routes) -> None:
    root, determinizations = routes.best[0, raid.start], raid.ghosts.shape[1]
    root["cell"] = routes.reached[0, 0] = raid.start
    root["carried"] = root["load"] = raid.carried
    root["alive"], root["weight"] = 1, 1 / options.discount
    for sample in range(determinizations):
        routes.alive[0, raid.start, sample] = 1 / determinizations
        for row in range(2):
            routes.ghosts[0, raid.start, sample, row] = raid.ghosts[row, sample]


@jitable
def _extend(
    board: Board, tables: Reachability, options: Options, raid: Raid, routes: Routes, time: int, count: int
) -> int:
    """Lengthen the `count` routes of this time by a step. Return how many cells they reach."""
    layer, found = routes.best[time + 1], 0
    for cell in range(len(layer)):
        layer[cell]["time"] = 0
    for parent in routes.reached[time & 1, :count]:
        for action in range(STOP):
            cell = board.next_cell[parent, action]
            if cell == WALL or raid.penalty[cell] == np.inf:
                continue
            routes.trial[0] = routes.best[time, parent]
            _step(tables, options, raid, routes, routes.trial[0], cell)
            is_first = layer[cell]["time"] == 0
            if is_first:
                routes.reached[(time + 1) & 1, found] = cell
                found += 1
            if is_first or routes.trial[0]["merit"] > layer[cell]["merit"]:
                layer[cell] = routes.trial[0]
    return found


@jitable
def _step(
    tables: Reachability, options: Options, raid: Raid, routes: Routes, route: Route, cell: int
) -> None:
    route["parent"], route["cell"] = route["cell"], cell
    route["time"] += 1
    route["weight"] *= options.discount
    route["value"] -= route["weight"] * (raid.penalty[cell] + (route["time"] == 1) * raid.opening[cell])
    if tables.abroad[cell]:
        if raid.bit[cell] & ~route["eaten"]:
            _eat(options, raid, route)
        _face_ghosts(tables, options, raid, routes, route)
        if route["time"] + tables.to_home[cell] > raid.deadline:
            _unload(route, -options.bite * route["load"])
    else:
        _unload(route, _on_banking(options, raid, route))
    delay = 1 + 1.5 * (1 - options.discount) * tables.to_home[cell]
    route["merit"] = route["value"] + _expected(route, _on_banking(options, raid, route) / delay)


@jitable
def _expected(route: Route, gain: float) -> float:
    return route["weight"] * route["alive"] * gain


@jitable
def _on_banking(options: Options, raid: Raid, route: Route) -> float:
    return (1 - options.bite) * route["load"] + _VICTORY * (route["carried"] >= raid.wanted)


@jitable
def _unload(route: Route, gain: float) -> None:
    route["value"] += _expected(route, gain)
    route["carried"] = route["load"] = 0


@jitable
def _eat(options: Options, raid: Raid, route: Route) -> None:
    cell, time = route["cell"], route["time"]
    route["eaten"] |= raid.bit[cell]
    if raid.bit[cell] & CAPSULE_BITS:
        wasted = max(0, max(route["scared_until"], min(raid.scared)) - time)
        rescue = raid.rescue * (route["scared_until"] == 0)
        route["value"] += _expected(route, rescue - options.capsule * (1 + wasted / 8))
        route["scared_until"] = time + SCARED_MOVES - 1
    elif route["carried"] < raid.wanted:
        share = max(0, 1 - raid.claim[cell] / route["weight"])
        gain = share * raid.prize[cell]
        route["value"] += _expected(route, options.bite * gain)
        route["load"] += gain
        route["carried"] += share > 0.3


@jitable
def _face_ghosts(tables: Reachability, options: Options, raid: Raid, routes: Routes, route: Route) -> None:
    layer, harms, lost = (route["time"] - 1) & 1, _harms(tables, raid, route), 0.0
    for sample in range(raid.ghosts.shape[1]):
        risk = _risk(options, raid, route, _blocked(tables, routes, route, sample, harms))
        lost += routes.alive[layer, route["parent"], sample] * risk
    route["value"] -= route["weight"] * lost * (options.life + options.bite * route["load"])
    route["alive"] -= lost


@jitable
def _move_ghosts(
    board: Board, tables: Reachability, options: Options, raid: Raid, routes: Routes, route: Route
) -> None:
    """Bring each determinization up to date. Only the routes that are kept are worth the trouble."""
    layer, cell, parent, harms = (
        route["time"] & 1,
        route["cell"],
        route["parent"],
        _harms(tables, raid, route),
    )
    for sample in range(raid.ghosts.shape[1]):
        risk = _risk(options, raid, route, _blocked(tables, routes, route, sample, harms))
        routes.alive[layer, cell, sample] = routes.alive[1 - layer, parent, sample] * (1 - risk)
        for row in range(2):
            ghost = routes.ghosts[1 - layer, parent, sample, row]
            hunts = options.chase and harms[row] & CAUGHT and ghost < len(raid.penalty)
            moves = hunts and board.distance[cell, ghost] <= raid.notice[row]
            routes.ghosts[layer, cell, sample, row] = tables.chase[cell, ghost] if moves else ghost


@jitable
def _harms(tables: Reachability, raid: Raid, route: Route) -> tuple[int, int]:
    return _harm(tables, route, raid.scared[0]), _harm(tables, route, raid.scared[1])


@jitable
def _harm(tables: Reachability, route: Route, timer: int) -> int:
    """The bits of `blocked` that count for a ghost: those races that will outlast its fright."""
    left, cell = max(timer, route["scared_until"]) - route["time"], route["cell"]
    return (
        CAUGHT * (left < 0)
        | TRAPPED * (left <= tables.depth[cell])
        | EXIT_BITS * (left < tables.to_home[cell])
    )


@jitable
def _blocked(tables: Reachability, routes: Routes, route: Route, sample: int, harms: tuple[int, int]) -> int:
    ghosts, cell = routes.ghosts[(route["time"] - 1) & 1, route["parent"], sample], route["cell"]
    return tables.blocked[cell, ghosts[0]] & harms[0] | tables.blocked[cell, ghosts[1]] & harms[1]


@jitable
def _risk(options: Options, raid: Raid, route: Route, blocked: int) -> float:
    if blocked & CAUGHT:
        return 1.0
    if blocked == 0 or raid.exits & ~blocked & ~(route["eaten"] & CAPSULE_BITS):
        return 0.0
    return options.trapped if blocked & TRAPPED else options.cut_off


@jitable
def _final_worth(board: Board, options: Options, raid: Raid, route: Route) -> float:
    nearest = FAR
    for dot in raid.dots:
        if raid.claim[dot] == 0 and not raid.bit[dot] & route["eaten"]:
            nearest = min(nearest, board.distance[route["cell"], dot])
    return route["merit"] + _expected(route, _OUTLOOK * options.discount**nearest)
