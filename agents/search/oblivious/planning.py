"""How the budget is spent: first routes, a first bound, attempts at a proof, and the rest on the routes."""

import math
from itertools import islice

import numpy as np

from agents.search.effort import UNIT, Workers
from agents.search.oblivious.annealing import Annealer
from agents.search.oblivious.branch_and_bound import branch_and_bound
from agents.search.oblivious.linearisation import linear_bounds
from agents.search.oblivious.relaxation import relax, relaxation_size
from agents.search.oblivious.relevance import findable_states, first_looks
from agents.search.problem import Problem, Target
from agents.search.solution import Solution

_FIRST_ATTEMPT = 30 * UNIT  # the least work for an attempt at a proof
_GROWTH, _CLOSING = 8, 2.5  # each attempt takes so many times the work, and may divide the gap by so much
_LARGEST_RELAXATION = 2**21  # operations for one bound


def plan_oblivious(solution: Solution, allowance: int, random: np.random.Generator, workers: Workers) -> None:
    problem = solution.problem
    first_look = first_looks(problem)
    findable = findable_states(problem, first_look)
    target = problem.target(findable if len(findable) else np.flatnonzero(problem.prior)[:1])
    annealer = Annealer(problem, target, random)
    solution.consider(annealer.best_routes())
    solution.work += annealer.first_work

    def anneal(share: int) -> None:
        try:
            solution.work += annealer.anneal(solution.routes, share, workers)
        finally:  # also after Ctrl-C
            solution.consider(annealer.best_routes())

    memory, until = _affordable_memory(problem, target, allowance), solution.work + allowance // 12
    for bound, work in islice(linear_bounds(problem, target, first_look), 3 if memory else 16):
        solution.tighten(bound, work)
        if solution.optimal:
            return
        if solution.work > until:
            break
    if memory:
        relaxation = relax(target, problem.steps, memory)
        # Small attempts come first, so that an easy problem is soon done, and a hard one meets a good plan.
        for left in range(int(math.log(max(allowance / _FIRST_ATTEMPT, 1), _GROWTH)), -1, -1):
            share = (allowance - solution.work) // _GROWTH**left
            anneal(share // 4 if left else share // 10)
            share = share * 3 // 4 if left else allowance - solution.work
            outcome = branch_and_bound(problem, target, relaxation, solution.value, share, workers)
            solution.learn(outcome)
            if solution.optimal:
                return
            if outcome.bound - solution.value > _CLOSING**left * (solution.bound - solution.value):
                break  # even the last attempt would not lower the bound
    anneal(allowance - solution.work)


def _affordable_memory(problem: Problem, target: Target, allowance: int) -> int:
    """That of the relaxation for branch and bound, or 0 if it could keep too few partial plans to help."""
    for memory in 2, 1:
        size = relaxation_size(target, problem.steps, memory) * problem.rounds
        if size < _LARGEST_RELAXATION and 40 * size * problem.rounds * len(problem.starts) < allowance:
            return memory
    return 0
