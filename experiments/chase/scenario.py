"""The WORLD options: which graphs, which rules and which seed."""

from __future__ import annotations

import hashlib
import shlex
from dataclasses import asdict, dataclass, field, fields, replace
from os import PathLike
from typing import Any

import numpy as np

from agents.chase.referee import Match, new_match
from experiments.chase.entrants import Entrant
from model.chase.ring import check_ring, ring_with_chords
from model.chase.rules import MAX_NODES, Rules
from model.errors import InputError, check_count
from model.graph import Graph
from model.io.graph_files import as_graph
from model.random import new_stream

MAX_GRAPHS, MAX_GAMES = 100_000, 10**12
_RULES = [rule.name for rule in fields(Rules) if rule.name != "hidden"]
_RING = ["nodes", "reach", "max_degree"]


@dataclass(frozen=True, kw_only=True)
class Scenario:
    rules: Rules = field(default_factory=Rules)
    seed: int = 0
    flee_radius: int = 5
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
        if unknown := options.keys() - {*_RULES, *_RING, "seed", "flee_radius"}:
            raise InputError(f"unknown option {min(unknown)}")
        given = {name: _plain(value) for name, value in options.items() if value is not None}
        if self.own_graph and (clash := given.keys() & set(_RING)):
            raise InputError(f"{_flag(min(clash))} shapes generated graphs, so it cannot go with --graph")
        rules = replace(self.rules, **{name: given.pop(name) for name in _RULES if name in given})
        changed = replace(self, rules=rules, **given)
        check_count("--seed", changed.seed, 0)
        check_count("--flee-radius", changed.flee_radius, 0)
        if not self.own_graph:
            check_ring(changed.nodes, changed.reach, changed.max_degree)
        return changed

    def graph(self, index: int) -> Graph:
        check_count("--graph-index", index, 0, 0 if self.own_graph else MAX_GRAPHS - 1)
        seed = f"{self.seed}/{index}"
        return self.own_graph or ring_with_chords(
            self.nodes, reach=self.reach, max_degree=self.max_degree, seed=seed
        )

    def rules_for(self, hidden: str) -> Rules:
        return replace(self.rules, hidden=hidden)

    def match(self, graph: Graph, index: int, hidden: str) -> Match:
        return new_match(graph, self.rules_for(hidden), new_stream(self.seed, int(index)))

    def options(self) -> dict[str, Any]:
        """The keywords that make this scenario again."""
        rules = {name: value for name, value in asdict(self.rules).items() if name in _RULES}
        ring = {name: getattr(self, name) for name in _RING}
        graph = {"graph": self.graph_file, "graph_format": self.graph_format} if self.own_graph else ring
        return {**graph, **rules, "flee_radius": self.flee_radius, "seed": self.seed}

    def parameters(self) -> dict[str, Any]:
        """The options, and for a user's graph a digest that changes when the graph does."""
        if not self.own_graph:
            return self.options()
        content = repr(self.own_graph.labels).encode() + self.own_graph.edges.tobytes()
        return {**self.options(), "graph_digest": hashlib.sha256(content).hexdigest()[:16]}

    def replay(self, entrant: Entrant, graph_index: int, game: int) -> str:
        """The command that plays one game again or, if the agent or the graph has no file, the call."""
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
        objects |= {"graph": "graph"} if self.own_graph and not self.graph_file else {}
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


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
