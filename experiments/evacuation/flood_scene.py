"""What floods add to an evacuation's scene: the belief about each road and the weather, and the truth."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from experiments.report.figures import RED
from experiments.report.player.scene import Event, Marks, Scene, Unknown
from experiments.report.player.style import WHITE, Style
from model.support.arrays import Integers
from model.support.display import percent

if TYPE_CHECKING:
    import xarray as xr

BLOCKED = Style("blocked road", "cross", RED, WHITE, 0.7)
_TRULY = Style("blocked, but not yet seen", "square", None, RED, 0.68, secret=True)
_DEEP = "#134B7A"
_RISKS = (  # each from its chance up
    (0.005, Style("risk of a block: under 20%", "diamond", "#DCEDFA", _DEEP, 0.36)),
    (0.2, Style("20% to 50%", "diamond", "#6FB0E3", _DEEP, 0.44)),
    (0.5, Style("50% or more", "diamond", _DEEP, _DEEP, 0.52)),
)
_WORDS = Style("", "disc", _DEEP, size=0)
_ASIDE = 0.26  # of the nodes' spacing, from a road to its chance
_MOST_WRITTEN = 15  # roads in doubt, whose chances are written beside them
_MOST_WEIGHTS = 60  # roads, past which their weights are too crowded to keep clear of


def with_floods(scene: Scene, run: xr.Dataset, ends: Integers) -> Scene:
    """`ends` holds each road's two nodes."""
    belief = run["belief"].transpose("step", "road").values
    steps = len(belief)
    is_site = run["roads"].isin(run["site"].values).values
    share = np.where(is_site[:, :1] > is_site[:, 1:], 0.66, 0.34)  # clear of the weight, and of people
    along = np.diff(scene.board.points[ends], axis=1)[:, 0] * (0.5 if len(ends) > _MOST_WEIGHTS else share)

    def on_roads(style: Style, roads: Integers, first: Integers | int, stop: Integers | int) -> Marks:
        return Marks.on_nodes(style, ends[roads, 0], first, stop, offset=along[roads])

    # A spell is a road's steps at one chance. They are listed by road, and then by step.
    rounded = np.where(belief == 1, 1, np.minimum(belief.round(2), 0.99))
    risk = np.where(belief == 1, 0, np.searchsorted([least for least, _ in _RISKS], rounded, "right"))
    written = (risk > 0).any(axis=0).sum() <= _MOST_WRITTEN
    roads, first = np.nonzero(np.diff(rounded if written else risk, axis=0, prepend=-1).T)
    stop = np.where(np.roll(first, -1) == 0, steps, np.roll(first, -1))
    levels = risk[first, roads]
    marks = [on_roads(style, roads, first, stop).only(levels == n) for n, (_, style) in enumerate(_RISKS, 1)]
    if written:
        across = along[:, ::-1] * [1, -1]
        across *= np.where(across @ [[1], [-1]] < 0, -1, 1)  # the lower side, on a phone's turned board too
        beside = (
            along + _ASIDE * scene.board.spacing * across / np.maximum(np.hypot(*across.T), 1e-9)[:, None]
        )
        texts = np.array([percent(chance, 0) for chance in rounded[first, roads]], str)
        words = Marks.on_nodes(_WORDS, ends[roads, 0], first, stop, offset=beside[roads], text=texts)
        marks.append(words.only(levels > 0))
    doubted = (belief < 1).sum(axis=0)  # the step from which each is known to be blocked
    known = np.flatnonzero(doubted < steps)
    hidden = np.flatnonzero(run["truly_blocked"].values & (doubted > 0))
    marks += [on_roads(BLOCKED, known, doubted[known], steps), on_roads(_TRULY, hidden, 0, doubted[hidden])]

    events = []
    for frame in np.unique(doubted[known]):
        found = known[doubted[known] == frame]
        names = ", ".join("{}–{}".format(*road) for road in run["roads"].values[found[:8]])
        text = names + f" and {len(found) - 8} more" * (len(found) > 8)
        style = BLOCKED._replace(name="known to be blocked", size=1)
        events.append(Event(style, int(run["step"][frame]), text, int(ends[found[0], 0])))
    weather = run["weather"].transpose("step", "kind").values
    unknown = Unknown(
        "The weather", run["kind"].values.tolist(), weather, true_label=run["true_weather"].item()
    )
    return replace(
        scene,
        marks=[*marks, *scene.marks],
        events=[*scene.events[:-1], *events, scene.events[-1]],
        unknowns=[unknown] if weather[0].max() < 1 else [],
    )
