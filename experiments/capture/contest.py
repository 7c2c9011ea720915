"""The process behind an exported team file: a contest engine's observations in, our actions out.

Exported files outlive releases, so requests and their keys may be added but never changed.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

import numpy as np

from agents.capture.registry import TeamSpec, find_team, without_unknown_options
from experiments.capture.entrants import Entrant, enter
from experiments.capture.game import check_loads, compile_ahead, derive_seed
from experiments.runner.seeding import seed_generators
from experiments.runner.settings import ProcessSettings, borrowed_settings
from model.capture import state as field
from model.capture.layouts import load_maze, parse_layout
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.seat import Seat
from model.capture.state import ACTIONS, BLUE, CAPSULE, DOT, EMPTY, HIDDEN, RED, State
from model.errors import InputError

Squares = Sequence[Sequence[int]]  # (x, y) each
Message = dict[str, Any]

_WARM_UP_SECONDS = 5
_COUNTS = {
    "pacman": field.PACMAN,
    "scared": field.SCARED,
    "carrying": field.CARRYING,
    "returned": field.RETURNED,
}


class Session:
    """Each method answers the request of its name."""

    def join(self, message: Message) -> None:
        exported = message["team"]
        team = without_unknown_options(exported)
        if team != exported:
            print(f"pursuit: {exported} has options that are gone, and plays as {team}", file=sys.stderr)
        self.entrant = enter(team)
        self.rules = message["rules"]
        self.side = message["side"]
        self.seed = message["seed"]
        self.games = 0
        self.settings = ProcessSettings.current()
        warm_up(self.entrant, self.rules)  # the engine's clock is not running yet

    def start(self, message: Message) -> None:
        self.settings.apply()
        self.maze = read_maze(message)
        seed = derive_seed(self.seed, self.games)
        seed_generators(derive_seed(seed, -1))
        self.team = self.entrant.create(Seat(self.maze, self.side, self.rules, message["moves_left"], seed))
        self.games += 1

    def move(self, message: Message) -> str:
        return ACTIONS[self.team.act(read_observation(self.maze, message))]

    def finish(self, message: Message) -> None:
        self.team.finish(read_observation(self.maze, message))


def warm_up(entrant: Entrant, rules: str) -> None:
    """Compile what a team will call. Only playing shows which kernels those are, for a user's team."""
    compile_ahead(entrant)
    if isinstance(entrant, TeamSpec):
        return
    with borrowed_settings():
        check_loads(entrant)
    maze = load_maze("random:0")
    referee = Referee(maze, rules)
    opponent = find_team("baseline").create(Seat(maze, BLUE, rules))
    with suppress(Exception):  # it may have been written for another maze
        teams = (entrant.create(Seat(maze, RED, rules)), opponent)
        turns = 0
        deadline = inf
        while not referee.over and monotonic() < deadline:
            referee.play(teams[referee.mover & 1].act(referee.observation))
            if (turns := turns + 1) == 4:  # each agent's first move is likely to compile the most
                deadline = monotonic() + _WARM_UP_SECONDS


def read_maze(message: Message) -> Maze:
    symbols = np.full(message["size"], " ")
    for symbol, key in (("%", "walls"), (".", "dots"), ("o", "capsules"), (list("1234"), "starts")):
        symbols[_coordinates(message[key])] = symbol
    return parse_layout("\n".join(map("".join, symbols.T[::-1])), "the engine's layout")


def read_observation(maze: Maze, message: Message) -> State:
    state = maze.initial_state(message["mover"])
    dots = maze.cell_at[_coordinates(message["dots"])]
    items = state[field.ITEM :]
    items[:] = EMPTY
    items[dots] = DOT
    items[maze.cell_at[_coordinates(message["capsules"])]] = CAPSULE
    state[field.DOTS : field.DOTS + 2] = np.bincount(dots >= maze.red_cells, minlength=2)
    state[field.READING : field.READING + 4] = message["readings"]
    state[field.SCORE] = message["score"]
    state[field.MOVES_LEFT] = message["moves_left"]
    for index, agent in enumerate(message["agents"]):
        seen = agent["position"] is not None
        state[field.POSITION + index] = maze.cell_at[tuple(map(int, agent["position"]))] if seen else HIDDEN
        state[field.HEADING + index] = ACTIONS.index(agent["heading"]) if seen else HIDDEN
        for key, first in _COUNTS.items():
            state[first + index] = agent[key]
    return state


def _coordinates(squares: Squares) -> tuple[Any, ...]:
    return tuple(np.array(squares, np.int64).reshape(-1, 2).T)


def serve() -> None:
    """Answer requests until the engine closes our input."""
    session = Session()
    answers = sys.stdout
    sys.stdout = sys.stderr  # what a team prints is no answer
    try:
        for line in sys.stdin:
            request, message = json.loads(line)
            print(json.dumps(getattr(session, request)(message)), file=answers, flush=True)
    except InputError as error:
        sys.exit(f"pursuit: {error}")
    except KeyboardInterrupt:  # the engine gets it too, and reports it
        pass


if __name__ == "__main__":
    serve()
