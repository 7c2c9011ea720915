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
from experiments.capture.entrants import plugins_of
from experiments.capture.game import GameOptions, Match, play_game
from experiments.capture.pictures import window_chart
from experiments.capture.series import new_match
from experiments.output.figures import save_figure
from experiments.output.protection import writes_files
from experiments.output.storage import check_writable, stamp
from experiments.runner.hosting import hosted
from experiments.runner.plugins import AgentSpec
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.state import ACTIONS, CAPSULE, DOT, ITEM, MOVES_LEFT, POSITION
from model.errors import InputError, check_count
from model.io.text import FilePath


@writes_files
def values(
    red: AgentSpec = "hybrid",
    blue: AgentSpec = "baseline",
    layout: Maze | FilePath = "random:0",
    *,
    move: int,
    seed: int = 0,
    out: FilePath | None = None,
    overwrite: bool = False,
    **options: Unpack[GameOptions],
) -> xr.Dataset:
    """The rewards and values of the first value-iteration attacker to play after `move` moves."""
    match, compute = new_match(red, blue, layout, seed, options)
    check_count("--move", move, 0)
    if out is not None:
        check_writable(out, ".png", ".svg", ".pdf")
    if not any(issubclass(getattr(team, "kind", object), HybridTeam) for team in (match.red, match.blue)):
        raise InputError("neither team has a value-iteration attacker; expected mdp, particle or hybrid")
    snapshot = hosted(partial(_watch, match, move), plugins_of(match.red, match.blue), compute)
    names = {"red": match.red.name, "blue": match.blue.name, "layout": match.maze.name}
    terms = {"rules": match.conditions.rules, "move_limit": match.conditions.moves}
    snapshot.attrs = stamp("capture-values", **names, **terms, seed=seed, **snapshot.attrs)
    if out is not None:
        save_figure(window_chart(snapshot), out)
    return snapshot


def _watch(match: Match, move: int) -> xr.Dataset:
    found: list[xr.Dataset] = []

    def look(referee: Referee, teams: Sequence[Team], action: int) -> None:
        team, made = teams[referee.mover & 1], match.conditions.moves - int(referee.state[MOVES_LEFT])
        if not found and made >= move and action != NO_ACTION and isinstance(team, HybridTeam):
            role = team.players[referee.mover // 2]
            if isinstance(role, ValueIteration):
                found.append(_snapshot(match.maze, referee, role))
                found[0].attrs = {"move": made, "mover": referee.mover, "action": ACTIONS[action]}

    result = play_game(match, look)
    if not found:
        ending = f"a forfeit ({result.reason})" if result.forfeit else "its last move"
        raise InputError(
            f"--move {move} is too late: the game ended with {ending} after {result.moves} moves"
        )
    return found[0]


def _snapshot(maze: Maze, referee: Referee, role: ValueIteration) -> xr.Dataset:
    window, state, grid = role.window, referee.state, ("y", "x")
    variables = {
        "reward": (grid, maze.as_grid(np.where(window.inside, window.reward, np.nan), np.nan)),
        "value": (grid, maze.as_grid(np.where(window.inside, window.worth(), np.nan), np.nan)),
        "walls": (grid, maze.walls.T),
        "dots": (grid, maze.as_grid(state[ITEM:] == DOT)),
        "capsules": (grid, maze.as_grid(state[ITEM:] == CAPSULE)),
        "position": (("agent", "axis"), maze.squares[state[POSITION : POSITION + 4]]),
    }
    coordinates = {"x": range(maze.width), "y": range(maze.height), "agent": range(4), "axis": ["x", "y"]}
    return xr.Dataset(variables, coordinates)
