"""Showing how far a long run has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from model.terminal import is_watched


@contextmanager
def progress(count: int) -> Iterator[Callable[..., object]]:
    """A bar for `count` steps, and the function that advances it by one, or by a given number."""
    from tqdm import tqdm

    shape = "Playing {percentage:3.0f}%|{bar:30}| {elapsed} gone, {remaining} left"
    with tqdm(total=count, bar_format=shape, delay=0.5, leave=False, disable=not is_watched()) as bar:
        yield bar.update
