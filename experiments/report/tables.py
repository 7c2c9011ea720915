"""Results as records, and records as a table, which a command prints and a page shows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import xarray as xr

Records = list[dict[Any, Any]]


class ReportTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int  # the others hold numbers

    @classmethod
    def of(
        cls, records: Iterable[Mapping[Any, Any]], columns: Mapping[str, str], text_columns: int = 1
    ) -> ReportTable:
        """`columns` maps each heading to a format string over a record's keys."""
        rows = [[cell.format_map(record) for cell in columns.values()] for record in records]
        return cls(list(columns), rows, text_columns)


def records(dataset: xr.Dataset) -> Records:
    """Plain values for each combination of the dimensions. An interval stays one value, [low, high]."""
    dims = [dim for dim in next(iter(dataset.values())).dims if dim != "bound"]
    arrays = (data.variable.transpose(*dims, ...).values for data in dataset.values())
    columns = [array.reshape(-1, *array.shape[len(dims) :]).tolist() for array in arrays]
    places = product(*(dataset[dim].values.tolist() for dim in dims))
    keys = [*dims, *dataset]
    return [dict(zip(keys, (*at, *row), strict=True)) for at, *row in zip(places, *columns, strict=True)]
