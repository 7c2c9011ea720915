"""The chase on one core, in CPU time: the classic agents beside plain NumPy, and a user's agent.

python -m benchmarks.chase
"""

from collections import deque
from collections.abc import Hashable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.random import Generator

from agents.chase.custom import View, World
from benchmarks.chase_baseline import NumpyChase
from benchmarks.timing import cpu_seconds
from experiments import chase
from experiments.chase.scenario import Scenario
from experiments.cli.console import print_table
from model import Model
from model.core.matrices import as_matrix

GRAPHS = 10


class Hunter:
    """A typical agent in plain Python."""

    def __init__(self, world: World, rng: Generator) -> None:
        self.distance = world.distance

    def survey(self, view: View) -> Hashable:
        return view.predator.likeliest()

    def move(self, view: View) -> Hashable:
        prey, predator, distance = view.prey.likeliest(), view.predator.likeliest(), self.distance
        return min(view.neighbours, key=lambda node: distance(node, prey) - 2 * distance(node, predator))


def classic_row(number: int) -> list[str]:
    ours, results = cpu_seconds(lambda: chase.run(number, graphs=GRAPHS, games=10_000, workers=1))
    tables = [NumpyChase(Scenario().graph(index), number) for index in range(GRAPHS)]
    theirs, wins = cpu_seconds(lambda: [table.play() for table in tables for _ in range(100)])
    ours, theirs = GRAPHS * 10_000 / ours, len(wins) / theirs
    rates = f"{results.win_rate.item():.0%}", f"{sum(wins) / len(wins):.0%}"
    return [str(number), f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:,.0f}×", *rates]


def own_motion_ratio() -> float:
    """Agent 8's speed with the default animals given as a matrix and a function, over its usual speed."""
    graph = Scenario().graph(0)
    walk, pursue = (Model(graph, transition=name).chain for name in ("walk", "pursue"))
    own: Any = {
        "prey": as_matrix(walk.matrix()),
        "predator": lambda node: as_matrix(pursue.matrix(graph.position[node])),
    }
    play = partial(chase.run, 8, graph=graph, games=50_000, workers=1)
    play(**own, games=1)
    return cpu_seconds(play)[0] / cpu_seconds(partial(play, **own))[0]


def vector_speed(mode: str, **options: Any) -> float:
    """Steps a second in 32 environments, with random actions."""
    envs = gymnasium.make_vec("experiments.chase.environment:pursuit/Chase-v0", 32, mode, **options)
    actions = np.random.default_rng(0).integers(50, size=(2000, 32))
    envs.reset(seed=0)
    return actions.size / cpu_seconds(lambda: deque(map(envs.step, actions), 0))[0]


def main() -> None:
    chase.run([1, Hunter], graphs=2, games=1, workers=1)  # compiles, if nothing has yet
    chase.solve(nodes=5)
    header = ["agent", "games/s", "NumPy games/s", "ratio", "won", "NumPy won"]
    print_table(header, [classic_row(number) for number in range(1, 9)])

    seconds, _ = cpu_seconds(lambda: [chase.solve(graph_index=index) for index in range(GRAPHS)])
    print(f"\nsolve: {seconds / GRAPHS:.3f} s a graph")
    print(f"a user's own motions: {own_motion_ratio():.0%} of the speed of named ones")
    native, wrapped = vector_speed("vector_entry_point"), vector_speed("sync")
    drawn = vector_speed("vector_entry_point", graphs=100)
    print(f"vector environment: {native:,.0f} steps/s; on 100 graphs {drawn:,.0f}; 32 wrapped {wrapped:,.0f}")
    seconds, results = cpu_seconds(lambda: chase.run(Hunter, hidden="both", graphs=GRAPHS, workers=1))
    print(
        f"an agent in plain Python, both hidden: {results.total_rounds.sum().item() / seconds:,.0f} rounds/s"
    )


if __name__ == "__main__":
    main()
