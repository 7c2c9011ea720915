"""Rows of cells and the numbers in them, as people type them and spreadsheets save them."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from model.errors import InputError
from model.io.text import MAX_MEGABYTES, FilePath, as_path, read_text
from model.support.arrays import Floats
from model.support.numbers import as_number

# In order of trust: a file with semicolons may also hold decimal commas.
SEPARATORS = ("\t", ";", ",", "|", " ")

# The other ways in which people write these.
SPELLINGS = {False: ["no", "n", "false", "f", "0"], True: ["yes", "y", "true", "t", "1"]}
AXES = {
    "x": ["easting", "x_coord"],
    "y": ["northing", "y_coord"],
    "lon": ["longitude", "lng", "long"],
    "lat": ["latitude"],
}

_NOTHING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"})

_TOP = 50  # lines in which the header may stand
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")

Row = tuple[int, list[str]]  # the line's number, and its cells
Score = Callable[[list[str]], int]  # how many of the expected headings these cells hold


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    score: int


def read_sheet(path: FilePath, score: Score) -> str:
    """A workbook gives the sheet whose header scores best, a row a line, with tabs between cells."""
    if as_path(path).suffix.lower() not in (".xlsx", ".xlsm"):
        return read_text(path)
    sheets = {name: text for name, text in _read_workbook(as_path(path)).items() if text.strip()}
    if len(sheets) < 2:
        return "".join(sheets.values())
    scores = {name: find_header(text.split("\n"), score).score for name, text in sheets.items()}
    best, second, *_ = sorted(scores, key=lambda name: -scores[name])
    if scores[best] == scores[second]:
        raise InputError(f"{path}: the sheet {best!r} or {second!r} could be meant; save one of them alone")
    others = ", ".join(repr(name) for name in sheets if name != best)
    warnings.warn(f"{path}: the sheet {best!r} is read, and not {others}", stacklevel=2)
    return sheets[best]


def _read_workbook(path: FilePath) -> dict[str, str]:
    from zipfile import ZipFile

    from openpyxl import load_workbook

    sheets = {}
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MEGABYTES << 20:
                raise ValueError(f"unpacked, it is larger than the limit of {MAX_MEGABYTES} MiB")
        with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some programs declare fewer rows than they write
                text = io.StringIO()
                csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
                    map(_shown, row) for row in sheet.rows
                )
                sheets[sheet.title] = text.getvalue()
    except Exception as error:  # a damaged workbook raises many kinds
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as an Excel workbook: {reason}") from None
    return sheets


def _shown(cell: Any) -> str:
    """A cell's text. Times of day are stored as numbers, whose format says what they mean."""
    value = cell.value
    if isinstance(value, int) and cell.number_format.replace("\\", "").replace('"', "") in ("0000", "00:00"):
        return f"{value:04}"
    if isinstance(value, datetime) and "h" in cell.number_format.lower() and value < datetime(1900, 2, 1):
        value -= datetime(1899, 12, 31)  # a time past midnight is a number above 1, and so a date in 1900
    if isinstance(value, timedelta):
        clock = (datetime.min + timedelta(seconds=value.seconds)).time()
        return f"day {value.days + 1} {clock}" if value.days else str(clock)
    return "" if value is None else " ".join(str(value).splitlines())


def find_header(lines: list[str], score: Score, separators: Sequence[str] = SEPARATORS) -> Header:
    """The first line and separator with the best score, which is 0 if there is no header."""
    best = Header(1, ",", [""], 0)
    for number, line in enumerate(lines[:_TOP], 1):
        for separator in separators:
            cells = split_line(line, separator)
            if cells and (count := score(cells)) > best.score:
                best = Header(number, separator, cells, count)
    return best


def split_line(line: str, separator: str) -> list[str]:
    """The cells of a line that may be a title or a comment, and so need not be valid CSV."""
    with suppress(InputError):
        for _, cells in split_rows("", [line], separator):
            return cells
    return []


def split_rows(path: FilePath, lines: list[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Each row that holds anything, without the padding around its cells or the empty cells at its end."""
    rows: Iterator[Row]
    text = "".join(lines)
    if '"' in text:
        rows = _quoted_rows(path, lines, separator, first_line)
    else:
        rows = enumerate(map(str.split, lines, repeat(None if separator == " " else separator)), first_line)
    padded = not text.isascii() or any(space in text for space in {" ", "\t", '"'} - {separator})
    for line, cells in rows:
        if padded:
            cells = list(map(str.strip, cells))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _quoted_rows(path: FilePath, lines: list[str], separator: str, first_line: int) -> Iterator[Row]:
    if separator == " ":
        lines = [line.replace("\t", " ").replace("\xa0", " ") for line in lines]
    # Only a quotation that is never closed runs on into the empty line added here.
    reader = csv.reader((f"{line}\n" for line in [*lines, ""]), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if cells and reader.line_num > len(lines):
                raise csv.Error
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError.at(path, line, "a cell never ends; is a quotation mark left open?") from None


def is_blank(cell: object) -> bool:
    """Empty, or one of the usual ways to write that."""
    return str(cell).strip().lower() in _NOTHING


@lru_cache(1024)
def heading(cell: str) -> str:
    """A column's name, whatever its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def as_probability(cell: object) -> float | None:
    """0.25, 0,25, 1/4 or 25%, as a number; None from anything else."""
    text = str(cell).replace(",", ".")
    above, slash, below = text.removesuffix("%").partition("/")
    try:
        return float(above) / (float(below) if slash else 1) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        return None


def as_planar(cell: object) -> float | None:
    """As `as_number`, but None from 1,250."""
    return None if may_be_thousands(cell, ",") else as_number(cell)


def as_numbers(cells: Sequence[Any]) -> Floats:
    """A column of numbers, with NaN for a cell that holds none."""
    with suppress(ValueError, TypeError):
        return np.fromiter(cells, float, len(cells))
    return np.array(list(map(as_number, cells)), float)


def may_be_thousands(cell: object, marks: str) -> bool:
    """1,250 is a thousand times more in one country than in another, and so is 1.250."""
    return isinstance(cell, str) and cell[-4:-3] in marks and _THOUSANDS.fullmatch(cell) is not None


def as_measures(cells: Sequence[Any], *, semicolons: bool = False) -> Floats:
    """As `as_numbers`, but 1,250 is NaN unless another cell shows that the comma is decimal.

    The same holds for 1.250 beside a comma, or in a table whose `semicolons` suggest decimal commas.
    """
    numbers = as_numbers(cells)
    texts = [cell for cell in cells if isinstance(cell, str)]
    if semicolons or "," in "".join(texts):
        shown = {text.rstrip("0123456789")[-1:] for text in texts if not may_be_thousands(text, ".,")}
        doubtful = "".join({".", ","} - shown)
        numbers[[may_be_thousands(cell, doubtful) for cell in cells]] = np.nan
    return numbers


def has_log_header(text: str) -> bool:
    """Whether a line near the top names a log's columns: when, and what was found."""

    def score(cells: list[str]) -> int:
        names = set(map(heading, cells))
        return bool(names & {"round", "time"} and names & {"found", "survey"})

    return bool(find_header(text.split("\n", _TOP), score).score)
