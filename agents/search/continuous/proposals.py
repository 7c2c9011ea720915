"""Random changes to a route. Each replaces some of its steps, and leaves it a connected walk."""

import heapq
import math
from dataclasses import dataclass

from agents.search.continuous.links import NO_STEP
from agents.search.continuous.network import Network
from model.compiled import jitable, kernel
from model.compiled.records import Record
from model.core.random import Stream, below, uniform
from model.support.arrays import Floats, Integers

_SHORTEST_HOLD = 20.0  # seconds
# A* overstates the time that is left by this much: its ways are nearly shortest, and soon found.
_GREED = 1.15
_BEND = 30.0  # seconds by which A* shuns a new bearing off the roads
_SAME_BEARING = 0.9999  # a cosine
_NO_CHANGE = -1, 0, 0


@dataclass(frozen=True)
class Routes(Record):
    """A row for each searcher, and a last for the draft of a change. A step is an arc, or a hold."""

    network: Network
    horizon: float  # seconds
    pace: Floats  # (searchers, 2) seconds a metre, on a road and off it; infinite where they do not go
    start: Integers  # (searchers,) places
    has_end: int  # 1 if each route must end where it now does
    arc: Integers  # (searchers + 1, room)
    clock: Floats  # (searchers + 1, room + 1) when each step begins, and then when the last ends
    steps: Integers  # (searchers + 1,)
    # Working space for A*.
    seconds_to: Floats  # (places,)
    arc_to: Integers  # (places,)
    reached_in: Integers  # (places + 1,) the number of the last search to reach each, and then of the latest
    work: Integers  # (1,) about a nanosecond each


@kernel(inline=True)
def place_at(routes: Routes, searcher: int, row: int, step: int) -> int:
    """Where a step begins, in a searcher's own row or in the draft."""
    return routes.network.head[routes.arc[row, step - 1]] if step else routes.start[searcher]  # type: ignore[no-any-return]


@kernel(inline=True)
def _draft_end(routes: Routes, searcher: int) -> int:
    return place_at(routes, searcher, -1, routes.steps[-1])


@kernel(inline=True)
def _seconds(routes: Routes, searcher: int, arc: int) -> float:
    return routes.network.metres[arc] * routes.pace[searcher, routes.network.off_road[arc]]  # type: ignore[no-any-return]


@kernel(inline=True)
def _duration(routes: Routes, row: int, step: int) -> float:
    return routes.clock[row, step + 1] - routes.clock[row, step]


@kernel(inline=True)
def _apart(network: Network, place: int, other: int) -> float:
    east = network.xy[place, 0] - network.xy[other, 0]
    north = network.xy[place, 1] - network.xy[other, 1]
    return math.sqrt(east * east + north * north)


@kernel(inline=True)
def _log_uniform(stream: Stream, most: float) -> int:
    """From 1 to about `most`, with each doubling as likely."""
    return int((most + 1) ** uniform(stream))


@kernel
def _append(routes: Routes, arc: int, seconds: float) -> bool:
    """Add a step to the draft, if there is time and room."""
    step = routes.steps[-1]
    if not routes.clock[-1, step] + seconds <= routes.horizon or step == routes.arc.shape[1]:
        return False
    routes.arc[-1, step] = arc
    routes.clock[-1, step + 1] = routes.clock[-1, step] + seconds
    routes.steps[-1] += 1
    return True


@kernel(allocates=True)
def propose(routes: Routes, searcher: int, likely: Integers, stream: Stream) -> tuple[int, int, int]:
    """Draft a change, and return `first`, `last` and `new_last`; `first` is −1 if the change came to nothing.

    The draft is the searcher's route with its steps from `first` to `last` replaced by
    those from `first` to `new_last`.
    """
    # Keep the route up to a random stretch.
    first, last = _choose_stretch(routes, searcher, stream)
    _begin_draft(routes, searcher, first)

    # In its place go somewhere else, and perhaps hold there. A stretch of holds mostly gets a hold again.
    held = _seconds_held(routes, searcher, first, last)
    replaced = routes.clock[searcher, last] - routes.clock[searcher, first]
    wants_hold = uniform(stream) < 0.15 + 0.8 * held / (replaced + 1)
    _make_detour(routes, searcher, first, last, held, likely, stream)
    hold = routes.steps[-1]
    holds = wants_hold and _append(routes, routes.network.first_hold + _draft_end(routes, searcher), 0.0)

    # Go back to the route. Only then is it known how much time the hold can have.
    if not _rejoin(routes, searcher, last, stream):
        return _NO_CHANGE
    if holds and not _time_hold(routes, searcher, hold, last, stream):
        return _NO_CHANGE
    new_last = routes.steps[-1]

    # Keep the rest of the route.
    if not _finish_draft(routes, searcher, last):
        return _NO_CHANGE
    return _what_differs(routes, searcher, first, last, new_last)


