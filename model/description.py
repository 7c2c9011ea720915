"""A hidden Markov model on a map: where the target starts, how it moves, and what a survey reports."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import tzinfo
from functools import cached_property, partial
from numbers import Real
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from model.assembly import NOT_PARAMETERS, at_values, merged, motion_and_sensor
from model.core.chain import Chain
from model.core.grid import Grid
from model.core.motion import Motion
from model.core.nodes import NodeFinder
from model.core.parameters import Quantity, is_same
from model.core.priors import OneOf, as_text, is_prior, medians, priors_text
from model.core.sensors import Emissions, Tabulated
from model.errors import InputError
from model.expansion import Expansion, Point
from model.io.checkpoints import Checkpoint, is_result, read_checkpoint
from model.io.graph_files import GraphSource, read_graph
from model.io.vectors import source_name
from model.keywords import MapKeywords, ModelKeywords, SensorKeywords
from model.maps.clock import as_zone
from model.maps.map import Map
from model.maps.quantities import Seconds
from model.maps.resuming import on_todays_cells, stored_fixes
from model.maps.space import MapSpace
from model.motions.building import lay_out
from model.motions.mixture import to_motion
from model.sensors import Sensor
from model.start import (
    check_hidden_state,
    opened,
    start_belief,
    start_places,
)
from model.support.arrays import Floats
from model.support.options import checked, declared, documents, only, require_known

ROUND_LENGTH = 60.0  # seconds, on a map whose roads are cut


@documents(ModelKeywords)
@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model:
    """A space, a motion, a sensor and a start, checked once. Any number in it may be a prior.

    graph: a networkx graph, or the path of a graph file or a map.
    """

    space: MapSpace
    motion: Motion
    sensor: Sensor
    start: Floats | None  # a probability for each cell; None for anywhere
    checkpoint: Checkpoint | None  # if the start is a result of `track`
    round_length: float | None  # seconds
    time_zone: tzinfo | None
    source: Any  # the graph, and
    keywords: dict[str, Any]  # the keywords, as they were given
    expansion: Expansion  # its matrices, with any priors expanded

    def __init__(self, graph: GraphSource, **keywords: Any) -> None:
        vars(self).update(_describe(graph, keywords, like=None))

    def replace(self, **changes: Any) -> Model:
        """A model with some keywords or parameters changed. None restores a default."""
        like = None if only(changes, MapKeywords) else self
        return self._copy(**_describe(self.source, merged(self.map, self.keywords, changes), like))

    def with_fixes(self, fixes: Floats) -> Model:
        """The same model, on cells that are narrow enough for these fixes too."""
        space = self.space.with_fixes(np.vstack([self.space.fixes, fixes]))
        if space is self.space:
            return self
        return self._copy(**_describe(self.source, self.keywords, self, space))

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
        from model.core.learnt import Posterior

        draws = {name: each.values.ravel().astype(float) for name, each in variables.items()}
        return self.replace(**Posterior(draws, self.parameters, _exact_shares(found, self.priors)).priors())

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value}" for name, value in self.attributes.items() if name != "graph")
        return f"<Model on {len(self.space):,} nodes: {shown}>"

    @property
    def map(self) -> Map:
        """The user's graph."""
        return self.space.map

    @property
    def graph(self) -> Map:
        """The graph that beliefs are about, with a node for each of the space's cells."""
        return self.space.graph

    @property
    def finder(self) -> NodeFinder:
        return self.space.finder

    @property
    def reports(self) -> Sequence[Hashable]:
        """What a survey can say."""
        return self.expansion.median.emissions.reports

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value or prior, by its keyword or, in a mixture, as behaviour.keyword."""
        return self.motion.parameters | self.sensor.parameters

    @property
    def priors(self) -> dict[str, Any]:
        return self.expansion.priors

    def quantity(self, name: str) -> Quantity:
        """The kind of number that a parameter is."""
        return (self.sensor if name in self.sensor.parameters else self.motion).quantity(name)

    @property
    def chain(self) -> Chain:
        """The Markov chain over hidden states. With priors, it is a mixture."""
        return self.expansion.chain

    @property
    def emissions(self) -> Emissions:
        """The sensor on this space, for a job that takes no prior on it."""
        if self.sensor.priors:
            raise InputError(f"`{next(iter(self.sensor.priors))}=` has a prior, but this job needs one value")
        return self.expansion.median.emissions

    @property
    def elapsed(self) -> float:
        """The rounds that the target has been on its way before this model's first."""
        if self.checkpoint is None:
            return 0.0
        clock = self.checkpoint.clock
        scale = clock.round_length / self.round_length if clock and self.round_length else 1
        return self.checkpoint.elapsed * scale

    def prior(self, agent: int = -1) -> Floats:
        """The belief over hidden states before any evidence, with the observer on this position, if any."""
        if self.checkpoint is not None and self.checkpoint.states is not None:
            if len(self.checkpoint.states) != self.chain.states:
                raise InputError(
                    "the start holds a belief about parameters, and this job needs each at one value; "
                    "to go on by node alone, give its belief, as start=beliefs.belief[-1]"
                )
            return self.checkpoint.states
        belief = self.start
        if belief is None:
            weights = self.space.weights * (np.arange(len(self.space)) != agent)
            belief = weights / (weights.sum() or 1)
        return self.chain.on_states(belief)

    def on_grid(self, grid: Grid) -> Model:
        """The same model, with other points standing for its priors."""
        return self._copy(expansion=self.expansion.on_grid(grid))

    def at(self, values: Mapping[str, float]) -> Model:
        """The model with these `values` for some parameters, on the same space."""
        return self.at_point(self.expansion.described.at(values)) if values else self

    def at_point(self, point: Point) -> Model:
        return self._copy(motion=point.motion, sensor=point.sensor, expansion=Expansion(point))

    def _copy(self, **changes: Any) -> Model:
        model = object.__new__(Model)
        vars(model).update({name: vars(self)[name] for name in _FIELDS} | changes)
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


