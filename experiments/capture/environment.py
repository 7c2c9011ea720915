"""Capture the flag as a turn-based PettingZoo environment."""

import secrets
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from agents.capture.trackers import ExactTracker
from experiments.capture.entrants import enter, plugins_of
from experiments.capture.game import derive_seed
from experiments.capture.options import Conditions
from experiments.runner.plugins import AgentSpec
from experiments.runner.seeding import borrowed_generators, seed_generators
from experiments.runner.settings import ProcessSettings, borrowed_settings
from model.capture import MOVES
from model.capture import state as field
from model.capture.layouts import load_maze
from model.capture.maze import WALL, Maze
from model.capture.referee import Referee
from model.capture.seat import Seat
from model.capture.state import ACTIONS, BLUE, CAPSULE, DOT, ITEM, POSITION, RED, SCORE, SIDES
from model.errors import InputError
from model.io.text import FilePath
from model.support.options import with_defaults

NAMES = ("red_0", "blue_1", "red_2", "blue_3")
PLANES = ("walls", "home", "dots", "capsules", "self", "teammate", "first_opponent", "second_opponent")

_STATUS = (field.PACMAN, field.SCARED, field.CARRYING, field.RETURNED, field.READING)


class CaptureEnv(AECEnv):
    """Actions 0 to 4 are North, South, East, West and Stop. The reward is the change in one's side's score.

    An observation has `observation` (y, x, plane), in which the opponents' planes are the exact beliefs;
    `status`: pacman, scared, carrying, returned and reading for self, teammate and both opponents, then the
    score and the moves left; and `action_mask`. It is what the agent's team saw on its latest turn.
    With an `opponent`, that team plays blue, and only red's agents are the environment's.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "pursuit_capture_v0",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }  # type: ignore[misc]

    def __init__(
        self,
        layout: Maze | FilePath = "random:0",
        *,
        opponent: AgentSpec | None = None,
        rules: str = "fixed",
        moves: int = MOVES,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be None or 'ansi', not {render_mode!r}")
        self.maze = load_maze(layout)
        self.render_mode = render_mode
        self._conditions = with_defaults({"rules": rules, "moves": moves}, Conditions)
        self._opponent = None if opponent is None else enter(opponent)
        self.possible_agents = list(NAMES if opponent is None else NAMES[RED::2])
        self.action_spaces = {name: spaces.Discrete(len(ACTIONS)) for name in self.possible_agents}
        self.observation_spaces = {name: self._new_observation_space() for name in self.possible_agents}
        self._seed = secrets.randbits(62)

    def _new_observation_space(self) -> spaces.Dict:
        bound = np.iinfo(np.int16).max
        return spaces.Dict(
            observation=spaces.Box(0, 1, (self.maze.height, self.maze.width, len(PLANES)), np.float32),
            status=spaces.Box(-bound, bound, (4 * len(_STATUS) + 2,), np.float32),
            action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
        )

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Without a seed, each game's follows from the last one's."""
        seed = self._seed if seed is None else seed
        self._seed = derive_seed(seed)
        rules = self._conditions["rules"]
        moves = self._conditions["moves"]
        seats = [Seat(self.maze, side, rules, moves, seed) for side in (RED, BLUE)]
        self._referee = Referee(self.maze, rules, moves, seed)
        self._trackers = [ExactTracker(seat) for seat in seats]
        self._seen = [self._referee.state.copy() for _ in seats]
        self._opponents_settings = ProcessSettings.current()
        self._blue_team = self._opponent and self._seeded(self._opponent.create, seats[BLUE])
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in self.agents}
        self._pass_turn()

    def step(self, action: int | None) -> None:
        """An illegal action raises IllegalMove, and changes nothing."""
        if not hasattr(self, "agent_selection"):
            raise InputError("no game is under way; call reset()")
        name = self.agent_selection
        referee = self._referee
        if self.terminations[name]:
            self._was_dead_step(action)
            return
        side = referee.mover & 1
        before = int(referee.state[SCORE])
        referee.play(int(action))  # type: ignore[arg-type]
        self._trackers[side].acted(int(action))  # type: ignore[arg-type]
        self._pass_turn()
        gain = float(referee.state[SCORE] - before)
        self.rewards = {other: gain if other.startswith(SIDES[RED]) else -gain for other in self.agents}
        self._cumulative_rewards[name] = 0.0
        self._accumulate_rewards()

    def _seeded(self, call: Callable[[Any], Any], argument: Any) -> Any:
        """A user's opponent has global generators and settings of its own, and leaves the learner's be."""
        if not (self._opponent and plugins_of(self._opponent)):
            return call(argument)
        with borrowed_generators(), borrowed_settings():
            self._opponents_settings.apply()
            seed_generators(derive_seed(self._seed, self._referee.state.item(field.MOVES_LEFT)))
            answer = call(argument)
            self._opponents_settings = ProcessSettings.current()
        return answer

    def _pass_turn(self) -> None:
        referee = self._referee
        if self._blue_team and referee.mover & 1 == BLUE and not referee.over:
            referee.play(self._seeded(self._blue_team.act, referee.observation))
        side = referee.mover & 1
        self._trackers[side].observe(referee.observation)
        self._seen[side] = referee.observation.copy()
        self.agent_selection = NAMES[referee.mover] if NAMES[referee.mover] in self.agents else self.agents[0]
        self.terminations = dict.fromkeys(self.agents, referee.over)

    def observe(self, agent: str) -> dict[str, Any]:
        index = NAMES.index(agent)
        side = index & 1
        maze = self.maze
        seen = self._seen[side]
        order = np.array([index, index ^ 2, 1 - side, 3 - side])
        planes = np.zeros((len(PLANES), len(maze)), np.float32)
        planes[1, slice(maze.red_cells) if side == RED else slice(maze.red_cells, None)] = 1
        planes[2] = seen[ITEM:] == DOT
        planes[3] = seen[ITEM:] == CAPSULE
        planes[4, seen[POSITION + index]] = planes[5, seen[POSITION + (index ^ 2)]] = 1
        planes[6:] = self._trackers[side].belief
        grid = np.zeros((maze.height, maze.width, len(PLANES)), np.float32)
        grid[maze.squares[:, 1], maze.squares[:, 0]] = planes.T
        grid[..., 0] = maze.walls.T
        overall = seen[SCORE] * (1 if side == RED else -1), seen[field.MOVES_LEFT]
        return {
            "observation": grid,
            "status": np.append(seen[np.add.outer(_STATUS, order)], overall).astype(np.float32),
            "action_mask": (maze.next_cell[self._referee.state[POSITION + index]] != WALL).astype(np.int8),
        }

    def render(self) -> str | None:
        """The true state, as the text of a layout."""
        if self.render_mode is None:
            return None
        symbols = np.array([" ", ".", "o"])[self._referee.state[ITEM:]]
        symbols[self._referee.state[POSITION : POSITION + 4]] = list("1234")
        return "\n".join(map("".join, self.maze.as_grid(symbols, "%")[::-1]))

    def close(self) -> None:
        """There is nothing to release."""
