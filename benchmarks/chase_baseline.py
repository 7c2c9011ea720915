"""Agents 1 to 8 as one would first write them in NumPy: dense matrices, and a Python loop over rounds."""

import numpy as np

from model import Model
from model.core.matrices import as_matrix
from model.core.prey_and_predator import lazy_walk
from model.maps.map import Map


class NumpyChase:
    def __init__(self, graph: Map, number: int) -> None:
        self.hidden = [number in (3, 4, 7, 8), number >= 5]
        self.flees, self.distance = number % 2 == 0, graph.distances
        prey = as_matrix(lazy_walk(graph))
        distraction = 0.4 * self.hidden[1]
        predator = Model(graph, transition="pursue", distraction=distraction).chain
        self.motion = [(prey, as_matrix(predator.matrix(agent))) for agent in range(len(graph))]
        self.rng = np.random.default_rng(0)

    def pick(self, mask: np.ndarray) -> int:
        options = np.flatnonzero(mask)
        return options[self.rng.integers(len(options))]

    def guess(self, belief: np.ndarray, animal: int, agent: int) -> int:
        tied = belief >= belief.max() * (1 - 1e-9)
        if animal == 1:
            tied &= self.distance[agent] == self.distance[agent, tied].min()
        return self.pick(tied)

    def move(self, agent: int, prey: int, predator: int) -> int:
        to_prey, to_predator = (self.distance[at] - self.distance[at, agent] for at in (prey, predator))
        allowed = self.distance[agent] == 1
        if self.flees:
            rank = -to_predator if self.distance[agent, predator] <= 5 else to_prey
        else:
            rank, allowed = 2 * to_prey - to_predator, allowed & (to_predator >= 0)
        return self.pick(allowed & (rank == rank[allowed].min())) if allowed.any() else agent

    def play(self) -> bool:
        """Whether one game is won."""
        nodes = np.arange(len(self.distance))
        agent = self.rng.integers(len(nodes))
        at = [self.pick(nodes != agent), self.pick(nodes != agent)]
        beliefs = [(nodes != agent) / (len(nodes) - 1), (nodes == at[1]) * 1.0]
        hidden = [animal for animal in (1, 0) if self.hidden[animal]]
        for _ in range(5000):
            if unsure := [animal for animal in hidden if beliefs[animal].max() < 1 - 1e-9]:
                node = self.guess(beliefs[unsure[0]], unsure[0], agent)
                for animal in hidden:
                    beliefs[animal] *= (nodes == node) == (at[animal] == node)
                    beliefs[animal] /= beliefs[animal].sum()
            agent = self.move(
                agent, *(self.guess(beliefs[k], k, agent) if k in hidden else at[k] for k in (0, 1))
            )
            if agent in at:
                return agent != at[1]
            at = [self.motion[agent][k][at[k]].cumsum().searchsorted(self.rng.random()) for k in (0, 1)]
            if agent in at:
                return agent == at[0]
            for animal in hidden:
                moved = (beliefs[animal] * (nodes != agent)) @ self.motion[agent][animal] * (nodes != agent)
                beliefs[animal] = moved / moved.sum()
        return False
