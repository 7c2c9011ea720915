"""Draws a scene's frames with matplotlib. Everything is measured in points, which are a GIF's pixels."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from experiments.report.figures import styled
from experiments.report.player.boards import abbreviate, place_labels
from experiments.report.player.scene import NOWHERE, Heat, Marks, Scene, Trail
from experiments.report.player.style import (
    AROUND_LABEL,
    BESIDE_LABEL,
    FAINT,
    FAN,
    GLOW,
    INK,
    LINE,
    SHAPES,
    SMALLEST_PIECE,
    SMALLEST_TEXT,
    WHITE,
    Style,
    strength,
)
from model.arrays import Floats, Integers

WIDTH, _MARGIN, _TALLEST, _ROW, _LINE = 800, 16, 520, 22, 17
_PATHS = {name: Path(np.vstack([line, line[:1]]), closed=True) for name, line in SHAPES.items()}
_FAINTEST = 0.004  # heat any weaker changes no pixel that a GIF's palette can tell
_MOST_BESIDE = 150  # labels beside their nodes: more would hide the board


class Painter:
    """Make and use it inside `styled()`. The figure holds what never changes; `frame` makes the rest.

    The scene must have one phase.
    """

    def __init__(self, scene: Scene, title: str, *, room_below: float = 0) -> None:
        self._scene, self._board = scene, (board := scene.board)
        (low, high), padding = board.bounds(), 0 if board.walls or board.roads else 30
        self._scale = scale = min((np.array([WIDTH - 2 * _MARGIN, _TALLEST]) - 2 * padding) / (high - low))
        self._stories, legend = _stories(scene), self._lay_out_legend()
        floor = room_below + _ROW * (legend[-1][2] + 1) + _MARGIN
        self._ceiling = floor + scale * (high - low)[1] + 2 * padding
        self._story_top = self._ceiling + 8 + _LINE * max(map(len, self._stories))
        title_lines = wrap(title, 88, max_lines=3, placeholder="…")
        self.height = round(self._story_top + 20 * len(title_lines) + 14)
        self.figure = Figure(figsize=(WIDTH / 72, self.height / 72), dpi=72, facecolor=WHITE)
        self._space = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._origin = np.array([WIDTH / 2 - scale * (low + high)[0] / 2, floor + padding - scale * low[1]])
        self._points, sizing = self._place(board.points), AROUND_LABEL if board.labels_fit else BESIDE_LABEL
        self._radius = scale / 2 if board.walls else sizing.radius(scale * board.spacing())
        self._piece = self._radius if board.walls else max(self._radius, SMALLEST_PIECE)
        self._inside = (
            board.labels_fit and self._fitting(max(board.labels, key=len)) * self._radius >= SMALLEST_TEXT
        )
        self._labels = self._node_labels()
        walls = [
            self._stamp([_PATHS["square"]], self._place(squares), self._radius, colour, colour, 0.6)
            for colour, squares in board.walls.items()
        ]
        self.add([self._text("\n".join(title_lines), _MARGIN, self.height - 12, 14, weight="bold", va="top")])
        if board.map:
            picture = copy(board.map)
            picture.low, picture.high = low - padding / scale, high + padding / scale  # for the scale bar
            corners = self._place(np.array([picture.low, picture.high])) / [WIDTH, self.height]
            self._axes = self.figure.add_axes((*corners[0], *(corners[1] - corners[0])))
            picture.draw_roads(self._axes)
        self.add(walls or ([] if board.roads else self._graph()))
        for style, x, row in legend:
            y, icon = floor - _ROW * (row + 1), style._replace(size=min(style.size, 1))
            self.add([self._shapes(icon, np.array([[x + 7, y + 8]]), 7)])
            self.add([self._text(style.name, x + 20, y + 4, 11, color=FAINT)])

    def add(self, artists: Sequence[Artist]) -> None:
        for artist in artists:
            artist.set_zorder(1)
            self.figure.add_artist(artist)

    def frame(self, frame: int, onward: float = 0) -> list[Artist]:
        """What changes, from the bottom up. `onward` is the share of a step that tokens have gone on."""
        scene = self._scene
        return [
            *(
                art
                for heat in scene.layers[scene.layer].heats
                for art in self._heat(scene.heats[heat], frame)
            ),
            *(self._trail(trail, frame) for trail in scene.trails),
            *(artist for marks in scene.marks for artist in self._marks(marks, frame)),
            *self._labels,
            *self._tokens(frame, onward),
            self._text("\n".join(self._stories[frame]), _MARGIN, self._story_top - 4, 12, va="top"),
            self._text(
                scene.clock(frame), WIDTH - _MARGIN, self._story_top - 4, 12, FAINT, ha="right", va="top"
            ),
        ]

    def _place(self, points: Floats) -> Floats:
        return self._origin + self._scale * points

    def _trail(self, trail: Trail, frame: int) -> Artist:
        line = Line2D(
            *self._place(trail.points[trail.first <= frame]).T, color=trail.style.fill, linewidth=3.5
        )
        line.set(transform=self._space, figure=self.figure)
        return line

    def _marks(self, marks: Marks, frame: int) -> Iterator[Artist]:
        if (here := (marks.first <= frame) & (frame < marks.stop)).any():
            places = self._points[marks.node[here]] + self._scale * marks.offset[here]
            yield self._stamp([_PATHS["disc"]], places, self._scale * marks.reach[here], "none", INK, 1)
            yield self._shapes(marks.style, places, self._piece)
            corners = places + np.array([self._piece, -self._piece])
            yield from self._badges(marks.badge[here], corners, Style("", "disc", INK))

    def _node_labels(self) -> list[Artist]:
        named, short = self._board.named(), abbreviate(self._board.labels)
        named = named if self._inside or len(named) <= _MOST_BESIDE else named[:0]
        size = self._radius * self._fitting(max(short, key=len)) if self._inside else 11
        halves = np.reshape([(_width(short[node]) + 0.2, 1) for node in named], (-1, 2)) * size / 2
        clearance = 0 if self._inside else 4 if self._board.roads else self._piece + 3
        placed = dict(place_labels(self._points[named], halves, clearance, WIDTH))
        texts = [short[named[each]] for each in placed]
        places = np.reshape([*placed.values()], (-1, 2))
        halo = self._stamp(list(map(_glyphs, texts)), places, size, WHITE, WHITE, 2.5)
        return [halo] * bool(self._scene.trails or not self._inside) + [
            self._writing(texts, places, size, FAINT if self._board.roads else INK)
        ]

    def _tokens(self, frame: int, onward: float) -> Iterator[Artist]:
        for index, place in self._token_places(frame, onward).items():
            token = self._scene.tokens[index]
            style, text = token.styles[token.style[frame]], token.text
            if not text and self._inside and not (onward and token.node[frame + 1] != token.node[frame]):
                text = self._board.labels[token.node[frame]]
            yield self._shapes(style, place[None], self._piece)
            yield self._writing([text], place[None], self._piece * self._fitting(text), style.ink)
            corner = place + np.array([[-self._piece, self._piece]])
            yield from self._badges(token.badge[frame, None], corner, token.styles[0])

    def _lay_out_legend(self) -> list[tuple[Style, float, int]]:
        """Each entry, with its left edge and its row."""
        scene, entries, x, row = self._scene, [], float(_MARGIN), 0
        heats = [] if self._board.roads else [scene.heats[heat] for heat in scene.layers[scene.layer].heats]
        beliefs = [Style(f"belief: {heat.name}", "disc", f"{heat.colour}66") for heat in heats]
        if self._board.roads:
            from experiments.report.map_picture import belief_colours

            ends = ("less likely, per metre of road", 0.1), ("more likely", 0.5), ("likeliest", 1.0)
            beliefs = [Style(name, "dash", to_hex(belief_colours()(level))) for name, level in ends]
        for style in [*scene.legend()[:30], *beliefs]:
            style = style._replace(name=abbreviate([style.name], 70)[0])
            width = 34 + 11.6 * _width(style.name)
            if x + width > WIDTH:
                x, row = _MARGIN, row + 1
            entries.append((style, x, row))
            x += width
        return entries

    def _graph(self) -> list[Artist]:
        lines, thin = self._points[self._board.edges], min(1.2, max(0.8, self._radius / 6))
        edges = LineCollection(list(lines), colors=LINE, linewidths=thin, transform=self._space)
        artists: list[Artist] = [] if self._board.map else [edges]
        if self._inside and (texts := self._board.edge_labels):
            middles, halves = lines.mean(axis=1), np.array([(5 * _width(text) + 1, 5) for text in texts])
            free = [edge for edge, _ in place_labels(middles, halves, 0, WIDTH)]
            artists.append(self._stamp([_PATHS["disc"]], middles[free], 6, WHITE))
            artists.append(self._writing([texts[edge] for edge in free], middles[free], 9, FAINT))
        return [*artists, self._stamp([_PATHS["disc"]], self._points, self._radius, WHITE, LINE, thin)]

    def _heat(self, heat: Heat, frame: int) -> list[Artist]:
        if self._board.roads:
            return self._board.roads.draw_belief(self._axes, heat.belief[frame], bar=False)
        level = strength(heat.belief[frame], len(self._points))
        warm = level > _FAINTEST
        colours = np.tile([*to_rgb(heat.colour), 0], (warm.sum(), 1))
        colours[:, 3] = GLOW.opacity[0] + GLOW.opacity[1] * level[warm]
        if self._board.walls:
            return [self._stamp([_PATHS["square"]], self._points[warm], self._radius, colours)]
        radii = GLOW.radius[0] * self._radius + GLOW.radius[1] * self._piece * level[warm]
        return [self._stamp([_PATHS["disc"]], self._points[warm], radii, colours)]

    def _token_places(self, frame: int, onward: float) -> dict[int, Floats]:
        """Tokens that share a node stand side by side. One with a text leaves its node's label in view."""
        tokens = self._scene.tokens
        shown = [index for index, token in enumerate(tokens) if token.node[frame] != NOWHERE]

        def place(index: int, when: int) -> Floats:
            node, when = (
                (node, when)
                if (node := tokens[index].node[when]) != NOWHERE
                else (tokens[index].node[frame], frame)
            )
            crowd = [other for other in shown if tokens[other].node[when] == node]
            across = FAN * (2 * crowd.index(index) + 1 - len(crowd))
            return self._points[node] + self._piece * np.array(
                [across, 1.5 * bool(self._inside and tokens[index].text)]
            )

        after = frame + (onward > 0)
        return {index: (1 - onward) * place(index, frame) + onward * place(index, after) for index in shown}

    def _badges(self, numbers: Integers, places: Floats, style: Style) -> Iterator[Artist]:
        if texts := [str(number) for number in numbers if number]:
            radius = 4 + 2.4 * max(map(len, texts))
            yield self._shapes(Style("", "disc", style.fill), places[numbers != 0], radius)
            yield self._writing(texts, places[numbers != 0], SMALLEST_TEXT, style.ink)

    @staticmethod
    def _fitting(text: str) -> float:
        """The size of a text that fits in a disc of radius 1."""
        return min(1.15, 2.75 / max(len(text), 1))

    def _shapes(self, style: Style, places: Floats, radius: float) -> Artist:
        width = 2 if style.fill is None else 1.2
        return self._stamp(
            [_PATHS[style.shape]], places, radius * style.size, style.fill or "none", style.edge, width
        )

    def _writing(self, texts: Sequence[str], places: Floats, size: float, colour: str) -> Artist:
        """As outlines, which draw many times faster than as many Text objects."""
        return self._stamp([_glyphs(text) for text in texts], places, size, colour)

    def _stamp(
        self, paths: list[Path], places: Floats, scale: Any, fill: Any, edge: str = "none", width: float = 0
    ) -> Artist:
        stamps = PathCollection(
            paths if len(places) else [],
            np.atleast_1d(scale) ** 2,
            offsets=places,
            offset_transform=self._space,
            transform=IdentityTransform(),
            facecolors=fill,
            edgecolors=edge,
            linewidths=width,
            snap=False,
        )
        stamps.set_figure(self.figure)
        return stamps

    def _text(self, text: str, x: float, y: float, size: float, color: str = INK, **style: Any) -> Artist:
        return Text(x, y, text, size=size, transform=self._space, figure=self.figure, color=color, **style)


