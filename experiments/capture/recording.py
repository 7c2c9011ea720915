"""A whole game, with both teams' beliefs, as labelled tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from agents.capture.evidence import NO_ACTION
from agents.capture.team import Team
from experiments.capture.game import Match, Result, play_game
from experiments.report.storage import stamp
from model.capture import state as field
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.sensors import in_sight
from model.capture.state import ACTIONS, CAPSULE, DOT, ITEM, MOVER, POSITION, SIDES, State
from model.errors import InputError
from model.support.arrays import Floats, Integers

_MAX_BELIEFS = 100_000_000


class Recorder:
    """A spectator that keeps every state, and what each agent's opponents believe about it."""

    def __init__(self, match: Match) -> None:
        self._starts = match.maze.starts
        self._belief = np.zeros((4, len(match.maze)))
        self._belief[range(4), self._starts] = 1
        self._referee = match.referee()
        self.states: list[State] = []
        self.observations: list[State] = []
        self.actions: list[int] = []
        self.beliefs: list[Floats] = []

    def __call__(self, referee: Referee, teams: Sequence[Team], action: int) -> None:
        side = referee.mover & 1
        self._referee = referee
        self._belief[1 - side :: 2] = teams[side].tracker.belief
        self._add_frame(action)

    def close_after_forfeit(self, moves: int) -> None:
        if len(self.states) > moves:
            self.actions[-1] = NO_ACTION
        else:
            self._add_frame(NO_ACTION)

    def _add_frame(self, action: int) -> None:
        referee = self._referee
        for agent in range(referee.mover & 1, 4, 2):
            # The side that has just moved has not looked again, but knows whom it has eaten.
            if self.states and referee.state[POSITION + agent] != self.states[-1][POSITION + agent]:
                self._belief[agent] = np.arange(self._belief.shape[1]) == self._starts[agent]
        self.states.append(referee.state.copy())
        self.observations.append(referee.observation.copy())
        self.actions.append(action)
        self.beliefs.append(self._belief.copy())


def record_game(match: Match) -> tuple[Result, xr.Dataset]:
    maze = match.maze
    moves = match.conditions["moves"]
    if 4 * moves * maze.walls.size > _MAX_BELIEFS:
        raise InputError(
            f"{moves:,} moves on {maze.name} are too many to record; "
            f"expected `moves=` of at most {_MAX_BELIEFS // (4 * maze.walls.size):,}"
        )
    recorder = Recorder(match)
    result = play_game(match, recorder)
    if result.forfeit:
        recorder.close_after_forfeit(result.moves)
    dataset = board_dataset(maze, np.array(recorder.states)).assign(_variables(maze, recorder))
    dataset.attrs = stamp(
        "capture-game",
        **match.parameters(),
        layout_text=str(maze),
        final_score=result.score,
        outcome="tie" if result.score == 0 else SIDES[result.score < 0],
        forfeit=result.forfeit or None,
        forfeit_reason=result.reason or None,
    )
    return result, dataset.assign_coords(move=np.arange(result.moves + 1), team=("agent", [*SIDES, *SIDES]))


def board_dataset(maze: Maze, states: Integers) -> xr.Dataset:
    """The walls, and where everything is in each (move, field) state."""
    variables = {
        "walls": (("y", "x"), maze.walls.T),
        "dots": (("move", "y", "x"), maze.as_grid(states[:, ITEM:] == DOT)),
        "capsules": (("move", "y", "x"), maze.as_grid(states[:, ITEM:] == CAPSULE)),
        "position": (("move", "agent", "axis"), maze.squares[states[:, POSITION : POSITION + 4]]),
    }
    coordinates = {"x": range(maze.width), "y": range(maze.height), "agent": range(4), "axis": ["x", "y"]}
    return xr.Dataset(variables, coordinates)


def _variables(maze: Maze, recorder: Recorder) -> dict[str, Any]:
    states = np.array(recorder.states)
    observations = np.array(recorder.observations)
    board = maze.board()

    def each(first: int) -> Any:
        return states[:, first : first + 4]

    visible = [
        [in_sight(board, state, agent ^ 1, state[POSITION + agent]) for agent in range(4)] for state in states
    ]
    by_agent = "move", "agent"
    return {
        "pacman": (by_agent, each(field.PACMAN) > 0),
        "scared": (by_agent, each(field.SCARED)),
        "carrying": (by_agent, each(field.CARRYING)),
        "returned": (by_agent, each(field.RETURNED)),
        "visible": (by_agent, np.array(visible)),
        "reading": (by_agent, observations[:, field.READING : field.READING + 4]),
        "score": ("move", states[:, field.SCORE]),
        "mover": ("move", states[:, MOVER]),
        "action": ("move", ["" if action == NO_ACTION else ACTIONS[action] for action in recorder.actions]),
        "belief": (("move", "agent", "y", "x"), maze.as_grid(np.array(recorder.beliefs))),
    }
