"""What a team is told before a game."""

from dataclasses import dataclass
from functools import cached_property

from model.capture import MOVES
from model.capture.maze import Board, Maze
from model.core.random import Stream, new_stream

# What a game's random streams are for.
WORLD, CHOICES, PARTICLES = range(3)


@dataclass(frozen=True)
class Seat:
    maze: Maze
    side: int  # RED plays agents 0 and 2; BLUE, 1 and 3
    rules: str = "fixed"
    moves: int = MOVES  # the game's limit, for all four agents together
    seed: int = 0

    @cached_property
    def board(self) -> Board:
        return self.maze.board(self.rules)

    def stream(self, purpose: int = CHOICES) -> Stream:
        return new_stream(self.seed, purpose, self.side)
