"""A graph as its source lists it: what every parser returns."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from model.arrays import Integers
from model.errors import InputError
from model.io.text import FilePath
from model.nodes import whole_number

MAX_NODES = 10_000_000

Columns = dict[str, Sequence[Any]]

_DIGITS = re.compile(r"[0-9]+")
_PADDED = re.compile(r"^(?:\+|-?0[0-9])", re.M)  # 007 and +7 are names


@dataclass(frozen=True)
class Listing:
    source: FilePath  # as messages call it
    labels: Sequence[Any]
    ends: Integers  # (edges, 2) positions in `labels`
    directed: bool = False
    columns: Columns = field(default_factory=dict)  # the edges' attributes
    lines: Sequence[int] = ()  # each edge's line, in a text file
    node_data: Sequence[Mapping[Any, Any]] = ()  # each node's attributes, if nodes have any
    crs: Any = None
    oriented: bool = True  # whether each edge's ends come in the order that its author gave
    exact: bool = False  # whether names that differ at all, such as 1 and 1.0, are different nodes
    semicolons: bool = False  # whether they part its cells, as where the comma is decimal

    def edge_error(self, edge: int, problem: str) -> InputError:
        near, far = (self.labels[end] for end in self.ends[edge])
        line = f", line {self.lines[edge]}" if self.lines else ""
        return InputError(f"{self.source}{line}: the edge from {near} to {far} {problem}")

    def distinct_edges(self) -> int:
        """How many pairs of nodes are joined."""
        return len(np.unique(np.sort(self.ends, axis=1) @ [len(self.labels), 1]))


def by_name(source: FilePath, nodes: Iterable[Hashable], ends: Sequence[Hashable]) -> Listing:
    """From the nodes that are declared, and the names of each edge's two ends in one flat list."""
    labels = list(dict.fromkeys(chain(nodes, ends)))
    position = dict(zip(labels, range(len(labels)), strict=True))
    pairs = np.fromiter(map(position.__getitem__, ends), np.int64, len(ends)).reshape(-1, 2)
    return Listing(source, labels, pairs)


def numbered(source: FilePath, count: int, first: int = 1) -> range:
    """The labels of a file that only says how many nodes it has."""
    if count > MAX_NODES:
        raise InputError(f"{source}: declares {count:,} nodes; the limit is {MAX_NODES:,}")
    return range(first, first + count)


def as_columns(attributes: Sequence[Mapping[Any, Any]]) -> Columns:
    """From a mapping for each edge to a column for each attribute."""
    names = dict.fromkeys(chain.from_iterable(attributes))
    return {str(name): [data.get(name) for data in attributes] for name in names}


def in_order(listing: Listing) -> Listing:
    """With a file's names as sorted labels: ints if all are plain whole numbers, and otherwise text."""
    if isinstance(listing.labels, range):
        return listing
    names = list(map(str, listing.labels))
    meanings: list[Any] = list(map(whole_number, names))
    numbers = None not in meanings and not _PADDED.search("\n".join(names))
    if not numbers:
        meanings = [normalize("NFC", name) for name in names]
    distinct = set(meanings)
    if listing.exact and len(distinct) < len(names):
        meanings, distinct, numbers = names, set(names), False
    labels = sorted(distinct, key=None if numbers else _natural_order)
    place = dict(zip(labels, range(len(labels)), strict=True))
    moved = np.fromiter(map(place.__getitem__, meanings), np.int64, len(meanings))
    node_data = [listing.node_data[old] for old in np.argsort(moved).tolist()] if listing.node_data else ()
    return replace(listing, labels=labels, ends=moved[listing.ends], node_data=node_data)


def _natural_order(label: str) -> tuple[str, str]:
    """room2 comes before room10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), label), label
