"""A contest team file, such as `myTeam.py`, seated as a team."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agents.capture.contest.data import ACTION_NUMBERS, Items, Lookups, read_data
from agents.capture.contest.importer import Importer
from agents.capture.contest.spelling import camel
from agents.capture.contest.state import GameState, holding
from agents.capture.team import Team
from agents.capture.trackers import Tracker
from model.capture.referee import IllegalMove
from model.capture.seat import Seat
from model.capture.state import ACTIONS, ITEM, MOVER, READING, RED, State
from model.errors import InputError


class Loaded(NamedTuple):
    agents: Sequence[Any]
    importer: Importer
    spell: Callable[[str], str]  # turns our name of a method into the team's


class TeamFile(NamedTuple):
    file: str
    source: str
    keywords: dict[str, str]  # for createTeam

    def load(self, side: int) -> Loaded:
        """Run the file afresh, so that nothing is shared with the other side or kept from an earlier game."""
        file, source, keywords = self
        importer = Importer(Path(file).absolute().parent, berkeley="create_team" not in source)
        with importer.in_use():
            try:
                names = vars(importer.run(Path(file).stem, file, source))
            except SyntaxError as error:
                place = error.filename or file, error.lineno or 1
                raise InputError.at(*place, f"not valid Python 3: {error.msg}") from None
            spell = str if "create_team" in names else camel
            if (factory := spell("create_team")) not in names:
                raise InputError(
                    f"{file}: defines no createTeam or create_team; for a class, write {file}:Class"
                )
            agents = names[factory](side, side + 2, side == RED, **keywords)
        if not isinstance(agents, Sequence) or len(agents) != 2:
            raise InputError(f"{file}: {factory} returned {agents!r:.60}; expected a list of two agents")
        return Loaded(agents, importer, spell)


class ContestTeam(Team):
    reads_belief = False

    def __init__(self, seat: Seat, tracker: Tracker, options: TeamFile) -> None:
        super().__init__(seat, tracker, options)
        self._agents, self._importer, self._spell = options.load(seat.side)
        self._observe = self._spell("observation_function")
        self._act = self._spell("get_action")
        start = seat.maze.initial_state(moves=seat.moves)
        self._items = Items(Lookups(seat.maze, self.board), start)
        self._last_turn: tuple[State, int] | None = None  # an observation, and the action played on it
        with self._importer.in_use():
            for register in self._methods("register_initial_state"):
                register(self._show(start, []))

    def choose(self, observation: State) -> int:
        mover = observation.item(MOVER)
        agent = self._agents[mover // 2]
        state = self._show(observation, observation[READING : READING + 4].tolist())
        with self._importer.in_use():
            if observe := getattr(agent, self._observe, None):
                state = observe(state)
            answer = getattr(agent, self._act)(state)
        if not isinstance(answer, str) or answer not in ACTION_NUMBERS:
            raise IllegalMove(f"agent {mover} played {answer!r:.60}; expected one of {', '.join(ACTIONS)}")
        self._last_turn = observation.copy(), ACTION_NUMBERS[answer]
        return ACTION_NUMBERS[answer]

    def finish(self, state: State) -> None:
        with self._importer.in_use():
            for final in self._methods("final"):
                shown = self._show(state, [])
                shown.data._win = True
                final(shown)

    def _methods(self, name: str) -> list[Any]:
        """Of those agents that have it."""
        return [method for agent in self._agents if (method := getattr(agent, self._spell(name), None))]

    def _show(self, state: State, readings: list[int]) -> GameState:
        last_mover = (state.item(MOVER) - 1) % 4
        items_before = None
        if state[ITEM:].tobytes() != self._items.state[ITEM:].tobytes():
            items_before = self._items if last_mover % 2 == self.seat.side else self._items_after_own_move()
            self._items = Items(self._items.lookups, state)
        data = read_data(state, self._items)
        if data.timeleft < self.seat.moves:
            data._agent_moved = last_mover
            data._items_before = items_before
        return holding(data, readings)

    def _items_after_own_move(self) -> Items:
        """No observation shows them, but whatever a move can run into is in sight."""
        if self._last_turn is None:
            return self._items
        observation, action = self._last_turn
        lookups = self._items.lookups
        state = observation.copy()
        lookups.step(lookups.board, state, state.item(MOVER), action)
        return Items(lookups, state)
