"""A look inside a value-iteration attacker, at one move of a game."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

import numpy as np
import xarray as xr

from agents.capture.classic.teams import HybridTeam
from agents.capture.classic.window import ValueIteration
from agents.capture.evidence import NO_ACTION
from agents.capture.team import Team
from experiments.capture.game import Match, play_game
from experiments.capture.options import GameOptions
from experiments.capture.recording import board_dataset
from experiments.capture.report import window_chart
from experiments.capture.series import new_match
from experiments.report.outputs import Outputs
from experiments.report.protection import writes_files
from experiments.report.storage import stamp
from experiments.runner.hosting import hosted
from experiments.runner.plugins import AgentSpec
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.state import ACTIONS, MOVES_LEFT
from model.errors import InputError, check_count
from model.io.text import FilePath
from model.support.options import documents, with_defaults


@writes_files
@documents(GameOptions)
def values(
    red: AgentSpec = "hybrid",
    blue: AgentSpec = "baseline",
    layout: Maze | FilePath = "random:0",
    *,
    move: int,
    out: FilePath | None = None,
    overwrite: bool = False,
    **keywords: Unpack[GameOptions],
) -> xr.Dataset:
    """The rewards and values of the first value-iteration attacker to play after `move` moves.

    red, blue, layout: As for `play`.
    out, overwrite: A picture to draw, and whether it may replace any file.
    """
    match, compute = new_match(red, blue, layout, with_defaults(keywords, GameOptions))
    check_count("`move=`", move, 0)
    outputs = Outputs(picture=out, draw=window_chart)
    if not any(issubclass(getattr(team, "kind", object), HybridTeam) for team in (match.red, match.blue)):
        raise InputError("neither team has a value-iteration attacker; expected mdp, particle or hybrid")
    snapshot = hosted(partial(_watch, match, move), match.plugins, compute)
    snapshot.attrs = stamp("capture-values", **match.parameters(), **snapshot.attrs)
    return outputs.save(snapshot)


def _watch(match: Match, move: int) -> xr.Dataset:
    found: list[xr.Dataset] = []

    def look(referee: Referee, teams: Sequence[Team], action: int) -> None:
        team = teams[referee.mover & 1]
        made = match.conditions["moves"] - int(referee.state[MOVES_LEFT])
        if not found and made >= move and action != NO_ACTION and isinstance(team, HybridTeam):
            role = team.players[referee.mover // 2]
            if isinstance(role, ValueIteration):
                found.append(_snapshot(match.maze, referee, role))
                found[0].attrs = {"move": made, "mover": referee.mover, "action": ACTIONS[action]}

    result = play_game(match, look)
    if not found:
        ending = f"a forfeit ({result.reason})" if result.forfeit else "its last move"
        raise InputError(
            f"`move={move}` is too late: the game ended with {ending} after {result.moves} moves"
        )
    return found[0]


def _snapshot(maze: Maze, referee: Referee, role: ValueIteration) -> xr.Dataset:
    window = role.window
    snapshot = board_dataset(maze, referee.state[None]).isel(move=0)
    for name, numbers in (("reward", window.reward), ("value", window.worth())):
        snapshot[name] = ("y", "x"), maze.as_grid(np.where(window.inside, numbers, np.nan), np.nan)
    return snapshot
