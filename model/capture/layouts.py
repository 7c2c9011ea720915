"""Mazes by name: a `.lay` file, `random:SEED`, or one of our own."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from model.capture.generator import random_maze
from model.capture.maze import Maze
from model.capture.state import SIDES
from model.errors import InputError
from model.io.text import FilePath, read_text

MAX_SIDE = 128
MAX_CELLS = 6000  # the table of distances is quadratic in this

_FOLDER = Path(__file__).parent / "mazes"
FIXED_MAZES = tuple(sorted(file.stem for file in _FOLDER.glob("*.lay")))


def load_maze(layout: Maze | FilePath) -> Maze:
    """From a name, a .lay file or its text, or the record of a game."""
    if isinstance(layout, Maze):
        return layout
    if "layout_text" in (recorded := getattr(layout, "attrs", {})):
        return parse_layout(recorded["layout_text"], recorded["layout"])
    name = str(layout)
    if name.lstrip().startswith("%") and "\n" in name:
        return parse_layout(name, "the layout")
    if os.path.isfile(os.path.expanduser(name)):
        return parse_layout(read_text(name, max_megabytes=1), name)
    if name.lower() in FIXED_MAZES:
        return parse_layout(read_text(_FOLDER / f"{name.lower()}.lay"), name.lower())
    if match := re.fullmatch(r"random(\d*)", name, re.IGNORECASE):
        raise InputError(
            f"{name} is a maze of the contest's own generator, which we lack; save it from that engine as a "
            f".lay file, or ask for random:{match[1] or 0}, which is a different maze"
        )
    if match := re.fullmatch(r"random:(\d{1,18})", name, re.IGNORECASE):
        return random_maze(int(match[1]))
    raise InputError(
        f"{name:.200}: no such layout; expected a .lay file, random:SEED with a whole number, "
        f"or one of {', '.join(FIXED_MAZES)}"
    )


def parse_layout(text: str, name: str = "layout") -> Maze:
    """Read `.lay` text: `%` wall, `.` dot, `o` capsule, `1` to `4` starts, and anything else floor."""
    lines = text.rstrip().split("\n")
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    width = len(lines[first].strip())
    rows = [line.strip()[:width] for line in lines[first:]]
    if fault := _shape_fault(rows) or _start_fault(rows):
        row, column, problem = fault
        line = lines[first + row]
        indent = len(line) - len(line.lstrip())
        raise InputError.at(name, first + row + 1, problem, column=indent + column + 1)
    if cut := [number for number, line in enumerate(lines, 1) if len(line.strip()) > width]:
        problem = "is longer than the first row, and is cut there, as the contest's engine would"
        warnings.warn(f"{name}, line {cut[0]}: {problem}", stacklevel=2)
    return Maze(rows, name)


_Fault = tuple[int, int, str] | None  # row, column, problem


def _shape_fault(rows: Sequence[str]) -> _Fault:
    width = len(rows[0])
    cells = 0
    if width == 0:
        return 0, 0, "the layout is empty; expected a row of walls (%)"
    if width > MAX_SIDE:
        return 0, MAX_SIDE, f"wider than the limit of {MAX_SIDE} squares"
    for index, row in enumerate(rows):
        if index == MAX_SIDE:
            return index, 0, f"taller than the limit of {MAX_SIDE} squares"
        if len(row) < width:
            return index, len(row), f"the row has {len(row)} squares; expected {width}, as in the first row"
        for column in range(width) if index in (0, len(rows) - 1) else (0, width - 1):
            if row[column] != "%":
                return index, column, f"expected a wall (%) on the border, not {row[column]!r}"
        cells += width - row.count("%")
        if cells > MAX_CELLS:
            return index, 0, f"more than the limit of {MAX_CELLS:,} floor squares"
    return None


def _start_fault(rows: Sequence[str]) -> _Fault:
    width = len(rows[0])
    text = "".join(rows)
    for agent, digit in enumerate("1234"):
        places = [divmod(match.start(), width) for match in re.finditer(digit, text)]
        if not places:
            return len(rows) - 1, width - 1, f"the layout ends with no start {digit}; expected 1, 2, 3 and 4"
        if len(places) > 1:
            return *places[1], f"a second start {digit}; expected one each of 1, 2, 3 and 4"
        if (2 * places[0][1] >= width) != agent % 2:
            half = ("left", "right")[agent % 2]
            return *places[0], f"start {digit} is {SIDES[agent % 2]}'s; expected it in the {half} half"
    return None
