"""The exact outcome of given routes, for any motion."""

from collections.abc import Iterator

import numpy as np

from agents.search.problem import Problem
from agents.search.reactions import Reactions
from inference.moves import predict_round
from model.arrays import Floats, Integers


def walk_through(problem: Problem, routes: Integers, reactions: Reactions) -> Iterator[tuple[float, Floats]]:
    """For each round: the chance of a find in it, and the chance that the target is unfound in each state."""
    motion = problem.motion
    detection = problem.detection
    nodes = problem.nodes(routes)
    unfound = problem.prior
    for round in range(problem.rounds):
        if problem.oblivious:
            unfound = predict_round(motion, unfound, step=round + 1)
        else:
            [unfound] = reactions.move(unfound[None], nodes[None, :, round], round + 1)
        missed = np.ones(len(unfound))
        for look in routes[:, round]:
            entries = slice(detection.indptr[look], detection.indptr[look + 1])
            missed[detection.indices[entries]] *= 1 - detection.data[entries]
        found = unfound @ (1 - missed)
        unfound = unfound * missed
        yield float(found), unfound


def chances(problem: Problem, routes: Integers, reactions: Reactions) -> Floats:
    """(rounds,) the chance of a find in each round."""
    return np.array([found for found, _ in walk_through(problem, routes, reactions)])
