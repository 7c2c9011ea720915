"""The contest's `capture` module: its `GameState`, `AgentRules` and constants."""

from __future__ import annotations

import random

from agents.capture.contest.data import GameStateData, Items, Lookups, out_of_sight, read_data
from agents.capture.contest.grids import Grid, Square
from agents.capture.contest.layout import Layout
from agents.capture.contest.movement import Actions, AgentState, Configuration, Directions
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.util import Point, manhattan_distance
from model.capture.layouts import parse_layout
from model.capture.rules import SCARED_MOVES
from model.capture.sensors import NOISE, SIGHT
from model.capture.state import BLUE, RED

SIGHT_RANGE = SIGHT
SCARED_TIME = SCARED_MOVES
SONAR_NOISE_VALUES = list(range(-NOISE, NOISE + 1))
SONAR_NOISE_RANGE = len(SONAR_NOISE_VALUES)
MIN_FOOD = 2
KILL_POINTS = 0
DUMP_FOOD_ON_DEATH = True
COLLISION_TOLERANCE = 0.7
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

    red_team = property(get_red_team_indices)
    blue_team = property(get_blue_team_indices)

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
    state.data = data
    state.agent_distances = readings
    return state


@in_both_spellings
class AgentRules:
    """A move's three parts, played in place. Teams use them for quick rollouts.

    Our `step` plays whole moves, so each part is a move in which the others have nothing to do.
    """

    @staticmethod
    def get_legal_actions(state: GameState, agent_index: int) -> list[str]:
        return state.get_legal_actions(agent_index)

    @staticmethod
    def apply_action(state: GameState, action: str, agent_index: int) -> None:
        """Step, bank and eat: a move with the opponents hidden."""
        opponents = state.data.agent_states[1 - agent_index % 2 :: 2]
        places = [opponent.configuration for opponent in opponents]
        try:
            opponents[0].configuration = opponents[1].configuration = None
            _play_in_place(state.data, agent_index, action)
        finally:
            opponents[0].configuration, opponents[1].configuration = places

    @staticmethod
    def check_death(state: GameState, agent_index: int) -> None:
        """Collide: a Stop with nothing to bank."""
        mover = state.data.agent_states[agent_index]
        set_aside = 0 if mover.is_pacman else mover.num_carrying
        mover.num_carrying -= set_aside
        _play_in_place(state.data, agent_index, Directions.STOP)
        mover.num_carrying += set_aside

    @staticmethod
    def decrement_timer(state: AgentState) -> None:
        state.scared_timer = max(state.scared_timer - 1, 0)


def _play_in_place(data: GameStateData, mover: int, action: str) -> None:
    """The mover's timer, the score and the moves left are the caller's to update."""
    before = GameStateData(data)
    before.agent_states[mover].scared_timer += before.agent_states[mover].scared_timer > 0
    after = before._after(mover, action)
    for agent, played in zip(data.agent_states, after.agent_states, strict=True):
        agent.configuration = played.configuration
        agent.is_pacman = played.is_pacman
        agent.num_carrying = played.num_carrying
        agent.num_returned = played.num_returned
        agent.scared_timer = played.scared_timer
    data._items = after._items
    data._food = None
    data.capsules = after.capsules
    data.score_change += after.score_change
    data._win |= after._win
