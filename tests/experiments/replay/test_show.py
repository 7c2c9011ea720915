"""Every kind of file, through the command and through Python."""

import gc
import re
import subprocess
import sys
import zlib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import to_hex
from PIL import Image

import experiments
from experiments import capture, chase, evacuation, search, tracking
from experiments.replay import KINDS, show
from experiments.report import showing
from experiments.report.figures import save_figure
from experiments.report.player.style import CREW
from experiments.report.storage import save_dataset
from inference import track
from model.errors import InputError
from tests.experiments.replay.samples import MARKUP, NAMES, PLAYABLE, markup_beliefs, path, sample
from tests.pictures import drawn, shows


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def count(self, wanted):
        return sum(tag == wanted for tag, _ in self.tags)


def test_every_kind_that_the_product_stamps_can_be_shown_and_has_a_sample():
    sources = (file.read_text("utf-8") for file in Path(experiments.__file__).parent.rglob("*.py"))
    stamped = {kind for source in sources for kind in re.findall(r'stamp\(\s*"([^"]+)"', source)}
    stamped |= {markup_beliefs().attrs["kind"], "posterior", "score"}  # `inference` stamps its own
    stamped.add("chase-tuning")  # nothing makes these now, but users have them
    assert stamped == set(KINDS) == {sample(name).attrs["kind"] for name in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_each_file_becomes_a_page_that_refers_to_nothing_outside(name, pursuit):
    assert pursuit("show", path(name), "--out", "page.html") == (0, "Wrote page.html\n", "")
    text = Path("page.html").read_text("utf-8")
    page = Page(text)
    links = [attributes[key] for _, attributes in page.tags for key in ("src", "href") if key in attributes]
    assert all(link.startswith("data:") for link in links)
    assert not re.search(r"https?://|url\(|@import", text)
    if name in PLAYABLE:
        assert page.count("canvas") == 1
    else:
        assert page.count("img") == 1 and page.count("td") > 0


@pytest.mark.parametrize("name", PLAYABLE)
def test_each_game_becomes_a_figure(name, pursuit):
    assert pursuit("show", path(name), "--out", "figure.png").status == 0
    assert drawn("figure.png")


def test_a_figure_is_the_one_that_its_world_draws(tmp_path):
    show(path("evacuation-run"), tmp_path / "shown.png")
    save_figure(evacuation.draw_routes(sample("evacuation-run")), tmp_path / "drawn.png")
    assert (tmp_path / "shown.png").read_bytes() == (tmp_path / "drawn.png").read_bytes()


def test_the_name_chooses_the_format_and_each_holds_the_routes(pursuit):
    for out in ("a.SVG", "new/a.pdf", "a.Gif"):
        assert pursuit("show", path("evacuation-game"), "--out", out).status == 0
    strokes = " ".join(each.get("style", "") for each in ElementTree.parse("a.SVG").iter())
    streams = re.findall(rb"FlateDecode[^>]*>>\nstream\n(.*?)endstream", Path("new/a.pdf").read_bytes(), re.S)
    inks = re.findall(rb"([\d.]+)\s([\d.]+)\s([\d.]+)\sRG", zlib.decompress(streams[0]))
    for colour in CREW[:2]:
        assert f"stroke: {colour.lower()}" in strokes
        assert colour.lower() in {to_hex(np.array(ink, float)) for ink in inks}
    assert Image.open("a.Gif").format == "GIF" and shows("a.Gif", *CREW[:2])


@pytest.mark.parametrize(
    ("draw", "name"),
    [
        (tracking.draw_beliefs, "beliefs"),
        (tracking.draw_belief_history, "beliefs"),
        (tracking.draw_calibration, "score"),
        (tracking.draw_particle_error, "particle-error"),
        (tracking.draw_posterior, "posterior"),
        (chase.draw_game, "chase-game"),
        (chase.draw_results, "chase-results"),
        (chase.draw_values, "chase-values"),
        (search.draw_plan, "search-plan"),
    ],
)
def test_a_drawing_says_what_it_takes(draw, name):
    for wrong in (next(iter(sample(name).values())), sample("evacuation-run"), path("capture-values")):
        with pytest.raises(InputError, match="expected the result of"):
            draw(wrong)


def test_one_round_of_beliefs_can_be_drawn():
    one = sample("beliefs").sel(round=3)
    [image] = tracking.draw_beliefs(one).axes[0].images
    np.testing.assert_array_equal(image.get_array()[:, 0], one.belief)
    assert show(one).scene().times.tolist() == [3]


@pytest.mark.parametrize("span", [2, (1, 2, 3), (1.5, None)])
def test_a_wrong_span_is_not_blamed_on_the_file(span):
    with pytest.raises(InputError, match="`span=` must be"):
        show(sample("beliefs"), span=span).html()


def test_a_table_holds_the_file_s_figures():
    results = sample("chase-results")
    texts = Page(show(results).html()).texts
    row = texts[texts.index("7") :]
    assert row[:3] == ["7", "both", f"{results.wins.sel(agent='7').sum().item() / 0.6:.2f}"]


@pytest.mark.parametrize(
    "experiment",
    [
        lambda: chase.play(7, graph=nx.grid_2d_graph(3, 4)),
        lambda: chase.play(1, graph=nx.path_graph(3), rounds=1),
        lambda: capture.record("baseline", "random", moves=8),
        lambda: evacuation.run(evacuation.generate(6, 2, 1), "greedy"),
        lambda: track(nx.path_graph(2), likelihood={5: [1, 0.5]}),
        lambda: track(nx.path_graph(4), {"round": [1, 3], "survey": [0, 1], "found": [0, 0]}, history=False),
    ],
    ids=["tuple labels", "one round", "capture", "a Run", "no log", "no history"],
)
def test_what_an_experiment_returns_is_shown_without_a_file(experiment, tmp_path):
    result = experiment()
    replay = show(result, tmp_path / "replay.gif")
    assert Image.open(tmp_path / "replay.gif").n_frames >= len(replay.scene())
    [(tag, frame)] = Page(replay._repr_html_()).tags
    assert tag == "iframe" and frame["srcdoc"] == replay.html()
    assert "xr-wrap" in replay.dataset._repr_html_()


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_can_display_the_dataset_itself(name):
    dataset = sample(name)
    assert set(dataset.data_vars) <= set(Page(dataset._repr_html_()).texts)


def test_markup_in_names_stays_text_in_a_page():
    name = "".join(MARKUP[:3])
    results = sample("capture-tournament")
    teams = [name, *results.team.values[1:]]
    page = Page(show(results.assign_coords(team=teams, opponent=teams).assign_attrs(note=name)).html())
    assert page.texts.count(name) == 4 and not page.count("b")
    game = Page(show(sample("capture-game").assign_attrs(red=name)).html())
    assert game.count("script") == 3 and sum(text.startswith(name) for text in game.texts) == 3


@pytest.mark.parametrize("out", ["replay.gif", "figure.png"])
def test_labels_are_not_read_as_formulas(out, tmp_path):
    show(markup_beliefs(), tmp_path / out)  # one of them is a formula that cannot be parsed
    assert Image.open(tmp_path / out).width >= 800


def refusal(pursuit, *arguments):
    before = set(Path().iterdir())
    status, out, err = pursuit("show", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and set(Path().iterdir()) == before
    return err


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent", "--out a.html", "no such file"),
        ("chase-game", "--out a.mp4", "ending in .html, .gif, .png"),
        ("chase-results", "--out a.gif", "ask for a .html or a .png"),
        ("chase-game", "--out a.gif --layer red", "one of both, prey, predator"),
        ("beliefs", "--out a.html --phase prior", "no phases"),
        ("chase-game", "--out a.html --span 3", "FIRST:LAST"),
        ("capture-game", "--out a.html --span 900:", "moves, 0 to 300"),
    ],
)
def test_a_wrong_request_gets_one_error(name, options, message, pursuit):
    assert message in refusal(pursuit, path(name), *options.split())


