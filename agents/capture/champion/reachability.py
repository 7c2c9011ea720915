"""Reachability tables: who wins each race on one half of the maze, worked out once a game."""

from dataclasses import dataclass

import numpy as np

from agents.capture.classic.terrain import terrain_of
from model.capture.maze import WALL, Board, Maze
from model.capture.rules import capsule_owner
from model.capture.sensors import SIGHT
from model.capture.state import CAPSULE, ITEM, STOP
from model.compiled.records import Record
from model.core.graph import Graph
from model.support.arrays import Flags, Integers

# The bits of `Reachability.blocked`: one for each capsule, one for each door, and one for a dead end's mouth.
MAX_CAPSULES = 8
MAX_DOORS = 22
CAPSULE_BITS = (1 << MAX_CAPSULES) - 1
TRAPPED = 1 << 30

FAR = 1000  # stands for any longer distance
_DETOUR = 20  # added where ghosts can only get from one cell to another by leaving their half


@dataclass(frozen=True, eq=False)
class Reachability(Record):
    """Tables for the half that one side raids. An exit from it is a capsule or a door."""

    next_cell: Integers  # as in the `Board`
    distance: Integers
    abroad: Flags  # (cells,) on this half
    to_home: Integers  # (cells,) steps to leave it
    doors: Integers  # its cells that touch the raider's half
    capsules: Integers  # where they lay at the start
    depth: Integers  # (cells,) steps into a dead end
    mouth: Integers  # (cells,) where that dead end opens, or the cell itself
    patrol: Integers  # (cells, cells) steps for a ghost that stays on this half
    # By the raider's cell and the ghost's:
    blocked: Integers  # what the ghost, moving first, can get to in time
    chase: Integers  # its next cell


def reachability_tables(maze: Maze, board: Board, raider: int) -> Reachability:
    terrain = terrain_of(maze, raider)
    abroad = ~terrain.is_home
    distance = np.minimum(board.distance, FAR).astype(np.int16)
    doors = maze.entries(1 - raider)
    spread_out = np.linspace(0, len(doors) - 1, min(len(doors), MAX_DOORS)).astype(int)
    doors = doors[spread_out]
    capsules = np.flatnonzero(maze.initial_state()[ITEM:] == CAPSULE)
    is_edible = [bool(abroad[cell]) and capsule_owner(board, cell) != raider for cell in capsules.tolist()]
    capsules = capsules[is_edible][:MAX_CAPSULES]
    open_cells = np.flatnonzero(terrain.dead_end == 0)
    mouth = open_cells[distance[open_cells].argmin(axis=0)]
    exits = dict(enumerate(capsules.tolist())) | dict(enumerate(doors.tolist(), MAX_CAPSULES))
    return Reachability(
        board.next_cell,
        distance,
        abroad,
        np.minimum(terrain.to_home, FAR).astype(np.int64),
        doors,
        capsules,
        terrain.dead_end,
        mouth,
        _patrol_distances(maze.graph, abroad, distance),
        _blocked(distance, abroad, exits, mouth),
        _chase(maze, abroad, distance),
    )


def _patrol_distances(graph: Graph, abroad: Flags, distance: Integers) -> Integers:
    within = Graph(graph.labels, graph.edges[abroad[graph.edges].all(axis=1)]).distances
    return np.minimum(within, distance + _DETOUR).astype(np.int16)


def _blocked(distance: Integers, abroad: Flags, exits: dict[int, int], mouth: Integers) -> Integers:
    """A ghost that is late at the end of a shortest path is late all along it, so only ends are compared."""
    cells = np.flatnonzero(abroad)
    bits = np.zeros(distance[cells].shape, np.uint32)
    for bit, cell in exits.items():
        bits |= (distance[cell] <= distance[cell, cells, None] + 1) * np.uint32(1 << bit)
    depth = distance[cells, mouth[cells], None]
    bits |= ((depth > 0) & (distance[mouth[cells]] <= depth + 1)) * np.uint32(TRAPPED)
    blocked = np.zeros(distance.shape, np.uint32)
    blocked[cells] = bits
    return blocked


def _chase(maze: Maze, abroad: Flags, distance: Integers) -> Integers:
    """A ghost keeps to its half, and closes in on a raider that has crossed or is in sight."""
    cells = np.arange(len(maze), dtype=np.int16)
    x, y = maze.squares.T
    alert = abroad[:, None] | (abs(x[:, None] - x) + abs(y[:, None] - y) <= SIGHT)
    chase = np.tile(cells, (len(maze), 1))
    for target in maze.next_cell.T[:STOP]:
        target = np.where((target == WALL) | (abroad & ~abroad[target]), cells, target)
        np.copyto(chase, target, where=alert & (distance[:, target] < distance))
    return chase
