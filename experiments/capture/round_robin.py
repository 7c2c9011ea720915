"""A tournament: every pair of teams, on every maze, in both colours."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from numbers import Integral
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from agents.capture.registry import TEAMS
from experiments.capture.entrants import Entrant, enter, fingerprint, plugins_of, team_files
from experiments.capture.game import (
    Match,
    Result,
    check_loads,
    compute_for,
    derive_seed,
    play_game,
    stored_conditions,
)
from experiments.capture.options import Conditions, TournamentOptions
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.runner.hosting import Compute
from experiments.runner.parallel import run_tasks
from experiments.runner.plugins import AgentSpec, digest, listed
from experiments.runner.study import Study
from model.capture.layouts import FIXED_MAZES, load_maze
from model.capture.maze import Maze
from model.errors import InputError, check_count
from model.io.text import FilePath
from model.support.options import documents, only, with_defaults

if TYPE_CHECKING:
    import xarray as xr

_MAZES_A_SEED = 100_000
_MAX_GAMES = 5_000_000

Layouts = int | Maze | FilePath | Sequence[int | Maze | FilePath]

_load_latest = lru_cache(maxsize=2)(load_maze)


@writes_files
@documents(TournamentOptions)
def tournament(
    teams: str | Sequence[AgentSpec], layouts: Layouts = 100, **keywords: Unpack[TournamentOptions]
) -> xr.Dataset:
    """Play every pair of teams on every maze, and rate the teams.

    With `out`, only the games that the folder lacks are played: after an interruption, or those of a team
    that has been changed or added.

    teams: Each is as for `play`, a folder of contest teams, or `all` for ours.
    layouts: Each is as for `play`, a number of generated mazes, or `fixed` for all of our own.
    """
    from experiments.capture import standings  # and with it xarray, which the workers do without

    options = with_defaults(keywords, TournamentOptions)
    conditions = only(options, Conditions)
    compute = compute_for(options)
    games = options["games"]
    seed = check_count("`seed=`", options["seed"], 0, 10**12)
    entrants = _enter_all(teams)
    mazes = _list_mazes(layouts, seed)
    pairs = list(combinations(entrants, 2))
    count = check_count("the number of games", len(mazes) * len(pairs) * games, 1, _MAX_GAMES)
    versions = {name: fingerprint(entrant) for name, entrant in entrants.items()}
    parameters = {
        "teams": ",".join(versions),
        "team_fingerprints": ",".join(versions.values()),
        "layouts": len(mazes),
        "layout_fingerprint": digest("\n\n".join(map(str, mazes))),
        **stored_conditions(conditions),
        "patience": compute.patience,
        "games": games,
        "seed": seed,
    }
    league = _League(entrants, mazes, seed, conditions)
    users = plugins_of(*entrants.values())

    def summarise(played: Iterator[Any]) -> xr.Dataset:
        rows = [(red, blue, *result[:-1]) for (red, blue, *_), result in played]
        results = standings.tabulate(list(entrants), len(mazes), rows)
        return results.assign_attrs(stamp("capture-tournament", **parameters))

    return Study(
        parameters=parameters,
        tasks=(
            (b, a, maze, game) if (maze * games + game) % 2 else (a, b, maze, game)
            for maze, (a, b), game in product(range(len(mazes)), pairs, range(games))
        ),
        count=count,
        play=league.play,
        summarise=summarise,
        files=standings.FILES,
        users={plugin.name for plugin in users},
        agents_in=lambda fixture: fixture[:2],
        withdrawn=league.faults([plugin.name for plugin in users], compute),
        versions=versions,
        is_fault=lambda game: bool(Result(*game[2:]).forfeit),
        roster=("teams", "team_fingerprints"),
    ).conduct(compute, options["out"])


@dataclass(frozen=True)
class _League:
    entrants: dict[str, Entrant]
    mazes: list[Maze | str]
    seed: int
    conditions: Conditions

    def play(self, fixture: tuple[str, str, int, int]) -> tuple[str, int, *tuple[Any, ...]]:
        """From the teams and the numbers of maze and game: the maze's name, the seed, and the `Result`."""
        red, blue, place, game = fixture
        entry = self.mazes[place]
        seed = derive_seed(self.seed, place, game)
        maze = _load_latest(entry) if isinstance(entry, str) else entry
        result = play_game(Match(self.entrants[red], self.entrants[blue], maze, seed, self.conditions))
        return maze.name, seed, *result

    def faults(self, users: list[str], compute: Compute) -> dict[str, str]:
        """Report, before any game, the teams that cannot load."""
        tried = run_tasks(self._fault, users, len(users), compute, hosted=True) if users else ()
        faults = {name: fault for name, fault in tried if fault}
        for name, fault in faults.items():
            warnings.warn(f"{name} forfeits every game: {fault}", stacklevel=2)
        return faults

    def _fault(self, team: str) -> str:
        try:
            check_loads(self.entrants[team])
        except InputError as error:
            return str(error)
        return ""


def _enter_all(teams: str | Sequence[AgentSpec]) -> dict[str, Entrant]:
    entrants: dict[str, Entrant] = {}
    for entrant in (enter(team) for item in listed(teams) for team in _expand(item)):
        if entrant.name in entrants:
            raise InputError(f"`teams=` lists {entrant.name} twice")
        entrants[entrant.name] = entrant
    if len(entrants) < 2:
        raise InputError("`teams=` must list at least two teams, with commas between them")
    return entrants


def _expand(item: AgentSpec) -> Sequence[AgentSpec]:
    if item == "all":
        return list(TEAMS)
    if isinstance(item, str) and item not in TEAMS and Path(item).is_dir():
        return list(map(str, team_files(Path(item))))
    return [item]


def _list_mazes(layouts: Layouts, seed: int) -> list[Maze | str]:
    """Files are read now, to fail before any game. Generated mazes stay names until their turn."""
    mazes: list[Maze | str] = []
    generated = 0
    items: list[Any] = [layouts] if _is_one_layout(layouts) else listed(layouts)
    for item in items:
        if isinstance(item, Integral) or (isinstance(item, str) and item.lstrip("-").isdecimal()):
            count = check_count("`layouts=`", int(item), 1, _MAZES_A_SEED - generated)
            mazes += [f"random:{seed * _MAZES_A_SEED + generated + index}" for index in range(count)]
            generated += count
        else:
            mazes += map(load_maze, FIXED_MAZES if str(item) == "fixed" else [item])
    return mazes


def _is_one_layout(layouts: Any) -> bool:
    """Whether it is one, though it could be taken apart: a file with a comma in its name, or a record."""
    return isfile(layouts) if isinstance(layouts, str) else isinstance(layouts, Maze | Mapping)
