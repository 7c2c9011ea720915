"""How the chase's results are shown: their tables and figures, each from the dataset that is stored."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import cycle
from math import isnan
from pathlib import PurePath
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.chase.scene import game_scene, ledger, unknowns, untold
from experiments.report.charts import draw_estimate, draw_heatmap, draw_table, has_fixed_scale, node_rows
from experiments.report.figures import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    RED,
    draws,
    is_upright,
    new_figure,
    short_names,
    shorten,
    side_by_side,
)
from experiments.report.player.scene import Unknown
from experiments.report.results import Kind, Records, Summary, from_attributes, records
from experiments.report.tables import ReportTable
from experiments.runner.intervals import coverage
from model.chase.rules import MODEL_KEYWORDS
from model.support.display import percent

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
_COUNTS = ["games", "wins", "losses", "timeouts"]
_RATES = ["win_rate", "interval", "mean_rounds", "prey_known", "predator_known"]
_MOST_ROUNDS_SHOWN = 60


def describe_run(results: xr.Dataset) -> str:
    facts = results.attrs
    graphs = f"{facts['graphs']:,} graph{'' if facts['graphs'] == 1 else 's'}"
    parts = [f"{graphs} × {facts['games_per_graph']:,} games"]
    if "predator_start" in facts:
        parts.append(f"predator's start {facts['predator_start']}")
    parts += _describe_model(facts)
    if "crossed" in facts:
        parts.append(f"true and assumed {facts['crossed'].replace('_', ' ')}")
    if facts.get("assume_perfect_drone"):
        parts.append("drone assumed perfect")
    if facts.get("shared_node") == "win":
        parts.append("a shared node wins")
    return ", ".join(parts)


def _describe_model(facts: dict[str, Any]) -> list[str]:
    """The motions and the sensor, where they are not the defaults."""
    defaults = {"prey": "walk", "predator": "pursue"}
    names = (*MODEL_KEYWORDS, "assume")
    return [
        f"{name.replace('_', ' ')} {shorten(value, 60) if isinstance(value, str) else format(value, 'g')}"
        for name in names
        if (value := facts.get(name)) and value != defaults.get(name)
    ]


def _varied(results: xr.Dataset) -> list[str]:
    """The dimensions that a sweep or a cross adds to a run's."""
    return [name for name in results.attrs.get("varied", "").split(",") if name]


def with_all_dimensions(results: xr.Dataset) -> xr.Dataset:
    """A user may have selected one agent, one setting or one value of a sweep, which drops its dimension."""
    order = [*_varied(results), "agent", "hidden"]
    return results.expand_dims([name for name in order if name not in results.dims]).transpose(*order, ...)


def result_rows(results: xr.Dataset) -> Records:
    """One for each agent in each setting that it plays, and for each value of a sweep."""
    rates = results[_RATES]
    if has_optimum(results):
        rates["optimum"] = results["optimum"].broadcast_like(results["win_rate"])
    return [row for row in records(results[_COUNTS].sum("graph").assign(rates)) if row["games"]]


def has_optimum(results: xr.Dataset) -> bool:
    return "optimum" in results and bool(results["optimum"].count())


def comparison_rows(results: xr.Dataset) -> Records:
    """Each agent against every other in its setting, both ways round."""
    gaps = results[["difference", "difference_interval"]].rename(difference_interval="interval")
    return [row for row in records(gaps) if not isnan(row["difference"])]


def csv_rows(results: xr.Dataset) -> Records:
    rows = result_rows(results.drop_vars("optimum", errors="ignore"))
    for row in rows:
        row["interval_low"], row["interval_high"] = row.pop("interval")
        row.setdefault("predator_start", results.attrs.get("predator_start"))
    return rows


def results_table(results: xr.Dataset) -> ReportTable:
    optimum = {"optimum": "{optimum:.2p}"} if has_optimum(results) else {}
    rows, keys = result_rows(results), key_columns(results)
    columns = {
        "won, %": "{win_rate:.2p}",
        "95% interval": "{interval[0]:.2p} to {interval[1]:.2p}",
        **optimum,
        "lost": "{losses:,}",
        "timeouts": "{timeouts:,}",
        "rounds": "{mean_rounds:.1f}",
        "prey\nknown": "{prey_known:.0%}",
        "predator\nknown": "{predator_known:.0%}",
    }
    return ReportTable.of(rows, keys | columns, len(keys), describe_run(results))


def key_columns(results: xr.Dataset) -> dict[str, str]:
    return {key: f"{{{key}}}" for key in (*_varied(results), "agent", "hidden")}


