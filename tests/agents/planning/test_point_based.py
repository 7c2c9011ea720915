"""The solver against exact values, from a search of the whole tree of surveys, reports and moves."""

from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.chase.planner.problems import joint_pomdp
from agents.planning.point_based import solver
from agents.planning.point_based.backups import new_policy_graph, sweep
from agents.planning.point_based.lookahead import new_workspace
from model.chase.game import new_arena
from model.chase.rules import SETTINGS, Rules
from model.io.graph_files import read_graph
from tests.strategies import connected_graphs, motions, sensors

ROUND_COST, DISCOUNT = 0.02, 0.9
EXHAUSTIVE = solver.Settings(
    (solver.Stage(1, 12, 1),) * 2, 64, 8, 0.3, candidates=99, negligible=0.0, information_bonus=0.0
)


class Tree:
    """Costs of (prey, predator) measures, which need not be products or sum to 1."""

    def __init__(self, graph, prey, predator, table, rules):
        self.graph, self.prey, self.predator, self.table, self.rules = graph, prey, predator, table, rules

    def animals(self):
        return (self.prey, self.rules.prey_hidden), (self.predator, self.rules.predator_hidden)

    def sightings(self):
        """The likelihoods of each thing that may be seen of the prey and the predator."""
        return product(*([1] if hidden else np.eye(len(motion.node)) for motion, hidden in self.animals()))

    def reports(self, survey):
        return product(
            *(self.table[survey, motion.node].T if hidden else [1] for motion, hidden in self.animals())
        )

    def before_sighting(self, agent, mass, rounds):
        return sum(self.before_survey(agent, mass * np.outer(*seen), rounds) for seen in self.sightings())

    def before_survey(self, agent, mass, rounds):
        if not rounds or not mass.any():
            return 0
        return min(
            sum(
                min(
                    self.after_move(node, mass * np.outer(*reported), rounds - 1)
                    for node in (agent, *self.graph[agent])
                )
                for reported in self.reports(survey)
            )
            for survey in self.graph
        )

    def after_move(self, agent, mass, rounds):
        if not mass.any():
            return 0
        lost, mass = self.meet(agent, mass, self.rules.shared_node == "win")
        cost = lost
        lost, mass = self.meet(agent, self.prey.matrix(agent).T @ mass @ self.predator.matrix(agent), True)
        return cost + lost + ROUND_COST * mass.sum() + DISCOUNT * self.before_sighting(agent, mass, rounds)

    def meet(self, agent, mass, prey_first):
        prey, predator = (self.prey.node == agent)[:, None], self.predator.node == agent
        return (mass * predator * ~(prey & prey_first)).sum(), mass * ~prey * ~predator

    def priors(self, agent, factors):
        """A pair of beliefs, one round on."""
        for motion, belief in zip((self.prey, self.predator), factors, strict=True):
            yield (belief * (motion.node != agent)) @ motion.matrix(agent) * (motion.node != agent)


@st.composite
def chases(draw, hidden=SETTINGS, nodes=4):
    graph = draw(connected_graphs(3, nodes))
    prey, predator, (options, table) = draw(motions(graph)), draw(motions(graph)), draw(sensors(graph))
    options |= {
        "hidden": draw(st.sampled_from(hidden)),
        "shared_node": draw(st.sampled_from(["win", "loss"])),
    }
    rules = Rules(prey=prey.argument, predator=predator.argument, **options)
    pomdp, animals = joint_pomdp(new_arena(read_graph(graph), rules))
    pomdp = replace(pomdp, round_cost=ROUND_COST, discount=DISCOUNT)
    return Tree(graph, prey, predator, table, rules), pomdp, animals


