"""The chase's pictures, each drawn from the dataset that its command stores."""

from __future__ import annotations

from functools import partial
from itertools import cycle
from pathlib import PurePath
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.report.figures import BLUE, GREEN, GREY, ORANGE, PALETTE, RED, new_figure, shorten, styled
from experiments.report.heatmaps import draw_heatmap, has_fixed_scale, node_rows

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
_PRIORITY_RULE, _FLEE_RULE = "odd agents: priority rule", "even agents: flee rule"
_OUR_COLOURS = {_PRIORITY_RULE: GREY, _FLEE_RULE: BLUE, "planner": GREEN}


def describe_run(results: xr.Dataset) -> str:
    facts = results.attrs
    graphs = f"{facts['graphs']:,} graph{'' if facts['graphs'] == 1 else 's'}"
    parts = [f"{graphs} × {facts['games_per_graph']:,} games"]
    if "predator_start" in facts:
        parts.append(f"predator's start {facts['predator_start']}")
    parts += _describe_model(facts)
    if facts.get("assume_perfect_drone"):
        parts.append("drone assumed perfect")
    if facts.get("shared_node") == "win":
        parts.append("a shared node wins")
    return ", ".join(parts)


def _describe_model(facts: dict[str, Any]) -> list[str]:
    """The motions and the sensor, where they are not the defaults."""
    defaults = {"prey": "walk", "predator": "pursue"}
    names = ("prey", "predator", "distraction", "range", "false_negative", "false_positive", "sensor")
    return [
        f"{name.replace('_', ' ')} {shorten(value, 40) if isinstance(value, str) else format(value, 'g')}"
        for name in names
        if (value := facts.get(name)) and value != defaults.get(name)
    ]


def with_all_dimensions(results: xr.Dataset) -> xr.Dataset:
    """A user may have selected one agent, one setting or one value of a sweep, which drops its dimension."""
    order = [*filter(None, [results.attrs.get("varied")]), "agent", "hidden"]
    return results.expand_dims([name for name in order if name not in results.dims]).transpose(*order, ...)


def _agent_label(name: str) -> str:
    return f"Agent {name}" if name.isdigit() else name if len(name) <= 32 else PurePath(name).name


def _family(name: str) -> str:
    """What an agent's colour stands for. Numbered agents share two rules of movement."""
    return (_PRIORITY_RULE if int(name) % 2 else _FLEE_RULE) if name.isdigit() else _agent_label(name)


def _family_colours(results: xr.Dataset) -> dict[str, str]:
    spare = cycle([colour for colour in PALETTE if colour not in _OUR_COLOURS.values()])
    families = dict.fromkeys(map(_family, results["agent"].values.tolist()))
    return {family: _OUR_COLOURS.get(family) or next(spare) for family in families}


@styled()
def draw_results(results: xr.Dataset) -> Figure:
    """The share of games not won, on a logarithmic scale, with intervals: a row for each agent of a run,
    and a line for each agent of a sweep.
    """
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator

    results = with_all_dimensions(results).dropna("hidden", how="all", subset=["win_rate"])
    settings, varied = results["hidden"].values.tolist(), results.attrs.get("varied")
    losses, colours = 1 - results[["win_rate", "interval"]], _family_colours(results)
    shares = losses["win_rate"].where(losses["win_rate"] > 0, losses["interval"].max("bound"))
    lowest = 10.0 ** np.floor(np.log10(float(shares.min()) / 2))
    ticks = LogLocator(subs=(1, 2, 5) if lowest >= 0.01 else (1,), numticks=20)
    label = f"games lost{' or timed out' if results['timeouts'].any() else ''} (fewer is better)"
    if varied:
        figure = new_figure(max(6.5, 3.2 * len(settings)), 4.6)
        panels = figure.subplots(1, len(settings), sharey=True, squeeze=False)[0]
        panels[0].set(yscale="log", ylim=(lowest, 1), ylabel=label)
        panels[0].yaxis.set_major_locator(ticks)
        panels[0].yaxis.set_major_formatter(_odds)
    else:
        rows = results["win_rate"].count("agent").values.tolist()
        figure = new_figure(7.5, 1.5 + 0.27 * sum(rows) + 0.4 * len(settings))
        panels = figure.subplots(len(settings), sharex=True, squeeze=False, height_ratios=rows)[:, 0]
        panels[-1].set(xscale="log", xlim=(lowest, 1), xlabel=label)
        panels[-1].xaxis.set_major_locator(ticks)
        panels[-1].xaxis.set_major_formatter(partial(_odds, gap="\n"))
    for axes, setting in zip(panels, settings, strict=True):
        axes.set_title(_TITLES[setting], fontsize=10, fontweight="bold")
        axes.tick_params(which="minor", labelleft=False, labelbottom=False)
        part = losses.sel(hidden=setting).dropna("agent")
        (_draw_lines if varied else _draw_rows)(axes, part, colours, lowest)
    key = {family: Line2D([], [], marker="o", color=colour) for family, colour in colours.items()}
    if (losses["win_rate"] == 0).any():
        key["none lost"] = Line2D([], [], marker="o", color="black", markerfacecolor="white", linestyle="")
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=min(len(key), 3), fontsize=9)
    figure.suptitle(f"Losses, with 95% intervals\n{fill(describe_run(results), 80)}", fontsize=10)
    return figure


def _odds(share: float, _: int, gap: str = " ") -> str:
    return "all" if share >= 1 else f"1 in{gap}{1 / share:,.0f}"


def _draw_rows(axes: Axes, losses: xr.Dataset, colours: dict[str, str], lowest: float) -> None:
    names = losses["agent"].values.tolist()
    for row, name in enumerate(names):
        colour, share = colours[_family(name)], losses["win_rate"].values[row]
        axes.plot(np.maximum(losses["interval"].values[row], lowest), [row, row], color=colour)
        _draw_point(axes, max(share, lowest), row, colour, hollow=share == 0)
        place = axes.get_yaxis_transform()
        axes.text(1.2, row, f"{1 - share:.2%} won", transform=place, va="center", ha="right", fontsize=9)
    axes.set_yticks(range(len(names)), [_agent_label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x")


def _draw_lines(axes: Axes, losses: xr.Dataset, colours: dict[str, str], lowest: float) -> None:
    varied = str(losses["win_rate"].dims[0])
    numeric = losses[varied].dtype.kind in "iuf"
    losses = losses.sortby(varied) if numeric else losses
    values = losses[varied].values
    places = (
        values
        if numeric
        else [fill(value.replace("+", " +"), 11, break_long_words=False) for value in values]
    )
    for name in losses["agent"].values.tolist():
        colour, shares = colours[_family(name)], losses["win_rate"].sel(agent=name).values
        axes.plot(places, np.maximum(shares, lowest), color=colour)
        axes.vlines(places, *np.maximum(losses["interval"].sel(agent=name).values.T, lowest), color=colour)
        for place, share in zip(places, shares, strict=True):
            _draw_point(axes, place, max(share, lowest), colour, hollow=share == 0)
    axes.set_xlabel(varied.replace("_", " "))
    axes.margins(x=0.05 if numeric else 0.2)
    axes.grid(axis="y")


def _draw_point(axes: Axes, x: Any, y: float, colour: str, *, hollow: bool) -> None:
    face = "white" if hollow else colour
    axes.plot([x], [y], "o", ms=5, color=colour, markerfacecolor=face, clip_on=False, zorder=3)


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
    figure.suptitle(fill(describe_game(game), 120))
    return figure


def describe_game(game: xr.Dataset, *, ending: bool = True) -> str:
    """Without the `ending`, it leaves out the seed too, which would repeat the game."""
    facts = game.attrs
    agent = _agent_label(facts["agent"])
    setting = [_TITLES[facts["hidden"]].lower(), f"predator's start {facts['predator_start']}"]
    setting += _describe_model({**facts, "distraction": None})
    if not ending:
        return f"The chase, played by {agent} ({', '.join(setting)})"
    outcome = f"{_ENDINGS[facts['outcome']]} in round {game.sizes['round']}"
    return f"{agent} {outcome} ({', '.join(setting)}, seed {facts['seed']})"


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
    """From each pair of nodes, averaged over the third: how long the hunt takes, and how often it fails."""
    from matplotlib.patches import Patch

    figure = new_figure(11, 4.8)
    maps = (
        ("prey", values["expected_rounds"].mean("predator"), "Expected rounds", "Blues"),
        ("predator", 1 - values["win_probability"].mean("prey"), "Probability of not winning", "Reds"),
    )
    for axes, (animal, table, title, colours) in zip(figure.subplots(1, 2), maps, strict=True):
        greatest = table.values.max(where=np.isfinite(table.values), initial=0)
        figure.colorbar(axes.imshow(table.values, cmap=colours, vmin=0, vmax=greatest or 1), ax=axes)
        if (endless := np.isinf(table.values)).any():
            axes.imshow(np.where(endless, 0.35, np.nan), cmap="Greys", vmin=0, vmax=1)
            axes.legend([Patch(color="0.75")], ["may last for ever"], loc="upper right", frameon=True)
        axes.set(title=f"{title} under optimal play", xlabel=f"{animal}'s node", ylabel="agent's node")
        for axis, dimension in ((axes.xaxis, animal), (axes.yaxis, "agent")):
            nodes = values.coords.get(f"{dimension}_node", values[dimension]).values
            labels = [shorten(str(label), 16) for label in nodes]
            ticks = range(0, len(labels), -(-len(labels) // 10))
            turn = 90 if dimension == animal and max(map(len, labels)) > 3 else 0
            axis.set_ticks(ticks, [labels[tick] for tick in ticks], rotation=turn)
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
