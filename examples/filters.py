"""Two filters to try `pursuit check` on.

pursuit check examples/filters.py:Right --target predator
pursuit check examples/filters.py:SubtlyWrong --target predator
"""

from collections.abc import Callable

import networkx as nx

DISTRACTION = 0.4

Moves = list[tuple[float, list[int]]]  # pairs of a probability, and the nodes that share it equally


class Right:
    def __init__(self, graph: nx.Graph, target: str, agent: int, start: int | None) -> None:
        self.graph, self.target = graph, target
        self.probability = {node: float(start in (None, node)) for node in graph}
        self.keep_if(lambda node: node != agent)

    def observe_survey(self, node: int, found: bool) -> None:
        self.keep_if(lambda other: (other == node) == found)

    def observe_entry(self, node: int) -> None:
        self.keep_if(lambda other: other != node)

    def predict(self, agent: int) -> None:
        distance = nx.shortest_path_length(self.graph, agent)
        moved = dict.fromkeys(self.graph, 0.0)
        for node, probability in self.probability.items():
            for share, choices in self.moves(node, distance):
                for choice in choices:
                    moved[choice] += probability * share / len(choices)
        self.probability = moved
        self.keep_if(lambda node: node != agent)  # the game goes on, so the target is not there

    def belief(self) -> dict[int, float]:
        return self.probability

    def moves(self, node: int, distance: dict[int, int]) -> Moves:
        neighbours = list(self.graph[node])
        if self.target == "prey":
            return [(1, [node, *neighbours])]
        least = min(distance[neighbour] for neighbour in neighbours)
        nearest = [neighbour for neighbour in neighbours if distance[neighbour] == least]
        return [(1 - DISTRACTION, nearest), (DISTRACTION, neighbours)]

    def keep_if(self, possible: Callable[[int], bool]) -> None:
        kept = {node: probability * possible(node) for node, probability in self.probability.items()}
        total = sum(kept.values())
        self.probability = {node: probability / total for node, probability in kept.items()}


class SubtlyWrong(Right):
    """It shares out a random step by the degree of the destination, not of the source.

    Where all nodes have the same degree, as on a plain ring, it is exactly right.
    """

    def moves(self, node: int, distance: dict[int, int]) -> Moves:
        if self.target == "prey":
            return [(1 / (self.graph.degree[choice] + 1), [choice]) for choice in [node, *self.graph[node]]]
        chase, (share, neighbours) = super().moves(node, distance)
        return [chase, *((share / self.graph.degree[choice], [choice]) for choice in neighbours)]
