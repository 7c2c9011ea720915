"""The planner: it improves routes and lowers a bound until they meet, or its budget is spent."""

import numpy as np

from agents.search.budget import UNIT, Workers
from agents.search.oblivious.planning import ObliviousPlanner
from agents.search.problem import Problem
from agents.search.reacting.planning import plan_reacting
from agents.search.reactions import Reactions
from agents.search.solution import Solution
from model.support.arrays import Integers

_LEAST_DEFAULT = 200
_MOST_DEFAULT = 9000


def default_budget(problem: Problem) -> int:
    """It grows with the states, the rounds and the searchers."""
    size = len(problem.prior) ** 2 * problem.rounds * len(problem.starts) ** 3
    return int(np.clip(size // 500, _LEAST_DEFAULT, _MOST_DEFAULT))


def solve(
    problem: Problem, budget: int, *, seed: int = 0, threads: int = 1, given: Integers | None = None
) -> Solution:
    """The best routes that this budget finds, whatever the `threads`, and no worse than those `given`.

    A KeyboardInterrupt ends the search early, if there are routes by then.
    """
    reactions = Reactions(problem.motion, problem.rounds_before)
    random = np.random.default_rng(seed)
    solution = Solution(problem, reactions, bound=problem.discount * float(problem.prior.sum()))
    try:
        if given is not None:
            solution.consider(given)
        with Workers(threads) as workers:
            if problem.oblivious:
                ObliviousPlanner(solution, budget * UNIT, random, workers).run()
            else:
                plan_reacting(solution, budget * UNIT, random, workers)
    except KeyboardInterrupt:
        if solution.value < 0:
            raise
        solution.interrupted = True
    if solution.optimal:
        solution.bound = solution.value
    return solution
