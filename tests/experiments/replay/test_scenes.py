"""A scene says what its file says, also after it is cut or thinned."""

import re

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from hypothesis import assume, example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from experiments import capture, chase
from experiments.capture.scene import _heading
from experiments.replay import show
from experiments.report import page
from experiments.report.names import abbreviate
from experiments.report.player.packing import _VALUES, encode
from experiments.report.player.painter import place_labels
from experiments.report.player.scene import Marks, Trail
from experiments.report.player.style import Style
from inference import track
from model.capture import rules
from model.capture.maze import Maze
from model.capture.state import ACTIONS
from model.errors import InputError
from model.support.display import percent
from tests.experiments.replay.samples import ROOMS, bent_road_beliefs, packed, sample, town_story


def marked(scene, name, frame):
    """From the label of each node that has this mark to its badge."""
    [marks] = [marks for marks in scene.marks if marks.style.name == name]
    here = (marks.first <= frame) & (frame < marks.stop)
    return {
        scene.board.labels[node]: badge
        for node, badge in zip(marks.node[here], marks.badge[here], strict=True)
    }


def story(scene, frame):
    """Of a scene with one phase."""
    return " ".join([*(event.text for at, event in scene.told() if at == frame), scene.caption(frame)])


def times(scene, kind):
    return [event.time for _, event in scene.told() if kind in event.style.name]


def path_of(scene, token):
    return [scene.board.labels[node] for node in scene.tokens[token].node]


def test_a_chase():
    game = sample("chase-game")
    scene = show(game).scene().in_phase()
    for token, role in enumerate(game.role.values):
        truth = [*game.position.sel(role=role).values, game.final_position.sel(role=role).item()]
        assert path_of(scene, token) == list(map(str, truth))
    for heat in scene.heats:
        np.testing.assert_array_equal(heat.belief[:-1], game.belief.sel(target=heat.name, phase="survey"))
        assert scene.tokens[heat.token].styles[0].name == heat.name
    for frame, (node, found) in enumerate(zip(game.survey.values, game.found.values.T, strict=True)):
        assert list(marked(scene, "survey: found" if found.any() else "survey: nothing", frame)) == [
            str(node)
        ]
        assert ("the prey" in story(scene, frame), "the predator" in story(scene, frame)) == tuple(found)
    assert scene.clock(len(scene) - 1) == "the end" and "Caught: the" in story(scene, len(scene) - 1)


def test_a_capture_game():
    game = sample("capture-game")
    scene = show(game, span=(100, None)).scene().thinned(9)
    assert scene.times.tolist() == list(range(100, 301, 25))
    for frame, move in enumerate(scene.times):
        state = game.sel(move=move)
        assert set(marked(scene, "dot", frame)) == {f"({x}, {y})" for y, x in np.argwhere(state.dots.values)}
        for agent, (x, y) in enumerate(state.position.values):
            token = scene.tokens[agent]
            assert path_of(scene, agent)[frame] == f"({x}, {y})"
            assert ("Pacman" in token.styles[token.style[frame]].name) == state.pacman[agent]
            assert token.badge[frame] == state.carrying[agent]
            assert scene.heats[agent].belief[frame, token.node[frame]] == state.belief[agent, y, x]


def test_an_evacuation():
    run = sample("evacuation-run")
    scene = show(run).scene()
    assert path_of(scene, 1) == list(map(str, run.position.sel(agent=2).values))
    for step, waiting in enumerate(run.waiting.values):
        expected = {
            str(site): people for site, people in zip(run.site.values, waiting, strict=True) if people
        }
        assert marked(scene, "people waiting", step) == expected
    step = np.flatnonzero(run.action.values == "block")[0]
    near, far = run.roads.values[run.blocked.values[step]]
    assert f"blocks the road between {near} and {far}" in story(scene, step)
    assert not marked(scene, "blocked road", step - 1) and str(near) in marked(scene, "blocked road", step)


def test_tracked_beliefs_keep_each_survey_in_its_round():
    beliefs = sample("beliefs")
    scene = show(beliefs, span=(2, 4)).scene()
    for frame, number in enumerate((2, 3, 4)):
        surveyed = marked(scene, "survey: found", frame) | marked(scene, "survey: nothing", frame)
        assert set(surveyed) == set(beliefs.survey.values[beliefs.survey_round.values == number])
        assert all(node in story(scene, frame) for node in surveyed)


