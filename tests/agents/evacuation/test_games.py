import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.evacuation import game, generate, parse_scenario, run
from tests.agents.evacuation.oracles import KS, game_scores, scenarios

MODES = ["adversarial", "semi", "cooperative"]


@pytest.mark.parametrize("mode", MODES)
@given(scenarios(max_vertices=5, deadlines=(3, 5, 7.5, 10), weights=(0.5, 1, 1, 2)), KS, st.integers(1, 3))
def test_pruning_never_changes_a_game(mode, scenario, k, second):
    result = game(scenario, mode, (1, second), k=k, budget=100_000)
    assert result.exact
    assert result.scores == game_scores(scenario, k, mode, (1, second))


@pytest.mark.parametrize("mode", MODES)
@given(scenarios(max_vertices=3, deadlines=(None,)), st.integers(1, 3))
def test_without_a_deadline_a_repeated_state_ends_the_game(mode, scenario, second):
    result = game(scenario, mode, (1, second), budget=100_000)
    assert result.exact
    assert result.scores == game_scores(scenario, 0, mode, (1, second))


def test_ties_go_to_the_lowest_vertex_and_the_no_op_comes_last():
    scenario = parse_scenario("V 5\nE 1 2 1\nE 1 3 1\nE 2 4 1\nE 3 4 1\nV 1 P 1\nV 4 S\nD 3")
    assert game(scenario, "cooperative", (1, 5)).paths == [[1, 2, 4], [5]]


def test_a_cut_off_is_not_exact_and_a_depth_that_reaches_the_end_is():
    scenario = parse_scenario("V 4\nE 1 2 1\nE 2 3 1\nE 3 4 1\nV 1 S\nV 4 P 2\nV 2 P 1\nD 12")
    assert not game(scenario, "semi", (1, 1), depth=2).exact
    assert game(scenario, "semi", (1, 1), depth=12).exact


@pytest.mark.parametrize("deadline", [150, 400])
def test_beyond_the_exact_range_partners_still_beat_two_greedy_vehicles(deadline):
    scenario = dataclasses.replace(generate(60, 12, 2), deadline=deadline)
    result = game(scenario, "cooperative", (1, 2), budget=200_000)
    assert not result.exact
    assert sum(result.scores) >= run(scenario, ["greedy:1", "greedy:2"]).saved


def test_a_depth_that_does_not_fit_is_reported():
    with pytest.warns(UserWarning, match="depth 40 did not fit"):
        assert not game(generate(), "semi", (1, 2), depth=40, budget=1000).exact
