"""The search planner on graphs without lengths, beside plain versions of the standard methods, on one core.

    python -m benchmarks.search [NAME …] [--budget N]

A case is named for its graph, and its searchers × rounds. A NAME picks the cases whose names begin with it.
"""

import argparse
from functools import partial
from random import Random

import networkx as nx
import numpy as np
import xarray as xr

from benchmarks.search_baseline import Case, branch_and_bound, chance_of_a_find, receding_horizon
from benchmarks.timing import cpu_seconds
from experiments import search
from model.support.arrays import Floats


def grid(side: int) -> nx.Graph:
    return nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))


def thinned_grid(side: int, share: float) -> nx.Graph:
    """A random spanning tree of a grid, with this share of the other edges."""
    graph = grid(side)
    random = Random(side)
    nx.set_edge_attributes(graph, {edge: random.random() for edge in graph.edges}, "order")
    tree = nx.minimum_spanning_tree(graph, "order")
    graph.remove_edges_from([edge for edge in graph.edges - tree.edges if random.random() > share])
    for *_, attributes in graph.edges(data=True):
        attributes.clear()
    return graph


def standard(searchers: int, rounds: int) -> Case:
    """The instance of Lau, Huang and Dissanayake (2008)."""
    return Case(grid(11), [1] * searchers, rounds, np.eye(121)[60], detection=0.6)


def scattered(graph: nx.Graph, searchers: int, rounds: int, radius: int) -> Case:
    """The searchers start in the middle, and the target near one of five random nodes."""
    prior = np.zeros(len(graph))
    for centre in Random(0).sample(range(len(graph)), 5):
        near = list(nx.single_source_shortest_path_length(graph, centre, radius))
        prior[near] += 0.2 / len(near)
    side = round(len(graph) ** 0.5)
    return Case(graph, [side // 2 * (side + 1)] * searchers, rounds, prior, detection=0.8)


def rooms(searchers: int, rounds: int) -> Case:
    return scattered(thinned_grid(8, 0.4), searchers, rounds, radius=0)


PROVABLE = {
    "grid-1x16": partial(standard, 1, 16),
    "grid-1x21": partial(standard, 1, 21),
    "grid-2x12": partial(standard, 2, 12),
    "rooms-2x10": partial(rooms, 2, 10),
    "rooms-3x7": partial(rooms, 3, 7),
}
HARD = {
    "grid-1x34": partial(standard, 1, 34),
    "grid-2x18": partial(standard, 2, 18),
    "rooms-5x10": partial(rooms, 5, 10),
    "roads1k-3x60": lambda: scattered(thinned_grid(32, 0.5), 3, 60, radius=4),
    "roads10k-5x120": lambda: scattered(thinned_grid(100, 0.5), 5, 120, radius=8),
}
FLEEING = {f"flee-{team}x{rounds}": (team, rounds) for team, rounds in [(1, 10), (1, 25), (2, 6), (2, 10)]}

TAG_CELLS = [(x, y) for y in range(5) for x in range(10) if y < 2 or 5 <= x <= 7]


def timed_plan(case: Case, budget: int | None) -> tuple[float, xr.Dataset]:
    seconds, plan = cpu_seconds(
        lambda: search.plan(
            case.graph,
            searchers=case.starts,
            rounds=case.rounds,
            transition=f"walk+stay={case.stay}",
            start=case.prior,
            false_negative=1 - case.detection,
            budget=budget,
            workers=1,
        )
    )
    assert abs(chance_of_a_find(case, plan.route.values) - plan.attrs["value"]) < 1e-9
    return seconds, plan


def outcome(seconds: float, plan: xr.Dataset) -> str:
    bound = "proved" if plan.attrs["optimal"] else f"bound {plan.attrs['upper_bound']:.3f}"
    return f"{plan.attrs['value']:.6f}, {bound}, {seconds:.2f} s"


def provable(name: str, budget: int | None) -> str:
    case = PROVABLE[name]()
    seconds, plan = timed_plan(case, budget)
    plain_seconds, optimum = cpu_seconds(partial(branch_and_bound, case))
    assert plan.attrs["value"] - 1e-9 < optimum < plan.attrs["upper_bound"] + 1e-9
    return f"{outcome(seconds, plan)}; depth first {plain_seconds:.2f} s, {plain_seconds / seconds:.1f}×"


def hard(name: str, budget: int | None) -> str:
    case = HARD[name]()
    seconds, plan = timed_plan(case, budget)
    return f"{outcome(seconds, plan)}; receding horizon {chance_of_a_find(case, receding_horizon(case)):.6f}"


def fleeing(name: str, budget: int | None) -> str:
    team, rounds = FLEEING[name]
    options = {"transition": "flee", "false_negative": 0.2, "budget": budget, "workers": 1}
    return outcome(
        *cpu_seconds(lambda: search.plan(grid(9), searchers=[40] * team, rounds=rounds, **options))
    )


def tag_step(cell: int, heading: tuple[int, int]) -> int:
    """A step into a wall stays."""
    x, y = TAG_CELLS[cell]
    there = x + heading[0], y + heading[1]
    return TAG_CELLS.index(there) if there in TAG_CELLS else cell


def tag_transition(robot: int) -> Floats:
    """The opponent stays one time in five. Otherwise it picks an axis, and a way along it that leads off."""
    matrix = np.eye(len(TAG_CELLS)) / 5
    for cell, place in enumerate(TAG_CELLS):
        for axis in 0, 1:
            ways = [way for way in (-1, 1) if way * (place[axis] - TAG_CELLS[robot][axis]) >= 0]
            for way in ways:
                matrix[cell, tag_step(cell, (0, way) if axis else (way, 0))] += 0.4 / len(ways)
    return matrix


def tag(name: str, budget: int | None) -> str:
    """The POMDP of Pineau, Gordon and Thrun (2003), from each of the robot's starts."""
    cells = range(len(TAG_CELLS))
    headings = (0, 1), (0, -1), (1, 0), (-1, 0)
    moves = nx.DiGraph((cell, tag_step(cell, heading)) for cell in cells for heading in headings)
    graph = nx.empty_graph(cells)
    graph.add_edges_from((near, far) for near, far in moves.edges if near != far)
    matrices = list(map(tag_transition, cells))
    options = {"rounds": 80, "discount": 0.95, "moves": moves, "budget": budget, "workers": 1}
    plan_from = partial(search.plan, graph, transition=lambda round, agent: matrices[agent], **options)
    seconds, plans = cpu_seconds(lambda: [plan_from(searchers=[start]) for start in cells])
    # A step costs 1 and the tag pays 10, which at this discount comes to 30 × value − 20.
    reward, bound = (
        30 * np.mean([plan.attrs[key] for plan in plans]) - 20 for key in ("value", "upper_bound")
    )
    return f"mean reward {reward:.3f}, bound {bound:.2f}, {seconds:.2f} s for all starts"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--budget", type=int)
    given = parser.parse_args()
    for transition in "walk", "flee":  # so that importing and compiling are not timed
        search.plan(nx.cycle_graph(9), searchers=[0], rounds=9, transition=transition, false_negative=0.5)
    branch_and_bound(standard(1, 2))
    for measure, names in (provable, PROVABLE), (hard, HARD), (fleeing, FLEEING), (tag, ["tag"]):
        for name in names:
            if name.startswith(tuple(given.names)):
                print(f"{name}: {measure(name, given.budget)}", flush=True)


if __name__ == "__main__":
    main()