@kernel
def _choose_stretch(routes: Routes, searcher: int, stream: Stream) -> tuple[int, int]:
    """The steps to replace, as in a slice: mostly a few, and sometimes so many that they nearly loop."""
    steps = routes.steps[searcher]
    first = below(stream, steps + 1)
    last = min(first + _log_uniform(stream, steps + 1) - 1, steps)
    if uniform(stream) < 0.2 and first < steps:
        here = place_at(routes, searcher, searcher, first)
        last = _step_near(routes, searcher, here, first + 1, stream)
    return first, last


@kernel(inline=True)
def _begin_draft(routes: Routes, searcher: int, first: int) -> None:
    """Copy the steps before `first`."""
    for step in range(first):
        routes.arc[-1, step] = routes.arc[searcher, step]
        routes.clock[-1, step + 1] = routes.clock[searcher, step + 1]
    routes.steps[-1] = first
    routes.work[0] += 1500 + 10 * routes.steps[searcher]


@kernel(inline=True)
def _seconds_held(routes: Routes, searcher: int, first: int, last: int) -> float:
    held = 0.0
    for step in range(first, last):
        if routes.arc[searcher, step] >= routes.network.first_hold:
            held += _duration(routes, searcher, step)
    return held


@jitable
def _make_detour(
    routes: Routes, searcher: int, first: int, last: int, held: float, likely: Integers, stream: Stream
) -> None:
    """Extend the draft in one of five ways. One time in five it adds nothing, which makes a short cut."""
    kind = uniform(stream)
    if kind < 0.45 and _may_stride(routes, searcher) and uniform(stream) < 0.6:
        _stride(routes, searcher, last - first + 8, stream)
    elif kind < 0.45:
        most_steps = last - first + held / 100 + 8
        _wander(routes, searcher, _log_uniform(stream, most_steps), stream)
    elif kind < 0.6:
        _visit(routes, searcher, likely, stream)
    elif kind < 0.75:
        _borrow(routes, searcher, stream)
    elif kind < 0.8:  # the same stretch, backwards
        _follow(routes, searcher, searcher, last, first, stream)


@jitable
def _rejoin(routes: Routes, searcher: int, last: int, stream: Stream) -> bool:
    """Go to where the step `last` begins, if in time. A route whose end is free may just stop."""
    if last == routes.steps[searcher] and not routes.has_end:
        return True
    return _go_to(routes, searcher, place_at(routes, searcher, searcher, last), stream)


@kernel(inline=True)
def _finish_draft(routes: Routes, searcher: int, last: int) -> bool:
    """Copy the steps from `last` on, if there is time and room."""
    for step in range(last, routes.steps[searcher]):
        if not _append(routes, routes.arc[searcher, step], _duration(routes, searcher, step)):
            return False
    return True


@kernel(inline=True)
def _what_differs(
    routes: Routes, searcher: int, first: int, last: int, new_last: int
) -> tuple[int, int, int]:
    """The new stretch often begins and ends as the old one did. Those steps need not be scored."""
    while first < min(last, new_last) and _same_step(routes, searcher, first, first):
        first += 1
    while first < min(last, new_last) and _same_step(routes, searcher, last - 1, new_last - 1):
        last -= 1
        new_last -= 1
    if first == last == new_last:
        return _NO_CHANGE
    return first, last, new_last


@kernel(inline=True)
def _same_step(routes: Routes, searcher: int, step: int, drafted: int) -> bool:
    difference = _duration(routes, searcher, step) - _duration(routes, -1, drafted)
    return routes.arc[searcher, step] == routes.arc[-1, drafted] and abs(difference) < 1e-6


@kernel
def _time_hold(routes: Routes, searcher: int, hold: int, last: int, stream: Stream) -> bool:
    """Give the draft's hold the time that keeps the rest of the route on schedule, or more, or less."""
    seconds = routes.clock[searcher, last] - routes.clock[-1, routes.steps[-1]]
    spare = routes.horizon - routes.clock[searcher, routes.steps[searcher]]
    kind = uniform(stream)
    if kind < 0.25:
        seconds += spare * uniform(stream)
    elif kind < 0.5:
        seconds -= _SHORTEST_HOLD * _log_uniform(stream, max(seconds, 0.0) / _SHORTEST_HOLD) / 2
    for step in range(hold, routes.steps[-1]):
        routes.clock[-1, step + 1] += seconds
    return seconds >= _SHORTEST_HOLD  # type: ignore[no-any-return]


