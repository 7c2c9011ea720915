import json
import threading
from pathlib import Path

import networkx as nx
import pytest

from experiments.runner.plugins import Plugin
from experiments.tracking import check

FILTERS = Path(__file__).parents[3] / "examples" / "filters.py"
Right = Plugin.of(f"{FILTERS}:Right").load().func


class NoEntry(Right):
    def observe_entry(self, node):
        pass


class NoSecondZero(Right):
    def predict(self, agent):
        self.keep_if = lambda possible: None
        super().predict(agent)
        del self.keep_if


class OldQuarry(Right):
    def __init__(self, graph, target, agent, start):
        super().__init__(graph, target, agent, start)
        self.agent = agent

    def predict(self, agent):
        super().predict(agent)
        self.agent = agent

    def moves(self, node, distance):
        return super().moves(node, nx.shortest_path_length(self.graph, self.agent))


class LazyDistraction(Right):
    def moves(self, node, distance):
        chase, (share, neighbours) = super().moves(node, distance)
        return [chase, (share, [node, *neighbours])]


class WrongOnlyWhenLarge(Right):
    def observe_survey(self, node, found):
        if len(self.graph) < 10:
            super().observe_survey(node, found)


class NotANumber(Right):
    def belief(self):
        return dict.fromkeys(self.graph, float("nan"))


@pytest.mark.parametrize("target", ["prey", "predator"])
def test_the_right_example_passes(pursuit, target):
    outcome = pursuit("check", f"{FILTERS}:Right", "--target", target)
    assert outcome.status == 0
    assert "agrees" in outcome.out


def test_the_report_is_code_that_repeats_the_fault(pursuit):
    outcome = pursuit("check", f"{FILTERS}:SubtlyWrong")
    assert outcome.status == 1
    scope = {"networkx": nx, "SubtlyWrong": Plugin.of(f"{FILTERS}:SubtlyWrong").load().func}
    exec("\n".join(line.strip() for line in outcome.out.splitlines() if line.startswith("    ")), scope)
    assert len(scope["graph"]) == 3
    assert all(f"{probability:.6f}" in outcome.out for probability in scope["f"].belief().values())


@pytest.mark.parametrize(
    ("wrong", "target", "nodes", "calls"),
    [
        (NoEntry, "prey", 3, 1),
        (NoSecondZero, "prey", 2, 2),
        (OldQuarry, "predator", 4, 2),
        (LazyDistraction, "predator", 3, 2),
        (WrongOnlyWhenLarge, "prey", 10, 1),
        (NotANumber, "prey", 2, 0),
    ],
)
def test_a_mistake_is_shown_on_the_smallest_game_that_has_it(wrong, target, nodes, calls):
    assert check(wrong, target=target).mismatch.size[:2] == (nodes, calls)


def test_the_tolerance_and_the_drone_count():
    assert not check(Right, false_negative=0.1).passed
    assert not check(Right, target="predator", distraction=0.40001).passed
    assert check(Right, target="predator", distraction=0.40001, tolerance=0.01).passed


def test_a_filter_that_prints_and_raises_is_reported_with_its_line(pursuit):
    Path("model.py").write_text(FILTERS.read_text().replace("return self.probability", "print('hi'); 1 / 0"))
    outcome = pursuit("check", "model.py:Right", "--json")
    assert outcome.status == 1
    assert (
        "ZeroDivisionError: division by zero (model.py, line"
        in json.loads(outcome.out)["mismatch"]["failure"]
    )
    assert pursuit("check", "model.py:Missing").status == 2


def test_a_filter_that_hangs_is_stopped():
    release = threading.Event()

    class Hangs(Right):
        def predict(self, agent):
            release.wait()

    mismatch = check(Hangs, patience=0.5).mismatch
    release.set()
    assert "no answer" in mismatch.failure
    assert mismatch.calls[-1][0] == "predict"
