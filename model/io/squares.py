"""A transition matrix saved as a square table, as pandas, R and spreadsheets do."""

import re
from functools import cached_property

import numpy as np

from model.arrays import Floats, Integers
from model.errors import InputError
from model.graph import Graph
from model.io.rows import Header, as_probability, split_rows
from model.io.tables import Places
from model.io.text import FilePath
from model.nodes import NodeFinder


class SquareReader:
    """The header names the destinations. Each row names its source, or they follow the header's order."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._finder = NodeFinder(graph)

    def score(self, cells: list[str]) -> int:
        """How many nodes the cells name, if that is most of the graph's."""
        count = len(set(map(self._column, cells)) - {None}) if 2 * len(cells) > len(self._graph) else 0
        return count if 2 * count > len(self._graph) and count > len(cells) - 3 else 0

    def entries(
        self, path: FilePath, lines: list[str], header: Header
    ) -> tuple[tuple[Integers, Integers, Floats], Places]:
        """The source, destination and probability of each cell that is not 0, and their lines."""
        rows = list(split_rows(path, lines[header.line :], header.separator, header.line + 1))
        size = len(self._graph)
        cornered = len(header.cells) > size or self._column(header.cells[0]) is None
        names = header.cells[cornered:]
        far = [self._column(name) for name in names]
        if None in far:
            raise InputError.at(path, header.line, self._finder.unknown(names[far.index(None)], "the column"))
        if not len(set(far)) == len(far) == len(rows) == size:
            expected = (
                f"from,to,probability, or one that names each of the {size:,} nodes, above a row for each"
            )
            raise InputError.at(path, header.line, f"expected the header {expected}")
        rows_named = cornered or any(len(cells) > size for _, cells in rows)
        near = [self._finder.find(cells[0]) for _, cells in rows] if rows_named else far
        values, seen = np.zeros((size, size)), set()
        for row, (line, cells) in enumerate(rows):
            if near[row] is None:
                raise InputError.at(path, line, self._finder.unknown(cells[0], "the row"))
            if near[row] in seen or len(cells) > size + rows_named:
                raise InputError.at(
                    path, line, f"expected one row for each node, with {size:,} probabilities"
                )
            seen.add(near[row])
            meaning = {cell: as_probability(cell or 0) for cell in set(cells[rows_named:])}
            for cell in (cell for cell, value in meaning.items() if value is None):
                raise InputError.at(path, line, f"expected a probability, not {cell[:40]!r}")
            values[row, : len(cells) - rows_named] = [meaning[cell] for cell in cells[rows_named:]]
        down, across = np.nonzero(values)
        places = Places(str(path), "line", np.array([line for line, _ in rows])[down])
        return (np.array(near)[down], np.array(far)[across], values[down, across]), places

    def _column(self, name: str) -> int | None:
        found = self._finder.find(name)
        return self._as_r_names.get(name) if found is None else found

    @cached_property
    def _as_r_names(self) -> dict[str, int | None]:
        """R calls the column of node 1 X1 or V1, and that of the living room living.room."""
        found: dict[str, int | None] = {}
        for position, label in enumerate(self._graph.labels):
            dotted = re.sub(r"\W", ".", str(label))
            for name in [dotted] if dotted[:1].isalpha() else [f"X{dotted}", f"V{dotted}"]:
                found[name] = None if name in found else position
        return found