def test_the_caption_the_marks_and_the_entropy_follow_the_phase():
    game = sample("chase-game")
    prior, survey, entry = (show(game, phase=phase).scene().in_phase() for phase in game.phase.values)
    for frame, (place, move) in enumerate(zip(game.survey.values, game.move.values, strict=True)):
        assert "survey" not in story(prior, frame) and "move" not in story(prior, frame)
        assert not any(marked(prior, marks.style.name, frame) for marks in prior.marks)
        assert f"survey of {place} " in story(survey, frame) and f"survey of {place} " in story(entry, frame)
        assert path_of(entry, 0)[frame] == str(move) and not marked(entry, "agent's next node", frame)
    for scene, phase in zip((prior, survey, entry), game.phase.values, strict=True):
        belief = game.belief.sel(target="predator", phase=phase).values
        bits = [-sum(p * np.log2(p) for p in row if p) for row in belief]
        np.testing.assert_allclose(scene.curves[1].values[:-1], bits, atol=1e-12)


def test_a_survey_s_range_and_mistakes_are_told():
    graph = nx.grid_2d_graph(5, 6)
    kinds = set()
    for number in range(4):
        game = chase.play(
            8, graph=graph, game=number, prey="flee", range=1, false_negative=0.3, false_positive=0.2
        )
        scene, expected = show(game).scene().in_phase(), {"missed": [], "false alarm": []}
        for frame, place in enumerate(game.survey.values):
            near = {place, *graph[place]}
            assert set(marked(scene, "in range", frame)) == set(map(str, near))
            assert f"within 1 edge of {place}" in story(scene, frame)
            for node, found in zip(game.position.values[1:, frame], game.found.values[:, frame], strict=True):
                if found != (node in near):
                    expected["false alarm" if found else "missed"].append(frame + 1)
        assert {kind: times(scene, kind) for kind in expected} == expected
        assert not any(times(show(game, truth=False).scene(), kind) for kind in expected)
        kinds |= {kind for kind in expected if expected[kind]}
    assert len(kinds) == 2
    np.testing.assert_array_equal(scene.board.points, list(graph))


def test_a_sensor_s_own_reports_are_quoted():
    graph = nx.cycle_graph(10)
    hops = nx.floyd_warshall_numpy(graph)
    axes = {"surveyed": range(10), "node": range(10), "report": ["near", "far", "silent"]}
    sensor = xr.DataArray(np.stack([hops <= 1, hops == 2, hops > 2], -1) * 1.0, axes, tuple(axes))
    game = chase.play(4, graph=graph, sensor=sensor)
    scene = show(game).scene().in_phase()
    for frame, report in enumerate(game.report.sel(target="prey").values):
        assert f"reports “{report}” for the prey." in story(scene, frame)
    tracked = show(track(graph, {"round": [1], "survey": [3], "report": ["far"]}, sensor=sensor)).scene()
    assert story(tracked, 0) == "A survey of 3 reports “far”." and list(marked(tracked, "survey", 0)) == ["3"]


@pytest.mark.parametrize(("outcome", "met"), [("win", [1]), ("loss", [2]), ("timeout", [])])
def test_without_the_truth_a_chase_s_page_holds_only_the_animal_that_was_met(outcome, met):
    text = show(sample("chase-game").assign_attrs(outcome=outcome), truth=False).html()
    for index, token in enumerate(packed(text)["tokens"][1:], 1):
        assert set(token["node"][:-3]) == {-1} and (token["node"][-1] >= 0) == (index in met)
    assert (
        not any(f"<dt>{name}<" in text for name in ("outcome", "seed", "game")) and "<dt>distraction<" in text
    )
    assert show(sample("chase-game").assign_attrs(outcome=outcome)).title == show(sample("chase-game")).title


def test_without_the_truth_a_page_does_not_depend_on_what_was_hidden():
    game = sample("chase-game")
    other = game.copy(deep=True).assign_attrs(seed=99)
    other.position.values[1:, :-1] = 1
    other.final_position.values[2] = 1
    assert show(other, truth=False).html() == show(game, truth=False).html()
    assert packed(show(other).html()) != packed(show(game).html())


