"""How the evacuation's results are shown: their tables and figures, each from the dataset that is stored."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from experiments.evacuation.scene import run_scene, run_title
from experiments.report.charts import draw_table
from experiments.report.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, new_figure, styled
from experiments.report.graph_layout import node_positions
from experiments.report.results import Kind, Records, ReportTable, records
from model.arrays import Floats
from model.evacuation.scenario import plain

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROUTE_COLOURS = (BLUE, PURPLE, SKY, "#333333", "#8C6D31")
_MOST_LABELS = 60  # vertices; a larger map names only the places that matter


@styled()
def draw_routes(run: xr.Dataset) -> Figure:
    """The roads, the people and each vehicle's route, from the Dataset of a run or a game."""
    first = int(run.vertex[0])
    points = node_positions(run.vertex.values.tolist(), run.roads.values.tolist(), run.weight.values)
    figure = new_figure(9, 1.6 + 8 * max(0.25, np.ptp(points[:, 1])))
    axes = figure.add_subplot(aspect="equal")
    _draw_roads(axes, run, points[run.roads.values - first])
    for agent in range(run.sizes["agent"]):
        _draw_route(axes, run.isel(agent=agent), points, agent)
    _draw_places(axes, run, points)
    axes.set_title(_title(run))
    axes.margins(0.05, 0.08)
    axes.set_axis_off()
    figure.legend(loc="outside lower center", ncols=3, fontsize=9)
    return figure


def _title(run: xr.Dataset) -> str:
    saved, people = int(run.saved[-1].sum()), int(run.waiting[0].sum())
    when = f" by time {run.attrs['time']:.10g}" if saved else ""
    deadline = f"deadline {run.attrs['deadline']:.10g}" if "deadline" in run.attrs else "no deadline"
    return f"{saved} of {people} people saved{when} ({deadline}, K = {run.attrs['k']:g})"


def _draw_roads(axes: Axes, run: xr.Dataset, segments: Floats) -> None:
    from matplotlib.collections import LineCollection

    axes.add_collection(LineCollection(list(segments), colors="#CCCCCC", linewidths=1, zorder=1))
    middles = segments.mean(axis=1)
    blocked = run.blocked.values[run.blocked.values >= 0]
    _mark(axes, middles[blocked], marker="x", s=60, color=RED, zorder=5, label="blocked road")
    if run.sizes["vertex"] <= _MOST_LABELS:
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        for (x, y), weight in zip(middles, run.weight.values, strict=True):
            axes.text(
                x, y, f"{weight:g}", size=7, color=GREY, ha="center", va="center", bbox=backing, zorder=1
            )


def _draw_route(axes: Axes, vehicle: xr.Dataset, points: Floats, number: int) -> None:
    """Each drive is an arrow that keeps to the right, so that the way back shows too."""
    colour, vertices = _ROUTE_COLOURS[number % len(_ROUTE_COLOURS)], vehicle.position.values
    drives = np.unique(np.column_stack([vertices[:-1], vertices[1:]]), axis=0) - int(vehicle.vertex[0])
    tails, heads = points[drives[drives[:, 0] != drives[:, 1]].T]
    along, small = heads - tails, len(points) <= _MOST_LABELS
    direction = along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    tails = tails + direction[:, ::-1] * [1, -1] * (0.007 if small else 0.002) * (number + 1)
    gap = np.minimum(0.018, np.linalg.norm(along, axis=1, keepdims=True) / 4) * direction * small
    if len(tails):
        to_scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
        width = 0.003 if small else 0.002
        axes.quiver(*(tails + gap).T, *(along - 2 * gap).T, width=width, color=colour, zorder=2, **to_scale)
    name, saved = vehicle["name"].item().rpartition(":")[2][:20], int(vehicle.saved[-1])
    label = f"{number + 1}: {name}, from {vertices[0]}, saved {saved}"
    start = points[vertices[0] - int(vehicle.vertex[0])]
    size = (420 if small else 200) + 160 * number
    axes.scatter(start[0], start[1], s=size, facecolors="none", edgecolors=colour, linewidths=1.8, zorder=3)
    axes.plot([], [], color=colour, linewidth=2, label=label)


def _draw_places(axes: Axes, run: xr.Dataset, points: Floats) -> None:
    small, first = len(points) <= _MOST_LABELS, int(run.vertex[0])
    sites, left = run.site.values - first, run.waiting.values[-1] > 0
    size = 210 if small else 45
    fill = "white" if small else "#BBBBBB"
    _mark(axes, points, s=size if small else 4, color=fill, edgecolors="#BBBBBB", zorder=3)
    for places, marker, face, edge, label in [
        (np.flatnonzero(run.shelter.values), "s", "#9FE0CC", GREEN, "shelter"),
        (sites[~left], "o", "#FBE9C0", ORANGE, "people picked up"),
        (sites[left], "o", "#F09A60", RED, "people left behind"),
    ]:
        _mark(axes, points[places], s=size, marker=marker, color=face, edgecolors=edge, zorder=4, label=label)
    if small:
        for vertex, (x, y) in zip(run.vertex.values, points, strict=True):
            axes.text(x, y, str(vertex), size=8, ha="center", va="center_baseline", zorder=6)
    if len(sites) <= 150:
        offset = (9, 8) if small else (3, 3)
        for site, people in zip(sites, run.waiting.values[0], strict=True):
            text: dict[str, Any] = {"size": 8, "color": RED, "weight": "bold", "zorder": 6}
            axes.annotate(f"{people}p", points[site], offset, textcoords="offset points", **text)


def _mark(axes: Axes, points: Floats, **style: Any) -> None:
    """With no points, nothing enters the legend."""
    if len(points):
        axes.scatter(points[:, 0], points[:, 1], **style)


def mean_rows(results: xr.Dataset) -> Records:
    """Each agent's means over the scenarios."""
    means = results.mean("scenario")
    by_weight = {f"P at f={plain(f)}": means.performance.sel(f=f, drop=True) for f in results.f.values}
    return records(means[["saved", "expansions"]].assign(by_weight))


def means_table(results: xr.Dataset) -> ReportTable:
    rows = mean_rows(results)
    cells = [[name, *(f"{mean:,.1f}" for mean in means)] for name, *means in map(dict.values, rows)]
    title = f"Means over {results.sizes['scenario']} scenarios of {float(results.people.mean()):.1f} people."
    return ReportTable(list(rows[0]), cells, 1, title)


def draw_comparison(results: xr.Dataset) -> Figure:
    """Each agent's means, from the Dataset of `compare`. In each panel the best is blue."""
    figure = draw_table(means_table(results), [np.max, *[np.min] * (1 + results.sizes["f"])])
    figure.supxlabel(f"Means over {results.sizes['scenario']} scenarios; the best is in blue", size=9)
    return figure


_RUN = Kind(
    "roads weight shelter name clock actor action blocked position on_board saved waiting",
    run_title,
    draw_routes,
    scene=run_scene,
)
KINDS = {
    "evacuation-run": _RUN,
    "evacuation-game": _RUN,
    "evacuation-comparison": Kind(
        "saved expansions performance",
        lambda results: f"Evacuation: means over {results.sizes['scenario']:,} scenarios",
        draw_comparison,
        lambda results: [means_table(results)],
    ),
}
