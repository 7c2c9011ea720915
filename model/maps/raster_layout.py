"""The edges of the cells of open ground: close near the start and each fix, and apart far from them."""

import warnings

import numpy as np

from model.maps.raster import Raster
from model.support.arrays import Floats

_WIDTH = 100.0  # metres, of the cells near a start
_NEAR = 2000.0
_GROWTH = 1.1  # from each row or column to the next, farther out
_MOST_EVEN = 80  # cells along a side before the growth begins; on a larger map they are wider

_SLACK = 1.25  # a cell may be this many times as wide as a fix asks for
_BLOCK = 4  # cells: narrow ones come in whole blocks, so that fixes near each other ask for the same
_TAPER = 0.25  # metres of width for each metre from such a block
_PAST_FIX = 50  # the ground reaches so many of a fix's cells past it
_MOST_CELLS = 60_000


def lay_out_raster(nodes: Floats, starts: Floats | None, reach: float, fixes: Floats) -> Raster:
    """The cells that follow these `nodes`. The first start is at the centre of one.

    fixes: (fixes, 3) x, y and radius, on the plane like the rest. Their order matters only past the limit.
    """
    usual = _raster(nodes, starts, reach, fixes[:0])
    sharp = fixes[too_sharp(usual, fixes)]
    kept = len(sharp)
    while kept:
        raster = _raster(nodes, starts, reach, sharp[-kept:])
        if np.prod(raster.shape) <= _MOST_CELLS:
            break
        kept //= 2
    if kept < len(sharp):
        problem = (
            f"the ground has room for narrow cells around only the last {kept:,} of {len(sharp):,} fixes"
        )
        warnings.warn(
            f"{problem} that are far from the start; the others count for wider cells", stacklevel=2
        )
    return raster if kept else usual


def too_sharp(raster: Raster, fixes: Floats) -> np.typing.NDArray[np.bool_]:
    """Whether each fix lies past the `raster`, or in a cell that is too wide for it."""
    widest = np.zeros(len(fixes))
    for edges, place in zip((raster.x, raster.y), fixes.T, strict=False):
        widths = np.pad(np.diff(edges), 1, constant_values=np.inf)
        widest = np.maximum(widest, widths[np.searchsorted(edges, place, "right")])
    return widest > _SLACK * _wanted_width(fixes)


def _wanted_width(fixes: Floats) -> Floats:
    """The usual width, doubled until it is the radius or more."""
    return np.asarray(_WIDTH * 2 ** np.ceil(np.log2(np.fmax(fixes[:, 2] / _WIDTH, 1))))


def _raster(nodes: Floats, starts: Floats | None, reach: float, fixes: Floats) -> Raster:
    points = nodes if starts is None else starts
    near = 0.0 if starts is None else _NEAR
    width = max(_WIDTH, np.sqrt(np.prod(np.ptp(points, axis=0) + 2 * near)) / _MOST_EVEN)
    wanted = _wanted_width(fixes)
    axes = []
    for axis, centre in enumerate(points[0]):
        sides = []
        for sign in (-1, 1):
            farthest = (sign * (points[:, axis] - centre)).max()
            block = np.floor(sign * (fixes[:, axis] - centre) / (_BLOCK * wanted))
            blocks = np.unique(np.column_stack([(block + 0.5) * _BLOCK * wanted, wanted]), axis=0)
            sides.append(sign * _edges(width, farthest + near, farthest + reach, blocks))
        axes.append(centre + np.concatenate([sides[0][::-1], sides[1]]))
    return Raster(axes[0], axes[1], len(nodes))


def _edges(usual: float, even: float, reach: float, blocks: Floats) -> Floats:
    """From the centre of a cell outwards: the `usual` width as far as `even`, and then wider, up to `reach`.

    blocks: (blocks, 2) the middle of each stretch that needs narrower cells, and their width.
    """
    middle, wanted = blocks.T

    def allowed(edge: float) -> float:
        gap = np.abs(middle - edge) - _BLOCK * wanted
        return float((wanted + _TAPER * gap.clip(min=0)).min(initial=np.inf))

    reach = (middle + _PAST_FIX * wanted).max(initial=max(reach, even))
    width = min(usual, allowed(0))
    edges = [width / 2]
    while edges[-1] < reach:
        width = min(width * _GROWTH, allowed(edges[-1]), usual if edges[-1] < even else np.inf)
        edges.append(edges[-1] + width)
    return np.array(edges)