def results_summary(results: xr.Dataset) -> Summary:
    """The win rates, and how each of the user's own agents differs from the others."""
    results = with_all_dimensions(results)
    summary: list[ReportTable | str] = [results_table(results)]
    points = comparison_rows(100 * results[["difference", "difference_interval"]])
    if theirs := [row for row in points if _family(row["agent"]) not in _OUR_COLOURS]:
        keys = key_columns(results) | {"against": "{rival}"}
        gap = {"points": "{difference:+.2f}", "95% interval": "{interval[0]:+.2f} to {interval[1]:+.2f}"}
        summary.append(
            ReportTable.of(theirs, keys | gap, len(keys), "Difference in win rate, on the same games")
        )
    remark = coverage(results.sizes["graph"], "graph")
    if has_optimum(results):
        remark += "\nThe optimum is the most that any agent can expect to win here, even with nothing hidden."
    return [*summary, remark]


def game_summary(game: xr.Dataset) -> Summary:
    """For a terminal: the last rounds, and how it ended."""
    header, rows = ledger(game)
    rounds = game["round"].values.tolist()
    shown = rounds[-_MOST_ROUNDS_SHOWN:]
    title = f"The last {len(shown)} of {len(rounds):,} rounds; a page has them all" * (shown != rounds)
    return [ReportTable(header, rows(shown), 0, title), *_game_outcome(game)]


def _game_outcome(game: xr.Dataset) -> Summary:
    learnt = [_parameter_table(game)] if "parameter_belief" in game else []
    return [*learnt, describe_game(game)]


def _parameter_table(game: xr.Dataset) -> ReportTable:
    means = (game["parameter_belief"] * game["parameter_value"]).sum("point", min_count=1)
    table = game[["parameter_truth"]].assign(
        first=means.sel(phase="prior").isel(round=0, drop=True),
        last=means.sel(phase="survey", drop=True).isel(round=-1, drop=True),
    )
    columns = {
        "parameter": "{parameter}",
        "truth": "{parameter_truth:.3g}",
        "agent's mean\nat the start": "{first:.3g}",
        "after the\nlast survey": "{last:.3g}",
    }
    return ReportTable.of(records(table), columns)


def optimal_figures(values: xr.Dataset) -> dict[str, float]:
    names = "win_probability", "endless_probability", "expected_rounds", "worst_expected_rounds"
    return {name: values.attrs[name] for name in names if name in values.attrs}


def values_summary(values: xr.Dataset) -> Summary:
    figures = optimal_figures(values)
    if not figures.get("endless_probability"):
        figures.pop("endless_probability", None)
    rows = [
        (name.replace("_", " "), percent(value, 4) if name.endswith("probability") else f"{value:.6f}")
        for name, value in figures.items()
    ]
    return [ReportTable(["optimal play", ""], rows, 1)]


def exact_table(answers: xr.Dataset) -> ReportTable:
    columns = {"win probability": "{win_probability:.4%}", "expected rounds": "{expected_rounds:.4f}"}
    return ReportTable.of(records(answers), {"agent": "{agent}"} | columns)


def _trials_table(tuned: xr.Dataset) -> ReportTable:
    columns = {"trial": "{trial}", "case": "{case}", "lost": "{loss_rate:.3%}", "rounds": "{mean_rounds:.1f}"}
    return ReportTable.of(records(tuned[["loss_rate", "mean_rounds"]]), columns, 2)


def _tuning_summary(tuned: xr.Dataset) -> Summary:
    best = ReportTable.of(records(tuned[["best"]]), {"constant": "{constant}", "best": "{best:g}"})
    return [best, _trials_table(tuned)]


def _agent_label(name: str) -> str:
    return f"Agent {name}" if name.isdigit() else name if len(name) <= 32 else PurePath(name).name


def _family(name: str) -> str:
    """What an agent's colour stands for. Numbered agents share two rules of movement."""
    return (_PRIORITY_RULE if int(name) % 2 else _FLEE_RULE) if name.isdigit() else _agent_label(name)


def _family_colours(results: xr.Dataset) -> dict[str, str]:
    spare = cycle([colour for colour in PALETTE if colour not in _OUR_COLOURS.values()])
    families = dict.fromkeys(map(_family, results["agent"].values.tolist()))
    return {family: _OUR_COLOURS.get(family) or next(spare) for family in families}


