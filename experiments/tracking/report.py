"""How tracking's results are shown: their tables and figures, each from the dataset that is stored."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from experiments.report.charts import draw_estimate, draw_heatmap, node_rows
from experiments.report.figures import BLUE, GREEN, GREY, ORANGE, RED, draws, new_figure
from experiments.report.results import Kind, Summary, from_attributes, records
from experiments.report.tables import ReportTable
from experiments.tracking.parameters import (
    draw_calibration,
    draw_hidden,
    draw_posterior,
    posterior_summary,
    score_summary,
    uncertain_parts,
    unknowns,
)
from experiments.tracking.scene import beliefs_scene, beliefs_title, with_rounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BELIEFS = "belief survey_round survey found edges"
_MARKED_ROUNDS = 200  # past this, marks for every round would hide the beliefs


@draws("track", _BELIEFS)
def draw_beliefs(beliefs: xr.Dataset) -> Figure:
    """The result of `track`: a map of the last belief if there are coordinates, and otherwise a heat map."""
    return draw_belief_map(beliefs) if "x" in beliefs else draw_belief_history(beliefs)


def draw_belief_map(beliefs: xr.Dataset) -> Figure:
    """The belief on the map, with the start and the evidence so far. Of several rounds, the last."""
    from experiments.report.player.painter import draw_still
    from model.maps.stored import stored_time

    now = with_rounds(beliefs).isel(round=[-1]).drop_vars("path", errors="ignore")
    round = now["round"].item()
    when = f"at {stored_time(now, round)}" if "since" in now.attrs else f"after round {round}"
    estimate = f", from {now.attrs['particles']:,} particles" if "particles" in now.attrs else ""
    chart = partial(draw_hidden, beliefs) if uncertain_parts(beliefs) else None
    return draw_still(beliefs_scene(now), f"Where the target is {when}{estimate}", chart)


@draws("track", _BELIEFS)
def draw_belief_history(beliefs: xr.Dataset) -> Figure:
    """A heat map of nodes by rounds, with the log's marks on it, above the entropy."""
    from inference.queries import entropy

    beliefs = with_rounds(beliefs)
    uncertain = bool(uncertain_parts(beliefs))
    learnt = {
        name: unknown.estimate
        for name, unknown in zip(uncertain_parts(beliefs), unknowns(beliefs), strict=True)
        if unknown.estimate is not None
    }
    heights = [6, 1, *[1] * len(learnt), *[1.5] * uncertain]
    figure = new_figure(9, (7.6 if beliefs.sizes["node"] > 20 else 5.2) + 1.5 * uncertain + 0.7 * len(learnt))
    heat, *by_round = figure.subplots(len(heights), height_ratios=heights)
    if uncertain:
        draw_hidden(beliefs, by_round.pop())
    for above, below in pairwise([heat, *by_round]):
        below.sharex(heat)
        above.tick_params(labelbottom=False)
    *estimates, spread = by_round
    for axes, (name, summary) in zip(estimates, learnt.items(), strict=True):
        draw_estimate(axes, beliefs["round"].values, summary)
        axes.set_title(f"{name}: mean and 95% interval", fontsize=9, pad=2)
    draw_heatmap(heat, beliefs.belief)
    _mark(heat, beliefs)
    given = "the whole log" if beliefs.attrs["smooth"] else "the log so far"
    estimate = f", from {beliefs.attrs['particles']:,} particles" if "particles" in beliefs.attrs else ""
    target = "target" if "transition" in beliefs.attrs else beliefs.attrs["target"]
    heat.set(title=f"Where the {target} is, given {given}{estimate}", xlabel="")
    short = beliefs.sizes["round"] <= _MARKED_ROUNDS
    spread.plot(
        beliefs["round"], entropy(beliefs.belief), ".-" if short else "-", linewidth=1 if short else 0.5
    )
    spread.set(
        xlabel="round", ylabel="entropy\n(bits)", ylim=(0, 1.08 * max(np.log2(beliefs.sizes["node"]), 1))
    )
    if heat.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=4)
    return figure


def _mark(axes: Axes, beliefs: xr.Dataset) -> None:
    def draw(label: str, rounds: Any, nodes: Any, style: str, **look: Any) -> None:
        if len(rounds):
            axes.plot(
                rounds,
                node_rows(beliefs.belief, nodes),
                style,
                label=label,
                scalex=False,
                scaley=False,
                **look,
            )

    rounds = beliefs["round"].values
    yes_or_no = beliefs.found.dtype == bool
    found = beliefs.found.values if yes_or_no else np.zeros(beliefs.found.size, bool)
    when = beliefs.survey_round.values
    where = beliefs.survey.values
    size = float(np.clip(250 / len(rounds), 2, 5))
    if len(rounds) <= _MARKED_ROUNDS:
        if "path" in beliefs:
            draw(
                "most probable path", rounds, beliefs["path"].values, ".", color=ORANGE, markersize=size * 1.2
            )
        if "agent" in beliefs:
            draw("observer", rounds, beliefs.agent.values, "s", color=GREEN, markersize=size * 0.8)
        label = "survey: nothing" if yes_or_no else "survey"
        draw(label, when[~found], where[~found], "x", color="black", markersize=size)
    if found.sum() <= _MARKED_ROUNDS:
        draw(
            "survey: found",
            when[found],
            where[found],
            "o",
            color=RED,
            fillstyle="none",
            markersize=size * 1.8,
        )


@draws("particle_error", "error particles")
def draw_particle_error(errors: xr.Dataset) -> Figure:
    """The result of `particle_error`, beside the slope that sampling error alone would have."""
    from matplotlib.ticker import FuncFormatter, LogLocator

    figure = new_figure(6.4, 4)
    axes = figure.subplots()
    counts = errors.particles.values
    mean = errors.error.mean("game").values
    low, high = np.quantile(errors.error.values, [0.1, 0.9], axis=1)
    axes.plot(counts, mean, "o-", color=BLUE, label=f"mean of {errors.sizes['game']} games")
    axes.fill_between(counts, low, high, color=BLUE, alpha=0.15, linewidth=0, label="the middle 80% of games")
    axes.plot(
        counts, mean[-1] * np.sqrt(counts[-1] / counts), "--", color=GREY, label="slope of 1 / √particles"
    )
    axes.set(
        xscale="log",
        yscale="log" if mean.all() else "linear",
        xlabel="particles",
        ylabel="total variation distance",
    )
    axes.set_title(
        f"Particles against the exact filter: {errors.attrs['target']}, {errors.attrs['nodes']:,} nodes",
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter("")
    if mean.all():
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.grid(which="major")
    axes.legend()
    return figure


def error_summary(errors: xr.Dataset) -> Summary:
    columns = {"total variation": "{error:.4f}", "rounds with a restart": "{restarts:.1%}"}
    return [ReportTable.of(records(errors.mean("game")), {"particles": "{particles:,}"} | columns, 0)]


KINDS = {
    "beliefs": Kind(_BELIEFS, beliefs_title, draw_beliefs, scene=beliefs_scene),
    "posterior": Kind("chain draw", lambda _: "A model's parameters", draw_posterior, posterior_summary),
    "score": Kind(
        "log_score mean_error coverage",
        lambda _: "Beliefs against the truth",
        draw_calibration,
        score_summary,
    ),
    "particle-error": Kind(
        "error restarts",
        from_attributes("The particle filter's error over {games:,} games"),
        draw_particle_error,
        error_summary,
    ),
}
