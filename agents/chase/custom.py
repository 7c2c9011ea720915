"""What a user's own agent is handed, and how its answers are checked."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agents.belief import Belief
from agents.chase.beliefs import Beliefs
from model.chase.game import AGENT, PREDATOR, PREY, Arena
from model.chase.rules import Rules
from model.core.nodes import NodeFinder
from model.io.vectors import as_belief
from model.maps.map import Map
from model.maps.space import MapSpace
from model.support.arrays import Floats

if TYPE_CHECKING:
    import networkx


class IllegalAction(Exception):
    """An agent named a node that the rules do not allow."""


class World:
    """What never changes during a game: the graph, and the rules as the agent is given them."""

    def __init__(self, graph: Map, rules: Rules) -> None:
        self.compact_graph = graph
        self.rules = rules
        self.hidden = rules.hidden
        self.nodes = graph.labels
        self.prepared: dict[str, Any] = {}  # the built-in agents that have been asked about this world

    @cached_property
    def graph(self) -> networkx.Graph:
        """Frozen, because all games on this graph share it."""
        import networkx

        return networkx.freeze(self.compact_graph.to_networkx())

    def distance(self, a: Hashable, b: Hashable) -> int:
        position = self.compact_graph.position
        return self.compact_graph.distances.item(position[a], position[b])  # type: ignore[no-any-return]

    def view(self, node: Hashable, prey: Any, predator: Any, round: int = 1) -> View:
        """The view of an agent on `node`. For each animal give its node, or weights for the nodes."""
        graph = self.compact_graph
        node = graph.labels[NodeFinder(graph).require(node)]
        prey = Belief(graph, as_belief(MapSpace(graph), prey, "the prey's"))
        predator = Belief(graph, as_belief(MapSpace(graph), predator, "the predator's"))
        return View(round, node, Interpreter(graph).neighbours[graph.position[node]], prey, predator)


class Report(NamedTuple):
    """What a survey said of each animal: True or False, or your sensor's report. None, of one in sight."""

    round: int
    node: Hashable
    prey: Any
    predator: Any


class View(NamedTuple):
    """All that the agent knows just now."""

    round: int
    node: Hashable
    neighbours: tuple[Hashable, ...]
    prey: Belief
    predator: Belief
    report: Report | None = None  # of this game's last survey


class Interpreter:
    """Translates between the referee's positions and the user's labels."""

    def __init__(self, graph: Map) -> None:
        self.graph = graph
        start, neighbour, _ = graph.adjacency
        self.neighbours = [
            tuple(graph.labels[other] for other in others.tolist())
            for others in np.split(neighbour, start[1:-1])
        ]
        self._moves = [
            {label: graph.position[label] for label in (own, *others)}
            for own, others in zip(graph.labels, self.neighbours, strict=True)
        ]

    def view(self, arena: Arena, beliefs: Beliefs, report: Report | None) -> View:
        graph = self.graph
        agent = beliefs.seen.item(AGENT)
        now, state = beliefs.now, beliefs.state
        if now is state:
            prey, predator = Belief(graph, now[PREY]), Belief(graph, now[PREDATOR])
        else:
            prey, predator = (
                animal_belief(graph, now[animal], state[animal, : len(states.node)])
                for animal, states in enumerate(arena.states)
            )
        return View(beliefs.round.item(), graph.labels[agent], self.neighbours[agent], prey, predator, report)

    def surveyed(self, answer: Any) -> int:
        try:
            return self.graph.position[_label(answer)]
        except (KeyError, TypeError):
            raise IllegalAction(
                f"survey() returned {answer!r}; expected a node of the graph, or None"
            ) from None

    def moved(self, agent: int, answer: Any) -> int:
        try:
            return self._moves[agent][_label(answer)]
        except (KeyError, TypeError):
            raise IllegalAction(
                f"move() returned {answer!r}, an illegal move; expected its own node "
                f"{self.graph.labels[agent]!r} or one of its neighbours {list(self.neighbours[agent])}"
            ) from None


def animal_belief(graph: Map, by_node: Floats, by_state: Floats) -> Belief:
    return Belief(graph, by_node, by_state if len(by_state) > len(by_node) else None)


def _label(answer: Any) -> Any:
    """`rng.choice` turns a label such as a grid's (2, 3) into an array."""
    return tuple(answer.tolist()) if type(answer) is np.ndarray else answer
