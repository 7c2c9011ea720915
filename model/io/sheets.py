"""The text of a table, from a text file or from a sheet of an Excel workbook."""

import csv
import io
import warnings
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from model.errors import InputError
from model.io.rows import Score, find_header
from model.io.text import MAX_MEGABYTES, FilePath, read_text


def read_sheet(path: FilePath, score: Score) -> str:
    """A workbook gives the sheet whose header scores best, a row a line, with tabs between cells."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} workbooks are not read; save it as .xlsx or as CSV")
    if suffix not in (".xlsx", ".xlsm"):
        return read_text(path)
    sheets = {name: text for name, text in _read_workbook(path).items() if text.strip()}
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
    from contextlib import closing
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
