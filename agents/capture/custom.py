"""A user's plain-Python class, seated as a team."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.capture.team import Team
from agents.capture.trackers import Tracker
from agents.capture.views import View, World
from model.capture.referee import IllegalMove
from model.capture.seat import Seat
from model.capture.state import ACTIONS, State

_BY_NAME = {name.lower(): action for action, name in enumerate(ACTIONS)}


class CustomTeam(Team):
    """Its one option makes the user's object from the world and a generator."""

    def __init__(self, seat: Seat, tracker: Tracker, options: tuple[Callable[..., Any]]) -> None:
        super().__init__(seat, tracker, options)
        [make] = options
        self._world = World(seat)
        self._player: Any = make(self._world, np.random.default_rng(self.stream))

    def choose(self, observation: State) -> int:
        view = View(self._world, observation.copy(), self.tracker.belief.copy())
        agent, answer = view.agent, self._player.move(view)
        if not isinstance(answer, str) or answer.lower() not in _BY_NAME:
            raise IllegalMove(f"agent {agent} played {answer!r:.60}; expected one of {', '.join(ACTIONS)}")
        return _BY_NAME[answer.lower()]
