"""Every chart can be read, on a phone and at a desk, with long names of a user's own."""

import numpy as np
import pytest

from experiments.replay import show
from experiments.report.figures import new_figure, upright
from tests.experiments.replay.samples import NAMES, PLAYABLE, sample
from tests.pictures import illegible

NAMED = ("agent", "rival", "team", "opponent")


def long_name(name):
    return f"coursework/week_7/my_cautious_agents.py:CautiousLookaheadAgentWithMemory{str(name).title()}"


def with_long_names(results):
    for name in NAMED:
        if name in results.coords and results[name].dtype.kind in "OU":
            results = results.assign_coords({name: np.array(list(map(long_name, results[name].values)))})
    attributes = {
        name: long_name(results.attrs[name]) for name in (*NAMED, "red", "blue") if name in results.attrs
    }
    return results.assign_attrs(attributes)


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(PLAYABLE)))
def test_no_word_is_cut_or_overprinted_on_a_phone(name):
    with upright():
        assert illegible(show(with_long_names(sample(name))).figure()) == []


@pytest.mark.parametrize("name", ["chase-results", "chase-cross", "capture-tournament", "capture-game"])
def test_nor_at_a_desk(name):
    assert illegible(show(with_long_names(sample(name))).figure()) == []


def test_nor_with_rare_losses():
    results = with_long_names(sample("chase-results"))
    results["win_rate"] = results.win_rate * 0 + 0.999998
    results["interval"] = results.interval * 0 + 0.999998
    with upright():
        assert illegible(show(results).figure()) == []


def test_cut_and_overprinted_words_are_noticed():
    figure = new_figure(2, 2)
    for x, text in [(0.1, "one"), (0.15, "other"), (0.9, "outside")]:
        figure.text(x, 0.5, text)
    assert illegible(figure) == ["outside", ("one", "other")]
