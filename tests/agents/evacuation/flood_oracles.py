"""The floods by brute force, from the manual's rules. It shares no code with the network or the search."""

import math
from collections import defaultdict
from functools import cache
from itertools import product

from hypothesis import strategies as st

from model.evacuation.floods import Floods
from model.evacuation.scenario import Scenario


@st.composite
def flooded_scenarios(draw):
    random = draw(st.randoms(use_true_random=True))
    vertices = range(1, random.randint(4, 6) + 1)
    pairs = [(random.randrange(1, b), b) for b in vertices[1:]]
    pairs += [tuple(sorted(random.sample(vertices, 2))) for _ in range(3)]
    roads = {pair: random.choice([0.5, 1, 2, 3, 5]) for pair in pairs}
    floods = Floods(
        {road: random.choice([0, 0.2, 0.6, 1]) for road in roads if random.random() < 0.25},
        {vertex: random.choice([0.1, 0.3, 0.5]) for vertex in random.sample(vertices, random.randint(1, 3))},
        random.choice([(1, 0, 0), (0.5, 0.3, 0.2)]),
        random.choice([0.6, 2]),
        random.choice([0, 0, 0.05]),
    )
    people = {vertex: random.randint(1, 9) for vertex in random.sample(vertices, 3)}
    shelters = random.sample(vertices, random.randint(1, 2))
    return Scenario(vertices, roads, people, shelters, random.choice([5, 8, 12]), floods=floods)


class BeliefStates:
    """A state is (vertex, time, load, the sites not yet emptied, each road seen and if it is blocked).

    An action is a drive along one road.
    """

    def __init__(self, scenario, k, clues=None):
        """`clues` holds reports of evacuees, by vertex."""
        self.scenario = scenario
        self.k = k
        self.roads_at = defaultdict(list)
        for road in scenario.roads:
            for end in road:
                self.roads_at[end].append(road)
        self.storms = list(self._storms(scenario.floods or Floods()))
        self.clues = clues or {}
        self.chance = cache(self._chance)
        self.value = cache(self._value)

    def _storms(self, floods):
        """Each weather and set of flooded vertices: its chance, and then each road's of being blocked."""
        for factor, weight in enumerate(floods.weather, 1):
            for wet in product([False, True], repeat=len(floods.flooding)):
                flooded = dict(zip(floods.flooding, wet, strict=True))
                risks = {vertex: min(1, factor * chance) for vertex, chance in floods.flooding.items()}
                chance = weight * math.prod(risks[v] if flooded[v] else 1 - risks[v] for v in flooded)
                blocked = {}
                for (a, b), length in self.scenario.roads.items():
                    ends = flooded.get(a, 0) + flooded.get(b, 0)
                    blocked[a, b] = 1 - (1 - min(1, floods.cut / length)) ** ends if ends else floods.leak
                if chance:
                    yield chance, blocked | dict(floods.blockage)

    def _chance(self, seen):
        """Of these sights and the clues together."""
        hidden = {road for vertex in self.clues for road in self.roads_at[vertex]} - dict(seen).keys()
        total = 0
        for guess in product([False, True], repeat=len(hidden)):
            roads = dict(seen) | dict(zip(hidden, guess, strict=True))
            likelihood = 1
            for vertex, reported in self.clues.items():
                causes = [
                    0.8 if self.scenario.roads[r] > 4 else 0.4 for r in self.roads_at[vertex] if roads[r]
                ]
                stranded = 1 - math.prod(1 - each for each in causes) if causes else self.scenario.floods.leak
                likelihood *= stranded if reported else 1 - stranded
            for chance, risks in self.storms:
                total += (
                    likelihood
                    * chance
                    * math.prod(risks[r] if cut else 1 - risks[r] for r, cut in roads.items())
                )
        return total

    def arrivals_at_start(self, start):
        return self._arrivals(start, 0, 0, frozenset(self.scenario.people), frozenset())

    def _arrivals(self, vertex, time, load, waiting, seen):
        load += self.scenario.people[vertex] if vertex in waiting else 0
        new = [road for road in self.roads_at[vertex] if road not in dict(seen)]
        sights = [seen | set(zip(new, cut, strict=True)) for cut in product([False, True], repeat=len(new))]
        return [
            (self.chance(after) / self.chance(seen), (vertex, time, load, waiting - {vertex}, after))
            for after in sights
            if self.chance(after) > 0
        ]

    def actions(self, state):
        """For each drive, the people that it delivers, and each next state with its chance."""
        vertex, time, load, waiting, seen = state
        choices = []
        for road in self.roads_at[vertex]:
            later = time + self.scenario.roads[road] * (1 + self.k * load)
            if (road, False) in seen and later <= self.scenario.deadline + 1e-9 and (load or waiting):
                far = sum(road) - vertex
                saved = load if far in self.scenario.shelters else 0
                choices.append((saved, self._arrivals(far, round(later, 9), load - saved, waiting, seen)))
        return choices

    def _value(self, state):
        gains = (
            saved + sum(p * self.value(after) for p, after in outcomes)
            for saved, outcomes in self.actions(state)
        )
        return max(gains, default=0)

    def optimum(self, start):
        return sum(p * self.value(state) for p, state in self.arrivals_at_start(start))
