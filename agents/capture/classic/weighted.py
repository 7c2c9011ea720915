"""The attacker that searches the game itself, a little way, under a weighted heuristic."""

from typing import NamedTuple

import numpy as np

from agents.capture.classic.roles import Pair, Role
from agents.capture.classic.routes import NO_PATH, bit_of, first_action, nearest_left
from agents.capture.classic.situation import HARMLESS, Situation
from agents.planning.astar import SearchSpace, astar, new_search_space
from model.capture.maze import WALL
from model.capture.state import STOP
from model.compiled import jitable, kernel
from model.core.graph import UNREACHABLE
from model.support.arrays import Floats, Integers


class _Weights(NamedTuple):
    """What a step from each thing adds to the heuristic. For a ghost it is the inverse of the steps."""

    food: float
    border: float
    capsule: float
    ghost: float


_GET_FOOD = _Weights(food=2.0, border=0.0, capsule=0.0, ghost=20.0)
_GET_BORDER = _Weights(food=0.0, border=2.0, capsule=0.0, ghost=20.0)
_GET_CAPSULE = _Weights(food=0.0, border=0.0, capsule=2.0, ghost=20.0)
_EATING = 12  # eating something is worth this many steps toward it
_MOST_DOTS = 12  # that a search considers


class Weighted(Role):
    """A* toward food delivered, cut off after some expansions. A small tree picks the weights."""

    class Options(NamedTuple):
        expansions: int = 60
        load: int = 5

    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        self._space = new_search_space(4 * self.options.expansions + 4, branching=4, width=3)

    def choose(self, now: Situation) -> int:
        food = now.food[:_MOST_DOTS]
        capsules = now.capsules[:1]
        if now.chased and not now.must_return and now.steps_to(capsules) < now.terrain.to_home[now.cell]:
            weights = _GET_CAPSULE
        elif now.must_return or (now.carrying and (now.chased or now.carrying >= self.options.load)):
            weights = _GET_BORDER
        else:
            weights = _GET_FOOD
        ghosts = np.array([ghost.cell for ghost in now.ghosts if ghost.scared <= HARMLESS], np.int64)
        load = 1 if weights is _GET_BORDER else max(self.options.load, now.carrying + 1)
        raid = _Raid(
            self.board.next_cell,
            now.distance,
            now.terrain.to_home,
            food,
            capsules,
            ghosts,
            now.threat,
            weights,
            load,
        )
        action = _plan(raid, self._space, now.cell, now.carrying, self.options.expansions)
        return STOP if action == NO_PATH else action


class _Raid(NamedTuple):
    next_cell: Integers
    distance: Integers
    to_home: Integers
    food: Integers
    capsules: Integers
    ghosts: Integers  # those in sight, which stand still
    threat: Floats  # from all, seen or not
    weights: _Weights
    load: int  # to deliver


# What our own moves can change in the game: our cell, what is eaten (as bits), and what we carry.
_CELL, _EATEN, _CARRYING = range(3)
_CAPSULE_BIT = 1 << _MOST_DOTS


@jitable
def _successors(raid: _Raid, state: Integers, cost: float, children: Integers, step_costs: Floats) -> int:
    count = 0
    for action in range(STOP):
        cell = raid.next_cell[state[_CELL], action]
        if cell != WALL:
            dot = bit_of(raid.food, cell) & ~state[_EATEN]
            eaten = state[_EATEN] | dot | _CAPSULE_BIT * bit_of(raid.capsules, cell)
            children[count, _CELL] = cell
            children[count, _EATEN] = eaten
            children[count, _CARRYING] = state[_CARRYING] + (dot != 0)
            step_costs[count] = 1 + (0.0 if eaten & _CAPSULE_BIT else raid.weights.ghost * raid.threat[cell])
            count += 1
    return count


@jitable
def _heuristic(raid: _Raid, state: Integers, cost: float) -> float:
    distance = raid.distance[state[_CELL]]
    weights = raid.weights
    eaten = state[_EATEN]
    missing = max(raid.load - state[_CARRYING], 0)
    to_food = nearest_left(distance, raid.food, eaten) % UNREACHABLE  # 0 when none is left
    estimate = weights.food * (to_food + _EATING * missing if missing else raid.to_home[state[_CELL]])
    estimate += weights.border * raid.to_home[state[_CELL]]
    if not eaten & _CAPSULE_BIT:
        estimate += weights.capsule * (nearest_left(distance, raid.capsules, 0) % UNREACHABLE + _EATING)
        estimate += weights.ghost / (1 + nearest_left(distance, raid.ghosts, 0))
    return estimate


@jitable
def _is_delivered(raid: _Raid, state: Integers) -> bool:
    return state[_CARRYING] >= raid.load and raid.to_home[state[_CELL]] == 0


_search = astar(_successors, _heuristic, _is_delivered)


@kernel
def _plan(raid: _Raid, space: SearchSpace, cell: int, carrying: int, expansions: int) -> int:
    return first_action(raid.next_cell, space, _search(raid, space, (cell, 0, carrying), expansions).node)
