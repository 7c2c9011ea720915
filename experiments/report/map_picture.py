"""A map as a picture: true to scale, with roads that follow their geometry, and a belief shaded on them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from model.arrays import Floats, Integers
from model.graph import Geometry, Graph
from model.space.plane import Plane
from model.space.ragged import members
from model.space.shapes import Ruler, road_lines

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

ROAD_GREY = "#CFCFCF"

_CLOSEST = 1500.0  # metres across
_SHADES = 48
_FAINTEST = 0.002  # of the scale's top: anything less is left grey


class MapPicture:
    """Draws one map, which must have coordinates. Everything is on its `plane`.

    metres: how much road each node stands for. With it, beliefs are shaded along the roads, per kilometre.
        Without, they are dots on the nodes.
    """

    def __init__(self, graph: Graph, metres: Floats | None = None) -> None:
        self.graph, self.metres, self.plane = graph, metres, Plane(graph)
        start, points = road_lines(graph)
        self.lines = Geometry(start, self.plane.flat(points))
        self.frame(np.concatenate([self.lines.points, self.plane.nodes]))

    def frame(self, points: Floats) -> None:
        """From now on, show the part of the plane that holds these points."""
        low, high = points.min(axis=0), points.max(axis=0)
        span = float((high - low).max()) or 1.0
        # Even a straight road gets a frame with room for the scale bar.
        half = np.maximum((high - low) / 2 + 0.05 * span, 0.15 * span)
        self.low, self.high = (low + high) / 2 - half, (low + high) / 2 + half
        self._shown = ((self.low <= self.plane.nodes) & (self.plane.nodes <= self.high)).all(axis=1)
        near, far = self.plane.nodes[self.graph.roads.ends[self._roads_shown()].T]
        self._width = float(np.clip(130 * span / max(np.hypot(*(far - near).T).sum(), span), 0.3, 4.0))

    def frame_belief(self, belief: Floats, marks: Floats) -> None:
        """Show these points too and, on a large map, close in on them and on nearly all of the belief."""
        order = np.argsort(-self.density(belief))
        likely = order[: 1 + np.searchsorted(np.cumsum(belief[order]), 0.999 * belief.sum())]
        points = np.concatenate([self.plane.nodes[likely], marks])
        low, high = points.min(axis=0), points.max(axis=0)
        half = 0.6 * max((high - low).max(), _CLOSEST)
        if self.metres is not None and 4 * half < (self.high - self.low).max():
            self.frame((low + high) / 2 + [[-half], [half]])
        else:
            self.frame(np.concatenate([self.lines.points, self.plane.nodes, marks]))

    def _roads_shown(self) -> Integers:
        """Those with an end in the frame."""
        return np.flatnonzero(self._shown[self.graph.roads.ends].any(axis=1))

    def inches(self, longest: float = 8.0) -> tuple[float, float]:
        """The width and height of axes that the map fills."""
        width, height = longest * (self.high - self.low) / (self.high - self.low).max()
        return float(width), float(height)

    def density(self, belief: Floats) -> Floats:
        """What is shaded: probability per kilometre of road or, on a map without lengths, probability."""
        return belief if self.metres is None else 1000 * belief / np.maximum(self.metres, 1e-9)

    def top(self, belief: Floats) -> float:
        """Where a colour scale for this belief should end: a twentieth of the probability may lie above."""
        density = self.density(belief)
        order = np.argsort(-density)
        share = np.cumsum(belief[order])
        skipped = 0 if self.metres is None else np.searchsorted(share, 0.05 * share[-1])
        return float(density[order[skipped]]) or 1.0

    def draw_roads(self, axes: Axes, *, scale_bar: bool = True) -> None:
        """The frame, the roads in grey, and a scale bar."""
        axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]), aspect="equal")
        axes.set_axis_off()
        _draw_lines(axes, self.lines, self._roads_shown(), ROAD_GREY, 0.4 * self._width, 1)
        if scale_bar:
            self._draw_scale_bar(axes)

    def draw_belief(
        self, axes: Axes, belief: Floats, *, top: float | None = None, bar: bool = True
    ) -> list[Any]:
        """Shade a belief over the nodes, on a scale from 0 to `top`. Return the artists, for removal."""
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import Normalize

        density, top = self.density(belief), top or self.top(belief)
        scale = ScalarMappable(Normalize(0, top), belief_colours())
        level = np.minimum(density / top, 1)
        shade = np.where(level < _FAINTEST, -1, np.minimum(level * _SHADES, _SHADES - 1).astype(int))
        colours = scale.cmap((np.arange(_SHADES) + 0.5) / _SHADES)
        artists, dots = [], np.ones(len(belief), bool)
        if self.metres is not None and len(shown := self._roads_shown()):
            # Each half of a road takes the shade of the node at its end.
            road, begin = shown.repeat(2), np.tile([0, 0.5], len(shown))
            halves, half_shade = (
                Ruler(self.lines).stretches(road, begin, begin + 0.5),
                shade[self.graph.roads.ends[shown].ravel()],
            )
            for each in np.unique(half_shade[half_shade >= 0]):
                width = self._width * (0.6 + 0.6 * each / _SHADES)
                chosen = np.flatnonzero(half_shade == each)
                artists.append(_draw_lines(axes, halves, chosen, colours[each], width, 2))
            # A likely node would be easy to miss as a few metres of road.
            dots = belief > 0.05
        order = np.flatnonzero(dots & (shade >= 0))
        order = order[np.argsort(shade[order])]
        size = np.clip(40_000 / len(belief), 1, 160) if self.metres is None else 50
        x, y = self.plane.nodes[order].T
        artists.append(axes.scatter(x, y, size, colours[shade[order]], linewidths=0, zorder=2))
        if bar:
            self._draw_colour_bar(axes, scale, bool(density.max() > top * 1.001))
        return artists

    def _draw_colour_bar(self, axes: Axes, scale: ScalarMappable, exceeded: bool) -> None:
        label = "probability" + ("" if self.metres is None else " per km of road")
        extend = "max" if exceeded else "neither"
        bar = axes.figure.colorbar(
            scale, ax=axes, label=label, shrink=0.6, aspect=28, pad=0.01, extend=extend
        )
        bar.outline.set_visible(False)  # type: ignore[operator]

    def scale_bar(self) -> tuple[float, str]:
        """A round length, up to a quarter of the map's width, and its label."""
        most = (self.high[0] - self.low[0]) / 4
        power = 10.0 ** math.floor(math.log10(most))
        length = max(step * power for step in (1, 2, 5) if step * power <= most * (1 + 1e-9))
        if not self.plane.in_metres:
            return length, f"{length:,g} unit{'s' * (length != 1)}"
        return length, f"{length:g} m" if length < 1000 else f"{length / 1000:,g} km"

    def _draw_scale_bar(self, axes: Axes) -> None:
        length, label = self.scale_bar()
        left, bottom = self.low + 0.012 * (self.high - self.low).max()
        axes.plot([left, left + length], [bottom] * 2, color="black", lw=2, solid_capstyle="butt", zorder=5)
        axes.annotate(label, (left + length, bottom), (5, 0), textcoords="offset points", va="center", size=9)


def belief_colours() -> Any:
    """From pale yellow, which still shows on white, through red to dark purple."""
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    return ListedColormap(colormaps["inferno_r"](np.linspace(0.07, 0.85, 256)))


def _draw_lines(axes: Axes, lines: Geometry, chosen: Any, colour: Any, width: float, layer: int) -> Any:
    """All as one line with gaps, which is many times quicker than a collection of lines."""
    from matplotlib.lines import Line2D

    sizes = np.diff(lines.start)[chosen]
    line, rank = members(sizes + 1)
    points = lines.points.take(lines.start[chosen][line] + rank, axis=0, mode="clip")
    points[rank == sizes[line]] = np.nan
    look = {"solid_capstyle": "round", "rasterized": len(points) > 200_000}
    return axes.add_artist(Line2D(*points.T, color=colour, linewidth=width, zorder=layer, **look))  # type: ignore[arg-type]
