"""Sampling a posterior over more parameters than a lattice can cover, each with a standard normal prior.

Adaptive importance sampling fits a mixture of Student's t to the posterior, raising the likelihood's power
step by step (Cappé and others, 2008). That mixture then proposes for an independence Metropolis sampler
(Tierney, 1994), whose proposals also give the evidence.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import genpareto, multivariate_t

from inference.parameters.quadrature import LogLikelihood, Unresolved, inside_limits
from model.core.learnt import normal_log_density
from model.support.arrays import Floats

FEWEST_EFFECTIVE = 1000
MOST_TAIL = 0.7  # the Pareto shape of the weights past which no estimate holds (Vehtari and others, 2024)

_FREEDOM = 7
_COMPONENTS = 4
_PER_PARAMETER = 80  # proposals in each stage of the adaptation
_MOST_STAGES = 60
_MOST_THINNING = 8


class Proposal(NamedTuple):
    weights: Floats
    components: Sequence[Any]

    def draw(self, count: int, generator: np.random.Generator) -> Floats:
        counts = generator.multinomial(count, self.weights)
        parts = [
            each.rvs(size, generator) for each, size in zip(self.components, counts, strict=True) if size
        ]
        return generator.permutation(np.vstack(parts))

    def log_terms(self, points: Floats) -> Floats:
        """(components, points)"""
        return np.log(self.weights)[:, None] + [each.logpdf(points) for each in self.components]

    def log_density(self, points: Floats) -> Floats:
        return np.asarray(logsumexp(self.log_terms(points), axis=0))


class Sample(NamedTuple):
    draws: Floats  # (count, parameters) consecutive states of one Markov chain
    log_evidence: float
    error: float  # the standard error of that


def sample(
    log_likelihood: LogLikelihood, parameters: int, count: int, generator: np.random.Generator
) -> Sample:
    """`count` draws. It raises Unresolved rather than return ones that fail the diagnostics."""
    proposal = adapt(log_likelihood, parameters, generator)
    points = np.empty((0, parameters))
    log_weights = np.empty(0)
    for thinning in range(1, _MOST_THINNING + 1):
        new = proposal.draw(count, generator)
        points = np.vstack([points, new])
        target = inside_limits(log_likelihood, new) + normal_log_density(new)
        log_weights = np.append(log_weights, target - proposal.log_density(new))
        draws = points[_metropolis(log_weights, generator)[thinning - 1 :: thinning]]
        effective = _effective_draws(draws)
        tail = _tail_shape(log_weights)
        if effective >= FEWEST_EFFECTIVE and tail <= MOST_TAIL:
            error = np.sqrt(max(1 / _effective_size(log_weights) - 1 / len(points), 0))
            return Sample(draws, float(logsumexp(log_weights) - np.log(len(points))), float(error))
    raise Unresolved(
        f"the sampler's draws are worth only {effective:,.0f} independent ones, and its weights have the "
        f"Pareto shape {tail:.2f}; it needs {FEWEST_EFFECTIVE:,}, and at most {MOST_TAIL}. "
        "Fix some parameters, or narrow their priors"
    )


def adapt(log_likelihood: LogLikelihood, parameters: int, generator: np.random.Generator) -> Proposal:
    """A proposal that is close to the posterior. Each stage reuses the points of all before it."""
    size = _PER_PARAMETER * parameters
    proposals = [Proposal(np.ones(1), [multivariate_t(np.zeros(parameters), df=30)])]
    points = np.empty((0, parameters))
    likelihoods = np.empty(0)
    settled = 0
    while settled < 3 and len(proposals) <= _MOST_STAGES:
        new = proposals[-1].draw(size, generator)
        points = np.vstack([points, new])
        likelihoods = np.append(likelihoods, inside_limits(log_likelihood, new))
        if not np.isfinite(likelihoods).any():
            raise Unresolved("no values that were drawn from the priors make the evidence possible")
        # The points are a sample from the even mixture of all the proposals (Cornuet and others, 2012).
        log_prior = normal_log_density(points) - logsumexp(
            [each.log_density(points) for each in proposals], 0
        )
        power = _greatest_power(log_prior, likelihoods, size / 5)
        proposals.append(_fitted(points, softmax(log_prior + power * likelihoods), generator))
        settled += power == 1
    return proposals[-1]


def _greatest_power(log_prior: Floats, likelihoods: Floats, needed: float) -> float:
    """The likelihood's power, up to 1, that leaves the points an effective size of `needed`."""
    powers = np.geomspace(1, 1e-8, 80)
    ample = (power for power in powers if _effective_size(log_prior + power * likelihoods) >= needed)
    return float(next(ample, powers[-1]))


