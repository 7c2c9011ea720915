"""The posterior over a model's parameters, on the exact likelihood."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.special import logsumexp, softmax

from inference.parameters.likelihood import Likelihood, ScoreLikelihood, at_scores, check_within_priors
from inference.parameters.logs import read_logs
from inference.parameters.quadrature import Unresolved, integrate
from inference.parameters.refining import with_chances
from model.core.grid import MOST_AXES, Grid, continuous, discrete_axes, product
from model.core.learnt import require_near
from model.core.priors import as_text, priors_text
from model.description import ModelSource
from model.errors import check_count
from model.evidence import Evidence
from model.keywords import ModelKeywords
from model.support.arrays import Floats
from model.support.formats import FORMAT_VERSION
from model.support.options import documents

CHAINS = 4
DRAWS = 1000  # in each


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
    likelihood = with_chances(read_logs(graph, logs, keywords))
    model = likelihood.model
    generator = np.random.default_rng(check_count("`seed=`", seed, 0))
    smooth = continuous(model.priors)
    listed = product(discrete_axes(model.priors))
    integrals = [_integral(likelihood, listed.select([point]), generator) for point in range(listed.size)]
    log_evidence, errors, scores = zip(*integrals, strict=True)
    if max(log_evidence) == -np.inf:
        likelihood.require_possible(model)
        raise Unresolved("the evidence is possible only in a sliver of the priors; narrow them around it")
    likelihood.give_notices(model)
    shares = softmax(log_evidence)
    chosen = generator.choice(listed.size, CHAINS * DRAWS, p=shares)
    drawn = np.array([scores[point][draw] for draw, point in enumerate(chosen)])
    check_within_priors(smooth, drawn)
    values = listed.select(chosen).values | at_scores(smooth, drawn)
    require_near(model.priors, values, np.full(len(drawn), 1 / len(drawn)))
    sampled = len(smooth) > MOST_AXES
    attributes = {"kind": "posterior", "format_version": FORMAT_VERSION, **model.attributes}
    attributes["method"] = "sampler" if sampled else "quadrature"
    attributes["log_evidence"] = float(logsumexp(log_evidence))
    if sampled:
        attributes["log_evidence_error"] = float(np.linalg.norm(shares * errors))
    if 1 < listed.size <= CHAINS * DRAWS:  # so that `given` need not count the draws
        attributes["listed_priors"] = priors_text({name: model.priors[name] for name in listed.values})
        attributes["listed_shares"] = shares
    variables = {
        name: (("chain", "draw"), values[name].reshape(CHAINS, DRAWS), {"prior": as_text(prior)})
        for name, prior in model.priors.items()
    }
    return xr.Dataset(variables, {"chain": np.arange(CHAINS), "draw": np.arange(DRAWS)}, attributes)


def _integral(logs: Likelihood, point: Grid, generator: np.random.Generator) -> _Integral:
    parameters = len(continuous(logs.model.priors))
    likelihood = ScoreLikelihood(logs, point)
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
