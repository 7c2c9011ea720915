"""Game-tree search for two sides that may be rivals, partners or something between.

Rivals get minimax with alpha–beta pruning (Knuth and Moore, 1975), and the others max^n (Luckhardt and
Irani, 1986).

The game keeps its own positions, one for each ply, with the root at ply 0. It supplies `@jitable` functions:

    mover(game, ply) -> the side to move, 0 or 1
    moves(game, ply, out) -> count      fills `out` with integers, ties going to the first; 0 ends the game
    play(game, ply, move) -> (a, b)     makes position ply + 1, and returns what each side gains by the move
    evaluate(game, ply) -> (a, b)       what each can still expect, at the cut-off or the end

and optionally

    stake(game, ply) -> a bound on all that the two can still gain together, where no gain is negative
    identify(game, ply) -> a 64-bit hash of all that the position's future depends on

A search allocates nothing: it works in a `GameTree`, which can be used again and again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model.compiled import jitable
from model.support.arrays import Integers

# What each side maximises: its gain less the other's; its gain and then the other's; the sum of both.
ADVERSARIAL, SEMI, COOPERATIVE = 0, 1, 2
NO_MOVE = -1

Pair = tuple[float, float]

# `value` and `other` are the two sides' gains under SEMI. Otherwise `value` is their difference or sum.
_RESULT = [("key", "i8"), ("value", "f8"), ("other", "f8"), ("move", "i8"), ("height", "i4"), ("exact", "?")]
_ENTRY = np.dtype([*_RESULT, ("at_least", "?"), ("at_most", "?")], align=True)
_FRAME = np.dtype(
    _RESULT
    + [(name, "f8") for name in ("alpha", "beta", "stake", "gain", "other_gain")]
    + [(name, "i8") for name in ("side", "count", "tried")],
    align=True,
)


class GameTree(NamedTuple):
    frames: NDArray[Any]  # (max_depth + 1,) the line being searched
    moves: Integers  # (max_depth + 1, branching)
    table: NDArray[Any]  # positions already searched; it serves one game in one mode


class Choice(NamedTuple):
    move: int  # NO_MOVE if the game is over, or the budget ran out
    value: float  # for side 0: a − b if ADVERSARIAL, a + b if COOPERATIVE, a if SEMI
    other: float  # b if SEMI
    exact: bool  # no line that matters was cut off
    expansions: int


def new_game_tree(max_depth: int, branching: int, table_bits: int = 0) -> GameTree:
    """Room for a search. With `identify`, it remembers 2**table_bits positions, of 40 bytes each."""
    return GameTree(
        np.zeros(max_depth + 1, _FRAME),
        np.empty((max_depth + 1, branching), np.int64),
        np.zeros(1 << table_bits if table_bits else 0, _ENTRY),
    )


@jitable
def _unbounded(game: Any, ply: int) -> float:
    return np.inf


@jitable
def _anonymous(game: Any, ply: int) -> int:
    return 0


def game_tree_search(
    mover: Callable[[Any, int], int],
    moves: Callable[[Any, int, Integers], int],
    play: Callable[[Any, int, int], Pair],
    evaluate: Callable[[Any, int], Pair],
    *,
    stake: Callable[[Any, int], float] = _unbounded,
    identify: Callable[[Any, int], int] = _anonymous,
) -> Callable[[Any, GameTree, int, int, int], Choice]:
    """Make `search(game, tree, mode, depth, max_expansions)`. Depth counts single moves.

    Alpha-beta, the stake and the table change neither the value nor the move of a plain recursion.
    """

    @jitable
    def enter(game: Any, tree: GameTree, mode: int, ply: int, depth: int) -> bool:
        """Settle a position at once if that is possible. Returns whether its moves must be searched."""
        frame = tree.frames[ply]
        frame["move"] = NO_MOVE
        frame["count"] = 0
        frame["tried"] = 0
        frame["height"] = 0
        frame["key"] = identify(game, ply)
        frame["stake"] = np.inf
        frame["exact"] = True
        if ply > 0 and _recall(tree, frame, depth):
            return False
        frame["stake"] = stake(game, ply)
        if ply > 0 and _out_of_reach(frame):
            return False
        count = moves(game, ply, tree.moves[ply])
        if count == 0 or depth == 0:
            frame["value"], frame["other"] = _fold(mode, evaluate(game, ply))
            frame["exact"] = count == 0
            return False
        frame["side"] = mover(game, ply)
        frame["count"] = count
        _try_first(tree.moves[ply], count, frame["move"])
        return True

    @jitable
    def search(game: Any, tree: GameTree, mode: int, depth: int, max_expansions: int) -> Choice:
        depth = min(depth, len(tree.frames) - 1)
        root = tree.frames[0]
        root["alpha"], root["beta"] = -np.inf, np.inf
        ply = 0
        expansions = 0
        while True:
            expansions += int(enter(game, tree, mode, ply, depth - ply))
            if expansions > max_expansions:
                return Choice(NO_MOVE, 0.0, 0.0, False, max_expansions)
            while tree.frames[ply]["tried"] == tree.frames[ply]["count"]:
                _remember(tree, tree.frames[ply], depth - ply)
                if ply == 0:
                    return Choice(root["move"], root["value"], root["other"], root["exact"], expansions)
                ply -= 1
                _back_up(tree, mode, ply)
            frame = tree.frames[ply]
            gains = play(game, ply, tree.moves[ply, frame["tried"]])
            frame["gain"], frame["other_gain"] = _fold(mode, gains)
            ply += 1
            _narrow_window(mode, frame, tree.frames[ply])

    return search


@jitable
def _fold(mode: int, gains: Pair) -> Pair:
    a, b = float(gains[0]), float(gains[1])
    if mode == SEMI:
        return a, b
    return (a - b if mode == ADVERSARIAL else a + b), 0.0


@jitable
def _minimises(mode: int, frame: Any) -> bool:
    return mode == ADVERSARIAL and frame["side"] == 1


@jitable
def _preference(mode: int, frame: Any, value: float, other: float) -> Pair:
    """What the side to move maximises, and how it breaks ties."""
    if mode == SEMI and frame["side"] == 1:
        return other, value
    return (-value if _minimises(mode, frame) else value), other


@jitable
def _narrow_window(mode: int, frame: Any, child: Any) -> None:
    """Only values strictly between alpha and beta can matter. Under SEMI, any can."""
    alpha, beta = frame["alpha"], frame["beta"]
    if frame["tried"] and _minimises(mode, frame):
        beta = min(beta, frame["value"])
    elif frame["tried"] and mode != SEMI:
        alpha = max(alpha, frame["value"])
    child["alpha"], child["beta"] = alpha - frame["gain"], beta - frame["gain"]


@jitable
def _out_of_reach(frame: Any) -> bool:
    """Whether even the whole stake would leave the value outside the window. It then serves as the value."""
    hopeless = frame["stake"] <= frame["alpha"]
    frame["value"] = frame["stake"] if hopeless else -frame["stake"]
    frame["other"] = 0.0
    return hopeless or -frame["stake"] >= frame["beta"]


@jitable
def _back_up(tree: GameTree, mode: int, ply: int) -> None:
    """Weigh the move just searched against the best so far, and skip the rest if they cannot matter."""
    frame, child = tree.frames[ply], tree.frames[ply + 1]
    frame["exact"] &= child["exact"]
    frame["height"] = max(frame["height"], child["height"] + 1)
    value = frame["gain"] + child["value"]
    other = frame["other_gain"] + child["other"]
    offered = _preference(mode, frame, value, other)
    if frame["tried"] == 0 or offered > _preference(mode, frame, frame["value"], frame["other"]):
        frame["value"] = value
        frame["other"] = other
        frame["move"] = tree.moves[ply, frame["tried"]]
    enough = min(frame["stake"], -frame["alpha"] if _minimises(mode, frame) else frame["beta"])
    frame["tried"] = frame["count"] if offered[0] >= enough else frame["tried"] + 1


@jitable
def _try_first(moves: Integers, count: int, move: int) -> None:
    for index in range(1, count):
        if moves[index] == move:
            moves[0], moves[index] = move, moves[0]


@jitable
def _remember(tree: GameTree, frame: Any, depth: int) -> None:
    if len(tree.table) and frame["count"]:
        entry = tree.table[frame["key"] & (len(tree.table) - 1)]
        entry["key"] = frame["key"]
        entry["move"] = frame["move"]
        entry["exact"] = frame["exact"]
        entry["value"], entry["other"] = frame["value"], frame["other"]
        entry["height"] = frame["height"] if frame["exact"] else depth
        entry["at_least"], entry["at_most"] = frame["value"] > frame["alpha"], frame["value"] < frame["beta"]


@jitable
def _recall(tree: GameTree, frame: Any, depth: int) -> bool:
    """Whether the table settles this position. If not, it may still suggest a move."""
    if len(tree.table) == 0:
        return False
    entry = tree.table[frame["key"] & (len(tree.table) - 1)]
    if entry["key"] != frame["key"] or entry["height"] == 0:
        return False
    frame["move"] = entry["move"]
    same_horizon = entry["height"] == depth or (entry["exact"] and entry["height"] < depth)
    high_enough = entry["at_least"] or entry["value"] <= frame["alpha"]
    low_enough = entry["at_most"] or entry["value"] >= frame["beta"]
    if not (same_horizon and high_enough and low_enough):
        return False
    frame["value"], frame["other"] = entry["value"], entry["other"]
    frame["exact"] = entry["exact"]
    frame["height"] = entry["height"]
    return True
