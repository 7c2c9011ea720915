"""Graphs as people type them, or as networkx writes them. Nothing in such a file says what it is.

`parse_typed` tries each reading in turn. The first that fits is taken, but refuses the file if two remain.
"""

import re
from dataclasses import replace
from unicodedata import normalize

from model.errors import InputError
from model.io.graphs.bare_rows import below_titles, parse_bare_rows
from model.io.graphs.headed_rows import end_columns, parse_headed_rows
from model.io.graphs.lines import COMMENT_MARKS, NUMBER, TUPLE, last_lines, tidied, uncommented_rows, unquoted
from model.io.graphs.listing import Listing, as_columns, edge_list, neighbour_lists, refusal, refuse_strays
from model.io.rows import SEPARATORS, Row, is_blank, split_line, split_rows
from model.io.text import FilePath

_LINK = re.compile(r" +(?:--?|<->) +| *(--?>|→) *")
_LIST_LINE = re.compile(r"""\s*+\{?\s*+("[^"]*"|'[^']*'|[^:,;]++)\s*:([^:]*)""")
_NOT_A_LIST = "expected a node, a colon and its neighbours, like 1: 2 50"
# Several numbers, a control character, or a bracket or quotation mark with no partner.
_GARBLED = re.compile(
    r'[0-9]+(?:[ \t,;]+[0-9.]+)+|.*[\0\n].*|[^[]*\]|.*\[[^]]*|\([^)]*|"[^"]*|.* -> .*|[0-9]+: .*', re.S
)

# networkx quotes nothing, so in what it writes every character of a name counts.
_WORD = re.compile(rf"{TUPLE}(?!\S)|\S+")
_STAMP = re.compile(r"#.*\n# GMT .*\n#.*\n")  # the top of an adjacency list
_ATTRIBUTES = re.compile(r"[ \t,;|]\{(?:'[^'\n]*':.*)?\}[ \t]*$", re.M)  # the end of an edge's line
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\(|'|<)?((?<=['<])[^'>]*|[^,})]*)")


def parse_typed(path: FilePath, text: str, form: str | None) -> Listing:
    """`form` is "edges", "adjlist", "counted", "matrix", or None to let the text settle it."""
    if _STAMP.match(text):
        return _networkx_lists(path, text.split("\n"))
    if "{" in text and (separator := _before_attributes(text)):
        return _networkx_edges(path, text.split("\n"), separator)
    lines = tidied(text).split("\n")
    sample = last_lines(lines)
    marks = [mark for mark in SEPARATORS[:-1] if _most([mark in line for line in sample])]
    separator = marks[0] if marks else " "
    if form != "matrix" and (headed := parse_headed_rows(path, lines, sample, marks, form)):
        listing = headed
    elif _are_colon_lists(path, lines, sample, separator, form):
        listing = _colon_lists(path, lines)
    elif separator == " " and _most([bool(_LINK.search(line)) for line in sample]):
        listing = _links(path, lines, form)
    else:  # a matrix, edges under their counts, neighbour lists, or plain edges
        rows = _cut(path, lines, sample, separator, form)
        listing = parse_bare_rows(path, rows, form)
    _refuse_slips(listing, trust_spelling=form is not None)
    return listing


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) >= len(flags) > 0


def _cut(path: FilePath, lines: list[str], sample: list[str], separator: str, form: str | None) -> list[Row]:
    """The rows of a file with no header. Refuses lines that could be cut into cells in two ways."""
    if separator not in " \t" and form is None and _width(sample, separator) and _width(sample, " ") == 2:
        by_space = {cell for line in sample for cell in split_line(line, " ")}
        by_mark = {cell for line in sample for cell in split_line(line, separator)}
        if len(by_space) <= len(by_mark):  # a wrong cut makes each name a new one
            problem = f"could be cut at {separator!r} or at the space"
            advice = f"put a header such as from{separator}to first"
            raise refusal(path, _first_line(lines), f"{problem}; {advice}")
    rows = uncommented_rows(path, lines, separator)
    while rows and not any(cells[0] for _, cells in rows):  # an empty first column
        rows = [(line, cells[1:]) for line, cells in rows]
    for line, cells in rows:
        if "#" in cells or " # " in cells[-1]:
            problem = "could end in a comment or in a name; give a comment its own line, or add a header"
            raise refusal(path, (line, cells), problem)
    return rows


