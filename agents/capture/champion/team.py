"""Each turn: place the opponents by the belief, pick the mover's role, and let that role choose.

Throughout the champion, values are in banked dots, and times in one agent's moves.
"""

from typing import Any, NamedTuple

from agents.capture.champion.guard import Guard
from agents.capture.champion.race import Race
from agents.capture.champion.raider import Fork, Raider
from agents.capture.champion.reachability import reachability_tables
from agents.capture.champion.roles import Duty, Roles
from agents.capture.champion.turn import Turn, determinize, drift_to_border
from agents.capture.team import Team
from agents.capture.trackers import Tracker
from model.capture.seat import Seat
from model.capture.state import MOVER, POSITION, State
from model.core.matrices import CSR
from model.errors import check_count

_WORTHWHILE = 0.2  # a raider helps to guard if its route is worth less than this share of the dots at stake
_HYSTERESIS = 1.5  # and raids again only for so much more


class Champion(Team):
    class Options(NamedTuple):
        horizon: int = 36  # the steps of a raider's route
        trials: int = 2400  # changes to the tours of a race that are tried in a turn
        safe_lead: int = 18  # both agents guard from this lead on
        patience: int = 20  # a standoff begins after so many moves with no lead and no dot banked

    def __init__(self, seat: Seat, tracker: Tracker, options: Any) -> None:
        super().__init__(seat, tracker, options)
        away = reachability_tables(seat.maze, self.board, seat.side)
        home = reachability_tables(seat.maze, self.board, 1 - seat.side)
        self._roles = Roles(away, home, self.board.start[seat.side], options.safe_lead, options.patience)
        self._raider = Raider(away, home, options.horizon)
        self._guard = Guard(home)
        self._race = Race(away, options.trials, self.stream)
        self._fork = Fork(away, home, self.stream)
        self._guarding = [False, False]

    @classmethod
    def prepare(cls, options: Any) -> Any:
        check_count("horizon", options.horizon, 1, 200)
        for name in "trials", "safe_lead", "patience":
            check_count(name, getattr(options, name), 0, 100_000)
        return options

    @classmethod
    def motion(cls, seat: Seat, options: Any) -> CSR:
        return drift_to_border(seat.maze)

    def choose(self, observation: State) -> int:
        distance = self.board.distance[observation[POSITION + observation[MOVER]]]
        turn = Turn(self.board, observation, determinize(self.tracker.belief, distance))
        self._roles.observe(turn)
        if invader := self._roles.invader_to_run_into(turn):
            return turn.action_towards(invader.cell)
        cell = self._raid(turn)
        self._guarding[turn.me.row] = cell is None
        return self._defend(turn) if cell is None else turn.action_towards(cell)

    def _raid(self, turn: Turn) -> int | None:
        """The next cell of a raid, or None if the mover had better defend."""
        roles = self._roles
        duty = roles.duty(turn)
        if duty is Duty.GUARD:
            return None
        both_raid = not self._guarding[turn.mate.row]
        unopposed = roles.is_unopposed(turn)
        to_goal = None
        if (unopposed or roles.is_race()) and (tours := self._race.plan(turn)):
            has_nothing_to_do = tours.to_goal[turn.me.cell] == 0 and not turn.me.carrying
            if has_nothing_to_do or roles.is_race_lost(turn, tours.steps):
                return None
            if unopposed and both_raid:
                to_goal = tours.to_goal
        forks = to_goal is None and both_raid and roles.is_standoff(turn)
        if forks and (post := self._fork.post(turn)) is not None:
            cell, worth = self._raider.plan_from(turn, roles.dots_wanted(turn), post)
        else:
            cell, worth = self._raider.plan(turn, roles.dots_wanted(turn), to_goal)
        enough = _WORTHWHILE * (turn.at_stake + 1)
        if self._guarding[turn.me.row]:
            enough *= _HYSTERESIS
        return None if duty is Duty.EITHER and worth < enough else cell

    def _defend(self, turn: Turn) -> int:
        if turn.me.pacman:
            return turn.action_towards(self._raider.retreat(turn))
        self._raider.withdraw(turn.me.row)
        return self._guard.action(turn, self._roles.attackers, helped=self._guarding[turn.mate.row])
