"""Files that we write: whole or not at all, versioned, and with users' text kept as text."""

from __future__ import annotations

import csv
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from model.errors import InputError
from model.formats import FORMAT_VERSION
from model.io.text import FilePath

if TYPE_CHECKING:
    import xarray as xr


def check_writable(path: FilePath, *suffixes: str) -> Path:
    """Make sure, before any long work, that this file can be written. It creates the file's folder."""
    path = Path(path)
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: expected a file name ending in {' or '.join(suffixes)}")
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder; expected a file name")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{path.parent}: cannot write there: {reason}") from None
    return path


@contextmanager
def whole_file(path: FilePath) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds."""
    path = check_writable(path)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder, path.name)
            yield draft
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None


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
    from xarray.backends import H5NetCDFStore
    from xarray.backends.locks import HDF5_LOCK

    dataset = dataset.copy()
    for name, variable in list(dataset.variables.items()):
        if variable.dtype.kind == "O":
            text = np.array([str(label) for label in variable.values.ravel()], object)
            dataset[name] = (variable.dims, text.reshape(variable.shape), variable.attrs)
    large = [
        name for name, data in dataset.data_vars.items() if data.size > 1000 and data.dtype.kind in "biuf"
    ]
    with whole_file(path) as draft:
        encoding = {name: {"zlib": True, "complevel": 1, "shuffle": True} for name in large}
        # `to_netcdf` would do the same, after importing all of Dask to ask which lock to use.
        with H5NetCDFStore.open(draft, mode="w", lock=HDF5_LOCK) as store:
            dataset.dump_to_store(store, encoding=encoding)


def load_dataset(path: FilePath) -> xr.Dataset:
    """Read a file that `save_dataset` wrote, or one of our datasets that a user saved with `to_netcdf`."""
    import h5py
    import xarray as xr

    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    try:
        if is_netcdf4 := h5py.is_hdf5(path):
            with h5py.File(path) as file:  # h5netcdf prints a traceback of its own when the root is damaged
                list(file.attrs)
        dataset = xr.load_dataset(path, engine="h5netcdf" if is_netcdf4 else "scipy")
    except TypeError:  # scipy's verdict on a file that is not netCDF 3 either
        raise InputError(f"{path}: expected a netCDF file written by pursuit") from None
    except (OSError, LookupError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: is damaged, or cannot be read: {error!s:.200}") from None
    if not {"kind", "format_version"} <= dataset.attrs.keys():
        raise InputError(f"{path}: not written by pursuit: it lacks the attributes kind and format_version")
    if dataset.attrs["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {dataset.attrs['format_version']}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade pursuit"
        )
    return dataset


def with_plain_attributes(dataset: xr.Dataset) -> xr.Dataset:
    """netCDF gives Python's numbers back as NumPy's."""
    import numpy as np

    return dataset.assign_attrs(
        {key: value.item() for key, value in dataset.attrs.items() if isinstance(value, np.generic)}
    )


def save_csv(header: Sequence[str], rows: Iterable[Sequence[object]], path: FilePath) -> None:
    with whole_file(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_inert(cell) for cell in row] for row in (header, *rows))


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
