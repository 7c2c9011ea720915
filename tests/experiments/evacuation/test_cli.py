import io
import json
import random
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from experiments.evacuation import compare, draw_comparison, draw_routes, read_scenario, run
from experiments.report.player.style import CREW
from model.errors import InputError
from tests.pictures import shows

EXAMPLES = Path(__file__).parents[3] / "examples" / "evacuation"
VILLAGE = EXAMPLES / "village.txt"


def test_run_prints_json_alone_and_stores_a_replay(pursuit):
    options = ["--agent", "astar", "--agent", "vandal:5", "--f", "-10", "--show", "--out", "run.nc", "--json"]
    outcome = pursuit("evacuate", "run", VILLAGE, *options)
    document = json.loads(outcome.out)
    astar = document["agents"][0]
    assert astar["performance"] == -10 * astar["saved"] + astar["expansions"]
    assert "vehicle 2 (vandal) blocks the road to 6" in outcome.err

    stored = xr.load_dataset("run.nc")
    assert (stored.kind, stored.format_version, stored.deadline) == ("evacuation-run", 1, 24)
    assert stored.saved[-1].sum() == document["saved"] > 0
    assert stored.roads[stored.blocked[4]].values.tolist() == [5, 6]
    assert stored.position[0].values.tolist() == [1, 5]
    figure = draw_routes(stored)
    labels = {text.get_text() for text in figure.legends[0].get_texts()}
    assert {"blocked road", "shelter", "vehicle 1 (astar), from 1"} <= labels
    assert f"{astar['saved']} by vehicle 1" in figure.axes[0].get_title("left")


def test_run_says_whether_the_plan_is_proved(pursuit):
    command = ["evacuate", "run", VILLAGE, "--agent", "astar", "--k", "0.25"]
    assert "This plan is proved optimal" in pursuit(*command, "--map", "map.png").out
    assert shows("map.png", CREW[0])
    pursuit("evacuate", "generate", "--vertices", 100, "--sites", 30, "--out", "large.txt")
    assert len(read_scenario("large.txt").people) == 30
    assert (
        "not proved optimal" in pursuit("evacuate", "run", "large.txt", "--agent", "astar", "--budget", 9).out
    )


def test_a_users_agent_runs_from_a_file_called_agents(pursuit):
    Path("agents.py").write_text((EXAMPLES / "my_agent.py").read_text() + "print('loading')\n")
    outcome = pursuit("evacuate", "run", VILLAGE, "--agent", "agents.py:NearestFirst:9", "--json")
    agent = json.loads(outcome.out)["agents"][0]
    assert (agent["saved"], agent["path"][:3]) == (12, [9, 8, 7])


def test_a_human_is_asked_again_after_a_slip(pursuit, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("9\nthree\n3\nn\n1\n"))
    outcome = pursuit("evacuate", "run", VILLAGE, "--agent", "human", "--json")
    document = json.loads(outcome.out)
    assert (document["saved"], document["time"], document["agents"][0]["path"]) == (1, 3, [1, 3, 1])
    assert outcome.err.count("is not a legal move") == 2


@pytest.mark.parametrize("side", [1, 2])
def test_a_human_takes_either_side_of_a_game(pursuit, monkeypatch, side):
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n"))
    options = ["--mode", "semi", "--starts", "1,1", "--human", side, "--out", "game.nc", "--json"]
    document = json.loads(pursuit("evacuate", "game", VILLAGE, *options).out)
    assert document["paths"][side - 1] == [1, 2] and document["scores"][2 - side] > 0
    assert xr.load_dataset("game.nc").kind == "evacuation-game"


def test_compare_stores_p_for_each_f(pursuit):
    options = ["--scenarios", 3, "--sites", 6, "--workers", 1, "--out", "results", "--json"]
    document = json.loads(pursuit("evacuate", "compare", *options).out)
    results = xr.load_dataset("results/results.nc")
    assert (results.saved <= results.saved.sel(agent="astar")).all()
    astar = document["results"][-1]
    assert astar["performance"]["-100"] == pytest.approx(-100 * astar["saved"] + astar["expansions"])
    assert len(Path("results/results.csv").read_text().splitlines()) == 5
    assert "different parameters" in pursuit("evacuate", "compare", *options, "--k", 1).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --agent astra", "unknown agent 'astra'"),
        ("run --agent astar:x", "unknown agent"),
        ("run --agent astar:10", "no start 10; expected a vertex from 1 to 9"),
        ("run --agent astar --k -1", "--k must be"),
        ("run --agent astar --k nan", "--k must be"),
        ("run --agent realtime --expansions 0", "--expansions"),
        ("run --agent astar --out run.txt", "ending in .nc"),
        ("run --agent missing.py:Agent", "missing.py: cannot be read"),
        ("game --mode friendly --starts 1,2", "no mode"),
        ("game --mode semi --starts 1", "two starts"),
        ("game --mode semi --starts a,b", "--starts"),
        ("game --mode semi --starts 1,2 --depth 0", "--depth"),
        ("game --mode semi --starts 1,2 --human 3", "--human"),
        ("compare --agents human", "no human"),
    ],
)
def test_bad_options_get_one_message(pursuit, arguments, cause):
    outcome = pursuit("evacuate", *arguments.split(), VILLAGE)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


