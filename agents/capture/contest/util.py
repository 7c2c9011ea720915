"""The functions of the contest's `util`. They draw from `random`, which is seeded for each game."""

import random
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from itertools import accumulate
from time import perf_counter
from typing import Any, NoReturn

from agents.capture.contest.containers import Counter

Point = tuple[float, float]  # teams' squares may hold floats


def manhattan_distance(xy1: Point, xy2: Point) -> float:
    return abs(xy1[0] - xy2[0]) + abs(xy1[1] - xy2[1])


def nearest_point(pos: Point) -> tuple[int, int]:
    x, y = pos
    return int(x + 0.5), int(y + 0.5)


def sign(x: float) -> int:
    return -1 if x < 0 else 1


def array_invert(array: Sequence[Sequence[Any]]) -> list[list[Any]]:
    return [list(column) for column in zip(*array, strict=True)]


def matrix_as_list(matrix: Sequence[Sequence[Any]], value: Any = True) -> list[tuple[int, int]]:
    return [(i, j) for i, row in enumerate(matrix) for j, entry in enumerate(row) if entry == value]


def normalize(vector_or_counter: Any) -> Any:
    if isinstance(vector_or_counter, Counter):
        scaled = Counter(vector_or_counter)
        scaled.normalize()
        return scaled
    total = sum(vector_or_counter)
    return [weight / total for weight in vector_or_counter] if total else vector_or_counter


def sample(distribution: Any, values: Any = None) -> Any:
    if isinstance(distribution, Mapping):
        values = sorted(distribution)
        distribution = [distribution[value] for value in values]
    return values[bisect_left(list(accumulate(normalize(distribution))), random.random())]


def n_sample(distribution: Sequence[float], values: Sequence[Any], n: int) -> list[Any]:
    """The draws come in the order of `values`."""
    bounds = list(accumulate(normalize(distribution)))
    return [values[bisect_right(bounds, draw)] for draw in sorted(random.random() for _ in range(n))]


def sample_from_counter(ctr: Mapping[Any, float]) -> Any:
    return sample(ctr)


def choose_from_distribution(distribution: Any) -> Any:
    """From a mapping to probabilities, or from (probability, value) pairs."""
    if isinstance(distribution, Mapping):
        return sample(distribution)
    return sample(*zip(*distribution, strict=True))


def get_probability(value: Any, distribution: Sequence[float], values: Sequence[Any]) -> float:
    return sum((p for p, other in zip(distribution, values, strict=False) if other == value), 0.0)


def flip_coin(p: float) -> bool:
    return random.random() < p


def lookup(name: str, namespace: Mapping[str, Any]) -> Any:
    """The object of this name in the namespace or in one of its modules, or `module.name`."""
    module, _, member = name.rpartition(".")
    if module:
        return getattr(namespace.get(module) or import_module(module), member)
    scopes = [namespace, *(vars(found) for found in namespace.values() if isinstance(found, type(sys)))]
    for scope in scopes:
        if name in scope:
            return scope[name]
    raise NameError(f"name {name!r} is not defined")


def raise_not_defined() -> NoReturn:
    raise NotImplementedError(f"{sys._getframe(1).f_code.co_qualname} has not been written")


class FixedRandom:
    """A generator that always starts alike. Its numbers are not the engine's."""

    def __init__(self) -> None:
        self.random = random.Random(0)


class TimeoutFunctionException(Exception):
    pass


class TimeoutFunction:
    """A function that raises if it took too long, once it has returned: a game has no signals to stop it."""

    def __init__(self, function: Callable[..., Any], timeout: float) -> None:
        self.function, self.timeout = function, timeout

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        deadline = perf_counter() + self.timeout
        answer = self.function(*arguments, **keywords)
        if perf_counter() >= deadline:
            raise TimeoutFunctionException
        return answer


class WritableNull:
    def write(self, string: str) -> None:
        pass
