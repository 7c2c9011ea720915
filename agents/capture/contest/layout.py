"""The contest's `Layout`: a maze as it was when the game began."""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from agents.capture.contest.grids import Grid, Square, marking
from agents.capture.contest.spelling import in_both_spellings
from agents.capture.contest.util import manhattan_distance
from model.io.text import read_text


@in_both_spellings
class Layout:
    """Each has grids and lists of its own, since teams write into them."""

    __slots__ = ("__dict__", "agent_positions", "layout_name", "layout_text", "num_ghosts", "total_food")

    def __init__(self, layout_name: Sequence[str] = "", layout_text: Sequence[str] = ()) -> None:
        """Berkeley's teams give the text alone: its rows, top first."""
        self.layout_name = layout_name if layout_text else ""
        self.layout_text = list(layout_text or layout_name)
        walls, dots, capsules, starts = _read(tuple(self.layout_text))
        self.width, self.height = walls.width, walls.height
        self.walls = walls.copy()
        self.food = marking(walls.width, walls.height, dots)
        self.capsules = list(capsules)
        self.total_food = len(dots)
        self.agent_positions = [(False, start) for start in starts]
        self.num_ghosts = len(starts)

    def get_num_ghosts(self) -> int:
        return self.num_ghosts

    def is_wall(self, pos: Square) -> bool:
        return self.walls.data[pos[0]][pos[1]]

    def get_random_legal_position(self) -> Square:
        return random.choice(self.walls.as_list(False))

    def get_random_corner(self) -> Square:
        return random.choice(self._corners())

    def get_furthest_corner(self, pac_pos: Square) -> Square:
        return max(self._corners(), key=lambda corner: (manhattan_distance(corner, pac_pos), corner))

    def _corners(self) -> list[Square]:
        return [(x, y) for x in (1, self.width - 2) for y in (1, self.height - 2)]

    def deep_copy(self) -> Layout:
        """Read afresh from the text, as in the engine: changes to the grids are not kept."""
        return Layout(self.layout_name, self.layout_text)

    def __str__(self) -> str:
        return "\n".join(self.layout_text)


@lru_cache(maxsize=8)
def _read(rows: tuple[str, ...]) -> tuple[Grid, list[Square], list[Square], list[Square]]:
    """Walls, dots, capsules (row by row, from the bottom) and starts."""
    symbols = {(x, y): symbol for y, row in enumerate(reversed(rows)) for x, symbol in enumerate(row)}

    def showing(wanted: str) -> list[Square]:
        return [square for square, symbol in symbols.items() if symbol == wanted]

    starts = [square for digit in "1234" for square in showing(digit)]
    return marking(len(rows[0]), len(rows), sorted(showing("%"))), sorted(showing(".")), showing("o"), starts


def try_to_load(fullname: str) -> Layout | None:
    if not Path(fullname).is_file():
        return None
    return Layout(Path(fullname).stem, [row.strip() for row in read_text(fullname).strip().splitlines()])


def get_layout(name: str) -> Layout | None:
    file = name.removesuffix(".lay") + ".lay"
    return try_to_load(f"layouts/{file}") or try_to_load(file)
