"""Edge lists and neighbour lists as people type them: finding their separator, header and comments."""

import re
from dataclasses import replace
from unicodedata import normalize

from model.errors import InputError
from model.io.graphs.bare_rows import below_titles, parse_rows, too_many_cells
from model.io.graphs.listing import Listing
from model.io.graphs.lists import edge_list, neighbour_lists, quoted, refuse_strays
from model.io.graphs.networkx_text import COMMENT_MARKS, TUPLE, parse_networkx_text
from model.io.rows import SEPARATORS, Header, Row, find_header, heading, is_blank, split_line, split_rows
from model.io.text import FilePath

_KIND = "(node|vertex|station|stop|junction)"
_NEAR = re.compile(rf"(source|src|from|start|origin){_KIND}?(id)?|u|({_KIND}|end|id)[1a]?")
_FAR = re.compile(rf"(target|dst|dest|destination|to|end){_KIND}?(id)?|v|({_KIND}|end|id)[2b]")
_NEIGHBOURS = re.compile(r"(neighbou?rs?|adjacent|adjacency)(nodes|list|1)?")
_WEIGHT = re.compile(r"weights?|cost|length|distance|value")
_NUMBER = re.compile(r"-?[0-9]+")
_QUOTED = re.compile(r'"[^"]*"')
_REMARK = re.compile(r"^([-0-9 \t,;:.|\[\]]+)[ \t]#(?: .*)?$", re.M)  # after numbers, # is no part of a name
_RULE = re.compile(r"^[ \t|:+]*---[- \t|:+]*$", re.M)
_TUPLES = re.compile(rf"^{TUPLE}.*{TUPLE}", re.M)
_PAIR = re.compile(r"^[ \t]*[(\[]([^()\[\],\n]+,[^()\[\],\n]+)[)\]],?[ \t]*$", re.M)
_LIST_LINE = re.compile(r"""\s*+\{?\s*+("[^"]*"|'[^']*'|[^:,;]++)\s*:([^:]*)""")
_LINK = re.compile(r" +(?:--?|<->) +| *(--?>|→) *")
# Several numbers, a line break, or a bracket or quotation mark with no partner.
_GARBLED = re.compile(
    r'[0-9]+(?:[ \t,;]+[0-9.]+)+|.*\n.*|[^[]*\]|.*\[[^]]*|\([^)]*|"[^"]*|.* -> .*|[0-9]+: .*', re.S
)


def header_score(cells: list[str]) -> int:
    return int(_columns(cells) is not None)


def parse_text(path: FilePath, text: str, form: str | None) -> Listing:
    """`form` is "edges", "adjlist", "counted", "matrix", or None to let the text settle it."""
    if listing := parse_networkx_text(path, text):
        return listing
    lines = _tidied(text).split("\n")
    sample = _sample(lines)
    marks = [mark for mark in SEPARATORS[:-1] if 2 * sum(mark in line for line in sample) >= len(sample) > 0]
    listing = _table(path, lines, sample, marks or [" "], form) if form != "matrix" else None
    if listing is None:
        listing = _headerless(path, lines, sample, [*marks, " "][0], form)
    _check_labels(listing, settled=form is not None)
    return listing


def _tidied(text: str) -> str:
    if "#" in text:
        text = _REMARK.sub(r"\1", text)
    if "---" in text:
        text = _RULE.sub("", text)
    if "(" in text and _TUPLES.search(text):
        return re.sub(TUPLE, r'"\g<0>"', text)
    return _PAIR.sub(r"\1", text) if "(" in text or "[" in text else text


def _sample(lines: list[str]) -> list[str]:
    """The last lines with content, since titles stand at the other end. Quoted cells are masked."""
    sample = []
    for line in reversed(lines):
        if line.strip(" \t,;|{}") and not line.lstrip().startswith(COMMENT_MARKS):
            sample.append(_QUOTED.sub("q", line.strip()))
            if len(sample) == 200:
                break
    return sample


def _rows(path: FilePath, lines: list[str], separator: str, first: int = 1, width: int = 0) -> list[Row]:
    """The rows that are not comments. `width` is the header's, if there is one."""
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
    by_number = bool(rows) and all(_NUMBER.fullmatch(cells[0]) for _, cells in rows)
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


