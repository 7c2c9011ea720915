"""Defence: take the step after which the duels with both opponents stand best."""

import numpy as np

from agents.capture.champion.duel import Duel, new_curves, weigh_steps
from agents.capture.champion.options import Options
from agents.capture.champion.reachability import FAR, Reachability
from agents.capture.champion.turn import Turn
from agents.planning.game_tree import new_game_tree
from model.capture.state import ACTIONS

_IDLE = 0.2  # the weight of an opponent that seems to be a defender
_MARKED = 0.3  # and of one that the teammate is marking


class Guard:
    def __init__(self, home: Reachability, options: Options) -> None:
        self._home, self._options = home, options
        self._tree = new_game_tree(options.depth, len(ACTIONS))
        self._line = np.zeros((options.depth + 1, 2), np.int64)
        self._curves = new_curves(options)
        self._alone = np.full(len(home.abroad), FAR, np.int16)

    def action(self, turn: Turn, attackers: list[bool], helped: bool) -> int:
        """`attackers` says which opponents are, and `helped` whether the teammate is on guard too."""
        home, me, mate = self._home, turn.me, turn.mate
        dots, capsules = turn.dots(home), home.capsules[turn.capsules(home)]
        cover = np.maximum(home.patrol[mate.cell], mate.scared) if helped else self._alone
        weights, covers = [1.0 if attacks else _IDLE for attacks in attackers], [cover, cover]
        if helped and all(attackers):
            mine = _mark(turn)
            weights[1 - mine], covers[mine] = _MARKED, self._alone
        total, values = np.zeros((2, len(ACTIONS)))
        for opponent, weight, cover in zip(turn.opponents, weights, covers, strict=True):
            stakes = (dots, capsules, opponent.carrying, me.scared, cover)
            duel = Duel(home, self._options, *stakes, self._curves, self._line)
            depth = self._options.depth if opponent.seen else 1
            weigh_steps(duel, self._tree, me.cell, opponent.cell, depth, values)
            total += weight * values
        return int(total.argmax())


def _mark(turn: Turn) -> int:
    """The opponent that falls to the mover, when each guard takes one."""
    me, mate = turn.me, turn.mate
    own, other = turn.opponents[me.row], turn.opponents[mate.row]
    straight = turn.gap(me, own) ** 2 + turn.gap(mate, other) ** 2
    crossed = turn.gap(me, other) ** 2 + turn.gap(mate, own) ** 2
    return me.row if straight <= crossed else mate.row
