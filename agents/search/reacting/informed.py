"""Bounds from a searcher who knows more than ours do, for a target with any motion."""

import numpy as np

from agents.search.levels import extensions
from agents.search.problem import Problem, Steps
from agents.search.reactions import Matrices, Reactions
from model.arrays import Floats, Integers, select_rows
from model.compiled import kernel
from model.motion.sparse import CSR

_MOST_VALUES = 2**25


def informed_work(problem: Problem) -> float:
    """What `informed_values` takes. It is infinite where they cannot be had."""
    size = problem.rounds * len(problem.prior)
    if (
        len(problem.starts) > 1
        or problem.motion.substeps > 1
        or size * len(problem.steps.node) > _MOST_VALUES
    ):
        return np.inf
    return 8 * size * len(problem.steps.look)


def informed_values(problem: Problem, sees: CSR, reactions: Reactions) -> Floats:
    """(rounds + 1, positions, states) what a lone searcher could find after each round, if it were told the
    target's state before each move. This is the QMDP bound (Littman, Cassandra and Kaelbling, 1995).
    """
    steps, spare = problem.steps, np.empty(len(problem.prior))
    values = np.zeros((problem.rounds + 1, len(steps.node), len(spare)))
    for round, positions in reversed(list(enumerate(_reachable(problem)))):
        matrices = reactions.matrices(steps.node[positions], round + 1)
        _back_up(matrices, steps, sees, positions, values[round + 1], spare, values[round])
        values[round] *= problem.discount
    return values


def may_be_found(problem: Problem, reactions: Reactions) -> bool:
    """False if no look can cover the target even when it moves as it would for any searcher's position."""
    steps, possible = problem.steps, problem.prior > 0
    for round, positions in enumerate(_reachable(problem)):
        for _ in range(problem.motion.substeps):
            before, possible = np.flatnonzero(possible), np.zeros(len(possible), bool)
            for agent in np.unique(steps.node[positions]).tolist():
                start, destination, probability = reactions.rows(agent, round + 1)
                entry = select_rows(start, before)[1]
                possible[destination[entry[probability[entry] > 0]]] = True
        seen = steps.seen[select_rows(steps.first_seen, extensions(problem, positions, round)[2])[1]]
        if np.isin(problem.motion.node[possible], seen[problem.detection[seen] > 0]).any():
            return True
    return False


def _reachable(problem: Problem) -> list[Integers]:
    """The positions that some searcher can be in before each round's step."""
    positions = [np.unique(problem.starts)]
    for round in range(problem.rounds - 1):
        positions.append(
            np.bincount(problem.steps.end[extensions(problem, positions[-1], round)[2]]).nonzero()[0]
        )
    return positions


@kernel
def _back_up(
    matrices: Matrices,
    steps: Steps,
    sees: CSR,
    positions: Integers,
    later: Floats,
    spare: Floats,
    now: Floats,
) -> None:
    offset, start, destination, probability = matrices
    for matrix, position in enumerate(positions):
        for look in steps.look[steps.start[position] : steps.start[position + 1]]:
            for state in range(len(spare)):
                spare[state] = later[steps.end[look], state]
            for entry in range(sees.start[look], sees.start[look + 1]):
                spare[sees.destination[entry]] += sees.probability[entry] * (
                    1 - spare[sees.destination[entry]]
                )
            for state in range(len(spare)):
                value = 0.0
                for entry in range(
                    offset[matrix] + start[matrix, state], offset[matrix] + start[matrix, state + 1]
                ):
                    value += probability[entry] * spare[destination[entry]]
                now[position, state] = max(now[position, state], value)