@draws("run, sweep or cross", "win_rate interval timeouts")
def draw_results(results: xr.Dataset) -> Figure:
    """The share of games not won, on a logarithmic scale, with intervals: a row for each agent of a run,
    and a line for each agent of a sweep. Of a cross, it is a heat map of the games won.
    """
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator

    results = with_all_dimensions(results).dropna("hidden", how="all", subset=["win_rate"])
    if "crossed" in results.attrs:
        return _draw_cross(results)
    settings, varied = results["hidden"].values.tolist(), results.attrs.get("varied")
    losses, colours = 1 - results[["win_rate", "interval"]], _family_colours(results)
    shares = losses["win_rate"].where(losses["win_rate"] > 0, losses["interval"].max("bound"))
    lowest = 10.0 ** np.floor(np.log10(float(shares.min()) / 2))
    cramped = is_upright() and not varied
    ticks = LogLocator(
        subs=(1, 2, 5) if lowest >= 0.01 and not cramped else (1,), numticks=3 if cramped else 20
    )
    label = f"games lost{' or timed out' if results['timeouts'].any() else ''} (fewer is better)"
    if varied:
        figure, panels = side_by_side(len(settings), max(6.5, 3.2 * len(settings)), 4.6, sharey=True)
        panels[0].set(yscale="log", ylim=(lowest, 1), ylabel=label)
        panels[0].yaxis.set_major_locator(ticks)
        panels[0].yaxis.set_major_formatter(_odds)
    else:
        rows = results["win_rate"].count("agent").values.tolist()
        figure = new_figure(7.5, 1.9 + 0.27 * sum(rows) + 0.4 * len(settings))
        panels = list(figure.subplots(len(settings), sharex=True, squeeze=False, height_ratios=rows).flat)
        panels[-1].set(xscale="log", xlim=(lowest, 1), xlabel=label)
        panels[-1].xaxis.set_major_locator(ticks)
        panels[-1].xaxis.set_major_formatter(partial(_odds, gap="\n"))
    agents = results["agent"].values.tolist()
    labels = dict(zip(agents, short_names(map(_agent_label, agents)), strict=True))
    labels_by_family = {_agent_label(name): label for name, label in labels.items()}
    for axes, setting in zip(panels, settings, strict=True):
        axes.set_title(_TITLES[setting], fontsize=10, fontweight="bold")
        axes.tick_params(which="minor", labelleft=False, labelbottom=False)
        part = losses.sel(hidden=setting).dropna("agent")
        (_draw_lines if varied else partial(_draw_rows, labels=labels))(axes, part, colours, lowest)
    key = {
        labels_by_family.get(family, family): Line2D([], [], marker="o", color=colour)
        for family, colour in colours.items()
    }
    if (losses["win_rate"] == 0).any():
        key["none lost"] = Line2D([], [], marker="o", color="black", markerfacecolor="white", linestyle="")
    columns = max(1, int(figure.get_figwidth() / (0.6 + 0.075 * max(map(len, key)))))
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=columns, fontsize=9)
    figure.suptitle(f"Losses, with 95% intervals\n{describe_run(results)}", fontsize=10)
    return figure


def _draw_cross(results: xr.Dataset) -> Figure:
    """A panel for each agent in each setting, with true values by rows and assumed ones by columns."""
    rates = 100 * results["win_rate"].stack(entrant=("agent", "hidden")).dropna("entrant")
    rows, columns, count = rates.shape
    figure, panels = side_by_side(count, 1 + count * (1.6 + 0.7 * columns), 2.2 + 0.5 * rows)
    lowest = min(float(rates.min()), 90)
    name = results.attrs["crossed"].replace("_", " ")
    for axes, (agent, hidden) in zip(panels, rates["entrant"].values, strict=True):
        table = rates.sel(entrant=(agent, hidden)).values
        image = axes.imshow(table, cmap="viridis", vmin=lowest, vmax=100, aspect="auto")
        for (row, column), rate in np.ndenumerate(table):
            colour = "black" if rate > lowest + 0.6 * (100 - lowest) else "white"
            axes.text(
                column, row, percent(rate / 100, 1).removesuffix("%"), ha="center", va="center", color=colour
            )
        for axis, dimension in ((axes.xaxis, "assumed"), (axes.yaxis, "true")):
            labels = [shorten(str(label), 30).replace("+", "\n+") for label in rates[dimension].values]
            axis.set_ticks(range(len(labels)), labels)
            axis.set_label_text(f"{dimension} {name}")
        axes.set_title(f"{_agent_label(agent)}, {_TITLES[hidden].lower()}", fontsize=10, fontweight="bold")
    figure.colorbar(image, ax=panels, label="games won, %")
    figure.suptitle(f"Games won, %\n{describe_run(results)}", fontsize=10)
    return figure


def _odds(share: float, _: float, gap: str = " ") -> str:
    return "all" if share >= 1 else f"1 in{gap}{1 / share:,.0f}"


def _draw_rows(
    axes: Axes, losses: xr.Dataset, colours: dict[str, str], lowest: float, labels: dict[str, str]
) -> None:
    names = losses["agent"].values.tolist()
    for row, name in enumerate(names):
        colour, share = colours[_family(name)], losses["win_rate"].values[row]
        axes.plot(np.maximum(losses["interval"].values[row], lowest), [row, row], color=colour)
        _draw_point(axes, max(share, lowest), row, colour, hollow=share == 0)
        beside: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points"}
        axes.annotate(
            f"{percent(1 - share, 2)} won", (1, row), (68, 0), va="center", ha="right", size=9, **beside
        )
    axes.set_yticks(range(len(names)), [labels[name] for name in names])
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


