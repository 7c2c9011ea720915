"""Which files may be replaced: those still as we wrote them, others with `overwrite`, and no input.

We know that a file is still as we wrote it by a checksum inside it. A CSV file has no room for one.
"""

import inspect
import io
import mmap
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Set, ValuesView
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from model.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

MARK = "Written by pursuit"  # for the formats that name the program which made a file
OUTPUTS = frozenset({"out", "plot", "route_map"})  # the parameters that name what is written

_terms: ContextVar[tuple[bool, tuple[object, ...]]] = ContextVar("terms", default=(False, ()))


def writes_files(function: Function) -> Function:
    """Apply a function's `overwrite` to all that it writes, and protect the files that it is given."""
    signature = inspect.signature(function)

    @wraps(function)
    def protected(*arguments: Any, **keywords: Any) -> Any:
        arguments = tuple(map(_reusable, arguments))
        keywords = {name: _reusable(value) for name, value in keywords.items()}
        given = dict(zip(signature.parameters, arguments, strict=False)) | keywords
        if "overwrite" not in signature.parameters:
            keywords.pop("overwrite", None)
        inputs = [value for name, value in given.items() if name not in OUTPUTS]
        with overwriting(given.get("overwrite", False), inputs):
            return function(*arguments, **keywords)

    return cast(Function, protected)


def _reusable(argument: object) -> object:
    """An iterator, such as `Path.glob` returns, is listed, since both we and the function go through it."""
    is_iterator = isinstance(argument, Iterator) and not isinstance(argument, io.IOBase)
    return list(cast(Iterator[object], argument)) if is_iterator else argument


@contextmanager
def overwriting(allowed: bool = True, inputs: Iterable[object] = ()) -> Iterator[None]:
    """Inside this, any file may be replaced, unless it is an input."""
    already_allowed, earlier_inputs = _terms.get()
    token = _terms.set((allowed or already_allowed, (*earlier_inputs, *inputs)))
    try:
        yield
    finally:
        _terms.reset(token)


def may_overwrite() -> bool:
    return _terms.get()[0]


def check_replaceable(path: Path) -> None:
    allowed, inputs = _terms.get()
    names = set(map(os.path.expanduser, _file_names(inputs)))
    if any(os.path.isfile(name) and path.samefile(name) for name in names):
        raise InputError(f"{path}: is also an input; choose another name for the output")
    if not (allowed or path.stat().st_size == 0 or is_as_written(path)):
        raise InputError(
            f"{path}: exists, and may hold your own work: it has been edited, or lacks the checksum that "
            "pursuit adds since 0.3.0; choose another name, or pass `overwrite=True`"
        )


def _file_names(value: object) -> Iterator[str]:
    """All that may name a file in an argument, such as `a.py:Team,qlearning+weights=w.json`."""
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        for part in (text, *re.split("[,+=]", text)):
            yield part
            yield part.rpartition(":")[0]
    elif isinstance(value, list | tuple | Set | ValuesView):
        for item in value:
            yield from _file_names(item)
    elif isinstance(value, partial):
        yield from _file_names([value.args, value.keywords.values()])
    elif is_dataclass(value):
        yield from _file_names([getattr(value, field.name, None) for field in fields(value)])
    elif getattr(value, "ndim", None) == 1 and cast(Any, value).dtype.kind in "OU":  # an array of names
        yield from _file_names(list(cast(Any, value)))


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
