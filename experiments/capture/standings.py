"""A tournament's games as pairs and ratings, and the files that hold them."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np
import xarray as xr

from experiments.capture.game import BOTH
from experiments.capture.report import GAME, game_rows, pair_rows, rating_rows, ratings_chart
from experiments.report.results import folder_files
from experiments.runner.intervals import Z, design_effect, rate_interval
from model.support.arrays import Floats

_ELO = 400 / np.log(10)
_MEAN = 1500


def tabulate(teams: list[str], mazes: int, rows: Sequence[tuple[Any, ...]]) -> xr.Dataset:
    """`rows` has the fields of each game, maze by maze, with as many games on each."""
    game = {
        key: np.array(column, object if isinstance(column[0], str) else None)
        for key, column in zip(GAME, zip(*rows, strict=True), strict=True)
    }
    number = {name: index for index, name in enumerate(teams)}
    red, blue = (np.array([number[name] for name in game[side]]) for side in ("red", "blue"))
    maze = np.arange(len(rows)) // (len(rows) // mazes)
    score = game["score"]

    def by_maze(for_red: Any, for_blue: Any) -> Any:
        total = np.zeros((mazes, len(teams), len(teams)), np.int64)
        np.add.at(total, (maze, red, blue), for_red)
        np.add.at(total, (maze, blue, red), for_blue)
        return total

    void = game["forfeit"] == BOTH  # a loss for each, and nothing to rate them by
    games = by_maze(1, 1)
    wins = by_maze(score > 0, score < 0)
    voids = by_maze(void, void)
    ties = by_maze(score == 0, score == 0) - voids
    forfeits = by_maze(game["forfeit"] == "red", game["forfeit"] == "blue") + voids
    interval = np.full((len(teams), len(teams), 2), np.nan)
    for team, opponent in permutations(range(len(teams)), 2):
        interval[team, opponent] = rate_interval(wins[:, team, opponent], games[:, team, opponent])
    rating, margin = rate(wins + ties / 2, games - voids)
    pair = ("team", "opponent")
    played = np.where(np.eye(len(teams)), np.nan, games.sum(axis=0))
    variables = {
        **{key: ("game", column) for key, column in game.items()},
        "games": (pair, games.sum(axis=0)),
        "wins": (pair, wins.sum(axis=0)),
        "losses": (pair, (games - wins - ties).sum(axis=0)),
        "ties": (pair, ties.sum(axis=0)),
        "forfeits": (pair, forfeits.sum(axis=0)),
        "win_rate": (pair, wins.sum(axis=0) / played),
        "interval": ((*pair, "bound"), interval),
        "mean_score": (pair, by_maze(score, -score).sum(axis=0) / played),
        "rating": ("team", rating),
        "rating_interval": (("team", "bound"), np.column_stack([rating - margin, rating + margin])),
    }
    return xr.Dataset(variables, {"team": teams, "opponent": teams, "bound": ["low", "high"]})


def _split_interval(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= {"low": value[0], "high": value[1]} if key == "interval" else {key: value}
    return flat


FILES = folder_files(
    "ratings.png",
    ratings_chart,
    games=game_rows,
    pairs=lambda results: list(map(_split_interval, pair_rows(results))),
    ratings=lambda results: list(map(_split_interval, rating_rows(results))),
)


def rate(points: Floats, games: Floats) -> tuple[Floats, Floats]:
    """Each team's rating, and the half-width of its 95% interval. Both inputs are (maze, team, opponent).

    It fits Bradley and Terry's model (1952) to all games at once, with a tie as half a win.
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
