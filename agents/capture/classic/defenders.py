"""The defenders."""

import numpy as np

from agents.capture.baseline import reflex
from agents.capture.classic.roles import Pair, Role
from agents.capture.classic.routes import NO_PATH
from agents.capture.classic.situation import Opponent, Situation
from model.capture.maze import WALL
from model.capture.state import ITEM, PACMAN

_SAFE_GAP = 2  # steps that a scared defender keeps from an invader
_APPROACHING = 12  # expected steps from an entry


class _Defender(Role):
    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        self._abroad = np.where(team.terrain.is_home, 0, np.inf)

    def walk(self, now: Situation, cell: int) -> int:
        """Toward a cell, without leaving its own side."""
        return self.router.toward(now.cell, np.array([cell]), self._abroad)

    def confront(self, now: Situation, invader: Opponent) -> int:
        """Chase the invader or, when scared, follow it at a safe distance."""
        if not now.is_scared or invader.steps > _SAFE_GAP + 1:
            return self.walk(now, invader.cell)
        gap = now.distance[invader.cell]
        cells = self.board.next_cell[now.cell].tolist()
        gaps = {action: gap[cell] for action, cell in enumerate(cells) if cell != WALL}
        return min(gaps, key=lambda action: (gaps[action] < _SAFE_GAP, abs(gaps[action] - _SAFE_GAP)))


class PatrolTree(_Defender):
    """Patrols between a top and a bottom point. After a chase it returns to the centre."""

    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        entries = team.terrain.entries.tolist()
        self._bottom = entries[0]
        self._centre = entries[len(entries) // 2]
        self._top = entries[-1]
        self._post = self._centre

    def choose(self, now: Situation) -> int:
        if invaders := now.invaders:
            self._post = self._centre
            action = self.confront(now, invaders[0])
        else:
            if now.cell == self._post:
                self._post = self._bottom if self._post == self._top else self._top
            action = self.walk(now, self._post)
        return self.go(now, np.array([self._post])) if action == NO_PATH else action


class Entries(_Defender):
    """Guards the entries to its side, by what the tracker believes."""

    def __init__(self, team: Pair) -> None:
        super().__init__(team)
        self._entries = team.terrain.entries
        self._to_entries = team.board.distance[self._entries].T.astype(float)
        self._next_entry = len(self._entries) // 2
        initial = team.seat.maze.initial_state()
        self._items = initial[ITEM:] * team.terrain.is_home
        self._vanished = WALL
        self._trial = initial.copy()
        reflex(self.board, initial, False, self._trial, self.stream)  # compile it before any clock runs

    def choose(self, now: Situation) -> int:
        self._notice_losses(now)
        invaders = now.invaders
        action = self.confront(now, invaders[0]) if invaders else self.walk(now, self._post(now))
        if action == NO_PATH:
            return reflex(self.board, now.observation, False, self._trial, self.stream)
        return action

    def _notice_losses(self, now: Situation) -> None:
        items = now.observation[ITEM:] * now.terrain.is_home
        lost = (items < self._items).nonzero()[0]
        self._items = items
        if lost.size:
            self._vanished = int(lost[0])
        elif self._vanished == now.cell:
            self._vanished = WALL

    def _post(self, now: Situation) -> int:
        if unseen := [opponent // 2 for opponent in now.opponents if now.head[PACMAN + opponent]]:
            return self._vanished if self._vanished != WALL else int(now.belief[unseen[0]].argmax())
        self._vanished = WALL
        expected_steps = now.belief @ self._to_entries
        if expected_steps.min() <= _APPROACHING:
            self._next_entry = int(expected_steps.argmin()) % len(self._entries)
        elif now.cell == self._entries[self._next_entry]:
            self._next_entry = (self._next_entry + 1) % len(self._entries)
        return int(self._entries[self._next_entry])
