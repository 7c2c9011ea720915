"""Best-first search, A* and real-time A*, for any problem that can list a state's successors.

A* is Hart, Nilsson and Raphael's (1968). The real-time search is after Korf (1990), without its learning.

A state is a row of integers. A problem supplies `@jitable` functions:

    successors(problem, state, cost, children, step_costs) -> count
        fills the first rows of `children`, and what each step costs; `cost` is that of reaching `state`
    heuristic(problem, state, cost) -> an estimate of the cost still to pay; infinity drops the state
    is_goal(problem, state) -> bool

A search allocates nothing: it works in a `SearchSpace`, which can be used again and again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from model.compiled import jitable
from model.support.arrays import Floats, Integers

NOWHERE = -1

Successors = Callable[[Any, Integers, float, Integers, Floats], int]


class SearchSpace(NamedTuple):
    """The nodes of the last search. Node 0 is its start."""

    state: Integers  # (capacity, width)
    cost: Floats  # (capacity,) from the start
    parent: Integers  # (capacity,)
    slot: Integers  # (capacity,) each node's place in `table`
    table: Integers  # a hash table: 1 + the cheapest node of each state, or 0
    frontier: Floats  # (capacity, 3) a binary heap of (priority, tie-break, −node)
    children: Integers  # (branching, width)
    step_costs: Floats  # (branching,)
    used: Integers  # (1,) how many nodes there are


class Found(NamedTuple):
    node: int  # the goal; after a cut-off, the best frontier node; NOWHERE if no goal can be reached
    is_goal: bool
    expansions: int
    priority: float  # the node's. For A* it is cost + heuristic: a lower bound on the cheapest solution.


Search = Callable[[Any, SearchSpace, Any, int], Found]


def new_search_space(capacity: int, branching: int, width: int = 1) -> SearchSpace:
    """Room for `capacity` nodes of `width` integers, each with at most `branching` successors."""
    capacity += branching + 1
    return SearchSpace(
        state=np.empty((capacity, width), np.int64),
        cost=np.empty(capacity),
        parent=np.empty(capacity, np.int32),
        slot=np.empty(capacity, np.uint32),
        table=np.zeros(1 << (3 * capacity // 2).bit_length(), np.uint32),
        frontier=np.empty((capacity, 3)),
        children=np.empty((branching + 1, width), np.int64),
        step_costs=np.empty(branching + 1),
        used=np.zeros(1, np.int64),
    )


def bytes_per_node(width: int) -> int:
    """At most this much memory goes to each node of a `SearchSpace`."""
    return 8 * width + 52


def astar(
    successors: Successors,
    heuristic: Callable[[Any, Integers, float], float],
    is_goal: Callable[[Any, Integers], bool],
) -> Search:
    """Make `search(problem, space, start, max_expansions)`. An admissible heuristic makes it optimal."""

    @jitable
    def priority(problem: Any, state: Integers, cost: float) -> tuple[float, float]:
        ahead = float(heuristic(problem, state, cost))
        return cost + ahead, ahead

    return best_first(successors, priority, is_goal)


def best_first(
    successors: Successors,
    priority: Callable[[Any, Integers, float], tuple[float, float]],
    is_goal: Callable[[Any, Integers], bool],
) -> Search:
    """Make a search that expands the node with the lowest pair `priority(problem, state, cost)`.

    Among equals the newest goes first. A state is opened again when a cheaper way to it turns up.
    The search is cut off after `max_expansions`, or when its space is full.
    """

    @jitable
    def search(problem: Any, space: SearchSpace, start: Any, max_expansions: int) -> Found:
        _restart(space, start)
        node = NOWHERE
        count = 1
        waiting = 0
        expansions = 0
        cost_so_far = 0.0
        while True:
            for index in range(count):
                child = space.children[index]
                cost = cost_so_far + space.step_costs[index]
                slot = _find_slot(space, child)
                if space.table[slot] and space.cost[space.table[slot] - 1] <= cost:
                    continue
                first, second = priority(problem, child, cost)
                if first < np.inf:
                    added = _add_node(space, child, cost, node, slot)
                    _sift_up(space.frontier, waiting, (first, second, -float(added)))
                    waiting += 1
            while True:
                if waiting == 0:
                    return Found(NOWHERE, False, expansions, np.inf)
                best = space.frontier[0, 0]
                node = int(-space.frontier[0, 2])
                waiting -= 1
                _remove_top(space.frontier, waiting)
                if space.table[space.slot[node]] == node + 1:  # else a cheaper node has replaced it
                    break
            reached = is_goal(problem, space.state[node])
            full = space.used[0] + len(space.children) > len(space.cost)
            if reached or full or expansions >= max_expansions:
                return Found(node, reached, expansions, best)
            expansions += 1
            cost_so_far = space.cost[node]
            count = successors(problem, space.state[node], cost_so_far, space.children, space.step_costs)

    return search


@jitable
def first_step(space: SearchSpace, node: int) -> int:
    """The start's child on the way to `node`, or the start itself.

    This is real-time A*: cut a search off, take the first step toward the node it found, and search again.
    """
    while node > 0 and space.parent[node] > 0:
        node = int(space.parent[node])
    return node


@jitable
def _restart(space: SearchSpace, start: Any) -> None:
    """Forget the last search, in time proportional to its size, and offer `start` as the only child."""
    for node in range(space.used[0]):
        space.table[space.slot[node]] = 0
    space.used[0] = 0
    for word in range(len(start)):
        space.children[0, word] = start[word]
    space.step_costs[0] = 0.0


@jitable
def _find_slot(space: SearchSpace, state: Integers) -> int:
    """Where the table holds this state, or the free slot where it belongs."""
    mixed = 0
    for word in range(len(state)):
        mixed = ((mixed ^ int(state[word])) * 0x2545F4914F6CDD1D) & 0x7FFFFFFFFFFFFFFF
        mixed ^= mixed >> 32
    while True:
        slot = mixed & (len(space.table) - 1)
        same = True
        if space.table[slot]:
            for word in range(len(state)):
                same &= space.state[space.table[slot] - 1, word] == state[word]
        if same:
            return slot
        mixed = slot + 1


@jitable
def _add_node(space: SearchSpace, state: Integers, cost: float, parent: int, slot: int) -> int:
    node = space.used[0]
    space.used[0] += 1
    for word in range(len(state)):
        space.state[node, word] = state[word]
    space.cost[node] = cost
    space.parent[node] = parent
    space.slot[node] = slot
    space.table[slot] = node + 1
    return node


@jitable
def _entry(heap: Floats, place: int) -> tuple[float, float, float]:
    return heap[place, 0], heap[place, 1], heap[place, 2]


@jitable
def _put(heap: Floats, place: int, entry: tuple[float, float, float]) -> None:
    heap[place, 0], heap[place, 1], heap[place, 2] = entry


@jitable
def _before(a: tuple[float, float, float], b: tuple[float, float, float]) -> bool:
    return (a[0] < b[0]) | ((a[0] == b[0]) & ((a[1] < b[1]) | ((a[1] == b[1]) & (a[2] < b[2]))))


@jitable
def _sift_up(heap: Floats, hole: int, entry: tuple[float, float, float]) -> None:
    while hole > 0 and _before(entry, _entry(heap, (hole - 1) >> 1)):
        _put(heap, hole, _entry(heap, (hole - 1) >> 1))
        hole = (hole - 1) >> 1
    _put(heap, hole, entry)


@jitable
def _remove_top(heap: Floats, last: int) -> None:
    """Sink the hole at the top to a leaf, and fill it with the heap's last entry."""
    hole = 0
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        child += int((child + 1 < last) & _before(_entry(heap, child + 1), _entry(heap, child)))
        _put(heap, hole, _entry(heap, child))
        hole = child
    _sift_up(heap, hole, _entry(heap, last))
