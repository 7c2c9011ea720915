"""The chain of a user's own matrix, or of a function that returns one for each move."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from inspect import Parameter, signature
from typing import Any

import numpy as np

from model.core.chain import Chain
from model.core.graph import Graph
from model.core.matrices import CSC, CSR, csr_from_entries, staying
from model.core.motion import Motion
from model.errors import InputError
from model.maps.space import MapSpace
from model.motions.named import named_motion
from model.support.arrays import owners

Build = Callable[[Motion | str], Chain]  # the chain of a motion that a function returns

_SMALL = 100  # states: checking a matrix this small costs more than using it
_KEPT = 256  # checked matrices


def own_chain(
    space: MapSpace, name: str, source: Any, build: Build, nodes: Sequence[Hashable] | None = None
) -> Chain:
    """From a matrix or a function. With more hidden states than cells, `nodes` says which each lies on."""
    states = _States(space, nodes)
    if callable(source):
        roles = argument_roles(source)
        if roles:
            return _FunctionChain(states, name, source, roles, build)
        source = source()
    return Chain(space.graph, name, states.read(source), states.node)


def argument_roles(function: Callable[..., Any]) -> dict[str, str]:
    """Which of a function's parameters is the "round", and which the "agent".

    Those so named are. One other that needs a value is the agent, and two are the round and the agent.
    """
    parameters = signature(function).parameters
    roles = {name: name for name in parameters if name in ("round", "agent")}
    free = [role for role in ("round", "agent") if role not in roles]
    unnamed = [
        name
        for name, parameter in parameters.items()
        if name not in roles
        and parameter.default is Parameter.empty
        and parameter.kind != Parameter.VAR_KEYWORD
    ]
    by_position = any(parameters[name].kind == Parameter.VAR_POSITIONAL for name in unnamed)
    if len(unnamed) > len(free) or by_position:
        raise InputError(f"a motion's function may take (agent) or (round, agent), not {signature(function)}")
    return roles | dict(zip(reversed(unnamed), reversed(free), strict=False))


def _is_name(result: Any) -> bool:
    """Other text names a file, which may have changed."""
    return isinstance(result, str) and named_motion(result) is not None


class _States:
    """The hidden states of a user's matrices, which we keep in the order of their nodes."""

    def __init__(self, space: MapSpace, nodes: Sequence[Hashable] | None) -> None:
        self.space = space
        self.node = None
        if nodes is None:
            return
        node = np.array([space.finder.require(label, "a hidden state's node") for label in nodes], np.int64)
        bare = np.setdiff1d(np.arange(len(space)), node)
        if len(bare):
            raise InputError(
                f"no hidden state lies on node {space.graph.labels[bare[0]]}; expected one or more"
            )
        order = np.argsort(node, kind="stable")
        self.node = node[order]
        self._rank = np.argsort(order)
        self._numbered = Graph(range(len(node)), [])

    def read(self, matrix: Any) -> CSR:
        from model.io.matrices import read_moves

        matrix = getattr(matrix, "data_vars", {}).get("transition", matrix)  # what `fit` returns
        if self.node is None:
            return read_moves(matrix, self.space.graph)
        start, destination, probability = read_moves(matrix, self._numbered)
        return csr_from_entries(
            len(self.node), self._rank[owners(start)], self._rank[destination], probability
        )


class _FunctionChain(Chain):
    """A function of the agent's node, of the round or of both, that returns a matrix or a motion."""

    def __init__(
        self,
        states: _States,
        name: str,
        function: Callable[..., Any],
        roles: dict[str, str],
        build: Build,
    ) -> None:
        super().__init__(states.space.graph, name, staying(len(states.space)), states.node)
        self.reacts = "agent" in roles.values()
        self.varies = "round" in roles.values()
        self._states = states
        self._function = function
        self._roles = roles
        self._build = build
        self._checked: dict[Hashable, Chain] = {}  # a function often repeats itself

    def matrix(self, agent: int = -1, round: int = 0) -> CSR:
        return self._step(agent, round).matrix(agent, round)

    def transposed(self, agent: int = -1, round: int = 0) -> CSC:
        return self._step(agent, round).transposed(agent, round) if self.varies else super().transposed(agent)

    def _step(self, agent: int, round: int) -> Chain:
        if agent < 0 and not self.varies:
            raise InputError("the motion's function is given the observer's node, but there is no observer")
        given = {"round": round, "agent": None if agent < 0 else self.graph.labels[agent]}
        result = self._function(**{name: given[role] for name, role in self._roles.items()})
        try:
            key = self._identity(result)
            chain = self._checked.get(key) or self._as_chain(result)
        except InputError as error:
            into = self.varies and isinstance(round, int)
            move = f"into round {round}" if into else f"with the agent on node {given['agent']}"
            raise InputError(f"the move {move}: {error}") from None
        if key is not None and len(self._checked) < _KEPT:
            self._checked[key] = chain
        return chain

    def _identity(self, result: Any) -> Hashable:
        """A key that only an equal result has, or None if that would cost more than it saves."""
        if not (isinstance(result, np.ndarray) or hasattr(result, "toarray")):
            return result if isinstance(result, Motion) or _is_name(result) else None
        if self.states > _SMALL:
            return None
        numbers = result if isinstance(result, np.ndarray) else result.toarray()
        return (numbers.shape, numbers.tobytes()) if numbers.dtype == float else None

    def _as_chain(self, result: Any) -> Chain:
        if not isinstance(result, Motion | str):
            return Chain(self.graph, self.name, self._states.read(result), self.node)
        chain = self._build(result)
        if not np.array_equal(chain.node, self.node):
            raise InputError("its hidden states are not the function's; give those to as_motion as nodes")
        return chain
