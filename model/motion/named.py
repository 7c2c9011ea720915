"""The motions that have names. To add one, write its class and list it in `MOTIONS`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from model.arrays import owners
from model.errors import InputError
from model.graph import Graph
from model.keywords import DISTRACTION, Distances, Distraction, Speed, TurnTime
from model.motion.base import Motion
from model.motion.chain import Chain
from model.motion.sparse import CSR, lazy_walk, staying
from model.motion.transitions import AWAY, TOWARD, Steered
from model.parameters import DURATION, PROBABILITY
from model.space import RoadSpace, Space

TURN_TIME = 900.0  # seconds
PACE = 4.8  # km/h

Stay = Annotated[Any, PROBABILITY.option("The chance of resting.", "P")]
Stop = Annotated[Any, DURATION.option("The mean time after which it stops for good.", "DURATION")]


@dataclass(frozen=True)
class Walk(Motion):
    """To its own node or a neighbour, all equally likely. On a map with lengths, along the roads.

    stay: the chance that it stays, and otherwise it takes a neighbour. On roads, that a choice is to rest.
    speed: in km/h, on a map with lengths.
    turn_time: how often, on average, it chooses its way along a road afresh; by default 15min.
    stop: on roads, it stops for good after an exponential time with this mean.
    """

    stay: Stay = None
    speed: Speed = None
    turn_time: TurnTime = None
    stop: Stop = None

    def chain(self, space: Space, round_length: float | None) -> Chain:
        if not isinstance(space, RoadSpace):
            needless = [name for name in ("speed", "turn_time", "stop") if self.is_set(name)]
            if needless:
                raise InputError(
                    f"the motion {self.name} has `{needless[0]}=`, but the map has no lengths; "
                    "name their column with `length=`, and do not ignore them"
                )
            return Chain(space.graph, str(self), lazy_walk(space.graph, self.stay))
        if self.speed is None:
            raise InputError(
                f"this map has lengths, so the motion {self.name} needs the target's `speed=` in km/h; "
                "or add `ignore_lengths=True` to have it take one edge a round"
            )
        from model.motion.walking import road_walk

        assert round_length is not None
        turn_time = self.turn_time or TURN_TIME
        return road_walk(space, self.speed, turn_time, self.stay or 0.0, self.stop, round_length)


@dataclass(frozen=True)
class Person(Motion):
    """On foot, over roads and open ground, with rests. It needs a map with lengths and coordinates.

    speed: the pace on a road, in km/h; by default 4.8.
    distances: the km from the start within which 25, 50, 75 and 95% stop for good. By default nobody does.
    """

    speed: Speed = PACE
    distances: Distances = None

    def space(self, map: Graph, start: Any = None) -> Space:
        from model.motion.person import person_space

        return person_space(map, start, self.distances)

    def chain(self, space: Any, round_length: float | None) -> Chain:
        from model.motion.person import person_chain

        assert round_length is not None
        return person_chain(space, self.speed, self.distances, round_length)


@dataclass(frozen=True)
class Still(Motion):
    """It stays where it is."""

    def chain(self, space: Space, round_length: float | None) -> Chain:
        return Chain(space.graph, str(self), staying(len(space)))


@dataclass(frozen=True)
class Pursue(Motion):
    """To the neighbour nearest the agent.

    distraction: the chance that it steps to any neighbour instead. By default 0.4, or as the chase says.
    stay: the chance that it rests.
    """

    distraction: Distraction = None
    stay: Stay = 0.0

    def chain(self, space: Space, round_length: float | None) -> Chain:
        _require_edges(self, space)
        distraction = DISTRACTION if self.distraction is None else self.distraction
        moving = 1 - self.stay
        start, destination, _ = lazy_walk(space.graph, self.stay)
        source = owners(start)
        degree = np.diff(space.graph.successors.start)[source]
        resting = np.where(degree > 0, self.stay, self.stay + moving * distraction)
        wander = np.where(source == destination, resting, moving * distraction / np.maximum(degree, 1))
        pull = moving * (1 - distraction)
        return Steered(space.graph, str(self), CSR(start, destination, wander), pull, TOWARD)


@dataclass(frozen=True)
class Flee(Motion):
    """To the farthest from the agent of its own node and the neighbours.

    distraction: the chance that it moves as `Walk` does instead.
    """

    distraction: Distraction = DISTRACTION

    def chain(self, space: Space, round_length: float | None) -> Chain:
        _require_edges(self, space)
        start, destination, probability = lazy_walk(space.graph)
        wander = CSR(start, destination, self.distraction * probability)
        return Steered(space.graph, str(self), wander, 1 - self.distraction, AWAY)


def _require_edges(motion: Motion, space: Space) -> None:
    if space.cell_length is not None:
        raise InputError(
            f"the motion {motion.name} takes one edge a round, but this map has lengths; "
            "add `ignore_lengths=True`"
        )


MOTIONS: dict[str, type[Motion]] = {kind.name: kind for kind in (Walk, Person, Still, Pursue, Flee)}


def default_motion(map: Graph, keywords: Mapping[str, Any]) -> Motion:
    """The motion of a model whose `keywords` give no `transition`."""
    if keywords.get("target") == "predator":
        return Pursue()
    on_earth = map.coordinates is not None and map.coordinates.on_earth
    walks = any(keywords.get(name) is not None for name in ("target", "turn_time", "stay", "stop"))
    on_foot = keywords.get("distances") is not None or (on_earth and map.roads.length is not None)
    return Person() if on_foot and not walks else Walk()
