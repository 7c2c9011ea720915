"""Breadth-first branch and bound, for a target that does not react.

A level holds every partial plan that the bound and dominance leave. Where that is more than the budget pays
for, the best bound among those dropped becomes the value to beat. The search then proves that no plan exceeds
this value, which is an upper bound in place of a proof.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from agents.search.effort import Workers
from agents.search.levels import Outcome, extensions, finds, trace
from agents.search.oblivious.dominance import Candidates, Level, Survivors, sift
from agents.search.oblivious.relaxation import LANES, Relaxation
from agents.search.problem import TOLERANCE, Problem, Steps, Target
from model.arrays import Floats, Integers

_MEMORY = 2**30  # bytes for the candidates of a level
_SHARE = 0.4  # of the work that is left, for one level
_CALLS = 300_000  # the work of the NumPy calls of a level


def branch_and_bound(
    problem: Problem, target: Target, relaxation: Relaxation, best: float, allowance: int, workers: Workers
) -> Outcome:
    """Look for a plan that is worth more than `best`."""
    steps, searchers, states = problem.steps, len(problem.starts), len(target.prior)
    motion = csr_array(relaxation.columns[::-1], (states, states))
    beliefs, gains, positions = target.prior[None].copy(), np.zeros(1), problem.starts[None]
    bounds = np.ones((1, np.diff(steps.start).max()))
    levels: list[tuple[Integers, Integers]] = []
    widest = _MEMORY // 8 // (states + bounds.shape[1] + 3 * searchers + 10)
    dropped, work, work_each = 0.0, 0, 1.0
    for level in range(problem.rounds * searchers):
        round, searcher = divmod(level, searchers)
        if searcher == 0:
            _move(motion, beliefs)
        parent, option, look = extensions(problem, positions[:, searcher], round)
        bound = bounds[parent, option]
        chosen = np.flatnonzero(bound > best + TOLERANCE)
        width = int(np.clip(_SHARE * (allowance - work) / work_each, LANES, widest))
        if len(chosen) > width:
            ranked = chosen[np.argpartition(-bound[chosen], width)]
            chosen, best = ranked[:width], bound[ranked[width]]
            dropped = best
        if not len(chosen):
            return Outcome(None, 0.0, dropped, work)
        parent, look, bound = parent[chosen], look[chosen], bound[chosen]
        gain = gains[parent] + finds(relaxation.footprints, beliefs, parent, look)
        if level + 1 == problem.rounds * searchers:
            break
        positions = positions[parent]
        positions[:, searcher] = steps.end[look]
        order, groups = _grouped(positions, searcher + 1, bound)
        candidates = Candidates(parent[order], look[order], gain[order], positions[order])
        survivors = Survivors(
            np.full(len(order), -1), np.empty((len(order), states)), np.empty((len(order), bounds.shape[1]))
        )
        spent = _sifted(
            relaxation,
            steps,
            Level(beliefs, candidates, survivors, searcher + 1, problem.rounds - round, best),
            groups,
            workers,
        )
        rows = np.flatnonzero(survivors.candidate >= 0)
        kept, beliefs, bounds = survivors.candidate[rows], survivors.belief[rows], survivors.bound[rows]
        work, work_each = work + spent + _CALLS, spent / max(len(order), LANES)
        gains, positions = candidates.gain[kept], candidates.positions[kept]
        levels.append((candidates.parent[kept].astype(np.int32), candidates.look[kept].astype(np.int32)))
    last = int(gain.argmax())
    return Outcome(trace([*levels, (parent, look)], last, searchers), gain[last], dropped, work)


def _sifted(relaxation: Relaxation, steps: Steps, level: Level, groups: Integers, workers: Workers) -> int:
    """Return the work done. Large groups go first, so that the lanes finish together."""
    count, sizes = len(level.candidates.gain), groups[:, 1] - groups[:, 0]
    groups = groups[np.argsort(-np.minimum(sizes * 4 * LANES // count, LANES), kind="stable")]
    tasks = int(np.clip(len(groups) // (2 * LANES), 1, workers.count))
    shares = [groups[first::tasks].copy() for first in range(tasks)]
    works = workers.run(partial(sift, relaxation, steps, level, workers.stop), shares, brief=count < 256)
    idling = np.clip(LANES * sizes.max() / count, 1, 4)  # a group has only one lane
    return int(sum(works) * idling) + 1500 * count


def _move(columns: csr_array, beliefs: Floats) -> None:
    for first in range(0, len(beliefs), 256):
        beliefs[first : first + 256] = (columns @ beliefs[first : first + 256].T).T


def _grouped(positions: Integers, moved: int, bound: Floats) -> tuple[Integers, Integers]:
    """An order with the best first in each group, and each group's span in it. Searchers have no names."""
    key = np.hstack([np.sort(positions[:, :moved]), np.sort(positions[:, moved:])])
    order = np.lexsort([-bound, *key.T])
    cuts = np.flatnonzero(np.diff(key[order], axis=0, prepend=-1, append=-1).any(axis=1))
    return order, np.column_stack([cuts[:-1], cuts[1:]])
