"""What each searcher is told: legs and holds, with street names, times and places."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from agents.search.continuous.links import NO_STEP, Links, Route
from model.maps.clock import Clock
from model.maps.map import Mark
from model.maps.space import MapSpace

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_SIGHT = 15.0  # metres before and after a place, over which a turn there is judged
_JOG = 9.0  # metres
_GROUND_JOG = 4.0  # less, since it bends a leg that is walked by its bearing
_STRAIGHT = 25.0  # degrees
_CORNER = 55.0
_BRIEF = 20.0  # seconds: a hold shorter than this is only the slack in a schedule


class _Leg(NamedTuple):
    seconds: float
    until: float
    metres: float
    place: int
    text: str


def briefing_variables(
    space: MapSpace, links: Links, routes: list[Route], clock: Clock | None
) -> dict[str, Any]:
    """For a plan's dataset, along the dimension `leg`."""
    briefings = [list(_Briefer(space, links, route, clock).legs()) for route in routes]
    seconds, until, metres, place, text = map(np.array, zip(*chain(*briefings), strict=True))
    variables: dict[str, Any] = {
        "leg_searcher": ("leg", np.repeat(np.arange(1, len(routes) + 1), list(map(len, briefings)))),
        "leg_seconds": ("leg", seconds),
        "leg_until": ("leg", until),
        "leg_metres": ("leg", metres),
        "leg_time": ("leg", [_time(clock, each) for each in seconds]),
        "leg_text": ("leg", text),
    }
    if space.graph.coordinates is None:
        return variables | {"leg_place": ("leg", [str(space.graph.labels[cell]) for cell in place])}
    xy = space.plane.unflat(links.xy[place])
    if space.plane.on_earth:
        places = [f"{lat:.5f},{lon:.5f}" for lon, lat in space.plane.lon_lat(xy)]
    else:
        places = [f"{x:z.8g},{y:z.8g}" for x, y in xy.round(4)]
    return variables | {"leg_xy": (("leg", "axis"), xy), "leg_place": ("leg", places)}


def _time(clock: Clock | None, seconds: float) -> str:
    """To the nearest minute: by the clock, or else in hours and minutes from the start."""
    if clock is None:
        hours, minutes = divmod(round(seconds / 60), 60)
        return f"+{hours}:{minutes:02}"
    return f"{clock.time((seconds + 30) / clock.round_length):%H:%M}"


