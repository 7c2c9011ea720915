"""The files that one call writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from experiments.report.figures import save_figure
from experiments.report.storage import check_writable, save_dataset
from model.io.datasets import names_dataset
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

    from experiments.report.results import Draw, Kind

PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Outputs:
    """The files that a call is asked for. Made before the work, so that a bad name costs none."""

    dataset: FilePath | None = None
    picture: FilePath | None = None
    draw: Draw | None = None
    kind: Kind | None = None  # with it, `dataset` may name a page, a GIF or a figure instead

    def __post_init__(self) -> None:
        if self.dataset is not None:
            shown = (".html", *[".gif"] * bool(self.kind.scene), *PICTURES) if self.kind else ()
            check_writable(self.dataset, ".nc", *shown)
        if self.picture is not None:
            check_writable(self.picture, *PICTURES)

    def save(self, result: xr.Dataset) -> xr.Dataset:
        if self.dataset and self.kind and not names_dataset(self.dataset):
            from experiments.report.showing import Replay

            Replay(result, self.kind).save(self.dataset)
        elif self.dataset:
            save_dataset(result, self.dataset)
        if self.picture and self.draw:
            save_figure(self.draw(result), self.picture)
        return result
