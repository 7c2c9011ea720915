"""Elo ratings from a whole tournament at once: Bradley and Terry's model (1952), with a tie as half a win."""

import numpy as np

from experiments.runner.intervals import Z, design_effect
from model.arrays import Floats

_ELO = 400 / np.log(10)
_MEAN = 1500


def rate(points: Floats, games: Floats) -> tuple[Floats, Floats]:
    """Each team's rating, and the half-width of its 95% interval. Both inputs are (maze, team, opponent).

    Every pair is given one extra tie, so that a team that never loses still has a finite rating. Games on one
    maze are correlated, so the model's own interval is widened by their design effect.
    """
    mazes, teams, _ = games.shape
    extra = 1 - np.eye(teams)
    all_points = points.sum(axis=0) + extra / 2
    all_games = games.sum(axis=0) + extra
    strength = np.zeros(teams)
    for _ in range(200):  # Newton's method
        expected = 1 / (1 + np.exp(strength[None, :] - strength[:, None]))
        weight = all_games * expected * (1 - expected)
        covariance = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, rtol=1e-12, hermitian=True)
        change = covariance @ (all_points - all_games * expected).sum(axis=1)
        strength += change / max(1.0, np.abs(change).max())
        if np.abs(change).max() < 1e-10:
            break
    influence = (points - games * expected).sum(axis=2) @ covariance
    between = mazes * influence.var(axis=0, ddof=1) if mazes > 1 else 0.0
    independent = np.diag(covariance)
    games_a_maze = games.sum(axis=(0, 2)) / mazes
    margin = Z * np.sqrt(independent * design_effect(between / independent, mazes, games_a_maze))
    return _MEAN + _ELO * strength, _ELO * margin