@draws("play", "belief position surveyed survey found")
def draw_game(game: xr.Dataset) -> Figure:
    """Each animal's belief after the survey, by node and round, under its true path."""
    learnt = [unknown for unknown in unknowns(game) if unknown.estimate is not None]
    figure = new_figure(12, 6.6 + 1.8 * bool(learnt))
    grid = figure.add_gridspec(1 + bool(learnt), height_ratios=(6, 1.4)[: 1 + bool(learnt)])
    panels = list(grid[0].subgridspec(1, 2).subplots(sharey=True, squeeze=False).flat)
    if learnt:
        _draw_learning(game, learnt, grid[1].subgridspec(1, len(learnt)).subplots(squeeze=False).flat)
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


def _draw_learning(game: xr.Dataset, learnt: list[Unknown], panels: Iterable[Axes]) -> None:
    for axes, unknown in zip(panels, learnt, strict=True):
        assert unknown.estimate is not None
        after_surveys = unknown.estimate[1:-3:3]
        draw_estimate(axes, game["round"].values, after_surveys, unknown.true_value)
        truth = f"; the truth, {unknown.true_label}, is dashed" * bool(unknown.true_label)
        axes.set_title(f"{unknown.title}: mean and 95% interval{truth}", fontsize=10)
        axes.set_xlabel("round")


def describe_game(game: xr.Dataset, *, ending: bool = True) -> str:
    """Without the `ending`, it leaves out the seed too, which would repeat the game, and what is `untold`."""
    facts = game.attrs
    agent = _agent_label(facts["agent"])
    setting = [_TITLES[facts["hidden"]].lower(), f"predator's start {facts['predator_start']}"]
    setting += _describe_model(facts | dict.fromkeys(["distraction", *(() if ending else untold(facts))]))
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


@draws("solve", "win_probability expected_rounds prey")
def draw_values(values: xr.Dataset) -> Figure:
    """From each pair of nodes, averaged over the third: how long the hunt takes, and how often it fails."""
    from matplotlib.patches import Patch

    figure, panels = side_by_side(2, 11, 4.8)
    maps = (
        ("prey", values["expected_rounds"].mean("predator"), "Expected rounds", "Blues"),
        ("predator", 1 - values["win_probability"].mean("prey"), "Probability of not winning", "Reds"),
    )
    for axes, (animal, table, title, colours) in zip(panels, maps, strict=True):
        greatest = table.values.max(where=np.isfinite(table.values), initial=0)
        figure.colorbar(axes.imshow(table.values, cmap=colours, vmin=0, vmax=greatest or 1), ax=axes)
        if (endless := np.isinf(table.values)).any():
            axes.imshow(np.where(endless, 0.35, np.nan), cmap="Greys", vmin=0, vmax=1)
            axes.legend([Patch(color="0.75")], ["may last for ever"], loc="upper right", frameon=True)
        axes.set(title=title, xlabel=f"{animal}'s node", ylabel="agent's node")
        for axis, dimension in ((axes.xaxis, animal), (axes.yaxis, "agent")):
            nodes = values.coords.get(f"{dimension}_node", values[dimension]).values
            labels = [shorten(str(label), 16) for label in nodes]
            ticks = range(0, len(labels), -(-len(labels) // 10))
            turn = 90 if dimension == animal and max(map(len, labels)) > 3 else 0
            axis.set_ticks(ticks, [labels[tick] for tick in ticks], rotation=turn)
    figure.suptitle("Under optimal play")
    return figure


KINDS = {
    "chase-game": Kind(
        "belief position final_position surveyed survey found move edges",
        partial(describe_game, ending=False),
        draw_game,
        _game_outcome,
        game_scene,
    ),
    "chase-results": Kind(
        "win_rate interval games wins losses timeouts mean_rounds prey_known predator_known",
        lambda results: f"The chase: {describe_run(results)}",
        draw_results,
        results_summary,
    ),
    "chase-values": Kind(
        "win_probability expected_rounds",
        from_attributes("The chase under optimal play, with nothing hidden"),
        draw_values,
        values_summary,
    ),
    "chase-exact": Kind(
        "win_probability expected_rounds",
        from_attributes("The chase without sampling, with nothing hidden"),
        lambda answers: draw_table(exact_table(answers)),
        lambda answers: [exact_table(answers)],
    ),
    "chase-tuning": Kind(
        "loss_rate mean_rounds best",
        from_attributes("Tuning the planner: {graphs:,} graphs × {games_per_graph:,} games"),
        lambda tuned: draw_table(_trials_table(tuned)),
        _tuning_summary,
    ),
}
