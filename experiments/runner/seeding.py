"""Many agents draw from a global generator, and not from their `rng`. Their games must repeat too."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from model.compiled import kernel


def seed_generators(seed: int) -> None:
    """Those of `random` and `numpy.random`, and the two that numba keeps for compiled code."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    _seed_numba(seed % 2**32)


@kernel
def _seed_numba(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


@contextmanager
def borrowed_generators() -> Iterator[None]:
    """After this block, the caller's own sequences carry on."""
    python = random.getstate()
    numpy = np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
