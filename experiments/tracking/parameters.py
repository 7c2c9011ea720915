"""Tables and figures of what the evidence says of a model's parameters, behaviours and calibration."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREY, draws, new_figure, short_names, side_by_side
from experiments.report.player.scene import Unknown
from experiments.report.results import Summary
from experiments.report.tables import ReportTable
from model.support.arrays import Floats
from model.support.display import distinct_numbers, number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_HEADER = ["parameter", "mean", "95% interval"]
_BINS = 30
_MOST_BARS = 12  # a parameter with more values than this is drawn as a density


def uncertain_parts(beliefs: xr.Dataset) -> list[str]:
    """The parameters that had priors in a result of `track`, and "behaviour" if it was of a mixture."""
    names = beliefs["parameter"].values.tolist() if "parameter" in beliefs.coords else []
    return names + ["behaviour"] * ("behaviour_belief" in beliefs)


def unknowns(beliefs: xr.Dataset) -> Iterator[Unknown]:
    """The `uncertain_parts`, by round. A parameter that has only a few values gets bars."""
    for name in uncertain_parts(beliefs):
        labels: list[str] = []
        chances = np.empty((beliefs.sizes["round"], 0))
        if name == "behaviour":
            chances = beliefs.behaviour_belief.transpose("round", ...).values
            yield Unknown("Belief about the behaviour", beliefs["behaviour"].values.tolist(), chances)
            continue
        if f"{name}_belief" in beliefs and beliefs.sizes[f"{name}_value"] <= _MOST_BARS:
            labels = distinct_numbers(beliefs[f"{name}_value"].values.tolist())
            chances = beliefs[f"{name}_belief"].transpose("round", ...).values
        columns = [beliefs[f"parameter_{each}"].sel(parameter=name) for each in ("mean", "low", "high")]
        estimate = np.column_stack(columns)
        limits = [estimate.min().item(), estimate.max().item()]
        yield Unknown(f"Belief about {_with_unit(name)}", labels, chances, estimate, limits)


def hidden_summary(beliefs: xr.Dataset) -> Summary:
    """What the last round of a result of `track` says of them."""
    now = beliefs.isel(round=-1, missing_dims="ignore")
    tables = []
    if "parameter_mean" in now:
        columns = [now[f"parameter_{name}"].values for name in ("mean", "low", "high")]
        rows = [_row(*each) for each in zip(now["parameter"].values, *columns, strict=True)]
        tables.append(ReportTable(_HEADER, rows, 1))
    if "behaviour_belief" in now:
        chances = now.behaviour_belief.to_series()
        rows = [[name, percent(chance)] for name, chance in chances.items()]
        tables.append(ReportTable(["behaviour", "probability"], rows, 1))
    return tables


def _row(name: str, mean: float, low: float, high: float) -> list[str]:
    return [_with_unit(name), number(mean), " to ".join(distinct_numbers([low, high]))]


def _with_unit(name: str) -> str:
    unit = {"speed": ", km/h", "stop": ", s", "turn_time": ", s"}.get(name.rpartition(".")[2], "")
    return name + unit


def draw_hidden(beliefs: xr.Dataset, strip: Axes) -> None:
    """A panel for each of the `uncertain_parts`, side by side in a `strip` of a larger figure."""
    now = beliefs.isel(round=-1, missing_dims="ignore")
    names = uncertain_parts(beliefs)
    strip.set_axis_off()
    for index, name in enumerate(names):
        axes = strip.inset_axes(((index + 0.06) / len(names), 0, 0.88 / len(names), 1))
        if name == "behaviour":
            _draw_bars(axes, short_names(now["behaviour"].values), now.behaviour_belief.values)
        else:
            values = now.point_value.sel(parameter=name).values
            _draw_parameter(axes, values, now.point_belief.values, discrete=f"{name}_belief" in now)
        axes.set_xlabel(_with_unit(name))


def _draw_parameter(axes: Axes, values: Floats, weights: Floats, *, discrete: bool) -> None:
    distinct, which = np.unique(values, return_inverse=True)
    chances = np.asarray(np.bincount(which, weights), float)
    if discrete and len(distinct) <= _MOST_BARS:
        _draw_bars(axes, distinct_numbers(distinct.tolist()), chances)
        return
    if len(distinct) > 4 * _BINS:  # draws, or scattered points
        low, high = distinct[chances > 1e-6][[0, -1]]
        density, edges = np.histogram(values, _BINS, (low, high), density=True, weights=weights)
        places = (edges[:-1] + edges[1:]) / 2
    else:  # each point of a quadrature stands for the interval around it
        held = np.flatnonzero(chances > 1e-5)
        shown = slice(max(held[0] - 1, 1), min(held[-1] + 2, len(distinct) - 1))  # the ends have no interval
        places = distinct[shown]
        density = (chances / np.gradient(distinct))[shown]
    axes.fill_between(places, density, color=BLUE, alpha=0.3, linewidth=0)
    axes.plot(places, density, color=BLUE)
    axes.set(yticks=[], ylim=(0, None))
    axes.spines["left"].set_visible(False)


def _draw_bars(axes: Axes, labels: list[Any], chances: Floats) -> None:
    bars = axes.bar(range(len(labels)), chances, color=BLUE, tick_label=labels)
    axes.bar_label(bars, [percent(chance, 0) for chance in chances])
    axes.set(yticks=[], ylim=(0, 1.25 * chances.max()))
    axes.spines["left"].set_visible(False)


def posterior_summary(found: xr.Dataset) -> Summary:
    rows = [
        _row(str(name), drawn.mean().item(), *drawn.quantile([0.025, 0.975]).values)
        for name, drawn in found.data_vars.items()
    ]
    return [ReportTable(_HEADER, rows, 1), f"Log evidence: {found.attrs['log_evidence']:z.3f}"]


@draws("posterior", "draw")
def draw_posterior(found: xr.Dataset) -> Figure:
    """The result of `posterior`: each parameter's marginal distribution."""
    figure, panels = side_by_side(max(len(found), 1), 1 + 2.6 * len(found), 2.8)
    for axes, (name, drawn) in zip(panels, found.data_vars.items(), strict=False):
        values = drawn.values.ravel()
        _draw_parameter(axes, values, np.full(len(values), 1 / len(values)), discrete=True)
        axes.set_xlabel(_with_unit(str(name)))
    figure.suptitle("The parameters, given the logs")
    return figure


