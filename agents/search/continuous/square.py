"""The expanding square, which is the standard pattern for one searcher about a point."""

import numpy as np
from scipy.spatial import KDTree

from agents.search.continuous.links import NO_STEP, Links, Route


def expanding_square(
    links: Links, start: int, spacing: float, speed: float, horizon: float, most_legs: int
) -> Route | None:
    """East first, and then anticlockwise, on a lattice of this `spacing` through the start.

    None unless every step of it is a link that may be taken, and its legs are few enough.
    """
    steps = int(speed * horizon / spacing + 1e-6)
    sides = np.arange(most_legs)
    headings = np.repeat(1j**sides, sides // 2 + 1)[:steps]
    ground = np.flatnonzero(links.off_road & ~links.barred & (links.metres >= NO_STEP))
    if not 0 < steps == len(headings) or not len(ground):
        return None
    passed = np.append(0, spacing * headings.cumsum())
    xy = links.xy[start] + np.column_stack([passed.real, passed.imag])
    directed = np.concatenate([2 * ground, 2 * ground + 1])
    tail, head = links.ends.ravel()[[directed, directed ^ 1]]
    gap, nearest = KDTree(np.hstack([links.xy[tail], links.xy[head]])).query(np.hstack([xy[:-1], xy[1:]]))
    if gap.max() > NO_STEP:
        return None
    place = [start, *head[nearest], head[nearest[-1]]]
    seconds = np.append(np.arange(steps + 1) * spacing / speed, horizon).clip(max=horizon)
    return Route(np.array(place), np.append(directed[nearest], -1), seconds)
