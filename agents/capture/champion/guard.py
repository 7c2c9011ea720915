"""Defence: take the step that leaves the least threat after each opponent's best reply.

An opponent's threat is scored by the races that it would win: to each dot, to each capsule, and back home.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.capture.champion.reachability import FAR, Reachability
from agents.capture.champion.turn import Turn
from model.capture.maze import WALL
from model.capture.state import ACTIONS, STOP
from model.compiled import jitable, kernel
from model.compiled.records import Record
from model.support.arrays import Floats, Integers

_DEFENDER_WEIGHT = 0.2  # of an opponent that seems to be a defender
_MARKED_WEIGHT = 0.3  # of one that the teammate is marking

# What adds to a threat. A race for a dot counts 1.
_CAPSULE_RACE = 10.0
_CAPSULE_LOST = 14.0  # for being late at any capsule
_LOAD = 2.5  # for each dot that the raider carries
_STEP_APART = 1.5  # for each step between the guard and an invader
_TERRITORY = 0.15  # for each cell that an invader would reach first
_IN_THE_WAY = 0.2  # what is left of a lost race, with a guard standing in the way
_KILL = 10.0
_DEATH = 1000.0

_SPAN = 128  # the longest race that is told from a longer one
_SOFTNESS = 1.5  # steps over which a race goes from won to lost
_LATENESS = np.logaddexp(0, np.arange(-_SPAN, _SPAN) / _SOFTNESS)  # by steps late, from −_SPAN on
_NEARNESS = np.power(0.93, np.arange(_SPAN, dtype=float))  # a race's weight, by its length


@dataclass(frozen=True, eq=False)
class _Duel(Record):
    """The guard against one opponent, the raider."""

    tables: Reachability  # of the guard's own half
    dots: Integers
    capsules: Integers
    carried: int  # by the raider
    scared: int  # the guard's timer
    cover: Integers  # (cells,) how soon the other guard can be there


class Guard:
    def __init__(self, home: Reachability) -> None:
        self._home = home
        self._no_cover = np.full(len(home.abroad), FAR, np.int16)

    def action(self, turn: Turn, attackers: list[bool], helped: bool) -> int:
        """`attackers` says which opponents are, and `helped` whether the teammate is on guard too."""
        home = self._home
        dots = turn.dots(home)
        capsules = home.capsules[turn.capsules(home)]
        weights = [1.0 if attacks else _DEFENDER_WEIGHT for attacks in attackers]
        cover = np.maximum(home.patrol[turn.mate.cell], turn.mate.scared) if helped else self._no_cover
        covers = [cover, cover]
        if helped and all(attackers):
            mine = _opponent_to_mark(turn)
            weights[1 - mine] = _MARKED_WEIGHT
            covers[mine] = self._no_cover
        total = np.zeros(len(ACTIONS))
        values = np.empty(len(ACTIONS))
        for opponent, weight, cover in zip(turn.opponents, weights, covers, strict=True):
            duel = _Duel(home, dots, capsules, opponent.carrying, turn.me.scared, cover)
            _action_values(duel, turn.me.cell, opponent.cell, values)
            total += weight * values
        return int(total.argmax())


def _opponent_to_mark(turn: Turn) -> int:
    """The one that falls to the mover, when each guard takes one."""
    own = turn.opponents[turn.me.row]
    other = turn.opponents[turn.mate.row]
    straight = turn.gap(turn.me, own) ** 2 + turn.gap(turn.mate, other) ** 2
    crossed = turn.gap(turn.me, other) ** 2 + turn.gap(turn.mate, own) ** 2
    return turn.me.row if straight <= crossed else turn.mate.row


@kernel
def _action_values(duel: _Duel, start: int, raider: int, values: Floats) -> None:
    """Write into `values` how the duel stands after each of the guard's actions. It keeps to its half."""
    for action in range(STOP + 1):
        guard: Any = np.int64(duel.tables.next_cell[start, action])  # so that `_threat` compiles once
        values[action] = -np.inf
        if guard != WALL and duel.tables.abroad[guard]:
            # Of two steps that end alike, take the one that is better meanwhile.
            values[action] = _after_best_reply(duel, guard, raider) - 0.1 * _threat(duel, guard, raider)


