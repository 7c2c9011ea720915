"""The contest's reflex agents, which many teams extend by overriding their features and weights.

This is a team file. A team that imports it runs a copy of its own, respelt if its dialect is Berkeley's.
Our `baseline` team plays by the same rule, compiled.
"""

import random
from typing import Any

from capture_agents import CaptureAgent
from game import Directions
from util import Counter


class ReflexCaptureAgent(CaptureAgent):
    """Looks one move ahead, and values it as a weighted sum of features."""

    def register_initial_state(self, game_state: Any) -> None:
        CaptureAgent.register_initial_state(self, game_state)
        self.start = game_state.get_agent_position(self.index)

    def choose_action(self, game_state: Any) -> Any:
        legal = game_state.get_legal_actions(self.index)
        value = {action: self.evaluate(game_state, action) for action in legal}
        if self.get_food(game_state).count() > 2:
            best = max(value.values())
            return random.choice([action for action in legal if value[action] == best])

        def way_home(action: str) -> Any:
            square = self.get_successor(game_state, action).get_agent_position(self.index)
            return self.get_maze_distance(self.start, square)

        return min(legal, key=way_home)

    def get_successor(self, game_state: Any, action: str) -> Any:
        return game_state.generate_successor(self.index, action)

    def evaluate(self, game_state: Any, action: str) -> Any:
        return self.get_features(game_state, action) * self.get_weights(game_state, action)

    def get_features(self, game_state: Any, action: str) -> Any:
        return Counter(successor_score=self.get_score(self.get_successor(game_state, action)))

    def get_weights(self, game_state: Any, action: str) -> dict[str, float]:
        return {"successor_score": 1.0}


class OffensiveReflexAgent(ReflexCaptureAgent):
    def get_features(self, game_state: Any, action: str) -> Any:
        after = self.get_successor(game_state, action)
        here = after.get_agent_position(self.index)
        dots = self.get_food(after).as_list()
        features = Counter(successor_score=-len(dots))
        if dots:
            features["distance_to_food"] = min(self.get_maze_distance(here, dot) for dot in dots)
        return features

    def get_weights(self, game_state: Any, action: str) -> dict[str, float]:
        return {"successor_score": 100, "distance_to_food": -1}


class DefensiveReflexAgent(ReflexCaptureAgent):
    def get_features(self, game_state: Any, action: str) -> Any:
        after = self.get_successor(game_state, action)
        own = after.get_agent_state(self.index)
        others = map(after.get_agent_state, self.get_opponents(after))
        steps = [
            self.get_maze_distance(own.get_position(), other.get_position())
            for other in others
            if other.is_pacman and other.configuration
        ]
        features = Counter(on_defense=int(not own.is_pacman), num_invaders=len(steps))
        if steps:
            features["invader_distance"] = min(steps)
        backward = Directions.REVERSE[game_state.get_agent_state(self.index).get_direction()]
        features.update({name: 1 for name, way in (("stop", "Stop"), ("reverse", backward)) if action == way})
        return features

    def get_weights(self, game_state: Any, action: str) -> dict[str, float]:
        return {
            "num_invaders": -1000,
            "on_defense": 100,
            "invader_distance": -10,
            "stop": -100,
            "reverse": -2,
        }


def create_team(
    first_index: int,
    second_index: int,
    is_red: bool,
    first: str = "OffensiveReflexAgent",
    second: str = "DefensiveReflexAgent",
) -> list[CaptureAgent]:
    return [globals()[first](first_index), globals()[second](second_index)]
