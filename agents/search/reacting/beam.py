"""Beam search over the whole team's steps, for a target whose moves depend on the round or the searchers.

Each partial plan carries its own belief. If the beam never overflows, the search is exhaustive. Otherwise the
best bound among the partial plans that it dropped bounds the optimum.
"""

from typing import NamedTuple

import numpy as np

from agents.search.levels import Outcome, extensions, trace
from agents.search.problem import NO_LOOK, TOLERANCE, Problem, as_arrays, footprints
from agents.search.reacting.informed import informed_values, informed_work
from agents.search.reactions import Reactions
from model.arrays import Floats, Integers
from model.compiled import kernel
from model.motion.sparse import CSR

_CALLS = 150_000  # the work of the NumPy calls of a level
_MOST_BELIEFS = 2**25  # numbers, for a level
_RIVALS = 64  # that a partial plan is compared with, at most


class Style(NamedTuple):
    """A partial plan ranks by its gain + optimism × Σ belief × decay ** edges to the nearest searcher."""

    optimism: float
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
    child: Integers  # (width,)
    belief: Floats  # (width, states)
    earlier: Integers  # (width,) the one kept before it whose searcher stepped to the same place, or −1
    latest: Integers  # (places,) the last of those


class TeamBeam:
    def __init__(self, problem: Problem, reactions: Reactions, allowance: int) -> None:
        """The `allowance` of work is for a better bound, if that can be had."""
        self._problem, self._reactions = problem, reactions
        self._sees = CSR(*as_arrays(footprints(problem.steps, problem.motion.first_state, problem.detection)))
        self._informed, self.work = None, 0
        if (work := informed_work(problem)) < allowance:
            self._informed, self.work = informed_values(problem, self._sees, reactions), int(work)

    def width_for(self, work: float) -> int:
        """That of a search which takes about this work, which may be 0 or less."""
        problem, searchers, states = self._problem, len(self._problem.starts), len(self._problem.prior)
        each_level, branching = (
            work / problem.rounds / searchers,
            len(problem.steps.look) / len(problem.steps.node),
        )
        each_plan = branching * (150 + (5 + searchers) * states)
        return int(min((each_level - 2 * _CALLS) / each_plan, _MOST_BELIEFS / states))

    def search(self, best: float, width: int, style: Style, fixed: Integers | None = None) -> Outcome:
        """Look for a plan that is worth more than `best`, among those that fill the gaps in `fixed`."""
        problem, steps, searchers = self._problem, self._problem.steps, len(self._problem.starts)
        beliefs, gains, positions = problem.prior[None], np.zeros(1), problem.starts[None]
        levels: list[tuple[Integers, Integers]] = []
        dropped, work, depth = 0.0, -self._reactions.work, problem.rounds * searchers
        nearness = style.optimism * style.decay ** np.arange(1024)
        for level in range(depth):
            round, searcher = divmod(level, searchers)
            if searcher == 0:
                beliefs = self._reactions.move(problem.discount * beliefs, steps.node[positions], round + 1)
            if fixed is None or fixed[searcher, round] == NO_LOOK:
                parent, _, look = extensions(problem, positions[:, searcher], round)
            else:
                parent, look = np.arange(len(gains)), np.full(len(gains), fixed[searcher, round])
            positions = positions[parent]
            positions[:, searcher] = steps.end[look]
            places = np.bincount(positions.ravel()).nonzero()[0]
            children = _Children(
                parent, look, places.searchsorted(positions), gains[parent], *np.empty((2, len(look)))
            )
            distances = self._reactions.distances(steps.node[places])[:, problem.motion.node]
            ceiling = self._ceiling(level, places)
            _weigh(
                self._sees,
                beliefs,
                ceiling,
                nearness.take(distances, mode="clip"),
                children,
                beliefs[0].copy(),
            )
            if level + 1 == depth:
                break
            order = np.flatnonzero(children.bound > best + TOLERANCE)
            order = order[np.argsort(-children.rank[order])]
            room, states = min(width, len(order)), beliefs.shape[1]
            kept = _Kept(
                np.empty(room, np.int64),
                np.empty((room, states)),
                np.empty(room, np.int64),
                np.full(len(places), -1),
            )
            margin = (500 * beliefs[0].sum() + 16) * best / depth / width  # wider while more is at stake
            count, bound, compared = _keep(
                self._sees, beliefs, ceiling, children, order, searcher, margin, kept
            )
            dropped, chosen = max(dropped, bound), kept.child[:count]
            work += (
                _CALLS
                + len(look) * (100 + states * (2 + searchers))
                + compared * (10 + states // 2)
                + 8 * distances.size
            )
            if not count:
                return Outcome(None, 0.0, dropped, work + self._reactions.work)
            levels.append((parent[chosen], look[chosen]))
            beliefs, gains, positions = kept.belief[:count], children.gain[chosen], positions[chosen]
        last = int(children.gain.argmax())
        routes = trace([*levels, (parent, look)], last, searchers)
        return Outcome(routes, children.gain[last], dropped, work + self._reactions.work)

    def _ceiling(self, level: int, places: Integers) -> Floats:
        """(places, states) the most that the looks after this level can find of a target in each state."""
        problem, searchers = self._problem, len(self._problem.starts)
        if self._informed is not None:
            return self._informed[level + 1, places]
        chance = 1 - (1 - problem.detection.max()) ** (problem.rounds * searchers - level - 1)
        return np.full(
            (len(places), len(problem.prior)), chance * (1 if (level + 1) % searchers else problem.discount)
        )


@kernel(inline=True)
def _look(sees: CSR, look: int, before: Floats, after: Floats) -> float:
    """Return what the look finds."""
    found = 0.0
    for state in range(len(after)):
        after[state] = before[state]
    for entry in range(sees.start[look], sees.start[look + 1]):
        found += after[sees.destination[entry]] * sees.probability[entry]
        after[sees.destination[entry]] *= 1 - sees.probability[entry]
    return found


@kernel(reorder=True)
def _weigh(
    sees: CSR, beliefs: Floats, ceiling: Floats, nearness: Floats, children: _Children, belief: Floats
) -> None:
    """Add each child's look to its gain, and fill in its bound and rank. `belief` is working space."""
    for child, place in enumerate(children.place):
        children.gain[child] += _look(sees, children.look[child], beliefs[children.parent[child]], belief)
        bound = rank = children.gain[child]
        for state in range(len(belief)):
            bound += belief[state] * ceiling[place[0], state]
        for state in range(len(belief)):
            near = nearness[place[0], state]
            for searcher in range(1, len(place)):
                near = max(near, nearness[place[searcher], state])
            rank += belief[state] * near
        children.bound[child], children.rank[child] = bound, rank


@kernel(reorder=True)
def _keep(
    sees: CSR,
    beliefs: Floats,
    ceiling: Floats,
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
    width, count, dropped, compared = len(kept.child), 0, 0.0, 0
    crowd = min(1 + width // 16, _RIVALS)
    for child in order:
        if count == width:
            dropped = max(dropped, children.bound[child])
            continue
        belief, place = kept.belief[count], children.place[child]
        _look(sees, children.look[child], beliefs[children.parent[child]], belief)
        rival, rivals, keep = kept.latest[place[searcher]], 0, True
        while keep and rival >= 0 and rivals < _RIVALS:
            alike = True
            for other in range(len(place)):
                alike &= children.place[kept.child[rival], other] == place[other]
            if alike:
                lead, net = children.gain[child] - children.gain[kept.child[rival]], 0.0
                more = 0.0
                for state in range(len(belief)):
                    difference = (belief[state] - kept.belief[rival, state]) * ceiling[place[0], state]
                    more, net = more + max(difference, 0.0), net + difference
                keep, rivals = lead + more > TOLERANCE / 1000, rivals + 1
                if keep and len(order) > width and (lead + (more + net) / 2 < margin or rivals == crowd):
                    keep, dropped = False, max(dropped, children.bound[child])
            rival = kept.earlier[rival]
        compared += rivals
        if keep:
            kept.child[count], kept.earlier[count] = child, kept.latest[place[searcher]]
            kept.latest[place[searcher]] = count
            count += 1
    return count, dropped, compared
