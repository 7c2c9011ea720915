"""The contest's `GameState`, and the constants of its `capture` module."""

from __future__ import annotations

import random

from agents.capture.contest.data import GameStateData, Items, Lookups, out_of_sight, read_data
from agents.capture.contest.grids import Grid, Square
from agents.capture.contest.layout import Layout
from agents.capture.contest.movement import Actions, AgentState, Configuration
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.util import Point, manhattan_distance
from model.capture.layouts import parse_layout
from model.capture.rules import SCARED_MOVES
from model.capture.sensors import NOISE, SIGHT
from model.capture.state import BLUE, RED

SIGHT_RANGE, SCARED_TIME = SIGHT, SCARED_MOVES
SONAR_NOISE_VALUES = list(range(-NOISE, NOISE + 1))
SONAR_NOISE_RANGE = len(SONAR_NOISE_VALUES)
MIN_FOOD, KILL_POINTS, DUMP_FOOD_ON_DEATH, COLLISION_TOLERANCE = 2, 0, True, 0.7
TOTAL_FOOD = 60  # what a team reads in the engine, whatever the maze


def noisy_distance(pos1: Point, pos2: Point) -> int:
    return int(manhattan_distance(pos1, pos2)) + random.choice(SONAR_NOISE_VALUES)


@in_both_spellings
class GameState:
    __slots__ = ("__dict__", "agent_distances")

    data: GameStateData
    agent_distances: list[int]

    def __init__(self, prev_state: GameState | None = None) -> None:
        self.data = GameStateData(prev_state.data if prev_state else None)
        self.agent_distances = prev_state.agent_distances if prev_state else []

    def initialize(self, layout: Layout, num_agents: int = 4) -> None:
        """Become the start of a game on this layout."""
        maze = parse_layout(str(layout))
        start = maze.initial_state()
        self.data = read_data(start, Items(Lookups(maze, maze.board()), start))

    def generate_successor(self, agent_index: int, action: str) -> GameState:
        return holding(self.data._after(range(4)[agent_index], action), self.agent_distances)

    def deep_copy(self) -> GameState:
        return holding(self.data.deep_copy(), self.agent_distances[:])

    def make_observation(self, index: int) -> GameState:
        """What an agent sees of this state. The states of a game are observations already."""
        seen = self.deep_copy()
        places = [agent.get_position() for agent in seen.data.agent_states]
        own = [place for place in (places[index], places[index - 2]) if place]
        if not seen.agent_distances:
            seen.agent_distances = [noisy_distance(own[0], place) for place in places if place]
        for opponent in (1 - index % 2, 3 - index % 2):
            if (there := places[opponent]) and all(manhattan_distance(there, here) > SIGHT for here in own):
                seen.data.agent_states[opponent].configuration = None
        return seen

    def get_legal_actions(self, agent_index: int = 0) -> list[str]:
        if (place := self.data.agent_states[agent_index].configuration) is None:
            raise out_of_sight(agent_index)
        return Actions.get_possible_actions(place, self.data.layout.walls)

    def get_agent_state(self, index: int) -> AgentState:
        return self.data.agent_states[index]

    def get_agent_position(self, index: int) -> Square | None:
        place = self.data.agent_states[index].configuration
        return None if place is None else (int(place.pos[0]), int(place.pos[1]))

    def get_initial_agent_position(self, agent_index: int) -> Square:
        return self.data.layout.agent_positions[agent_index][1]

    def get_agent_distances(self) -> list[int]:
        return self.agent_distances

    def get_distance_prob(self, true_distance: float, noisy_distance: float) -> float:
        return (noisy_distance - true_distance in SONAR_NOISE_VALUES) / SONAR_NOISE_RANGE

    def get_score(self) -> int:
        return self.data.score

    def is_over(self) -> bool:
        return self.data._win

    def get_red_food(self) -> Grid:
        return self.data._food_on(RED)

    def get_blue_food(self) -> Grid:
        return self.data._food_on(BLUE)

    def has_food(self, x: int, y: int) -> bool:
        return self.data._has_food(x, y)

    def get_capsules(self) -> list[Square]:
        return self.data.capsules

    def get_red_capsules(self) -> list[Square]:
        return self.data._capsules_on(RED)

    def get_blue_capsules(self) -> list[Square]:
        return self.data._capsules_on(BLUE)

    def get_walls(self) -> Grid:
        return self.data.layout.walls

    def has_wall(self, x: int, y: int) -> bool:
        return self.data.layout.walls.data[x][y]

    def get_num_agents(self) -> int:
        return 4

    def get_red_team_indices(self) -> list[int]:
        return [0, 2]

    def get_blue_team_indices(self) -> list[int]:
        return [1, 3]

    red_team, blue_team = property(get_red_team_indices), property(get_blue_team_indices)

    @property
    def teams(self) -> list[bool]:
        return [True, False, True, False]

    def is_on_red_team(self, agent_index: int) -> bool:
        return agent_index % 2 == RED

    def is_red(self, config_or_pos: Configuration | Point) -> bool:
        x, _ = config_or_pos.pos if isinstance(config_or_pos, Configuration) else config_or_pos
        return 2 * x < self.data.layout.width

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameState) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.data)

    def __str__(self) -> str:
        return str(self.data)


def holding(data: GameStateData, readings: list[int]) -> GameState:
    state = GameState.__new__(GameState)
    state.data, state.agent_distances = data, readings
    return state
