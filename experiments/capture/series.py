"""Games between two teams on one maze."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from experiments.capture.entrants import enter
from experiments.capture.game import Conditions, Match, Result, derive_seed, play_game
from experiments.output.protection import writes_files
from experiments.output.storage import check_writable, save_dataset
from experiments.runner.parallel import with_progress
from model.capture.layouts import load_maze
from model.capture.maze import Maze
from model.errors import check_count
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Series:
    results: tuple[Result, ...]
    seeds: tuple[int, ...]  # each repeats its game, as the first of a series

    @property
    def scores(self) -> list[int]:
        """Positive for red."""
        return [result.score for result in self.results]

    @property
    def red_wins(self) -> int:
        return sum(score > 0 for score in self.scores)

    @property
    def blue_wins(self) -> int:
        return sum(score < 0 for score in self.scores)

    @property
    def ties(self) -> int:
        return self.scores.count(0)

    @property
    def moves(self) -> int:
        """In all the games together."""
        return sum(result.moves for result in self.results)


@writes_files
def play(
    red: str | type,
    blue: str | type,
    layout: Maze | FilePath = "random:0",
    *,
    games: int = 1,
    seed: int = 0,
    out: FilePath | None = None,
    overwrite: bool = False,
    **conditions: Any,
) -> Series:
    """Play some games, and record the first in `out`. `conditions`: rules, moves, time_limits, patience."""
    check_count("--games", games, 1, 1_000_000)
    first = new_match(red, blue, layout, seed, **conditions)
    seeds = (seed, *(derive_seed(seed, game) for game in range(1, games)))
    results = []
    if out is not None:
        from experiments.capture.recording import record_game

        check_writable(out, ".nc")
        result, dataset = record_game(first)
        save_dataset(dataset, out)
        results.append(result)
    for own_seed in with_progress(seeds[len(results) :]):
        results.append(play_game(replace(first, seed=own_seed)))
    return Series(tuple(results), seeds)


def record(
    red: str | type,
    blue: str | type,
    layout: Maze | FilePath = "random:0",
    *,
    seed: int = 0,
    **conditions: Any,
) -> xr.Dataset:
    """Play one game, and return what `play --out` would write."""
    from experiments.capture.recording import record_game

    return record_game(new_match(red, blue, layout, seed, **conditions))[1]


def new_match(
    red: str | type, blue: str | type, layout: Maze | FilePath, seed: int, **conditions: Any
) -> Match:
    seed = check_count("--seed", seed, 0)
    return Match(enter(red), enter(blue), load_maze(layout), seed, Conditions(**conditions))
