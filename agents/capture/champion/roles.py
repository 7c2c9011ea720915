"""Who attacks and who defends, by the score, the clock and what the opponents have been doing."""

from enum import Enum, auto

from agents.capture.champion.reachability import TRAPPED, Reachability
from agents.capture.champion.turn import Agent, Turn

# Opponents
_RECENT = 15  # moves for which one that has gone home is still taken to be racing
_HABIT = 40  # an attacker is one that has invaded within this many moves of the last invasion
_GHOST_NEAR = 5  # steps; a ghost this near interrupts a tour
_LONG_SCARED = 15  # moves; a ghost that is scared for longer is in nobody's way

# A race
_IMMINENT = 25  # moves to the opponents' finish, from which it can be foreseen
_BEHIND = 5  # moves; a race is given up when we are further behind
_MOVES_A_DOT = 4  # that an invader takes

# The score and the clock
_LEAD_A_CAPSULE = 10  # a safe lead is so much larger for each capsule that the opponents may yet eat
_CLOSING = 80  # in these last moves, a smaller and smaller lead is safe
_STALLED = 60  # moves with no dot banked, after which the guard raids too
_LAST_CHANCE = 50  # moves left, from which there is time for just one more raid

# The guard
_SCARED_GUARD = 10  # moves; one that would still be scared for longer at the border raids instead
_MOVES_SAVED = 6  # a scared guard lets itself be eaten if it is then useful this much sooner
_TIME_OFF = 8  # it raids while every attacker is this many steps further from the border than it is
_HYSTERESIS = 4  # steps by which the other agent must be better placed, to become the keeper


class Duty(Enum):
    RAID = auto()
    GUARD = auto()
    EITHER = auto()  # raid if that promises enough


