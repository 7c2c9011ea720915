"""A policy for maps too large to solve, its value over sampled worlds, and a local search for a better one.

The policy is a *tour*: a list of legs, each with a target and a degree of caution about unseen roads. The
vehicle drives each leg by the cheapest way, and skips a site that no longer fits. At a blocked road it turns
aside, and may drop a site to make up the time.
 If a leg is *optional*, a blocked road makes it give up that leg and the optional ones right after it.
It never uses what it has not seen, so, unlike the best plan in hindsight, it overrates no gamble.
"""

from dataclasses import dataclass

import numpy as np

from agents.evacuation.floods.roads import Roads
from model.compiled import kernel
from model.core.random import Stream, below
from model.evacuation.rules import pace
from model.support.arrays import Floats, Integers

# A leg is target × MANNERS + manner, and a tour's last entry says how many legs it has.
CAUTIONS = 3  # the shortest way, one that weighs length against risk, and the safest
WARY = 1  # the middle one
MANNERS = 2 * CAUTIONS  # a caution, plus CAUTIONS if the leg is optional
_DROPPABLE = 10  # legs ahead
WORD = 32  # worlds in each integer


@dataclass(frozen=True)
class Outlook(Roads):
    """Targets are the sites, then the shelters, and last *home*, which is any shelter."""

    time_left: float
    time_scale: float  # about as long as a tour
    haste: float  # the most that an earlier end is worth, in people: it breaks ties
    origin: int
    load: int
    people: Integers  # (vertices,)
    target: Integers  # (targets,) vertices
    cost: Floats  # (cautions, edges)
    crowd_cost: Floats  # (cautions,) of passing people who would slow the vehicle down
    field: Floats  # (cautions, targets, vertices) the least cost to each target
    span: Floats  # the length of that way
    onward: Integers  # and the edge that begins it, or −1
    road: Integers  # (edges,) its row of `blocked`, or −1 if it has been seen
    blocked: Integers  # (unseen roads, words) a bit for each world
    alike: Integers  # (words,) the worlds in which this rollout has gone the same so far
    left: Integers  # (words,) those not yet rolled out
    work: Integers  # (1,) steps so far, which also stamp each rollout
    emptied: Integers  # (vertices,) stamps
    dropped: Integers  # (vertices,) stamps
    counted: Integers  # (vertices,) stamps of `_foresee`
    met: Integers  # (unseen roads + 1,) stamps of those found blocked
    route: Integers  # (vertices,) edges
    reached: Floats  # (vertices,) for A*
    came_by: Integers  # (vertices, 2) an edge, and its near end
    frontier: Integers


@kernel
def improve(outlook: Outlook, seeds: Integers, tours: Integers, work: int, stream: Stream) -> float:
    """Climb from the best of the seeds, for so much work. The best tour is left in `tours[0]`."""
    best = -1.0
    until = outlook.work[0] + work
    for trial in range(len(seeds) + work):
        if trial >= len(seeds) and outlook.work[0] >= until:
            break
        _copy(seeds[trial] if trial < len(seeds) else tours[0], tours[1])
        if trial >= len(seeds):
            _mutate(outlook, tours[1], stream)
        value = mean_saved(outlook, tours[1], best)
        if value > best or (value == best and tours[1, -1] <= tours[0, -1]):
            best = value
            _copy(tours[1], tours[0])
    return best


@kernel(inline=True)
def _copy(source: Integers, copy: Integers) -> None:
    for place in range(len(source)):
        copy[place] = source[place]