@kernel
def _step_near(routes: Routes, searcher: int, place: int, least: int, stream: Stream) -> int:
    """Of a few random steps of a route, from the `least` on, the one that begins nearest a place."""
    best = least
    shortest = math.inf
    for _ in range(_log_uniform(stream, 40)):
        step = least + below(stream, routes.steps[searcher] + 1 - least)
        metres = _apart(routes.network, place, place_at(routes, searcher, searcher, step))
        if metres < shortest:
            best = step
            shortest = metres
    return best


@kernel
def _wander(routes: Routes, searcher: int, steps: int, stream: Stream) -> None:
    """Walk at random, on to a junction. Each wander has its own liking for straight on, and for roads."""
    network = routes.network
    straightness = 2 * uniform(stream)
    keeps_to_roads = uniform(stream) < 0.6
    for step in range(steps + 8):
        place = _draft_end(routes, searcher)
        if step >= steps and network.first_arc[place + 1] - network.first_arc[place] != 2:
            return
        goes_on = step or (routes.steps[-1] and not steps)
        before = routes.arc[-1, routes.steps[-1] - 1] if goes_on else network.first_hold
        best = -1
        most = -math.inf
        for arc in range(network.first_arc[place], network.first_arc[place + 1]):
            liking = uniform(stream) + straightness * cosine(network, before, arc)
            liking -= 10 * (arc == network.reverse[before]) + 5 * keeps_to_roads * network.off_road[arc]
            if liking > most and _seconds(routes, searcher, arc) < math.inf:
                best = arc
                most = liking
        if best < 0 or not _append(routes, best, _seconds(routes, searcher, best)):
            return


@kernel(inline=True)
def _may_stride(routes: Routes, searcher: int) -> bool:
    """Whether the draft ends by open ground that the searcher may cross, and not on a road beside it."""
    step = routes.steps[-1]
    is_off_road = step == 0 or routes.network.off_road[routes.arc[-1, step - 1]] == 1
    return is_off_road and routes.pace[searcher, 1] < math.inf  # type: ignore[no-any-return]


@kernel
def _stride(routes: Routes, searcher: int, most_steps: int, stream: Stream) -> None:
    """Walk a few straight legs across open ground, each of a random bearing and length."""
    network = routes.network
    for _ in range(1 + below(stream, 3)):
        place = _draft_end(routes, searcher)
        choices = network.first_arc[place + 1] - network.first_arc[place]
        if not choices:
            return
        arc = network.first_arc[place] + below(stream, choices)
        for _ in range(_log_uniform(stream, most_steps)):
            if not _append(routes, arc, _seconds(routes, searcher, arc)):
                return
            arc = _straight_on(network, arc)
            if arc < 0:
                break


@kernel(inline=True)
def _straight_on(network: Network, arc: int) -> int:
    """The arc that goes on from this one on its bearing across open ground, or −1."""
    for onward in range(network.first_arc[network.head[arc]], network.first_arc[network.head[arc] + 1]):
        if network.off_road[onward] and not _is_new_bearing(network, arc, onward):
            return onward
    return -1


@kernel(inline=True)
def _is_new_bearing(network: Network, before: int, arc: int) -> bool:
    """Whether an arc begins a compass leg."""
    goes_on = network.off_road[before] and cosine(network, before, arc) > _SAME_BEARING
    return network.off_road[arc] == 1 and network.metres[arc] >= NO_STEP and not goes_on  # type: ignore[no-any-return]


@kernel
def compass_legs(routes: Routes, row: int) -> int:
    """How many lines of a route's briefing give a bearing."""
    legs = 0
    before = routes.network.first_hold
    for step in range(routes.steps[row]):
        arc = routes.arc[row, step]
        legs += _is_new_bearing(routes.network, before, arc)
        before = arc if routes.network.metres[arc] >= NO_STEP else routes.network.first_hold
    return legs


@kernel(inline=True)
def cosine(network: Network, arc: int, other: int) -> float:
    """Of the angle between two arcs."""
    return (
        network.heading[arc, 0] * network.heading[other, 0]
        + network.heading[arc, 1] * network.heading[other, 1]
    )  # type: ignore[no-any-return]


