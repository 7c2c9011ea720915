"""Small zero-sum matrix games, by the dual simplex method (Lemke, 1954) with row generation.

We mix the columns, and the opponent picks a row. Add a constant to make every payoff A[r, c] positive. Then
the best mixture is x / Σx, and the game's value is 1 / Σx, for the x that solves the linear program

    minimise Σx    subject to    A x ≥ 1,  x ≥ 0.

Few rows matter. So the program begins with none, and takes in the one that is worst for the mixture so far.

Row 0 of the tableau has the reduced costs, and each further row is a constraint. Its columns are the x, then
a slack variable for each constraint that there is room for, and last the values of the basic variables.
"""

import numpy as np

from model.compiled import kernel
from model.support.arrays import Floats, Integers

NEARLY = 0.8  # a mixture that is sure of this share of the game's value will do

_TINY = 1e-14
_LEAST_PIVOT = 1e-11


@kernel
def winning_mixture(
    payoff: Floats, threshold: Floats, columns: int, tableau: Floats, support: Integers, weight: Floats
) -> int:
    """Mix the first `columns` columns of `payoff`, which is not negative, to reach `threshold` in every row.

    Write into `support` and `weight` the mixture whose least margin is nearly the greatest, and return its
    number of terms. Return 0 if none is found. `tableau` is working space, with a shape of at least
    (len(support) + 1, columns + len(support) + 1).
    """
    worst = 0
    for row in range(len(threshold)):
        if threshold[row] > threshold[worst]:
            worst = row
    shift = 1 + max(threshold[worst], 0.0)
    last = columns + len(support)
    for column in range(last + 1):
        tableau[0, column] = column < columns
    basis = support  # until the end, when the slack variables are left out
    least_margin = 0.0
    constraints = 0
    while constraints < len(basis):
        constraints += 1
        _add_constraint(tableau, constraints, last, basis, payoff[worst, :columns], shift - threshold[worst])
        _make_feasible(tableau, constraints, last, basis)
        total = 0.0
        for term in range(constraints):
            weight[term] = max(tableau[term + 1, last], 0.0) if basis[term] < columns else 0.0
            total += weight[term]
        value = 1 / total - shift  # of the game with these rows alone, which is no less than the whole game's
        if total <= 0 or value < -_TINY:
            return 0
        for term in range(constraints):
            weight[term] /= total
        worst, least_margin = _best_response(payoff, threshold, basis[:constraints], weight)
        if least_margin >= NEARLY * value - _TINY:
            break
    if least_margin < -2 * _TINY:
        return 0
    terms = 0
    for term in range(constraints):
        if weight[term] > 0:
            support[terms] = basis[term]
            weight[terms] = weight[term]
            terms += 1
    return terms


@kernel(inline=True)
def _add_constraint(
    tableau: Floats, row: int, last: int, basis: Integers, payoff: Floats, shift: float
) -> None:
    """Write slack − (payoff + shift)·x = −1 into this row, with its slack basic and no other basic term."""
    new = tableau[row]
    slack = len(payoff) + row - 1
    for column in range(len(payoff)):
        new[column] = -shift - payoff[column]
    for column in range(len(payoff), last):
        new[column] = column == slack
    new[last] = -1
    basis[row - 1] = slack
    for earlier in range(1, row):
        _subtract(new, new[basis[earlier - 1]], tableau[earlier], last + 1)


@kernel
def _make_feasible(tableau: Floats, constraints: int, last: int, basis: Integers) -> None:
    """Pivot until no basic variable is negative."""
    costs = tableau[0]
    for _ in range(2 * constraints):
        leaving = 1
        for row in range(1, constraints + 1):
            if tableau[row, last] < tableau[leaving, last]:
                leaving = row
        pivot = tableau[leaving]
        if pivot[last] >= -_TINY:
            return
        entering = -1
        least_ratio = 1e300
        for column in range(last):
            if (pivot[column] < -_LEAST_PIVOT) & (costs[column] < -least_ratio * pivot[column]):
                entering = column
                least_ratio = -costs[column] / pivot[column]
        if entering < 0:
            return
        basis[leaving - 1] = entering
        inverse = 1 / pivot[entering]
        for column in range(last + 1):
            pivot[column] *= inverse
        for row in range(constraints + 1):
            if row != leaving:
                _subtract(tableau[row], tableau[row, entering], pivot, last + 1)


@kernel(inline=True)
def _best_response(payoff: Floats, threshold: Floats, basis: Integers, weight: Floats) -> tuple[int, float]:
    """The row in which the mixture exceeds the threshold by the least, and that margin."""
    worst = 0
    least_margin = np.inf
    for row in range(len(threshold)):
        margin = -threshold[row]
        for term, column in enumerate(basis):
            if weight[term] > 0:
                margin += weight[term] * payoff[row, column]
        if margin < least_margin:
            worst = row
            least_margin = margin
    return worst, least_margin


@kernel(inline=True)
def _subtract(row: Floats, factor: float, other: Floats, columns: int) -> None:
    for column in range(columns):
        row[column] -= factor * other[column]
