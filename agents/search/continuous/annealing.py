"""Simulated annealing of routes (Kirkpatrick, Gelatt and Vecchi, 1983), on a sample of the target's paths.

Time has a price, so a change is judged by what it finds for the time that it takes. It need not be paired
with a second change that makes room for it, or that spends what it saves. Turning back has a price too.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from agents.search.continuous.proposals import Routes, compass_legs, cosine, propose
from agents.search.continuous.sample import Sample, entrants
from model.compiled import kernel
from model.compiled.records import Record
from model.core.random import Stream, below, uniform
from model.support.arrays import Floats, Integers

REVERSAL = -0.75  # the cosine of the least turn that is one

_LOOP = 60.0  # metres: a walk this long that ends near its own start is a shuffle
# The prices of these, as multiples of that of turning back:
_SHUFFLE = 30.0  # turning back again within that distance
_HOLD = 1.0


@dataclass(frozen=True)
class Search(Record):
    routes: Routes
    sample: Sample
    reach: Floats  # (searchers,) metres
    sight: Integers  # (searchers,) the first searcher with the same reach
    miss: Floats  # (searchers, places) above 0, so that a look can be taken back
    unfound: Floats  # (paths,) each one's weight × the chance that all the looks at it miss


class Prices(NamedTuple):
    """What a change must earn, in probability."""

    temperature: float
    second: float  # when no time is spare
    ease: float  # the spare seconds for which the price of a second falls by a factor of e
    turn: Floats  # (searchers,) of turning back once
    leg: Floats  # (searchers,) of a compass leg
    most_legs: int  # of a route
    noise: float  # × √(what some steps find): a loss from moving them in time that is put down to the sample


@kernel
def look(search: Search, searcher: int, row: int, first: int, last: int, sign: int) -> float:
    """Make the looks of some steps in a row of the routes, or with the `sign` −1 take them back.

    Return the change in what is found.
    """
    routes = search.routes
    network = routes.network
    sample = search.sample
    reach = search.reach[searcher]
    found = 0.0
    for step in range(first, last):
        arc = routes.arc[row, step]
        origin = network.xy[network.tail[arc]]
        goal = network.xy[network.head[arc]]
        miss = search.miss[searcher, network.head[arc]]
        factor = miss if sign > 0 else 1 / miss
        begin = int(routes.clock[row, step] / sample.substep_seconds + 0.5)
        end = int(routes.clock[row, step + 1] / sample.substep_seconds + 0.5)
        # A hold is looked up a sub-step at a time, so that holds of any length share what is cached.
        is_hold = arc >= network.first_hold
        substeps = 1 if is_hold else end - begin
        for substep in range(begin, end if is_hold else begin + 1):
            key = arc * len(search.sight) + search.sight[searcher]
            key = (key * len(sample.first) + substep) * len(sample.first) + substeps
            low, high = entrants(sample, key, origin, goal, substep, substep + substeps, reach)
            sample.work[0] += 75 + 3 * (high - low)
            met = 0.0
            for path in sample.entrants[low:high]:
                met += search.unfound[path]
                search.unfound[path] *= factor
            found += met * (1 - factor)
    return found


@kernel
def turning(routes: Routes, row: int, first: int, last: int) -> float:
    """About how many times a route turns back, in these steps and in those that they lead into.

    Hairpins and tiny loops serve a shuffle as well as U-turns do, so they count too.
    """
    network = routes.network
    turns = 0.0
    beyond = 0.0
    for step in range(first, routes.steps[row]):
        arc = routes.arc[row, step]
        if beyond > 1.6 * _LOOP:
            break
        if arc >= network.first_hold:
            turns += _HOLD * (step == 0 or routes.arc[row, step - 1] != arc)
            continue
        beyond += network.metres[arc] * (step >= last)
        walked = network.metres[arc]
        earliest = arc
        turns_back = False
        for back in range(step - 1, -1, -1):
            earlier = routes.arc[row, back]
            if earlier >= network.first_hold:
                continue
            bend = cosine(network, earlier, earliest)
            if walked == network.metres[arc]:
                turns += ((1 - bend) / 2) ** 3
                turns_back = bend < REVERSAL
            else:
                turns += _SHUFFLE * (turns_back and bend < REVERSAL)
                if walked > _LOOP:
                    break
            walked += network.metres[earlier]
            earliest = earlier
        east = network.xy[network.head[arc], 0] - network.xy[network.tail[earliest], 0]
        north = network.xy[network.head[arc], 1] - network.xy[network.tail[earliest], 1]
        turns += max(1 - 2 * math.sqrt(east * east + north * north) / walked, 0.0) * network.metres[arc] / 30
    routes.work[0] += 60 * (last - first + 4)
    return turns


@kernel(allocates=True)
def anneal(
    search: Search, searchers: Integers, prices: Prices, likely: Integers, work: int, stream: Stream
) -> None:
    """Try changes to some searchers' routes at one temperature, until so much work has been done."""
    routes = search.routes
    until = routes.work[0] + search.sample.work[0] + work
    while routes.work[0] + search.sample.work[0] < until:
        searcher = searchers[below(stream, len(searchers))]
        first, last, new_last = propose(routes, searcher, likely, stream)
        if first < 0:
            continue
        legs = compass_legs(routes, searcher)
        new_legs = compass_legs(routes, -1)
        if new_legs > max(legs, prices.most_legs):
            continue
        spare = routes.horizon - routes.clock[searcher, routes.steps[searcher]]
        new_spare = routes.horizon - routes.clock[-1, routes.steps[-1]]
        time = prices.ease * (math.exp(-new_spare / prices.ease) - math.exp(-spare / prices.ease))
        turns = turning(routes, -1, first, new_last) - turning(routes, searcher, first, last)
        needed = prices.second * time + prices.turn[searcher] * turns
        needed += prices.leg[searcher] * (new_legs - legs)
        if legs > max(new_legs, prices.most_legs):  # the quickest way to an end may have too many
            needed = -math.inf
        needed += prices.temperature * math.log(uniform(stream))  # Metropolis's rule
        if _earns(search, searcher, first, last, new_last, needed, prices.noise):
            for step in range(first, routes.steps[-1]):
                routes.arc[searcher, step] = routes.arc[-1, step]
                routes.clock[searcher, step + 1] = routes.clock[-1, step + 1]
            routes.steps[searcher] = routes.steps[-1]


@kernel
def _earns(
    search: Search, searcher: int, first: int, last: int, new_last: int, needed: float, noise: float
) -> bool:
    """Whether the draft finds so much more than the route. If so, its looks replace the route's."""
    routes = search.routes
    steps = routes.steps[searcher]
    new_steps = routes.steps[-1]
    gain = look(search, searcher, searcher, first, last, -1) + look(search, searcher, -1, first, new_last, 1)
    if gain > needed:
        # The later steps change only their times. Scoring that is dear and seldom matters, so it is second.
        if abs(routes.clock[searcher, last] - routes.clock[-1, new_last]) < 1e-6:
            return True
        later = -look(search, searcher, searcher, last, steps, -1)
        gain += look(search, searcher, -1, new_last, new_steps, 1) - later
        if gain + noise * math.sqrt(max(later, 1e-30)) > needed:
            return True
        last = steps
        new_last = new_steps
    look(search, searcher, -1, first, new_last, -1)
    look(search, searcher, searcher, first, last, 1)
    return False
