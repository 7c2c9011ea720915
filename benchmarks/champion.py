"""The champion against our other teams, what each of its ideas is worth, and its time a move.

python -m benchmarks.champion [--mazes 25] [--seed 0]
"""

import argparse
from functools import partial

import numpy as np
import xarray as xr

from agents.capture.registry import TEAMS, find_team
from benchmarks.small_mazes import small_maze
from benchmarks.timing import cpu_seconds
from experiments import capture
from experiments.cli.console import print_table
from model.capture.generator import random_maze
from model.capture.maze import Maze
from model.capture.referee import Referee
from model.capture.seat import Seat

SWITCHED_OFF = {
    "nothing": "+adapt=on",
    "the joint tour": "+trials=0",
    "roles by score and clock": "+adapt=off",
    "the long route, for 6 moves": "+horizon=6",
    "ghosts that give chase": "+chase=off",
    "the guard's search": "+depth=1",
    "the fork, and banking early": "+patience=1000",
    "locking the doors": "+lock=off",
}


def small_mazes(count: int, seed: int) -> list[Maze]:
    """Half have few doors, and half many. None of the first thousand, which the champion was tuned on."""
    first = 1000 + seed * count
    return [small_maze(number, wide_open=number % 2 == 1) for number in range(first, first + count)]


def series(team: str, opponent: str, layouts: int | list[Maze], seed: int) -> xr.Dataset:
    return capture.tournament([team, opponent], layouts, seed=seed, workers=1).sel(
        team=team, opponent=opponent
    )


def against(opponent: str, mazes: int, seed: int) -> list[str]:
    cells = []
    for layouts in (mazes, small_mazes(mazes, seed)):
        pair = series("champion", opponent, layouts, seed)
        cells.append(f"{pair.wins.item()}–{pair.ties.item()}–{pair.losses.item()}")
    return cells


def without(options: str, mazes: int, seed: int) -> list[str]:
    small = small_mazes(4 * mazes, seed)
    trials = ("mdp", mazes), ("hybrid", small), ("astar", small)
    return [f"{100 * series(f'champion{options}', *trial, seed).win_rate.item():.1f}" for trial in trials]


def move_seconds(seed: int) -> list[float]:
    """Of each of the champion's moves in a game against astar."""
    maze, seconds = random_maze(seed), []
    teams = [find_team(name).create(Seat(maze, side)) for side, name in enumerate(("champion", "astar"))]
    referee = Referee(maze, seed=seed)
    while not referee.over:
        side = referee.mover % 2
        spent, action = cpu_seconds(partial(teams[side].act, referee.observation))
        if side == 0:
            seconds.append(spent)
        referee.play(action)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mazes", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    size = vars(parser.parse_args())
    move_seconds(0)  # compiles, or loads the compiled code
    seconds = 1000 * np.concatenate([move_seconds(seed) for seed in range(20)])
    print(f"A move takes {seconds.mean():.2f} ms on average, and {seconds.max():.1f} ms at most")
    rows = [[opponent, *against(opponent, **size)] for opponent in TEAMS if opponent != "champion"]
    print_table(["opponent", "full size", "small"], rows, title="Games won–tied–lost")
    rows = [[idea, *without(options, **size)] for idea, options in SWITCHED_OFF.items()]
    print_table(
        ["switched off", "mdp, full size", "hybrid, small", "astar, small"], rows, title="\nGames won, %"
    )


if __name__ == "__main__":
    main()
