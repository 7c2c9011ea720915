"""Each method alone. Together they would hide one another's faults, since small problems are easy."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from agents.search.budget import Workers
from agents.search.oblivious.branch_and_bound import branch_and_bound
from agents.search.oblivious.linearisation import linear_bounds
from agents.search.oblivious.matrix_games import NEARLY, winning_mixture
from agents.search.oblivious.planning import ObliviousPlanner
from agents.search.oblivious.relaxation import relax
from agents.search.oblivious.replanning import Replanner
from agents.search.oblivious.target import findable_target
from agents.search.reacting.beam import Heuristic, TeamBeam
from agents.search.reacting.bounds import merged_bound
from agents.search.reactions import Reactions
from agents.search.solution import Solution
from experiments.search.setting import set_up
from model.description import Model
from tests.agents.search.oracles import Rules, cases


def problem_of(case):
    options = {name: case.keywords[name] for name in ("transition", "start", "false_negative", "range")}
    model = Model(case.graph, **options)
    return set_up(model, None, case.searchers, case.rounds, case.discount, None, case.moves).problem


@settings(max_examples=120)
@given(cases(False, 200_000, 9), st.sampled_from([1, 2]), st.sampled_from([1e-9, 0.02, 1]), st.booleans())
def test_branch_and_bound_finds_the_optimum_or_bounds_it(case, memory, shortfall, starved):
    problem, rules = problem_of(case), Rules(case)
    optimum, target = rules.optimum(), findable_target(problem)
    if optimum < 1e-9:
        return
    relaxation, best = relax(target, problem.steps, memory), max(optimum - shortfall, 0)
    with Workers(2) as workers:
        outcome = branch_and_bound(problem, target, relaxation, best, 0 if starved else 10**12, workers)
    assert max(outcome.value, outcome.bound) >= optimum - 1e-12
    assert starved or outcome.bound == 0
    if outcome.routes is not None:
        assert rules.value(problem.nodes(outcome.routes)) == pytest.approx(outcome.value, abs=1e-12)


@given(cases(False, 50_000, 9))
def test_every_linear_bound_holds(case):
    problem, optimum = problem_of(case), Rules(case).optimum()
    if optimum > 0:
        bounds = linear_bounds(problem, findable_target(problem))
        assert min(bound for bound, _ in islice(bounds, 8)) >= optimum - 1e-12


@settings(max_examples=25)
@given(cases(False, 50_000, 9))
def test_annealing_comes_close(case):
    problem, rules = problem_of(case), Rules(case)
    solution = Solution(problem, Reactions(problem.motion, 0))
    with Workers(1) as workers:
        ObliviousPlanner(solution, 0, np.random.default_rng(0), workers).anneal(10**7)
    assert rules.value(problem.nodes(solution.routes)) >= 0.98 * rules.optimum()


@settings(max_examples=25)
@given(cases(False, 50_000, 9))
def test_a_neighbourhood_search_knows_the_value_of_every_trial(case):
    problem, rules = problem_of(case), Rules(case)
    search = Replanner(problem, findable_target(problem), 1e-3, np.random.default_rng(0))
    for _ in range(10):
        search.try_change(threshold=0, heat=1)
        assert search.value == pytest.approx(rules.value(problem.nodes(search.routes)), abs=1e-12)


@settings(max_examples=100)
@given(cases(True, 20_000), st.sampled_from([1, 5, 10**6]), st.sampled_from([1e-9, 1]), st.booleans())
def test_the_team_beam_finds_the_optimum_or_bounds_it(case, width, shortfall, informed):
    problem, rules = problem_of(case), Rules(case)
    optimum, beam = rules.optimum(), TeamBeam(problem, Reactions(problem.motion, 0), 10**12 * informed)
    outcome = beam.search(optimum - shortfall, width, Heuristic(0.5, 0.8))
    assert max(outcome.value, outcome.bound) >= optimum - 1e-12
    assert width < 10**6 or outcome.bound == 0
    if outcome.routes is not None:
        assert rules.value(problem.nodes(outcome.routes)) == pytest.approx(outcome.value, abs=1e-12)


@given(cases(True, 20_000), st.sampled_from([1, 2, 99]))
def test_merging_bounds_the_optimum_and_meets_it_with_a_whole_memory(case, memory):
    problem, optimum = problem_of(case), Rules(case).optimum()
    bound = merged_bound(
        problem, Reactions(problem.motion, 0), min(memory, case.rounds), np.inf, 10**15
    ).bound
    assert bound >= optimum - 1e-12
    assert memory < case.rounds or bound == pytest.approx(optimum, abs=1e-12)


@given(st.integers(1, 12), st.integers(1, 30), st.integers(0, 10**6))
def test_games_are_won_when_a_linear_program_wins_them(rows, columns, seed):
    rng = np.random.default_rng(seed)
    score, threshold = rng.random((rows, columns)).round(1), rng.uniform(0.3, 0.7, rows)
    chosen, weight = np.empty(rows, np.int64), np.empty(rows)
    terms = winning_mixture(
        score, threshold, columns, np.empty((rows + 1, columns + rows + 1)), chosen, weight
    )
    limits, total = [(0, None)] * columns + [(None, None)], [[1] * columns + [0]]
    value = -linprog([0] * columns + [-1], np.c_[-score, np.ones(rows)], -threshold, total, [1], limits).fun
    assert (terms > 0) == (value > 0)
    if terms:
        assert weight[:terms].sum() == pytest.approx(1)
        assert (score[:, chosen[:terms]] @ weight[:terms] - threshold).min() >= NEARLY * value - 1e-9
