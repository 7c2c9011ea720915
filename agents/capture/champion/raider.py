"""Attack: pose each turn's problem to the route planner, and remember what both agents mean to eat."""

import numpy as np

from agents.capture.champion.reachability import FAR, MAX_CAPSULES, Reachability
from agents.capture.champion.route import ABSENT, DISCOUNT, MAX_DOTS, Raid, new_routes, plan_route
from agents.capture.champion.turn import Turn
from model.core.random import Stream, below
from model.support.arrays import Floats, Integers

_DEPTH_BONUS = 0.02  # added to a dot's worth for each step from home
_CLAIM = 0.9  # the chance that the teammate will eat what it plans to
_BUSY = 6  # steps; a ghost this near the teammate is busy with it
_HINTERLAND = 10  # steps; a route goes no deeper into its own half

# Costs of a step.
_REVISIT = 0.02  # for each recent visit to its cell
_PACING = 0.2  # the same, for the next step alone, once the raider goes to and fro
_CROWDING = 0.02  # for lying near the teammate
_LOITERING = -0.03  # abroad, in a fork, since it keeps a ghost busy
_TOWARD_GOAL = -9.0
_KILL = 12.0  # of an invader, or of the raider by one

_VISIT_DECAY = 0.97  # what is left of a visit after a move
_PACING_VISITS = 3  # recent ones to a cell, from which the raider is going to and fro

# A fork.
_AT_THE_BORDER = 5  # steps from it
_FAR_ENOUGH = 16  # steps between two doors, beyond which a fork is no harder to hold
_SPELL = 16  # moves for which both raiders make for one door


class Raider:
    def __init__(self, away: Reachability, home: Reachability, horizon: int) -> None:
        cells = len(away.abroad)
        self._away = away
        self._home = home
        self._routes = new_routes(cells, horizon)
        self._prize = 1 + _DEPTH_BONUS * (away.to_home - 8)
        self._visits = np.zeros((2, cells))
        self._claims = np.zeros((2, cells))

    def plan(self, turn: Turn, wanted: int, to_goal: Integers | None = None) -> tuple[int, float]:
        """The next cell and the route's worth. It goes down `to_goal` unless that costs dearly."""
        return self._route(turn, turn.me.carrying, wanted, self._penalty(turn), to_goal)

    def plan_from(self, turn: Turn, wanted: int, post: int) -> tuple[int, float]:
        """Go to a post at the border, and raid from there alone, loitering abroad to keep a ghost busy."""
        me = turn.me
        to_post = turn.board.distance[post]
        to_goal = to_post if not me.pacman and to_post[me.cell] > 1 else None
        if me.carrying:
            return self.plan(turn, wanted, to_goal)
        self._visits[me.row] = 0
        at_home = np.where(to_post > to_post[me.cell] + 1, np.inf, 0.0)
        return self._route(turn, 0, wanted, np.where(self._away.abroad, _LOITERING, at_home), to_goal)

    def retreat(self, turn: Turn) -> int:
        """The next cell on the way home, which a pretended dot makes worth reaching."""
        load = turn.me.carrying + 1
        cell, _ = self._route(turn, load, load, self._penalty(turn), None)
        return cell

    def withdraw(self, row: int) -> None:
        """Leave this agent's dots to its teammate."""
        self._claims[row] = 0

    def _route(
        self, turn: Turn, carried: int, wanted: int, penalty: Floats, to_goal: Integers | None
    ) -> tuple[int, float]:
        me = turn.me
        dots = turn.dots(self._away)
        dots = dots[turn.board.distance[me.cell, dots].argsort(kind="stable")[:MAX_DOTS]]
        raid = Raid(
            self._away,
            self._routes,
            start=me.cell,
            carried=carried,
            wanted=wanted,
            deadline=turn.moves_left,
            scared=(turn.opponents[0].scared, turn.opponents[1].scared),
            ghosts=(self._ghost(turn, 0), self._ghost(turn, 1)),
            chase_range=(self._chase_range(turn, 0), self._chase_range(turn, 1)),
            rescue=self._rescue(turn),
            dots=dots,
            bit=self._bits(turn, dots),
            prize=self._prize,
            claim=self._claims[turn.mate.row],
            penalty=penalty,
            first_step=self._first_step_cost(turn, to_goal),
        )
        steps, worth = plan_route(raid)
        self.withdraw(me.row)
        times = np.arange(steps, 0, -1)  # backwards, so that a cell's first visit is written last
        self._claims[me.row, self._routes.path[times]] = _CLAIM * DISCOUNT ** (times - 2)
        return int(self._routes.path[min(steps, 1)]), worth

    def _bits(self, turn: Turn, dots: Integers) -> Integers:
        """Each item's bit, by its cell."""
        capsules = turn.capsules(self._away)
        bit = np.zeros(len(turn.items), np.int64)
        bit[self._away.capsules[capsules]] = 1 << capsules
        bit[dots] = 1 << np.arange(MAX_CAPSULES, MAX_CAPSULES + len(dots))
        return bit

    def _ghost(self, turn: Turn, row: int) -> int:
        """An invader counts only if it could step home and meet us there."""
        opponent = turn.opponents[row]
        is_far = self._home.to_home[opponent.cell] > 2 or turn.gap(turn.me, opponent) > 5
        return ABSENT if opponent.pacman and is_far else opponent.cell

    def _chase_range(self, turn: Turn, row: int) -> int:
        """A ghost that is busy with the teammate turns on us only if we come as near."""
        to_me = turn.gap(turn.me, turn.opponents[row])
        to_mate = turn.gap(turn.mate, turn.opponents[row])
        is_busy = to_mate <= _BUSY and (to_mate, turn.mate.row) < (to_me, turn.me.row)
        return to_mate if is_busy else FAR

    def _rescue(self, turn: Turn) -> float:
        """What a capsule is worth to a teammate that the ghosts would beat to every exit."""
        doors = (1 << len(self._away.doors)) - 1
        capsules = sum(1 << capsule for capsule in turn.capsules(self._away).tolist())
        exits = doors << MAX_CAPSULES | capsules
        for ghost in turn.opponents:
            if ghost.seen and not (ghost.pacman or ghost.scared):
                exits &= ~int(self._away.blocked[turn.mate.cell, ghost.cell])
        return 0.0 if exits else float(turn.mate.carrying)

    def _penalty(self, turn: Turn) -> Floats:
        """Cells grow dearer with each visit, which ends a dance with a ghost at the border."""
        visits = self._visits[turn.me.row]
        visits *= _VISIT_DECAY
        visits[turn.me.cell] += 1
        penalty = _REVISIT * np.maximum(visits - 1, 0)
        if turn.me.row == 1:  # only one of the two gives way
            penalty += _CROWDING * (turn.board.distance[turn.mate.cell] <= 3)
        inland = self._home.to_home
        penalty[inland > max(inland[turn.me.cell] + 2, _HINTERLAND)] = np.inf
        return penalty

    def _first_step_cost(self, turn: Turn, to_goal: Integers | None) -> Floats:
        """By cell: for reasons that the route planner does not model."""
        me = turn.me
        distance = turn.board.distance
        cost = _PACING * np.maximum(self._visits[me.row] - _PACING_VISITS, 0)
        if to_goal is not None:
            cost += _TOWARD_GOAL * (to_goal < to_goal[me.cell])
        for opponent in turn.opponents:
            if not opponent.seen:
                continue
            if opponent.pacman and me.scared:
                cost[(distance[opponent.cell] <= 1) & self._home.abroad] += _KILL
            elif opponent.pacman:
                cost[opponent.cell] -= _KILL
            elif opponent.scared:  # eaten, it may be back sooner than it would have recovered
                cost[opponent.cell] += 0.1 * (opponent.scared - min(distance[me.cell, opponent.start], FAR))
        return cost


