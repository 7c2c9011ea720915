"""Reading a user's file, within a limit on its size."""

import io
import json
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from model.errors import InputError

FilePath = str | PathLike[str]

MAX_MEGABYTES = 256

# What users may well give and no reader takes, with the way out.
_NOT_READ = {
    (".kml", ".kmz"): "KML is not read; save it as GeoJSON, or tracks as GPX",
    (".tcx", ".fit", ".nmea"): "this format of tracks is not read; save it as GPX",
    (".xls", ".xlsb", ".ods", ".numbers"): "such workbooks are not read; save it as .xlsx or as CSV",
    (".parquet", ".feather", ".docx", ".pdf"): "this format is not read; save its table as CSV",
    (".dbf", ".shx", ".prj", ".cpg"): "is one part of a shapefile; give the .shp beside it",
    (".nc",): "holds a stored result, where a table or another text file was expected",
    (".zip", ".gz", ".bz2", ".xz", ".7z"): "is compressed; unpack it, and give the file inside",
}


def as_path(name: Any) -> Path:
    """Every name of a file that a user gives comes through here. No shell expands the ~ in --out=~/a.nc."""
    if not isinstance(name, str | PathLike) or name == "" or "\0" in str(name):
        shown = repr(name) if isinstance(name, str | int | None) else f"a {type(name).__name__}"
        raise InputError(f"expected the name of a file, not {shown}")
    return Path(expanduser(name))


def read_bytes(path: FilePath, *, max_megabytes: int = MAX_MEGABYTES) -> bytes:
    file = as_path(path)
    for suffixes, problem in _NOT_READ.items():
        if file.suffix.lower() in suffixes:
            raise InputError(f"{path}: {problem}")
    try:
        if file.stat().st_size > max_megabytes << 20:
            raise InputError(f"{path}: larger than the limit of {max_megabytes} MiB")
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_text(path: FilePath, *, max_megabytes: int = MAX_MEGABYTES) -> str:
    """The file's UTF-8 text, without a byte-order mark and with every line ending as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, max_megabytes=max_megabytes)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError.at(path, line, "expected UTF-8 text; save the file as UTF-8") from None


def parse_json(path: FilePath, text: str, **hooks: Any) -> Any:
    try:
        return json.loads(text, **hooks)
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"not valid JSON: {error.msg}", column=error.colno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
