"""Beam search over the whole team's steps, for a target whose moves depend on the round or the searchers.

Each partial plan carries its own belief. If the beam never overflows, the search is exhaustive. Otherwise the
best bound among the partial plans that it dropped bounds the optimum.
"""

from typing import NamedTuple

import numpy as np

from agents.search.levels import Outcome, extensions, trace
from agents.search.problem import NO_LOOK, TOLERANCE, Problem
from agents.search.reacting.bounds import qmdp_values, qmdp_work
from agents.search.reactions import Reactions
from model.compiled import kernel
from model.core.matrices import CSR, as_rows
from model.support.arrays import Floats, Integers

_CALLS = 150_000  # the work of the NumPy calls of a level
_MOST_BELIEFS = 2**25  # numbers, for a level
_MOST_COMPARISONS = 64  # of one partial plan with those that are kept
_NONE = -1


class Heuristic(NamedTuple):
    """A partial plan ranks by its gain + weight × Σ belief × decay ** edges to the nearest searcher."""

    weight: float
    decay: float


class _Children(NamedTuple):
    """Partial plans, each one look longer than its parent."""

    parent: Integers
    look: Integers
    place: Integers  # (children, searchers) their positions, numbered among those that occur
    gain: Floats
    bound: Floats  # on the whole plans that go on from each
    rank: Floats


class _Kept(NamedTuple):
    """The children that stay in the beam, in a linked list for each place that the searcher stepped to."""

    child: Integers  # (width,)
    belief: Floats  # (width, states)
    earlier: Integers  # (width,) the one before it in its list, or _NONE
    latest: Integers  # (places,) the end of each list


