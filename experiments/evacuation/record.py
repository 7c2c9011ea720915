"""What happened at each step of a run or a game, and its stored form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from model.evacuation.rules import LOAD, SAVED, VERTEX
from model.evacuation.world import Action, Simulation

if TYPE_CHECKING:
    import xarray as xr


class Step(NamedTuple):
    """One action, and the acting vehicle once it is done."""

    agent: int  # from 0
    action: str  # traverse, no-op, block, or failed: a traverse that counted as a no-op
    target: int  # a label, or −1
    clock: float
    vertex: int  # a label
    load: int
    saved: int


class Record:
    def __init__(self, world: Simulation, names: Sequence[str]) -> None:
        self.world, self.names = world, list(names)
        self.starts = [world.label(vertex) for vertex in world.vehicles[:, VERTEX]]
        self.steps: list[Step] = []
        self.last_delivery = 0.0
        self._emptied: dict[int, int] = {}  # from a site to the step that emptied it

    def __len__(self) -> int:
        return len(self.steps)

    def apply(self, action: Action) -> None:
        """Take the action in the world, and write it down."""
        world, agent = self.world, self.world.turn
        vehicle = world.vehicles[agent]
        site, saved = world.network.site[vehicle[VERTEX]], vehicle[SAVED]
        world.apply(action)
        if action.target is None:
            kind, target = "no-op", -1
        else:
            kind = "block" if action.blocks else "traverse" if vehicle[VERTEX] == action.target else "failed"
            target = world.label(action.target)
        after = world.label(vehicle[VERTEX]), int(vehicle[LOAD]), int(vehicle[SAVED])
        self.steps.append(Step(agent, kind, target, world.time, *after))
        if site >= 0 and world.waiting[site] == 0:
            self._emptied.setdefault(site, len(self))
        if vehicle[SAVED] > saved:
            self.last_delivery = world.time

    def actions(self, agent: int) -> int:
        return sum(step.agent == agent for step in self.steps)

    def path(self, agent: int) -> list[int]:
        """Its start, and each vertex that it drove to."""
        moves = (step.vertex for step in self.steps if step.agent == agent and step.action == "traverse")
        return [self.starts[agent], *moves]

    def describe_last(self) -> str:
        step = self.steps[-1]
        deed = {
            "traverse": f"drives to {step.target}",
            "no-op": "waits",
            "block": f"blocks the road to {step.target}",
            "failed": f"cannot reach {step.target}, and waits",
        }[step.action]
        return f"step {len(self)}: vehicle {step.agent + 1} ({self.names[step.agent]}) {deed}"

    def to_dataset(self, attributes: dict[str, Any]) -> xr.Dataset:
        """Step 0 is the start, and each later step the world after one action."""
        import xarray as xr

        scenario, steps = self.world.scenario, np.arange(len(self) + 1)
        roads = np.array(list(scenario.roads), np.int64).reshape(-1, 2)
        emptied = np.array([self._emptied.get(site, len(steps)) for site in range(len(scenario.people))])
        waiting = (steps[:, None] < emptied) * np.array(list(scenario.people.values()), np.int32)
        number = {road: index for index, road in enumerate(scenario.roads)}
        blocked = [
            number[min(s.vertex, s.target), max(s.vertex, s.target)] if s.action == "block" else -1
            for s in self.steps
        ]
        position, load, saved = self._vehicles()
        variables = {
            "roads": (("road", "end"), roads),
            "weight": ("road", np.array(list(scenario.roads.values()), float)),
            "shelter": ("vertex", self.world.network.shelter),
            "name": ("agent", self.names),
            "clock": ("step", [0.0, *(step.clock for step in self.steps)]),
            "actor": ("step", [0, *(step.agent + 1 for step in self.steps)]),
            "action": ("step", ["start", *(step.action for step in self.steps)]),
            "blocked": ("step", [-1, *blocked], {"long_name": "the road that this step blocked, or -1"}),
            "position": (("step", "agent"), position),
            "on_board": (("step", "agent"), load),
            "saved": (("step", "agent"), saved),
            "waiting": (("step", "site"), waiting),
        }
        coordinates = {
            "vertex": np.array(scenario.vertices),
            "site": np.array(list(scenario.people), np.int64),
            "agent": np.arange(1, len(self.names) + 1),
            "step": steps,
        }
        return xr.Dataset(variables, coordinates, attributes)

    def _vehicles(self) -> Any:
        """(3, steps, agents): each vehicle's vertex, load and score."""
        table = np.zeros((len(self) + 1, len(self.names), 3), np.int64)
        table[0, :, VERTEX] = self.starts
        for index, step in enumerate(self.steps, 1):
            table[index] = table[index - 1]
            table[index, step.agent] = step.vertex, step.load, step.saved
        return table.transpose(2, 0, 1)
