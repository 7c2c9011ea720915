"""Neighbour lists with a colon after each node."""

import re

from model.errors import InputError
from model.io.graphs.bare_rows import below_titles
from model.io.graphs.headed_rows import end_columns
from model.io.graphs.lines import unquoted
from model.io.graphs.listing import Listing
from model.io.graphs.lists import neighbour_lists, quoted, refuse_strays
from model.io.graphs.networkx_text import COMMENT_MARKS
from model.io.rows import Row, split_rows
from model.io.text import FilePath

LIST_LINE = re.compile(r"""\s*+\{?\s*+("[^"]*"|'[^']*'|[^:,;]++)\s*:([^:]*)""")
_EXPECTED = "expected a node, a colon and its neighbours, like 1: 2 50"


def parse_colon_lists(path: FilePath, lines: list[str]) -> Listing:
    """Lines like `0: [49, 1, 5]` and `hall: kitchen, "living room"`."""
    rows = _split(path, lines)
    nodes = {cell for _, cells in rows for cell in cells}
    for number, line in enumerate(lines[: rows[0][0] - 1], 1):
        words = line.replace(",", " ").split()
        if words and nodes.issuperset(words[:2]):
            raise InputError.at(path, number, _EXPECTED)
    heads = {cells[0] for _, cells in rows}
    for number, cells in rows:
        if any(cell not in heads and "#" in cell.split() for cell in cells[1:]):
            problem = "could end in a comment or in a name; give either a line of its own"
            raise InputError.at(path, number, f"{quoted(cells)} {problem}")
    if end_columns(rows[0][1]) and all(set(rows[0][1]).isdisjoint(cells) for _, cells in rows[1:]):
        rows = rows[1:]
    rows = below_titles(path, rows)
    return refuse_strays(neighbour_lists(path, rows), rows)


def _split(path: FilePath, lines: list[str]) -> list[Row]:
    heads: dict[int, str] = {}
    tails = [""] * len(lines)
    named = set(re.findall(r"(?<=[ :,\[])(?:#|%|//)\w+", "\n".join(lines)))
    for index, line in enumerate(lines):
        if line.lstrip().startswith(COMMENT_MARKS) and line.partition(":")[0].strip() not in named:
            continue
        if match := LIST_LINE.fullmatch(line):
            heads[index + 1] = unquoted(match[1].rstrip())
            tails[index] = match[2].strip(" \t,;").replace(";", ",")
            closing = "])} " if tails[index].startswith(("[", "(", "{")) else "} "
            tails[index] = tails[index].lstrip("[({").rstrip(closing)
        elif heads and line.strip(" \t,;{}"):
            raise InputError.at(path, index + 1, _EXPECTED)
    names = set(heads.values())
    found = dict(split_rows(path, tails, ","))
    # Neighbours with no comma between them are parted by spaces, unless together they name a node.
    spaced = [
        tail if len(cells := found.get(line, [])) == 1 and unquoted(cells[0]) not in names else ""
        for line, tail in enumerate(tails, 1)
    ]
    found.update(split_rows(path, spaced, " "))
    return [(line, [head, *map(unquoted, found.get(line, ()))]) for line, head in heads.items()]
