"""How functions are compiled, and cached on disk without ever going stale."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from ((?:model|inference|agents|experiments)[\w.]*) import (\([^)]*|.*)", re.M)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, allocates: bool = False, inline: bool = False, reorder: bool = False
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None, /, *, allocates: bool = False, inline: bool = False, reorder: bool = False
) -> Any:
    """Compile a function for use from Python and from other kernels. It releases the GIL.

    allocates: it creates or returns arrays. Without this it does no reference counting, which would
        otherwise cost more than a filter step; it must then return numbers, never arrays.
    inline: fold it into its callers, for small functions in hot loops.
    reorder: let sums be reordered, so that they vectorise.
    """
    if function is None:
        return partial(kernel, allocates=allocates, inline=inline, reorder=reorder)
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        fastmath={"reassoc", "contract", "nsz"} if reorder else False,
        forceinline=inline,
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )
    with suppress(RuntimeError):  # no writable folder anywhere: compile in every process
        compiled._cache = _ImportAwareCache(function)
    return compiled


def jitable(function: Function) -> Function:
    """Leave a function as plain Python that kernels can call too, with their own options.

    Shared algorithms are factories that close over such functions: a world calls the result from a
    kernel of its own, and the same source runs uncompiled around a user's Python callbacks.
    """
    return register_jitable(forceinline=True, error_model="numpy")(function)  # type: ignore[no-any-return]


class _ImportAwareCache(FunctionCache):
    """numba's cache watches only a function's own file. This one also watches all that the file imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        digest = _digest(Path(function.__code__.co_filename))
        self._family = f"{function.__module__}.{function.__name__}-"
        self._current = f"{self._family}{digest}"
        self._cache_file = IndexDataCacheFile(
            self.cache_path, f"{self._current}.{sys.implementation.cache_tag}", digest
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler, which machine code does not need.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs the next start its speed, nothing more
            for old in Path(self.cache_path).glob(f"{self._family}*.nb[ic]"):
                if not old.name.startswith(self._current):
                    old.unlink(missing_ok=True)
            super().save_overload(signature, result)


@cache
def _scan(file: Path) -> tuple[bytes, list[Path]]:
    """A file's hash, and the project's modules that it imports at the top level."""
    source = file.read_bytes()
    imported = []
    for module, names in _IMPORT.findall(source):
        base = _ROOT.joinpath(*module.decode().split("."))
        if base.is_dir():
            imported += [base / f"{name}.py" for name in ["__init__", *re.findall(r"\w+", names.decode())]]
        else:
            imported.append(base.with_suffix(".py"))
    return hashlib.sha256(source).digest(), [path for path in imported if path.exists()]


@cache
def _digest(file: Path) -> str:
    reached = [file]
    for path in reached:
        reached += [found for found in dict.fromkeys(_scan(path)[1]) if found not in reached]
    return hashlib.sha256(b"".join(_scan(path)[0] for path in reached)).hexdigest()[:16]
