"""Small games to try a filter on: how they are made, and how one is made smaller."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from model.core.likelihoods import sample_report
from model.core.matrices import draw_move
from model.core.random import new_stream
from model.description import Model
from model.maps.map import Map

Call = tuple[str, tuple[Any, ...]]  # a method's name, and its arguments


class Event(NamedTuple):
    """A survey of a node, with its report; or, with none, the observer's move to it, which ends a round."""

    node: int
    found: bool | None = None


@dataclass(frozen=True)
class Game:
    """Nodes count from 1."""

    edges: tuple[tuple[int, int], ...]
    agent: int
    start: int | None
    events: tuple[Event, ...]

    @property
    def nodes(self) -> int:
        return max(map(max, self.edges))

    def graph(self) -> nx.Graph:
        graph = nx.empty_graph(range(1, self.nodes + 1))
        graph.add_edges_from(self.edges)
        return graph

    def model(self, options: dict[str, Any]) -> Model:
        graph = Map(range(1, self.nodes + 1), np.array(self.edges) - 1)
        return Model(graph, **options | {"start": self.start})

    def calls(self) -> Iterator[Call]:
        for node, found in self.events:
            if found is None:
                yield "observe_entry", (node,)
                yield "predict", (node,)
            else:
                yield "observe_survey", (node, found)

    def is_legal(self) -> bool:
        """The graph is connected, and the observer keeps to its edges."""
        if not self.edges or not nx.is_connected(graph := self.graph()):
            return False
        walk = [self.agent, *(event.node for event in self.events if event.found is None)]
        named = {self.start or 1, *walk, *(event.node for event in self.events)}
        steps = pairwise(walk)
        return max(named) <= self.nodes and all(a == b or graph.has_edge(a, b) for a, b in steps)


def random_game(nodes: int, rounds: int, options: dict[str, Any], draw: random.Random) -> Game:
    """A true target plays it, so that its evidence is possible. It ends before the two would meet."""
    order = draw.sample(range(1, nodes + 1), nodes)
    # A small reach makes long thin graphs, on which a game against the predator lasts.
    reach = draw.choice((1, 2, nodes))
    pairs = [
        [node, draw.choice(order[max(0, index - reach) : index])] for index, node in enumerate(order) if index
    ]
    pairs += [draw.sample(order, 2) for _ in range(draw.randint(0, nodes // draw.choice((1, 3))))]
    agent, truth = draw.sample(order, 2)
    edges = tuple(sorted({(min(pair), max(pair)) for pair in pairs}))
    game = Game(edges, agent, draw.choice((None, truth)), ())
    graph = game.graph()
    stream = new_stream(draw.getrandbits(62))
    events = []
    model = game.model(options)
    reports = model.emissions.table()
    for round in range(rounds):
        for _ in range(draw.choice((0, 1, 1, 2))):
            node = truth if draw.random() < 0.15 else draw.choice(order)
            events.append(Event(node, bool(sample_report(reports, 2, node - 1, truth - 1, stream))))
        for _ in range(5):  # a few tries at a round that the game survives
            move = draw.choice([agent, *graph[agent]])
            moved = draw_move(model.chain.matrix(move - 1, round), truth - 1, stream) + 1
            if move not in (truth, moved):
                break
        else:
            break
        agent, truth = move, moved
        events.append(Event(agent))
    return replace(game, events=tuple(events))


def smaller_games(game: Game) -> Iterator[Game]:
    """The legal games that lack one node, event or edge of this one."""
    candidates = [_merged(game, gone, kept) for a, b in game.edges for gone, kept in ((a, b), (b, a))]
    for index, event in enumerate(game.events):
        rest = game.events[:index] + game.events[index + 1 :]
        candidates.append(replace(game, events=rest))
        if not index and event.found is None:
            candidates.append(replace(game, agent=event.node, events=rest))
    candidates += [
        replace(game, edges=tuple(other for other in game.edges if other != edge)) for edge in game.edges
    ]
    return filter(Game.is_legal, candidates)


def _merged(game: Game, gone: int, kept: int) -> Game:
    """The game with one edge shrunk to a point."""

    def renamed(node: int) -> int:
        node = kept if node == gone else node
        return node - (node > gone)

    pairs = [(renamed(a), renamed(b)) for a, b in game.edges]
    edges = tuple(sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}))
    events = tuple(Event(renamed(node), found) for node, found in game.events)
    return Game(edges, renamed(game.agent), game.start and renamed(game.start), events)
