"""Random mazes in the contest's style: point-symmetric, with loops, dead ends and a long way out."""

from itertools import accumulate, pairwise
from typing import TypeVar

from model.capture.maze import Maze
from model.core.random import Stream, below, new_stream, uniform

WIDTH, HEIGHT = 32, 16

_LOOPS = 0.2  # the chance of opening a passage that the maze does not need
_FEWEST_ENTRIES = 3

Square = tuple[int, int]
Item = TypeVar("Item")


def random_maze(seed: int) -> Maze:
    """Red's half is drawn, and blue's is the same turned half a circle."""
    stream = new_stream(seed)
    floor = _dig(stream)
    while sum(x == WIDTH // 2 - 1 and (x, HEIGHT - 1 - y) in floor for x, y in floor) < _FEWEST_ENTRIES:
        floor = _dig(stream)
    red = dict.fromkeys(floor, " ") | _scatter(floor, stream) | {(1, 2): "1", (1, 1): "3"}
    opposite = {"1": "2", "3": "4"}
    blue = {(WIDTH - 1 - x, HEIGHT - 1 - y): opposite.get(symbol, symbol) for (x, y), symbol in red.items()}
    symbols = red | blue
    rows = ["".join(symbols.get((x, y), "%") for x in range(WIDTH)) for y in reversed(range(HEIGHT))]
    return Maze(rows, f"random:{seed}")


def _shuffled(items: list[Item], stream: Stream) -> list[Item]:
    return sorted(items, key=lambda _: uniform(stream))


def _dig(stream: Stream) -> set[Square]:
    """Join a lattice of junctions by a random spanning tree, and some more. Adjacent lines make halls."""
    columns = list(accumulate(_shuffled([2, 2, 2, 2, 2, 1, 1], stream), initial=3))
    rows = list(accumulate(_shuffled([2, 2, 2, 2, 2, 2, 1], stream), initial=1))
    passages = [((a, y), (b, y)) for a, b in pairwise(columns) for y in rows]
    passages += [((x, a), (x, b)) for a, b in pairwise(rows) for x in columns]
    region = {(x, y): {(x, y)} for x in columns for y in rows}
    floor = set(region)
    for a, b in sorted(_shuffled(passages, stream), key=lambda ends: sum(ends[1]) - sum(ends[0])):
        if b not in region[a] or uniform(stream) < _LOOPS:
            floor.add(((a[0] + b[0]) // 2, (a[1] + b[1]) // 2))
            joined = region[a] | region[b]
            region.update(dict.fromkeys(joined, joined))
    way_out = rows[-1 - below(stream, 3)]
    return floor | {(1, y) for y in range(1, way_out + 1)} | {(2, way_out)}


def _scatter(floor: set[Square], stream: Stream) -> dict[Square, str]:
    """Dots go to the dead ends first, and capsules anywhere. The last two columns stay bare."""

    def is_dead_end(square: Square) -> bool:
        x, y = square
        return len(floor & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}) == 1

    squares = _shuffled(sorted(square for square in floor if 3 <= square[0] < WIDTH // 2 - 2), stream)
    capsules = [squares.pop() for _ in range(1 + below(stream, 2))]
    dots = sorted(squares, key=is_dead_end, reverse=True)[: 20 + below(stream, 11)]
    return dict.fromkeys(dots, ".") | dict.fromkeys(capsules, "o")
