"""The containers of the contest's `util`. Teams read `list`, `heap` and `count`, so their order is kept."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from agents.capture.contest.spelling import in_both_spellings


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
