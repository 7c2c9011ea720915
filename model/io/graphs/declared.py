"""Text formats that declare what they hold: MovingAI grids, DIMACS, SNAP and KONECT."""

import re
import warnings
from dataclasses import replace

import numpy as np

from model.errors import InputError
from model.io.graphs.listing import Listing, numbered
from model.io.graphs.lists import edge_list, with_counts
from model.io.rows import Row
from model.io.text import FilePath

_GRID = re.compile(r"\s*type +\w+\s+height +([0-9]{1,9})\s+width +([0-9]{1,9})\s+map *\n", re.I)
_PROBLEM = re.compile(r"p (edges?|col|sp) ([0-9]{1,18}) ([0-9]{1,18})")
_KONECT = re.compile(r"\s*% *(sym|asym|bip)\b.*\n(?:% *([0-9]{1,18}) +([0-9]{1,18}) +([0-9]{1,18}) *\n)?")
_SNAP_COUNTS = re.compile(r"^# *Nodes: *([0-9]{1,18}),?\s+Edges: *([0-9]{1,18})", re.M | re.I)
_SNAP_DIRECTED = re.compile(r"^[#%] *directed(?: (?:graph|network)| *$)", re.M | re.I)


def parse_movingai(path: FilePath, text: str) -> Listing:
    """Each open cell is a node (x, y), joined to the four beside it (Sturtevant 2012)."""
    header = _GRID.match(text)
    if not header:
        raise InputError(f"{path}: expected a MovingAI grid, which opens with type, height, width and map")
    height, width = int(header[1]), int(header[2])
    rows = [row.rstrip() for row in text[header.end() :].rstrip().split("\n")]
    for line, row in enumerate(rows, header[0].count("\n") + 1):
        if len(row) != width or not set(row) <= set(".GS@OTW"):
            raise InputError.at(path, line, f"expected a row of {width} cells, each one of . G S @ O T W")
    if len(rows) != height:
        raise InputError(f"{path}: declares the height {height}, but has {len(rows)} rows")
    is_open = np.isin(np.frombuffer("".join(rows).encode(), "S1"), [b".", b"G", b"S"]).reshape(height, width)
    node = np.where(is_open, is_open.cumsum().reshape(height, width) - 1, -1)
    ends = np.concatenate([np.dstack([grid[:-1], grid[1:]]).reshape(-1, 2) for grid in (node, node.T)])
    labels = [f"({x}, {y})" for y, x in np.argwhere(is_open).tolist()]
    return Listing(path, labels, ends[(ends >= 0).all(axis=1)])


def _words(text: str, comment: str) -> list[Row]:
    rows = enumerate(map(str.split, text.split("\n")), 1)
    return [(line, words) for line, words in rows if words and not words[0].startswith(comment)]


def parse_dimacs(path: FilePath, text: str) -> Listing:
    """`p edge` with its `e` lines, or `p sp` with its directed `a` lines."""
    (top, first), *rows = _words(text, "c") or [(1, [])]
    problem = _PROBLEM.fullmatch(" ".join(first))
    if not problem:
        raise InputError.at(
            path, top, "expected DIMACS's p edge or p sp, then the numbers of nodes and edges"
        )
    letter = "a" if problem[1] == "sp" else "e"
    for line, words in rows:
        if words.pop(0) != letter:
            raise InputError.at(path, line, f"expected an edge, such as {letter} 1 2")
    listing = with_counts(edge_list(path, rows), top, int(problem[2]), int(problem[3]), first=1)
    return replace(listing, directed=letter == "a")


def parse_konect(path: FilePath, text: str) -> Listing:
    header = _KONECT.match(text)
    if not header:
        raise InputError(f"{path}: expected KONECT's first line: % sym, % asym or % bip")
    rows, top = _words(text, "%"), header[0].count("\n")
    edges, left, right = (int(count) if count else None for count in header.groups()[1:])
    if header[1] != "bip":
        listing = replace(edge_list(path, rows), directed=header[1] == "asym")
        return with_counts(listing, top, left, edges, first=1) if left and edges else listing
    warnings.warn(
        f"{path}: bipartite, so the second column's nodes are called r1, r2 and so on", stacklevel=2
    )
    rows = [(line, [near, *(f"r{far}" for far in rest[:1]), *rest[1:]]) for line, (near, *rest) in rows]
    if not (edges and left and right):
        return edge_list(path, rows)
    nodes = [*map(str, numbered(path, left)), *(f"r{number}" for number in numbered(path, right))]
    return with_counts(edge_list(path, rows, nodes), top, left + right, edges)


def with_snap_header(listing: Listing, text: str) -> Listing:
    """Honour the comments that declare a graph directed, or count its nodes and edges."""
    if counts := _SNAP_COUNTS.search(text, endpos=4000):
        line = text.count("\n", 0, counts.start()) + 1
        listing = with_counts(listing, line, int(counts[1]), int(counts[2]))
    return replace(listing, directed=True) if _SNAP_DIRECTED.search(text, endpos=4000) else listing
