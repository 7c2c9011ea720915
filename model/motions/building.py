"""One motion from what a user gave, the cells that it moves on, and its Markov chain."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from inspect import signature
from typing import Any

from model.core.chain import Chain
from model.core.motion import Motion
from model.core.prey_and_predator import Flee, Pursue
from model.core.priors import is_prior
from model.core.schedule import MAX_SUBSTEPS
from model.errors import InputError
from model.io.vectors import source_name
from model.maps.map import Map
from model.maps.roads import RoadSpace
from model.maps.space import FindStart, MapSpace
from model.motions.functions import Build, own_chain
from model.motions.named import named_motion


def single_motion(transition: Any) -> Motion:
    """From anything that `transition=` takes but a list of motions."""
    if isinstance(transition, type) and issubclass(transition, Motion):
        name = transition.__name__
        raise InputError(f"{name} is a kind of motion; give one of that kind, as {name}()")
    if isinstance(transition, Motion):
        return transition
    if is_prior(transition):
        raise InputError("a motion takes no prior; for one of several motions, give a Mixture of them")
    named = named_motion(transition) if isinstance(transition, str) else None
    return named or Own(transition)


def lay_out(motion: Motion, map: Map, find_start: FindStart | None = None) -> MapSpace:
    """The cells that a motion asks for; or else the map's nodes or, if it has lengths, pieces of road."""
    if hasattr(motion, "space"):
        return motion.space(map, find_start)
    return MapSpace(map) if map.roads.length is None else RoadSpace(map)


def build_chain(motion: Motion, space: MapSpace, round_length: float | None) -> Chain:
    """A motion's own `chain`, which is told the seconds in a round if it asks; or else that of `matrix`."""
    if isinstance(motion, Pursue | Flee) and space.cell_length is not None:
        raise InputError(
            f"the motion {motion.name} takes one edge a round, but this map has lengths; "
            "add `ignore_lengths=True`"
        )
    if hasattr(motion, "chain"):
        return motion.chain(space, **_wanted(type(motion), "chain", round_length=round_length))
    substeps = _substeps(motion, space, round_length)
    seconds = round_length and round_length / substeps
    matrix = partial(motion.matrix, **_wanted(type(motion), "matrix", space=space, seconds=seconds))
    chain = own_chain(space, str(motion), matrix, _builder(space, round_length))
    chain.substeps = substeps
    return chain


def _substeps(motion: Motion, space: MapSpace, round_length: float | None) -> int:
    """With a `speed`, a round is as many steps as keep each within one cell."""
    speed = motion.parameters.get("speed")
    if speed is None or not (space.cell_length and round_length):
        return 1
    substeps = math.ceil(speed / 3.6 * round_length / space.cell_length)
    if substeps > MAX_SUBSTEPS:
        raise InputError(f"a round would take {substeps:,} steps; lower `round_length=` or `speed=`")
    return substeps


def _wanted(kind: type, method: str, **offered: Any) -> dict[str, Any]:
    """Those of the `offered` arguments that a method names."""
    names = _argument_names(getattr(kind, method))
    return {name: value for name, value in offered.items() if name in names}


@lru_cache(maxsize=64)
def _argument_names(function: Callable[..., Any]) -> set[str]:
    return set(signature(function).parameters)


def _builder(space: MapSpace, round_length: float | None) -> Build:
    return lambda transition: build_chain(single_motion(transition), space, round_length)


@dataclass(frozen=True, eq=False)
class Own(Motion):
    """A matrix, a file, a function or a ready chain, over the map's own nodes."""

    source: Any
    nodes: Sequence[Hashable] | None = None

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @property
    def parameters(self) -> dict[str, Any]:
        return {}

    def space(self, map: Map, find_start: FindStart | None = None) -> MapSpace:
        return MapSpace(map)

    def chain(self, space: MapSpace, round_length: float | None) -> Chain:
        if not isinstance(self.source, Chain):
            return own_chain(space, str(self), self.source, _builder(space, round_length), self.nodes)
        if self.source.graph.labels != space.graph.labels:
            raise InputError("the motion was made for a graph with other nodes than this map's")
        return self.source

    def text(self, without: Any = ()) -> str:
        return self.source.name if isinstance(self.source, Chain) else source_name(self.source)
