"""A state's contents as the contest's objects, read from our array and written back to it.

Teams change these objects to try out ideas, such as a hidden opponent put where they believe it is.
So a successor is made from the objects as they now are, by the same `step` that referees the game.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

from agents.capture.contest.grids import Grid, Square, marking
from agents.capture.contest.layout import Layout
from agents.capture.contest.movement import AgentState, Configuration
from agents.capture.contest.spelling import in_both_spellings
from model.capture.maze import WALL, Board, Maze
from model.capture.rules import ATE_CAPSULE, ATE_DOT, DUMPED, KILLED, capsule_owner, step
from model.capture.state import (
    ACTIONS,
    CAPSULE,
    CARRYING,
    DOT,
    EMPTY,
    HEADING,
    HIDDEN,
    ITEM,
    MOVES_LEFT,
    OVER,
    PACMAN,
    POSITION,
    RETURNED,
    SCARED,
    SCORE,
    STOP,
    State,
)
from model.compiled import specialised

ACTION_NUMBERS = {name: action for action, name in enumerate(ACTIONS)}


class Lookups:
    """A game's board, and tables between its cells and the contest's squares."""

    def __init__(self, maze: Maze, board: Board) -> None:
        self.maze = maze
        self.board = board
        self.step = specialised(step, board, maze.initial_state(), 0, STOP)
        self.squares: list[Square] = [(x, y) for x, y in maze.squares.tolist()]
        self.cells: dict[Any, int] = {square: cell for cell, square in enumerate(self.squares)}
        self.next_cell = maze.next_cell.tolist()
        self.owner = {square: capsule_owner(board, cell) for square, cell in self.cells.items()}
        # As in the engine, a position holds floats once the agent has moved.
        self.positions = [(float(x), float(y)) for x, y in self.squares]

    def __deepcopy__(self, memo: object) -> Lookups:
        return self


class Items:
    """The dots and capsules in a state. It never changes, so states share it until something is eaten."""

    def __init__(self, lookups: Lookups, state: State) -> None:
        self.lookups = lookups
        self.state = state.copy()
        # Looking ahead ignores the move limit, and an earlier win.
        self.state[MOVES_LEFT] = self.state[OVER] = 0
        # In the engine's order: row by row, from the bottom.
        self.capsules = sorted(self._holding(CAPSULE), key=lambda square: square[::-1])

    @cached_property
    def dots(self) -> list[Square]:
        return self._holding(DOT)

    @cached_property
    def grid(self) -> Grid:
        """Of the dots. Teams get copies."""
        return marking(self.lookups.maze.width, self.lookups.maze.height, self.dots)

    @cached_property
    def dots_by_side(self) -> tuple[list[Square], list[Square]]:
        red = int((self.state[ITEM : ITEM + self.lookups.board.red_cells] == DOT).sum())
        return self.dots[:red], self.dots[red:]

    def _holding(self, item: int) -> list[Square]:
        squares = self.lookups.squares
        return [squares[cell] for cell in (self.state[ITEM:] == item).nonzero()[0].tolist()]

    def replaced(self, dots: list[Square], capsules: list[Square]) -> Items:
        state = self.state.copy()
        cells = self.lookups.cells
        state[ITEM:] = EMPTY
        for item, squares in ((DOT, dots), (CAPSULE, capsules)):
            state[[ITEM + cells[square] for square in squares if square in cells]] = item
        return Items(self.lookups, state)

    def __deepcopy__(self, memo: object) -> Items:
        return self


@in_both_spellings
class GameStateData:
    __slots__ = ("__dict__", "agent_states", "score_change")

    agent_states: list[AgentState]
    capsules: list[Square]
    layout: Layout
    score: int
    score_change: int
    timeleft: int
    _items: Items
    _food: Grid | None  # made when a team asks for it
    _win: bool

    # The last move and what it changed. These are private in the engine, but teams read them.
    _agent_moved: int | None = None
    _items_before: Items | None = None
    _lose = False  # never set in capture, and nor is any of `_eaten`
    _eaten = cached_property(lambda self: [False] * 4)
    _agentMoved = cached_property(lambda self: self._agent_moved)
    _foodEaten = cached_property(lambda self: self._food_eaten)
    _foodAdded = cached_property(lambda self: self._food_added)
    _capsuleEaten = cached_property(lambda self: self._capsule_eaten)

    @cached_property
    def _food_eaten(self) -> Square | None:
        before = self._items_before or self._items
        return min({*before.dots} - {*self._items.dots}, default=None)

    @cached_property
    def _food_added(self) -> list[Square] | None:
        before = self._items_before or self._items
        return sorted({*self._items.dots} - {*before.dots}) or None

    @cached_property
    def _capsule_eaten(self) -> Square | None:
        before = self._items_before or self._items
        return min({*before.capsules} - {*self._items.capsules}, default=None)

    def __init__(self, prev_state: GameStateData | None = None) -> None:
        if prev_state is not None:
            prev_state._copy_to(self)
            self._food = prev_state._food and prev_state._food.copy()

    def _copy_to(self, twin: GameStateData) -> GameStateData:
        twin.agent_states = [agent.copy() for agent in self.agent_states]
        twin.capsules = self.capsules[:]
        twin.layout = self.layout
        twin._items = self._items
        twin.score = self.score
        twin.timeleft = self.timeleft
        twin.score_change = 0
        twin._win = False
        return twin

    def copy_agent_states(self, agent_states: list[AgentState]) -> list[AgentState]:
        return [agent.copy() for agent in agent_states]

    def deep_copy(self) -> GameStateData:
        twin = GameStateData(self)
        twin.layout = self.layout.deep_copy()
        twin._agent_moved = self._agent_moved
        twin._items_before = self._items_before
        return twin

    @property
    def food(self) -> Grid:
        if self._food is None:
            self._food = self._items.grid.copy()
        return self._food

    @food.setter
    def food(self, grid: Grid) -> None:
        self._food = grid

    def _current_items(self) -> Items:
        """Take in any change that the team has made to the food or capsules."""
        items = self._items
        if self.capsules != items.capsules or (self._food and self._food != items.grid):
            items = self._items = items.replaced(self.food.as_list(), self.capsules)
        return items

    def _has_food(self, x: int, y: int) -> bool:
        return (self._food or self._items.grid).data[x][y]

    def _food_on(self, side: int) -> Grid:
        return marking(self.layout.width, self.layout.height, self._current_items().dots_by_side[side])

    def _capsules_on(self, side: int) -> list[Square]:
        owner = self._items.lookups.owner
        return [square for square in self.capsules if owner.get(square) == side]

    def _after(self, mover: int, action: str) -> GameStateData:
        items = self._current_items()
        lookups = items.lookups
        state = items.state.copy()
        fields = state.data  # quicker than the array, one number at a time
        for index, agent in enumerate(self.agent_states):
            if (place := agent.configuration) is None:
                fields[POSITION + index] = HIDDEN
            else:
                fields[POSITION + index] = lookups.cells.get(place.pos, HIDDEN)
                fields[HEADING + index] = ACTION_NUMBERS.get(place.direction, STOP)
            fields[PACMAN + index] = agent.is_pacman
            fields[SCARED + index] = agent.scared_timer
            fields[CARRYING + index] = agent.num_carrying
            fields[RETURNED + index] = agent.num_returned
        fields[SCORE] = 0
        cell = fields[POSITION + mover]
        number = ACTION_NUMBERS.get(action)
        if cell == HIDDEN:
            raise out_of_sight(mover)
        if number is None or lookups.next_cell[cell][number] == WALL:
            raise ValueError(f"agent {mover} cannot play {action!r} at {lookups.squares[cell]}")

        events = lookups.step(lookups.board, state, mover, number)

        twin = self._copy_to(GameStateData.__new__(GameStateData))
        twin.score_change = fields[SCORE]
        twin._win = fields[OVER] != 0
        twin._food = None
        twin.score += twin.score_change
        twin.timeleft = self.timeleft - 1
        twin._agent_moved = mover
        if events & (ATE_DOT | ATE_CAPSULE | DUMPED):
            twin._items_before = items
            twin._items = Items(lookups, state)
            twin.capsules = twin._items.capsules[:]
        for index in range(4) if events else (mover,):
            agent = twin.agent_states[index]
            _read_counts(agent, fields, index)
            if index == mover or (events & KILLED and fields[POSITION + index] == lookups.board.start[index]):
                _read_place(agent, fields, index, lookups)
        return twin

    def _key(self) -> tuple[Any, ...]:
        items = self._current_items()
        return tuple(self.agent_states), tuple(items.dots), tuple(items.capsules), self.score

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameStateData) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        picture = Grid(self.layout.width, self.layout.height, " ")
        drawn = [("%", self.layout.walls.as_list()), (".", self.food.as_list()), ("o", self.capsules)]
        for agent in self.agent_states:
            drawn.append(("<" if agent.is_pacman else "G", [agent.get_position()]))  # type: ignore[list-item]
        for symbol, squares in drawn:
            for x, y in filter(None, squares):
                picture[int(x)][int(y)] = symbol
        return f"{picture}\nScore: {self.score}\n"


def read_data(state: State, items: Items) -> GameStateData:
    """A state or an observation, as objects that share nothing changeable with any other."""
    data = GameStateData.__new__(GameStateData)
    lookups = items.lookups
    fields = state.data
    data.layout = Layout(lookups.maze.name, lookups.maze.rows)
    data._items = items
    data._food = None
    data.capsules = items.capsules[:]
    data.score = fields[SCORE]
    data.timeleft = fields[MOVES_LEFT]
    data.score_change = 0
    data._win = False
    data.agent_states = []
    for index, start in enumerate(lookups.board.start):
        agent = AgentState.__new__(AgentState)
        agent.start = Configuration(lookups.squares[start], ACTIONS[STOP])
        _read_place(agent, fields, index, lookups)
        _read_counts(agent, fields, index)
        data.agent_states.append(agent)
    return data


def _read_place(agent: AgentState, fields: memoryview, index: int, lookups: Lookups) -> None:
    cell = fields[POSITION + index]
    heading = fields[HEADING + index]
    if cell == HIDDEN:
        agent.configuration = None
    elif heading == STOP and cell == lookups.board.start[index]:
        agent.configuration = agent.start
    else:
        agent.configuration = Configuration(lookups.positions[cell], ACTIONS[heading])


def _read_counts(agent: AgentState, fields: memoryview, index: int) -> None:
    agent.is_pacman = fields[PACMAN + index] != 0
    agent.scared_timer = fields[SCARED + index]
    agent.num_carrying = fields[CARRYING + index]
    agent.num_returned = fields[RETURNED + index]


def out_of_sight(index: int) -> AttributeError:
    """Of the type that the engine raises, which teams catch."""
    return AttributeError(f"agent {index} is not in sight, and cannot be moved")
