"""One round's move under a chain, with no evidence: for a belief, and for a single target."""

import numpy as np

from inference.recursions.drawing import NO_TRAIL, NO_WEIGHTS, draw_moves
from inference.recursions.forward import predict_round
from inference.recursions.semirings import SUM
from model.core.chain import Chain
from model.core.random import Stream
from model.support.arrays import Floats


def moved_belief(chain: Chain, belief: Floats, agent: int = -1, round: int = 2, step: float = 1) -> Floats:
    """The belief over hidden states after a round's move.

    agent: the observer's position during the move, or −1.
    round: the round that the target moves into, as the chain's matrices number it.
    step: 1 for the first move since the start, and so on. The sub-steps are counted from there.
    """
    moved = np.empty(len(belief))
    spare = np.empty((2, len(belief)))
    schedule = chain.schedule()._replace(elapsed=float(step - 1))
    predict_round(SUM, 0, chain.transposed(agent, round), schedule, None, 1, belief.copy(), moved, spare)
    return moved


def moved_state(
    chain: Chain, state: int, stream: Stream, agent: int = -1, round: int = 2, step: float = 1
) -> int:
    """A target's hidden state after a round's move. The last three arguments are those of `moved_belief`."""
    states = np.array([state], np.uint32)
    schedule = chain.schedule(by_rows=True)._replace(elapsed=float(step - 1))
    draw_moves(chain.matrix(agent, round), schedule, None, 1, stream, states, NO_WEIGHTS, NO_TRAIL)
    return int(states[0])
