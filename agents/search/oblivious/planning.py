"""How the budget is spent: first routes, a first bound, attempts at a proof, and the rest on the routes."""

from itertools import islice

import numpy as np

from agents.search.effort import GROWTH, UNIT, Workers, attempts
from agents.search.oblivious.annealing import Annealer
from agents.search.oblivious.branch_and_bound import branch_and_bound
from agents.search.oblivious.linearisation import linear_bounds
from agents.search.oblivious.relaxation import relax, relaxation_size
from agents.search.oblivious.relevance import findable_states, first_looks
from agents.search.problem import Problem, Target
from agents.search.solution import Solution

_CLOSING = 2.5  # an attempt at a proof may divide the last one's gap by this much
_LARGEST_RELAXATION = 2**21  # operations for one bound


def plan_oblivious(solution: Solution, allowance: int, random: np.random.Generator, workers: Workers) -> None:
    problem = solution.problem
    first_look = first_looks(problem)
    findable = findable_states(problem, first_look)
    target = problem.target(findable if len(findable) else np.flatnonzero(problem.prior)[:1])
    annealer, bounds = Annealer(problem, target, random), linear_bounds(problem, target, first_look)
    solution.consider(annealer.best_routes())
    solution.work += annealer.first_work

    def anneal(share: int) -> None:
        try:
            solution.work += annealer.anneal(solution.routes, share, workers)
        finally:  # also after Ctrl-C
            solution.consider(annealer.best_routes())

    def linearise(tries: int) -> None:
        until = solution.work + allowance // 16
        for bound, work in islice(bounds, tries):
            solution.tighten(bound, work)
            if solution.optimal or solution.work > until:
                return

    linearise(3)
    if not solution.optimal and (memory := _affordable_memory(problem, target, allowance)):
        relaxation = relax(target, problem.steps, memory)
        for left in attempts(allowance, 30 * UNIT):
            share = (allowance - solution.work) // GROWTH**left
            gap = 1 - solution.value / solution.bound  # the smaller it is, the less annealing can gain
            anneal(int(share * (1 / 4 if left else min(gap / 2, 1 / 10))))
            share = share * 3 // 4 if left else allowance - solution.work
            outcome = branch_and_bound(problem, target, relaxation, solution.value, share, workers)
            solution.learn(outcome)
            hopeless = outcome.bound - solution.value > _CLOSING**left * (solution.bound - solution.value)
            if solution.optimal or hopeless:  # even the last attempt would not lower the bound
                break
    if not solution.optimal:
        linearise(13)
        anneal(allowance - solution.work)


def _affordable_memory(problem: Problem, target: Target, allowance: int) -> int:
    """That of the relaxation for branch and bound, or 0 if it could keep too few partial plans to help."""
    for memory in 2, 1:
        size = relaxation_size(target, problem.steps, memory) * problem.rounds
        if size < _LARGEST_RELAXATION and 40 * size * problem.rounds * len(problem.starts) < allowance:
            return memory
    return 0
