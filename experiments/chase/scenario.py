"""The world of a chase: which graphs, which rules and which seed."""

from __future__ import annotations

import hashlib
import shlex
import threading
import warnings
from collections.abc import Hashable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from agents.chase.match import Match, new_match
from experiments.chase.entrants import Entrant
from experiments.chase.options import MAX_GRAPHS, WORLD, RingOptions
from model.chase.game import AGENT, PREDATOR, PREY, Arena, animal_model, new_arena
from model.chase.ring import check_ring, ring_with_chords
from model.chase.rules import ANIMALS, DETECTOR, MAX_NODES, Assumptions, Rules
from model.core.motion import Motion
from model.core.nodes import NodeFinder
from model.core.priors import Between, as_text, is_prior
from model.core.random import new_stream
from model.description import Model
from model.errors import InputError, check_count
from model.io.graph_files import read_graph
from model.io.vectors import source_name
from model.keywords import MapKeywords
from model.maps.map import Map
from model.motions.named import MOTIONS
from model.sensors import Detector, Sensor
from model.support.options import checked, declared, note_unused, only, require_known, with_defaults

_UNUSED_DISTRACTION = (
    "`distraction=` has no effect here: it applies only to an animal that moves by pursue, with no "
    "distraction of its own. For one that flees, write flee+distraction=P"
)


