"""The best policy for a lone vehicle among floods, and what it saves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Unpack

from agents.evacuation.floods.exact import ENTRY_BYTES, Solver
from agents.evacuation.floods.sampling import TourSearch
from agents.evacuation.floods.telling import tell_policy, tell_tour
from agents.evacuation.planner import Budget
from agents.evacuation.searchers import AStar
from experiments.evacuation.options import SolveOptions
from model.evacuation.belief import Belief
from model.evacuation.scenario import Scenario, as_scenario
from model.evacuation.variables import Given, read_values
from model.evacuation.world import Simulation
from model.io.text import FilePath
from model.support.options import documents, with_defaults


@dataclass(frozen=True)
class Solution:
    expected_saved: float  # by the policy; unless it is optimal, a lower confidence bound on that
    optimal: bool
    upper_bound: float  # no policy saves more, on average
    expansions: int
    tell: Callable[[], str] = field(repr=False, compare=False)

    @cached_property
    def policy(self) -> str:
        """In words, such as "at 3, if 3–4 is blocked, go to 5"."""
        return self.tell()

    def summary(self) -> dict[str, Any]:
        names = "expected_saved", "optimal", "upper_bound", "expansions", "policy"
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        verdict = f"This policy saves {self.expected_saved:,.6g} on average, and is proved optimal."
        if not self.optimal:
            verdict = (
                f"This policy is not proved optimal. It saves at least {self.expected_saved:,.6g} "
                f"on average, and none saves more than {self.upper_bound:,.6g}."
            )
        return f"{self.policy}\n{verdict}"


@documents(SolveOptions)
def solve(
    scenario: Scenario | FilePath, *, reports: Given = None, **keywords: Unpack[SolveOptions]
) -> Solution:
    """Find the policy that saves the most people on average. Print the result to read it.

    scenario, reports: As for `run`.
    """
    options = with_defaults(keywords, SolveOptions)
    scenario = as_scenario(scenario)
    belief = Belief(scenario, read_values(scenario, reports))
    world = Simulation(scenario, options["k"], [scenario.start_at(options["start"])], belief=belief)
    deadline = world.network.deadline
    solver = Solver(world, deadline)
    low, high = solver.solve(min(options["budget"], (options["memory"] << 20) // ENTRY_BYTES))
    if solver.proved:
        return Solution(low, True, low, solver.expansions, partial(tell_policy, solver, world))
    optimist = AStar(Budget(megabytes=options["memory"]))
    optimist.act(world)
    high = min(high, float(optimist.plans[0].upper_bound))
    tours = TourSearch()
    tours.route(world, deadline)
    low = min(tours.assured(world, deadline), high)
    return Solution(low, False, high, solver.expansions, partial(tell_tour, tours.legs, world))
