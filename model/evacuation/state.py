"""The state, as a user's own agent and a human see it: read-only, and under the scenario's labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress
from types import MappingProxyType
from typing import NamedTuple

from model.evacuation.belief import UNSEEN
from model.evacuation.floods import Road
from model.evacuation.rules import can_traverse, pace
from model.evacuation.scenario import Scenario, plain
from model.evacuation.world import Simulation
from model.support.display import percent

_MOST_LISTED = 12  # unseen roads


class Vehicle(NamedTuple):
    vertex: int
    load: int
    saved: int


@dataclass(frozen=True)
class State:
    scenario: Scenario
    k: float
    clock: float
    turn: int  # which of `vehicles` acts now, from 0
    vehicles: tuple[Vehicle, ...]
    waiting: Mapping[int, int]  # from vertex to people
    blocked: frozenset[Road]  # lower end first
    load: int  # of the acting vehicle, counting the people at its vertex
    moves: Mapping[int, float] = field(repr=False)  # from each neighbour it can reach in time to the duration
    unseen: frozenset[Road] = frozenset()  # with floods, the roads that nobody has seen or is sure of
    chances: Mapping[Road, float] = field(
        default_factory=dict, repr=False
    )  # and every road's, of being blocked

    @property
    def vertex(self) -> int:
        """Of the acting vehicle."""
        return self.vehicles[self.turn].vertex

    def __str__(self) -> str:
        deadline = "" if self.scenario.deadline is None else f" of {plain(self.scenario.deadline)}"
        lines = [f"time {plain(self.clock)}{deadline}, {sum(saved for *_, saved in self.vehicles)} saved"]
        for number, (vertex, load, saved) in enumerate(self.vehicles, 1):
            lines.append(f"vehicle {number}: at {vertex}, carrying {load}, saved {saved}")
        lines.append("waiting: " + (", ".join(f"{n} at {v}" for v, n in self.waiting.items()) or "nobody"))
        lines.append("shelters: " + (", ".join(map(str, sorted(self.scenario.shelters))) or "none"))
        if self.blocked:
            lines.append("blocked: " + ", ".join(f"{a}-{b}" for a, b in sorted(self.blocked)))
        if self.unseen:
            likeliest = sorted(self.unseen, key=lambda road: (-round(self.chances[road], 12), road))
            listed = [f"{a}-{b} {percent(self.chances[a, b])}" for a, b in likeliest[:_MOST_LISTED]]
            more = f" and {len(likeliest) - len(listed)} more" * (len(likeliest) > len(listed))
            lines.append(f"may be blocked: {', '.join(listed)}{more}")
        return "\n  ".join(lines)


def observe(world: Simulation) -> State:
    network = world.network
    load = world.load
    waiting = zip(world.scenario.people, world.waiting.tolist(), strict=True)
    moves = {
        world.label(neighbour): float(network.length[edge] * pace(network, load) / network.unit)
        for neighbour, edge in world.roads_from(world.vertex).items()
        if can_traverse(network, world.clock, load, edge)
    }
    chances: dict[Road, float] = {}
    if world.belief:
        chances = dict(zip(world.scenario.roads, world.chances().tolist(), strict=True))
        chances |= dict.fromkeys(world.blocked, 1.0)  # a vandal's too
    return State(
        world.scenario,
        world.k,
        world.time,
        world.turn,
        tuple(Vehicle(world.label(vertex), *counts) for vertex, *counts in world.vehicles.tolist()),
        MappingProxyType({vertex: count for vertex, count in waiting if count}),
        frozenset(world.blocked),
        load,
        MappingProxyType(moves),
        frozenset(compress(world.scenario.roads, world.seen == UNSEEN)),
        MappingProxyType(chances),
    )
