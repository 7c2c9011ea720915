"""Choosing the points that stand for a model's continuous priors, once there is evidence.

One grid must serve every round: the first, when the posterior is as wide as the prior, and the last, when it
is narrow. So along each axis the points crowd around the last posterior, and thin out in proportion to their
distance from it. That is the trapezoidal rule after a sinh transformation (Johnston and Elliott, 2005).
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri, softmax

from inference.hidden import marginal
from inference.intervals import is_unresolved
from inference.parameters.likelihood import Likelihood, ScoreLikelihood, at_scores, check_within_priors
from inference.parameters.quadrature import Lattice, integrate
from inference.recursions.forward import exact_forward
from inference.recursions.semirings import SUM
from inference.unrolling.unrolled import Unrolled
from model.core.grid import MOST_AXES, Grid, continuous, discrete_axes, product
from model.core.learnt import LIMIT, earlier_log_likelihood, normal_log_density
from model.description import Model
from model.errors import InputError
from model.io.checkpoints import WHOLE_LOG
from model.observations import Observations
from model.support.arrays import Floats

_WORK = 20_000_000  # points × states × rounds that are affordable; within that, the grid is made finer
_DEPTH = 4.0  # of the lattice that finds the posterior, which needs only its place and its width
_FINEST = 3.0
_SPAN = 4.6  # normal scores that the grid covers, either way: all but 4e-6 of a prior
_BASE_SPACING = 2.0
_THINNING = 0.45  # far from a focus, the spacing as a share of the distance
_SCATTERED = 4096
_FEWEST_SCATTERED = 30  # effective points, with which one can go on


class Focus(NamedTuple):
    """Where a posterior lies along one axis, in normal scores."""

    centre: float
    deviation: float
    spacing: float  # that resolves it


def grids(model: Model, logs: list[Observations]) -> Iterator[Model]:
    """The model on a grid that suits these logs, and then on finer ones, as far as there is room."""
    priors = continuous(model.priors)
    if model.checkpoint and model.checkpoint.grid:
        yield model
        raise InputError(
            f"this evidence says more of {', '.join(priors)} than the start's {model.expansion.grid.size:,} "
            f"points can hold; {WHOLE_LOG}"
        )
    if not priors or _is_vague(model, logs):
        yield model
        return
    others = product(discrete_axes(model.priors))
    likelihood = ScoreLikelihood(Likelihood(model, _in_turn(model, logs)), others)

    def with_learnt(axes: list[Grid]) -> Grid:
        grid = product([others, *axes])
        return grid.times(earlier_log_likelihood(model.priors, grid.values))

    if len(priors) > MOST_AXES:
        yield model.on_grid(with_learnt([_scattered(priors, likelihood)]))
        return
    lattice = integrate(likelihood, len(priors), _DEPTH)
    if lattice is None:  # the model's own grid will do, or will show which evidence is impossible
        yield model
        return
    check_within_priors(priors, lattice.draws(200, np.random.default_rng(0)))
    foci = [_foci(lattice, axis) for axis in range(len(priors))]

    def grid(fineness: float) -> Grid:
        axes = []
        for (name, prior), each in zip(priors.items(), foci, strict=True):
            scores, weights = _rule(each, fineness)
            axes.append(Grid(at_scores({name: prior}, scores[:, None]), weights))
        return with_learnt(axes)

    affordable = _WORK / (model.expansion.median.chain.states * max(_rounds(logs), 200))
    fineness = np.clip((affordable / grid(1).size) ** (1 / len(priors)), 1, _FINEST)
    yield model.on_grid(grid(fineness))
    while (finer := grid(fineness := 2 * fineness)).size <= model.expansion.most_points:
        yield model.on_grid(finer)
    warnings.warn("in some earlier rounds the parameters' posterior was too narrow to resolve", stacklevel=4)


def resolves(model: Model, components: Floats) -> bool:
    """Whether, by each round's probabilities of the `components`, no one value dominates a parameter."""
    points = components.reshape(len(components), model.expansion.grid.size, -1).sum(axis=2)
    priors = continuous(model.priors)
    if len(priors) > MOST_AXES and model.checkpoint:
        return bool((points**2).sum(axis=1).max() < 1 / _FEWEST_SCATTERED)
    values = model.expansion.grid.values
    return not any(is_unresolved(marginal(values[name], points)[1]).any() for name in priors)


def with_chances(likelihood: Likelihood) -> Likelihood:
    """A doubtful sighting is weighed against the whole model's chance of it, not against each point's."""
    model, logs = likelihood.model, list(likelihood.logs)
    if not any(map(_is_doubtful, logs)):
        return likelihood
    return Likelihood(model, _in_turn(next(grids(model, logs)), logs))


