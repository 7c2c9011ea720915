"""How the prey and the predator move: their transition matrices, T[i, j] = P(next on node j | now on i).

With N(i) for the neighbours of node i, and unless a parameter `stay` says how often each rests:

    the prey       T[i, j] = 1 / (|N(i)| + 1)                      for j = i, and for each j in N(i)
    the predator   T[i, j] = d / |N(i)| + (1 − d) [j in G] / |G|   for each j in N(i)

d is the predator's distraction, and G holds those of N(i) that are nearest the agent. So the predator's is a
*controlled* chain, with a matrix for each node of the agent: a random part, which is the same in all of them,
plus a greedy part. Every other motion in this file is a variation on one of the two.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from model.compiled import kernel
from model.core.chain import Chain
from model.core.graph import Adjacency, Graph, breadth_first
from model.core.matrices import CSC, CSR, csr_from_entries, numbered_transpose, staying
from model.core.motion import Motion
from model.core.parameters import DISTRACTION, Distraction, Stay
from model.core.space import Space
from model.errors import InputError
from model.support.arrays import Floats, Integers, owners

TOWARD, AWAY = -1, 1


# The prey


@dataclass(frozen=True)
class LazyWalk(Motion):
    """To its own node or a neighbour. The public `Walk` extends it to maps with lengths."""

    stay: Stay = None

    def chain(self, space: Space) -> Chain:
        return Chain(space.graph, str(self), lazy_walk(space.graph, self.stay))


def lazy_walk(graph: Graph, stay: float | None = None) -> CSR:
    """Stay with the chance `stay`, or else take any edge. By default, staying is as likely as each edge."""
    start, neighbour = graph.successors
    degree = np.diff(start)
    source = owners(start)  # of each edge
    if stay is None:
        stays = 1 / (degree + 1)
        steps = stays[source]
    else:
        stays = np.where(degree > 0, stay, 1.0)
        steps = (1 - stay) / degree[source]
    loop = np.flatnonzero(stays)
    probability = np.append(steps, stays[loop])
    return csr_from_entries(len(graph), np.append(source, loop), np.append(neighbour, loop), probability)


# The predator


@dataclass(frozen=True)
class Pursue(Motion):
    """To the neighbour nearest the agent.

    distraction: the chance that it steps to any neighbour instead. By default 0.4, or as the chase says.
    stay: the chance that it rests.
    """

    distraction: Distraction = None
    stay: Stay = 0.0

    def chain(self, space: Space) -> Chain:
        distraction = DISTRACTION if self.distraction is None else self.distraction
        distracted = (1 - self.stay) * distraction
        greedy = (1 - self.stay) * (1 - distraction)
        legal = lazy_walk(space.graph, self.stay)
        source = owners(legal.start)
        degree = np.diff(space.graph.successors.start)[source]
        stays = np.where(degree > 0, self.stay, self.stay + distracted)
        steps = distracted / np.maximum(degree, 1)
        random = legal._replace(probability=np.where(source == legal.destination, stays, steps))
        return ControlledChain(space.graph, str(self), random, greedy, TOWARD)


@kernel(inline=True)
def controlled_row(
    random: CSR, greedy: float, direction: int, distance: Integers, node: int, probability: Floats
) -> None:
    """Row `node` of T. Staying is never a greedy step TOWARD the agent, unless there is no way out."""
    first, stop = random.start[node], random.start[node + 1]
    barred = node if direction == TOWARD and stop - first > 1 else -1
    best = -(2**31)
    ties = 0  # |G|
    for entry in range(first, stop):
        if random.destination[entry] != barred:
            score = direction * distance[random.destination[entry]]
            ties = 1 if score > best else ties + (score == best)
            best = max(best, score)
    share = greedy / ties
    for entry in range(first, stop):
        destination = random.destination[entry]
        is_best = (destination != barred) & (direction * distance[destination] == best)
        probability[entry] = random.probability[entry] + share * is_best


@kernel
def controlled_matrix(
    random: CSR, greedy: float, direction: int, distance: Integers, probability: Floats
) -> None:
    """Fill in the `probability` of each entry of T, given each node's `distance` to the agent."""
    for node in range(len(distance)):
        controlled_row(random, greedy, direction, distance, node, probability)


class ControlledChain(Chain):
    """The matrix `random`, plus the chance `greedy` of a step as far TOWARD or AWAY from the agent as can be.

    `random`, which it keeps as `moves`, has an entry for every legal move, even if that is 0.
    """

    reacts = True

    def __init__(self, graph: Graph, name: str, random: CSR, greedy: float, direction: int) -> None:
        super().__init__(graph, name, random)
        self.greedy = float(greedy)
        self.direction = direction

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        if agent < 0:
            raise InputError(f"the motion {self.name} reacts to the observer, so it needs `agent=`, its node")
        probability = np.empty(len(self.moves.probability))
        controlled_matrix(self.moves, self.greedy, self.direction, self._distances_to(agent), probability)
        return self.moves._replace(probability=probability)

    def _distances_to(self, agent: int) -> Integers:
        """Edges may be one-way, so the search goes backward along the legal moves."""
        backward = Adjacency(self._ways_in.start, self._ways_in.source, self._ways_in.source)
        distance = np.empty(self.states, np.int32)
        breadth_first(backward, agent, distance, np.empty(self.states, np.uint32))
        return distance

    def _transpose(self, moves: CSR) -> CSC:
        """All its matrices have one pattern, which is sorted only once."""
        start, source, entry = self._ways_in
        return CSC(start, source, moves.probability[entry])

    @cached_property
    def _ways_in(self) -> Any:
        return numbered_transpose(self.moves)


# Two variations


@dataclass(frozen=True)
class Flee(Motion):
    """To the farthest from the agent of its own node and the neighbours.

    distraction: the chance that it moves as `Walk` does instead.
    """

    distraction: Distraction = DISTRACTION

    def chain(self, space: Space) -> Chain:
        walk = lazy_walk(space.graph)
        random = walk._replace(probability=self.distraction * walk.probability)
        return ControlledChain(space.graph, str(self), random, 1 - self.distraction, AWAY)


@dataclass(frozen=True)
class Still(Motion):
    """It stays where it is."""

    def chain(self, space: Space) -> Chain:
        return Chain(space.graph, str(self), staying(len(space)))
