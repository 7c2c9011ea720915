"""The files that hold a result: its dataset, its picture and its tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from experiments.report.figures import save_figure
from experiments.report.storage import check_writable, save_csv, save_dataset
from experiments.report.tables import Records
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr

    Draw = Callable[[xr.Dataset], Any]
    Tabulate = Callable[[xr.Dataset], Records]
    Write = Callable[[xr.Dataset, FilePath], None]


@dataclass(frozen=True)
class Outputs:
    """The files that a call is asked for. Made before the work, so that a bad name costs none."""

    dataset: FilePath | None = None
    picture: FilePath | None = None
    draw: Draw | None = None

    def __post_init__(self) -> None:
        if self.dataset is not None:
            check_writable(self.dataset, ".nc")
        if self.picture is not None:
            check_writable(self.picture, ".png", ".svg", ".pdf")

    def save(self, result: xr.Dataset) -> xr.Dataset:
        if self.dataset:
            save_dataset(result, self.dataset)
        if self.picture and self.draw:
            save_figure(self.draw(result), self.picture)
        return result


def folder_files(picture: str, draw: Draw, **tables: Tabulate) -> dict[str, Write]:
    """What a study writes in its folder, by file name. Each table is a CSV file."""
    return {
        "results.nc": save_dataset,
        **{f"{name}.csv": partial(_save_table, tabulate) for name, tabulate in tables.items()},
        picture: lambda results, path: save_figure(draw(results), path),
    }


def _save_table(tabulate: Tabulate, results: xr.Dataset, path: FilePath) -> None:
    rows = tabulate(results)
    save_csv(list(rows[0]), (list(row.values()) for row in rows), path)
