"""How functions are compiled, with numba.

`cache` and `callees` lean on numba's private interface. tests/model/test_compiled.py fails if that changes.
"""

import gc
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable, typeof_impl

from model.compiled.cache import KernelCache
from model.compiled.callees import Callee, CalleeCompiler
from model.compiled.fingerprint import JITABLE

Function = TypeVar("Function", bound=Callable[..., Any])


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
    if not isinstance(function, _Kernel):
        return function
    return function.compile(tuple(map(numba.typeof, examples)))


class _Kernel(CPUDispatcher):
    """A function compiled in two ways: whole and cached for Python, and as a `callee` for other kernels."""

    def __init__(self, function: Callable[..., Any], locals: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, locals, options)
        self._cache = KernelCache(self)
        self.callee = Callee(function, locals, options)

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
