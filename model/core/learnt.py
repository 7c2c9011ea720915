"""A posterior as the prior for later logs, so that learning in steps is learning at once.

Its draws alone would not do, since later evidence soon favours a handful of them. So they are smoothed. For
each combination of the listed parameters, a mixture of normal densities is fitted to the continuous ones'
normal scores under their first priors. Far from the draws that is a guess, and evidence which leads there is
refused.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri, softmax

from model.core.priors import Between, Learnt, OneOf, quantile
from model.errors import InputError
from model.support.arrays import Floats

LIMIT = 8.0  # the normal score past which a prior's quantile cannot be told from its end

_MOST_COMPONENTS = 6
_FEWEST_DRAWS = 20  # for each continuous parameter, that are given a mixture of their own
_CHANCE = 0.04  # five standard errors of a share of 4,000 draws
_FRINGE = 0.0025  # the share of the draws whose density is lowest
_MOST_ON_FRINGE = 0.3  # of a later posterior

Values = Mapping[str, Floats]  # each parameter's, at each of some points


class _Normal(NamedTuple):
    """A component of a mixture."""

    weight: float
    mean: Floats
    covariance: Floats

    def log_density(self, points: Floats, axes: Any = slice(None)) -> Floats:
        """With its weight, and along some of its `axes`."""
        root = np.linalg.cholesky(self.covariance[axes][:, axes])
        whitened = (points - self.mean[axes]) @ np.linalg.inv(root).T
        return np.asarray(np.log(self.weight / np.diag(root).prod()) + normal_log_density(whitened))


class Posterior:
    """The joint density of some `draws`. Any `shares` are the exact chances of the listed combinations."""

    def __init__(
        self, draws: Values, priors: Mapping[str, Any], shares: Mapping[tuple[float, ...], float]
    ) -> None:
        self.draws = draws
        self.listed = [name for name in draws if _is_listed(priors[name], draws[name])]
        self.bases = {name: _base(priors[name], draws[name]) for name in draws if name not in self.listed}
        scores = self._scores(draws)
        rows = _columns(draws, self.listed)
        distinct, counts = np.unique(rows, axis=0, return_counts=True)
        counted = dict(zip(map(tuple, distinct.tolist()), counts / len(rows), strict=True))
        if any(abs(shares.get(each, -1) - share) > _CHANCE for each, share in counted.items()):
            shares = counted  # there are none, or the draws have been edited since
        pooled = _mixture(scores)
        self.mixtures: dict[tuple[float, ...], list[_Normal]] = {}
        for combination, share in shares.items():
            own = scores[(rows == combination).all(axis=1)]
            has_own = self.listed and len(own) >= _FEWEST_DRAWS * len(self.bases)
            mixture = _mixture(own) if has_own else pooled
            self.mixtures[combination] = [each._replace(weight=each.weight * share) for each in mixture]

    def priors(self) -> dict[str, Learnt]:
        return {name: (_Listed if name in self.listed else _Continuous)(self, name) for name in self.draws}

    def log_density(self, values: Values) -> Floats:
        """Of some of its parameters: the listed ones' values, and the others' scores."""
        scores = self._scores(values)
        axes = np.flatnonzero([name in values for name in self.bases])
        listed = np.flatnonzero([name in values for name in self.listed])
        rows = _columns(values, [self.listed[index] for index in listed])
        total = np.full(len(scores), -np.inf)
        for combination, mixture in self.mixtures.items():
            its = (rows == np.array(combination)[listed]).all(axis=1)
            for each in mixture if its.any() else ():
                total[its] = np.logaddexp(total[its], each.log_density(scores[its], axes))
        return total

    def is_far(self, values: Values) -> Any:
        """Whether the continuous parameters lie where there were hardly any draws."""
        values = {name: column for name, column in values.items() if name in self.bases}
        if not values:
            return False
        drawn = self.log_density({name: self.draws[name] for name in values})
        return self.log_density(values) < np.quantile(drawn, _FRINGE)

    def _scores(self, values: Values) -> Floats:
        scores = {
            name: normal_scores(base, values[name]) for name, base in self.bases.items() if name in values
        }
        return _columns({**values, **scores}, list(scores))


class _Listed(Learnt, OneOf):
    posterior: Posterior

    def __init__(self, posterior: Posterior, name: str) -> None:
        values = np.unique([each[posterior.listed.index(name)] for each in posterior.mixtures])
        OneOf.__init__(self, values, np.exp(posterior.log_density({name: values})))
        vars(self).update(posterior=posterior, name=name, draws=posterior.draws[name].tolist())

    __hash__ = object.__hash__
    __eq__ = object.__eq__


class _Continuous(Learnt):
    def __init__(self, posterior: Posterior, name: str) -> None:
        self.posterior = posterior
        self.name = name
        self.draws = posterior.draws[name].tolist()
        self.base = posterior.bases[name]

    def cdf(self, value: Any) -> Any:
        return ndtr(np.interp(normal_scores(self.base, value), *self._table))

    def ppf(self, share: Any) -> Any:
        return quantile(self.base, ndtr(np.interp(ndtri(share), *self._table[::-1])))

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """Scores under the first prior, and under this one."""
        axis = list(self.posterior.bases).index(self.name)
        normals = [each for mixture in self.posterior.mixtures.values() for each in mixture]
        weight, mean, variance = np.transpose([(w, m[axis], c[axis, axis]) for w, m, c in normals])
        reach = LIMIT * np.sqrt(variance)
        scores = np.linspace(max((mean - reach).min(), -LIMIT), min((mean + reach).max(), LIMIT), 4000)
        below = ndtr((scores[:, None] - mean) / np.sqrt(variance)) @ weight
        return scores, ndtri(below.clip(0, 1)).clip(-LIMIT, LIMIT)


def first_priors(priors: Mapping[str, Any]) -> dict[str, Any]:
    """The priors, with each continuous one as it was before anything was learnt."""
    return {name: _first(prior) for name, prior in priors.items()}


def _first(prior: Any) -> Any:
    return prior.base if isinstance(prior, _Continuous) else prior


def log_dependence(priors: Mapping[str, Any], values: Values) -> Any:
    """The log of the joint prior over the product of the `priors`, which is their copula."""
    total: Any = 0.0
    for posterior, own in _by_posterior(priors, values):
        alone = sum(posterior.log_density({name: column}) for name, column in own.items())
        total += posterior.log_density(own) - alone
    return total


def earlier_log_likelihood(priors: Mapping[str, Any], values: Values) -> Any:
    """The log of the joint prior over the product of the `first_priors`."""
    total = log_dependence(priors, values)
    for name, prior in priors.items():
        if isinstance(prior, _Continuous):
            first = normal_log_density(normal_scores(prior.base, values[name])[:, None])
            total += prior.posterior.log_density({name: values[name]}) - first
    return total


def require_near(priors: Mapping[str, Any], values: Values, chances: Floats) -> None:
    """Refuse a later posterior, which gives some points these `chances`, if it lies beyond the draws."""
    for posterior, own in _by_posterior(priors, values):
        if (chances * posterior.is_far(own)).sum(axis=-1).max() > _MOST_ON_FRINGE:
            raise InputError(
                f"this evidence puts {', '.join(own)} far from the posterior that the model was given, "
                "whose draws say too little there; use the first priors on all the logs at once, "
                "as posterior(model, [first, second])"
            )


def normal_scores(prior: Any, values: Any) -> Any:
    """Φ⁻¹(F(x)), which is standard normal under a continuous prior."""
    return ndtri(prior.cdf(values)).clip(-LIMIT, LIMIT)


def normal_log_density(points: Floats) -> Floats:
    return np.asarray(-(points**2 + np.log(2 * np.pi)).sum(axis=-1) / 2)


def _by_posterior(priors: Mapping[str, Any], values: Values) -> Iterator[tuple[Posterior, Values]]:
    learnt = {
        name: prior.posterior for name, prior in priors.items() if isinstance(prior, _Listed | _Continuous)
    }
    for posterior in dict.fromkeys(learnt.values()):
        yield posterior, {name: values[name] for name in learnt if learnt[name] is posterior}


def _columns(values: Values, names: Sequence[str]) -> Floats:
    """(points, names)"""
    points = len(next(iter(values.values())))
    return np.reshape([values[name] for name in names], (len(names), points)).T


def _is_listed(prior: Any, draws: Floats) -> bool:
    if isinstance(prior, OneOf) and np.isin(draws, prior.values).all():
        return True
    return len(np.unique(draws)) < max(len(draws) / 100, 2)


def _base(prior: Any, draws: Floats) -> Any:
    """The first prior, if the model has one that holds the draws; or else their range."""
    prior = _first(prior)
    if hasattr(prior, "cdf") and np.abs(normal_scores(prior, draws)).max() < LIMIT:
        return prior
    margin = np.ptp(draws) / len(draws)
    return Between(draws.min() - margin, draws.max() + margin)


def _mixture(points: Floats) -> list[_Normal]:
    """Add components for as long as that lowers Schwarz's (1978) criterion."""
    count, axes = points.shape
    if not axes:
        return [_Normal(1.0, np.empty(0), np.empty((0, 0)))]
    penalty = (axes + 1) * (axes + 2) / 4 * np.log(count)
    mixture, fit = _expectation_maximisation(points, np.ones((1, count)))
    while len(mixture) < _MOST_COMPONENTS:
        larger, its_fit = _expectation_maximisation(points, _split(mixture, points))
        if its_fit < fit + penalty:
            break
        mixture, fit = larger, its_fit
    return mixture