class _Briefer:
    def __init__(self, space: MapSpace, links: Links, route: Route, clock: Clock | None) -> None:
        self._space = space
        self._links = links
        self._route = route
        self._clock = clock
        self._degree = np.bincount(space.graph.roads.ends.ravel(), minlength=len(links.xy))
        self._private = space.graph.marked(Mark.PRIVATE)
        metres = [links.metres[link // 2] if link >= 0 else 0.0 for link in route.link]
        self._walked = np.append(0, np.cumsum(metres))

    def legs(self) -> Iterator[_Leg]:
        route = self._route
        firsts = [step for step in range(len(route.link)) if step == 0 or self._begins_leg(step)]
        firsts[1:] = [first for before, first in pairwise(firsts) if not self._is_jog(before, first)]
        for first, last in zip(firsts, [*firsts[1:], len(route.link)], strict=True):
            since, until = route.seconds[[first, last]]
            metres = self._walked[last] - self._walked[first]
            if metres >= NO_STEP:
                private = " (private)" * any(map(self._is_private, route.link[first:last]))
                text = f"{self._direction(first, last)}{private}, {max(metres, 1):,.0f} m"
            elif metres:
                continue
            elif until - since >= 90:
                text = f"wait here until {_time(self._clock, until)}"
            elif until - since >= _BRIEF - 1e-6 and last < len(route.link):
                text = f"wait here for {until - since:.0f} s"
            else:
                continue
            yield _Leg(since, until, metres, route.place[first], text)
        yield _Leg(route.seconds[-1], route.seconds[-1], 0.0, route.place[-1], "finish here")

    def _begins_leg(self, step: int) -> bool:
        before, after = self._route.link[step - 1 : step + 1]
        if before < 0 or after < 0:
            return bool((before < 0) != (after < 0))
        if after == before ^ 1 or self._street(before) != self._street(after):
            return True
        if self._is_private(before) != self._is_private(after):
            return True
        at_junction = self._degree[self._route.place[step]] > 2
        if self._space.graph.coordinates is None:
            return bool(at_junction)
        bend = abs((self._bearing(step, step + 1) - self._bearing(step - 1, step) + 180) % 360 - 180)
        if self._street(after) is None:
            return bend > 1
        if not at_junction:
            return bend > _CORNER
        return abs(self._turn(step)) > _STRAIGHT or self._fork(step, self._street(after)) != 0

    def _fork(self, step: int, name: str | None = None) -> int:
        """1 if the route keeps right of another road that leads nearly straight on, −1 if left; else 0.

        Given a `name`, only roads of that name count.
        """
        ends = self._space.graph.roads.ends
        before, here, after = self._route.place[step - 1 : step + 2]
        meeting = np.nonzero(ends == here)[0].tolist()
        roads = [road for road in meeting if not name or self._street(2 * road) == name]
        others = np.setdiff1d(ends[roads], [before, here, after])
        east, north = (self._links.xy[others] - self._links.xy[here]).T
        turns = (np.degrees(np.arctan2(east, north)) - self._heading(step, -_SIGHT)) % 360 - 180
        ahead = turns[np.abs(turns) < 2 * _STRAIGHT]
        return int(np.sign(self._turn(step) - ahead[0])) if len(ahead) else 0

    def _is_jog(self, first: int, last: int) -> bool:
        """Whether these steps are a few metres from one road to the next, which need no line of their own."""
        links = self._route.link[first : last + 1]
        if links.min() < 0 or links[-1] == links[-2] ^ 1:
            return False
        longest = _GROUND_JOG if self._links.off_road[links // 2].any() else _JOG
        return bool(self._walked[last] - self._walked[first] <= longest)

    def _street(self, link: int) -> str | None:
        """Its name, which may be empty; None on open ground."""
        names = self._space.graph.roads.name
        return None if self._links.off_road[link // 2] else "" if names is None else names[link // 2]

    def _is_private(self, link: int) -> bool:
        return bool(link >= 0 and not self._links.off_road[link // 2] and self._private[link // 2])

    def _direction(self, first: int, last: int) -> str:
        """How to walk the leg of these steps."""
        street = self._street(self._route.link[last - 1])
        if street is None:
            return f"across open ground, bearing {round(self._bearing(first, last)) % 360:03}°"
        if self._space.graph.coordinates is None:
            goal = f"to {self._space.graph.labels[self._route.place[last]]}"
            return f"along {street} {goal}" if street else goal
        compass = _COMPASS[round(self._heading(first, _SIGHT) / 45) % 8]
        if first == 0 or self._route.link[first - 1] < 0:
            return f"{compass} along {street or 'the road'}"
        turn = self._turn(first)
        if self._route.link[first] == self._route.link[first - 1] ^ 1:
            return f"turn back along {street}" if street else "turn back"
        side = "right" if turn > 0 else "left"
        if abs(turn) <= _STRAIGHT:
            fork = self._fork(first) if self._route.place[first] < len(self._space) else 0
            words = ("straight on", "keep right", "keep left")[fork]
        elif abs(turn) <= _CORNER:
            words = f"bear {side}"
        else:
            words = side if abs(turn) < 135 else f"sharp {side}"
        if not street:
            return f"{words}, heading {compass}"
        return (
            f"{words} {'along' if street == self._street(self._route.link[first - 1]) else 'into'} {street}"
        )

    def _turn(self, step: int) -> float:
        """Degrees to the right, from −180 to 180, where a step begins."""
        return (self._heading(step, _SIGHT) - self._heading(step, -_SIGHT)) % 360 - 180

    def _heading(self, step: int, metres: float) -> float:
        """The bearing from where a step begins to the place so many metres later on the route."""
        xy = self._links.xy[self._route.place]
        east, north = (
            np.interp(self._walked[step] + metres, self._walked, axis) - axis[step] for axis in xy.T
        )
        return float(np.degrees(np.arctan2(east, north)))

    def _bearing(self, first: int, last: int) -> float:
        east, north = np.diff(self._links.xy[self._route.place[[first, last]]], axis=0)[0]
        return float(np.degrees(np.arctan2(east, north)))
