"""A layout under which no title is cut, and no two labels along an axis overprint. Lengths are in points."""

from itertools import pairwise
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

_GAP = 3
_HINTING = 1.04  # how much wider words may be once they are fitted to pixels
_SHORTEST = 8  # letters in a line


class LegibleLayout(ConstrainedLayoutEngine):
    """matplotlib's constrained layout makes room for the height of words. This also fits their width."""

    def execute(self, fig: Figure) -> Any:
        titles = {title: axes for axes in fig.axes for title in _titles(axes)}
        whole = {title: title.get_text() for title in titles}
        for text in [*fig.texts, *titles]:
            _wrap(text, text.get_text(), 72 * fig.get_figwidth() - 4 * _GAP)
        layout = super().execute(fig)
        wrapped = [_wrap(title, whole[title], _room(title, axes)) for title, axes in titles.items()]
        turned = [_turn_labels(axes) for axes in fig.axes if axes.axison]
        return super().execute(fig) if any(wrapped + turned) else layout


def _titles(axes: Axes) -> list[Text]:
    texts = [*(each for each in axes.get_children() if isinstance(each, Text)), axes.xaxis.label]
    return [text for text in texts if text.get_text() and text not in axes.texts]


def _room(title: Text, axes: Axes) -> float:
    """It may reach as far as the next panel beside its own, or else the figure's edge."""
    own = axes.bbox
    level = [each.bbox for each in axes.figure.axes if each.bbox.y0 < own.y1 <= each.bbox.y1 + 1]
    right = min((box.x0 for box in level if box.x0 > own.x1), default=axes.figure.bbox.width)
    middle = (own.x0 + own.x1) / 2
    pixels = right - own.x0 if title.get_horizontalalignment() == "left" else 2 * min(middle, right - middle)
    return float(72 * pixels / axes.figure.dpi - _GAP)


def _width(text: Text) -> float:
    lines, font = text.get_text().split("\n"), text.get_fontproperties()
    return _HINTING * max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)


def _wrap(text: Text, whole: str, room: float) -> bool:
    """Break the `whole` of a text into lines that fit, and say whether that changed it."""
    before = text.get_text()
    letters = max(map(len, whole.split("\n")))
    while letters > _SHORTEST and (width := _width(text)) > room:
        letters = max(_SHORTEST, int(letters * min(0.95, 1.1 * room / width)))
        text.set_text("\n".join(fill(line, letters) for line in whole.split("\n")))
    return text.get_text() != before


def _turn_labels(axes: Axes) -> bool:
    """Whether those along the x axis had to turn upright, to keep apart."""
    places = axes.get_xaxis_transform().transform([(tick, 0) for tick in axes.get_xticks()] or [(0, 0)])[:, 0]
    labels = [
        (72 * place / axes.figure.dpi, _width(label))
        for place, label in zip(places, axes.get_xticklabels(), strict=False)
        if axes.bbox.x0 - 1 <= place <= axes.bbox.x1 + 1 and not label.get_rotation()
    ]
    if all(right - left >= (one + other) / 2 for (left, one), (right, other) in pairwise(sorted(labels))):
        return False
    axes.tick_params(axis="x", labelrotation=90)
    return True