class Roles:
    """The *keeper* is the agent that defends when just one does."""

    def __init__(
        self, away: Reachability, home: Reachability, start: int, safe_lead: int, patience: int
    ) -> None:
        self._away = away
        self._home = home
        self._safe_lead = safe_lead
        self._patience = patience
        self._now = -float(home.to_home[start])  # in moves since we could first have reached the border
        self._invaded_at = [-float("inf")] * 2  # when each opponent was last on our half
        self._banked = 0
        self._banked_at = 0.0
        self._they_need = 0  # dots
        self._robbed_at = 0.0  # when that last changed
        self._keeper = 1

    def observe(self, turn: Turn) -> None:
        self._now += 0.5
        for invader in turn.invaders:
            self._invaded_at[invader.row] = self._now
        banked = turn.me.returned + turn.mate.returned
        if banked > self._banked:
            self._banked = banked
            self._banked_at = self._now
        they_need = turn.needed_by(turn.opponents)
        if they_need != self._they_need:
            self._they_need = they_need
            self._robbed_at = self._now
        if turn.me.pacman or turn.mate.pacman or turn.invaders:
            self._keeper = min(turn.me, turn.mate, key=lambda agent: self._cost_as_keeper(turn, agent)).row

    def duty(self, turn: Turn) -> Duty:
        me = turn.me
        if turn.needed <= 0 or not len(turn.dots(self._away)):
            return Duty.RAID if me.carrying else Duty.GUARD
        if me.scared > _SCARED_GUARD + self._away.to_home[me.cell]:
            return Duty.RAID
        if any(self._can_corner(turn, invader) for invader in turn.invaders):
            return Duty.GUARD
        if me.pacman and self._can_eat_freely(turn):
            return Duty.RAID
        if self._is_lead_safe(turn):
            return Duty.GUARD
        if (self.is_race() and turn.lead - turn.at_stake < 3) or self._is_stalled(turn):
            return Duty.RAID
        if self._keeper == me.row and not self._has_time_off(turn):
            return Duty.GUARD
        # One capsule would scare two guards as easily as one.
        return Duty.EITHER if turn.invaders and not len(turn.capsules(self._home)) else Duty.RAID

    def dots_wanted(self, turn: Turn) -> int:
        """Those that a raid sets out to bank: enough to end the game or, in a standoff, to lead."""
        to_end = max(1, turn.me.carrying + turn.needed)
        is_open = self.is_race() or any(opponent.scared for opponent in turn.opponents)
        return min(to_end, 1 - turn.lead) if self.is_standoff(turn) and not is_open else to_end

    def invader_to_run_into(self, turn: Turn) -> Agent | None:
        """One that would eat the scared mover, if it is then back well before its timer would have ended."""
        me = turn.me
        if me.pacman or self.is_race():
            return None
        for invader in turn.invaders:
            if invader.seen and turn.gap(me, invader) <= 4:
                back = turn.gap(me, invader) + turn.board.distance[me.start, invader.cell]
                if me.scared - back >= _MOVES_SAVED:
                    return invader
        return None

    @property
    def attackers(self) -> list[bool]:
        return [time >= max(self._invaded_at) - _HABIT for time in self._invaded_at]

    def is_standoff(self, turn: Turn) -> bool:
        return turn.lead <= 0 and self._now - self._banked_at > self._patience

    def is_race(self) -> bool:
        """Both opponents are out eating."""
        return min(self._invaded_at) > self._now - _RECENT

    def is_unopposed(self, turn: Turn) -> bool:
        """No ghost is likely to get in the mover's way."""
        ghosts = [opponent for opponent in turn.opponents if not opponent.pacman]
        if any(max(turn.gap(turn.me, ghost), ghost.scared) <= _GHOST_NEAR for ghost in ghosts):
            return False
        return self.is_race() or self._now < 0 or all(ghost.scared > _LONG_SCARED for ghost in ghosts)

    def is_race_lost(self, turn: Turn, steps: int) -> bool:
        """The invaders will finish before we have taken these steps, and the mover may yet stop one."""
        limit = min(_IMMINENT, steps - _BEHIND)
        is_imminent = bool(turn.invaders) and turn.me.scared < self._their_finish(turn) < limit
        return is_imminent and (turn.lead > 0 or self._now - self._robbed_at < _IMMINENT)

    def _their_finish(self, turn: Turn) -> float:
        """About how many moves the invaders need to end the game."""
        way_home = max(self._home.to_home[opponent.cell] for opponent in turn.opponents)
        return way_home + _MOVES_A_DOT * max(0, turn.needed_by(turn.opponents)) / max(1, len(turn.invaders))

    def _can_corner(self, turn: Turn, invader: Agent) -> bool:
        me = turn.me
        if not invader.seen or me.pacman or me.scared:
            return False
        if not turn.mate.pacman and turn.gap(turn.mate, invader) < turn.gap(me, invader):
            return False
        return bool(self._home.blocked[invader.cell, me.cell] & TRAPPED)

    def _can_eat_freely(self, turn: Turn) -> bool:
        """The ghosts are scared, and home can wait."""
        if min(opponent.scared for opponent in turn.opponents) < _LONG_SCARED:
            return False
        return bool(self._their_finish(turn) > self._away.to_home[turn.me.cell] + 10)

    def _is_lead_safe(self, turn: Turn) -> bool:
        safe = self._safe_lead + _LEAD_A_CAPSULE * len(turn.capsules(self._home))
        safe_now = safe * min(1, turn.moves_left / _CLOSING) ** 2
        return turn.lead - turn.at_stake >= max(1, safe_now)

    def _is_stalled(self, turn: Turn) -> bool:
        """Defending cannot win this game. Yet the keeper first sees off an invader, while there is time."""
        if turn.lead > 0:
            return False
        is_late = turn.moves_left < _LAST_CHANCE
        is_desperate = is_late and turn.lead < 0
        if turn.invaders and not self.is_race() and not is_desperate:
            return False
        return is_late or self._now - self._banked_at > _STALLED

    def _has_time_off(self, turn: Turn) -> bool:
        """Every attacker is far from the border, as it is at first, and after we have eaten it."""
        if self._now <= 0:
            return self._now < -_TIME_OFF
        attackers = [opponent for opponent in turn.opponents if self.attackers[opponent.row]]
        soonest = min(self._away.to_home[attacker.cell] for attacker in attackers)
        return bool(soonest > _TIME_OFF + self._away.to_home[turn.me.cell])

    def _cost_as_keeper(self, turn: Turn, agent: Agent) -> float:
        """How badly the agent is placed to keep out the most pressing opponent."""
        to_home = self._away.to_home

        def urgency(opponent: Agent) -> float:
            return (0.2 + self.attackers[opponent.row] + opponent.carrying) / (3 + to_home[opponent.cell])

        delay = max(turn.gap(agent, max(turn.opponents, key=urgency)), agent.scared)
        raid_given_up = 3 * to_home[agent.cell] + 10 * agent.pacman
        return delay + raid_given_up - _HYSTERESIS * (agent.row == self._keeper)
