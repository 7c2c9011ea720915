from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.planning.game_tree import (
    ADVERSARIAL,
    COOPERATIVE,
    NO_MOVE,
    SEMI,
    game_tree_search,
    new_game_tree,
)
from model.compiled import jitable, kernel

SIZE = 14


class Board(NamedTuple):
    """A token moves up a row of squares, so that many lines of play meet."""

    side: np.ndarray
    gains: np.ndarray  # (square, step, side)
    guess: np.ndarray
    square: np.ndarray  # by ply


@jitable
def mover(board, ply):
    return board.side[board.square[ply]]


@jitable
def moves(board, ply, out):
    count = min(3, SIZE - 1 - board.square[ply])
    for step in range(count):
        out[step] = step
    return count


@jitable
def play(board, ply, move):
    board.square[ply + 1] = board.square[ply] + move + 1
    return board.gains[board.square[ply], move, 0], board.gains[board.square[ply], move, 1]


@jitable
def evaluate(board, ply):
    return board.guess[board.square[ply], 0], board.guess[board.square[ply], 1]


@jitable
def stake(board, ply):
    return 2.0 * (SIZE - 1 - board.square[ply])


@jitable
def identify(board, ply):
    return board.square[ply]


bare_search = game_tree_search(mover, moves, play, evaluate)
search = game_tree_search(mover, moves, play, evaluate, stake=stake, identify=identify)


@kernel
def compiled_search(board, tree, mode, depth, max_expansions):
    return search(board, tree, mode, depth, max_expansions)


def random_board(seed):
    rng = np.random.default_rng(seed)
    guess = rng.integers(0, 2, (SIZE, 2))
    guess[-1] = 0
    return Board(rng.integers(0, 2, SIZE), rng.integers(0, 2, (SIZE, 3, 2)), guess, np.zeros(SIZE, int))


def recursion(board, mode, square, depth):
    if square == SIZE - 1 or depth == 0:
        return NO_MOVE, board.guess[square]
    side = board.side[square]

    def preference(option):
        own, other = option[1][side], option[1][1 - side]
        return {ADVERSARIAL: own - other, SEMI: (own, other), COOPERATIVE: own + other}[mode]

    options = [
        (step, board.gains[square, step] + recursion(board, mode, square + step + 1, depth - 1)[1])
        for step in range(min(3, SIZE - 1 - square))
    ]
    return max(options, key=preference)


@pytest.mark.parametrize("mode", [ADVERSARIAL, SEMI, COOPERATIVE])
@given(seed=st.integers(0, 10**6), depths=st.lists(st.integers(1, SIZE), min_size=1, max_size=3))
def test_pruning_and_the_table_change_neither_value_nor_move(mode, seed, depths):
    board, tree = random_board(seed), new_game_tree(SIZE, 3, table_bits=3)
    board.square[0] = 3
    for depth in depths:
        move, (a, b) = recursion(board, mode, 3, depth)
        expected = (move, *{ADVERSARIAL: (a - b, 0), SEMI: (a, b), COOPERATIVE: (a + b, 0)}[mode])
        choice = compiled_search(board, tree, mode, depth, 10**6)
        assert choice[:3] == expected
        assert choice.exact or depth < SIZE - 4
        if choice.exact:
            assert choice[:3] == compiled_search(board, new_game_tree(SIZE, 3), mode, SIZE, 10**6)[:3]


def test_alpha_beta_alone_runs_uncompiled_and_expands_less():
    board, tree = random_board(1), new_game_tree(SIZE, 3)
    move, (a, b) = recursion(board, ADVERSARIAL, 0, 6)
    pruned = bare_search(board, tree, ADVERSARIAL, 6, 10**6)
    assert pruned[:2] == (move, a - b) and not pruned.exact
    assert pruned.expansions < bare_search(board, tree, SEMI, 6, 10**6).expansions


def test_a_spent_budget_gives_no_move():
    choice = compiled_search(random_board(0), new_game_tree(SIZE, 3), SEMI, SIZE, 5)
    assert (choice.move, choice.exact, choice.expansions) == (NO_MOVE, False, 5)
