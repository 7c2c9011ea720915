"""News of progress, for a person who is watching."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_REFRESH_SECONDS = 0.5
_bars: list[Any] = []  # those that are open; only the last is shown


def is_watched() -> bool:
    """Standard error is a terminal or a notebook's cell, where news of progress is welcome."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def progress(count: int | None = None, doing: str = "Playing") -> Iterator[Callable[..., object]]:
    """A bar for `count` steps, and the function that advances it by one, or by a given number.

    Without a count it shows only the time. That runs on during a long step, as kernels release the GIL.
    One inside another takes its place for as long as it lasts.
    """
    if not is_watched():
        yield lambda steps=1: None
        return
    from tqdm import tqdm

    shape = " {percentage:3.0f}%|{bar:30}| {elapsed} gone, {remaining} left" if count else ", {elapsed} gone"
    finished = threading.Event()

    def refresh() -> None:
        while not finished.wait(_REFRESH_SECONDS):
            if _bars[-1] is bar:
                bar.update(0)

    if _bars:
        _bars[-1].clear()
    timing: dict[str, Any] = {"delay": _REFRESH_SECONDS, "miniters": 0, "smoothing": 0}
    with tqdm(total=count, bar_format=doing + shape, position=0, leave=False, **timing) as bar:
        clock = threading.Thread(target=refresh, daemon=True)
        _bars.append(bar)
        try:
            clock.start()
            yield bar.update
        finally:
            finished.set()
            clock.join()
            _bars[:] = [other for other in _bars if other is not bar]  # tqdm's == compares positions


def note(message: str) -> None:
    """Say something beside the result, on standard error, above any bar."""
    from tqdm import tqdm

    tqdm.write(message, sys.stderr)