def test_without_the_truth_a_page_does_not_depend_on_the_true_model():
    game = sample("chase-game").assign_attrs(assume="distraction=0.2, start=3, range=0")
    one = game.assign_attrs(distraction=0.9, start="5", start_digest="ab", range=0)
    other = game.assign_attrs(distraction="0..1", start="7", prey="flee", prey_digest="cd", range=2)
    assert show(one, truth=False).html() == show(other, truth=False).html()
    assert "assume distraction=0.2" in show(one).title and "start 5" in show(one).html()


def test_without_the_truth_a_pacman_s_heading_does_not_tell_where_it_came_from():
    visible = np.array([False, True, True])
    from_west, from_north = (_heading(np.array([before, 0, 1j]), visible) for before in (-1, 1j))
    assert from_west[1:].tolist() == from_north[1:].tolist() == [0, 1]


@pytest.mark.parametrize("view", [{"truth": False}, {"hide_truth": True}])
def test_both_teams_beliefs_cannot_hide_the_truth(view):
    with pytest.raises(InputError, match="choose red or blue"):
        show(sample("capture-game"), layer="both", **view).html()


def test_a_sighting_within_the_true_range_is_no_false_alarm():
    game = sample("chase-game").assign_attrs(range="OneOf([0, 99])")
    truth = xr.DataArray([99.0, 99.0], {"parameter": ["prey.range", "predator.range"]})
    game = game.assign(parameter_truth=truth, found=game.found | True)
    assert times(show(game).scene(), "prey found") and not times(show(game).scene(), "false alarm")


def test_a_page_lists_every_round_of_its_span():
    game = sample("chase-game")
    long = game.isel(round=np.arange(70) % game.sizes["round"]).assign_coords(round=np.arange(1, 71))
    for span, rounds in {(None, None): range(1, 71), (3, 5): range(3, 6)}.items():
        listed = re.findall(r'<td[^>]*"round">(\d+)', show(long, span=span).html())
        assert listed == list(map(str, rounds))


def test_without_the_truth_a_team_s_page_has_neither_unseen_opponents_nor_their_beliefs():
    game = sample("capture-game")
    scene = packed(show(game, layer="blue", truth=False).html())
    assert [heat["name"] for heat in scene["heats"]] == ["red 0", "red 2"] and len(scene["layers"]) == 1
    known = np.array([token["node"] for token in scene["tokens"]]) >= 0
    np.testing.assert_array_equal(known, game.visible.values.T | np.array([[False], [True]] * 2))


def test_capture_s_events_are_those_that_the_rules_report():
    kinds = {"eaten": rules.KILLED | rules.DIED, "banked": rules.BANKED, "capsule": rules.ATE_CAPSULE}
    seen = set()
    for game in (
        sample("capture-game"),
        *(capture.record("baseline", "baseline", layout="cellar", seed=n) for n in range(2)),
    ):
        maze = Maze(game.attrs["layout_text"].splitlines(), "maze")
        board, state = maze.board(), maze.initial_state(int(game.mover[0]), int(game.attrs["move_limit"]))
        turns = zip(game.mover.values[:-1].tolist(), game.action.values[:-1], strict=True)
        bits = np.array(
            [0] + [rules.step(board, state, agent, ACTIONS.index(action)) for agent, action in turns]
        )
        scene = show(game).scene()
        for kind, bit in kinds.items():
            assert sorted(set(times(scene, kind))) == np.flatnonzero(bits & bit).tolist()
        for move in np.flatnonzero(bits & kinds["eaten"]):
            agent = int(game.mover[move - 1])
            name = f"{('red', 'blue')[agent % 2]} {agent}"
            assert (f"eats {name}" if bits[move] & rules.DIED else f"{name} eats") in story(scene, move)
        seen |= {event.style.name for event in scene.events}
    assert seen >= {"Pacman eaten", "banked", "capsule", "game over"}


def test_an_agent_that_banks_and_is_eaten_in_one_move_drops_nothing():
    game = sample("capture-game")
    move = int(np.flatnonzero(np.diff(game.returned.sum("agent")))[0])
    agent = int(game.mover[move])
    game = game.isel(move=[move, move + 1]).copy(deep=True)
    game.position[:, agent ^ 1] = game.position[1, agent]  # a Pacman waits where it comes home, scared
    game.position[1, agent] = sample("capture-game").position[0, agent]
    told = story(show(game).scene(), 1)
    assert game.carrying[0, agent] > 0 and "Ghost eaten" in told and "Banked" in told and "drops" not in told


