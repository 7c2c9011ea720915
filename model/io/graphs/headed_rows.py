"""Edges or neighbour lists under a header that names their columns."""

import re
from dataclasses import replace

from model.errors import InputError
from model.io.graphs.bare_rows import too_many_cells
from model.io.graphs.lines import COMMENT_MARKS, uncommented_rows, unquoted
from model.io.graphs.listing import Listing, edge_list, neighbour_lists, refusal, refuse_strays
from model.io.rows import SEPARATORS, Header, find_header, heading, split_line
from model.io.text import FilePath

_KIND = "(node|vertex|station|stop|junction)"
_NEAR = re.compile(rf"(source|src|from|start|origin){_KIND}?(id)?|u|({_KIND}|end|id)[1a]?")
_FAR = re.compile(rf"(target|dst|dest|destination|to|end){_KIND}?(id)?|v|({_KIND}|end|id)[2b]")
_NEIGHBOURS = re.compile(r"(neighbou?rs?|adjacent|adjacency)(nodes|list|1)?")
_WEIGHT = re.compile(r"weights?|cost|length|distance|value")


def header_score(cells: list[str]) -> int:
    return int(end_columns(cells) is not None)


def end_columns(cells: list[str]) -> tuple[int, int] | None:
    """If these are headings: the column of a node, and that of its far end or of its first neighbour."""
    names = list(map(heading, cells))
    for far_name in (_FAR, _NEIGHBOURS):
        far = next((column for column, name in enumerate(names) if far_name.fullmatch(name)), None)
        near = [column for column, name in enumerate(names) if column != far and _NEAR.fullmatch(name)]
        if far is not None and near:
            return min(near, key=lambda column: names[column] == "id"), far  # in id,u,v the id is the edge's
    return (0, 1) if len(names) == 3 and _WEIGHT.fullmatch(names[2]) else None


def parse_headed_rows(
    path: FilePath, lines: list[str], sample: list[str], separators: list[str], form: str | None
) -> Listing | None:
    """The graph under a header, if there is one."""
    header = _header(lines, sample, separators)
    names = header.cells
    if not (columns := end_columns(names)):
        return None
    near, far = columns
    rows = uncommented_rows(path, lines[header.line :], header.separator, header.line + 1, len(names))
    rows = [row for row in rows if row[1] != names]
    weighted = any(_WEIGHT.fullmatch(heading(name)) for name in names)
    names_neighbours = bool(_NEIGHBOURS.fullmatch(heading(names[far]))) and not weighted
    are_lists = names_neighbours or (form == "adjlist" and far == len(names) - 1)
    if len(names) == len(rows) + 1 > 2 and set(names[1:]) == {cells[0] for _, cells in rows}:
        return None  # a matrix of nodes with such names
    if form == "adjlist" and not are_lists and any(cells[0] == names[far] for _, cells in rows):
        return None  # a node's neighbours, with such names
    if are_lists:
        rows = [(line, cells[near : near + 1] + cells[far:]) for line, cells in rows]
        if names_neighbours:
            heads = {cells[0] for _, cells in rows if cells}
            rows = [(line, cells[:1] + _unpacked(cells[1:], heads)) for line, cells in rows]
        listing = neighbour_lists(path, rows)
    else:
        listing = edge_list(path, rows, header=names, near=near, far=far)
    if _is_an_edge(path, lines, header, (names[near], names[far]), set(listing.labels)):
        return None
    if are_lists:
        return refuse_strays(listing, rows)
    wide = next((row for row in rows if len(row[1]) > len(names)), None)
    if wide and form is None:
        if len(names) == 2:
            raise too_many_cells(path, wide, rows)
        raise refusal(path, wide, f"has {len(wide[1])} cells; expected at most the header's {len(names)}")
    return replace(listing, semicolons=header.separator == ";")


def _header(lines: list[str], sample: list[str], separators: list[str]) -> Header:
    """A space parts the headings only if the rows have no other separator."""

    def uncommented(cells: list[str]) -> list[str]:
        return cells[1:] if cells[0] in COMMENT_MARKS else cells

    def spaced_score(cells: list[str]) -> int:
        cells = uncommented(cells)
        is_prose = all(len(line.split()) < len(cells) for line in sample[:-1] or sample)
        is_list = any(cell.endswith(":") for cell in cells)  # a node and its neighbours
        return 0 if is_prose or is_list else header_score(cells)

    marks = separators or [mark for mark in SEPARATORS[:-1] if mark in "".join(sample[:1])]
    header = find_header(lines, header_score, marks)
    if header.score or separators:
        return header
    header = find_header(lines, spaced_score, [" "])
    return header._replace(cells=uncommented(header.cells))


def _is_an_edge(
    path: FilePath, lines: list[str], header: Header, ends: tuple[str, str], nodes: set[str]
) -> bool:
    """Whether what looks like a header is one more edge, between nodes with names like u and v."""
    above = [
        (number, cells)
        for number, line in enumerate(lines[: header.line - 1], 1)
        if len(cells := split_line(line, header.separator)) == len(header.cells)
        and not line.startswith(("# ", "% ", "// "))
    ]
    if any(end in cells for _, cells in above for end in ends):
        return True
    if nodes.isdisjoint(ends):
        for number, cells in above:
            if not nodes.isdisjoint(cells[:2]):
                problem = f"names a node, but stands above the header on line {header.line}"
                raise InputError.at(path, number, problem)
        return False
    if above or len(ends[0]) == 1:
        return True
    advice = "if a header, write node1 and node2; if an edge, put those above it"
    raise refusal(path, (header.line, header.cells), f"could be a header or an edge; {advice}")


def _unpacked(cells: list[str], nodes: set[str]) -> list[str]:
    """A whole list of neighbours may stand in one cell."""
    if len(cells) != 1 or cells[0] in nodes:
        return cells
    packed = cells[0].strip("[](){}")
    return [unquoted(part.strip()) for part in re.split("[,;]" if re.search("[,;]", packed) else " ", packed)]
