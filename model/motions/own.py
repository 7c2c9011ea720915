"""What users call to make a motion of their own matrix or function: `Parametric` and `as_motion`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from typing import Any, Self

from model.core.chain import Chain
from model.core.motion import Motion
from model.core.parameters import NUMBER
from model.core.priors import is_prior
from model.errors import InputError
from model.io.graph_files import GraphSource, read_graph
from model.maps.map import Map
from model.maps.space import FindStart, MapSpace
from model.motions.building import Own, build_chain, lay_out
from model.motions.functions import argument_roles
from model.motions.mixture import to_motion
from model.support.options import require_known


@dataclass(frozen=True, init=False, eq=False)
class Parametric(Motion):
    """A `function` of some parameters, each a number or a prior, that returns a matrix or a motion.

    It may also take `agent` or `round`.
    """

    function: Callable[..., Any]
    values: dict[str, Any]
    is_called_each_move: bool

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def __init__(self, function: Callable[..., Any], /, **parameters: Any) -> None:
        try:
            signature(function).bind_partial(**parameters)
        except TypeError as error:
            raise InputError(f"Parametric needs a function that takes its parameters: {error}") from None
        roles = argument_roles(partial(function, **parameters))
        missing = roles.keys() - {"agent", "round"}
        if missing:
            raise InputError(f"Parametric's function takes {min(missing)}; give it a number or a prior")
        vars(self).update(function=function, values=_checked(parameters), is_called_each_move=bool(roles))

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.values)

    def replace(self, **changes: Any) -> Self:
        require_known(changes, self.values, "parameter")
        if not changes:
            return self
        other = copy(self)  # reading the function's signature again would take longer than calling it
        vars(other).pop("_motion", None)
        vars(other).update(values=self.values | _checked(changes))
        return other

    def is_set(self, name: str) -> bool:
        return True

    def space(self, map: Map, find_start: FindStart | None = None) -> MapSpace:
        return lay_out(self._motion, map, find_start)

    def chain(self, space: MapSpace, round_length: float | None) -> Chain:
        return build_chain(self._motion, space, round_length)

    @property
    def behaviours(self) -> tuple[str, ...]:
        return self._motion.behaviours

    @cached_property
    def _motion(self) -> Motion:
        bound = partial(self.function, **self.values)
        return Own(bound) if self.is_called_each_move else to_motion(bound())


def _checked(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: NUMBER(name, each) if is_prior(each) else each for name, each in parameters.items()}


def as_motion(
    graph: GraphSource,
    transition: Any,
    *,
    distraction: float | None = None,
    nodes: Sequence[Hashable] | None = None,
) -> Motion:
    """Check and convert anything that `transition=` takes. Do it once for a matrix that is used often.

    graph: a networkx graph, or the path of a graph file.
    distraction: that of `pursue`, unless its own option says otherwise.
    nodes: for a matrix, or a function's, over more hidden states than nodes: the node that each lies on.
    """
    space = MapSpace(read_graph(graph))
    motion = to_motion(transition)
    if distraction is not None and not motion.named_by("distraction"):
        raise InputError(f"the motion {motion} has no `distraction=`; leave that out")
    if isinstance(motion, Own):
        return Own(Own(motion.source, nodes).chain(space, None))
    if nodes is not None:
        raise InputError(f"`nodes=` goes with a matrix or a function, not with the motion {motion}")
    unset = [name for name in motion.named_by("distraction") if not motion.is_set(name)]
    return motion.replace(**dict.fromkeys(unset, distraction))
