"""The evacuation's files."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
import xarray as xr

from experiments.evacuation import pictures
from experiments.output.figures import BLUE, GREEN, ORANGE, PURPLE, RED, SKY
from experiments.replay.boards import Nodes
from experiments.replay.kinds import Kind, ReportTable
from experiments.replay.scene import Curve, Marks, Scene, Token
from experiments.replay.style import INK, WHITE, Style

_VEHICLES = (BLUE, PURPLE, SKY, INK, "#8C6D31")
_SHELTER = Style("shelter", "square", "#9FE0CC", GREEN, 1.15)
_PEOPLE = Style("people waiting", "disc", "#FBDC9A", ORANGE, 1.1)
_BLOCKED = Style("blocked road", "cross", RED, WHITE, 0.7)


def run_scene(run: xr.Dataset) -> Scene:
    nodes, steps = Nodes(run["vertex"].values), run.sizes["step"]
    board = nodes.board(run["roads"].values, run["weight"].values)
    tokens = []
    for number, colour in zip(run["agent"].values, cycle(_VEHICLES)):
        vehicle = run.sel(agent=number)
        style = Style(f"vehicle {number} ({vehicle['name'].item()})", "disc", colour)
        token = Token.plain(style, nodes.find(vehicle["position"].values))
        tokens.append(token._replace(badge=vehicle["on_board"].values))
    waiting, blocked = run["waiting"].transpose("step", "site").values, run["blocked"].values
    when = np.flatnonzero(blocked >= 0)
    marks = [
        Marks.on_nodes(_SHELTER, np.flatnonzero(run["shelter"].values), 0, steps),
        Marks.on_nodes(_PEOPLE, nodes.find(run["site"].values), 0, (waiting > 0).sum(axis=0), waiting[0]),
        Marks(_BLOCKED, when, np.full_like(when, steps), board.edges[blocked[when]], np.zeros_like(when)),
    ]
    saved = Curve("people saved", GREEN, run["saved"].sum("agent").values)
    return Scene(board, "step", run["step"].values, _captions(run), tokens, marks, [saved], pace=2)


def _captions(run: xr.Dataset) -> Callable[[int], str]:
    clock, actor, action, blocked = (run[name].values for name in ("clock", "actor", "action", "blocked"))
    position, roads = run["position"].transpose("step", "agent").values, run["roads"].values
    deadline = f" of {run.attrs['deadline']:.10g}" if "deadline" in run.attrs else ""

    def caption(frame: int) -> str:
        vehicle = f"Vehicle {actor[frame]}"
        match action[frame]:
            case "start":
                deed = "Nobody has moved"
            case "traverse":
                deed = f"{vehicle} drives to {position[frame, actor[frame] - 1]}"
            case "block":
                deed = "{} blocks the road between {} and {}".format(vehicle, *roads[blocked[frame]])
            case "failed":
                deed = f"{vehicle} cannot make its drive, and waits"
            case _:
                deed = f"{vehicle} waits"
        return f"Time {clock[frame]:.10g}{deadline}. {deed}."

    return caption


def _title(run: xr.Dataset) -> str:
    saved, people = run["saved"].isel(step=-1).values, run["waiting"].isel(step=0).sum().item()
    game = f", {run.attrs['mode']} game, scores {saved[0]}–{saved[1]}" if "mode" in run.attrs else ""
    return f"Evacuation{game}: {saved.sum()} of {people} people saved"


def _comparison_tables(results: xr.Dataset) -> list[ReportTable]:
    from experiments.evacuation.comparison import tabulate

    header, rows = tabulate(results)
    return [ReportTable(header, [[name, *(f"{mean:,.1f}" for mean in means)] for name, *means in rows], 1)]


_RUN = Kind(
    "roads weight shelter name clock actor action blocked position on_board saved waiting",
    _title,
    pictures.draw_routes,
    run_scene,
)
KINDS = {
    "evacuation-run": _RUN,
    "evacuation-game": _RUN,
    "evacuation-comparison": Kind(
        "saved expansions performance",
        lambda results: f"Evacuation: means over {results.sizes['scenario']:,} scenarios",
        pictures.draw_comparison,
        tables=_comparison_tables,
    ),
}
