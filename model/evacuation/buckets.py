"""Exact inference, compiled, for a search that asks a million times.

It is bucket-tree elimination (Kask, Dechter, Larrosa and Dechter, "Unifying tree decompositions for reasoning
in graphical models", 2005). Each variable has a *bucket*: a table with a column for each of its values, and a
row for each joint value of the neighbours that it still has when it is eliminated.
"""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from model.compiled import kernel
from model.compiled.records import Record
from model.errors import InputError
from model.support.arrays import Floats, Integers

UNKNOWN = -1
MAX_ENTRIES = 4_000_000

Factor = tuple[Sequence[str], Floats]  # its variables, and an axis for each


@dataclass(frozen=True)
class Buckets(Record):
    """Variables are numbered in the order of their elimination, so a bucket comes before its parent."""

    size: Integers  # (variables,) how many values each has
    parent: Integers  # (variables,) or −1
    start: Integers  # of each bucket's entries, as a ragged array
    potential: Floats  # (entries,) the product of the bucket's factors
    link_start: Integers
    link: Integers  # for each entry of a bucket's parent, the bucket's own row that agrees with it
    table: Floats  # (entries,) after `calibrate`, each bucket's joint distribution
    message: Floats  # room for one number for each row of a bucket
    marginal: Floats  # (variables, values) after `calibrate`


def build_buckets(factors: Sequence[Factor]) -> tuple[dict[str, int], Buckets]:
    """Each variable's number, and the buckets."""
    sizes = {name: size for names, table in factors for name, size in zip(names, table.shape, strict=True)}
    neighbours = _eliminate(factors, sizes)
    number = {name: index for index, name in enumerate(neighbours)}
    # Every bucket has its axes in one order, the latest first, so that tables broadcast without transposing.
    scopes = [
        [*sorted(rest, key=number.__getitem__, reverse=True), name] for name, rest in neighbours.items()
    ]
    potentials = [np.ones([sizes[name] for name in scope]) for scope in scopes]
    for names, table in factors:
        bucket = min(number[name] for name in names)
        ordered = table.transpose(np.argsort([-number[name] for name in names]))
        potentials[bucket] *= ordered.reshape(
            [sizes[name] if name in names else 1 for name in scopes[bucket]]
        )
    parents = [number[scope[-2]] if len(scope) > 1 else -1 for scope in scopes]
    links = [np.zeros(0, np.int64)] * len(scopes)
    for bucket, parent in enumerate(parents):
        if parent >= 0:
            shape = [sizes[name] if name in scopes[bucket] else 1 for name in scopes[parent]]
            rows = np.arange(math.prod(shape)).reshape(shape)
            links[bucket] = (rows + np.zeros(potentials[parent].shape, np.int64)).ravel()
    potential = np.concatenate([np.zeros(0), *map(np.ravel, potentials)])
    return number, Buckets(
        size=np.array([sizes[name] for name in number], np.int64),
        parent=np.array(parents, np.int64),
        start=np.cumsum([0, *map(np.size, potentials)]),
        potential=potential,
        link_start=np.cumsum([0, *map(len, links)]),
        link=np.concatenate([np.zeros(0, np.int64), *links]),
        table=np.empty_like(potential),
        message=np.empty_like(potential),
        marginal=np.zeros((len(number), max(sizes.values(), default=2))),
    )


def _eliminate(factors: Sequence[Factor], sizes: Mapping[str, int]) -> dict[str, set[str]]:
    """The variables, the one with the fewest neighbours first, each with the neighbours that it then has."""
    graph: dict[str, set[str]] = {name: set() for name in sizes}
    for names, _ in factors:
        for name in names:
            graph[name] |= set(names) - {name}
    heap = sorted((len(others), name) for name, others in graph.items())
    eliminated = {}
    entries = 0
    while heap:
        degree, name = heapq.heappop(heap)
        if name not in graph or degree != len(graph[name]):
            continue
        eliminated[name] = others = graph.pop(name)
        entries += sizes[name] * math.prod(sizes[other] for other in others)
        if entries > MAX_ENTRIES:
            raise InputError(
                f"too many adjacent vertices may flood: exact beliefs would need over {MAX_ENTRIES:,} numbers"
            )
        for other in others:
            graph[other] |= others - {other}
            graph[other].remove(name)
            heapq.heappush(heap, (len(graph[other]), other))
    return eliminated


