"""A dataset of a known kind as a page, a figure or a GIF."""

from __future__ import annotations

import html
import re
import warnings
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from datetime import timedelta
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import xarray as xr

from experiments.report.figures import save_figure, shorten
from experiments.report.page import figure_page, player_page
from experiments.report.player.boards import StreetMap
from experiments.report.player.scene import Scene
from experiments.report.protection import writes_files
from experiments.report.results import Kind
from experiments.report.storage import check_writable, save_text, with_plain_attributes
from model.errors import InputError
from model.io.text import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".html", ".gif", ".png", ".svg", ".pdf")
MOST_NODES = 50_000
MOST_CELLS = 500_000  # of a street map
_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d"
Span = tuple[int | str | None, int | str | None] | str


class View(NamedTuple):
    """What to show of a scene: see `show`."""

    layer: str | None = None
    phase: str | None = None
    truth: bool = True
    span: Span = (None, None)
    hide_truth: bool = False


WHOLE = View()


class Replay:
    """What `show` returns. Nothing is drawn until it is asked for."""

    def __init__(
        self, dataset: xr.Dataset, kind: Kind, name: str = "the dataset", view: View = WHOLE
    ) -> None:
        self.dataset = with_plain_attributes(dataset)
        self._kind = kind
        self._name = name
        self._view = view
        with self._reading():
            self.title = kind.title(self.dataset)

    def __repr__(self) -> str:
        return f"<Replay: {self.title}>"

    def _repr_html_(self) -> str:
        # In a frame of its own, the page neither changes the notebook's styles nor meets another replay.
        return (
            f'<iframe srcdoc="{html.escape(self.html())}" title="{html.escape(self.title)}" '
            'sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0"></iframe>'
        )

    @writes_files
    def save(self, out: FilePath, *, overwrite: bool = False) -> None:
        """Write a page, a GIF or a figure, as the name's ending says."""
        suffix = check_writable(out, *_SUFFIXES).suffix.lower()
        if suffix == ".html":
            save_text(self.html(), out)
        elif suffix == ".gif":
            from experiments.report.player.gif import save_gif

            with self._reading():
                save_gif(self.scene().viewed(None, None, not self._view.hide_truth), self.title, out)
        else:
            save_figure(self.figure(), out)

    def html(self) -> str:
        """One page that needs no other file and no network."""
        with self._reading():
            summary = self._kind.summary(self.dataset)
            if self._kind.scene:
                hide_truth = self._view.hide_truth
                return player_page(
                    self.title, self.scene(), summary, self.dataset.attrs, hide_truth=hide_truth
                )
            return figure_page(self.title, self.figure, summary, self.dataset.attrs)

    def figure(self) -> Figure:
        if self._view != WHOLE:
            warnings.warn(
                "a figure ignores --layer, --phase, --no-truth, --hide-truth and --span", stacklevel=2
            )
        with self._reading():
            return self._kind.figure(self.dataset)

    def scene(self) -> Scene:
        if self._kind.scene is None:
            raise InputError(f"{self._name}: holds results, not a game to play; ask for a .html or a .png")
        with self._reading():
            scene = self._kind.scene(self.dataset)
            most = MOST_CELLS if isinstance(scene.board, StreetMap) else MOST_NODES
            if (size := len(scene.board.labels)) > most:
                raise InputError(f"a replay draws at most {most:,} nodes, not {size:,}; ask for a .png")
            scene = scene.viewed(self._view.layer, self._view.phase, self._view.truth)
            if self._view.hide_truth:
                scene.viewed(None, None, truth=False)  # which refuses a layer that would give it away
            return scene.between(*_rounds(self._view.span, self.dataset))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A file that has been cut or edited can fail in any step of drawing it."""
        try:
            yield
        except InputError:
            raise
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(f"{self._name}: is damaged: {shorten(reason, 200)}") from error


def _rounds(span: Span, dataset: xr.Dataset) -> tuple[int | None, int | None]:
    """A span's ends as rounds, moves or steps. Each may be given as a time of day."""
    ends = _ends(span, dataset) if isinstance(span, str) else span
    is_pair = isinstance(ends, Sized) and len(ends) == 2
    if not is_pair or not all(end is None or isinstance(end, Integral | str) for end in ends):
        raise InputError(f"`span=` must be the first and the last to keep, such as (10, None), not {span!r}")
    first, last = ends
    first = _round_at(first, dataset, None) if isinstance(first, str) else first
    return first, _round_at(last, dataset, first) if isinstance(last, str) else last


def _ends(text: str, dataset: xr.Dataset) -> Sequence[int | str | None]:
    text = "".join(text.split())
    if re.fullmatch(_TIME, text) and "since" in dataset.attrs:
        rounds = dataset["round"].values
        if _round_at(text, dataset, None) <= rounds[-1]:
            warnings.warn(
                f"--span {text} is taken as a time; rounds are written {text.replace(':', '-')}", stacklevel=2
            )
            return text, None
    end = rf"({_TIME}|\d{{1,18}})?"
    ends = re.fullmatch(f"{end}-{end}", text) or re.fullmatch(r"(-?\d{1,18})?:(-?\d{1,18})?", text)
    if ends is None:
        raise InputError(
            f"--span must be FIRST:LAST, as in 100:200 or 100:, or times, as in 15:00-15:20, not {text!r}"
        )
    return [each if each is None or ":" in each else int(each) for each in ends.groups()]


def _round_at(time: str, dataset: xr.Dataset, after: int | None) -> int:
    """The first round that holds this time of day, from the round `after` or from the file's first."""
    from model.maps.stored import stored_clock

    if not re.fullmatch(_TIME, time):
        raise InputError(f"a span's end must be a number or a time such as 15:20, not {time!r}")
    if "since" not in dataset.attrs:
        raise InputError(f"--span gives the time {time}, but this file has no clock")
    clock = stored_clock(dataset)
    since_round = int(dataset.attrs["since_round"])
    start = clock.time((int(dataset["round"][0]) if after is None else after) - since_round)
    hour, minute = map(int, time.split(":"))
    moment = start.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return since_round + clock.step(moment + timedelta(days=moment < start.replace(second=0, microsecond=0)))