def backed_up(pomdp, alpha, beliefs):
    """Every node's vectors one round longer. `beliefs[node]` lists an (outer, inner) pair for each vector."""
    vectors, result = alpha.shape[2], alpha.copy()
    points, work = solver.new_belief_set(pomdp, vectors), new_workspace(pomdp, vectors)
    for node, pairs in beliefs.items():
        points.count[node] = len(pairs)
        for (index, pair), target in product(enumerate(pairs), range(2)):
            belief = pair[target] / (pair[target].sum() or 1)
            points.probability[target][node, index] = belief[points.states[target][node]]
        values = solver.new_values(pomdp, alpha.copy(), EXHAUSTIVE)
        sweep(values, points, new_policy_graph(pomdp, vectors), work, np.array([node]), True)
        result[node] = values.alpha[node]
    return result


@settings(max_examples=40)
@given(chases(), st.integers(0, 99))
def test_backups_at_every_reachable_belief_give_the_exact_three_round_cost(chase, seed):
    tree, pomdp, animals = chase
    animals_of, hidden = (tree.prey, tree.predator), (tree.rules.prey_hidden, tree.rules.predator_hidden)
    start = [np.random.default_rng(seed).dirichlet(np.ones(len(motion.node))) for motion in animals_of]
    first, later = list(tree.priors(0, start)), {node: [] for node in (0, *tree.graph[0])}
    for node, survey in product(later, tree.graph):
        for of_prey, of_predator in tree.reports(survey):
            pair = list(tree.priors(node, (first[0] * of_prey, first[1] * of_predator)))
            later[node].append([pair[animal] for animal in animals])
    sizes, vectors = [len(start[animal]) for animal in animals], len(later[0]) if any(hidden) else 1
    alpha = np.zeros((len(tree.graph), sizes[0] * sizes[1], vectors), np.float32)
    for beliefs in (
        {node: [[np.ones(size) for size in sizes]] for node in tree.graph},
        {node: pairs[:vectors] for node, pairs in later.items()},
        {0: [[first[animal] for animal in animals]]},
    ):
        alpha = backed_up(pomdp, alpha, beliefs)
    cost = np.outer(*(start[animal] for animal in animals)).ravel() @ alpha[0, :, 0]
    assert cost == pytest.approx(tree.after_move(0, np.outer(*start), 2), abs=2e-6)


@settings(max_examples=10)
@given(chases(hidden=["none"], nodes=5))
def test_qmdp_solves_the_bellman_equation(chase):
    tree, pomdp, _ = chase
    shape = len(tree.graph), len(tree.predator.node), len(tree.prey.node)
    alpha = solver.solve_qmdp(pomdp, EXHAUSTIVE, 1e9).alpha.reshape(shape).transpose(0, 2, 1)
    for agent, *state in np.ndindex(alpha.shape):
        mass = np.zeros(alpha.shape[1:])
        mass[*state] = 1
        left = tree.meet(agent, mass, False)[1]
        left = tree.meet(agent, tree.prey.matrix(agent).T @ left @ tree.predator.matrix(agent), True)[1]
        best = alpha[[agent, *tree.graph[agent]]].min(axis=0)
        expected = tree.after_move(agent, mass, 0) + DISCOUNT * (left * best).sum()
        assert alpha[agent, *state] == pytest.approx(expected, abs=5e-4)


def test_more_work_buys_more_vectors_and_the_solution_repeats_exactly():
    pomdp, _ = joint_pomdp(new_arena(read_graph(nx.cycle_graph(12)), Rules(hidden="both")))
    qmdp = solver.solve_qmdp(pomdp, EXHAUSTIVE, 1e7)
    counts = [solver.affordable_vectors(qmdp, EXHAUSTIVE, budget) for budget in (1e3, 3e8, 1e12)]
    assert counts[0] == 1 < counts[1] < counts[2] == 48
    first, second = (solver.solve(qmdp, EXHAUSTIVE, 8).alpha for _ in range(2))
    assert np.array_equal(first, second)
    assert (first >= qmdp.alpha - 1e-5).all(), "no policy beats one that sees everything"
    assert first.mean() > qmdp.alpha.mean()
