"""What `show` needs to know about a kind of stored file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import xarray as xr

from experiments.replay.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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


class Kind(NamedTuple):
    """A kind has a scene, if it has a time axis, and otherwise tables."""

    variables: str  # those that it must hold, with spaces between
    title: Callable[[xr.Dataset], str]
    figure: Callable[[xr.Dataset], Figure]
    scene: Callable[[xr.Dataset], Scene] | None = None
    tables: Callable[[xr.Dataset], Sequence[ReportTable]] = lambda _: ()


def records(dataset: xr.Dataset) -> list[dict[Any, Any]]:
    """A record for each combination of the dataset's coordinates."""
    return dataset.to_dataframe().reset_index().to_dict("records")


def from_attributes(template: str) -> Callable[[xr.Dataset], str]:
    return lambda dataset: template.format_map(dataset.attrs)
