import signal
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import inference
from agents.search.oblivious.replanning import Replanner
from agents.search.reacting.beam import TeamBeam
from experiments import search
from model import Mixture, Model, OneOf, Still, Walk
from model.errors import InputError
from model.sensors import Sensor
from tests.agents.search.oracles import Rules, cases
from tests.strategies import connected_graphs, walk_matrix

pytestmark = pytest.mark.filterwarnings("ignore:the chance of a find is 0")

GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(11, 11), 1)


@settings(max_examples=120)
@given(cases(), st.sampled_from([None, 0]))
def test_the_plan_is_legal_and_true_and_equals_brute_force(case, budget):
    plan, rules = search.plan(case.graph, budget=budget, **case.keywords), Rules(case)
    routes, optimum = plan.route.values, rules.optimum()
    assert routes[:, 0].tolist() == case.searchers
    assert all(after in case.steps(before) for route in routes for before, after in pairwise(route))
    found, unfound = rules.follow(routes)
    np.testing.assert_allclose(plan.found, np.append(0, found.cumsum()), atol=1e-12)
    np.testing.assert_allclose(plan.belief[-1] * unfound.sum(), unfound, atol=1e-12)
    assert plan.attrs["value"] == pytest.approx(rules.value(routes), abs=1e-12)
    assert plan.attrs["upper_bound"] >= optimum - 1e-11
    assert plan.attrs["optimal"] or budget == 0
    assert not plan.attrs["optimal"] or plan.attrs["value"] == pytest.approx(optimum, abs=1e-11)


@settings(max_examples=25)
@given(cases())
def test_simulated_searches_find_the_target_as_often_as_claimed(case):
    plan, rules, rng, games = (
        search.plan(case.graph, budget=0, **case.keywords),
        Rules(case),
        np.random.default_rng(0),
        20_000,
    )
    state, found = rng.choice(len(rules.prior), games, p=rules.prior), np.zeros(games, bool)
    for round, (before, after) in enumerate(pairwise(plan.route.values.T), 1):
        state = (rng.random((games, 1)) < rules.matrix(before).cumsum(axis=1)[state]).argmax(axis=1)
        for searcher in after:
            found |= rng.random(games) >= rules.missed[searcher, state]
        assert found.mean() == pytest.approx(plan.found[round].item(), abs=4.5 * 0.5 / games**0.5)


@settings(max_examples=25)
@given(cases(False))
def test_tracking_the_empty_looks_gives_the_same_chance(case):
    plan = search.plan(case.graph, budget=0, **case.keywords)
    if plan.found[-1] < 1 - 1e-9:
        looks = plan.route.to_series().rename("survey").reset_index().sort_values("round")
        log = looks[["round", "survey"]].astype(object).assign(found="no")
        log.loc[log["round"] == 0, ["survey", "found"]] = None
        options = {name: case.keywords[name] for name in ("transition", "start", "false_negative", "range")}
        beliefs = inference.track(case.graph, log, **options)
        assert 1 - np.exp(beliefs.log_likelihood.item()) == pytest.approx(plan.found[-1].item(), abs=1e-12)
        np.testing.assert_allclose(beliefs.belief, plan.belief, atol=1e-9)


@pytest.mark.parametrize(
    ("searchers", "rounds", "optimum"), [([2], 16, 0.297847343), ([2, 2], 12, 0.372675477)]
)
def test_the_standard_grid_is_proved(searchers, rounds, optimum):
    """The instance is Lau, Huang and Dissanayake's. The optima are a depth-first branch and bound's."""
    options = {"transition": "walk+stay=0.6", "start": {61: 1.0}, "false_negative": 0.4}
    plan = search.plan(GRID, searchers=searchers, rounds=rounds, **options)
    assert plan.attrs["optimal"]
    assert plan.attrs["value"] == plan.attrs["upper_bound"] == pytest.approx(optimum, abs=1e-9)


def test_the_plan_does_not_depend_on_the_workers():
    graph, options = nx.grid_2d_graph(25, 25), {"searchers": [(0, 0), (9, 9)], "rounds": 40, "budget": 300}
    one, three = (search.plan(graph, false_negative=0.3, workers=workers, **options) for workers in (1, 3))
    assert one.identical(three)
    assert one.attrs["value"] < one.attrs["upper_bound"] < 1


def test_a_search_goes_on_from_the_log():
    log = pd.DataFrame({"round": [4, 6], "survey": [61, 50], "found": ["yes", "no"]})
    tracked = inference.track(GRID, log, false_negative=0.2).belief[-1]
    plan = search.plan(GRID, log, searchers=[59], rounds=4, false_negative=0.2)
    afresh = search.plan(GRID, searchers=[59], rounds=4, false_negative=0.2, start=tracked)
    np.testing.assert_allclose(plan.belief[0], tracked)
    assert plan.attrs["value"] == pytest.approx(afresh.attrs["value"])


