"""The numbers that a browser displays, against the file, for each kind of result."""

import re
from decimal import Decimal

import networkx as nx
import numpy as np
import pytest
import xarray as xr

from experiments.replay import KINDS, show
from inference import track
from model import Walk
from tests.experiments.replay.samples import NAMES, PLAYABLE, sample

pytestmark = pytest.mark.browser

_NUMBER = re.compile(r"([<>]?)([+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?)(%?)")


def assert_says(texts, values):
    """The numbers in the texts are the values, to their last digit. No doubt reads as 0% or 100%."""
    read = _NUMBER.findall(" ".join([texts] if isinstance(texts, str) else texts))
    values = [value for value in np.ravel(values).tolist() if not np.isnan(value)]
    assert len(read) == len(values), (texts, values)
    for (bound, digits, percent), value in zip(read, values, strict=True):
        shown, value = Decimal(digits.replace(",", "")), value * (100 if percent else 1)
        if bound:
            assert 0 < value <= shown if bound == "<" else shown <= value < 100, (texts, value)
            continue
        assert abs(float(shown) - value) <= 0.5001 * 10.0 ** shown.as_tuple().exponent, (texts, value)
        assert not (percent and shown in (0, 100)) or value == pytest.approx(float(shown), 1e-11, 0)


def bits(belief):
    return -sum(p * np.log2(p) for p in np.ravel(belief).tolist() if p)


def top(belief):
    return [p for p in np.sort(np.ravel(belief))[::-1][:3] if p > 1e-12]


def where_set(rates, *columns):
    played = rates.notnull().values
    return [column.broadcast_like(rates).transpose(*rates.dims, ...).values[played] for column in columns]


def chase_results(file):
    rates = file.win_rate
    won, lost, rounds, known = where_set(
        rates, rates, file.losses.sum("graph"), file.mean_rounds, file.prey_known
    )
    interval = file.interval.values[rates.notnull().values]
    return {
        "won, %": 100 * won,
        "95% interval": 100 * interval,
        "lost": lost,
        "rounds": rounds,
        "prey\nknown": known,
    }


def tournament(file):
    order = np.argsort(-file.rating.values, kind="stable")
    won = file.win_rate.values[np.ix_(order, order)][np.triu_indices(len(order), 1)]
    return {"Elo": file.rating[order], "won": won}


# For each kind of result, from a table's headings to the values beneath them.
TABLES = {
    "chase-results": chase_results,
    "chase-values": lambda file: {
        "": [
            file.attrs[name]
            for name in ("win_probability", "expected_rounds", "worst_expected_rounds")
            if name in file.attrs
        ]
    },
    "chase-exact": lambda file: {
        "win probability": file.win_probability,
        "expected rounds": file.expected_rounds,
    },
    "chase-tuning": lambda file: {"lost": file.loss_rate, "best": file.best},
    "capture-tournament": tournament,
    "capture-training": lambda file: {
        "tests won": file.win_rate,
        "final weight": file.weights.isel(played=-1),
    },
    "capture-trackers": lambda file: {"exact error": file.error[0], "particle lost": file.lost[1]},
    "capture-values": lambda file: {"value": file.value},
    "evacuation-comparison": lambda file: {
        name: file[name].mean("scenario") for name in ("saved", "expansions")
    },
    "posterior": lambda file: {
        "mean": [draws.mean() for draws in file.values()],
        "95% interval": [np.quantile(draws, [0.025, 0.975]) for draws in file.values()],
    },
    "score": lambda file: {"log score": file.log_score, "in the 90% set": file.coverage.sel(level=0.9)},
    "particle-error": lambda file: {
        "total variation": file.error.mean("game"),
        "rounds with a restart": file.restarts.mean("game"),
    },
}
_LISTED = "#likeliest section:not(.unknown) .likely > :last-child"


def chase_game(file, frame):
    now = file.isel(round=frame).sel(phase="survey")
    return {
        _LISTED: [p for belief in now.belief for p in top(belief)],
        ".row.truth > :last-child": [
            now.belief.sel(target=each, node=now.position.sel(role=each)) for each in now.target.values
        ],
        "#readings": list(map(bits, now.belief)),
    }


def beliefs(file, frame):
    belief = file.belief[frame]
    return {"#readings": [bits(belief)]} | ({} if "metres" in file else {_LISTED: top(belief)})


def capture_game(file, frame):
    now = file.isel(move=frame)
    return {"#readings": [now.score], _LISTED: [p for agent in (1, 3) for p in top(now.belief[agent])]}