def score_summary(scores: xr.Dataset) -> Summary:
    half, most = scores.coverage.sel(level=[0.5, 0.9]).values
    header = ["rounds", "log score", "mean error", "in the 50% set", "in the 90% set"]
    row = [f"{scores.sizes['case']:,}", f"{scores.log_score:.3f}", number(scores.mean_error.item())]
    return [ReportTable(header, [[*row, percent(half, 1), percent(most, 1)]], 0)]


@draws("score", "coverage")
def draw_calibration(scores: xr.Dataset) -> Figure:
    """The result of `score`. A curve below the diagonal means that the model is too sure of itself."""
    from matplotlib.ticker import PercentFormatter

    figure = new_figure(4.8, 4.6)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=GREY)
    axes.plot([0, *scores.level.values], [0, *scores.coverage.values], color=BLUE)
    for level in (0.5, 0.9):
        held = scores.coverage.sel(level=level).item()
        axes.plot(level, held, "o", color=BLUE)
        axes.annotate(percent(held, 0), (level, held), (6, -12), textcoords="offset points", color=BLUE)
    axes.text(0.96, 0.04, "too sure", ha="right", color=GREY)
    axes.text(0.04, 0.96, "too cautious", va="top", color=GREY)
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect=1, title=f"Calibration over {scores.sizes['case']:,} rounds")
    axes.set(xlabel="probability that the set holds", ylabel="how often it held the truth")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure
