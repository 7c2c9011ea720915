"""Search problems, and their answers by enumeration. Nothing here shares code with the planner."""

from itertools import product
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from tests.strategies import Drawn, connected_graphs, motions


class Case(NamedTuple):
    graph: nx.Graph
    motion: Drawn
    start: np.ndarray
    misses: np.ndarray
    range: int
    moves: Any
    searchers: list
    rounds: int
    discount: float

    @property
    def keywords(self):
        names = ("range", "moves", "searchers", "rounds", "discount")
        own = {"transition": self.motion.argument, "start": self.start, "false_negative": self.misses}
        return own | {name: getattr(self, name) for name in names}

    def steps(self, node):
        return [node, *self.graph[node]] if self.moves is None else list(self.moves[node])


@st.composite
def cases(draw, reacts=None, most_plans=3000, max_nodes=6):
    """With as many rounds as `most_plans` allows, or a few less."""
    graph = draw(connected_graphs(3, max_nodes))
    motion = draw(motions(graph).filter(lambda motion: reacts in (None, motion.reacts)))
    size, rng = len(graph), np.random.default_rng(draw(st.integers(0, 10**6)))
    start = draw(st.sampled_from([rng.random(size), np.ones(size), np.eye(size)[-1]]))
    misses = draw(st.sampled_from([np.full(size, 0.6), rng.choice([0, 0.5, 0.8, 1], size), np.zeros(size)]))
    moves = None
    if draw(st.integers(0, 3)) == 3:  # a ring one way round, with short cuts and a dead end
        moves = nx.cycle_graph(size - 1, nx.DiGraph)
        moves.add_edges_from([(0, size - 1), *rng.integers(size - 1, size=(size, 2)).tolist()])
    searchers = draw(st.lists(st.integers(0, size - 2), min_size=1, max_size=3))
    reach, discount = draw(st.sampled_from([0, 0, 0, 1])), draw(st.sampled_from([1.0, 0.8]))
    case = Case(graph, motion, start / start.sum(), misses, reach, moves, searchers, 1, discount)
    branching = max(2, *(len(case.steps(node)) for node in graph))
    rounds = int(np.log(most_plans) / np.log(branching) / len(searchers))
    return case._replace(rounds=max(1, rounds - draw(st.sampled_from([0, 0, 1, 3]))))


class Rules:
    def __init__(self, case):
        self.case, node = case, case.motion.node
        self.distance = nx.floyd_warshall_numpy(case.graph)[:, node]
        self.missed = np.where(self.distance <= case.range, case.misses[node], 1.0)
        self.matrices = np.array([case.motion.matrix(agent) for agent in case.graph])
        self.prior = case.start[node] / np.bincount(node)[node]

    def matrix(self, searchers):
        nearest = np.array(searchers)[self.distance[list(searchers)].argmin(axis=0)]
        return self.matrices[nearest, np.arange(len(nearest))]

    def follow(self, routes):
        """The chance of a find in each round, and the last belief over nodes, not normalised."""
        unfound, found = self.prior, []
        for before, after in zip(routes.T[:-1], routes.T[1:], strict=True):
            moved = unfound @ self.matrix(before)
            unfound = moved * self.missed[after].prod(axis=0)
            found.append(moved.sum() - unfound.sum())
        return np.array(found), np.bincount(self.case.motion.node, unfound)

    def value(self, routes):
        return self.follow(routes)[0] @ self.case.discount ** np.arange(1, self.case.rounds + 1)

    def optimum(self):
        """Every plan is tried. Those with the searchers in the same places are carried together."""
        plans = {tuple(self.case.searchers): (self.prior[None], np.zeros(1))}
        for round in range(1, self.case.rounds + 1):
            longer = {}
            for before, (unfound, value) in plans.items():
                moved = unfound @ self.matrix(before)
                for after in product(*map(self.case.steps, before)):
                    missed = self.missed[list(after)].prod(axis=0)
                    gain = self.case.discount**round * moved @ (1 - missed)
                    longer.setdefault(after, []).append((moved * missed, value + gain))
            plans = {
                after: tuple(map(np.concatenate, zip(*parts, strict=True))) for after, parts in longer.items()
            }
        return max(value.max() for _, value in plans.values())
