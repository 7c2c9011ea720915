"""A* to goal cells, around what is to be avoided."""

from typing import NamedTuple

import numpy as np

from agents.planning.astar import NOWHERE, SearchSpace, astar, first_step, new_search_space
from model.capture.maze import WALL, Board
from model.capture.state import STOP
from model.compiled import jitable, kernel
from model.core.graph import UNREACHABLE
from model.support.arrays import Floats, Integers

NO_PATH = -1
MAX_GOALS = 62  # a state keeps those that it has visited as the bits of one integer


class Router:
    def __init__(self, board: Board) -> None:
        self._next_cell = board.next_cell
        self._distance = board.distance
        self._space = new_search_space(max(2000, 4 * len(board.square)), branching=4, width=3)
        self._free = np.zeros(len(board.square))

    def toward(self, cell: int, goals: Integers, penalty: Floats | None = None, visits: int = 1) -> int:
        """The first action of the cheapest way through `visits` of the goals, or NO_PATH.

        Entering a cell costs 1 plus its penalty, which may be infinite. It stops on a goal.
        """
        penalty = self._free if penalty is None else penalty
        return _route(self._next_cell, self._distance, self._space, cell, goals[:MAX_GOALS], penalty, visits)


class _Trip(NamedTuple):
    next_cell: Integers
    distance: Integers
    goals: Integers
    penalty: Floats
    visits: int


# A state: the cell, the goals visited (as bits), and how many those are.
_CELL, _VISITED, _COUNT = range(3)


@jitable
def _successors(trip: _Trip, state: Integers, cost: float, children: Integers, step_costs: Floats) -> int:
    count = 0
    for action in range(STOP):
        cell = trip.next_cell[state[_CELL], action]
        if cell != WALL and trip.penalty[cell] < np.inf:
            visited = state[_VISITED] | bit_of(trip.goals, cell)
            children[count, _CELL] = cell
            children[count, _VISITED] = visited
            children[count, _COUNT] = state[_COUNT] + (visited != state[_VISITED])
            step_costs[count] = 1 + trip.penalty[cell]
            count += 1
    return count


@jitable
def _heuristic(trip: _Trip, state: Integers, cost: float) -> float:
    if _is_goal(trip, state):
        return 0.0
    steps = nearest_left(trip.distance[state[_CELL]], trip.goals, state[_VISITED])
    return np.inf if steps == UNREACHABLE else steps + trip.visits - state[_COUNT] - 1.0


@jitable
def _is_goal(trip: _Trip, state: Integers) -> bool:
    return state[_COUNT] >= trip.visits


_search = astar(_successors, _heuristic, _is_goal)


@kernel
def _route(
    next_cell: Integers,
    distance: Integers,
    space: SearchSpace,
    cell: int,
    goals: Integers,
    penalty: Floats,
    visits: int,
) -> int:
    trip = _Trip(next_cell, distance, goals, penalty, max(1, min(visits, len(goals))))
    here = bit_of(goals, cell)
    found = _search(trip, space, (cell, here, int(here != 0)), len(space.cost))
    return first_action(next_cell, space, found.node)


@kernel(inline=True)
def first_action(next_cell: Integers, space: SearchSpace, node: int) -> int:
    """The way toward a node of a search whose states begin with a cell."""
    if node == NOWHERE:
        return NO_PATH
    cell = space.state[first_step(space, node), _CELL]
    action = 0
    while next_cell[space.state[0, _CELL], action] != cell:
        action += 1
    return action


@kernel(inline=True)
def bit_of(cells: Integers, cell: int) -> int:
    """The bit that stands for this one of the cells, or 0."""
    bit = 0
    for index in range(len(cells)):
        bit |= (cells[index] == cell) << index
    return bit


@kernel(inline=True)
def nearest_left(distance: Integers, cells: Integers, visited: int) -> int:
    nearest = UNREACHABLE
    for index in range(len(cells)):
        if not visited >> index & 1:
            nearest = min(nearest, distance[cells[index]])
    return nearest
