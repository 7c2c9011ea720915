"""The champion against other teams, and its time a move.

    python -m benchmarks.champion [OPPONENT …] [--team champion+trials=0] [--mazes 25] [--seed 0]

An opponent is any team, such as a contest's myTeam.py. Each maze is played in both colours.
"""

import argparse
from functools import partial

import numpy as np

from agents.capture.registry import find_team
from benchmarks.small_mazes import small_maze
from benchmarks.timing import cpu_seconds
from experiments import capture
from experiments.cli.console import print_table
from model.capture.generator import random_maze
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.seat import Seat


def small_mazes(count: int, seed: int) -> list[Maze]:
    """Half have few doors, and half many. None of the first thousand, which the champion was tuned on."""
    first = 1000 + seed * count
    return [small_maze(number, wide_open=number % 2 == 1) for number in range(first, first + count)]


def won_tied_lost(team: str, opponent: str, layouts: int | list[Maze], seed: int) -> str:
    results = capture.tournament([team, opponent], layouts, seed=seed, workers=1)
    pair = results.sel(team=team, opponent=opponent)
    return f"{pair.wins.item()}–{pair.ties.item()}–{pair.losses.item()}"


def move_seconds(team: str, seed: int) -> list[float]:
    """Of each of the team's moves in a game against astar."""
    maze = random_maze(seed)
    teams = [find_team(name).create(Seat(maze, side)) for side, name in enumerate((team, "astar"))]
    referee = Referee(maze, seed=seed)
    seconds = []
    while not referee.over:
        side = referee.mover % 2
        spent, action = cpu_seconds(partial(teams[side].act, referee.observation))
        if side == 0:
            seconds.append(spent)
        referee.play(action)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="*", default=["baseline", "astar", "mdp", "hybrid"])
    parser.add_argument("--team", default="champion")
    parser.add_argument("--mazes", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    move_seconds(given.team, 0)  # compiles, or loads the compiled code
    times = 1000 * np.concatenate([move_seconds(given.team, seed) for seed in range(10)])
    print(f"A move takes {times.mean():.2f} ms on average, and {times.max():.1f} ms at most")
    kinds = given.mazes, small_mazes(given.mazes, given.seed)
    rows = [
        [opponent, *(won_tied_lost(given.team, opponent, layouts, given.seed) for layouts in kinds)]
        for opponent in given.opponents
    ]
    print_table(["opponent", "full size", "small"], rows, title="Games won–tied–lost")


if __name__ == "__main__":
    main()
