"""Any stored file as a figure, a GIF or a page that plays it."""

from os import PathLike
from typing import Any

import xarray as xr

from experiments.capture import report as capture
from experiments.chase import report as chase
from experiments.evacuation import report as evacuation
from experiments.report.protection import writes_files
from experiments.report.results import Kind
from experiments.report.showing import Replay, Span, View
from experiments.search import report as search
from experiments.tracking import report as tracking
from model.errors import InputError
from model.io.datasets import load_dataset
from model.io.text import FilePath

__all__ = ["Replay", "show"]

KINDS = chase.KINDS | capture.KINDS | evacuation.KINDS | search.KINDS | tracking.KINDS


@writes_files
def show(
    source: Any,
    out: FilePath | None = None,
    *,
    layer: str | None = None,
    phase: str | None = None,
    truth: bool = True,
    hide_truth: bool = False,
    span: Span = (None, None),
    overwrite: bool = False,
) -> Replay:
    """Show a stored file, or what any experiment returned. A notebook displays the result as a page.

    source: the file's name, or the result.
    out: a file to write: .html, .gif, .png, .svg or .pdf. One that is not ours needs `overwrite`.
    layer, phase: what a GIF shows, and what a page opens with.
    truth: if false, a page or GIF holds nothing that was hidden, and shows nothing before its time.
    hide_truth: a page opens with the truth off, and has a switch to reveal it.
    span: the first and last round, move, step or time of day to keep, as in (10, None) or "15:00-15:20".
    """
    name = str(source) if isinstance(source, str | PathLike) else "the dataset"
    dataset = _as_dataset(source)
    replay = Replay(dataset, _recognise(dataset, name), name, View(layer, phase, truth, span, hide_truth))
    if out is not None:
        replay.save(out)
    return replay


def _as_dataset(source: Any) -> xr.Dataset:
    if isinstance(source, str | PathLike):
        source = load_dataset(source)
    elif hasattr(source, "to_dataset") and not isinstance(source, xr.DataArray):
        source = source.to_dataset()
    if not isinstance(source, xr.Dataset):
        raise InputError(f"expected a .nc file or a Dataset that pursuit made, not a {type(source).__name__}")
    return source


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
