"""However a model is described, every job gives the same results."""

import dataclasses
import pickle
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from experiments import chase, search
from experiments.tracking import draw_beliefs, simulate
from inference import Tracker, as_motion, fit, track
from model import (
    Detector,
    Evidence,
    Flee,
    Mixture,
    Model,
    Motion,
    OneOf,
    Probability,
    Pursue,
    Sensor,
    Still,
    Walk,
)
from model.errors import InputError
from tests.strategies import connected_graphs

EXAMPLES = Path(__file__).parents[1] / "examples"
RING = nx.cycle_graph(20)
TOWN = {"start": 122, "since": "14:00", "time_zone": "Europe/Amsterdam"}


def every_job(model, finds=None):
    """Something that each job makes of a model, as arrays."""
    log = simulate(model, 6, seed=1)
    tracker = Tracker(model, agent=log.agent[0])
    tracker.predict()
    name = next(name for name in model.sensor.parameters if name != "range")
    ending = {} if finds is None else {"finds": finds}
    plan = search.plan(model, searchers=[0], rounds=2, budget=0, workers=1, **ending)
    games = chase.run("4", model=model, games=20, workers=1)
    return [
        log.truth.to_numpy(int),
        track(model, log, smooth=True).belief.values,
        tracker.to_numpy(),
        fit(model, [log], [name]).log_likelihood.values,
        plan.found.values,
        games.win_rate.values,
    ]


def assert_same_results(first, second):
    for one, other in zip(first, second, strict=True):
        assert_allclose(one, other, atol=1e-12)


@settings(max_examples=8)
@given(connected_graphs(5, 7), st.sampled_from([Walk, Flee, Pursue]), st.data())
def test_keywords_objects_other_names_and_replacements_are_one_model(graph, kind, data):
    chances = st.sampled_from([0.1, 0.5, 0.8])
    parameter = "stay" if kind is Walk else "distraction"
    value, misses, reach = data.draw(chances), data.draw(chances), data.draw(st.integers(0, 1))
    sensor = {"range": reach, "false_negative": misses}
    by_text = Model(graph, transition=f"{kind.name}+{parameter}={value}", **sensor)
    renamed = type("Ramble", (kind,), {})

    replaced = Model(graph, transition="flee", distraction=0.3, false_positive=0.2, start=1)
    changes = [{"transition": kind.name}, {parameter: 0.25}, {parameter: value}]
    for change in [{"start": None}, {"false_positive": None}, {"range": reach}, {"false_negative": misses}]:
        changes.insert(data.draw(st.integers(0, len(changes))), change)
    for change in changes:
        replaced = replaced.replace(**change)

    expected = every_job(by_text)
    for model in (
        Model(graph, transition=kind.name, **{parameter: value}, **sensor),
        Model(graph, transition=kind(**{parameter: value}), sensor=Detector(**sensor)),
        Model(graph, transition=renamed(**{parameter: value}), **sensor),
        pickle.loads(pickle.dumps(replaced)),
    ):
        assert_same_results(every_job(model), expected)
    assert replaced.attributes == by_text.attributes


@dataclass(frozen=True)
class Amble(Motion):
    """`walk+stay=…`, written as the docs say."""

    rest: Probability = 0.5

    def matrix(self, space):
        edges = space.steps().toarray()
        return self.rest * np.eye(len(space)) + (1 - self.rest) * edges / edges.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Bell(Sensor):
    """A detector with a range of 1, written as the docs say."""

    deaf: Probability = 0.5
    reports = ("quiet", "ring")

    def likelihood(self, space, surveyed):
        rings = (space.distances(surveyed) <= 1) * (1 - self.deaf)
        return np.column_stack([1 - rings, rings])


def test_a_users_motion_and_sensor_work_in_every_job():
    own = Model(RING, transition=Amble(0.3), sensor=Bell(), deaf=0.2)
    built_in = Model(RING, transition="walk+stay=0.3", range=1, false_negative=0.2)
    assert_same_results(every_job(own, finds=["ring"]), every_job(built_in))


def test_a_users_motion_with_a_speed_works_on_streets():
    @dataclass(frozen=True)
    class Eastward(Motion):
        speed: float = 1

        def matrix(self, space, seconds):
            order = np.argsort(space.plane.nodes[:, 0])
            chance = self.speed / 3.6 * seconds / space.cell_length
            matrix = np.eye(len(space))
            matrix[order[:-1], order[:-1]] = 1 - chance
            matrix[order[:-1], order[1:]] = chance
            return matrix

    road = nx.Graph([("a", "b", {"length": 1000})])
    nx.set_node_attributes(road, {"a": {"x": 0, "y": 0}, "b": {"x": 1000, "y": 0}})
    last = track(road, {"round": [1, 6]}, transition=Eastward(), speed=4, start="a").isel(round=-1)
    assert (last.belief * last.x).sum() == pytest.approx(4000 / 12, abs=5)


def test_a_model_is_frozen():
    model = Model(RING, start=3)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.motion = Still()
    with pytest.raises(ValueError, match="read-only"):
        model.start[0] = 1
    assert model.replace(range=2).sensor.range == 2 and model.sensor.range == 0


