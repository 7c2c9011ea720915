"""A replay, whatever its world: a board, what stands on it in each frame, and the events between.

Each world's adapter builds a `Scene`. The painter and the page's player draw it, and know no world.
A frame has one *moment* for each of the scene's phases: moment = frame × phases + phase. Most have one phase.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from experiments.report.player.boards import Board
from experiments.report.player.style import Style
from model.arrays import Flags, Floats, Integers
from model.errors import InputError

NOWHERE = -1


class Token(NamedTuple):
    """Something that moves. Each array has an entry for each moment."""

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

    def take(self, moments: Integers) -> Token:
        arrays = (each[moments] for each in (self.node, self.style, self.badge, self.seen))
        return Token(self.styles, *arrays, self.text)  # type: ignore[call-arg, arg-type]

    def as_seen(self) -> Token:
        return self._replace(node=np.where(self.seen, self.node, NOWHERE), style=self.style * self.seen)


class Marks(NamedTuple):
    """Things of one style that stand still. Each array has an entry for each thing."""

    style: Style
    node: Integers
    first: Integers  # the first moment that has it
    stop: Integers  # the first later moment that does not
    badge: Integers
    offset: Floats  # (things, 2) from its node, in the board's units
    reach: Floats  # the radius of a circle around it, or 0

    @classmethod
    def on_nodes(
        cls, style: Style, nodes: Any, first: Any, stop: Any, badge: Any = 0, offset: Any = 0, reach: Any = 0
    ) -> Marks:
        nodes, first, stop, badge, reach = np.broadcast_arrays(nodes, first, stop, badge, reach)
        return cls(style, nodes, first, stop, badge, np.broadcast_to(offset, (len(nodes), 2)), reach)

    @classmethod
    def wherever(cls, style: Style, present: Flags) -> Marks:
        """From a (moments, nodes) table."""
        change = np.diff(present.T.astype(np.int8), prepend=np.int8(0), append=np.int8(0))
        nodes, first = np.nonzero(change > 0)
        return cls.on_nodes(style, nodes, first, np.nonzero(change < 0)[1])

    def take(self, moments: Integers) -> Marks:
        moved = self._replace(first=moments.searchsorted(self.first), stop=moments.searchsorted(self.stop))
        return Marks(self.style, *(column[moved.first < moved.stop] for column in moved[1:]))  # type: ignore[index]


class Trail(NamedTuple):
    """A line that is drawn as time passes."""

    style: Style
    points: Floats  # (points, 2) in the board's units; NaN lifts the pen
    first: Integers  # (points,) the moment that reaches each, in order


class Heat(NamedTuple):
    """A belief about where one thing is."""

    name: str
    colour: str
    belief: Floats  # (moments, nodes); NaN where there is none
    token: int | None = None  # the thing, if the file knows the truth


class Layer(NamedTuple):
    """A choice of beliefs to look at."""

    name: str
    heats: Sequence[int]
    secrets: Sequence[int] = ()  # the tokens that only the truth shows, unless they are seen


class Curve(NamedTuple):
    """A number for each moment, drawn along the timeline."""

    name: str
    colour: str
    values: Floats


class Event(NamedTuple):
    """Something to tell in the caption, to mark on the timeline and to jump to."""

    style: Style  # its name is the kind of event
    time: int
    text: str
    node: int = NOWHERE  # where to look
    phase: int = 0  # the first in which it has happened
    secret: bool = False  # whether only the truth shows it


@dataclass(frozen=True)
class Scene:
    board: Board
    unit: str  # what a frame is called: round, move or step
    times: Integers  # each frame's number in that unit
    caption: Callable[[int], str]  # of a moment, apart from its events
    tokens: Sequence[Token]
    marks: Sequence[Marks]
    curves: Sequence[Curve]
    events: Sequence[Event]
    heats: Sequence[Heat] = ()
    layers: Sequence[Layer] = (Layer("", ()),)
    layers_title: str = "Beliefs about"
    trails: Sequence[Trail] = ()
    key: Sequence[Style] = ()  # for the legend, besides the tokens, trails and marks
    phases: Sequence[str] = ("",)
    pace: float = 1.5  # frames a second
    clock_name: Callable[[int], str | None] = lambda _: None  # of a time, in place of its unit and number
    # What a GIF shows, and what a page opens with:
    layer: int = 0
    phase: int = 0
    truth: bool = True

    def __len__(self) -> int:
        return len(self.times)

    def clock(self, frame: int) -> str:
        return self.clock_name(time := int(self.times[frame])) or f"{self.unit} {time}"

    def legend(self) -> list[Style]:
        things = [thing.style for thing in (*self.trails, *self.marks)]  # type: ignore[attr-defined]
        styles = [*(token.styles[0] for token in self.tokens), *self.key, *things]
        return [style for style in styles if style.name]

    def told(self) -> list[tuple[int, Event]]:
        """Each event in order, with its frame and its full text. A frame left out passes its events on."""
        told = []
        for event in sorted(self.events, key=lambda event: (event.time, event.phase)):
            frame = int(self.times.searchsorted(event.time))
            late = int(self.times[frame]) != event.time
            text = f"{event.style.name.capitalize()}{f' in {self.unit} {event.time}' * late}: {event.text}."
            told.append((frame, event._replace(text=text, phase=0 if late else event.phase)))
        return told

    def viewed(self, layer: str | None, phase: str | None, truth: bool) -> Scene:
        chosen = replace(
            self,
            layer=_choose("layer", layer, [each.name for each in self.layers], self.layer),
            phase=_choose("phase", phase, self.phases, self.phase),
        )
        return chosen if truth else chosen._without_truth()

    def between(self, first: int | None, last: int | None) -> Scene:
        low, high = self.times[0] if first is None else first, self.times[-1] if last is None else last
        frames = np.flatnonzero((low <= self.times) & (self.times <= high))
        if not len(frames):
            raise InputError(f"--span holds none of the {self.unit}s, {self.times[0]} to {self.times[-1]}")
        events = [event for event in self.events if low <= event.time <= self.times[frames[-1]]]
        return replace(self._take(frames), events=events)

    def thinned(self, most: int) -> Scene:
        """At most so many frames, evenly spaced, and the last one among them."""
        stride = max(1, -(-(len(self) - 1) // (most - 1)))
        return self._take(np.append(np.arange(0, len(self) - 1, stride), len(self) - 1))

    def thinning_note(self, medium: str) -> str:
        return (
            f"this {medium} holds one {self.unit} in {self.times[1] - self.times[0]:,}; "
            f"a shorter --span FIRST:LAST keeps every {self.unit}"
        )

    def in_phase(self) -> Scene:
        """With its chosen phase alone, so that moments are frames."""
        events = [event._replace(phase=0) for event in self.events if event.phase <= self.phase]
        return replace(self._take(np.arange(len(self)), self.phase), events=events, phases=("",), phase=0)

    def _without_truth(self) -> Scene:
        """What the chosen layer's believer never saw is gone, and so are the beliefs of anyone else."""
        chosen = self.layers[self.layer]
        layers = [layer for layer in self.layers if layer.secrets == chosen.secrets]
        heats = sorted({heat for layer in layers for heat in layer.heats})
        return replace(
            self,
            tokens=[token.as_seen() if n in chosen.secrets else token for n, token in enumerate(self.tokens)],
            events=[event for event in self.events if not event.secret],
            heats=[self.heats[heat] for heat in heats],
            layers=[layer._replace(heats=[heats.index(heat) for heat in layer.heats]) for layer in layers],
            layer=layers.index(chosen),
            truth=False,
        )

    def _take(self, frames: Integers, phase: int | None = None) -> Scene:
        every = np.arange(len(self.phases))
        moments = (frames[:, None] * len(every) + (every if phase is None else phase)).ravel()
        if len(moments) == len(self) * len(every):
            return self
        return replace(
            self,
            times=self.times[frames],
            caption=lambda moment: self.caption(int(moments[moment])),
            tokens=[token.take(moments) for token in self.tokens],
            marks=[marks.take(moments) for marks in self.marks],
            trails=[trail._replace(first=moments.searchsorted(trail.first)) for trail in self.trails],
            curves=[curve._replace(values=curve.values[moments]) for curve in self.curves],
            heats=[heat._replace(belief=heat.belief[moments]) for heat in self.heats],
        )


def pace_for(frames: int) -> float:
    """Frames a second that play so many in about 20 seconds, within reason."""
    return max(1.5, min(frames / 20, 8))


def _choose(option: str, name: str | None, names: Sequence[str], default: int) -> int:
    if name is None:
        return default
    if len(names) == 1:
        raise InputError(f"--{option} does not apply: this file has no {option}s to choose from")
    if name.lower() not in names:
        raise InputError(f"--{option} must be one of {', '.join(names)}, not {name!r}")
    return names.index(name.lower())
