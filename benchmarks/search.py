"""The search planner beside plain versions of the standard methods, on one core.

    python -m benchmarks.search CASES YARDSTICK.py [NAME …] [--budget N]

CASES is a folder with cases.json and its graphs, some of which are other people's and so are not kept here.
The yardstick has `load`, `score`, `receding_horizon` and `branch_and_bound`, and the rules of Tag. It scores
every plan. The name `tag` plans all 29 starts of that benchmark.
"""

import argparse
import json
import resource
import time
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from sys import modules
from typing import Any

import networkx as nx
import numpy as np

from experiments import search


def import_yardstick(path: Path) -> Any:
    loader = SourceFileLoader(path.stem, str(path))
    module = modules[path.stem] = module_from_spec(spec_from_loader(path.stem, loader))  # type: ignore[arg-type]
    loader.exec_module(module)
    return module


def compare(name: str, case: dict[str, Any], folder: Path, yardstick: Any, budget: int | None) -> None:
    problem, graph = yardstick.load(case, folder), nx.read_edgelist(folder / case["graph"])
    began = time.process_time()
    plan = search.plan(
        graph,
        searchers=case["searchers"],
        rounds=case["rounds"],
        discount=case.get("discount", 1.0),
        transition=f"walk+stay={case['stay']}" if "stay" in case else "walk",
        start=case["prior"],
        false_negative=1 - case["detection"],
        budget=budget,
        workers=1,
    )
    seconds, bound = time.process_time() - began, plan.attrs["upper_bound"]
    value = yardstick.score(problem, [list(map(problem.nodes.index, route)) for route in plan.route.values])
    assert abs(value - plan.attrs["value"]) < 1e-9
    outcome = "proved" if plan.attrs["optimal"] else f"bound {bound:.4f}, gap {1 - value / bound:.1%}"
    print(
        f"{name}: {value:.6f} (best known {case['best']:.6f}), {outcome}, {seconds:.2f} s", end="", flush=True
    )
    print(f", peak so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB", end="")
    if case["proved"]:
        _, proved, taken = yardstick.branch_and_bound(problem)
        print(
            f"; branch and bound {'proved' if proved else 'stopped'} in {taken:.2f} s: {taken / seconds:.1f}×"
        )
    else:
        print(
            f"; {value / yardstick.score(problem, yardstick.receding_horizon(problem)):.2f}× receding horizon"
        )


def tag(yardstick: Any, budget: int | None) -> None:
    moves, matrices = yardstick.tag_moves(), [yardstick.tag_motion(robot) for robot in range(29)]
    graph = nx.empty_graph(29)
    graph.add_edges_from((near, far) for near, far in moves.edges if near != far)
    options = {"rounds": 80, "discount": 0.95, "moves": moves, "budget": budget, "workers": 1}
    began = time.process_time()
    plans = [
        search.plan(graph, searchers=[start], transition=lambda round, robot: matrices[robot], **options)
        for start in range(29)
    ]
    seconds = time.process_time() - began
    yardstick.tag_motion = matrices.__getitem__
    reward = np.mean([yardstick.tag_reward(plan.route.values[0].tolist()) for plan in plans])
    bound = 30 * np.mean([plan.attrs["upper_bound"] for plan in plans]) - 20
    print(f"tag: reward {reward:.4f}, bound {bound:.2f}, {seconds:.2f} s for all starts")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--budget", type=int)
    arguments = parser.parse_args()
    cases, yardstick = (
        json.loads((arguments.cases / "cases.json").read_text()),
        import_yardstick(arguments.yardstick),
    )
    for transition in "walk", "flee":  # so that importing and compiling are not timed
        search.plan(nx.cycle_graph(9), searchers=[0], rounds=9, transition=transition, false_negative=0.5)
    for name in arguments.names or [*cases, "tag"]:
        if name == "tag":
            tag(yardstick, arguments.budget)
        else:
            compare(name, cases[name], arguments.cases, yardstick, arguments.budget)


if __name__ == "__main__":
    main()
