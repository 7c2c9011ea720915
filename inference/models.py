"""A hidden Markov model on a graph: where the target starts, how it moves, and how surveys err."""

from __future__ import annotations

from os import PathLike
from typing import Any, TypedDict

import numpy as np

from inference.motions import Constant, Motion, Pursuit, as_motion
from model.arrays import Floats
from model.errors import InputError, check_count, check_probability
from model.io.graph_files import GraphSource, as_graph
from model.motion import lazy_walk
from model.nodes import NodeFinder
from model.sensors import Drone
from model.vectors import as_belief

TARGETS = ("prey", "predator")


class ModelOptions(TypedDict, total=False):
    """The keywords that every function of this package takes to describe the model; see `Model`."""

    target: str
    transition: Any
    start: Any
    distraction: float
    false_negative: float
    false_positive: float
    graph_format: str | None


class Model:
    def __init__(
        self,
        graph: GraphSource,
        *,
        target: str = "prey",
        transition: Any = None,
        start: Any = None,
        distraction: float = 0.4,
        false_negative: float = 0.0,
        false_positive: float = 0.0,
        graph_format: str | None = None,
    ) -> None:
        """
        target: "prey" walks at random; "predator" steps toward the observer unless distracted.
        transition: replaces that motion. A matrix in any form that `model.io.matrices.read_moves` takes, or a
            function of (round, agent) that returns the matrix for the move *into* that round.
        start: the target's node in the first round, or a belief. By default, uniform off the observer's node.
        """
        if target not in TARGETS:
            raise InputError(f"the target must be prey or predator, not {target!r}")
        self.target = target
        self.distraction = check_probability("distraction", distraction)
        self.drone = Drone(
            check_probability("false_negative", false_negative),
            check_probability("false_positive", false_positive),
        )
        self.graph = as_graph(graph, graph_format)
        self.finder = NodeFinder(self.graph)
        self.motion: Motion
        if transition is not None:
            check_count("the number of nodes", len(self.graph))
            self.motion = as_motion(self.graph, transition)
        else:
            self.graph.require_connected(str(graph) if isinstance(graph, str | PathLike) else "the graph")
            prey = target == "prey"
            self.motion = (
                Constant(self.graph, lazy_walk(self.graph)) if prey else Pursuit(self.graph, self.distraction)
            )
        self._start = None if start is None else as_belief(self.graph, start, "the start")

    def prior(self, agent: int) -> Floats:
        """The belief before any evidence, with the observer on this position, or on −1 if there is none."""
        if self._start is not None:
            return self._start.copy()
        belief = np.ones(len(self.graph))
        if agent >= 0:
            belief[agent] = 0
        return belief / max(belief.sum(), 1)
