"""The exact likelihood of several independent logs, as a function of a model's parameters.

A continuous prior is first made a standard normal one, by taking a value x to its normal score Φ⁻¹(F(x)).
A parameter's bounds then lie at infinity, and every posterior dies away smoothly.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr

from inference.parameters.histories import Histories, is_history
from inference.parameters.quadrature import EDGE, Unresolved
from inference.recursions.forward import exact_forward
from inference.unrolling.notices import check
from inference.unrolling.unrolled import Unrolled
from model.core.grid import Grid, continuous, product
from model.core.learnt import earlier_log_likelihood, first_priors
from model.core.priors import as_text, quantile
from model.description import Model
from model.expansion import MAX_POINTS
from model.observations import Observations
from model.support.arrays import Floats

_FEWEST_HISTORIES = 5


class Likelihood:
    """That of some `logs`, at any values of a `model`'s parameters."""

    def __init__(self, model: Model, logs: Sequence[Observations]) -> None:
        self.model = model
        self.logs = logs
        groups: dict[bool | None, list[Observations]] = {}
        for seen in logs:
            groups.setdefault(seen.log.has_observer if is_history(model, seen) else None, []).append(seen)
        self._others = groups.pop(None, [])
        self._histories = []
        for group in groups.values():
            if len(group) < _FEWEST_HISTORIES:
                self._others += group
            else:
                self._histories.append(Histories(model, group))

    def __call__(self, grid: Grid) -> Floats:
        """Its log at each point: −∞ if any log is impossible. Batches of points bound the memory."""
        size = max(1, MAX_POINTS // self.model.expansion.median.chain.states)
        size = min([size, *(each.most_points for each in self._histories)])
        batches = (grid.select(slice(first, first + size)) for first in range(0, grid.size, size))
        return np.concatenate([self._of_batch(batch) for batch in batches])

    def _of_batch(self, grid: Grid) -> Floats:
        model = self.model.on_grid(grid._replace(weights=np.full(grid.size, 1 / grid.size)))
        total = np.zeros(grid.size)
        for seen in self._others:
            for index, point in enumerate(model.expansion.points):
                total[index] += exact_forward(Unrolled(model.at_point(point), seen), None)[
                    1
                ].log_evidence.sum()
        return sum((each.log_likelihoods(model) for each in self._histories), total)

    def averaged(self, values: Mapping[str, Floats], others: Grid, log_factor: Any = None) -> Floats:
        """At these `values` of some parameters, averaged over a grid of the `others`."""
        points = len(next(iter(values.values()))) if values else 1
        grid = product([Grid(dict(values), np.ones(points)), others])
        with np.errstate(divide="ignore"):
            terms = self(grid) + np.log(grid.weights) + (log_factor(grid.values) if log_factor else 0)
        return np.asarray(logsumexp(terms.reshape(points, -1), axis=1))

    def under(self, model: Model) -> Likelihood:
        """The same logs, under a model that differs only in its parameters."""
        other = copy(self)
        other.model = model
        return other

    def require_possible(self, model: Model) -> None:
        """Raise the error that says which evidence cannot be, if there is any."""
        _check(model, self.logs)

    def give_notices(self, model: Model) -> None:
        """Of the sightings that do not fit."""
        _check(model, [seen for seen in self._others if len(seen.log.index.sightings)])


def _check(model: Model, logs: Sequence[Observations]) -> None:
    for seen in logs:
        hmm = Unrolled(model, seen)
        check(hmm, exact_forward(hmm, None)[1].log_evidence)


@dataclass(frozen=True)
class ScoreLikelihood:
    """The log-likelihood of the continuous parameters' normal scores, averaged over a grid of the others.

    The scores are under the first priors, so what was learnt since counts as further evidence.
    """

    likelihood: Likelihood
    others: Grid

    def __call__(self, scores: Floats) -> Floats:
        priors = self.likelihood.model.priors
        values = at_scores(continuous(priors), scores)
        return self.likelihood.averaged(values, self.others, lambda at: earlier_log_likelihood(priors, at))


def at_scores(priors: Mapping[str, Any], scores: Floats) -> dict[str, Floats]:
    """The values that have these (points, parameters) normal scores under the first priors."""
    first = first_priors(priors)
    return {name: quantile(first[name], ndtr(column)) for name, column in zip(first, scores.T, strict=True)}


def check_within_priors(priors: Mapping[str, Any], scores: Floats) -> None:
    """Refuse a posterior, given by draws, that presses against the end of what can be computed."""
    for (name, prior), column in zip(first_priors(priors).items(), scores.T, strict=True):
        if np.quantile(np.abs(column), 0.99) > EDGE:
            raise Unresolved(
                f"the evidence puts {name} where its prior {as_text(prior)} gives it no chance; widen that"
            )