def _in_turn(model: Model, logs: list[Observations]) -> list[Observations]:
    """With those chances, by the model's own grid, once it has learnt from the logs before each."""
    if not any(map(_is_doubtful, logs)):
        return logs
    settled = []
    for seen in logs:
        hmm = Unrolled(model, seen)
        semiring, (last, log_evidence, _) = exact_forward(hmm, None)
        if log_evidence.min() == -np.inf:
            return logs
        settled.append(seen._replace(chances=hmm.updates.chances) if _is_doubtful(seen) else seen)
        if model.priors and len(settled) < len(logs):
            grid = model.expansion.grid
            components = hmm.chain.on_components(last if semiring == SUM else np.exp(last))
            model = model.on_grid(grid._replace(weights=components.reshape(grid.size, -1).sum(axis=1)))
    return settled


def _is_doubtful(seen: Observations) -> bool:
    return bool((seen.log.surveys.credibility < 1).any())


def _rounds(logs: list[Observations]) -> int:
    return sum(len(seen.log) for seen in logs)


def _is_vague(model: Model, logs: list[Observations]) -> bool:
    """Whether the evidence says so little that the few points of a large model need not be moved."""
    if not any(seen.is_informative for seen in logs):
        return True
    if model.expansion.median.chain.states * _rounds(logs) * 100 < _WORK:
        return False
    before = model.expansion.grid.weights
    likelihoods = Likelihood(model, _in_turn(model, logs))(model.expansion.grid)
    if not np.isfinite(likelihoods).all():
        return False
    after = softmax(likelihoods + np.log(before))
    return bool(after @ after < 1.5 * (before @ before))


def _foci(lattice: Lattice, axis: int) -> list[Focus]:
    """One for each stretch of the axis that holds some of the posterior."""
    first = lattice.position[:, axis].min()
    shares = np.bincount(lattice.position[:, axis] - first, lattice.shares)
    held = np.flatnonzero(shares > 1e-6)
    spacing = lattice.spacing[axis]
    foci = []
    for stretch in np.split(held, np.flatnonzero(np.diff(held) > 1) + 1):
        scores = (stretch + first) * spacing
        centre = np.average(scores, weights=shares[stretch])
        variance = np.average((scores - centre) ** 2, weights=shares[stretch])
        foci.append(Focus(centre, max(np.sqrt(variance), spacing), spacing))
    return foci


def _rule(foci: list[Focus], fineness: float) -> tuple[Floats, Floats]:
    """Normal scores, and weights that sum to 1. They are even in `rank`, whose slope is `density`."""
    centre, deviation, spacing = np.transpose(foci)[..., None]
    width = deviation / _THINNING
    crowding = width / spacing

    def rank(scores: Floats) -> Floats:
        return fineness * (
            scores / _BASE_SPACING + (crowding * np.arcsinh((scores - centre) / width)).sum(axis=0)
        )

    def density(scores: Floats) -> Floats:
        return fineness * (1 / _BASE_SPACING + (crowding / np.hypot(scores - centre, width)).sum(axis=0))

    span = _SPAN + (fineness - 1)
    low = max(min(-span, (centre - 6 * deviation).min()), -LIMIT)
    high = min(max(span, (centre + 6 * deviation).max()), LIMIT)
    ranks = np.arange(*np.ceil(rank(np.array([low, high]))))
    below = np.full(len(ranks), low)
    above = np.full(len(ranks), high)
    for _ in range(50):  # bisection
        scores = (below + above) / 2
        short = rank(scores) < ranks
        below = np.where(short, scores, below)
        above = np.where(short, above, scores)
    weights = np.exp(normal_log_density(scores[:, None])) / density(scores)
    return scores, weights / weights.sum()


def _scattered(priors: Mapping[str, Any], likelihood: ScoreLikelihood) -> Grid:
    """An importance sample: half from near the last posterior, and the rest ever wider, out to the prior."""
    from scipy.stats import multivariate_normal
    from scipy.stats.qmc import Sobol

    from inference.parameters.sampler import adapt

    generator = np.random.default_rng(0)
    draws = adapt(likelihood, len(priors), generator).draw(_SCATTERED, generator)
    centre = draws.mean(axis=0)
    precision = np.linalg.inv(np.cov(draws.T))
    identity = np.eye(len(priors))
    normals = ndtri(Sobol(len(priors), seed=0).random(_SCATTERED))
    scores = []
    proposals = []
    # The posterior after a share of the evidence, were it all normal.
    for share, batch in zip((1, 1, 1, 1 / 2, 1 / 4, 1 / 16, 1 / 64, 0), np.split(normals, 8), strict=True):
        covariance = np.linalg.inv(share * precision + (1 - share) * identity)
        mean = covariance @ (share * precision @ centre)
        scores.append(mean + batch @ np.linalg.cholesky(covariance).T)
        proposals.append(multivariate_normal(mean, covariance))
    points = np.vstack(scores).clip(-LIMIT, LIMIT)
    log_weights = normal_log_density(points) - logsumexp([each.logpdf(points) for each in proposals], axis=0)
    return Grid(at_scores(priors, points), softmax(log_weights))
