"""Rows with no header. Each reading of them is tried, and they are refused if two remain."""

import warnings
from contextlib import suppress
from pathlib import Path

from model.errors import InputError
from model.io.graphs.listing import Listing
from model.io.graphs.lists import (
    adjacency_matrix,
    edge_list,
    neighbour_lists,
    quoted,
    refuse_strays,
    with_counts,
)
from model.io.rows import Row, as_numbers
from model.io.text import FilePath
from model.nodes import whole_number

_TOP = 20  # rows in which a title may stand


def parse_rows(path: FilePath, rows: list[Row], form: str | None) -> Listing:
    if not rows:
        return edge_list(path, rows)
    width = len(rows[-1][1])
    titled = len(rows) - width < _TOP and all(
        len(cells) < width and not _is_numbers(cells) for _, cells in rows[:-width]
    )
    if matrix := adjacency_matrix(path, rows, form) or (
        titled and adjacency_matrix(path, rows[-width:], form)
    ):
        return matrix
    rows = below_titles(path, rows)
    if matrix := adjacency_matrix(path, rows, form):
        return matrix
    only_bits = len(rows) > 2 and width > 2 and all(cell in ("0", "1") for _, cells in rows for cell in cells)
    if form == "matrix" or only_bits or not rows[0][1][0]:
        expected = "the two ends of an edge, or a square matrix with a row and a column for each node"
        raise InputError.at(path, rows[0][0], f"expected {expected}")
    if counted := _under_counts(path, rows, form):
        return counted
    wide = next((row for row in rows if len(row[1]) > 2), None)
    # The option chooses among the readings that fit. It does not impose one where only another does.
    if wide and (form is None or form not in (_readings(path, rows) or [form])):
        raise too_many_cells(path, wide, rows)
    if form == "adjlist":
        return refuse_strays(neighbour_lists(path, rows), rows)
    listing = edge_list(path, rows)
    if form is None and len(rows) > 3 and listing.ends[1:].min() > 1 and not _is_numbers(rows[0][1]):
        problem = "shares no node with the rest, so it could be a heading or an edge"
        advice = "if a heading, write from and to instead; if an edge, move it further down"
        if listing.ends[2:].min() < 4:  # the second row would be as doubtful otherwise
            raise InputError.at(path, rows[0][0], f"{quoted(rows[0][1])} {problem}; {advice}")
    return listing


def _is_numbers(cells: list[str]) -> bool:
    return all(whole_number(cell) is not None for cell in cells[:2])


def below_titles(path: FilePath, rows: list[Row]) -> list[Row]:
    """Leave out the first rows if they are words above a table of numbers, and name none of its nodes."""
    count = next((index for index, (_, cells) in enumerate(rows[:_TOP]) if _is_numbers(cells)), 0)
    if not count or count > len(rows) - count or not all(_is_numbers(cells) for _, cells in rows[count:]):
        return rows
    below = {cell for _, cells in rows[count:] for cell in cells}
    if any(cells[0] in below or cells[-1] in below for _, cells in rows[:count]):
        return rows
    warnings.warn(f"{path}: what stands above line {rows[count][0]} is read as a heading", stacklevel=2)
    return rows[count:]


def too_many_cells(path: FilePath, row: Row, rows: list[Row]) -> InputError:
    """The refusal of a row with more than an edge's two ends."""
    offers = [f"{reading} (give `graph_format={form!r}`)" for form, reading in _readings(path, rows).items()]
    advice = "name the columns in a header such as from,to,length, and quote any name that holds a separator"
    problem = f"could be {', or '.join(offers)}" if offers else "has more cells than an edge's two ends"
    return InputError.at(path, row[0], f"{quoted(row[1])} {problem}; {'or ' * bool(offers)}{advice}")