def test_a_function_is_given_the_round_and_the_node_before_the_step():
    asked = set()

    def transition(round, searcher):
        asked.add((round, searcher))
        return np.eye(3)

    search.plan(nx.path_graph("abc"), searchers=["a"], rounds=2, transition=transition)
    assert asked == {(1, "a"), (2, "a"), (2, "b")}
    asked.clear()
    search.plan(nx.path_graph("abc"), {"round": [5, 6]}, searchers=["a"], rounds=1, transition=transition)
    assert asked == {(6, None), (7, "a")}


def test_each_searcher_adds_what_those_before_it_miss():
    plan = search.plan(nx.star_graph(3), searchers=[1, 0], rounds=1, transition="still", start=[0, 1, 0, 3])
    np.testing.assert_allclose(plan.found_with, [[0, 0.25], [0, 1]])
    assert not plan.belief[1].any()


@pytest.mark.parametrize("transition", ["walk", "still", "flee"])
@pytest.mark.parametrize(
    "graph", [nx.path_graph(40), nx.union(nx.path_graph(9), nx.path_graph(range(9, 40)))]
)
def test_a_target_out_of_reach_has_no_chance_and_says_why(graph, transition):
    with pytest.warns(UserWarning, match="no searcher can reach the target in 9 round"):
        plan = search.plan(graph, searchers=[0, 1], rounds=9, start=39, transition=transition)
    assert (plan.attrs["value"], plan.attrs["upper_bound"], plan.attrs["optimal"]) == (0, 0, 1)


@pytest.mark.parametrize(
    ("transition", "owner", "method"),
    [("walk", Replanner, "try_change"), ("flee", TeamBeam, "width_for")],
)
def test_an_interrupt_gives_the_best_plan_so_far(monkeypatch, transition, owner, method):
    monkeypatch.setattr(owner, method, lambda *_: signal.default_int_handler(signal.SIGINT, None))
    with pytest.warns(UserWarning, match="interrupted"):
        plan = search.plan(GRID, searchers=[1, 1], rounds=30, transition=transition, budget=10**9)
    assert plan.attrs["interrupted"]
    assert 0 < plan.attrs["value"] < plan.attrs["upper_bound"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"searchers": [1, 200]}, "searcher's start node '200' is not in the graph"),
        ({"searchers": []}, "number of searchers"),
        ({"start": {1: -1, 2: 2}}, "not negative"),
        ({"start": {1: 0}}, "not all 0"),
        ({"rounds": 0}, "`rounds=` must be"),
        ({"rounds": 10**9}, "`rounds=` must be"),
        ({"since": "2026-05-09", "round_length": "1000w", "rounds": 600}, "after the year 9999"),
        ({"discount": 1.5}, "`discount=` must be"),
        ({"budget": -1}, "`budget=` must be"),
        ({"searcher_speed": 4}, "needs the edges' lengths"),
        ({"moves": GRID}, "must be a networkx DiGraph"),
        ({"moves": nx.DiGraph([(1, 2), (2, 3)])}, "no route of 3 steps from node 1"),
        ({"out": "plan.gpx"}, "no coordinates"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        search.plan(GRID, **{"searchers": [1], "rounds": 3} | options)


def test_a_problem_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="too large to hold"):
        search.plan(nx.path_graph(6000), searchers=[0], rounds=10_000)


def test_a_plan_s_table_reads_back_whatever_the_labels(tmp_path):
    graph, table = nx.path_graph(["-1", "=a", "+b", "@c", "007", "é, x"]), tmp_path / "plan.csv"
    options = {"searchers": ["-1"], "rounds": 5, "transition": "still"}
    plan = search.plan(graph, out=table, **options)
    assert search.plan(graph, routes=table, **options).given_route.equals(plan.route.rename("given_route"))


@pytest.mark.parametrize("which", [{}, {"searcher": 1}])
def test_searchers_may_start_where_a_plan_ends(which):
    graph = nx.grid_2d_graph(2, 2)
    ends = search.plan(graph, searchers=[(0, 0), (1, 1)], rounds=1).route.sel(round=1, **which)
    later = search.plan(graph, searchers=ends, rounds=1)
    assert later.route.sel(round=0).values.tolist() == ends.values.ravel().tolist()


