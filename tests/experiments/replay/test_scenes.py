"""A scene says what its file says, also after it is cut or thinned."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from experiments.replay import page, show
from experiments.replay.packing import encode
from experiments.replay.scene import Marks
from experiments.replay.style import Style
from tests.experiments.replay.samples import sample


def marked(scene, name, frame):
    """From the label of each node that has this mark to its badge."""
    [marks] = [marks for marks in scene.marks if marks.style.name == name]
    here = (marks.first <= frame) & (frame < marks.stop)
    return {
        scene.board.labels[a]: badge
        for (a, _), badge in zip(marks.ends[here], marks.badge[here], strict=True)
    }


def path_of(scene, token):
    return [scene.board.labels[node] for node in scene.tokens[token].node]


def test_a_chase():
    game = sample("chase-game")
    scene = show(game).scene()
    for token, role in enumerate(game.role.values):
        truth = [*game.position.sel(role=role).values, game.final_position.sel(role=role).item()]
        assert path_of(scene, token) == list(map(str, truth))
    for heat in scene.heats:
        np.testing.assert_array_equal(heat.belief[:-1], game.belief.sel(target=heat.name))
        assert scene.tokens[heat.token].styles[0].name == heat.name
    for frame, (node, found) in enumerate(zip(game.survey.values, game.found.values.T, strict=True)):
        assert list(marked(scene, "survey: found" if found.any() else "survey: nothing", frame)) == [
            str(node)
        ]
        assert ("the prey" in scene.caption(frame), "the predator" in scene.caption(frame)) == tuple(found)
    assert scene.clock(len(scene) - 1) == "the end" and "catches the prey" in scene.caption(len(scene) - 1)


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
            assert scene.heats[agent].belief[frame, 0, token.node[frame]] == state.belief[agent, y, x]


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
    assert f"blocks the road between {near} and {far}" in scene.caption(step)
    assert not marked(scene, "blocked road", step - 1) and str(near) in marked(scene, "blocked road", step)


def test_tracked_beliefs_keep_each_survey_in_its_round():
    beliefs = sample("beliefs")
    scene = show(beliefs, span=(2, 4)).scene()
    for frame, number in enumerate((2, 3, 4)):
        surveyed = marked(scene, "survey: found", frame) | marked(scene, "survey: nothing", frame)
        assert set(surveyed) == set(beliefs.survey.values[beliefs.survey_round.values == number])
        assert all(node in scene.caption(frame) for node in surveyed)


@given(arrays(bool, (12, 4)), st.sets(st.integers(0, 11), min_size=1))
def test_marks_stand_exactly_where_the_table_says(present, kept):
    frames = np.array(sorted(kept))
    marks = Marks.wherever(Style("dot", "disc", None), present).take(frames)
    table = np.zeros((len(frames), 4), bool)
    for first, stop, (node, _) in zip(marks.first, marks.stop, marks.ends, strict=True):
        table[first:stop, node] = True
    np.testing.assert_array_equal(table, present[frames])


@given(st.floats(1, 10), st.integers(1, 69))
@example(1, 1)
@example(9.996, 2)
@example(1.004, 1)
@example(1, 23)
def test_a_probability_keeps_three_digits(digits, decade):
    probability = min(digits * 10.0**-decade, 0.999)
    decades, below = divmod(int(encode(np.array([probability]))[0]) - 1, 900)
    third_digit = 10.0 ** -(decade + 2)
    assert abs((1000 - below) * 10.0 ** -(decades + 3) - probability) <= 0.5001 * third_digit


def test_only_certainty_is_stored_as_1_and_only_impossibility_as_0():
    assert encode(np.array([1, 0.99999, 0, 1e-300, np.nan])).tolist() == [1, 2, 0, 63_001, 65_535]


def test_a_page_past_its_budget_says_what_it_left_out(monkeypatch):
    monkeypatch.setattr(page, "MOST_PROBABILITIES", 3 * 12)
    with pytest.warns(UserWarning, match="3 of the 8 frames"):
        assert "3 of the 8 frames" in show(sample("beliefs")).html()
