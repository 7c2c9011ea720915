"""The look that all our pictures share. It leaves the user's own matplotlib settings alone."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from inspect import signature
from typing import TYPE_CHECKING, Any

from experiments.report.names import abbreviate
from experiments.report.protection import MARK
from experiments.report.storage import whole_file
from model.errors import InputError
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    Draw = Callable[[xr.Dataset], Figure]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
GREY = "#777777"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY)
# Each stands out from the others, and from a belief's yellows and reds.
SEARCHER_COLOURS = (BLUE, GREEN, "#22282F", SKY, "#7B3FE4", "#6B8E00", "#00C2C7", "#8C6D31", "#1A237E", GREY)

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as $x$ stays text
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "grid.color": "#E4E4E4",
}
_PHONE_INCHES = 4.4
_upright = ContextVar("upright", default=False)


@contextmanager
def upright() -> Iterator[None]:
    """Inside this, figures are as narrow as a phone, and panels stand one above another."""
    token = _upright.set(True)
    try:
        yield
    finally:
        _upright.reset(token)


def is_upright() -> bool:
    return _upright.get()


@contextmanager
def styled() -> Iterator[None]:
    """Draw inside this, as a `with` block or a decorator."""
    import matplotlib
    from cycler import cycler

    with matplotlib.rc_context({**_STYLE, "axes.prop_cycle": cycler(color=PALETTE)}):
        yield


def draws(maker: str, needs: str) -> Callable[[Draw], Draw]:
    """For a public function that draws, `styled`, the result of `maker` or its file, which `needs` these."""

    def decorate(draw: Draw) -> Draw:
        @wraps(draw)
        def checked(*given: Any, **named: Any) -> Figure:
            from model.io.datasets import require_result

            [source] = signature(draw).bind(*given, **named).args
            result = require_result(source, expected=f"the result of {maker}")
            if missing := [name for name in needs.split() if name not in result.variables]:
                raise InputError(f"expected the result of {maker}, but this lacks {', '.join(missing)}")
            with styled():
                return draw(result)

        return checked

    return decorate


def new_figure(width: float, height: float) -> Figure:
    """A figure, in inches, that needs no screen."""
    from matplotlib.figure import Figure

    from experiments.report.legible import LegibleLayout

    if is_upright():
        width = min(width, _PHONE_INCHES)
    figure = Figure(figsize=(width, height), dpi=130, layout=LegibleLayout())
    figure._repr_png_ = partial(as_png, figure)  # type: ignore[attr-defined]  # for a notebook without pyplot
    return figure


def side_by_side(count: int, width: float, height: float, **grid: Any) -> tuple[Figure, list[Axes]]:
    """A figure, in inches, with so many panels in a row. `grid` goes to matplotlib's `subplots`."""
    if is_upright():
        figure = new_figure(width, count * min(height, max(3, 0.75 * height)) + 0.4)
        return figure, list(figure.subplots(count, squeeze=False, sharey=grid.get("sharey", False)).flat)
    figure = new_figure(width, height)
    return figure, list(figure.subplots(1, count, squeeze=False, **grid).flat)


def as_png(figure: Figure, dpi: int = 100) -> bytes:
    with styled():
        figure.savefig(picture := io.BytesIO(), format="png", dpi=dpi)
    return picture.getvalue()


def save_figure(figure: Figure, path: FilePath) -> None:
    with styled(), whole_file(path) as draft:
        figure.savefig(draft, metadata={"Software" if draft.suffix.lower() == ".png" else "Creator": MARK})


def short_names(names: Iterable[object]) -> list[str]:
    """To label rows, columns or lines, and leave most of a figure's width to the data."""
    return abbreviate(list(map(str, names)), 17 if is_upright() else 32)


def shorten(text: str, longest: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"
