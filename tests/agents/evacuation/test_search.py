import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agents.evacuation import planner, walks
from agents.evacuation.heuristic import estimate
from agents.evacuation.search import FINISHED, LOAD, STOP, WAITING, new_rescue, search
from agents.evacuation.stops import find_stops, is_waiting, set_origin
from agents.evacuation.walks import most_by_trips, tune_walks
from experiments.evacuation import Scenario, generate, parse_scenario, run
from model.errors import InputError
from model.evacuation.world import Simulation
from tests.agents.evacuation.oracles import KS, best_outcome, scenarios

SOLVED = Path(__file__).parent / "solved"
EXPECTED = json.loads((SOLVED / "expected.json").read_text())


def rescue_from(world):
    stops = find_stops(world)
    set_origin(stops, world)
    return new_rescue(stops, world.network.deadline)


@pytest.mark.parametrize("name", EXPECTED)
def test_astar_solves_the_stored_cases(name):
    case = EXPECTED[name]
    result = run(SOLVED / name, ("astar", case["start"]), k=case["k"])
    assert (result.saved, result.time) == (case["saved"], case["time"])
    assert result.agents[0].optimal and result.agents[0].upper_bound == case["saved"]


@settings(max_examples=200)
@given(scenarios(), KS)
def test_astar_agrees_with_brute_force(scenario, k):
    result = run(scenario, "astar", k=k)
    assert (result.saved, result.time) == best_outcome(scenario, k, 1)


@settings(max_examples=100)
@given(scenarios(), KS, st.sampled_from([0, 10**5]))
def test_so_does_its_second_stage_from_any_known_plan(scenario, k, effort):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planner, "_FIRST_TRY", 10**9)
        patch.setattr(planner, "_EFFORT", effort)
        result = run(scenario, "astar", k=k)
    assert (result.saved, result.time) == best_outcome(scenario, k, 1)


@given(scenarios(), KS, st.integers(1, 4))
def test_a_search_that_is_cut_short_brackets_the_optimum(scenario, k, budget):
    result, best = run(scenario, "astar", k=k, budget=budget), best_outcome(scenario, k, 1)
    assert run(scenario, "greedy", k=k).saved <= result.saved <= best[0] <= result.agents[0].upper_bound
    assert not result.agents[0].optimal or (result.saved, result.time) == best


@settings(max_examples=100)
@given(scenarios(max_vertices=7), KS, st.booleans())
def test_the_heuristic_is_admissible_in_every_state_searched(scenario, k, with_walks):
    world = Simulation(scenario, k, [1])
    rescue = rescue_from(world)
    stops, bounds, unit = rescue.stops, rescue.bounds, world.network.unit
    if with_walks and len(bounds[0].order):
        known = planner.best_plan(world, rescue, 1000, 2**20).trip
        bounds = bounds[0], tune_walks(stops, bounds[0], rescue.time_left, (known.saved, known.time), 10**6)
    space = search(rescue, 1000, 2**20)[1]
    for state, time in zip(space.state[: min(space.used[0], 12)], space.cost, strict=False):
        if state[LOAD] == FINISHED:
            continue
        place, waiting = (state[STOP], state[LOAD]), state[WAITING:]
        people = {
            world.label(stops.vertex[site]): int(stops.people[site])
            for site in range(stops.sites)
            if is_waiting(waiting, site)
        }
        left = None if scenario.deadline is None else max(0, round(scenario.deadline - time / unit, 9))
        rest = dataclasses.replace(scenario, people=people, deadline=left)
        saved, needed = best_outcome(rest, k, world.label(stops.vertex[place[0]]), int(place[1]))
        lost, ahead = estimate(stops, bounds, place, waiting, rescue.time_left - time)
        assert (lost, ahead / unit) <= (sum(people.values()) + place[1] - saved, needed * (1 + 1e-9) + 1e-9)


