"""The figures of the capture experiments. Each takes the dataset that its experiment returns."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from experiments.report.figures import BLUE, GREY, RED, new_figure, styled

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@styled()
def learning_curve(training: xr.Dataset) -> Figure:
    figure = new_figure(9, 3.4)
    wins, score = figure.subplots(1, 2)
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
    names = [name if len(name) <= 32 else "…" + name[-31:] for name in results["team"].values[order]]
    figure = new_figure(7.5 + 0.35 * len(order), 2.2 + 0.3 * len(order))
    ratings, pairs = figure.subplots(1, 2, sharey=True, width_ratios=(4, 2 + 0.35 * len(order)))
    ratings.hlines(places, *results["rating_interval"].values[order].T, color=BLUE)
    ratings.plot(results["rating"].values[order], places, "o", markersize=4)
    ratings.set_yticks(places, names)
    ratings.set(title="Elo rating, with 95% interval")
    ratings.grid()
    rates = 100 * results["win_rate"].values[np.ix_(order, order)]
    pairs.imshow(rates, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for row, column in np.argwhere(~np.isnan(rates)):
        colour = "white" if rates[row, column] > 60 else "black"
        pairs.text(column, row, f"{rates[row, column]:.0f}", ha="center", va="center", color=colour, size=8)
    pairs.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
    pairs.set(title="Games that the row won (%)")
    return figure


@styled()
def tracker_chart(study: xr.Dataset) -> Figure:
    figure = new_figure(11, 3.6)
    error, lost, calibration = figure.subplots(1, 3)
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
    panels = figure.subplot_mosaic([["maze", "maze"], ["reward", "value"]])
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
    highest, lowest = max(np.nanmax(numbers), 1e-300), min(np.nanmin(numbers), -1e-300)
    shade = np.where(numbers > 0, numbers / highest, -numbers / lowest)
    axes.imshow(shade, origin="lower", cmap="PiYG", vmin=-1.7, vmax=1.7)
    size = min(8, 70 / max(np.ptp(np.nonzero(~np.isnan(numbers)), axis=1) + 1))
    for y, x in np.argwhere(~np.isnan(numbers)):
        number = numbers[y, x]
        text = f"{number:.0e}" if 0 < abs(number) < 0.01 else f"{number:.{3 if abs(number) >= 1 else 2}g}"
        axes.text(x, y - 0.12, text, ha="center", va="center", size=size)
