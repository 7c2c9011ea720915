"""The general libraries that inference is timed against, each called in the fastest way that we know.

Each takes a sparse transition matrix, a start and a ready-made (rounds, nodes) table of likelihoods, and
returns a function for each task: "filter" and "smoother" give beliefs, and "viterbi" gives a path.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from model.support.arrays import Floats

Tasks = dict[str, Callable[[], Any]]


def scipy_loop(matrix: Any, start: Floats, likelihoods: Floats) -> Tasks:
    into = matrix.T.tocsr()

    def filtered() -> Floats:
        beliefs, belief = np.empty_like(likelihoods), start
        for row, likelihood in zip(beliefs, likelihoods, strict=True):
            np.multiply(belief, likelihood, out=row)
            row *= 1 / row.sum()
            belief = into @ row
        return beliefs

    def smoothed() -> Floats:
        beliefs, message = filtered(), np.ones(len(start))
        for step in range(len(beliefs) - 1, 0, -1):
            message = matrix @ (message * likelihoods[step])
            message *= 1 / (message @ beliefs[step - 1])
            beliefs[step - 1] *= message
        return beliefs

    # Rows padded to one width make the maximum a dense reduction, several times faster than `reduceat`.
    degree = np.diff(into.indptr)
    entry = into.indptr[:-1] + np.minimum(np.arange(degree.max())[:, None], degree - 1)
    source, log_move, log_likelihoods = (
        into.indices[entry].astype(np.intp),
        np.log(into.data[entry]),
        np.log(likelihoods),
    )

    def path() -> Any:
        scores = np.empty_like(likelihoods)
        scores[0] = np.log(start) + log_likelihoods[0]
        for step in range(1, len(scores)):
            np.add((scores[step - 1][source] + log_move).max(axis=0), log_likelihoods[step], out=scores[step])
        nodes = [scores[-1].argmax()]
        for score in scores[-2::-1]:
            options = source[:, nodes[-1]]
            nodes.append(options[(score[options] + log_move[:, nodes[-1]]).argmax()])
        return nodes[::-1]

    return {"filter": filtered, "smoother": smoothed, "viterbi": path}


def hmmlearn(matrix: Any, start: Floats, likelihoods: Floats) -> Tasks:
    """Its compiled routines, with none of the checks of its public classes."""
    from hmmlearn import _hmmc

    dense, log_likelihoods = matrix.toarray(), np.log(likelihoods)

    def smoothed() -> Floats:
        _, beliefs, scales = _hmmc.forward_scaling(start, dense, likelihoods)
        beliefs *= _hmmc.backward_scaling(start, dense, likelihoods, scales)
        return beliefs / beliefs.sum(axis=1, keepdims=True)

    return {
        "filter": lambda: _hmmc.forward_scaling(start, dense, likelihoods)[1],
        "smoother": smoothed,
        "viterbi": lambda: _hmmc.viterbi(start, dense, log_likelihoods)[1],
    }


def dynamax(matrix: Any, start: Floats, likelihoods: Floats) -> Tasks:
    """In double precision, compiled beforehand. Its Viterbi takes only a dense matrix."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother
    from jax.experimental.sparse import BCOO

    sparse, dense = BCOO.from_scipy_sparse(matrix), jax.numpy.asarray(matrix.toarray())
    first, logs = jax.numpy.asarray(start), jax.numpy.log(likelihoods)
    smoother = hmm_smoother.__wrapped__  # its own jit does not let the pairwise posteriors be turned off
    filtered = jax.jit(lambda *given: hmm_filter(*given).filtered_probs)
    smoothed = jax.jit(lambda *given: smoother(*given, compute_trans_probs=False).smoothed_probs)
    return {
        "filter": lambda: filtered(first, sparse, logs).block_until_ready(),
        "smoother": lambda: smoothed(first, sparse, logs).block_until_ready(),
        "viterbi": lambda: hmm_posterior_mode(first, dense, logs).block_until_ready(),
    }


PEERS = {"scipy.sparse": scipy_loop, "hmmlearn": hmmlearn, "dynamax": dynamax}


def is_dense(peer: str, task: str) -> bool:
    return peer == "hmmlearn" or (peer, task) == ("dynamax", "viterbi")