@jitable
def _after_best_reply(duel: _Duel, guard: int, raider: int) -> float:
    if guard == raider:
        return -_DEATH if duel.scared else 2 * _bounty(duel)
    worst = np.inf
    for action in range(STOP + 1):
        reply: Any = np.int64(duel.tables.next_cell[raider, action])
        if reply == guard:
            is_eaten = duel.scared > 0
            for capsule in duel.capsules:
                is_eaten |= capsule == guard
            worst = min(worst, -_DEATH if is_eaten else 2 * _bounty(duel) - 1)
        elif reply != WALL:
            worst = min(worst, -_threat(duel, guard, reply))
    return worst


@jitable
def _bounty(duel: _Duel) -> float:
    return _KILL + _LOAD * duel.carried


@kernel
def _threat(duel: _Duel, guard: int, raider: int) -> float:
    tables = duel.tables
    distance = tables.distance[raider]
    threat = 0.0
    for dot in duel.dots:  # the raider must get out of the dot's dead end, too
        threat += _race(duel, guard, raider, tables.mouth[dot], distance[dot] + tables.depth[dot])
    capsule_lost = False
    for capsule in duel.capsules:  # a dead heat is lost, since the capsule is eaten first
        threat += _CAPSULE_RACE * _race(duel, guard, raider, capsule, max(distance[capsule] - 1, 0))
        capsule_lost |= distance[capsule] <= _arrival(duel, guard, capsule)
    threat += _CAPSULE_LOST * capsule_lost
    apart = tables.patrol[raider, guard]
    if not tables.abroad[raider]:
        return threat + 0.02 * apart
    threat += _TERRITORY * _territory(duel, guard, raider)
    is_trapped = _arrival(duel, guard, tables.mouth[raider]) <= tables.depth[raider]
    if is_trapped and not capsule_lost:
        threat -= _bounty(duel) * (1 - 0.05 * min(apart, 15))
    return threat + _STEP_APART * apart + _LOAD * duel.carried * _escape(duel, guard, raider)


@jitable
def _territory(duel: _Duel, guard: int, raider: int) -> int:
    """The cells that the raider can reach before either guard. To shrink them is to close a pincer."""
    distance = duel.tables.distance[raider]
    patrol = duel.tables.patrol[guard]
    count = 0
    for cell in range(len(distance)):
        count += duel.tables.abroad[cell] & (distance[cell] < min(patrol[cell], duel.cover[cell]))
    return count


@jitable
def _escape(duel: _Duel, guard: int, raider: int) -> float:
    """How freely the raider can leave: by its best door if it is clever, by its nearest if it is not."""
    distance = duel.tables.distance[raider]
    best = nearest = 0.0
    for door in duel.tables.doors:
        lateness = _lateness(duel, guard, raider, door, distance[door])
        best = max(best, lateness)
        if distance[door] < duel.tables.to_home[raider]:
            nearest = max(nearest, lateness)
    return best / (1 + best / 2) + nearest / 2


@jitable
def _arrival(duel: _Duel, guard: int, cell: int) -> int:
    """The moves until either guard can be on the cell, and not scared."""
    return min(max(duel.tables.patrol[guard, cell], duel.scared), duel.cover[cell])


@jitable
def _lateness(duel: _Duel, guard: int, raider: int, cell: int, steps: int) -> float:
    """The harm in getting to a cell after the raider, which needs so many steps."""
    late = _arrival(duel, guard, cell) - steps
    lateness = _LATENESS[_SPAN + max(-_SPAN, min(late, _SPAN - 1))]
    patrol = duel.tables.patrol[guard]
    past_a_guard = min(patrol[raider] + patrol[cell], duel.cover[raider] + duel.cover[cell])
    in_the_way = past_a_guard <= duel.tables.distance[raider, cell]
    return lateness * _IN_THE_WAY if in_the_way and not duel.scared else lateness


@jitable
def _race(duel: _Duel, guard: int, raider: int, cell: int, steps: int) -> float:
    return _NEARNESS[min(steps, _SPAN - 1)] * _lateness(duel, guard, raider, cell, steps)
