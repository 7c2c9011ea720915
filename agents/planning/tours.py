"""Changing a tour in place, for local search. A kernel's slice assignments would allocate."""

from model.arrays import Integers
from model.compiled import jitable, kernel


@jitable
def copy_tour(tour: Integers, copy: Integers) -> None:
    for index in range(len(tour)):
        copy[index] = tour[index]


@kernel(inline=True)
def reverse(tour: Integers, first: int, end: int) -> None:
    for offset in range((end - first) // 2):
        tour[first + offset], tour[end - 1 - offset] = tour[end - 1 - offset], tour[first + offset]
