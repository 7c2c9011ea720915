"""The states that matter to a search for a target that does not react. Planners leave out the others."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from agents.search.problem import Problem, as_sparse
from model.arrays import Floats, Integers, owners


def first_looks(problem: Problem) -> Floats:
    """(nodes,) the first round in which a look can cover each node, or ∞."""
    steps = problem.steps
    moves = csr_array((np.ones(len(steps.look)), steps.end[steps.look], steps.start), (len(steps.node),) * 2)
    by_look, by_node = np.full(len(steps.end), np.inf), np.full(len(problem.detection), np.inf)
    np.minimum.at(by_look, steps.look, _hops(moves, problem.starts, problem.rounds)[owners(steps.start)] + 1)
    np.minimum.at(by_node, steps.seen, np.repeat(by_look, np.diff(steps.first_seen)))
    return np.where((by_node <= problem.rounds) & (problem.detection > 0), by_node, np.inf)


def findable_states(problem: Problem, first_look: Floats) -> Integers:
    """Those on some way, short enough, from where the target may start to where a searcher may look."""
    matrix, moves = as_sparse(problem.motion.rows()) > 0, problem.rounds * problem.motion.substeps
    looked_at = np.flatnonzero(first_look[problem.motion.node] < np.inf)
    through = _hops(matrix, np.flatnonzero(problem.prior), moves) + _hops(matrix.T, looked_at, moves)
    return np.flatnonzero(through <= moves)


def _hops(matrix: csr_array, sources: Integers, limit: int) -> Floats:
    matrix = matrix.tocsr()
    edges = np.ones(matrix.nnz), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return dijkstra(csr_array(edges, matrix.shape), indices=sources, min_only=True, limit=limit)
