import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.capture.generator import random_maze
from model.capture.layouts import FIXED_MAZES, load_maze, parse_layout
from model.errors import InputError

CLEAN = "%%%%%%%%\n%1 .o 2%\n%3%..%4%\n%%%%%%%%"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "\n",
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        f"\n  \n{CLEAN}\n\n\t\n",
        "  " + CLEAN.replace("\n", " \t\n  "),
        CLEAN.replace("2%", "2%%% cut off"),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "a.lay").write_bytes(text.encode())
    assert str(load_maze(tmp_path / "a.lay")) == CLEAN


def test_the_origin_is_bottom_left_and_unknown_symbols_are_floor():
    maze = parse_layout(CLEAN.replace(" ", "5"))
    assert maze.squares[list(maze.starts)].tolist() == [[1, 2], [6, 2], [1, 1], [6, 1]]
    assert maze.initial_state().tolist() == parse_layout(CLEAN).initial_state().tolist()
    assert maze.squares[maze.entries(0)].tolist() == [[3, 1], [3, 2]]
    assert maze.squares[maze.entries(1)].tolist() == [[4, 1], [4, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: the layout is empty"),
        ("\n" + CLEAN.replace("%4%", "%"), "line 4, column 7: the row has 6 squares; expected 8"),
        (CLEAN.replace("2%\n", "2%\n\n"), "line 3, column 1: the row has 0 squares"),
        (CLEAN.replace("2%", "2."), "line 2, column 8: expected a wall"),
        (CLEAN.replace("%3%..", "  %3%.1"), "line 3, column 7: a second start 1"),
        (CLEAN.replace("4", " "), "line 4, column 8: the layout ends with no start 4"),
        (CLEAN.replace("1 .o", "  .1"), "line 2, column 5: start 1 is red's; expected it in the left half"),
        ("%" * 129, "line 1, column 129: wider than the limit"),
        ("%%%\n" * 129, "line 129, column 1: taller than the limit"),
        ("%" * 102 + ("\n%" + " " * 100 + "%") * 70, "line 62, column 1: more than the limit of 6,000"),
    ],
)
def test_a_malformed_layout_names_its_line_and_column(text, message):
    with pytest.raises(InputError, match=re.escape(f"a.lay, {message}")):
        parse_layout(text, "a.lay")


@given(st.integers(0, len(CLEAN)), st.integers(0, 3), st.text("%.o1234 \nx", max_size=3))
def test_any_edit_gives_a_maze_or_an_error_with_a_place(at, removed, added):
    try:
        maze = parse_layout(CLEAN[:at] + added + CLEAN[at + removed :])
    except InputError as error:
        assert re.match(r"layout, line \d+, column \d+: ", str(error))
    else:
        assert len(set(maze.starts)) == 4


@pytest.mark.parametrize("name", ["random:", "random:-1", "random:x", "nowhere.lay"])
def test_an_unknown_layout_lists_what_would_do(name):
    with pytest.raises(InputError, match="random:SEED"):
        load_maze(name)


@given(st.sampled_from(FIXED_MAZES) | st.integers(0, 10**18 - 1).map("random:{}".format))
def test_our_mazes_are_fair_and_connected(name):
    maze = load_maze(name)
    assert str(maze)[::-1].translate(str.maketrans("1234", "2143")) == str(maze)
    maze.graph.require_connected()
    assert len(maze.entries(0)) >= 3
    assert "o" in str(maze)
    assert "." in {maze.rows[-1 - y][x] for x, y in maze.squares[maze.graph.degrees == 1]}
    assert str(pickle.loads(pickle.dumps(maze))) == str(maze)


def test_a_seed_names_one_maze_for_good():
    assert random_maze(0).rows[3] == "%    .     .%       . %. .   % %"
    assert len({str(random_maze(seed)) for seed in range(20)}) == 20


def test_a_row_that_is_cut_gets_a_notice():
    with pytest.warns(UserWarning, match="longer than the first row"):
        parse_layout(CLEAN.replace("2%", "2%%% cut off"))
