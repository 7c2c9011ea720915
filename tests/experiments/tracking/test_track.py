import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import inference
from experiments.report.charts import draw_heatmap, node_rows
from experiments.report.figures import ORANGE, new_figure
from model.io import matrices
from tests.pictures import shows

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def track(pursuit):
    """On a path of four nodes, whose labels a spreadsheet, a browser or matplotlib might run."""

    def run(rows, *options):
        Path("graph.txt").write_text("=1+1 <b>\n<b> $\\x$\n$\\x$ [red]\n")
        Path("log.csv").write_text("round,agent,survey,found\n" + rows.replace(" ", "\n"))
        return pursuit("track", "graph.txt", "log.csv", *options)

    return run


def test_json_holds_the_posterior_worked_by_hand(track):
    # After the survey, <b> and $\x$ have 1/3 each. Into $\x$ and <b> flow 2/9, and into [red] 1/9.
    document = json.loads(track("7,=1+1,[red],no 8,=1+1,,", "--json").out)
    assert document["nodes"] == ["$\\x$", "<b>", "=1+1", "[red]"]
    assert document["rounds"] == [7, 8]
    np.testing.assert_allclose(document["belief"], [[0.5, 0.5, 0, 0], [0.4, 0.4, 0, 0.2]])
    assert document["log_likelihood"] == pytest.approx(np.log(5 / 9))
    assert len(document["path"]) == 2


def test_the_summary_names_the_likeliest_nodes_and_the_next_survey(track):
    outcome = track("1,=1+1,[red],yes 2,=1+1,[red],yes", "--smooth")
    assert outcome.status == 0
    assert ["[red]", "1"] in [line.split() for line in outcome.out.splitlines()]
    assert "round 3, if the observer stays: node $\\x$ (probability 0.5, worth 1.00 bits)" in outcome.out
    assert "caught on node <b>" in track("1,=1+1,, 2,<b>,,caught").out
    assert "certain to reach it" in track("1,<b>,=1+1,yes", "--target", "predator").out


@pytest.mark.parametrize("rows", ["1,=1+1,[red],no 3,<b>,,", "1,,,"])
def test_the_file_holds_all_that_a_replay_needs(track, rows):
    document = json.loads(track(rows, "--json", "--smooth", "--out", "b.nc", "--plot", "b.png").out)
    with xr.open_dataset("b.nc") as saved:
        assert saved.belief.dims == ("round", "node")
        assert saved.belief.values.tolist() == document["belief"]
        assert {"kind": "beliefs", "format_version": 1, "smooth": 1, "seed": 0}.items() <= saved.attrs.items()
        assert sorted(map(sorted, saved.edges.values.tolist()))[-1] == ["<b>", "=1+1"]
        if "agent" in saved:
            assert saved.agent.values.tolist() == ["=1+1", "=1+1", "<b>"]
            assert (saved.survey_round.item(), saved.survey.item(), saved.found.item()) == (1, "[red]", False)
    assert shows("b.png", ORANGE)  # the best path


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (
            "1,=1+1,[red],yes 2,=1+1,[red],no 2,=1+1,<b>,yes",
            [],
            "log.csv, line 4: impossible evidence in round 2",
        ),
        ("1,=1+1,[red],yes 2,[red],,", [], "line 3: impossible evidence in round 2: the observer entered"),
        (
            "1,=1+1,[red],yes 2,=1+1,,caught",
            [],
            "line 3: impossible evidence in round 2: the target cannot have",
        ),
        ("1,<b>,=1+1,yes 5,<b>,,", ["--target", "predator"], "line 2: impossible evidence in round 2"),
        ("1,<b>,,", ["--start", "<b>"], "line 2: impossible evidence in round 1: the target starts on"),
        ("1,<b>,,", ["--transition", "none.csv"], "none.csv: cannot be read"),
        ("1,<b>,,", ["--plot", "b.doc"], "ending in .png"),
        ("1,<b>,,", ["--fit", "distraction"], "cannot fit distraction"),
    ],
)
def test_bad_input_is_one_message_and_no_file(track, rows, options, message):
    outcome = track(rows, "--out", "b.nc", *options)
    assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1)
    assert message in outcome.err.splitlines()[-1]
    assert not Path("b.nc").exists()


def test_fitted_values_are_the_ones_tracked_with(pursuit):
    command = [
        "track",
        EXAMPLES / "house.csv",
        EXAMPLES / "search.csv",
        "--transition",
        EXAMPLES / "cat.csv",
        "--json",
    ]
    fitted = json.loads(pursuit(*command, "--fit", "false-negative").out)
    given = json.loads(pursuit(*command, "--false-negative", fitted["fit"]["false_negative"]["estimate"]).out)
    assert fitted["belief"] == given["belief"]
    assert fitted["log_likelihood"] > json.loads(pursuit(*command).out)["log_likelihood"]


def test_particle_error_falls_as_the_square_root(pursuit):
    outcome = pursuit(
        "particles", "--counts", "100,10000", "--games", 4, "--rounds", 20, "--json", "--plot", "e.png"
    )
    few, many = (row["error"] for row in json.loads(outcome.out)["results"])
    assert 6 < few / many < 16
    assert Path("e.png").exists()


def test_a_heat_map_of_many_cells_keeps_a_single_peak_in_its_place():
    values = np.full((1500, 600), 1e-4)
    values[1000, 400] = 0.9
    belief = xr.DataArray(values, {"round": np.arange(1500) + 1, "node": np.arange(600) * 2})
    image = draw_heatmap(new_figure(6, 4).subplots(), belief)
    cells, (left, right, bottom, top) = image.get_array(), image.get_extent()
    row, column = np.unravel_index(cells.argmax(), cells.shape)
    assert cells.max() == 0.9
    assert column == (1001 - left) // ((right - left) / cells.shape[1])
    assert row == (node_rows(belief, [800])[0] - top) // ((bottom - top) / cells.shape[0])


def test_a_transition_file_is_read_once_and_named_in_the_result(pursuit, monkeypatch):
    read, sources = matrices.read_moves, []
    monkeypatch.setattr(matrices, "read_moves", lambda *given: sources.append(given[0]) or read(*given))
    house, search, cat = (EXAMPLES / f"{name}.csv" for name in ("house", "search", "cat"))
    pursuit("track", house, search, "--transition", cat, "--fit", "false-negative", "--out", "b.nc")
    stored = xr.load_dataset("b.nc")
    assert sources == [str(cat)] and (stored.transition, stored.fit) == (str(cat), "false-negative")


@pytest.mark.parametrize("engine", ["h5netcdf", "scipy"])
def test_beliefs_that_xarray_itself_saved_can_be_shown(pursuit, engine):
    inference.track(EXAMPLES / "house.csv", EXAMPLES / "search.csv").to_netcdf("b.nc", engine=engine)
    assert pursuit("show", "b.nc", "--out", "b.html").status == 0


def test_a_short_log_gives_the_same_without_compiling_the_filter(tmp_path):
    graph = EXAMPLES / "house.csv"
    log = EXAMPLES / "search.csv"
    command = [sys.executable, "-c", "from experiments.cli.main import main; main()", "track", graph, log]
    cold = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([*command, "--smooth", "--json"], env=cold, capture_output=True, check=True)
    assert not list(tmp_path.rglob("_forward*"))
    compiled = inference.track(graph, log, smooth=True)
    np.testing.assert_allclose(json.loads(done.stdout)["belief"], compiled.belief, atol=1e-12)
