"""The classes that a contest team's agents derive from."""

import random
from collections.abc import Sequence
from typing import Any

from agents.capture.contest.distances import Distancer
from agents.capture.contest.grids import Grid, Square
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.state import GameState
from agents.capture.contest.util import Point


@in_both_spellings
class Agent:
    def __init__(self, index: int = 0) -> None:
        self.index = index

    def get_action(self, state: GameState) -> str:
        raise NotImplementedError(f"{type(self).__name__} has no getAction or get_action")


@in_both_spellings
class RandomAgent(Agent):
    def get_action(self, state: GameState) -> str:
        return random.choice(state.get_legal_actions(self.index))


@in_both_spellings
class AgentFactory:
    def __init__(self, is_red: bool, **options: str) -> None:
        self.is_red = self.isRed = is_red


@in_both_spellings
class CaptureAgent(Agent):
    """A team overrides `chooseAction` or `choose_action`. The rest reads a state from this agent's side."""

    def __init__(self, index: int, time_for_computing: float = 0.1) -> None:
        self.index = index
        self.timeForComputing = time_for_computing
        self.red: bool | None = None
        self.distancer: Any = None
        self.agentsOnTeam: Sequence[int] | None = None
        self.display = None
        self._observations: list[GameState] = []

    @property
    def observation_history(self) -> list[GameState]:
        return self._observations

    @observation_history.setter
    def observation_history(self, observations: list[GameState]) -> None:
        self._observations = observations

    def register_initial_state(self, game_state: GameState) -> None:
        self.red = game_state.is_on_red_team(self.index)
        self.agentsOnTeam = CaptureAgent.get_team(self, game_state)
        self.distancer = Distancer(game_state.data.layout)
        self.distancer.get_maze_distances()

    def register_team(self, agents_on_team: Sequence[int]) -> None:
        self.agentsOnTeam = agents_on_team

    def observation_function(self, game_state: GameState) -> GameState:
        """The referee has already hidden what it should."""
        return game_state

    # Written in each spelling, so that each calls the method that its teams override.
    def get_action(self, game_state: GameState) -> str:
        self._observations.append(game_state)
        return self.choose_action(game_state)

    def getAction(self, gameState: GameState) -> str:
        self._observations.append(gameState)
        return self.chooseAction(gameState)  # type: ignore[attr-defined]

    def choose_action(self, game_state: GameState) -> str:
        raise NotImplementedError(
            f"{type(self).__name__} needs chooseAction if its file has createTeam, "
            "or choose_action if it has create_team"
        )

    def final(self, game_state: GameState) -> None:
        self._observations = []

    def get_current_observation(self) -> GameState:
        return self._observations[-1]

    def get_previous_observation(self) -> GameState | None:
        return None if len(self._observations) == 1 else self._observations[-2]

    def get_maze_distance(self, pos1: Point, pos2: Point) -> float:
        return self.distancer.getDistance(pos1, pos2)

    def get_food(self, game_state: GameState) -> Grid:
        return game_state.get_blue_food() if self.red else game_state.get_red_food()

    def get_food_you_are_defending(self, game_state: GameState) -> Grid:
        return game_state.get_red_food() if self.red else game_state.get_blue_food()

    def get_capsules(self, game_state: GameState) -> list[Square]:
        return game_state.get_blue_capsules() if self.red else game_state.get_red_capsules()

    def get_capsules_you_are_defending(self, game_state: GameState) -> list[Square]:
        return game_state.get_red_capsules() if self.red else game_state.get_blue_capsules()

    def get_team(self, game_state: GameState) -> list[int]:
        return [0, 2] if self.red else [1, 3]

    def get_opponents(self, game_state: GameState) -> list[int]:
        return [1, 3] if self.red else [0, 2]

    def get_score(self, game_state: GameState) -> int:
        return game_state.get_score() if self.red else -game_state.get_score()

    def debug_draw(self, cells: Any, color: Any, clear: bool = False) -> None:
        """Nothing is drawn during a game."""

    def debug_clear(self) -> None:
        pass

    def display_distributions_over_positions(self, distributions: Any) -> None:
        pass
