"""The planner for maps, on generated streets and open ground, on one core.

    python -m benchmarks.routes [NAME …]

A NAME picks the cases whose names begin with it. Each chance is the exact filter's, in per cent.
"""

import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import xarray as xr

from benchmarks.search import thinned_grid
from benchmarks.timing import cpu_seconds
from experiments import search
from experiments.cli.console import print_table
from model import OneOf
from model.support.arrays import Floats

DEGREE = np.array([111_320, 110_574])  # metres east and north, at the equator
STEADY = {"transition": "walk", "speed": 4}
UNKNOWN = {"transition": "walk+stop=60min", "speed": OneOf([1, 2, 4, 5])}
LOST = {"distances": (0.3, 1.1, 3.2, 12.6)}

# The junctions along a side of the map, the model, the searchers and their hours.
STREETS: dict[str, tuple[int, dict[str, Any], int, int]] = {
    "town-steady": (35, STEADY, 3, 1),
    "town-unknown": (35, UNKNOWN, 3, 1),
    "town-person": (35, LOST, 3, 1),
    "city": (80, STEADY, 6, 2),
}
# The person's four distances, and the hours that one searcher has.
GROUND = {"ground-near": ((0.15, 0.3, 0.5, 1.0), 2), "ground-far": ((0.3, 1.1, 3.2, 12.6), 4)}


def streets(side: int) -> nx.Graph:
    """Crooked blocks of about 100 m, with some dead ends."""
    graph = thinned_grid(side, 0.6)
    random = np.random.default_rng(side)
    xy = 100 * np.column_stack(np.divmod(np.arange(side**2), side)) + random.uniform(-25, 25, (side**2, 2))
    for node, (lon, lat) in enumerate(xy / DEGREE):
        graph.nodes[node].update(lon=lon, lat=lat)
    for near, far, road in graph.edges(data=True):
        road["length"] = np.hypot(*(xy[far] - xy[near]))
    return graph


def turns_back(plan: xr.Dataset) -> int:
    """How often a searcher's line turns by over 150°."""
    count = 0
    for searcher in plan.searcher.values:
        steps = np.diff(plan.line_xy.values[plan.line_searcher.values == searcher], axis=0) @ [1, 1j]
        steps = steps[np.abs(steps) > 1e-9]
        count += (np.abs(np.angle(steps[1:] / steps[:-1], deg=True)) > 150).sum()
    return int(count)


def on_streets(name: str, folder: Path) -> list[str]:
    side, model, searchers, hours = STREETS[name]
    graph = streets(side)
    middle = side // 2 * (side + 1)
    story = {"start": middle, "since": "11:00", "until": "14:00", "searchers": [middle] * searchers}
    plan = partial(search.plan, graph, duration=f"{hours}h", **story, **model)
    quick = plan(budget=100)
    seconds, full = cpu_seconds(plan)
    page_seconds, _ = cpu_seconds(partial(search.save_plan, full, folder / f"{name}.html"))
    return [
        name,
        f"{graph.size('length') / 1000:,.0f}",
        f"{searchers} × {hours} h",
        *(f"{100 * each.attrs['value']:.1f}" for each in (quick, full)),
        f"{turns_back(full) / (searchers * hours):.1f}",
        f"{seconds:.1f}",
        f"{page_seconds:.1f}",
    ]


def expanding_square(spacing: float) -> Floats:
    sides = np.arange(60)
    corners = np.append(0, np.cumsum(spacing * (sides // 2 + 1) * 1j**sides))
    return np.column_stack([corners.real, corners.imag])


def parallel_sweeps(spacing: float, metres: float) -> Floats:
    """Over the square around the start that takes so many metres, with the walk to its corner."""
    side = np.roots([1 / spacing, 1 + 0.5**0.5, -metres]).max()
    rows = np.arange(-side / 2, side, spacing)
    return np.array([[(-1) ** row * x, y] for row, y in enumerate(rows) for x in (-side / 2, side / 2)])


def on_ground(name: str, folder: Path) -> list[str]:
    """The only road is 1.5 km from where the person set out."""
    distances, hours = GROUND[name]
    road = nx.Graph([("a", "b", {"length": 110.6})])
    nx.set_node_attributes(road, {"a": {"lon": 0.0135, "lat": 0}, "b": {"lon": 0.0135, "lat": 0.001}})
    story = {"start": "0.0,0.0", "since": "8:00", "until": "14:00", "distances": distances}
    plan = partial(
        search.plan, road, searchers=["0.0,0.0"], searcher_ground_speed=2, duration=f"{hours}h", **story
    )
    patterns = []
    for line in expanding_square(40), np.vstack([[0, 0], parallel_sweeps(40, 2000 * hours)]):
        path = folder / "pattern.geojson"
        path.write_text(json.dumps({"type": "LineString", "coordinates": (line / DEGREE).tolist()}))
        patterns.append(plan(routes=path, budget=0).attrs["given_value"])
    seconds, ours = cpu_seconds(plan)
    chances = [f"{100 * chance:.1f}" for chance in (*patterns, ours.attrs["value"])]
    legs = sum("bearing" in text for text in ours.leg_text.values)
    return [name, f"{hours} h", *chances, f"{legs / hours:.1f}", f"{seconds:.1f}"]


def main() -> None:
    warnings.filterwarnings("ignore", ".*pattern.geojson")  # they run on past the time, and off the map
    wanted = tuple(sys.argv[1:]) or ""
    tables = [
        (
            STREETS,
            on_streets,
            ["km", "team", "budget 100", "default", "turns back an hour", "seconds", "page"],
        ),
        (
            GROUND,
            on_ground,
            ["time", "expanding square", "parallel sweeps", "ours", "compass legs an hour", "seconds"],
        ),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for cases, measure, header in tables:
            rows = [measure(name, Path(folder)) for name in cases if name.startswith(wanted)]
            if rows:
                print_table(["case", *header], rows)


if __name__ == "__main__":
    main()
