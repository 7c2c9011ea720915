"""Starting a command quickly."""

import sys


def spare_dask_arrays() -> None:
    """Call at the start of a command that needs xarray. The Python interface leaves xarray as it is.

    On making its first array, xarray imports Dask's arrays, and with them much of SciPy, only to remember
    their type. That is a fifth of a short command's time, so we let it look while Dask is hidden.
    """
    import xarray as xr

    if "dask" not in sys.modules:
        sys.modules["dask"] = None  # type: ignore[assignment]
        try:
            xr.Variable((), 0)
        finally:
            del sys.modules["dask"]
