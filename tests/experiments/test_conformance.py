"""Every world keeps the same promises about seeds, workers, saving and showing. A new world adds its rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest

from experiments import capture, chase, evacuation, search, tracking
from experiments.replay import show
from inference import track
from model.io.datasets import load_dataset

GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4))
VALLEY = Path(__file__).parents[2] / "examples/evacuation/valley.txt"


class Job(NamedTuple):
    call: Callable  # of `seed`, `workers` and `out`
    out: str = "result.nc"
    stored: str = "result.nc"


def study(call):
    return Job(call, "folder", "folder/results.nc")


def capture_game(out=None, **keywords):
    if out:
        capture.play("random", "baseline", "cellar", moves=20, out=out, **keywords)
    return capture.record("random", "baseline", "cellar", moves=20, **keywords)


def evacuation_run(**keywords):
    return evacuation.run(evacuation.generate(12, 3, seed=keywords["seed"]), "astar", **keywords).to_dataset()


def tracked(seed, workers, out=None):
    beliefs = track(GRID, tracking.simulate(GRID, 4, seed=seed), particles=50, seed=seed)
    if out:
        tracking.save_beliefs(beliefs, out)
    return beliefs


JOBS = {
    "chase game": Job(partial(chase.play, 8, nodes=12)),
    "chase run": study(partial(chase.run, "7,8", nodes=12, graphs=3, games=10)),
    "capture game": Job(capture_game),
    "capture tournament": study(partial(capture.tournament, "random,baseline", 2, moves=20)),
    "evacuation run": Job(evacuation_run),
    "evacuation comparison": study(partial(evacuation.compare, 2, "greedy,astar", size=(12, 3, 1))),
    "floods run": Job(lambda **keywords: evacuation.run(VALLEY, "cautious", **keywords).to_dataset()),
    "floods comparison": study(partial(evacuation.compare, [VALLEY], "astar,cautious", worlds=3)),
    "search": Job(partial(search.plan, GRID, searchers=[0, 15], rounds=4)),
    "tracking": Job(tracked),
}


def contents(dataset):
    """The values and attributes, without the types that a file changes. As text, NaN equals itself."""
    values = {name: (data.dims, str(data.values.tolist())) for name, data in dataset.variables.items()}
    return values, {name: np.asarray(value).tolist() for name, value in dataset.attrs.items()}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_seed_alone_fixes_a_result_and_its_file_shows_as_it_does(job, tmp_path):
    result = job.call(seed=1, workers=1, out=tmp_path / job.out)
    assert result.attrs["seed"] == 1
    assert job.call(seed=1, workers=2).identical(result)
    assert contents(job.call(seed=2, workers=1))[0] != contents(result)[0]

    stored = load_dataset(tmp_path / job.stored)
    assert contents(stored) == contents(result)
    page = show(tmp_path / job.stored, tmp_path / "page.html").html()
    assert page == show(result).html()
    assert (tmp_path / "page.html").read_text("utf-8").startswith(page)
