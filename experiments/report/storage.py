"""Files that we write: whole or not at all, with a checksum, versioned, and with users' text kept as text."""

from __future__ import annotations

import csv
import glob
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.report.protection import MARK, add_checksum, check_replaceable
from model.errors import InputError
from model.io.datasets import STORED_SLASH, with_names_respelt
from model.io.text import FilePath, as_path
from model.support.formats import FORMAT_VERSION

if TYPE_CHECKING:
    import xarray as xr


def check_writable(path: FilePath, *suffixes: str) -> Path:
    """Make sure, before any long work, that this file can and may be written. It creates the folder."""
    path = as_path(path)
    if suffixes and path.suffix.lower() not in suffixes:
        endings = " or ".join(filter(None, (", ".join(suffixes[:-1]), suffixes[-1])))
        raise InputError(f"{path}: expected a file name ending in {endings}")
    try:
        if path.is_file():
            check_replaceable(path)
        elif path.exists():
            raise InputError(f"{path}: is a {'folder' if path.is_dir() else 'device'}; expected a file name")
        path.parent.mkdir(parents=True, exist_ok=True)
        with _draft(path.resolve()) as trial:  # on Windows, `tempfile` would retry for hours if refused
            trial.touch()
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{path.parent}: cannot write there: {reason}") from None
    return path


@contextmanager
def whole_file(path: FilePath) -> Iterator[Path]:
    """A temporary path that gets its checksum and becomes `path`, if the block succeeds."""
    target = check_writable(path).resolve()
    try:
        with _draft(target) as draft:
            yield draft
            add_checksum(draft)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and target.exists():  # it took our draft for a stray one
            raise InputError(f"{path}: another process has just written it; give each its own name") from None
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    for stray in target.parent.glob(f".writing-????????-{glob.escape(target.name)}"):
        stray.unlink(missing_ok=True)  # a killed process left it


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".writing-{os.urandom(4).hex()}-{target.name}")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def save_text(text: str, path: FilePath) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(text.encode())


def save_json(document: Mapping[str, Any], path: FilePath, *, indent: int | None = None) -> None:
    """For GeoJSON too, which allows members of one's own."""
    save_text(json.dumps({**document, "generator": MARK}, indent=indent) + "\n", path)


def stamp(kind: str, **parameters: Any) -> dict[str, Any]:
    """A dataset's attributes: what it is, its format version, and the parameters that repeat it.

    netCDF has neither booleans nor None, so the first become 0 or 1 and the second are left out.
    """
    kept = {key: value for key, value in parameters.items() if value is not None}
    plain = {key: int(value) if isinstance(value, bool) else value for key, value in kept.items()}
    return {"kind": kind, "format_version": FORMAT_VERSION, **plain}


def save_dataset(dataset: xr.Dataset, path: FilePath) -> None:
    """Write compressed netCDF. Labels that it cannot hold, such as tuples, are written as text."""
    import numpy as np

    dataset = with_names_respelt(dataset, "/", STORED_SLASH).copy()
    for name, variable in list(dataset.variables.items()):
        if variable.dtype.kind == "O":
            text = np.array([str(label) for label in variable.values.ravel()], object)
            dataset[name] = (variable.dims, text.reshape(variable.shape), variable.attrs)
    large = [
        name for name, data in dataset.data_vars.items() if data.size > 1000 and data.dtype.kind in "biuf"
    ]
    encoding = {name: {"zlib": True, "complevel": 1, "shuffle": True} for name in large}
    content = io.BytesIO()  # HDF5 crashes the process when a write of its own fails, as on a full disk
    dataset.to_netcdf(content, engine="h5netcdf", encoding=encoding)  # type: ignore[call-overload]
    with whole_file(path) as draft:
        draft.write_bytes(content.getbuffer())


def with_plain_attributes(dataset: xr.Dataset) -> xr.Dataset:
    """netCDF gives Python's numbers and lists back as NumPy's."""
    import numpy as np

    stored = [key for key, value in dataset.attrs.items() if isinstance(value, np.generic | np.ndarray)]
    return dataset.assign_attrs({key: dataset.attrs[key].tolist() for key in stored})


def save_csv(header: Sequence[str], rows: Iterable[Sequence[object]], path: FilePath) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([_inert(cell) for cell in row] for row in (header, *rows))
    text = table.getvalue()
    save_text(text if text.isascii() else "\ufeff" + text, path)  # Excel needs the BOM to read UTF-8


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. A plain number is none.

    Such text with apostrophes of its own gets one more, so that a reader can take exactly one away.
    """
    text = "" if cell is None else str(cell)
    formula = re.match(r"'*(\s*[=+\-@]|[\t\r])", text) and not re.fullmatch(r"-[\d.]+(e[+-]?\d+)?", text)
    return f"'{text}" if formula else cell
