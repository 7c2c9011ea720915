"""The one rule for a moving searcher's looks, on a map with lengths.

Each time that the target comes within a searcher's range, that is one look. Whoever is in range at the start
gets one too. This needs no memory: within a sub-step both move in straight pieces, and a piece earns a look
if it begins out of range and touches the disc. A transition is multiplied by the miss rate for each look.

On a road the target follows the way from one cell to the next. On open ground a cell is wider than a range,
so a lattice of points stands for where in it the target is, and remembers which of them have been looked at.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain as flatten
from typing import NamedTuple

import numpy as np

from model.compiled import kernel
from model.core.chain import Chain
from model.core.schedule import substeps_by
from model.errors import InputError
from model.maps.shapes import leg_lengths, subdivide
from model.maps.space import MapSpace
from model.maps.ways import STEP_CELLS, ways_of
from model.support.arrays import Flags, Floats, Integers, members, owners, select_rows, starts

SEARCHER_RANGE = 20.0  # metres, unless the user gives a range
LEAST_RANGE = 1.0  # metres: meeting on a road is within any range

_LEG_METRES = 25.0  # legs this short have few cells near them
_LEG_SECONDS = 30.0  # and those of several searchers can be put in order of time
_AREA_AT_ONCE = 4e6  # legs × the square of their reach in metres
_MOST_PAIRS = 1_000_000  # of a leg and a cell of ground near it

# A Fibonacci lattice in the unit square: a strip in any direction holds about its share of the points.
_LATTICE = (np.arange(144)[:, None] * [1, 89] % 144 + 0.5) / 144


class Searcher(NamedTuple):
    """One who goes evenly from each point to the next, and looks all the while."""

    times: Floats  # (points,) in order, in seconds from the start of the first round
    xy: Floats | None  # (points, 2) on the plane; None on a map without coordinates
    node: Integers | None = None  # (points,) there, cells: each is the one before it, or next to that
    range: float = 0.0  # metres as the crow flies or, without coordinates, along the roads
    false_negative: float | Floats | None = None  # one rate, or one for each state; None is the model's
    opens: bool = True  # whether whoever is in range at the start gets a look; not if the route goes on
    counts: bool = True  # if not, its looks have been counted already, and it only marks the ground


class Looks(NamedTuple):
    """The chance of going unfound, for each sub-step and transition in which that is below 1."""

    when: Integers  # in order: the sub-step's number × the schedule's components + the component
    transition: Integers  # a position in `source` and `destination`
    missed: Floats
    source: Integers  # (transitions,) states
    destination: Integers
    at_end: Floats  # (states,) the same for the time after the last sub-step, in which the target stands


class _Legs(NamedTuple):
    """Straight pieces of searchers' routes."""

    times: Floats  # (legs, 2) when each begins and ends
    xy: Floats  # (legs, 4) where
    range: Floats
    opens: Flags  # whether it is a route's first
    counts: Flags


class _Timing(NamedTuple):
    """The sub-steps of each state's component."""

    seconds: Floats  # in a sub-step
    first: Integers  # the number of the first that is yet to be taken
    last: Integers  # likewise after the rounds; that one never ends, and stands for the time after them


class _Misses(NamedTuple):
    substep: Integers
    position: Integers  # of a state, or of an entry of the matrix
    missed: Floats


def looks_apply(space: MapSpace, chain: Chain) -> bool:
    """Whether the rule holds for this model. It needs a target whose way in continuous time is known."""
    return space.cell_length is not None and not (chain.reacts or chain.varies)


