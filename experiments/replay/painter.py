"""Draws a scene's frames with matplotlib. Everything is measured in points, which are a GIF's pixels."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from experiments.output.figures import shorten, styled
from experiments.replay.scene import Heat, Marks, Scene
from experiments.replay.style import (
    FAINT,
    FAN,
    GLOW,
    INK,
    LABEL_DROP,
    LINE,
    SHAPES,
    SMALLEST_LABELLED,
    SMALLEST_PIECE,
    WHITE,
    Style,
    strength,
)
from model.arrays import Floats, Integers

WIDTH, _MARGIN, _TALLEST, _HEADER, _ROW = 800, 16, 470, 58, 22
_PATHS = {name: Path(np.vstack([line, line[:1]]), closed=True) for name, line in SHAPES.items()}
_FAINTEST = 0.004  # heat any weaker changes no pixel that a GIF's palette can tell


class Painter:
    """Make and use it inside `styled()`. The figure holds what never changes; `frame` makes the rest."""

    def __init__(self, scene: Scene, title: str, *, room_below: float = 0) -> None:
        self._scene, self._board = scene, scene.board
        low, high = self._board.bounds()
        scale = min((WIDTH - 2 * _MARGIN) / (high - low)[0], _TALLEST / (high - low)[1])
        legend = self._lay_out_legend()
        floor = room_below + _ROW * (legend[-1][2] + 1) + _MARGIN
        self.height = round(floor + scale * (high - low)[1] + _HEADER)
        self.figure = Figure(figsize=(WIDTH / 72, self.height / 72), dpi=72, facecolor=WHITE)
        self._space = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        origin = np.array([WIDTH / 2 - scale * (low + high)[0] / 2, floor - scale * low[1]])
        self._points, self._radius = origin + scale * self._board.points, scale * self._board.radius
        self._piece = self._radius if self._board.walls else max(self._radius, SMALLEST_PIECE)
        self._labels = self._board.written_labels() if self._radius >= SMALLEST_LABELLED else []
        self._labels_fit = self._board.labels_fit
        walls = [
            self._stamp([_PATHS["square"]], origin + scale * squares, self._radius, colour, colour, 0.6)
            for colour, squares in self._board.walls.items()
        ]
        self.add([self._text(shorten(title, 92), _MARGIN, self.height - 24, 14, weight="bold")])
        self.add(walls or self._graph())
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
        scene, top = self._scene, self.height - 45
        return [
            *(self._heat(scene.heats[heat], frame) for heat in scene.layers[scene.layer].heats),
            *(artist for marks in scene.marks for artist in self._marks(marks, frame)),
            *self._node_labels(),
            *self._tokens(frame, onward),
            self._text(shorten(scene.caption(frame), 96), _MARGIN, top, 12),
            self._text(scene.clock(frame), WIDTH - _MARGIN, top, 12, color=FAINT, ha="right"),
        ]

    def _marks(self, marks: Marks, frame: int) -> Iterator[Artist]:
        if (here := (marks.first <= frame) & (frame < marks.stop)).any():
            places = self._points[marks.ends[here]].mean(axis=1)
            yield self._shapes(marks.style, places, self._piece)
            yield from self._badges(marks.badge[here], places + self._piece, INK)

    def _node_labels(self) -> Iterator[Artist]:
        if self._labels and self._labels_fit:
            yield self._writing(self._labels, self._points, self._fitting(max(self._labels, key=len)), INK)
        elif self._labels:
            yield self._writing(self._labels, self._points - [0, LABEL_DROP * self._radius + 6], 11, INK)

    def _tokens(self, frame: int, onward: float) -> Iterator[Artist]:
        for index, place in self._token_places(frame, onward).items():
            token = self._scene.tokens[index]
            style, text = token.styles[token.style[frame]], token.text
            moving = onward and token.node[frame + 1] != token.node[frame]
            if not text and self._labels and self._labels_fit and not moving:
                text = self._labels[token.node[frame]]
            yield self._shapes(style, place[None], self._piece)
            if text:
                ink = style.edge if style.fill == WHITE else WHITE
                yield self._writing([text], place[None], self._fitting(text), ink)
            corner = place + np.array([[-self._piece, self._piece]])
            yield from self._badges(token.badge[frame, None], corner, token.styles[0].fill)

    def _lay_out_legend(self) -> list[tuple[Style, float, int]]:
        """Each entry, with its left edge and its row."""
        scene, entries, x, row = self._scene, [], float(_MARGIN), 0
        heats = [scene.heats[heat] for heat in scene.layers[scene.layer].heats]
        beliefs = [Style(f"belief: {heat.name}", "disc", f"{heat.colour}66") for heat in heats]
        for style in [*scene.legend()[:30], *beliefs]:
            style = style._replace(name=shorten(style.name, 40))
            width = 34 + 11 * np.ptp(_glyphs(style.name).vertices, axis=0)[0]
            if x + width > WIDTH:
                x, row = _MARGIN, row + 1
            entries.append((style, x, row))
            x += width
        return entries

    def _graph(self) -> list[Artist]:
        lines, thin = self._points[self._board.edges], min(1.2, max(0.8, self._radius / 6))
        artists: list[Artist] = [
            LineCollection(list(lines), colors=LINE, linewidths=thin, transform=self._space)
        ]
        if self._labels and self._board.edge_labels:
            artists.append(self._stamp([_PATHS["disc"]], lines.mean(axis=1), 6, WHITE))
            artists.append(self._writing(self._board.edge_labels, lines.mean(axis=1), 9, FAINT))
        return [*artists, self._stamp([_PATHS["disc"]], self._points, self._radius, WHITE, LINE, thin)]

    def _heat(self, heat: Heat, frame: int) -> Artist:
        level = strength(heat.belief[frame, self._scene.phase], len(self._points))
        warm = level > _FAINTEST
        colours = np.tile([*to_rgb(heat.colour), 0], (warm.sum(), 1))
        colours[:, 3] = GLOW.opacity[0] + GLOW.opacity[1] * level[warm]
        if self._board.walls:
            return self._stamp([_PATHS["square"]], self._points[warm], self._radius, colours)
        radii = GLOW.radius[0] * self._radius + GLOW.radius[1] * self._piece * level[warm]
        return self._stamp([_PATHS["disc"]], self._points[warm], radii, colours)

    def _token_places(self, frame: int, onward: float) -> dict[int, Floats]:
        scene = self._scene
        secrets = () if scene.truth else scene.layers[scene.layer].secrets
        shown = [n for n, token in enumerate(scene.tokens) if token.seen[frame] or n not in secrets]

        def place(index: int, when: int) -> Floats:
            node = scene.tokens[index].node[when]
            crowd = [other for other in shown if scene.tokens[other].node[when] == node]
            angle = 2 * np.pi * crowd.index(index) / len(crowd)
            return self._points[node] - FAN * self._piece * (len(crowd) > 1) * np.array(
                [np.cos(angle), np.sin(angle)]
            )

        after = frame + (onward > 0)
        return {index: (1 - onward) * place(index, frame) + onward * place(index, after) for index in shown}

    def _badges(self, numbers: Integers, places: Floats, colour: str | None) -> Iterator[Artist]:
        if texts := [str(number) for number in numbers if number]:
            radius = 4 + 2.4 * max(map(len, texts))
            yield self._shapes(Style("", "disc", colour), places[numbers != 0], radius)
            yield self._writing(texts, places[numbers != 0], 8.5, WHITE)

    def _fitting(self, text: str) -> float:
        return self._piece * min(1, 2.5 / max(len(text), 1))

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
