"""Small zero-sum games, by the dual simplex method (Lemke, 1954)."""

from model.arrays import Floats, Integers
from model.compiled import kernel

_TINY = 1e-13


@kernel
def best_mixture(payoff: Floats, columns: int, tableau: Floats, chosen: Integers, weight: Floats) -> float:
    """The mixture of the first `columns` columns whose worst row pays most. Return that pay.

    It needs one column for each row at most: `chosen` and `weight` get them. `tableau` is working space,
    with one more row than `payoff`, and room for one more column than its rows and `columns` together.
    """
    rows, scale = len(payoff), _TINY
    for row in range(rows):
        for column in range(columns):
            scale = max(scale, abs(payoff[row, column]))
    # With every pay made positive, minimise the sum of the weights for which each row pays at least 1.
    last = columns + rows
    for row in range(rows):
        for column in range(columns):
            tableau[row, column] = -2 - payoff[row, column] / scale
        for slack in range(rows):
            tableau[row, columns + slack] = slack == row
        tableau[row, last], chosen[row] = -1, columns + row
    for column in range(last + 1):
        tableau[rows, column] = column < columns
    for _ in range(4 * rows):
        leaving, entering, least = 0, -1, 1e300
        for row in range(rows):
            leaving = row if tableau[row, last] < tableau[leaving, last] else leaving
        if tableau[leaving, last] > -_TINY:
            break
        for column in range(last):
            if (
                tableau[leaving, column] < -1e-11
                and tableau[rows, column] < -least * tableau[leaving, column]
            ):
                entering, least = column, -tableau[rows, column] / tableau[leaving, column]
        if entering < 0:
            break
        _pivot(tableau, rows + 1, last + 1, leaving, entering)
        chosen[leaving] = entering
    total = 0.0
    for row in range(rows):
        weight[row] = max(tableau[row, last], 0.0) if chosen[row] < columns else 0.0
        total += weight[row]
    for row in range(rows):
        weight[row] /= max(total, _TINY)
    return (1 / max(total, _TINY) - 2) * scale


@kernel(inline=True)
def _pivot(tableau: Floats, rows: int, columns: int, leaving: int, entering: int) -> None:
    pivot, inverse = tableau[leaving], 1 / tableau[leaving, entering]
    for column in range(columns):
        pivot[column] *= inverse
    for row in range(rows):
        other, factor = tableau[row], tableau[row, entering]
        if row != leaving:
            for column in range(columns):
                other[column] -= factor * pivot[column]