def test_a_token_in_sight_stands_the_same_whoever_hides_on_its_node():
    game = sample("chase-game").assign_attrs(hidden="prey")
    game.position.loc["prey"] = game.position.loc["predator"]
    _, prey, predator = show(game).scene().standing()[:, :-3]
    assert (predator[:, 2] == 0).all() and (prey[:, 2] > 1).all()
    np.testing.assert_array_equal(prey[:, :2], predator[:, :2])


def test_a_route_keeps_to_the_right_and_its_arrows_point_ahead():
    points = np.array(
        [[0.0, 0], [5, 0], [5, 0], [10, 0], [10, 10], [10, 0]]
    )  # east with a hold, north, and back
    route = Trail(Style("", "dash", None), points, np.arange(6), 0)
    np.testing.assert_allclose(route.rights(), [[0, -1]] * 3 + [[1, -1], [0, 0], [-1, 0]], atol=1e-12)
    np.testing.assert_allclose(route.arrows(np.array([[0, 0], [10, 10]]))[:, 2] / np.pi, [0, 0, 0.5, -0.5])


def test_an_evacuation_s_last_frame_says_how_it_ended():
    scene = show(sample("evacuation-run")).scene()
    assert "2 of 11 people saved by time 28" in story(scene, len(scene) - 1)


@pytest.fixture
def town(pursuit):
    """Its rounds last five minutes, from 14:00 to 15:25."""
    assert pursuit("track", *town_story(), "--out", "town.nc").status == 0
    return "town.nc"


def test_a_track_shows_as_it_is_walked_and_a_ping_is_no_find(town):
    scene = show(town).scene()
    [walked] = scene.trails
    drawn = walked.first[~np.isnan(walked.points[:, 0])]
    walking = [frame for frame in range(len(scene)) if "track is being walked" in story(scene, frame)]
    assert 0 < drawn.min() <= walking[0] <= drawn.min() + 1 and walking[-1] == drawn.max()
    assert not any("No survey" in story(scene, frame) for frame in walking)
    assert story(scene, 14).startswith("Sighting: a survey within 300 m of 54.0018, 3.0045 reports")


@pytest.mark.filterwarnings("ignore:--span")
def test_a_span_may_be_given_by_the_clock(town):
    for span, rounds in {
        "15:20": (17, 18),
        "14:10-14:32": (3, 7),
        "-14:05": (1, 2),
        ("15:00", None): (13, 18),
        "15-17": (15, 17),
        "10:12": (10, 12),  # no round is at that time
        "3:5": (3, 5),
    }.items():
        assert tuple(show(town, span=span).scene().times[[0, -1]]) == rounds
    with pytest.raises(InputError, match="no clock"):
        show(sample("beliefs"), span="15:20-").scene()


def test_each_kind_of_evidence_is_drawn_and_told_as_what_it_is():
    scene = show(sample("beliefs-ground")).scene()
    assert "Clue: a survey within 40 m of" in story(scene, 1) and "has been there" in story(scene, 1)
    assert "(until 14:40, POD 60%) reports nothing" in story(scene, 2)
    assert "Doubtful sighting" in story(scene, 3) and "(credibility 50%)" in story(scene, 3)
    assert ["under way" in story(scene, frame) for frame in range(6)] == [False] * 3 + [True] * 2 + [False]
    for kind, first in {"clue": 1, "searched": 2, "doubtful sighting": 3}.items():
        assert [bool(marked(scene, kind, frame)) for frame in range(6)] == [
            frame >= first for frame in range(6)
        ]
    [area] = scene.areas
    assert area.first == 2 and np.ptp(area.rings[0], axis=0) == pytest.approx([157, 178], abs=3)  # in metres


