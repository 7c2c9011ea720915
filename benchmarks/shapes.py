"""Every feature that takes a graph, on five shapes of graph: warm, at its usual size and at ten times it.

python -m benchmarks.shapes [WORD ...]    only the cases whose names hold one of the words
"""

import shutil
import sys
import tempfile

from benchmarks.cases import EXAMPLES, Case, chosen, inference_script
from benchmarks.timing import process_cost
from experiments.cli.console import note, print_table

SHAPES = ("ring", "grid", "tree", "hubs", "roads")

# Roads are a grid with a third of its edges gone, and a bend in each that is left. Nodes count from 1.
_INPUTS = """
import sys
from math import isqrt
from random import Random
import networkx as nx
from experiments import tracking
from model.chase.ring import ring_with_chords

def grid(nodes):
    return nx.grid_2d_graph(isqrt(nodes), round(nodes / isqrt(nodes)))

def roads(nodes):
    streets = nx.convert_node_labels_to_integers(grid(nodes * 3 // 7))
    draws = Random(1)
    nx.set_edge_attributes(streets, {edge: draws.random() for edge in streets.edges}, "weight")
    needed = nx.minimum_spanning_tree(streets)
    kept = [edge for edge in streets.edges if needed.has_edge(*edge) or draws.random() < 1 / 3]
    return nx.Graph((end, edge) for edge in kept for end in edge)

MAKERS = {
    "ring": lambda nodes: ring_with_chords(nodes).to_networkx(),
    "grid": grid,
    "tree": lambda nodes: nx.random_labeled_tree(nodes, seed=1),
    "hubs": lambda nodes: nx.barabasi_albert_graph(nodes, 2, seed=1),
    "roads": roads,
}
for nodes in map(int, sys.argv[1:]):
    for shape, make in MAKERS.items():
        graph = nx.convert_node_labels_to_integers(make(nodes), 1)
        nx.write_edgelist(graph, f"{shape}{nodes}.txt", data=False)
        log = tracking.simulate(graph, 1000, observer=False, false_negative=0.1)
        log[["round", "survey", "found"]].to_csv(f"{shape}{nodes}.csv", index=False)
        walk = [1]
        for step in range(999):
            neighbours = list(graph[walk[-1]])
            walk.append(neighbours[step * step % 97 % len(neighbours)])
        log.assign(agent=walk, survey=walk, found="no")[["round", "agent", "survey", "found"]].to_csv(
            f"{shape}{nodes}-walk.csv", index=False
        )
"""
_GRAPH, _LOG = "'SHAPESIZE.txt'", "'SHAPESIZE.txt', 'SHAPESIZE.csv'"
_ONLINE = f"""
from inference import Tracker
tracker = Tracker({_GRAPH}, transition="flee", agent=1, range=1, false_negative=0.1)
for step in range(10_000):
    tracker.observe_survey(step % 40 + 1, False)
    tracker.predict(step % 30 + 1)
"""
_VECTOR = f"""
from experiments.chase import ChaseVectorEnv
envs = ChaseVectorEnv(32, graph={_GRAPH})
seen, _ = envs.reset(seed=0)
for _ in range(3000):
    seen, *_ = envs.step(seen["action_mask"].argmax(axis=1))
"""
_RUN = "chase run --graph SHAPESIZE.txt --workers 1"
_SEARCH = "search SHAPESIZE.txt --searchers 1,20,40 --rounds 30 --false-negative 0.2 --workers 1"


def _case(name: str, interface: str, nodes: int, text: str) -> Case:
    return Case(name, interface, nodes, "nodes", text)


CASES = [
    _case(
        "track, smoothed", "command", 1000, "track SHAPESIZE.txt SHAPESIZE.csv --false-negative 0.1 --smooth"
    ),
    _case(
        "track, fleeing",
        "command",
        1000,
        "track SHAPESIZE.txt SHAPESIZE-walk.csv --transition flee --range 2 --false-negative 0.1",
    ),
    _case(
        "track, picture",
        "command",
        1000,
        "track SHAPESIZE.txt SHAPESIZE.csv --false-negative 0.1 --plot a.png",
    ),
    _case("Tracker, fleeing", "Python", 1000, _ONLINE),
    _case("sample_paths", "Python", 1000, inference_script("sample_paths", _LOG, "1000")),
    _case("visit_probability", "Python", 1000, inference_script("visit_probability", _LOG, "[1, 2]")),
    _case("fit a transition", "Python", 100, inference_script("fit", _LOG, "'transition'")),
    _case("search", "command", 100, _SEARCH),
    _case("search, fleeing", "command", 100, f"{_SEARCH} --transition flee"),
    _case("search, replay", "command", 100, f"{_SEARCH} --out a.html --out a.png"),
    _case("chase run", "command", 100, f"{_RUN} --games 1000"),
    _case("chase run, fleeing", "command", 100, f"{_RUN} --games 1000 --agents 7,8 --prey flee --range 1"),
    _case(
        "chase run", "own agent", 100, f"{_RUN} --games 100 --agents cautious_agent.py:Cautious --hidden both"
    ),
    _case("chase planner", "command", 50, f"{_RUN} --games 100 --agents planner"),
    _case("chase solve", "command", 15, "chase solve --graph SHAPESIZE.txt"),
    _case("chase play", "command", 100, "chase play --graph SHAPESIZE.txt --agent 8 --out a.nc"),
    _case("chase play", "vector", 100, _VECTOR),
]


def measure(case: Case, folder: str) -> list[str]:
    shaped = [case._replace(text=case.text.replace("SHAPE", shape)) for shape in SHAPES]
    process_cost(shaped[0].arguments(case.usual), folder)  # compiles, if nothing has yet
    costs = [[process_cost(one.arguments(case.usual * scale), folder) for scale in (1, 10)] for one in shaped]
    times = (f"{usual.cpu:.1f} / {large.cpu:.1f}" for usual, large in costs)
    row = [case.name, case.interface, f"{case.usual:,}", *times]
    note(" | ".join(row))
    return [*row, f"{max(large.mebibytes for _, large in costs):,.0f}"]


def main(words: list[str]) -> None:
    cases = chosen(CASES, words)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        sizes = {str(case.usual * scale) for case in cases for scale in (1, 10)}
        process_cost(["-c", _INPUTS, *sizes], folder)
        start = process_cost(["-c", "import numba, xarray; xarray.DataArray([0])"], folder)
        rows = [measure(case, folder) for case in cases]
    title = f"CPU seconds at the usual size / at 10×. Start is numba and xarray alone: {start.cpu:.2f} s"
    print_table(["feature", "interface", "nodes", *SHAPES, "most MiB"], rows, title=title, text_columns=2)


if __name__ == "__main__":
    main(sys.argv[1:])
