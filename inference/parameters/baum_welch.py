"""Learning a transition matrix by expectation-maximisation (Baum and others, 1970).

Each row becomes the shares of the moves that are expected from it, given the logs, plus a pseudo-count. That
is the posterior's mode under a Dirichlet prior. Such steps are timid, so they are stretched for as long as
that raises the posterior (Salakhutdinov and Roweis, 2003).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from scipy.special import xlogy

from inference.recursions.smoothing import forward_backward
from inference.tensors import matrix_array
from inference.unrolling.notices import check
from inference.unrolling.unrolled import Unrolled
from model.core.chain import Chain
from model.core.matrices import CSR
from model.description import Model
from model.errors import InputError
from model.observations import Observations
from model.support.arrays import Floats, Integers, owners

PSEUDO_COUNT = 1.0

_TOLERANCE = 1e-8  # of the log posterior
_GROWTH = 1.5
_MOST_STRETCH = 50


def baum_welch(
    model: Model, logs: Sequence[Observations], iterations: int, pseudo_count: float
) -> xr.Dataset:
    """From the model's motion, whose possible moves are the legal ones."""
    first = model.chain
    if first.reacts or first.varies or not first.single_step or len(first.components) > 1:
        raise InputError(
            "fitting a transition starts from one matrix for a round, and takes no priors; "
            f"{model.motion} is not such a model"
        )
    moves = first.moves
    source = owners(moves.start)
    imagined = pseudo_count * (moves.probability > 0)

    def log_posterior(moves: CSR, log_likelihood: float) -> float:
        return log_likelihood + float(xlogy(imagined, moves.probability).sum())

    counts, log_likelihood = _expected_moves(model, logs, moves)
    progress = [log_posterior(moves, log_likelihood)]
    stretch = 1.0
    converged = False
    while not converged and len(progress) <= iterations:
        totals = np.bincount(source, counts + imagined)[source]
        shares = np.divide(counts + imagined, totals, moves.probability.copy(), where=totals > 1e-12)
        trial = moves._replace(probability=_stretched(moves.probability, shares, stretch, source))
        trial_counts, trial_likelihood = _expected_moves(model, logs, trial)
        score = log_posterior(trial, trial_likelihood)
        settled = score - progress[-1] <= _TOLERANCE * (1 + abs(score))
        if stretch == 1 or not settled:
            moves, counts, log_likelihood = trial, trial_counts, trial_likelihood
            progress.append(score)
            converged = settled
        stretch = 1.0 if settled else min(stretch * _GROWTH, _MOST_STRETCH)
    variables = {
        "transition": matrix_array(model.graph, moves, first.node),
        "departures": ("source", np.bincount(source, counts, first.states)),
        "log_likelihood": log_likelihood,
        "progress": ("iteration", progress),
    }
    return xr.Dataset(variables, attrs={"converged": int(converged), "pseudo_count": pseudo_count})


def _expected_moves(model: Model, logs: Sequence[Observations], moves: CSR) -> tuple[Floats, float]:
    """How often each entry of the matrix was taken, and the log-likelihood."""
    first = model.chain
    chain = Chain(model.graph, first.name, moves, first.node, first.share)
    trial = model.at_point(replace(model.expansion.median).adopt(chain=chain, emissions=model.emissions))
    counts = np.zeros(len(moves.probability))
    total = 0.0
    for seen in logs:
        log = seen.log
        hmm = Unrolled(trial, seen)
        if hmm.chain is not trial.chain:
            raise InputError(
                f"{log.places.source}: a transition cannot be fitted to clues or sightings with spans"
            )
        smoothed = hmm.new_history(first.states)
        log_evidence, expected = forward_backward(hmm, smoothed, len(counts))
        check(hmm, log_evidence)
        if log.caught and hmm.steps > 1:  # a target that was walked onto made no move
            expected[moves.start[:-1]] -= smoothed[-2] * (first.node == log.arrival_node[-1])
        counts += np.maximum(expected, 0)
        total += log_evidence.sum()
    return counts, total


def _stretched(old: Floats, new: Floats, stretch: float, source: Integers) -> Floats:
    """The step from `old` to `new`, made longer in logarithms, so that no probability turns negative."""
    growth = np.divide(new, old, np.ones_like(old), where=old > 0).clip(0.5, 2)
    weight = new * growth ** (stretch - 1)
    return np.asarray(weight / np.bincount(source, weight)[source])