def _describe(
    source: Any, keywords: dict[str, Any], like: Model | None, space: MapSpace | None = None
) -> dict[str, Any]:
    """A model's fields, checked. What it shares with one that it is `like` is not read or built again."""
    keywords = {name: value for name, value in keywords.items() if value is not None}
    if "transition" in keywords:  # converted once, so that `replace` need not read a matrix again
        keywords["transition"] = to_motion(keywords["transition"])
    given = keywords | checked(only(keywords, ModelKeywords), ModelKeywords)
    map = like.map if like else read_graph(source, **only(given, MapKeywords))
    motion, sensor = motion_and_sensor(map, given)
    start = opened(given.get("start"))
    time_zone = as_zone(given["time_zone"]) if "time_zone" in given else None

    if space is None:
        space = _space(map, motion, start, like)
    if is_result(start):
        start = on_todays_cells(space, start)
    round_length = given.get("round_length", ROUND_LENGTH if space.cell_length else None)
    belief = None if start is None else _frozen(start_belief(space, start))
    checkpoint = read_checkpoint(start) if is_result(start) else None

    described = Point(motion, sensor, space, round_length)
    if (
        like
        and not (like.priors or motion.priors)
        and (like.space, like.round_length) == (space, round_length)
    ):
        described.adopt(chain=like.chain)
    expansion = _expand(described, checkpoint)
    if hasattr(start, "coords"):
        behaviours = expansion.median.motion.behaviours
        check_hidden_state(start, checkpoint, expansion.chain, behaviours, expansion.priors)
    return {
        "space": space,
        "motion": motion,
        "sensor": sensor,
        "start": belief,
        "checkpoint": checkpoint,
        "round_length": round_length,
        "time_zone": time_zone,
        "source": source,
        "keywords": keywords,
        "expansion": expansion,
    }


def _space(map: Map, motion: Motion, start: Any, like: Model | None) -> MapSpace:
    space = like.space if like and _has_same_space(like, motion, start) else _new_space(map, motion, start)
    if is_result(start):
        return space.with_fixes(stored_fixes(start))
    return space.with_fixes(like.space.fixes) if like else space


def _has_same_space(like: Model, motion: Motion, start: Any) -> bool:
    """The cells depend on the motion and the start. A result keeps those that it was tracked on."""
    return _same_motion(like.motion, motion) and (
        is_result(start) or is_same(start, like.keywords.get("start"))
    )


def _same_motion(first: Motion, second: Motion) -> bool:
    values = second.parameters
    alike = type(first) is type(second) and all(
        is_same(first.parameters.get(name), values[name]) for name in values
    )
    return first is second or (alike and first == second)


def _new_space(map: Map, motion: Motion, start: Any) -> MapSpace:
    return lay_out(at_values(motion, medians(motion.priors)), map, partial(start_places, map, start))


def _expand(described: Point, checkpoint: Checkpoint | None) -> Expansion:
    """It builds one chain and one sensor now, so that parts that do not fit together show before any job."""
    has_priors = bool(described.motion.priors or described.sensor.priors)
    expansion = Expansion(described, checkpoint.grid if checkpoint and has_priors else None)
    _ = expansion.median.chain
    if isinstance(expansion.median.emissions, Tabulated):
        expansion.median.emissions.likelihoods(np.zeros(1, int), np.zeros(1, int))
    if expansion.grid.values.keys() != expansion.priors.keys():
        names = ", ".join(expansion.grid.values)
        raise InputError(f"the start was tracked with priors on {names}; give this model the same")
    return expansion


def _exact_shares(found: Any, priors: Mapping[str, Any]) -> dict[tuple[float, ...], float]:
    """The posterior of each combination of listed values, if `posterior` kept that for these priors."""
    listed = {name: prior for name, prior in priors.items() if isinstance(prior, OneOf)}
    if not listed or found.attrs.get("listed_priors") != priors_text(listed) or list(found) != list(priors):
        return {}
    combinations = itertools.product(*(prior.values for prior in listed.values()))
    shares = np.atleast_1d(found.attrs["listed_shares"])
    totals: dict[tuple[float, ...], float] = {}
    for combination, share in zip(combinations, shares, strict=True):  # a list may repeat a value
        if share > 0:
            totals[combination] = totals.get(combination, 0) + share
    return totals


def _frozen(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


def _as_attribute(value: Any) -> float | str:
    if isinstance(value, Seconds | tzinfo | tuple) or is_prior(value):
        return as_text(value)
    return float(value) if isinstance(value, Real) else source_name(value)
