"""News of progress, for a person who is watching."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REFRESH_SECONDS = 0.5


def is_watched() -> bool:
    """Standard error is a terminal or a notebook's cell, where news of progress is welcome."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def progress(count: int | None = None, doing: str = "Playing") -> Iterator[Callable[..., object]]:
    """A bar for `count` steps, and the function that advances it by one, or by a given number.

    Without a count it shows only the time. That runs on during a long step, as kernels release the GIL.
    """
    if not is_watched():
        yield lambda steps=1: None
        return
    from tqdm import tqdm

    shape = " {percentage:3.0f}%|{bar:30}| {elapsed} gone, {remaining} left" if count else ", {elapsed} gone"
    finished = threading.Event()

    def refresh() -> None:
        while not finished.wait(_REFRESH_SECONDS):
            bar.update(0)

    with tqdm(
        total=count, bar_format=doing + shape, delay=_REFRESH_SECONDS, miniters=0, smoothing=0, leave=False
    ) as bar:
        clock = threading.Thread(target=refresh, daemon=True)
        clock.start()
        try:
            yield bar.update
        finally:
            finished.set()
            clock.join()


def note(message: str) -> None:
    """Say something beside the result, on standard error, above any bar."""
    from tqdm import tqdm

    tqdm.write(message, sys.stderr)
