"""Edge lists and neighbour lists in plain text."""

import re
import warnings
from typing import NamedTuple
from unicodedata import normalize

from model.errors import InputError
from model.io.rows import SEPARATORS, Row, heading, is_blank, split_rows
from model.io.text import FilePath, read_text

DIRECTED = "the graph is directed; expected an undirected graph"

_TOP = 20  # rows in which a title or a header may stand
_NEAR = re.compile(r"source|src|from|start|origin|u|(node|vertex|end|id)[1a]?")
_FAR = re.compile(r"target|dst|dest(ination)?|to|end|v|(node|vertex|end|id)[2b]")
_NEIGHBOURS = re.compile(r"(neighbou?rs?|adjacent|adjacency)(nodes|list|1)?")
_WEIGHT = re.compile(r"weights?|w|cost|length|distance|value")
_NUMBER = re.compile(r"-?[0-9]+")
_COMMENT = re.compile(r'^[ \t]*(?:#|%|//).*|[ \t]#(?: [^"\n]*)?$', re.M)
_LIST_LINE = re.compile(r"""\s*+\{?\s*+("[^"]*"|'[^']*'|[^:,;]++)\s*:([^:]*)""")
_ATTRIBUTES = re.compile(r"[ \t,;]\{('.*)?\}[ \t]*$", re.M)  # as networkx writes them after an edge
_PAIR = re.compile(r"^[ \t]*[(\[]([^()\[\],\n]+,[^()\[\],\n]+)[)\]],?[ \t]*$", re.M)
# Several numbers, a line break, or a bracket or quotation mark with no partner.
_GARBLED = re.compile(r'[0-9]+(?:[ \t,;]+[0-9.]+)+|.*\n.*|[^[]*\]|.*\[[^]]*|\([^)]*|"[^"]*', re.S)
_KEEP = "give --graph-format to keep"
_ARROW = re.compile(r"->|→")
_LINK = re.compile(r" +(?:--?|<->) +")


class Listing(NamedTuple):
    """A graph as its file names it."""

    nodes: list[str]  # those declared apart from the edges
    ends: list[str]  # two for each edge
    weighted: bool = False


def parse_text(path: FilePath, form: str | None) -> Listing:
    """`form` is "edges", "adjlist", or None to let the text settle it."""
    rows, listing = _parse(path, form)
    _check_labels(path, rows, listing, settled=form is not None)
    return listing


def _parse(path: FilePath, form: str | None) -> tuple[list[Row], Listing]:
    text = read_text(path)
    if any(mark in text for mark in ("#", "%", "//")):
        text = _COMMENT.sub("", text)
    lines = text.split("\n")
    sample = _sample(lines)
    if form != "edges" and 2 * sum(map(_is_list_line, sample)) > len(sample):
        rows = _colon_rows(path, lines)
        return rows, _from_lists(path, rows)
    weighted = False
    if "{" in text:
        weighted = any(_ATTRIBUTES.findall(text))
        lines = _ATTRIBUTES.sub("", text).split("\n")
    rows = _plain_rows(path, lines)
    place = next((index for index in range(min(_TOP, len(rows))) if _is_header(rows, index)), None)
    if place is None:
        rows = _below_titles(path, rows)
        listing = _from_lists(path, rows) if form == "adjlist" else _from_edges(path, rows, form == "edges")
    else:
        listing = _under_header(path, rows[place][1], rows[place + 1 :], form)
    return rows, listing._replace(weighted=listing.weighted or weighted)


def _sample(lines: list[str]) -> list[str]:
    """The last lines with content: titles stand at the other end."""
    return [line.strip() for line in lines if line.strip(" \t,;|{}")][-200:]


def _is_list_line(line: str) -> bool:
    return _LIST_LINE.fullmatch(line) is not None and "{'weight'" not in line


def _separator(sample: list[str]) -> str:
    counts = {mark: sum(mark in line for line in sample) for mark in SEPARATORS[:-1]}
    return next((mark for mark, count in counts.items() if 2 * count >= max(len(sample), 1)), " ")


