"""A user's own transition matrix, checked, from any form that it may come in."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from model.core.graph import Graph
from model.core.matrices import CSR, csr_from_entries
from model.core.nodes import NodeFinder
from model.errors import InputError, RowPlaces
from model.io.rows import Header, as_probability, find_header, read_sheet, split_rows
from model.io.tables import BLANK, Layout, Table, as_table, parse_table
from model.io.text import FilePath
from model.support.arrays import Floats, Integers

# Thirds typed to five decimals pass. Rows are then scaled to sum to 1 exactly.
ROW_SUM_TOLERANCE = 2e-5

_NAME = "the transition matrix"
_LAYOUT = Layout(
    _NAME,
    {"from": ["source"], "to": ["destination", "target"], "probability": ["prob", "p"]},
    required=["from", "to", "probability"],
)

Entries = tuple[Integers, Integers, Floats]  # source, destination, probability


def read_moves(source: Any, graph: Graph) -> CSR:
    """From a file or DataFrame of from,to,probability; a networkx DiGraph; or a square matrix.

    A matrix has a row for each source. With labels (a file, xarray, pandas) it may list the nodes in any
    order; without (scipy.sparse, NumPy) it follows the graph's.
    """
    if isinstance(source, str | PathLike):
        return _from_file(source, graph)
    if isinstance(source, pd.DataFrame) and _LAYOUT.score(list(source)) > (source.shape == (len(graph),) * 2):
        return _from_table(as_table(source, _LAYOUT), graph)
    entries = _from_digraph(source, graph) if hasattr(source, "is_directed") else _from_matrix(source, graph)
    return _checked(graph, entries, None)


def _from_file(path: FilePath, graph: Graph) -> CSR:
    finder = NodeFinder(graph)
    as_r_names = cache(lambda: _r_names(graph))

    def column_node(name: str) -> int | None:
        found = finder.find(name)
        return as_r_names().get(name) if found is None else found

    def square_score(cells: list[str]) -> int:
        """How many nodes the cells name, if that is most of the graph's and nearly all of the cells."""
        count = len(set(map(column_node, cells)) - {None}) if 2 * len(cells) > len(graph) else 0
        return count if 2 * count > len(graph) and count > len(cells) - 3 else 0

    lines = read_sheet(path, lambda cells: max(_LAYOUT.score(cells), square_score(cells))).split("\n")
    named = find_header(lines, _LAYOUT.score).score
    header = None if named == len(_LAYOUT.columns) else find_header(lines, square_score)
    if header is None or header.score <= named:
        return _from_table(parse_table(path, lines, _LAYOUT), graph)
    return _from_square(path, lines, header, list(map(column_node, header.cells)), graph)


def _r_names(graph: Graph) -> dict[str, int | None]:
    """R calls the column of node 1 X1 or V1, and that of the living room living.room."""
    found: dict[str, int | None] = {}
    for position, label in enumerate(graph.labels):
        dotted = re.sub(r"\W", ".", str(label))
        for name in [dotted] if dotted[:1].isalpha() else [f"X{dotted}", f"V{dotted}"]:
            found[name] = None if name in found else position
    return found


def _from_square(
    path: FilePath, lines: list[str], header: Header, columns: list[int | None], graph: Graph
) -> CSR:
    """The header names the destinations. Each row names its source, or they follow the header's order."""
    finder = NodeFinder(graph)
    size = len(graph)
    rows = list(split_rows(path, lines[header.line :], header.separator, header.line + 1))
    has_corner = len(columns) > size or columns[0] is None
    far = columns[has_corner:]
    if None in far:
        name = header.cells[has_corner + far.index(None)]
        raise InputError.at(path, header.line, finder.unknown(name, "the column"))
    if not len(set(far)) == len(far) == len(rows) == size:
        expected = f"from,to,probability, or one that names each of the {size:,} nodes, above a row for each"
        raise InputError.at(path, header.line, f"expected the header {expected}")
    are_named = has_corner or any(len(cells) > size for _, cells in rows)
    near = [finder.find(cells[0]) for _, cells in rows] if are_named else far
    values = np.zeros((size, size))
    for row, (line, cells) in enumerate(rows):
        entries = cells[are_named:]
        if near[row] is None:
            raise InputError.at(path, line, finder.unknown(cells[0], "the row"))
        if near[row] in near[:row] or len(entries) > size:
            raise InputError.at(path, line, f"expected one row for each node, with {size:,} probabilities")
        meaning = {cell: as_probability(cell or 0) for cell in set(entries)}
        if wrong := [cell for cell, value in meaning.items() if value is None]:
            raise InputError.at(path, line, f"expected a probability, not {wrong[0][:40]!r}")
        values[row, : len(entries)] = [meaning[cell] for cell in entries]
    down, across = np.nonzero(values)
    places = RowPlaces(str(path), "line", np.array([line for line, _ in rows])[down])
    return _checked(graph, (np.array(near)[down], np.array(far)[across], values[down, across]), places)


