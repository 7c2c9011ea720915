"""How the budget is spent: a narrow beam, the bounds, a wide beam and, for a team, replanning parts."""

import numpy as np

from agents.search.annealing import NeighbourhoodSearch, anneal
from agents.search.budget import UNIT, Workers, shares_that_pay
from agents.search.problem import NO_LOOK, Problem
from agents.search.reacting.beam import Heuristic, TeamBeam
from agents.search.reacting.bounds import may_be_found, merged_bound
from agents.search.solution import Solution

_NARROW = 8
_HEURISTIC = Heuristic(weight=0.6, decay=0.7)
_TEMPERATURE = 0.1


def plan_reacting(solution: Solution, allowance: int, random: np.random.Generator, workers: Workers) -> None:
    problem = solution.problem
    is_team = len(problem.starts) > 1
    beam = TeamBeam(problem, solution.reactions, allowance // 4)
    solution.work += beam.work + solution.reactions.work
    solution.learn(beam.search(solution.value, _NARROW, _HEURISTIC))
    if solution.value == 0 and not solution.optimal and not may_be_found(problem, solution.reactions):
        solution.bound = 0.0
    for share in shares_that_pay(solution, allowance, 135 * UNIT):
        until = solution.work + share
        bound = solution.bound
        _tighten_bound(solution, solution.work + share // 3)
        if (
            not is_team and solution.bound == bound
        ):  # the beam's is then the only bound, so it goes no narrower
            until = solution.work + share
        width = beam.width_for((until - solution.work) / (3 if is_team else 1))
        if not solution.optimal and width > _NARROW:
            solution.learn(beam.search(solution.value, width, _HEURISTIC))
        if not solution.optimal and is_team:
            anneal(
                solution, [TeamReplanner(problem, beam, random)], until - solution.work, workers, brief=True
            )


def _tighten_bound(solution: Solution, until: int) -> None:
    """Merge partial plans with ever longer memories, unless the beliefs swell too soon for that."""
    problem = solution.problem
    for memory in range(1, problem.rounds + 1):
        if solution.optimal or solution.work >= until:
            return
        merged = merged_bound(problem, solution.reactions, memory, solution.bound, until - solution.work)
        solution.tighten(merged.bound, merged.work)
        if merged.rounds < problem.rounds / 2:
            return


class TeamReplanner(NeighbourhoodSearch):
    """A team's beam is spread thin, so a trial replans the ends of just one or two routes."""

    def __init__(self, problem: Problem, beam: TeamBeam, random: np.random.Generator) -> None:
        super().__init__(problem, _TEMPERATURE, random)
        self._beam = beam

    def try_change(self, threshold: float, heat: float) -> None:
        random = self.random
        rounds = self.problem.rounds
        fixed = self.routes.copy()
        if random.random() < heat - 0.4:  # other ways to herd the target are far off, so start afresh
            fixed[:] = NO_LOOK
        else:
            first = max(0, random.integers(-rounds // 4, rounds))
            searchers = random.permutation(len(fixed))[: random.integers(1, 3)]
            fixed[searchers, first:] = NO_LOOK
        heuristic = Heuristic(weight=random.uniform(0.1, 0.8), decay=random.uniform(0.5, 0.97))
        width = _NARROW * 2 ** int(random.integers(4))
        outcome = self._beam.search(self.value, width, heuristic, fixed)
        self.work += outcome.work
        if outcome.routes is not None and outcome.value > threshold:
            self.adopt(outcome.routes, outcome.value)