def test_a_run_s_folder_gets_the_name_of_its_file(tmp_path, pursuit):
    assert str(tmp_path / "results.nc") in refusal(pursuit, str(tmp_path), "--out", "a.html")


def test_a_figure_says_that_it_ignores_the_view(tmp_path):
    with pytest.warns(UserWarning, match="ignores"):
        show(path("evacuation-game"), tmp_path / "a.png", span=(1, 2))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda game: game.drop_attrs(), "not written by pursuit"),
        (lambda game: game.assign_attrs(kind="weather"), "holds 'weather'"),
        (lambda game: game.assign_attrs(format_version=3), "upgrade"),
        (lambda game: game.drop_vars(["belief", "move"]), "lacks belief, move"),
        (lambda game: game.drop_attrs().assign_attrs(kind="chase-game", format_version=1), "lacks 'agent'"),
        (lambda game: game.assign(edges=game.edges + 100), "is not one of its nodes"),
        (lambda game: game.isel(phase=0), "is damaged"),
        (lambda game: game.isel(round=slice(0)), "is damaged"),
    ],
)
@pytest.mark.parametrize("out", ["a.html", "a.gif"])
def test_a_damaged_file_gets_one_error(damage, message, out, pursuit):
    save_dataset(damage(sample("chase-game")), "bad.nc")
    error = refusal(pursuit, "bad.nc", "--out", out)
    assert error.startswith("error: bad.nc: ") and message in error


@pytest.mark.parametrize("kept", [0, 5, 9000])
def test_a_file_cut_short_gets_one_error(kept, pursuit):
    Path("cut.nc").write_bytes(path("chase-game").read_bytes()[:kept])
    assert re.search("expected a netCDF file|is damaged", refusal(pursuit, "cut.nc", "--out", "a.png"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("header", [0, 1, 5])
def test_a_file_with_overwritten_bytes_gets_one_error(header, pursuit):
    content = bytearray(path("chase-game").read_bytes())
    at = list(re.finditer(b"OHDR", content))[header].end() + 8  # in the header of HDF5's root or a variable
    content[at : at + 8] = b"scribble"
    Path("bad.nc").write_bytes(content)
    assert "bad.nc: is damaged" in refusal(pursuit, "bad.nc", "--out", "a.html")
    gc.collect()


@pytest.mark.parametrize("source", [xr.Dataset({"rain": ("day", [1])}), xr.DataArray([1]), [1, 2]])
def test_python_refuses_what_is_not_ours(source):
    with pytest.raises(InputError, match="pursuit"):
        show(source)


def test_too_large_a_graph_is_refused(monkeypatch):
    monkeypatch.setattr(showing, "MOST_NODES", 10)
    with pytest.raises(InputError, match="at most 10 nodes, not 16"):
        show(path("chase-game")).html()


def test_a_player_s_page_does_not_wait_for_matplotlib():
    script = "import sys; from experiments.replay import show; show(sys.argv[1]).html(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path("chase-game")], text=True).split()
    assert "xarray" in loaded and "matplotlib" not in loaded
