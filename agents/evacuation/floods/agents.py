"""The agents that allow for roads not yet seen."""

import numpy as np

from agents.evacuation.floods.exact import ENTRY_BYTES, Solver
from agents.evacuation.floods.sampling import TourSearch
from agents.evacuation.planner import Budget
from agents.evacuation.search import Rescue
from agents.evacuation.searchers import AStar, Searcher
from model.evacuation.world import Simulation

_FIRST_PROOF = 10**10  # over the cube of the vertices: the default expansions for the first decision
_MOST_EXPANSIONS = 2_000_000
_LATER_PROOF = 700  # expansions, for each later one


class Cautious(AStar):
    """Takes unseen roads for blocked. If that saves nobody, it takes them for open."""

    def _must_plan(self, world: Simulation) -> bool:
        return world.unseen != self._unseen or super()._must_plan(world)

    def _new_route(self, world: Simulation) -> list[int]:
        for supposed in (world.supposing(np.ones(len(world.seen), bool)), world):
            self._stops = None
            if route := super()._new_route(supposed):
                break
        return route


class Planner(Searcher):
    """Follows the optimal policy once it can prove one, and until then the best tour over sampled worlds."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.optimal: bool | None = None  # whether every decision was proved
        self._solver: Solver | None = None
        self._tours = TourSearch()

    def _must_plan(self, world: Simulation) -> bool:
        return world.unseen != self._unseen or super()._must_plan(world)

    def _plan(self, world: Simulation, rescue: Rescue) -> list[int]:
        if self._solver is None or not self._solver.proved or len(world.vehicles) > 1:
            self._solver = Solver(world, world.clock + rescue.time_left)
            self._solver.solve(self._allowance(world))
            self.expansions += self._solver.expansions
        self.optimal = self._solver.proved and self.optimal is not False
        return (
            self._solver.route(world) if self._solver.proved else self._tours.route(world, rescue.time_left)
        )

    def _allowance(self, world: Simulation) -> int:
        first = self._budget.expansions or min(_MOST_EXPANSIONS, _FIRST_PROOF // len(world.network.site) ** 3)
        first = min(first, (self._budget.megabytes << 20) // ENTRY_BYTES)
        return first if self.optimal is not False else min(first, _LATER_PROOF)
