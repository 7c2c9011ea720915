"""A tournament: every pair of teams, on every maze, in both colours."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from os import PathLike
from typing import TYPE_CHECKING, Any

from agents.capture.registry import TEAMS
from experiments.capture.entrants import Entrant, enter, fingerprint
from experiments.capture.game import Conditions, Match, Result, derive_seed, play_game
from experiments.output.storage import stamp
from experiments.runner.folders import RunFolder
from experiments.runner.parallel import Compute, run_tasks
from model.capture.layouts import FIXED_MAZES, load_maze
from model.capture.maze import Maze
from model.errors import InputError, check_count
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

OUTPUTS = ("results.nc", "games.csv", "pairs.csv", "ratings.csv", "ratings.png")

_MAZES_A_SEED = 100_000
_MAX_GAMES = 5_000_000
_MOST_HANGS = 5

Layouts = int | Maze | FilePath | Sequence[int | Maze | FilePath]


def tournament(
    teams: str | Sequence[str | type],
    layouts: Layouts = 100,
    *,
    games: int = 2,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    **conditions: Any,
) -> xr.Dataset:
    """Each pair plays `games` games on each maze, changing colours every game.

    Among `layouts`, a number stands for that many generated mazes, and `fixed` for all of our own.
    `conditions`: rules, moves, time_limits, patience. With `out`, an interrupted tournament resumes.
    """
    from experiments.capture import standings

    terms, compute = Conditions(**conditions), Compute(workers, scheduler)
    games, seed = check_count("--games", games, 1, 100_000), check_count("--seed", seed, 0, 10**12)
    entrants, mazes = _enter_all(teams), _list_mazes(layouts, seed)
    pairs = list(combinations(entrants, 2))
    check_count("the number of games", len(mazes) * len(pairs) * games, 1, _MAX_GAMES)
    parameters = _parameters(entrants, mazes, terms) | {"games": games, "seed": seed}
    folder = None if out is None else RunFolder(out, parameters, OUTPUTS, overwrite=overwrite)

    def fixtures(index: int, maze: Maze, pair: tuple[Entrant, Entrant]) -> list[Match]:
        colours = [pair[:: -1 if (index * games + game) % 2 else 1] for game in range(games)]
        return [
            Match(red, blue, maze, derive_seed(seed, index, game), terms)
            for game, (red, blue) in enumerate(colours)
        ]

    meetings = (
        fixtures(index, maze, pair) for index, maze in enumerate(map(load_maze, mazes)) for pair in pairs
    )
    rows = [
        (match.red.name, match.blue.name, match.maze.name, match.seed, *result[:4])
        for match, result in _play_meetings(meetings, len(mazes) * len(pairs), compute, folder)
    ]
    dataset = standings.tabulate([entrant.name for entrant in entrants], len(mazes), rows)
    dataset.attrs = stamp("capture-tournament", **parameters)
    if folder:
        standings.save(dataset, folder.path)
        folder.finish()
    return dataset


def _play_meetings(
    meetings: Iterable[list[Match]], count: int, compute: Compute, folder: RunFolder | None
) -> Iterator[tuple[Match, Result]]:
    """A team that keeps hanging is withdrawn. That goes by the order of play, so workers cannot change it."""
    hangs: Counter[str] = Counter()

    def walkover(match: Match) -> Result | None:
        for side, team, score in (("red", match.red, -1), ("blue", match.blue, 1)):
            if hangs[team.name] >= _MOST_HANGS:
                return Result(score, 0, side, f"withdrawn after it hung in {_MOST_HANGS} games")
        return None

    tasks = ((matches, walkover(matches[0]) is None) for matches in meetings)
    for (matches, _), results in run_tasks(_play_all, tasks, count, compute, compiled=False, folder=folder):
        for number, match in enumerate(matches):
            result = walkover(match) or Result(*results[number])
            if result.hung:
                hangs[getattr(match, result.forfeit).name] += 1
            yield match, result


def _play_all(task: tuple[list[Match], bool]) -> list[Result]:
    matches, wanted = task
    return [play_game(match) for match in matches if wanted]


def _enter_all(teams: str | Sequence[str | type]) -> list[Entrant]:
    listed = [name.strip() for name in teams.split(",") if name.strip()] if isinstance(teams, str) else teams
    entrants = [enter(team) for item in listed for team in (TEAMS if item == "all" else [item])]
    names = [entrant.name for entrant in entrants]
    if len(names) < 2:
        raise InputError("--teams must list at least two teams, with commas between them")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--teams lists {repeated[0]} twice")
    return entrants


def _list_mazes(layouts: Layouts, seed: int) -> list[Maze | str]:
    """Files are read now, to fail before any game. Generated mazes stay names until their turn."""
    mazes: list[Maze | str] = []
    generated = 0
    for item in [layouts] if isinstance(layouts, int | str | Maze | PathLike) else layouts:
        if isinstance(item, int) or (isinstance(item, str) and item.lstrip("-").isdecimal()):
            count = check_count("--layouts", int(item), 1, _MAZES_A_SEED - generated)
            mazes += [f"random:{seed * _MAZES_A_SEED + generated + index}" for index in range(count)]
            generated += count
        else:
            mazes += map(load_maze, FIXED_MAZES if item == "fixed" else [item])
    return mazes


def _parameters(entrants: list[Entrant], mazes: list[Maze | str], terms: Conditions) -> dict[str, Any]:
    """What a folder's run must match for its journal to be reused."""
    return {
        "teams": ",".join(entrant.name for entrant in entrants),
        "team_fingerprints": ",".join(map(fingerprint, entrants)),
        "layouts": len(mazes),
        "layout_fingerprint": hashlib.sha256("\n\n".join(map(str, mazes)).encode()).hexdigest()[:16],
        "rules": terms.rules,
        "move_limit": terms.moves,
        "time_limits": terms.time_limits,
        "patience": terms.patience,
    }
