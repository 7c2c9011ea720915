"""Each method alone. Together they would hide one another's faults, since small problems are easy."""

from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse import csr_array

from agents.search import planner
from agents.search.budget import UNIT, Workers, shares_that_pay
from agents.search.oblivious.branch_and_bound import branch_and_bound
from agents.search.oblivious.linearisation import linear_bounds
from agents.search.oblivious.matrix_games import NEARLY, winning_mixture
from agents.search.oblivious.planning import ObliviousPlanner
from agents.search.oblivious.relaxation import relax
from agents.search.oblivious.replanning import Replanner
from agents.search.oblivious.target import findable_target
from agents.search.problem import Problem, Steps
from agents.search.reacting import planning
from agents.search.reacting.beam import Heuristic, TeamBeam
from agents.search.reacting.bounds import merged_bound
from agents.search.reactions import Reactions
from agents.search.solution import Solution
from model.core.matrices import as_matrix
from model.core.mixtures import side_by_side
from model.description import Model
from tests.agents.search.oracles import Rules, cases


def steps_of(moves):
    """From a matrix over nodes. Each node is a position, and has a look."""
    moves, nodes = csr_array(moves), np.arange(len(moves))
    arrays = moves.indptr, moves.indices, nodes, nodes
    return Steps(*(array.astype(np.uint32) for array in arrays))


def edge_steps(graph):
    return steps_of(nx.to_numpy_array(graph) + np.eye(len(graph)))


def problem_of(case):
    model = Model(case.graph, transition=case.motion.argument, start=case.start)
    moves = [[far in case.steps(near) for far in case.graph] for near in case.graph]
    steps = steps_of(moves)
    in_range = nx.floyd_warshall_numpy(case.graph) <= case.range
    detection = csr_array((in_range * (1 - case.misses))[:, model.chain.node])
    starts = np.array(case.searchers)
    return Problem(model.chain, model.prior(), detection, steps, starts, case.rounds, case.discount)


def uniform_problem(graph, transition, starts, rounds):
    graph = nx.convert_node_labels_to_integers(graph)
    model, steps = Model(graph, transition=transition), edge_steps(graph)
    detection = csr_array(0.8 * np.eye(len(graph)))
    return Problem(model.chain, model.prior(), detection, steps, np.array(starts), rounds)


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


@settings(max_examples=20)
@given(st.sampled_from(["walk", "flee"]), st.integers(0, 10**6))
def test_each_look_may_have_its_own_chance_in_each_state_of_a_mixture(transition, seed):
    rng, graph = np.random.default_rng(seed), nx.lollipop_graph(3, 2)
    chain = side_by_side([Model(graph, transition=name).chain for name in (transition, "still")], [0.5, 0.5])
    prior, detection = rng.dirichlet(np.ones(10)), rng.random((5, 10)) * (rng.random((5, 10)) < 0.4)
    matrices = [as_matrix(chain.matrix(agent)) for agent in graph]

    def best_from(node, unfound, rounds):
        moved = unfound @ matrices[node]
        return max(
            moved @ detection[far] + (rounds > 1 and best_from(far, moved * (1 - detection[far]), rounds - 1))
            for far in [node, *graph[node]]
        )

    problem = Problem(chain, prior, csr_array(detection), edge_steps(graph), np.array([0]), 5)
    solution, optimum = planner.solve(problem, 200), best_from(0, prior, 5)
    assert solution.optimal
    assert solution.value == pytest.approx(optimum, abs=1e-12)
    if problem.oblivious:
        bounds = linear_bounds(problem, findable_target(problem))
        assert min(bound for bound, _ in islice(bounds, 8)) >= optimum - 1e-12


def test_annealing_finds_ways_to_herd_a_fleeing_target_that_the_beam_misses(monkeypatch):
    problem = uniform_problem(nx.grid_2d_graph(9, 9), "flee", [40, 40], 10)
    annealed = planner.solve(problem, 700).value
    monkeypatch.setattr(planning, "anneal", lambda *_, **__: None)
    assert annealed > 1.1 * planner.solve(problem, 700).value


def test_a_search_stops_once_its_plan_and_its_bound_have_settled():
    problem = uniform_problem(nx.complete_graph(12), "walk", [0, 0, 0], 12)  # all plans are much alike
    solution = planner.solve(problem, 4200)
    assert not solution.optimal
    assert solution.value == pytest.approx(1 - (1 - 3 * 0.8 / 12) ** 12)
    assert solution.work < 1500 * UNIT


def test_a_search_goes_on_while_its_plan_improves():
    problem = uniform_problem(nx.path_graph(3), "walk", [0], 1)
    for gains, attempts in ((0.1, 0.1), 2), ((0.0, 0.1), 1):
        solution, shares = Solution(problem, None, value=0.1), []
        for share, gain in zip(shares_that_pay(solution, 8000 * UNIT, 500 * UNIT), gains, strict=False):
            solution.value += gain
            solution.work += share
            shares.append(share // UNIT)
        assert shares == [1000, 7000][:attempts]