def _readings(path: FilePath, rows: list[Row]) -> dict[str, str]:
    """The formats that fit every row, if some have more than two cells."""
    widths = {len(cells) for _, cells in rows}
    readings = {}
    if len(widths) == 1 and (as_numbers([cells[2] for _, cells in rows]) >= 0).all():
        readings["edges"] = "an edge and its weight"
    elif len(widths) == 1 and all(_is_numbers(cells) for _, cells in rows):
        readings["edges"] = "an edge and a remark"
    if len({cells[0] for _, cells in rows}) == len(rows):
        with suppress(InputError):
            lists = refuse_strays(neighbour_lists(path, rows), rows)
            if len(lists.ends) == 2 * lists.distinct_edges() and len(rows) > 3:  # each edge from both ends
                readings.clear()
            readings["adjlist"] = "a node and its neighbours"
    with suppress(InputError):
        if widths == {len(rows)} and adjacency_matrix(path, rows, "matrix"):
            readings["matrix"] = "a row of a matrix"
    return readings


def _under_counts(path: FilePath, rows: list[Row], form: str | None) -> Listing | None:
    """The edges below a count of nodes and edges. Refuses a first row that may or may not be such a count."""
    top = 2 if [len(cells) for _, cells in rows[:2]] == [1, 1] else 1
    line, words, rest = rows[0][0], [cell for _, cells in rows[:top] for cell in cells], rows[top:]
    counts = [count for count in map(whole_number, words) if count is not None and count >= 0]
    if len(counts) < len(words) or len(counts) > 4 or not rest:
        counts = []
    if len(counts) > 1 and form != "counted" and _is_metis(path, line, counts, rest):
        raise InputError.at(path, line, "this is the METIS format, which is not read; expected an edge list")
    if len(counts) == 2:
        nodes, edges = counts
        listed = len(rest) == nodes + edges and all(len(cells) == 1 for _, cells in rest[:nodes])
        names, below = ([cells[0] for _, cells in rest[:nodes]], rest[nodes:]) if listed else ([], rest)
        if form == "counted" or (len(below) in (edges, 2 * edges) and _fit(below, nodes, edges)):
            if form == "counted" or top == 2 or listed:
                return with_counts(edge_list(path, below, names), line, nodes, edges)
            raise InputError.at(
                path,
                line,
                f"{quoted(words)} could be an edge, or count the {nodes:,} nodes and {edges:,} edges below; "
                "if it counts them, give `graph_format='counted'`; if it is an edge, move it further down",
            )
    if form == "counted":
        raise InputError.at(path, line, "expected the number of nodes, and then the number of edges")
    if (
        counts
        and (len(counts) == 1 or (len(rest) > 3 and len(rest) in counts))
        and _are_counts(path, counts, rest)
    ):
        problem = (
            "could name nodes, or count what is below; if it counts, delete it; if not, move it further down"
        )
        raise InputError.at(path, line, f"{quoted(words)} {problem}")
    return None


def _fit(rows: list[Row], nodes: int, edges: int) -> bool:
    """Whether these could be that many edges, listed from one end or both, among that many nodes."""
    if len(rows) < 2 or len({len(cells) for _, cells in rows}) != 1 or len(rows[0][1]) < 2:
        return False
    names = {cell for _, cells in rows for cell in cells[:2]}
    if len(names) > nodes or (
        len(names) < nodes and any((whole_number(name) or 0) > nodes for name in names)
    ):
        return False
    return edges in (len(rows), len({frozenset(cells[:2]) for _, cells in rows}))


def _are_counts(path: FilePath, counts: list[int], rows: list[Row]) -> bool:
    """Whether the numbers are the sizes of the rows, read as edges, as neighbour lists or as a matrix."""
    lists = neighbour_lists(path, rows)
    sizes = [(len({cell for _, cells in rows for cell in cells[:2]}), len(rows))]
    sizes += [(len(lists.labels), lists.distinct_edges())]
    return any(counts[:2] in ([n], [m], [n, m], [m, n]) or counts == [n, n, m] for n, m in sizes)


def _is_metis(path: FilePath, line: int, counts: list[int], rows: list[Row]) -> bool:
    """Under the counts, the line i lists the neighbours of node i."""
    if len(rows) == counts[0] and Path(path).suffix.lower() in (".graph", ".metis"):
        return True
    if rows[-1][0] - line > counts[0] or sum(len(cells) for _, cells in rows) != 2 * counts[1]:
        return False
    pairs = {(str(number - line), cell) for number, cells in rows for cell in cells}
    return all(near != far and (far, near) in pairs for near, far in pairs)
