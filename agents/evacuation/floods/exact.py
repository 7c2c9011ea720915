"""The optimal policy for a lone vehicle: from a world to the search's arrays, and back to routes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from agents.evacuation.floods.expectimax import (
    EVERY_ROAD,
    MOST_BITS,
    TIE,
    Position,
    Problem,
    bracket,
    list_moves,
    make_move,
)
from agents.evacuation.floods.roads import road_fields
from model.evacuation.belief import BLOCKED, UNSEEN
from model.evacuation.paths import distances_to
from model.evacuation.world import Simulation
from model.support.arrays import Flags, owners

ENTRY_BYTES = 80  # of the table, for each expansion
_SLACK = 100 * TIE  # ties add up along a branch
_ROUNDING = 1e-14


class Solver:
    """It answers for the world that it was made in, and for any that the vehicle's own moves lead to."""

    def __init__(self, world: Simulation, deadline: float) -> None:
        self._world = world
        self._deadline = deadline
        network = world.network
        self._home = distances_to(network, np.flatnonzero(network.shelter))
        detour = distances_to(network, np.array([world.vertex])) + self._home
        useful = world.clock + detour * network.empty_pace <= deadline
        self._sites = np.flatnonzero(world.occupied() & useful)
        self._roads = np.unique(
            world.road[useful[owners(network.start)] & (world.seen[world.road] == UNSEEN)]
        )
        self.size = len(self._sites), len(self._roads)
        self.expansions = 0
        self.proved = False

    def solve(self, expansions: int) -> tuple[float, float]:
        """Bounds on the expected number still to be saved. `proved` then says whether they are its value."""
        if max(self.size) > MOST_BITS:
            return 0.0, np.inf
        self._problem = self._build(expansions)
        bounds = self._bracket(self._position(self._world), self._world.clock)
        self.proved = self.expansions < expansions
        return bounds

    def route(self, world: Simulation) -> list[int]:
        """Once proved, the vertices to drive through next."""
        route = self.sure_route(world)
        if route is not None:
            return route
        at = self._position(world)
        return self._best_move(at, world.clock, self._bracket(at, world.clock)[0])[0]

    def sure_route(self, world: Simulation) -> list[int] | None:
        """Every vertex to the end, if no unseen road could help."""
        at = self._position(world)
        time = world.clock
        best = self._bracket(at, time)[0]
        at = at._replace(known=EVERY_ROAD, blocked=at.blocked | ~at.known)
        value = self._bracket(at, time)[0]
        if value < best * (1 - _ROUNDING) - _SLACK:
            return None
        route: list[int] = []
        while value > 0:
            way, at, time, value = self._best_move(at, time, value)
            route += way
        return route

    def _best_move(self, at: Position, time: float, value: float) -> tuple[list[int], Position, float, float]:
        """Its vertices, and the position, the time and the value after it."""
        problem = self._problem
        end = list_moves(problem, at, time, 0)
        previous = problem.previous.copy()
        enough = value * (1 - _ROUNDING) - _SLACK
        options = []
        for move in range(end):
            after, later, saved = make_move(problem, at, time, move)
            rest = self._bracket(after, later, enough - saved - _SLACK, end)[0]
            options.append((saved + rest, after, later, rest))
            if saved + rest >= enough:
                break
        _, after, later, rest = max(options)
        way = [after.vertex]
        while previous[way[-1]] != at.vertex:
            way.append(int(previous[way[-1]]))
        return way[::-1], after, later, rest

    def _bracket(self, at: Position, time: float, alpha: float = -1.0, top: int = 0) -> tuple[float, float]:
        """The budget is for the proof. Following the policy adds a few entries, for which the table grows."""
        while True:
            used = self._problem.used
            before = used[0]
            bounds = bracket(self._problem, at, float(time), alpha, top)
            self.expansions += int(used[0] - before)
            if used[0] < used[1] or not self.proved:
                return bounds
            self._problem = _grown(self._problem)

    def _position(self, world: Simulation) -> Position:
        seen = world.seen[self._roads]
        waiting = world.occupied()[self._sites] & (self._sites != world.vertex)
        return Position(
            world.vertex, world.load, _bits(waiting), ~_bits(seen == UNSEEN), _bits(seen == BLOCKED)
        )

    def _build(self, expansions: int) -> Problem:
        world = self._world
        network = world.network
        assert world.belief is not None
        vertices = len(network.shelter)
        bit = np.zeros(len(world.seen), np.int64)
        bit[self._roads] = 1 << np.arange(len(self._roads))
        roads_at = np.zeros(vertices, np.int64)
        np.bitwise_or.at(roads_at, owners(network.start), bit[world.road])
        site = np.full(vertices, -1)
        site[self._sites] = range(len(self._sites))
        to_site = np.empty((vertices, len(self._sites)))
        for number, vertex in enumerate(self._sites):
            to_site[:, number] = distances_to(network, np.array([vertex]))
        events = 2 * sum(self.size) + 2  # the most moves in a row, and from one position but for shelters
        stack = 3 * events * (events + int(network.shelter.sum()))
        return Problem(
            **road_fields(network),
            deadline=float(self._deadline),
            edge_bit=bit[world.road],
            roads_at=roads_at,
            site=site,
            people=world.waiting[network.site[self._sites]],
            to_site=to_site,
            home=self._home,
            site_home=self._home[self._sites],
            buckets=world.belief.buckets,
            evidence=world.belief.evidence(world.seen),
            variable=world.belief.variable[self._roads],
            heads=np.zeros(1 << (expansions // 2).bit_length(), np.int64),
            keys=np.empty((expansions + 1, 6), np.int64),
            bounds=np.empty((expansions + 1, 3)),
            used=np.array([0, expansions]),
            distance=np.empty(vertices),
            previous=np.empty(vertices, np.int64),
            frontier=np.empty(vertices + 1, np.int64),
            move_vertex=np.empty(stack, np.int64),
            move_length=np.empty(stack),
            move_rank=np.empty(stack),
        )


def _grown(problem: Problem) -> Problem:
    used, most = problem.used
    more = (0, most // 8 + 1000), (0, 0)
    keys = np.pad(problem.keys, more)
    return replace(
        problem, keys=keys, bounds=np.pad(problem.bounds, more), used=np.array([used, len(keys) - 1])
    )


def _bits(flags: Flags) -> int:
    return int(flags @ (1 << np.arange(len(flags))))
