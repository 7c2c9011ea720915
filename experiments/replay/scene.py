"""A replay, whatever its world: a board, and what stands on it in each frame.

Each world's adapter builds a `Scene`. The painter and the page's player draw it, and know no world.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from experiments.replay.boards import Board
from experiments.replay.style import Style
from model.arrays import Flags, Floats, Integers
from model.errors import InputError


class Token(NamedTuple):
    """Something that moves. Each array has an entry for each frame."""

    styles: Sequence[Style]  # the first one names it
    node: Integers
    style: Integers
    badge: Integers  # a number beside it, unless 0
    seen: Flags  # by those from whom it hides
    text: str  # written on it; if empty, its node's label is

    @classmethod
    def plain(cls, style: Style, node: Integers, *, seen: bool = True, text: str = "") -> Token:
        zeros = np.zeros(len(node), int)
        return cls([style], node, zeros, zeros, np.full(len(node), seen), text)

    def take(self, frames: Integers) -> Token:
        return Token(
            self.styles,
            self.node[frames],
            self.style[frames],
            self.badge[frames],
            self.seen[frames],
            self.text,
        )


class Marks(NamedTuple):
    """Things of one style that stand still. Each array has an entry for each thing."""

    style: Style
    first: Integers  # the first frame that has it
    stop: Integers  # the first later frame that does not
    ends: Integers  # (things, 2): it lies halfway between these nodes, which are usually the same
    badge: Integers

    @classmethod
    def on_nodes(cls, style: Style, nodes: Integers, first: Any, stop: Any, badge: Any = 0) -> Marks:
        nodes, first, stop, badge = np.broadcast_arrays(nodes, first, stop, badge)
        return cls(style, first, stop, np.column_stack([nodes, nodes]), badge)

    @classmethod
    def wherever(cls, style: Style, present: Flags) -> Marks:
        """From a (frames, nodes) table."""
        change = np.diff(present.T.astype(np.int8), prepend=np.int8(0), append=np.int8(0))
        nodes, first = np.nonzero(change > 0)
        return cls.on_nodes(style, nodes, first, np.nonzero(change < 0)[1])

    def take(self, frames: Integers) -> Marks:
        first, stop = frames.searchsorted(self.first), frames.searchsorted(self.stop)
        kept = first < stop
        return Marks(self.style, first[kept], stop[kept], self.ends[kept], self.badge[kept])


class Heat(NamedTuple):
    """A belief about where one thing is."""

    name: str
    colour: str
    belief: Floats  # (frames, phases, nodes); NaN where there is none
    token: int | None = None  # the thing, if the file knows the truth


class Layer(NamedTuple):
    """A choice of beliefs to look at."""

    name: str
    heats: Sequence[int]
    secrets: Sequence[int] = ()  # the tokens that only the truth switch shows, unless they are seen


class Curve(NamedTuple):
    """A number for each frame, drawn along the timeline."""

    name: str
    colour: str
    values: Floats


@dataclass(frozen=True)
class Scene:
    board: Board
    unit: str  # what a frame is called: round, move or step
    times: Integers  # each frame's number in that unit
    caption: Callable[[int], str]
    tokens: Sequence[Token]
    marks: Sequence[Marks]
    curves: Sequence[Curve]
    heats: Sequence[Heat] = ()
    layers: Sequence[Layer] = (Layer("", ()),)
    layers_title: str = "Beliefs about"
    phases: Sequence[str] = ("",)
    pace: float = 1.5  # frames a second
    end: int | None = None  # the time of a last frame that shows the outcome, and is no round of its own
    # What a GIF shows, and what a page opens with:
    layer: int = 0
    phase: int = 0
    truth: bool = True

    def __len__(self) -> int:
        return len(self.times)

    def clock(self, frame: int) -> str:
        return "the end" if self.times[frame] == self.end else f"{self.unit} {self.times[frame]}"

    def legend(self) -> list[Style]:
        styles = [token.styles[0] for token in self.tokens]
        return styles + [marks.style for marks in self.marks if len(marks.first)]

    def viewed(self, layer: str | None, phase: str | None, truth: bool) -> Scene:
        return replace(
            self,
            layer=_choose("layer", layer, [each.name for each in self.layers], self.layer),
            phase=_choose("phase", phase, self.phases, self.phase),
            truth=truth,
        )

    def between(self, first: int | None, last: int | None) -> Scene:
        low, high = self.times[0] if first is None else first, self.times[-1] if last is None else last
        frames = np.flatnonzero((low <= self.times) & (self.times <= high))
        if not len(frames):
            raise InputError(f"--span holds none of the {self.unit}s, {self.times[0]} to {self.times[-1]}")
        return self._take(frames)

    def thinned(self, most: int) -> Scene:
        """At most so many frames, evenly spaced, and the last one among them."""
        stride = max(1, -(-(len(self) - 1) // (most - 1)))
        return self._take(np.append(np.arange(0, len(self) - 1, stride), len(self) - 1))

    def thinning_note(self, whole: Scene, medium: str) -> str:
        return (
            f"this {medium} holds {len(self):,} of the {len(whole):,} frames, evenly spaced; "
            f"a shorter --span FIRST:LAST keeps every {self.unit}"
        )

    def _take(self, frames: Integers) -> Scene:
        if len(frames) == len(self):
            return self
        return replace(
            self,
            times=self.times[frames],
            caption=lambda frame: self.caption(frames[frame]),
            tokens=[token.take(frames) for token in self.tokens],
            marks=[marks.take(frames) for marks in self.marks],
            curves=[curve._replace(values=curve.values[frames]) for curve in self.curves],
            heats=[heat._replace(belief=heat.belief[frames]) for heat in self.heats],
        )


def _choose(option: str, name: str | None, names: Sequence[str], default: int) -> int:
    if name is None:
        return default
    if len(names) == 1:
        raise InputError(f"--{option} does not apply: this file has no {option}s to choose from")
    if name.lower() not in names:
        raise InputError(f"--{option} must be one of {', '.join(names)}, not {name!r}")
    return names.index(name.lower())
