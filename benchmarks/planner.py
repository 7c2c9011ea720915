"""The planner's strength and cost, on one core.

python -m benchmarks.planner [reference] [families] [rings] [drone] [models] [sizes] [--games N] [--seed S]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from agents.chase.classic import CLASSICS
from agents.chase.planner import policy, preparation, problems
from agents.planning.point_based import solver
from benchmarks.planner_graphs import REFERENCE, families, roads
from benchmarks.timing import cpu_seconds, process_cost
from experiments.chase.entrants import PLANNER, Entrant
from experiments.chase.players import seat
from experiments.chase.scenario import Scenario
from experiments.chase.solving import optima
from experiments.cli.console import print_table
from experiments.runner.intervals import difference_interval, rate_interval
from model.chase.game import WIN
from model.chase.rules import SETTINGS
from model.support.arrays import Flags, Integers

CASES: dict[str, tuple[str, dict[str, Any]]] = {
    **{hidden: (hidden, {}) for hidden in SETTINGS},
    "flee": ("both", {"prey": "flee"}),
    "still": ("both", {"prey": "still"}),
    "resting": ("both", {"predator": "pursue+stay=0.2"}),
    "range 1": ("both", {"range": 1}),
}
_RING_COLUMNS = "graphs", "won, %", "rounds", "preparation, s", "games/s"
_ROUNDS = 1000  # off the rings: QMDP may circle for ever, which is slow to wait for


class Games(NamedTuple):
    won: Flags
    rounds: Integers
    preparing: float  # CPU seconds
    playing: float


def play(agent: str, hidden: str, scenario: Scenario, games: int, graph_index: int = 0) -> Games:
    graph = scenario.graph(graph_index)
    preparing, player = cpu_seconds(lambda: seat(Entrant(agent, hidden), scenario, graph, graph_index))
    return _play(partial(player.play_games, 0), games, preparing)


def play_qmdp(hidden: str, scenario: Scenario, games: int) -> Games:
    """QMDP averages the values with nothing hidden over its beliefs, and looks one survey ahead."""
    match = scenario.match(scenario.graph(0), 0, hidden)
    pomdp, animals = problems.joint_pomdp(match.arena)
    settings = solver.Settings(
        (), 1, 0, 0.0, candidates=scenario.nodes, negligible=1e-6, information_bonus=1e-6
    )
    preparing, values = cpu_seconds(lambda: solver.solve_qmdp(pomdp, settings, np.inf))
    return _play(
        partial(policy.play_games, preparation.new_planner(match.arena, values, animals), match, 0),
        games,
        preparing,
    )


def _play(play_games: Callable[[Integers], None], games: int, preparing: float) -> Games:
    results = np.zeros((games, 4), np.int64)
    playing, _ = cpu_seconds(lambda: play_games(results))
    return Games(results[:, 0] == WIN, results[:, 1], preparing, playing)


def best_classic(hidden: str, scenario: Scenario, games: int) -> Games:
    played = (play(agent, hidden, scenario, games) for agent in CLASSICS if CLASSICS[agent].hidden == hidden)
    return max(played, key=lambda games: games.won.sum())


def _on(graph: nx.Graph, **world: Any) -> Scenario:
    for _, _, attributes in graph.edges(data=True):
        attributes.clear()  # the karate club has weights
    return Scenario.of(graph=graph, rounds=_ROUNDS, **world)


def _percent(won: Flags) -> str:
    return f"{100 * won.mean():.1f}"


def reference(games: int = 10_000, seed: int = 0) -> None:
    def rows() -> Iterator[list[str]]:
        for name, (graph, best) in REFERENCE.items():
            scenario = _on(graph(), seed=seed)
            ours = play(PLANNER, "both", scenario, games)
            rivals = best_classic("both", scenario, games), play_qmdp("both", scenario, games // 5)
            rates = *(_percent(rival.won) for rival in rivals), str(best), _percent(ours.won)
            yield [name, *rates, f"{100 * optima(scenario, ['both'])[0]:.1f}", f"{ours.preparing:.1f}"]

    header = ["both hidden", "classic", "QMDP", "best known", "planner", "optimum", "preparation, s"]
    print_table(header, rows())


def on_families(games: int = 300, seed: int = 0) -> None:
    """Each cell has the planner's rate, and its lead over the better rival on the same games."""
    rows, behind, ahead, longest = [], 0, 0, 0.0
    for name, graph in families(seed).items():
        rows.append([f"{name}, {len(graph)}"])
        for hidden, world in CASES.values():
            scenario = _on(graph, seed=seed, **world)
            ours = play(PLANNER, hidden, scenario, games)
            rivals = best_classic(hidden, scenario, games).won, play_qmdp(hidden, scenario, games).won
            rival = max(rivals, key=np.sum)
            only = (np.array([np.sum(a > b)]) for a, b in ((ours.won, rival), (rival, ours.won)))
            low, high = difference_interval(next(only), next(only), np.array([games]))
            behind, ahead, longest = behind + (high < 0), ahead + (low > 0), max(longest, ours.preparing)
            lead = 100 * (ours.won.mean() - rival.mean())
            rows[-1].append(f"{_percent(ours.won)} ({lead:+.1f}){'!' * int(high < 0)}")
    print_table(["won, % (lead)", *CASES], rows)
    print(
        f"Beyond the 95% interval: {ahead} ahead, {behind} behind (!). Longest preparation: {longest:.1f} s."
    )


