"""Rows of cells as edges, as neighbour lists or as a matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from model.errors import InputError
from model.io.graphs.listing import Columns, Listing, by_name, numbered
from model.io.rows import Row, as_numbers, is_blank
from model.io.text import FilePath
from model.nodes import whole_number


def quoted(cells: Sequence[str]) -> str:
    return repr(" ".join(cells[:8])[:80])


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
    last, width = max(near, far), 0
    for line, cells in rows:
        size = len(cells)
        if size <= last or not (cells[near] and cells[far]):
            raise InputError.at(path, line, f"expected the two ends of an edge, not {quoted(cells)}")
        ends += cells[near], cells[far]
        if size > width:
            width = size
    if (
        not header
        and width > 2
        and (as_numbers([cells[2] for _, cells in rows[:100] if cells[2:]]) > -np.inf).all()
    ):
        header = "from", "to", "weight"
    columns: Columns = {}
    for column, name in enumerate([*header, *map(str, range(len(header) + 1, width + 1))]):
        if name in columns:
            raise InputError(f"{path}: two columns are called {name}; expected one")
        if column not in (near, far) and (name or column > last):  # pandas and R number the rows first
            cells = [cells[column] if column < len(cells) else "" for _, cells in rows]
            columns[name or str(column + 1)] = cells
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
    for edge in np.flatnonzero(listing.ends[:, 1] >= heads).tolist():
        label = listing.labels[listing.ends[edge, 1]]
        if from_both_ends or is_blank(label) or (by_number and whole_number(label) is None):
            problem = "has no line of its own, so it could be a slip or a node; correct it, or give it a line"
            raise InputError.at(listing.source, listing.lines[edge], f"{label[:40]!r} {problem}")
    return listing


def adjacency_matrix(path: FilePath, rows: list[Row], form: str | None) -> Listing | None:
    """The graph of a square table, bare or with its nodes' names, if the rows are that and nothing else."""
    top = rows[0][1]
    if len(top) not in (len(rows) - 1, len(rows)) or len(rows) < (2 if form == "matrix" else 3):
        return None
    across = top[1 - len(rows) :]
    fold = str.casefold if len(set(map(str.casefold, across))) == len(across) else str
    by_node = {fold(cells[0]): (line, cells) for line, cells in rows[1:]}
    has_corner = len(top) == len(rows)
    named = sorted(map(fold, across)) == sorted(by_node)
    named &= whole_number(top[0]) is None if has_corner else any(len(cells) > len(top) for _, cells in rows)
    labels: Sequence[object]
    if named:  # blank cells, which are 0, may have been cut from a row's end
        rows = [by_node[fold(name)] for name in across]
        labels = [cells[0] for _, cells in rows]
        rows = [(line, cells[1:] + [""] * (len(labels) + 1 - len(cells))) for line, cells in rows]
    else:
        rows, labels = (rows, range(len(rows))) if has_corner else (rows[1:], top)
    if len(set(labels)) < len(labels) or any(len(cells) != len(labels) for _, cells in rows):
        return None
    values = as_numbers([cell or "0" for _, cells in rows for cell in cells]).reshape(len(rows), -1)
    for row, column in np.argwhere(~((values >= 0) & (values < np.inf)))[:1].tolist():
        if top[0] and form != "matrix":
            return None
        line, cells = rows[row]
        raise InputError.at(
            path, line, f"expected a number, 0 or more, in a matrix, not {cells[column][:40]!r}"
        )
    certain = len(values) > 2 and (named or np.isin(values, (0, 1)).all())
    certain |= len(values) > 3 and (values == values.T).all() and not values.diagonal().any()
    if not (certain or form == "matrix" or not top[0]):
        return None
    return Listing(path, labels, np.argwhere(values), True, {"weight": values[values != 0].tolist()})


def with_counts(listing: Listing, line: int, nodes: int, edges: int, first: int | None = None) -> Listing:
    """Honour the counts that a line declares. Nodes with no edge are added, numbered from `first`."""
    path, named = listing.source, len(listing.labels)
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
