"""Tracking on street maps: how exact the walk is, and what a town and a city cost.

python -m benchmarks.maps [MAP START]    MAP, with lengths and coordinates, stands in for the example town
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import process_cost
from experiments.cli.console import print_table
from model.maps.map import Coordinates, Map

TOWN = Path(__file__).parent.parent / "examples" / "town.graphml"
SPEED, TURN_TIME = 5 / 3.6, 900

# A square of streets 60 to 140 m long, a tenth of them missing. It is made in a child, to keep us small.
_CITY = """
import sys
import numpy as np
import pandas as pd

side, rng = int(sys.argv[1]), np.random.default_rng(0)
grid = np.arange(side * side).reshape(side, side)
ends = np.concatenate([np.stack([a[:-1], a[1:]], axis=-1).reshape(-1, 2) for a in (grid, grid.T)])
ends = ends[rng.random(len(ends)) < 0.9]
xy = 100.0 * np.column_stack(np.divmod(grid.ravel(), side)) + rng.uniform(-20, 20, (side * side, 2))
length = np.hypot(*(xy[ends[:, 0]] - xy[ends[:, 1]]).T).round(1)
pd.DataFrame({"from": ends[:, 0], "to": ends[:, 1], "length": length}).to_csv("city.csv", index=False)
nodes = np.unique(ends)
pd.DataFrame({"node": nodes, "x": xy[nodes, 0], "y": xy[nodes, 1]}).to_csv("nodes.csv", index=False)
x = y = 50 * side
open("log.csv", "w").write(f"time,x,y,range,found\\n10:00,{x},{y},300,no\\n11:00,{x + 900},{y},500,yes\\n")
"""
_THREE_HOURS = [
    "--transition",
    "walk",
    "--speed",
    "5",
    "--round-length",
    "1min",
    "--since",
    "9:00",
    "--until",
    "12:00",
]


def costs(town: Path) -> None:
    command = ["-c", "from experiments.cli.main import main; main()", "track"]
    small = [str(town), "--one-way", "ignore", *_THREE_HOURS, "--plot", "map.png"]
    city = ["city.csv", "log.csv", "--nodes-file", "nodes.csv", "--start", "15800,15800", *_THREE_HOURS]
    with tempfile.TemporaryDirectory() as folder:
        process_cost(["-c", _CITY, "317"], folder)
        process_cost([*command, *small], folder)  # compiles, if nothing has yet
        Path(folder, "gap.csv").write_text("round\n1\n20000000\n")
        cases = {
            "import numba, xarray, matplotlib": ["-c", "import numba, xarray, matplotlib.figure"],
            f"{town.name}, with its picture": [*command, *small],
            "100,000 junctions": [*command, *city],
            "and a picture and GeoJSON": [*command, *city, "--plot", "city.png", "--out", "city.geojson"],
            "12 nodes, 20 million empty rounds": [*command, str(TOWN.with_name("house.csv")), "gap.csv"],
        }
        measured = {name: process_cost(arguments, folder) for name, arguments in cases.items()}
    rows = [(name, f"{cost.cpu:.1f}", f"{cost.mebibytes:,.0f}") for name, cost in measured.items()]
    print_table(["three hours in one-minute rounds", "CPU s", "peak MiB"], rows)


def person(town: Path, start: str, distances: str) -> None:
    command = [
        "-c",
        "from experiments.cli.main import main; main()",
        "track",
        str(town),
        "--one-way",
        "ignore",
    ]
    command += ["--start", start, "--since", "2026-05-09 12:00"]
    process_cost([*command, "--until", "12:01"], ".")  # compiles, if nothing has yet
    rows = []
    for name, lost in (("a person", []), ("a lost person", ["--distances", distances])):
        costs = [
            process_cost([*command, *lost, "--until", f"2026-05-{until}"], ".")
            for until in ("09 12:01", "09 15:00", "10 12:00")
        ]
        rows.append((name, *(f"{cost.cpu:.1f}" for cost in costs), f"{costs[-1].mebibytes:,.0f}"))
    print_table(["CPU s", "a minute", "three hours", "a day", "peak MiB"], rows, title=f"\n{town.name}")


def an_hour(graph: Map, start: int, seconds: int, speed: float = SPEED) -> Any:
    from inference import track

    options = {"speed": 3.6 * speed, "round_length": f"{seconds}s", "start": graph.labels[start]}
    return track(graph, {"round": [1, 1 + 3600 // seconds]}, transition="walk", **options).isel(
        round=slice(1, None)
    )


def straight_roads() -> None:
    rng, rows = np.random.default_rng(0), []
    for gap in (6000, 100, 5):
        xs = np.union1d([-6000, 0, 6000], rng.uniform(-6000, 6000, 12_000 // gap - 2))
        places, nodes = Coordinates(np.column_stack([xs, 0 * xs])), np.arange(len(xs))
        road = Map(nodes.tolist(), np.c_[nodes[:-1], nodes[1:]], length=np.diff(xs), coordinates=places)
        for km_per_h, seconds in ((5, 10), (5, 60), (5, 900), (4.3, 60)):
            speed = km_per_h / 3.6
            beliefs = an_hour(road, int(np.abs(xs).argmin()), seconds, speed)
            belief = beliefs.belief.values
            x = beliefs.x.values
            turns = seconds * np.arange(1, len(belief) + 1) / TURN_TIME
            exact = speed * TURN_TIME * np.sqrt(2 * (turns - 1 + np.exp(-turns)))
            error = np.abs(np.sqrt(belief @ x**2) - exact)
            ahead = ((belief > 0) * np.abs(x)).max(axis=1) - speed * TURN_TIME * turns
            errors = f"{error.max():.1f}", f"{(error / exact).max():.2%}", f"{error[-1] / exact[-1]:.3%}"
            rows.append((gap, km_per_h, seconds, *errors, f"{ahead.max():.0f}"))
    header = ["mean edge, m", "km/h", "round, s", "worst, m", "worst", "after an hour", "ahead, m"]
    print_table(
        header, rows, title="\nThe spread on a straight road, against its closed form", text_columns=0
    )


def districts(town: Path) -> None:
    from scipy.sparse.csgraph import dijkstra

    from model.io.graph_files import read_graph
    from model.maps.roads import cut_roads
    from model.maps.stored import stored_space

    graph, rows = read_graph(town, one_way="ignore"), []
    bounds = [np.linspace(axis.min(), axis.max(), 5)[1:-1] for axis in graph.coordinates.xy.T]

    def by_district(graph: Map, start: int, seconds: int) -> np.ndarray:
        beliefs = an_hour(graph, start, seconds)
        district = 4 * np.digitize(beliefs.x, bounds[0]) + np.digitize(beliefs.y, bounds[1])
        return (beliefs.belief.values @ np.eye(16)[district])[300 // seconds - 1 :: 300 // seconds]

    starts = np.random.default_rng(0).choice(len(graph), 10, replace=False)
    usual = np.array([by_district(graph, start, 60) for start in starts])
    changes = {
        "a vertex every 23 m": (cut_roads(graph, 23)[0], 60),
        "30 s": (graph, 30),
        "20 s": (graph, 20),
    }
    for name, (changed, seconds) in changes.items():
        moved = np.abs([by_district(changed, start, seconds) for start in starts] - usual)
        worst = moved.max(axis=2)
        rows.append(
            (
                name,
                f"{worst.max():.4f}",
                f"{worst[:, 2:].max():.4f}",
                f"{(worst > 0.02).sum()} of {worst.size}",
            )
        )
    title = f"\n{town.name} in 16 districts, from 10 starts, every 5 minutes for an hour"
    lead = 0.0
    for start in starts:
        beliefs = an_hour(graph, start, 60)
        distance = dijkstra(stored_space(beliefs).steps(), indices=start)
        ahead = distance > 60 * SPEED * np.arange(1, 61)[:, None] + 25
        lead = max(lead, (beliefs.belief.values * ahead).sum(axis=1).max())
    print_table(
        ["change from one-minute rounds", "greatest move", "from 15 min on", "above 0.02"], rows, title=title
    )
    print(f"The most probability that is ever over 25 m ahead of the target's speed: {lead:.4f}")


def open_ground(people: int = 100_000, tick: int = 3) -> None:
    """The chance of a find in half an hour far from any road, against people who walk in continuous space."""
    from inference import track
    from inference.searching import find_chances
    from model import Model
    from model.maps.looks import Searcher

    far_road = Map(
        "ab", [(0, 1)], length=[30], coordinates=Coordinates(np.array([[0, -1900.0], [30, -1900]]))
    )
    model = Model(far_road, transition="person", start=(0, 0))
    turns = np.arange(40)
    corners = {
        "an expanding square": np.append(0, np.cumsum(40 * (turns // 2 + 1) * 1j**turns)),
        "a straight line": np.array([-600 + 13j, 3000 + 50j]),
        "to and fro": np.tile([-150 + 20j, 150 + 30j], 8),
    }
    seconds = np.arange(0.0, 1801, tick)
    rows = []
    for lead in 5, 15, 60:
        belief = track(model, {"round": [1, lead + 1]}, history=False).state_belief.values
        places = _walkers_on_ground(people, tick, 60 * lead, len(seconds))
        for name, route in corners.items():
            at = np.interp(seconds * 2.4 / 3.6, np.append(0, np.abs(np.diff(route)).cumsum()), route)
            near = np.abs(places - at[:, None].astype(np.complex64)) <= 20
            simulated = np.mean(1 - 0.3 ** (near[0] + (near[1:] & ~near[:-1]).sum(axis=0)))
            searcher = Searcher(seconds, np.column_stack([at.real, at.imag]), None, 20, 0.3)
            claimed = find_chances(model, belief, [searcher], 30).found.sum()
            rows.append((lead, name, f"{claimed:.2%}", f"{simulated:.2%}", f"{claimed / simulated - 1:+.0%}"))
    print_table(["minutes after the start", "route", "claimed", "simulated", "error"], rows)


def _walkers_on_ground(people: int, tick: int, lead: int, moments: int) -> Any:
    """(moments, people) places as complex numbers, from `lead` seconds after they all left 0."""
    random = np.random.default_rng(0)
    stride = 0.7 * 4.8 / 3.6 * tick
    turns = stride / (600 * (1 - np.cos(np.pi / 4)))
    heading = np.exp(1j * np.pi / 4 * (random.integers(8, size=people) + 0.5))
    resting = np.zeros(people, bool)
    place = np.zeros(people, complex)
    places = np.empty((moments, people), np.complex64)
    for moment in range(-lead // tick, moments):
        places[max(moment, 0)] = place
        resting ^= random.random(people) < tick / np.where(resting, 480, 720)
        place += stride * heading * ~resting
        turn = random.choice([1, -1, 0], people, p=[turns, turns, 1 - 2 * turns])
        heading *= np.exp(1j * np.pi / 4 * turn * ~resting)
    return places


if __name__ == "__main__":
    chosen = Path(sys.argv[1]).resolve() if sys.argv[1:] else TOWN
    costs(chosen)
    person(chosen, sys.argv[2] if sys.argv[2:] else "122", "0.3,1.1,3.2,12.6")
    straight_roads()
    open_ground()
    districts(chosen)
