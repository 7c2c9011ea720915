"""Graphs as people type them: which kind of text this is, and whether its labels are slips."""

import re
from dataclasses import replace
from unicodedata import normalize

from model.errors import InputError
from model.io.graphs.bare_rows import parse_rows
from model.io.graphs.colon_lists import LIST_LINE, parse_colon_lists
from model.io.graphs.headed_rows import parse_headed
from model.io.graphs.lines import NUMBER, last_lines, tidied, uncommented_rows
from model.io.graphs.listing import Listing
from model.io.graphs.lists import quoted
from model.io.graphs.networkx_text import parse_networkx_text
from model.io.rows import SEPARATORS, is_blank, split_line
from model.io.text import FilePath

_LINK = re.compile(r" +(?:--?|<->) +| *(--?>|→) *")
# Several numbers, a control character, or a bracket or quotation mark with no partner.
_GARBLED = re.compile(
    r'[0-9]+(?:[ \t,;]+[0-9.]+)+|.*[\0\n].*|[^[]*\]|.*\[[^]]*|\([^)]*|"[^"]*|.* -> .*|[0-9]+: .*', re.S
)


def parse_text(path: FilePath, text: str, form: str | None) -> Listing:
    """`form` is "edges", "adjlist", "counted", "matrix", or None to let the text settle it."""
    if listing := parse_networkx_text(path, text):
        return listing
    lines = tidied(text).split("\n")
    sample = last_lines(lines)
    marks = [mark for mark in SEPARATORS[:-1] if 2 * sum(mark in line for line in sample) >= len(sample) > 0]
    listing = parse_headed(path, lines, sample, marks, form) if form != "matrix" else None
    if listing is None:
        listing = _headerless(path, lines, sample, [*marks, " "][0], form)
    _check_labels(listing, settled=form is not None)
    return listing


def _headerless(
    path: FilePath, lines: list[str], sample: list[str], separator: str, form: str | None
) -> Listing:
    width, spaced_width = _width(sample, separator), _width(sample, " ")
    heads = [match[1] for match in map(LIST_LINE.fullmatch, sample) if match]
    if 2 * len(heads) > len(sample):
        if not (width or spaced_width) or (form != "edges" and any(": " in line for line in sample)):
            return parse_colon_lists(path, lines)
        words = {word for line in sample for word in re.split(r"[:,;\s]+", line)}
        are_neighbours = len(words) <= len(heads) or all(map(NUMBER.fullmatch, words))
        are_edges = form == "edges" and 2 in (width, spaced_width)
        if len(set(heads)) == len(sample) and (form == "adjlist" or (are_neighbours and not are_edges)):
            return parse_colon_lists(path, lines)
        if len(set(heads)) == len(sample) and form is None:
            lists = "a node, a colon and its neighbours (give `graph_format='adjlist'`)"
            edge = "an edge with a colon in a name (give `graph_format='edges'`)"
            raise _two_readings(path, lines, f"{lists}, or {edge}")
    if separator not in " \t" and width and spaced_width == 2 and form is None:
        by_space, by_mark = (
            {cell for line in sample for cell in split_line(line, mark)} for mark in (" ", separator)
        )
        if len(by_space) <= len(by_mark):  # a wrong cut makes each name a new one
            advice = f"put a header such as from{separator}to first"
            raise _two_readings(path, lines, f"cut at {separator!r} or at the space; {advice}")
    if separator == " " and 2 * sum(_LINK.search(line) is not None for line in sample) >= len(sample) > 0:
        return _links(path, lines, form)
    rows = uncommented_rows(path, lines, separator)
    while rows and not any(cells[0] for _, cells in rows):  # an empty first column
        rows = [(line, cells[1:]) for line, cells in rows]
    for line, cells in rows:
        if "#" in cells or " # " in cells[-1]:
            problem = "could end in a comment or in a name; give a comment its own line, or add a header"
            raise InputError.at(path, line, f"{quoted(cells)} {problem}")
    return parse_rows(path, rows, form)


def _width(sample: list[str], separator: str) -> int:
    """The number of names that the separator cuts every line into, or 0 if it is not one number above 1."""
    rows = [split_line(line, separator) for line in sample]
    whole = all(cell == cell.strip(":,;|") for cells in rows for cell in cells)
    return len(rows[0]) if whole and len(set(map(len, rows))) == 1 and len(rows[0]) > 1 else 0


def _two_readings(path: FilePath, lines: list[str], readings: str) -> InputError:
    number, line = next((number, line) for number, line in enumerate(lines, 1) if last_lines([line]))
    return InputError.at(path, number, f"{quoted([line])} could be {readings}")


def _links(path: FilePath, lines: list[str], form: str | None) -> Listing:
    """Lines like `1 -- 2` and `2 -> 3`."""
    rows = uncommented_rows(path, [_LINK.sub("\t", line) for line in lines], "\t")
    links = {number: list(_LINK.finditer(lines[number - 1])) for number, _ in rows}
    for number, cells in (row for row in rows if len(row[1]) > 2):
        raise InputError.at(path, number, f"expected one edge a line, not {quoted(cells)}")
    listing = parse_rows(path, rows, form)
    arrows = [any(link[1] for link in links[number]) for number in listing.lines]
    return replace(listing, columns={"oneway": arrows}) if any(arrows) else listing


def _check_labels(listing: Listing, *, settled: bool) -> None:
    """Refuse a label that is more likely a slip than a node. If `settled`, trust its spelling."""
    words = [label for label in map(str, listing.labels) if not label.removeprefix("-").isdecimal()]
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
            other = spellings.setdefault(normalize("NFKC", word).casefold().rstrip("."), word)
            if normalize("NFC", other) != normalize("NFC", word):
                problems[other] = f"is elsewhere spelled {word!r}; use one spelling, or {keep} both as nodes"
    for line, ends in zip(listing.lines, listing.ends.tolist(), strict=False) if problems else ():
        for label in (listing.labels[end] for end in ends if listing.labels[end] in problems):
            raise InputError.at(listing.source, line, f"{label[:40]!r} {problems[label]}")
    for label, problem in problems.items():
        raise InputError(f"{listing.source}: {label[:40]!r} {problem}")
