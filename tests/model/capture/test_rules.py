import numpy as np
import pytest
from hypothesis import given

from model.capture.layouts import parse_layout
from model.capture.referee import IllegalMove, Referee
from model.capture.rules import ATE_CAPSULE, ATE_DOT, BANKED, DIED, DUMPED, KILLED, step
from model.capture.state import (
    CAPSULE,
    CARRYING,
    DOT,
    DOTS,
    EAST,
    EMPTY,
    HIDDEN,
    ITEM,
    NORTH,
    OVER,
    PACMAN,
    POSITION,
    RETURNED,
    SCARED,
    SCORE,
    STOP,
    WEST,
)
from tests.model.capture.games import games, roam

HALL = """
%%%%%%%%%%%%
%1   .o   2%
%3        4%
%%%%%%%%%%%%
"""


def place(maze, squares):
    state = maze.initial_state()
    for agent, (x, y) in squares.items():
        state[POSITION + agent] = maze.cell_at[x, y]
        state[PACMAN + agent] = (2 * x >= maze.width) != agent % 2
    return state


@pytest.mark.parametrize(("dots", "needed"), [(72, 34), (73, 35), (74, 35)])
def test_half_the_dots_is_not_rounded_down(dots, needed):
    maze = parse_layout("\n".join(["%" * 82, "%13" + ("." * dots).ljust(76) + "24%", "%" * 82]))
    for carried in (needed - 1, needed):
        state = place(maze, {0: (41, 1)})
        state[CARRYING], state[RETURNED + 2] = carried - 5, 5
        assert step(maze.board(), state, 0, WEST) == BANKED
        assert (state[SCORE], state[OVER]) == (carried - 5, carried == needed)


@pytest.mark.parametrize(("rules", "events"), [("fixed", BANKED), ("berkeley", BANKED | ATE_DOT)])
def test_quirk_a_lets_a_banking_ghost_eat(rules, events):
    maze = parse_layout(HALL)
    state = place(maze, {0: (6, 2), 3: (2, 1)})
    state[CARRYING] = 1
    assert step(maze.board(rules), state, 0, WEST) == events


@pytest.mark.parametrize(("rules", "events", "timer"), [("fixed", ATE_CAPSULE, 40), ("berkeley", 0, 0)])
def test_quirk_b_gives_red_the_capsule_in_blues_first_column(rules, events, timer):
    maze = parse_layout(HALL)
    state = place(maze, {0: (5, 2)})
    assert step(maze.board(rules), state, 0, EAST) == events
    assert state[SCARED : SCARED + 4].tolist() == [0, timer, 0, timer]


@pytest.mark.parametrize(
    ("timers", "events", "at_start"),
    [((5, 5), KILLED, [1, 3]), ((5, 0), KILLED | DIED, [0, 1]), ((0, 5), DIED, [0])],
)
def test_a_pacman_meets_two_ghosts_in_index_order(timers, events, at_start):
    maze = parse_layout(HALL)
    state = place(maze, {0: (7, 1), 1: (8, 1), 3: (8, 1)})
    state[SCARED + 1], state[SCARED + 3] = timers
    assert step(maze.board(), state, 0, EAST) == events
    assert [agent for agent in (0, 1, 3) if state[POSITION + agent] == maze.starts[agent]] == at_start


def test_dots_that_find_no_room_are_lost():
    maze = parse_layout(HALL)
    state = place(maze, {0: (7, 1), 1: (8, 1)})
    state[CARRYING] = 50
    assert step(maze.board(), state, 0, EAST) == DIED | DUMPED
    # Blue's ten squares, less the capsule, the death square and agent 3's.
    assert (state[CARRYING], state[DOTS + 1]) == (0, 7)


def test_hidden_agents_do_not_collide():
    maze = parse_layout(HALL)
    state = place(maze, {0: (9, 2)})
    state[POSITION + 1] = HIDDEN
    assert step(maze.board(), state, 0, EAST) == 0


@pytest.mark.parametrize("action", [NORTH, -1, 5])
def test_an_illegal_move_changes_nothing(action):
    referee = Referee(parse_layout("%%%%%%\n%1324%\n%%%%%%"))
    before = referee.state.copy()
    with pytest.raises(IllegalMove):
        referee.play(action)
    assert np.array_equal(referee.state, before)


def test_a_fair_coin_picks_who_begins_and_the_limit_counts_all_moves():
    maze = parse_layout(HALL)
    assert 170 < sum(Referee(maze, seed=seed).mover for seed in range(400)) < 230
    referee = Referee(maze, moves=3)
    for ended in (False, False, True):
        referee.play(STOP)
        assert referee.over == ended


@given(games())
def test_dots_are_conserved_unless_a_side_is_full(game):
    maze, rules, seed = game
    halves = slice(maze.red_cells), slice(maze.red_cells, None)
    total = str(maze).count(".")
    for referee, _ in roam(maze, rules, seed):
        state, items = referee.state, referee.state[ITEM:]
        assert state[DOTS : DOTS + 2].tolist() == [np.sum(items[half] == DOT) for half in halves]
        assert state[SCORE] == state[RETURNED : RETURNED + 4] @ [1, -1, 1, -1]
        assert np.sum(items == CAPSULE) <= str(maze).count("o")
        counted = np.sum(items == DOT) + state[CARRYING : RETURNED + 4].sum()
        if counted < total:  # only agents' squares were left, at most four of them
            assert min(np.sum(items[half] == EMPTY) for half in halves) <= 4
            total = counted
        assert counted == total