def test_the_distraction_of_flee_is_used():
    log = {"round": [1, 4], "agent": [0, 0]}
    by_keyword = track(RING, log, transition="flee", distraction=0.1, start=3).belief
    assert_allclose(by_keyword, track(RING, log, transition="flee+distraction=0.1", start=3).belief)
    assert by_keyword.sel(round=4, node=6) == pytest.approx((0.9 + 0.1 / 3) ** 3, abs=1e-3)


def test_a_walk_on_streets_is_the_same_by_name_as_an_object_and_after_replacing():
    town = EXAMPLES / "town.graphml"
    story = {"start": 122, "time_zone": ZoneInfo("Europe/Amsterdam"), "range": 10}
    seen = Evidence(since="14:00", walked=EXAMPLES / "town.gpx")
    named = track(town, seen, transition="walk", speed=4, round_length="2min", **story)
    replaced = Model(town, transition=Walk(speed=2), **story | {"range": 0}).replace(range=10, speed=4)
    assert named.log_likelihood < 0
    xr.testing.assert_allclose(named.belief, track(replaced.replace(round_length="2min"), seen).belief)


def test_a_function_gets_its_arguments_by_name():
    calls = []

    def motion(agent, round):
        calls.append((agent, round))
        return np.eye(20)

    track(RING, {"round": [1, 2], "agent": [7, 8]}, transition=motion)
    assert set(calls) == {(8, 2)}


def runner():
    clockwise = np.roll(np.eye(20), 1, axis=1)
    matrix = np.block([[0.9 * clockwise, 0.1 * np.eye(20)], [0.1 * np.eye(20), 0.9 * clockwise.T]])
    return as_motion(RING, matrix, nodes=[*RING, *RING])


@pytest.mark.parametrize("agent", [None, [12, 12, 13, 13, 14]])
@pytest.mark.parametrize("misses", [0.1, OneOf([0.1, 0.6])])
def test_a_result_as_the_start_goes_on_with_the_whole_hidden_state(agent, misses):
    log = pd.DataFrame({"round": [1, 2, 3, 5, 6], "survey": [3, 4, 5, 9, 8], "found": [1, 1, 1, 0, 0]})
    log = log if agent is None else log.assign(agent=agent)
    model = Model(RING, transition=runner(), false_negative=misses)
    whole, first = track(model, log), track(model, log[:3])
    rest = track(model.replace(start=first), log[3:])
    assert_allclose(rest.belief, whole.belief[2:], atol=1e-14)
    assert first.log_likelihood + rest.log_likelihood == pytest.approx(whole.log_likelihood)
    assert Tracker(model, start=first).forecast(1).sel(ahead=1, node=6) == pytest.approx(0.9)


@pytest.mark.parametrize("column", ["time", "round"])
def test_a_result_with_a_clock_goes_on_from_its_own_round_and_time(column):
    log = pd.DataFrame({"time": ["14:00", "14:02", "14:05"], "round": [1, 3, 6], "survey": [3, 4, 5]})
    log = log.assign(found=[True, True, False])
    model = Model(RING, round_length="1min")
    whole = track(model, log)
    rest = track(model.replace(start=track(model, log[:2])), log[2:][[column, "survey", "found"]])
    xr.testing.assert_allclose(rest.belief, whole.belief[2:])
    xr.testing.assert_equal(rest.time, whole.time[2:])


def test_the_command_goes_on_from_a_stored_result(pursuit):
    story = [EXAMPLES / "house.csv", "--transition", "walk", "--transition", "still"]
    log = pd.read_csv(EXAMPLES / "search.csv")
    log[:3].to_csv("first.csv", index=False)
    log[3:].to_csv("rest.csv", index=False)
    pursuit("track", *story, EXAMPLES / "search.csv", "--out", "whole.nc")
    pursuit("track", *story, "first.csv", "--out", "first.nc")
    pursuit("track", *story, "rest.csv", "--start", "first.nc", "--out", "rest.nc")
    whole, rest = xr.load_dataset("whole.nc"), xr.load_dataset("rest.nc")
    xr.testing.assert_allclose(rest.state_belief, whole.state_belief)


@pytest.mark.parametrize("reports", [["cold", "warm", "hot"], [0, 1, 2]])
def test_surveys_with_other_reports_than_yes_and_no_are_drawn(reports):
    table = xr.DataArray(np.full((20, 20, 3), 1 / 3), {"report": reports}, ["surveyed", "node", "report"])
    beliefs = track(RING, {"round": [1, 2, 3], "survey": [4, 9, 2], "found": reports}, sensor=table)
    [marks] = draw_beliefs(beliefs).axes[0].lines
    assert (marks.get_label(), list(marks.get_xdata())) == ("survey", [1, 2, 3])