@dataclass(frozen=True, kw_only=True)
class Scenario:
    rules: Rules = field(default_factory=Rules)
    seed: int = 0
    ring: dict[str, int] = field(default_factory=lambda: with_defaults({}, RingOptions))
    own_graph: Map | None = None
    graph_file: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # the options that the graph was read with
    positions: tuple[int, ...] | None = None  # the agent's, the prey's and the predator's, in every game

    @classmethod
    def of(cls, *others: type, **world: Any) -> Scenario:
        """From the keywords of WORLD, and any parameter of the prey's motion. None means the default.

        others: the call's other groups of keywords, which a misspelt one may have meant.
        """
        options = _spelt_out({name: value for name, value in world.items() if value is not None})
        reading = {name: value for name in declared(MapKeywords) if (value := options.pop(name, None))}
        if reading.get("one_way", "ignore") != "ignore":
            raise InputError("in the chase every edge goes both ways; expected `one_way='ignore'`")
        graph = options.pop("graph", None)
        if graph is None:
            return cls().but(options, *others)
        file = str(graph) if isinstance(graph, str | PathLike) else None
        own = read_graph(graph, **reading)
        source = file or "the graph"
        if own.roads.length is not None or own.roads.one_way.any():
            ignored = "`ignore_lengths=True`" if own.roads.length is not None else "`one_way='ignore'`"
            raise InputError(f"{source}: in the chase every edge is one step, either way; pass {ignored}")
        if len(own) > MAX_NODES:
            raise InputError(f"{source} has {len(own):,} nodes; the chase's limit is {MAX_NODES:,}")
        own.require_connected(source)
        return cls(own_graph=own, graph_file=file, reading=reading).but(options, *others)

    def but(self, changes: Mapping[str, Any], *others: type) -> Scenario:
        """With some keywords changed. A model that does not fit together is refused now, before any work."""
        keywords = {name: _plain(value) for name, value in changes.items() if value is not None}
        given = checked(only(keywords, *WORLD), *WORLD)
        ring = only(given, RingOptions)
        if self.own_graph and ring:
            raise InputError(f"`{min(ring)}=` shapes generated graphs, so it cannot go with `graph=`")
        rules = replace(self.rules, **only(given, Rules))
        for name in keywords.keys() - given.keys():
            # As in a model, a parameter of the prey's motion or of the sensor is a keyword too.
            addresses = [each for each in rules.addresses(name) if not each.startswith("predator.")]
            if not addresses:
                require_known([name], declared(*WORLD, *others))
            for address in addresses:
                rules = rules.with_parameter(address, keywords[name])
        changed = replace(self, rules=rules, ring=self.ring | ring, seed=given.get("seed", self.seed))
        check_ring(**changed.ring)
        changed._check_models()
        if "distraction" in given and not any(_takes_distraction(rules.motion(each)) for each in ANIMALS):
            warnings.warn(_UNUSED_DISTRACTION, stacklevel=2)
        return changed

    def _check_models(self) -> None:
        graph = self.graph(0)
        true, _ = (animal_model(graph, self.rules, animal) for animal in (PREY, PREDATOR))
        assumed = self.rules.assumed()
        try:
            believed, _ = (animal_model(graph, assumed, animal) for animal in (PREY, PREDATOR))
        except InputError as error:
            raise InputError(f"`assume=`: {error}") from None
        if tuple(believed.reports) != tuple(true.reports):
            raise InputError(
                f"`assume=`: the assumed sensor reports {list(believed.reports)}, but the true one "
                f"{list(true.reports)}; give them the same reports, in the same order"
            )

    def starting_on(self, positions: str | Sequence[Hashable]) -> Scenario:
        """With the agent, the prey and the predator on these nodes."""
        finder = NodeFinder(self.graph(0))
        labels = _three_labels(positions, finder) if isinstance(positions, str) else positions
        if not isinstance(labels, Sized) or len(labels) != 3:
            raise InputError(f"`positions=` must be three nodes, AGENT,PREY,PREDATOR, not {positions!r}")
        agent, prey, predator = (finder.require(label, "`positions=`: node") for label in labels)
        if agent in (prey, predator):
            raise InputError("`positions=`: an animal cannot start on the agent's node")
        start = animal_model(self.graph(0), self.rules, PREY).start
        if start is not None and not start[prey]:
            raise InputError("`positions=` puts the prey on a node that `start=` rules out")
        return replace(self, positions=(agent, prey, predator))

    @property
    def nodes(self) -> int:
        return len(self.own_graph) if self.own_graph else self.ring["nodes"]

    def graph(self, index: int) -> Map:
        check_count("`graph_index=`", index, 0, 0 if self.own_graph else MAX_GRAPHS - 1)
        return self._ring(index) if index else self._first_graph

    @cached_property
    def _first_graph(self) -> Map:
        return self.own_graph or self._ring(0)

    def _ring(self, index: int) -> Map:
        return ring_with_chords(**self.ring, seed=f"{self.seed}/{index}")

    def rules_for(self, hidden: str) -> Rules:
        return replace(self.rules, hidden=hidden)

    def arena(self, graph: Map, hidden: str, *, assumed: bool = False) -> Arena:
        """The true one, or the one that agents are given. All who play on a graph share its matrices."""
        rules = self.rules_for(hidden)
        misled = assumed and rules.misleads
        # Hiding an animal changes no matrix, except that a hidden predator is distracted by default.
        distracted_by_default = rules.predator_hidden and rules.distraction is None
        matrices = misled, distracted_by_default

        built = self._cache.arenas_on(graph)
        if matrices not in built:
            built[matrices] = new_arena(graph, rules.assumed() if misled else rules, recovers=misled)
        arena = built[matrices]

        # It may have been built for another setting with the same matrices.
        who_is_hidden = rules.prey_hidden, rules.predator_hidden
        return arena if arena.hidden == who_is_hidden else replace(arena, hidden=who_is_hidden)

    @cached_property
    def _cache(self) -> _ArenaCache:
        return _ArenaCache()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_cache", "_first_graph")}

    def match(self, graph: Map, index: int, hidden: str) -> Match:
        assumed = self.arena(graph, hidden, assumed=True) if self.rules.misleads else None
        match = new_match(self.arena(graph, hidden), new_stream(self.seed, int(index)), assumed)
        if self.positions:
            match.truth.chosen[[AGENT, PREY, PREDATOR]] = self.positions
        return match

    def keywords(self) -> dict[str, Any]:
        """Those that make this scenario again."""
        graph = {"graph": self.graph_file or self.own_graph, **self.reading} if self.own_graph else self.ring
        rules = {name: getattr(self.rules, name) for name in declared(Rules)}
        if self.positions:
            labels = self.graph(0).labels
            rules["positions"] = ",".join(str(labels[node]) for node in self.positions)
        return {**graph, **rules, "seed": self.seed}

    def parameters(self, **changes: object) -> dict[str, Any]:
        """The keywords as a file stores them, with digests that change when the user's own objects do."""
        keywords = self.keywords() | {"graph": self.graph_file} | changes
        return {name: as_attribute(value) for name, value in keywords.items()} | self._digests

    @cached_property
    def _digests(self) -> dict[str, str]:
        graph = self.graph(0)
        rules = self.rules
        digests = {}
        if self.own_graph:
            digests["graph_digest"] = _digest(repr(graph.labels).encode(), graph.edges)
        for animal, name in enumerate(ANIMALS):
            motion = rules.motion(name)
            if type(motion) not in MOTIONS.values() or not _can_be_typed(motion):
                digests[f"{name}_digest"] = _motion_digest(self.arena(graph, "both"), animal)
        if rules.start is not None:
            digests["start_digest"] = _digest(self.arena(graph, "both").states[PREY].start)
        if rules.sensor is not None or not isinstance(rules.false_negative, Real):
            digests["sensor_digest"] = _digest(*self.arena(graph, "both").likelihoods[PREY])
        if rules.assume:
            arena = self.arena(graph, "both", assumed=True)
            motions = (_motion_digest(arena, animal) for animal in (PREY, PREDATOR))
            digests["assume_digest"] = _digest(*motions, arena.states[PREY].start, *arena.likelihoods[PREY])
        return digests

    def replay(self, entrant: Entrant, graph_index: int, game: int) -> str:
        """The command that plays one game again or, if the agent or an option has no text, the call."""
        options: dict[str, Any] = {"agent": entrant.name, "hidden": entrant.hidden}
        options |= {"graph_index": graph_index, "game": game}
        defaults = Scenario().parameters(seed=None)
        given = self.keywords()
        options |= {name: given[name] for name in given if as_attribute(given[name]) != defaults.get(name)}
        objects = {name: name for name, value in options.items() if not _can_be_typed(value)}
        if self.own_graph and not self.graph_file:
            objects["graph"] = "graph"
        if entrant.plugin and entrant.plugin.given:
            objects["agent"] = entrant.name
        if objects:
            written = {
                name: repr(str(value) if isinstance(value, PathLike) else value)
                for name, value in options.items()
            }
            written |= objects
            return f"chase.play({', '.join(f'{name}={value}' for name, value in written.items())})"
        words = ["pursuit", "chase", "play"]
        for name, value in options.items():
            flag = "--" + name.replace("_", "-")
            for each in _assumptions(value) if name == "assume" else [value]:
                words += [flag] if each is True else [flag, str(each)]
        return shlex.join(words)


