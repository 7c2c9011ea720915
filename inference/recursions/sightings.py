"""Sightings whose likelihood depends on the belief just before them.

A witness with the credibility c says that the target is in an area A. That has the likelihood

    L(j) = 1 − c + c [j in A] / P(A)

so the first forward pass finds P(A), and every later pass reuses it.
"""

from typing import NamedTuple

import numpy as np

from inference.recursions.semirings import TINY, as_probability
from model.compiled import kernel
from model.core.likelihoods import Likelihoods
from model.support.arrays import Floats, Integers


class Sightings(NamedTuple):
    """Those without a credibility get a P(A) too, by which a surprise is noticed."""

    sighting: Integers  # (rows,) for each of the likelihoods, or −1
    share: Floats  # (entries,) how much of each listed state is in A
    credibility: Floats  # (sightings,) or NaN
    chance: Floats  # (sightings,) P(A); NaN until it is found
    even_chance: Floats  # (sightings,) what P(A) would be if all states were equally likely


@kernel
def settle_sighting(
    semiring: int, sightings: Sightings | None, likelihoods: Likelihoods, row: int, belief: Floats
) -> None:
    """If this row of the likelihoods is a sighting, find its P(A), and write in what its credibility says."""
    if sightings is None:
        return
    sighting = sightings.sighting[row]
    if sighting < 0:
        return
    entries = range(likelihoods.start[row], likelihoods.start[row + 1])
    if np.isnan(sightings.chance[sighting]):
        total = 0.0
        for state in range(len(belief)):
            total += as_probability(semiring, belief[state])
        inside = 0.0
        area = 0.0
        for entry in entries:
            inside += sightings.share[entry] * as_probability(semiring, belief[likelihoods.state[entry]])
            area += sightings.share[entry]
        sightings.chance[sighting] = inside / total if inside > TINY else 0.0
        sightings.even_chance[sighting] = area / len(belief)
    chance = sightings.chance[sighting]
    if not np.isnan(sightings.credibility[sighting]):
        credibility = sightings.credibility[sighting] if chance > 0 else 0.0
        likelihoods.default[row] = 1 - credibility
        for entry in entries:
            likelihoods.values[entry] = (
                1 - credibility + credibility * sightings.share[entry] / max(chance, TINY)
            )
