"""Play at the doors, where a low-scoring game is decided: force a first dot through, then shut them."""

import numpy as np

from agents.capture.champion.options import Options
from agents.capture.champion.reachability import Reachability
from agents.capture.champion.turn import Turn
from model.random import Stream, below

_AT_THE_BORDER = 5  # steps from it
_FAR_ENOUGH = 16  # steps between two doors, beyond which a fork is no harder to hold


class Fork:
    """Two raiders come in by doors so far apart that one ghost cannot hold both."""

    def __init__(self, away: Reachability, home: Reachability, options: Options, stream: Stream) -> None:
        self._away, self._posts, self._options, self._stream = away, home.doors, options, stream
        self._spell, self._feint = 0, 0

    def post(self, turn: Turn) -> int | None:
        """The cell on our side of the mover's door."""
        dots = turn.dots(self._away)
        if len(self._posts) < 2 or not len(dots):
            return None
        if self._is_feinting(turn):
            return int(self._posts[self._feint])
        away, posts = self._away, self._posts
        doors = away.doors[away.distance[np.ix_(posts, away.doors)].argmin(axis=1)]
        to_dot = away.patrol[np.ix_(doors, dots)].min(axis=1)
        first, second = (to_dot + away.distance[it.cell, posts] for it in sorted([turn.me, turn.mate]))
        worth = 2.0 * np.minimum(away.patrol[np.ix_(doors, doors)], _FAR_ENOUGH) - first[:, None] - second
        np.fill_diagonal(worth, -np.inf)
        return int(posts[np.unravel_index(worth.argmax(), worth.shape)[turn.me.row]])

    def _is_feinting(self, turn: Turn) -> bool:
        """Two ghosts can hold a fork. So for two spells in three, draw both to one door, picked at random."""
        is_held = all(
            not it.pacman and self._away.to_home[it.cell] <= _AT_THE_BORDER for it in turn.opponents
        )
        if not (is_held and self._options.feint):
            return False
        if (spell := turn.moves_left // self._options.feint) != self._spell:
            self._spell, self._feint = spell, below(self._stream, len(self._posts))
        return spell % 3 != 0


def can_lock(turn: Turn, home: Reachability) -> bool:
    """We lead, and have a guard for each door: nobody gets in past a ghost that stands there, or out."""
    return turn.lead > 0 and 0 < len(home.doors) <= 2


def door_to_lock(turn: Turn, home: Reachability) -> int | None:
    """The mover's door, if the two of us can be in ours before either opponent, and stay unafraid."""
    ours = sorted([turn.me, turn.mate])
    if not can_lock(turn, home) or any(it.pacman or it.scared for it in ours):
        return None
    if turn.invaders and len(turn.capsules(home)):
        return None
    doors, cells = home.doors[[0, -1]], [it.cell for it in ours]
    doors = min(doors, doors[::-1], key=lambda order: sorted(home.patrol[cells, order], reverse=True))
    theirs = np.minimum(*(home.distance[it.cell, doors] for it in turn.opponents))
    return int(doors[turn.me.row]) if (home.patrol[cells, doors] <= theirs).all() else None
