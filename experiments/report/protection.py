"""Which files may be replaced: those still as we wrote them, others with `overwrite`, and no input."""

import inspect
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Set, ValuesView
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from experiments.report.marks import is_as_written
from model.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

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
    if any(os.path.isfile(name) and path.samefile(name) for name in set(_file_names(inputs))):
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
