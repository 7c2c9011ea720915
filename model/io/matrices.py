"""A user's own transition matrix, checked, from any form that it may come in."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from model.arrays import Floats, Integers
from model.errors import InputError
from model.graph import Graph
from model.io.rows import as_probability, find_header
from model.io.sheets import read_sheet
from model.io.squares import SquareReader
from model.io.tables import BLANK, Layout, Places, Table, as_table, parse_table
from model.io.text import FilePath
from model.motion.sparse import CSR, csr_from_entries
from model.nodes import NodeFinder

# Thirds typed to five decimals pass. Rows are then scaled to sum to 1 exactly.
ROW_SUM_TOLERANCE = 2e-5

_NAME = "the transition matrix"
_LAYOUT = Layout(
    _NAME,
    {"from": ["source"], "to": ["destination", "target"], "probability": ["prob", "p"]},
    required=["from", "to", "probability"],
)

Entries = tuple[Integers, Integers, Floats]  # source, destination, probability
Blame = Callable[[int | None, str], InputError]  # an error about one entry, or about none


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
    return _checked(graph, entries, lambda _, problem: InputError(f"{_NAME}: {problem}"))


def _from_file(path: FilePath, graph: Graph) -> CSR:
    square = SquareReader(graph)
    lines = read_sheet(path, lambda cells: max(_LAYOUT.score(cells), square.score(cells))).split("\n")
    named = find_header(lines, _LAYOUT.score).score
    header = None if named == len(_LAYOUT.columns) else find_header(lines, square.score)
    if header is None or header.score <= named:
        return _from_table(parse_table(path, lines, _LAYOUT), graph)
    entries, places = square.entries(path, lines, header)
    return _checked(graph, entries, _blame(places))


def _blame(places: Places) -> Blame:
    return lambda row, problem: (
        InputError(f"{places.source}: {problem}") if row is None else places.error(row, problem)
    )


def _from_table(table: Table, graph: Graph) -> CSR:
    finder = NodeFinder(graph)
    near, far = table.nodes("from", finder), table.nodes("to", finder)
    table.refuse((near == BLANK) | (far == BLANK), "expected a node under from, and one under to")
    table.refuse(pd.Index(near * len(graph) + far).duplicated(), "repeats the from and to of an earlier row")
    probability = table.convert("probability", as_probability, "a probability")
    return _checked(graph, (near, far, probability), _blame(table.places))


def _from_digraph(digraph: Any, graph: Graph) -> Entries:
    if not digraph.is_directed():
        raise InputError(f"{_NAME}: expected a directed graph, whose edges each have a probability")
    finder = NodeFinder(graph)
    near, far, probability = [], [], []
    for source, destination, data in digraph.edges(data=True):
        near.append(finder.require(source, f"{_NAME}: node"))
        far.append(finder.require(destination, f"{_NAME}: node"))
        probability.append(as_probability(data.get("probability", data.get("weight"))))
        if probability[-1] is None:
            raise InputError(f"{_NAME}: the edge from {source} to {destination} has no probability or weight")
    return np.array(near, np.int64), np.array(far, np.int64), np.array(probability, float)


def _from_matrix(matrix: Any, graph: Graph) -> Entries:
    import scipy.sparse

    if hasattr(matrix, "dims") and matrix.ndim == 2:
        matrix = matrix.T if matrix.dims in (("destination", "source"), ("to", "from")) else matrix
        matrix = matrix.to_pandas() if all(dim in matrix.coords for dim in matrix.dims) else matrix.values
    try:
        sparse = scipy.sparse.coo_array(
            matrix if scipy.sparse.issparse(matrix) else np.asarray(matrix, float)
        )
    except (TypeError, ValueError):
        raise InputError(f"{_NAME}: expected a matrix of numbers, a networkx DiGraph or a CSV file") from None
    if sparse.shape != (len(graph),) * 2:
        raise InputError(f"{_NAME} has the shape {sparse.shape}; expected {(len(graph),) * 2}")
    sparse.sum_duplicates()
    near, far = sparse.coords
    if isinstance(matrix, pd.DataFrame):
        finder = NodeFinder(graph)
        rows, columns = (
            np.array([finder.require(n, f"{_NAME}: node") for n in axis]) for axis in matrix.axes
        )
        near, far = rows[near], columns[far]
    return near, far, sparse.data.astype(float)


def _checked(graph: Graph, entries: Entries, blame: Blame) -> CSR:
    near, far, probability = entries
    for entry in np.flatnonzero(~((probability >= 0) & (probability <= 1 + ROW_SUM_TOLERANCE)))[:1].tolist():
        ends = f"from {graph.labels[near[entry]]} to {graph.labels[far[entry]]}"
        raise blame(entry, f"the probability {ends} is {probability[entry]:g}; expected 0 to 1")
    totals = np.bincount(near, probability, len(graph))
    wrong = np.abs(totals - 1) > ROW_SUM_TOLERANCE
    for entry in np.flatnonzero(wrong[near])[:1].tolist():
        node = near[entry]
        raise blame(
            entry, f"the probabilities from node {graph.labels[node]} sum to {totals[node]:.9g}; expected 1"
        )
    for node in np.flatnonzero(wrong)[:1]:
        raise blame(
            None, f"no move leaves node {graph.labels[node]}; expected probabilities from it that sum to 1"
        )
    kept = probability > 0
    moves, move = np.unique(near[kept].astype(np.int64) * len(graph) + far[kept], return_inverse=True)
    summed = np.bincount(move, (probability / totals[near])[kept])  # a MultiDiGraph's parallel edges add up
    return csr_from_entries(len(graph), moves // len(graph), moves % len(graph), summed)
