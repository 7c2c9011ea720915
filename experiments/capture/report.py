"""How capture's results are shown: their tables and figures, each from the dataset that is stored."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.capture.scene import TITLE, draw_game, game_scene
from experiments.report.figures import (
    BLUE,
    GREY,
    RED,
    is_upright,
    new_figure,
    short_names,
    side_by_side,
    styled,
)
from experiments.report.results import Kind, Records, Summary, from_attributes, records
from experiments.report.tables import ReportTable
from experiments.runner.intervals import coverage
from model.support.display import percent

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GAME = ["red", "blue", "layout", "seed", "score", "moves", "forfeit", "reason"]
_COUNTS = ["games", "wins", "losses", "ties"]


def rating_rows(results: xr.Dataset) -> Records:
    results = _best_first(results)
    totals = results[[*_COUNTS, "forfeits"]].sum("opponent")
    return records(results[["rating", "rating_interval"]].rename(rating_interval="interval").assign(totals))


def pair_rows(results: xr.Dataset) -> Records:
    """Each pair, from both sides."""
    rows = records(_best_first(results)[[*_COUNTS, "win_rate", "interval", "mean_score"]])
    return [row for row in rows if row["team"] != row["opponent"]]


def game_rows(results: xr.Dataset) -> Records:
    return [{key: row[key] for key in GAME} for row in records(results[GAME])]


def _best_first(results: xr.Dataset) -> xr.Dataset:
    order = np.argsort(-results["rating"].values, kind="stable")
    return results.isel(team=order, opponent=order)


def standings(results: xr.Dataset) -> Summary:
    """Each pair from the side of its better team, the ratings, and the forfeits."""
    ratings = rating_rows(results)
    counts = {key: f"{{{key}:,}}" for key in ("wins", "ties", "losses")}
    place = {row["team"]: index for index, row in enumerate(ratings)}
    pairs = [row for row in pair_rows(results) if place[row["team"]] < place[row["opponent"]]]
    rating = {
        "team": "{team}",
        "Elo": "{rating:.0f}",
        "95% interval": "{interval[0]:.0f} to {interval[1]:.0f}",
    }
    rate = {"won": "{win_rate:.1%}", "95% interval": "{interval[0]:.1%} to {interval[1]:.1%}"}
    pair = {"team": "{team}", "opponent": "{opponent}", **counts, **rate, "mean score": "{mean_score:+.1f}"}
    games = game_rows(results)
    if results["forfeits"].any():
        forfeited = Counter(frozenset((game["red"], game["blue"])) for game in games if game["forfeit"])
        pairs = [row | {"forfeited": forfeited[frozenset((row["team"], row["opponent"]))]} for row in pairs]
        pair = {"team": "", "opponent": "", **counts, "by forfeit": "{forfeited:,}"} | pair
    return [
        ReportTable.of(pairs, pair, 2),
        ReportTable.of(ratings, rating | counts | {"forfeits": "{forfeits:,}"}),
        coverage(len({game["layout"] for game in games}), "maze"),
        *_forfeits(games),
    ]


def _forfeits(games: Records, shown: int = 5) -> list[str]:
    """A paragraph for each team that forfeited: why, and the options that repeat the first such game."""
    by_team: dict[str, dict[str, Records]] = defaultdict(lambda: defaultdict(list))
    for game in games:
        for side in ("red", "blue"):
            if game["forfeit"] in (side, "both"):
                by_team[game[side]][game["reason"]].append(game)
    paragraphs = []
    for team, reasons in by_team.items():
        lines = [f"{team} forfeited:"]
        for reason, lost in list(reasons.items())[:shown]:
            options = (
                f"--{key} {shlex.quote(str(lost[0][key]))}" for key in ("red", "blue", "layout", "seed")
            )
            lines += [f"  {len(lost)} × {reason}", f"      first with {' '.join(options)}"]
        if len(reasons) > shown:
            lines.append(f"  and for {len(reasons) - shown} more reasons, which --out and --json list")
        paragraphs.append("\n".join(lines))
    return paragraphs


def training_summary(training: xr.Dataset) -> Summary:
    curve = {"training games": "{played:,}", "tests won": "{win_rate:.0%}", "mean score": "{mean_score:+.1f}"}
    weights = {"feature": "{feature}", "final weight": "{weights:.4g}"}
    return [
        ReportTable.of(records(training[["win_rate", "mean_score"]]), curve, 0),
        ReportTable.of(records(training[["weights"]].isel(played=-1)), weights),
    ]


def tracker_summary(study: xr.Dataset) -> Summary:
    """The two trackers' errors, and the exact one's calibration."""
    bands = zip(study["unseen"].values, study["error"].values.T, study["lost"].values.T, strict=True)
    rows = [
        (str(start), *(f"{steps:.2f}" for steps in error), *(percent(share, 1) for share in lost))
        for start, error, lost in bands
        if error[0] >= 0  # NaN where no opponent stayed unseen so long
    ]
    header = ("moves unseen, from", "exact error", "particle error", "exact lost", "particle lost")
    claims = [row for row in records(study[["claimed", "observed", "cells"]]) if row["cells"]]
    columns = {"probability given": "{claimed:.4f}", "share right": "{observed:.4f}", "cells": "{cells}"}
    return [ReportTable(header, rows, 1), ReportTable.of(claims, columns)]


def _window_summary(snapshot: xr.Dataset) -> Summary:
    squares = [square for square in records(snapshot[["reward", "value"]]) if not np.isnan(square["value"])]
    columns = {"square": "({x}, {y})", "reward": "{reward:.2f}", "value": "{value:.2f}"}
    return [ReportTable.of(squares, columns)]


@styled()
def learning_curve(training: xr.Dataset) -> Figure:
    figure, (wins, score) = side_by_side(2, 9, 3.4)
    played = training["played"].values
    wins.fill_between(played, *(100 * training["interval"].values.T), alpha=0.2, linewidth=0)
    wins.plot(played, 100 * training["win_rate"], marker="o")
    wins.set(title="Games won, with 95% interval (%)", ylim=(-3, 103))
    score.plot(played, training["mean_score"], marker="o")
    score.set(title="Mean score")
    for axes in (wins, score):
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.set_xticks(played, map(str, played), minor=False)
        axes.set(xlabel="training games played", xlim=(-0.3, 1.3 * played[-1]))
        axes.minorticks_off()
        axes.grid()
    figure.suptitle(
        f"Q-learning against {training.attrs['opponent']}, tested on unseen mazes", x=0.01, ha="left"
    )
    return figure


@styled()
def ratings_chart(results: xr.Dataset) -> Figure:
    order = np.argsort(-results["rating"].values, kind="stable")
    places = np.arange(len(order))
    names = short_names(results["team"].values[order])
    wide = 0.35 * len(order)
    figure, (ratings, pairs) = side_by_side(
        2, 7.5 + wide, 2.2 + 0.3 * len(order), sharey=True, width_ratios=(4, 2 + wide)
    )
    ratings.hlines(places, *results["rating_interval"].values[order].T, color=BLUE)
    ratings.plot(results["rating"].values[order], places, "o", markersize=4)
    ratings.set_yticks(places, names)
    ratings.set(title="Elo rating, with 95% interval")
    ratings.grid()
    rates = 100 * results["win_rate"].values[np.ix_(order, order)]
    pairs.imshow(rates, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for row, column in np.argwhere(~np.isnan(rates)):
        colour = "white" if rates[row, column] > 60 else "black"
        pairs.text(
            column,
            row,
            percent(rates[row, column] / 100, 0)[:-1],
            ha="center",
            va="center",
            color=colour,
            size=8,
        )
    pairs.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
    pairs.set(title="Games that the row won (%)")
    return figure


@styled()
def tracker_chart(study: xr.Dataset) -> Figure:
    figure, (error, lost, calibration) = side_by_side(3, 11, 3.6)
    starts = study["unseen"].values.tolist()
    bands = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(starts)]
    labels = "exact", f"{study.attrs['particles']} particles"
    for axes, series in ((error, study["error"].values), (lost, 100 * study["lost"].values)):
        for line, label, style in zip(series, labels, ("o-", "s--"), strict=True):
            axes.plot(line, style, label=label, markersize=4, clip_on=False)
        axes.set_xticks(range(len(starts)), [*bands, f"{starts[-1]}+"], rotation=45)
        axes.set(xlabel="opponent's moves since it was seen", ylim=(0, None))
        axes.grid()
    error.set(title="Expected steps from the true cell")
    error.legend()
    lost.set(title="True cell given probability 0 (%)")
    calibration.loglog([1e-4, 1], [1e-4, 1], color=GREY, linewidth=1)
    calibration.plot(study["claimed"], study["observed"], "o", color=BLUE, markersize=5)
    calibration.set(
        title="Calibration of the exact tracker", xlabel="probability given", ylabel="share that were right"
    )
    calibration.set(xlim=(1e-4, 1.3), ylim=(1e-4, 1.3))
    for axis in (calibration.xaxis, calibration.yaxis):
        axis.set_major_formatter("{x:g}")
    figure.suptitle(
        f"Tracking {study.attrs['opponent']} over {study.attrs['games']} games", x=0.01, ha="left"
    )
    return figure


@styled()
def window_chart(snapshot: xr.Dataset) -> Figure:
    figure = new_figure(9, 8.6)
    has_room = not is_upright()
    rows: Any = [["maze", "maze"], ["reward", "value"]] if has_room else [["maze"], ["reward"], ["value"]]
    panels = figure.subplot_mosaic(rows)
    figure.set_figheight(8.6 if has_room else 11)
    y, x = np.nonzero(~np.isnan(snapshot["value"].values))
    for name, axes in panels.items():
        _draw_board(axes, snapshot, small=name != "maze")
    panels["maze"].imshow(snapshot["value"] * 0, origin="lower", cmap="Wistia", alpha=0.45)
    title = "{red} against {blue}, after move {move}: agent {mover} goes {action}".format_map(snapshot.attrs)
    panels["maze"].set_title(title)
    for name, title in (("reward", "Reward for entering"), ("value", "Value of entering")):
        _draw_numbers(panels[name], snapshot[name].values)
        panels[name].set(
            title=title, xlim=(x.min() - 1.5, x.max() + 1.5), ylim=(y.min() - 1.5, y.max() + 1.5)
        )
    return figure


def _draw_board(axes: Axes, snapshot: xr.Dataset, *, small: bool) -> None:
    """With `small`, the pieces move up and aside, to leave room for a number."""
    shift = 0.27 if small else 0.0
    axes.imshow(snapshot["walls"], origin="lower", cmap="Greys", vmin=0, vmax=1.6)
    axes.axvline((snapshot.sizes["x"] + 1) // 2 - 0.5, color=GREY, linestyle=":", linewidth=1)
    for name, size in (("dots", 10), ("capsules", 45)):
        y, x = np.nonzero(snapshot[name].values)
        axes.scatter(x, y + shift, size, "black", zorder=3)
    for agent, (x, y) in enumerate(snapshot["position"].values):
        ring = {"boxstyle": "circle,pad=0.15", "facecolor": (RED, BLUE)[agent % 2], "edgecolor": "white"}
        place = x - shift, y + shift
        axes.text(
            *place, str(agent), color="white", size=8, ha="center", va="center", bbox=ring, clip_on=True
        )
    axes.set_axis_off()


def _draw_numbers(axes: Axes, numbers: np.ndarray) -> None:
    # Each sign has its own scale: one ghost outweighs every dot.
    highest = max(np.nanmax(numbers), 1e-300)
    lowest = min(np.nanmin(numbers), -1e-300)
    shade = np.where(numbers > 0, numbers / highest, -numbers / lowest)
    axes.imshow(shade, origin="lower", cmap="PiYG", vmin=-1.7, vmax=1.7)
    size = min(8, 70 / max(np.ptp(np.nonzero(~np.isnan(numbers)), axis=1) + 1))
    for y, x in np.argwhere(~np.isnan(numbers)):
        number = numbers[y, x]
        text = f"{number:.0e}" if 0 < abs(number) < 0.01 else f"{number:.{3 if abs(number) >= 1 else 2}g}"
        axes.text(x, y - 0.12, text, ha="center", va="center", size=size)


KINDS = {
    "capture-game": Kind(
        "walls dots capsules position pacman scared carrying returned visible score mover action belief",
        from_attributes(TITLE),
        draw_game,
        scene=game_scene,
    ),
    "capture-tournament": Kind(
        "rating rating_interval win_rate interval mean_score games wins ties losses forfeits",
        lambda results: f"A capture tournament of {results.sizes['game']:,} games",
        ratings_chart,
        standings,
    ),
    "capture-training": Kind(
        "weights win_rate interval mean_score",
        from_attributes("Q-learning against {opponent}"),
        learning_curve,
        training_summary,
    ),
    "capture-trackers": Kind(
        "error lost claimed observed cells",
        from_attributes("The exact tracker against {particles:,} particles"),
        tracker_chart,
        tracker_summary,
    ),
    "capture-values": Kind(
        "reward value walls dots capsules position",
        from_attributes("A value-iteration attacker after move {move}"),
        window_chart,
        _window_summary,
    ),
}
