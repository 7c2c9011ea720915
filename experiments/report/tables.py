"""A table of text, as a command prints it and a page shows it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from model.support.display import fill_in


class ReportTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int  # the others hold numbers
    title: str = ""

    @classmethod
    def of(
        cls,
        records: Iterable[Mapping[Any, Any]],
        columns: Mapping[str, str],
        text_columns: int = 1,
        title: str = "",
    ) -> ReportTable:
        """`columns` maps each heading to a format string over a record's keys."""
        rows = [[fill_in(cell, record) for cell in columns.values()] for record in records]
        return cls(list(columns), rows, text_columns, title)