@kernel
def _mutate(outlook: Outlook, tour: Integers, stream: Stream) -> None:
    """The last leg always leads home."""
    stops = tour[-1] - 1
    kind = below(stream, 8) if stops else 7
    place = below(stream, stops + (kind < 2)) if stops else 0
    other = below(stream, stops + 1)
    if kind < 2:  # another manner, for one leg or for several
        manner = below(stream, MANNERS)
        for leg in range(place, max(place, other * kind) + 1):
            tour[leg] += manner - tour[leg] % MANNERS
    elif kind == 2:
        first, last = min(place, other), min(max(place, other), stops - 1)
        for step in range((last - first + 1) // 2):
            tour[first + step], tour[last - step] = tour[last - step], tour[first + step]
    elif kind < 6:
        _remove(tour, place)
    if kind > 3:  # a stop is added or moved, perhaps in the place of another
        target = below(stream, len(outlook.target) - 1)
        for leg in range(tour[-1] - 2, -1, -1):
            if tour[leg] // MANNERS == target and not outlook.shelter[outlook.target[target]]:
                _remove(tour, leg)
        if tour[-1] < len(tour) - 1:
            _insert(outlook, tour, target, stream)


@kernel
def _remove(tour: Integers, place: int) -> None:
    tour[-1] -= 1
    for leg in range(place, tour[-1]):
        tour[leg] = tour[leg + 1]


@kernel
def _insert(outlook: Outlook, tour: Integers, target: int, stream: Stream) -> None:
    """Where the detour is short, though not always the shortest."""
    field = outlook.field[WARY]
    here = outlook.origin
    place = 0
    least = np.inf
    for leg in range(tour[-1]):
        after = tour[leg] // MANNERS
        detour = field[target, here] + field[after, outlook.target[target]] - field[after, here]
        detour *= 4 + below(stream, 8)
        if detour < least:
            place = leg
            least = detour
        here = outlook.target[after]
    for leg in range(tour[-1], place, -1):
        tour[leg] = tour[leg - 1]
    manner = tour[place] % MANNERS if below(stream, 2) else below(stream, MANNERS)
    tour[place] = target * MANNERS + manner
    tour[-1] += 1


@kernel
def mean_saved(outlook: Outlook, tour: Integers, to_beat: float) -> float:
    """One rollout serves all the worlds that agree on the roads that it tries. It gives up once beaten."""
    most = outlook.load
    for leg in range(tour[-1] - 1):
        most += outlook.people[outlook.target[tour[leg] // MANNERS]]
    outlook.work[0] += tour[-1]
    outlook.left[:] = (1 << WORD) - 1
    worlds = WORD * len(outlook.left)
    to_go = worlds
    total = 0.0
    for world in range(worlds):
        if not outlook.left[world // WORD] >> world % WORD & 1:
            continue
        if total + to_go * most < to_beat * worlds:
            return -1.0
        _copy(outlook.left, outlook.alike)
        saved = _roll_out(outlook, tour, world)
        for word in range(len(outlook.left)):
            alike = outlook.alike[word]
            outlook.left[word] ^= alike
            while alike:
                alike &= alike - 1
                total += saved
                to_go -= 1
    return total / worlds


@kernel
def _roll_out(outlook: Outlook, tour: Integers, world: int) -> float:
    stamp = outlook.work[0] = outlook.work[0] + 1
    vertex = outlook.origin
    load = outlook.load
    time = score = 0.0
    saved = 0
    leg, steps = next_drive(outlook, tour, 0, vertex, load, time, stamp)
    while steps:
        for edge in outlook.route[:steps]:
            if _is_blocked(outlook, outlook.road[edge], world):
                outlook.met[outlook.road[edge]] = stamp
                while leg < tour[-1] and tour[leg] % MANNERS >= CAUTIONS:
                    leg += 1
                _make_up_time(outlook, tour, leg, vertex, load, time, stamp)
                break
            time += outlook.length[edge] * pace(outlook, load)
            if time > outlook.time_left:
                return score
            vertex = outlook.neighbour[edge]
            if outlook.shelter[vertex] and load:
                saved += load
                load = 0
                score = saved - outlook.haste * time / (time + outlook.time_scale)
            load += _waiting(outlook, vertex, stamp)
            outlook.emptied[vertex] = stamp
        leg, steps = next_drive(outlook, tour, leg, vertex, load, time, stamp)
    return score


@kernel
def _make_up_time(
    outlook: Outlook, tour: Integers, leg: int, vertex: int, load: int, time: float, stamp: int
) -> None:
    """After a blocked road, drop the site whose loss does the rest of the tour the most good, if any does."""
    if leg >= tour[-1]:
        return
    detour = _lay_route(outlook, vertex, tour[leg] // MANNERS, tour[leg] % CAUTIONS, 0.0, stamp)[1]
    best = -1
    choice = -1
    for ahead in range(leg - 1, min(leg + _DROPPABLE, tour[-1] - 1)):
        without = outlook.target[tour[ahead] // MANNERS] if ahead >= leg else -1
        saved = _foresee(outlook, tour, leg, vertex, load, time, detour, without, stamp)
        if saved > best:
            best = saved
            choice = without
    if choice >= 0:
        outlook.dropped[choice] = stamp


@kernel(inline=True)
def _foresee(
    outlook: Outlook,
    tour: Integers,
    first: int,
    vertex: int,
    load: int,
    time: float,
    detour: float,
    without: int,
    stamp: int,
) -> int:
    """Roughly, the people that the tour goes on to collect if its `first` leg is a `detour` long."""
    mark = outlook.work[0] = outlook.work[0] + 1 + (tour[-1] - first) // 2
    home = outlook.span[tour[tour[-1] - 1] % CAUTIONS, -1]
    collected = 0
    for leg in range(first, tour[-1] - 1):
        target = tour[leg] // MANNERS
        goal = outlook.target[target]
        people = _waiting(outlook, goal, stamp) * (goal != without)
        people *= outlook.counted[goal] != mark and outlook.dropped[goal] != stamp
        length = detour if leg == first else outlook.span[tour[leg] % CAUTIONS, target, vertex]
        later = time + length * pace(outlook, load)
        in_time = later + home[goal] * pace(outlook, load + people) <= outlook.time_left
        if in_time and (people or load * outlook.shelter[goal]):
            outlook.counted[goal] = mark
            collected += people
            load = load + people if people else 0
            vertex = goal
            time = later
    return collected


@kernel(inline=True)
def _is_blocked(outlook: Outlook, road: int, world: int) -> bool:
    """The worlds that differ are no longer alike."""
    if road < 0:
        return False
    blocked = outlook.blocked[road, world // WORD] >> world % WORD & 1
    for word in range(len(outlook.alike)):
        outlook.alike[word] &= outlook.blocked[road, word] ^ (blocked - 1)
    return blocked == 1


@kernel(inline=True)
def _waiting(outlook: Outlook, vertex: int, stamp: int) -> int:
    return outlook.people[vertex] * (outlook.emptied[vertex] != stamp)


@kernel
def next_drive(
    outlook: Outlook, tour: Integers, first: int, vertex: int, load: int, time: float, stamp: int
) -> tuple[int, int]:
    """The first leg from `first` on that is worth driving, and how many edges it has put in `route`."""
    home = len(outlook.target) - 1
    last = tour[tour[-1] - 1]
    for leg in range(first, tour[-1] + CAUTIONS):
        if leg < tour[-1]:
            target, caution = tour[leg] // MANNERS, tour[leg] % CAUTIONS
        else:  # the safest way home that is in time
            target, caution = home, tour[-1] + CAUTIONS - 1 - leg
        goal = outlook.target[target]
        back = 0.0
        if target < home and not outlook.shelter[goal]:
            if not _waiting(outlook, goal, stamp) or outlook.dropped[goal] == stamp:
                continue
            back = _lay_route(outlook, goal, home, last % CAUTIONS, 0.0, stamp)[1]
            back *= pace(outlook, load + outlook.people[goal])
        elif not load:
            continue
        steps, length = _lay_route(outlook, vertex, target, caution, outlook.crowd_cost[caution], stamp)
        if steps and time + length * pace(outlook, load) + back <= outlook.time_left:
            return leg, steps
    return 0, 0


@kernel
def _lay_route(
    outlook: Outlook, origin: int, target: int, caution: int, crowd_cost: float, stamp: int
) -> tuple[int, float]:
    """Fill `route` with the cheapest way round the roads found blocked. Returns its edges and length."""
    onward = outlook.onward[caution, target]
    vertex = origin
    steps = 0
    length = 0.0
    while onward[vertex] >= 0:
        edge = onward[vertex]
        crowded = crowd_cost > 0 and vertex != origin and _waiting(outlook, vertex, stamp) > 0
        if crowded or outlook.met[outlook.road[edge]] == stamp:
            return _turn_aside(outlook, origin, target, caution, crowd_cost, stamp)
        outlook.route[steps] = edge
        steps += 1
        length += outlook.length[edge]
        vertex = outlook.neighbour[edge]
    outlook.work[0] += steps
    return steps, length if outlook.field[caution, target, vertex] == 0 else np.inf


@kernel
def _turn_aside(
    outlook: Outlook, origin: int, target: int, caution: int, crowd_cost: float, stamp: int
) -> tuple[int, float]:
    """The same by A*, with the field as its heuristic."""
    field = outlook.field[caution, target]
    reached = outlook.reached
    frontier = outlook.frontier
    reached[:] = np.inf
    reached[origin] = 0.0
    vertex = origin
    count = 0
    while field[vertex] > 0:
        cost = reached[vertex] + crowd_cost * (vertex != origin and _waiting(outlook, vertex, stamp) > 0)
        reached[vertex] = -np.inf  # closed
        for edge in range(outlook.start[vertex], outlook.start[vertex + 1]):
            far = outlook.neighbour[edge]
            further = cost + outlook.cost[caution, edge]
            if further < reached[far] and outlook.met[outlook.road[edge]] != stamp:
                frontier[count] = far
                count += reached[far] == np.inf
                reached[far] = further
                outlook.came_by[far, 0] = edge
                outlook.came_by[far, 1] = vertex
        if not count:
            return 0, np.inf
        nearest = 0
        least = np.inf
        for place in range(count):
            if reached[frontier[place]] + field[frontier[place]] < least:
                nearest = place
                least = reached[frontier[place]] + field[frontier[place]]
        outlook.work[0] += 4 + count // 4
        vertex = frontier[nearest]
        count -= 1
        frontier[nearest] = frontier[count]
    steps = 0
    length = 0.0
    while vertex != origin:
        frontier[steps] = outlook.came_by[vertex, 0]
        length += outlook.length[frontier[steps]]
        vertex = outlook.came_by[vertex, 1]
        steps += 1
    for step in range(steps):
        outlook.route[step] = frontier[steps - 1 - step]
    return steps, length
