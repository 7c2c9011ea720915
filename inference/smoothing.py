"""Smoothing: γ(t) = P(node in round t | the whole log).

β(last) = 1,   β(t − 1)(i) = Σⱼ T[i, j] L(j) β(t)(j),   γ(t) ∝ α(t) β(t)
"""

import numpy as np

from inference.banks import Bank
from inference.chains import Chain
from inference.evidence import Evidence, absorb
from inference.forward import predict, update
from model.arrays import Floats
from model.compiled import kernel
from model.motion import CSC


def backward(chain: Chain, beliefs: Floats) -> float:
    """Turn the filter's beliefs into smoothed ones, in place.

    Return the least Σ α β of any step, which is tiny if past and future all but rule each other out.
    """
    messages = np.ones((2, chain.nodes))
    banks = chain.banks(by_rows=True, backward=True)
    return min((_backward(bank, chain.evidence, beliefs, messages) for bank in banks), default=1.0)


@kernel
def _backward(bank: Bank, evidence: Evidence, beliefs: Floats, messages: Floats) -> float:
    least = 1.0
    for index in range(len(bank.which) - 1, -1, -1):
        step = bank.first + index
        later, earlier = messages[step % 2], messages[(step - 1) % 2]
        absorb(evidence, step, later)
        # T's rows are the columns of its transpose, so the backward step is `predict` again.
        predict(CSC(bank.start[bank.which[index]], bank.other, bank.probability), later, earlier)
        if evidence.empty[step] >= 0:
            earlier[evidence.empty[step]] = 0.0
        least = min(least, update(beliefs[step - 1], earlier))
    return least
