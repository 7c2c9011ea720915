"""The contests' two spellings. We write UPF's snake_case, and derive Berkeley's camelCase from it.

Everything answers to both, since UPF's engine mixed them until 2024.
"""

import re
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)

_INNER_UNDERSCORE = re.compile(r"(?<=[a-z])_([a-z0-9])")


def camel(text: str) -> str:
    return _INNER_UNDERSCORE.sub(lambda match: match[1].upper(), text)


def respelt(member: Any) -> Any:
    """A function's twin that takes its keywords in camelCase, at no cost per call. Others are unchanged."""
    if isinstance(member, staticmethod):
        return staticmethod(respelt(member.__func__))
    if not isinstance(member, FunctionType):
        return member
    code = member.__code__
    code = code.replace(
        co_qualname=camel(code.co_qualname),
        co_varnames=tuple(map(camel, code.co_varnames)),
        co_cellvars=tuple(map(camel, code.co_cellvars)),
    )
    return FunctionType(code, member.__globals__, None, member.__defaults__, member.__closure__)


def in_both_spellings(kind: Class) -> Class:
    """Give a class's methods, properties and slots their camelCase names too."""
    members = dict(vars(kind))
    for name, member in members.items():
        if not name.startswith("_") and camel(name) not in members:
            setattr(kind, camel(name), respelt(member))
        elif isinstance(member, FunctionType) and name in ("__init__", "final"):  # one name in both
            setattr(kind, name, _taking_both(member))
    return kind


def _taking_both(method: Callable[..., Any]) -> Callable[..., Any]:
    code = method.__code__
    ours = {camel(name): name for name in code.co_varnames[: code.co_argcount] if camel(name) != name}

    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return method(*arguments, **{ours.get(key, key): value for key, value in keywords.items()})

    return call if ours else method
