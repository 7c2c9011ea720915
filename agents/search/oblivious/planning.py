"""How the budget is spent: first routes, a first bound, attempts at a proof, and the rest on the routes."""

from itertools import islice

import numpy as np

from agents.search.annealing import anneal
from agents.search.budget import GROWTH, PATIENCE, UNIT, Workers, attempts, is_notably_lower, shares_that_pay
from agents.search.oblivious.branch_and_bound import branch_and_bound
from agents.search.oblivious.linearisation import linear_bounds
from agents.search.oblivious.relaxation import relax, relaxation_size
from agents.search.oblivious.replanning import CALLS, Replanner
from agents.search.oblivious.target import findable_target
from agents.search.solution import Solution

_CLOSING = 2.5  # an attempt at a proof may divide the last one's gap by this much, at most
_LARGEST_RELAXATION = 2**21  # operations for one bound
_TRIALS_A_SEARCH = 100
_MOST_SEARCHES = 16
_MEMORY = 2**29  # bytes for all neighbourhood searches


class ObliviousPlanner:
    def __init__(
        self, solution: Solution, allowance: int, random: np.random.Generator, workers: Workers
    ) -> None:
        """Give the solution its first routes. `run` improves it, until it has taken `allowance` in all."""
        self._solution = solution
        self._allowance = allowance
        self._random = random
        self._workers = workers
        self._problem = problem = solution.problem
        self._target = target = findable_target(problem)
        self._bounds = linear_bounds(problem, target)
        first = Replanner(problem, target, 1e-5 / len(target.prior), random)
        first.construct()
        solution.consider(first.routes)
        solution.work += first.work
        self._gap_work = first.work // len(problem.starts)
        states_seen = np.diff(target.detection.start)[first.routes].sum()
        self._negligible = 0.003 * first.value / max(states_seen, 1)  # of what a look finds in a state

    def run(self) -> None:
        solution = self._solution
        self._linearise(3)
        if not solution.optimal and (memory := self._affordable_memory()):
            self._attempt_proofs(memory)
        if solution.optimal:
            return
        self._linearise(13)
        if self._allowance - solution.work > GROWTH * PATIENCE:
            self.anneal(self._allowance // GROWTH**2)  # routes for the first long attempt to beat
        for share in shares_that_pay(solution, self._allowance, PATIENCE):
            self.anneal(share)

    def anneal(self, allowance: int) -> None:
        """Spend this work on the routes, in as many searches as get enough trials and fit into memory."""
        problem = self._problem
        trials = allowance // self._gap_work
        least = 2 if trials > 40 * len(problem.starts) else 1
        size = 8 * (problem.rounds + 1) * (4 * len(self._target.prior) + len(problem.steps.node))
        most = np.clip(_MEMORY // size, 1, _MOST_SEARCHES)
        count = int(np.clip(trials // _TRIALS_A_SEARCH, least, most))
        searches = [
            Replanner(problem, self._target, self._negligible, random) for random in self._random.spawn(count)
        ]
        anneal(self._solution, searches, allowance, self._workers, brief=self._gap_work < 8 * CALLS)

    def _linearise(self, tries: int) -> None:
        solution = self._solution
        until = solution.work + self._allowance // 16
        for bound, work in islice(self._bounds, tries):
            solution.tighten(bound, work)
            if solution.optimal or solution.work > until:
                return

    def _affordable_memory(self) -> int:
        """That of the relaxation for branch and bound, or 0 if too few partial plans could be kept."""
        problem = self._problem
        levels = problem.rounds * len(problem.starts)
        for memory in 2, 1:
            size = relaxation_size(self._target, problem.steps, memory) * problem.rounds
            if size < _LARGEST_RELAXATION and 40 * size * levels < self._allowance:
                return memory
        return 0

    def _attempt_proofs(self, memory: int) -> None:
        """Each attempt first anneals, since a better incumbent prunes more."""
        solution = self._solution
        relaxation = relax(self._target, self._problem.steps, memory)
        earlier_bound = np.inf
        for left in attempts(self._allowance, 30 * UNIT):
            share = (self._allowance - solution.work) // GROWTH**left
            if left:
                self.anneal(share // 4)
                share = share * 3 // 4
            else:
                most_to_gain = 1 - solution.value / solution.bound
                self.anneal(int(share * min(most_to_gain / 2, 1 / 10)))
                share = self._allowance - solution.work
            outcome = branch_and_bound(
                self._problem, self._target, relaxation, solution.value, share, self._workers
            )
            solution.learn(outcome)
            if solution.optimal:
                return
            # The gap tends to close faster with each attempt, so the forecast squares the latest rate.
            gap = outcome.bound - solution.value
            closing = np.clip(((earlier_bound - solution.value) / gap) ** 2, 1, _CLOSING)
            if not is_notably_lower(solution.value + gap / closing**left, solution.bound, solution.value):
                return
            earlier_bound = outcome.bound
