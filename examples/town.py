"""Writes an imaginary town on a river: town.graphml as OSMnx saves one, and town.osm as a raw extract."""

from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np

COLUMNS, ROWS, BLOCK = 11, 8, 170  # junctions, and the metres between them
RIVER, BRIDGES = 4, (1, 5)  # the river runs east of this column, and these rows cross it
CENTRE = np.array([3.0, 54.0])  # longitude and latitude
METRES_PER_DEGREE = np.array([65_576, 111_305])  # there
STREETS = ["Quay", "Mill", "Orchard", "Market", "Church", "Bridge", "School", "North"]  # by row
LANES = ["Pond", "Ash", "Birch", "Cedar", "West Bank", "East Bank", "Elm", "Hazel", "Lime", "Oak", "Yew"]

random = np.random.default_rng(4)
plan = nx.grid_2d_graph(COLUMNS, ROWS)
plan.remove_nodes_from([(i, j) for i, j in plan if np.hypot(i / 5 - 1, j / 3.5 - 1) > 1.12])
plan.remove_edges_from(((RIVER, j), (RIVER + 1, j)) for j in range(ROWS) if j not in BRIDGES)
for a, b in list(plan.edges):
    if random.random() < 0.17 and {a[0], b[0]} != {RIVER, RIVER + 1} and (a, b) not in nx.bridges(plan):
        plan.remove_edge(a, b)
place = {
    (i, j): BLOCK
    * (np.array([i - 5 + 0.4 * np.sin(j) + 0.5 * (i > RIVER), j - 3.5]) + random.normal(0, 0.13, 2))
    for i, j in plan
}
number = {junction: 101 + index for index, junction in enumerate(plan)}
town = nx.MultiDiGraph(crs="epsg:4326")
ways: list[tuple[list[int], dict[str, str]]] = []  # the extract's: the nodes of each, and its tags
spots = {number[junction]: place[junction] for junction in plan}  # and its nodes


def degrees(metres: np.ndarray) -> np.ndarray:
    return (CENTRE + metres / METRES_PER_DEGREE).round(6)


def new_spots(points: np.ndarray) -> list[int]:
    first = 1000 + len(spots)
    spots.update(enumerate(points, first))
    return list(range(first, first + len(points)))


def add_street(a: tuple[int, int], b: tuple[int, int], line: np.ndarray) -> None:
    length = round(sum(float(np.hypot(*(q - p))) for p, q in pairwise(line)), 1)
    for near, far, points in ((a, b, line), (b, a, line[::-1])):
        shape = ", ".join(f"{x} {y}" for x, y in degrees(points))
        bends = {"geometry": f"LINESTRING ({shape})"} if len(line) > 2 else {}
        town.add_edge(number[near], number[far], length=str(length), oneway="False", **bends)
    name = f"{STREETS[a[1]]} Street" if a[1] == b[1] else f"{LANES[a[0]]} Lane"
    ways.append(([number[a], *new_spots(line[1:-1]), number[b]], {"highway": "residential", "name": name}))


def bowed(a: tuple[int, int], b: tuple[int, int], bow: float) -> np.ndarray:
    along, (east, north) = np.linspace(0, 1, 7 if bow else 2)[:, None], place[b] - place[a]
    return place[a] + along * [east, north] + bow * np.sin(np.pi * along) * [-north, east]


for junction in plan:
    x, y = degrees(place[junction])
    town.add_node(number[junction], x=str(x), y=str(y))
for a, b in plan.edges:
    add_street(a, b, bowed(a, b, random.normal(0, 0.13) if random.random() < 0.3 else 0))
add_street((7, 7), (8, 6), bowed((7, 7), (8, 6), 0.25))  # a crescent
around = np.linspace(0, 2 * np.pi, 17)  # and a path round the pond
add_street((0, 3), (0, 3), place[0, 3] + np.column_stack([95 * (np.cos(around) - 1), 70 * np.sin(around)]))
nx.write_graphml(town, Path(__file__).with_suffix(".graphml"))

rows = np.linspace(-1, ROWS, 28)
river = BLOCK * np.column_stack([RIVER - 4.25 + 0.4 * np.sin(rows), rows - 3.5])
ways.append((new_spots(river), {"waterway": "river"}))
extract = ElementTree.Element("osm", version="0.6")
for spot, point in spots.items():
    lon, lat = degrees(point)
    ElementTree.SubElement(extract, "node", id=str(spot), lat=str(lat), lon=str(lon))
for index, (nodes, tags) in enumerate(ways, 1):
    way = ElementTree.SubElement(extract, "way", id=str(index))
    for spot in nodes:
        ElementTree.SubElement(way, "nd", ref=str(spot))
    for key, value in tags.items():
        ElementTree.SubElement(way, "tag", k=key, v=value)
ElementTree.indent(extract)
ElementTree.ElementTree(extract).write(Path(__file__).with_suffix(".osm"), "utf-8", xml_declaration=True)
