"""A user's table with named columns, from a file or a DataFrame, that remembers where each row came from."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from os import PathLike
from sys import intern
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from model.arrays import Integers
from model.errors import InputError
from model.io.rows import find_header, heading, is_blank, split_rows
from model.io.sheets import read_sheet
from model.io.text import FilePath
from model.nodes import NodeFinder

BLANK = -1


@dataclass(frozen=True)
class Layout:
    """What a kind of table holds."""

    name: str  # as messages call one that is not a file
    columns: Mapping[str, Sequence[str]]  # each column's name, and the others that it goes by
    required: Sequence[str]
    optional: Sequence[str] = ()  # columns so often absent that only a close spelling suggests a slip
    units: Mapping[str, str] = field(default_factory=dict)  # what to add when asking for a column's own name

    def match(self, header: Sequence[object]) -> list[str | None]:
        return [self._known.get(heading(str(cell))) for cell in header]

    @cached_property
    def _known(self) -> dict[str, str]:
        return {heading(other): name for name, others in self.columns.items() for other in (name, *others)}

    def score(self, header: Sequence[object]) -> int:
        return len(set(self.match(header)) - {None})


@dataclass(frozen=True)
class Places:
    """Where a table's rows stand, for messages."""

    source: str
    unit: str  # "line" in a file, "row" in a DataFrame
    numbers: Any  # each row's line, or its label in the index

    def of(self, row: int) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.of(row)}: {problem}")


@dataclass(frozen=True)
class Table:
    columns: dict[str, NDArray[Any]]
    places: Places
    semicolons: bool = False  # whether they part its cells, as where the comma is decimal

    def __len__(self) -> int:
        return len(self.places.numbers)

    def convert(
        self, name: str, meaning: Callable[[Any], Any], problem: Callable[[Any], str]
    ) -> NDArray[Any]:
        """The `meaning` of each cell, which is None for a bad one. Each distinct value is looked at once."""
        codes, values = pd.factorize(self.columns[name])
        cells = [*values.tolist(), ""]  # pandas gives a missing value the code −1
        meanings = list(map(meaning, cells if codes.min() < 0 else cells[:-1]))
        if None in meanings:
            row = int(np.argmax(np.array([found is None for found in meanings])[codes]))
            raise self.places.error(row, problem(cells[codes[row]]))
        return np.array(meanings)[codes]

    def nodes(self, name: str, finder: NodeFinder) -> Integers:
        """A column of nodes as positions: BLANK for an empty cell, and throughout if there is no column."""
        if name not in self.columns:
            return np.full(len(self), BLANK)

        def position(cell: Any) -> int | None:
            found = finder.find(cell)
            return BLANK if found is None and is_blank(cell) else found

        return self.convert(
            name,
            position,
            lambda cell: finder.unknown(cell, "the node" if name == "node" else f"the {name} node"),
        )

    def refuse(self, bad: NDArray[np.bool_], problem: str) -> None:
        if bad.any():
            raise self.places.error(int(bad.argmax()), problem)


def as_table(source: Any, layout: Layout) -> Table:
    """From the path of a CSV file or a workbook, a DataFrame, or what makes one, like a dict of columns."""
    if isinstance(source, str | PathLike):
        return parse_table(source, read_sheet(source, layout.score).split("\n"), layout)
    return _with_rows(_from_frame(source, layout))


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise InputError(f"{table.places.source}: has no rows under its header")
    return table


def _from_frame(source: Any, layout: Layout) -> Table:
    try:
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
    except (ValueError, TypeError) as error:
        raise InputError(f"{layout.name} must be a DataFrame or the path of a CSV file: {error}") from None
    if any(layout.match(frame.index.names)) and set(frame.index.names).isdisjoint(frame.columns):
        frame = frame.reset_index()
    found = _find_columns(layout.name, list(frame.columns), layout)
    columns = {name: frame[frame.columns[column]].to_numpy() for name, column in found.items()}
    index = frame.index
    if columns and pd.isna(next(iter(columns.values()))).any():  # pandas reads empty rows as NaN
        filled = ~np.all([pd.isna(column) for column in columns.values()], axis=0)
        columns, index = {name: column[filled] for name, column in columns.items()}, index[filled]
    return Table(columns, Places(layout.name, "row", index))


def parse_table(path: FilePath, lines: list[str], layout: Layout) -> Table:
    top, separator, header, _ = find_header(lines, layout.score)
    found = _find_columns(f"{path}, line {top}", header, layout)
    width = len(header)
    numbers: list[int] = []
    flat: list[str] = []
    for line, cells in split_rows(path, lines[top:], separator, top + 1):
        if cells == header or (cells[0][:1] == "#" and len(cells) < width and _is_comment(cells)):
            continue
        if len(cells) > width:
            raise InputError.at(path, line, f"has {len(cells)} cells; expected at most the header's {width}")
        numbers.append(line)
        flat += map(intern, cells)  # most cells repeat
        flat += [""] * (width - len(cells))
    columns = {name: np.array(flat[column::width], object) for name, column in found.items()}
    return _with_rows(Table(columns, Places(str(path), "line", np.array(numbers)), separator == ";"))


def _is_comment(cells: list[str]) -> bool:
    """#3 with other cells beside it is a name."""
    return len(cells) == 1 or not cells[0][1:2].isalnum()


def _find_columns(place: str, header: Sequence[object], layout: Layout) -> dict[str, int]:
    names = layout.match(header)
    found = {name: column for column, name in enumerate(names) if name}
    absent = [name for name in layout.columns if name not in found]
    others = [str(cell) for cell, name in zip(header, names, strict=True) if not name and str(cell)]
    for name in found:
        if names.count(name) > 1:
            raise InputError(f"{place}: two columns mean {name}; expected one")
    usual = [name for name in absent if name not in layout.optional]
    rare = [name for name in absent if name in layout.optional]
    for other in others:
        for name in [
            *get_close_matches(heading(other), usual, 1, 0.7),
            *filter(other.lower().startswith, usual),
            *(name for name in rare if _misspells(other, name)),
        ]:
            advice = f"call it {name}{layout.units.get(name, '')}"
            raise InputError(f"{place}: unknown column {other!r}; if it is the {name} column, {advice}")
    for name in layout.required:
        if name in absent:
            expected = ",".join(name for name in layout.columns if name not in layout.optional)
            raise InputError(f"{place}: no {name} column; expected the header {expected}")
    if others and usual:
        ignored = f"column {others[0]!r} is" if len(others) == 1 else f"columns {str(others)[1:-1]:.300} are"
        unused = f"pursuit would also read {', '.join(absent)}"
        warnings.warn(f"{place}: the {ignored} ignored; {unused}", stacklevel=2)
    return found


def _misspells(cell: str, name: str) -> bool:
    """rnage, ranges and range (km) do. Ranger is another word."""
    if re.fullmatch(rf"{name}(?!s$)[a-z]+", cell.lower()):
        return False
    return bool(get_close_matches(heading(re.split(r"[(\[]", cell)[0]), [heading(name)], 1, 0.8))
