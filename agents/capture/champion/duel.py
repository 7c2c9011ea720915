"""A guard against one raider: a short game-tree search, scored by the races that the raider would win."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import Reachability
from agents.planning.game_tree import ADVERSARIAL, GameTree, game_tree_search
from model.arrays import Floats, Integers
from model.capture.maze import WALL
from model.capture.state import STOP
from model.compiled import jitable, kernel
from model.compiled.records import Record

_SPAN = 128  # the longest race that is told from a longer one
_GUARD, _RAIDER = range(2)


@dataclass(frozen=True, eq=False)
class Curves(Record):
    lateness: Floats  # (2 * _SPAN,) the harm in arriving so many steps after the raider, from -_SPAN on
    nearness: Floats  # (_SPAN,) the weight of a race that is so many steps long


def new_curves(options: Options) -> Curves:
    return Curves(
        np.logaddexp(0, np.arange(-_SPAN, _SPAN) / options.softness),
        np.power(0.93, np.arange(_SPAN, dtype=float)),
    )


@dataclass(frozen=True, eq=False)
class Duel(Record):
    tables: Reachability  # of the guard's own half
    options: Options
    dots: Integers
    capsules: Integers
    carried: int  # by the raider
    scared: int  # the guard's timer
    cover: Integers  # (cells,) how soon the other guard can be there
    curves: Curves
    line: Integers  # (plies, 2) the guard's cell and the raider's; the raider moves first


@jitable
def _mover(duel: Duel, ply: int) -> int:
    return _GUARD if ply & 1 else _RAIDER


@jitable
def _moves(duel: Duel, ply: int, out: Integers) -> int:
    if duel.line[ply, _GUARD] == duel.line[ply, _RAIDER]:
        return 0
    count, mover = 0, _mover(duel, ply)
    for action in range(STOP + 1):
        cell = duel.tables.next_cell[duel.line[ply, mover], action]
        if cell != WALL and (mover == _RAIDER or duel.tables.abroad[cell]):
            out[count] = cell
            count += 1
    return count


@jitable
def _play(duel: Duel, ply: int, cell: int) -> tuple[float, float]:
    mover = _mover(duel, ply)
    duel.line[ply + 1, mover], duel.line[ply + 1, 1 - mover] = cell, duel.line[ply, 1 - mover]
    return 0.0, 0.0


@jitable
def _evaluate(duel: Duel, ply: int) -> tuple[float, float]:
    guard, raider = duel.line[ply, _GUARD], duel.line[ply, _RAIDER]
    if guard != raider:
        return 0.0, _threat(duel, guard, raider)
    eaten = duel.scared > ply // 2 or (ply & 1 and _is_capsule(duel, raider))
    return (-1000.0 if eaten else 2 * _bounty(duel) - ply), 0.0


@jitable
def _is_capsule(duel: Duel, cell: int) -> bool:
    found = False
    for capsule in duel.capsules:
        found |= capsule == cell
    return found


@jitable
def _bounty(duel: Duel) -> float:
    return duel.options.kill + duel.options.escape * duel.carried


@kernel
def _threat(duel: Duel, guard: int, raider: int) -> float:
    tables, options, distance = duel.tables, duel.options, duel.tables.distance[raider]
    threat, breach = 0.0, False
    for dot in duel.dots:  # the raider must get out of the dot's dead end, too
        threat += _race(duel, guard, raider, tables.mouth[dot], distance[dot] + tables.depth[dot])
    for capsule in duel.capsules:  # a dead heat is lost, since the capsule is eaten first
        threat += options.capsule_threat * _race(duel, guard, raider, capsule, max(distance[capsule] - 1, 0))
        breach |= distance[capsule] <= _arrival(duel, guard, capsule)
    threat += options.breach * breach
    apart = tables.patrol[raider, guard]
    if not tables.abroad[raider]:
        return threat + 0.02 * apart
    threat += options.territory * _territory(duel, guard, raider)
    if not breach and _arrival(duel, guard, tables.mouth[raider]) <= tables.depth[raider]:
        threat -= _bounty(duel) * (1 - 0.05 * min(apart, 15))
    return threat + options.pressure * apart + options.escape * duel.carried * _escape(duel, guard, raider)


@jitable
def _territory(duel: Duel, guard: int, raider: int) -> int:
    """The cells that the raider can reach before either guard. To shrink them is to close a pincer."""
    distance, patrol, count = duel.tables.distance[raider], duel.tables.patrol[guard], 0
    for cell in range(len(distance)):
        count += duel.tables.abroad[cell] & (distance[cell] < min(patrol[cell], duel.cover[cell]))
    return count


@jitable
def _escape(duel: Duel, guard: int, raider: int) -> float:
    """How freely the raider can leave: by its best door if it is clever, by its nearest if it is not."""
    distance, best, nearest = duel.tables.distance[raider], 0.0, 0.0
    for door in duel.tables.doors:
        lateness = _lateness(duel, guard, raider, door, distance[door])
        best = max(best, lateness)
        if distance[door] < duel.tables.to_home[raider]:
            nearest = max(nearest, lateness)
    return best / (1 + best / 2) + nearest / 2


@jitable
def _arrival(duel: Duel, guard: int, cell: int) -> int:
    return min(max(duel.tables.patrol[guard, cell], duel.scared), duel.cover[cell])


@jitable
def _lateness(duel: Duel, guard: int, raider: int, cell: int, steps: int) -> float:
    arrival = _arrival(duel, guard, cell)
    lateness = duel.curves.lateness[_SPAN + max(-_SPAN, min(arrival - steps, _SPAN - 1))]
    patrol, cover = duel.tables.patrol[guard], duel.cover
    by_a_guard = min(patrol[raider] + patrol[cell], cover[raider] + cover[cell])
    in_the_way = by_a_guard <= duel.tables.distance[raider, cell]
    return lateness * duel.options.in_line if in_the_way and not duel.scared else lateness


@jitable
def _race(duel: Duel, guard: int, raider: int, cell: int, steps: int) -> float:
    return duel.curves.nearness[min(steps, _SPAN - 1)] * _lateness(duel, guard, raider, cell, steps)


_search = game_tree_search(_mover, _moves, _play, _evaluate)


@kernel
def weigh_steps(duel: Duel, tree: GameTree, start: int, raider: int, depth: int, values: Floats) -> None:
    """Write into `values` how the duel goes after each of the guard's actions."""
    for action in range(STOP + 1):
        cell: Any = np.int64(duel.tables.next_cell[start, action])  # so that `_threat` compiles once
        values[action] = -np.inf
        if cell != WALL and duel.tables.abroad[cell]:
            duel.line[0, _GUARD], duel.line[0, _RAIDER] = cell, raider
            value = _search(duel, tree, ADVERSARIAL, depth, 1 << 30).value
            # Of two steps that lead to the same place, take the one that is better meanwhile.
            values[action] = value - 0.1 * _threat(duel, cell, raider)
