"""The world as it stands during a run, and the actions that change it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.evacuation.belief import BLOCKED, UNSEEN, Belief
from model.evacuation.floods import Road
from model.evacuation.paths import distances_to
from model.evacuation.rules import (
    LOAD,
    NO_OP,
    SAVED,
    VERTEX,
    build_network,
    can_traverse,
    drive,
    on_board,
    pick_up,
)
from model.evacuation.scenario import Scenario
from model.support.arrays import Flags, Floats, Integers, owners


class Action(NamedTuple):
    """Traverse the road to `target`, or block it. Without a target, a no-op."""

    target: int | None = None
    blocks: bool = False


class Simulation:
    """Vertices are positions here, and time is in ticks; `label` and `time` give them as users know them.

    It holds only what the vehicles know, so an agent cannot learn more from it. An unseen road looks open.
    """

    def __init__(
        self,
        scenario: Scenario,
        k: float,
        starts: Sequence[int],
        vandals: Sequence[int] = (),
        belief: Belief | None = None,
    ) -> None:
        """`starts` holds labels; `vandals` says which of the vehicles, by number, carry no one."""
        self.scenario = scenario
        self.k = k
        self.vandals = frozenset(vandals)
        self.network = build_network(scenario, k)
        self.sites = np.flatnonzero(self.network.site >= 0)
        self.waiting = np.array(list(scenario.people.values()), np.int64)
        self.vehicles = np.zeros((len(starts), 3), np.int64)
        self.vehicles[:, VERTEX] = [self.position(scenario.check_vertex(start, "start")) for start in starts]
        self.blocked: list[Road] = []  # as labels, in the order of their blocking
        self.clock = 0.0
        self.turn = 0
        self.belief = belief
        self.seen = np.zeros(0, np.int64)  # with a belief, each road's UNSEEN, OPEN or BLOCKED
        self.unseen = 0  # how many roads
        if belief:
            self.roads = list(scenario.roads)
            ends = np.sort([owners(self.network.start), self.network.neighbour], axis=0).astype(np.int64)
            self.road = np.unique(ends[0] * len(scenario.vertices) + ends[1], return_inverse=True)[
                1
            ]  # by edge
            self.seen = np.full(len(self.roads), UNSEEN)
            certain = np.flatnonzero(belief.at_first != UNSEEN)
            self.see(certain, belief.at_first[certain])

    def label(self, vertex: int) -> int:
        return self.scenario.vertices[vertex]

    def position(self, label: int) -> int:
        return label - self.scenario.vertices[0]

    @property
    def time(self) -> float:
        return float(self.clock / self.network.unit)

    @property
    def vertex(self) -> int:
        """Of the vehicle whose turn it is."""
        return int(self.vehicles[self.turn, VERTEX])

    @property
    def load(self) -> int:
        """Of the vehicle whose turn it is, counting the people that it is about to pick up."""
        if self.turn in self.vandals:
            return 0
        return int(on_board(self.network, self.vehicles[self.turn], self.waiting))

    def occupied(self) -> Flags:
        """The vertices where people wait."""
        flags = np.zeros_like(self.network.shelter)
        flags[self.sites] = self.waiting > 0
        return flags

    def roads_from(self, vertex: int) -> dict[int, int]:
        """From each neighbour, lowest first, to the edge that leads there, blocked or not."""
        first, last = self.network.start[vertex : vertex + 2].tolist()
        return dict(zip(self.network.neighbour[first:last].tolist(), range(first, last), strict=True))

    def can_reach(self, neighbour: int) -> bool:
        edge = self.roads_from(self.vertex)[neighbour]
        return bool(can_traverse(self.network, self.clock, self.load, edge))

    def apply(self, action: Action) -> None:
        """Take the action for the vehicle whose turn it is, and pass the turn on."""
        vehicle = self.vehicles[self.turn]
        here = self.vertex
        edge = NO_OP if action.target is None else self.roads_from(here)[action.target]
        if self.turn not in self.vandals:
            pick_up(self.network, vehicle, self.waiting)
        if action.blocks and action.target is not None:
            self.network.length[[edge, self.roads_from(action.target)[here]]] = np.inf
            self.blocked.append((self.label(min(here, action.target)), self.label(max(here, action.target))))
            edge = NO_OP
        self.clock = drive(self.network, self.clock, vehicle, edge)
        self.turn = (self.turn + 1) % len(self.vehicles)

    def in_sight(self) -> Integers:
        """The unseen roads at the vehicles' vertices."""
        start = self.network.start
        roads = np.concatenate([self.road[start[at] : start[at + 1]] for at in self.vehicles[:, VERTEX]])
        return np.unique(roads[self.seen[roads] == UNSEEN])

    def see(self, roads: Integers, blocked: Flags | Integers) -> None:
        """Learn of these roads. Copies of the world do not learn it too."""
        self.seen = self.seen.copy()
        self.seen[roads] = blocked
        self.unseen = int((self.seen == UNSEEN).sum())
        length = np.where(self.seen[self.road] == BLOCKED, np.inf, self.network.length)
        self.network = self.network._replace(length=length)
        self.blocked = self.blocked + [self.roads[road] for road in roads[self.seen[roads] == BLOCKED]]

    def supposing(self, blocked: Flags) -> Simulation:
        """A copy in which every road is seen. Of those now unseen, the ones flagged here are blocked."""
        supposed = copy.copy(self)
        roads = np.flatnonzero(self.seen == UNSEEN)
        supposed.see(roads, blocked[roads])
        return supposed

    def chances(self) -> Floats:
        """Each road's chance of having been blocked by the storm."""
        assert self.belief is not None
        return self.belief.chances(self.seen)

    def alone(self) -> Simulation:
        """A copy to try moves in, with only the vehicle whose turn it is, and its score at zero."""
        trial = copy.copy(self)
        trial.waiting = self.waiting.copy()
        trial.vehicles = self.vehicles[[self.turn]]
        trial.vehicles[0, SAVED] = 0
        trial.turn = 0
        trial.vandals = frozenset()
        return trial

    def anyone_in_reach(self) -> bool:
        """Whether, time aside, some vehicle could still bring someone to a shelter."""
        rescuers = np.delete(self.vehicles, list(self.vandals), axis=0)
        sheltered = distances_to(self.network, np.flatnonzero(self.network.shelter)) < np.inf
        rescuers = rescuers[sheltered[rescuers[:, VERTEX]]]
        reached = distances_to(self.network, np.unique(rescuers[:, VERTEX])) < np.inf
        return bool(rescuers[:, LOAD].any() or self.waiting[reached[self.sites]].any())
