"""The planner: it improves routes and lowers a bound until they meet, or its budget is spent."""

import math
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from agents.search.annealing import Annealer
from agents.search.effort import UNIT, Workers
from agents.search.informed import may_be_found
from agents.search.levels import Outcome
from agents.search.linearisation import linear_bounds
from agents.search.problem import NO_LOOK, TOLERANCE, Problem, Target
from agents.search.proof import branch_and_bound
from agents.search.reacting import Style, TeamBeam
from agents.search.reactions import Reactions
from agents.search.relaxation import relax, relaxation_size
from agents.search.relevance import findable_states, first_looks
from agents.search.scoring import chances
from model.arrays import Integers

MOST_DEFAULT_BUDGET = 9000
_FIRST_ATTEMPT = 30 * UNIT  # the least work for an attempt at a proof
_GROWTH, _CLOSING = 8, 2.5  # each attempt takes so many times the work, and may divide the gap by so much
_NARROW = 8
_STYLES = [Style(0.6, 0.7), Style(0.3, 0.9), Style(0.6, 0.9), Style(0.3, 0.97)]


def default_budget(problem: Problem) -> int:
    """It grows with the states, the rounds and the searchers."""
    size = len(problem.prior) ** 2 * problem.rounds * len(problem.starts) ** 3
    return int(np.clip(size // 500, 200, MOST_DEFAULT_BUDGET))


@dataclass
class Solution:
    """The best routes so far, and what is known of the best there are."""

    problem: Problem
    reactions: Reactions
    routes: Integers = field(default_factory=lambda: np.zeros((0, 0), np.int64))
    value: float = -1.0
    bound: float = 1.0
    work: int = 0
    interrupted: bool = False

    @property
    def optimal(self) -> bool:
        return self.bound <= self.value + TOLERANCE

    def consider(self, routes: Integers) -> None:
        if not np.array_equal(routes, self.routes):
            value = self.problem.value(chances(self.problem, routes, self.reactions))
            if value > self.value:
                self.routes, self.value = routes, value

    def learn(self, outcome: Outcome) -> None:
        if outcome.routes is not None and outcome.value > self.value:
            self.consider(outcome.routes)
        self.bound, self.work = min(self.bound, max(outcome.bound, self.value)), self.work + outcome.work


def solve(
    problem: Problem, budget: int, *, seed: int = 0, threads: int = 1, given: Integers | None = None
) -> Solution:
    """The best routes that this budget finds, whatever the `threads`, and no worse than those `given`.

    A KeyboardInterrupt ends the search early, if there are routes by then.
    """
    solution = Solution(
        problem,
        Reactions(problem.motion, problem.rounds_before),
        bound=problem.discount * float(problem.prior.sum()),
    )
    try:
        if given is not None:
            solution.consider(given)
        if problem.oblivious:
            with Workers(threads) as workers:
                _plan_oblivious(solution, budget * UNIT, seed, workers)
        else:
            _plan_reacting(solution, budget * UNIT, np.random.default_rng(seed))
    except KeyboardInterrupt:
        if solution.value < 0:
            raise
        solution.interrupted = True
    solution.bound = solution.value if solution.optimal else solution.bound
    return solution


def _plan_oblivious(solution: Solution, allowance: int, seed: int, workers: Workers) -> None:
    problem = solution.problem
    first_look = first_looks(problem)
    findable = findable_states(problem, first_look)
    findable = findable if len(findable) else np.flatnonzero(problem.prior)[:1]
    target = problem.target(findable)
    memory = _affordable_memory(problem, target, allowance)
    annealer = Annealer(
        problem if memory else replace(problem, steps=problem.brisk or problem.steps), target, findable, seed
    )
    solution.consider(annealer.best_routes())
    solution.work += annealer.work

    def anneal(share: int) -> None:
        try:
            solution.work += annealer.anneal(
                solution.routes if memory else annealer.best_routes(), share, workers
            )
        finally:
            solution.consider(annealer.best_routes())

    bounds, until = linear_bounds(problem, target, first_look), solution.work + allowance // 12
    for bound, work in islice(bounds, 3 if memory else 16):
        solution.learn(Outcome(None, 0.0, bound, work))
        if solution.optimal or solution.work > until:
            break
    bounds.close()
    if solution.optimal:
        return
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
        if size < 2**21 and 40 * size * problem.rounds * len(problem.starts) < allowance:
            return memory
    return 0


def _plan_reacting(solution: Solution, allowance: int, random: np.random.Generator) -> None:
    problem, reactions = solution.problem, solution.reactions
    beam = TeamBeam(problem, reactions, allowance // 4)
    solution.work += beam.work + reactions.work
    solution.learn(beam.search(solution.value, _NARROW, _STYLES[0]))
    if solution.value == 0 and not solution.optimal and not may_be_found(problem, reactions):
        solution.bound = 0.0
    # Each style gets a narrow beam, if there is time for that, and the best of them gets the wide ones.
    values, searchers = dict.fromkeys(_STYLES, 0.0), len(problem.starts)
    together = allowance if searchers == 1 else allowance // 3
    for style, share in [*((style, 1 / 16) for style in _STYLES), (None, 1 / 3), (None, 1.0)]:
        work = share * (together - solution.work)
        worthwhile = share == 1 or work > 2 * UNIT * problem.rounds * searchers
        if not solution.optimal and worthwhile and (width := beam.width_for(work)) > _NARROW * (share == 1):
            style = style or max(values, key=values.__getitem__)
            solution.learn(outcome := beam.search(solution.value, width, style))
            values[style] = max(values[style], outcome.value)
    # A team's beam is spread thin, so the rest goes to the ends of one or two routes at a time.
    while searchers > 1 and not solution.optimal and solution.work < allowance:
        fixed, first = solution.routes.copy(), max(0, random.integers(-problem.rounds // 4, problem.rounds))
        fixed[random.permutation(searchers)[: random.integers(1, 3)], first:] = NO_LOOK
        style = Style(random.uniform(0.1, 0.8), random.uniform(0.5, 0.97))
        solution.learn(
            beam.search(solution.value, 2 ** random.integers(3, 7), style, fixed)._replace(bound=1.0)
        )
