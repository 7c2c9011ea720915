"""What every motion is: some parameters, and the transition matrix that they give."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

from model.core.parameters import Parameterised
from model.core.priors import as_text
from model.errors import InputError


@dataclass(frozen=True)
class Motion(Parameterised):
    """How a target moves. A motion of your own is a frozen dataclass of parameters, with `matrix`.

    For more control, as the built-in ones have, define `chain` in its place, which returns a `Chain`, and
    perhaps `space`, which lays out the cells. `model.motions.building` calls those two.
    """

    name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())

    def matrix(self, *arguments: Any) -> Any:
        """One step's matrix, in any form that `transition=` takes, over the cells of `space`.

        It is given those that it names of `space`, `seconds` (how long the step lasts), `agent` and `round`.
        """
        raise InputError(f"the motion {self.name} needs a method matrix(space), which returns its matrix")

    @property
    def behaviours(self) -> tuple[str, ...]:
        """The names of its chain's components, if it is a mixture."""
        return ()

    def text(self, without: Collection[str] = ()) -> str:
        """Such as walk+stay=0.6, `without` some parameters."""
        shown = {name: value for name, value in self.parameters.items() if name not in without}
        options = [f"{name}={as_text(value)}" for name, value in shown.items() if self.is_set(name)]
        return "+".join([self.name, *options])

    def __str__(self) -> str:
        return self.text()
