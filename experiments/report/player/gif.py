"""A scene as a GIF."""

import warnings

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from experiments.report.figures import styled
from experiments.report.marks import MARK
from experiments.report.player.painter import Painter
from experiments.report.player.scene import Scene
from experiments.report.storage import whole_file
from model.io.text import FilePath

MOST_FRAMES = 160
_SLIDE, _SLIDE_MS = (0.3, 0.7), 60  # where tokens are drawn between two frames, and for how long
_LONGEST_MS, _EVENT_MS, _ENDING_MS = 30_000, 1400, 2500
_COLOURS = 128


@styled()
def save_gif(whole: Scene, title: str, path: FilePath) -> None:
    scene = whole.in_phase().thinned(MOST_FRAMES)
    if len(scene) < len(whole):
        warnings.warn(scene.thinning_note("GIF"), stacklevel=2)
    camera, shots = _Camera(Painter(scene, title)), _shots(scene, skips=len(scene) < len(whole))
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
    eventful, shots = {frame for frame, _ in scene.told()}, {}
    linger = min(_EVENT_MS, _LONGEST_MS / max(len(eventful), 1))
    for frame in range(len(scene) - 1):
        shots[frame, 0.0] = int(max(hold, linger * (frame in eventful)))
        shots |= {(frame, onward): _SLIDE_MS for onward in slides}
    return shots | {(len(scene) - 1, 0.0): _ENDING_MS}


class _Camera:
    """Draws the board once, and each frame on a copy of it."""

    def __init__(self, painter: Painter) -> None:
        self._painter, self._canvas = painter, FigureCanvasAgg(painter.figure)
        self._canvas.draw()
        self._board = self._canvas.copy_from_bbox(painter.figure.bbox)

    def shoot(self, frame: int, onward: float = 0) -> Image.Image:
        self._canvas.restore_region(self._board)
        for artist in self._painter.frame(frame, onward):
            self._painter.figure.draw_artist(artist)
            if artist.axes:
                artist.remove()
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")


def _palette(samples: list[Image.Image]) -> Image.Image:
    """One palette for the whole GIF: nothing flickers, and a frame stores only what changed."""
    sheet = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples])).quantize(
        _COLOURS, Image.Quantize.FASTOCTREE
    )
    colours = np.reshape(sheet.getpalette() or [], (-1, 3))
    colours[colours.min(axis=1) >= 248] = 255  # or the background would be nearly white
    sheet.putpalette(np.unique(colours, axis=0).ravel().tolist())
    return sheet
