"""A plan as a picture: the routes over the belief that remains, and the chance of a find against time."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import offset_copy

from experiments.report.figures import BLUE, GREEN, GREY, PURPLE, SKY, new_figure, styled
from experiments.report.graph_layout import node_positions
from experiments.report.map_picture import MapPicture
from experiments.search.lines import route_lines
from experiments.search.summary import verdict
from model.graph import Coordinates, Graph
from model.space.stored import stored_map, stored_time

_COLOURS = (BLUE, GREEN, "black", SKY, PURPLE, GREY)  # which stand out from the belief's yellows and reds
_NAMED = 10  # the most searchers in a legend
_LABELLED = 80  # the most nodes whose labels are shown


@styled()
def draw_plan(plan: xr.Dataset) -> Figure:
    graph = stored_map(plan) if "x" in plan else _laid_out(plan)
    picture = MapPicture(graph, plan.metres.values if "metres" in plan and "x" in plan else None)
    width, height = picture.inches(6.5)
    figure = new_figure(max(width, 4) + 5.4, max(height, 3.6) + 0.9)
    on_map, over_time = figure.subplots(1, 2, width_ratios=[max(width, 4), 3.6])
    picture.draw_roads(on_map, scale_bar=picture.plane.in_metres)
    picture.draw_belief(on_map, plan.belief.values[-1])
    _draw_routes(figure, on_map, picture, plan)
    if len(graph) <= _LABELLED:
        _draw_labels(on_map, picture)
    _draw_chances(over_time, plan)
    figure.suptitle(verdict(plan), x=0.01, ha="left", weight="bold")
    return figure


def _laid_out(plan: xr.Dataset) -> Graph:
    labels, edges = plan["node"].values.tolist(), plan.edges.values.tolist()
    position = {label: index for index, label in enumerate(labels)}
    pairs = [(position[near], position[far]) for near, far in edges]
    return Graph(labels, pairs, coordinates=Coordinates(node_positions(labels, edges)))


def _draw_routes(figure: Figure, axes: Axes, picture: MapPicture, plan: xr.Dataset) -> None:
    lines = route_lines(plan, picture.graph)
    for index, line in enumerate(lines):
        # Side by side, so that routes along one road all show, and so does its shade.
        turn = 2 * np.pi * (index / len(lines) + 0.11)
        beside = offset_copy(axes.transData, figure, 3.5 * np.cos(turn), 3.5 * np.sin(turn), "points")
        look: dict[str, Any] = {
            "color": _COLOURS[index % len(_COLOURS)],
            "transform": beside,
            "scalex": False,
            "scaley": False,
        }
        points = picture.plane.flat(line.points)
        axes.plot(*points.T, linewidth=2.2, path_effects=_halo(3.8), zorder=3, **look)
        axes.plot(*points[0], "o", markersize=8, markerfacecolor="white", markeredgewidth=2, zorder=4, **look)
        axes.plot(*points[-1], "s", markersize=7, markeredgecolor="white", zorder=4, **look)
    axes.set_title("The routes, from ○ to ■, and where the target is if they miss it", size=10)


def _draw_labels(axes: Axes, picture: MapPicture) -> None:
    look: dict[str, Any] = {
        "textcoords": "offset points",
        "ha": "center",
        "va": "top",
        "size": 8,
        "zorder": 5,
    }
    for label, point in zip(
        picture.graph.labels, picture.plane.flat(picture.plane.coordinates.xy), strict=True
    ):
        axes.annotate(str(label), point, (0, -8), path_effects=_halo(2), **look)


def _halo(width: float) -> list[withStroke]:
    return [withStroke(linewidth=width, foreground="white")]


def _draw_chances(axes: Axes, plan: xr.Dataset) -> None:
    rounds, seconds = plan["round"].values, plan.attrs.get("round_seconds")
    time, found = rounds if seconds is None else rounds * seconds / 60, plan.found_with.values
    for index, (below, above) in enumerate(zip([0 * time, *found], found, strict=False)):
        label = f"searcher {index + 1} adds {above[-1] - below[-1]:.1%}" if len(found) <= _NAMED else None
        axes.fill_between(
            time, below, above, color=_COLOURS[index % len(_COLOURS)], alpha=0.8, lw=0, label=label
        )
    if "given_found" in plan:
        given = plan.given_found.values
        axes.plot(
            time, given, "--", color="#D55E00", path_effects=_halo(3.5), label=f"your routes: {given[-1]:.1%}"
        )
    if plan.attrs["discount"] == 1 and not plan.attrs["optimal"] and plan.attrs["upper_bound"] < 0.9999:
        axes.axhline(plan.attrs["upper_bound"], color=GREY, linestyle=":", label="upper bound")
    since = f" from {stored_time(plan, 0, brief=True)}" if "time" in plan else ""
    axes.set(xlim=(0, time[-1]), xlabel="round" if seconds is None else f"minutes{since}")
    axes.set_ylim(0, axes.get_ylim()[1] if found.any() else 1)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title("The chance of a find", size=10)
    axes.grid(axis="y")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(0, 0.95), fontsize=9, reverse=True)
