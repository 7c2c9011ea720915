"""Exact beliefs for a whole log: in plain probabilities, or in logarithms where those would lose a node.

Rescaling each round keeps a belief's sum at 1, but a node that falls below 1e-308 of it is still rounded
to 0. That is harmless unless later evidence favours the lost node by a factor of about as much.
"""

import numpy as np

from inference.chains import Chain
from inference.filtering import forward
from inference.logarithms import infer_in_logs, logarithm
from inference.smoothing import backward
from model.arrays import Floats

_FAINT = 1e-260  # leaves 1e-48 between a lost node and a visible error


def infer(chain: Chain, *, history: bool, smooth: bool = False) -> tuple[Floats, Floats]:
    """The beliefs (steps, nodes), or only the last (1, nodes), and log Z of each step."""
    smooth = smooth and history
    beliefs, log_evidence = forward(chain, history=history)
    if _lost_nothing(chain, log_evidence) and (not smooth or backward(chain, beliefs) > _FAINT):
        return beliefs, log_evidence
    del beliefs
    return infer_in_logs(chain, history=history, smooth=smooth)


def _lost_nothing(chain: Chain, log_evidence: Floats) -> bool:
    if not np.log(_FAINT) < log_evidence.min() <= log_evidence.max() < np.inf:
        return False
    # A step favours a node by at most its greatest likelihood over Z, and no survey's exceeds 1.
    favour = logarithm(chain.evidence.soft.max(axis=1)).sum() - log_evidence.sum()
    # A long log always exceeds that bound. But if the motion mixes, a lost node is refilled from the others.
    return bool(favour < -np.log(_FAINT)) or chain.model.motion.mixes
