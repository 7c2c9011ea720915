"""The lines of a typed graph file: which are comments, and how the rest split into cells."""

import re

from model.errors import InputError
from model.io.graphs.lists import quoted
from model.io.graphs.networkx_text import COMMENT_MARKS, TUPLE
from model.io.rows import Row, split_line, split_rows
from model.io.text import FilePath

NUMBER = re.compile(r"-?[0-9]+")
QUOTED = re.compile(r'"[^"]*"')
_REMARK = re.compile(r"^([-0-9 \t,;:.|\[\]]+)[ \t]#(?: .*)?$", re.M)  # after numbers, # is no part of a name
_RULE = re.compile(r"^[ \t|:+]*---[- \t|:+]*$", re.M)
_TUPLES = re.compile(rf"^{TUPLE}.*{TUPLE}", re.M)
_PAIR = re.compile(r"^[ \t]*[(\[]([^()\[\],\n]+,[^()\[\],\n]+)[)\]],?[ \t]*$", re.M)


def tidied(text: str) -> str:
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
            sample.append(QUOTED.sub("q", line.strip()))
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
    marked = {number for number, line in enumerate(lines, first) if line.lstrip().startswith(COMMENT_MARKS)}
    plain = (
        ["" if number in marked else line for number, line in enumerate(lines, first)] if marked else lines
    )
    rows = list(split_rows(path, plain, separator, first))
    doubtful = [
        (number, cells)
        for number in sorted(marked)
        if (cells := split_line(lines[number - first], separator))
    ]
    doubtful = [(number, cells) for number, cells in doubtful if separator != " " or cells[0] != "#"]
    if not doubtful:
        return rows
    nodes = {cell for _, cells in rows for cell in cells}
    nodes.update(cell for _, cells in doubtful for cell in cells[1:] if re.match(r"(#|%|//)\w", cell))
    marks_in_names = any(node.startswith(COMMENT_MARKS) for node in nodes)
    by_number = bool(rows) and all(NUMBER.fullmatch(cells[0]) for _, cells in rows)
    widest = max((len(cells) for _, cells in rows), default=2)
    for number, cells in doubtful:
        name = cells[0].lstrip("#%/ ")
        like_a_row = 1 < len(cells) <= widest and cells[1] in nodes and (bool(name) or separator != " ")
        like_a_row |= len(cells) == width and " " not in cells[0][:3]
        if cells[0] in nodes or (
            like_a_row and width and not by_number and (marks_in_names or name not in nodes)
        ):
            rows.append((number, cells))
        elif like_a_row and (marks_in_names or name not in nodes):
            problem = "could be a comment, or begin with a node; if a comment, delete it; if a node, quote it"
            raise InputError.at(path, number, f"{quoted(cells)} {problem}")
    return sorted(rows)


def unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"" else cell