def test_roads_and_ground_share_a_scale_that_leaves_out_1_percent_at_most():
    beliefs = sample("beliefs-ground")
    board = show(beliefs).scene().board
    area = beliefs.square_metres.values + 40 * beliefs.metres.values
    assert np.ptp(board.density(area / area.sum())[area > 0]) < 1e-9
    for belief in beliefs.belief.values:
        density, levels = (
            board.density(belief)[:-1],
            board.levels(belief),
        )  # the last node is beyond the ground
        assert (
            belief[:-1][density < levels[0]].sum() <= 0.01 and belief[:-1][density > levels[-1]].sum() <= 0.05
        )
    [(_, shores), _] = board.outlines
    assert (len(board.lakes), np.isnan(shores[:, 0]).sum()) == (1, 2)  # a pond and a brook


def test_a_briefing_s_rows_begin_where_the_plan_says():
    plan = sample("search-plan-streets")
    scene = show(plan).scene()
    for number, (token, trail) in enumerate(zip(scene.tokens, scene.trails, strict=True), 1):
        legs = plan.isel(leg=plan.leg_searcher == number)
        assert [row[1] for row in trail.briefing.rows] == legs.leg_text.values.tolist()
        corners = trail.points[[stop.corner for stop in trail.stops]]
        np.testing.assert_allclose(corners, scene.board.flat(legs.leg_xy.values), atol=0.5)
        for frame in range(len(scene)):
            np.testing.assert_allclose(trail.points[trail.first <= frame][-1], token.points[frame], atol=1e-3)


def test_a_page_shows_no_date_that_was_never_given():
    graph = nx.path_graph(3)
    beliefs = track(
        graph, {"time": ["14:05"], "survey": [1], "found": [False]}, since="14:00", round_length="1min"
    )
    text = show(beliefs).html()
    assert "14:00" in text and "1900" not in str(packed(text)["clocks"]) + text[text.index("<dl") :]


def test_a_map_without_coordinates_lists_places_and_not_single_cells():
    graph = nx.path_graph(2)
    graph.edges[0, 1]["length"] = 1000
    [heat] = packed(show(track(graph, transition="still", since="14:00", until="14:01")).html())["heats"]
    assert heat["places"][0][0]["probability"] == pytest.approx(0.2, abs=0.015)  # 100 m each way


def test_a_colour_key_keeps_its_unit_and_never_passes_100_percent(town):
    tops = [top.split("%") for _, top in packed(show(town).html())["heats"][0]["keys"]]
    assert all(0 < float(share) <= 100 for share, _ in tops)
    assert len({unit for _, unit in tops}) == 1 < len({share for share, _ in tops})


def test_each_of_ten_searchers_has_a_colour_and_the_plan_s_figures_are_its_verdict_s():
    plan = sample("search-plan")
    scene = show(plan).scene()
    assert f"{plan.found.values[-1]:.2%}" in story(scene, 0)
    assert f"{plan.found.values[-1]:.2%}. This plan is proved optimal." in story(scene, len(scene) - 1)
    many = plan.isel(searcher=[0] * 10).assign_coords(searcher=[1] * 10)
    assert len({token.styles[0].fill for token in show(many).scene().tokens}) == 10


def test_pick_ups_rescues_and_totals_are_told():
    scene = show(sample("evacuation-game")).scene()
    assert "Picked up: vehicle 2 takes 9 people aboard at 2." in story(scene, 2)
    assert "takes 1 person aboard at 8. Rescued: vehicle 2 brings 10 people to the shelter at 7." in story(
        scene, 4
    )
    assert [token.text for token in scene.tokens] == ["1", "2"]
    totals = {curve.name: curve.values[-1] for curve in scene.curves}
    assert totals == {"people saved": 10, "by vehicle 1": 0, "by vehicle 2": 10}


def test_thinning_keeps_every_event_and_a_span_only_its_own():
    whole = show(sample("capture-game")).scene()
    thin, (_, first), (_, second) = whole.thinned(3), *whole.told()[:2]
    assert len(thin.told()) == len(whole.events) and f"in move {first.time}:" in thin.told()[0][1].text
    assert [event.time for event in whole.between(first.time + 1, second.time).events] == [second.time]


