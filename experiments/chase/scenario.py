"""The WORLD options: which graphs, which rules and which seed."""

from __future__ import annotations

import hashlib
import shlex
import threading
import warnings
from collections.abc import Hashable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import combinations
from numbers import Real
from os import PathLike
from typing import Any, TypedDict, Unpack

import numpy as np

from agents.chase.referee import Match, new_match
from experiments.chase.entrants import Entrant
from model.chase.game import AGENT, PREDATOR, PREY, Arena, new_arena
from model.chase.ring import check_ring, ring_with_chords
from model.chase.rules import MAX_NODES, Rules
from model.errors import InputError, check_count
from model.graph import Graph
from model.io.graph_files import read_graph
from model.motion.base import to_motion
from model.motion.named import MOTIONS
from model.nodes import NodeFinder
from model.options import require_known
from model.random import new_stream
from model.vectors import source_name

MAX_GRAPHS, MAX_GAMES = 100_000, 10**12
_RULES = [rule.name for rule in fields(Rules) if rule.name != "hidden"]
_RING = ["nodes", "reach", "max_degree"]
_READING = ["graph_format", "ignore_lengths", "one_way"]
_PLAIN = str | Real | None
_UNUSED_DISTRACTION = (
    "`distraction=` has no effect here: it applies only to an animal that moves by pursue, with no "
    "distraction of its own. For one that flees, write flee+distraction=P"
)


