"""What a maze's shape means to one side."""

from functools import lru_cache

import numpy as np

from model.capture.maze import WALL, Maze
from model.capture.state import RED, STOP
from model.core.graph import UNREACHABLE
from model.support.arrays import Integers


class Terrain:
    def __init__(self, maze: Maze, side: int) -> None:
        distance = maze.graph.distances
        self.reachable = distance[maze.starts[side]] < UNREACHABLE
        self.reachable |= distance[maze.starts[side + 2]] < UNREACHABLE
        self.is_home = (np.arange(len(maze)) < maze.red_cells) == (side == RED)
        entries = maze.entries(side)
        entries = entries[self.reachable[entries]]
        # From the bottom up. A side with no way across makes do with its start.
        self.entries: Integers = entries if entries.size else np.array([maze.starts[side]])
        self.to_home = np.where(self.is_home, 0, distance[self.entries].min(axis=0))
        self.dead_end = _dead_end_depths(maze) * ~self.is_home


@lru_cache(maxsize=4)
def terrain_of(maze: Maze, side: int) -> Terrain:
    return Terrain(maze, side)


def _dead_end_depths(maze: Maze) -> Integers:
    """Steps from each cell to the nearest loop: fill in the dead ends, tip first, until only loops remain."""
    neighbours = maze.next_cell[:, :STOP]
    is_open = np.ones(len(maze), bool)
    while True:
        ways_out = (is_open[neighbours] & (neighbours != WALL)).sum(axis=1)
        tips = is_open & (ways_out < 2)
        if not tips.any():
            break
        is_open &= ~tips
    depth = maze.graph.distances[is_open].min(axis=0, initial=UNREACHABLE)
    return np.where(depth < UNREACHABLE, depth, 0).astype(np.int64)
