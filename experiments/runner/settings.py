"""The settings of a process that one agent could change under another, such as the working folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple


class ProcessSettings(NamedTuple):
    folder: str
    environment: dict[Any, Any]
    recursion_limit: int
    numpy_errors: Any

    @classmethod
    def current(cls) -> "ProcessSettings":
        import numpy as np

        try:
            folder = os.getcwd()
        except OSError:  # it has been removed
            folder = ""
        environment = os.environ._data.copy()  # type: ignore[attr-defined]  # a hundredth of a decoded copy's time
        return cls(folder, environment, sys.getrecursionlimit(), np.geterr())

    def apply(self) -> None:
        import numpy as np

        with suppress(OSError):
            os.chdir(self.folder)
        if self.environment != os.environ._data:  # type: ignore[attr-defined]
            wanted = {os.fsdecode(name): os.fsdecode(value) for name, value in self.environment.items()}
            for name in os.environ.keys() - wanted.keys():
                del os.environ[name]
            os.environ.update(wanted)
        sys.setrecursionlimit(self.recursion_limit)
        np.seterr(**self.numpy_errors)


@contextmanager
def borrowed_settings() -> Iterator[None]:
    """After this block, the process has its settings back."""
    before = ProcessSettings.current()
    try:
        yield
    finally:
        before.apply()
