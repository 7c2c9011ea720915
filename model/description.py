"""A hidden Markov model on a map: where the target starts, how it moves, and what a survey reports."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from model.arrays import Floats
from model.errors import InputError, check_probability
from model.io.graph_files import GraphSource, read_graph
from model.io.logs import Log, read_log
from model.io.text import FilePath
from model.io.timeline import Timing
from model.io.times import Duration, Time, as_seconds, as_zone
from model.io.tracks import read_tracks
from model.motion.chain import Chain
from model.motion.named import DISTRACTION, as_motion, parse_motion
from model.sensors import Detector, as_sensor
from model.space.cells import Space
from model.space.places import as_coordinates
from model.vectors import as_belief, as_node_probabilities, source_name

TARGETS = {"prey": "walk", "predator": "pursue"}
TURN_TIME = "15min"

_READING = ("graph_format", "length", "ignore_lengths", "one_way", "nodes_file")
_MOVING = {"transition", "target", "distraction", "speed", "turn_time", "round_length"}


class ModelOptions(TypedDict, total=False):
    """The keywords that describe a model, wherever one is needed."""

    transition: Any  # a named motion, a file, a matrix, or a function that returns one; see `as_motion`
    target: str  # "prey" or "predator": without `transition`, the motion `walk` or `pursue`
    distraction: float  # that of `pursue`
    start: Any  # a node, "lat,lon", a belief or a file; by default, uniform off the observer's node
    range: float  # edges, or metres on a map with lengths
    false_negative: Any  # a probability, or one for each node
    false_positive: float
    sensor: Any  # a (surveyed, node, report) table, in place of the three above
    speed: float | None  # km/h, of `walk` on a map with lengths
    turn_time: Duration | None
    round_length: Duration | None
    since: Time | None
    until: Time | None
    time_zone: str | None  # that of the times which name none
    walked: FilePath | list[FilePath] | None  # GPX tracks of searchers who found nothing
    graph_format: str | None  # this and the rest say how to read the map; see `read_graph`
    length: str | None
    ignore_lengths: bool
    one_way: str | None
    nodes_file: Any


class Model:
    """The map, the motion, the sensor and the start, checked and converted once.

    `map` is the user's graph. `graph` is the one that beliefs are about: the same or, for a named motion on a
    map with lengths, the map with its roads cut. The map's own nodes then come first, and in their order.
    """

    def __init__(self, graph: GraphSource, **options: Unpack[ModelOptions]) -> None:
        for keyword in sorted(options.keys() - ModelOptions.__annotations__):
            meant = get_close_matches(keyword, ModelOptions.__annotations__, 1)
            hint = (
                f"did you mean {meant[0]}?"
                if meant
                else f"the model's are {', '.join(ModelOptions.__annotations__)}"
            )
            raise InputError(f"there is no keyword {keyword!r}; {hint}")
        self._options, target, start = options, options.get("target", "prey"), options.get("start")
        if target not in TARGETS:
            raise InputError(f"the target must be prey or predator, not {target!r}")
        distraction = check_probability("distraction", options.get("distraction", DISTRACTION))
        duration, zone, walked = options.get("round_length"), options.get("time_zone"), options.get("walked")
        self.round_length = None if duration is None else as_seconds("`round_length=`", duration)
        self.timing = Timing(
            self.round_length,
            options.get("since"),
            options.get("until"),
            None if zone is None else as_zone(zone),
        )
        self.walked = [walked] if isinstance(walked, str | PathLike) else list(walked or [])
        reading: dict[str, Any] = {key: value for key, value in options.items() if key in _READING}
        self.map = read_graph(graph, **reading)
        if options.get("transition") is None and self.map.roads.length is None:
            self.map.require_connected(str(graph) if isinstance(graph, str | PathLike) else "the graph")
        self.space, self.motion = self._motion(TARGETS[target], distraction)
        self.graph = self.space.graph
        self.finder = self.space.finder
        misses = options.get("false_negative", 0.0)
        self.sensor = as_sensor(
            self.graph,
            options.get("sensor"),
            range=options.get("range", 0),
            false_negative=self._along_roads(misses),
            false_positive=options.get("false_positive", 0.0),
        )
        self.start = None if start is None else self._belief(start)  # over the nodes
        self.attributes = self._description(graph, target, distraction)

    def _description(self, graph: GraphSource, target: str, distraction: float) -> dict[str, Any]:
        """The attributes that stored files carry."""
        given = {key: value for key, value in self._options.items() if value is not None}
        found = {"graph": source_name(graph), "target": target, "distraction": distraction}
        found |= {"transition": self.motion.name, **self.sensor.attributes}
        if not isinstance(given.get("false_negative", 0), Real):
            found["false_negative"] = source_name(given["false_negative"])
        found |= {"walked": ", ".join(map(str, self.walked))} if self.walked else {}
        found |= {key: source_name(given[key]) for key in ("start", "nodes_file") if key in given}
        for key in ("speed", "turn_time", "round_length", "since", "until", "time_zone", *_READING[:-1]):
            if value := given.get(key):
                found[key] = float(value) if isinstance(value, Real) else str(value)
        return found

    def but(self, **changes: Unpack[ModelOptions]) -> Model:
        """A model on the same map, with some keywords changed."""
        settled = set(_READING) | (set() if changes.keys() & _MOVING else {"speed", "turn_time"})
        kept: Any = {key: value for key, value in self._options.items() if key not in settled}
        model = Model(
            self.map, **kept | ({"transition": self.motion} if "speed" in settled else {}) | changes
        )
        model.attributes |= {
            key: self.attributes[key] for key in self.attributes.keys() & {"graph", *settled}
        }
        return model

    @cached_property
    def metres(self) -> Floats | None:
        """How much road each node stands for, if the map has lengths."""
        return self.space.metres

    def prior(self, agent: int = -1) -> Floats:
        """The belief over hidden states before any evidence, with the observer on this position, if any."""
        belief = self.start
        if belief is None:  # on cut roads, every metre is as likely
            weights = self.space.weights * (np.arange(len(self.graph)) != agent)
            belief = weights / (weights.sum() or 1)
        return self.motion.on_states(belief)

    def read_log(self, source: Any) -> Log:
        """A log, or None, together with the model's `since`, `until` and `walked`."""
        if isinstance(source, str | PathLike) and str(source).lower().endswith(".gpx"):
            raise InputError(f"{source}: is a track, not a log; give each track as its own `walked=`")
        tracks = [track for path in self.walked for track in read_tracks(path)]
        if tracks and not isinstance(self.sensor, Detector):
            raise InputError("`walked=` needs a range and a miss rate, so it cannot go with `sensor=`")
        for track in tracks:
            if track.times is None and self.motion.name != "still":
                raise InputError(
                    f"{track.source}: has no times, which only a target that is still can do without"
                )
        reach = self.sensor.range if isinstance(self.sensor, Detector) else 0.0
        return read_log(
            source,
            self.graph,
            reports=self.sensor.reports,
            timing=self.timing,
            tracks=tracks,
            track_range=reach,
            dwell=self._dwell(reach),
        )

    def _dwell(self, reach: float) -> float:
        """The rounds that the target takes to pass through a searcher's range; at least one."""
        if self.motion.name == "still":
            return np.inf
        if self.graph is self.map or "speed" not in self.attributes or self.round_length is None:
            return 1.0
        return max(1.0, 2 * reach / (self.attributes["speed"] / 3.6 * self.round_length))

    def locate(self, place: Any, role: str) -> int:
        """The position of a node, or of the node nearest "lat,lon" (on a map that has none, "x,y")."""
        return self.space.locate(place, role)

    def _belief(self, start: Any) -> Floats:
        if as_coordinates(start, self.finder) is not None:
            start = {self.graph.labels[self.locate(start, "the start")]: 1}
        elif isinstance(start, list | np.ndarray) and np.shape(start) == (len(self.map),):
            start = np.pad(as_belief(self.map, start, "the start"), (0, len(self.graph) - len(self.map)))
        return as_belief(self.graph, start, "the start")

    def _along_roads(self, misses: Any) -> Any:
        """Miss rates for the map's own nodes reach halfway along its roads."""
        if self.graph is self.map or isinstance(misses, Real) or _size(misses) == len(self.graph):
            return misses
        return self.space.spread(as_node_probabilities(self.map, misses, "false_negative"))

    def _motion(self, default: str, distraction: float) -> tuple[Space, Chain]:
        options, measured = self._options, self.map.roads.length is not None
        transition: Any = default if options.get("transition") is None else options["transition"]
        named, speed, turn_time = parse_motion(transition), options.get("speed"), options.get("turn_time")
        if speed is not None or turn_time is not None:
            if not measured:
                raise InputError(
                    "`speed=` and `turn_time=` need the edges' lengths: name their column with `length=`, "
                    "and do not ignore them"
                )
            if not named or named.name == "still":
                warnings.warn(
                    "`speed=` and `turn_time=` are not used by this motion, only by walk", stacklevel=2
                )
        cut = isinstance(transition, Chain) and len(transition.graph) > len(self.map)
        if not (measured and (named or cut)):
            return Space(self.map), as_motion(self.map, transition, distraction=distraction)
        from model.motion.walking import road_walk
        from model.space.roads import RoadSpace

        space = RoadSpace(self.map)
        if not named or named.name == "still":
            return space, as_motion(space.graph, transition)
        if named.name != "walk":
            raise InputError(
                f"{named.name} takes one edge a round, but this map has lengths; add `ignore_lengths=True`"
            )
        if speed is None:
            raise InputError(
                "this map has lengths; give the target's `speed=` in km/h, with `round_length=`, "
                "or `ignore_lengths=True` to have it take one edge a round"
            )
        if not (isinstance(speed, Real) and 1e-6 <= speed <= 1e6):
            raise InputError(f"`speed=` must be a number of km/h above 0, up to a million, not {speed!r}")
        if self.round_length is None:
            raise InputError("`speed=` needs `round_length=`, such as 1min")
        turn_seconds = as_seconds("`turn_time=`", TURN_TIME if turn_time is None else turn_time)
        chain = road_walk(space, speed, turn_seconds, named.options.get("stay", 0.0), None, self.round_length)
        chain.name = str(named)
        return space, chain


ModelSource: TypeAlias = "GraphSource | Model"


def as_model(graph: ModelSource, options: ModelOptions) -> Model:
    """A model is used as it is, so that a large map is read and cut only once."""
    if isinstance(graph, Model):
        return graph.but(**options) if options else graph
    return Model(graph, **options)


def _size(values: Any) -> int | None:
    return len(values) if isinstance(values, Mapping | list) or getattr(values, "ndim", 0) > 0 else None
