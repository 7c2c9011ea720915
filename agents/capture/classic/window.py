"""The attacker that solves, each turn, a small MDP on the window around it.

The states are the cells that it can walk to without leaving the window, and moves are deterministic.
Entering a cell pays its `reward`. A prize pays once, and ends the episode.
"""

from typing import Literal, NamedTuple

import numpy as np

from agents.capture.classic.roles import Pair, Role
from agents.capture.classic.situation import Situation
from agents.planning.value_iteration import value_iteration
from model.capture.maze import WALL, Board
from model.capture.state import POSITION, STOP, teammate
from model.compiled import jitable, kernel
from model.core.random import Stream, below
from model.support.arrays import Flags, Floats, Integers

SHAPINGS = ("distance", "boundary", "decay")
_DISTANCE, _BOUNDARY, _DECAY = range(3)

_SPARING = 0.2  # the penalty for eating a ghost too soon
_MAX_SWEEPS = 1000


class Window(NamedTuple):
    """The MDP of the last move. Its arrays are by cell, and mean something only `inside`."""

    next_cell: Integers
    cells: Integers  # the states come first
    inside: Flags
    prize: Floats  # for the whole maze: those outside count through the shaping
    reward: Floats
    value: Floats
    discount: float

    def worth(self) -> Floats:
        """The value of entering each cell: what the agent compares."""
        return self.reward + np.where(self.prize > 0, 0, self.discount * self.value)


class ValueIteration(Role):
    class Options(NamedTuple):
        shaping: Literal["distance", "boundary", "decay"] = "decay"
        window: int = 7
        discount: float = 0.95
        decay: float = 0.6  # a step
        far: float = 0.1  # the weight of prizes outside the window
        food: float = 1.0
        home: float = 5.0
        capsule: float = 8.0
        ghost: float = 10.0
        dead_end: float = 1.0
        teammate: float = 0.2

    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        cells = len(team.seat.maze)
        self.window = Window(
            self.board.next_cell,
            cells=np.zeros(cells, np.int64),
            inside=np.zeros(cells, bool),
            prize=np.zeros(cells),
            reward=np.zeros(cells),
            value=np.zeros(cells),
            discount=self.options.discount,
        )
        self._shaping = SHAPINGS.index(self.options.shaping)
        self._corners = np.minimum(team.terrain.dead_end, 1.0)

    def choose(self, now: Situation) -> int:
        self._set_prizes(now, self.window.prize)
        self._set_penalties(now, self.window.reward)
        options = self.options
        shaping = self._shaping, options.far, options.decay
        return _solve_window(self.board, self.window, now.cell, options.window // 2, shaping, self.stream)

    def _set_prizes(self, now: Situation, prize: Floats) -> None:
        options = self.options
        food = now.food
        prize[:] = 0
        if now.must_return or (now.chased and now.carrying) or not food.size:
            prize[now.home] = options.home
        else:
            prize[food] = options.food
        if now.ghost_near > 0.5 and not now.must_return:
            prize[now.capsules] = options.capsule
        for cell in now.prey:
            prize[cell] += options.capsule

    def _set_penalties(self, now: Situation, reward: Floats) -> None:
        options = self.options
        reward[:] = -options.ghost * now.threat - options.dead_end * now.ghost_near * self._corners
        reward[now.head[POSITION + teammate(now.agent)]] -= options.teammate
        for cell in now.spared:
            reward[cell] -= _SPARING


@jitable
def _backup(window: Window, state: int) -> float:
    cell = window.cells[state]
    before = window.value[cell]
    for action in range(STOP + 1):
        window.value[cell] = max(window.value[cell], action_value(window, cell, action))
    return window.value[cell] - before


@jitable
def action_value(window: Window, cell: int, action: int) -> float:
    target = window.next_cell[cell, action]
    if target == WALL or not window.inside[target]:
        return -np.inf
    return window.reward[target] + (0.0 if window.prize[target] else window.discount * window.value[target])


_solve = value_iteration(_backup)


@kernel
def _solve_window(
    board: Board, window: Window, centre: int, radius: int, shaping: tuple[int, float, float], stream: Stream
) -> int:
    states = _open_window(board, window, centre, radius)
    for cell in window.cells[:states]:
        # What lies outside is paid by the step, so that staying on a cell for ever earns it once.
        rate = 1 if window.prize[cell] else 1 - window.discount
        window.reward[cell] += window.prize[cell] + _value_outside(board, window, cell, shaping) * rate
        # The value of staying is a lower bound, from which the sweeps only rise.
        window.value[cell] = window.reward[cell] / rate
    _solve(window, states, 0.0, _MAX_SWEEPS)
    best = STOP
    best_value = -np.inf
    ties = 0
    for action in range(STOP + 1):
        value = action_value(window, centre, action)
        if value > best_value:
            best = action
            best_value = value
            ties = 1
        elif value == best_value:
            ties += 1
            if value > -np.inf and below(stream, ties) == 0:
                best = action
    return best


@kernel(inline=True)
def _open_window(board: Board, window: Window, centre: int, radius: int) -> int:
    """List the states, and return how many there are."""
    window.inside[:] = False
    window.cells[0] = centre
    window.inside[centre] = True
    done = 0
    states = 1
    while done < states:
        for cell in board.next_cell[window.cells[done]]:
            if cell == WALL or window.inside[cell]:
                continue
            across = board.square[cell, 0] - board.square[centre, 0]
            up = board.square[cell, 1] - board.square[centre, 1]
            if max(abs(across), abs(up)) <= radius:
                window.cells[states] = cell
                window.inside[cell] = True
                states += 1
        done += 1
    return states


@kernel(inline=True)
def _value_outside(board: Board, window: Window, cell: int, shaping: tuple[int, float, float]) -> float:
    """What the prizes outside the window are worth from this cell."""
    kind, weight, decay = shaping
    if kind == _BOUNDARY and not _is_exit(window, cell):
        return 0.0
    total = 0.0
    for other in range(len(window.prize)):
        if window.prize[other] and not window.inside[other]:
            steps = board.distance[cell, other]
            total += window.prize[other] * (decay**steps if kind == _DECAY else 1 / steps)
    return weight * total


@kernel(inline=True)
def _is_exit(window: Window, cell: int) -> bool:
    leads_out = False
    for other in window.next_cell[cell]:
        leads_out |= other != WALL and not window.inside[other]
    return leads_out
