"""One run of any mix of agents."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

from agents.evacuation.agent import Agent
from agents.evacuation.planner import Budget
from agents.evacuation.searchers import AStar
from experiments.evacuation.outputs import Outputs
from experiments.evacuation.record import Record
from experiments.evacuation.roster import AgentSpec, Entrant, Tuning
from experiments.evacuation.simulator import Referee, Show, as_scenario, simulate
from experiments.output.protection import writes_files
from experiments.output.storage import stamp
from experiments.runner.hosting import borrowed_generators, seed_generators
from experiments.runner.watchdog import PATIENCE
from model.errors import InputError, check_count
from model.evacuation.rules import SAVED
from model.evacuation.scenario import Scenario
from model.evacuation.world import World
from model.io.text import FilePath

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
    optimal: bool | None  # for astar: whether each plan that it made was proved best for a vehicle left alone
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
def run(
    scenario: Scenario | FilePath,
    agents: AgentSpec | Sequence[AgentSpec | Entrant] = "astar",
    *,
    k: float = 0,
    vandal_wait: int = 1,
    expansions: int = 10,
    f: float = -100,
    budget: int | None = None,
    memory: int = 1024,
    max_steps: int = 100_000,
    seed: int = 0,
    patience: float = PATIENCE,
    show: Show | None = None,
    out: FilePath | None = None,
    route_map: FilePath | None = None,
    overwrite: bool = False,
) -> Run:
    """Let the agents take turns, in the order given. `show=print` shows the world after every step."""
    scenario = as_scenario(scenario)
    entrants = read_entrants(agents)
    tuning = Tuning(vandal_wait, expansions, Budget(budget, memory), seed, patience)
    check_weight(f)
    check_count("--max-steps", max_steps)
    outputs = Outputs(out, route_map)
    starts = [entrant.start_in(scenario) for entrant in entrants]
    world = World(scenario, k, starts, [n for n, entrant in enumerate(entrants) if entrant.name == "vandal"])
    record, referee = Record(world, [entrant.name for entrant in entrants]), Referee(world)
    with ExitStack() as hosting:
        if any(entrant.plugin for entrant in entrants):
            hosting.enter_context(borrowed_generators())
            seed_generators(seed)
        players = [tuning.make(entrant, number, scenario) for number, entrant in enumerate(entrants)]
        simulate(record, players, referee.is_over, max_steps, show)
    results = [_result(record, number, player, f) for number, player in enumerate(players)]
    parameters = {
        "deadline": scenario.deadline,
        "k": float(k),
        "vandal_wait": vandal_wait,
        "expansions": expansions,
        "f": float(f),
        "budget": budget,
        "memory": memory,
        "max_steps": max_steps,
        "seed": seed,
    }
    saved = sum(result.saved for result in results)
    outcome = Run(saved, record.last_delivery, results, referee.repeated, record, parameters)
    outputs.save(outcome.to_dataset)
    return outcome


def read_entrants(agents: AgentSpec | Sequence[AgentSpec | Entrant]) -> list[Entrant]:
    is_pair = isinstance(agents, tuple) and len(agents) == 2 and isinstance(agents[1], Real)
    specs: Any = [agents] if isinstance(agents, str | type) or is_pair else agents
    if not specs:
        raise InputError("expected at least one agent")
    return [Entrant.of(spec) for spec in specs]


def check_weight(f: float) -> float:
    if not (isinstance(f, Real) and math.isfinite(f)):
        raise InputError(f"--f must be a finite number, not {f!r}")
    return float(f)


def _result(record: Record, number: int, agent: Agent, f: float) -> AgentResult:
    world = record.world
    saved = int(world.vehicles[number, SAVED])
    optimal = upper_bound = None
    if isinstance(agent, AStar):
        optimal = all(plan.optimal for plan in agent.plans)
        if len(world.vehicles) - len(world.vandals) == 1:
            upper_bound = agent.plans[0].upper_bound if agent.plans else 0
    name, actions, path = record.names[number], record.actions(number), record.path(number)
    return AgentResult(
        name, saved, actions, agent.expansions, f * saved + agent.expansions, path, optimal, upper_bound
    )
