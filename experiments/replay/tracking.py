"""The tracker's files."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from experiments import tracking
from experiments.output.figures import BLUE, GREEN, PURPLE
from experiments.replay.boards import Nodes
from experiments.replay.kinds import Kind, ReportTable, from_attributes, records
from experiments.replay.scene import Curve, Heat, Layer, Marks, Scene, Token
from experiments.replay.style import INK, Style
from model.arrays import Flags, Integers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTHING = Style("survey: nothing", "disc", None, INK, 1.55)
_FOUND = Style("survey: found", "diamond", None, INK, 1.8)
_TOKENS = {
    "agent": Style("observer", "disc", GREEN),
    "path": Style("most probable path", "diamond", PURPLE, size=0.9),
}
_MOST_REPORTS = 4


def survey_marks(frames: Integers, nodes: Integers, found: Flags) -> list[Marks]:
    return [
        Marks.on_nodes(style, nodes[which], frames[which], frames[which] + 1)
        for style, which in ((_NOTHING, ~found), (_FOUND, found))
    ]


def entropy_curve(heat: Heat, phase: int) -> Curve:
    from inference.queries import entropy

    belief = xr.DataArray(heat.belief[:, phase], dims=("round", "node"))
    bits = entropy(belief).where(belief[:, 0].notnull())
    return Curve(f"{heat.name}'s entropy, bits", heat.colour, bits.values)


def beliefs_scene(beliefs: xr.Dataset) -> Scene:
    nodes, rounds = Nodes(beliefs["node"].values), beliefs["round"].values
    heat = Heat(_target(beliefs), BLUE, beliefs["belief"].transpose("round", "node").values[:, None])
    reports = beliefs[["survey_round", "survey", "found"]].isel(
        report=np.isin(beliefs["survey_round"].values, rounds)
    )
    frames = rounds.searchsorted(reports["survey_round"].values)
    return Scene(
        nodes.board(beliefs["edges"].values),
        "round",
        rounds,
        _captions(reports, frames),
        [
            Token.plain(style, nodes.find(beliefs[name].values))
            for name, style in _TOKENS.items()
            if name in beliefs
        ],
        survey_marks(frames, nodes.find(reports["survey"].values), reports["found"].values),
        [entropy_curve(heat, 0)],
        [heat],
        [Layer("", (0,))],
    )


def _captions(reports: xr.Dataset, frames: Integers) -> Callable[[int], str]:
    places, found = reports["survey"].values, reports["found"].values

    def caption(frame: int) -> str:
        made = range(*frames.searchsorted([frame, frame + 1]))
        if len(made) > _MOST_REPORTS:
            return f"{len(made):,} surveys, of which {found[made].sum():,} report it."
        told = [f"A survey of {places[each]} reports {'it' if found[each] else 'nothing'}." for each in made]
        return " ".join(told) or "No survey."

    return caption


def _target(beliefs: xr.Dataset) -> str:
    return "target" if "transition" in beliefs.attrs else str(beliefs.attrs["target"])


def _beliefs_title(beliefs: xr.Dataset) -> str:
    given = "the whole log" if beliefs.attrs["smooth"] else "the log so far"
    return f"Where the {_target(beliefs)} is, given {given}"


def _drawn_by(name: str) -> Callable[[xr.Dataset], Figure]:
    """Found only when it is called, since the tracker's pictures import matplotlib."""
    return lambda dataset: getattr(tracking, name)(dataset)


def _error_tables(errors: xr.Dataset) -> list[ReportTable]:
    columns = {
        "particles": "{particles:,}",
        "total variation": "{error:.4f}",
        "rounds with a restart": "{restarts:.1%}",
    }
    return [ReportTable.of(records(errors.mean("game")), columns, 0)]


KINDS = {
    "beliefs": Kind(
        "belief survey_round survey found edges", _beliefs_title, _drawn_by("draw_beliefs"), beliefs_scene
    ),
    "particle-error": Kind(
        "error restarts",
        from_attributes("The particle filter's error over {games:,} games"),
        _drawn_by("draw_particle_error"),
        tables=_error_tables,
    ),
}
