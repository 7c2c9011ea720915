"""The optimum that a run on one graph shows beside its results."""

import networkx as nx
import numpy as np
import pytest

from experiments import chase
from experiments.chase.report import results_summary
from experiments.cli.console import print_summary


@pytest.mark.parametrize("world", [{}, {"prey": "flee", "predator": "pursue+stay=0.2"}], ids=["walk", "flee"])
def test_it_is_the_exact_solution_with_each_settings_distraction(world, capsys):
    world = world | {"graph": nx.lollipop_graph(4, 5)}
    results = chase.run("1,4,8", games=10, workers=1, **world)
    exact = [chase.solve(distraction=share, **world).attrs["win_probability"] for share in (0, 0, 0.4)]
    assert results.optimum.sel(hidden=["none", "prey", "both"]).values == pytest.approx(exact, abs=1e-5)
    print_summary(results_summary(results))
    assert f"{100 * exact[2]:.2f}" in capsys.readouterr().out


def test_a_sweep_has_one_for_each_value():
    results = chase.sweep({"distraction": [0, 1]}, "1", graph=nx.path_graph(6), games=10, workers=1)
    assert results.optimum.sel(distraction=0) < results.optimum.sel(distraction=1)


def test_it_is_left_out_for_many_graphs_and_for_a_large_one(capsys):
    assert "optimum" not in chase.run("1", graphs=2, games=1, workers=1)
    large = chase.run("1", nodes=200, graphs=1, games=1, workers=1)
    assert np.isnan(large.optimum).all()
    print_summary(results_summary(large))
    assert "optimum" not in capsys.readouterr().out
