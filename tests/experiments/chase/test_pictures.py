from itertools import pairwise

import networkx as nx
import pytest

from experiments import chase
from experiments.replay import show

SMALL = {"graphs": 2, "games": 20, "workers": 1}


def labels_overlap(figure):
    figure.draw_without_rendering()
    rows = ([label.get_window_extent() for label in axes.get_xticklabels()] for axes in figure.axes)
    return any(left.x1 > right.x0 for row in rows for left, right in pairwise(row))


def points(axes):
    return [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "o"]


def test_rare_losses_are_told_apart_and_the_colours_have_a_key():
    results = chase.run("1,2,3", **SMALL)
    results["win_rate"] = results.win_rate * 0 + [[0.99], [0.999], [1]]
    figure = chase.draw_results(results)
    figure.draw_without_rendering()
    axes = figure.axes[0]
    one_in_100, one_in_1000 = (axes.transData.transform((x, 0))[0] for x in points(axes))
    assert one_in_100 - one_in_1000 > axes.bbox.width / 5
    key = [text.get_text() for text in figure.legends[0].texts]
    assert key == ["odd agents: priority rule", "even agents: flee rule", "none lost"]


def test_words_along_an_axis_do_not_run_together():
    rooms = nx.cycle_graph([f"bedroom {number}" for number in range(10)])
    assert not labels_overlap(chase.draw_values(chase.solve(graph=rooms)))
    assert not labels_overlap(chase.draw_results(chase.drone("3,5,7", **SMALL)))


@pytest.mark.parametrize("nodes", [20, 200])
def test_every_scale_of_a_game_has_a_colour_bar(nodes):
    images = [image for axes in chase.draw_game(chase.play(7, nodes=nodes)).axes for image in axes.images]
    assert {image.norm.vmax for image in images} == {image.norm.vmax for image in images if image.colorbar}


@pytest.mark.parametrize("part", [{"agent": ["7", "8"]}, {"agent": "7"}, {"hidden": "both"}])
def test_a_selection_of_results_can_be_shown(part):
    results = chase.run(**SMALL)
    replay = show(results.sel(part))
    [axes] = replay.figure().axes
    rate = results.win_rate.sel(agent="7", hidden="both").item()
    assert points(axes)[0] == pytest.approx(1 - rate)
    assert f">{100 * rate:.2f}<" in replay.html()


def test_one_value_of_a_sweep_can_be_shown():
    one = chase.sweep("nodes=10,20", 7, **SMALL).sel(nodes=20)
    assert f">{100 * one.win_rate.item():.2f}<" in show(one).html()


def test_the_title_names_the_rules_that_change_a_result():
    results = chase.run(7, false_negative=0.1, assume_perfect_drone=True, shared_node="win", **SMALL)
    assert show(results).title.endswith("false negative 0.1, drone assumed perfect, a shared node wins")


def test_games_that_last_for_ever_are_marked_and_leave_the_scale_alone():
    with pytest.warns(UserWarning, match="for ever"):
        values = chase.solve(graph=nx.cycle_graph(8), prey="flee+distraction=0")
    rounds = chase.draw_values(values).axes[0]
    assert rounds.images[0].norm.vmax == 1 and rounds.get_legend().texts[0].get_text() == "may last for ever"
