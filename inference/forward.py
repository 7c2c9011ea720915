"""The forward filter: every exact belief in the project comes from these steps.

    predict   b'(j) = Σᵢ b(i) T[i, j]
    update    b'(j) = b(j) L(j) / Z,   where Z = Σⱼ b(j) L(j) = P(this evidence | all earlier evidence)

Updates work in place and return Z. Z = 0 means impossible evidence, and leaves a belief of zeros.
"""

import numpy as np

from model.arrays import Floats
from model.compiled import kernel
from model.motion import CSC

TIE = 1e-9  # probabilities this close, relatively, are equal; this close to 1, certain


@kernel
def predict(transition: CSC, belief: Floats, predicted: Floats) -> None:
    for node in range(len(predicted)):
        inflow = 0.0
        for entry in range(transition.start[node], transition.start[node + 1]):
            inflow += belief[transition.source[entry]] * transition.probability[entry]
        predicted[node] = inflow


@kernel
def update(belief: Floats, likelihood: Floats) -> float:
    for node in range(len(belief)):
        belief[node] *= likelihood[node]
    return normalise(belief)


@kernel(inline=True)
def update_at(belief: Floats, node: int, there: float, elsewhere: float) -> float:
    """`update` for evidence about one node: L is `there` on it, and `elsewhere` on all the others."""
    on_node = belief[node] * there
    if elsewhere != 1:
        for other in range(len(belief)):
            belief[other] *= elsewhere
    belief[node] = on_node
    return normalise(belief)


@kernel(reorder=True)
def normalise(belief: Floats) -> float:
    total = 0.0
    for node in range(len(belief)):
        total += belief[node]
    if total > 1e-300:
        scale = 1 / total
        for node in range(len(belief)):
            belief[node] *= scale
    elif total > 0:  # its reciprocal could overflow
        for node in range(len(belief)):
            belief[node] /= total
    return total


@kernel(inline=True)
def greatest(belief: Floats) -> float:
    # Floats that are not negative sort as their bits do, and only the maximum of integers vectorises.
    bits, most = belief.view(np.int64), 0
    for node in range(len(bits)):
        most = max(most, bits[node])
    return float(np.int64(most).view(np.float64))


@kernel
def likeliest(belief: Floats) -> int:
    """The first of the most probable nodes."""
    floor, node = greatest(belief) * (1 - TIE), 0
    while belief[node] < floor:
        node += 1
    return node
