"""Imagined games, by which the planner judges a solution. They share nothing with the real ones."""

from dataclasses import replace

import numpy as np

from agents.chase.planner.policy import Planner, play_games
from agents.chase.referee import new_match
from agents.planning.point_based.solver import lookahead_work
from model.arrays import Flags
from model.chase.game import WIN, Arena
from model.random import new_stream

_BATCH = 10
_FILTER_WORK = 100  # of a round, for each node


def trial(planner: Planner, arena: Arena, games: int, budget: float) -> Flags:
    """Which games it wins: of this many, or of as many as the budget allows. They are always the same."""
    nodes = len(arena.distance)
    match = new_match(replace(arena, rounds=min(arena.rounds, 200 + 5 * nodes)), new_stream(-1))
    results, played = np.zeros((games, 4), np.int64), 0
    budget += lookahead_work(planner.values, planner.work)
    while played < games:
        play_games(planner, match, played, results[played : played + _BATCH])
        played += _BATCH
        if lookahead_work(planner.values, planner.work) + _FILTER_WORK * nodes * results[:, 1].sum() > budget:
            break
    return results[:played, 0] == WIN  # type: ignore[no-any-return]


def lead(first: Flags, second: Flags) -> float:
    """The first's lead in wins, in standard errors, on the games that both played (McNemar, 1947)."""
    games = min(len(first), len(second))
    gains = first[:games].astype(int) - second[:games]
    return float(gains.sum() / max(int(np.count_nonzero(gains)), 1) ** 0.5)
