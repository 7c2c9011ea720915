"""Text as networkx's writers leave it. They quote nothing, so every character of a name counts."""

import re
from dataclasses import replace

from model.errors import InputError
from model.io.graphs.listing import Listing, as_columns
from model.io.graphs.lists import edge_list, neighbour_lists, quoted
from model.io.rows import SEPARATORS, Row, split_line
from model.io.text import FilePath

COMMENT_MARKS = ("#", "%", "//")
TUPLE = r"\(-?[0-9.]+(?:, ?-?[0-9.]+)+\)"

_MULTILINE = "networkx's multiline adjacency list is not read; expected an edge list"
_WORD = re.compile(rf"{TUPLE}(?!\S)|\S+")
_STAMP = re.compile(r"#.*\n# GMT .*\n#.*\n")  # the top of an adjacency list
_ATTRIBUTES = re.compile(r"[ \t,;|]\{(?:'[^'\n]*':.*)?\}[ \t]*$", re.M)  # the end of an edge's line
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\(|'|<)?((?<=['<])[^'>]*|[^,})]*)")


def parse_networkx_text(path: FilePath, text: str) -> Listing | None:
    """The graph, if the text shows that networkx wrote it."""
    lines = text.split("\n") if "{" in text or _STAMP.match(text) else []
    if _STAMP.match(text):
        if any(map(_ATTRIBUTES.search, lines)):
            raise InputError(f"{path}: {_MULTILINE}")
        return _adjacency_list(path, lines)
    ends = [(line, found) for line in lines[-200:] if (found := _ATTRIBUTES.search(line))]
    if any(not line[: found.start()].rstrip().endswith(":") for line, found in ends):
        return _edge_list(path, lines, ends[-1][1][0][0])
    return None


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return _WORD.findall(line) if "(" in line else line.split()
    return [cell.strip() for cell in line.split(separator)]


def _adjacency_list(path: FilePath, lines: list[str]) -> Listing:
    """networkx gives every node one line. That settles the separator, and which lines are comments."""
    for separator in reversed(SEPARATORS):
        rows = [(number, _cells(line, separator)) for number, line in enumerate(lines[3:], 4) if line.strip()]
        listing = neighbour_lists(path, rows)
        if len(listing.ends) and len(listing.labels) == len(rows) == len({cells[0] for _, cells in rows}):
            return replace(listing, exact=True)
    raise InputError(
        f"{path}: expected edges, and one line for each node, as networkx writes them; "
        "if names hold spaces, write the file with another delimiter"
    )


def _edge_list(path: FilePath, lines: list[str], separator: str) -> Listing:
    rows: list[Row] = []
    attributes = []
    for number, line in enumerate(lines, 1):
        found = _ATTRIBUTES.search(line)
        ends = line[: found.start()] if found else line
        cells = _cells(ends, separator)
        if len(cells) > 2 and '"' in ends:  # quoted by hand
            cells = split_line(ends, separator)
        if not any(cells) or (cells[0].startswith(COMMENT_MARKS) and not found):
            continue
        if len(cells) == 1 and found:
            raise InputError(f"{path}: {_MULTILINE}")
        if len(cells) != 2:
            problem = (
                "is not two nodes and their edge's attributes; if names hold spaces, use another delimiter"
            )
            raise InputError.at(path, number, f"{quoted([line])} {problem}")
        rows.append((number, cells))
        attributes.append(dict(_ATTRIBUTE.findall(found[0])) if found else {})
    if not any(cells[1].startswith(COMMENT_MARKS) for _, cells in rows):
        for number, cells in (row for row in rows if row[1][0].startswith(COMMENT_MARKS)):
            problem = "could be a comment or an edge; if a comment, delete it; if an edge, swap its ends"
            raise InputError.at(path, number, f"{quoted(cells)} {problem}")
    listing = edge_list(path, rows)
    return replace(listing, columns=as_columns(attributes), oriented=False, exact=True)