class TeamBeam:
    def __init__(self, problem: Problem, reactions: Reactions, allowance: int) -> None:
        """The `allowance` of work is for the QMDP bound, if that can be had."""
        self._problem = problem
        self._reactions = reactions
        self._detection = as_rows(problem.detection)
        self._least_miss = 1 - problem.detection.max()
        self._qmdp = None
        self.work = 0
        if qmdp_work(problem) < allowance:
            self._qmdp = qmdp_values(problem, reactions)
            self.work = int(qmdp_work(problem))

    def width_for(self, work: float) -> int:
        """That of a search which takes about this work. It may be 0 or less."""
        problem = self._problem
        searchers = len(problem.starts)
        states = len(problem.prior)
        branching = len(problem.steps.look) / len(problem.steps.node)
        each_level = work / problem.rounds / searchers
        each_plan = branching * (150 + (5 + searchers) * states)
        return int(min((each_level - 2 * _CALLS) / each_plan, _MOST_BELIEFS / states))

    def search(
        self, incumbent: float, width: int, heuristic: Heuristic, fixed: Integers | None = None
    ) -> Outcome:
        """Look for a plan that is worth more than `incumbent`, among those that fill the gaps in `fixed`."""
        problem = self._problem
        steps = problem.steps
        searchers = len(problem.starts)
        states = len(problem.prior)
        depth = problem.rounds * searchers
        by_distance = heuristic.weight * heuristic.decay ** np.arange(1024)

        # The partial plans of the last level.
        beliefs = problem.prior[None]
        gains = np.zeros(1)
        positions = problem.starts[None]

        levels: list[tuple[Integers, Integers]] = []
        dropped = 0.0  # the best bound of a partial plan for which there was no room
        work = -self._reactions.work  # so that adding its count gives what has been done since
        for level in range(depth):
            round, searcher = divmod(level, searchers)
            if searcher == 0:
                beliefs = self._reactions.move(problem.discount * beliefs, steps.node[positions], round + 1)
            if fixed is None or fixed[searcher, round] == NO_LOOK:
                parent, _, look = extensions(problem, positions[:, searcher], round)
            else:
                parent = np.arange(len(gains))
                look = np.full(len(gains), fixed[searcher, round])
            positions = positions[parent]
            positions[:, searcher] = steps.end[look]

            places = np.flatnonzero(np.bincount(positions.ravel()))
            bounds, ranks = np.empty((2, len(look)))
            children = _Children(parent, look, places.searchsorted(positions), gains[parent], bounds, ranks)
            distances = self._reactions.distances(steps.node[places])[:, problem.motion.node]
            nearness = by_distance.take(distances, mode="clip")
            to_go = self._bound_to_go(level, places)
            _score(self._detection, beliefs, to_go, nearness, children, np.empty(states))
            if level + 1 == depth:
                break

            order = np.flatnonzero(bounds > incumbent + TOLERANCE)
            order = order[np.argsort(-ranks[order])]
            kept = _new_kept(min(width, len(order)), states, len(places))
            margin = (500 * beliefs[0].sum() + 16) * incumbent / depth / width  # more while more is unfound
            count, bound, compared = _keep(
                self._detection, beliefs, to_go, children, order, searcher, margin, kept
            )
            dropped = max(dropped, bound)
            work += _CALLS + 8 * distances.size + compared * (10 + states // 2)
            work += len(look) * (100 + states * (2 + searchers))
            if not count:
                return Outcome(None, 0.0, dropped, work + self._reactions.work)

            chosen = kept.child[:count]
            levels.append((parent[chosen], look[chosen]))
            beliefs = kept.belief[:count]
            gains = children.gain[chosen]
            positions = positions[chosen]
        best = int(children.gain.argmax())
        routes = trace([*levels, (parent, look)], best, searchers)
        return Outcome(routes, children.gain[best], dropped, work + self._reactions.work)

    def _bound_to_go(self, level: int, places: Integers) -> Floats:
        """(places, states) the most that the looks after this level can find of a target in each state."""
        if self._qmdp is not None:
            return self._qmdp[level + 1, places]
        problem = self._problem
        searchers = len(problem.starts)
        chance = 1 - self._least_miss ** (problem.rounds * searchers - level - 1)
        if (level + 1) % searchers == 0:  # the next look is in the next round
            chance *= problem.discount
        return np.full((len(places), len(problem.prior)), chance)


def _new_kept(width: int, states: int, places: int) -> _Kept:
    child, earlier = np.empty((2, width), np.int64)
    return _Kept(child, np.empty((width, states)), earlier, np.full(places, _NONE))


@kernel(inline=True)
def _look(detection: CSR, look: int, before: Floats, after: Floats) -> float:
    """Write what the look misses into `after`, and return what it finds."""
    found = 0.0
    for state in range(len(after)):
        after[state] = before[state]
    for entry in range(detection.start[look], detection.start[look + 1]):
        seen = detection.destination[entry]
        found += after[seen] * detection.probability[entry]
        after[seen] *= 1 - detection.probability[entry]
    return found


@kernel(reorder=True)
def _score(
    detection: CSR, beliefs: Floats, to_go: Floats, nearness: Floats, children: _Children, belief: Floats
) -> None:
    """Add each child's look to its gain, and fill in its bound and rank. `belief` is working space."""
    for child, place in enumerate(children.place):
        children.gain[child] += _look(
            detection, children.look[child], beliefs[children.parent[child]], belief
        )
        bound = rank = children.gain[child]
        for state in range(len(belief)):
            bound += belief[state] * to_go[place[0], state]
        for state in range(len(belief)):
            near = nearness[place[0], state]
            for searcher in range(1, len(place)):
                near = max(near, nearness[place[searcher], state])
            rank += belief[state] * near
        children.bound[child] = bound
        children.rank[child] = rank


@kernel
def _keep(
    detection: CSR,
    beliefs: Floats,
    to_go: Floats,
    children: _Children,
    order: Integers,
    searcher: int,
    margin: float,
    kept: _Kept,
) -> tuple[int, float, int]:
    """Keep children in this order while there is room, but none that a kept one dominates.

    If they cannot all fit, also drop those that are nearly dominated, or have crowded positions, to keep the
    beam varied. Return how many are kept, the best bound among those dropped, and the comparisons made.
    """
    width = len(kept.child)
    overflows = len(order) > width
    most_alike = min(1 + width // 16, _MOST_COMPARISONS)
    count = compared = 0
    dropped = 0.0
    for child in order:
        if count == width:
            dropped = max(dropped, children.bound[child])
            continue
        belief = kept.belief[count]
        place = children.place[child]
        _look(detection, children.look[child], beliefs[children.parent[child]], belief)
        keep = True
        alike = 0
        other = kept.latest[place[searcher]]
        while keep and other != _NONE and alike < _MOST_COMPARISONS:
            if _are_equal(children.place[kept.child[other]], place):
                alike += 1
                lead = children.gain[child] - children.gain[kept.child[other]]
                most, net = _advantage(belief, kept.belief[other], to_go[place[0]])
                if lead + most <= TOLERANCE / 1000:
                    keep = False
                elif overflows and (lead + (most + net) / 2 < margin or alike == most_alike):
                    keep = False
                    dropped = max(dropped, children.bound[child])
            other = kept.earlier[other]
        compared += alike
        if keep:
            kept.child[count] = child
            kept.earlier[count] = kept.latest[place[searcher]]
            kept.latest[place[searcher]] = count
            count += 1
    return count, dropped, compared


@kernel(inline=True)
def _are_equal(first: Integers, second: Integers) -> bool:
    equal = True
    for index in range(len(first)):
        equal &= first[index] == second[index]
    return equal


@kernel(inline=True, reorder=True)
def _advantage(belief: Floats, other: Floats, to_go: Floats) -> tuple[float, float]:
    """How much more is left to find in `belief` than in `other`: at most, and if both reach their bounds."""
    most = net = 0.0
    for state in range(len(belief)):
        difference = (belief[state] - other[state]) * to_go[state]
        most += max(difference, 0.0)
        net += difference
    return most, net