def _width(sample: list[str], separator: str) -> int:
    """The number of names that the separator cuts every line into, or 0 if it is not one number above 1."""
    rows = [split_line(line, separator) for line in sample]
    whole = all(cell == cell.strip(":,;|") for cells in rows for cell in cells)
    return len(rows[0]) if whole and len(set(map(len, rows))) == 1 and len(rows[0]) > 1 else 0


def _first_line(lines: list[str]) -> Row:
    return next((number, [line]) for number, line in enumerate(lines, 1) if last_lines([line]))


def _links(path: FilePath, lines: list[str], form: str | None) -> Listing:
    """Lines like `1 -- 2` and `2 -> 3`."""
    rows = uncommented_rows(path, [_LINK.sub("\t", line) for line in lines], "\t")
    for row in rows:
        if len(row[1]) > 2:
            raise refusal(path, row, "is a chain; expected one edge a line")
    listing = parse_bare_rows(path, rows, form)
    arrows = [any(_LINK.findall(lines[number - 1])) for number in listing.lines]
    return replace(listing, columns={"oneway": arrows}) if any(arrows) else listing


def _are_colon_lists(
    path: FilePath, lines: list[str], sample: list[str], separator: str, form: str | None
) -> bool:
    """Whether the colons follow a node, as in `1: 2 50`, and are not part of a name, as in `F1:lab`."""
    heads = [match[1] for match in map(_LIST_LINE.fullmatch, sample) if match]
    if 2 * len(heads) <= len(sample):
        return False
    widths = _width(sample, separator), _width(sample, " ")
    if not any(widths) or (form != "edges" and any(": " in line for line in sample)):
        return True
    if len(set(heads)) < len(sample):
        return False
    words = {word for line in sample for word in re.split(r"[:,;\s]+", line)}
    name_nodes = len(words) <= len(heads) or all(map(NUMBER.fullmatch, words))
    if form is None and not name_nodes:
        lists = "a node, a colon and its neighbours (give `graph_format='adjlist'`)"
        edge = "an edge with a colon in a name (give `graph_format='edges'`)"
        raise refusal(path, _first_line(lines), f"could be {lists}, or {edge}")
    return form == "adjlist" or (name_nodes and not (form == "edges" and 2 in widths))


def _colon_lists(path: FilePath, lines: list[str]) -> Listing:
    """Lines like `0: [49, 1, 5]` and `hall: kitchen, "living room"`."""
    rows = _colon_rows(path, lines)
    nodes = {cell for _, cells in rows for cell in cells}
    for number, title in enumerate(lines[: rows[0][0] - 1], 1):
        words = title.replace(",", " ").split()
        if words and nodes.issuperset(words[:2]):
            raise InputError.at(path, number, _NOT_A_LIST)
    heads = {cells[0] for _, cells in rows}
    for row in rows:
        if any(cell not in heads and "#" in cell.split() for cell in row[1][1:]):
            raise refusal(path, row, "could end in a comment or in a name; give either a line of its own")
    if end_columns(rows[0][1]) and all(set(rows[0][1]).isdisjoint(cells) for _, cells in rows[1:]):
        rows = rows[1:]
    rows = below_titles(path, rows)
    return refuse_strays(neighbour_lists(path, rows), rows)


def _colon_rows(path: FilePath, lines: list[str]) -> list[Row]:
    heads: dict[int, str] = {}
    tails = [""] * len(lines)
    like_comments = set(re.findall(r"(?<=[ :,\[])(?:#|%|//)\w+", "\n".join(lines)))  # neighbours such as #1
    for index, line in enumerate(lines):
        if line.lstrip().startswith(COMMENT_MARKS) and line.partition(":")[0].strip() not in like_comments:
            continue
        if match := _LIST_LINE.fullmatch(line):
            heads[index + 1] = unquoted(match[1].rstrip())
            tail = match[2].strip(" \t,;").replace(";", ",")
            closing = "])} " if tail.startswith(("[", "(", "{")) else "} "
            tails[index] = tail.lstrip("[({").rstrip(closing)
        elif heads and line.strip(" \t,;{}"):
            raise InputError.at(path, index + 1, _NOT_A_LIST)
    names = set(heads.values())
    found = dict(split_rows(path, tails, ","))
    # Neighbours with no comma between them are parted by spaces, unless together they name a node.
    spaced = {line for line, cells in found.items() if len(cells) == 1 and unquoted(cells[0]) not in names}
    spaced_tails = [tail if line in spaced else "" for line, tail in enumerate(tails, 1)]
    found.update(split_rows(path, spaced_tails, " "))
    return [(line, [head, *map(unquoted, found.get(line, ()))]) for line, head in heads.items()]


