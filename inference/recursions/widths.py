"""Predicting through a matrix whose columns all have one length, its *width*.

Walks on paths, rings and grids have three to five ways into each node. With zeros to make them all as many
(the ELLPACK layout), the compiler unrolls the sum, and a filter or a game takes about half as long.
"""

from collections.abc import Callable

import numpy as np

from inference.recursions.hmm import Batch, Block
from inference.recursions.semirings import LOG_SUM, MAX, SUM, lift
from model.compiled import jitable, kernel
from model.core.matrices import CSC, WIDTHS, ellpack
from model.support.arrays import Floats, Indices

Predict = Callable[[int, int, CSC, Floats, Floats], None]  # as `forward.predict`


def compiled_by_width(predict: Predict) -> Predict:
    """The same function, for kernels. Each case is a call with constants, and so a loop of its own."""

    @jitable
    def by_width(semiring: int, width: int, transposed: CSC, belief: Floats, predicted: Floats) -> None:
        if width == 3:
            predict(semiring, 3, transposed, belief, predicted)
        elif width == 4:
            predict(semiring, 4, transposed, belief, predicted)
        elif width == 5:
            predict(semiring, 5, transposed, belief, predicted)
        else:
            predict(semiring, 0, transposed, belief, predicted)

    @jitable
    def by_semiring(semiring: int, width: int, transposed: CSC, belief: Floats, predicted: Floats) -> None:
        if semiring == LOG_SUM:
            predict(LOG_SUM, 0, transposed, belief, predicted)
        elif semiring == MAX:
            by_width(MAX, width, transposed, belief, predicted)
        elif width <= WIDTHS[-1]:
            by_width(SUM, width, transposed, belief, predicted)
        else:
            _predict_dense(transposed, belief, predicted)

    return by_semiring


@kernel(reorder=True)
def _predict_dense(transposed: CSC, belief: Floats, predicted: Floats) -> None:
    """Any greater width is that of a dense matrix, whose sums vectorise."""
    for state in range(len(predicted)):
        column = transposed.probability[transposed.start[state] : transposed.start[state + 1]]
        inflow = 0.0
        for source in range(len(belief)):
            inflow += belief[source] * column[source]
        predicted[state] = inflow


def padded(block: Block, semiring: int) -> Block:
    """The block in the ELLPACK layout, if it has enough steps for that to pay."""
    start, other, probability, width = block.batch
    if width or len(block.matrix) * block.schedule.most < 32 * len(start):
        return block
    width, start, place = ellpack(start)
    if not width:
        return block
    others = np.zeros(start.max(), np.uint32)
    others[place] = other
    probabilities = lift(semiring, np.zeros(len(others)))
    probabilities[place] = probability
    patches = block.patches and block.patches._replace(entry=place[block.patches.entry])
    return block._replace(batch=Batch(start, others, probabilities, width), patches=patches)


@kernel(allocates=True)
def compressed(matrix: Floats) -> tuple[Indices, Indices, Floats, int]:
    """A dense matrix's rows, and their width. They keep some zeros where one width makes them quicker."""
    states = len(matrix)
    counts = np.zeros(states, np.int64)
    width = WIDTHS[0]
    for row in range(states):
        for column in range(states):
            counts[row] += matrix[row, column] > 0
        width = max(width, counts[row])
    if width > WIDTHS[-1]:
        width = states if 4 * counts.sum() > matrix.size else 0
    start = np.zeros(states + 1, np.uint32)
    other = np.zeros(states * width or counts.sum(), np.uint32)
    probability = np.zeros(len(other))
    for row in range(states):
        start[row + 1] = start[row] + (width or counts[row])
        entry = np.int64(start[row])
        for column in range(states):
            if matrix[row, column] > 0 or width == states:
                other[entry] = column
                probability[entry] = matrix[row, column]
                entry += 1
    return start, other, probability, width