def test_a_plan_s_searchers_follow_their_routes():
    plan = sample("search-plan")
    scene = show(plan).scene()
    for searcher, (route, trail) in enumerate(zip(plan.route.values, scene.trails, strict=True)):
        assert path_of(scene, searcher) == route.tolist() and trail.first.tolist() == scene.times.tolist()
        np.testing.assert_array_equal(trail.points, scene.board.points[scene.tokens[searcher].node])
    assert f"{plan.found.values[3]:.2%} so far" in story(scene, 3)
    assert times(scene, "likeliest find") == [np.diff(plan.found).argmax() + 1]


def test_a_field_log_s_start_is_marked_and_its_few_looks_are_events():
    graph = nx.Graph([("a", "b", {"length": 400})])
    graph.add_nodes_from([("a", {"x": 0, "y": 0}), ("b", {"x": 400, "y": 0})])
    log = {"round": [1, 9, 30], "survey": [None, "a", "b"], "range": 50, "found": [None, False, True]}
    scene = show(track(graph, log, start="b", speed=3, round_length="1min", path=True)).scene()
    assert [(event.style.name, event.time) for event in scene.events] == [("searched", 9), ("sighting", 30)]
    [start] = [marks for marks in scene.marks if marks.style.name == "last known point"]
    assert (scene.board.points[start.node] + start.offset).tolist() == [[400, 0]]
    assert not scene.tokens


def test_a_survey_on_a_map_is_a_circle_around_its_own_place():
    scene = show(bent_road_beliefs()).scene()
    [marks] = [marks for marks in scene.marks if marks.style.name == "sighting"]
    np.testing.assert_allclose(scene.board.points[marks.node] + marks.offset, [[390, 190]])
    assert marks.reach.tolist() == [60] and "within 60 m of 390, 190 reports the target" in story(scene, 1)


def test_long_names_keep_what_tells_them_apart():
    names = [*ROOMS, ROOMS[0].replace("Main", "Annex"), ROOMS[0].replace("East", "West")]
    short = abbreviate(names)
    assert all(len(each) <= 26 and each.endswith(name[-3:]) for name, each in zip(names, short, strict=True))
    assert "Annex" in short[-2] and "West" in short[-1]


@given(
    st.sets(
        st.lists(st.sampled_from(["a" * 20, "b", "long-word", "…", "_", "北", "7"]), max_size=9).map(" ".join)
    )
)
def test_different_labels_stay_different(labels):
    assert len(set(abbreviate(list(labels)))) == len(labels)


def test_a_gif_s_labels_keep_apart_and_by_their_own_nodes():
    points, half = np.random.default_rng(0).uniform(0, 500, (80, 2)), np.array([30, 6])
    placed = dict(place_labels(points, np.tile(half, (80, 1)), 8, 500))
    assert 40 < len(placed) < 80
    for node, centre in placed.items():
        assert np.hypot(*np.maximum(np.abs(points - centre) - half, 0).T).argmin() == node
        assert sum((np.abs(centre - other) < 2 * half).all() for other in placed.values()) == 1
        assert 30 <= centre[0] <= 470


@given(arrays(bool, (12, 4)), st.sets(st.integers(0, 11), min_size=1))
def test_marks_stand_exactly_where_the_table_says(present, kept):
    frames = np.array(sorted(kept))
    marks = Marks.wherever(Style("dot", "disc", None), present).take(frames)
    table = np.zeros((len(frames), 4), bool)
    for first, stop, node in zip(marks.first, marks.stop, marks.node, strict=True):
        table[first:stop, node] = True
    np.testing.assert_array_equal(table, present[frames])


@given(st.floats(1, 10), st.integers(1, 14))
@example(1, 1)
@example(9.996, 2)
@example(9.996, 1)
@example(9.992, 1)
@example(10, 1)
@example(1.004, 1)
@example(1, 12)
@example(0, 1)
@example(np.nan, 1)
def test_a_probability_reads_the_same_once_it_is_packed(digits, decade):
    probability = digits * 10.0**-decade
    assume(not abs(100 * digits % 1 - 0.5) < 1e-6)  # a tie may go either way
    assert percent(_VALUES[encode(np.array([probability]))[0]]) == percent(probability)


def test_a_page_past_its_budget_says_what_it_left_out(monkeypatch):
    monkeypatch.setattr(page, "MOST_PROBABILITIES", 3 * 12)
    with pytest.warns(UserWarning, match="one round in 4"):
        assert "one round in 4" in show(sample("beliefs")).html()
