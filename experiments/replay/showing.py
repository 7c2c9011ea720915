"""`show`: from a stored file, or the Dataset behind one, to a page, a figure or a GIF."""

from __future__ import annotations

import html
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any

import xarray as xr

from experiments.replay import capture, chase, evacuation, search, tracking
from experiments.replay.kinds import Kind
from experiments.replay.page import player_page, report_page
from experiments.replay.scene import Scene
from experiments.report.figures import save_figure, shorten
from experiments.report.protection import writes_files
from experiments.report.storage import check_writable, load_dataset, save_text, with_plain_attributes
from model.errors import InputError
from model.io.text import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = chase.KINDS | capture.KINDS | evacuation.KINDS | search.KINDS | tracking.KINDS
_SUFFIXES = (".html", ".gif", ".png", ".svg", ".pdf")
Span = tuple[int | None, int | None]


@writes_files
def show(
    source: Any,
    out: FilePath | None = None,
    *,
    layer: str | None = None,
    phase: str | None = None,
    truth: bool = True,
    span: Span = (None, None),
    overwrite: bool = False,
) -> Replay:
    """Show a stored file, or what any experiment returned. A notebook displays the result as a page.

    out: a file to write: .html, .gif, .png, .svg or .pdf. One that is not ours needs `overwrite`.
    layer, phase: what a GIF shows, and what a page opens with.
    truth: if false, a page or GIF holds nothing that was hidden, and shows nothing before its time.
    span: the first and last round, move or step to keep; None leaves an end open.
    """
    name = str(source) if isinstance(source, str | PathLike) else "the dataset"
    replay = Replay(_as_dataset(source), name, (layer, phase, truth), span)
    if out is not None:
        replay.save(out)
    return replay


class Replay:
    """What `show` returns. Nothing is drawn until it is asked for."""

    def __init__(
        self, dataset: xr.Dataset, name: str, view: tuple[str | None, str | None, bool], span: Span
    ) -> None:
        self.dataset, self._name, self._view, self._span = dataset, name, view, span
        self._kind = _recognise(dataset, name)
        with self._reading():
            self.title = self._kind.title(dataset)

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
            from experiments.replay.gif import save_gif

            with self._reading():
                save_gif(self.scene(), self.title, out)
        else:
            save_figure(self.figure(), out)

    def html(self) -> str:
        """One page that needs no other file and no network."""
        with self._reading():
            if self._kind.scene:
                return player_page(self.title, self.scene(), self.dataset.attrs)
            return report_page(self.title, self.figure(), self._kind.tables(self.dataset), self.dataset.attrs)

    def figure(self) -> Figure:
        if (*self._view, *self._span) != (None, None, True, None, None):
            warnings.warn("a figure ignores --layer, --phase, --no-truth and --span", stacklevel=2)
        with self._reading():
            return self._kind.figure(self.dataset)

    def scene(self) -> Scene:
        if self._kind.scene is None:
            raise InputError(f"{self._name}: holds results, not a game to play; ask for a .html or a .png")
        with self._reading():
            return self._kind.scene(self.dataset).viewed(*self._view).between(*self._span)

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


def _as_dataset(source: Any) -> xr.Dataset:
    if isinstance(source, str | PathLike):
        source = load_dataset(source)
    elif hasattr(source, "to_dataset") and not isinstance(source, xr.DataArray):
        source = source.to_dataset()
    if not isinstance(source, xr.Dataset):
        raise InputError(f"expected a .nc file or a Dataset that pursuit made, not a {type(source).__name__}")
    return with_plain_attributes(source)


def _recognise(dataset: xr.Dataset, name: str) -> Kind:
    stated = str(dataset.attrs.get("kind", ""))
    if not stated:
        raise InputError(f"{name}: not made by pursuit: it lacks the attribute kind")
    if stated not in KINDS:
        raise InputError(f"{name}: holds {stated!r}; expected one of {', '.join(KINDS)}")
    if missing := [variable for variable in KINDS[stated].variables.split() if variable not in dataset]:
        raise InputError(
            f"{name}: is damaged: it lacks {', '.join(missing)}, which every {stated} file holds"
        )
    return KINDS[stated]
