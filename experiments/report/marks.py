"""How we know a file of our own, which may be replaced without asking. A CSV file can carry no mark."""

import mmap
import re
from pathlib import Path

MARK = "Written by pursuit"

# Where each format carries the mark, or something that only our files have.
_SIGNS = {
    ".png": f"tEXtSoftware\0{MARK}",
    ".svg": f"<dc:title>{MARK}</dc:title>",
    ".pdf": rf"/Creator \({MARK}\)",
    ".gif": f"!\xfe.{MARK}",
    ".html": r'(?s)\A<!doctype html>.*<summary>Parameters</summary>\s*<dl id="parameters">'
    f'|<meta name="generator" content="{MARK}">',
    ".json": rf'"generator": ?"{MARK}"|"kind": "capture-training"',
    ".geojson": rf'"generator": ?"{MARK}"',
    ".gpx": f'creator="{MARK}"',
    ".py": r"Written by `pursuit capture export`",
    ".txt": r"\A; the deadline is set for --k ",
}
STAMP = frozenset({"kind", "format_version"})  # the attributes of every netCDF file of ours


def is_ours(path: Path) -> bool:
    suffix = path.suffix.lower()
    try:
        if suffix == ".nc":
            import h5py

            with h5py.File(path) as file:
                return file.attrs.keys() >= STAMP
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return re.search(_SIGNS.get(suffix, _SIGNS[".txt"]).encode("latin-1"), content) is not None
    except (OSError, KeyError, RuntimeError):  # h5py's words for a damaged file
        return False
