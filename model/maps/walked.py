"""The tracks that a result counted, as parts of a dataset: to draw them, and to go on from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from model.maps.plane import Plane
from model.maps.tracks import Line, Sight, Sweep


def walked_variables(sweeps: Sequence[Sweep], plane: Plane, first_round: int) -> dict[str, tuple[Any, ...]]:
    """A row of NaN comes before each line. A track without times has NaN for its rounds."""
    rows = []
    for sweep in sweeps:
        for line in sweep.lines:
            when = line.when + (np.nan if np.isnan(sweep.begins) else first_round)
            sight = np.tile(sweep.sight, (len(when), 1))
            rows += [np.full((1, 5), np.nan), np.column_stack([plane.unflat(line.points), when, sight])]
    if not rows:
        return {}
    table = np.vstack(rows)
    variables: dict[str, tuple[Any, ...]] = {
        "walked_xy": (("walked_point", "axis"), table[:, :2]),
        "walked_round": ("walked_point", table[:, 2]),
    }
    for name, own in zip(Sight._fields, table[:, 3:].T, strict=True):
        if not np.isnan(own).all():
            variables[f"walked_{name}"] = ("walked_point", own)
    return variables


def stored_sweeps(result: Any, plane: Plane, round_length: float | None) -> list[Sweep]:
    """Those of a `result` in one round, up to its end, with their times in steps since it began."""
    if "walked_round" not in result:
        return []
    xy = result.walked_xy.values
    rounds = result.walked_round.values - int(result["round"])
    when = rounds * result.attrs.get("round_seconds", 1) / (round_length or 1)
    absent = np.full(len(xy), np.nan)
    sight = np.column_stack([result.get(f"walked_{name}", absent) for name in Sight._fields])
    counted = ~np.isnan(xy[:, 0]) & ~(rounds >= 1)
    sweeps = []
    for part in np.split(np.arange(len(xy)), np.flatnonzero(~counted)):
        if len(part := part[counted[part]]):
            line = Line(np.nan_to_num(when[part]), plane.flat(xy[part]))
            sweeps.append(Sweep([line], Sight(*sight[part[0]]), when[part[0]]))
    return sweeps
