"""The greatest expected number saved, by depth-first expectimax over what the vehicle knows.

A *move* is a shortest drive over open roads to the first vertex where something happens: a road is seen,
people board, or they are delivered. A chance node reveals one road, and is pruned by its children's bounds,
as in Ballard's *-minimax (1983). A position's value lies between those of two positions with no chance left,
in which its unseen roads are all blocked or all open. The same search finds those, and one table keeps every
bound. In it, to be somewhere earlier is never worse.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agents.evacuation.floods.roads import Roads
from model.compiled import kernel
from model.evacuation.belief import BLOCKED, UNSEEN
from model.evacuation.buckets import Buckets, calibrate
from model.evacuation.rules import pace
from model.support.arrays import Floats, Integers

MOST_BITS = 62  # of roads, and of sites
EVERY_ROAD = -1
TIE = 1e-11  # values this close are equal
_VERTEX, _LOAD, _WAITING, _KNOWN, _BLOCKED, _NEXT = range(6)
_TIME, _LOW, _HIGH = range(3)


class Position(NamedTuple):
    """The people at its vertex have boarded. The last three fields have a bit for each site, or each road."""

    vertex: int
    load: int
    waiting: int
    known: int
    blocked: int


@dataclass(frozen=True)
class Problem(Roads):
    deadline: float
    edge_bit: Integers  # (edges,) of its road, or 0 if that was never in doubt
    roads_at: Integers  # (vertices,) bits
    site: Integers  # (vertices,) its number here, or −1
    people: Integers  # (sites,)
    to_site: Floats  # (vertices, sites) if every unseen road is open
    home: Floats  # (vertices,) likewise, to a shelter
    site_home: Floats  # (sites,)
    buckets: Buckets
    evidence: Integers
    variable: Integers  # (roads,) in the buckets
    heads: Integers  # the table's chains, by hash; entry 0 ends a chain
    keys: Integers  # (entries, 6)
    bounds: Floats  # (entries, 3)
    used: Integers  # (2,) the entries so far, and the most allowed
    distance: Floats  # (vertices,) of the latest `list_moves`
    previous: Integers
    frontier: Integers
    move_vertex: Integers  # a stack of the moves of every position being searched
    move_length: Floats
    move_rank: Floats


@kernel
def bracket(problem: Problem, at: Position, time: float, alpha: float, top: int) -> tuple[float, float]:
    """True bounds on the people still to be saved. They meet, unless the upper one is at most `alpha`, or the
    table has filled. `top` is the first free place on the stack of moves."""
    return _search(problem, at, time, alpha, top)  # a kernel that Python calls cannot call itself


@kernel
def _search(problem: Problem, at: Position, time: float, alpha: float, top: int) -> tuple[float, float]:
    high = _within_reach(problem, at, time)
    if high <= max(alpha, 0.0):
        return 0.0, high
    low, high = _look_up(problem, at, time, high)
    if _settled(low, high, alpha) or problem.used[0] >= problem.used[1]:
        return low, high
    entry = problem.used[0] = problem.used[0] + 1

    certain = at.known == EVERY_ROAD
    if not certain or at.blocked:
        optimist = _knowing(at, EVERY_ROAD, 0 if certain else at.blocked)
        high = min(high, _search(problem, optimist, time, max(alpha, low), top)[1])
    if not (certain or _settled(low, high, alpha)):
        cautious = _knowing(at, EVERY_ROAD, at.blocked | ~at.known)
        low = max(low, _search(problem, cautious, time, max(alpha, low), top)[0])
    if _settled(low, high, alpha):
        return _store(problem, entry, at, time, low, high)

    inferred, bit, chance = (at, 0, 0.0) if certain else _infer(problem, at)
    if inferred.known != at.known:
        least, most = _search(problem, inferred, time, max(alpha, low), top)
    elif bit:
        floor = max(alpha, low)
        if_open = _knowing(at, at.known | bit, at.blocked)
        if_blocked = _knowing(at, at.known | bit, at.blocked | bit)
        blocked_low = 0.0
        blocked_high = _search(problem, _knowing(at, EVERY_ROAD, if_blocked.blocked), time, -1.0, top)[1]
        needed = (floor - chance * blocked_high) / (1 - chance)
        open_low, open_high = _search(problem, if_open, time, needed, top)
        needed = (floor - (1 - chance) * open_high) / chance
        if blocked_high > needed + TIE:
            blocked_low, blocked_high = _search(problem, if_blocked, time, needed, top)
        least = chance * blocked_low + (1 - chance) * open_low
        most = chance * blocked_high + (1 - chance) * open_high
    else:
        least = most = 0.0
        end = list_moves(problem, at, time, top)
        for move in range(top, end):
            after, later, saved = make_move(problem, at, time, move)
            below, above = _search(problem, after, later, max(alpha, low, least) - saved, end)
            least = max(least, saved + below)
            most = max(most, saved + above)
            if least >= high - TIE:
                most = high
                break
    return _store(problem, entry, at, time, max(low, least), min(high, most))


@kernel(inline=True)
def _settled(low: float, high: float, alpha: float) -> bool:
    return high <= max(low, alpha) + TIE


@kernel(inline=True)
def _knowing(at: Position, known: int, blocked: int) -> Position:
    return Position(at.vertex, at.load, at.waiting, known, blocked)


@kernel
def _within_reach(problem: Problem, at: Position, time: float) -> float:
    """The people on board, and those at each site that could be saved if there were no other."""
    spare = problem.deadline - time
    if not problem.home[at.vertex] * pace(problem, at.load) <= spare:
        return 0.0
    spare -= problem.drag * at.load * problem.home[at.vertex]
    total = at.load
    for site in range(len(problem.people)):
        there = problem.to_site[at.vertex, site] * problem.empty_pace
        back = problem.site_home[site] * pace(problem, problem.people[site])
        total += problem.people[site] * (at.waiting >> site & 1) * (there + back <= spare)
    return float(total)


@kernel
def _infer(problem: Problem, at: Position) -> tuple[Position, int, float]:
    """The position once it knows each road that is beyond doubt; and an unseen road here, with its chance."""
    for road, variable in enumerate(problem.variable):
        problem.evidence[variable] = at.blocked >> road & 1 if at.known >> road & 1 else UNSEEN
    calibrate(problem.buckets, problem.evidence)
    known = at.known
    blocked = at.blocked
    bit = 0
    greatest = 0.0
    for road, variable in enumerate(problem.variable):
        chance = problem.buckets.marginal[variable, BLOCKED]
        if chance == 0 or chance == 1:
            known |= 1 << road
            blocked |= int(chance) << road
        elif problem.roads_at[at.vertex] >> road & 1 and chance > greatest:
            bit = 1 << road
            greatest = chance
    return _knowing(at, known, blocked), bit, greatest


@kernel
def list_moves(problem: Problem, at: Position, time: float, top: int) -> int:
    """Put the moves on the stack, those that lead soonest to people or shelter first. Returns its new top."""
    distance = problem.distance
    frontier = problem.frontier
    distance[:] = np.inf
    distance[at.vertex] = 0.0
    frontier[0] = at.vertex
    count = 1
    end = top
    while count:  # Dijkstra's algorithm. The frontier is too short for a heap to pay.
        nearest = 0
        for place in range(1, count):
            if distance[frontier[place]] < distance[frontier[nearest]]:
                nearest = place
        vertex = frontier[nearest]
        count -= 1
        frontier[nearest] = frontier[count]
        if time + (distance[vertex] + problem.home[vertex]) * pace(problem, at.load) > problem.deadline:
            continue
        sees = problem.roads_at[vertex] & ~at.known
        if vertex != at.vertex and (
            sees or _boards(problem, at, vertex) or at.load * problem.shelter[vertex]
        ):
            _insert_move(problem, at, vertex, top, end)
            end += 1
            continue
        for edge in range(problem.start[vertex], problem.start[vertex + 1]):
            far = problem.neighbour[edge]
            further = distance[vertex] + problem.length[edge]
            if further < distance[far] and not problem.edge_bit[edge] & (at.blocked | ~at.known):
                frontier[count] = far
                count += distance[far] == np.inf
                distance[far] = further
                problem.previous[far] = vertex
    return end


@kernel(inline=True)
def _boards(problem: Problem, at: Position, vertex: int) -> bool:
    return problem.site[vertex] >= 0 and at.waiting >> problem.site[vertex] & 1 == 1


@kernel(inline=True)
def _insert_move(problem: Problem, at: Position, vertex: int, top: int, place: int) -> None:
    onward = problem.home[vertex] if at.load else np.inf
    for site in range(len(problem.people)):
        if at.waiting >> site & 1:
            onward = min(onward, problem.to_site[vertex, site])
    rank = problem.distance[vertex] + onward
    while place > top and problem.move_rank[place - 1] > rank:
        problem.move_vertex[place] = problem.move_vertex[place - 1]
        problem.move_length[place] = problem.move_length[place - 1]
        problem.move_rank[place] = problem.move_rank[place - 1]
        place -= 1
    problem.move_vertex[place] = vertex
    problem.move_length[place] = problem.distance[vertex]
    problem.move_rank[place] = rank


@kernel(inline=True)
def make_move(problem: Problem, at: Position, time: float, move: int) -> tuple[Position, float, int]:
    """The position and the time after a move on the stack, and the people that it delivers."""
    vertex = problem.move_vertex[move]
    later = time + problem.move_length[move] * pace(problem, at.load)
    saved = at.load * problem.shelter[vertex]
    load = at.load - saved
    waiting = at.waiting
    if _boards(problem, at, vertex):
        load += problem.people[problem.site[vertex]]
        waiting ^= 1 << problem.site[vertex]
    return Position(vertex, load, waiting, at.known, at.blocked), later, saved


@kernel(inline=True)
def _chain(problem: Problem, at: Position) -> int:
    mixed = np.uint64(0)
    for field in at:
        mixed = (mixed ^ np.uint64(field)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return int(np.int64(mixed >> np.uint64(1)) & (len(problem.heads) - 1))


@kernel
def _look_up(problem: Problem, at: Position, time: float, high: float) -> tuple[float, float]:
    low = 0.0
    entry = problem.heads[_chain(problem, at)]
    while entry:
        key = problem.keys[entry]
        if (key[_VERTEX], key[_LOAD], key[_WAITING], key[_KNOWN], key[_BLOCKED]) == at[:]:
            if problem.bounds[entry, _TIME] >= time:
                low = max(low, problem.bounds[entry, _LOW])
            if problem.bounds[entry, _TIME] <= time:
                high = min(high, problem.bounds[entry, _HIGH])
        entry = key[_NEXT]
    return low, high


@kernel
def _store(
    problem: Problem, entry: int, at: Position, time: float, low: float, high: float
) -> tuple[float, float]:
    chain = _chain(problem, at)
    for column, field in enumerate(at):
        problem.keys[entry, column] = field
    problem.keys[entry, _NEXT] = problem.heads[chain]
    problem.heads[chain] = entry
    problem.bounds[entry, _TIME] = time
    problem.bounds[entry, _LOW] = low
    problem.bounds[entry, _HIGH] = high
    return low, high
