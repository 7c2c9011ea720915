"""Sightings whose likelihood depends on the belief just before them.

Let L be the likelihood of a plain yes with no false alarms, and Z its mean before any of the round's surveys.
A witness with the credibility c has the likelihood

    Zᶜ (1 − c + c L(j) / Z)

The second factor mixes the belief that a plain yes would give with the old one, as c to 1 − c. The first
makes c = 1 a plain yes, and c = 0 nothing. The first forward pass finds Z, and every later pass reuses it.
"""

from typing import NamedTuple

import numpy as np

from inference.recursions.semirings import TINY, as_probability
from model.compiled import kernel
from model.core.likelihoods import Likelihoods
from model.support.arrays import Floats, Integers


class Sightings(NamedTuple):
    """Those without a credibility get a Z too, by which a surprise is noticed."""

    after: int  # how many of each step's updates come before Z: 1 for the observer's, or 0
    sighting: Integers  # (rows,) for each of the likelihoods, or −1
    plain: Floats  # (entries,) L
    credibility: Floats  # (sightings,) or NaN
    chance: Floats  # (sightings,) Z; NaN until it is found
    even_chance: Floats  # (sightings,) what Z would be if all states were equally likely


@kernel(inline=True)
def settle_sightings(
    semiring: int,
    sightings: Sightings | None,
    likelihoods: Likelihoods,
    rows: Integers,
    done: int,
    belief: Floats,
) -> None:
    """If those of a step's `rows` that come before Z are `done`, write in each sighting's likelihood."""
    if sightings is None:
        return
    if done == sightings.after:
        for row in rows:
            if sightings.sighting[row] >= 0:
                _settle(semiring, sightings, likelihoods, row, belief)


@kernel
def _settle(semiring: int, sightings: Sightings, likelihoods: Likelihoods, row: int, belief: Floats) -> None:
    sighting = sightings.sighting[row]
    entries = range(likelihoods.start[row], likelihoods.start[row + 1])
    if np.isnan(sightings.chance[sighting]):
        total = 0.0
        for state in range(len(belief)):
            total += as_probability(semiring, belief[state])
        inside = 0.0
        area = 0.0
        for entry in entries:
            inside += sightings.plain[entry] * as_probability(semiring, belief[likelihoods.state[entry]])
            area += sightings.plain[entry]
        sightings.chance[sighting] = inside / total if inside > TINY else 0.0
        sightings.even_chance[sighting] = area / len(belief)
    chance = sightings.chance[sighting]
    credibility = sightings.credibility[sighting]
    if np.isnan(credibility):
        return
    if chance == 0 and credibility < 1:  # the witness must be wrong
        credibility = 0.0
    if_wrong = (1 - credibility) * chance**credibility
    if_right = credibility * max(chance, TINY) ** (credibility - 1)
    likelihoods.default[row] = if_wrong
    for entry in entries:
        likelihoods.values[entry] = if_wrong + if_right * sightings.plain[entry]
