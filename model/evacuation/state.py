"""The whole state, as a user's own agent and a human see it: read-only, and under the scenario's labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from model.evacuation.rules import can_traverse, pace
from model.evacuation.scenario import Road, Scenario, plain
from model.evacuation.world import Simulation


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
    )
