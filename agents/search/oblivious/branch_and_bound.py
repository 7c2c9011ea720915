"""Breadth-first branch and bound, for a target that does not react.

A level holds every partial plan that the bound and dominance leave. Where that is more than the budget pays
for, the best bound among those dropped becomes the value to beat. The search then proves that no plan exceeds
this value, which is an upper bound in place of a proof.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from agents.search.budget import Workers
from agents.search.levels import Outcome, extensions, finds, trace
from agents.search.oblivious.dominance import Candidates, Level, Survivors, filter_groups
from agents.search.oblivious.relaxation import BATCH, Relaxation
from agents.search.oblivious.target import Target
from agents.search.problem import TOLERANCE, Problem, Steps
from model.support.arrays import Floats, Integers

_MEMORY = 2**30  # bytes for the candidates of a level
_SHARE = 0.4  # of the work that is left, for one level
_CALLS = 300_000  # the work of the NumPy calls of a level


def branch_and_bound(
    problem: Problem,
    target: Target,
    relaxation: Relaxation,
    incumbent: float,
    allowance: int,
    workers: Workers,
) -> Outcome:
    """Look for a plan that is worth more than `incumbent`, with about this `allowance` of work."""
    steps = problem.steps
    searchers = len(problem.starts)
    states = len(target.prior)
    most_steps = np.diff(steps.start).max()
    widest = _MEMORY // 8 // (states + most_steps + 3 * searchers + 10)
    columns = csr_array(relaxation.columns[::-1], (states, states))

    # The partial plans of the last level.
    beliefs = target.prior[None].copy()
    gains = np.zeros(1)
    positions = problem.starts[None]
    bounds = np.ones((1, most_steps))  # by the next step

    levels: list[tuple[Integers, Integers]] = []
    dropped = 0.0  # the best bound of a partial plan for which there was no room
    work = 0
    work_each = 1.0  # for a candidate of the last level
    for depth in range(problem.rounds * searchers):
        round, searcher = divmod(depth, searchers)
        if searcher == 0:
            _move(columns, beliefs)
        parent, option, look = extensions(problem, positions[:, searcher], round)
        bound = bounds[parent, option]
        chosen = np.flatnonzero(bound > incumbent + TOLERANCE)
        width = int(np.clip(_SHARE * (allowance - work) / work_each, BATCH, widest))
        if len(chosen) > width:
            ranked = chosen[np.argpartition(-bound[chosen], width)]
            chosen = ranked[:width]
            incumbent = dropped = bound[ranked[width]]
        if not len(chosen):
            return Outcome(None, 0.0, dropped, work)
        parent = parent[chosen]
        look = look[chosen]
        gain = gains[parent] + finds(target.detection, beliefs, parent, look)
        if depth + 1 == problem.rounds * searchers:
            break

        positions = positions[parent]
        positions[:, searcher] = steps.end[look]
        order, spans = _grouped(positions, searcher + 1, bound[chosen])
        count = len(order)
        candidates = Candidates(parent[order], look[order], gain[order], positions[order])
        survivors = Survivors(np.full(count, -1), np.empty((count, states)), np.empty((count, most_steps)))
        level = Level(beliefs, candidates, survivors, searcher + 1, problem.rounds - round, incumbent)
        spent = _filter_level(relaxation, steps, level, spans, workers)
        work += spent + _CALLS
        work_each = spent / max(count, BATCH)

        rows = np.flatnonzero(survivors.candidate >= 0)
        kept = survivors.candidate[rows]
        beliefs = survivors.belief[rows]
        bounds = survivors.bound[rows]
        gains = candidates.gain[kept]
        positions = candidates.positions[kept]
        levels.append((candidates.parent[kept].astype(np.int32), candidates.look[kept].astype(np.int32)))
    best = int(gain.argmax())
    return Outcome(trace([*levels, (parent, look)], best, searchers), gain[best], dropped, work)


def _filter_level(
    relaxation: Relaxation, steps: Steps, level: Level, spans: Integers, workers: Workers
) -> int:
    """Return the work done. Large groups go first, so that the slots of a batch finish together."""
    count = len(level.candidates.gain)
    sizes = spans[:, 1] - spans[:, 0]
    size_class = np.minimum(sizes * 4 * BATCH // count, BATCH)  # coarse, so that neighbours stay together
    spans = spans[np.argsort(-size_class, kind="stable")]
    tasks = int(np.clip(len(spans) // (2 * BATCH), 1, workers.count))
    shares = [spans[first::tasks].copy() for first in range(tasks)]
    filter_share = partial(filter_groups, relaxation, steps, level, workers.stop)
    works = workers.run(filter_share, shares, brief=count < 256)
    idling = np.clip(BATCH * sizes.max() / count, 1, 4)  # the other slots wait for the largest group
    return int(sum(works) * idling) + 1500 * count


def _move(columns: csr_array, beliefs: Floats) -> None:
    """In place, a few at a time, to save memory."""
    for first in range(0, len(beliefs), 256):
        some = beliefs[first : first + 256]
        some[:] = (columns @ some.T).T


def _grouped(positions: Integers, moved: int, bound: Floats) -> tuple[Integers, Integers]:
    """An order with the best bound first in each group, and each group's span in it.

    Searchers are interchangeable, except that some have `moved` in this round and the others have not.
    """
    key = np.hstack([np.sort(positions[:, :moved]), np.sort(positions[:, moved:])])
    order = np.lexsort([-bound, *key.T])
    cuts = np.flatnonzero(np.diff(key[order], axis=0, prepend=-1, append=-1).any(axis=1))
    return order, np.column_stack([cuts[:-1], cuts[1:]])
