"""How the classic teams go wrong: python -m benchmarks.capture_habits [--opponent astar] [--mazes 50]"""

import argparse
from collections import Counter
from itertools import pairwise

import numpy as np

from agents.capture.classic.terrain import Terrain
from agents.capture.registry import find_team
from experiments.capture.game import Match, play_game
from experiments.cli.console import print_table
from model.capture.generator import random_maze
from model.capture.maze import Maze
from model.capture.state import CARRYING, DOT, ITEM, PACMAN, POSITION, RED, RETURNED
from model.support.arrays import Integers

TEAMS = ("nearest", "tour", "weighted", "goals", "astar", "qlearning", "mdp", "particle", "hybrid")

_SPELL, _RUT = 20, 4  # an agent is stuck when this many of its turns cover at most this many cells


def stuck_turns(cells: Integers, where: Integers) -> int:
    spells = [cells[end - _SPELL : end] for end in range(_SPELL, len(cells) + 1)]
    return sum(len(set(spell.tolist())) <= _RUT and bool(where[spell[-1]]) for spell in spells)


def habits(maze: Maze, states: Integers) -> Counter[str]:
    """Counts for red's attacker (agent 0) and defender (agent 2), from every state of a game."""
    terrain, distance, cells = Terrain(maze, RED), maze.graph.distances, states[:, POSITION]
    near_border = distance[terrain.entries].min(axis=0) <= 3
    deaths = np.flatnonzero((distance[cells[:-1], cells[1:]] > 1) & (states[:-1, PACMAN] > 0))
    bites = np.flatnonzero(np.diff(states[:, CARRYING]) > 0) + 1
    counts = Counter(
        turns=len(states[::4]),
        attacker_stuck=stuck_turns(cells[::4], near_border),
        defender_stuck=stuck_turns(states[::4, POSITION + 2], near_border),
        deaths=len(deaths),
        in_dead_ends=int(np.sum(terrain.dead_end[cells[deaths]] > 0)),
        delivered=int(states[-1, RETURNED]),
    )
    for last, bite in pairwise(bites):
        if states[bite, CARRYING] == states[last, CARRYING] + 1 and states[last:bite, PACMAN].all():
            food = (states[last, ITEM:] == DOT) & ~terrain.is_home
            counts["bites"] += 1
            counts["passed_by"] += int(distance[cells[last], cells[bite]] > distance[cells[last], food].min())
    return counts


def observe(team: str, opponent: str, seed: int) -> Counter[str]:
    maze, states = random_maze(seed), []
    match = Match(find_team(team), find_team(opponent), maze, seed)
    play_game(match, lambda referee, *_: states.append(referee.state.copy()))
    return habits(maze, np.array(states))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opponent", default="astar")
    parser.add_argument("--mazes", type=int, default=50)
    options, rows = parser.parse_args(), []
    shares = {
        "stuck at the border": ("attacker_stuck", "turns"),
        "deaths in dead ends": ("in_dead_ends", "deaths"),
        "passes the nearest dot": ("passed_by", "bites"),
        "defender stuck": ("defender_stuck", "turns"),
    }
    for team in TEAMS:
        total = sum((observe(team, options.opponent, seed) for seed in range(options.mazes)), Counter[str]())
        means = (f"{total[key] / options.mazes:.1f}" for key in ("delivered", "deaths"))
        rows.append(
            [team, *means, *(f"{total[part] / max(total[whole], 1):.0%}" for part, whole in shares.values())]
        )
    print_table(("team", "dots delivered", "deaths", *shares), rows)


if __name__ == "__main__":
    main()
