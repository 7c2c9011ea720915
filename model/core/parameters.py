"""The typed parameters of motions and sensors. Each takes a number, or a prior."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Annotated, Any, Self

from model.core.priors import Between, Learnt, OneOf, as_prior, as_text, is_prior, one_of
from model.errors import InputError
from model.support.options import Option, declared, require_known

_PLAIN = (float, str, tuple, OneOf, Between, Real)  # the slowest to test for comes last
_STRAY_MASS = 1e-9  # a prior may have this much outside its parameter's range, as a narrow normal has


@dataclass(frozen=True)
class Quantity:
    """A kind of number, and the check that a value or a prior is of that kind."""

    expected: str
    low: float = -math.inf
    high: float = math.inf
    positive: bool = False  # whether 0 itself is ruled out

    def __call__(self, name: str, value: Any) -> Any:
        if not is_prior(value):
            return self.number(name, value)
        prior = as_prior(name, value)
        if isinstance(prior, Learnt):
            return prior
        if isinstance(prior, OneOf):
            return OneOf([self.number(f"each value of {name}", each) for each in prior.values], prior.weights)
        if isinstance(prior, Between):
            low, high = (self._end(f"each end of {name}", end) for end in (prior.low, prior.high))
            if low >= high:
                raise InputError(f"{name} is {prior}; put the lower end first")
            return Between(low, high)
        outside = float(prior.cdf(self.low) + 1 - prior.cdf(self.high))
        if outside > _STRAY_MASS:
            raise InputError(
                f"{name} must be {self.expected}, but {100 * outside:.2g}% of its prior {as_text(prior)} "
                "lies outside that; choose one that stays inside, such as uniform, beta or truncnorm"
            )
        return prior

    def number(self, name: str, value: Any) -> float:
        within = isinstance(value, Real) and self.low <= float(value) <= self.high and math.isfinite(value)
        if not within or (self.positive and not value):
            raise InputError(f"{name} must be {self.expected}, not {value!r:.80}")
        return float(value)

    def _end(self, name: str, value: Any) -> float:
        return 0.0 if value == 0 else self.number(name, value)

    def nearest(self, value: float) -> float:
        """The allowed value nearest to one that an algorithm has chosen."""
        return min(max(float(value), self.low + 1e-6 * self.positive), self.high)

    def parse(self, text: str) -> Any:
        """A number or LOW..HIGH, as typed. It has yet to be checked."""
        low, dots, high = text.partition("..")
        try:
            return Between(self._read(low), self._read(high)) if dots else self._read(text)
        except ValueError:
            raise InputError(f"expected {self.expected}, or LOW..HIGH, not {text!r}") from None

    def _read(self, text: str) -> Any:
        return float(text)

    def option(self, help: str, metavar: str, **settings: Any) -> Option:
        """Declare a keyword of this kind. Repeated, its option means any of the values."""
        usual = Option(help, metavar, check=self, parse=self.parse, gather=one_of)
        return dataclasses.replace(usual, **settings)


NUMBER = Quantity("a number")
PROBABILITY = Quantity("a probability from 0 to 1", 0, 1)
DISTANCE = Quantity("a number of at least 0", 0)

DISTRACTION = 0.4

Probability = Annotated[Any, PROBABILITY.option("A probability.", "P")]
Stay = Annotated[Any, PROBABILITY.option("The chance of resting.", "P")]
Distraction = Annotated[
    Any,
    PROBABILITY.option(
        "How often pursue or flee moves at random instead.", "P", default_text=str(DISTRACTION)
    ),
]


@dataclass(frozen=True)
class Parameterised:
    """A frozen dataclass whose fields are a model's parameters. Those with an `Option` are checked."""

    def __post_init__(self) -> None:
        options = declared(type(self))
        for name, default in self._defaults.items():
            value = getattr(self, name)
            check = options[name].check if name in options else None
            if value is None:
                value = None if default is dataclasses.MISSING else default
            elif check or is_prior(value):
                value = (check or NUMBER)(f"`{name}=`", value)
            object.__setattr__(self, name, value)

    @property
    def _defaults(self) -> dict[str, Any]:
        kind: type = type(self)
        return _field_defaults(kind)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value or prior. None stands for a default that no one number describes."""
        return {name: getattr(self, name) for name in self._defaults}

    @property
    def priors(self) -> dict[str, Any]:
        return {name: value for name, value in self.parameters.items() if is_prior(value)}

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed."""
        if not changes:
            return self
        require_known(changes, self.parameters, "parameter")
        return dataclasses.replace(self, **changes)

    def quantity(self, name: str) -> Quantity:
        """The kind of number that a parameter is."""
        option = declared(type(self)).get(name)
        check: Any = option and option.check
        check = getattr(check, "quantity", check)
        return check if isinstance(check, Quantity) else NUMBER

    def is_set(self, name: str) -> bool:
        """Whether a parameter differs from its default."""
        return not is_same(getattr(self, name), self._defaults[name])

    def named_by(self, keyword: str) -> list[str]:
        """The parameters that a keyword sets: its own or, in a mixture, that of every behaviour."""
        return [name for name in self.parameters if keyword in (name, name.rpartition(".")[2])]

    def with_defaults(self, **defaults: Any) -> Self:
        """A copy in which these keywords fill the parameters that are None."""
        values = self.parameters
        unset = {
            name: default
            for keyword, default in defaults.items()
            for name in self.named_by(keyword)
            if values[name] is None
        }
        return self.replace(**unset)


def is_same(first: Any, second: Any) -> bool:
    """Whether two values of a parameter are the same, where == would compare arrays."""
    return first is second or (isinstance(first, _PLAIN) and isinstance(second, _PLAIN) and first == second)


@cache
def _field_defaults(kind: Any) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(kind)}