def _columns(cells: list[str]) -> tuple[int, int, bool] | None:
    """If these are headings: the columns of a node and of its far ends, and whether those are a list."""
    names = list(map(heading, cells))
    for far_name in (_FAR, _NEIGHBOURS):
        far = next((column for column, name in enumerate(names) if far_name.fullmatch(name)), None)
        near = [column for column, name in enumerate(names) if column != far and _NEAR.fullmatch(name)]
        if far is not None and near:
            # In id,source,target the id is the edge's.
            return min(near, key=lambda column: names[column] == "id"), far, far_name is _NEIGHBOURS
    return (0, 1, False) if len(names) == 3 and _WEIGHT.fullmatch(names[2]) else None


def _header(lines: list[str], sample: list[str], separators: list[str]) -> Header:
    def score(cells: list[str]) -> int:
        cells = cells[separators == [" "] and cells[0] in COMMENT_MARKS :]
        if not cells or cells[0].endswith(":") or ":" in cells:  # a node and its neighbours
            return 0
        prose = separators == [" "] and all(len(line.split()) < len(cells) for line in sample[:-1] or sample)
        return header_score(cells) and not prose

    header = find_header(lines, score, separators)
    return header._replace(cells=header.cells[header.separator == " " and header.cells[0] in COMMENT_MARKS :])


def _table(
    path: FilePath, lines: list[str], sample: list[str], separators: list[str], form: str | None
) -> Listing | None:
    """The graph under a header, if there is one."""
    top, separator, header, _ = _header(lines, sample, separators)
    if not (columns := _columns(header)):
        return None
    near, far, listed = columns
    rows = [row for row in _rows(path, lines[top:], separator, top + 1, len(header)) if row[1] != header]
    weighted = any(_WEIGHT.fullmatch(heading(cell)) for cell in header)
    packed = listed and not weighted and form != "edges"
    listed = packed or (form == "adjlist" and far == len(header) - 1)
    nodes = {cells[near] for _, cells in rows if len(cells) > near}
    if listed:
        rows = [
            (line, cells[near : near + 1] + (_unpacked(cells[far:], nodes) if packed else cells[far:]))
            for line, cells in rows
        ]
    nodes.update(cell for _, cells in rows for cell in (cells if listed else cells[far : far + 1]))
    above = [(number, split_line(line, separator)) for number, line in enumerate(lines[: top - 1], 1)]
    if not nodes.isdisjoint((header[near], header[far])) or any(
        header[near] in cells[:2] and len(cells) == len(header) for _, cells in above
    ):
        return None  # u v is an edge if u or v is a node
    for number, cells in above:
        if len(cells) == len(header) and not cells[0].startswith(COMMENT_MARKS) and cells[near] in nodes:
            raise InputError.at(path, number, f"names a node, but stands above the header on line {top}")
    if listed:
        return refuse_strays(neighbour_lists(path, rows), rows)
    for row in (row for row in rows if len(row[1]) > len(header) and form is None):
        if len(header) == 2:
            raise too_many_cells(path, row, rows)
        raise InputError.at(
            path, row[0], f"has {len(row[1])} cells; expected at most the header's {len(header)}"
        )
    return edge_list(path, rows, header=header, near=near, far=far)


def _unpacked(cells: list[str], nodes: set[str]) -> list[str]:
    """A whole list of neighbours may stand in one cell."""
    if len(cells) != 1 or cells[0] in nodes:
        return cells
    packed = cells[0].strip("[](){}")
    return [
        _unquoted(part.strip()) for part in re.split("[,;]" if re.search("[,;]", packed) else " ", packed)
    ]


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"" else cell


def _headerless(
    path: FilePath, lines: list[str], sample: list[str], separator: str, form: str | None
) -> Listing:
    def are_pairs(mark: str) -> bool:
        """Whether the mark cuts every line into two names."""
        rows = [split_line(line, mark) for line in sample]
        return all(len(cells) == 2 and all(cell == cell.strip(":,;|") for cell in cells) for cells in rows)

    def two_readings(readings: str) -> InputError:
        number = max(n for n, line in enumerate(lines, 1) if _QUOTED.sub("q", line.strip()) == sample[0])
        return InputError.at(path, number, f"{quoted([lines[number - 1]])} could be {readings}")

    heads = [match[1] for match in map(_LIST_LINE.fullmatch, sample) if match]
    if 2 * len(heads) > len(sample):
        spaced = form != "edges" and any(": " in line for line in sample)
        doubtful = not spaced and (are_pairs(separator) or are_pairs(" "))
        only_edges = len(set(heads)) < len(heads) or len(heads) < len(sample) or form == "edges"
        if not doubtful or (form == "adjlist" and not only_edges):
            rows = _colon_rows(path, lines)
            return refuse_strays(neighbour_lists(path, rows), rows)
        if not only_edges:
            raise two_readings(
                "a node, a colon and its neighbours (give `graph_format='adjlist'`), "
                "or an edge with a colon in a name (give `graph_format='edges'`)"
            )
    if (
        separator not in " \t"
        and are_pairs(" ")
        and not any(re.search("[0-9][,;|][0-9]", line) for line in sample)
    ):
        if not all(separator in line for line in sample):
            separator = " "
        elif form is None:
            raise two_readings(
                f"cut at {separator!r} or at the space; put a header such as from{separator}to first"
            )
    if (
        separator == " "
        and any(map(_LINK.search, sample))
        and not (are_pairs(" ") and not all(map(_LINK.search, sample)))
    ):
        return _links(path, lines, form)
    rows = _rows(path, lines, separator)
    while rows and not any(cells[0] for _, cells in rows):  # an empty first column
        rows = [(line, cells[1:]) for line, cells in rows]
    for line, cells in rows if any(" #" in line or "\t#" in line for line in lines) else ():
        if "#" in cells[1:] or " # " in cells[-1]:
            problem = "could end in a comment or in a name; give a comment its own line, or add a header"
            raise InputError.at(path, line, f"{quoted(cells)} {problem}")
    return parse_rows(path, rows, form)


