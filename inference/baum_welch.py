"""Learning a transition matrix by expectation-maximisation (Baum and others, 1970).

Each row becomes the shares of the moves that are expected from it, given the logs. Such steps are timid, so
they are stretched for as long as that raises the likelihood (Salakhutdinov and Roweis, 2003).
"""

from copy import copy

import numpy as np
import xarray as xr

from inference.smoothing import forward_backward
from inference.tensors import matrix_array
from inference.unrolling import Unrolled
from model.arrays import Floats, Integers, owners
from model.description import Model
from model.errors import InputError
from model.io.logs import Log
from model.motion.chain import Chain
from model.motion.sparse import CSR

_TOLERANCE = 1e-8  # of the log-likelihood
_GROWTH, _MOST_STRETCH = 1.5, 50


def baum_welch(model: Model, logs: list[Log], iterations: int) -> xr.Dataset:
    """From the model's motion, so a move of probability 0 stays so. A row never left stays as it is."""
    first = model.motion
    if first.reacts or not first.single_step:
        raise InputError(
            f"fitting a transition starts from one matrix for a round, which {first.name} is not"
        )
    moves, source = first.moves, owners(first.moves.start)
    counts, total = _expected_moves(model, logs, moves)
    progress, stretch, converged = [total], 1.0, False
    while not converged and len(progress) <= iterations:
        departures = np.bincount(source, counts, first.states)
        old, left = moves.probability, departures[source] > 1e-12
        shares = np.divide(counts, departures[source], old.copy(), where=left)
        trial = moves._replace(probability=_stretched(old, shares, stretch, source))
        expected, total = _expected_moves(model, logs, trial)
        settled = total - progress[-1] <= _TOLERANCE * (1 + abs(total))
        if stretch == 1 or not settled:
            moves, counts, converged = trial, expected, settled
            progress.append(total)
        stretch = 1.0 if settled else min(stretch * _GROWTH, _MOST_STRETCH)
    variables = {
        "transition": matrix_array(model.graph, moves, first.node),
        "departures": ("source", departures),
        "log_likelihood": progress[-1],
        "progress": ("iteration", progress),
    }
    return xr.Dataset(variables, attrs={"converged": int(converged)})


def _expected_moves(model: Model, logs: list[Log], moves: CSR) -> tuple[Floats, float]:
    """How often each entry of the matrix was taken, and the log-likelihood."""
    first, model = model.motion, copy(model)
    model.motion = Chain(model.graph, first.name, moves, first.node, first.share)
    counts, total = np.zeros(len(moves.probability)), 0.0
    for log in logs:
        hmm = Unrolled(model, log)
        smoothed = hmm.new_history(first.states)
        log_evidence, expected = forward_backward(hmm, smoothed, len(counts))
        hmm.check(log_evidence)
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
