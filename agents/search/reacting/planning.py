"""How the budget is spent: a narrow beam, the bounds, a wide beam and, for a team, replanning parts."""

import numpy as np

from agents.search.effort import GROWTH, UNIT, attempts
from agents.search.problem import NO_LOOK
from agents.search.reacting.beam import Style, TeamBeam
from agents.search.reacting.informed import may_be_found
from agents.search.reacting.merging import merged_bound
from agents.search.solution import Solution

_NARROW = 8
_STYLE = Style(optimism=0.6, decay=0.7)
_TEMPERATURE = 0.1  # at first, as a share of the value


def plan_reacting(solution: Solution, allowance: int, random: np.random.Generator) -> None:
    problem, reactions = solution.problem, solution.reactions
    beam, alone = TeamBeam(problem, reactions, allowance // 4), len(problem.starts) == 1
    solution.work += beam.work + reactions.work
    solution.learn(beam.search(solution.value, _NARROW, _STYLE))
    if solution.value == 0 and not solution.optimal and not may_be_found(problem, reactions):
        solution.bound = 0.0
    for left in attempts(allowance, 200 * UNIT):
        until = solution.work + (allowance - solution.work) // GROWTH**left
        _merge(solution, (2 * solution.work + until) // 3)
        width = beam.width_for((until - solution.work) / (1 if alone else 3))
        if not solution.optimal and width > _NARROW:
            solution.learn(beam.search(solution.value, width, _STYLE))
        if not alone:
            _anneal(solution, beam, until, random)


def _merge(solution: Solution, until: int) -> None:
    """Lower the bound with ever longer memories, unless the beliefs swell too soon for that."""
    problem = solution.problem
    for memory in range(1, problem.rounds + 1):
        if solution.optimal or solution.work >= until:
            return
        merged = merged_bound(problem, solution.reactions, memory, solution.bound, until - solution.work)
        solution.tighten(merged.bound, merged.work)
        if merged.rounds < problem.rounds / 2:
            return


def _anneal(solution: Solution, beam: TeamBeam, until: int, random: np.random.Generator) -> None:
    """A team's beam is spread thin, so replan the ends of one or two routes at a time."""
    rounds, share = solution.problem.rounds, until - solution.work
    routes, value = solution.routes, solution.value
    while not solution.optimal and solution.work < until:
        left, fixed = (until - solution.work) / share, routes.copy()
        if random.random() < left - 0.4:  # other ways to herd the target are far off, so start afresh
            fixed[:] = NO_LOOK
        else:
            first = max(0, random.integers(-rounds // 4, rounds))
            fixed[random.permutation(len(fixed))[: random.integers(1, 3)], first:] = NO_LOOK
        style = Style(random.uniform(0.1, 0.8), random.uniform(0.5, 0.97))
        outcome = beam.search(value, _NARROW * 2 ** int(random.integers(4)), style, fixed)
        solution.learn(outcome._replace(bound=1.0))  # its bound is for the fixed steps only
        enough = value * (1 - _TEMPERATURE * left * random.exponential())
        if outcome.routes is not None and outcome.value > enough:
            routes, value = outcome.routes, outcome.value
