"""Filter, smoother and Viterbi against general libraries, and one step of the online filter.

    python -m benchmarks.inference        (pip install ".[peers]" first, or the missing peers are left out)

Our time runs from a networkx graph and a DataFrame to the xarray result. The peers' tables are ready-made.
"""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import scipy.sparse

from benchmarks.inference_peers import PEERS, is_dense
from experiments.cli.console import print_table
from experiments.tracking import simulate
from inference import Tracker, best_path, track, transition_matrix
from model.chase.ring import ring_with_chords

ROUNDS = 5000
DRONE: Any = {"false_negative": 0.1, "false_positive": 0.02}
DENSE_WORK = 50_000_000  # a dense peer gets only as many rounds as keep rounds × nodes² under this


def best_times(works: dict[str, Callable[[], Any]], repeats: int = 7) -> dict[str, float]:
    """Least CPU seconds. They take turns, so that a busy spell slows them all alike."""
    best = dict.fromkeys(works, np.inf)
    for _ in range(repeats):
        for name, work in works.items():
            began = time.process_time()
            work()
            best[name] = min(best[name], time.process_time() - began)
    return best


def compare(nodes: int, peers: list[str]) -> list[list[str]]:
    graph = ring_with_chords(nodes, seed=nodes).to_networkx()
    log = simulate(graph, ROUNDS, observer=False, **DRONE)[["round", "survey", "found"]].infer_objects()
    matrix, start = scipy.sparse.csr_matrix(transition_matrix(graph).values), np.full(nodes, 1 / nodes)
    on_node = log.survey.to_numpy()[:, None] == np.array(graph)
    yes = np.where(on_node, 1 - DRONE["false_negative"], DRONE["false_positive"])
    likelihoods = np.where((log.found == "yes").to_numpy()[:, None], yes, 1 - yes)
    ours = {
        "filter": lambda rows: track(graph, rows, **DRONE).belief.values,
        "smoother": lambda rows: track(graph, rows, smooth=True, **DRONE).belief.values,
        "viterbi": lambda rows: best_path(graph, rows, **DRONE).values - 1,
    }

    def score(path: Any) -> float:
        path = np.asarray(path)
        return np.log(matrix[path[:-1], path[1:]]).sum() + np.log(likelihoods[range(len(path)), path]).sum()

    table = []
    for task, run in ours.items():
        rounds = {
            peer: min(ROUNDS, DENSE_WORK // nodes**2) if is_dense(peer, task) else ROUNDS for peer in peers
        }
        works = {peer: PEERS[peer](matrix, start, likelihoods[: rounds[peer]])[task] for peer in peers}
        measure: Any = score if task == "viterbi" else np.asarray
        for peer, work in works.items():
            # dynamax rounds probabilities under 1e-8 to 0 as it smooths.
            tolerance = 1e-3 if peer == "dynamax" else 1e-9
            np.testing.assert_allclose(
                measure(work()), measure(run(log[: rounds[peer]])), rtol=0, atol=tolerance
            )
        times = best_times({"pursuit": lambda run=run: run(log), **works})
        mine, *theirs = (1e6 * seconds / rounds.get(name, ROUNDS) for name, seconds in times.items())
        table.append(
            [task, f"{nodes:,}", *(f"{step:,.2f}" for step in (mine, *theirs)), f"{min(theirs) / mine:.1f}×"]
        )
    return table


def online(target: str) -> list[str]:
    """Microseconds for a survey and a move, and for those with an entry between them."""
    tracker = Tracker(ring_with_chords(), agent=1, target=target, **DRONE)
    nodes = np.random.default_rng(0).integers(1, 51, (20_000, 2)).tolist()

    def play(entry: bool) -> None:
        for survey, agent in nodes:
            tracker.observe_survey(survey, False)
            if entry:
                tracker.observe_entry(agent)
            tracker.predict(agent)

    times = best_times({"without": lambda: play(False), "with": lambda: play(True)})
    return [target, *(f"{1e6 * seconds / len(nodes):.2f}" for seconds in times.values())]


def main() -> None:
    peers = [peer for peer in PEERS if find_spec(peer)]
    rows = [row for nodes in (50, 500, 2000) for row in compare(nodes, peers)]
    print_table(["task", "nodes", "pursuit", *peers, "lead"], rows, title="CPU microseconds a round")
    rows = [online("prey"), online("predator")]
    print_table(["target", "survey, predict", "survey, entry, predict"], rows, title="\nOnline, 50 nodes")


if __name__ == "__main__":
    main()
