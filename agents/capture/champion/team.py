"""Each turn: place the opponents by the belief, pick the mover's role, and let that role choose."""

from typing import Any

from agents.capture.champion.belief import determinize, drift_to_border
from agents.capture.champion.guard import Guard
from agents.capture.champion.options import Options, check_options, for_kernels
from agents.capture.champion.race import Race
from agents.capture.champion.raider import Raider
from agents.capture.champion.reachability import reachability_tables
from agents.capture.champion.roles import Duty, Roles
from agents.capture.champion.standoff import Fork, door_to_lock
from agents.capture.champion.turn import Turn
from agents.capture.team import Team
from agents.capture.trackers import Tracker
from model.capture.seat import Seat
from model.capture.state import MOVER, POSITION, State
from model.motion.sparse import CSR


class Champion(Team):
    Options = Options

    def __init__(self, seat: Seat, tracker: Tracker, options: Any) -> None:
        super().__init__(seat, tracker, options)
        options = for_kernels(options)
        away, home = (reachability_tables(seat.maze, self.board, side) for side in (seat.side, 1 - seat.side))
        self._roles = Roles(away, home, options, self.board.start[seat.side])
        self._raider, self._guard = Raider(away, home, options), Guard(home, options)
        self._race = Race(away, options.trials, self.stream)
        self._fork, self._home = Fork(away, home, options, self.stream), home
        self._guarding = [False, False]

    @classmethod
    def prepare(cls, options: Any) -> Any:
        return check_options(options)

    @classmethod
    def motion(cls, seat: Seat, options: Any) -> CSR:
        return drift_to_border(seat.maze, options.drift)

    def choose(self, observation: State) -> int:
        turn = self._read(observation)
        self._roles.observe(turn)
        if executioner := self._roles.executioner(turn):
            return turn.action_towards(executioner.cell)
        if self.options.lock and (door := door_to_lock(turn, self._home)) is not None:
            self._guarding[turn.me.row] = True
            return turn.action_towards(door)
        cell = self._raid(turn)
        self._guarding[turn.me.row] = cell is None
        return self._defend(turn) if cell is None else turn.action_towards(cell)

    def _read(self, observation: State) -> Turn:
        distance = self.board.distance[observation[POSITION + observation[MOVER]]]
        return Turn(self.board, observation, determinize(self.tracker.belief, distance, self.options.temper))

    def _raid(self, turn: Turn) -> int | None:
        """The next cell of a raid, or None if the mover had better defend."""
        roles, guide = self._roles, None
        duty = roles.duty(turn)
        if duty is Duty.GUARD:
            return None
        unopposed = roles.is_unopposed(turn)
        if (unopposed or roles.is_race()) and (tours := self._race.plan(turn)):
            if roles.is_race_lost(turn, tours.steps) or not (tours.guide[turn.me.cell] or turn.me.carrying):
                return None
            if unopposed and not self._guarding[turn.mate.row]:
                guide = tours.guide
        is_fork = guide is None and roles.is_standoff(turn) and not self._guarding[turn.mate.row]
        if is_fork and (post := self._fork.post(turn)) is not None:
            cell, worth = self._raider.plan_from(turn, roles.goal(turn), post)
        else:
            cell, worth = self._raider.plan(turn, roles.goal(turn), guide)
        enough = self.options.join * (turn.at_stake + 1) * (1.5 if self._guarding[turn.me.row] else 1)
        return None if duty is Duty.EITHER and worth < enough else cell

    def _defend(self, turn: Turn) -> int:
        if turn.me.pacman:
            return turn.action_towards(self._raider.retreat(turn))
        self._raider.withdraw(turn.me.row)
        return self._guard.action(turn, self._roles.attackers, helped=self._guarding[turn.mate.row])
