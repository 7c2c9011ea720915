"""A plan as a scene."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import xarray as xr

from experiments.report.figures import BLUE, GREEN, GREY, RED, SKY
from experiments.report.player import surveys
from experiments.report.player.boards import Board, Nodes
from experiments.report.player.scene import Curve, Event, Heat, Layer, Scene, Token, Trail, pace_for
from experiments.report.player.style import CREW, INK, Style
from model.arrays import Floats, Integers

_MILESTONE, _LIKELIEST = Style("milestone", "diamond", INK), Style("likeliest find", "star", GREEN)
_END = Style("end of the plan", "square", GREY, size=0.8)
_MILESTONES = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 0.99])


def plan_scene(plan: xr.Dataset) -> Scene:
    """The search as it goes for as long as nobody finds the target."""
    nodes, rounds, found = Nodes(plan["node"].values), plan["round"].values, plan["found"].values
    board, routes = nodes.board(plan), nodes.find(plan["route"].transpose("searcher", "round").values)
    tokens, trails = [], []
    colours = cycle((BLUE, GREEN, SKY) if board.roads else (RED, GREEN, *CREW[1:]))  # apart from the belief's
    for number, route, way, colour in zip(
        plan["searcher"].values, routes, _ways(plan, nodes, board), colours, strict=False
    ):
        tokens.append(
            Token.plain(Style(f"searcher {number}", "square", colour, size=0.9), route, text=str(number))
        )
        trails.append(Trail(Style("", "dash", colour), *way))
    looks = np.tile(rounds[1:], len(routes))
    reach = np.full(len(looks), 0 if board.roads else plan.attrs.get("range", 0))
    curves = {"found": ("chance of a find, %", INK), "given_found": ("by your own routes, %", GREY)}

    def caption(frame: int) -> str:
        so_far, now = map(_percent, (found[frame], found[frame] - found[frame - 1]))
        return f"Chance of a find: {so_far} so far, {now} in this round." if frame else "The search begins."

    return Scene(
        board,
        "round",
        rounds,
        caption,
        tokens,
        surveys.range_marks(surveys.in_range(plan, nodes, routes[:, 1:].ravel(), reach), looks, looks + 1),
        [Curve(*look, 100 * plan[name].values) for name, look in curves.items() if name in plan],
        list(_events(plan)),
        [Heat("target, if not yet found", BLUE, plan["belief"].transpose("round", "node").values)],
        [Layer("", (0,))],
        trails=trails,
        key=[Style("route", "dash", GREY)],
        pace=pace_for(len(rounds)),
        clock_name=surveys.clock_names(plan),
    )


def _ways(plan: xr.Dataset, nodes: Nodes, board: Board) -> list[tuple[Floats, Integers]]:
    """Each searcher's line on the board, and the round that reaches each of its points."""
    if board.map:
        from experiments.search.lines import route_lines

        lines = route_lines(plan, board.map.graph)
        return [
            (board.map.plane.flat(line.points), np.ceil(line.moment - 1e-9).astype(int)) for line in lines
        ]
    own = plan["way_searcher"].values == plan["searcher"].values[:, None]
    return [
        (board.points[nodes.find(plan["way"].values[each])], plan["way_round"].values[each]) for each in own
    ]


def _events(plan: xr.Dataset) -> Iterator[Event]:
    found, facts = plan["found"].values, plan.attrs
    passed = dict(zip(found.searchsorted(_MILESTONES).tolist(), _MILESTONES, strict=True))
    for round, share in passed.items():
        if round < len(found):
            yield Event(_MILESTONE, round, f"the chance reaches {share:.0%}")
    if found[-1]:
        yield Event(
            _LIKELIEST, int(np.diff(found).argmax()) + 1, "no round has a better chance than this one"
        )
    bound = "no plan does better" if facts["optimal"] else f"no plan can pass {facts['upper_bound']:.3g}"
    yield Event(_END, len(found) - 1, f"its value is {facts['value']:.3g}, and {bound}")


def _percent(chance: float) -> str:
    return "over 99.9%" if 0.999 < chance < 1 - 1e-9 else f"{100 * chance:.3g}%"
