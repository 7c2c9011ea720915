"""A dataset of a known kind as a page, a figure or a GIF."""

from __future__ import annotations

import html
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import xarray as xr

from experiments.report.figures import save_figure, shorten
from experiments.report.page import figure_page, player_page
from experiments.report.player.scene import Scene
from experiments.report.protection import writes_files
from experiments.report.results import Kind
from experiments.report.storage import check_writable, save_text, with_plain_attributes
from model.errors import InputError
from model.io.text import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".html", ".gif", ".png", ".svg", ".pdf")
Span = tuple[int | None, int | None]


class View(NamedTuple):
    """What to show of a scene: see `show`."""

    layer: str | None = None
    phase: str | None = None
    truth: bool = True
    span: Span = (None, None)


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
                save_gif(self.scene(), self.title, out)
        else:
            save_figure(self.figure(), out)

    def html(self) -> str:
        """One page that needs no other file and no network."""
        with self._reading():
            summary = self._kind.summary(self.dataset)
            if self._kind.scene:
                return player_page(self.title, self.scene(), summary, self.dataset.attrs)
            return figure_page(self.title, self.figure, summary, self.dataset.attrs)

    def figure(self) -> Figure:
        if self._view != WHOLE:
            warnings.warn("a figure ignores --layer, --phase, --no-truth and --span", stacklevel=2)
        with self._reading():
            return self._kind.figure(self.dataset)

    def scene(self) -> Scene:
        if self._kind.scene is None:
            raise InputError(f"{self._name}: holds results, not a game to play; ask for a .html or a .png")
        with self._reading():
            layer, phase, truth, span = self._view
            return self._kind.scene(self.dataset).viewed(layer, phase, truth).between(*span)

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