@settings(max_examples=150)
@given(scenarios(max_vertices=7), st.sampled_from([0.01, 0.1, 1]), st.sampled_from([0, 37]), st.booleans())
def test_no_plan_saves_more_than_a_bag_of_trips(scenario, k, crowd, informed):
    people = {vertex: count + crowd * vertex for vertex, count in scenario.people.items()}
    scenario, k = dataclasses.replace(scenario, people=people), k / 100 if crowd else k
    world, best = Simulation(scenario, k, [1]), best_outcome(scenario, k, 1)
    rescue = rescue_from(world)
    assume(len(rescue.bounds[0].order))
    known = (best[0], best[1] * world.network.unit) if informed else (0, 0.0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(walks, "_SMALL_TABLE", 0)  # so that crowds are counted in coarse grains
        assert most_by_trips(rescue.stops, rescue.bounds[0], rescue.time_left, known, 10**5) >= best[0]


def test_the_bound_is_close_for_a_small_k():
    result = run(generate(400, 50, 3, k=0.05), k=0.05, budget=30_000)
    assert result.saved < result.agents[0].upper_bound < 1.1 * result.saved


@given(scenarios(), KS, st.integers(1, 10))
def test_realtime_saves_someone_whenever_that_is_possible_without_drag(scenario, k, lookahead):
    result, best = run(scenario, "realtime", k=k, expansions=lookahead), best_outcome(scenario, k, 1)[0]
    assert result.saved <= best
    if scenario.deadline is None:
        assert result.saved == best
    assert result.saved > 0 or best == 0 or k > 0


@given(scenarios(), KS)
def test_greedy_search_saves_someone_and_never_beats_the_optimum(scenario, k):
    result, best = run(scenario, "greedy-search", k=k), best_outcome(scenario, k, 1)
    assert (result.saved, -result.time) <= (best[0], -best[1])
    assert result.saved > 0 or best[0] == 0


def test_the_best_route_avoids_a_crowd():
    scenario = parse_scenario("V 4\nE 1 2 1\nE 2 4 1\nE 1 3 2\nE 3 4 1\nV 1 S\nV 2 P 9\nV 4 P 1\nD 9")
    result = run(scenario, k=1)
    assert (result.saved, result.time, result.agents[0].path) == (1, 9, [1, 3, 4, 3, 1])


@pytest.mark.parametrize("agent", ["astar", "greedy-search", "realtime"])
def test_search_agents_plan_again_when_a_road_is_blocked(agent):
    scenario = parse_scenario("V 4\nE 1 2 2\nE 2 3 1\nE 2 4 2\nE 4 3 2\nV 1 S\nV 3 P 5\nD 100")
    result = run(scenario, [agent, "vandal:3"], vandal_wait=0)
    assert result.record.world.blocked[0] == (2, 3)
    assert result.agents[0].path[:3] == [1, 2, 4]


def test_astar_allows_for_the_time_that_others_take():
    class Dawdler:
        def move(self, state):
            return None

    for seed in range(5):
        scenario = generate(60, 12, 2, seed=seed)
        result = run(scenario, ["astar", Dawdler])
        assert result.saved >= 0.6 * run(scenario).saved and not result.record.world.vehicles[0, 1]


def test_more_than_64_sites_get_a_plan_and_a_bound():
    scenario = generate(200, 70, 2, k=0.25)
    result, greedy = run(scenario, k=0.25, budget=3000), run(scenario, "greedy", k=0.25)
    assert not result.agents[0].optimal and result.agents[0].expansions <= 3000
    assert greedy.saved < result.saved < result.agents[0].upper_bound < sum(scenario.people.values())
    assert result == run(scenario, k=0.25, budget=3000)


def test_full_memory_ends_a_search():
    scenario = generate(200, 40, 2, k=1)
    result = run(scenario, k=1, memory=1, budget=50_000)
    assert not result.agents[0].optimal and result.agents[0].expansions < 50_000 and result.saved > 0


def test_weights_with_many_digits_meet_their_deadline():
    weight = float(np.sqrt(2))
    scenario = Scenario(range(1, 3), {(1, 2): weight}, {2: 1}, [1], weight + weight * (1 + 1 / 3))
    assert run(scenario, k=1 / 3).saved == 1


def test_too_many_stops_are_refused():
    line = Scenario(
        range(1, 2003), {(v, v + 1): 1 for v in range(1, 2002)}, dict.fromkeys(range(2, 2003), 1), [1]
    )
    with pytest.raises(InputError, match="at most 2,000 sites and shelters"):
        run(line)


def test_among_others_astar_mends_its_plan_within_a_small_budget():
    scenario = generate(400, 50, 3)
    result = run(scenario, ["astar:1", "astar:50"], budget=5000)
    assert all(agent.expansions < 2 * 5000 and not agent.optimal for agent in result.agents)
    assert result.saved > 0.8 * run(scenario, budget=5000).saved
