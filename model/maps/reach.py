"""How much of a belief lies where no team is sent."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from model.errors import InputError
from model.maps.space import MapSpace
from model.support.arrays import Floats
from model.support.display import percent

_WORDS = ("in the water", "past the map's edge", "elsewhere where no team is sent")


class OutOfReach(NamedTuple):
    """Shares of a belief, or of each of several. Nothing counts in two of them."""

    in_water: Any
    past_edge: Any
    off_limits: Any  # in buildings, on fast roads and the like

    def text(self) -> str:
        """Such as "4.1% is in the water, and 12.0% past the map's edge". A share of 0 is left out."""
        parts = [f"{percent(share, 1)} {words}" for share, words in zip(self, _WORDS, strict=True) if share]
        if len(parts) == 1:
            parts[0] = parts[0].replace("elsewhere ", "")
        elif parts:
            parts[-1] = f"and {parts[-1]}"
        return ", ".join(parts).replace(" ", " is ", 1)


def out_of_reach(space: MapSpace, belief: Floats, unreached: Floats | None = None) -> OutOfReach:
    """From one `belief`, or from (rounds, cells) of them. `unreached` stands in for the space's own."""
    shares = np.minimum(belief @ (space.unreached if unreached is None else unreached), 1)
    return OutOfReach(*(shares.tolist() if shares.ndim == 1 else shares.T))


def require_on_land(space: MapSpace, start: Floats) -> None:
    if not start[~space.wet].any():
        raise InputError("the start is in the water; give the place on land where the person was last known")


def reach_variables(
    space: MapSpace, beliefs: Floats, unreached: Floats | None = None
) -> dict[str, tuple[Any, ...]]:
    """The shares of (rounds, cells) `beliefs`, for a dataset. Only a map with lengths and places has them."""
    if not space.shows_reach:
        return {}
    shares = out_of_reach(space, beliefs, unreached)
    return {name: ("round", values) for name, values in shares._asdict().items()}
