import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.chase.planner import plans as table
from agents.chase.planner.preparation import prepare
from agents.chase.planner.tuning import Tuning
from experiments import chase
from model.chase.ring import ring_with_chords
from model.chase.rules import Rules
from model.errors import InputError
from tests.strategies import connected_graphs


def test_it_almost_never_loses_and_does_not_dawdle():
    results = chase.run("planner", graphs=6, games=1000, seed=11)
    assert (results.win_rate > 0.997).all()
    assert (results.mean_rounds < 35).all()


def test_it_allows_for_a_defective_drone_and_gains_by_it():
    rates = chase.drone(graphs=4, games=500, seed=11).win_rate.sel(hidden="both")
    assert rates.sel(agent="planner", drone="defect allowed for") > 0.965
    assert (rates.sel(drone="defect allowed for") > rates.sel(drone="defect ignored")).all()
    assert (rates.sel(drone="perfect") > rates.sel(drone="defect allowed for")).all()


@pytest.mark.parametrize(
    "graph",
    [nx.random_labeled_tree(30, seed=1), nx.grid_2d_graph(4, 6), nx.star_graph(40), nx.karate_club_graph()],
    ids=["tree", "grid", "star", "karate"],
)
def test_it_is_no_worse_than_the_classic_agents_on_other_graphs(graph):
    results = chase.run("1-8,planner", graph=graph, games=1000)
    assert results.difference_interval.sel(agent="planner", bound="high").min() >= 0


@settings(max_examples=20)
@given(connected_graphs(2, 9), st.sampled_from([0.0, 1.0]), st.sampled_from([0.0, 0.3, 1.0]))
def test_its_moves_are_legal_on_any_graph(graph, distraction, defect):
    for hidden in ("prey", "both"):
        world = {"distraction": distraction, "false_positive": defect, "rounds": 30}
        game = chase.play("planner", graph=graph, hidden=hidden, **world)
        steps = zip(game.position.values[0], game.move.values, strict=True)
        assert all(here == there or graph.has_edge(here, there) for here, there in steps)


def test_a_graph_beyond_the_exact_solution_is_still_played():
    results = chase.run("planner", hidden="none,both", nodes=130, graphs=1, games=100)
    assert (results.win_rate >= 0.97).all()


def test_a_graph_beyond_its_tables_is_refused():
    with pytest.raises(InputError, match="will not fit"):
        chase.run("planner", nodes=5000)


@pytest.mark.parametrize("drone", [table.Drone(), table.Drone(0.1, 0.05)])
def test_lookahead_equals_trying_every_survey_report_and_plan(drone):
    graph = ring_with_chords(20)
    plans = prepare(graph, Rules(hidden="both"), Tuning()).plans
    random = np.random.default_rng(0)
    for agent in range(20):
        prey, predator = random.dirichlet(np.full(20, 5), 2)
        risk, exposure = table.at(plans, plans.risk, agent), 1 - prey @ table.at(plans, plans.catch, agent)
        collides = np.arange(20)[:, None] == [table.first_step(plans, agent, k) for k in range(len(exposure))]
        cost = np.where(collides, 1, exposure * risk) + exposure * plans.impatience
        found = np.where(np.eye(20), 1 - drone.false_negative, drone.false_positive)
        after = ((found * predator) @ cost).min(axis=1) + (((1 - found) * predator) @ cost).min(axis=1)
        table.weigh_prey(plans, agent, prey, graph.distances[agent])
        table.weigh_predator(plans, agent, predator)
        node, saving = table.best_survey(plans, agent, predator, drone)
        assert after[node] == pytest.approx(after.min(), abs=1e-6)
        assert saving == pytest.approx((predator @ cost).min() - after.min(), abs=1e-6)
