"""The speed of the capture rules, of whole games and of each team, in CPU time.

    python -m benchmarks.capture [--berkeley FOLDER]

FOLDER holds the Berkeley contest engine (github.com/cshelton/pacman-ctf), which is no part of this project.
With it, both engines play on its default maze, and the ratios are printed.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from agents.capture.registry import TEAMS, find_team
from benchmarks.timing import cpu_seconds
from experiments import capture
from experiments.capture.game import Match, play_game
from experiments.cli.console import print_table
from model.capture.layouts import load_maze
from model.capture.maze import WALL, Board, Maze
from model.capture.referee import Referee
from model.capture.rules import step
from model.capture.seat import Seat
from model.capture.state import POSITION, copy_state, mover_of
from model.compiled import kernel
from model.support.arrays import Integers

# Prints seconds for a baseline game, and for a successor of the states of one.
_PEER = """
import contextlib, importlib.util, io, random, time, capture
random.seed(0)
with contextlib.redirect_stdout(io.StringIO()):
    options = capture.readCommand(["-q", "-n", "3"])
    began = time.process_time()
    games = capture.runGames(**options)
    a_game = (time.process_time() - began) / len(games)
state = capture.GameState()
state.initialize(games[0].state.data.layout, 4)
state.data.timeleft, turns = 1200, []
for agent, action in games[0].moveHistory:
    turns += [(state, agent, legal) for legal in state.getLegalActions(agent)]
    state = state.generateSuccessor(agent, action)
began = time.process_time()
for state, agent, action in turns * 10:
    state.generateSuccessor(agent, action)
print(a_game, (time.process_time() - began) / len(turns) / 10)
"""


@kernel
def _expand(board: Board, states: Integers, successors: Integers, repeats: int) -> int:
    """Copy and step each state, by each legal action."""
    count = 0
    for _ in range(repeats):
        for index in range(len(states)):
            state = states[index]
            agent = mover_of(state)
            for action in range(5):
                if board.next_cell[state[POSITION + agent], action] != WALL:
                    copy_state(state, successors[action])
                    step(board, successors[action], agent, action)
                    count += 1
    return count


def seconds_each(work: Callable[[], int]) -> float:
    """`work` returns how many things it did. Its first run, which may compile, is not timed."""
    work()
    seconds, count = cpu_seconds(work)
    return seconds / count


def successor_seconds(maze: Maze) -> float:
    baseline, states = find_team("baseline"), []
    play_game(Match(baseline, baseline, maze), lambda referee, *_: states.append(referee.state.copy()))
    table, board = np.array(states), maze.board("berkeley")
    return seconds_each(lambda: _expand(board, table, table[:5].copy(), 1000))


def game_seconds(red: str, maze: Maze) -> float:
    return seconds_each(lambda: len(capture.play(red, "baseline", maze, games=30, rules="berkeley").results))


def move_seconds(name: str, mazes: list[Maze]) -> float:
    """A team's set-up, tracking and choosing, against baseline."""
    spent, moves = 0.0, 0
    for index, maze in enumerate([mazes[0], *mazes]):
        own, team = cpu_seconds(partial(find_team(name).create, Seat(maze, 0)))
        rival, referee, turns = find_team("baseline").create(Seat(maze, 1)), Referee(maze), 0
        while not referee.over:
            seconds, action = cpu_seconds(
                partial((rival if referee.mover % 2 else team).act, referee.observation)
            )
            if referee.mover % 2 == 0:
                own, turns = own + seconds, turns + 1
            referee.play(action)
        if index:  # the first game compiles
            spent, moves = spent + own, moves + turns
    return spent / moves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--berkeley", type=Path, metavar="FOLDER")
    folder = parser.parse_args().berkeley
    maze = load_maze(folder / "layouts" / "defaultCapture.lay" if folder else "random:0")
    ours = game_seconds("baseline", maze), successor_seconds(maze)
    rows = [["ours", f"{ours[0] * 1e3:.1f}", f"{1 / ours[1]:,.0f}"]]
    if folder:
        output = subprocess.run([sys.executable, "-c", _PEER], cwd=folder, check=True, stdout=subprocess.PIPE)
        peer = [float(word) for word in output.stdout.split()]
        rows.append(["Berkeley", f"{peer[0] * 1e3:.1f}", f"{1 / peer[1]:,.0f}"])
        rows.append(["ratio", *(f"{theirs / mine:.0f}×" for theirs, mine in zip(peer, ours, strict=True))])
    print_table(("engine", "ms a baseline game", "successors a second"), rows)
    mazes = [load_maze(f"random:{seed}") for seed in range(10)]
    print_table(("team", "µs a move"), [(name, f"{move_seconds(name, mazes) * 1e6:.0f}") for name in TEAMS])


if __name__ == "__main__":
    main()
