"""The result of `track` as a file."""

from typing import Any

import xarray as xr

from experiments.report.protection import overwriting
from experiments.report.storage import check_writable, save_csv, save_dataset
from model.errors import InputError
from model.io.datasets import require_result
from model.io.text import FilePath
from model.maps.plane import NO_COORDINATES
from model.maps.stored import stored_space, stored_time

SUFFIXES = (".nc", ".csv", ".geojson", ".png", ".svg", ".pdf", ".gif", ".html")


def save_beliefs(beliefs: xr.Dataset, path: FilePath, *, overwrite: bool = False) -> None:
    """Write what `inference.track` returned, in the format that the name's ending says.

    That is all of it as .nc, its last belief as .csv or .geojson, a picture, a .gif or an .html page.
    """
    with overwriting(overwrite):
        _save(beliefs, path)


def _save(beliefs: xr.Dataset, path: FilePath) -> None:
    suffix = check_writable(path, *SUFFIXES).suffix.lower()
    if suffix == ".nc":
        save_dataset(require_result(beliefs), path)
    elif suffix in (".csv", ".geojson"):
        _save_last(require_result(beliefs, "beliefs"), path, suffix)
    else:
        from experiments.report.showing import Replay
        from experiments.tracking.report import KINDS

        Replay(require_result(beliefs, "beliefs"), KINDS["beliefs"]).save(path)


def _save_last(beliefs: xr.Dataset, path: FilePath, suffix: str) -> None:
    if "belief" not in beliefs:
        raise InputError(f"{path}: expected the result of track, with its belief")
    now = beliefs.isel(round=-1) if "round" in beliefs.dims else beliefs
    if suffix == ".csv":
        names = ("lon", "lat") if "x" in now and now.x.attrs["degrees"] else ("x", "y")
        if "lon" in names:
            plane = stored_space(now).plane
            lon, lat = plane.lon_lat(plane.coordinates.xy).T
            now = now.assign(x=("node", lon), y=("node", lat))
        titles = {"node": "node", "belief": "probability", "x": names[0], "y": names[1]}
        titles |= {"metres": "metres", "square_metres": "square_metres"}
        present = [name for name in titles if name in now.variables]
        columns = [now[name].to_masked_array() for name in present]  # `beyond` has no place
        rows = zip(*(column.tolist() for column in columns), strict=True)
        save_csv([titles[name] for name in present], rows, path)
        return
    if "x" not in now:
        raise InputError(f"{path}: {NO_COORDINATES}")
    from experiments.report.map_files import save_belief_geojson

    about: dict[str, Any] = {"round": int(now["round"])}
    about |= {"time": stored_time(now, about["round"])} if "time" in now else {}
    save_belief_geojson(stored_space(now), now.belief.values, path, about)