def _on_rings(
    name: str, graphs: int, games: int, agent: str = PLANNER, hidden: str = "both", **world: Any
) -> list[str]:
    scenario = Scenario.of(**world)
    played = [play(agent, hidden, scenario, games, index) for index in range(graphs)]
    won, rounds, preparing, playing = map(np.array, zip(*played, strict=True))
    low, high = rate_interval(won.sum(axis=1), np.full(graphs, games))
    rate = f"{100 * won.mean():.2f} ({100 * low:.2f} to {100 * high:.2f})"
    figures = f"{rounds.mean():.1f}", f"{preparing.mean():.2f}", f"{games / playing.mean():,.0f}"
    return [name, str(graphs), rate, *figures]


def rings(games: int = 1000, seed: int = 0) -> None:
    rows = [_on_rings(hidden, 100, games, hidden=hidden, seed=seed) for hidden in SETTINGS]
    rows.append(_on_rings("both, start hidden", 4, games, predator_start="hidden", seed=seed))
    print_table(["hidden", *_RING_COLUMNS], rows)


def drone(games: int = 1000, seed: int = 0) -> None:
    rows = [
        _on_rings(agent, graphs, games, agent, false_negative=0.1, seed=seed)
        for agent, graphs in ((PLANNER, 100), (f"{PLANNER}+budget=4", 12))
    ]
    print_table(["10% misses", *_RING_COLUMNS], rows)


def models(games: int = 500, seed: int = 0) -> None:
    """Wrong models, with and without a floor; and a prior, beside a planner that knows the truth."""
    rows = []
    for name, predator, assume in [
        ("distraction 0.4, assumed 0", "pursue", {"distraction": 0}),
        ("rests 20%, assumed never", "pursue+stay=0.2", {"stay": 0}),
    ]:
        for floor in (0, 0.05):
            world: Any = {"predator": predator, "assume": assume | {"floor": floor}, "seed": seed}
            rows.append(_on_rings(f"{name}, floor {floor}", 20, games, **world))
    for truth in (0.1, 0.4, 0.8):
        for name, prior in (("known", None), ("uniform", "distraction=0..1")):
            world = {"distraction": truth, "assume": prior, "seed": seed}
            rows.append(_on_rings(f"distraction {truth}, {name}", 8, games, **world))
    print_table(["both hidden", *_RING_COLUMNS], rows)


def sizes(games: int = 500, seed: int = 0) -> None:
    scenarios = {
        "complete, 120": Scenario.of(graph=nx.complete_graph(120), seed=seed),
        "grid, 400": Scenario.of(graph=nx.grid_2d_graph(20, 20), seed=seed),
        "roads, 500": Scenario.of(graph=roads(500, np.random.default_rng(seed)), seed=seed),
        "ring, 500": Scenario.of(nodes=500, seed=seed),
    }
    rows = []
    for name, scenario in scenarios.items():
        ours, classic = play(PLANNER, "both", scenario, games), best_classic("both", scenario, games)
        seconds = f"{ours.preparing:.1f}", f"{ours.playing:.1f}"
        rows.append([name, _percent(classic.won), _percent(ours.won), *seconds])
    print_table(["both hidden", "classic", "planner", "preparation, s", f"{games} games, s"], rows)
    run = "chase.run('planner', hidden='both', nodes=5000, graphs=1, games=10, workers=1).wins.item()"
    with tempfile.TemporaryDirectory() as folder:
        cost = process_cost(
            ["-c", f"from experiments import chase; print({run}, file=open('won', 'w'))"], folder
        )
        won = int(Path(folder, "won").read_text())
    print(f"A ring of 5,000 nodes: {won} of 10 games won, in {cost.cpu:.0f} s and {cost.mebibytes:,.0f} MiB")


def main() -> None:
    parts: dict[str, Callable[..., None]] = {
        "sizes": sizes,  # first, while this process is small
        "reference": reference,
        "families": on_families,
        "rings": rings,
        "drone": drone,
        "models": models,
    }
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--games", type=int)
    parser.add_argument("--seed", type=int)
    options = vars(parser.parse_args())
    for hidden in ("none", "both"):  # compiles, if nothing has yet
        play(PLANNER, hidden, _on(nx.path_graph(5)), 1)
    for name in options.pop("parts"):
        parts[name](**options)


if __name__ == "__main__":
    main()
