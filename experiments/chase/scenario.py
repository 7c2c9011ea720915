"""The WORLD options: which graphs, which rules and which seed."""

from __future__ import annotations

import hashlib
import shlex
import threading
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from agents.chase.referee import Match, new_match
from experiments.chase.entrants import Entrant
from model.chase.game import Arena, new_arena
from model.chase.ring import check_ring, ring_with_chords
from model.chase.rules import MAX_NODES, Rules
from model.errors import InputError, check_count
from model.graph import Graph
from model.io.graph_files import as_graph
from model.motions import parse_motion
from model.random import new_stream
from model.transitions import new_transitions
from model.vectors import source_name

MAX_GRAPHS, MAX_GAMES = 100_000, 10**12
_RULES = [rule.name for rule in fields(Rules) if rule.name != "hidden"]
_RING = ["nodes", "reach", "max_degree"]
_PLAIN = str | Real | None


@dataclass(frozen=True, kw_only=True)
class Scenario:
    rules: Rules = field(default_factory=Rules)
    seed: int = 0
    nodes: int = 50
    reach: int = 5
    max_degree: int = 3
    own_graph: Graph | None = None
    graph_file: str | None = None
    graph_format: str | None = None

    @classmethod
    def of(cls, *, graph: Any = None, graph_format: str | None = None, **options: Any) -> Scenario:
        """From keywords named as the command's options are. None means the default."""
        if graph is None:
            return cls().but(**options)
        file = str(graph) if isinstance(graph, str | PathLike) else None
        own = as_graph(graph, graph_format)
        if len(own) > MAX_NODES:
            raise InputError(
                f"{file or 'the graph'} has {len(own):,} nodes; the chase's limit is {MAX_NODES:,}"
            )
        own.require_connected(file or "the graph")
        return cls(own_graph=own, graph_file=file, graph_format=graph_format, nodes=len(own)).but(**options)

    def but(self, **options: Any) -> Scenario:
        if unknown := options.keys() - {*_RULES, *_RING, "seed"}:
            raise InputError(f"unknown option {min(unknown)}")
        given = {name: _plain(value) for name, value in options.items() if value is not None}
        if self.own_graph and (clash := given.keys() & set(_RING)):
            raise InputError(f"{_flag(min(clash))} shapes generated graphs, so it cannot go with --graph")
        rules = replace(self.rules, **{name: given.pop(name) for name in _RULES if name in given})
        changed = replace(self, rules=rules, **given)
        check_count("--seed", changed.seed, 0)
        if not self.own_graph:
            check_ring(changed.nodes, changed.reach, changed.max_degree)
        changed._check_model()
        return changed

    def _check_model(self) -> None:
        """Refuse a bad motion or sensor now, before any work."""
        graph = self.graph(0)
        self.rules.motions(graph)
        self.rules.true_sensor(graph)

    def graph(self, index: int) -> Graph:
        check_count("--graph-index", index, 0, 0 if self.own_graph else MAX_GRAPHS - 1)
        seed = f"{self.seed}/{index}"
        return self.own_graph or ring_with_chords(
            self.nodes, reach=self.reach, max_degree=self.max_degree, seed=seed
        )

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
        return arena._replace(hidden=(rules.prey_hidden, rules.predator_hidden))

    @cached_property
    def _latest(self) -> threading.local:
        return threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_latest"}

    def match(self, graph: Graph, index: int, hidden: str) -> Match:
        return new_match(self.arena(graph, hidden), new_stream(self.seed, int(index)))

    def options(self) -> dict[str, Any]:
        """The keywords that make this scenario again, but for those in `_objects`, which are only named."""
        rules = {name: getattr(self.rules, name) for name in _RULES}
        rules |= {name: source_name(value) for name, value in rules.items() if not isinstance(value, _PLAIN)}
        ring = {name: getattr(self, name) for name in _RING}
        graph = {"graph": self.graph_file, "graph_format": self.graph_format} if self.own_graph else ring
        return {**graph, **rules, "seed": self.seed}

    def _objects(self) -> list[str]:
        """The options that no command line could give."""
        names = [name for name in _RULES if not isinstance(getattr(self.rules, name), _PLAIN | PathLike)]
        return names + ["graph"] * bool(self.own_graph and not self.graph_file)

    def parameters(self) -> dict[str, Any]:
        """The options, with digests that change when the user's own graph, motions or sensor do."""
        return self.options() | self._digests

    @cached_property
    def _digests(self) -> dict[str, str]:
        graph, rules, digests = self.graph(0), self.rules, {}
        if self.own_graph:
            digests["graph_digest"] = _digest(repr(graph.labels).encode(), graph.edges)
        for animal, motion in zip(("prey", "predator"), rules.motions(graph), strict=True):
            if not parse_motion(getattr(rules, animal)):
                digests[f"{animal}_digest"] = _digest(motion.node, motion.share, *new_transitions(motion))
        if rules.sensor is not None or not isinstance(rules.false_negative, Real):
            digests["sensor_digest"] = _digest(*rules.true_sensor(graph).table())
        return digests

    def replay(self, entrant: Entrant, graph_index: int, game: int) -> str:
        """The command that plays one game again or, if the agent or an option has no file, the call."""
        defaults = Scenario().options()
        options = {
            "agent": entrant.name,
            "hidden": entrant.hidden,
            "graph_index": graph_index,
            "game": game,
            "seed": self.seed,
        }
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


def _plain(value: Any) -> Any:
    """Options end up in JSON and in commands, where NumPy's numbers do not belong."""
    return value.item() if isinstance(value, np.generic) else value


def _digest(*contents: Any) -> str:
    return hashlib.sha256(b"".join(np.asarray(content).tobytes() for content in contents)).hexdigest()[:16]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
