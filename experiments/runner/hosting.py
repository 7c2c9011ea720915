"""What a user's class can count on in every world."""

import inspect
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

_globals_in_use = threading.RLock()  # a cluster's worker may play on several threads


def instantiate(kind: Any, world: object, rng: object, **keywords: Any) -> Any:
    """A class that needs neither the world nor randomness may leave out `__init__`, or its arguments."""
    return kind(world, rng, **keywords) if _takes_world(kind) else kind(**keywords)


@lru_cache(maxsize=64)
def _takes_world(kind: Any) -> bool:
    try:
        inspect.signature(kind.__init__).bind_partial("self", "world")
    except TypeError:
        return False
    return kind.__init__ is not object.__init__


@contextmanager
def borrowed_generators() -> Iterator[None]:
    """Inside this, `seed_generators` may be called; afterwards the caller's own sequences carry on."""
    with _globals_in_use:
        python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002


def seed_generators(seed: int) -> None:
    """Many agents draw from `random` or `numpy.random`, not their rng. Their games must repeat too."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
