"""The contest's `util`.

Teams read its containers' `list`, `heap` and `count`, so their order is kept. Its functions draw from
`random`, which is seeded for each game.
"""

from __future__ import annotations

import heapq
import random
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from itertools import accumulate
from time import perf_counter
from typing import Any, NoReturn

from agents.capture.contest.spelling import in_both_spellings

Point = tuple[float, float]  # teams' squares may hold floats


@in_both_spellings
class Stack:
    def __init__(self) -> None:
        self.list: list[Any] = []  # the last is the next to leave

    def push(self, item: Any) -> None:
        self.list.append(item)

    def pop(self) -> Any:
        return self.list.pop()

    def is_empty(self) -> bool:
        return not self.list


class Queue(Stack):
    def push(self, item: Any) -> None:
        self.list.insert(0, item)


@in_both_spellings
class PriorityQueue:
    """The lowest priority leaves first, and among equals the first pushed."""

    def __init__(self) -> None:
        self.heap: list[tuple[Any, int, Any]] = []
        self.count = 0

    def push(self, item: Any, priority: Any) -> None:
        heapq.heappush(self.heap, (priority, self.count, item))
        self.count += 1

    def pop(self) -> Any:
        return heapq.heappop(self.heap)[-1]

    def is_empty(self) -> bool:
        return not self.heap

    def update(self, item: Any, priority: Any) -> None:
        """Push the item or, if it is waiting, give it the lower of its two priorities."""
        place = next((place for place, entry in enumerate(self.heap) if entry[-1] == item), None)
        if place is None:
            PriorityQueue.push(self, item, priority)
        elif priority < self.heap[place][0]:
            self.heap.append((priority, self.heap.pop(place)[1], item))
            heapq.heapify(self.heap)


@in_both_spellings
class PriorityQueueWithFunction(PriorityQueue):
    def __init__(self, priority_function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.priorityFunction = priority_function

    def push(self, item: Any) -> None:  # type: ignore[override]
        super().push(item, self.priorityFunction(item))


@in_both_spellings
class Counter(dict[Any, Any]):
    """A sparse vector. Reading an absent key adds it, as 0, and `*` is the dot product."""

    __module__ = "util"  # so that weights pickled here open in the contest's engine

    def __missing__(self, key: Any) -> int:
        self[key] = 0
        return 0

    def increment_all(self, keys: Iterable[Any], count: float) -> None:
        self.update((key, self[key] + count) for key in keys)

    def arg_max(self) -> Any:
        return max(self, key=self.__getitem__, default=None)

    def sorted_keys(self) -> list[Any]:
        """The key of the greatest value comes first."""
        return sorted(self, key=self.__getitem__, reverse=True)

    def total_count(self) -> Any:
        return sum(self.values())

    def normalize(self) -> None:
        if total := sum(self.values()):
            Counter.divide_all(self, total)

    def divide_all(self, divisor: float) -> None:
        self.update({key: value / divisor for key, value in self.items()})

    def copy(self) -> Counter:
        return Counter(self)

    def __mul__(self, other: Mapping[Any, Any]) -> Any:
        # Teams break ties on exact sums, so the terms go in the engine's order: the shorter vector's.
        shorter, longer = (other, self) if len(other) < len(self) else (self, other)
        product = 0
        for key, value in shorter.items():
            if key in longer:
                product += value * longer[key]
        return product

    def __add__(self, other: Mapping[Any, Any]) -> Counter:
        return Counter(self | {key: self.get(key, 0) + value for key, value in other.items()})

    def __sub__(self, other: Mapping[Any, Any]) -> Counter:
        return self + {key: -value for key, value in other.items()}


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
        self.function = function
        self.timeout = timeout

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        deadline = perf_counter() + self.timeout
        answer = self.function(*arguments, **keywords)
        if perf_counter() >= deadline:
            raise TimeoutFunctionException
        return answer


class WritableNull:
    def write(self, string: str) -> None:
        pass
