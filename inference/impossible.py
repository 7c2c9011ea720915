"""Saying which piece of evidence cannot be, and why."""

import numpy as np

from inference.chains import Chain
from inference.forward import predict
from model.arrays import Flags
from model.errors import InputError

NO_FIT = "its likelihood is 0 wherever the target could be"


class ImpossibleEvidence(InputError):
    """Evidence that has probability 0, given the model and the evidence before it."""


def survey_problem(label: object, found: bool) -> str:
    return f"given all before it, a survey of node {label} {'cannot' if found else 'must'} find the target"


def entry_problem(label: object) -> str:
    return f"the observer entered node {label}, where the target was certain to be"


def meeting_problem(label: object, *, at_start: bool) -> str:
    return f"the target {'starts on' if at_start else 'was certain to move to'} the observer's node, {label}"


def explain(chain: Chain, step: int, possible: Flags) -> ImpossibleEvidence:
    """The error for an impossible step, from the nodes that were `possible` before it."""
    row, reason = _culprit(chain, step, possible)
    problem = f"impossible evidence in round {chain.log.first_round + step}: {reason}"
    return ImpossibleEvidence(*chain.log.places.error(row, problem).args)


def _culprit(chain: Chain, step: int, possible: Flags) -> tuple[int, str]:
    log, evidence, labels = chain.log, chain.evidence, chain.model.graph.labels
    nodes, empty = np.arange(chain.nodes), evidence.empty[step]
    # A round with no row of its own follows from the last row before it.
    row = int(np.searchsorted(log.row_step, step))
    row -= int(log.row_step[row] != step)
    if step:
        possible = possible & (nodes != empty)
        if not possible.any():
            return row, entry_problem(labels[empty])
        inflow = np.empty(chain.nodes)
        predict(chain.transition(step), possible.astype(float), inflow)
        possible = inflow > 0
    possible = possible & (nodes != empty)
    if not possible.any():
        return row, meeting_problem(labels[empty], at_start=not step)
    for reading in range(evidence.first[step], evidence.first[step + 1]):
        node = evidence.node[reading]
        possible &= np.where(nodes == node, evidence.there[reading], evidence.elsewhere[reading]) > 0
        if possible.any():
            continue
        if reading == len(log.found):
            return len(log.row_step) - 1, f"the target cannot have been caught on node {labels[node]}"
        return log.survey_row[reading], survey_problem(labels[node], log.found[reading])
    return row, NO_FIT
