"""A graph as its source lists it: what every parser returns, and its making from rows of cells."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from model.core.nodes import whole_number
from model.errors import InputError
from model.io.rows import Row, as_numbers, is_blank
from model.io.text import FilePath
from model.support.arrays import Integers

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

    def node_error(self, node: int, problem: str) -> InputError:
        """At the first line where an edge names the node."""
        edges = np.flatnonzero((self.ends == node).any(axis=1))
        line = f", line {self.lines[edges[0]]}" if self.lines and len(edges) else ""
        return InputError(f"{self.source}{line}: {self.labels[node][:40]!r} {problem}")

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


def refusal(path: FilePath, row: Row, problem: str) -> InputError:
    """An error that quotes the row."""
    line, cells = row
    return InputError.at(path, line, f"{' '.join(cells[:8])[:80]!r} {problem}")


def edge_list(
    path: FilePath,
    rows: list[Row],
    nodes: Iterable[str] = (),
    header: Sequence[str] = (),
    near: int = 0,
    far: int = 1,
) -> Listing:
    """An edge a row, with its ends in the columns `near` and `far`."""
    ends: list[str] = []
    last = max(near, far)
    width = 0
    for line, cells in rows:
        size = len(cells)
        if size > width:
            width = size
        if size <= last or not (cells[near] and cells[far]):
            raise InputError.at(path, line, f"expected the two ends of an edge, not {' '.join(cells)[:80]!r}")
        ends += cells[near], cells[far]
    thirds = [cells[2] for _, cells in rows[:100] if len(cells) > 2]
    if not header and width > 2 and not np.isnan(as_numbers(thirds)).any():
        header = "from", "to", "weight"
    columns: Columns = {}
    for column, name in enumerate([*header, *[""] * (width - len(header))]):
        if name in columns:
            raise InputError(f"{path}: two columns are called {name}; expected one")
        if column not in (near, far) and (name or column > last):  # pandas and R number the rows first
            columns[name or str(column + 1)] = [
                cells[column] if column < len(cells) else "" for _, cells in rows
            ]
    return replace(by_name(path, nodes, ends), columns=columns, lines=[line for line, _ in rows])


def neighbour_lists(path: FilePath, rows: list[Row]) -> Listing:
    """A node a row, and then its neighbours."""
    ends: list[str] = []
    lines = []
    for line, cells in rows:
        if not (cells and cells[0]):
            raise InputError.at(path, line, "expected a node before its neighbours")
        for neighbour in filter(None, cells[1:]):
            ends += cells[0], neighbour
            lines.append(line)
    return replace(by_name(path, [cells[0] for _, cells in rows], ends), lines=lines)


def refuse_strays(listing: Listing, rows: list[Row]) -> Listing:
    """Refuse a neighbour with no line of its own, if the file's other lines suggest that it needs one."""
    heads = len({cells[0] for _, cells in rows})  # these come first among the labels
    if heads == len(listing.labels):
        return listing
    near, far = listing.ends[listing.ends[:, 1] < heads].T
    from_both_ends = 2 * np.isin(near * heads + far, far * heads + near).sum() > len(near)
    by_number = all(whole_number(label) is not None for label in listing.labels[:heads])
    for node, label in enumerate(listing.labels[heads:], heads):
        if from_both_ends or is_blank(label) or (by_number and whole_number(label) is None):
            problem = "has no line of its own, so it could be a slip or a node; correct it, or give it a line"
            raise listing.node_error(node, problem)
    return listing


def with_counts(listing: Listing, line: int, nodes: int, edges: int, first: int | None = None) -> Listing:
    """Honour the counts that a line declares. Nodes with no edge are added, numbered from `first`."""
    path = listing.source
    named = len(listing.labels)
    if edges != len(listing.ends) and edges not in (distinct := listing.distinct_edges(), 2 * distinct):
        raise InputError.at(path, line, f"declares {edges:,} edges, but {len(listing.ends):,} are listed")
    if named == nodes:
        return listing
    numbers = list(map(whole_number, listing.labels))
    if first is None:
        first = 0 if 0 in numbers else 1 if nodes in numbers else None
    labels = range(0) if first is None else numbered(path, nodes, first)
    if first is None or not all(number is not None and number in labels for number in numbers):
        raise InputError.at(path, line, f"declares {nodes:,} nodes, but the edges name {named:,}")
    return replace(listing, labels=labels, ends=(np.array(numbers, np.int64) - first)[listing.ends])


def in_order(listing: Listing) -> Listing:
    """With a file's names as sorted labels: ints if all are plain whole numbers, and otherwise text."""
    if isinstance(listing.labels, range):
        return listing
    names = list(map(str, listing.labels))
    meanings: list[Any] = list(map(whole_number, names))
    numbers = None not in meanings and not _PADDED.search("\n".join(names))
    if not numbers:
        meanings = [normalize("NFC", name) for name in names]
    if listing.exact and len(set(meanings)) < len(names):
        meanings = names
        numbers = False
    labels = sorted(set(meanings), key=None if numbers else _natural_order)
    place = dict(zip(labels, range(len(labels)), strict=True))
    moved = np.fromiter(map(place.__getitem__, meanings), np.int64, len(meanings))
    node_data = [listing.node_data[old] for old in np.argsort(moved).tolist()] if listing.node_data else ()
    return replace(listing, labels=labels, ends=moved[listing.ends], node_data=node_data)


def _natural_order(label: str) -> tuple[str, str]:
    """room2 comes before room10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), label), label
