"""Games between two teams on one maze."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from experiments.capture.entrants import enter
from experiments.capture.game import (
    Match,
    Result,
    check_loads,
    compute_for,
    derive_seed,
    play_game,
)
from experiments.capture.options import Conditions, GameOptions, PlayOptions
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.runner.hosting import Compute, hosted
from experiments.runner.parallel import run_tasks
from experiments.runner.plugins import AgentSpec
from model.capture.layouts import load_maze
from model.capture.maze import Maze
from model.io.text import FilePath
from model.support.options import documents, only, with_defaults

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
@documents(PlayOptions)
def play(
    red: AgentSpec, blue: AgentSpec, layout: Maze | FilePath = "random:0", **keywords: Unpack[PlayOptions]
) -> Series:
    """Play some games between two teams.

    red, blue: A team's name, file.py:Class, a contest's myTeam.py, or a class.
    layout: A .lay file, random:SEED, a fixed maze's name, or a Maze.
    """
    options = with_defaults(keywords, PlayOptions)
    match, compute = new_match(red, blue, layout, options)
    outputs = Outputs()
    if options["out"] is not None:
        from experiments.capture.report import KINDS

        outputs = Outputs(options["out"], kind=KINDS["capture-game"])
    seeds = (match.seed, *(derive_seed(match.seed, game) for game in range(1, options["games"])))
    play_one = partial(_play, match, options["out"] is not None)
    tasks = run_tasks(play_one, seeds, len(seeds), compute, hosted=bool(match.plugins), share=GAMES_A_WORKER)
    results, datasets = zip(*(game for _, game in tasks), strict=True)
    outputs.save(datasets[0])
    return Series(results, seeds)


@documents(GameOptions)
def record(
    red: AgentSpec, blue: AgentSpec, layout: Maze | FilePath = "random:0", **keywords: Unpack[GameOptions]
) -> xr.Dataset:
    """Play one game, and return what `play` would store.

    red, blue, layout: As for `play`.
    """
    match, compute = new_match(red, blue, layout, with_defaults(keywords, GameOptions))
    _, game = hosted(partial(_play, match, True, match.seed), match.plugins, compute)
    return game


def new_match(
    red: AgentSpec, blue: AgentSpec, layout: Maze | FilePath, options: dict[str, Any]
) -> tuple[Match, Compute]:
    match = Match(enter(red), enter(blue), load_maze(layout), options["seed"], only(options, Conditions))
    return match, compute_for(options).beside(match.plugins)


def _play(first: Match, recorded: bool, seed: int) -> tuple[Result, Any]:
    """A game's result, and the first game's dataset if it is to be recorded."""
    if seed != first.seed:
        return play_game(replace(first, seed=seed)), None
    check_loads(first.red)
    check_loads(first.blue)
    first = replace(first, must_start=True)
    if not recorded:
        return play_game(first), None
    from experiments.capture.recording import record_game

    return record_game(first)
