"""A user's table with named columns, from a file or a DataFrame, that remembers where each row came from."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from os import PathLike
from sys import intern
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from model.core.nodes import NodeFinder
from model.errors import InputError, RowPlaces
from model.io.rows import as_probability, find_header, heading, is_blank, read_sheet, split_rows
from model.io.text import FilePath
from model.support.arrays import Floats, Integers

BLANK = -1

_SHAPEFILE_LETTERS = 10  # of a column's name. What is exported from a shapefile keeps the cut names.
_ESCAPED = re.compile(r"'+\s*[=+\-@]")  # how our CSV files keep a label from being a formula


@dataclass(frozen=True)
class Layout:
    """What a kind of table holds."""

    name: str  # as messages call one that is not a file
    columns: Mapping[str, Sequence[str]]  # each column's name, and the others that it goes by
    required: Sequence[str]
    optional: Sequence[str] = ()  # columns so often absent that only a close spelling suggests a slip
    units: Mapping[str, str] = field(default_factory=dict)  # what to add when asking for a column's own name
    remarks: str = ""  # a pattern of the headings that are plainly not for us; any other then gets a notice

    def match(self, header: Sequence[object]) -> list[str | None]:
        return [self._known.get(heading(str(cell))) for cell in header]

    @cached_property
    def _known(self) -> dict[str, str]:
        spellings = {other: name for name, others in self.columns.items() for other in (name, *others)}
        cut = {other[:_SHAPEFILE_LETTERS]: name for other, name in spellings.items()}
        return {heading(other): name for other, name in (cut | spellings).items()}

    def score(self, header: Sequence[object]) -> int:
        return len(set(self.match(header)) - {None})

    def find(self, place: str, header: Sequence[object], *, quietly: bool = False) -> dict[str, int]:
        """Where each column stands. Other columns are named in a notice, unless `quietly`."""
        names = self.match(header)
        found = {name: column for column, name in enumerate(names) if name}
        for name in found:
            if names.count(name) > 1:
                raise InputError(f"{place}: two columns mean {name}; expected one")
        absent = [name for name in self.columns if name not in found]
        usual = [] if quietly else [name for name in absent if name not in self.optional]
        others = [str(cell) for cell, name in zip(header, names, strict=True) if not name and str(cell)]
        for other in others:
            meant = get_close_matches(heading(other), usual, 1, 0.7)
            meant += [name for name in usual if other.lower().startswith(name)]
            meant += [name for name in absent if _misspells(other, name)]
            if meant:
                advice = f"if it is the {meant[0]} column, call it {meant[0]}{self.units.get(meant[0], '')}"
                raise InputError(f"{place}: unknown column {other!r}; {advice}")
        for name in self.required:
            if name in absent:
                expected = ",".join(name for name in self.columns if name not in self.optional)
                raise InputError(f"{place}: no {name} column; expected the header {expected}")
        if usual or (self.remarks and not quietly):
            self.note_ignored(place, others, found)
        return found

    def note_ignored(self, place: str, others: Sequence[str], found: Collection[str]) -> None:
        """Name the `others`, since one of them may be meant for a column that was not `found`."""
        absent = [name for name in self.columns if name not in found]
        others = [other for other in others if not re.fullmatch(self.remarks, heading(other))]
        if others and absent:
            names = f"{', '.join(map(repr, others)):.300}"
            ignored = f"column {names} is" if len(others) == 1 else f"columns {names} are"
            unused = f"pursuit would also read {', '.join(absent)}"
            warnings.warn(f"{place}: the {ignored} ignored; {unused}", stacklevel=2)


@dataclass(frozen=True)
class Table:
    columns: dict[str, NDArray[Any]]
    places: RowPlaces
    semicolons: bool = False  # whether they part its cells, as where the comma is decimal
    ordered: bool = True  # whether its rows stand in an order that the user chose

    def __len__(self) -> int:
        return len(self.places.numbers)

    def take(self, rows: Integers) -> Table:
        places = replace(self.places, numbers=np.asarray(self.places.numbers)[rows])
        return replace(
            self, columns={name: cells[rows] for name, cells in self.columns.items()}, places=places
        )

    def convert(self, name: str, meaning: Callable[[Any], Any], expected: str) -> NDArray[Any]:
        """The `meaning` of each cell of a column, which is None for a cell that is not as `expected`."""
        return self._convert(name, meaning, lambda cell: f"expected {expected} under {name}, not {cell!r}")

    def numbers(
        self, name: str, read: Callable[[Any], float | None], low: float, high: float, expected: str
    ) -> Floats:
        """A column of numbers: NaN for an empty cell, and throughout if there is no column."""
        if name not in self.columns:
            return self._no_numbers

        def number(cell: Any) -> float | None:
            if is_blank(cell):
                return math.nan
            value = read(cell)
            return value if value is not None and low <= value <= high and math.isfinite(value) else None

        return self.convert(name, number, expected)

    def texts(self, name: str) -> list[str]:
        """A column as text, with "" for an empty cell, and throughout if there is no column."""
        if name not in self.columns:
            return [""] * len(self)
        column = self.columns[name]
        texts = list(map(str, column))
        return [
            "" if missing or is_blank(text) else text
            for text, missing in zip(texts, pd.isna(column).tolist(), strict=True)
        ]

    def probabilities(self, name: str) -> Floats:
        return self.numbers(name, as_probability, 0, 1, "a probability from 0 to 1, such as 0.6 or 60%,")

    def absent(self, value: Any) -> NDArray[Any]:
        """A column of one value, which takes no memory."""
        return np.broadcast_to(value, len(self))

    @cached_property
    def _no_numbers(self) -> Floats:
        return self.absent(np.nan)

    def nodes(self, name: str, finder: NodeFinder) -> Integers:
        """A column of nodes as positions: BLANK for an empty cell, and throughout if there is no column."""
        if name not in self.columns:
            return np.full(len(self), BLANK)

        def position(cell: Any) -> int | None:
            if self.places.unit == "line" and _ESCAPED.match(cell):
                cell = cell[1:]
            found = finder.find(cell)
            return BLANK if found is None and is_blank(cell) else found

        role = "the node" if name == "node" else f"the {name} node"
        return self._convert(name, position, lambda cell: finder.unknown(cell, role))

    def _convert(
        self, name: str, meaning: Callable[[Any], Any], problem: Callable[[Any], str]
    ) -> NDArray[Any]:
        """Each distinct value is looked at once."""
        codes, values = pd.factorize(self.columns[name])
        cells = [*values.tolist(), ""]  # pandas gives a missing value the code −1
        meanings = list(map(meaning, cells if codes.min() < 0 else cells[:-1]))
        if None in meanings:
            row = int(np.argmax(np.array([found is None for found in meanings])[codes]))
            raise self.places.error(row, problem(cells[codes[row]]))
        return np.array(meanings)[codes]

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
        source = source.to_dataframe() if hasattr(source, "data_vars") else source
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{layout.name} must be a DataFrame, a dict of columns or a file's name: {error}"
        ) from None
    if any(layout.match(frame.index.names)) and set(frame.index.names).isdisjoint(frame.columns):
        frame = frame.reset_index()
    header = frame.columns.tolist()
    found = layout.find(layout.name, header)
    columns = {name: frame[header[column]].to_numpy() for name, column in found.items()}
    index = frame.index
    if columns and pd.isna(next(iter(columns.values()))).any():  # pandas reads empty rows as NaN
        filled = ~np.all([pd.isna(column) for column in columns.values()], axis=0)
        columns = {name: column[filled] for name, column in columns.items()}
        index = index[filled]
    return Table(columns, RowPlaces(layout.name, "row", index))


def parse_table(path: FilePath, lines: list[str], layout: Layout) -> Table:
    top, separator, header, score = find_header(lines, layout.score)
    if not score:
        raise _no_header(path, lines, layout)
    found = layout.find(f"{path}, line {top}", header)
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
    return _with_rows(Table(columns, RowPlaces(str(path), "line", np.array(numbers)), separator == ";"))


def _no_header(path: FilePath, lines: list[str], layout: Layout) -> InputError:
    """Most often it is another file than was meant, so the message shows how it begins."""
    first = next(filter(str.strip, lines), "").strip()
    found = f"begins with {first[:60]!r}" if first else "is empty"
    columns = ", ".join(list(layout.columns)[:5])
    return InputError(f"{path}: {found}; expected {layout.name}: a table with columns such as {columns}")


def _is_comment(cells: list[str]) -> bool:
    """#3 with other cells beside it is a name."""
    return len(cells) == 1 or not cells[0][1:2].isalnum()


@lru_cache(4096)
def _misspells(cell: str, name: str) -> bool:
    """rnage, ranges and range (km) do. Ranger is another word."""
    if re.fullmatch(rf"{name}(?!s$)[a-z]+", cell.lower()):
        return False
    return bool(get_close_matches(heading(re.split(r"[(\[]", cell)[0]), [heading(name)], 1, 0.8))
