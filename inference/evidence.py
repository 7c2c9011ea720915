"""All the evidence of a log, as kernels take it, and its update for one round."""

from typing import NamedTuple

import numpy as np

from inference.forward import normalise, update, update_at
from model.arrays import Floats, Integers
from model.compiled import kernel


class Evidence(NamedTuple):
    """A reading is evidence about one node. Those of step t are first[t] to first[t + 1]."""

    empty: Integers  # (steps,) a node that the target is on neither before nor after its move, or −1
    first: Integers  # (steps + 1,)
    node: Integers  # (readings,)
    there: Floats  # (readings,) the likelihood if the target is on that node
    elsewhere: Floats  # (readings,) and if it is not
    soft_row: Integers  # (steps,) the step's row of `soft`, or −1
    soft: Floats  # (rows, nodes) the user's own likelihood vectors


@kernel
def absorb(evidence: Evidence, step: int, belief: Floats) -> float:
    """Update `belief` by all the evidence that follows the step's move. Return log Z."""
    if evidence.empty[step] >= 0:
        belief[evidence.empty[step]] = 0.0
    log_total = 0.0
    for reading in range(evidence.first[step], evidence.first[step + 1]):
        node = evidence.node[reading]
        log_total += np.log(update_at(belief, node, evidence.there[reading], evidence.elsewhere[reading]))
    if evidence.soft_row[step] >= 0:
        log_total += np.log(update(belief, evidence.soft[evidence.soft_row[step]]))
    elif evidence.first[step] == evidence.first[step + 1]:
        log_total += np.log(normalise(belief))
    return log_total


@kernel
def absorb_logs(evidence: Evidence, step: int, score: Floats) -> float:
    """Add the same evidence to log-probabilities, except for a term common to all nodes, which it returns."""
    if evidence.empty[step] >= 0:
        score[evidence.empty[step]] = -np.inf
    common = 0.0
    for reading in range(evidence.first[step], evidence.first[step + 1]):
        on_node = score[evidence.node[reading]] + np.log(evidence.there[reading])
        if evidence.elsewhere[reading] > 0:
            elsewhere = np.log(evidence.elsewhere[reading])
            on_node -= elsewhere
            common += elsewhere
        else:
            score[:] = -np.inf
        score[evidence.node[reading]] = on_node
    if evidence.soft_row[step] >= 0:
        for node in range(len(score)):
            score[node] += np.log(evidence.soft[evidence.soft_row[step], node])
    return common
