"""Random mazes that are small and have few doors, so that one guard can hold a half."""

import networkx as nx
import numpy as np

from model.capture.layouts import parse_layout
from model.capture.maze import Maze

Square = tuple[int, int]


def small_maze(seed: int, wide_open: bool = False) -> Maze:
    """From 18×7 to 30×11 squares. One in four has a capsule on each side.

    It has two or three doors or, if `wide_open`, one in every other row: three to five.
    """
    rng = np.random.default_rng(seed)
    width, height = 2 * int(rng.integers(9, 16)), int(rng.choice([7, 7, 9, 9, 11]))
    floor = _dig(width // 2 - 1, height, rng)
    first, second, *inland = (square for square in sorted(floor) if square[0] < width // 2 - 2)
    items = "o" * (rng.random() < 0.25) + "." * int(rng.integers(8, 15))
    red = dict.fromkeys(floor, " ") | {first: "1", second: "3"}
    red |= zip(map(tuple, rng.permutation(inland)), items, strict=False)
    rows = range(1, height - 1, 2)
    door = rng.choice(rows[: len(rows) // 2])
    doors = {door, height - 1 - door} | ({height // 2} if height != 9 and rng.random() < 0.3 else set())
    red |= {(x, y): " " for x in (width // 2 - 2, width // 2 - 1) for y in (rows if wide_open else doors)}
    opposite = {"1": "2", "3": "4"}
    blue = {(width - 1 - x, height - 1 - y): opposite.get(symbol, symbol) for (x, y), symbol in red.items()}
    symbols = red | blue
    text = "\n".join("".join(symbols.get((x, y), "%") for x in range(width)) for y in range(height))
    return parse_layout(text, f"{'open' if wide_open else 'small'}:{seed}")


def _dig(width: int, height: int, rng: np.random.Generator) -> set[Square]:
    """Join a lattice of junctions by a random spanning tree, and some more."""
    lattice = nx.grid_2d_graph(range(1, width, 2), range(1, height, 2))
    for _, _, passage in lattice.edges(data=True):
        passage["weight"] = rng.random()
    tree, loops = nx.minimum_spanning_tree(lattice), rng.uniform(0.15, 0.6)
    passages = [edge for edge in lattice.edges if tree.has_edge(*edge) or rng.random() < loops]
    return set(lattice) | {((a[0] + b[0]) // 2, (a[1] + b[1]) // 2) for a, b in passages}
