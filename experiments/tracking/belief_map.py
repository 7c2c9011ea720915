"""The result of `track` on a map with coordinates, as a picture."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from experiments.report.figures import BLUE, GREEN, SKY, new_figure, styled
from experiments.report.map_picture import MapPicture
from model.space.stored import stored_map, stored_time

_MARKED, _DATED = 300, 15  # past so many surveys, their marks or their times would hide the map


@styled()
def draw_belief_map(beliefs: xr.Dataset) -> Figure:
    """The belief on the roads, with the start and the log's evidence. Of several rounds, the last."""
    beliefs = beliefs.isel(round=-1) if "round" in beliefs.dims else beliefs
    picture = MapPicture(stored_map(beliefs), beliefs.metres.values if "metres" in beliefs else None)
    marks = [beliefs[name].values.reshape(-1, 2) for name in ("start_xy", "survey_xy") if name in beliefs]
    picture.frame_belief(beliefs.belief.values, picture.plane.flat(np.concatenate(marks)))
    width, height = picture.inches()
    figure = new_figure(max(width + 1.3, 6), height + 0.9)
    figure.get_layout_engine().set(h_pad=0.1, w_pad=0.1)  # type: ignore[union-attr, call-arg]
    axes = figure.subplots()
    picture.draw_roads(axes)
    picture.draw_belief(axes, beliefs.belief.values)
    mark_evidence(axes, picture, beliefs)
    round = int(beliefs["round"])
    when = f"at {stored_time(beliefs, round)}" if "since" in beliefs.attrs else f"after round {round}"
    estimate = f", from {beliefs.attrs['particles']:,} particles" if "particles" in beliefs.attrs else ""
    axes.set_title(f"Where the target is {when}{estimate}")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=5)
    return figure


def mark_evidence(axes: Axes, picture: MapPicture, beliefs: xr.Dataset) -> None:
    """The start, the tracks, the observer and the surveys, up to the one round that `beliefs` holds."""
    ground, halo = picture.plane, [withStroke(linewidth=2.5, foreground="white")]

    def mark(points: np.ndarray, style: str, label: str, colour: str, size: float) -> None:
        look = {"markersize": size, "markeredgewidth": 1.5, "path_effects": halo, "zorder": 4}
        axes.plot(*points.T, style, color=colour, label=label, scalex=False, scaley=False, **look)  # type: ignore[arg-type]

    if "start_xy" in beliefs:
        mark(ground.flat(beliefs.start_xy.values[None]), "*", "start", "black", 14)
    if "walked_xy" in beliefs:
        points = beliefs.walked_xy.values
        way = np.where(np.isnan(points), np.nan, ground.flat(np.nan_to_num(points)))
        axes.plot(*way.T, color=SKY, linewidth=1.2, label="walked", scalex=False, scaley=False, zorder=3)
    if "agent" in beliefs:
        mark(ground.nodes[[picture.graph.position[beliefs.agent.item()]]], "s", "observer", GREEN, 6)
    rounds, found = beliefs.survey_round.values, beliefs.found.values
    past, places = rounds <= int(beliefs["round"]), ground.flat(beliefs.survey_xy.values)
    yes = found if found.dtype == bool else np.zeros(len(found), bool)
    nothing = "survey: nothing" if found.dtype == bool else "survey"
    for chosen, style, label, colour in (
        (past & ~yes, "x", nothing, BLUE),
        (past & yes, "+", "survey: found", GREEN),
    ):
        if not 0 < chosen.sum() <= _MARKED:
            continue
        mark(places[chosen], style, label, colour, 6 if style == "x" else 9)
        across = 2 * np.nan_to_num(beliefs.survey_radius.values[chosen])
        circles = EllipseCollection(
            across, across, 0, units="xy", offsets=places[chosen], offset_transform=axes.transData
        )
        circles.set(facecolor="none", edgecolor=colour, linewidth=1, linestyle="--", zorder=3)
        axes.add_collection(circles, autolim=False)
        for place, round in zip(places[chosen], rounds[chosen].tolist(), strict=True):
            if past.sum() <= _DATED and "since" in beliefs.attrs:
                text = stored_time(beliefs, round, brief=True)
                look = {"color": colour, "size": 8, "path_effects": halo, "zorder": 5}
                axes.annotate(text, place, (6, 5), textcoords="offset points", **look)  # type: ignore[arg-type]
