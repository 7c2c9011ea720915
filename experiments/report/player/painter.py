"""Draws a scene's frames with matplotlib. Places are in the board's units, and sizes in points."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from experiments.report.figures import new_figure, shorten, styled
from experiments.report.player.boards import StreetMap, scale_bars
from experiments.report.player.scene import NOWHERE, Heat, Marks, Scene, Trail
from experiments.report.player.style import (
    FAINT,
    HALO,
    INK,
    LIFT,
    LINE,
    OVER_BAND,
    OVER_GROUND,
    SHAPES,
    SHORE,
    SMALLEST_PIECE,
    SMALLEST_TEXT,
    WATER,
    WHITE,
    Stroke,
    Style,
)
from model.support.arrays import Flags, Floats, Integers, members
from model.support.display import percent

_WIDTH = 800
_TALLEST = 540  # of a board
_CHART = 170  # a chart's height
_PATHS = {name: Path(np.vstack([line, line[:1]]), closed=True) for name, line in SHAPES.items()}
_MOST_BESIDE = 150  # labels beside their nodes: more would hide the board
_MOST_ON_STREETS = 40
_CROWDED = 5000  # nodes in view, past which their labels are not even worked out
_MARK_ROOM = (70, 35)  # across and up
_ROUTE = 2.6  # a route's width

Chart = Callable[[Axes], object]


@styled()
def draw_still(scene: Scene, title: str, chart: Chart | None = None) -> Figure:
    """A scene's last frame, with a scale for its belief, and above a `chart` if there is one."""
    scene = scene.in_phase()
    if isinstance(scene.board, StreetMap):
        from model.maps.reach import out_of_reach

        if shares := out_of_reach(scene.board.space, scene.heats[0].belief[-1]).text():
            title += f"\nOf this belief, {shares}"
    painter = Painter(scene, title, scale_frame=len(scene) - 1, chart=chart)
    painter.add(painter.frame(len(scene) - 1))
    return painter.figure


