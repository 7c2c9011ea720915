"""What every motion is, and how text and users' own objects become one."""

from __future__ import annotations

import math
import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any, ClassVar

from model.errors import InputError
from model.graph import Graph
from model.motion.chain import MAX_SUBSTEPS, Chain
from model.motion.functions import own_chain
from model.options import declared, require_known, split_options
from model.parameters import NUMBER, Parameterised
from model.priors import as_text, is_prior
from model.space import RoadSpace, Space


@dataclass(frozen=True)
class Motion(Parameterised):
    """How a target moves. A motion of your own is a frozen dataclass of parameters, with `matrix`."""

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())

    def matrix(self, *arguments: Any) -> Any:
        """One step's matrix, in any form that `transition=` takes, over the cells of `space`.

        It is given those that it names of `space`, `seconds` (how long the step lasts), `agent` and `round`.
        """
        raise InputError(f"the motion {self.name} needs a method matrix(space), which returns its matrix")

    def space(self, map: Graph, start: Any = None) -> Space:
        """The cells that it moves on, given the `start` as the user gave it."""
        return Space(map) if map.roads.length is None else RoadSpace(map)

    def chain(self, space: Space, round_length: float | None) -> Chain:
        """Its Markov chain. With a `speed`, a round is as many steps as keep each within one cell."""
        speed = self.parameters.get("speed")
        substeps = 1
        if speed is not None and space.cell_length and round_length:
            substeps = math.ceil(speed / 3.6 * round_length / space.cell_length)
        if substeps > MAX_SUBSTEPS:
            raise InputError(f"a round would take {substeps:,} steps; lower `round_length=` or `speed=`")
        offered = {"space": space, "seconds": round_length and round_length / substeps}
        wanted = {name: value for name, value in offered.items() if name in signature(self.matrix).parameters}
        chain = own_chain(space, str(self), partial(self.matrix, **wanted), round_length)
        chain.substeps = substeps
        return chain

    @property
    def behaviours(self) -> tuple[str, ...]:
        """The names of its chain's parts, if it is a mixture."""
        return ()

    def text(self, without: Collection[str] = ()) -> str:
        """Such as walk+stay=0.6, `without` some parameters."""
        shown = {name: value for name, value in self.parameters.items() if name not in without}
        options = [f"{name}={as_text(value)}" for name, value in shown.items() if self.is_set(name)]
        return "+".join([self.name, *options])

    def __str__(self) -> str:
        return self.text()


def to_motion(transition: Any) -> Motion:
    """From anything that `transition=` takes."""
    from model.motion.mixture import Mixture
    from model.motion.own import Own

    if isinstance(transition, type) and issubclass(transition, Motion):
        name = transition.__name__
        raise InputError(f"{name} is a kind of motion; give one of that kind, as {name}()")
    if isinstance(transition, Motion):
        return transition
    if is_prior(transition):
        raise InputError("a motion takes no prior; for one of several motions, give a Mixture of them")
    if isinstance(transition, list | tuple) and transition and isinstance(transition[0], str | Motion):
        return Mixture.of(transition)
    named = _parse(transition) if isinstance(transition, str) else None
    return named or Own(transition)


def _parse(text: str) -> Motion | None:
    """A motion from text such as pursue+stay=0.2, or None for the name of a file."""
    from model.motion.named import MOTIONS

    name, options = split_options(text.lower())
    if os.path.isfile(text) and name in MOTIONS:
        raise InputError(f"{text} is both a motion and a file; write ./{text} for the file")
    if name not in MOTIONS:
        if os.path.exists(text) or os.path.splitext(text)[1][1:].isalpha():
            return None
        raise InputError(
            f"no motion or file is called {text!r}; the motions are {', '.join(MOTIONS)}, "
            "and an option is written as +name=value"
        )
    motion = MOTIONS[name]()
    declarations = declared(type(motion))
    try:
        require_known(options, motion.parameters, "option")
        values = {}
        for key, value in options.items():
            parse = declarations[key].parse if key in declarations else NUMBER.parse
            values[key] = parse(value) if parse else value
        return motion.replace(**values)
    except InputError as error:
        raise InputError(f"{text}: {str(error).replace('=`', '').replace('`', '')}") from None