def _split(mixture: list[_Normal], points: Floats) -> Floats:
    """(components + 1, points) who owns each, once the widest component is cut across its long axis."""
    owned = softmax([each.log_density(points) for each in mixture], axis=0)
    widest = int(np.argmax([each.weight * np.trace(each.covariance) for each in mixture]))
    long_axis = np.linalg.eigh(mixture[widest].covariance)[1][:, -1]
    half = owned[widest] * ((points - mixture[widest].mean) @ long_axis > 0)
    owned[widest] -= half
    return np.vstack([owned, half])


def _expectation_maximisation(points: Floats, owned: Floats) -> tuple[list[_Normal], float]:
    """From who owns each point, a mixture and its log-likelihood (Dempster, Laird and Rubin, 1977)."""
    ridge = 1e-6 * np.diag(points.var(axis=0))
    fit = -np.inf
    for _ in range(200):
        mixture = []
        for shares in owned + 1e-300:
            mean = shares @ points / shares.sum()
            covariance = (shares * (points - mean).T) @ (points - mean) / shares.sum()
            mixture.append(_Normal(shares.mean(), mean, covariance + ridge))
        terms = np.array([each.log_density(points) for each in mixture])
        totals = logsumexp(terms, axis=0)
        owned = np.exp(terms - totals)
        fit, before = totals.sum(), fit
        if fit - before < 0.02:
            break
    return mixture, float(fit)
