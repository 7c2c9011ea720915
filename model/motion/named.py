"""The named motions, and a user's own. To add a name, write its function and list it in `MOTIONS`."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from model.arrays import owners
from model.errors import InputError, check_count, check_probability
from model.graph import Graph
from model.motion.chain import Chain
from model.motion.sparse import CSC, CSR, csr_from_entries, lazy_walk
from model.motion.transitions import AWAY, TOWARD, Steered
from model.nodes import NodeFinder
from model.vectors import source_name

if TYPE_CHECKING:
    from model.io.graph_files import GraphSource

DISTRACTION = 0.4


def walk(graph: Graph, name: str, *, stay: float | None = None) -> Chain:
    """To its own node or a neighbour, all equally likely; or it stays with the chance `stay`."""
    return Chain(graph, name, lazy_walk(graph, stay))


def still(graph: Graph, name: str) -> Chain:
    nodes = np.arange(len(graph))
    return Chain(graph, name, csr_from_entries(len(graph), nodes, nodes, np.ones(len(graph))))


def pursue(graph: Graph, name: str, *, distraction: float = DISTRACTION, stay: float = 0.0) -> Chain:
    """Unless it rests, to the neighbour nearest the agent or, when distracted, to any neighbour."""
    start, destination, _ = lazy_walk(graph, stay)
    source = owners(start)
    degree = np.diff(graph.successors.start)[source]
    resting = np.where(degree > 0, stay, stay + (1 - stay) * distraction)
    wander = np.where(source == destination, resting, (1 - stay) * distraction / np.maximum(degree, 1))
    return Steered(graph, name, CSR(start, destination, wander), (1 - stay) * (1 - distraction), TOWARD)


def flee(graph: Graph, name: str, *, distraction: float = DISTRACTION) -> Chain:
    """To the farthest from the agent of its node and the neighbours or, when distracted, as `walk`."""
    start, destination, probability = lazy_walk(graph)
    return Steered(graph, name, CSR(start, destination, distraction * probability), 1 - distraction, AWAY)


MOTIONS: dict[str, Callable[..., Chain]] = {"walk": walk, "still": still, "pursue": pursue, "flee": flee}


def as_motion(
    graph: GraphSource,
    transition: Any,
    *,
    distraction: float = DISTRACTION,
    nodes: Sequence[Hashable] | None = None,
) -> Chain:
    """Check and convert anything that `transition=` takes. Do it once for a matrix that is used often.

    distraction: that of `pursue`, unless its own option says otherwise.
    nodes: for a matrix, or a function's, over more hidden states than nodes: the node that each lies on.
    """
    from model.io.graph_files import read_graph

    graph = graph if isinstance(graph, Graph) else read_graph(graph)
    check_count("the number of nodes", len(graph))
    if isinstance(transition, Chain):
        if transition.graph.labels != graph.labels:
            raise InputError("this motion was made for a graph with other nodes")
        return transition
    if named := parse_motion(transition):
        name, options = named
        defaults = {"distraction": check_probability("distraction", distraction)} if name == "pursue" else {}
        return MOTIONS[name](graph, str(named), **defaults | options)
    states = _States(graph, nodes)
    if callable(transition):
        return _Function(states, transition)
    return Chain(graph, source_name(transition), states.read(transition), states.node)


class Named(NamedTuple):
    """A motion's name and options."""

    name: str
    options: dict[str, float]

    def __str__(self) -> str:
        return "+".join([self.name, *(f"{key}={value:.15g}" for key, value in self.options.items())])


def parse_motion(transition: Any) -> Named | None:
    """The name and options in text such as "pursue+stay=0.2". None for a file, or for any other object."""
    if not isinstance(transition, str):
        return None
    name, *settings = (part.strip().lower() for part in transition.split("+"))
    if os.path.isfile(transition) and name in MOTIONS:
        raise InputError(f"{transition} is both a motion and a file; write ./{transition} for the file")
    if name not in MOTIONS:
        if os.path.exists(transition) or os.path.splitext(transition)[1][1:].isalpha():
            return None
        raise InputError(f"no motion or file is called {transition!r}; the motions are {', '.join(MOTIONS)}")
    known, options = list(MOTIONS[name].__kwdefaults__ or ()), {}
    for key, _, value in (map(str.strip, setting.partition("=")) for setting in settings):
        if key not in known or key in options:
            expected = f"at most one each of {', '.join(known)}" if known else "none"
            raise InputError(f"{transition}: {name} cannot take the option {key!r}; expected {expected}")
        try:
            options[key] = check_probability(key, float(value))
        except ValueError:
            raise InputError(
                f"{transition}: {key} must be a probability from 0 to 1, not {value!r}"
            ) from None
    return Named(name, options)