@kernel(allocates=True)
def _visit(routes: Routes, searcher: int, likely: Integers, stream: Stream) -> None:
    """Go to the nearest of a few likely places, and mostly on to a junction."""
    here = _draft_end(routes, searcher)
    goal = likely[below(stream, len(likely))]
    for _ in range(_log_uniform(stream, 100) - 1):
        other = likely[below(stream, len(likely))]
        if _apart(routes.network, here, other) < _apart(routes.network, here, goal):
            goal = other
    if _go_to(routes, searcher, goal, stream) and uniform(stream) < 0.7:
        _wander(routes, searcher, 0, stream)


@kernel(allocates=True)
def _borrow(routes: Routes, searcher: int, stream: Stream) -> None:
    """Walk a stretch of anyone's route that passes nearby, in either direction."""
    owner = below(stream, len(routes.start))
    begin = _step_near(routes, owner, _draft_end(routes, searcher), 0, stream)
    steps = _log_uniform(stream, routes.steps[owner])
    end = min(begin + steps, routes.steps[owner]) if uniform(stream) < 0.5 else max(begin - steps, 0)
    _follow(routes, searcher, owner, begin, end, stream)


@kernel(allocates=True)
def _follow(routes: Routes, searcher: int, owner: int, begin: int, end: int, stream: Stream) -> None:
    """Go to the start of a step of the `owner`, and along that route, either way, to that of another."""
    if not _go_to(routes, searcher, place_at(routes, owner, owner, begin), stream):
        return
    for taken in range(abs(end - begin)):
        step = begin + taken if end > begin else begin - taken - 1
        arc = routes.arc[owner, step] if end > begin else routes.network.reverse[routes.arc[owner, step]]
        held = _duration(routes, owner, step)
        seconds = held if arc >= routes.network.first_hold else _seconds(routes, searcher, arc)
        if arc < 0 or not _append(routes, arc, seconds):
            return


@kernel(allocates=True)
def _go_to(routes: Routes, searcher: int, goal: int, stream: Stream) -> bool:
    """Extend the draft to a place by weighted A* (Pohl, 1970), if in time. Often it may not turn back."""
    network = routes.network
    origin = _draft_end(routes, searcher)
    drafted = routes.steps[-1]
    spare = routes.horizon - routes.clock[-1, drafted]
    banned = network.reverse[routes.arc[-1, drafted - 1]] if drafted and uniform(stream) < 0.6 else -1
    pace = min(routes.pace[searcher, 0], routes.pace[searcher, 1], 1e9)
    routes.reached_in[-1] += 1
    routes.reached_in[origin] = routes.reached_in[-1]
    routes.seconds_to[origin] = 0.0
    routes.arc_to[origin] = routes.arc[-1, drafted - 1] if drafted else network.first_hold
    frontier = [(0.0, origin)]
    while frontier:
        place = heapq.heappop(frontier)[1]
        if place == goal:
            return _retrace(routes, searcher, origin, goal)
        routes.work[0] += 120
        for arc in range(network.first_arc[place], network.first_arc[place + 1]):
            far = network.head[arc]
            seconds = routes.seconds_to[place] + _seconds(routes, searcher, arc)
            seconds += _BEND * _is_new_bearing(network, routes.arc_to[place], arc)
            is_new = routes.reached_in[far] != routes.reached_in[-1]
            if (
                arc != banned
                and seconds <= spare + 2 * _BEND
                and (is_new or seconds < routes.seconds_to[far] - 1)
            ):
                routes.reached_in[far] = routes.reached_in[-1]
                routes.seconds_to[far] = seconds
                routes.arc_to[far] = arc
                heapq.heappush(frontier, (seconds + _GREED * pace * _apart(network, far, goal), far))
    return False


@kernel
def _retrace(routes: Routes, searcher: int, origin: int, goal: int) -> bool:
    """Add the way that A* has found to the draft, if there is time and room."""
    first = last = routes.steps[-1]
    place = goal
    while place != origin:
        place = routes.network.tail[routes.arc_to[place]]
        last += 1
    if last > routes.arc.shape[1]:
        return False
    place = goal
    for step in range(last - 1, first - 1, -1):
        routes.arc[-1, step] = routes.arc_to[place]
        place = routes.network.tail[routes.arc_to[place]]
    for step in range(first, last):
        routes.clock[-1, step + 1] = routes.clock[-1, step] + _seconds(routes, searcher, routes.arc[-1, step])
    if routes.clock[-1, last] > routes.horizon:
        return False
    routes.steps[-1] = last
    return True
