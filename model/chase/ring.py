"""The classic arena: a ring with short random chords."""

import random

from model.chase.rules import MAX_NODES
from model.errors import check_count
from model.maps.map import Map

MAX_REACH, MAX_DEGREE = 1000, 50


def check_ring(nodes: int, reach: int, max_degree: int) -> None:
    check_count("`nodes=`", nodes, 3, MAX_NODES)
    check_count("`reach=`", reach, 1, MAX_REACH)
    check_count("`max_degree=`", max_degree, 2, MAX_DEGREE)


def ring_with_chords(nodes: int = 50, *, reach: int = 5, max_degree: int = 3, seed: int | str = 0) -> Map:
    """Nodes 1 … `nodes` in a ring, with chords of at most `reach` steps added until no more fit."""
    check_ring(nodes, reach, max_degree)
    draw = random.Random(seed).random  # the one method whose sequence Python promises to keep
    neighbours = [{(node - 1) % nodes, (node + 1) % nodes} for node in range(nodes)]
    open_nodes = list(range(nodes))
    while open_nodes:
        slot = int(draw() * len(open_nodes))
        node = open_nodes[slot]
        partners = (
            _partners(neighbours, node, reach, max_degree) if len(neighbours[node]) < max_degree else []
        )
        if partners:
            partner = partners[int(draw() * len(partners))]
            neighbours[node].add(partner)
            neighbours[partner].add(node)
        else:
            del open_nodes[slot]
    return Map(range(1, nodes + 1), [(a, b) for a in range(nodes) for b in neighbours[a] if a < b])


def _partners(neighbours: list[set[int]], node: int, reach: int, max_degree: int) -> list[int]:
    nearby = {other % len(neighbours) for other in range(node - reach, node + reach + 1)}
    return [
        other for other in sorted(nearby - neighbours[node] - {node}) if len(neighbours[other]) < max_degree
    ]
