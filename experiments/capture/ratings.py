"""Elo ratings from a whole tournament at once: Bradley and Terry's model (1952), with a tie as half a win."""

import numpy as np

from experiments.runner.intervals import Z, student
from model.arrays import Floats

_ELO = 400 / np.log(10)
_MEAN = 1500


def rate(points: Floats, games: Floats) -> tuple[Floats, Floats]:
    """Each team's rating, and the half-width of its 95% interval. Both inputs are (maze, team, opponent).

    Every pair is given one extra tie, so that a team that never loses still has a finite rating. Games on one
    maze are correlated, so the interval is the wider of the model's own and Student's between mazes.
    """
    mazes, teams, _ = games.shape
    extra = 1 - np.eye(teams)
    all_points, all_games = points.sum(axis=0) + extra / 2, games.sum(axis=0) + extra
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
    margin = np.maximum(Z * np.sqrt(np.diag(covariance)), student(mazes) * np.sqrt(between))
    return _MEAN + _ELO * strength, _ELO * margin
