"""One run of any mix of agents."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from agents.evacuation.agent import Agent
from agents.evacuation.floods.agents import Cautious, Planner
from agents.evacuation.searchers import AStar
from experiments.evacuation.entrants import Entrant, Placed, new_agent, read_entrants
from experiments.evacuation.options import Conditions, RunOptions
from experiments.evacuation.report import KINDS, draw_routes
from experiments.evacuation.simulator import Record, Show, StoppingRule, simulate
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute, hosted
from model.evacuation.belief import Belief
from model.evacuation.rules import SAVED
from model.evacuation.scenario import Scenario, as_scenario
from model.evacuation.variables import Given, Values, format_values, read_values
from model.evacuation.world import Simulation
from model.io.text import FilePath
from model.support.options import documents, only, with_defaults

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class AgentResult:
    name: str
    saved: int
    actions: int
    expansions: int
    performance: float  # f·saved + expansions
    path: list[int]
    optimal: bool | None  # for astar and planner: whether each plan was proved best for a vehicle left alone
    upper_bound: int | None  # for astar without another rescuer: nobody could save more


@dataclass(frozen=True)
class Run:
    saved: int
    time: float  # of the last delivery, or 0
    agents: list[AgentResult]
    repeated: bool  # there was no deadline, and it ended because a state came round again
    record: Record = field(repr=False, compare=False)
    parameters: dict[str, Any] = field(repr=False, compare=False)

    def summary(self) -> dict[str, Any]:
        agents = [asdict(agent) for agent in self.agents]
        return {"saved": self.saved, "time": self.time, "agents": agents, "repeated": self.repeated}

    def to_dataset(self) -> xr.Dataset:
        dataset = self.record.to_dataset(stamp("evacuation-run", **self.parameters, time=self.time))
        for name in ("expansions", "performance", "optimal", "upper_bound"):
            values = [getattr(agent, name) for agent in self.agents]
            dataset[name] = "agent", [math.nan if value is None else float(value) for value in values]
        return dataset


@writes_files
@documents(RunOptions)
def run(
    scenario: Scenario | FilePath,
    agents: Placed | Sequence[Placed] = "astar",
    *,
    reports: Given = None,
    show: Show | None = None,
    **keywords: Unpack[RunOptions],
) -> Run:
    """Let the agents take turns, in the order given.

    scenario: A Scenario, or its file.
    agents: Each is a name, file.py:Class or a class; its start follows as `:START`, or second in a pair.
    reports: With floods, what is known at the start, such as {"blocked 2 7": False}.
    show: Is given the world as text after every step; `print`, say.
    """
    options = with_defaults(keywords, RunOptions)
    entrants = read_entrants(agents)
    scenario = as_scenario(scenario)
    known = read_values(scenario, reports)
    play = partial(play_out, scenario, entrants, only(options, Conditions), known, options["f"])
    outputs = Outputs(options["out"], options["route_map"], draw_routes, KINDS["evacuation-run"])
    callbacks = [_read_line, show] if show else [_read_line]
    outcome = hosted(play, [entrant.plugin for entrant in entrants], Compute.of(options), *callbacks)
    if outputs.dataset or outputs.picture:
        outputs.save(outcome.to_dataset())
    return outcome


def _read_line() -> str:
    return sys.stdin.readline()


def play_out(
    scenario: Scenario,
    entrants: list[Entrant],
    conditions: Conditions,
    reports: Values,
    f: float = 0,
    read_line: Callable[[], str] = _read_line,
    show: Show | None = None,
) -> Run:
    starts = [scenario.start_at(entrant.start) for entrant in entrants]
    vandals = [number for number, entrant in enumerate(entrants) if entrant.name == "vandal"]
    belief = Belief(scenario, reports) if scenario.floods or reports else None
    world = Simulation(scenario, conditions["k"], starts, vandals, belief)
    storm = np.random.default_rng(
        np.random.SeedSequence(conditions["seed"], spawn_key=[0])
    )  # no agent's stream
    truth = belief.draw(world.seen, storm, 1) if belief else None
    record = Record(world, [entrant.name for entrant in entrants], truth)
    ending = StoppingRule(world)
    players = [
        new_agent(each, number, scenario, conditions, read_line) for number, each in enumerate(entrants)
    ]
    simulate(record, players, ending.is_over, conditions["max_steps"], show)
    results = [_result(record, number, player, f) for number, player in enumerate(players)]
    saved = sum(result.saved for result in results)
    parameters = {"deadline": scenario.deadline, "f": f, **conditions}
    parameters |= {"reports": format_values(reports)} if reports else {}
    return Run(saved, record.last_delivery, results, ending.repeated, record, parameters)


def _result(record: Record, number: int, agent: Agent, f: float) -> AgentResult:
    world = record.world
    saved = int(world.vehicles[number, SAVED])
    optimal = upper_bound = None
    if isinstance(agent, Planner):
        optimal = agent.optimal is not False
    elif isinstance(agent, AStar) and not isinstance(agent, Cautious):
        # With floods, a plan that is best on open roads may be a poor policy.
        optimal = None if world.scenario.floods else all(plan.optimal for plan in agent.plans)
        if len(world.vehicles) - len(world.vandals) == 1:
            upper_bound = agent.plans[0].upper_bound if agent.plans else 0
    name = record.names[number]
    actions = record.actions(number)
    path = record.path(number)
    return AgentResult(
        name, saved, actions, agent.expansions, f * saved + agent.expansions, path, optimal, upper_bound
    )
