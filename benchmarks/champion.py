"""The champion against our other teams, what each of its ideas is worth, and its time a move.

python -m benchmarks.champion [--mazes 100] [--seed 0]
"""

import argparse
from functools import partial

import numpy as np

from agents.capture.registry import TEAMS, find_team
from benchmarks.timing import cpu_seconds
from experiments import capture
from experiments.cli.console import print_table
from model.capture.generator import random_maze
from model.capture.referee import Referee
from model.capture.seat import Seat

STRONGEST = ("astar", "mdp", "hybrid", "champion")
SWITCHED_OFF = {
    "nothing": "+adapt=on",
    "the exact tracker, for 300 particles": "+tracker=particle",
    "ghosts that give chase": "+chase=off",
    "the long route, for 6 moves": "+horizon=6",
    "the joint tour": "+trials=0",
    "the guard's search": "+depth=1",
    "roles by score and clock": "+adapt=off",
}


def against_each_team(mazes: int, seed: int) -> list[list[str]]:
    rows = []
    for opponent in TEAMS:
        if opponent != "champion":
            results = capture.tournament(["champion", opponent], mazes, seed=seed)
            pair = results.sel(team="champion", opponent=opponent)
            low, high = 100 * pair.interval.to_numpy()
            won = f"{100 * pair.win_rate.item():.1f} ({low:.1f}–{high:.1f})"
            rows.append([opponent, won, str(pair.ties.item()), f"{pair.mean_score.item():+.1f}"])
    return rows


def without(options: str, mazes: int, seed: int) -> list[str]:
    name, cells = f"champion{options}", []
    for opponent in STRONGEST:
        pair = capture.tournament([name, opponent], mazes, seed=seed).sel(team=name, opponent=opponent)
        cells.append(f"{100 * pair.win_rate.item():.1f}")
    return cells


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
    parser.add_argument("--mazes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    size = vars(parser.parse_args())
    move_seconds(0)  # compiles, or loads the compiled code
    seconds = 1000 * np.concatenate([move_seconds(seed) for seed in range(20)])
    print(f"A move takes {seconds.mean():.2f} ms on average, and {seconds.max():.1f} ms at most")
    print_table(["opponent", "won, % (95% interval)", "ties", "mean score"], against_each_team(**size))
    rows = [[idea, *without(options, **size)] for idea, options in SWITCHED_OFF.items()]
    print_table(["switched off", *STRONGEST], rows, title="\nGames won, %")


if __name__ == "__main__":
    main()
