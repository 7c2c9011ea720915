"""Replaying games that another engine recorded, state for state."""

import gzip
import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from model.capture import MAX_MOVES
from model.capture import state as field
from model.capture.layouts import parse_layout
from model.capture.maze import Maze
from model.capture.rules import is_legal, step
from model.capture.state import ACTIONS, CAPSULE, DOT, ITEM, MOVER, OVER, State
from model.errors import InputError, check_count
from model.io.text import FilePath, as_path
from model.support.arrays import Flags

_MAX_MEGABYTES = 64


@dataclass(frozen=True)
class Verdict:
    trace: str
    moves: int  # how many agreed
    difference: str = ""  # the first, if there is one


def verify(trace: FilePath, *, rules: str = "berkeley") -> Verdict:
    """Replay a `.json` or `.json.gz` trace through our rules."""
    maze, state, moves = _read(trace)
    board = maze.board(rules)
    for index, move in enumerate(moves):
        agent = int(state[MOVER])
        action = ACTIONS.index(move["action"])
        before = state.copy()
        if state[OVER]:
            difference = "the game is already over"
        elif move["agent"] != agent:
            difference = f"agent {move['agent']} moves, but it is agent {agent}'s turn"
        elif not is_legal(board, state, agent, action):
            difference = f"{move['action']} is illegal for agent {agent}"
        else:
            step(board, state, agent, action)
            ours = describe(maze, before, state)
            wrong = [key for key in ours if ours[key] != move[key]]
            difference = "; ".join(
                f"{key} is {move[key]} in the trace, and {ours[key]} here" for key in wrong
            )
        if difference:
            return Verdict(str(trace), index, f"move {index + 1}: {difference}")
    return Verdict(str(trace), len(moves))


def describe(maze: Maze, before: State, after: State) -> dict[str, Any]:
    """A move's effect, as a trace gives it."""

    def squares(chosen: Flags) -> Any:
        return maze.squares[np.flatnonzero(chosen)].tolist()

    def each(first: int) -> Any:
        return after[first : first + 4]

    had_dot = before[ITEM:] == DOT
    has_dot = after[ITEM:] == DOT
    return {
        "positions": maze.squares[each(field.POSITION)].tolist(),
        "pacman": (each(field.PACMAN) > 0).tolist(),
        "scared": each(field.SCARED).tolist(),
        "carrying": each(field.CARRYING).tolist(),
        "score": int(after[field.SCORE]),
        "food_added": squares(has_dot > had_dot),
        "food_removed": squares(had_dot > has_dot),
        "capsules": squares(after[ITEM:] == CAPSULE),
        "over": bool(after[OVER]),
    }


def _read(path: FilePath) -> tuple[Maze, State, list[dict[str, Any]]]:
    trace = _read_json(path)
    _require(trace, ("layout", "first", "length", "moves"), f"{path}")
    rows = trace["layout"]
    moves = trace["moves"]
    if not (isinstance(rows, list) and all(isinstance(row, str) for row in rows)):
        raise InputError(f"{path}: expected layout to be a list of rows of text")
    if not (isinstance(moves, list) and moves):
        raise InputError(f"{path}: expected moves to be a list of at least one move")
    maze = parse_layout("\n".join(rows), f"{path}: layout")
    first = check_count(f"{path}: first", trace["first"], 0, 3)
    state = maze.initial_state(first, check_count(f"{path}: length", trace["length"], 1, MAX_MOVES))
    keys = ("agent", "action", *describe(maze, state, state))
    for index, move in enumerate(moves, 1):
        _require(move, keys, f"{path}, move {index}")
        if move["action"] not in ACTIONS:
            expected = f"expected an action among {', '.join(ACTIONS)}"
            raise InputError(f"{path}, move {index}: {expected}, not {move['action']!r:.60}")
    return maze, state, moves


def _require(value: Any, keys: tuple[str, ...], place: str) -> None:
    missing = [key for key in keys if not isinstance(value, dict) or key not in value]
    if missing:
        raise InputError(f"{place}: expected an object with {', '.join(missing)}")


def _read_json(path: FilePath) -> Any:
    path = as_path(path)
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read((_MAX_MEGABYTES << 20) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > _MAX_MEGABYTES << 20:
        raise InputError(f"{path}: larger than the limit of {_MAX_MEGABYTES} MiB")
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"expected JSON: {error.msg}", column=error.colno) from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{path}: expected a trace in JSON, named .json or, if compressed, .json.gz"
        ) from None