class Fork:
    """Two raiders come in by doors so far apart that one ghost cannot hold both."""

    def __init__(self, away: Reachability, home: Reachability, stream: Stream) -> None:
        self._away = away
        self._posts = home.doors
        self._stream = stream
        self._spell = 0
        self._feint = 0  # the post that both make for

    def post(self, turn: Turn) -> int | None:
        """The cell on our side of the mover's door."""
        away = self._away
        posts = self._posts
        dots = turn.dots(away)
        if len(posts) < 2 or not len(dots):
            return None
        if self._is_feinting(turn):
            return int(posts[self._feint])
        doors = away.doors[away.distance[np.ix_(posts, away.doors)].argmin(axis=1)]
        to_dot = away.patrol[np.ix_(doors, dots)].min(axis=1)
        first, second = (to_dot + away.distance[agent.cell, posts] for agent in sorted([turn.me, turn.mate]))
        apart = np.minimum(away.patrol[np.ix_(doors, doors)], _FAR_ENOUGH)
        worth = 2.0 * apart - first[:, None] - second  # by the first agent's door and the second's
        np.fill_diagonal(worth, -np.inf)
        pair = np.unravel_index(worth.argmax(), worth.shape)
        return int(posts[pair[turn.me.row]])

    def _is_feinting(self, turn: Turn) -> bool:
        """Two ghosts can hold a fork. So for two spells in three, draw both to one door, picked at random."""
        if turn.invaders or any(self._away.to_home[ghost.cell] > _AT_THE_BORDER for ghost in turn.opponents):
            return False
        spell = turn.moves_left // _SPELL
        if spell != self._spell:
            self._spell = spell
            self._feint = below(self._stream, len(self._posts))
        return spell % 3 != 0