def count_looks(
    space: MapSpace,
    chain: Chain,
    searchers: Sequence[Searcher],
    round_length: float,
    rounds: int,
    elapsed: float = 0.0,
) -> Looks:
    """What searchers, each with a `false_negative`, miss in so many `rounds` of `round_length` seconds.

    elapsed: the rounds before the time 0, through which the sub-steps have been counted.
    """
    first, substeps, *_ = chain.schedule()
    sizes = np.diff(first)
    component = owners(first)
    begun = np.array([substeps_by(each, elapsed) for each in substeps])
    last = np.array([substeps_by(each, elapsed + rounds) for each in substeps])
    timing = _Timing(np.repeat(round_length / substeps, sizes), begun.repeat(sizes), last.repeat(sizes))
    searchers = [each._replace(times=each.times + elapsed * round_length) for each in searchers]
    found = [_Misses(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    found += _on_roads(space, chain, [each for each in searchers if each.counts], timing)
    if space.raster is not None and searchers:
        found.append(_on_ground(space, chain, searchers, timing))
    substep, entry, missed = map(np.concatenate, zip(*found, strict=True))

    moves = chain.matrix()
    sources = owners(moves.start)
    source = sources[entry]
    at_end = np.ones(chain.states)
    standing = (substep == timing.last[source]) & (entry == moves.start[source])
    np.multiply.at(at_end, source[standing], missed[standing])
    moving = (substep >= 0) & (substep < timing.last[source]) & (missed < 1)
    keys = (substep * len(sizes) + component[source]) * len(moves.destination) + entry
    keys, which = np.unique(keys[moving], return_inverse=True)
    product = np.ones(len(keys))
    np.multiply.at(product, which, missed[moving])
    when, entry = np.divmod(keys, len(moves.destination))
    used = np.bincount(entry, minlength=len(sources)) > 0
    return Looks(when, used.cumsum()[entry] - 1, product, sources[used], moves.destination[used], at_end)


def state_areas(space: MapSpace, chain: Chain) -> Floats:
    """(states, 4) where each is on the plane: the least x and y, then the sides, which are 0 for a point."""
    areas = np.hstack([space.rectangles[:, :2], space.rectangles[:, 2:] - space.rectangles[:, :2]])
    is_point = np.isnan(areas[:, 0])
    areas[is_point, 2:] = 0
    if space.graph.coordinates is not None:
        areas[is_point, :2] = space.plane.nodes[is_point]
    areas = areas[chain.node]
    if chain.spot is not None:
        at_spot = ~np.isnan(chain.spot[:, 0])
        areas[at_spot] = np.pad(chain.spot[at_spot], [(0, 0), (0, 2)])
    return areas


def _miss_rates(searcher: Searcher, states: Integers) -> Floats:
    rates = np.asarray(searcher.false_negative, float)
    return rates[states] if rates.ndim else np.full(len(states), rates)


def _legs(times: Floats, xy: Floats, searcher: Searcher, opens: bool = True) -> _Legs:
    if len(times) == 1:
        times = times.repeat(2)
        xy = xy.repeat(2, axis=0)
    times = times + 1e-6 * np.append(0, np.diff(times) < 1e-6).cumsum()  # even a jump takes a moment
    counts = np.maximum(leg_lengths(xy) / _LEG_METRES, np.diff(times) / _LEG_SECONDS)
    points, line = subdivide(np.column_stack([times, xy]), np.ceil(counts).astype(np.int64))
    # A little more, so that rounding does not settle whether a cell at just that distance is in range.
    reach = max(searcher.range, LEAST_RANGE) * (1 + 1e-6)
    return _Legs(
        np.column_stack([points[:-1, 0], points[1:, 0]]),
        np.hstack([points[:-1, 1:], points[1:, 1:]]),
        np.full(len(line), reach),
        (np.arange(len(line)) == 0) & opens & searcher.opens,
        np.full(len(line), searcher.counts),
    )


# Roads


class _Nearby(NamedTuple):
    """Some legs, and each pair of one of them and a cell from which the target could come into its range."""

    legs: _Legs
    leg: Integers
    node: Integers
    xy: Floats  # where the points of `Ways` lie
    longest: float  # a piece of a way that seems longer than this is not really there


def _on_roads(space: MapSpace, chain: Chain, searchers: Sequence[Searcher], timing: _Timing) -> list[_Misses]:
    """Pair each leg with every transition that starts near it, and count the looks along that one's way."""
    moves = chain.matrix()
    ways = _TransitionWays(space, chain)
    found = []
    for searcher in searchers:
        batches = _along_roads if searcher.xy is None else _by_air
        for nearby in batches(space, searcher, ways.stride):
            start, state = chain.states_on(nearby.node)
            leg = nearby.leg[owners(start)]
            start, entry = select_rows(moves.start, state)
            leg = leg[owners(start)]
            state = state[owners(start)]
            way, first, point = ways.of(entry)
            misses = _new_misses(nearby.legs, leg, state, timing)
            count = _count_on_roads(
                nearby.legs, leg, state, way, first, nearby.xy[point], nearby.longest, timing, misses
            )
            pair = misses.position[:count]
            missed = _miss_rates(searcher, state[pair]) ** misses.missed[:count]
            found.append(_Misses(misses.substep[:count].copy(), entry[pair], missed))
    return found


class _TransitionWays:
    """The way along the roads that a target takes in each transition of a chain."""

    def __init__(self, space: MapSpace, chain: Chain) -> None:
        assert space.cell_length is not None
        moves = chain.matrix()
        roads = len(space) if space.raster is None else space.raster.first
        near = chain.node[owners(moves.start)]
        far = chain.node[moves.destination]
        far = np.where(far < roads, far, near)  # whoever leaves the road is on it until the sub-step ends
        self._ways = ways_of(space)
        self._cells = len(space)
        self._codes = near * self._cells + far
        self._known: dict[int, dict[int, tuple[int, ...]]] = {}
        strides = np.hypot(*(self._ways.xy[far] - self._ways.xy[near]).T)[near < roads]
        self.stride = np.nanmax(strides, initial=STEP_CELLS * space.cell_length)  # the longest, in metres

    def of(self, entries: Integers) -> tuple[Integers, Integers, Integers]:
        """Which of some distinct ways each entry of the matrix takes; and their points, as a ragged array."""
        codes, way = np.unique(self._codes[entries], return_inverse=True)
        lines = [self._points(*divmod(code, self._cells)) for code in codes.tolist()]
        first = starts(np.fromiter(map(len, lines), np.int64))
        return way, first, np.fromiter(flatten.from_iterable(lines), np.int64)

    def _points(self, source: int, destination: int) -> tuple[int, ...]:
        straight = source, destination
        if source == destination:
            return straight
        if source not in self._known:
            reached = self._ways.within(source, self.stride)
            self._known[source] = {end: way.points for end, way in reached.items()}
        return self._known[source].get(destination, straight)


def _by_air(space: MapSpace, searcher: Searcher, stride: float) -> Iterator[_Nearby]:
    assert searcher.xy is not None
    xy = ways_of(space).xy
    whole = _legs(searcher.times, searcher.xy, searcher)
    at_once = 1 + int(_AREA_AT_ONCE / (searcher.range + stride + _LEG_METRES) ** 2)
    for first in range(0, len(whole.range), at_once):
        legs = _Legs._make(column[first : first + at_once] for column in whole)
        middle = (legs.xy[:, :2] + legs.xy[:, 2:]) / 2
        slack = stride + _LEG_METRES / 2
        leg, node = space.plane.pairs(middle, legs.range[0] + slack)
        at_edge = np.hypot(*(xy[node] - middle[leg]).T) >= legs.range[0] - slack
        kept = at_edge | legs.opens[leg]
        yield _Nearby(legs, leg[kept], node[kept], xy, np.inf)


def _along_roads(space: MapSpace, searcher: Searcher, stride: float) -> Iterator[_Nearby]:
    """Without coordinates, the roads around the searcher's own are laid on one line, behind it or ahead."""
    assert searcher.node is not None
    ways = ways_of(space)
    nodes = searcher.node.tolist()
    for index in range(max(len(nodes) - 1, 1)):
        ends = nodes[index : index + 2]
        behind, ahead = (ways.within(end, searcher.range + 3 * stride) for end in (ends[0], ends[-1]))
        length = behind[ends[-1]].metres
        x = {node: -way.metres for node, way in behind.items()}
        x |= {node: length + way.metres for node, way in ahead.items() if way.metres < -x.get(node, -np.inf)}
        xy = np.full_like(ways.xy, np.nan)
        xy[list(x)] = [(along, 0) for along in x.values()]
        times = searcher.times[index : index + 2]
        legs = _legs(times, np.array([[0, 0], [length, 0]])[: len(times)], searcher, opens=index == 0)
        leg, rank = members(np.full(len(legs.range), len(x)))
        yield _Nearby(legs, leg, np.array(list(x))[rank], xy, stride)


def _new_misses(legs: _Legs, leg: Integers, state: Integers, timing: _Timing) -> _Misses:
    """Room for a result in each sub-step of each pair of a leg and a state."""
    size = int((np.diff(legs.times)[leg, 0] / timing.seconds[state] + 2).sum())
    return _Misses(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))


@kernel
def _count_on_roads(
    legs: _Legs,
    leg: Integers,
    state: Integers,
    way: Integers,
    first: Integers,
    points: Floats,
    longest: float,
    timing: _Timing,
    found: _Misses,
) -> int:
    """Each pair is a leg, a state and a way from it. Fill in the pairs' numbers of looks; return how many."""
    count = 0
    for pair in range(len(leg)):
        line = points[first[way[pair]] : first[way[pair] + 1]]
        total = 0.0
        for piece in range(len(line) - 1):
            total += _length(line, piece)
        seconds = timing.seconds[state[pair]]
        last = timing.last[state[pair]]
        for substep in _substeps(legs, leg[pair], seconds, last):
            looks = 0
            if substep == last:
                looks = _looks(legs, leg[pair], substep * seconds, np.inf, line[0, 0], line[0, 1], 0.0, 0.0)
            walked = 0.0
            for piece in range(len(line) - 1 if substep < last else 0):
                length = _length(line, piece)
                begin = (substep + walked / total) * seconds
                walked += length
                end = (substep + walked / total) * seconds
                east = (line[piece + 1, 0] - line[piece, 0]) / (end - begin)
                north = (line[piece + 1, 1] - line[piece, 1]) / (end - begin)
                if length <= longest:
                    looks += _looks(legs, leg[pair], begin, end, line[piece, 0], line[piece, 1], east, north)
            if looks:
                found.substep[count] = _counted_in(substep, legs, leg[pair], timing, state[pair])
                found.position[count] = pair
                found.missed[count] = looks
                count += 1
    return count


@kernel(inline=True)
def _length(line: Floats, piece: int) -> float:
    """Above 0, so that a target that stands takes the whole sub-step over it."""
    east = line[piece + 1, 0] - line[piece, 0]
    north = line[piece + 1, 1] - line[piece, 1]
    return float(np.sqrt(east * east + north * north) + 1e-6)


@kernel(inline=True)
def _substeps(legs: _Legs, leg: int, seconds: float, last: int) -> range:
    """The sub-steps that a leg overlaps."""
    first = min(int(np.floor(legs.times[leg, 0] / seconds)), last)
    return range(first, min(int(np.floor(legs.times[leg, 1] / seconds)), last) + 1)


@kernel(inline=True)
def _counted_in(substep: int, legs: _Legs, leg: int, timing: _Timing, state: int) -> int:
    """A look in what is left of a sub-step that has been taken counts in the next. −1 is not at all."""
    return int(max(substep, timing.first[state])) if legs.counts[leg] else -1


@kernel(inline=True)
def _looks(
    legs: _Legs, leg: int, begin: float, end: float, x: float, y: float, east: float, north: float
) -> int:
    """The rule itself: 1 or 0, for a target that goes from (x, y) at this velocity, `begin` to `end`."""
    sets_out, arrives = legs.times[leg, 0], legs.times[leg, 1]
    since = max(begin, sets_out)
    until = min(end, arrives)
    if not since < until:
        return 0
    own_east = (legs.xy[leg, 2] - legs.xy[leg, 0]) / (arrives - sets_out)
    own_north = (legs.xy[leg, 3] - legs.xy[leg, 1]) / (arrives - sets_out)
    # From here on, the target's place and velocity are relative to the searcher.
    x += east * (since - begin) - legs.xy[leg, 0] - own_east * (since - sets_out)
    y += north * (since - begin) - legs.xy[leg, 1] - own_north * (since - sets_out)
    east -= own_east
    north -= own_north
    if x * x + y * y <= legs.range[leg] ** 2:
        return int(legs.opens[leg] and since == sets_out)
    nearest = min(max(-(x * east + y * north) / (east * east + north * north + 1e-300), 0.0), until - since)
    return int((x + east * nearest) ** 2 + (y + north * nearest) ** 2 <= legs.range[leg] ** 2)


# Open ground


class _Drift(NamedTuple):
    """How the target moves in each state."""

    area: Floats  # (states, 4) as `state_areas` gives them
    velocity: Floats  # (states, 2) metres a second, on average


def _on_ground(space: MapSpace, chain: Chain, searchers: Sequence[Searcher], timing: _Timing) -> _Misses:
    assert space.raster is not None
    drift = _drift(space, chain, timing)
    stride = np.abs(drift.velocity * timing.seconds[:, None]).max()
    routes = [_legs(each.times, each.xy, each) for each in searchers]  # type: ignore[arg-type]
    legs = _Legs(*map(np.concatenate, zip(*routes, strict=True)))
    spans = []
    for axis, edges in enumerate((space.raster.x, space.raster.y)):
        ends = legs.xy[:, axis::2]
        first = np.searchsorted(edges[1:], ends.min(axis=1) - legs.range - stride)
        spans.append((first, np.searchsorted(edges[:-1], ends.max(axis=1) + legs.range + stride) - first))
    (first_column, columns), (first_row, rows) = spans
    if (columns * rows).sum() > _MOST_PAIRS:
        raise InputError("the searchers see too much open ground to count their looks; lower their range")
    leg, rank = members(columns * rows)
    row, column = np.divmod(rank, columns[leg])
    cell = space.raster.first + (first_row[leg] + row) * space.raster.shape[1] + first_column[leg] + column
    start, state = chain.states_on(cell)
    leg = leg[owners(start)]
    by_searcher = np.split(
        state, np.searchsorted(leg, np.cumsum([len(route.range) for route in routes[:-1]]))
    )
    rates = np.concatenate(list(map(_miss_rates, searchers, by_searcher)))
    order = np.lexsort((legs.times[leg, 0], state))
    misses = _new_misses(legs, leg, state, timing)
    memory = np.empty((2, len(_LATTICE)))
    count = _count_on_ground(
        legs, leg[order], state[order], rates[order], drift, timing, _LATTICE, memory, misses
    )
    substep, state, missed = (column[:count] for column in misses)
    start, entry = select_rows(chain.matrix().start, state)
    return _Misses(substep[owners(start)], entry, missed[owners(start)])


def _drift(space: MapSpace, chain: Chain, timing: _Timing) -> _Drift:
    corners = space.rectangles[chain.node]
    start, destination, probability = chain.matrix()
    source = owners(start)
    velocity = []
    for centre in ((corners[:, :2] + corners[:, 2:]) / 2).T:
        flow = np.nan_to_num(centre[destination] - centre[source]) * probability
        velocity.append(np.bincount(source, flow, chain.states) / timing.seconds)
    return _Drift(state_areas(space, chain), np.column_stack(velocity))


@kernel
def _count_on_ground(
    legs: _Legs,
    leg: Integers,
    state: Integers,
    rate: Floats,
    drift: _Drift,
    timing: _Timing,
    lattice: Floats,
    memory: Floats,
    found: _Misses,
) -> int:
    """The pairs of a leg and a state come in order of state, and then of time. Return how many results.

    A lattice point's weight is the chance that a target there has gone unfound. The points drift with the
    state. One that leaves the cell comes in at the other side, as a newcomer with the weight 1.
    """
    weight, laps = memory[0], memory[1]
    count = 0
    for pair in range(len(leg)):
        own = state[pair]
        left, bottom, width, height = (
            drift.area[own, 0],
            drift.area[own, 1],
            drift.area[own, 2],
            drift.area[own, 3],
        )
        east, north = drift.velocity[own, 0], drift.velocity[own, 1]
        seconds = timing.seconds[own]
        is_new = pair == 0 or own != state[pair - 1]
        for substep in _substeps(legs, leg[pair], seconds, timing.last[own]):
            begin = substep * seconds
            end = begin + seconds if substep < timing.last[own] else np.inf
            speed = 1.0 if substep < timing.last[own] else 0.0
            if is_new or not width:
                weight[:] = 1.0
                is_new = False
            before = 0.0
            after = 0.0
            for point in range(len(lattice) if width else 1):
                across = lattice[point, 0] + (east * begin / width if width else 0.0)
                up = lattice[point, 1] + (north * begin / height if width else 0.0)
                lap = abs(np.floor(across)) + abs(np.floor(up))
                weight[point] = weight[point] if lap == laps[point] else 1.0
                laps[point] = lap
                x = left + (across - np.floor(across)) * width
                y = bottom + (up - np.floor(up)) * height
                before += weight[point]
                if _looks(legs, leg[pair], begin, end, x, y, east * speed, north * speed):
                    weight[point] *= rate[pair]
                after += weight[point]
            if after < before:
                found.substep[count] = _counted_in(substep, legs, leg[pair], timing, own)
                found.position[count] = own
                found.missed[count] = after / before
                count += 1
    return count