def _before_attributes(text: str) -> str | None:
    """The separator before the dict that networkx ends an edge's line with, if the last lines have one."""
    ends = list(filter(None, map(_ATTRIBUTES.search, text.rsplit("\n", 200)[-200:])))
    if all(end.string[: end.start()].rstrip().endswith(":") for end in ends):  # a list with no neighbours
        return None
    return ends[-1][0][0]


def _unquoted_cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return _WORD.findall(line) if "(" in line else line.split()
    return [cell.strip() for cell in line.split(separator)]


def _networkx_lists(path: FilePath, lines: list[str]) -> Listing:
    """networkx gives every node one line. That settles the separator, and which lines are comments."""
    is_multiline = any(map(_ATTRIBUTES.search, lines))
    for separator in () if is_multiline else reversed(SEPARATORS):
        rows = [
            (number, _unquoted_cells(line, separator))
            for number, line in enumerate(lines[3:], 4)
            if line.strip()
        ]
        listing = neighbour_lists(path, rows)
        if len(listing.ends) and len(listing.labels) == len(rows) == len({cells[0] for _, cells in rows}):
            return replace(listing, exact=True)
    raise InputError(
        f"{path}: expected edges, and one line for each node, as networkx's write_adjlist gives them; "
        "if names hold spaces, write the file with another delimiter"
    )


def _networkx_edges(path: FilePath, lines: list[str], separator: str) -> Listing:
    rows: list[Row] = []
    attributes = []
    for number, line in enumerate(lines, 1):
        found = _ATTRIBUTES.search(line)
        ends = line[: found.start()] if found else line
        cells = _unquoted_cells(ends, separator)
        if len(cells) > 2 and '"' in ends:  # quoted by hand
            cells = split_line(ends, separator)
        if not any(cells) or (cells[0].startswith(COMMENT_MARKS) and not found):
            continue
        if len(cells) != 2:
            advice = "if names hold spaces, use another delimiter"
            raise refusal(path, (number, [line]), f"is not two nodes and their edge's attributes; {advice}")
        rows.append((number, cells))
        attributes.append(dict(_ATTRIBUTE.findall(found[0])) if found else {})
    marked = [row for row in rows if row[1][0].startswith(COMMENT_MARKS)]
    if marked and not any(cells[1].startswith(COMMENT_MARKS) for _, cells in rows):
        advice = "if a comment, delete it; if an edge, swap its ends"
        raise refusal(path, marked[0], f"could be a comment or an edge; {advice}")
    return replace(edge_list(path, rows), columns=as_columns(attributes), oriented=False, exact=True)


def _refuse_slips(listing: Listing, *, trust_spelling: bool) -> None:
    """Refuse a label that is more likely a slip than a node."""
    words = [label for label in map(str, listing.labels) if not label.removeprefix("-").isdecimal()]
    garbled = "does not look like one node; check its separators and quotation marks"
    problems = dict.fromkeys(filter(_GARBLED.fullmatch, words), garbled)
    if not trust_spelling:
        keep = "give `graph_format=` to keep"
        if all(map(is_blank, words)):
            blank = f"stands among numbered nodes; remove it, or {keep} it as a node"
            problems |= dict.fromkeys(words, blank)
        spellings: dict[str, str] = {}
        for word in sorted(word for word in words if len(word) > 2):  # a and A are often meant to differ
            other = spellings.setdefault(normalize("NFKC", word).casefold().rstrip("."), word)
            if normalize("NFC", other) != normalize("NFC", word):
                problems[other] = f"is elsewhere spelled {word!r}; use one spelling, or {keep} both as nodes"
    if problems:
        node = next(node for node, label in enumerate(listing.labels) if label in problems)
        raise listing.node_error(node, problems[listing.labels[node]])
