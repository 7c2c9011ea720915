"""Plain versions of the two standard methods of search planning. They share no code with the planner.

The target takes a lazy random walk. A searcher stays or takes an edge, so its steps are the target's.
"""

from typing import NamedTuple

import networkx as nx
import numba
import numpy as np
from scipy.sparse import csr_array, diags_array

from model.support.arrays import Floats, Integers


class Case(NamedTuple):
    graph: nx.Graph  # its nodes count from 0
    starts: list[int]
    rounds: int
    prior: Floats
    detection: float
    stay: float = 0.6

    def transition(self) -> csr_array:
        edges = csr_array(nx.adjacency_matrix(self.graph, range(len(self.graph)), weight=None), dtype=float)
        leave = diags_array((1 - self.stay) / edges.sum(axis=1))
        return csr_array(leave @ edges + diags_array(np.full(len(self.graph), self.stay)))


def chance_of_a_find(case: Case, routes: Integers) -> float:
    """`routes` is (searchers, rounds + 1), from the starts."""
    transition = case.transition()
    assert (transition[routes[:, :-1].ravel(), routes[:, 1:].ravel()] > 0).all()
    unfound = case.prior
    for nodes in routes.T[1:]:
        unfound = unfound @ transition
        np.multiply.at(unfound, nodes, 1 - case.detection)
    return float(1 - unfound.sum())


def receding_horizon(case: Case, depth: int = 5) -> Integers:
    """Each round, each searcher in turn tries every path of this depth (Hollinger et al., 2009).

    It takes the first step of the path that adds most to those which the earlier searchers have chosen.
    """
    transition = case.transition()
    routes = np.tile(np.array(case.starts)[:, None], case.rounds + 1)
    unfound = case.prior
    for round in range(1, case.rounds + 1):
        missed = np.ones((min(depth, case.rounds + 1 - round), len(unfound)))  # by the earlier searchers
        for route in routes:
            path = _best_path(transition, case.detection, unfound, missed, route[round - 1])
            missed[np.arange(len(path)), path] *= 1 - case.detection
            route[round] = path[0]
        unfound = (unfound @ transition) * missed[0]
    return routes


def _best_path(
    transition: csr_array, detection: float, unfound: Floats, missed: Floats, start: int
) -> Integers:
    near = np.array([start])  # only a target on these nodes can meet a path, or come from one that has
    for _ in range(2 * len(missed)):
        near = np.unique(transition[near].indices)
    moves = transition[near][:, near]
    paths = np.searchsorted(near, [[start]])
    beliefs = unfound[None, near]
    for others_miss in missed[:, near]:
        parent, node = moves[paths[:, -1]].nonzero()
        paths = np.column_stack([paths[parent], node])
        beliefs = ((beliefs @ moves) * others_miss)[parent]
        beliefs[np.arange(len(node)), node] *= 1 - detection
    return near[paths[beliefs.sum(axis=1).argmin(), 1:]]


def branch_and_bound(case: Case) -> float:
    """The optimum, depth first with the DMEAN bound (Lau, Huang and Dissanayake, 2008) for each searcher."""
    matrix = case.transition()
    rows = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
    routes = np.tile(np.array(case.starts)[:, None], case.rounds + 1)
    unsearched, to_go = np.zeros((2, case.rounds + 2, len(case.prior)))
    return _descend(rows, case.detection, routes, 0, case.prior @ matrix, 0.0, 0.0, unsearched, to_go)


@numba.njit(fastmath=True)
def _move(rows, belief, moved):
    first, destination, probability = rows
    moved[:] = 0
    for node in range(len(belief)):
        for entry in range(first[node], first[node + 1]):
            moved[destination[entry]] += belief[node] * probability[entry]


@numba.njit(fastmath=True)
def _dmean(rows, detection, now, last, unsearched, to_go):
    """to_go[t, node] bounds what a searcher finds from its look there in round t on."""
    first, destination, probability = rows
    for round in range(now, last):
        _move(rows, unsearched[round], unsearched[round + 1])
    for node in range(unsearched.shape[1]):
        to_go[last, node] = detection * unsearched[last, node]
    for round in range(last - 1, now - 1, -1):
        for node in range(unsearched.shape[1]):
            found = detection * unsearched[round, node]
            longest = 0.0
            for entry in range(first[node], first[node + 1]):
                counted_twice = detection * found * probability[entry]
                longest = max(longest, to_go[round + 1, destination[entry]] - counted_twice)
            to_go[round, node] = found + longest


@numba.njit(fastmath=True)
def _descend(rows, detection, routes, level, belief, gain, best, unsearched, to_go):
    """The best value below a node of the tree, or `best`. At each level one searcher takes one step."""
    first, destination, _ = rows
    searchers = len(routes)
    last = routes.shape[1] - 1
    round = level // searchers + 1
    mover = level % searchers
    if round > last:
        return max(best, gain)
    unsearched[round] = belief
    _dmean(rows, detection, round, last, unsearched, to_go)
    others = gain
    for other in range(searchers):
        next_round = round + (other < mover)
        if other != mover and next_round <= last:
            node = routes[other, next_round - 1]
            others += to_go[next_round][destination[first[node] : first[node + 1]]].max()
    node = routes[mover, round - 1]
    options = destination[first[node] : first[node + 1]]
    bounds = others + to_go[round][options]
    is_twin = mover > 0 and (routes[mover, :round] == routes[mover - 1, :round]).all()
    for option in np.argsort(-bounds):
        step = options[option]
        if bounds[option] <= best + 1e-12 or (is_twin and step < routes[mover - 1, round]):
            continue
        routes[mover, round] = step
        after = belief.copy()
        after[step] *= 1 - detection
        if mover == searchers - 1:
            _move(rows, after.copy(), after)
        found = detection * belief[step]
        best = _descend(rows, detection, routes, level + 1, after, gain + found, best, unsearched, to_go)
    return best
