"""The posterior over a model's parameters, on the exact likelihood.

Each continuous prior is first made a standard normal one, by taking a value x to its normal score Φ⁻¹(F(x)).
A parameter's bounds then lie at infinity, and every posterior dies away smoothly.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.special import logsumexp, ndtr, softmax

from inference.parameters.likelihood import log_likelihood, model_and_logs, require_all_possible
from inference.parameters.quadrature import EDGE, Unresolved, integrate
from model.core.grid import MOST_AXES, Grid, continuous, discrete_axes, product
from model.core.priors import as_text, quantile
from model.description import Model, ModelSource
from model.errors import check_count
from model.evidence import Evidence
from model.expansion import MAX_POINTS
from model.keywords import ModelKeywords
from model.observations import Observations
from model.support.arrays import Floats
from model.support.formats import FORMAT_VERSION
from model.support.options import documents

CHAINS = 4
DRAWS = 1000  # in each

_MOST_DRAWN = 1000  # the points that stand for an earlier posterior


class _Integral(NamedTuple):
    """Over the continuous parameters, with the others at one point."""

    log_evidence: float
    error: float  # of that, if it was sampled
    scores: Floats  # (draws, parameters)


@documents(Evidence, ModelKeywords)
def posterior(graph: ModelSource, logs: Any, *, seed: int = 0, **keywords: Any) -> xr.Dataset:
    """Draws of every parameter that has a prior, each as (chain, draw), as ArviZ reads them.

    The attribute `log_evidence` is log P(the logs | the model), by which models can be compared.

    graph: a `Model`, or else a networkx graph or the path of a graph file.
    logs: an `Evidence` or a log, as `track` takes, or a list of independent ones.
    seed: fixes the draws.
    """
    model, seen = model_and_logs(graph, logs, keywords)
    generator = np.random.default_rng(check_count("`seed=`", seed, 0))
    smooth = continuous(model.priors)
    listed = product(discrete_axes(model.priors, _MOST_DRAWN))
    integrals = [_integral(model, seen, listed.select([point]), generator) for point in range(listed.size)]
    log_evidence, errors, scores = zip(*integrals, strict=True)
    if max(log_evidence) == -np.inf:
        require_all_possible(model, seen)
        raise Unresolved("the evidence is possible only in a sliver of the priors; narrow them around it")
    shares = softmax(log_evidence)
    chosen = generator.choice(listed.size, CHAINS * DRAWS, p=shares)
    drawn = np.array([scores[point][draw] for draw, point in enumerate(chosen)])
    check_within_priors(smooth, drawn)
    values = listed.select(chosen).values | at_scores(smooth, drawn)
    sampled = len(smooth) > MOST_AXES
    attributes = {"kind": "posterior", "format_version": FORMAT_VERSION, **model.attributes}
    attributes["method"] = "sampler" if sampled else "quadrature"
    attributes["log_evidence"] = float(logsumexp(log_evidence))
    if sampled:
        attributes["log_evidence_error"] = float(np.linalg.norm(shares * errors))
    variables = {
        name: (("chain", "draw"), values[name].reshape(CHAINS, DRAWS), {"prior": as_text(prior)})
        for name, prior in model.priors.items()
    }
    return xr.Dataset(variables, {"chain": np.arange(CHAINS), "draw": np.arange(DRAWS)}, attributes)


def _integral(
    model: Model, logs: list[Observations], point: Grid, generator: np.random.Generator
) -> _Integral:
    parameters = len(continuous(model.priors))
    likelihood = ScoreLikelihood(model, logs, point)
    count = CHAINS * DRAWS
    if parameters > MOST_AXES:
        from inference.parameters.sampler import sample

        found = sample(likelihood, parameters, count, generator)
        return _Integral(found.log_evidence, found.error, found.draws)
    if not parameters:
        return _Integral(likelihood(np.empty((1, 0))).item(), 0.0, np.empty((count, 0)))
    lattice = integrate(likelihood, parameters)
    if lattice is None:
        return _Integral(-np.inf, 0.0, np.empty((0, parameters)))
    return _Integral(lattice.log_evidence, 0.0, lattice.draws(count, generator))


@dataclass(frozen=True)
class ScoreLikelihood:
    """The log-likelihood of the continuous parameters' normal scores, summed over a grid of the others."""

    model: Model
    logs: list[Observations]
    others: Grid

    def __call__(self, scores: Floats) -> Floats:
        values = at_scores(continuous(self.model.priors), scores)
        grid = product([Grid(values, np.ones(len(scores))), self.others])
        with np.errstate(divide="ignore"):
            terms = point_likelihoods(self.model, self.logs, grid) + np.log(grid.weights)
        return np.asarray(logsumexp(terms.reshape(len(scores), -1), axis=1))


def point_likelihoods(model: Model, logs: list[Observations], grid: Grid) -> Floats:
    """The log-likelihood at each point. A batch at a time is built, so that large models fit in memory."""
    batches = np.array_split(
        np.arange(grid.size), 1 + grid.size * model.expansion.median.chain.states // MAX_POINTS
    )
    expansions = (model.expansion.on_grid(grid.select(batch)) for batch in batches if len(batch))
    return np.array(
        [log_likelihood(model.at_point(point), logs) for each in expansions for point in each.points]
    )


def at_scores(priors: Mapping[str, Any], scores: Floats) -> dict[str, Floats]:
    """The values that have these (points, parameters) normal scores."""
    return {name: quantile(priors[name], ndtr(column)) for name, column in zip(priors, scores.T, strict=True)}


def check_within_priors(priors: Mapping[str, Any], scores: Floats) -> None:
    """Refuse a posterior, given by draws, that presses against the end of what can be computed."""
    for name, column in zip(priors, scores.T, strict=True):
        if np.quantile(np.abs(column), 0.99) > EDGE:
            raise Unresolved(
                f"the evidence puts {name} where its prior {as_text(priors[name])} "
                "gives it no chance; widen that"
            )
