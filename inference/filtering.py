"""The forward filter over a whole log: α(t) = P(node in round t | the evidence up to round t)."""

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence, absorb
from inference.forward import predict
from model.arrays import Floats
from model.compiled import kernel
from model.motion import CSC


def forward(chain: Chain, *, history: bool) -> tuple[Floats, Floats]:
    """The beliefs (steps, nodes), or only the last (1, nodes), and log Z of each step.

    It stops at a step whose Z is 0.
    """
    beliefs = chain.new_history() if history else np.empty((2, chain.nodes))
    log_evidence = np.full(chain.steps, -np.inf)
    beliefs[0] = chain.prior
    log_evidence[0] = absorb(chain.evidence, 0, beliefs[0])
    for bank in chain.banks():
        if not _forward(bank, chain.evidence, beliefs, log_evidence):
            break
    return beliefs if history else beliefs[[(chain.steps - 1) % 2]], log_evidence


@kernel
def _forward(bank: Bank, evidence: Evidence, beliefs: Floats, log_evidence: Floats) -> bool:
    """With only two rows of `beliefs`, the steps take turns at them."""
    for index in range(len(bank.which)):
        step = bank.first + index
        before, belief = beliefs[(step - 1) % len(beliefs)], beliefs[step % len(beliefs)]
        # The entry belongs to this step, so the stored belief of the last one gets its value back.
        entered = evidence.empty[step]
        held = before[entered]
        if entered >= 0:
            before[entered] = 0.0
        predict(CSC(bank.start[bank.which[index]], bank.other, bank.probability), before, belief)
        before[entered] = held
        log_evidence[step] = absorb(evidence, step, belief)
        if log_evidence[step] == -np.inf:
            return False
    return True
