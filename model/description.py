"""A hidden Markov model on a map: where the target starts, how it moves, and what a survey reports."""

from __future__ import annotations

from difflib import get_close_matches
from os import PathLike
from typing import Any, TypedDict, Unpack

import numpy as np

from model.arrays import Floats
from model.errors import InputError, check_probability
from model.io.graph_files import GraphSource, as_graph
from model.motions import DISTRACTION, as_motion
from model.nodes import NodeFinder
from model.sensors import as_sensor
from model.vectors import as_belief, source_name

TARGETS = {"prey": "walk", "predator": "pursue"}


class ModelOptions(TypedDict, total=False):
    """The keywords that describe a model, wherever one is needed."""

    transition: Any  # a named motion, a file, a matrix, or a function that returns one; see `as_motion`
    target: str  # "prey" or "predator": without `transition`, the motion `walk` or `pursue`
    distraction: float  # that of `pursue`
    start: Any  # a node, a belief or a file; by default, uniform off the observer's node
    range: float
    false_negative: Any  # a probability, or one for each node
    false_positive: float
    sensor: Any  # a (surveyed, node, report) table, in place of the three above
    graph_format: str | None


class Model:
    """The map, the motion, the sensor and the start, checked and converted once."""

    def __init__(self, graph: GraphSource, **options: Unpack[ModelOptions]) -> None:
        for keyword in sorted(options.keys() - ModelOptions.__annotations__):
            meant = get_close_matches(keyword, ModelOptions.__annotations__, 1)
            hint = (
                f"did you mean {meant[0]}?"
                if meant
                else f"the model's are {', '.join(ModelOptions.__annotations__)}"
            )
            raise InputError(f"there is no keyword {keyword!r}; {hint}")
        target, transition, start = (
            options.get("target", "prey"),
            options.get("transition"),
            options.get("start"),
        )
        if target not in TARGETS:
            raise InputError(f"the target must be prey or predator, not {target!r}")
        distraction = check_probability("distraction", options.get("distraction", DISTRACTION))
        self.graph = as_graph(graph, options.get("graph_format"))
        self.finder = NodeFinder(self.graph)
        if transition is None:
            self.graph.require_connected(str(graph) if isinstance(graph, str | PathLike) else "the graph")
        self.motion = as_motion(
            self.graph, TARGETS[target] if transition is None else transition, distraction=distraction
        )
        self.sensor = as_sensor(
            self.graph,
            options.get("sensor"),
            range=options.get("range", 0),
            false_negative=options.get("false_negative", 0.0),
            false_positive=options.get("false_positive", 0.0),
        )
        self._start = None if start is None else as_belief(self.graph, start, "the start")
        # The description that stored files carry.
        self.attributes = {"graph": source_name(graph), "target": target, "distraction": distraction}
        self.attributes |= {"transition": self.motion.name, **self.sensor.attributes}
        self.attributes |= {} if start is None else {"start": source_name(start)}

    def prior(self, agent: int = -1) -> Floats:
        """The belief over hidden states before any evidence, with the observer on this position, if any."""
        belief = self._start
        if belief is None:
            belief = (np.arange(len(self.graph)) != agent) / max(len(self.graph) - (agent >= 0), 1)
        return self.motion.on_states(belief)
