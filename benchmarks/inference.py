"""Filter, smoother and Viterbi against general libraries, and one step of the online filter.

    python -m benchmarks.inference        (pip install ".[peers]" first, or the missing peers are left out)

Our time runs from a networkx graph and a DataFrame to the xarray result. The peers' tables are ready-made.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from timeit import timeit
from typing import Any

import numpy as np
import scipy.sparse

from benchmarks.inference_peers import PEERS, is_dense
from experiments.cli.console import print_table
from experiments.tracking import simulate
from inference import Tracker, best_path, hmm_filter, track, transition_matrix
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


def on_arrays(states: int, steps: int) -> list[str]:
    """`hmm_filter` beside jitted dynamax, which gets whichever of a dense and a sparse matrix is quicker."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_filter as theirs
    from jax.experimental.sparse import BCOO

    dense = transition_matrix(ring_with_chords(states, seed=states)).values
    sparse = scipy.sparse.csr_matrix(dense)
    prior = np.full(states, 1 / states)
    logs = np.random.default_rng(0).normal(size=(steps, states))
    jitted = jax.jit(lambda *given: theirs(*given).filtered_probs)
    first, table = jax.numpy.asarray(prior), jax.numpy.asarray(logs)
    matrices = [BCOO.from_scipy_sparse(sparse), jax.numpy.asarray(dense)][: 1 + (states <= 500)]
    works = [lambda: hmm_filter(prior, sparse, logs).belief]
    works += [lambda matrix=matrix: jitted(first, matrix, table).block_until_ready() for matrix in matrices]  # type: ignore[misc]
    for work in works:
        np.testing.assert_allclose(work(), works[0](), atol=1e-6)  # dynamax raises tiny probabilities
    calls = 1 + 1_000_000 // logs.size  # the clock counts other threads' time only now and then
    times = best_times({str(index): partial(timeit, work, number=calls) for index, work in enumerate(works)})
    mine, *others = (1e6 * seconds / calls for seconds in times.values())
    return [f"{states:,}", f"{steps:,}", f"{mine:,.0f}", f"{min(others):,.0f}", f"{min(others) / mine:.1f}×"]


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
    if "dynamax" in peers:
        rows = [on_arrays(*size) for size in ((20, 300), (50, 300), (200, 1000), (2000, 1000))]
        print_table(["states", "steps", "hmm_filter", "dynamax", "lead"], rows, title="\nMicroseconds a call")
    rows = [online("prey"), online("predator")]
    print_table(["target", "survey, predict", "survey, entry, predict"], rows, title="\nOnline, 50 nodes")


if __name__ == "__main__":
    main()
