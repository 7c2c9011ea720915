"""One observation in the champion's own terms."""

from typing import NamedTuple

import numpy as np

from agents.capture.champion.chart import Chart
from model.arrays import Integers
from model.capture.maze import WALL, Board
from model.capture.state import (
    CAPSULE,
    CARRYING,
    DOT,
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
    cell: int  # HIDDEN for an unseen opponent
    pacman: int
    scared: int
    carrying: int
    returned: int


class Turn:
    def __init__(self, board: Board, observation: State, worlds: Integers) -> None:
        fields = observation[:ITEM].tolist()
        columns = (fields[field : field + 4] for field in (POSITION, PACMAN, SCARED, CARRYING, RETURNED))
        agents = list(map(Agent, (0, 0, 1, 1), board.start, *columns))
        mover, side = fields[MOVER], fields[MOVER] & 1
        self.board, self.items = board, observation[ITEM:]
        self.me, self.mate, self.opponents = agents[mover], agents[mover ^ 2], agents[1 - side :: 2]
        self.worlds = worlds  # (2, worlds) each opponent's cell
        self.lead = fields[SCORE] if side == RED else -fields[SCORE]
        self.moves_left = (fields[MOVES_LEFT] + 3) // 4  # the mover's own
        self.invaders = [opponent for opponent in self.opponents if opponent.pacman]
        self.at_stake = sum(opponent.carrying for opponent in self.opponents)
        self.needed = self.needed_by([self.me, self.mate])

    def needed_by(self, team: list[Agent]) -> int:
        """How many more dots the team must eat, and bring home with those it has, to end the game."""
        return self.board.dots_to_win - sum(agent.returned + agent.carrying for agent in team)

    def mean(self, by_cell: Integers, opponent: Agent) -> float:
        values = by_cell[self.worlds[opponent.row]].tolist()
        return sum(values) / len(values)

    def gap(self, ours: Agent, opponent: Agent) -> float:
        return self.mean(self.board.distance[ours.cell], opponent)

    def least_gap(self, ours: Agent, opponent: Agent) -> int:
        return int(self.board.distance[ours.cell, self.worlds[opponent.row]].min())

    def dots(self, chart: Chart) -> Integers:
        return np.flatnonzero((self.items == DOT) & chart.abroad)

    def capsules(self, chart: Chart) -> Integers:
        """Which of the chart's capsules are left, by their place in it."""
        return np.flatnonzero(self.items[chart.capsules] == CAPSULE)

    def action_towards(self, cell: int) -> int:
        steps = self.board.next_cell[self.me.cell]
        return int(np.where(steps == WALL, np.inf, self.board.distance[cell, steps]).argmin())
