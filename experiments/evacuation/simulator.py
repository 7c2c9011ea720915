"""Agents take turns on one clock, until the run ends."""

import warnings
from collections.abc import Callable, Sequence

from agents.evacuation.agent import Agent
from experiments.evacuation.record import Record
from model.evacuation.rules import LOAD, ROUNDING
from model.evacuation.scenario import Scenario
from model.evacuation.scenario_file import read_scenario
from model.evacuation.state import observe
from model.evacuation.world import Simulation
from model.io.text import FilePath

Show = Callable[[str], object]


def as_scenario(scenario: Scenario | FilePath) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else read_scenario(scenario)


def simulate(
    record: Record, agents: Sequence[Agent], is_over: Callable[[], bool], max_steps: int, show: Show | None
) -> None:
    """Play out the record's world. It also ends once every agent would only wait."""
    world, idle_turns = record.world, 0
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
        waiting, carried = int(world.waiting.sum()), int(world.vehicles[:, LOAD].sum())
        if world.scenario.deadline is not None:
            all_saved = waiting + carried == 0 and len(world.vandals) < len(world.vehicles)
            return all_saved or world.clock >= world.network.deadline * (1 - 2 * ROUNDING)
        if (waiting, carried, len(world.blocked)) != self._progress:
            self._progress = (waiting, carried, len(world.blocked))
            self._seen.clear()
            if not world.anyone_in_reach():
                return True
        state = (world.turn, world.vehicles.tobytes())
        self.repeated = state in self._seen
        self._seen.add(state)
        return self.repeated
