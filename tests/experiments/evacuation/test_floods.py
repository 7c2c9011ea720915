import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from experiments import evacuation, replay
from model.errors import InputError
from tests.experiments.replay.samples import packed

VALLEY = Path(__file__).parents[3] / "examples" / "evacuation" / "valley.txt"


def test_ask_answers_a_query_or_lists_every_belief(pursuit):
    asked = ["evacuate", "ask", VALLEY, "--report", "blocked 3 4=yes"]
    every = json.loads(pursuit(*asked, "--json").out)
    assert every["flooded"]["4"] == every["blocked"]["2-4"] == 1
    assert every["weather"]["mild"] == pytest.approx(0.5 / (0.5 + 0.3 * 2 + 0.2 * 3))
    assert "5-8 10.0%" in " ".join(pursuit(*asked).out.split())
    assert pursuit(*asked, "--query", "blocked 5 8=no").out == "P(blocked 5 8=no | blocked 3 4=yes) = 0.9\n"


def test_solve_prints_its_policy(pursuit):
    text = pursuit("evacuate", "solve", VALLEY).out
    assert "  at 9, if 9–10 is blocked, go to 11" in text and "is proved optimal" in text
    rushed = json.loads(pursuit("evacuate", "solve", VALLEY, "--budget", "3", "--json").out)
    assert not rushed["optimal"] and rushed["expected_saved"] <= 14.323 <= rushed["upper_bound"]


def test_a_stored_run_holds_the_belief_at_each_step(pursuit):
    options = ["--agent", "planner", "--seed", "3", "--report", "evacuees 7=yes", "--show", "--out", "run.nc"]
    assert "may be blocked: " in pursuit("evacuate", "run", VALLEY, *options).out
    stored = xr.load_dataset("run.nc")
    assert stored.reports == "evacuees 7=yes" and stored.belief.dims == ("step", "road")
    for step in (0, 2, stored.sizes["step"] - 1):
        seen = stored.truly_blocked[stored.roads.isin(stored.position[: step + 1]).any("end")]
        reports = {f"blocked {road}": cut for road, cut in seen.to_series().items()} | {"evacuees 7": True}
        asked = evacuation.beliefs(VALLEY, reports)
        assert stored.belief[step].values == pytest.approx(asked.blocked.values)
        assert stored.weather[step].values == pytest.approx(asked.weather.values)


def test_a_comparison_is_the_mean_of_the_runs_of_its_seeds():
    results = evacuation.compare([VALLEY], worlds=12, seed=7, reports={"weather": "stormy"}, workers=1)
    assert results.agent.values.tolist() == ["planner", "astar", "cautious"]
    saved = [evacuation.run(VALLEY, seed=seed, reports="weather=stormy").saved for seed in range(7, 19)]
    assert results.saved.sel(agent="astar").item() == pytest.approx(np.mean(saved))
    assert results.saved_error.sel(agent="astar").item() == pytest.approx(np.std(saved, ddof=1) / 12**0.5)


def test_an_agent_of_ones_own_gets_chances_and_shares_what_others_see():
    states = []

    class Watcher:
        def move(self, state):
            states.append(state)

    result = evacuation.run(VALLEY, [Watcher, "astar:9", "vandal:5"], seed=3)
    truth = result.to_dataset().truly_blocked
    assert (9, 10) in states[0].blocked and truth.sel(road="9-10")
    assert truth.sel(road="3-4") and (3, 4) in states[0].unseen - states[0].blocked
    assert 0 < states[0].chances[3, 4] < 1 and states[0].chances[1, 2] == 0
    assert all(state.chances[road] == 1 for state in states for road in state.blocked)


def test_a_page_without_the_truth_is_the_same_whatever_was_hidden():
    run = evacuation.run(VALLEY, "planner", seed=3).to_dataset()
    hidden = (run.belief[-1] > 0) & (run.belief[-1] < 1)
    other = run.assign(truly_blocked=run.truly_blocked ^ hidden.drop_vars("step"), true_weather="other")
    runs = run, other.assign_attrs(seed=4)
    assert len({replay.show(each, truth=False).html() for each in runs}) == 1
    scenes = [packed(replay.show(each, hide_truth=True).html()) for each in runs]
    assert scenes[0]["marks"] != scenes[1]["marks"]
    shown = [[marks for marks in scene["marks"] if not marks["style"]["secret"]] for scene in scenes]
    assert shown[0] == shown[1]


def test_a_scene_writes_each_chance_that_the_file_holds():
    run = evacuation.run(VALLEY, "planner", seed=3).to_dataset()
    [words] = [marks for marks in replay.show(run).scene().marks if marks.style.size == 0]
    for step, belief in enumerate(run.belief.values):
        written = words.text[(words.first <= step) & (step < words.stop)]
        assert written.tolist() == [f"{chance:.0%}" for chance in belief if 0 < chance < 1]


def test_generate_adds_floods_to_the_same_map(pursuit):
    flooded = evacuation.parse_scenario(pursuit("evacuate", "generate", "--floods", "0.2").out)
    assert len(flooded.floods.flooding) == 6 and flooded.roads == evacuation.generate().roads


def test_what_does_not_apply_is_refused():
    with pytest.raises(InputError, match="a game takes no chances"):
        evacuation.game(VALLEY, "semi", (1, 2))
    with pytest.warns(UserWarning, match="no scenario has floods"):
        evacuation.compare(1, "greedy", worlds=5)
    with pytest.raises(InputError, match="cannot all be true"):
        evacuation.run(VALLEY.with_name("village.txt"), reports={"blocked 1 2": True})


def test_only_asking_imports_pgmpy():
    code = f"from experiments.evacuation import *; solve({str(VALLEY)!r}); run({str(VALLEY)!r}, 'planner')"
    subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; assert 'pgmpy' not in sys.modules"], check=True
    )
