"""The mover's situation, in the words that the roles use."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from agents.capture.classic.terrain import Terrain
from model.capture.maze import Board, cells_of, side_of
from model.capture.rules import capsule_owner
from model.capture.state import (
    CAPSULE,
    CARRYING,
    DOT,
    DOTS,
    HIDDEN,
    ITEM,
    MOVER,
    MOVES_LEFT,
    PACMAN,
    POSITION,
    RETURNED,
    SCARED,
    State,
    mover_of,
    opponents,
    team_of,
)
from model.compiled import kernel
from model.core.graph import UNREACHABLE
from model.support.arrays import Floats, Integers

NEAR = 5  # steps within which a ghost counts as chasing
HARMLESS = 4  # a ghost is no danger while its timer is above this

_FADING = (1.5, 1.0, 0.1)  # an opponent's threat, by steps from it
_LAST_CHANCE = HARMLESS + 4  # a scared ghost is worth eating once its timer is down to this
_SPARE_MOVES = 4  # for detours on the last way home
_NEGLIGIBLE = 0.002


class Opponent(NamedTuple):
    cell: int
    steps: int  # from the mover
    scared: int


class Situation:
    def __init__(self, board: Board, terrain: Terrain, observation: State, belief: Floats) -> None:
        self.board = board
        self.terrain = terrain
        self.observation = observation
        self.belief = belief
        self.distance = board.distance
        self.head = head = observation[:ITEM].tolist()
        self.agent: int = head[MOVER]
        self.side = self.agent & 1
        self.opponents = 1 - self.side, 3 - self.side
        self.cell: int = head[POSITION + self.agent]
        self.carrying: int = head[CARRYING + self.agent]
        self.is_pacman = head[PACMAN + self.agent] > 0
        self.is_scared = head[SCARED + self.agent] > 0

    @cached_property
    def _danger(self) -> tuple[float, Floats]:
        threat = np.zeros(len(self.distance))
        return _weigh_danger(self.board, self.observation, self.belief, threat), threat

    @property
    def ghost_near(self) -> float:
        """The probability that a dangerous ghost is near."""
        return self._danger[0]

    @property
    def threat(self) -> Floats:
        """By cell: about the probability that something within a step of it could eat the mover there."""
        return self._danger[1]

    @property
    def chased(self) -> bool:
        return self.is_pacman and self.ghost_near > 0.5

    @property
    def must_return(self) -> bool:
        """What it carries wins the game, two dots are left, or time is short."""
        head = self.head
        banked = head[RETURNED + self.side] + head[RETURNED + self.side + 2]
        return self.carrying > 0 and (
            banked + self.carrying >= self.board.dots_to_win
            or head[DOTS + 1 - self.side] <= 2
            or head[MOVES_LEFT] // 4 <= self.terrain.to_home[self.cell] + _SPARE_MOVES
        )

    @property
    def food(self) -> Integers:
        """The dots that it can reach, nearest first."""
        return self._items(DOT)

    @property
    def capsules(self) -> Integers:
        return self._items(CAPSULE)

    @property
    def home(self) -> Integers:
        return self.terrain.entries

    def _items(self, kind: int) -> Integers:
        found = np.empty(len(self.distance), np.int64)
        return found[: _find_items(self.board, self.observation, kind, found)]

    @cached_property
    def ghosts(self) -> list[Opponent]:
        """Those in sight, scared or not."""
        return self._in_sight(pacman=False)

    @property
    def prey(self) -> list[int]:
        """The cells of scared ghosts that it can catch just before their timers run out."""
        return [ghost.cell for ghost in self.ghosts if ghost.steps < ghost.scared <= _LAST_CHANCE]

    @property
    def spared(self) -> list[int]:
        """The cells of ghosts that will be scared for long yet. Eaten, they would come back dangerous."""
        return [ghost.cell for ghost in self.ghosts if ghost.scared > _LAST_CHANCE]

    @property
    def invaders(self) -> list[Opponent]:
        return self._in_sight(pacman=True)

    def _in_sight(self, *, pacman: bool) -> list[Opponent]:
        head = self.head
        seen = [
            Opponent(cell, self.distance.item(self.cell, cell), head[SCARED + opponent])
            for opponent in self.opponents
            if (cell := head[POSITION + opponent]) != HIDDEN and head[PACMAN + opponent] == pacman
        ]
        return sorted(seen, key=lambda opponent: opponent.steps)

    def steps_to(self, cells: Integers) -> int:
        """To the nearest of them."""
        return int(self.distance[self.cell, cells].min(initial=UNREACHABLE))


@kernel
def _find_items(board: Board, observation: State, kind: int, found: Integers) -> int:
    agent = mover_of(observation)
    distance = board.distance[observation[POSITION + agent]]
    count = 0
    for cell in cells_of(board, 1 - team_of(agent)):
        if observation[ITEM + cell] != kind or distance[cell] == UNREACHABLE:
            continue
        if kind == DOT or capsule_owner(board, cell) != team_of(agent):
            place = count
            while place and distance[found[place - 1]] > distance[cell]:
                found[place] = found[place - 1]
                place -= 1
            found[place] = cell
            count += 1
    return count


@kernel
def _weigh_danger(board: Board, observation: State, belief: Floats, threat: Floats) -> float:
    """Fill in `threat`, and return the probability that a dangerous ghost is near the mover."""
    agent = mover_of(observation)
    home = team_of(agent)
    own = observation[POSITION + agent]
    none_near = 1.0
    for opponent in opponents(agent):
        dangerous = observation[SCARED + opponent] <= HARMLESS
        near = 0.0
        for cell in range(len(threat)):
            probability = belief[opponent // 2, cell]
            if probability < _NEGLIGIBLE:
                continue
            if observation[SCARED + agent] > 0:
                _spread(board, cell, home, probability, threat)
            if dangerous:
                _spread(board, cell, 1 - home, probability, threat)
            if dangerous and side_of(board, cell) != home and board.distance[own, cell] <= NEAR:
                near += probability
        none_near *= 1 - near
    return 1 - none_near


@kernel(inline=True)
def _spread(board: Board, source: int, side: int, probability: float, threat: Floats) -> None:
    cells = cells_of(board, side)
    distance = board.distance[source, cells.start : cells.stop]
    part = threat[cells.start : cells.stop]
    for index in range(len(part)):
        if distance[index] < len(_FADING):
            part[index] += probability * _FADING[distance[index]]
