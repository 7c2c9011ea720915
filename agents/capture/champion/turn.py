"""One observation in the champion's own terms."""

from typing import NamedTuple

import numpy as np

from agents.capture.champion.reachability import Reachability
from model.arrays import Integers
from model.capture.maze import WALL, Board
from model.capture.state import (
    CAPSULE,
    CARRYING,
    DOT,
    HIDDEN,
    ITEM,
    MOVER,
    MOVES_LEFT,
    PACMAN,
    POSITION,
    RED,
    RETURNED,
    SCARED,
    SCORE,
    State,
)


class Agent(NamedTuple):
    row: int  # 0 or 1, within its team
    start: int
    cell: int  # for an unseen opponent, where we take it to be
    seen: bool
    pacman: int
    scared: int
    carrying: int
    returned: int


class Turn:
    def __init__(self, board: Board, observation: State, guesses: list[int]) -> None:
        """`guesses` has a cell for each opponent."""
        fields = observation[:ITEM].tolist()
        mover, side = fields[MOVER], fields[MOVER] & 1
        cells, *columns = (fields[at : at + 4] for at in (POSITION, PACMAN, SCARED, CARRYING, RETURNED))
        seen = [cell != HIDDEN for cell in cells]
        cells[1 - side :: 2] = guesses
        agents = list(map(Agent, (0, 0, 1, 1), board.start, cells, seen, *columns))
        self.board, self.items = board, observation[ITEM:]
        self.me, self.mate, self.opponents = agents[mover], agents[mover ^ 2], agents[1 - side :: 2]
        self.lead = fields[SCORE] if side == RED else -fields[SCORE]
        self.moves_left = (fields[MOVES_LEFT] + 3) // 4  # the mover's own
        self.invaders = [opponent for opponent in self.opponents if opponent.pacman]
        self.at_stake = sum(opponent.carrying for opponent in self.opponents)
        self.needed = self.needed_by([self.me, self.mate])

    def needed_by(self, team: list[Agent]) -> int:
        """How many more dots the team must eat, and bring home with those it has, to end the game."""
        return self.board.dots_to_win - sum(agent.returned + agent.carrying for agent in team)

    def gap(self, one: Agent, other: Agent) -> int:
        return int(self.board.distance[one.cell, other.cell])

    def dots(self, tables: Reachability) -> Integers:
        return np.flatnonzero((self.items == DOT) & tables.abroad)

    def capsules(self, tables: Reachability) -> Integers:
        """Which of that half's capsules are left, by their place in its table."""
        return np.flatnonzero(self.items[tables.capsules] == CAPSULE)

    def action_towards(self, cell: int) -> int:
        steps = self.board.next_cell[self.me.cell]
        return int(np.where(steps == WALL, np.inf, self.board.distance[cell, steps]).argmin())
