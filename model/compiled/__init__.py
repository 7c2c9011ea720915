"""How functions are compiled, with numba.

This package leans on numba's private interface. Its tests in tests/model fail if that changes.
"""

import gc
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable, typeof_impl

from model.compiled.cache import KernelCache
from model.compiled.callees import Callee, CalleeCompiler
from model.compiled.fingerprint import JITABLE

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

INTERPRETED_CALLS = 400_000  # in one process: a second or two, and less than compiling takes
_interpreting = ContextVar("interpreting", default=False)
_interpreted = count()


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
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # machine code overflows and divides by zero in silence
    options = {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract", "nsz"} if reorder else False,
        "forceinline": inline,
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
    }
    return _Kernel(function, {}, options)


def jitable(function: Function) -> Function:
    """Leave a function as plain Python that kernels can call too, with their own options.

    Shared algorithms are factories that close over such functions: a world calls the result from a
    kernel of its own, and the same source runs uncompiled around a user's Python callbacks.
    """
    JITABLE.add(function)
    register_jitable(forceinline=True, error_model="numpy", pipeline_class=CalleeCompiler)(function)
    return function


def specialised(function: Function, *examples: object) -> Function:
    """A kernel for arguments of exactly these examples' types, which it does not check.

    That saves Python the microseconds that numba takes, at each call, to find the type of a large tuple.
    """
    if not isinstance(function, _Kernel) or function.is_interpreted:
        return function
    return function.compile(tuple(map(numba.typeof, examples)))


def probably_brief(job: Callable[[], Result]) -> Result:
    """Do a job that may take less time than compiling would, running as Python the kernels not yet compiled.

    If it turns out long it is done again, compiled. So it must be repeatable, and its arrays must be small.
    """
    token = _interpreting.set(True)
    try:
        with suppress(_NotBrief), np.errstate(all="ignore"):
            return job()
    finally:
        _interpreting.reset(token)
    return job()


class _NotBrief(Exception):
    """This process has interpreted so much that compiling will pay."""


class _Kernel(CPUDispatcher):
    """A function compiled in two ways: whole and cached for Python, and as a `callee` for other kernels."""

    def __init__(self, function: Callable[..., Any], locals: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, locals, options)
        self._cache = KernelCache(self)
        self.callee = Callee(function, locals, options)

    @property
    def is_interpreted(self) -> bool:
        """One that reorders its sums never is, so that results are the same to the last bit."""
        compiled = self.overloads or self.targetoptions["fastmath"]
        return _interpreting.get() and not compiled and not self._cache.has_files

    def _compile_for_args(self, *arguments: Any, **keywords: Any) -> Any:
        """What numba asks for the function to call, when it has none for these arguments."""
        if not self.is_interpreted:
            return super()._compile_for_args(*arguments, **keywords)
        if next(_interpreted) >= INTERPRETED_CALLS:
            raise _NotBrief
        return self.py_func

    def compile(self, signature: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # the compiler makes millions of objects, and hardly any garbage
        try:
            return super().compile(signature)
        finally:
            if collecting:
                gc.enable()


@typeof_impl.register(_Kernel)
def _type_of_kernel(function: _Kernel, context: object) -> Any:
    return numba.types.Dispatcher(function.callee)
