"""Breadth-first branch and bound, for a target that does not react.

A level holds every partial plan that the bound and dominance leave. Where that is more than the budget pays
for, the most promising go on, as in a beam search, and the best bound among the rest bounds the optimum.
"""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from agents.search.dominance import Candidates, Sieve, Survivors
from agents.search.effort import Workers
from agents.search.levels import Outcome, extensions, finds, trace
from agents.search.problem import TOLERANCE, Problem, Target
from agents.search.relaxation import Relaxation
from model.arrays import Floats, Integers

_MEMORY = 2**29  # bytes for the beliefs of one level
_SHARE = 0.4  # of the work that is left, for one level
_CHUNK = 2048  # candidates in a task
_OPERATION = 3  # the work of one operation on a row of lanes


def branch_and_bound(
    problem: Problem, target: Target, relaxation: Relaxation, best: float, allowance: int, workers: Workers
) -> Outcome:
    """Look for a plan that is worth more than `best`."""
    steps, searchers, states = problem.steps, len(problem.starts), len(target.prior)
    motion = csr_array(relaxation.columns[::-1], (states, states))
    beliefs, gains, positions = target.prior[None].copy(), np.zeros(1), problem.starts[None]
    bounds = np.ones((1, np.diff(steps.start).max()))
    levels: list[tuple[Integers, Integers]] = []
    dropped, work, work_each = 0.0, 0, 1.0
    for level in range(problem.rounds * searchers):
        round, searcher = divmod(level, searchers)
        if searcher == 0:
            _move(motion, beliefs)
        parent, option, look = extensions(problem, positions[:, searcher], round)
        bound = bounds[parent, option]
        chosen = np.flatnonzero(bound > best + TOLERANCE)
        width = int(max(64, min(_SHARE * (allowance - work) / work_each, 4 * _MEMORY / 8 / max(states, 1))))
        if len(chosen) > width:
            ranked = chosen[np.argpartition(-bound[chosen], width)]
            chosen, dropped = ranked[:width], max(dropped, bound[ranked[width]])
        if not len(chosen):
            return Outcome(None, 0.0, dropped, work)
        parent, look, bound = parent[chosen], look[chosen], bound[chosen]
        gain = gains[parent] + finds(relaxation.footprints, beliefs, parent, look)
        if level + 1 == problem.rounds * searchers:
            break
        positions = positions[parent]
        positions[:, searcher] = steps.end[look]
        order, group = _grouped(positions, searcher + 1, bound)
        candidates = Candidates(parent[order], look[order], gain[order], positions[order], group)
        sieve = Sieve(relaxation, steps, beliefs, problem.rounds - round, searcher + 1)
        (kept, beliefs, bounds), spent = _sifted(sieve, candidates, best, workers)
        work, work_each = work + spent + 300_000, spent / max(len(group), 64)
        gains, positions = candidates.gain[kept], candidates.positions[kept]
        levels.append((candidates.parent[kept].astype(np.int32), candidates.look[kept].astype(np.int32)))
    last = int(gain.argmax())
    return Outcome(trace([*levels, (parent, look)], last, searchers), gain[last], dropped, work)


def _sifted(sieve: Sieve, candidates: Candidates, best: float, workers: Workers) -> tuple[Survivors, int]:
    """The survivors, and the work done. Each task takes whole groups."""
    group = candidates.group
    cuts = [*np.unique(np.searchsorted(group, group[::_CHUNK])), len(group)]
    chunks = [Candidates(*(array[first:last] for array in candidates)) for first, last in pairwise(cuts)]
    sift = partial(sieve.sift, best=best, stop=workers.stop)
    parts, works = zip(*workers.run(sift, chunks, brief=len(group) < 256), strict=True)
    for part, first in zip(parts, cuts, strict=False):
        part.index[:] += first
    return Survivors(*map(np.concatenate, zip(*parts, strict=True))), _OPERATION * sum(works) + 1000 * len(
        group
    )


def _move(columns: csr_array, beliefs: Floats) -> None:
    for first in range(0, len(beliefs), 256):
        beliefs[first : first + 256] = (columns @ beliefs[first : first + 256].T).T


def _grouped(positions: Integers, moved: int, bound: Floats) -> tuple[Integers, Integers]:
    """An order with the best first in each group, and the groups in that order. Searchers have no names."""
    key = np.hstack([np.sort(positions[:, :moved]), np.sort(positions[:, moved:])])
    order = np.lexsort([-bound, *key.T])
    return order, np.concatenate([[0], np.diff(key[order], axis=0).any(axis=1).cumsum()])
