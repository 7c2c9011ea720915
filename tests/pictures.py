"""What a picture shows: its ink, and whether its words can be read."""

from itertools import combinations

import numpy as np
import shapely
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from PIL import Image


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def shows(path, *colours, least=30):
    """Whether it has a patch, or a line, of each of these colours: over `least` pixels."""
    image = pixels(path)
    return all(
        (np.abs(image - 255 * np.array(to_rgb(each))).max(axis=2) < 12).sum() > least for each in colours
    )


def drawn(path):
    """Whether it has data on it. Empty axes and words are all grey, and data are in colour."""
    return (np.ptp(pixels(path), axis=2) > 40).mean() > 2e-4


def _words(figure):
    """Each text that is drawn, with its outline."""
    seen, draw = [], Text.draw

    def spy(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            seen.append(text)

    figure.draw_without_rendering()
    Text.draw = spy
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = draw
    return [(text.get_text(), _outline(text)) for text in dict.fromkeys(seen)]


def _outline(text):
    box = Text.get_window_extent(text)
    angle = text.get_rotation()
    level = Text.get_window_extent(text.set_rotation(0) or text)
    text.set_rotation(angle)
    x, y = box.get_points().mean(axis=0)
    upright = shapely.box(
        x - level.width / 2, y - level.height / 2, x + level.width / 2, y + level.height / 2
    )
    return shapely.affinity.rotate(upright, angle).buffer(-1.5)


def illegible(figure):
    """The texts that the figure's edge cuts, and the pairs that overprint."""
    words = _words(figure)
    sheet = shapely.box(*figure.bbox.extents)
    cut = [text for text, outline in words if not outline.difference(sheet).is_empty]
    return cut + [(one, other) for (one, a), (other, b) in combinations(words, 2) if a.intersects(b)]
