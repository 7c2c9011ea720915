import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.chase.planner.policy import ABSENT
from agents.chase.planner.preparation import prepare
from agents.chase.planner.trials import Trial
from experiments import chase
from experiments.chase.entrants import Entrant
from experiments.chase.players import seat
from experiments.chase.scenario import Scenario
from model.chase.game import new_arena
from model.chase.ring import ring_with_chords
from model.chase.rules import Rules
from model.errors import InputError
from model.io.graph_files import read_graph
from tests.strategies import connected_graphs, motions, sensors


def test_it_almost_never_loses_and_does_not_dawdle():
    results = chase.run("planner", graphs=3, games=1000, seed=11, workers=1)
    assert (results.win_rate > 0.997).all()
    assert (results.mean_rounds < 35).all()


def test_it_allows_for_a_defective_drone_and_gains_by_it():
    rates = chase.drone(graphs=1, games=600, seed=12, workers=1).win_rate.sel(hidden="both")
    assert rates.sel(agent="planner", drone="defect allowed for") > 0.96
    assert (rates.sel(drone="defect allowed for") > rates.sel(drone="defect ignored")).all()
    assert (rates.sel(drone="perfect") > rates.sel(drone="defect allowed for")).all()


@pytest.mark.parametrize(
    ("graph", "world"),
    [
        (nx.path_graph(20), {}),
        (nx.random_labeled_tree(18, seed=1), {"prey": "still"}),
        (nx.grid_2d_graph(4, 4), {"prey": "flee", "predator": "pursue+stay=0.2", "range": 1}),
        (nx.star_graph(15), {"predator_start": "hidden"}),
    ],
    ids=["path", "tree", "grid", "star"],
)
def test_it_is_no_worse_than_the_classic_agents_on_other_graphs(graph, world):
    results = chase.run("1-8,planner", graph=graph, games=1000, workers=1, **world)
    assert results.difference_interval.sel(agent="planner", bound="high").min() >= 0


@settings(max_examples=12)
@given(st.data(), connected_graphs(2, 7), st.sampled_from(["prey", "predator", "both"]))
def test_its_moves_are_legal_with_any_graph_motion_and_sensor(data, graph, hidden):
    world = {animal: data.draw(motions(graph)).argument for animal in ("prey", "predator")}
    game = chase.play(
        "planner", graph=graph, hidden=hidden, rounds=30, **world, **data.draw(sensors(graph))[0]
    )
    steps = zip(game.position.values[0], game.move.values, strict=True)
    assert all(here == there or graph.has_edge(here, there) for here, there in steps)


def test_on_a_large_ring_it_keeps_track_of_a_far_predator():
    results = chase.run("planner", hidden="none,both", nodes=340, graphs=1, games=1000, workers=1)
    assert (results.win_rate > 0.99).all()  # it loses about 0.4% here, and 1% is three deviations above that


def test_where_it_cannot_evade_nor_solve_the_whole_chase_it_races_for_the_prey():
    tree = nx.random_labeled_tree(400, seed=100)
    rates = chase.run("2,planner", hidden="none", graph=tree, games=500, workers=1).win_rate
    assert rates.sel(agent="planner") > rates.sel(agent="2")


@pytest.mark.parametrize("shared_node", ["win", "loss"])
def test_a_trial_scores_what_a_count_of_failures_would(shared_node):
    graph = nx.lollipop_graph(4, 3)
    options = {"false_negative": 0.3, "shared_node": shared_node, "rounds": 9}
    arena = new_arena(read_graph(graph), Rules(hidden="both", **options))
    scores = Trial(prepare(arena), arena, np.inf).failures(5000)
    counted = chase.run("planner", hidden="both", graph=graph, games=20_000, workers=1, **options)
    assert scores.mean() == pytest.approx(1 - counted.win_rate.item(), abs=0.02)


@pytest.mark.parametrize("graph", [nx.cycle_graph(12), nx.grid_2d_graph(3, 4)], ids=["cycle", "grid"])
def test_it_gambles_against_a_still_predator_that_it_cannot_place(graph):
    world = {"prey": "still", "predator": "still", "predator_start": "hidden", "false_negative": 1}
    results = chase.run("8,planner", hidden="both", graph=graph, rounds=200, games=300, workers=1, **world)
    assert results.difference.sel(agent="planner", rival="8") >= 0
    assert results.timeouts.sel(agent="planner").sum() < 10


def test_it_solves_the_whole_chase_only_where_there_is_something_to_win():
    ring, path = (
        new_arena(graph, Rules(hidden="both"))
        for graph in (ring_with_chords(), read_graph(nx.path_graph(20)))
    )
    assert ABSENT in prepare(ring).animals
    assert ABSENT not in prepare(path).animals


def test_a_planner_that_ignores_a_defect_does_not_learn_of_it_in_preparing():
    scenarios = Scenario.of(), Scenario.of(false_negative=0.3, assume_perfect_drone=True)
    perfect, ignored = (seat(Entrant("planner", "both"), each, each.graph(0), 0).policy for each in scenarios)
    assert ignored.time_cost == perfect.time_cost
    assert np.array_equal(ignored.values.alpha, perfect.values.alpha)


def test_the_budget_is_an_option_that_buys_vectors():
    arena = new_arena(read_graph(nx.path_graph(20)), Rules(hidden="both"))
    assert prepare(arena, 2).values.alpha.shape[2] > prepare(arena).values.alpha.shape[2]
    results = chase.run(
        "planner,planner+budget=0.001", graph=nx.path_graph(12), hidden="both", games=200, workers=1
    )
    assert len(set(results.total_rounds.values.ravel())) == 2


@pytest.mark.parametrize("option", ["budget=0", "budget=much", "budget=nan", "budget=1e9", "effort=2"])
def test_a_bad_option_is_refused(option):
    with pytest.raises(InputError, match=r"expected planner\+budget=B"):
        chase.run(f"planner+{option}")
