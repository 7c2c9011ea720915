"""Which files may be replaced: our own, others' only with `overwrite`, and never a call's own input."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from experiments.report.marks import is_ours
from model.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

OUTPUTS = frozenset({"out", "plot", "route_map"})  # the parameters that name what is written

_terms: ContextVar[tuple[bool, tuple[object, ...]]] = ContextVar("terms", default=(False, ()))


def writes_files(function: Function) -> Function:
    """Apply a function's `overwrite` to all that it writes, and protect the files that it is given."""
    signature = inspect.signature(function)

    @wraps(function)
    def protected(*arguments: Any, **keywords: Any) -> Any:
        given = dict(zip(signature.parameters, arguments, strict=False)) | keywords
        if "overwrite" not in signature.parameters:
            keywords.pop("overwrite", None)
        inputs = [value for name, value in given.items() if name not in OUTPUTS]
        with overwriting(given.get("overwrite", False), inputs):
            return function(*arguments, **keywords)

    return cast(Function, protected)


@contextmanager
def overwriting(allowed: bool = True, inputs: Iterable[object] = ()) -> Iterator[None]:
    """Inside this, a file that is not ours may be replaced, unless it is an input."""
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
    if any(os.path.isfile(name) and path.samefile(name) for name in _file_names(inputs)):
        raise InputError(f"{path}: is also an input; choose another name for the output")
    if not (allowed or path.stat().st_size == 0 or is_ours(path)):
        raise InputError(
            f"{path}: exists, and has no mark of pursuit's; choose another name, or pass `overwrite=True`"
        )


def _file_names(value: object) -> Iterator[str]:
    """All that may name a file in an argument, such as `a.py:Team,qlearning+weights=w.json`."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _file_names(item)
    elif isinstance(value, str | os.PathLike):
        for part in (os.fspath(value), *re.split("[,+=]", os.fspath(value))):
            yield from (part, part.rpartition(":")[0])
