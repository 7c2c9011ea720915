"""A scene as a GIF."""

import warnings
from textwrap import wrap

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from experiments.report.figures import styled
from experiments.report.player.painter import Painter
from experiments.report.player.scene import Scene
from experiments.report.player.style import FAINT
from experiments.report.protection import MARK
from experiments.report.storage import whole_file
from model.io.text import FilePath

MOST_FRAMES = 160
_SLIDE = (0.3, 0.7)  # where tokens are drawn between two frames
_SLIDE_MS = 60
_LONGEST_MS = 30_000
_EVENT_MS = 1400
_ENDING_MS = 2500
_COLOURS = 128


@styled()
def save_gif(whole: Scene, title: str, path: FilePath) -> None:
    scene = whole.in_phase().thinned(MOST_FRAMES)
    if len(scene) < len(whole):
        warnings.warn(scene.thinning_note("GIF"), stacklevel=2)
    camera = _Camera(scene, title)
    shots = _shots(scene, skips=len(scene) < len(whole))
    palette = _palette([camera.shoot(frame) for frame in np.linspace(0, len(scene) - 1, 5).astype(int)])
    images = (camera.shoot(*shot).quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots)
    with whole_file(path) as draft:
        next(images).save(
            draft, save_all=True, append_images=images, duration=list(shots.values()), loop=0, comment=MARK
        )


def _shots(scene: Scene, *, skips: bool) -> dict[tuple[int, float], int]:
    """From each picture's frame, and how far its tokens have slid, to its milliseconds."""
    hold = _LONGEST_MS / MOST_FRAMES if skips else min(1000 / scene.pace, _LONGEST_MS / len(scene))
    slides = _SLIDE if scene.pace < 4 and len(scene) * (1 + len(_SLIDE)) <= MOST_FRAMES else ()
    eventful = {frame for frame, _ in scene.told()}
    shots = {}
    linger = min(_EVENT_MS, _LONGEST_MS / max(len(eventful), 1))
    for frame in range(len(scene) - 1):
        shots[frame, 0.0] = int(max(hold, linger * (frame in eventful)))
        shots |= {(frame, onward): _SLIDE_MS for onward in slides}
    return shots | {(len(scene) - 1, 0.0): _ENDING_MS}


class _Camera:
    """Draws the board once, and each frame on a copy of it."""

    def __init__(self, scene: Scene, title: str) -> None:
        self._scene = scene
        self._stories = _stories(scene)
        lines = max(map(len, self._stories))
        self._painter = Painter(scene, title + "\n" * lines)  # the empty lines make room for the story
        figure = self._painter.figure
        figure.set_dpi(72)
        self._canvas = FigureCanvasAgg(figure)
        self._canvas.draw()
        self._board = self._canvas.copy_from_bbox(figure.bbox)
        top = self._painter.axes.get_position().y1 + (16.8 * lines + 3) / figure.bbox.height
        self._story = figure.text(self._painter.axes.get_position().x0, top, "", size=12, va="top")
        self._clock = figure.text(0.99, top, "", size=12, color=FAINT, ha="right", va="top")

    def shoot(self, frame: int, onward: float = 0) -> Image.Image:
        self._canvas.restore_region(self._board)
        self._story.set_text("\n".join(self._stories[frame]))
        self._clock.set_text(self._scene.clock(frame))
        for artist in [*self._painter.frame(frame, onward), self._story, self._clock]:
            self._painter.figure.draw_artist(artist)
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")


def _stories(scene: Scene) -> list[list[str]]:
    """Each frame's events and caption, in lines."""
    events: list[list[str]] = [[] for _ in range(len(scene))]
    for frame, event in scene.told():
        events[frame].append(event.text)
    width = 112 - max(len(scene.clock(frame)) for frame in range(len(scene)))
    stories = (" ".join([*texts, scene.caption(frame)]) for frame, texts in enumerate(events))
    return [wrap(story, width, max_lines=6, placeholder="…") for story in stories]


def _palette(samples: list[Image.Image]) -> Image.Image:
    """One palette for the whole GIF: nothing flickers, and a frame stores only what changed."""
    sheet = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples])).quantize(
        _COLOURS, Image.Quantize.FASTOCTREE
    )
    colours = np.reshape(sheet.getpalette() or [], (-1, 3))
    colours[colours.min(axis=1) >= 248] = 255  # or the background would be nearly white
    sheet.putpalette(np.unique(colours, axis=0).ravel().tolist())
    return sheet
