"""Small zero-sum games, by the dual simplex method (Lemke, 1954), taking in rows only as they matter."""

from model.arrays import Floats, Integers
from model.compiled import kernel

NEARLY = 0.8  # a mixture that is sure of this share of the game's value will do

_TINY = 1e-14


@kernel
def winning_mixture(
    score: Floats, par: Floats, columns: int, tableau: Floats, chosen: Integers, weight: Floats
) -> int:
    """Mix the first `columns` columns of `score`, which is not negative, to meet `par` in every row.

    Return how many entries of `chosen` and `weight` hold the one that beats par by nearly the most, or 0 if
    there is none. `tableau` is working space, of shape (len(chosen) + 1, columns + len(chosen) + 1) or more.
    """
    # With every pay made positive, minimise the sum of the weights for which each row pays at least 1.
    shift, worst = 1.0, 0
    for row in range(len(par)):
        shift = max(shift, 1 + par[row])
        worst = row if par[row] > par[worst] else worst
    last = columns + len(chosen)
    for column in range(last + 1):
        tableau[0, column] = column < columns
    for rows in range(1, len(chosen) + 1):
        new, chosen[rows - 1] = tableau[rows], columns + rows - 1
        for column in range(columns):
            new[column] = par[worst] - shift - score[worst, column]
        for column in range(columns, last + 1):
            new[column] = column == chosen[rows - 1]
        new[last] = -1
        for row in range(1, rows):
            _subtract(new, new[chosen[row - 1]], tableau[row], last + 1)
        _make_feasible(tableau, rows, last, chosen)
        total = 0.0
        for term in range(rows):
            weight[term] = max(tableau[term + 1, last], 0.0) if chosen[term] < columns else 0.0
            total += weight[term]
        value = 1 / total - shift
        if total <= 0 or value < -_TINY:
            return 0
        for term in range(rows):
            weight[term] /= total
        least = shift
        for row in range(len(par)):
            pay = -par[row]
            for term in range(rows):
                pay += weight[term] * score[row, min(chosen[term], columns - 1)]
            least, worst = (pay, row) if pay < least else (least, worst)
        if least >= NEARLY * value - _TINY:
            return rows
    return len(chosen) if least >= -_TINY else 0


@kernel
def _make_feasible(tableau: Floats, rows: int, last: int, chosen: Integers) -> None:
    """Row 0 has the reduced costs, and column `last` the values of the `chosen` variables."""
    costs = tableau[0]
    for _ in range(2 * rows):
        leaving, entering, least = 1, -1, 1e300
        for row in range(1, rows + 1):
            leaving = row if tableau[row, last] < tableau[leaving, last] else leaving
        pivot = tableau[leaving]
        for column in range(last if pivot[last] < -_TINY else 0):
            if (pivot[column] < -1e-11) & (costs[column] < -least * pivot[column]):
                entering, least = column, -costs[column] / pivot[column]
        if entering < 0:
            return
        inverse, chosen[leaving - 1] = 1 / pivot[entering], entering
        for column in range(last + 1):
            pivot[column] *= inverse
        for row in range(rows + 1):
            if row != leaving:
                _subtract(tableau[row], tableau[row, entering], pivot, last + 1)


@kernel(inline=True)
def _subtract(row: Floats, factor: float, other: Floats, columns: int) -> None:
    for column in range(columns):
        row[column] -= factor * other[column]
