"""A role plays one agent; a classic team is a pair of them."""

from typing import Any, ClassVar

from agents.capture.classic.routes import NO_PATH, Router
from agents.capture.classic.situation import Situation
from agents.capture.classic.terrain import terrain_of
from agents.capture.team import Team
from agents.capture.trackers import Tracker
from model.capture.seat import Seat
from model.capture.state import STOP, State
from model.errors import InputError
from model.support.arrays import Floats, Integers


class Role:
    def __init__(self, team: "Pair") -> None:
        self.board = team.board
        self.stream = team.stream
        self.options = team.options
        self.router = team.router

    def choose(self, now: Situation) -> int:
        raise NotImplementedError

    def go(self, now: Situation, goals: Integers, penalty: Floats | None = None, visits: int = 1) -> int:
        """Toward the goals. With no way there, it makes for home, or else waits."""
        action = self.router.toward(now.cell, goals, penalty, visits)
        if action == NO_PATH and now.is_pacman:
            action = self.router.toward(now.cell, now.home, penalty)
        return STOP if action == NO_PATH else action


class Pair(Team):
    """The lower agent takes the first role. The team's options are that role's."""

    roles: ClassVar[tuple[type[Role], type[Role]]]

    def __init__(self, seat: Seat, tracker: Tracker, options: Any) -> None:
        super().__init__(seat, tracker, options)
        self.terrain = terrain_of(seat.maze, seat.side)
        self.router = Router(seat.board)
        self.players = [role(self) for role in self.roles]

    @classmethod
    def prepare(cls, options: Any) -> Any:
        for key, value in options._asdict().items():
            if isinstance(value, int | float) and value < 0:
                raise InputError(f"{key} must not be negative, but is {value}")
        return options

    def choose(self, observation: State) -> int:
        now = Situation(self.board, self.terrain, observation, self.tracker.belief)
        return self.players[now.agent // 2].choose(now)
