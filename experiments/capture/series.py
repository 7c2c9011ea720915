"""Games between two teams on one maze."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from experiments.capture.entrants import enter
from experiments.capture.game import (
    GameOptions,
    Match,
    Result,
    check_loads,
    derive_seed,
    play_game,
    read_options,
)
from experiments.report.protection import writes_files
from experiments.report.results import Outputs
from experiments.runner.hosting import Compute, hosted
from experiments.runner.parallel import run_tasks
from experiments.runner.plugins import AgentSpec
from model.capture.layouts import load_maze
from model.capture.maze import Maze
from model.errors import check_count
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

GAMES_A_WORKER = 16  # most teams play fewer in the time that a process takes to start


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
    red: AgentSpec,
    blue: AgentSpec,
    layout: Maze | FilePath = "random:0",
    *,
    games: int = 1,
    seed: int = 0,
    scheduler: str | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    **options: Unpack[GameOptions],
) -> Series:
    """Play some games, and record the first in `out`."""
    check_count("--games", games, 1, 1_000_000)
    match, compute = new_match(red, blue, layout, seed, options, scheduler)
    outputs, seeds = Outputs(out), (seed, *(derive_seed(seed, game) for game in range(1, games)))
    play_one, hosting = partial(_play, match, out is not None), bool(match.plugins)
    tasks = run_tasks(play_one, seeds, games, compute, hosted=hosting, share=GAMES_A_WORKER)
    results, datasets = zip(*(game for _, game in tasks), strict=True)
    outputs.save(datasets[0])
    return Series(results, seeds)


def record(
    red: AgentSpec,
    blue: AgentSpec,
    layout: Maze | FilePath = "random:0",
    *,
    seed: int = 0,
    **options: Unpack[GameOptions],
) -> xr.Dataset:
    """Play one game, and return what `play --out` would write."""
    match, compute = new_match(red, blue, layout, seed, options)
    return hosted(partial(_play, match, True, seed), match.plugins, compute)[1]


def new_match(
    red: AgentSpec,
    blue: AgentSpec,
    layout: Maze | FilePath,
    seed: int,
    options: GameOptions,
    scheduler: str | None = None,
) -> tuple[Match, Compute]:
    conditions, compute = read_options(options, scheduler)
    match = Match(enter(red), enter(blue), load_maze(layout), check_count("--seed", seed, 0), conditions)
    return match, compute.beside(match.plugins)


def _play(first: Match, recorded: bool, seed: int) -> tuple[Result, Any]:
    """A game's result, and the first game's dataset if it is to be recorded."""
    if seed == first.seed:
        check_loads(first.red)
        check_loads(first.blue)
        if recorded:
            from experiments.capture.recording import record_game

            return record_game(first)
    return play_game(replace(first, seed=seed)), None
