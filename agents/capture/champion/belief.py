"""Where the champion expects its opponents to be."""

import numpy as np

from model.arrays import Floats, Integers
from model.capture.maze import WALL, Maze
from model.capture.state import BLUE, RED
from model.motion import CSR, csr_from_entries


def drift_to_border(maze: Maze, drift: float) -> CSR:
    """Unseen opponents are mostly on their way out or on their way home, and the border lies on both."""
    border = np.concatenate([maze.entries(RED), maze.entries(BLUE)])
    to_border = maze.graph.distances[border].min(axis=0, initial=len(maze))
    source, action = np.nonzero(maze.next_cell != WALL)
    destination = maze.next_cell[source, action]
    weight = np.where(to_border[destination] < to_border[source], drift, 1.0)
    return csr_from_entries(len(maze), source, destination, weight / np.bincount(source, weight)[source])


def determinize(belief: Floats, distance: Integers, count: int, temper: float) -> Integers:
    """(2, count) cells that stand for the belief: even quantiles of each opponent's `distance` from us.

    Each column is a determinization, which is planned against as if it were true (Ginsberg, 2001).
    Quantiles change little from turn to turn, where independent draws would make a plan flicker.
    """
    order = distance.argsort(kind="stable")
    totals = (belief[:, order] ** temper).cumsum(axis=1)
    quantiles = (np.arange(count) + 0.5) / count
    first, second = (order[total.searchsorted(quantiles * total[-1])] for total in totals)
    if first[0] == first[-1] and second[0] == second[-1]:
        return np.array([first[:1], second[:1]])
    return np.array([first, second[::-1]])  # each in turn is the nearer
