"""Rows with no header: a matrix, edges under their counts, plain edges, or neighbour lists."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from model.core.nodes import whole_number
from model.errors import InputError
from model.io.graphs.listing import Listing, edge_list, neighbour_lists, refusal, refuse_strays, with_counts
from model.io.rows import Row, as_numbers
from model.io.text import FilePath

_TOP = 20  # rows in which a title may stand


def parse_bare_rows(path: FilePath, rows: list[Row], form: str | None) -> Listing:
    """`form` is the user's `graph_format`. It chooses among the readings that fit, and imposes no other."""
    if not rows:
        return edge_list(path, rows)
    if matrix := _matrix(path, rows, form) or _matrix(path, _last_square(rows), form):
        return matrix
    rows = below_titles(path, rows)
    if matrix := _matrix(path, rows, form):
        return matrix
    if form == "matrix" or _looks_like_a_matrix(rows):
        raise refusal(path, rows[0], "is neither an edge nor a row of a square matrix")
    if counted := _counted_edges(path, rows, form):
        return counted
    wide = next((row for row in rows if len(row[1]) > 2), None)
    if wide:
        fitting = _readings(path, rows)
        if form is None or (fitting and form not in fitting):
            raise too_many_cells(path, wide, rows)
    if form == "adjlist":
        return refuse_strays(neighbour_lists(path, rows), rows)
    edges = edge_list(path, rows)
    if form is None and not _starts_with_numbers(rows[0]) and _only_the_first_stands_apart(edges):
        problem = "shares no node with the rest, so it could be a heading or an edge"
        advice = "if a heading, write from and to instead; if an edge, move it further down"
        raise refusal(path, rows[0], f"{problem}; {advice}")
    return edges


def _starts_with_numbers(row: Row) -> bool:
    return all(whole_number(cell) is not None for cell in row[1][:2])


def _only_the_first_stands_apart(edges: Listing) -> bool:
    """Whether no other edge touches the first, though a later one touches the second."""
    # Nodes are numbered as they appear: 0 and 1 are the first edge's, and then 2 and 3 the second's.
    return len(edges.ends) > 3 and edges.ends[1:].min() > 1 and edges.ends[2:].min() < 4


def below_titles(path: FilePath, rows: list[Row]) -> list[Row]:
    """Leave out the first rows if they are words above a table of numbers, and name none of its nodes."""
    first = next((index for index, row in enumerate(rows[:_TOP]) if _starts_with_numbers(row)), 0)
    titles = rows[:first]
    table = rows[first:]
    if not titles or len(titles) > len(table) or not all(map(_starts_with_numbers, table)):
        return rows
    nodes = {cell for _, cells in table for cell in cells}
    if any(cells[0] in nodes or cells[-1] in nodes for _, cells in titles):
        return rows
    warnings.warn(f"{path}: what stands above line {table[0][0]} is read as a heading", stacklevel=2)
    return table


def too_many_cells(path: FilePath, row: Row, rows: list[Row]) -> InputError:
    """The refusal of a `row` with more than an edge's two ends, with the readings that fit all the `rows`."""
    offers = [f"{reading} (give `graph_format={form!r}`)" for form, reading in _readings(path, rows).items()]
    advice = "name the columns in a header such as from,to,length, and quote any name that holds a separator"
    if offers:
        return refusal(path, row, f"could be {', or '.join(offers)}; or {advice}")
    return refusal(path, row, f"has more cells than an edge's two ends; {advice}")


def _readings(path: FilePath, rows: list[Row]) -> dict[str, str]:
    """Each format that fits rows of more than two cells, and what a row would then be."""
    readings = {}
    if len({len(cells) for _, cells in rows}) == 1:
        if (as_numbers([cells[2] for _, cells in rows]) >= 0).all():
            readings["edges"] = "an edge and its weight"
        elif all(map(_starts_with_numbers, rows)):
            readings["edges"] = "an edge and a remark"
    if len({cells[0] for _, cells in rows}) == len(rows):
        with suppress(InputError):
            lists = refuse_strays(neighbour_lists(path, rows), rows)
            if len(rows) > 3 and len(lists.ends) == 2 * lists.distinct_edges():
                readings.clear()  # every edge is listed from both ends, which weights would not be by chance
            readings["adjlist"] = "a node and its neighbours"
    with suppress(InputError):
        if all(len(cells) == len(rows) for _, cells in rows) and _matrix(path, rows, "matrix"):
            readings["matrix"] = "a row of a matrix"
    return readings


def _last_square(rows: list[Row]) -> list[Row]:
    """As many of the last rows as the last has cells, if only short lines of words stand above them."""
    size = len(rows[-1][1])
    titles = rows[:-size]
    if len(titles) < _TOP and all(len(row[1]) < size and not _starts_with_numbers(row) for row in titles):
        return rows[-size:]
    return rows


def _looks_like_a_matrix(rows: list[Row]) -> bool:
    """An empty corner, or wide rows of nothing but 0 and 1."""
    is_large = len(rows) > 2 and len(rows[-1][1]) > 2
    return not rows[0][1][0] or (is_large and all(set(cells) <= {"0", "1"} for _, cells in rows))


