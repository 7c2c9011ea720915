"""One observation, with each unseen opponent placed where the champion expects it."""

from typing import NamedTuple

import numpy as np

from agents.capture.champion.reachability import Reachability
from model.capture.maze import WALL, Board, Maze
from model.capture.state import (
    BLUE,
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
from model.core.matrices import CSR, csr_from_entries
from model.support.arrays import Floats, Integers

_DRIFT = 2.0  # how much likelier an opponent's step toward the border is than another
_TEMPERING = 0.7  # the belief is raised to this power, since opponents defy any model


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
        mover = fields[MOVER]
        side = fields[MOVER] & 1
        cells, *columns = (fields[at : at + 4] for at in (POSITION, PACMAN, SCARED, CARRYING, RETURNED))
        seen = [cell != HIDDEN for cell in cells]
        cells[1 - side :: 2] = guesses
        agents = list(map(Agent, (0, 0, 1, 1), board.start, cells, seen, *columns))
        self.board = board
        self.items = observation[ITEM:]
        self.me = agents[mover]
        self.mate = agents[mover ^ 2]
        self.opponents = agents[1 - side :: 2]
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


def drift_to_border(maze: Maze) -> CSR:
    """Unseen opponents are mostly on their way out or on their way home, and the border lies on both."""
    border = np.concatenate([maze.entries(RED), maze.entries(BLUE)])
    to_border = maze.graph.distances[border].min(axis=0, initial=len(maze))
    source, action = np.nonzero(maze.next_cell != WALL)
    destination = maze.next_cell[source, action]
    weight = np.where(to_border[destination] < to_border[source], _DRIFT, 1.0)
    return csr_from_entries(len(maze), source, destination, weight / np.bincount(source, weight)[source])


def determinize(belief: Floats, distance: Integers, tempering: float = _TEMPERING) -> list[int]:
    """A cell for each opponent, at the median of its `distance` from us.

    This determinization is planned against as if it were true (Ginsberg, 2001).
    A median changes little from turn to turn, where a random draw would make the plan flicker.
    """
    order = distance.argsort(kind="stable")
    totals = (belief[:, order] ** tempering).cumsum(axis=1)
    return [int(order[total.searchsorted(total[-1] / 2)]) for total in totals]
