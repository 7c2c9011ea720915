"""What one public function returns, the others take; and what a call cannot take, it refuses by name."""

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from agents.capture.classic.learner import FEATURES
from experiments import capture, chase, tracking
from experiments.capture.training import first_weights
from inference import fit, score, track
from model import Mixture, OneOf, Still, Walk
from model.errors import InputError
from model.io.datasets import load_dataset

RING = nx.cycle_graph(14)
LOG = {"round": [1, 2, 3], "survey": [1, 2, 3], "found": ["no"] * 3}
ERRORS = {"false_negative": 0.2, "false_positive": 0.1}


@pytest.fixture(scope="module")
def game():
    games = (chase.play(8, graph=RING, game=number, **ERRORS) for number in range(20))
    return next(game for game in games if game.sizes["round"] > 4)


@pytest.mark.parametrize("target", ["prey", "predator"])
def test_tracking_a_chase_s_record_gives_the_agent_s_beliefs_and_their_score(game, target):
    start = game.position.sel(role=target)[0].item() if target == "predator" else None
    tracked = track(RING, game.sel(target=target), target=target, start=start, **ERRORS)
    believed = game.belief.sel(target=target, phase="survey")
    assert_allclose(tracked.belief, believed, atol=1e-12)
    path = game.position.sel(role=target)
    expected = np.log(believed.sel(node=path)).mean()
    assert track(game, game, target=target, start=start, **ERRORS).belief.equals(tracked.belief)
    for scored in score(game.sel(target=target)), score(game, path), score(tracked, game):
        assert_allclose(scored.log_score, expected)


def test_a_record_says_which_animal_it_can_speak_of(game, tmp_path):
    for call in (lambda: track(RING, game), lambda: score(game)):
        with pytest.raises(InputError, match="both animals were hidden"):
            call()
    one = chase.play(4, graph=RING, out=tmp_path / "game.nc")
    assert_allclose(track(RING, tmp_path / "game.nc").belief, one.belief.sel(target="prey", phase="survey"))
    assert score(tmp_path / "game.nc").identical(score(one))
    with pytest.raises(InputError, match="no reports on the predator"):
        track(RING, one.sel(target="predator"))
    with pytest.raises(InputError, match=r"holds beliefs; expected a log.*`start=`"):
        track(RING, track(RING, LOG))


def test_a_behaviour_with_a_slash_in_its_name_is_stored_and_read_back(tmp_path):
    mixture = Mixture({"on foot/bike": Walk(stay=OneOf([0.1, 0.5])), "hiding": Still()})
    beliefs = track(RING, LOG, transition=mixture)
    tracking.save_beliefs(beliefs, tmp_path / "b.nc")
    name = "on foot/bike.stay_belief"
    assert load_dataset(tmp_path / "b.nc")[name].equals(beliefs[name])


def test_beliefs_are_written_in_the_format_that_their_name_says(pursuit, tmp_path):
    with pytest.raises(InputError, match="expected a file name ending in"):
        tracking.save_beliefs(track(RING, LOG), "b.gpx")
    (tmp_path / "g.csv").write_text("from,to\na,b\nb,c")
    (tmp_path / "log.csv").write_text("round,survey,found\n1,a,no\n2,b,no")
    assert pursuit("track", "g.csv", "log.csv", "--out", "direct.html", "--out", "b.nc").status == 0
    assert pursuit("track", "g.csv", "log.csv", "--out", "alone.html").status == 0
    assert pursuit("show", "b.nc", "--out", "shown.html").status == 0
    pages = {(tmp_path / f"{name}.html").read_text() for name in ("direct", "alone", "shown")}
    assert len(pages) == 1


def test_a_pair_of_decimals_in_a_file_of_options_is_one_place(pursuit, tmp_path):
    (tmp_path / "g.csv").write_text("from,to\na,b\nb,c")
    (tmp_path / "n.csv").write_text("node,lat,lon\na,54.0,3.0\nb,54.001,3.0\nc,54.002,3.0")
    (tmp_path / "log.csv").write_text("round\n1")
    (tmp_path / "o.toml").write_text('start = [54.002, 3]\nnodes-file = "n.csv"\nout = "b.nc"')
    assert pursuit("track", "g.csv", "log.csv", "--options", "o.toml").status == 0
    assert load_dataset("b.nc").belief.values.tolist() == [[0, 0, 1]]


def test_a_sweep_of_the_round_limit_keeps_each_game_s_length():
    swept = chase.sweep({"rounds": [2, 5]}, 8, graphs=1, games=50, per_game=True, workers=1)
    assert swept.game_rounds.max(["agent", "hidden", "graph", "game"]).values.tolist() == [2, 5]


def test_moves_rank_by_their_chance_of_a_win_and_then_by_their_rounds():
    values = chase.solve(nodes=10, distraction=0.4)
    graph = nx.Graph(values.edges.values.tolist())
    misled = 0
    for agent in graph:
        moves = values.sel(to=[agent, *graph[agent]], agent=agent)
        surest = moves.move_win_probability >= moves.move_win_probability.max("to") - 1e-9
        playing = moves.expected_rounds.notnull()
        best = moves.move_expected_rounds.where(surest).min("to")
        assert_allclose(best.where(playing), moves.expected_rounds, rtol=1e-6)
        misled += int((playing & (moves.move_expected_rounds.min("to") < best - 1e-6)).sum())
    assert misled


def test_a_partial_reset_is_refused_with_the_way_to_have_one():
    with pytest.raises(InputError, match='vectorization_mode="sync"'):
        chase.ChaseVectorEnv(2).reset(options={"reset_mask": np.array([True, False])})


def test_a_record_gives_its_maze_and_a_training_its_weights():
    record = capture.record("random", "random", "random:3", moves=4, workers=1)
    for layout in record, record.attrs["layout_text"]:
        assert str(capture.load_maze(layout)) == str(capture.load_maze("random:3"))
    assert capture.tournament("random,baseline", record, moves=4, workers=1).layout[0] == "random:3"
    training = xr.Dataset({"weights": (("played", "feature"), [[0.0], [2.5]])}, {"feature": ["threat"]})
    for init in training, {"threat": 2.5}:
        assert first_weights(init)[FEATURES.index("threat")] == first_weights(init).sum() == 2.5


def test_a_game_is_written_as_the_page_that_show_makes_of_it(pursuit, tmp_path):
    for play in ("chase", "play", "--agent", 8, "--nodes", 10), ("capture", "play", "--moves", 4):
        for command, out in (play, "a.html"), (play, "a.nc"), (("show", "a.nc"), "b.html"):
            assert pursuit(*command, "--out", out).status == 0
        assert (tmp_path / "a.html").read_text() == (tmp_path / "b.html").read_text()


@pytest.mark.parametrize("target", ["prey", "predator"])
@pytest.mark.parametrize("rules", [{"prey": "flee", "start": 7, "distraction": 0.7}, {"range": 1, **ERRORS}])
def test_a_record_is_tracked_under_its_own_rules(target, rules):
    game = chase.play(8, nodes=12, game=1, **rules)
    played = game.belief.sel(target=target, phase="survey")
    assert_allclose(track(game, game, target=target).belief, played, atol=1e-12)


def test_what_a_record_cannot_hold_is_asked_for():
    game = chase.play(4, nodes=12, prey=Walk(stay=OneOf([0.2, 0.6])))
    with pytest.raises(InputError, match="cannot hold its game's `transition=`"):
        track(game, game)
    with pytest.raises(InputError, match="differ in `false_negative=`"):
        fit(game, [chase.play(4, nodes=12, false_negative=each) for each in (0.1, 0.2)], "stay")