class _States:
    """The hidden states of a user's matrices, which we keep in the order of their nodes."""

    def __init__(self, graph: Graph, nodes: Sequence[Hashable] | None) -> None:
        self.graph = self._numbered = graph
        self.node = self._rank = None
        if nodes is not None:
            find = NodeFinder(graph).require
            node = np.array([find(label, "a hidden state's node") for label in nodes], np.int64)
            for bare in np.setdiff1d(np.arange(len(graph)), node)[:1]:
                raise InputError(f"no hidden state lies on node {graph.labels[bare]}; expected one or more")
            order = np.argsort(node, kind="stable")
            self.node, self._rank, self._numbered = (
                node[order],
                np.argsort(order),
                Graph(range(len(node)), []),
            )

    def read(self, matrix: Any) -> CSR:
        from model.io.matrices import read_moves

        matrix = getattr(matrix, "data_vars", {}).get("transition", matrix)  # what `fit` returns
        start, destination, probability = moves = read_moves(matrix, self._numbered)
        if self._rank is None:
            return moves
        return csr_from_entries(
            len(start) - 1, self._rank[owners(start)], self._rank[destination], probability
        )


class _Function(Chain):
    """A user's function of the agent's node, or of the round and that node, that returns a matrix."""

    reacts = True

    def __init__(self, states: _States, function: Callable[..., Any]) -> None:
        super().__init__(states.graph, source_name(function), still(states.graph, "").moves, states.node)
        self._states, self._function = states, function
        self._checked: dict[Hashable, Chain] = {}  # small matrices, by their contents
        self.varies = _takes_round(function)

    def rows(self, agent: int = -1, round: int = 0) -> CSR:
        return self._motion(agent, round).rows(agent, round)

    def columns(self, agent: int = -1, round: int = 0) -> CSC:
        return self._motion(agent, round).columns(agent, round) if self.varies else super().columns(agent)

    def _motion(self, agent: int, round: int) -> Chain:
        label = None if agent < 0 else self.graph.labels[agent]
        if agent < 0 and not self.varies:
            raise InputError(
                "a function of one argument is given the observer's node, but there is no observer"
            )
        matrix = self._function(round, label) if self.varies else self._function(label)
        try:
            if not isinstance(matrix, Chain | str):
                return self._with_matrix(matrix)
            if not np.array_equal((motion := as_motion(self.graph, matrix)).node, self.node):
                raise InputError("its hidden states are not the function's; give those to as_motion as nodes")
            return motion
        except InputError as error:
            into = self.varies and isinstance(round, int)
            move = f"into round {round}" if into else f"with the agent on node {label}"
            raise InputError(f"the move {move}: {error}") from None

    def _with_matrix(self, matrix: Any) -> Chain:
        """A function often repeats itself, and checking a small matrix costs more than using it."""
        key = None
        if self.states <= 100 and (isinstance(matrix, np.ndarray) or hasattr(matrix, "toarray")):
            numbers = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
            key = (numbers.shape, numbers.tobytes()) if numbers.dtype == float else None
        motion = self._checked.get(key) or Chain(self.graph, self.name, self._states.read(matrix), self.node)
        if key is not None and len(self._checked) < 256:
            self._checked[key] = motion
        return motion


def _takes_round(function: Callable[..., Any]) -> bool:
    """Whether it is of (round, agent), not of (agent). A further argument may have a default."""
    signature = inspect.signature(function)
    required = [
        one
        for one in signature.parameters.values()
        if one.default is one.empty and one.kind < one.VAR_POSITIONAL
    ]
    takes_round = (
        len(required) != 1 or required[0].name == "round" or "agent" in list(signature.parameters)[1:]
    )
    try:
        signature.bind(*[None] * (1 + takes_round))
    except TypeError:
        raise InputError(
            f"a motion's function must take (agent) or (round, agent), not {signature}"
        ) from None
    return takes_round
