"""A dataset that pursuit stored, from its netCDF file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from model.errors import InputError
from model.io.text import FilePath, as_path
from model.support.formats import NEWEST_FORMAT

if TYPE_CHECKING:
    import xarray as xr

STORED_SLASH = "\N{DIVISION SLASH}"  # netCDF allows no / in a name, and a user's behaviour may have one

_STAMP = frozenset({"kind", "format_version"})  # the attributes of every netCDF file of ours
_BEST_COMPRESSION = 1032  # zlib's
_UNSTORED_BYTES = 2**26  # allowed beyond that, for dimensions, which take no room in a file


def load_dataset(path: FilePath) -> xr.Dataset:
    """Read a file that `save_dataset` wrote, or one of our datasets that a user saved with `to_netcdf`."""
    import h5py
    import xarray as xr

    path = as_path(path)
    if path.is_dir():
        raise InputError(f"{path}: is a folder; expected a file, such as {path / 'results.nc'}")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:  # xarray would load the coordinates on opening
                declared = sum(item.nbytes for item in file.values() if isinstance(item, h5py.Dataset))
                _check_header(path, file.attrs, declared)
            return with_names_respelt(xr.load_dataset(path, engine="h5netcdf"), STORED_SLASH, "/")
        with xr.open_dataset(path, engine="scipy") as dataset:
            _check_header(path, dataset.attrs, dataset.nbytes)
            return dataset.load()
    except InputError:
        raise
    except TypeError:  # scipy's verdict on a file that is not netCDF 3 either
        raise InputError(f"{path}: expected a netCDF file written by pursuit") from None
    except (OSError, LookupError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: is damaged, or cannot be read: {error!s:.200}") from None


def names_dataset(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and str(source).lower().endswith(".nc")


def require_result(source: Any, *kinds: str, expected: str = "") -> xr.Dataset:
    """A result of ours, or the file that holds one. It must be of one of these `kinds`, if any are given.

    expected: what a message asks for, if there is more to say than the kinds.
    """
    import xarray as xr

    is_file = isinstance(source, str | os.PathLike)
    result = load_dataset(source) if is_file else source
    expected = expected or (f"a result of the kind {' or '.join(kinds)}" if kinds else "a result")
    if not isinstance(result, xr.Dataset):
        raise InputError(f"expected {expected}, as a whole Dataset, not a {type(result).__name__}")
    kind = result.attrs.get("kind")
    if kinds and kind and kind not in kinds:  # arithmetic on a dataset may drop its attributes
        raise InputError(f"{source if is_file else 'the dataset'}: holds {kind}; expected {expected}")
    return result


def with_names_respelt(dataset: xr.Dataset, old: str, new: str) -> xr.Dataset:
    names = map(str, {*dataset.variables, *dataset.dims})
    changes = {name: name.replace(old, new) for name in names if old in name}
    return dataset.rename(changes) if changes else dataset


def _check_header(path: FilePath, attributes: Mapping[Any, Any], declared_bytes: int) -> None:
    import numpy as np

    if not attributes.keys() >= _STAMP:
        raise InputError(f"{path}: not written by pursuit: it lacks the attributes kind and format_version")
    if (version := np.squeeze(attributes["format_version"])) not in range(1, NEWEST_FORMAT + 1):
        raise InputError(
            f"{path}: has format version {version}, and this release reads up to {NEWEST_FORMAT}; "
            "upgrade pursuit"
        )
    if declared_bytes > _BEST_COMPRESSION * os.path.getsize(path) + _UNSTORED_BYTES:
        raise InputError(f"{path}: is damaged: it declares {declared_bytes:,} bytes, more than it can hold")
