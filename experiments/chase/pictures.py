"""The chase's pictures, each drawn from the dataset that its command stores."""

from __future__ import annotations

from pathlib import PurePath
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.output.figures import BLUE, GREEN, GREY, ORANGE, PALETTE, RED, new_figure, shorten, styled
from experiments.output.heatmaps import draw_heatmap, has_fixed_scale, node_rows

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TITLES = {
    "none": "Nothing hidden",
    "prey": "Prey hidden",
    "predator": "Predator hidden",
    "both": "Both hidden",
}
_ENDINGS = {"win": "wins", "loss": "loses", "timeout": "times out"}


def describe_run(results: xr.Dataset) -> str:
    facts = results.attrs
    graphs = f"{facts['graphs']:,} graph{'' if facts['graphs'] == 1 else 's'}"
    parts = [f"{graphs} × {facts['games_per_graph']:,} games"]
    if "predator_start" in facts:
        parts.append(f"predator's start {facts['predator_start']}")
    for name in ("distraction", "false_negative", "false_positive"):
        if facts.get(name):
            parts.append(f"{name.replace('_', ' ')} {facts[name]:g}")
    if facts.get("assume_perfect_drone"):
        parts.append("drone assumed perfect")
    if facts.get("shared_node") == "win":
        parts.append("a shared node wins")
    return ", ".join(parts)


def with_all_dimensions(results: xr.Dataset) -> xr.Dataset:
    """A user may have selected one agent, one setting or one value of a sweep, which drops its dimension."""
    order = [*filter(None, [results.attrs.get("varied")]), "agent", "hidden"]
    return results.expand_dims([name for name in order if name not in results.dims]).transpose(*order, ...)


def _agent_label(name: str) -> str:
    return f"Agent {name}" if name.isdigit() else name if len(name) <= 32 else PurePath(name).name


def _agent_colours(results: xr.Dataset) -> dict[str, str]:
    """The priority rule is grey, the flee rule blue and the planner green, in every setting."""
    spare = iter([colour for colour in PALETTE if colour not in (GREY, BLUE, GREEN)] * results.sizes["agent"])
    ours = {"planner": GREEN} | {str(number): GREY if number % 2 else BLUE for number in range(1, 9)}
    return {name: ours.get(name) or next(spare) for name in results["agent"].values.tolist()}


@styled()
def draw_results(results: xr.Dataset) -> Figure:
    """Win rates with their intervals: bars for a run, and lines for a sweep."""
    results = with_all_dimensions(results).dropna("hidden", how="all", subset=["win_rate"])
    settings, varied = results["hidden"].values.tolist(), results.attrs.get("varied")
    if varied:
        figure = new_figure(max(6.5, 3.2 * len(settings)), 4.2)
        panels = figure.subplots(1, len(settings), sharey=True, squeeze=False)[0]
        panels[0].set_ylabel("games won, %")
    else:
        bars = results["win_rate"].count("agent").values.tolist()
        figure = new_figure(7.5, 1 + 0.27 * sum(bars) + 0.4 * len(settings))
        panels = figure.subplots(len(settings), sharex=True, squeeze=False, height_ratios=bars)[:, 0]
        panels[-1].set_xlabel("games won, %")
    for axes, setting in zip(panels, settings, strict=True):
        part = results[["win_rate", "interval"]].sel(hidden=setting).dropna("agent")
        axes.set_title(_TITLES[setting], fontsize=10, fontweight="bold")
        (_draw_lines if varied else _draw_bars)(axes, part, _agent_colours(results))
    figure.suptitle(f"Win rates, with 95% intervals\n{describe_run(results)}", fontsize=10)
    return figure


def _draw_bars(axes: Axes, part: xr.Dataset, colours: dict[str, str]) -> None:
    names, rate, bounds = (
        part["agent"].values.tolist(),
        100 * part["win_rate"].values,
        100 * part["interval"].values,
    )
    rows = np.arange(len(names))
    axes.barh(
        rows, rate, 0.72, xerr=np.abs(bounds.T - rate).tolist(), color=[colours[name] for name in names]
    )
    for row, value in enumerate(rate):
        axes.text(110, row, f"{value:.2f}", va="center", ha="right", fontsize=9)
    axes.set_yticks(rows, [_agent_label(name) for name in names])
    axes.set(xlim=(0, 110), ylim=(len(names) - 0.5, -0.5), xticks=range(0, 101, 20))
    axes.spines["bottom"].set_bounds(0, 100)
    axes.grid(axis="x")


def _draw_lines(axes: Axes, part: xr.Dataset, colours: dict[str, str]) -> None:
    varied = str(part["win_rate"].dims[0])
    numeric = part[varied].dtype.kind in "iuf"
    part = part.sortby(varied) if numeric else part
    places = part[varied].values if numeric else [fill(value, 11) for value in part[varied].values]
    names, lines = part["agent"].values.tolist(), []
    for name in names:
        rate, bounds = (100 * part[column].sel(agent=name).values for column in ("win_rate", "interval"))
        errors = np.abs(bounds.T - rate).tolist()
        lines.append(axes.errorbar(places, rate, errors, marker="o", ms=4, color=colours[name]))
    axes.legend(lines, [_agent_label(name) for name in names], fontsize=8)
    axes.set_xlabel(varied.replace("_", " "))
    axes.margins(x=0.05 if numeric else 0.2)
    axes.grid(axis="y")