class ScenarioOptions(TypedDict, total=False):
    """The keywords that describe the world, wherever one is needed. See `Rules`."""

    graph: Any
    graph_format: str | None
    ignore_lengths: bool
    one_way: str | None
    nodes: int | None
    reach: int | None
    max_degree: int | None
    rounds: int
    prey: Any
    predator: Any
    distraction: float | None
    predator_start: str
    range: int
    false_negative: Any
    false_positive: float
    sensor: Any
    assume_perfect_drone: bool
    shared_node: str
    flee_radius: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class Scenario:
    rules: Rules = field(default_factory=Rules)
    seed: int = 0
    nodes: int = 50
    reach: int = 5
    max_degree: int = 3
    own_graph: Graph | None = None
    graph_file: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # the options that the graph was read with
    positions: tuple[int, ...] | None = None  # the agent's, the prey's and the predator's, in every game

    @classmethod
    def of(cls, **world: Unpack[ScenarioOptions]) -> Scenario:
        """From keywords named as the command's options are. None means the default."""
        require_known(world, ScenarioOptions.__annotations__)
        options: dict[str, Any] = dict(world)
        reading = {name: value for name in _READING if (value := options.pop(name, None))}
        if reading.get("one_way", "ignore") != "ignore":
            raise InputError("in the chase every edge goes both ways; expected `one_way='ignore'`")
        if (graph := options.pop("graph", None)) is None:
            return cls().but(options)
        file = str(graph) if isinstance(graph, str | PathLike) else None
        own, source = read_graph(graph, **reading), file or "the graph"
        if own.roads.length is not None or own.roads.one_way.any():
            ignored = "`ignore_lengths=True`" if own.roads.length is not None else "`one_way='ignore'`"
            raise InputError(f"{source}: in the chase every edge is one step, either way; pass {ignored}")
        if len(own) > MAX_NODES:
            raise InputError(f"{source} has {len(own):,} nodes; the chase's limit is {MAX_NODES:,}")
        own.require_connected(source)
        return cls(own_graph=own, graph_file=file, reading=reading, nodes=len(own)).but(options)

    def but(self, changes: Mapping[str, Any]) -> Scenario:
        given = {name: _plain(value) for name, value in changes.items() if value is not None}
        if self.own_graph and (clash := given.keys() & set(_RING)):
            raise InputError(f"{_flag(min(clash))} shapes generated graphs, so it cannot go with --graph")
        rules = replace(self.rules, **{name: given.pop(name) for name in _RULES if name in given})
        changed = replace(self, rules=rules, **given)
        check_count("--seed", changed.seed, 0)
        if not self.own_graph:
            check_ring(changed.nodes, changed.reach, changed.max_degree)
        graph, animals = changed.graph(0), (rules.prey, rules.predator)
        rules.motions(graph)  # a bad motion or sensor is refused now, before any work
        rules.true_sensor(graph)
        if changes.get("distraction") is not None and not any(map(_takes_distraction, animals)):
            warnings.warn(_UNUSED_DISTRACTION, stacklevel=2)
        return changed

    def starting_on(self, positions: str | Sequence[Hashable]) -> Scenario:
        """With the agent, the prey and the predator on these nodes."""
        finder = NodeFinder(self.graph(0))
        labels = _three_labels(positions, finder) if isinstance(positions, str) else positions
        if not isinstance(labels, Sized) or len(labels) != 3:
            raise InputError(f"`positions=` must be three nodes, AGENT,PREY,PREDATOR, not {positions!r}")
        agent, *animals = (finder.require(label, "`positions=`: node") for label in labels)
        if agent in animals:
            raise InputError("`positions=`: an animal cannot start on the agent's node")
        return replace(self, positions=(agent, *animals))

    def graph(self, index: int) -> Graph:
        check_count("--graph-index", index, 0, 0 if self.own_graph else MAX_GRAPHS - 1)
        return self._ring(index) if index else self._first_graph

    @cached_property
    def _first_graph(self) -> Graph:
        return self.own_graph or self._ring(0)

    def _ring(self, index: int) -> Graph:
        seed = f"{self.seed}/{index}"
        return ring_with_chords(self.nodes, reach=self.reach, max_degree=self.max_degree, seed=seed)

    def rules_for(self, hidden: str) -> Rules:
        return replace(self.rules, hidden=hidden)

    def arena(self, graph: Graph, hidden: str) -> Arena:
        """The agents that play on one graph share its matrices, which a user's function is slow to give."""
        rules, latest = self.rules_for(hidden), self._latest
        if getattr(latest, "graph", None) is not graph:
            latest.graph, latest.arenas = graph, {}
        if rules.predator_distraction not in latest.arenas:
            latest.arenas[rules.predator_distraction] = new_arena(graph, rules)
        arena: Arena = latest.arenas[rules.predator_distraction]
        flags = rules.prey_hidden, rules.predator_hidden
        return arena if arena.hidden == flags else replace(arena, hidden=flags)

    @cached_property
    def _latest(self) -> threading.local:
        return threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_latest", "_first_graph")}

    def match(self, graph: Graph, index: int, hidden: str) -> Match:
        match = new_match(self.arena(graph, hidden), new_stream(self.seed, int(index)))
        if self.positions:
            match.truth.chosen[[AGENT, PREY, PREDATOR]] = self.positions
        return match

    def options(self) -> dict[str, Any]:
        """The keywords that make this scenario again, but for those in `_objects`, which are only named."""
        rules = {name: getattr(self.rules, name) for name in _RULES}
        rules |= {name: source_name(value) for name, value in rules.items() if not isinstance(value, _PLAIN)}
        ring = {name: getattr(self, name) for name in _RING}
        graph = {"graph": self.graph_file, **self.reading} if self.own_graph else ring
        if self.positions:
            labels = self.graph(0).labels
            rules["positions"] = ",".join(str(labels[node]) for node in self.positions)
        return {**graph, **rules, "seed": self.seed}

    def _objects(self) -> list[str]:
        """The options that no command line could give."""
        names = [name for name in _RULES if not isinstance(getattr(self.rules, name), _PLAIN | PathLike)]
        return names + ["graph"] * bool(self.own_graph and not self.graph_file)

    def parameters(self, **changes: object) -> dict[str, Any]:
        """The options, with digests that change when the user's own graph, motions or sensor do."""
        return self.options() | self._digests | changes

    @cached_property
    def _digests(self) -> dict[str, str]:
        graph, rules, digests = self.graph(0), self.rules, {}
        if self.own_graph:
            digests["graph_digest"] = _digest(repr(graph.labels).encode(), graph.edges)
        for animal, name in ((PREY, "prey"), (PREDATOR, "predator")):
            if type(to_motion(getattr(rules, name))) not in MOTIONS.values():
                arena = self.arena(graph, "both")
                digests[f"{name}_digest"] = _digest(*arena.states[animal], *arena.motions[animal].definition)
        if rules.sensor is not None or not isinstance(rules.false_negative, Real):
            digests["sensor_digest"] = _digest(*rules.true_sensor(graph).table())
        return digests

    def replay(self, entrant: Entrant, graph_index: int, game: int) -> str:
        """The command that plays one game again or, if the agent or an option has no file, the call."""
        options = {"agent": entrant.name, "hidden": entrant.hidden, "graph_index": graph_index, "game": game}
        defaults = Scenario().options() | {"seed": None}
        options |= {name: value for name, value in self.options().items() if value != defaults.get(name)}
        objects = {"agent": entrant.name} if entrant.plugin and entrant.plugin.given else {}
        objects |= {name: name for name in self._objects()}
        if objects:
            written = {name: repr(value) for name, value in options.items()} | objects
            return f"chase.play({', '.join(f'{name}={value}' for name, value in written.items())})"
        words = ["pursuit", "chase", "play"]
        for name, value in options.items():
            words += [_flag(name)] if value is True else [_flag(name), str(value)]
        return shlex.join(words)


def _takes_distraction(motion: Any) -> bool:
    return to_motion(motion).parameters.get("distraction", 0) is None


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


def _digest(*contents: Any) -> str:
    return hashlib.sha256(b"".join(np.asarray(content).tobytes() for content in contents)).hexdigest()[:16]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
