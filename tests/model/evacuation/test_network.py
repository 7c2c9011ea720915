import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.errors import InputError
from model.evacuation.belief import UNSEEN, Belief
from model.evacuation.floods import Floods
from model.evacuation.network import beliefs, probability, to_pgmpy
from model.evacuation.scenario import Scenario, read_scenario
from model.evacuation.variables import read_values
from tests.agents.evacuation.flood_oracles import BeliefStates, flooded_scenarios

CASES = Path(__file__).parents[2] / "agents" / "evacuation" / "floods"
EXPECTED = json.loads((CASES / "expected.json").read_text())
SCOUT = read_scenario(CASES / "09-scout.txt")


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if case["posteriors"]])
def test_posteriors_equal_those_of_brute_force(name):
    scenario = read_scenario(CASES / name)
    for case in EXPECTED[name]["posteriors"]:
        if case["probability"] is None:
            with pytest.raises(InputError, match="cannot all be true"):
                probability(scenario, case["query"], case["reports"])
        else:
            found = probability(scenario, case["query"], case["reports"])
            assert found == pytest.approx(case["probability"], abs=1e-12)


@settings(max_examples=15)
@given(flooded_scenarios(), st.integers(0, 10**6))
def test_the_vehicles_belief_equals_pgmpys_and_brute_force(scenario, seed):
    rng = np.random.default_rng(seed)
    clues = {vertex: bool(rng.integers(2)) for vertex in (1, 2)}
    oracle = BeliefStates(scenario, 0, clues)
    reports = {f"evacuees {vertex}": value for vertex, value in clues.items()}
    if oracle.chance(frozenset()) == 0:
        with pytest.raises(InputError, match="cannot all be true"):
            Belief(scenario, reports)
        return
    belief = Belief(scenario, reports)
    truth = belief.draw(belief.at_first, rng, 1).blocked[:, 0]
    seen = np.where(rng.random(len(truth)) < 0.4, truth, belief.at_first)
    sights = {road: bool(sight) for road, sight in zip(scenario.roads, seen, strict=True) if sight != UNSEEN}
    asked = beliefs(scenario, reports | {f"blocked {a} {b}": value for (a, b), value in sights.items()})
    brute = [
        sights.get(road, oracle.chance(frozenset((sights | {road: True}).items())))
        / (1 if road in sights else oracle.chance(frozenset(sights.items())))
        for road in scenario.roads
    ]
    assert belief.chances(seen) == pytest.approx(asked.blocked.values, abs=1e-12)
    assert belief.chances(seen) == pytest.approx(brute, abs=1e-12)
    assert belief.weather(seen) == pytest.approx(asked.weather.values, abs=1e-12)


def test_drawn_worlds_have_the_joint_chances():
    scenario = read_scenario(CASES / "04-weather.txt")
    reports = {"evacuees 7": True}
    belief = Belief(scenario, reports)
    blocked = belief.draw(belief.at_first, np.random.default_rng(0), 40_000).blocked
    oracle = BeliefStates(scenario, 0, {7: True})
    for world, count in zip(*np.unique(blocked.T, axis=0, return_counts=True), strict=True):
        chance = oracle.chance(frozenset(zip(scenario.roads, world, strict=True))) / oracle.chance(
            frozenset()
        )
        assert abs(count - 40_000 * chance) <= 4 * math.sqrt(40_000 * chance) + (chance > 0)


def test_a_long_chain_of_sights_does_not_underflow():
    roads = {(vertex, vertex + 1): 1 for vertex in range(1, 3000, 2)}
    floods = Floods({}, dict.fromkeys(range(1, 3000, 2), 0.01), (0.5, 0.5, 0), cut=1, leak=0)
    belief = Belief(Scenario(range(1, 3001), roads, {}, [1], floods=floods), {})
    seen = np.append(np.ones(len(roads) - 1, int), UNSEEN)
    assert belief.chances(seen)[-1] == pytest.approx(0.02)


def test_the_export_is_a_whole_network():
    network = to_pgmpy(SCOUT)
    assert network.check_model() and len(network) == 1 + 7 + 6 + 7
    assert set(network.get_parents("evacuees 4")) == {"blocked 1 4", "blocked 4 5"}


def test_a_long_query_is_the_product_of_its_parts():
    roads = {(vertex, vertex + 1): 1 for vertex in range(1, 31)}
    scenario = Scenario(range(1, 32), roads, {}, [1], floods=Floods(dict.fromkeys(roads, 0.1)))
    assert probability(scenario, {f"blocked {a} {b}": False for a, b in roads}) == pytest.approx(0.9**30)


def test_reports_may_be_written_in_several_ways():
    expected = {"blocked 2 3": False, "weather": "extreme"}
    assert read_values(SCOUT, {"Blocked 3  2": np.False_, "weather": "Extreme"}) == expected
    assert read_values(SCOUT, ["blocked 2-3 = No", "weather=extreme"]) == expected
    assert read_values(SCOUT, "blocked 2 3=0, weather=extreme") == expected


@pytest.mark.parametrize(
    ("reports", "cause"),
    [
        ("blocked 2 3", "a variable and its value"),
        ("blocked 2 4=no", "no road between 2 and 4"),
        ("flooded 8=no", "no vertex 8"),
        ("rain=yes", "no variable 'rain'"),
        ("weather=yes", "mild, stormy or extreme"),
        ({"flooded 3": 0.5}, "yes or no"),
        (["blocked 2 3=no", "blocked 3 2=yes"], "given twice"),
        ("weather=stormy", "cannot all be true"),
        ("flooded 1=yes", "cannot all be true"),
    ],
)
def test_a_bad_report_names_its_cause(reports, cause):
    with pytest.raises(InputError, match=cause):
        beliefs(SCOUT, reports)