def _from_table(table: Table, graph: Graph) -> CSR:
    finder = NodeFinder(graph)
    near = table.nodes("from", finder)
    far = table.nodes("to", finder)
    table.refuse((near == BLANK) | (far == BLANK), "expected a node under from, and one under to")
    table.refuse(pd.Index(near * len(graph) + far).duplicated(), "repeats the from and to of an earlier row")
    probability = table.convert("probability", as_probability, "a probability")
    return _checked(graph, (near, far, probability), table.places)


def _from_digraph(digraph: Any, graph: Graph) -> Entries:
    if not digraph.is_directed():
        raise InputError(f"{_NAME}: expected a directed graph, whose edges each have a probability")
    finder = NodeFinder(graph)
    moves: dict[tuple[int, int], float] = defaultdict(float)  # a MultiDiGraph's parallel edges add up
    for source, destination, data in digraph.edges(data=True):
        ends = finder.require(source, f"{_NAME}: node"), finder.require(destination, f"{_NAME}: node")
        probability = as_probability(data.get("probability", data.get("weight")))
        if probability is None:
            raise InputError(f"{_NAME}: the edge from {source} to {destination} has no probability or weight")
        moves[ends] += probability
    near, far = np.array(list(moves), np.int64).reshape(-1, 2).T
    return near, far, np.fromiter(moves.values(), float)


def _from_matrix(matrix: Any, graph: Graph) -> Entries:
    if hasattr(matrix, "dims") and getattr(matrix, "ndim", 0) == 2:
        matrix = matrix.T if matrix.dims in (("destination", "source"), ("to", "from")) else matrix
        matrix = matrix.to_pandas() if all(dim in matrix.coords for dim in matrix.dims) else matrix.values
    try:
        numbers = matrix.tocoo(copy=True) if hasattr(matrix, "tocoo") else np.asarray(matrix, float)
    except (TypeError, ValueError):
        raise InputError(f"{_NAME}: expected a matrix of numbers, a networkx DiGraph or a CSV file") from None
    if numbers.shape != (len(graph),) * 2:
        raise InputError(f"{_NAME} has the shape {numbers.shape}; expected {(len(graph),) * 2}")
    if isinstance(numbers, np.ndarray):
        near, far = numbers.nonzero()
        probability = numbers[near, far]
    else:
        numbers.sum_duplicates()
        near, far = numbers.coords
        probability = numbers.data.astype(float)
    if isinstance(matrix, pd.DataFrame):
        finder = NodeFinder(graph)
        rows, columns = (
            np.array([finder.require(n, f"{_NAME}: node") for n in axis]) for axis in matrix.axes
        )
        if matrix.index.has_duplicates or matrix.columns.has_duplicates:
            raise InputError(f"{_NAME} names a node twice; expected one row and one column for each")
        near, far = rows[near], columns[far]
    return near, far, probability


def _checked(graph: Graph, entries: Entries, places: RowPlaces | None) -> CSR:
    """`places` are those of the entries, if they come from a table."""
    near, far, probability = entries

    def error(entry: int | None, problem: str) -> InputError:
        if places and entry is not None:
            return places.error(entry, problem)
        return InputError(f"{places.source if places else _NAME}: {problem}")

    valid = (probability >= 0) & (probability <= 1 + ROW_SUM_TOLERANCE)
    if not valid.all():
        entry = int(valid.argmin())
        ends = f"from {graph.labels[near[entry]]} to {graph.labels[far[entry]]}"
        raise error(entry, f"the probability {ends} is {probability[entry]:g}; expected 0 to 1")
    totals = np.bincount(near, probability, len(graph))
    wrong = np.abs(totals - 1) > ROW_SUM_TOLERANCE
    if wrong[near].any():
        entry = int(wrong[near].argmax())
        label = graph.labels[near[entry]]
        raise error(
            entry, f"the probabilities from node {label} sum to {totals[near[entry]]:.9g}; expected 1"
        )
    if wrong.any():
        label = graph.labels[wrong.argmax()]
        raise error(None, f"no move leaves node {label}; expected probabilities from it that sum to 1")
    kept = probability > 0
    return csr_from_entries(len(graph), near[kept], far[kept], (probability / totals[near])[kept])
