"""What every team is: something that turns its observations into actions."""

from typing import Any, ClassVar, NamedTuple

from agents.capture.trackers import Tracker
from model.capture.seat import Seat
from model.capture.state import State
from model.core.matrices import CSR


class NoOptions(NamedTuple):
    pass


class Team:
    """Plays both agents of one side, for one game. A subclass writes `choose`."""

    # A NamedTuple of bool, int, float, str or Literal fields with defaults: what `name+key=value` may set.
    Options: ClassVar[Any] = NoOptions
    # A team that never reads the belief is spared the tracker, unless the game is being recorded.
    reads_belief: ClassVar[bool] = True

    def __init__(self, seat: Seat, tracker: Tracker, options: Any) -> None:
        self.seat = seat
        self.board = seat.board
        self.stream = seat.stream()
        self.tracker = tracker
        self.options = options

    @classmethod
    def prepare(cls, options: Any) -> Any:
        """Check the options once, before any game, and return what each instance is to get."""
        return options

    @classmethod
    def motion(cls, seat: Seat, options: Any) -> CSR | None:
        """How the team's tracker expects opponents to move, if not by any legal action alike."""
        return None

    def act(self, observation: State) -> int:
        """The action of agent `observation[MOVER]`. Call it on every turn of both teammates, in order."""
        self.tracker.observe(observation)
        action = self.choose(observation)
        self.tracker.acted(action)
        return action

    def choose(self, observation: State) -> int:
        """`self.tracker.belief` already includes this observation, which the caller will reuse."""
        raise NotImplementedError

    def finish(self, state: State) -> None:
        """Called when a game has been played to its end, with the last state and nothing hidden."""
