"""A replay, whatever its world: a board, what stands on it in each frame, and the events between.

Each world builds a `Scene`, which settles where everything lies. The painter and the page only draw it.
A frame has one *moment* for each of the scene's phases: moment = frame × phases + phase. Most have one phase.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from experiments.report.player.boards import Board
from experiments.report.player.style import Style
from experiments.report.tables import ReportTable
from model.errors import InputError
from model.support.arrays import Flags, Floats, Integers

NOWHERE = -1
PLACES_LISTED = 5  # of a belief on a map with lengths
_FAN = 1.9  # how far apart tokens stand on one node, in radii
_ARROWS = 7  # across a trail's frame


class Token(NamedTuple):
    """Something that moves. Each array has an entry for each moment."""

    styles: Sequence[Style]  # the first one names it
    node: Integers
    style: Integers
    badge: Integers  # a number beside it, unless 0
    seen: Flags  # by those from whom it hides
    text: str  # written on it; if empty, its node's label is
    points: Floats | None = None  # where it is on the board, if that may be between nodes

    @classmethod
    def plain(cls, style: Style, node: Integers, *, seen: bool = True, text: str = "") -> Token:
        zeros = np.zeros(len(node), int)
        return cls([style], node, zeros, zeros, np.full(len(node), seen), text)

    def take(self, moments: Integers) -> Token:
        arrays: dict[str, Any] = {
            name: each[moments] for name, each in self._asdict().items() if isinstance(each, np.ndarray)
        }
        return self._replace(**arrays)

    def as_seen(self) -> Token:
        node = np.where(self.seen, self.node, NOWHERE)
        return self._replace(node=node, style=self.style * self.seen, badge=self.badge * self.seen)


class Marks(NamedTuple):
    """Things of one style that stand still. Each array has an entry for each thing."""

    style: Style
    node: Integers
    first: Integers  # the first moment that has it
    stop: Integers  # the first later moment that does not
    badge: Integers
    offset: Floats  # (things, 2) from its node, in the board's units
    reach: Floats  # the radius of a circle around it, or 0
    text: Any  # written beside it, unless empty

    @classmethod
    def on_nodes(
        cls,
        style: Style,
        nodes: Any,
        first: Any,
        stop: Any,
        badge: Any = 0,
        offset: Any = 0,
        reach: Any = 0,
        text: Any = "",
    ) -> Marks:
        nodes, first, stop, badge, reach, text = np.broadcast_arrays(nodes, first, stop, badge, reach, text)
        return cls(style, nodes, first, stop, badge, np.broadcast_to(offset, (len(nodes), 2)), reach, text)

    @classmethod
    def wherever(cls, style: Style, present: Flags) -> Marks:
        """From a (moments, nodes) table."""
        change = np.diff(present.T.astype(np.int8), prepend=np.int8(0), append=np.int8(0))
        nodes, first = np.nonzero(change > 0)
        return cls.on_nodes(style, nodes, first, np.nonzero(change < 0)[1])

    def take(self, moments: Integers) -> Marks:
        moved = self._replace(first=moments.searchsorted(self.first), stop=moments.searchsorted(self.stop))
        return moved.only(moved.first < moved.stop)

    def only(self, chosen: Flags) -> Marks:
        return Marks(self.style, *(column[chosen] for column in self[1:]))  # type: ignore[index]


class Area(NamedTuple):
    """A shape on the board, from its `first` moment until its `stop`."""

    style: Style
    rings: Sequence[Floats]  # each (points, 2); a hole runs the other way round
    first: int
    stop: int


class Stop(NamedTuple):
    """Where a row of a briefing begins."""

    corner: int  # which of its trail's points
    time: float  # in the scene's unit
    text: str


class Trail(NamedTuple):
    """A line that is drawn as time passes. A route keeps to the right, so that the way back shows too."""

    style: Style  # its size is a route's distance from the middle of the road, in widths
    points: Floats  # (points, 2) in the board's units; NaN lifts the pen
    first: Integers  # (points,) the moment that reaches each
    token: int | None = None  # whose route it is; without one, it is a wide band beneath the belief
    briefing: ReportTable | None = None
    stops: Sequence[Stop] = ()  # one for each row of the briefing

    def rights(self) -> Floats:
        """(points, 2) how far each point moves, to move the line one unit to the right."""
        places = self.points @ [1, 1j]
        steps = np.diff(places)
        moving = np.flatnonzero(abs(steps) > 1e-9)
        if not len(moving):
            return np.zeros_like(self.points)
        headings = steps[moving] / abs(steps[moving])
        leaving = moving.searchsorted(np.arange(len(places)))
        before = headings.take(leaving - 1, mode="clip")
        after = headings.take(leaving, mode="clip")
        arrives = np.append(False, abs(steps) > 1e-9)
        leaves = np.append(abs(steps) > 1e-9, False)
        # Of a point that is repeated, the last keeps to the way out, and the others to the way in.
        right = -0.5j * (np.where(leaves & ~arrives, after, before) + np.where(leaves, after, before))
        right /= np.maximum(abs(right) ** 2, 0.5)  # a mitre, cut short at a sharp turn
        return np.column_stack([right.real, right.imag])

    def arrows(self, frame: Floats) -> Floats:
        """(arrows, 4): x, y, heading in radians and first moment, spaced to suit a view of that frame."""
        places = self.points @ [1, 1j]
        steps = np.diff(places)
        along = np.cumsum(abs(steps)) * _ARROWS / np.ptp(frame, axis=0).max()
        chosen = np.flatnonzero(np.diff(np.floor(along + 0.5), prepend=0))
        tips = places[chosen] + 0.68 * steps[chosen]  # clear of a weight in the middle of the road
        return np.column_stack([tips.real, tips.imag, np.angle(steps[chosen]), self.first[chosen + 1]])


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
    needs_truth: bool = False  # whether its beliefs together give the truth away


class Curve(NamedTuple):
    """A number for each moment, drawn along the timeline."""

    name: str
    colour: str
    values: Floats
    unit: str = ""  # written right after a value


class Unknown(NamedTuple):
    """A belief about something other than a place, such as a parameter, for the page's side panel."""

    title: str
    labels: Sequence[str]  # of its bars, if it has any
    belief: Floats  # (moments, labels)
    estimate: Floats | None = None  # (moments, 3) of a number: its mean, and the ends of its 95% interval
    limits: Sequence[float] = ()  # of the estimate's chart
    true_label: str = ""  # which need not be a bar's
    true_value: float | None = None

    def take(self, moments: Integers) -> Unknown:
        estimate = None if self.estimate is None else self.estimate[moments]
        return self._replace(belief=self.belief[moments], estimate=estimate)


