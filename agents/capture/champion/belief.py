"""Where the champion expects its opponents to be."""

import numpy as np

from model.arrays import Floats, Integers
from model.capture.maze import WALL, Maze
from model.capture.state import BLUE, RED
from model.motion.sparse import CSR, csr_from_entries


def drift_to_border(maze: Maze, drift: float) -> CSR:
    """Unseen opponents are mostly on their way out or on their way home, and the border lies on both."""
    border = np.concatenate([maze.entries(RED), maze.entries(BLUE)])
    to_border = maze.graph.distances[border].min(axis=0, initial=len(maze))
    source, action = np.nonzero(maze.next_cell != WALL)
    destination = maze.next_cell[source, action]
    weight = np.where(to_border[destination] < to_border[source], drift, 1.0)
    return csr_from_entries(len(maze), source, destination, weight / np.bincount(source, weight)[source])


def determinize(belief: Floats, distance: Integers, temper: float) -> list[int]:
    """A cell for each opponent, at the median of its `distance` from us.

    This determinization is planned against as if it were true (Ginsberg, 2001).
    A median changes little from turn to turn, where a random draw would make the plan flicker.
    """
    order = distance.argsort(kind="stable")
    totals = (belief[:, order] ** temper).cumsum(axis=1)
    return [int(order[total.searchsorted(total[-1] / 2)]) for total in totals]
