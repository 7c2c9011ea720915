"""Directions, and where an agent is, as the contest's `game` module gives them."""

from __future__ import annotations

from typing import Any, ClassVar

from agents.capture.contest.grids import Grid, Square
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.util import Point, nearest_point
from model.capture.maze import OFFSETS
from model.capture.state import ACTIONS

_VECTORS = dict(zip(ACTIONS, OFFSETS, strict=True))
_CLOCKWISE = ("North", "East", "South", "West")


def _turned(quarters: int) -> dict[str, str]:
    turns = {name: _CLOCKWISE[(place + quarters) % 4] for place, name in enumerate(_CLOCKWISE)}
    return {name: turns.get(name, name) for name in ACTIONS}


class Directions:
    NORTH, SOUTH, EAST, WEST, STOP = ACTIONS
    RIGHT = _turned(1)
    REVERSE = _turned(2)
    LEFT = _turned(3)


@in_both_spellings
class Actions:
    TOLERANCE = 0.001
    _directions: ClassVar = _VECTORS
    _directionsAsList: ClassVar = list(_VECTORS.items())

    @staticmethod
    def reverse_direction(action: str) -> str:
        return Directions.REVERSE.get(action, action)

    @staticmethod
    def direction_to_vector(direction: str, speed: float = 1.0) -> Point:
        east, north = _VECTORS[direction]
        return east * speed, north * speed

    @staticmethod
    def vector_to_direction(vector: Point) -> str:
        east, north = vector
        if north:
            return "North" if north > 0 else "South"
        return "East" if east > 0 else "West" if east else "Stop"

    @staticmethod
    def get_successor(position: Point, action: str) -> Point:
        east, north = _VECTORS[action]
        return position[0] + float(east), position[1] + float(north)

    @staticmethod
    def get_possible_actions(config: Configuration, walls: Grid) -> list[str]:
        x, y = nearest_point(config.pos)
        columns = walls.data
        return [name for name, (east, north) in _VECTORS.items() if not columns[x + east][y + north]]

    @staticmethod
    def get_legal_neighbors(position: Point, walls: Grid) -> list[Square]:
        """The square itself is among them."""
        x, y = nearest_point(position)
        columns = walls.data
        return [
            (x + east, y + north)
            for east, north in OFFSETS
            if 0 <= x + east < walls.width and 0 <= y + north < walls.height
            if not columns[x + east][y + north]
        ]


@in_both_spellings
class Configuration:
    """A position and a heading."""

    def __init__(self, pos: Point, direction: str) -> None:
        self.pos = pos
        self.direction = direction

    def get_position(self) -> Point:
        return self.pos

    def get_direction(self) -> str:
        return self.direction

    def is_integer(self) -> bool:
        return self.pos == nearest_point(self.pos)

    def generate_successor(self, vector: Point) -> Configuration:
        heading = Actions.vector_to_direction(vector) if any(vector) else self.direction
        return Configuration((self.pos[0] + vector[0], self.pos[1] + vector[1]), heading)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Configuration) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.pos)

    def __repr__(self) -> str:
        return f"{self.pos} heading {self.direction}"


@in_both_spellings
class AgentState:
    """`configuration` is None for an opponent out of sight."""

    # Slots, so that both spellings name one value. Teams may add attributes of their own.
    __slots__ = (
        "__dict__",
        "configuration",
        "is_pacman",
        "num_carrying",
        "num_returned",
        "scared_timer",
        "start",
    )

    def __init__(self, start_configuration: Configuration, is_pacman: bool) -> None:
        self.start = start_configuration
        self.is_pacman = is_pacman
        self.configuration: Any = start_configuration
        self.scared_timer = self.num_carrying = self.num_returned = 0

    def get_position(self) -> Point | None:
        return None if self.configuration is None else self.configuration.pos

    def get_direction(self) -> str:
        return self.configuration.direction

    def copy(self) -> AgentState:
        twin = AgentState.__new__(AgentState)
        twin.start = self.start
        twin.configuration = self.configuration
        twin.is_pacman = self.is_pacman
        twin.scared_timer = self.scared_timer
        twin.num_carrying = self.num_carrying
        twin.num_returned = self.num_returned
        return twin

    def __eq__(self, other: object) -> bool:
        """As in the engine, what an agent carries does not count."""
        return isinstance(other, AgentState) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, int]:
        return self.configuration, self.scared_timer

    def __repr__(self) -> str:
        return f"<{'pacman' if self.is_pacman else 'ghost'} at {self.configuration}>"
