"""Priors: what a user says of a number that they do not know.

A prior is `OneOf` some values, or a continuous distribution: `Between` two numbers, or one from scipy.stats.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from model.errors import InputError

_TAIL = 1e-12  # of a discrete distribution without end, this much is left out
_MOST_VALUES = 10_000


@dataclass(frozen=True, init=False)
class OneOf:
    """One of these `values`, with chances in proportion to `weights`. By default all are equally likely."""

    values: tuple[Any, ...]
    weights: tuple[float, ...]  # they sum to 1

    def __init__(self, values: Iterable[Any], weights: Iterable[float] | None = None) -> None:
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError("OneOf takes a list of values, and may take a list of their weights")
        values = tuple(value.item() if getattr(value, "ndim", None) == 0 else value for value in values)
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "weights", as_shares("OneOf", weights, len(values)))

    def __str__(self) -> str:
        values = ", ".join(map(as_text, self.values))
        if len(set(self.weights)) == 1:
            return f"OneOf([{values}])"
        return f"OneOf([{values}], weights=[{', '.join(map(as_text, self.weights))}])"


@dataclass(frozen=True)
class Between:
    """Uniform from `low` to `high`. It is what LOW..HIGH means on the command line."""

    low: Any
    high: Any

    def ppf(self, share: Any) -> Any:
        return self.low + (self.high - self.low) * share

    def cdf(self, value: Any) -> Any:
        import numpy as np

        return np.clip((value - self.low) / (self.high - self.low), 0, 1)

    def __str__(self) -> str:
        return f"{as_text(self.low)}..{as_text(self.high)}"


class Learnt:
    """A parameter of an earlier posterior, as `model.core.learnt` makes it."""

    draws: Sequence[float]  # the nth draws of all such parameters belong together

    def __str__(self) -> str:
        return f"{len(self.draws):,} draws from a posterior"


def is_prior(value: Any) -> bool:
    return isinstance(value, OneOf) or hasattr(value, "cdf")


def quantile(prior: Any, share: Any) -> Any:
    """The value below which a continuous prior has this `share` of its mass."""
    return prior.ppf(share) if hasattr(prior, "ppf") else prior.icdf(share)  # scipy has two interfaces


def median(prior: Any) -> float:
    if isinstance(prior, OneOf):
        return float(sorted(prior.values)[(len(prior.values) - 1) // 2])
    return float(quantile(prior, 0.5))


def draw(priors: Mapping[str, Any], generator: Any) -> dict[str, float]:
    """A value from each prior, by a NumPy `generator`."""
    values = {}
    row = None
    for name, prior in priors.items():
        if isinstance(prior, Learnt):
            row = generator.integers(len(prior.draws)) if row is None else row
            values[name] = prior.draws[row]
        elif isinstance(prior, OneOf):
            values[name] = float(generator.choice(prior.values, p=prior.weights))
        else:
            values[name] = float(quantile(prior, generator.random()))
    return values


def as_prior(name: str, prior: Any) -> Any:
    """The prior, checked. A discrete distribution from scipy becomes `OneOf` its values."""
    if isinstance(prior, OneOf | Between | Learnt):
        return prior
    try:
        low = float(quantile(prior, _TAIL))
    except (TypeError, AttributeError):
        low = math.nan
    if math.isnan(low):
        raise InputError(
            f"{name} needs a distribution of one number, with valid parameters, as beta(2, 2) is"
        )
    return _listed(name, prior, low) if _is_discrete(prior) else prior


def _is_discrete(prior: Any) -> bool:
    """scipy's newer classes all have a density, which is infinite on a discrete one's values."""
    return hasattr(prior, "pmf") and (
        not hasattr(prior, "pdf") or prior.pdf(quantile(prior, 0.5)) == math.inf
    )


def _listed(name: str, prior: Any, low: float) -> OneOf:
    """Its values are 1 apart, unless they were given to `rv_discrete`."""
    import numpy as np

    given = getattr(prior, "dist", prior)
    if hasattr(given, "xk"):
        values, chances = given.xk + (prior.support()[0] - given.xk[0]), given.pk
    else:
        values = low + np.arange(_MOST_VALUES)
        chances = prior.pmf(values)
    if chances.sum() < 1 - 1e-8 or len(values) > _MOST_VALUES:
        raise InputError(f"{name} has a prior with over {_MOST_VALUES:,} values; give a continuous one")
    kept = (chances > 0) & (chances[::-1].cumsum()[::-1] > _TAIL)
    return OneOf(values[kept].astype(float), chances[kept])


def priors_text(priors: Mapping[str, Any]) -> str:
    return "; ".join(f"{name}={as_text(priors[name])}" for name in sorted(priors))


def learnt_text(priors: Mapping[str, Any]) -> str:
    """What tells one posterior from another, as their own text does not."""
    learnt = {name: prior.draws for name, prior in sorted(priors.items()) if isinstance(prior, Learnt)}
    return "; ".join(f"{name}={math.fsum(draws) / len(draws):.12g}" for name, draws in learnt.items())


def one_of(values: Sequence[Any]) -> Any:
    """What a repeated option means."""
    return values[0] if len(values) == 1 else OneOf(values)


def as_shares(owner: str, weights: Iterable[float] | None, count: int) -> tuple[float, ...]:
    """`count` weights, scaled to sum to 1."""
    if not count:
        raise InputError(f"{owner} is empty; give it one choice or more")
    if weights is not None and not isinstance(weights, Iterable):
        raise InputError(f"the weights of {owner} are {as_text(weights)}; expected a list of {count} numbers")
    listed = [1.0] * count if weights is None else list(weights)
    if len(listed) != count:
        raise InputError(f"{owner} has {count} choices and {len(listed)} weights; give one weight for each")
    if not all(isinstance(weight, Real) and 0 <= weight < math.inf for weight in listed) or not any(listed):
        shown = ", ".join(map(as_text, listed))
        raise InputError(
            f"the weights of {owner} are {shown}; make each a number of at least 0, and not all 0"
        )
    total = math.fsum(listed)
    return tuple(float(weight / total) for weight in listed)


def as_text(value: Any) -> str:
    """A number or a prior, as a stored file and a message name it."""
    if hasattr(getattr(value, "dist", value), "_histogram"):  # scipy names it by its address
        quartiles = ", ".join(f"{quantile(value, share / 4):.12g}" for share in range(5))
        return f"a histogram with the quartiles {quartiles}"
    if hasattr(value, "dist"):
        arguments = [
            *map(as_text, value.args),
            *(f"{key}={as_text(each)}" for key, each in value.kwds.items()),
        ]
        return f"{value.dist.name}({', '.join(arguments)})"
    if isinstance(value, tuple):
        return ",".join(map(as_text, value))
    return f"{value:.15g}" if type(value) is float else str(value)


def medians(priors: Mapping[str, Any]) -> dict[str, float]:
    return {name: median(prior) for name, prior in priors.items()}
