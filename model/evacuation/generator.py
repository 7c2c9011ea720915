"""Random road maps."""

import dataclasses

import numpy as np

from model.errors import InputError, check_count
from model.evacuation.floods import Floods, check_chance
from model.evacuation.paths import distances_to
from model.evacuation.rules import build_network, pace
from model.evacuation.scenario import HEAVIEST, MAX_VERTICES, Scenario, check_amount
from model.support.arrays import Floats, Integers

_SPARE_ROADS = 0.5  # for each vertex, beyond those that keep the map connected
_SPACING = 7  # the typical weight


def generate(
    vertices: int = 30,
    sites: int = 8,
    shelters: int = 2,
    *,
    k: float = 0,
    slack: float = 0.6,
    floods: float = 0,
    seed: int = 0,
) -> Scenario:
    """A connected, planar map with 1 to 9 people at each site, and nobody at vertex 1.

    The deadline is `slack` times an estimate of the time that one vehicle needs, at this K, to save everyone.
    `floods` is the share of the vertices that may flood. It changes nothing else.
    """
    check_count("the number of vertices", vertices, 4, MAX_VERTICES)
    check_count("the number of sites", sites)
    check_count("the number of shelters", shelters)
    if sites + shelters >= vertices:
        raise InputError(f"{sites} sites and {shelters} shelters need over {sites + shelters} vertices")
    rng = np.random.default_rng([check_count("the seed", seed, 0), vertices, sites, shelters])
    points = rng.random((vertices, 2)) * _SPACING * np.sqrt(vertices)
    ends, lengths = lay_roads(points, int(vertices * (1 + _SPARE_ROADS)), rng)
    roads = {(a, b): weight for (a, b), weight in zip((ends + 1).tolist(), lengths.tolist(), strict=True)}
    places = (rng.permutation(vertices - 1) + 2).tolist()
    people = dict(zip(places[:sites], rng.integers(1, 10, sites).tolist(), strict=True))
    scenario = Scenario(range(1, vertices + 1), roads, people, places[sites : sites + shelters])
    deadline = np.ceil(check_amount("the slack", slack) * _time_for_everyone(scenario, k))
    low = rng.permutation(vertices)[: int(np.ceil(check_chance("the floods' share", floods) * vertices))] + 1
    return dataclasses.replace(scenario, deadline=min(deadline, HEAVIEST), floods=storm_over(low, rng))


def storm_over(low: Integers, rng: np.random.Generator) -> Floods | None:
    """Strong floods at these vertices, and no other risk."""
    flooding = dict(zip(low.tolist(), (rng.integers(15, 34, len(low)) / 100).tolist(), strict=True))
    return Floods({}, flooding, weather=(0.5, 0.3, 0.2), cut=4, leak=0) if flooding else None


def lay_roads(points: Floats, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """The shortest spanning tree of the points, and some other sides of their triangulation."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial import Delaunay

    sides = Delaunay(points).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    ends = np.unique(np.sort(sides), axis=0)
    length = np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1)
    tree = minimum_spanning_tree(coo_array((length, ends.T), shape=(len(points),) * 2))
    in_tree = np.asarray((tree + tree.T)[ends[:, 0], ends[:, 1]]).ravel() > 0
    order = np.argsort(np.where(in_tree, 0, length * rng.random(len(length))))
    kept = order[:count]
    return ends[kept], np.ceil(length[kept])


def _time_for_everyone(scenario: Scenario, k: float) -> float:
    """A tour of that many random points, plus the drag of carrying each person to the nearest shelter."""
    network = build_network(scenario, k)
    home = distances_to(network, np.flatnonzero(network.shelter))[network.site >= 0]
    tour = 1.3 * _SPACING * np.sqrt(len(scenario.vertices) * len(home))
    return float(
        (tour * pace(network, 0) + network.drag * home @ list(scenario.people.values())) / network.unit
    )