@settings(max_examples=30)
@given(connected_graphs(3, 6), st.integers(0, 10**6), st.sampled_from([0, 45]))
def test_steps_along_roads_equal_brute_force(graph, seed, sight):
    """Two searchers of different speeds, who look along the whole of their shortest ways."""
    rng, matrix, reaches = np.random.default_rng(seed), walk_matrix(graph), (100, 170)
    nx.set_edge_attributes(graph, {edge: rng.uniform(30, 100) for edge in graph.edges}, "length")
    metres, ways = (
        nx.floyd_warshall_numpy(graph, weight="length"),
        dict(nx.shortest_path(graph, weight="length")),
    )

    def best(belief, places, rounds):
        if not rounds:
            return 0.0
        moved, values = belief @ matrix, []
        for first in np.flatnonzero(metres[places[0]] <= reaches[0]):
            for second in np.flatnonzero(metres[places[1]] <= reaches[1]):
                seen = [
                    (metres[ways[a][b]] <= sight).any(axis=0)
                    for a, b in zip(places, (first, second), strict=True)
                ]
                left = moved * 0.7 ** np.sum(seen, axis=0)
                values.append(moved.sum() - left.sum() + best(left, (first, second), rounds - 1))
        return max(values)

    options = {"transition": matrix, "range": sight, "false_negative": 0.7, "round_length": "6min"}
    plan = search.plan(graph, searchers=[0, 0], searcher_speed=[1, 1.7], rounds=2, **options)
    assert plan.attrs["optimal"]
    assert plan.attrs["value"] == pytest.approx(best(plan.belief.values[0], (0, 0), 2), abs=1e-11)
    for searcher, route in enumerate(plan.route.values, 1):
        passed = [node for a, b in pairwise(route.tolist()) for node in ways[a][b][1:] or [b]]
        assert plan.way.values[plan.way_searcher == searcher].tolist() == [0, *passed]


def test_any_sensor_searches_by_the_reports_that_are_finds():
    """A dog that barks or growls at a target on its own node, and may growl at one next to it."""
    ring = nx.cycle_graph(6)
    apart = nx.floyd_warshall_numpy(ring)
    bark = 0.5 * (apart == 0)
    growl = 0.2 * (apart <= 1)
    table = xr.DataArray(
        np.stack([bark, growl, 1 - bark - growl], axis=-1),
        {"surveyed": range(6), "node": range(6), "report": ["bark", "growl", "quiet"]},
    )
    options = {"searchers": [0], "rounds": 1, "transition": "still", "start": 2, "sensor": table}
    assert search.plan(ring, finds=["bark", "growl"], **options).attrs["value"] == pytest.approx(0.2)
    assert search.plan(ring, finds="bark", **options | {"rounds": 3}).attrs["value"] == pytest.approx(0.75)
    with pytest.raises(InputError, match="name those that end a search with `finds=`"):
        search.plan(ring, **options)
    with pytest.raises(InputError, match="must be some of the sensor's reports"):
        search.plan(ring, finds="howl", **options)


def test_a_plan_s_chance_under_priors_is_the_mean_of_its_chances():
    ring = nx.cycle_graph(9)
    team = {"searchers": [0], "rounds": 4}
    motions = {"roaming": Walk(), "hiding": Still()}
    unsure = Model(
        ring, transition=Mixture(motions), start=4, range=OneOf([0, 1]), false_negative=OneOf([0.1, 0.6])
    )
    plan = search.plan(unsure, **team)
    routes = {"searcher": [1] * 5, "round": range(5), "node": plan.route.values[0]}
    each = [
        search.plan(ring, transition=motion, start=4, range=reach, false_negative=miss, routes=routes, **team)
        for motion, reach, miss in product(motions.values(), (0, 1), (0.1, 0.6))
    ]
    assert plan.attrs["value"] == pytest.approx(
        np.mean([one.attrs["given_value"] for one in each]), abs=1e-12
    )


@pytest.mark.parametrize("speed", [3, 3.3])
def test_a_sensor_of_one_s_own_on_streets_surveys_once_a_round(speed):
    """Its chance is what `track` gives its empty surveys, whether or not a round's sub-steps are whole."""

    class Near(Sensor):
        def likelihood(self, space, surveyed):
            found = np.zeros(len(space))
            found[space.within(np.array([space.graph.position[surveyed]]), 15)[1]] = 0.6
            return np.column_stack([1 - found, found])

    road = nx.Graph([("west", "east", {"length": 100})])
    model = Model(road, speed=speed, start="east", sensor=Near())
    plan = search.plan(model, searchers=["west"], searcher_speed=0, rounds=4, budget=0)
    log = {"round": range(5), "survey": [None, *["west"] * 4], "found": [None, *[False] * 4]}
    assert (
        0
        < plan.attrs["value"]
        == pytest.approx(1 - np.exp(inference.track(model, log).log_likelihood.item()))
    )