@styled()
def draw_game(game: xr.Dataset) -> Figure:
    """Each animal's belief after the survey, by node and round, under its true path."""
    figure = new_figure(12, 6.6)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, target in zip(panels, ("prey", "predator"), strict=True):
        belief = game["belief"].sel(target=target, phase="survey")
        draw_heatmap(axes, belief, bar=target == "predator" or not has_fixed_scale(belief))
        hidden = game.attrs["hidden"] in (target, "both")
        axes.set_title(f"Belief about the {target}" if hidden else f"The {target}, in sight", fontsize=10)
        _draw_marks(axes, game, target, hidden)
    panels[1].set_ylabel("")
    entries = {
        label: mark for axes in panels for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=4)
    figure.suptitle(describe_game(game))
    return figure


def describe_game(game: xr.Dataset) -> str:
    facts = game.attrs
    return (
        f"{_agent_label(facts['agent'])} {_ENDINGS[facts['outcome']]} in round {game.sizes['round']} "
        f"({_TITLES[facts['hidden']].lower()}, predator's start {facts['predator_start']}, "
        f"seed {facts['seed']})"
    )


def _draw_marks(axes: Axes, game: xr.Dataset, target: str, hidden: bool) -> None:
    rounds, belief = game["round"].values, game["belief"]
    size = float(np.clip(200 / len(rounds), 1.2, 6))
    for role, colour, label in (("agent", GREEN, "agent"), (target, ORANGE, "the animal's true node")):
        rows = node_rows(belief, game["position"].sel(role=role).values.tolist())
        # No line across the whole picture, as between a ring's last node and its first.
        leaps = np.flatnonzero(np.abs(np.diff(rows)) > max(game.sizes["node"] / 2, 8)) + 1
        path = np.insert(rounds.astype(float), leaps, np.nan), np.insert(rows, leaps, np.nan)
        axes.plot(*path, "o-", color=colour, markersize=0.6 * size, linewidth=1, label=label)
    if hidden:
        surveys, found = (
            node_rows(belief, game["survey"].values.tolist()),
            game["found"].sel(target=target).values,
        )
        hollow: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "none"}
        empty = game["surveyed"].values & ~found
        axes.plot(rounds[empty], surveys[empty], "x", color="black", ms=0.8 * size, label="survey: not found")
        axes.plot(
            rounds[found], surveys[found], "o", color=RED, ms=1.6 * size, label="survey: found", **hollow
        )


@styled()
def draw_values(values: xr.Dataset) -> Figure:
    """From each pair of nodes, averaged over the third: how long the hunt takes, and how often it is lost."""
    figure = new_figure(11, 4.8)
    maps = (
        ("prey", values["expected_rounds"].mean("predator"), "Expected rounds", "Blues"),
        ("predator", 1 - values["win_probability"].mean("prey"), "Probability of losing", "Reds"),
    )
    labels = [shorten(str(label), 16) for label in values["agent"].values]
    turn = 90 if max(map(len, labels)) > 3 else 0
    ticks = range(0, len(labels), -(-len(labels) // 10))
    for axes, (animal, table, title, colours) in zip(figure.subplots(1, 2), maps, strict=True):
        figure.colorbar(
            axes.imshow(table.values, cmap=colours, vmin=0, vmax=float(table.max()) or 1), ax=axes
        )
        axes.set(title=f"{title} under optimal play", xlabel=f"{animal}'s node", ylabel="agent's node")
        axes.set_xticks(ticks, [labels[tick] for tick in ticks], rotation=turn)
        axes.set_yticks(ticks, [labels[tick] for tick in ticks])
    return figure


def draw_exact(answers: xr.Dataset) -> Figure:
    return _bar_panels(
        {"Win probability": answers["win_probability"], "Expected rounds": answers["expected_rounds"]}
    )


def draw_tuning(tuned: xr.Dataset) -> Figure:
    losses = 1000 * tuned["loss_rate"]
    return _bar_panels({f"Lost in 1,000: {case}": losses.sel(case=case) for case in tuned["case"].values})


@styled()
def _bar_panels(series: dict[str, xr.DataArray]) -> Figure:
    """Side by side, over the one dimension that they share."""
    [(dimension, index)] = next(iter(series.values())).indexes.items()
    names = [shorten(str(name), 32) for name in index]
    figure = new_figure(2 + 3 * len(series), 1.2 + 0.3 * len(names))
    panels = figure.subplots(1, len(series), sharey=True)
    for axes, (title, values) in zip(panels, series.items(), strict=True):
        bars = axes.barh(range(len(names)), np.nan_to_num(values.values, posinf=0), tick_label=names)
        axes.bar_label(bars, [f"{value:.4g}" for value in values.values], padding=3)
        axes.set_title(title)
        axes.margins(x=0.25)
    panels[0].set(ylabel=dimension, ylim=(len(names) - 0.5, -0.5))
    return figure