def _colon_rows(path: FilePath, lines: list[str]) -> list[Row]:
    """Lines like `0: [49, 1, 5]` and `hall: kitchen, "living room"`."""
    heads: dict[int, str] = {}
    tails = [""] * len(lines)
    for index, line in enumerate(lines):
        if match := _LIST_LINE.fullmatch(line):
            heads[index + 1] = _unquoted(match[1].rstrip())
            tails[index] = match[2].strip(" \t,;").lstrip("[({").rstrip("])} ").replace(";", ",")
        elif heads and line.strip(" \t,;{}"):
            raise InputError.at(path, index + 1, "expected a node, a colon and its neighbours, like 1: 2 50")
    names = set(heads.values())
    found = dict(split_rows(path, tails, ","))
    # Neighbours with no comma between them are parted by spaces, unless together they name a node.
    spaced = [
        tail if len(cells := found.get(line, [])) == 1 and _unquoted(cells[0]) not in names else ""
        for line, tail in enumerate(tails, 1)
    ]
    found.update(split_rows(path, spaced, " "))
    rows = [(line, [head, *map(_unquoted, found.get(line, ()))]) for line, head in heads.items()]
    return _below_titles(path, rows[1:] if _is_header(rows, 0) else rows)


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"" else cell


def _plain_rows(path: FilePath, lines: list[str]) -> list[Row]:
    sample = _sample(lines)
    if any(map(_PAIR.match, sample)):
        lines = [_PAIR.sub(r"\1", line) for line in lines]
    separator = _separator(sample)
    if separator == " " and any(map(_LINK.search, sample)):
        lines, separator = [_LINK.sub("\t", line) for line in lines], "\t"
    elif separator == " " and any(map(_ARROW.search, sample)):
        raise InputError.at(path, next(n for n, line in enumerate(lines, 1) if _ARROW.search(line)), DIRECTED)
    rows = list(split_rows(path, lines, separator))
    while rows and not any(cells[0] for _, cells in rows[-_TOP:]):  # an empty first column
        rows = [(line, cells[1:]) for line, cells in rows if len(cells) > 1]
    return rows


def _columns(cells: list[str]) -> tuple[int, int, bool] | None:
    """If these are headings: the columns of a node and of its far ends, and whether those are a list."""
    names = list(map(heading, cells))
    for far_name in (_FAR, _NEIGHBOURS):
        far = next((column for column, name in enumerate(names) if far_name.fullmatch(name)), None)
        near = [column for column, name in enumerate(names) if column != far and _NEAR.fullmatch(name)]
        if far is not None and near:
            # In id,source,target the id is the edge's.
            return min(near, key=lambda column: names[column] == "id"), far, far_name is _NEIGHBOURS
    if len(names) == 3 and _WEIGHT.fullmatch(names[2]) and len(names[2]) > 1:
        return 0, 1, False
    return None


def _is_header(rows: list[Row], index: int) -> bool:
    """`u v` is a header, unless u or v is a node on another row."""
    cells = rows[index][1]
    if not (columns := _columns(cells)):
        return False
    names = {cells[columns[0]], cells[columns[1]]}
    return all(names.isdisjoint(other) or other == cells for _, other in rows)


def _under_header(path: FilePath, header: list[str], rows: list[Row], form: str | None) -> Listing:
    near, far, listed = _columns(header) or (0, 1, False)
    rows = [row for row in rows if row[1] != header]
    names = list(map(heading, header))
    weighted = any(map(_WEIGHT.fullmatch, names))
    if form == "adjlist" or (listed and not weighted and form is None):
        nodes = {cells[near] for _, cells in rows if len(cells) > near}
        lists = [(line, cells[near : near + 1] + _unpacked(cells[far:], nodes)) for line, cells in rows]
        return _from_lists(path, lists)
    for line, cells in rows:
        if len(cells) > len(header) and form is None:
            raise InputError.at(path, line, _ambiguous(cells))
        if "type" in names and "directed" in map(str.lower, cells[names.index("type") :][:1]):
            raise InputError.at(path, line, DIRECTED)
    pairs = [(line, cells[near : near + 1] + cells[far : far + 1]) for line, cells in rows]
    return _from_edges(path, pairs, True)._replace(weighted=weighted)


