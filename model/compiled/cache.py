"""Kernels' machine code on disk: one file for each kernel, signature and machine, and no index to race for.

A file starts with a checksum of its contents and of the kernel's fingerprint. One that is stale or damaged
fails that check, and is compiled again.
"""

import hashlib
import itertools
import os
import pickle
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from model.compiled.fingerprint import Untraceable, fingerprint
from model.support.terminal import is_watched, note

NOTICE = "Compiling for this machine. That takes some seconds, and is kept for later runs."
_STARTED = time.time()
_SIBLINGS_START_WITHIN = 5  # seconds

# A symbol in machine code is a function's name and a serial number. If every process counted from 1, two
# closures of one name, cached by different processes, could get the same symbol and run each other's code.
FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(5)))


class KernelCache(NullCache):
    """What numba asks for a kernel's code before it compiles, and hands the code to afterwards."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    @cached_property
    def cache_path(self) -> str | None:
        return _folder(self._kernel.py_func)

    @cached_property
    def has_files(self) -> bool:
        """Whether this kernel, or one of its name, had been compiled before this process first asked."""
        pattern = f"{self._kernel.py_func.__name__}-*.nbc"
        return self.cache_path is not None and any(Path(self.cache_path).glob(pattern))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError, Untraceable, ImportError):
            file, key = self._entry(signature, context)
            checksum, _, code = file.read_bytes().partition(b"\n")
            if checksum == _checksum(key, code):
                rtsys.initialize(context)  # numba would import its whole compiler, which is not needed
                result = CompileResult._rebuild(context, *pickle.loads(code))
                if result.signature.args == _arguments(signature):  # a script's own classes load as copies
                    return result
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals or result.lifted:  # it holds addresses in this process
            return
        # A full disk, or a file that Windows holds open, costs the next start its speed and nothing more.
        with suppress(OSError, Untraceable):
            file, key = self._entry(signature, result.target_context)
            code = dumps(result._reduce())
            draft = file.with_suffix(f".{os.urandom(4).hex()}")
            try:
                draft.write_bytes(_checksum(key, code) + b"\n" + code)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _entry(self, signature: Any, context: Any) -> tuple[Path, str]:
        """The file for a signature, and the key that its contents must have been saved under."""
        key = fingerprint(self._kernel)
        function = self._kernel.py_func
        if self.cache_path is None:
            raise OSError("no folder can be written")
        versions = (sys.implementation.cache_tag, numba.__version__, np.__version__)
        settings = (context.codegen().magic_tuple(), repr(numba.config.OPT), numba.config.BOUNDSCHECK)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        identity = (function.__module__, function.__qualname__, enclosed)
        variant = fingerprint((identity, _arguments(signature), versions, settings))
        return Path(self.cache_path, f"{function.__name__.strip('<>')}-{variant[:20]}.nbc"), key + variant


def _arguments(signature: Any) -> tuple[Any, ...]:
    return tuple(getattr(signature, "args", signature))


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).hexdigest().encode()


def _folder(function: Any) -> str | None:
    """Where numba would cache: in NUMBA_CACHE_DIR, beside the source, or in the user's cache folder."""
    with suppress(RuntimeError, OSError):
        return str(numba.njit(function, cache=True).stats.cache_path)
    return None


def _announce() -> None:
    """Tell a person who is waiting why. A command's processes share a file, so that only the first speaks."""
    if not is_watched():
        return
    with suppress(OSError):
        if folder := _folder(_announce):
            last_compile = Path(folder, "compiling")
            told = last_compile.exists() and last_compile.stat().st_mtime > _STARTED - _SIBLINGS_START_WITHIN
            last_compile.touch()
            if not told:
                note(NOTICE)
