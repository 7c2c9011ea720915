"""A target that does not react, cut down to the states that matter to a search."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from agents.search.problem import Problem
from model.core.matrices import CSC, CSR, as_rows, as_sparse
from model.support.arrays import Floats, Integers, owners


class Target(NamedTuple):
    """Its probability decays by the discount as it moves, and is lost if it leaves these states."""

    rows: CSR
    columns: CSC
    prior: Floats  # (states,)
    detection: CSR  # from looks to states
    first_look: Floats  # (states,) the first round in which a look can find it there, or ∞


def findable_target(problem: Problem) -> Target:
    """The target on the states of every way from where it may start to where a look may find it in time."""
    matrix = as_sparse(problem.motion.matrix())
    first_look = _first_looks(problem)
    from_start = _hops(matrix > 0, np.flatnonzero(problem.prior), problem.rounds)
    to_look = _hops(matrix.T > 0, np.flatnonzero(first_look < np.inf), problem.rounds)
    kept = np.flatnonzero(from_start + to_look <= problem.rounds)
    if not len(kept):  # the kernels need a state
        kept = np.flatnonzero(problem.prior)[:1]
    matrix = matrix[kept][:, kept] * problem.discount
    return Target(
        as_rows(matrix),
        CSC(*as_rows(matrix.T)),
        problem.prior[kept],
        as_rows(problem.detection[:, kept]),
        first_look[kept],
    )


def _first_looks(problem: Problem) -> Floats:
    steps = problem.steps
    positions = len(steps.node)
    moves = csr_array((np.ones(len(steps.look)), steps.end[steps.look], steps.start), (positions, positions))
    by_position = _hops(moves, problem.starts, problem.rounds)
    by_look = np.full(len(steps.end), np.inf)
    np.minimum.at(by_look, steps.look, by_position[owners(steps.start)] + 1)
    by_state = np.full(len(problem.prior), np.inf)
    np.minimum.at(by_state, problem.detection.indices, np.repeat(by_look, np.diff(problem.detection.indptr)))
    return np.where(by_state <= problem.rounds, by_state, np.inf)


def _hops(matrix: csr_array, sources: Integers, limit: int) -> Floats:
    """The fewest of the matrix's entries that lead from any source to each row, or ∞ beyond the limit."""
    matrix = matrix.tocsr()
    edges = np.ones(matrix.nnz), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return dijkstra(csr_array(edges, matrix.shape), indices=sources, min_only=True, limit=limit)
