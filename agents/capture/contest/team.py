"""A contest team file, such as `myTeam.py`, seated as a team."""

from collections.abc import Sequence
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


class TeamFile(NamedTuple):
    file: str
    source: str
    keywords: dict[str, str]  # for createTeam


class ContestTeam(Team):
    """Runs the file afresh, so that nothing is shared with the other side or kept from an earlier game."""

    reads_belief = False

    def __init__(self, seat: Seat, tracker: Tracker, options: TeamFile) -> None:
        super().__init__(seat, tracker, options)
        file, source, keywords = options
        self._importer = Importer(Path(file).absolute().parent, berkeley="create_team" not in source)
        start = seat.maze.initial_state(moves=seat.moves)
        self._items = Items(Lookups(seat.maze, self.board), start)
        with self._importer.in_use():
            names = vars(self._importer.run(Path(file).stem, file, source))
            self._spell = str if "create_team" in names else camel
            create = names.get(self._spell("create_team"))
            if create is None:
                raise InputError(f"{file}: defines no createTeam or create_team; or name a file.py:Class")
            self._agents = create(seat.side, seat.side + 2, seat.side == RED, **keywords)
            if not isinstance(self._agents, Sequence) or len(self._agents) != 2:
                raise InputError(f"{file}: {create.__name__} returned {self._agents!r:.60}, not two agents")
            for register in self._methods("register_initial_state"):
                register(self._show(start, []))
        self._observe = self._spell("observation_function")
        self._act = self._spell("get_action")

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
        if state[ITEM:].tobytes() != self._items.state[ITEM:].tobytes():
            self._items = Items(self._items.lookups, state)
        data = read_data(state, self._items)
        if data.timeleft < self.seat.moves:
            data._agent_moved = (state.item(MOVER) - 1) % 4
        return holding(data, readings)
