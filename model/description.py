"""A hidden Markov model on a map: where the target starts, how it moves, and what a survey reports."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import tzinfo
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from model.arrays import Floats
from model.assembly import NOT_PARAMETERS, merged, motion_and_sensor, with_values
from model.errors import InputError
from model.graph import Graph
from model.grid import Grid, prior_axes, product
from model.io.graph_files import GraphSource, read_graph
from model.io.times import as_zone
from model.keywords import MapKeywords, ModelKeywords, SensorKeywords
from model.motion.base import Motion, to_motion
from model.motion.chain import Chain, side_by_side
from model.nodes import NodeFinder
from model.options import checked, declared, documents, only, require_known
from model.parameters import Parameterised, Quantity, Seconds, is_same
from model.priors import Draws, as_text, is_prior, median
from model.sensors import Emissions, Sensor
from model.space import Space
from model.start import Earlier, check_hidden_state, is_result, opened, read_earlier, start_belief
from model.vectors import source_name

MAX_STATES = 20_000_000  # those of the motion × the points that stand for its priors
MAX_POINTS = 100_000
ROUND_LENGTH = 60.0  # seconds, on a map whose roads are cut

_AMPLE_STATES = 100_000  # the points for continuous priors are as many as keep a model about this size


@documents(ModelKeywords)
@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model:
    """A space, a motion, a sensor and a start, checked once. Any number in it may be a prior.

    graph: a networkx graph, or the path of a graph file or a map.
    """

    space: Space
    motion: Motion
    sensor: Sensor
    start: Floats | None  # a probability for each cell; None for anywhere
    earlier: Earlier | None  # if the start is a result of `track`
    round_length: float | None  # seconds
    time_zone: tzinfo | None
    source: Any  # the graph, and
    keywords: dict[str, Any]  # the keywords, as they were given

    def __init__(self, graph: GraphSource, **keywords: Any) -> None:
        self._describe(graph, keywords, None)

    def replace(self, **changes: Any) -> Model:
        """A model with some keywords or parameters changed. None restores a default."""
        model = object.__new__(Model)
        like = None if only(changes, MapKeywords) else self
        model._describe(self.source, merged(self.map, self.keywords, changes), like)
        return model

    def given(self, found: Any) -> Model:
        """The model after learning: with the result of `posterior` for its priors, or with that of `fit`."""
        variables = getattr(found, "data_vars", {})
        if "transition" in variables:
            return self.replace(transition=found)
        if "estimate" in variables:
            estimates = found.estimate.to_series().dropna()
            return self.replace(
                **{name: self.quantity(name).nearest(each) for name, each in estimates.items()}
            )
        if not variables or is_result(found):
            raise InputError("expected the dataset that posterior or fit returns")
        require_known(variables, self.parameters, "parameter")
        draws = {name: tuple(each.values.ravel().tolist()) for name, each in variables.items()}
        return self.replace(**{name: Draws(values) for name, values in draws.items()})

    def _describe(self, source: Any, keywords: dict[str, Any], like: Model | None) -> None:
        """Fill in a new model. What it shares with one that it is `like` is not read or built again."""
        keywords = {name: value for name, value in keywords.items() if value is not None}
        if "transition" in keywords:  # converted once, so that `replace` need not read a matrix again
            keywords["transition"] = to_motion(keywords["transition"])
        given = keywords | checked(only(keywords, ModelKeywords), ModelKeywords)
        map = like.map if like else read_graph(source, **only(given, MapKeywords))
        motion, sensor = motion_and_sensor(map, given)
        start = opened(given.get("start"))
        zone = given.get("time_zone")
        self._set(source=source, keywords=keywords, motion=motion, sensor=sensor)
        self._set(time_zone=None if zone is None else as_zone(zone))
        moves_alike = like is not None and _same_motion(like.motion, motion)
        if like and moves_alike and (is_result(start) or is_same(start, like.keywords.get("start"))):
            self._set(space=like.space)
        else:
            self._set(space=with_values(motion, self._typical_values()).space(map, start))
        self._set(round_length=given.get("round_length", ROUND_LENGTH if self.space.cell_length else None))
        self._set(start=None if start is None else _frozen(start_belief(self.space, start)))
        self._set(earlier=read_earlier(start) if is_result(start) else None)
        certain = like is not None and not (like.priors or self.priors)
        if like and certain and like.space is self.space and like.round_length == self.round_length:
            self._set(chain=like.chain)
        self._check_parts(start)

    def _set(self, **values: Any) -> None:
        vars(self).update(values)

    def _check_parts(self, start: Any) -> None:
        """Build what can show that the parts do not fit together, before any job begins."""
        _ = self.typical.chain
        _ = self.typical.emissions
        if self.priors:
            _ = self.grid
        if hasattr(start, "coords"):
            check_hidden_state(start, self.earlier, self.chain, self.typical.motion.behaviours, self.priors)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value}" for name, value in self.attributes.items() if name != "graph")
        return f"<Model on {len(self.space):,} nodes: {shown}>"

    @property
    def map(self) -> Graph:
        """The user's graph."""
        return self.space.map

    @property
    def graph(self) -> Graph:
        """The graph that beliefs are about, with a node for each of the space's cells."""
        return self.space.graph

    @property
    def finder(self) -> NodeFinder:
        return self.space.finder

    @property
    def reports(self) -> Sequence[Hashable]:
        """What a survey can say."""
        return self.typical.emissions.reports

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value or prior, by its keyword or, in a mixture, as behaviour.keyword."""
        return self.motion.parameters | self.sensor.parameters

    @cached_property
    def priors(self) -> dict[str, Any]:
        return _priors(self.motion) | _priors(self.sensor)

    def quantity(self, name: str) -> Quantity:
        """The kind of number that a parameter is."""
        return (self.sensor if name in self.sensor.parameters else self.motion).quantity(name)

    @cached_property
    def chain(self) -> Chain:
        """The Markov chain over hidden states. With priors, the chains of all the points, side by side."""
        if not self.priors:
            return self.motion.chain(self.space, self.round_length)
        return side_by_side([point.chain for point in self.points], self.grid.weights)

    @cached_property
    def emissions(self) -> Emissions:
        """The sensor on this space. Where the sensor has priors, each of the `parts` has its own."""
        uncertain = list(_priors(self.sensor))
        if uncertain:
            raise InputError(f"`{uncertain[0]}=` has a prior, but this job needs one value")
        return self.sensor.emissions(self.space)

    def prior(self, agent: int = -1) -> Floats:
        """The belief over hidden states before any evidence, with the observer on this position, if any."""
        if self.earlier is not None and self.earlier.states is not None:
            if len(self.earlier.states) != self.chain.states:
                raise InputError(
                    "the start holds a belief about parameters, and this job needs each at one value; "
                    "to go on by node alone, give its belief, as start=beliefs.belief[-1]"
                )
            return self.earlier.states
        belief = self.start
        if belief is None:
            weights = self.space.weights * (np.arange(len(self.space)) != agent)
            belief = weights / (weights.sum() or 1)
        return self.chain.on_states(belief)

    # A model with priors is a mixture of models without: one at each point of a grid.

    @cached_property
    def grid(self) -> Grid:
        """The points that stand for the priors, until some evidence says where they are needed."""
        if self.earlier is not None and self.earlier.grid is not None:
            if self.earlier.grid.values.keys() != self.priors.keys():
                names = ", ".join(self.earlier.grid.values)
                raise InputError(f"the start was tracked with priors on {names}; give this model the same")
            return self.earlier.grid
        axes = prior_axes(self.priors, _AMPLE_STATES // self.typical.chain.states)
        self._check_size(math.prod(axis.size for axis in axes))
        return product(axes)

    @property
    def has_fixed_grid(self) -> bool:
        """Whether the start is a belief over the grid's points, so that no others will do."""
        return self.earlier is not None and self.earlier.grid is not None

    @property
    def room(self) -> int:
        """The most points that its grid may have."""
        return min(MAX_POINTS, MAX_STATES // self.typical.chain.states)

    def _check_size(self, points: int) -> None:
        if points > self.room:
            raise InputError(
                f"the model is too large for its priors on {', '.join(self.priors)}: they need {points:,} "
                f"points, and its {self.typical.chain.states:,} hidden states leave room for {self.room:,}; "
                "give some of them one value, or OneOf a few"
            )

    def on_grid(self, grid: Grid) -> Model:
        """The same model, with other points standing for its priors."""
        self._check_size(grid.size)
        return self._copy(grid=grid, typical=self.typical)

    def on_chain(self, chain: Chain) -> Model:
        """The same model, with another matrix over the same hidden states."""
        return self._copy(chain=chain, emissions=self.emissions)

    @cached_property
    def points(self) -> list[Model]:
        """The model at each point of the grid. Points that differ only in the sensor share a chain."""
        if not self.priors:
            return [self]
        motions: dict[Hashable, Model] = {}
        sensors: dict[Hashable, Model] = {}
        moving = self.motion.parameters.keys()
        points = []
        for values in zip(*(column.tolist() for column in self.grid.values.values()), strict=True):
            pairs = list(zip(self.grid.values, values, strict=True))
            mover = self._shared(motions, tuple(pair for pair in pairs if pair[0] in moving))
            looker = self._shared(sensors, tuple(pair for pair in pairs if pair[0] not in moving))
            parts = {"chain": mover.chain, "emissions": looker.emissions}
            points.append(self._copy(motion=mover.motion, sensor=looker.sensor, priors={}, **parts))
        return points

    def _shared(self, known: dict[Hashable, Model], values: tuple[tuple[str, float], ...]) -> Model:
        if values not in known:
            known[values] = self.typical.at(dict(values))
        return known[values]

    @cached_property
    def parts(self) -> list[Model]:
        """The point that each of `chain.parts` belongs to. A mixture has a part for each behaviour."""
        return [point for point in self.points for _ in point.chain.parts]

    @cached_property
    def typical(self) -> Model:
        """The model with each prior at its median."""
        return self.at(self._typical_values())

    def _typical_values(self) -> dict[str, float]:
        return {name: self.quantity(name).nearest(median(prior)) for name, prior in self.priors.items()}

    def at(self, values: Mapping[str, float]) -> Model:
        """The model with these `values` for some parameters, on the same space."""
        if not values:
            return self
        values = {name: self.quantity(name).nearest(value) for name, value in values.items()}
        motion = with_values(self.motion, values)
        sensor = with_values(self.sensor, values)
        shared: dict[str, Any] = {}
        if not self.priors and motion is self.motion:
            shared["chain"] = self.chain
        if not self.priors and sensor is self.sensor:
            shared["emissions"] = self.emissions
        return self._copy(motion=motion, sensor=sensor, **shared)

    def _copy(self, **changes: Any) -> Model:
        model = object.__new__(Model)
        model._set(**{name: vars(self)[name] for name in _FIELDS} | changes)
        return model

    @property
    def attributes(self) -> dict[str, Any]:
        """The description that stored files carry."""
        keywords = declared(ModelKeywords)
        given = {name: value for name, value in self.keywords.items() if name in NOT_PARAMETERS}
        given |= {name: value for name, value in self.parameters.items() if name in keywords}
        attributes: dict[str, Any] = {"graph": source_name(self.source), "target": "prey"}
        attributes |= {name: _as_attribute(value) for name, value in given.items() if value is not None}
        attributes["transition"] = self.motion.text(without=keywords)
        attributes.pop("sensor", None)
        if not self.sensor.parameters.keys() & declared(SensorKeywords):
            attributes["sensor"] = str(self.sensor)
        return attributes


_FIELDS = [field.name for field in fields(Model)]

ModelSource: TypeAlias = "GraphSource | Model"


def as_model(graph: ModelSource, keywords: Mapping[str, Any], *, connected: bool = True) -> Model:
    """A model is used as it is, so that a large map is read and cut only once.

    connected: refuse a graph in parts, unless the keywords name a motion. It is most often a typing slip.
    """
    if isinstance(graph, Model):
        return graph.replace(**keywords) if keywords else graph
    model = Model(graph, **keywords)
    if connected and "transition" not in model.keywords and model.map.roads.length is None:
        model.map.require_connected(str(graph) if isinstance(graph, str | PathLike) else "the graph")
    return model


def _same_motion(first: Motion, second: Motion) -> bool:
    values = second.parameters
    alike = type(first) is type(second) and all(
        is_same(first.parameters.get(name), values[name]) for name in values
    )
    return first is second or (alike and first == second)


def _priors(component: Parameterised) -> dict[str, Any]:
    return {name: value for name, value in component.parameters.items() if is_prior(value)}


def _frozen(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


def _as_attribute(value: Any) -> float | str:
    if isinstance(value, Seconds | tzinfo | tuple) or is_prior(value):
        return as_text(value)
    return float(value) if isinstance(value, Real) else source_name(value)