class Ledger(NamedTuple):
    """A table of what truly happened. A page lists the rows of the times that it holds."""

    header: Sequence[str]
    rows: Callable[[Sequence[int]], Sequence[Sequence[str]]]  # of these times


class Event(NamedTuple):
    """Something to tell in the caption, to mark on the timeline and to jump to."""

    style: Style  # its name is the kind of event
    time: int
    text: str
    node: int = NOWHERE  # where to look
    phase: int = 0  # the first in which it has happened
    secret: bool = False  # whether only the truth shows it
    heat: int | None = None  # the belief that it bears on, if only the layers with that belief jump to it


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
    areas: Sequence[Area] = ()
    unknowns: Sequence[Unknown] = ()
    ledger: Ledger | None = None
    secrets: Sequence[str] = ()  # the file's attributes that its believers were not told
    key: Sequence[Style] = ()  # for the legend, besides the tokens, trails and marks
    phases: Sequence[str] = ("",)
    pace: float = 1.5  # frames a second
    clock_name: Callable[[int], str | None] = lambda _: None  # of a time, in place of its unit and number
    follow: Literal["token", "belief", "nothing"] = "token"  # what a page's zoom closes in on
    # What a GIF shows, and what a page opens with:
    view: Floats | None = None  # (2, 2) the part of the board, if not all of it
    layer: int = 0
    phase: int = 0
    truth: bool = True
    opens_at_end: bool = False  # whether the last frame is the answer

    def __len__(self) -> int:
        return len(self.times)

    def clock(self, frame: int) -> str:
        return self.clock_name(time := int(self.times[frame])) or f"{self.unit} {time}"

    def legend(self) -> list[Style]:
        styles = [*(token.styles[0] for token in self.tokens), *self.key]
        styles += [trail.style for trail in self.trails]
        styles += [marks.style for marks in self.marks]
        styles += [stroke.key for stroke, _ in self.board.outlines]
        return list({style.name: style for style in styles if style.name}.values())

    def bounds(self) -> Floats:
        return self.board.bounds if self.view is None else self.view

    def standing(self) -> Floats:
        """(tokens, moments, 3): each token's x and y, and how many radii it stands to the right of that.

        Tokens in one place stand side by side. Those that are seen ignore the others, or would betray them.
        """
        shape = len(self.tokens), len(self) * len(self.phases)
        places = np.full(shape, np.nan, complex)
        for place, token in zip(places, self.tokens, strict=True):
            points = self.board.points[token.node] if token.points is None else token.points
            place[:] = np.where(token.node == NOWHERE, np.nan, points @ [1, 1j])
        seen = np.array([token.seen for token in self.tokens], bool).reshape(shape)
        across = np.zeros(shape)
        for index in range(len(places)):
            crowd = places == places[index]
            in_sight = (crowd & seen).sum(axis=0)
            rank = (crowd & (seen == seen[index]))[:index].sum(axis=0) + in_sight * ~seen[index]
            across[index] = _FAN * (rank - (np.where(in_sight, in_sight, crowd.sum(axis=0)) - 1) / 2)
        return np.stack([places.real, places.imag, across], axis=-1)

    def told(self) -> list[tuple[int, Event]]:
        """Each event in order, with its frame and its full text. A frame left out passes its events on."""
        told = []
        for event in sorted(self.events, key=lambda event: (event.time, event.phase)):
            frame = int(self.times.searchsorted(event.time))
            name = event.style.name
            late = int(self.times[frame]) != event.time
            text = f"{name[:1].upper()}{name[1:]}{f' in {self.unit} {event.time}' * late}: {event.text}."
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
        low = self.times[0] if first is None else first
        high = self.times[-1] if last is None else last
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
        if chosen.needs_truth:
            others = " or ".join(layer.name for layer in self.layers if not layer.needs_truth)
            raise InputError(f"--layer {chosen.name} would give the truth away; to hide it, choose {others}")
        layers = [layer for layer in self.layers if layer.secrets == chosen.secrets]
        heats = sorted({heat for layer in layers for heat in layer.heats})
        return replace(
            self,
            tokens=[token.as_seen() if n in chosen.secrets else token for n, token in enumerate(self.tokens)],
            events=[event for event in self.events if not event.secret],
            heats=[self.heats[heat] for heat in heats],
            layers=[layer._replace(heats=[heats.index(heat) for heat in layer.heats]) for layer in layers],
            marks=[marks for marks in self.marks if not marks.style.secret],
            unknowns=[unknown._replace(true_label="", true_value=None) for unknown in self.unknowns],
            ledger=None,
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
            areas=[
                area._replace(
                    first=int(moments.searchsorted(area.first)), stop=int(moments.searchsorted(area.stop))
                )
                for area in self.areas
            ],
            unknowns=[unknown.take(moments) for unknown in self.unknowns],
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
