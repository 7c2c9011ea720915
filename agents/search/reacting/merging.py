"""An upper bound for a target with any motion: a relaxed decision diagram (Andersen et al., 2007).

Partial plans whose searchers were in the same positions for the last few rounds merge into one, which has
the greatest of their gains and, in each state, the greatest of their beliefs. Whatever follows finds at least
as much from there as from any of them. Merging inflates the beliefs, so the bound suits short searches.
"""

from typing import NamedTuple

import numpy as np

from agents.search.levels import extensions
from agents.search.problem import Problem, footprints
from agents.search.reactions import Reactions

_MOST_BELIEFS = 2**24  # numbers, for a level
_CALLS = 300_000  # the work of the NumPy calls of a level


class Merged(NamedTuple):
    bound: float
    rounds: int  # those that it got through
    work: int


def merged_bound(problem: Problem, reactions: Reactions, memory: int, known: float, allowance: int) -> Merged:
    """Tell plans apart by their last `memory` rounds. Return the `known` bound if this cannot beat it."""
    steps, searchers, states = problem.steps, len(problem.starts), len(problem.prior)
    sees = footprints(steps, problem.motion.first_state, problem.detection)
    beliefs, gains, work = problem.prior[None], np.zeros(1), -reactions.work
    trails = np.tile(problem.starts[:, None], (1, 1, memory))  # (plans, searchers, memory), the latest first
    for level in range(problem.rounds * searchers):
        round, searcher = divmod(level, searchers)
        if searcher == 0:
            beliefs = reactions.move(problem.discount * beliefs, steps.node[trails[:, :, 0]], round + 1)
        parent, _, look = extensions(problem, trails[:, searcher, 0], round)
        work += _CALLS + len(look) * (300 + 12 * states)
        if gains.max() >= known or work + reactions.work > allowance or len(look) * states > _MOST_BELIEFS:
            return Merged(known, round, work + reactions.work)
        trails = trails[parent]
        trails[:, searcher] = np.column_stack([steps.end[look], trails[:, searcher, :-1]])
        order = np.lexsort(trails.reshape(len(look), -1).T)
        trails, parent, look = trails[order], parent[order], look[order]
        firsts = np.flatnonzero(np.diff(trails, axis=0, prepend=-1).any(axis=(1, 2)))
        found = sees[look].toarray() * beliefs[parent]
        gains = np.maximum.reduceat(gains[parent] + found.sum(axis=1), firsts)
        trails, beliefs = trails[firsts], np.maximum.reduceat(beliefs[parent] - found, firsts)
    return Merged(min(known, gains.max()), problem.rounds, work + reactions.work)
