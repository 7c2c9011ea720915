"""Who attacks and who defends, by the score, the clock and what the opponents have been doing."""

from enum import Enum, auto

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import TRAPPED, Reachability
from agents.capture.champion.standoff import can_lock
from agents.capture.champion.turn import Agent, Turn

_RECENT = 15  # moves for which an opponent that has gone home is still taken to be racing
_HABIT = 40  # an attacker is one that has invaded within this many moves of the last invasion
_CLOSING = 80  # in these last moves, a smaller and smaller lead is safe
_LAST_CHANCE = 50  # moves left, from which there is time for just one more raid
_IMMINENT = 25  # moves to the opponents' finish, from which it can be foreseen
_LOYALTY = 4  # steps by which the other agent must be better placed, to become the keeper


class Duty(Enum):
    RAID = auto()
    GUARD = auto()
    EITHER = auto()  # raid if that promises enough


class Roles:
    """The keeper is the agent that defends when just one does."""

    def __init__(self, away: Reachability, home: Reachability, options: Options, start: int) -> None:
        self._away, self._home, self._options = away, home, options
        self._now = -float(home.to_home[start])  # in moves since we could first have reached the border
        self._invaded = [-float("inf")] * 2  # when each opponent was last on our half
        self._banked, self._banked_at = 0, 0.0
        self._needed, self._robbed_at = 0, 0.0  # by the opponents, and when that last changed
        self._keeper = 1

    def observe(self, turn: Turn) -> None:
        self._now += 0.5
        for invader in turn.invaders:
            self._invaded[invader.row] = self._now
        if (banked := turn.me.returned + turn.mate.returned) > self._banked:
            self._banked, self._banked_at = banked, self._now
        if (needed := turn.needed_by(turn.opponents)) != self._needed:
            self._needed, self._robbed_at = needed, self._now
        if turn.me.pacman or turn.mate.pacman or turn.invaders:
            self._keeper = min(turn.me, turn.mate, key=lambda agent: self._unfitness(turn, agent)).row

    @property
    def attackers(self) -> list[bool]:
        return [time >= max(self._invaded) - _HABIT for time in self._invaded]

    def is_race(self) -> bool:
        """Both opponents are out eating."""
        return min(self._invaded) > self._now - _RECENT

    def is_unopposed(self, turn: Turn) -> bool:
        """No ghost is likely to get in the mover's way."""
        ghosts, options = [opponent for opponent in turn.opponents if not opponent.pacman], self._options
        if any(max(turn.gap(turn.me, ghost), ghost.scared) <= options.clear for ghost in ghosts):
            return False
        return self.is_race() or self._now < 0 or all(ghost.scared > options.free for ghost in ghosts)

    def is_race_lost(self, turn: Turn, steps: int) -> bool:
        """The invaders will finish before we do, and the mover may yet stop one."""
        limit = min(_IMMINENT, steps - self._options.intercept)
        is_imminent = bool(turn.invaders) and turn.me.scared < self._their_finish(turn) < limit
        return is_imminent and (turn.lead > 0 or self._now - self._robbed_at < _IMMINENT)

    def duty(self, turn: Turn) -> Duty:
        me, options = turn.me, self._options
        if turn.needed <= 0 or not len(turn.dots(self._away)):
            return Duty.RAID if me.carrying else Duty.GUARD
        if not options.adapt:
            return Duty.GUARD if me.row else Duty.RAID
        if me.scared > options.scared + self._away.to_home[me.cell]:
            return Duty.RAID
        if any(self._can_corner(turn, invader) for invader in turn.invaders):
            return Duty.GUARD
        if me.pacman and self._is_spree(turn):
            return Duty.RAID
        if self._is_lead_safe(turn) or (options.lock and can_lock(turn, self._home) and not me.pacman):
            return Duty.GUARD
        if (self.is_race() and turn.lead - turn.at_stake < 3) or self._is_stalled(turn):
            return Duty.RAID
        if self._keeper == me.row and not self._has_time_off(turn):
            return Duty.GUARD
        # One capsule would scare two guards as easily as one.
        return Duty.EITHER if turn.invaders and not len(turn.capsules(self._home)) else Duty.RAID

    def _their_finish(self, turn: Turn) -> float:
        """About how many moves the invaders need to end the game."""
        way_home = max(self._home.to_home[opponent.cell] for opponent in turn.opponents)
        return way_home + 4 * max(0, turn.needed_by(turn.opponents)) / max(1, len(turn.invaders))

    def executioner(self, turn: Turn) -> Agent | None:
        """An invader to run into, if the mover would be back from its start well before its fright ends."""
        me, distance = turn.me, turn.board.distance
        for invader in turn.invaders:
            if invader.seen and not me.pacman and distance[me.cell, invader.cell] <= 4:
                back = distance[me.cell, invader.cell] + distance[me.start, invader.cell]
                if me.scared - back >= self._options.rebirth and not self.is_race():
                    return invader
        return None

    def _can_corner(self, turn: Turn, invader: Agent) -> bool:
        me, home = turn.me, self._home
        if not invader.seen or me.pacman or me.scared:
            return False
        if not turn.mate.pacman and turn.gap(turn.mate, invader) < turn.gap(me, invader):
            return False
        return bool(home.blocked[invader.cell, me.cell] & TRAPPED)

    def _is_spree(self, turn: Turn) -> bool:
        """The ghosts are scared, and home can wait."""
        scared = min(opponent.scared for opponent in turn.opponents)
        return (
            scared > self._options.spree and self._their_finish(turn) > self._away.to_home[turn.me.cell] + 10
        )

    def _is_lead_safe(self, turn: Turn) -> bool:
        safe = self._options.safe_lead + self._options.per_capsule * len(turn.capsules(self._home))
        return turn.lead - turn.at_stake >= max(1, safe * min(1, turn.moves_left / _CLOSING) ** 2)

    def is_standoff(self, turn: Turn) -> bool:
        return turn.lead <= 0 and self._now - self._banked_at > self._options.patience

    def goal(self, turn: Turn) -> int:
        """The dots that a raid sets out to bank: enough to end the game or, in a standoff, to lead."""
        to_end = max(1, turn.me.carrying + turn.needed)
        is_open = self.is_race() or any(opponent.scared for opponent in turn.opponents)
        return min(to_end, 1 - turn.lead) if self.is_standoff(turn) and not is_open else to_end

    def _is_stalled(self, turn: Turn) -> bool:
        """Defending cannot win this game. Yet the keeper first sees off an invader, while there is time."""
        is_late = turn.moves_left < _LAST_CHANCE
        if turn.lead > 0 or (turn.invaders and not self.is_race() and not (is_late and turn.lead < 0)):
            return False
        return is_late or self._now - self._banked_at > self._options.stall

    def _has_time_off(self, turn: Turn) -> bool:
        """Every attacker is far from the border, as it is after we have eaten it."""
        attackers = [opponent for opponent in turn.opponents if self.attackers[opponent.row]]
        soonest = min(self._away.to_home[attacker.cell] for attacker in attackers)
        return self._now < -8 or (
            self._now > 0 and soonest > self._options.slack + self._away.to_home[turn.me.cell]
        )

    def _unfitness(self, turn: Turn, agent: Agent) -> float:
        """How badly the agent is placed to keep out the most pressing opponent."""
        to_home = self._away.to_home
        target = max(
            turn.opponents,
            key=lambda it: (0.2 + self.attackers[it.row] + it.carrying) / (3 + to_home[it.cell]),
        )
        away = 3 * to_home[agent.cell] + 10 * agent.pacman
        return max(turn.gap(agent, target), agent.scared) + away - _LOYALTY * (agent.row == self._keeper)
