"""Tables on a terminal of any width."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.cells import cell_len

_GAP = 2  # between columns
_SENTENCE = 25  # the least width for wrapped text


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1, title: str = ""
) -> None:
    """Print a table whose first columns are text and whose others are numbers. No cell is read as markup.

    On a narrow terminal no name or number is broken. The first of several text columns becomes headings, and
    the numbers that still do not fit go in a further table.
    """
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    if text_columns > 1 and _total(_narrowest(cells)) > room:
        cells = _with_headings(cells)
        text_columns -= 1
    if title:
        print(title)
    for part, columns in enumerate(_parts(_narrowest(cells), text_columns, room)):
        if part:
            print()
        _print_part([[row[column] for column in columns] for row in cells], text_columns, room)


def _print_part(cells: list[list[str]], text_columns: int, room: int) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    widths = _narrowest(cells)
    for index, column in enumerate(zip(*cells, strict=True)):
        spare = max(0, room - _total(widths))
        lines = "\n".join(column).split("\n")
        widths[index] = min(widths[index] + spare, max(map(cell_len, lines)))
        table.add_column(column[0], justify="left" if index < text_columns else "right", width=widths[index])
    for row in cells[1:]:
        table.add_row(*row)
    ample = 2 * _total(widths) + 10  # so that rich neither narrows nor crops a column
    Console(markup=False, emoji=False, highlight=False, width=ample, height=1).print(table)


def _narrowest(cells: list[list[str]]) -> list[int]:
    """Each column's least width. Only a heading, or a cell as long as a sentence, may wrap at its spaces."""
    widths = []
    for heading, *column in zip(*cells, strict=True):
        pieces = heading.split()
        for cell in column:
            is_sentence = len(cell) > 2 * _SENTENCE and len(cell.split()) > 2
            pieces += [*cell.split(), " " * _SENTENCE] if is_sentence else [cell]
        widths.append(max(map(cell_len, pieces), default=0))
    return widths


def _total(widths: Iterable[int]) -> int:
    return sum(width + _GAP for width in widths) - _GAP


def _with_headings(cells: list[list[str]]) -> list[list[str]]:
    """The first column's values as rows of their own, above the indented rows that share them."""
    header, *rows = cells
    lifted = [[f"{header[0]}, {header[1]}", *header[2:]]]
    for heading, group in groupby(rows, key=lambda row: row[0]):
        lifted.append([heading, *[""] * (len(header) - 2)])
        lifted += [[f"  {row[1]}", *row[2:]] for row in group]
    return lifted


def _parts(widths: list[int], text_columns: int, room: int) -> list[list[int]]:
    """The columns of each table: all those of text, and as many of numbers as fit, but at least one."""
    parts = [list(range(text_columns))]
    for column in range(text_columns, len(widths)):
        is_full = _total(widths[each] for each in (*parts[-1], column)) > room
        if is_full and len(parts[-1]) > text_columns:
            parts.append(list(range(text_columns)))
        parts[-1].append(column)
    return parts
