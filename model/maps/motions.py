"""The motions that follow a map's roads at a speed. `walk` and `person` build their matrices."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

from model.core.chain import Chain
from model.core.motion import Motion
from model.core.prey_and_predator import LazyWalk
from model.core.space import Space
from model.errors import InputError
from model.maps.map import Map
from model.maps.quantities import CROSSING, DURATION, Crossing, Distances, Speed, TurnTime, categories
from model.maps.roads import RoadSpace
from model.maps.space import FindStart, MapSpace

TURN_TIME = 900.0  # seconds
PACE = 4.8  # km/h

Stop = Annotated[Any, DURATION.option("The mean time after which it stops for good.", "DURATION")]


@dataclass(frozen=True)
class Walk(LazyWalk):
    """To its own node or a neighbour, all equally likely. On a map with lengths, along the roads.

    stay: the chance that it stays, and otherwise it takes a neighbour. On roads, that a choice is to rest.
    speed: in km/h, on a map with lengths.
    turn_time: how often, on average, it chooses its way along a road afresh; by default 15min.
    stop: on roads, it stops for good after an exponential time with this mean.
    """

    speed: Speed = None
    turn_time: TurnTime = None
    stop: Stop = None

    def chain(self, space: Space, round_length: float | None = None) -> Chain:
        if not isinstance(space, RoadSpace):
            needless = [name for name in ("speed", "turn_time", "stop") if self.is_set(name)]
            if needless:
                raise InputError(
                    f"the motion {self.name} has `{needless[0]}=`, but the map has no lengths; "
                    "name their column with `length=`, and do not ignore them"
                )
            return super().chain(space)
        if self.speed is None:
            raise InputError(
                f"this map has lengths, so the motion {self.name} needs the target's `speed=` in km/h; "
                "or add `ignore_lengths=True` to have it take one edge a round"
            )
        from model.maps.walk import road_walk

        assert round_length is not None
        turn_time = self.turn_time or TURN_TIME
        return road_walk(space, self.speed, turn_time, self.stay or 0.0, self.stop, round_length)


@dataclass(frozen=True)
class Person(Motion):
    """On foot, over roads and open ground, with rests. It needs a map with lengths and coordinates.

    speed: the pace on a road, in km/h; by default 4.8.
    distances: the km from the start within which 25, 50, 75 and 95% stop for good. By default nobody does.
        `OneOf` several such means a person of any of those kinds.
    crossing: the share of steps into water, or over a motorway, railway or cliff, that go through.
    """

    speed: Speed = PACE
    distances: Distances = None
    crossing: Crossing = CROSSING

    def space(self, map: Map, find_start: FindStart | None = None) -> MapSpace:
        from model.maps.person import person_space

        kinds = [each.distances for each in categories(self.distances) if each.distances]
        return person_space(map, find_start, max(kinds, key=max, default=None))

    def chain(self, space: Any, round_length: float | None) -> Chain:
        from model.maps.person import any_of, person_chain

        assert round_length is not None
        kinds = categories(self.distances)
        chains = [
            person_chain(space, self.speed, each.distances, round_length, self.crossing) for each in kinds
        ]
        return any_of(chains, [each.weight for each in kinds])


def endless_note(motion: Motion) -> str:
    """What a user should know about a person who has no `distances`; for any other motion, nothing."""
    if isinstance(motion, Person) and motion.distances is None:
        return "The person was taken never to stop for good; for someone who is lost, give --distances."
    return ""
