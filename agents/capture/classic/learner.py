"""The attacker that learns: Q-learning (Watkins and Dayan, 1992) with linear features.

    Q(s, a) = w · f(s, a)        w ← w + α (r + γ max Q(s', ·) − Q(s, a)) f / (1 + |f|²)

Dividing by the features' size keeps any α up to 1 from overshooting.
"""

import math
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.capture.classic.roles import Pair, Role
from agents.capture.classic.routes import nearest_left
from agents.capture.classic.situation import Situation
from model.capture.maze import WALL, Board
from model.capture.rules import ATE_CAPSULE, ATE_DOT, BANKED, KILLED, step
from model.capture.state import CARRYING, POSITION, STOP, State, copy_state, mover_of
from model.compiled import kernel
from model.core.random import Stream, below, uniform
from model.errors import InputError
from model.io.text import FilePath, parse_json, read_text
from model.support.arrays import Floats, Integers

LEARNT = Path(__file__).with_name("weights.json")
VERSION = 1  # of a file of weights

# "Nearer" is 1 for a step toward the thing, and −1 for a step away.
FEATURES = (
    "bias",
    "load",
    "pressure",  # the probability that a dangerous ghost is near
    "stops",
    "close_to_food",
    "close_to_home_with_load",
    "nearer_food",
    "eats_dot",
    "nearer_home_with_load",
    "nearer_home_when_chased",
    "nearer_home_at_the_end",
    "delivers",
    "nearer_capsule_when_chased",
    "eats_opponent",
    "threat",
    "deeper_in_dead_end_when_chased",
)

# The shaped rewards. Those for dots are per dot.
_DELIVERED = 1.0
_EATEN = 0.3
_DROPPED = -0.5
_CAPSULE_WHEN_CHASED = 1.0
_OPPONENT_EATEN = 0.5
_DEATH = -2.0
_PROGRESS = 0.1  # a step toward its next goal; without it, a random walk never finds the first dot
_CLOSENESS = 0.8  # a step
_FULL = 10  # dots in a load of 1


class Learning(NamedTuple):
    weights: Floats  # changed in place while it learns
    alpha: float = 0.0
    gamma: float = 0.0
    epsilon: float = 0.0


class _Surroundings(NamedTuple):
    food: Integers
    capsules: Integers
    to_home: Integers
    dead_end: Integers
    threat: Floats
    ghost_near: float
    must_return: bool


class QLearner(Role):
    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        self._features = np.zeros((5, len(FEATURES)))
        self._rewards = np.zeros(5)
        self._trial = team.seat.maze.initial_state()
        self._last: tuple[Floats, float, int, int] | None = None  # features, reward, and cell and load after

    def choose(self, now: Situation) -> int:
        terrain = now.terrain
        learning = self.options
        around = _Surroundings(
            now.food[:4],
            now.capsules[:4],
            terrain.to_home,
            terrain.dead_end,
            now.threat,
            now.ghost_near,
            bool(now.must_return),
        )
        _describe(self.board, now.observation, around, self._trial, self._features, self._rewards)
        legal = self.board.next_cell[now.cell]
        action, best_value = _pick(legal, self._features, learning.weights, learning.epsilon, self.stream)
        if learning.alpha:
            self._learn(now, best_value)
            self._last = self._features[action].copy(), self._rewards[action], legal[action], now.carrying
        return action

    def _learn(self, now: Situation, best_value: float) -> None:
        if self._last is None:
            return
        weights, alpha, gamma, _ = self.options
        features, reward, cell, carried = self._last
        if now.cell != cell:
            reward += _DEATH + _DROPPED * carried
        error = reward + gamma * best_value - weights @ features
        weights += alpha * error * features / (1 + features @ features)


@kernel
def _describe(
    board: Board, observation: State, around: _Surroundings, trial: State, features: Floats, rewards: Floats
) -> None:
    """Fill in each legal action's features, and the reward that it earns at once."""
    agent = mover_of(observation)
    cell = observation[POSITION + agent]
    carrying = observation[CARRYING + agent]
    load = min(carrying / _FULL, 1.0)
    ghost_near = around.ghost_near
    ending = around.must_return
    for action in range(STOP + 1):
        target = board.next_cell[cell, action]
        if target == WALL:
            continue
        copy_state(observation, trial)
        events = step(board, trial, agent, action)
        to_food = 0.0 if ending else _progress(board, around.food, cell, target)
        to_home = float(around.to_home[cell] - around.to_home[target])
        ate = 1.0 * (events & ATE_DOT != 0)
        killed = 1.0 * (events & KILLED != 0)
        delivered = carrying if events & BANKED else 0
        values = (
            1.0,
            load,
            ghost_near,
            1.0 * (action == STOP),
            0.0 if ending else _CLOSENESS ** nearest_left(board.distance[target], around.food, 0),
            load * _CLOSENESS ** around.to_home[target],
            to_food,
            ate,
            to_home * load,
            to_home * ghost_near * (carrying > 0),
            to_home * ending,
            delivered / _FULL,
            ghost_near * _progress(board, around.capsules, cell, target),
            killed,
            0.0 if events & ATE_CAPSULE else around.threat[target],
            ghost_near * (around.dead_end[target] - around.dead_end[cell]),
        )
        for index, value in enumerate(values):
            features[action, index] = value
        rewards[action] = (
            _DELIVERED * delivered
            + _EATEN * ate
            + _CAPSULE_WHEN_CHASED * ghost_near * (events & ATE_CAPSULE != 0)
            + _OPPONENT_EATEN * killed
            + _PROGRESS * (to_home if ending else to_food)
        )


@kernel(inline=True)
def _progress(board: Board, goals: Integers, cell: int, target: int) -> float:
    return float(
        nearest_left(board.distance[cell], goals, 0) - nearest_left(board.distance[target], goals, 0)
    )


@kernel
def _pick(
    targets: Integers, features: Floats, weights: Floats, epsilon: float, stream: Stream
) -> tuple[int, float]:
    """An ε-greedy action, and the greedy one's value."""
    explores = uniform(stream) < epsilon
    chosen = STOP
    best_value = -np.inf
    ties = 0
    for action in range(STOP + 1):
        if targets[action] == WALL:
            continue
        value = 0.0
        for index in range(len(weights)):
            value += weights[index] * features[action, index]
        if explores or value >= best_value:
            ties = ties + 1 if explores or value == best_value else 1
            if below(stream, ties) == 0:
                chosen = action
        best_value = max(best_value, value)
    return chosen, best_value


def read_weights(path: FilePath) -> Floats:
    """What `train` writes, or a bare object from feature to weight. A feature that is left out has 0."""
    return as_weights(parse_json(path, read_text(path, max_megabytes=16), parse_int=float), path)


def as_weights(document: Any, path: FilePath) -> Floats:
    """From what such a file holds. `path` names it in a message."""
    named = document.get("weights", document) if isinstance(document, dict) else None
    if not isinstance(named, dict):
        raise InputError(
            f"{path}: expected an object from feature to weight, as `pursuit capture train` writes"
        )
    if (version := document.get("format_version", VERSION)) != VERSION:
        raise InputError(
            f"{path}: expected format_version {VERSION}, not {version!r}; a later one needs an upgrade"
        )
    for name, weight in named.items():
        if name not in FEATURES:
            raise InputError(f"{path}: no feature is called {name!r}; expected {', '.join(FEATURES)}")
        if not (isinstance(weight, Real) and not isinstance(weight, bool) and math.isfinite(weight)):
            raise InputError(f"{path}: expected a number for {name}, not {weight!r}")
    return np.array([named.get(name, 0.0) for name in FEATURES], float)