@kernel
def calibrate(buckets: Buckets, evidence: Integers) -> bool:
    """Fill in `table` and `marginal`, given each variable's value or UNKNOWN. False if that is impossible."""
    for entry in range(len(buckets.table)):
        buckets.table[entry] = buckets.potential[entry]
    for bucket in range(len(buckets.size)):
        if not _send_up(buckets, bucket, evidence[bucket]):
            return False
    for bucket in range(len(buckets.size) - 1, -1, -1):
        _receive_down(buckets, bucket)
    return True


@kernel(inline=True)
def _send_up(buckets: Buckets, bucket: int, known: int) -> bool:
    """Sum the variable out, into its parent. Each row is left as a distribution of the variable."""
    table = buckets.table
    size = buckets.size[bucket]
    largest = 0.0
    for row, first in enumerate(range(buckets.start[bucket], buckets.start[bucket + 1], size)):
        total = 0.0
        for value in range(size):
            table[first + value] *= known in (UNKNOWN, value)
            total += table[first + value]
        for value in range(size if total > 0 else 0):
            table[first + value] /= total
        buckets.message[row] = total
        largest = max(largest, total)
    parent = buckets.parent[bucket]
    if parent < 0 or largest == 0:
        return largest > 0
    links = buckets.link[buckets.link_start[bucket] : buckets.link_start[bucket + 1]]
    above = table[buckets.start[parent] :]
    largest = 0.0
    for entry in range(len(links)):
        above[entry] *= buckets.message[links[entry]]
        largest = max(largest, above[entry])
    for entry in range(len(links) if 0 < largest < 1e-50 else 0):  # or a long product would underflow
        above[entry] /= largest
    return largest > 0


@kernel(inline=True)
def _receive_down(buckets: Buckets, bucket: int) -> None:
    """Weigh each row by its chance, which the parent now knows."""
    size = buckets.size[bucket]
    table = buckets.table[buckets.start[bucket] : buckets.start[bucket + 1]]
    links = buckets.link[buckets.link_start[bucket] : buckets.link_start[bucket + 1]]
    rows = len(table) // size
    for row in range(rows):
        buckets.message[row] = len(links) == 0
    for entry in range(len(links)):
        buckets.message[links[entry]] += buckets.table[buckets.start[buckets.parent[bucket]] + entry]
    total = 0.0
    for value in range(size):
        chance = 0.0
        for row in range(rows):
            table[row * size + value] *= buckets.message[row]
            chance += table[row * size + value]
        buckets.marginal[bucket, value] = chance
        total += chance
    for value in range(size):  # so that what is certain is exactly 1
        buckets.marginal[bucket, value] /= total


@kernel
def sample(buckets: Buckets, uniform: Floats, drawn: Integers) -> None:
    """After `calibrate`, turn (variables, samples) uniform numbers into each bucket's entry.

    An entry's remainder by the variable's size is its value.
    """
    for bucket in range(len(buckets.size) - 1, -1, -1):
        size = buckets.size[bucket]
        parent = buckets.parent[bucket]
        table = buckets.table[buckets.start[bucket] :]
        for each in range(uniform.shape[1]):
            first = 0 if parent < 0 else size * buckets.link[buckets.link_start[bucket] + drawn[parent, each]]
            total = 0.0
            for entry in range(first, first + size):
                total += table[entry]
            left = uniform[bucket, each] * total
            for entry in range(first, first + size):
                if left >= 0 and table[entry] > 0:
                    drawn[bucket, each] = entry
                left -= table[entry]
