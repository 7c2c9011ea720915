"""astar against OR-Tools CP-SAT, on one core each, on the stored cases with K = 0 and on generated ones.

    python -m benchmarks.evacuation        (needs the `peers` extra)

Both start from a scenario in memory, find the shortest paths, and prove the most people and then the
earliest last delivery. The cases with K > 0, which CP-SAT's model does not cover, are timed for astar alone.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from ortools.sat.python import cp_model
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.timing import cpu_seconds
from experiments.cli.console import print_table
from experiments.evacuation import Scenario, generate, read_scenario, run

SOLVED = Path(__file__).parent.parent / "tests" / "agents" / "evacuation" / "solved"
Outcome = tuple[int, float]


def cp_sat(scenario: Scenario, start: int) -> Outcome:
    """A circuit with optional sites. The arc back to the start stands for the drive to shelter."""
    places, size = [start, *(site for site in scenario.people if site != start)], scenario.vertices.stop
    roads = coo_array((list(scenario.roads.values()), np.array(list(scenario.roads)).T), shape=(size, size))
    distance = dijkstra(roads.tocsr(), directed=False, indices=places)
    cost = distance[:, places]
    cost[:, 0] = distance[:, list(scenario.shelters)].min(axis=1)
    model = cp_model.CpModel()
    arcs = {pair: model.new_bool_var("") for pair in np.ndindex(cost.shape) if pair != (0, 0)}
    model.add_circuit([(a, b, used) for (a, b), used in arcs.items()])
    duration = sum(int(cost[a, b]) * used for (a, b), used in arcs.items() if a != b)
    saved = sum(scenario.people[places[a]] * (1 - arcs[a, a]) for a in range(1, len(places)))
    deadline = int(scenario.deadline or 0)
    model.add(duration <= deadline)
    model.maximize(saved * (deadline + 1) - duration)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    if solver.solve(model) != cp_model.OPTIMAL:
        raise SystemExit("CP-SAT proved nothing")
    return solver.value(saved) + scenario.people.get(start, 0), solver.value(duration)


def astar(scenario: Scenario, start: int, k: float) -> Outcome:
    result = run(scenario, ("astar", start), k=k)
    if not result.agents[0].optimal:
        raise SystemExit("astar proved nothing")
    return result.saved, result.time


def best_of_two(solve: Callable[..., Outcome], *arguments: object) -> tuple[Outcome, float]:
    seconds, outcome = min(cpu_seconds(lambda: solve(*arguments)) for _ in range(2))
    return outcome, seconds


def cases() -> Iterator[tuple[str, Scenario, int, float]]:
    for name, case in json.loads((SOLVED / "expected.json").read_text()).items():
        yield name, read_scenario(SOLVED / name), case["start"], case["k"]
    for sites in (10, 15, 20):
        yield f"generated, {sites} sites", generate(10 * sites, sites, 3), 1, 0


def main() -> None:
    rows = []
    for name, scenario, start, k in cases():
        outcome, ours = best_of_two(astar, scenario, start, k)
        row = [name, f"{1000 * ours:.1f}", "", ""]
        if k == 0:
            expected, theirs = best_of_two(cp_sat, scenario, start)
            if outcome != expected:
                raise SystemExit(f"{name}: astar found {outcome}, and CP-SAT {expected}")
            row[2:] = f"{1000 * theirs:.1f}", f"{theirs / ours:.1f}"
        rows.append(row)
    print_table(["case", "astar, ms", "CP-SAT, ms", "ratio"], rows)


if __name__ == "__main__":
    main()
