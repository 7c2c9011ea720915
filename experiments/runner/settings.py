"""The settings of a process that one agent could change under another, such as the working folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np


class ProcessSettings(NamedTuple):
    folder: str
    environment: dict[Any, Any]
    recursion_limit: int
    numpy_errors: Any

    @classmethod
    def current(cls) -> "ProcessSettings":
        environment = os.environ._data.copy()  # type: ignore[attr-defined]  # a hundredth of a decoded copy's time
        return cls(_folder(), environment, sys.getrecursionlimit(), np.geterr())

    def are_current(self) -> bool:
        """Quicker than making them anew, for a check between any two moves."""
        return self == (_folder(), os.environ._data, sys.getrecursionlimit(), np.geterr())  # type: ignore[attr-defined]

    def apply(self) -> None:
        with suppress(OSError):
            os.chdir(self.folder)
        if self.environment != os.environ._data:  # type: ignore[attr-defined]
            wanted = {os.fsdecode(name): os.fsdecode(value) for name, value in self.environment.items()}
            for name in os.environ.keys() - wanted.keys():
                del os.environ[name]
            os.environ.update(wanted)
        sys.setrecursionlimit(self.recursion_limit)
        np.seterr(**self.numpy_errors)


def _folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # it has been removed
        return ""


@contextmanager
def borrowed_settings() -> Iterator[None]:
    """After this block, the process has its settings back."""
    before = ProcessSettings.current()
    try:
        yield
    finally:
        before.apply()
