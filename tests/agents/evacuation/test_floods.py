import dataclasses
import json
import re
from itertools import compress, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.evacuation import Floods, compare, generate, read_scenario, run, solve
from model.evacuation.belief import Belief, Worlds
from tests.agents.evacuation.flood_oracles import BeliefStates, flooded_scenarios

CASES = Path(__file__).parent / "floods"
EXPECTED = json.loads((CASES / "expected.json").read_text())


def every_world(scenario):
    """Each set of blocked roads that can happen, with its chance."""
    oracle = BeliefStates(scenario, 0)
    choices = [
        [cut for cut in (False, True) if oracle.chance(frozenset([(road, cut)]))] for road in scenario.roads
    ]
    for world in product(*choices):
        if chance := oracle.chance(frozenset(zip(scenario.roads, world, strict=True))):
            yield chance, world


def run_in(world, scenario, *agents, **options):
    """A run whose storm is this world. The planner's own samples are drawn as ever."""
    draw = Belief.draw
    truth = Worlds(np.array(world)[:, None], np.zeros(1, int))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Belief, "draw", lambda *given: truth if given[-1] == 1 else draw(*given))
        return run(scenario, agents, **options)


def mean_saved(scenario, agent, **options):
    return sum(
        chance * run_in(world, scenario, agent, **options).saved for chance, world in every_world(scenario)
    )


@pytest.mark.parametrize("name", list(EXPECTED)[:12])
def test_solve_proves_the_reference_optimum(name):
    case = EXPECTED[name]
    for expected in filter(None, (case, case.get("after_reports"))):
        best = solve(CASES / name, k=case["k"], start=case["start"], reports=expected.get("reports"))
        assert best.optimal and best.upper_bound == best.expected_saved
        assert best.expected_saved == pytest.approx(expected["optimal_expected_saved"], abs=1e-9)


@settings(max_examples=25)
@given(flooded_scenarios(), st.sampled_from([0, 0.25, 1]), st.integers(1, 40))
def test_solve_equals_brute_force_and_a_small_budget_brackets_it(scenario, k, budget):
    optimum = BeliefStates(scenario, k).optimum(1)
    assert solve(scenario, k=k).expected_saved == pytest.approx(optimum, abs=1e-9)
    rushed = solve(scenario, k=k, budget=budget)
    assert rushed.expected_saved - 1e-3 <= optimum <= rushed.upper_bound + 1e-9


@pytest.mark.parametrize(
    "name", ["02-roads-load.txt", "03-floods.txt", "05-mixed-decimal.txt", "09-scout.txt"]
)
def test_runs_average_to_the_optimum_which_lies_between_cautious_and_clairvoyant(name):
    case = EXPECTED[name]
    scenario = dataclasses.replace(read_scenario(CASES / name), start=case["start"])
    planner, cautious, optimist = (
        mean_saved(scenario, a, k=case["k"]) for a in ("planner", "cautious", "astar")
    )
    clairvoyant = 0
    for chance, world in every_world(scenario):
        roads = dict(compress(scenario.roads.items(), np.logical_not(world)))
        clairvoyant += (
            chance * run(dataclasses.replace(scenario, roads=roads, floods=None), k=case["k"]).saved
        )
    assert planner == pytest.approx(case["optimal_expected_saved"], abs=1e-9)
    assert max(cautious, optimist) < planner <= clairvoyant + 1e-9
    assert cautious == pytest.approx(case["reference"]["cautious"])


@pytest.mark.parametrize("name", ["01-roads.txt", "04-weather.txt", "09-scout.txt"])
def test_following_the_printed_policy_saves_what_it_says(name):
    scenario = read_scenario(CASES / name)
    best = solve(scenario)
    total = 0
    for chance, world in every_world(scenario):
        sights = zip(scenario.roads, world, strict=True)
        true = {f"{a}–{b} is {'blocked' if cut else 'open'}" for (a, b), cut in sights}
        path = [1]
        depth = 0
        for line in best.policy.splitlines():
            indent, at, condition, deed = re.fullmatch(
                r"( *)at (\d+), (?:if (.*?), )?(go to .*|stop)", line
            ).groups()
            if len(indent) < depth:
                break
            if len(indent) == depth and true.issuperset(condition.split(" and ") if condition else ()):
                assert int(at) == path[-1]
                path += map(int, re.findall(r"\d+", deed))
                depth += 2

        class Follower:
            ahead = iter(path[1:])

            def move(self, state):
                return next(self.ahead, None)

        total += chance * run_in(world, scenario, Follower).saved
    assert total == pytest.approx(best.expected_saved)


@pytest.mark.parametrize("agent", ["planner", "cautious", "astar", "greedy", "greedy-search", "realtime"])
def test_no_agent_can_tell_worlds_apart_by_roads_that_it_has_not_seen(agent):
    scenario = generate(40, 6, 2, floods=0.3, seed=1)
    first = run(scenario, agent, seed=5, budget=50)
    truth = first.to_dataset().truly_blocked.values
    visited = set(first.agents[0].path)
    other = np.where([visited.isdisjoint(road) for road in scenario.roads], ~truth, truth)
    assert len(visited) > 3 and (other != truth).sum() > 10
    assert run_in(other, scenario, agent, seed=6, budget=50).agents == first.agents


def test_sampled_tours_come_near_the_optimum_without_a_proof():
    scenario = read_scenario(CASES / "02-roads-load.txt")
    assert not run(scenario, "planner", k=0.25, budget=1).agents[0].optimal
    rushed = solve(scenario, k=0.25, budget=1)
    assert not rushed.optimal and "not proved optimal" in str(rushed)
    assert EXPECTED["02-roads-load.txt"]["reference"]["cautious"] < rushed.expected_saved < 4.962706


def test_an_unproved_policy_is_no_worse_than_the_cautious_plan():
    best = solve(CASES / "13-large.txt", budget=10)
    reference = EXPECTED["13-large.txt"]["reference"]
    assert (
        reference["cautious"]["mean"]
        <= best.expected_saved
        < reference["clairvoyant"]["mean"]
        < best.upper_bound
    )


def test_the_planner_beats_both_baselines_on_a_large_map():
    saved = compare([CASES / "14-large-load.txt"], k=0.1, worlds=10, workers=1).saved.squeeze()
    assert saved.sel(agent="planner") > max(saved.sel(agent=["astar", "cautious"])) + 1


@pytest.mark.parametrize("budget", [1, None])
def test_without_a_deadline_everyone_in_reach_is_saved(budget):
    scenario = dataclasses.replace(generate(15, 4, 1, floods=0.3, seed=2), deadline=None)
    for seed in range(4):
        saved = {
            run(scenario, agent, seed=seed, budget=budget).saved for agent in ("planner", "cautious", "astar")
        }
        assert saved == {run(scenario, "greedy", seed=seed).saved}


def test_with_nothing_in_doubt_the_new_agents_save_what_astar_does():
    certain = generate(30, 6, 2, k=0.25, seed=3)
    for scenario, agent in product(
        [certain, dataclasses.replace(certain, floods=Floods())], ["planner", "cautious"]
    ):
        assert run(scenario, agent, k=0.25).saved == run(certain, "astar", k=0.25).saved
