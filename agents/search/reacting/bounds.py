"""Upper bounds for a target with any motion."""

from typing import NamedTuple

import numpy as np

from agents.search.levels import extensions
from agents.search.problem import Problem, Steps
from agents.search.reactions import Matrices, Reactions
from model.compiled import kernel
from model.core.matrices import CSR, as_rows
from model.support.arrays import Floats, Integers, select_rows

_MOST_VALUES = 2**25
_MOST_BELIEFS = 2**24  # numbers, for a level
_CALLS = 300_000  # the work of the NumPy calls of a level


class Merged(NamedTuple):
    bound: float
    rounds: int  # those that it got through
    work: int


def merged_bound(problem: Problem, reactions: Reactions, memory: int, known: float, allowance: int) -> Merged:
    """A relaxed decision diagram (Andersen et al., 2007). Its bound is the `known` one if it cannot beat it.

    Partial plans whose searchers were in the same positions for the last `memory` rounds merge into one. It
    has the greatest of their gains and, in each state, the greatest of their beliefs, so whatever follows
    finds at least as much. Merging inflates the beliefs, so the bound suits short searches.
    """
    steps = problem.steps
    searchers = len(problem.starts)
    states = len(problem.prior)
    beliefs = problem.prior[None]
    gains = np.zeros(1)
    trails = np.tile(problem.starts[:, None], (1, 1, memory))  # (plans, searchers, memory), the latest first
    work = -reactions.work  # so that adding its count gives what has been done since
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
        trails = trails[order]
        parent = parent[order]
        found = problem.detection[look[order]].toarray() * beliefs[parent]
        firsts = np.flatnonzero(np.diff(trails, axis=0, prepend=-1).any(axis=(1, 2)))
        trails = trails[firsts]
        gains = np.maximum.reduceat(gains[parent] + found.sum(axis=1), firsts)
        beliefs = np.maximum.reduceat(beliefs[parent] - found, firsts)
    return Merged(min(known, gains.max()), problem.rounds, work + reactions.work)


def qmdp_work(problem: Problem) -> float:
    """What `qmdp_values` takes. It is infinite where they cannot be had."""
    size = problem.rounds * len(problem.prior)
    if len(problem.starts) > 1 or size * len(problem.steps.node) > _MOST_VALUES:
        return np.inf
    return 8 * size * len(problem.steps.look)


def qmdp_values(problem: Problem, reactions: Reactions) -> Floats:
    """(rounds + 1, positions, states) the QMDP bound (Littman, Cassandra and Kaelbling, 1995).

    That is what a lone searcher could find after each round, if told the target's state before each move.
    """
    steps = problem.steps
    detection = as_rows(problem.detection)
    spare = np.empty(len(problem.prior))
    values = np.zeros((problem.rounds + 1, len(steps.node), len(spare)))
    for round, positions in reversed(list(enumerate(_reachable(problem)))):
        matrices = reactions.matrices(steps.node[positions], round + 1)
        _back_up(matrices, steps, detection, positions, values[round + 1], spare, values[round])
        values[round] *= problem.discount
    return values


def may_be_found(problem: Problem, reactions: Reactions) -> bool:
    """False if no look can find the target even when it moves as it would for any searcher's position."""
    possible = problem.prior > 0
    for round, positions in enumerate(_reachable(problem)):
        before = np.flatnonzero(possible)
        possible = np.zeros(len(possible), bool)
        for agent in np.unique(problem.steps.node[positions]).tolist():
            start, destination, probability = reactions.rows(agent, round + 1)
            _, entry = select_rows(start, before)
            possible[destination[entry[probability[entry] > 0]]] = True
        _, _, looks = extensions(problem, positions, round)
        if (problem.detection[looks] @ possible).any():
            return True
    return False


def _reachable(problem: Problem) -> list[Integers]:
    """The positions that some searcher can be in before each round's step."""
    positions = [np.unique(problem.starts)]
    for round in range(problem.rounds - 1):
        _, _, looks = extensions(problem, positions[-1], round)
        positions.append(np.flatnonzero(np.bincount(problem.steps.end[looks])))
    return positions


@kernel
def _back_up(
    matrices: Matrices,
    steps: Steps,
    detection: CSR,
    positions: Integers,
    later: Floats,
    with_look: Floats,
    now: Floats,
) -> None:
    """The Bellman backup of `later` into `now`, for these positions. `with_look` is working space."""
    offset, start, destination, probability = matrices
    for matrix, position in enumerate(positions):
        for look in steps.look[steps.start[position] : steps.start[position + 1]]:
            for state in range(len(with_look)):
                with_look[state] = later[steps.end[look], state]
            for entry in range(detection.start[look], detection.start[look + 1]):
                seen = detection.destination[entry]
                with_look[seen] += detection.probability[entry] * (1 - with_look[seen])
            for state in range(len(with_look)):
                first = offset[matrix] + start[matrix, state]
                end = offset[matrix] + start[matrix, state + 1]
                value = 0.0
                for entry in range(first, end):
                    value += probability[entry] * with_look[destination[entry]]
                now[position, state] = max(now[position, state], value)