class _ArenaCache(threading.local):
    """A thread plays on one graph after another, so it keeps only the arenas of its latest."""

    def __init__(self) -> None:
        self._graph: Map | None = None
        self._arenas: dict[tuple[bool, bool], Arena] = {}

    def arenas_on(self, graph: Map) -> dict[tuple[bool, bool], Arena]:
        if graph is not self._graph:
            self._graph = graph
            self._arenas = {}
        return self._arenas


def split_keywords(keywords: Mapping[str, Any], *groups: type) -> tuple[dict[str, Any], Scenario]:
    """A call's own options, with their defaults, and the scenario that its other keywords describe."""
    own = declared(*groups)
    world = {name: value for name, value in keywords.items() if name not in own}
    scenario = Scenario.of(*groups, **world)
    if scenario.own_graph and keywords.get("graphs") != 1:
        note_unused(keywords, ["graphs"], "all the `games=` are on the one graph that is given")
    return with_defaults(only(keywords, *groups), *groups), scenario


def as_attribute(value: Any) -> Any:
    """A keyword's value as a number or as text."""
    if value is None or isinstance(value, str | Real):
        return value
    if isinstance(value, Motion | Sensor) or is_prior(value):
        return as_text(value)
    if isinstance(value, list) and value and all(isinstance(each, str | Motion) for each in value):
        return "; ".join(map(str, value))
    if isinstance(value, Assumptions):
        return ", ".join(_assumptions(value))
    return source_name(value)


def _assumptions(assume: Mapping[str, Any]) -> list[str]:
    return [f"{name}={as_text(as_attribute(value))}" for name, value in assume.items()]


def _can_be_typed(value: Any) -> bool:
    if isinstance(value, Assumptions):
        return all(map(_can_be_typed, value.values()))
    if type(value) in MOTIONS.values():
        return all(map(_can_be_typed, value.parameters.values()))
    return value is None or isinstance(value, str | Real | PathLike | Between)


def _spelt_out(options: dict[str, Any]) -> dict[str, Any]:
    """With the chase's own keywords in place of a `model` and a `transition`."""
    if isinstance(options.get("graph"), Model) and "model" not in options:
        options["model"] = options.pop("graph")
    if "transition" in options:
        if "prey" in options:
            raise InputError("`transition=` is the prey's motion; give it or `prey=`, not both")
        options["prey"] = options.pop("transition")
    model = options.pop("model", None)
    if model is None:
        return options
    if not isinstance(model, Model):
        raise InputError(f"`model=` must be a Model, not {model!r:.80}")
    if "graph" in options:
        raise InputError("a model has its own map; give `model=` or `graph=`, not both")
    if "sensor" in options:
        model = model.replace(sensor=options.pop("sensor"))
    sensor = {"sensor": model.sensor}
    if type(model.sensor) is Detector:
        sensor = {name: getattr(model.sensor, name) for name in DETECTOR}
    graph = {"graph": model.source, **only(model.keywords, MapKeywords)}
    return graph | sensor | {"prey": model.motion, "start": model.keywords.get("start")} | options


def _takes_distraction(motion: Motion) -> bool:
    return any(motion.parameters[name] is None for name in motion.named_by("distraction"))


def _three_labels(text: str, finder: NodeFinder) -> list[str]:
    """A label may hold commas too, as a grid's does."""
    words = text.split(",")
    cuts = combinations(range(1, len(words)), 2) if len(words) <= 100 else ()
    splits = ([",".join(part) for part in (words[:a], words[a:b], words[b:])] for a, b in cuts)
    readings = [labels for labels in splits if None not in map(finder.find, labels)]
    if len(readings) > 1:
        raise InputError(f"`positions=` can be read as {readings[0]} or as {readings[1]}")
    return readings[0] if readings else words


def _plain(value: Any) -> Any:
    """Options end up in JSON and in commands, where NumPy's numbers do not belong."""
    return value.item() if isinstance(value, np.generic) else value


def _motion_digest(arena: Arena, animal: int) -> str:
    states = arena.states[animal]
    return _digest(states.node, states.first, states.share, *arena.motions[animal].definition)


def _digest(*contents: Any) -> str:
    return hashlib.sha256(b"".join(np.asarray(content).tobytes() for content in contents)).hexdigest()[:16]
