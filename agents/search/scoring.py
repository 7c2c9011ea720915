"""The exact outcome of given routes, for any motion."""

from collections.abc import Iterator

import numpy as np

from agents.search.problem import Problem
from agents.search.reactions import Reactions
from inference.moves import predict_round
from model.arrays import Floats, Integers


def walk_through(problem: Problem, routes: Integers, reactions: Reactions) -> Iterator[tuple[float, Floats]]:
    """For each round: the chance of a find in it, and the chance that the target is unfound in each state."""
    motion, unfound, nodes = problem.motion, problem.prior, problem.nodes(routes)
    for round in range(problem.rounds):
        if problem.oblivious:
            unfound = predict_round(motion, unfound, step=round + 1)
        else:
            [unfound] = reactions.move(unfound[None], nodes[None, :, round], round + 1)
        missed = np.ones(len(problem.detection))
        for look in routes[:, round]:
            missed[problem.covered(look)] *= 1 - problem.detection[problem.covered(look)]
        missed = missed[motion.node]
        found, unfound = unfound @ (1 - missed), unfound * missed
        yield float(found), unfound


def chances(problem: Problem, routes: Integers, reactions: Reactions) -> Floats:
    """(rounds,) the chance of a find in each round."""
    return np.array([found for found, _ in walk_through(problem, routes, reactions)])