def _fitted(points: Floats, shares: Floats, generator: np.random.Generator) -> Proposal:
    """By expectation-maximisation. One more component, wider than them all, guards the tails."""
    kept = shares > shares.max() * 1e-6
    points = points[kept]
    shares = shares[kept] / shares[kept].sum()
    spread = np.cov(points.T, aweights=shares, ddof=0) + 1e-12 * np.eye(points.shape[1])
    centres = points[generator.choice(len(points), _COMPONENTS, p=shares)]
    mixture = Proposal(np.ones(_COMPONENTS), [multivariate_t(each, spread, _FREEDOM) for each in centres])
    effective = 1 / (shares @ shares)
    for _ in range(12):
        owned = softmax(mixture.log_terms(points), axis=0) * shares + 1e-300
        totals = owned.sum(axis=1)
        shapes = np.array([np.cov(points.T, aweights=each, ddof=0) for each in owned])
        # A component with few points borrows the shape of the others.
        trust = (totals * effective / (totals * effective + 4 * len(spread)))[:, None, None]
        shapes = trust * shapes + (1 - trust) * np.tensordot(totals, shapes, 1) + 1e-6 * spread
        means = owned @ points / totals[:, None]
        components = [multivariate_t(*each, _FREEDOM) for each in zip(means, shapes, strict=True)]
        mixture = Proposal(totals / totals.sum(), components)
    guard = multivariate_t(shares @ points, 2 * spread, 3)
    return Proposal(np.append(0.92 * mixture.weights, 0.08), [*mixture.components, guard])


def _metropolis(log_weights: Floats, generator: np.random.Generator) -> list[int]:
    """The proposal that the chain holds after each. It starts on one that is drawn by weight."""
    state = int(generator.choice(len(log_weights), p=softmax(log_weights)))
    states = []
    for proposed, threshold in enumerate(np.log(generator.random(len(log_weights)))):
        if log_weights[proposed] - log_weights[state] > threshold:
            state = proposed
        states.append(state)
    return states


def _effective_size(log_weights: Floats) -> float:
    """Kish's (1965) effective size of a weighted sample."""
    return float(1 / (softmax(log_weights) ** 2).sum())


def _effective_draws(draws: Floats) -> float:
    """The least over the parameters, by their autocorrelations up to the first that is not above 0."""
    centred = draws - draws.mean(axis=0)
    spectrum = np.abs(np.fft.rfft(centred, 2 * len(draws), axis=0)) ** 2
    covariance = np.fft.irfft(spectrum, axis=0)[: len(draws)]
    if not covariance[0].all():
        return 1.0
    correlation = covariance / covariance[0]
    time = 2 * (correlation * (correlation > 0).cumprod(axis=0)).sum(axis=0) - 1
    return float(len(draws) / time.max())


def _tail_shape(log_weights: Floats) -> float:
    """That of a generalised Pareto distribution, fitted to the largest weights."""
    largest = np.sort(softmax(log_weights))[-int(3 * np.sqrt(len(log_weights))) :]
    excess = largest[1:] - largest[0]
    return float(genpareto.fit(excess / excess.mean(), floc=0)[0]) if excess.any() else 0.0