def _links(path: FilePath, lines: list[str], form: str | None) -> Listing:
    """Lines like `1 -- 2` and `2 -> 3`."""
    rows = _rows(path, [_LINK.sub("\t", line) for line in lines], "\t")
    links = {number: list(_LINK.finditer(lines[number - 1])) for number, _ in rows}
    for number, cells in (row for row in rows if len(row[1]) > 2):
        raise InputError.at(path, number, f"expected one edge a line, not {quoted(cells)}")
    listing = parse_rows(path, rows, form)
    arrows = [any(link[1] for link in links[number]) for number in listing.lines]
    return replace(listing, columns={"oneway": arrows}) if any(arrows) else listing


def _colon_rows(path: FilePath, lines: list[str]) -> list[Row]:
    """Lines like `0: [49, 1, 5]` and `hall: kitchen, "living room"`."""
    heads: dict[int, str] = {}
    tails = [""] * len(lines)
    named = set(re.findall(r"(?<=[ :,\[])(?:#|%|//)\w+", "\n".join(lines)))
    for index, line in enumerate(lines):
        if line.lstrip().startswith(COMMENT_MARKS) and line.partition(":")[0].strip() not in named:
            continue
        if match := _LIST_LINE.fullmatch(line):
            heads[index + 1] = _unquoted(match[1].rstrip())
            tails[index] = match[2].strip(" \t,;").replace(";", ",")
            closing = "])} " if tails[index].startswith(("[", "(", "{")) else "} "
            tails[index] = tails[index].lstrip("[({").rstrip(closing)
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
    for line, cells in rows:
        if any(cell not in names and "#" in cell.split() for cell in cells[1:]):
            problem = "could end in a comment or in a name; give either a line of its own"
            raise InputError.at(path, line, f"{quoted(cells)} {problem}")
    if rows and _columns(rows[0][1]) and all(set(rows[0][1]).isdisjoint(cells) for _, cells in rows[1:]):
        rows = rows[1:]
    return below_titles(path, rows)


def _check_labels(listing: Listing, *, settled: bool) -> None:
    """Refuse a label that is more likely a slip than a node. If `settled`, trust its spelling."""
    words = [label for label in map(str, listing.labels) if not _NUMBER.fullmatch(label)]
    garbled = "does not look like one node; check its separators and quotation marks"
    problems = dict.fromkeys(filter(_GARBLED.fullmatch, words), garbled)
    if not settled:
        keep = "give `graph_format=` to keep"
        if all(map(is_blank, words)):
            problems |= dict.fromkeys(
                words, f"stands among numbered nodes; remove it, or {keep} it as a node"
            )
        spellings: dict[str, str] = {}
        # Short labels such as a and A are often meant to differ.
        for word in sorted(word for word in words if len(word) > 2):
            other = spellings.setdefault(normalize("NFKC", word).casefold(), word)
            if normalize("NFC", other) != normalize("NFC", word):
                problems[other] = f"is elsewhere spelled {word!r}; use one spelling, or {keep} both as nodes"
    for line, ends in zip(listing.lines, listing.ends.tolist(), strict=False) if problems else ():
        for label in (listing.labels[end] for end in ends if listing.labels[end] in problems):
            raise InputError.at(listing.source, line, f"{label[:40]!r} {problems[label]}")
    for label, problem in problems.items():
        raise InputError(f"{listing.source}: {label[:40]!r} {problem}")