def _unpacked(cells: list[str], nodes: set[str]) -> list[str]:
    """A whole list of neighbours may stand in one cell."""
    if len(cells) != 1 or cells[0] in nodes:
        return cells
    packed = cells[0].strip("[](){}")
    return [
        _unquoted(part.strip()) for part in re.split("[,;]" if re.search("[,;]", packed) else " ", packed)
    ]


def _below_titles(path: FilePath, rows: list[Row]) -> list[Row]:
    """Leave out the first rows if they are words above a table of numbers, and name none of its nodes."""
    count = next((n for n, (_, cells) in enumerate(rows[:_TOP]) if all(map(_NUMBER.fullmatch, cells[:2]))), 0)
    if not count or count > len(rows) - count:
        return rows
    if not all(_NUMBER.fullmatch(cell) for _, cells in rows[count:] for cell in cells[:2]):
        return rows
    below = {cell for _, cells in rows[count:] for cell in cells}
    if any(len(cells) == 2 and not below.isdisjoint(cells) for _, cells in rows[:count]):
        return rows
    warnings.warn(f"{path}: what stands above line {rows[count][0]} is read as a heading", stacklevel=2)
    return rows[count:]


def _ambiguous(cells: list[str]) -> str:
    return (
        f"{' '.join(cells[:6])[:80]!r} could be a weighted edge, or a node and its neighbours; "
        "say which with --graph-format edges or --graph-format adjlist"
    )


def _from_edges(path: FilePath, rows: list[Row], settled: bool) -> Listing:
    longer = next((row for row in rows if len(row[1]) > 2), None)
    if longer and not settled:
        raise InputError.at(path, longer[0], _ambiguous(longer[1]))
    ends: list[str] = []
    for line, cells in rows:
        if len(cells) < 2 or not (cells[0] and cells[1]):
            raise InputError.at(path, line, f"expected the two ends of an edge, not {' '.join(cells)[:80]!r}")
        ends += cells[:2]
    return Listing([], ends, longer is not None)


def _from_lists(path: FilePath, rows: list[Row]) -> Listing:
    ends: list[str] = []
    for line, cells in rows:
        if not (cells and cells[0]):
            raise InputError.at(path, line, "expected a node before its neighbours")
        for neighbour in filter(None, cells[1:]):
            ends += (cells[0], neighbour)
    return Listing([cells[0] for _, cells in rows], ends)


def _check_labels(path: FilePath, rows: list[Row], listing: Listing, *, settled: bool) -> None:
    """Refuse a label that is more likely a slip than a node. If `settled`, trust its spelling."""
    words = {label for label in {*listing.nodes, *listing.ends} if not _NUMBER.fullmatch(label)}
    problems = dict.fromkeys(
        filter(_GARBLED.fullmatch, words),
        "does not look like one node; check its separators and quotation marks",
    )
    if not settled:
        if all(map(is_blank, words)):
            problems |= dict.fromkeys(
                words, f"stands among numbered nodes; remove it, or {_KEEP} it as a node"
            )
        spellings: dict[str, str] = {}
        # Short labels such as a and A are often meant to differ.
        for word in sorted(word for word in words if len(word) > 2):
            other = spellings.setdefault(normalize("NFKC", word).casefold(), word)
            if normalize("NFC", other) != normalize("NFC", word):
                problems[other] = f"is elsewhere spelled {word!r}; use one spelling, or {_KEEP} both as nodes"
    for line, cells in rows if problems else ():
        for cell in filter(problems.__contains__, cells):
            raise InputError.at(path, line, f"{cell[:40]!r} {problems[cell]}")
