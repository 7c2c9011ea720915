"""Imagined games, by which the planner judges a solution. They share nothing with the real ones."""

from dataclasses import replace

import numpy as np

from agents.chase.match import new_match
from agents.chase.planner.policy import Planner, play_games
from agents.planning.point_based.solver import lookahead_work
from model.chase.game import TIMEOUT, Arena
from model.core.random import new_stream
from model.support.arrays import Floats

_FEWEST_GAMES = 10
_FILTER_WORK = 100  # of a round, for each hidden state
_FIRST_LOOK = 100  # games; each later look at a race doubles them


class Trial:
    """One planner's games, played as they are asked for, and within a budget of work. All play the same ones.

    A game is scored by the sum of each round's exact chance of a loss, and 1 for a timeout. That has the
    mean of a count of failures, with far less variance where they are rare.
    """

    def __init__(self, planner: Planner, arena: Arena, budget: float) -> None:
        self.planner = planner
        rounds = min(arena.rounds, 200 + 5 * len(arena.distance))
        self._match = new_match(replace(arena, rounds=rounds, recovers=False), new_stream(-1))
        self._budget = budget
        self._scores: list[float] = []

    def failures(self, games: int) -> Floats:
        """The scores of this many games, or of as many as the budget allows."""
        planner = self.planner
        result = np.zeros((1, 4), np.int64)
        for game in range(len(self._scores), games):
            if game >= _FEWEST_GAMES and lookahead_work(planner.values, planner.work) > self._budget:
                break
            planner.hazard[0] = 0
            play_games(planner, self._match, game, result)
            outcome, rounds = result[0, :2].tolist()
            self._scores.append(planner.hazard.item() + (outcome == TIMEOUT))
            self._budget -= _FILTER_WORK * self._match.beliefs.state.shape[1] * rounds
        return np.array(self._scores[:games])


def race(first: Trial, second: Trial, games: int, scale: float = 1.0) -> float:
    """How far the first's failures exceed `scale` times the second's, in standard errors, on the same games.

    The games stop as soon as that passes two, either way (Maron and Moore, 1994).
    """
    played = _FIRST_LOOK
    while True:
        firsts = first.failures(min(played, games))
        seconds = second.failures(len(firsts))
        differences = firsts[: len(seconds)] - scale * seconds
        excess = float(differences.mean() / max(standard_error(differences), 1e-9))
        if abs(excess) > 2 or played >= games:
            return excess
        played *= 2


def standard_error(scores: Floats) -> float:
    return float(scores.std() / len(scores) ** 0.5)
