"""An ordinary slip gets a message that names it. No part of a call is passed over in silence."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from gymnasium.error import InvalidAction

from experiments import capture, chase, tracking
from inference import track
from model import Between
from model.errors import InputError

RING = nx.cycle_graph(8)
LOG = {"round": [1, 2], "survey": [1, 2], "found": ["no", "no"]}
SMALL = {"games": 2, "workers": 1}
ONE = {"graphs": 1, "nodes": 8, **SMALL}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: chase.run(8, per_game="no", **ONE), "`per_game=` must be True or False"),
        (lambda: capture.play("random", "random", time_limits="no"), "`time_limits=` must be True or False"),
        (lambda: chase.run(8, out=True, **ONE), "expected the name of a file, not True"),
        (lambda: chase.run(8, out="", **ONE), "expected the name of a file, not ''"),
        (lambda: chase.run(8, out="results.nc", **ONE), "expected a folder"),
        (lambda: tracking.save_beliefs("b.nc", track(RING, LOG)), "name of a file, not a Dataset"),
        (lambda: tracking.save_beliefs(track(RING, LOG).belief, "b.csv"), "as a whole Dataset"),
        (lambda: capture.verify([]), "name of a file, not a list"),
        (lambda: chase.run(lambda view: view.node, **ONE), "not a function object"),
        (lambda: tracking.check(3), "expected a class"),
        (lambda: chase.sweep(None, 8, **ONE), "`vary=` takes exactly one"),
        (lambda: chase.run(8, range=Between(0, 2), **ONE), "^the map has no lengths, so `range=`"),
        (lambda: chase.run(8, nodes=2), "`nodes=` must be"),
        (lambda: capture.tournament("random,baseline", None), "None: no such layout"),
        (lambda: capture.CaptureEnv("cellar").step(0), "call reset"),
    ],
)
def test_a_slip_is_refused_by_name_and_writes_nothing(call, message, tmp_path):
    with pytest.raises(InputError, match=message):
        call()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: chase.run(8, graph=RING, graphs=5, **SMALL), "`graphs=` has no effect"),
        (lambda: chase.run(8, hidden="prey", **ONE), "only its own setting"),
        (lambda: chase.sweep({"rounds": [2]}, 8, rounds=3, **ONE), "`rounds=` has no effect"),
        (lambda: chase.solve(nodes=5, rounds=3), "`rounds=` has no effect"),
        (lambda: chase.solve(nodes=5, false_negative=0.1), "`false_negative=` has no effect"),
    ],
)
def test_a_keyword_that_changes_nothing_gets_a_notice(call, message):
    with pytest.warns(UserWarning, match=message):
        call()


def test_an_option_that_is_typed_twice_loses_nothing_in_silence(pursuit):
    run = "chase", "run", "--graphs", 1, "--games", 2, "--agents", 8
    refused = pursuit(*run, "--agents", 7)
    assert refused.status == 2 and "--agents is given twice; give it once" in refused.err
    noted = pursuit(*run, "--games", 3)
    assert "× 3 games" in noted.out and "--games is given twice, and the last counts" in noted.err


def test_a_tilde_is_the_home_folder_and_an_input_there_is_kept(tmp_path, monkeypatch, pursuit):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    tracking.save_beliefs(track(RING, LOG), "~/b.csv")
    assert [file.name for file in tmp_path.rglob("*")] == ["home", "b.csv"]
    assert track(RING, LOG, start="~/b.csv").belief[0, 2] == 0
    (tmp_path / "home/g.csv").write_text("from,to\n1,2")
    assert "also an input" in pursuit("track", "~/g.csv", "--out", "home/g.csv", "--overwrite").err


def test_values_come_in_any_usual_container():
    swept = chase.sweep({"rounds": (limit for limit in (2, 3))}, 8, **ONE)
    assert swept["rounds"].values.tolist() == [2, 3]
    assert track(RING, pd.DataFrame(LOG).to_xarray()).belief.equals(track(RING, LOG).belief)
    for layouts in np.int64(2), "cellar,gates":
        assert capture.tournament("random,baseline", layouts, moves=4, **SMALL).attrs["layouts"] == 2


def test_an_action_is_one_whole_number():
    env = chase.ChaseEnv(nodes=8)
    env.reset(seed=0)
    for action in 1.7, None, np.array([1, 2]):
        with pytest.raises(InvalidAction):
            env.step(action)
    assert env.step(np.array([1]))[0]["phase"] == 1
