"""A person's steps across open ground, and what water and other barriers do to them.

A *walker* here is a cell of ground with a heading, and has the number cell × headings + heading.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from model.maps.ground import GroundSpace
from model.maps.walk import rows_summing_to
from model.support.arrays import Flags, Floats, Integers

# With four headings, or on hexagons, the spread is many times denser on some bearings than on others.
_ANGLES = np.radians(22.5 + 45 * np.arange(8))
HEADINGS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])

_IN_WATER = (
    3500.0  # a guess: water holds someone for as long as it takes to walk so many metres on the ground
)
_ADRIFT = 1e-3  # the weight of any way out of a cell of water but the way back, so that nowhere is impossible


class _Side(NamedTuple):
    """One side of every cell of ground, such as the east. Cells count from 0."""

    neighbour: Integers  # (cells,) or −1 past the ground
    gap: Floats  # (cells,) metres from centre to centre
    barred: Flags  # (cells,)
    towards: Floats  # (headings,) how much of a step goes that way, or minus how much goes the other
    mirrored: Integers  # (headings,) the heading after bouncing off it


def across(space: GroundSpace, step: float, run: Floats, crossing: float) -> sparse.csr_array:
    """One `step` of so many metres: to the next cell along x or along y, or a turn of 45°, or neither.

    run: for each cell, the metres over which a heading is forgotten.
    crossing: the share of barred steps that go through. The others bounce back.
    """
    sides = _sides(space)
    turns = step / (2 * run * (1 - np.cos(np.pi / 4)))
    left = np.roll(np.eye(len(HEADINGS)), 1, axis=1)
    turning = sparse.csr_array(left + left.T - 2 * np.eye(len(HEADINGS)))
    on_land = sparse.kron(sparse.diags_array(turns), turning, format="csr")
    own = np.arange(len(run))
    ahead = np.arange(len(HEADINGS))
    for side in sides:
        tries = np.outer(step / side.gap, side.towards.clip(min=0))
        through = tries * np.where(side.barred, crossing, 1)[:, None]
        on_land += _moves(through, side.neighbour, ahead) + _moves(tries - through, own, side.mirrored)
        on_land -= sparse.diags_array(tries.ravel())
    wet = space.wet[space.raster.first : space.raster.beyond]
    leaves_water = np.where(wet, step / _IN_WATER, 0.0).repeat(len(HEADINGS))
    in_water = rows_summing_to(_ways_out(sides, wet), leaves_water) - sparse.diags_array(leaves_water)
    change = sparse.diags_array(1.0 * (leaves_water == 0)) @ on_land + in_water
    return sparse.eye_array(len(leaves_water)) + change


def _ways_out(sides: list[_Side], wet: Flags) -> sparse.csr_array:
    """The weights of the ways out of water. Whoever gets out does so where they went in, and turns round."""
    ahead = np.arange(len(HEADINGS))
    behind = np.roll(ahead, len(HEADINGS) // 2)
    ways = []
    for side in sides:
        is_shore = wet & ~wet[side.neighbour]
        ways.append(_moves(np.outer(is_shore, (-side.towards).clip(min=0)), side.neighbour, behind))
        ways.append(_moves(np.outer(wet, np.full(len(HEADINGS), _ADRIFT)), side.neighbour, ahead))
    return sum(ways[1:], ways[0])


def _moves(chance: Floats, cell: Integers, heading: Integers) -> sparse.csr_array:
    """With (cells, headings) chances, each cell's walkers go to a `cell`, and take a new `heading`."""
    source, facing = np.nonzero(chance * (cell >= 0)[:, None])
    walkers = source * len(HEADINGS) + facing, cell[source] * len(HEADINGS) + heading[facing]
    return sparse.csr_array((chance[source, facing], walkers), shape=(chance.size, chance.size))


def _sides(space: GroundSpace) -> list[_Side]:
    """A step is tested from centre to centre, so that a narrow river bars it too."""
    raster = space.raster
    centres = raster.centres()
    widths = np.diff(raster.rectangles().reshape(-1, 2, 2), axis=1)[:, 0]
    sides = []
    for axis, unit in enumerate(np.eye(2, dtype=np.int64)):
        above = raster.neighbours(*unit)
        below = raster.neighbours(*-unit)
        inner = np.flatnonzero(above >= 0)
        barred_above = np.zeros(len(centres), bool)
        barred_above[inner] = space.barriers.barred(centres[inner], centres[above[inner]])
        barred_below = barred_above[below] & (below >= 0)
        mirrored = ((HEADINGS * (1 - 2 * unit)) @ HEADINGS.T).argmax(axis=1)
        for sign, neighbour, barred in (1, above, barred_above), (-1, below, barred_below):
            width = widths[:, axis]
            gap = (width + np.where(neighbour >= 0, width[neighbour], width)) / 2
            sides.append(_Side(neighbour, gap, barred, sign * HEADINGS[:, axis], mirrored))
    return sides
