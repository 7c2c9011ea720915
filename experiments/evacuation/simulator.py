"""Agents take turns on one clock until the run ends, and a record keeps what happened at each step."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agents.evacuation.agent import Agent
from model.evacuation.belief import Worlds
from model.evacuation.floods import WEATHERS
from model.evacuation.rules import LOAD, ROUNDING, SAVED, VERTEX
from model.evacuation.scenario import road_labels
from model.evacuation.state import observe
from model.evacuation.world import Action, Simulation
from model.support.arrays import Integers

if TYPE_CHECKING:
    import xarray as xr

Show = Callable[[str], object]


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
    """With floods, it alone holds the `truth`, and shows the world each road that comes into sight."""

    def __init__(self, world: Simulation, names: Sequence[str], truth: Worlds | None = None) -> None:
        self.world = world
        self._truth = truth
        self.names = list(names)
        self.starts = [world.label(vertex) for vertex in world.vehicles[:, VERTEX]]
        self.steps: list[Step] = []
        self.last_delivery = 0.0
        self._emptied: dict[int, int] = {}  # from a site to the step that emptied it
        self._sights: dict[int, Integers] = {0: world.seen}  # from each step that saw a road to all then seen
        self._look()

    def __len__(self) -> int:
        return len(self.steps)

    def apply(self, action: Action) -> None:
        """Take the action in the world, and write it down."""
        world = self.world
        agent = self.world.turn
        vehicle = world.vehicles[agent]
        site = world.network.site[vehicle[VERTEX]]
        saved = vehicle[SAVED]
        world.apply(action)
        if action.target is None:
            kind = "no-op"
            target = -1
        else:
            kind = "block" if action.blocks else "traverse" if vehicle[VERTEX] == action.target else "failed"
            target = world.label(action.target)
        after = world.label(vehicle[VERTEX]), int(vehicle[LOAD]), int(vehicle[SAVED])
        self.steps.append(Step(agent, kind, target, world.time, *after))
        if site >= 0 and world.waiting[site] == 0:
            self._emptied.setdefault(site, len(self))
        if vehicle[SAVED] > saved:
            self.last_delivery = world.time
        self._look()

    def _look(self) -> None:
        if self._truth and len(roads := self.world.in_sight()):
            self.world.see(roads, self._truth.blocked[roads, 0])
            self._sights[len(self)] = self.world.seen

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

        scenario = self.world.scenario
        steps = np.arange(len(self) + 1)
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
        dataset = xr.Dataset(variables, coordinates, attributes)
        return self._with_floods(dataset, self._truth) if self._truth else dataset

    def _with_floods(self, run: xr.Dataset, truth: Worlds) -> xr.Dataset:
        belief = self.world.belief
        assert belief is not None
        latest = np.searchsorted(list(self._sights), run["step"].values, "right") - 1
        sights = self._sights.values()
        return run.assign_coords(road=road_labels(self.world.scenario), kind=list(WEATHERS)).assign(
            belief=(("step", "road"), np.array(list(map(belief.chances, sights)))[latest]),
            weather=(("step", "kind"), np.array(list(map(belief.weather, sights)))[latest]),
            truly_blocked=("road", truth.blocked[:, 0]),
            true_weather=WEATHERS[truth.weather[0]],
        )

    def _vehicles(self) -> Any:
        """(3, steps, agents): each vehicle's vertex, load and score."""
        table = np.zeros((len(self) + 1, len(self.names), 3), np.int64)
        table[0, :, VERTEX] = self.starts
        for index, step in enumerate(self.steps, 1):
            table[index] = table[index - 1]
            table[index, step.agent] = step.vertex, step.load, step.saved
        return table.transpose(2, 0, 1)


def simulate(
    record: Record, agents: Sequence[Agent], is_over: Callable[[], bool], max_steps: int, show: Show | None
) -> None:
    """Play out the record's world. It also ends once every agent would only wait."""
    world = record.world
    idle_turns = 0
    if show:
        show(str(observe(world)))
    while not is_over():
        agent = agents[world.turn]
        action = agent.act(world)
        idle_turns = idle_turns + 1 if agent.idle else 0
        if idle_turns >= len(agents):
            return
        if len(record) == max_steps:
            warnings.warn(
                f"stopped early, after {max_steps:,} actions; raise --max-steps to go on", stacklevel=2
            )
            return
        record.apply(action)
        if show:
            show(f"{record.describe_last()}\n{observe(world)}")


class StoppingRule:
    """Says when a run is over."""

    def __init__(self, world: Simulation) -> None:
        self._world = world
        self._seen: set[tuple[int, bytes]] = set()
        self._progress: tuple[int, ...] = ()
        self.repeated = False

    def is_over(self) -> bool:
        world = self._world
        waiting = int(world.waiting.sum())
        carried = int(world.vehicles[:, LOAD].sum())
        if world.scenario.deadline is not None:
            all_saved = waiting + carried == 0 and len(world.vandals) < len(world.vehicles)
            return all_saved or world.clock >= world.network.deadline * (1 - 2 * ROUNDING)
        if (waiting, carried, len(world.blocked), world.unseen) != self._progress:
            self._progress = (waiting, carried, len(world.blocked), world.unseen)
            self._seen.clear()
            if not world.anyone_in_reach():
                return True
        state = (world.turn, world.vehicles.tobytes())
        self.repeated = state in self._seen
        self._seen.add(state)
        return self.repeated