OWN = """
import random
import numpy as np

class Dice:
    def __init__(self):
        print("made")

    def move(self, state):
        return random.choice([*state.moves, None]) if np.random.random() < 0.9 else None

class Spinner:
    def move(self, state):
        while True:
            pass

class Faulty:
    def move(self, state):
        return 1 / 0
"""


def test_the_seed_fixes_the_global_generators_of_a_users_agent(pursuit):
    Path("own.py").write_text(OWN)
    before = random.getstate()
    runs = [
        pursuit(
            "evacuate", "run", VILLAGE, "--agent", "own.py:Dice", "--seed", seed, "--show", "--workers", 1
        )
        for seed in (1, 1, 2)
    ]
    assert runs[0].out == runs[1].out != runs[2].out
    assert "step 1:" in runs[0].out and runs[0].err == "made\n"
    assert random.getstate() == before


def test_a_comparison_goes_on_without_an_agent_that_hangs(pursuit):
    Path("own.py").write_text(OWN)
    command = [
        "evacuate",
        "compare",
        "--scenarios",
        "3",
        "--workers",
        "1",
        "--patience",
        "0.5",
        "--json",
        "--agents",
    ]
    outcome = pursuit(*command, "own.py:Spinner,own.py:Dice,greedy")
    document = json.loads(outcome.out)
    assert "Spinner is left out" in outcome.err
    assert [row["agent"] for row in document["results"]] == ["own.py:Dice", "greedy"]
    assert "seed 0: own.py:Spinner, at time 0: gave no answer" in document["stopped"]["own.py:Spinner"]
    assert pursuit(*command, "own.py:Spinner").status == 2
    assert "seed 0: own.py:Faulty, at time 0: ZeroDivisionError" in pursuit(*command, "own.py:Faulty").err


def test_a_comparison_is_refused_before_it_claims_its_folder(pursuit):
    outcome = pursuit("evacuate", "compare", VILLAGE, "--agents", "greedy,astar:99", "--out", "results")
    assert "village.txt: there is no start 99" in outcome.err and not Path("results").exists()
    assert "--scenarios × --vertices" in pursuit("evacuate", "compare", "--vertices", 10**6).err


def test_a_run_that_a_repeated_state_ends_says_so(pursuit, monkeypatch):
    Path("open.txt").write_text(VILLAGE.read_text().replace("#D 24", ""))
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n3\n"))
    assert "a state came round again" in pursuit("evacuate", "run", "open.txt", "--agent", "human").out
    assert "came round" not in pursuit("evacuate", "run", "open.txt", "--agent", "greedy").out


def test_a_human_can_quit(pursuit, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("3\nq\n1\n"))
    outcome = pursuit("evacuate", "run", VILLAGE, "--agent", "human", "--json")
    assert json.loads(outcome.out)["agents"][0]["path"] == [1, 3]


def test_a_game_takes_the_seed_as_every_command_does(pursuit):
    pursuit(
        "evacuate", "game", VILLAGE, "--mode", "cooperative", "--starts", "1,9", "--seed", 4, "--out", "g.nc"
    )
    assert xr.load_dataset("g.nc").seed == 4


def test_a_comparison_takes_the_keywords_of_a_run(tmp_path):
    options = {"k": 0.25, "budget": np.int64(500), "memory": np.int64(8), "max_steps": np.int64(6)}
    with pytest.warns(UserWarning, match="stopped early"):
        results = compare([VILLAGE], "greedy, astar", out=tmp_path, workers=1, **options)
        alone = [run(VILLAGE, agent, **options).saved for agent in ("greedy", "astar")]
    assert results.saved.values.ravel().tolist() == alone
    for call in (partial(run, VILLAGE), compare):
        with pytest.raises(InputError, match="did you mean max_steps"):
            call(max_step=6)


def test_the_chart_keeps_each_label_inside_its_panel():
    figure = draw_comparison(compare([VILLAGE], ["astar", "vandal"], workers=1))
    figure.draw_without_rendering()
    for axes in figure.axes:
        assert all(axes.bbox.containsx(label.get_window_extent().x1) for label in axes.texts)