class Painter:
    """The figure holds what never changes, and `frame` makes the rest. Make and use it inside `styled()`.

    scene: it must have one phase.
    scale_frame: the frame whose belief gets a colour bar. Without one, the legend explains the colours.
    chart: draws on a panel below the board.
    """

    def __init__(
        self, scene: Scene, title: str, scale_frame: int | None = None, chart: Chart | None = None
    ) -> None:
        self._scene = scene
        self._board = board = scene.board
        self._heats = [scene.heats[heat] for heat in scene.layers[scene.layer].heats]
        self._standing = scene.standing()
        self._lay_out(title, scale_frame, chart)
        on_streets = isinstance(board, StreetMap)
        spacing = self._scale * board.spacing
        self._radius = spacing / 2 if board.walls else board.sizing.radius(spacing)
        self._piece = self._radius if board.walls else max(0 if on_streets else self._radius, SMALLEST_PIECE)
        self._road = float(np.clip(spacing, 0.8, 4))
        self._inside = (
            board.labels_fit and _fitting(max(board.labels, key=len)) * self._radius >= SMALLEST_TEXT
        )
        low, high = self.axes.viewLim.get_points()
        self._in_view = ((low <= board.points) & (board.points <= high)).all(axis=1)
        self._labels = [*self._node_labels(), *self._edge_labels()]
        if board.in_metres:
            self._draw_scale_bar()
        if not on_streets:  # there, open ground is shaded beneath the roads
            self.add(list(self._graph()))

    def _lay_out(self, title: str, scale_frame: int | None, chart: Chart | None) -> None:
        """Settle the figure's parts, and then the board's scale, in points to its unit."""
        bounds = self._scene.bounds()
        extent = bounds[1] - bounds[0]
        padding = 0 if self._board.walls or isinstance(self._board, StreetMap) else 42
        tall = min(_TALLEST, (_WIDTH - 2 * padding - 40) * extent[1] / extent[0] + 2 * padding)
        heights = [tall, _CHART] if chart else [tall]
        keys = self._keys(scale_frame is None or len(self._heats) > 1)
        columns = max(1, min(5, _WIDTH // (50 + 7 * max((len(key.name) for key in keys), default=0))))
        words = 20 * (title.count("\n") + len(title) // 90 + 2 + -(-len(keys) // columns))
        self.figure = new_figure(_WIDTH / 72, (sum(heights) + words) / 72)
        self.axes, *below = self.figure.subplots(len(heights), squeeze=False, height_ratios=heights).flat
        self.axes.set_title(title, size=14, pad=10)
        self.axes.set_axis_off()
        if chart:
            chart(below[0])
        if scale_frame is not None and len(self._heats) == 1:
            self._draw_colour_bar(self._heats[0], scale_frame)
        if keys:
            icons = [_icon(key) for key in keys]
            self.figure.legend(
                icons, [key.name for key in keys], loc="outside lower center", ncols=columns, fontsize=11
            )
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")
        room = self.axes.bbox.size * 72 / self.figure.dpi
        self._scale = float(min((room - 2 * padding) / extent))
        xlim, ylim = bounds.mean(axis=0)[:, None] + np.outer(room / self._scale, [-0.5, 0.5])
        self.axes.set(xlim=xlim, ylim=ylim)

    def _keys(self, with_beliefs: bool) -> list[Style]:
        keys = self._scene.legend()[:30]
        for heat in self._heats if with_beliefs else []:
            colours = self._board.shades(heat.colour).colours
            if isinstance(self._board, StreetMap):
                keys += [Style("less likely", "dash", colours[2]), Style("likeliest", "dash", colours[-1])]
            else:
                keys.append(Style(f"belief: {heat.name}", "disc", colours[len(colours) // 2]))
        return [key._replace(name=shorten(key.name, 70)) for key in keys]

    def _draw_colour_bar(self, heat: Heat, frame: int) -> None:
        shades = self._board.shades(heat.colour)
        levels = self._board.levels(heat.belief[frame])
        unit, factor = self._board.unit(levels[-1])
        steps = len(shades.colours)
        scale = ScalarMappable(Normalize(0, steps), ListedColormap(shades.colours))
        bar = self.figure.colorbar(
            scale, ax=self.axes, label=f"probability{unit}", shrink=0.6, aspect=28, pad=0.01
        )
        ticks = [float(f"{factor * level:.2g}") for level in levels[4::7]]
        places = np.interp(ticks, factor * levels, np.arange(steps + 1))
        bar.set_ticks(places.tolist(), labels=list(map(percent, ticks)))
        bar.outline.set_visible(False)  # type: ignore[operator]

    def _draw_scale_bar(self) -> None:
        """A round length, up to a fifth of the width."""
        most = self.axes.viewLim.width / 5
        length, label = max((bar for bar in scale_bars() if bar[0] <= most), default=scale_bars()[0])
        left, bottom = self.axes.viewLim.p0 + 8 / self._scale
        self.axes.plot([left, left + length], [bottom] * 2, color=INK, lw=2, solid_capstyle="butt", zorder=5)
        self.axes.annotate(
            label,
            (left + length, bottom),
            (5, 0),
            textcoords="offset points",
            va="center",
            path_effects=[withStroke(linewidth=3, foreground=WHITE)],
        )

    def add(self, artists: Sequence[Artist]) -> None:
        for artist in artists:
            artist.set_zorder(1)
            self.axes.add_artist(artist)

    def frame(self, frame: int, onward: float = 0) -> list[Artist]:
        """What changes, from the bottom up. `onward` is the share of a step that tokens have gone on."""
        scene = self._scene
        artists = [] if isinstance(self._board, StreetMap) else list(self._bands(frame))
        routes = [
            artist
            for trail in scene.trails
            if trail.token is not None
            for artist in self._route(trail, frame)
        ]
        if routes and self._inside:  # they pass beneath the nodes, whose labels must show
            artists += [*routes, self._discs()]
        for heat in self._heats:
            artists += self._heat(heat, frame)
        for area in scene.areas:
            if area.first <= frame < area.stop:
                artists.append(self._patch(area.rings, area.style.fill, area.style.edge))
        if not self._inside:
            artists += [*routes, *self._labels]
        for marks in scene.marks:
            artists += self._marks(marks.only((marks.first <= frame) & (frame < marks.stop)))
        if self._inside:
            artists += self._labels
        artists += self._tokens(frame, onward)
        for artist in artists:
            artist.set(figure=self.figure, clip_box=self.axes.bbox, in_layout=False)
        return artists

    def _graph(self) -> Iterator[Artist]:
        board = self._board
        for colour, squares in board.walls.items():
            yield self._stamp([_PATHS["square"]], squares, self._radius, colour, colour, 0.6)
        if board.walls:
            return
        yield self._lines(np.ones(len(board.lines.start) - 1, bool), LINE, 1)
        yield self._discs()

    def _edge_labels(self) -> Iterator[Artist]:
        board = self._board
        if self._inside and board.edge_labels:
            middles = board.lines.points.reshape(-1, 2, 2).mean(axis=1)
            free, middles = self._place(board.edge_labels, middles, 9, 0)
            yield from self._writing([board.edge_labels[edge] for edge in free], middles, 9, FAINT, halo=4)

    def _discs(self) -> Artist:
        return self._stamp([_PATHS["disc"]], self._board.points, self._radius, WHITE, LINE, 1)

    def _heat(self, heat: Heat, frame: int) -> Iterator[Artist]:
        board = self._board
        belief = heat.belief[frame]
        shades = board.shades(heat.colour)
        shade = board.levels(belief)[:-1].searchsorted(np.nan_to_num(board.density(belief)), "right") - 1
        colours = to_rgba_array(shades.colours)[shade]
        warm = shade >= 0
        if board.walls:
            yield self._stamp([_PATHS["square"]], board.points[warm], self._radius, colours[warm])
        elif not isinstance(board, StreetMap):
            radii = self._radius + self._piece * shades.sizes[shade[warm]]
            yield self._stamp([_PATHS["disc"]], board.points[warm], radii, colours[warm])
        else:
            ground = board.ground[warm[board.ground]]
            corners: Any = board.space.rectangles[ground][:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
            cells = PolyCollection(corners, facecolors=colours[ground], antialiaseds=False)
            cells.set(transform=self.axes.transData, rasterized=len(ground) > 2000)
            yield self._patch(board.lakes, WATER, "none")
            yield from self._bands(frame)
            yield cells
            if len(ground) and board.lakes:
                yield self._ripples(board.lakes)
            yield self._lines(self._in_view[board.owner], LINE, 0.5 * self._road)
            yield from (self._stroke(stroke, points) for stroke, points in board.outlines)
            for step in np.unique(shade[warm & self._in_view]):
                chosen = ((shade == step) & self._in_view)[board.owner]
                yield self._lines(chosen, shades.colours[step], self._road * float(shades.sizes[step]))
            if len(board.ground):
                yield self._lines(self._in_view[board.owner], OVER_GROUND, 0.5)
                yield from (self._stroke(OVER_BAND, walked) for _, walked in self._walked(frame))
            # A likely cell would be easy to miss as a few metres of road.
            likely = warm & (belief > 0.05) & (board.space.square_metres == 0)
            yield self._stamp([_PATHS["disc"]], board.points[likely], 4, colours[likely])

    def _ripples(self, lakes: Sequence[Floats]) -> Artist:
        """Sparse strokes, which tell water from land and leave the belief on it to be read."""
        low, high = self.axes.viewLim.get_points()
        x, y = np.meshgrid(*(np.arange(*ends, 9 / self._scale) for ends in zip(low, high, strict=True)))
        staggered = np.indices(x.shape).sum(axis=0) % 2 == 0
        places = np.column_stack([x[staggered], y[staggered]])
        ripples = self._stamp([_PATHS["dash"]], places, 1.5, SHORE.colour)
        ripples.set_clip_path(self._patch(lakes, None, "none"))
        return ripples

    def _bands(self, frame: int) -> Iterator[Artist]:
        for style, walked in self._walked(frame):
            yield self._line(walked, style.fill, 1.4 * self._road + 6)

    def _walked(self, frame: int) -> Iterator[tuple[Style, Floats]]:
        for trail in self._scene.trails:
            if trail.token is None:
                yield trail.style, np.where((trail.first <= frame)[:, None], trail.points, np.nan)

    def _stroke(self, stroke: Stroke, points: Floats) -> Artist:
        line = self._line(points, stroke.colour, stroke.width)
        line.set(dashes=[length / stroke.width for length in stroke.dashes] or (None, None))
        line.set_path_effects([withStroke(linewidth=stroke.width + 1, foreground=HALO)])
        return line

    def _route(self, trail: Trail, frame: int) -> Iterator[Artist]:
        aside = _ROUTE * trail.style.size / self._scale
        way = (trail.points + aside * trail.rights())[trail.first <= frame]
        yield self._line(way, WHITE, _ROUTE + 1.6)
        yield self._line(way, trail.style.fill, _ROUTE)
        arrows = trail.arrows(self._scene.bounds())
        x, y, heading, _ = arrows[arrows[:, 3] <= frame].T
        paths = [_PATHS["arrow"].transformed(Affine2D().rotate(angle)) for angle in heading]
        tips = np.column_stack([x + aside * np.sin(heading), y - aside * np.cos(heading)])
        yield self._stamp(paths, tips, 7, trail.style.fill, WHITE, 0.8)

    def _marks(self, marks: Marks) -> Iterator[Artist]:
        if not len(marks.node):
            return
        places = self._board.points[marks.node] + marks.offset
        colour = marks.style.fill or marks.style.edge
        ringed = marks.reach > 0
        radii = self._scale * marks.reach[ringed]
        if ringed.any():
            yield self._stamp([_PATHS["disc"]], places[ringed], radii, "none", WHITE, 2.6)
            yield self._stamp([_PATHS["disc"]], places[ringed], radii, "none", colour, 1.1)
        yield self._shapes(marks.style, places, self._piece)
        step = self._piece / self._scale
        yield from self._badges(marks.badge, places + np.array([step, -step]), Style("", "disc", INK))
        named = marks.text != ""
        above = places[named] + [0, step * marks.style.size + 8 / self._scale]
        yield from self._writing(marks.text[named], above, 10, colour, halo=3)

    def _node_labels(self) -> list[Artist]:
        board = self._board
        on_streets = isinstance(board, StreetMap)
        has_names = isinstance(board, StreetMap) and board.streets.any()
        if not has_names and self._in_view.sum() > _CROWDED:
            return []
        named = [node for node in board.written if self._in_view[node]]
        if has_names:
            named = self._clear_of_marks(named)
            _, firsts = np.unique([board.written[node] for node in named], return_index=True)
            named = [named[index] for index in np.sort(firsts)[: _MOST_ON_STREETS // 2]]
        if not self._inside and len(named) > (_MOST_ON_STREETS if on_streets else _MOST_BESIDE):
            return []
        texts = [board.written[node] for node in named]
        size = self._radius * _fitting(max(board.labels, key=len)) if self._inside else 10
        clearance = 0 if self._inside else 4 if on_streets else self._piece + 3
        placed, places = self._place(texts, board.points[named], size, clearance)
        halo = 2.5 if self._scene.trails or not self._inside else 0
        return self._writing([texts[each] for each in placed], places, size, INK, halo)

    def _clear_of_marks(self, nodes: list[int]) -> list[int]:
        """Those whose labels would not run into a mark that has words of its own."""
        points = self._board.points
        marks = [(points[each.node] + each.offset)[each.text != ""] for each in self._scene.marks]
        gaps = abs(points[nodes, None] - np.vstack([np.empty((0, 2)), *marks])) * self._scale
        return [node for node, gap in zip(nodes, gaps, strict=True) if (gap >= _MARK_ROOM).any(axis=1).all()]

    def _place(
        self, texts: Sequence[str], points: Floats, size: float, clearance: float
    ) -> tuple[list[int], Floats]:
        """The texts that have room, and where."""
        corner = self.axes.viewLim.p0
        halves = np.reshape([(_width(text) + 0.2, 1) for text in texts], (-1, 2)) * size / 2
        width = self.axes.viewLim.width * self._scale
        placed = dict(place_labels((points - corner) * self._scale, halves, clearance, width))
        return list(placed), np.reshape([*placed.values()], (-1, 2)) / self._scale + corner

    def _tokens(self, frame: int, onward: float) -> Iterator[Artist]:
        step = self._piece / self._scale
        for token, standing in zip(self._scene.tokens, self._standing, strict=True):
            if token.node[frame] == NOWHERE:
                continue
            moves = onward > 0 and token.node[frame + 1] not in (NOWHERE, token.node[frame])
            x, y, across = (1 - onward) * standing[frame] + onward * standing[frame + moves]
            place = np.array([[x + step * across, y + step * LIFT * bool(self._inside and token.text)]])
            style = token.styles[token.style[frame]]
            text = token.text or self._board.labels[token.node[frame]] * (self._inside and not moves)
            yield self._shapes(style, place, self._piece)
            yield from self._writing([text], place, self._piece * _fitting(text), style.ink)
            yield from self._badges(
                token.badge[frame, None], place + np.array([-step, step]), token.styles[0]
            )

    def _badges(self, numbers: Integers, places: Floats, style: Style) -> Iterator[Artist]:
        if texts := [str(number) for number in numbers if number]:
            radius = 4 + 2.4 * max(map(len, texts))
            yield self._shapes(Style("", "disc", style.fill), places[numbers != 0], radius)
            yield from self._writing(texts, places[numbers != 0], SMALLEST_TEXT, style.ink)

    def _shapes(self, style: Style, places: Floats, radius: float) -> Artist:
        width = 2 if style.fill is None else 1.2
        return self._stamp(
            [_PATHS[style.shape]], places, radius * style.size, style.fill or "none", style.edge, width
        )

    def _writing(
        self, texts: Sequence[str], places: Floats, size: float, colour: str, halo: float = 0
    ) -> list[Artist]:
        """As outlines, which draw many times faster than as many Text objects."""
        if not any(texts):
            return []
        glyphs = [_glyphs(text) for text in texts]
        behind = [self._stamp(glyphs, places, size, WHITE, WHITE, halo)] if halo else []
        return [*behind, self._stamp(glyphs, places, size, colour)]

    def _stamp(
        self, paths: list[Path], places: Floats, scale: Any, fill: Any, edge: str = "none", width: float = 0
    ) -> Artist:
        return PathCollection(
            paths if len(places) else [],
            np.atleast_1d(scale) ** 2,
            offsets=places,
            offset_transform=self.axes.transData,
            transform=IdentityTransform(),
            facecolors=fill,
            edgecolors=edge,
            linewidths=width,
            joinstyle="round",
            snap=False,
        )

    def _lines(self, chosen: Flags, colour: str, width: float) -> Artist:
        """Some of the board's lines, as one line with gaps, which is many times quicker than a collection."""
        start, points = self._board.lines
        sizes = np.diff(start)[chosen]
        line, rank = members(sizes + 1)
        points = points.take(start[:-1][chosen][line] + rank, axis=0, mode="clip")
        points[rank == sizes[line]] = np.nan
        return self._line(points, colour, width)

    def _line(self, points: Floats, colour: str | None, width: float) -> Artist:
        line = Line2D(points[:, 0], points[:, 1], color=colour, linewidth=width, solid_capstyle="round")
        line.set(transform=self.axes.transData, rasterized=len(points) > 200_000)
        return line

    def _patch(self, rings: Sequence[Floats], fill: str | None, edge: str) -> PathPatch:
        outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
        return PathPatch(
            outline, facecolor=fill or "none", edgecolor=edge, lw=1.4, transform=self.axes.transData
        )


def _icon(style: Style) -> Line2D:
    look: dict[str, Any] = {"markerfacecolor": style.fill or "none", "markeredgecolor": style.edge}
    size = 14 * (1 if style.shape == "dash" else min(style.size, 1))
    return Line2D([], [], linestyle="", marker=_PATHS[style.shape], markersize=size, **look)


def _fitting(text: str) -> float:
    """The size of a text that fits in a disc of radius 1."""
    return min(1.15, 2.75 / max(len(text), 1))


def _width(text: str) -> float:
    return float(np.ptp(np.asarray(_glyphs(text).vertices)[:, 0]))


@lru_cache(4096)
def _glyphs(text: str) -> Path:
    """One unit high, and centred on the origin."""
    if not text or not len(corners := np.asarray((outline := TextPath((0, 0), text, size=1)).vertices)):
        return Path(np.zeros((1, 2)))
    return Path(corners - [corners[:, 0].max() / 2, 0.36], outline.codes)


def place_labels(
    points: Floats, halves: Floats, clearance: float, width: float
) -> Iterator[tuple[int, Floats]]:
    """Each label that has room, with its centre. `halves` holds half of each one's width and height.

    A label lies `clearance` from its node, and farther from every other. With no clearance it lies on it.
    All lie between 0 and `width`.
    """
    centres = sizes = np.empty((0, 2))
    for node, (point, half) in enumerate(zip(points, halves, strict=True)):
        for side in np.array([(0, -1), (0, 1), (1, 0), (-1, 0)] if clearance else [(0, 0)]):
            centre = point + side * (half + clearance)
            centre[0] = np.clip(centre[0], half[0], width - half[0])
            covers = clearance and (np.abs(point - centre) < half).all()
            near = np.hypot(*np.maximum(np.abs(points - centre) - half, 0).T) < 1.3 * clearance
            overprints = (np.abs(centres - centre) < sizes + half).all(axis=1).any()
            if near.sum() <= 1 and not covers and not overprints:
                centres = np.vstack([centres, centre])
                sizes = np.vstack([sizes, half])
                yield node, centre
                break
