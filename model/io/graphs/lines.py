"""The lines of a typed graph file: which are comments, and how the rest split into cells."""

import re
import warnings

from model.io.graphs.listing import refusal
from model.io.rows import Row, split_line, split_rows
from model.io.text import FilePath

COMMENT_MARKS = ("#", "%", "//")
TUPLE = r"\(-?[0-9.]+(?:, ?-?[0-9.]+)+\)"
NUMBER = re.compile(r"-?[0-9]+")
_QUOTED = re.compile(r'"[^"]*"')
_REMARK = re.compile(r"^([-0-9 \t,;:.|\[\]]+)[ \t]#(?: .*)?$", re.M)  # after numbers, # is no part of a name
_RULE = re.compile(r"^[ \t|:+]*---[- \t|:+]*$", re.M)
_TUPLES = re.compile(rf"^{TUPLE}.*{TUPLE}", re.M)
_PAIR = re.compile(r"^[ \t]*[(\[]([^()\[\],\n]+,[^()\[\],\n]+)[)\]],?[ \t]*$", re.M)


def tidied(text: str) -> str:
    """Without remarks, rules and the brackets round an edge; and with labels such as (3, 4) quoted."""
    if "#" in text:
        text = _REMARK.sub(r"\1", text)
    if "---" in text:
        text = _RULE.sub("", text)
    if "(" in text and _TUPLES.search(text):
        return re.sub(TUPLE, r'"\g<0>"', text)
    return _PAIR.sub(r"\1", text) if "(" in text or "[" in text else text


def last_lines(lines: list[str]) -> list[str]:
    """The last lines with content, since titles stand at the other end. Quoted cells are masked."""
    sample = []
    for line in reversed(lines):
        if line.strip(" \t,;|{}") and not line.lstrip().startswith(COMMENT_MARKS):
            sample.append(_QUOTED.sub("q", line.strip()))
            if len(sample) == 200:
                break
    return sample


def uncommented_rows(
    path: FilePath, lines: list[str], separator: str, first: int = 1, width: int = 0
) -> list[Row]:
    """The rows that are not comments. `width` is the header's, if there is one."""
    text = "".join(lines)
    if not any(mark in text for mark in COMMENT_MARKS):
        return list(split_rows(path, lines, separator, first))
    marked = {
        number: line for number, line in enumerate(lines, first) if line.lstrip().startswith(COMMENT_MARKS)
    }
    plain = ["" if number in marked else line for number, line in enumerate(lines, first)]
    rows = list(split_rows(path, plain, separator, first))
    return sorted(rows + _marked_rows(path, marked, separator, rows, width))


def _marked_rows(
    path: FilePath, marked: dict[int, str], separator: str, rows: list[Row], width: int
) -> list[Row]:
    """Of the lines that start like comments, those that start with a node such as #1."""
    split = {number: split_line(line, separator) for number, line in marked.items()}
    split = {
        number: cells for number, cells in split.items() if cells and (separator, cells[0]) != (" ", "#")
    }
    if not split:
        return []
    nodes = {cell for _, cells in rows for cell in cells}
    nodes.update(cell for cells in split.values() for cell in cells[1:] if re.match(r"(#|%|//)\w", cell))
    marks_in_names = any(node.startswith(COMMENT_MARKS) for node in nodes)
    by_number = bool(rows) and all(NUMBER.fullmatch(cells[0]) for _, cells in rows)
    widest = max((len(cells) for _, cells in rows), default=2)
    found = []
    struck = []
    for number, cells in split.items():
        name = cells[0].lstrip("#%/ ")
        joins_a_node = 1 < len(cells) <= widest and cells[1] in nodes and (bool(name) or separator != " ")
        fills_the_header = len(cells) == width and " " not in cells[0][:3]
        struck_out = name in nodes and not marks_in_names  # an edge that was made a comment
        like_a_row = (joins_a_node or fills_the_header) and not struck_out
        like_prose = not joins_a_node and ", " in marked[number]
        if cells[0] in nodes or (like_a_row and width and not by_number and not like_prose):
            found.append((number, cells))
        elif like_a_row:
            problem = "could be a comment, or begin with a node; if a comment, delete it; if a node, quote it"
            raise refusal(path, (number, cells), problem)
        elif struck_out and (joins_a_node or fills_the_header):
            struck.append(number)
    if struck:
        warnings.warn(
            f"{path}: lines such as line {struck[0]} are read as comments, not as edges", stacklevel=2
        )
    return found


def unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"" else cell
