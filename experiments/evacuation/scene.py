"""An evacuation as a scene."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from experiments.evacuation.flood_scene import BLOCKED, with_floods
from experiments.report.figures import GREEN, GREY, ORANGE
from experiments.report.player.boards import Nodes
from experiments.report.player.scene import Curve, Event, Marks, Scene, Token, Trail
from experiments.report.player.style import CREW, Style

if TYPE_CHECKING:
    import xarray as xr

_SHELTER = Style("shelter", "square", "#9FE0CC", GREEN, 1.15)
_PEOPLE = Style("people waiting", "disc", "#FBDC9A", ORANGE, 1.1)
_EMPTIED = Style("people picked up", "disc", None, ORANGE, 1.1)
_END = Style("the end", "square", GREY, size=0.8)
_PICKED_UP = Style("picked up", "disc", ORANGE)
_RESCUED = Style("rescued", "star", GREEN)


def run_scene(run: xr.Dataset) -> Scene:
    nodes = Nodes(run["vertex"].values)
    steps = run.sizes["step"]
    board = nodes.laid_out(run["roads"].values, run["weight"].values)
    tokens: list[Token] = []
    trails = []
    curves = [Curve("people saved", GREEN, run["saved"].sum("agent").values)]
    for number, colour in zip(run["agent"].values, cycle(CREW)):
        vehicle = run.sel(agent=number)
        way = nodes.find(vehicle["position"].values)
        name = f"vehicle {number} ({vehicle['name'].item()}), from {board.labels[way[0]]}"
        token = Token.plain(Style(name, "van", colour, size=0.9), way, text=str(number))
        drives = np.flatnonzero(np.diff(way, prepend=-1)).repeat(2)  # twice, for a turn at each vertex
        trails.append(
            Trail(
                Style("", "dash", colour, size=0.5 + number), board.points[way[drives]], drives, len(tokens)
            )
        )
        tokens.append(token._replace(badge=vehicle["on_board"].values))
        if run.sizes["agent"] > 1:
            curves.append(Curve(f"by vehicle {number}", colour, vehicle["saved"].values))
    waiting = run["waiting"].transpose("step", "site").values
    sites = nodes.find(run["site"].values)
    emptied = (waiting > 0).sum(axis=0)
    when = np.flatnonzero(run["blocked"] >= 0)
    near, far = nodes.find(run["roads"].values[run["blocked"].values[when]]).T
    marks = [
        Marks.on_nodes(_SHELTER, np.flatnonzero(run["shelter"].values), 0, steps),
        Marks.on_nodes(_PEOPLE, sites, 0, emptied, waiting[0]),
        Marks.on_nodes(
            _EMPTIED,
            sites,
            emptied,
            steps,
            text=[f"{count} picked up" for count in waiting[0]] if len(sites) <= 20 else "",
        ),
        Marks.on_nodes(BLOCKED, near, when, steps, offset=(board.points[far] - board.points[near]) / 2),
    ]
    marks = [each for each in marks if len(each.node)]
    events = [*_events(run, nodes), Event(_END, int(run["step"][-1]), outcome(run))]
    scene = Scene(
        board,
        "step",
        run["step"].values,
        _captions(run),
        tokens,
        marks,
        curves,
        events,
        trails=trails,
        pace=2,
    )
    return with_floods(scene, run, nodes.find(run["roads"].values)) if "belief" in run else scene


def outcome(run: xr.Dataset) -> str:
    saved = run["saved"].isel(step=-1).values
    when = f" by time {run.attrs['time']:.10g}" if saved.any() else ""
    each = " and ".join(f"{count} by vehicle {number}" for number, count in enumerate(saved, 1))
    deadline = f"deadline {run.attrs['deadline']:.10g}" if "deadline" in run.attrs else "no deadline"
    total = f"{saved.sum()} of {_people(int(run['waiting'].isel(step=0).sum()))} saved{when}"
    return f"{total}{f', {each}' * (len(saved) > 1)} ({deadline}, K = {run.attrs['k']:g})"


def _events(run: xr.Dataset, nodes: Nodes) -> Iterator[Event]:
    """People board where an action starts, and are saved where it ends."""
    steps, actor, blocked = (run[name].values for name in ("step", "actor", "blocked"))
    position = run["position"].transpose("step", "agent").values
    node = nodes.find(position)
    waiting = run["waiting"].sum("site").values
    saved = run["saved"].sum("agent").values
    for frame in range(1, len(steps)):
        time = int(steps[frame])
        vehicle = f"vehicle {actor[frame]}"
        before = (frame - 1, actor[frame] - 1)
        after = (frame, actor[frame] - 1)
        if count := waiting[frame - 1] - waiting[frame]:
            text = f"{vehicle} takes {_people(count)} aboard at {position[before]}"
            yield Event(_PICKED_UP, time, text, int(node[before]))
        if count := saved[frame] - saved[frame - 1]:
            text = f"{vehicle} brings {_people(count)} to the shelter at {position[after]}"
            yield Event(_RESCUED, time, text, int(node[after]))
        if blocked[frame] >= 0:
            text = "{} blocks the road between {} and {}".format(
                vehicle, *run["roads"].values[blocked[frame]]
            )
            yield Event(BLOCKED._replace(name="blocked", size=1), time, text, int(node[after]))


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def _captions(run: xr.Dataset) -> Callable[[int], str]:
    clock, actor, action = (run[name].values for name in ("clock", "actor", "action"))
    position = run["position"].transpose("step", "agent").values
    deadline = f" of {run.attrs['deadline']:.10g}" if "deadline" in run.attrs else ""
    deeds = {
        "start": "Nobody has moved. ",
        "traverse": "Vehicle {} drives from {} to {}. ",
        "block": "",
        "failed": "Vehicle {} cannot make its drive, and waits. ",
        "no-op": "Vehicle {} waits. ",
    }

    def caption(frame: int) -> str:
        deed = deeds[action[frame]].format(actor[frame], *position[[frame - 1, frame], actor[frame] - 1])
        return f"{deed}Time {clock[frame]:.10g}{deadline}."

    return caption


def run_title(run: xr.Dataset) -> str:
    game = f", as a game ({run.attrs['mode']})" if "mode" in run.attrs else ""
    return f"Evacuating {_people(run['waiting'].isel(step=0).sum().item())}{game}"
