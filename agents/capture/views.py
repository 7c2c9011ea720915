"""A user's own team, which sees squares as (x, y), actions by name, and nothing that the rules hide."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.belief import Belief
from agents.capture.team import Team
from agents.capture.trackers import Tracker
from model.capture import state as field
from model.capture.maze import WALL
from model.capture.referee import IllegalMove
from model.capture.rules import capsule_owner, step
from model.capture.seat import Seat
from model.capture.state import ACTIONS, CAPSULE, DOT, HIDDEN, ITEM, MOVER, POSITION, SIDES, STOP, State
from model.core.graph import UNREACHABLE
from model.support.arrays import Floats

if TYPE_CHECKING:
    import networkx

Square = tuple[int, int]

_BY_NAME = {name.lower(): action for action, name in enumerate(ACTIONS)}


class World:
    """All that stays the same throughout a game."""

    def __init__(self, seat: Seat) -> None:
        maze = seat.maze
        self.side = SIDES[seat.side]
        self.rules = seat.rules
        self.agents = (seat.side, seat.side + 2)
        self.opponents = (1 - seat.side, 3 - seat.side)
        self.width = maze.width
        self.height = maze.height
        self.walls = maze.walls.copy()  # [x, y]
        self.squares: tuple[Square, ...] = maze.graph.labels  # type: ignore[assignment]
        self.starts = tuple(self.squares[cell] for cell in maze.starts)
        self.border = [self.squares[cell] for cell in maze.entries(seat.side)]
        self._maze = maze
        self._board = seat.board
        self._cell = maze.graph.position
        self._legal = [
            tuple(name for name, cell in zip(ACTIONS, row, strict=True) if cell != WALL)
            for row in maze.next_cell.tolist()
        ]

    @cached_property
    def graph(self) -> networkx.Graph:
        return self._maze.graph.to_networkx()

    def distance(self, a: Square, b: Square) -> float:
        """Steps through the maze; infinite if there is no way."""
        steps = self._board.distance.item(self._cell[a], self._cell[b])
        return np.inf if steps == UNREACHABLE else steps  # type: ignore[no-any-return]

    def is_home(self, square: Square) -> bool:
        return (2 * square[0] < self.width) == (self.side == "red")

    def neighbours(self, square: Square) -> list[Square]:
        steps = self._board.next_cell[self._cell[square], :STOP].tolist()
        return [self.squares[cell] for cell in steps if cell != WALL]

    def after(self, square: Square, action: str) -> Square:
        """Where a legal action leads."""
        cell = self._cell[square]
        if action not in self._legal[cell]:
            raise ValueError(f"{action!r} is not legal at {square}")
        return self.squares[self._board.next_cell.item(cell, ACTIONS.index(action))]  # type: ignore[no-any-return]


class View:
    """One agent's observation. Tuples of four are by agent index."""

    def __init__(self, world: World, observation: State, belief: Floats, agent: int | None = None) -> None:
        self._world = world
        self._state = observation
        self._belief = belief
        self._head = head = observation[:ITEM].tolist()
        self.agent: int = head[MOVER] if agent is None else agent
        self.position: Square = world.squares[head[POSITION + self.agent]]
        self.legal: tuple[str, ...] = world._legal[head[POSITION + self.agent]]
        self.score: int = head[field.SCORE] * (-1 if self.agent % 2 else 1)
        self.moves_left: int = head[field.MOVES_LEFT]

    def _each(self, first: int) -> tuple[int, ...]:
        return tuple(self._head[first : first + 4])

    @property
    def positions(self) -> tuple[Square | None, ...]:
        return tuple(None if cell == HIDDEN else self._world.squares[cell] for cell in self._each(POSITION))

    @property
    def headings(self) -> tuple[str | None, ...]:
        return tuple(None if action == HIDDEN else ACTIONS[action] for action in self._each(field.HEADING))

    @property
    def pacman(self) -> tuple[bool, ...]:
        return tuple(map(bool, self._each(field.PACMAN)))

    @property
    def scared(self) -> tuple[int, ...]:
        return self._each(field.SCARED)

    @property
    def carrying(self) -> tuple[int, ...]:
        return self._each(field.CARRYING)

    @property
    def returned(self) -> tuple[int, ...]:
        return self._each(field.RETURNED)

    @property
    def readings(self) -> tuple[int, ...]:
        return self._each(field.READING)

    @cached_property
    def food(self) -> list[Square]:
        return self._dots(1 - self.agent % 2)

    @cached_property
    def defended_food(self) -> list[Square]:
        return self._dots(self.agent % 2)

    @cached_property
    def capsules(self) -> list[Square]:
        return self._capsules(1 - self.agent % 2)

    @cached_property
    def defended_capsules(self) -> list[Square]:
        return self._capsules(self.agent % 2)

    def _dots(self, side: int) -> list[Square]:
        squares = self._world.squares
        red_cells = self._world._board.red_cells
        cells = (self._state[ITEM:] == DOT).nonzero()[0].tolist()
        return [squares[cell] for cell in cells if (cell >= red_cells) == side]

    def _capsules(self, side: int) -> list[Square]:
        cells = (self._state[ITEM:] == CAPSULE).nonzero()[0].tolist()
        return [
            self._world.squares[cell] for cell in cells if capsule_owner(self._world._board, cell) == side
        ]

    def belief(self, opponent: int) -> Belief:
        if opponent not in self._world.opponents:
            raise ValueError(f"agent {opponent} is not an opponent; expected one of {self._world.opponents}")
        return Belief(self._world._maze.graph, self._belief[opponent // 2])

    def after(self, action: str, agent: int | None = None) -> View:
        """Look ahead: the view after this agent, or any other in sight, moves. Beliefs and readings stay."""
        agent = self.agent if agent is None else agent
        if agent not in range(4) or (square := self.positions[agent]) is None:
            raise ValueError(f"agent {agent} is not in sight, and cannot be moved")
        self._world.after(square, action)
        state = self._state.copy()
        step(self._world._board, state, agent, ACTIONS.index(action))
        return View(self._world, state, self._belief, self.agent)


class CustomTeam(Team):
    """Its one option makes the user's object from the world and a generator."""

    def __init__(self, seat: Seat, tracker: Tracker, options: tuple[Callable[..., Any]]) -> None:
        super().__init__(seat, tracker, options)
        [make] = options
        self._world = World(seat)
        self._player: Any = make(self._world, np.random.default_rng(self.stream))

    def choose(self, observation: State) -> int:
        view = View(self._world, observation.copy(), self.tracker.belief.copy())
        agent = view.agent
        answer = self._player.move(view)
        if not isinstance(answer, str) or answer.lower() not in _BY_NAME:
            raise IllegalMove(f"agent {agent} played {answer!r:.60}; expected one of {', '.join(ACTIONS)}")
        return _BY_NAME[answer.lower()]