def _matrix(path: FilePath, rows: list[Row], form: str | None) -> Listing | None:
    """The graph of a square table, bare or with its nodes' names, if the rows are that and nothing else."""
    top = rows[0][1]
    if len(rows) < (2 if form == "matrix" else 3) or len(top) not in (len(rows) - 1, len(rows)):
        return None
    labels: list[str] | range
    if named := _named_rows(rows):
        labels = [cells[0] for _, cells in named]
        # Empty cells, which are 0, have been cut from each row's end.
        rows = [(line, cells[1:] + [""] * (len(labels) + 1 - len(cells))) for line, cells in named]
    elif len(top) == len(rows):
        labels = range(len(rows))
    else:
        labels = top
        rows = rows[1:]
    if len(set(labels)) < len(labels) or any(len(cells) != len(labels) for _, cells in rows):
        return None
    is_declared = form == "matrix" or not top[0]  # an empty corner can be nothing else
    values = as_numbers([cell or "0" for _, cells in rows for cell in cells]).reshape(len(rows), -1)
    wrong = np.argwhere(~((values >= 0) & (values < np.inf)))
    if len(wrong) and is_declared:
        line, cells = rows[wrong[0, 0]]
        problem = f"expected a number, 0 or more, in a matrix, not {cells[wrong[0, 1]][:40]!r}"
        raise InputError.at(path, line, problem)
    is_plain = len(values) > 2 and (named or np.isin(values, (0, 1)).all())
    is_symmetric = len(values) > 3 and (values == values.T).all() and not values.diagonal().any()
    if len(wrong) or not (is_declared or is_plain or is_symmetric):
        return None
    return Listing(path, labels, np.argwhere(values), True, {"weight": values[values != 0].tolist()})


def _named_rows(rows: list[Row]) -> list[Row]:
    """If the first row names the columns and each other begins with such a name: those, in that order."""
    (_, top), *body = rows
    columns = top[-len(body) :]
    if len(top) > len(body) and whole_number(top[0]) is not None:  # an entry, not a corner
        return []
    if len(top) == len(body) and all(len(cells) <= len(top) for _, cells in body):  # no room for a name
        return []
    spelling = str.casefold if len(set(map(str.casefold, columns))) == len(columns) else str
    by_name = {spelling(cells[0]): (line, cells) for line, cells in body}
    if sorted(by_name) != sorted(map(spelling, columns)):
        return []
    return [by_name[spelling(name)] for name in columns]


def _counted_edges(path: FilePath, rows: list[Row], form: str | None) -> Listing | None:
    """The edges below a count of nodes and edges. Refuses a first row that may or may not be such a count."""
    on_two_lines = [len(cells) for _, cells in rows[:2]] == [1, 1]
    top = (rows[0][0], rows[0][1] + rows[1][1]) if on_two_lines else rows[0]
    body = rows[2:] if on_two_lines else rows[1:]
    counts = _as_counts(top[1]) if body else []
    if len(counts) > 1 and form != "counted" and _is_metis(path, top[0], counts, body):
        raise refusal(path, top, "opens the METIS format, which is not read; expected an edge list")
    if len(counts) == 2:
        nodes, edges = counts
        lists_nodes = len(body) == nodes + edges and all(len(cells) == 1 for _, cells in body[:nodes])
        names = [cells[0] for _, cells in body[:nodes]] if lists_nodes else []
        edge_rows = body[len(names) :]
        agree = _are_that_many(edge_rows, nodes, edges)
        if form == "counted" or (agree and (on_two_lines or lists_nodes)):
            return with_counts(edge_list(path, edge_rows, names), top[0], nodes, edges)
        if agree:
            problem = f"could be an edge, or count the {nodes:,} nodes and {edges:,} edges below"
            advice = "if it counts them, give `graph_format='counted'`"
            raise refusal(path, top, f"{problem}; {advice}; if it is an edge, move it further down")
    if form == "counted":
        raise refusal(path, top, "is not the number of nodes, and then the number of edges")
    if _may_count(path, counts, body):
        advice = "if it counts, delete it; if not, move it further down"
        raise refusal(path, top, f"could name nodes, or count what is below; {advice}")
    return None


def _as_counts(cells: list[str]) -> list[int]:
    """The cells, if they are at most four whole numbers of 0 or more."""
    counts = [count for count in map(whole_number, cells) if count is not None and count >= 0]
    return counts if len(counts) == len(cells) <= 4 else []


def _are_that_many(rows: list[Row], nodes: int, edges: int) -> bool:
    """Whether the rows could be that many edges, listed from one end or both, among that many nodes."""
    if len(rows) < 2 or len(rows) not in (edges, 2 * edges):
        return False
    if len(rows[0][1]) < 2 or any(len(cells) != len(rows[0][1]) for _, cells in rows):
        return False
    names = {cell for _, cells in rows for cell in cells[:2]}
    highest = max(whole_number(name) or 0 for name in names)
    if len(names) > nodes or len(names) < nodes < highest:  # only numbered nodes may go without an edge
        return False
    return edges in (len(rows), len({frozenset(cells[:2]) for _, cells in rows}))


def _may_count(path: FilePath, counts: list[int], rows: list[Row]) -> bool:
    """Whether the numbers are the sizes of the rows, in any usual order, read as edges or as lists."""
    if not (len(counts) == 1 or (len(rows) > 3 and len(rows) in counts)):
        return False
    lists = neighbour_lists(path, rows)
    as_edges = len({cell for _, cells in rows for cell in cells[:2]}), len(rows)
    as_lists = len(lists.labels), lists.distinct_edges()
    return any(
        counts[:2] in ([nodes], [edges], [nodes, edges], [edges, nodes]) or counts == [nodes, nodes, edges]
        for nodes, edges in (as_edges, as_lists)
    )


def _is_metis(path: FilePath, top_line: int, counts: list[int], rows: list[Row]) -> bool:
    """In METIS, the i-th line under the counts lists the neighbours of node i, and does not name it."""
    nodes, edges = counts[:2]
    if len(rows) == nodes and Path(path).suffix.lower() in (".graph", ".metis"):
        return True
    if rows[-1][0] - top_line > nodes or sum(len(cells) for _, cells in rows) != 2 * edges:
        return False
    pairs = {(str(line - top_line), cell) for line, cells in rows for cell in cells}
    return all(near != far and (far, near) in pairs for near, far in pairs)
