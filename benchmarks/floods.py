"""Evacuation with floods, once compiled, in CPU time.

python -m benchmarks.floods exact      `solve`, against value iteration over belief states
python -m benchmarks.floods planner    the planner, against astar, cautious and a clairvoyant
python -m benchmarks.floods large      the same at 1,000 vertices and 100 sites
python -m benchmarks.floods beliefs    all of a map's beliefs, by pgmpy
"""

import dataclasses
import json
import math
import resource
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import cpu_seconds
from experiments import evacuation
from experiments.cli.console import print_table
from experiments.evacuation import Scenario, read_scenario, run
from model.evacuation.generator import lay_roads, storm_over
from tests.agents.evacuation.flood_oracles import BeliefStates

CASES = Path(__file__).parent.parent / "tests" / "agents" / "evacuation" / "floods"
_PATIENCE = 60  # seconds, for the value iteration


def cases() -> Iterator[tuple[str, Scenario, float]]:
    for name, case in json.loads((CASES / "expected.json").read_text()).items():
        yield name, read_scenario(CASES / name), case["k"]


def fresh_map(seed: int, vertices: int = 100, sites: int = 12, uncertain: int = 50) -> tuple[Scenario, float]:
    """By the recipe of cases 13 and 14, with its K: points 4 apart, and 1.7 roads a vertex."""
    rng = np.random.default_rng([seed, vertices])
    ends, lengths = lay_roads(rng.random((vertices, 2)) * 4 * vertices**0.5, int(1.7 * vertices), rng)
    roads = {(a + 1, b + 1): weight for (a, b), weight in zip(ends.tolist(), lengths.tolist(), strict=True)}
    places = (rng.permutation(vertices - 1) + 2).tolist()
    people = dict(zip(places[:sites], rng.integers(1, 10, sites).tolist(), strict=True))
    order = rng.permutation(vertices - 1) + 1
    count = next(n for n in range(vertices) if np.isin(ends, order[:n]).any(axis=1).sum() >= uncertain)
    k = seed % 2 / 10
    deadline = round(rng.uniform(3, 4) * (1 + 5 * k) * (vertices * sites) ** 0.5)
    shelters = places[sites : sites + max(3, sites // 10)]
    floods = storm_over(order[:count] + 1, rng)
    return Scenario(range(1, vertices + 1), roads, people, shelters, deadline, floods=floods), k


def value_iteration(scenario: Scenario, k: float) -> float:
    """List every belief state that can be reached, and sweep them until no value changes. NaN if too slow."""
    until = time.process_time() + _PATIENCE
    problem = BeliefStates(scenario, k)
    first = problem.arrivals_at_start(1)
    actions = {}
    pending = [state for _, state in first]
    while pending and time.process_time() < until:
        if (state := pending.pop()) not in actions:
            actions[state] = problem.actions(state)
            pending += [after for _, outcomes in actions[state] for _, after in outcomes]
    values = dict.fromkeys(actions, 0.0)
    while time.process_time() < until:
        before = values.copy()
        for state, choices in actions.items():
            gains = (saved + sum(p * values[after] for p, after in outcomes) for saved, outcomes in choices)
            values[state] = max(gains, default=0.0)
        if values == before:
            return sum(p * values[state] for p, state in first)
    return math.nan


def exact() -> None:
    rows = []
    for name, scenario, k in list(cases())[:12]:
        solve = partial(evacuation.solve, scenario, k=k)
        ours, best = min((cpu_seconds(solve) for _ in range(3)), key=lambda timed: timed[0])
        theirs, value = cpu_seconds(partial(value_iteration, scenario, k))
        if not best.optimal or abs(value - best.expected_saved) > 1e-9:
            raise SystemExit(f"{name}: solve found {best}, and value iteration {value}")
        over = "over " * math.isnan(value)
        rows.append(
            [name, f"{1000 * ours:.1f}", f"{over}{1000 * theirs:,.1f}", f"{over}{theirs / ours:,.1f}"]
        )
    print_table(["case", "solve, ms", "value iteration, ms", "ratio"], rows)
    for vertices, sites, uncertain in ((20, 5, 25), (30, 8, 20)):
        maps = [fresh_map(seed, vertices, sites, uncertain) for seed in range(20)]
        timed = [cpu_seconds(partial(evacuation.solve, scenario, k=k)) for scenario, k in maps]
        print(
            f"{vertices} vertices, {sites} sites, {uncertain} uncertain roads: "
            f"{sum(best.optimal for _, best in timed)} of 20 proved, "
            f"in {max(seconds for seconds, _ in timed):.2f} s at most"
        )


def play(maps: dict[str, tuple[Scenario, float]], worlds: int) -> None:
    run(CASES / "13-large.txt", "planner")  # compile
    rows = []
    means = []
    for name, (scenario, k) in maps.items():
        timed = [cpu_seconds(partial(run, scenario, "planner", k=k, seed=seed)) for seed in range(worlds)]
        saved = np.array([[result.saved for _, result in timed]] * 4)
        for seed, (_, result) in enumerate(timed):
            saved[1:3, seed] = [run(scenario, agent, k=k, seed=seed).saved for agent in ("astar", "cautious")]
            blocked = result.to_dataset().truly_blocked.values
            roads = {
                road: w for (road, w), cut in zip(scenario.roads.items(), blocked, strict=True) if not cut
            }
            saved[3, seed] = run(dataclasses.replace(scenario, roads=roads, floods=None), k=k).saved
        lead = saved[0] - saved[1 + saved[1:3].mean(axis=1).argmax()]
        means.append(saved.mean(axis=1))
        seconds = [each for each, _ in timed]
        figures = [f"{mean:.1f}" for mean in means[-1]]
        figures.append(f"{lead.mean():.1f} ± {lead.std(ddof=1) / worlds**0.5:.1f}")
        rows.append([name, *figures, f"{np.mean(seconds):.2f}", f"{max(seconds):.2f}"])
    rows.append(["mean", *(f"{mean:.1f}" for mean in np.mean(means, axis=0)), "", "", ""])
    print_table(["map", "planner", "astar", "cautious", "clairvoyant", "lead", "s a run", "at most"], rows)


def planner() -> None:
    play({name: (scenario, k) for name, scenario, k in list(cases())[12:]}, 150)
    play({f"seed {seed}": fresh_map(seed) for seed in range(100, 120)}, 30)  # it was tuned on seeds under 100


def large() -> None:
    play({f"seed {seed}": fresh_map(seed, 1000, 100, 500) for seed in (100,)}, 3)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


def beliefs() -> None:
    scenario = read_scenario(CASES / "13-large.txt")
    evacuation.beliefs(scenario)  # import
    for count in (0, 5, 19):
        reports = {f"evacuees {vertex}": True for vertex in list(scenario.floods.flooding)[:count]}
        print(f"{count} reports: {cpu_seconds(partial(evacuation.beliefs, scenario, reports))[0]:.2f} s")


if __name__ == "__main__":
    {job.__name__: job for job in (exact, planner, large, beliefs)}[sys.argv[1]]()
