"""The contest's time limits, in seconds of wall-clock time."""

from model.errors import InputError

SET_UP, MOVE, SLOW_MOVE, WHOLE_GAME = 15.0, 3.0, 1.0, 900.0
SLOW_MOVES_ALLOWED = 2


class OutOfTime(InputError):
    pass


class Clock:
    def __init__(self) -> None:
        self._spent, self._slow = [0.0] * 4, [0] * 4

    def charge_set_up(self, side: int, seconds: float, agents: int = 1) -> None:
        self._spent[side] += seconds / agents
        if seconds > SET_UP * agents:
            raise OutOfTime(f"took over {SET_UP * agents:g} s to set up")

    def charge_move(self, agent: int, seconds: float) -> None:
        self._spent[agent] += seconds
        self._slow[agent] += seconds > SLOW_MOVE
        if seconds > MOVE:
            raise OutOfTime(f"agent {agent} took over {MOVE:g} s on a move")
        if self._slow[agent] > SLOW_MOVES_ALLOWED:
            raise OutOfTime(f"agent {agent} took over {SLOW_MOVE:g} s on a third move")
        if self._spent[agent] > WHOLE_GAME:
            raise OutOfTime(f"agent {agent} took over {WHOLE_GAME:g} s in all")
