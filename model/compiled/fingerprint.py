"""A digest of all that a kernel's machine code depends on.

numba freezes the globals that a function reads, and folds in the functions that it calls, yet its own cache
watches only the function's file. We follow the names in the bytecode instead. So a changed constant is
noticed wherever it came from, and an edit to anything that the kernel does not use costs nothing.
"""

import dis
import hashlib
import inspect
import sys
from collections.abc import Callable
from enum import Enum, EnumMeta
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast
from weakref import WeakKeyDictionary, WeakSet

import numba
import numpy as np
from numba.extending import is_jitted

JITABLE: WeakSet[Callable[..., Any]] = WeakSet()

# These are known by their versions.
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names} - {"__main__"}
_PLAIN = (type(None), type(...), int, float, complex, str, bytes, slice, np.generic, np.dtype)
_first_states: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()


class Untraceable(Exception):
    """The code depends on something whose changes we could not notice."""


def fingerprint(value: object) -> str:
    """The digest of a kernel, a constant, a numba type, or a tuple of these."""
    return _Walk().digest(value)


class _Walk:
    def __init__(self) -> None:
        self._functions: dict[FunctionType, str] = {}

    def digest(self, value: object, names: frozenset[str] = frozenset()) -> str:
        """`names` are those that the code at hand uses, and so may look up in a module."""
        return hashlib.sha256(repr([type(value).__name__, *self._parts(value, names)]).encode()).hexdigest()

    def _parts(self, value: Any, names: frozenset[str]) -> list[object]:
        if isinstance(value, Enum):
            return [value.name, self.digest(type(value))]
        if isinstance(value, _PLAIN):
            return [value]
        if isinstance(value, tuple | list):
            return [getattr(value, "_fields", ()), *(self.digest(item, names) for item in value)]
        if isinstance(value, set | frozenset):
            return [sorted(map(self.digest, value))]
        if isinstance(value, np.ndarray):
            return [value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()]
        if isinstance(value, CodeType):
            code = (value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames)
            return [code, self.digest(value.co_consts)]
        if isinstance(value, numba.types.Type):
            return self._type_parts(value)
        if is_jitted(value):
            options = sorted(value.targetoptions.items()) + sorted(value.locals.items())
            return [self.digest(options), self._function(value.py_func)]
        if isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] in _LIBRARIES:
                return [value.__name__]
            used = sorted(vars(value).keys() & names)
            return [(name, self.digest(vars(value)[name], names - {name})) for name in used]
        if isinstance(value, EnumMeta):
            return [self.digest([(member.name, member.value) for member in cast(Any, value)])]
        if isinstance(value, type) and hasattr(value, "_fields"):
            defaults = list(value._field_defaults.values())  # type: ignore[attr-defined]
            return [value.__module__, value.__qualname__, value._fields, self.digest(defaults)]
        if isinstance(value, FunctionType) and value in JITABLE:
            return [self._function(value)]
        if type(value).__name__ == "_Intrinsic":  # plain Python, which may use anything in its file
            return [value.__name__, inspect.getsource(sys.modules[value.__module__])]
        home = getattr(value, "__module__", None) or type(value).__module__
        if hasattr(value, "__name__") and home.partition(".")[0] in _LIBRARIES:
            return [home, value.__name__]
        raise Untraceable(value)

    def _type_parts(self, kind: Any) -> list[object]:
        if isinstance(kind, numba.types.Dispatcher):
            return [self.digest(kind.dispatcher)]
        if isinstance(kind, numba.types.BaseTuple):  # whose name leaves out those of its fields
            return [self.digest(getattr(kind, "instance_class", None)), self.digest(kind.types)]
        return [kind.name]

    def _function(self, function: FunctionType) -> str:
        if function not in self._functions:
            self._functions[function] = function.__qualname__  # what a recursive call sees
            names, loaded = _names(function.__code__)
            read = [
                (name, function.__globals__[name]) for name in sorted(loaded & function.__globals__.keys())
            ]
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            self._functions[function] = self.digest(
                (function.__code__, function.__defaults__, read, enclosed), names
            )
            # Code compiled earlier in this process still holds the old value of a global that was rebound.
            state = self.digest([id(value) if callable(value) else value for _, value in read], names)
            if _first_states.setdefault(function, state) != state:
                raise Untraceable(function)
        return self._functions[function]


@cache
def _names(code: CodeType) -> tuple[frozenset[str], set[str]]:
    """All the names in a function and in those nested in it, and those of them that it loads as globals."""
    names = frozenset(code.co_names)
    loaded = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            nested_names, nested_loaded = _names(constant)
            names = names | nested_names
            loaded = loaded | nested_loaded
    return names, loaded
