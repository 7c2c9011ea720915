"""Rows of cells, as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator

from model.errors import InputError
from model.io.text import FilePath

# In order of trust: a file with semicolons may also hold decimal commas.
SEPARATORS = ("\t", ";", ",", "|", " ")

_NOTHING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"})

Row = tuple[int, list[str]]  # the line's number, and its cells


def split_rows(path: FilePath, lines: list[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Each row that holds anything, without the padding around its cells or the empty cells at its end."""
    if separator == " ":
        lines = [line.replace("\t", " ").replace("\xa0", " ") for line in lines]
    # Only a quotation that is never closed runs on into the empty line added here.
    reader = csv.reader((f"{line}\n" for line in [*lines, ""]), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for raw in reader:
            if raw and reader.line_num > len(lines):
                raise csv.Error
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError.at(path, line, "a cell never ends; is a quotation mark left open?") from None


def is_blank(cell: object) -> bool:
    """Empty, or one of the usual ways to write that."""
    return str(cell).strip().lower() in _NOTHING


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