def test_only_beliefs_that_an_older_release_would_misread_have_a_newer_format(pursuit):
    for found, version in ("yes", 1), ("clue", 2):
        Path("log.csv").write_text(f"round,survey,found\n1,attic,{found}\n")
        pursuit("track", EXAMPLES / "house.csv", "log.csv", "--out", "beliefs.nc")
        assert xr.load_dataset("beliefs.nc").format_version == version
        assert pursuit("show", "beliefs.nc", "--out", "page.html").status == 0


def test_a_plan_and_a_game_with_tuples_for_labels_can_be_stored_by_xarray(tmp_path):
    grid = nx.grid_2d_graph(3, 3)
    for result in search.plan(grid, searchers=[(0, 0)], rounds=1, workers=1), chase.play(8, graph=grid):
        result.to_netcdf(tmp_path / "result.nc")
        assert xr.load_dataset(tmp_path / "result.nc").node[1] == "(0, 1)"


def test_a_result_is_no_start_for_other_hidden_states_of_the_same_number():
    moods = {"roaming": Walk(stay=OneOf([0.1, 0.2])), "hiding": Still()}
    model = Model(RING, transition=Mixture(moods))
    beliefs = track(model, {"round": [1], "survey": [3], "found": [True]})
    backward = nx.cycle_graph(range(19, -1, -1))
    for other, message in (
        (model.replace(stay=OneOf([0.8, 0.9])), "the priors"),
        (model.replace(transition=Mixture(dict(reversed(moods.items())))), "the behaviours"),
        (Model(backward, transition=model.motion), "another order"),
    ):
        with pytest.raises(InputError, match=message):
            other.replace(start=beliefs)


def test_a_belief_by_node_says_that_it_loses_the_heading():
    beliefs = track(RING, {"round": [1, 3]}, transition=runner())
    with pytest.warns(UserWarning, match="give the whole dataset"):
        Model(RING, transition=runner(), start=beliefs.belief.sel(round=3))


def test_a_repeated_start_means_any_of_them(pursuit):
    Path("log.csv").write_text("round\n1\n")
    result = pursuit("track", EXAMPLES / "house.csv", "log.csv", "--start", "porch", "--start", "attic")
    assert result.out.count("0.5\n") == 2


def test_a_table_may_list_only_the_nodes_that_hold_a_receiver():
    near = nx.floyd_warshall_numpy(RING) <= 2
    table = np.stack([0.9 - 0.8 * near, 0.1 + 0.8 * near], axis=-1)
    axes = {"surveyed": list(RING), "node": list(RING), "report": ["weak", "strong"]}
    whole = xr.DataArray(table, axes, list(axes))
    some = Model(RING, sensor=whole.sel(surveyed=[15, 5]))
    log = simulate(some, 30, observer=False)
    assert set(log.survey) == {5, 15}
    assert_allclose(track(some, log).belief, track(RING, log, sensor=whole).belief)
    with pytest.raises(InputError, match="no row for a survey of node 6"):
        track(some, {"round": [1], "survey": [6], "found": ["weak"]})


def test_log_densities_of_any_size_are_likelihoods():
    densities = np.random.default_rng(0).normal(size=(6, 20))
    plain = track(RING, likelihood=np.exp(2 * densities))
    for shift in (-5000, 5000):
        logs = track(RING, Evidence(log_likelihood=densities + shift, likelihood=np.exp(densities)))
        assert_allclose(logs.belief, plain.belief)
        assert logs.log_likelihood == pytest.approx(plain.log_likelihood + 6 * shift)


def test_a_design_is_surveyed_where_it_says_and_reports_as_the_sensor_would():
    design = {"round": np.arange(1, 4001, 2), "survey": np.arange(2000) % 20, "range": 4}
    log = simulate(RING, design=pd.DataFrame(design), false_negative=0.3, false_positive=0.1)
    assert len(log) == 3999 and log.survey.dropna().tolist() == design["survey"].tolist()
    looks = log.dropna(subset="survey")
    gap = (looks.survey - looks.truth).to_numpy(int) % 20
    said = (looks.found == "yes").groupby(np.minimum(gap, 20 - gap) <= 4).mean()
    assert_allclose(said, [0.1, 0.7], atol=0.05)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"distraction": 0.1}, "the motion walk has no `distraction=`"),
        ({"transition": "flee+distraction=0.2", "distraction": 0.1}, "has its own; give it once"),
        ({"speed": 4}, "the motion walk has `speed=`, but the map has no lengths"),
        ({"transition": Walk}, r"as Walk\(\)"),
        (
            {"transition": as_motion(nx.path_graph(3), np.eye(3))},
            "the motion was made for a graph .* this map",
        ),
        ({"walked": "team.gpx"}, "`walked=` is evidence"),
        ({"start": [1, 2]}, "give OneOf"),
    ],
)
def test_parts_that_do_not_fit_are_named(keywords, message):
    with pytest.raises(InputError, match=message):
        Model(RING, **keywords)


def test_one_log_is_expected_where_a_list_is_given():
    with pytest.raises(InputError, match="only fit and posterior take a list"):
        track(RING, [{"round": [1]}, {"round": [1]}])


def test_help_names_every_keyword():
    assert all(f"\n{name}: " in track.__doc__ for name in ("false_negative", "turn_time", "log_likelihood"))
