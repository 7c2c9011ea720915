"""The classic arena: a ring with short random chords."""

import random

from model.chase.rules import MAX_NODES
from model.errors import check_count
from model.graph import Graph

MAX_REACH, MAX_DEGREE = 1000, 50


def check_ring(nodes: int, reach: int, max_degree: int) -> None:
    check_count("--nodes", nodes, 3, MAX_NODES)
    check_count("--reach", reach, 1, MAX_REACH)
    check_count("--max-degree", max_degree, 2, MAX_DEGREE)


def ring_with_chords(nodes: int = 50, *, reach: int = 5, max_degree: int = 3, seed: int | str = 0) -> Graph:
    """Nodes 1 … `nodes` in a ring, with chords of at most `reach` steps added until no more fit."""
    check_ring(nodes, reach, max_degree)
    draw = random.Random(seed).random  # the one method whose sequence Python promises to keep
    neighbours = [{(node - 1) % nodes, (node + 1) % nodes} for node in range(nodes)]
    open_nodes = list(range(nodes))
    while open_nodes:
        slot = int(draw() * len(open_nodes))
        node = open_nodes[slot]
        nearby = (
            {other % nodes for other in range(node - reach, node + reach + 1)} - neighbours[node] - {node}
        )
        partners = sorted(other for other in nearby if len(neighbours[other]) < max_degree)
        if partners and len(neighbours[node]) < max_degree:
            partner = partners[int(draw() * len(partners))]
            neighbours[node].add(partner)
            neighbours[partner].add(node)
        else:
            del open_nodes[slot]
    return Graph(range(1, nodes + 1), [(a, b) for a in range(nodes) for b in neighbours[a] if a < b])
