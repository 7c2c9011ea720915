"""The checksum by which we know that a file is still as we wrote it. A CSV file has no room for one."""

import mmap
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MARK = "Written by pursuit"  # for the formats that name the program which made a file


class _Format(NamedTuple):
    beginning: bytes  # of every such file of ours
    ending: bytes  # the checksum goes before the last of these; if empty, at the very end
    comment: Callable[[bytes], bytes]  # wraps text so that the format's readers pass over it


def _png_comment(text: bytes) -> bytes:
    content = b"Comment\0" + text
    chunk = b"tEXt" + content
    return len(content).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)


_FORMATS = (
    _Format(b"\x89PNG", b"\0\0\0\0IEND", _png_comment),
    _Format(b"GIF8", b";", lambda text: b"!\xfe%c%s\0" % (len(text), text)),
    _Format(b"%PDF", b"startxref", lambda text: b"%% %s\n" % text),
    _Format(b"\x89HDF", b"", lambda text: text),  # netCDF; its header says where its own data ends
    _Format(b"<", b"", lambda text: b"<!-- %s -->\n" % text),  # HTML and XML, such as SVG and GPX
    _Format(b'{"', b"}", lambda text: b', "checksum": "%s"' % text),
    _Format(b"{\n", b"\n}", lambda text: b',\n  "checksum": "%s"' % text),  # indented JSON
    _Format(b'"""', b"", lambda text: b"# %s\n" % text),  # an exported team
    _Format(b"; ", b"", lambda text: b"; %s\n" % text),  # an evacuation scenario
)


def add_checksum(path: Path) -> None:
    """To a file that we have just written, if its format has room."""
    if not (form := _format_of(path)):
        return
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            place = content.rfind(form.ending, 0)
            rest = content[place:]
            checksum = zlib.crc32(content)
        file.seek(place)
        file.write(_comment(form, checksum) + rest)


def is_as_written(path: Path) -> bool:
    """Whether the file holds our checksum of all else that is in it."""
    if not (form := _format_of(path)):
        return False
    content = path.read_bytes()
    end = content.rfind(form.ending)
    start = end - len(_comment(form, 0))
    checksum = zlib.crc32(memoryview(content)[:start])
    checksum = zlib.crc32(content[end:], checksum)
    return content[start:end] == _comment(form, checksum)


def _comment(form: _Format, checksum: int) -> bytes:
    return form.comment(b"pursuit crc32 %08x" % checksum)


def _format_of(path: Path) -> _Format | None:
    with path.open("rb") as file:
        beginning = file.read(4)
    return next((form for form in _FORMATS if beginning.startswith(form.beginning)), None)
