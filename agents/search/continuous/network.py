"""The links that searchers may take, joined into arcs of a length that suits the planner."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agents.search.continuous.links import Links
from model.compiled.records import Record
from model.support.arrays import Floats, Integers

_LONGEST_ARC = 33.0  # metres. An arc is taken as straight, and a searcher stops or turns only at its ends.


@dataclass(frozen=True)
class Network(Record):
    """Arcs between some of the places. The last arcs are the holds: one at each place, which goes nowhere."""

    xy: Floats  # (places, 2)
    first_arc: Integers  # (places + 1,) the arcs that leave place p are first_arc[p] to first_arc[p + 1]
    first_hold: int  # to stay at place p is to take the arc first_hold + p
    tail: Integers  # (arcs,)
    head: Integers
    metres: Floats
    off_road: Integers  # 1 across open ground, and otherwise 0
    reverse: Integers  # the same arc walked the other way, or −1 if it may not be
    heading: Floats  # (arcs, 2) unit vectors


def build_network(links: Links, kept: Integers) -> tuple[Network, list[list[int]]]:
    """The network that has arcs end at the `kept` places, and the directed links that make up each arc."""
    stretches = _stretches(links, kept)
    both = [each for stretch in stretches for each in (stretch, [link ^ 1 for link in reversed(stretch)])]
    origin = links.ends.ravel()
    forbidden = set((2 * np.flatnonzero(links.one_way) + 1).tolist())
    order = [index for index, stretch in enumerate(both) if forbidden.isdisjoint(stretch)]
    order.sort(key=lambda index: origin[both[index][0]])
    parts = [both[index] for index in order]
    arc_of = np.full(len(both), -1)
    arc_of[order] = np.arange(len(order))

    first = np.array([part[0] for part in parts], np.int64)
    last = np.array([part[-1] for part in parts], np.int64)
    places = np.arange(len(links.xy))
    tail = np.concatenate([origin[first], places])
    head = np.concatenate([origin[last ^ 1], places])
    chord = links.xy[head] - links.xy[tail]
    length = links.metres.repeat(2).tolist()
    network = Network(
        xy=np.ascontiguousarray(links.xy, float),
        first_arc=np.searchsorted(origin[first], np.arange(len(places) + 1)),
        first_hold=len(parts),
        tail=tail,
        head=head,
        metres=np.array([sum(length[link] for link in part) for part in parts] + [0.0] * len(places)),
        off_road=np.concatenate([links.off_road[first // 2], 0 * places]),
        reverse=np.concatenate([arc_of[np.array(order, np.int64) ^ 1], len(parts) + places]),
        heading=chord / np.maximum(np.hypot(*chord.T), 1e-9)[:, None],
    )
    return network, parts


def _stretches(links: Links, kept: Integers) -> list[list[int]]:
    """Join the links that can be reached from `kept` into stretches, which pass no junction."""
    origin = links.ends.ravel()
    allowed = np.flatnonzero(~links.barred.repeat(2))
    by_origin = allowed[np.argsort(origin[allowed], kind="stable")]
    bounds = np.searchsorted(origin[by_origin], np.arange(len(links.xy) + 1)).tolist()
    listed = by_origin.tolist()
    leaving = [listed[first:last] for first, last in pairwise(bounds)]
    destination = links.ends[:, ::-1].ravel().tolist()
    length = links.metres.repeat(2).tolist()
    is_end = np.diff(bounds) != 2
    is_end[kept] = True
    is_end[links.ends[links.off_road & ~links.barred]] = True

    stretches = []
    used = [False] * len(links.ends)
    waiting = [link for place in kept.tolist() for link in leaving[place]]
    while waiting:
        link = waiting.pop()
        stretch = []
        metres = 0.0
        while not used[link // 2]:
            used[link // 2] = True
            stretch.append(link)
            metres += length[link]
            onward = [other for other in leaving[destination[link]] if other != link ^ 1]
            if is_end[destination[link]] or metres + length[onward[0]] > _LONGEST_ARC:
                waiting += onward
                break
            link = onward[0]
        if stretch:
            stretches.append(stretch)
    return stretches
