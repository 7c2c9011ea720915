"""Attack: pose each turn's problem to the route planner, and remember what both agents mean to eat."""

import numpy as np

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import FAR, MAX_CAPSULES, Reachability
from agents.capture.champion.route import ABSENT, MAX_DOTS, Raid, new_routes, plan_route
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

    def plan(self, turn: Turn, wanted: int, guide: Integers | None = None) -> tuple[int, float]:
        """The next cell and the route's worth. It follows `guide` downhill unless that costs dearly."""
        return self._route(turn, turn.me.carrying, wanted, self._penalty(turn), guide)

    def plan_from(self, turn: Turn, wanted: int, post: int) -> tuple[int, float]:
        """Go to a post at the border, and raid from there alone, loitering abroad to keep a ghost busy."""
        me, to_post = turn.me, turn.board.distance[post]
        guide = to_post if not me.pacman and to_post[me.cell] > 1 else None
        if me.carrying:
            return self.plan(turn, wanted, guide)
        self._visits[me.row] = 0
        at_home = np.where(to_post > to_post[me.cell] + 1, np.inf, 0.0)
        return self._route(turn, 0, wanted, np.where(self._away.abroad, -self._options.bait, at_home), guide)

    def retreat(self, turn: Turn) -> int:
        """The next cell on the way home, which a pretended dot makes worth reaching."""
        load = turn.me.carrying + 1
        return self._route(turn, load, load, self._penalty(turn), None)[0]

    def _route(
        self, turn: Turn, carried: int, wanted: int, penalty: Floats, guide: Integers | None
    ) -> tuple[int, float]:
        me, options = turn.me, self._options
        dots = turn.dots(self._away)
        dots = dots[turn.board.distance[me.cell, dots].argsort(kind="stable")[:MAX_DOTS]]
        raid = Raid(
            self._away,
            options,
            self._routes,
            start=me.cell,
            carried=carried,
            wanted=wanted,
            deadline=turn.moves_left,
            scared=(turn.opponents[0].scared, turn.opponents[1].scared),
            ghosts=(self._ghost(turn, 0), self._ghost(turn, 1)),
            notice=(self._notice(turn, 0), self._notice(turn, 1)),
            rescue=self._rescue(turn),
            dots=dots,
            bit=self._bits(turn, dots),
            prize=self._prize,
            claim=self._claims[turn.mate.row],
            penalty=penalty,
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

    def _bits(self, turn: Turn, dots: Integers) -> Integers:
        """Each item's bit, by its cell."""
        capsules, bit = turn.capsules(self._away), np.zeros(len(turn.items), np.int64)
        bit[self._away.capsules[capsules]] = 1 << capsules
        bit[dots] = 1 << np.arange(MAX_CAPSULES, MAX_CAPSULES + len(dots))
        return bit

    def _ghost(self, turn: Turn, row: int) -> int:
        """An invader counts only if it could step home and meet us there."""
        it = turn.opponents[row]
        is_absent = it.pacman and (self._home.to_home[it.cell] > 2 or turn.gap(turn.me, it) > 5)
        return ABSENT if is_absent else it.cell

    def _notice(self, turn: Turn, row: int) -> int:
        """A ghost that is busy with the teammate turns on us only if we come as near."""
        if not self._options.chase:
            return 0
        mine, mates = (turn.gap(agent, turn.opponents[row]) for agent in (turn.me, turn.mate))
        is_busy = mates <= self._options.decoy and (mates, turn.mate.row) < (mine, turn.me.row)
        return mates if is_busy else FAR

    def _rescue(self, turn: Turn) -> float:
        """What a capsule is worth to a teammate that the ghosts would beat to every exit."""
        doors, capsules = (1 << len(self._away.doors)) - 1, turn.capsules(self._away).tolist()
        exits = doors << MAX_CAPSULES | sum(1 << capsule for capsule in capsules)
        for ghost in turn.opponents:
            if ghost.seen and not (ghost.pacman or ghost.scared):
                exits &= ~int(self._away.blocked[turn.mate.cell, ghost.cell])
        return 0.0 if exits else self._options.rescue * turn.mate.carrying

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
