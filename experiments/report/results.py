"""A kind of result, described once, and the tables and files that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from experiments.report.figures import save_figure
from experiments.report.storage import save_csv, save_dataset
from experiments.report.tables import ReportTable
from model.io.text import FilePath

Records = list[dict[Any, Any]]

if TYPE_CHECKING:
    import xarray as xr

    from experiments.report.player.scene import Scene

    Draw = Callable[[xr.Dataset], Any]
    Tabulate = Callable[[xr.Dataset], Records]
    Write = Callable[[xr.Dataset, FilePath], None]


Summary = Sequence[ReportTable | str]  # tables, and paragraphs between them


class Kind(NamedTuple):
    """How one kind of stored dataset is shown. Each world's `report.KINDS` names its own.

    The command prints the summary. The page holds the summary too, under the scene if there is one, and
    otherwise under the figure.
    """

    variables: str  # those that it must hold, with spaces between
    title: Callable[[xr.Dataset], str]
    figure: Draw
    summary: Callable[[xr.Dataset], Summary] = lambda _: ()
    scene: Callable[[xr.Dataset], Scene] | None = None  # if it has a time axis to play


def from_attributes(template: str) -> Callable[[xr.Dataset], str]:
    return lambda dataset: template.format_map(dataset.attrs)


def records(dataset: xr.Dataset) -> Records:
    """Plain values for each combination of the dimensions. An interval stays one value, [low, high]."""
    dims = [dim for dim in next(iter(dataset.values())).dims if dim != "bound"]
    arrays = (data.variable.transpose(*dims, ...).values for data in dataset.values())
    columns = [array.reshape(-1, *array.shape[len(dims) :]).tolist() for array in arrays]
    places = product(*(dataset[dim].values.tolist() for dim in dims))
    keys = [*dims, *dataset]
    return [dict(zip(keys, (*at, *row), strict=True)) for at, *row in zip(places, *columns, strict=True)]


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
