"""A plan as a scene: the search as it goes, for as long as nobody finds the target."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import xarray as xr

from experiments.report.figures import GREEN, GREY, RED, SEARCHER_COLOURS
from experiments.report.player import surveys
from experiments.report.player.boards import Board, Nodes, StreetMap
from experiments.report.player.evidence import Evidence
from experiments.report.player.scene import (
    Curve,
    Event,
    Heat,
    Layer,
    Marks,
    Scene,
    Stop,
    Token,
    Trail,
    pace_for,
)
from experiments.report.player.style import INK, OVER_BAND, WHITE, Style
from experiments.report.tables import ReportTable
from experiments.search.summary import verdict
from model.maps.shapes import interpolate
from model.support.arrays import Floats
from model.support.display import percent

_MILESTONE = Style("milestone", "diamond", INK)
_LIKELIEST = Style("likeliest find", "star", GREEN)
_END = Style("end of the plan", "square", GREY, size=0.8)
_START = Style("searchers' start", "disc", WHITE, INK, 0.6, notable=False)
_GIVEN = Style("your own routes", "dash", "#7DE8B4", OVER_BAND.colour)
_MILESTONES = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 0.99])
_CURVES = {"found": ("chance of a find so far", INK), "given_found": ("by your own routes", GREY)}


def plan_scene(plan: xr.Dataset) -> Scene:
    nodes = Nodes(plan["node"].values)
    board = nodes.board(plan)
    rounds = plan["round"].values
    found = plan["found"].values
    routes = nodes.find(plan["route"].transpose("searcher", "round").values)
    tokens = []
    trails = []
    for index, ((points, times), colour) in enumerate(
        zip(_ways(plan, nodes, board), cycle(SEARCHER_COLOURS))
    ):
        style = Style(f"searcher {index + 1}", "square", colour, size=0.9)
        token = Token.plain(style, routes[index], text=str(index + 1))
        briefing, starts = _briefing(plan, index + 1)
        if "line_xy" in plan:  # the line gets a point for each round and leg, so that it can end at either
            token = token._replace(points=interpolate(rounds, times, points))
            moments = np.union1d(times, [*rounds, *starts])
            points = interpolate(moments, times, points)
            times = moments
        corners = (times.searchsorted(starts + 1e-9) - 1).tolist()
        stops = list(map(Stop, corners, starts.tolist(), (row[0] for row in briefing.rows)))
        way = Style("", "dash", colour, size=1.1 + index % 3)
        trails.append(Trail(way, points, np.ceil(times - 1e-9).astype(int), index, briefing, stops))
        tokens.append(token)
    looks = np.tile(rounds[1:], len(routes))
    reach = np.full(len(looks), 0 if isinstance(board, StreetMap) else plan.attrs.get("range", 0))
    marks = surveys.range_marks(surveys.in_range(plan, nodes, routes[:, 1:].ravel(), reach), looks, looks + 1)
    offsets = np.array([trail.points[0] for trail in trails]) - board.points[routes[:, 0]]
    if not board.labels_fit:
        marks.append(Marks.on_nodes(_START, routes[:, 0], 0, len(rounds), offset=offsets))
    if "given_line_xy" in plan:
        breaks = np.flatnonzero(np.diff(plan["given_line_searcher"].values)) + 1
        drawn = np.insert(board.flat(plan["given_line_xy"].values), breaks, np.nan, axis=0)
        trails.append(Trail(_GIVEN, drawn, np.zeros(len(drawn), np.int64)))
    logged = plan.drop_vars("found").rename(survey_found="found") if "survey_found" in plan else plan
    evidence = Evidence.on_map(logged, nodes, board, start_size=1.6)  # it shows behind a searcher

    def caption(frame: int) -> str:
        if frame == 0:
            return f"The search begins. By its end, the chance of a find is {percent(found[-1], 2)}."
        now = found[frame] - found[frame - 1]
        return f"Chance of a find: {percent(found[frame], 2)} so far, {percent(now, 2)} in this round."

    return Scene(
        board,
        "round",
        rounds,
        caption,
        tokens,
        evidence.marks + marks,
        [Curve(*look, 100 * plan[name].values, "%") for name, look in _CURVES.items() if name in plan],
        list(_events(plan)),
        [Heat("target, if not yet found", RED, plan["belief"].transpose("round", "node").values)],
        [Layer("", (0,))],
        trails=trails + evidence.trails,
        areas=evidence.areas,
        pace=pace_for(len(rounds)),
        clock_name=surveys.clock_names(plan),
        follow="nothing",
        view=board.frame(np.concatenate([evidence.points(board), *(trail.points for trail in trails)])),
    )


def _ways(plan: xr.Dataset, nodes: Nodes, board: Board) -> list[tuple[Floats, Floats]]:
    """Each searcher's line on the board, and when they reach each of its points, in rounds."""
    if board.space is not None:
        from experiments.search.lines import route_lines

        return [(board.flat(line.points), line.moment) for line in route_lines(plan, board.space.graph)]
    own = plan["way_searcher"].values == plan["searcher"].values[:, None]
    return [
        (board.points[nodes.find(plan["way"].values[each])], plan["way_round"].values[each]) for each in own
    ]


def _briefing(plan: xr.Dataset, searcher: int) -> tuple[ReportTable, Floats]:
    """A searcher's legs and holds, or else their node in each round; and when each begins, in rounds."""
    title = f"Searcher {searcher}"
    if "leg_text" in plan:
        legs = plan.isel(leg=plan["leg_searcher"].values == searcher)
        columns = (legs[name].values.tolist() for name in ("leg_time", "leg_text", "leg_place"))
        table = ReportTable(["time", "what to do", "from"], list(zip(*columns, strict=True)), 3, title)
        return table, legs["leg_seconds"].values / plan.attrs["round_seconds"]
    from model.maps.stored import stored_time

    rounds = plan["round"].values
    times = [
        stored_time(plan, round, brief=True) if "time" in plan else f"round {round}"
        for round in rounds.tolist()
    ]
    route = map(str, plan["route"].isel(searcher=searcher - 1).values.tolist())
    return ReportTable(["time", "node"], list(zip(times, route, strict=True)), 2, title), rounds


def _events(plan: xr.Dataset) -> Iterator[Event]:
    found = plan["found"].values
    passed = dict(zip(found.searchsorted(_MILESTONES).tolist(), _MILESTONES, strict=True))
    for round, share in passed.items():
        if round < len(found):
            yield Event(_MILESTONE, round, f"the chance reaches {percent(share, 0)}")
    if found[-1]:
        yield Event(
            _LIKELIEST, int(np.diff(found).argmax()) + 1, "no round has a better chance than this one"
        )
    outcome = verdict(plan).removesuffix(".")
    yield Event(_END, len(found) - 1, outcome[0].lower() + outcome[1:])
