"""Nodes' labels as a board writes them: short, told apart, and clear of one another."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from model.arrays import Floats

_WORD = re.compile(r"[\W_]{0,4}[^\W_]{1,16}[\W_]{0,4}|[\W_]{1,16}")


def abbreviate(labels: Sequence[str], longest: int = 24) -> list[str]:
    """A long label keeps its rarest words. It stays longer where that is needed to tell it from another."""
    short = [" ".join(label.split()) for label in labels]
    words = {index: _WORD.findall(label) for index, label in enumerate(short) if len(label) > longest}
    uses = Counter(word for each in words.values() for word in set(each))
    while words:
        for index, each in words.items():
            short[index] = _rarest_words(each, uses, longest)
        count, longest = Counter(short), longest * 3 // 2
        words = {index: each for index, each in words.items() if count[short[index]] > 1}
        words = {index: each for index, each in words.items() if short[index] != "".join(each)}
    return short


def _rarest_words(words: list[str], uses: Counter[str], room: int) -> str:
    """Of words that are as rare, the later ones go first: names tend to end in their particulars."""
    ranked = sorted(range(len(words)), key=lambda at: (uses[words[at]], -at))
    fitting = int(np.searchsorted(np.cumsum([len(words[at]) for at in ranked]), room))
    kept = set(ranked[: max(1, fitting)])
    text = "".join(word if at in kept else "\0" for at, word in enumerate(words))
    return re.sub("[ ,]*\0+", "…", text)


def place_labels(
    points: Floats, halves: Floats, clearance: float, width: float
) -> Iterator[tuple[int, Floats]]:
    """Each label that has room, with its centre. `halves` holds half of each one's width and height.

    A label lies `clearance` from its node, and farther from every other. With no clearance it lies on it.
    All lie between 0 and `width`.
    """
    centres, sizes = np.empty((0, 2)), np.empty((0, 2))
    for node, (point, half) in enumerate(zip(points, halves, strict=True)):
        for side in np.array([(0, -1), (0, 1), (1, 0), (-1, 0)] if clearance else [(0, 0)]):
            centre = point + side * (half + clearance)
            centre[0] = np.clip(centre[0], half[0], width - half[0])
            covers = clearance and (np.abs(point - centre) < half).all()
            near = np.hypot(*np.maximum(np.abs(points - centre) - half, 0).T) < 1.3 * clearance
            if (
                near.sum() <= 1
                and not covers
                and not (np.abs(centres - centre) < sizes + half).all(axis=1).any()
            ):
                centres, sizes = np.vstack([centres, centre]), np.vstack([sizes, half])
                yield node, centre
                break