def plan(file, frame):
    found = file.found.values
    return {"#readings": [found[frame]]} | ({} if "metres" in file else {_LISTED: top(file.belief[frame])})


def evacuation(file, frame):
    saved = file.saved.isel(step=frame).values
    each = [number for pair in enumerate(saved, 1) for number in pair] if len(saved) > 1 else []
    return {"#readings": [saved.sum(), *each]}


# For each kind that plays, from a selector to the values that it holds in a frame.
PANELS = {
    "chase-game": chase_game,
    "beliefs": beliefs,
    "capture-game": capture_game,
    "search-plan": plan,
    "evacuation-run": evacuation,
    "evacuation-game": evacuation,
}


def go_to(page, frame):
    page.js("one('#scrubber').value = %s, one('#scrubber').dispatchEvent(new Event('input'))", frame)


def column(page, heading):
    return page.js("all('td').filter((td) => td.dataset.heading === %s).map((td) => td.innerText)", heading)


def test_every_kind_is_compared():
    assert TABLES.keys() | PANELS.keys() == KINDS.keys()


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(PLAYABLE)))
def test_a_table_says_what_the_file_says(name, visit, monkeypatch):
    monkeypatch.setattr("experiments.report.page._image", lambda _: "")  # drawing would take most of the time
    file = sample(name)
    page = visit(show(file).html())
    for heading, values in TABLES[file.attrs["kind"]](file).items():
        assert_says(column(page, heading), values)


@pytest.mark.parametrize("name", PLAYABLE)
def test_a_player_says_what_the_file_says(name, visit):
    file = sample(name)
    page = visit(show(file).html())
    last = int(page.js("one('#scrubber').max")) - (name == "chase-game")  # whose ending has no beliefs
    for frame in {1, last // 2, last}:
        go_to(page, frame)
        for selector, values in PANELS[file.attrs["kind"]](file, frame).items():
            assert_says(page.texts(selector), values)


def test_a_chase_s_parameter_is_certain_only_when_the_file_is(visit):
    game = sample("chase-game")
    values = [0.3001, 0.3002]
    doubt = xr.DataArray([0.5, 0.02, 1e-4, 1e-7, 1e-9, 1e-11, 0], {"round": game["round"]}).broadcast_like(
        game.phase
    )
    chances = xr.concat([1 - doubt, doubt], "point").transpose("round", "phase", "point")
    game = game.assign(
        parameter_belief=chances.expand_dims(parameter=["predator.distraction"]),
        parameter_value=(("parameter", "point"), [values]),
        parameter_truth=("parameter", [0.9]),
    )
    page = visit(show(game).html())
    assert page.texts(".unknown .row > :first-child")[1:] == ["0.3001", "0.3002", "the truth"]
    assert page.text(".unknown .row.truth > :last-child") == "0.9"
    for frame, belief in enumerate(chances.sel(phase="survey").values):
        go_to(page, frame)
        assert_says(page.texts(".unknown .likely > :last-child"), belief)
        assert_says(page.text(".estimate > :first-child"), belief @ values)
    assert_says(
        column(page, "prey (belief)"),
        [
            (
                now.position.sel(role="prey"),
                now.belief.sel(target="prey", phase="survey", node=now.position.sel(role="prey")),
            )
            for now in (game.sel(round=round) for round in game["round"].values)
        ],
    )
    page.press("t")
    assert "0.9" not in page.text(".unknown") and not page.visible(".chart .truth")


def test_a_tracked_parameter_s_mean_and_interval_are_written_and_drawn(visit):
    from scipy.stats import uniform

    log = {"round": range(1, 7), "survey": [0] * 6, "found": [True] * 6}
    file = track(nx.cycle_graph(4), log, transition=Walk(stay=uniform(0, 1)))
    page = visit(show(file).html())
    for frame in (0, 5):
        go_to(page, frame)
        mean, low, high = (file[f"parameter_{name}"][frame].item() for name in ("mean", "low", "high"))
        assert_says(page.texts(".estimate > *"), [mean, 0.95, low, high])
    heights = np.array(re.findall(r" ([\d.]+)", page.js("one('.chart .mean').getAttribute('d')")), float)
    top, bottom = map(float, page.texts(".chart span"))
    np.testing.assert_allclose(top - heights / 100 * (top - bottom), file.parameter_mean[:, 0], atol=1e-3)
