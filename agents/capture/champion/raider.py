"""Attack: pose each turn's problem to the route planner, and remember what both agents mean to eat."""

import numpy as np

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import FAR, MAX_CAPSULES, Reachability
from agents.capture.champion.route import MAX_DOTS, Raid, new_routes, plan_route
from agents.capture.champion.turn import Turn
from model.arrays import Floats, Integers

_MEMORY = 0.97  # what is left of a visit after a move
_PACING = 3  # recent visits to a cell, from which the raider is going to and fro
_HINTERLAND = 10  # a route goes no deeper than this into its own half


class Raider:
    def __init__(self, away: Reachability, home: Reachability, options: Options) -> None:
        cells = len(away.abroad)
        self._away, self._home, self._options = away, home, options
        self._routes = new_routes(cells, options.horizon)
        self._prize = 1 + options.deep * (away.to_home - 8)
        self._visits, self._claims = np.zeros((2, cells)), np.zeros((2, cells))

    def plan(self, turn: Turn, *, homeward: bool = False, guide: Integers | None = None) -> tuple[int, float]:
        """The next cell and the route's worth. It follows `guide` downhill unless that costs dearly."""
        me, options = turn.me, self._options
        dots = turn.dots(self._away)
        dots = dots[turn.board.distance[me.cell, dots].argsort(kind="stable")[:MAX_DOTS]]
        bit, exits = self._bits(turn, dots)
        carried = me.carrying + homeward
        raid = Raid(
            self._away,
            options,
            self._routes,
            start=me.cell,
            carried=carried,
            wanted=carried if homeward else max(1, me.carrying + turn.needed),
            deadline=turn.moves_left,
            exits=exits,
            scared=(turn.opponents[0].scared, turn.opponents[1].scared),
            ghosts=(self._ghost(turn, 0), self._ghost(turn, 1)),
            notice=(self._notice(turn, 0), self._notice(turn, 1)),
            rescue=self._rescue(turn, exits),
            dots=dots,
            bit=bit,
            prize=self._prize,
            claim=self._claims[turn.mate.row],
            penalty=self._penalty(turn),
            opening=self._opening(turn, guide),
        )
        steps, worth = plan_route(raid)
        self.withdraw(me.row)
        backwards = np.arange(steps, 0, -1)  # so that a cell's first visit is written last
        self._claims[me.row, self._routes.path[backwards]] = options.trust * options.discount ** (
            backwards - 2
        )
        return int(self._routes.path[min(steps, 1)]), worth

    def withdraw(self, row: int) -> None:
        """Leave this agent's dots to its teammate."""
        self._claims[row] = 0

    def _bits(self, turn: Turn, dots: Integers) -> tuple[Integers, int]:
        """Each item's bit, and the bits of the exits that remain."""
        capsules, bit = turn.capsules(self._away), np.zeros(len(turn.items), np.int64)
        bit[self._away.capsules[capsules]] = 1 << capsules
        bit[dots] = 1 << np.arange(MAX_CAPSULES, MAX_CAPSULES + len(dots))
        doors = (1 << len(self._away.doors)) - 1
        return bit, doors << MAX_CAPSULES | sum(1 << capsule for capsule in capsules.tolist())

    def _ghost(self, turn: Turn, row: int) -> int:
        """An invader counts only if it could step home and meet us there."""
        it = turn.opponents[row]
        is_absent = it.pacman and (self._home.to_home[it.cell] > 2 or turn.gap(turn.me, it) > 5)
        return len(turn.items) if is_absent else it.cell

    def _notice(self, turn: Turn, row: int) -> int:
        """A ghost that is busy with the teammate turns on us only if we come as near."""
        if not self._options.chase:
            return 0
        mine, mates = (turn.gap(agent, turn.opponents[row]) for agent in (turn.me, turn.mate))
        is_busy = mates <= self._options.decoy and (mates, turn.mate.row) < (mine, turn.me.row)
        return mates if is_busy else FAR

    def _rescue(self, turn: Turn, exits: int) -> float:
        mate, blocked = turn.mate, 0
        for ghost in turn.opponents:
            if ghost.seen and not (ghost.pacman or ghost.scared):
                blocked |= int(self._away.blocked[mate.cell, ghost.cell])
        return 0.0 if exits & ~blocked else self._options.rescue * mate.carrying

    def _penalty(self, turn: Turn) -> Floats:
        """Cells grow dearer with each visit, which ends a dance with a ghost at the border."""
        visits, inland = self._visits[turn.me.row], self._home.to_home
        visits *= _MEMORY
        visits[turn.me.cell] += 1
        penalty = self._options.boredom * np.maximum(visits - 1, 0)
        penalty += self._options.crowding * (turn.board.distance[turn.mate.cell] <= 3) * turn.me.row
        penalty[inland > max(inland[turn.me.cell] + 2, _HINTERLAND)] = np.inf
        return penalty

    def _opening(self, turn: Turn, guide: Integers | None) -> Floats:
        """What the first step is worth for reasons that the route planner does not model."""
        me, distance = turn.me, turn.board.distance
        cost = self._options.restless * np.maximum(self._visits[me.row] - _PACING, 0)
        if guide is not None:
            cost -= 9 * (guide < guide[me.cell])
        for opponent in turn.opponents:
            if not opponent.seen:
                continue
            if opponent.pacman and me.scared:
                cost[(distance[opponent.cell] <= 1) & self._home.abroad] += 12
            elif opponent.pacman:
                cost[opponent.cell] -= 12
            elif opponent.scared:  # eaten, it may be back sooner than it would have recovered
                cost[opponent.cell] += 0.1 * (opponent.scared - min(distance[me.cell, opponent.start], FAR))
        return cost
