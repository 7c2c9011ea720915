"""The two teams that everything is measured against: `random` and the contest's `baseline`."""

from typing import Any

import numpy as np

from agents.capture.team import Team
from agents.capture.trackers import Tracker
from model.capture.maze import WALL, Board, cells_of
from model.capture.rules import step
from model.capture.seat import Seat
from model.capture.state import (
    DOT,
    DOTS,
    HEADING,
    HIDDEN,
    ITEM,
    MOVER,
    PACMAN,
    POSITION,
    REVERSE,
    STOP,
    State,
    copy_state,
    mover_of,
    opponents,
    team_of,
)
from model.compiled import kernel
from model.core.graph import UNREACHABLE
from model.core.random import Stream, below
from model.support.arrays import Integers


class RandomTeam(Team):
    reads_belief = False

    def choose(self, observation: State) -> int:
        return _random_action(self.board.next_cell, observation, self.stream)


class BaselineTeam(Team):
    reads_belief = False

    def __init__(self, seat: Seat, tracker: Tracker, options: Any) -> None:
        super().__init__(seat, tracker, options)
        self._trial = seat.maze.initial_state()

    def choose(self, observation: State) -> int:
        return _baseline_action(self.board, observation, self._trial, self.stream)


@kernel
def _random_action(next_cell: Integers, observation: State, stream: Stream) -> int:
    action = below(stream, 5)
    while next_cell[observation[POSITION + observation[MOVER]], action] == WALL:
        action = below(stream, 5)
    return action


@kernel
def _baseline_action(board: Board, observation: State, trial: State, stream: Stream) -> int:
    return reflex(board, observation, observation[MOVER] < 2, trial, stream)


@kernel
def reflex(board: Board, observation: State, attacks: bool, trial: State, stream: Stream) -> int:
    """Look one move ahead, and pick uniformly among the best. With two dots left, take the first way home."""
    agent = mover_of(observation)
    retreats = observation[DOTS + 1 - team_of(agent)] <= 2
    best = STOP
    best_value = -np.inf
    ties = 0
    for action in range(5):
        if board.next_cell[observation[POSITION + agent], action] == WALL:
            continue
        copy_state(observation, trial)
        step(board, trial, agent, action)
        if retreats:
            value = -board.distance[board.start[agent], trial[POSITION + agent]]
        elif attacks:
            value = _attack_value(board, trial, agent)
        else:
            value = _defence_value(board, trial, agent) - 100 * (action == STOP)
            value -= 2 * (action == REVERSE[observation[HEADING + agent]])
        if value > best_value:
            best = action
            best_value = value
            ties = 1
        elif value == best_value and not retreats:
            ties += 1
            if below(stream, ties) == 0:
                best = action
    return best


@kernel(inline=True)
def _attack_value(board: Board, state: State, agent: int) -> int:
    enemy = 1 - team_of(agent)
    distance = board.distance[state[POSITION + agent]]
    nearest = UNREACHABLE
    for cell in cells_of(board, enemy):
        if state[ITEM + cell] == DOT:
            nearest = min(nearest, distance[cell])
    if nearest == UNREACHABLE:
        nearest = 0
    return -100 * state[DOTS + enemy] - nearest


@kernel(inline=True)
def _defence_value(board: Board, state: State, agent: int) -> int:
    invaders = 0
    nearest = UNREACHABLE
    for opponent in opponents(agent):
        if state[PACMAN + opponent] and state[POSITION + opponent] != HIDDEN:
            invaders += 1
            nearest = min(nearest, board.distance[state[POSITION + agent], state[POSITION + opponent]])
    if nearest == UNREACHABLE:
        nearest = 0
    return 100 * (1 - state[PACMAN + agent]) - 1000 * invaders - 10 * nearest
