"""What an action does. The simulator runs these functions as they stand, and the games compile them.

Kernels know a vertex by its position, and count time in ticks. A tick is small enough that decimal weights,
K and the deadline are all whole numbers of it, so sums and ties are exact: 0.1 + 0.2 meets 0.3.
"""

from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

from model.compiled import jitable
from model.core.graph import Graph
from model.evacuation.scenario import Scenario, check_amount
from model.support.arrays import Flags, Floats, Indices, Integers, owners

VERTEX, LOAD, SAVED = range(3)  # a vehicle is a row of these three integers
NO_OP = -1
NO_DEADLINE = 1e200
# Long decimals do not fit whole ticks, so a deadline gives way by this share: up to 13 digits, under a tick.
ROUNDING = 2.0**-44


class Network(NamedTuple):
    """The ways out of vertex i are edges start[i] to start[i + 1], lowest neighbour first."""

    start: Indices
    neighbour: Indices
    length: Floats  # (edges,) infinite once the road is blocked
    site: Integers  # (vertices,) the place of a vertex in the list of people waiting, or −1
    shelter: Flags  # (vertices,)
    empty_pace: float  # ticks for each unit of length, with nobody on board
    drag: float  # and for each person on board
    unit: float  # ticks in one unit of time
    deadline: float  # in ticks


class Paced(Protocol):
    @property
    def empty_pace(self) -> float: ...
    @property
    def drag(self) -> float: ...


def build_network(scenario: Scenario, k: float) -> Network:
    size = len(scenario.vertices)
    first = scenario.vertices[0]
    ends = np.array(list(scenario.roads), np.int64).reshape(-1, 2) - first
    graph = Graph(scenario.vertices, ends)
    start, neighbour, reverse = graph.adjacency
    scale, lengths = _whole_lengths(np.array(list(scenario.roads.values())))
    length = np.empty(len(neighbour))
    upward = owners(start) < neighbour
    length[upward] = length[reverse[upward]] = lengths
    site = np.full(size, -1)
    shelter = np.zeros(size, bool)
    site[[vertex - first for vertex in scenario.people]] = range(len(scenario.people))
    shelter[[vertex - first for vertex in scenario.shelters]] = True
    drag, pace = _as_fraction(check_amount("K", k)).as_integer_ratio()
    deadline = NO_DEADLINE
    if scenario.deadline is not None:
        deadline = float(_as_fraction(scenario.deadline) * scale * pace) * (1 + ROUNDING)
    return Network(
        start, neighbour, length, site, shelter, float(pace), float(drag), float(scale * pace), deadline
    )


def _whole_lengths(weights: Floats) -> tuple[int, Floats]:
    for scale in (10**digits for digits in range(13)):
        if np.array_equal(np.round(weights * scale) / scale, weights):
            return scale, np.round(weights * scale)
    return 1, weights


def _as_fraction(number: float) -> Fraction:
    """The fraction that was meant: 1/10 for 0.1, and 1/3 for 1 / 3."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if float(simple) == number else Fraction(f"{number:.60f}").limit_denominator(10**30)


@jitable
def pace(network: Paced, load: int) -> float:
    """Ticks for each unit of length: 1 + K·p."""
    return network.empty_pace + network.drag * load


@jitable
def on_board(network: Network, vehicle: Integers, waiting: Integers) -> int:
    """The load once the vehicle's next action begins."""
    site = network.site[vehicle[VERTEX]]
    return vehicle[LOAD] + (waiting[site] if site >= 0 else 0)


@jitable
def can_traverse(network: Network, clock: float, load: int, edge: int) -> bool:
    return clock + network.length[edge] * pace(network, load) <= network.deadline


@jitable
def pick_up(network: Network, vehicle: Integers, waiting: Integers) -> None:
    vehicle[LOAD] = on_board(network, vehicle, waiting)
    if network.site[vehicle[VERTEX]] >= 0:
        waiting[network.site[vehicle[VERTEX]]] = 0


@jitable
def drive(network: Network, clock: float, vehicle: Integers, edge: int) -> float:
    """Take an edge or NO_OP, and return the new clock. A move that is blocked or too late is a no-op."""
    if edge == NO_OP or not can_traverse(network, clock, vehicle[LOAD], edge):
        return clock + network.unit
    clock += network.length[edge] * pace(network, vehicle[LOAD])
    vehicle[VERTEX] = network.neighbour[edge]
    if network.shelter[vehicle[VERTEX]]:
        vehicle[SAVED] += vehicle[LOAD]
        vehicle[LOAD] = 0
    return clock
