"""The cells of a result of `track`, for a model that goes on from it."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from model.errors import InputError
from model.maps.space import NO_FIXES, MapSpace
from model.support.arrays import Floats

_LEAST_SHARED = 0.5  # of the map's nodes: a result that has fewer is about another map


def stored_fixes(result: Any) -> Floats:
    """Those for which the result's ground was laid out."""
    return result.ground_fix.values if "ground_fix" in result else NO_FIXES


def require_same_cells(space: MapSpace, fixes: Floats) -> None:
    """A result's hidden states lie on its own cells, which must do for these further `fixes` too."""
    if space.with_fixes(np.vstack([space.fixes, fixes])) is not space:
        raise InputError(
            "the log has a fix that is too sharp for the cells of the result that it goes on from; "
            "track the whole log from the first `start=`, which lays out cells for every fix"
        )


def on_todays_cells(space: MapSpace, result: Any) -> Any:
    """The result itself, unless version 0.3 or earlier stored it, and read the same map as other roads.

    Then its belief moves to the cells at the same places, and the rest of its hidden state is left behind.
    """
    is_old = "start_round" not in result.attrs
    if not (is_old and "metres" in result and "x" in result and space.cell_length):
        return result
    labels = list(map(str, result["node"].values.tolist()))
    shared = set(labels).intersection(map(str, space.map.labels))
    if labels == list(map(str, space.graph.labels)) or len(shared) < _LEAST_SHARED * len(space.map):
        return result
    warnings.warn(
        "the start was stored by an earlier version, with other cells, so it goes on by node",
        stacklevel=5,
    )
    now = result.isel(round=[-1]) if "round" in result.dims else result.expand_dims("round")
    points = space.plane.flat(np.column_stack([now.x.values.ravel(), now.y.values.ravel()]))
    cell = space.holding(points)
    if space.raster is not None:
        cell = np.where(now.metres.values.ravel() > 0, cell, space.raster.holding(points))
    belief = np.bincount(cell, now.belief.values[0], len(space))
    kept = now.drop_dims(["node", "state", "point"], errors="ignore").isel(round=0)
    return kept.assign(belief=("node", belief))
