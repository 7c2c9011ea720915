"""The forward filter over a whole log: α(t) = P(node in round t | the evidence up to round t)."""

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence, ImpossibleEvidence, absorb
from inference.forward import predict, update_at
from model.arrays import Floats
from model.compiled import kernel
from model.motion import Transition
from model.sensors import ENTRY


def forward(chain: Chain, *, history: bool) -> tuple[Floats, Floats]:
    """The beliefs (steps, nodes), or only the last (1, nodes), and log Z of each step."""
    beliefs = chain.new_history() if history else np.empty((2, chain.nodes))
    log_evidence = np.empty(chain.steps)
    beliefs[0] = chain.prior
    log_evidence[0] = absorb(chain.evidence, 0, beliefs[0])
    if log_evidence[0] == -np.inf:
        raise _explain(chain, 0, chain.prior.copy())
    for bank in chain.banks():
        if failed := _forward(bank, chain.evidence, beliefs, log_evidence):
            raise _explain(chain, failed, beliefs[(failed - 1) % len(beliefs)])
    return beliefs if history else beliefs[[(chain.steps - 1) % 2]], log_evidence


@kernel
def _forward(bank: Bank, evidence: Evidence, beliefs: Floats, log_evidence: Floats) -> int:
    """Return the first impossible step, or 0. With only two rows of `beliefs`, steps take turns at them."""
    for index in range(len(bank.which)):
        step = bank.first + index
        before, belief = beliefs[(step - 1) % len(beliefs)], beliefs[step % len(beliefs)]
        # The entry belongs to this step, so the stored belief of the last one gets its value back.
        entered = evidence.empty[step]
        held = before[entered]
        if entered >= 0:
            before[entered] = 0.0
        predict(Transition(bank.start[bank.which[index]], bank.other, bank.probability), before, belief)
        before[entered] = held
        log_evidence[step] = absorb(evidence, step, belief)
        if log_evidence[step] == -np.inf:
            return step
    return 0


def _explain(chain: Chain, step: int, belief: Floats) -> ImpossibleEvidence:
    """Go through an impossible step one piece at a time, to name the piece that cannot be."""
    log, evidence, labels = chain.log, chain.evidence, chain.model.graph.labels

    def impossible(row: int, reason: str) -> ImpossibleEvidence:
        return ImpossibleEvidence(
            log.places.error(row, f"impossible evidence in round {log.first_round + step}: {reason}")
        )

    # A round with no row of its own follows from the last row before it.
    row = int(np.searchsorted(log.row_step, step))
    row -= int(log.row_step[row] != step)
    empty = evidence.empty[step]
    if step:
        if empty >= 0 and not update_at(belief, empty, *ENTRY):
            return impossible(
                row, f"the observer entered node {labels[empty]}, where the target was certain to be"
            )
        before, belief = belief, np.empty_like(belief)
        predict(chain.transition(step), before, belief)
    if empty >= 0 and not update_at(belief, empty, *ENTRY):
        verb = "was certain to move to" if step else "starts on"
        return impossible(row, f"the target {verb} the observer's node, {labels[empty]}")
    for reading in range(evidence.first[step], evidence.first[step + 1]):
        node = evidence.node[reading]
        if not update_at(belief, node, evidence.there[reading], evidence.elsewhere[reading]):
            if reading == len(log.found):
                return impossible(
                    len(log.row_step) - 1, f"the target cannot have been caught on node {labels[node]}"
                )
            return impossible(log.survey_row[reading], survey_problem(labels[node], log.found[reading]))
    return impossible(row, "its likelihood is 0 wherever the target could be")


def survey_problem(label: object, found: bool) -> str:
    return f"given all before it, a survey of node {label} {'cannot' if found else 'must'} find the target"