def _stories(scene: Scene) -> list[list[str]]:
    """Each frame's events and caption, in lines."""
    events: list[list[str]] = [[] for _ in range(len(scene))]
    for frame, event in scene.told():
        events[frame].append(event.text)
    width = 112 - max(len(scene.clock(frame)) for frame in range(len(scene)))
    stories = (" ".join([*texts, scene.caption(frame)]) for frame, texts in enumerate(events))
    return [wrap(story, width, max_lines=6, placeholder="…") for story in stories]


def _width(text: str) -> float:
    return float(np.ptp(np.asarray(_glyphs(text).vertices)[:, 0]))


@lru_cache(4096)
def _glyphs(text: str) -> Path:
    """One unit high, and centred on the origin."""
    if not text or not len(corners := np.asarray((outline := TextPath((0, 0), text, size=1)).vertices)):
        return Path(np.zeros((1, 2)))
    return Path(corners - [corners[:, 0].max() / 2, 0.36], outline.codes)


@styled()
def last_frame_figure(scene: Scene, title: str) -> Figure:
    """How it ended, above the curves of how it went."""
    painter = Painter(scene, title, room_below=150)
    painter.add(painter.frame(len(scene) - 1))
    axes = painter.figure.add_axes((0.08, 42 / painter.height, 0.9, 100 / painter.height))
    for curve in scene.curves:
        axes.step(scene.times, curve.values, where="post", color=curve.colour)
    axes.set(xlabel=scene.unit, ylabel=", ".join(curve.name for curve in scene.curves), xmargin=0)
    axes.locator_params(integer=True, min_n_ticks=1)
    axes.grid(axis="y")
    painter.figure.set_dpi(130)
    return painter.figure
