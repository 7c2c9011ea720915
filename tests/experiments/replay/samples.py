"""Files as each kind was first stored. Every later release must show them, so they are never made again."""

import base64
import gzip
import json
import re
from pathlib import Path

import networkx as nx

from model.io.datasets import load_dataset

STORED = Path(__file__).parent / "stored"
NAMES = sorted(path.stem for path in STORED.glob("*.nc"))
PLAYABLE = ["beliefs", "capture-game", "chase-game", "evacuation-game", "evacuation-run", "search-plan"]
PLAYABLE += ["evacuation-floods"]
PLAYABLE += ["beliefs-ground", "search-plan-streets", "beliefs-streets-0.2", "search-plan-streets-0.2"]
ROOMS = [f"Main Building, Second Floor, East Wing, Room {number}" for number in range(201, 206)]
MARKUP = ["<b>bold</b>", "</script>", "$x$", "$\\oops{$", "<!--", '"&amp;', "${title}", "{0}"]


def path(name):
    return STORED / f"{name}.nc"


def sample(name):
    return load_dataset(path(name))


def markup_beliefs():
    from inference import track

    log = {"round": [1, 2], "agent": MARKUP[:2], "survey": MARKUP[3:5], "found": [False, True]}
    return track(nx.cycle_graph(MARKUP), log, path=True).assign_attrs(graph=MARKUP[1] + MARKUP[0])


def bent_road_beliefs():
    """Two roads from a to b: one straight, and one that bends at (0, 200) and (400, 200)."""
    from inference import track

    graph = nx.MultiGraph()
    graph.add_nodes_from([("a", {"x": 0, "y": 0}), ("b", {"x": 400, "y": 0})])
    graph.add_edge("a", "b", length=400)
    graph.add_edge("a", "b", length=800, geometry="LINESTRING (0 0, 0 200, 400 200, 400 0)")
    log = {"round": [1, 2], "x": [200, 390], "y": [10, 190], "range": [50, 60], "found": [False, True]}
    return track(graph, log, speed=3, round_length="1min")


def packed(page):
    """The scene that a page holds."""
    return json.loads(gzip.decompress(base64.b64decode(re.search('id="scene"[^>]*>([^<]*)', page)[1])))


def town_story():
    """The arguments of `track` for the example town: a log with a ping, and a track that is walked."""
    examples = Path(__file__).parents[3] / "examples"
    model = "--transition walk --speed 4 --round-length 5min --start 122 --since 14:00 --until 15:25"
    walked = ["--walked", examples / "town.gpx", "--time-zone", "Europe/Amsterdam"]
    return [examples / "town.graphml", examples / "town.csv", *model.split(), *walked]
