"""The rules again, in exact fractions and plain Python, sharing nothing with the product."""

import heapq
from fractions import Fraction
from functools import cache

from hypothesis import strategies as st

from model.evacuation.scenario import Scenario

KS = st.sampled_from([0, 0.1, 0.25, 1, 3])


@st.composite
def scenarios(
    draw, max_vertices=8, deadlines=(None, 0.3, 2, 5, 8, 13, 20, 45), weights=(0.1, 0.2, 1, 1, 2, 3.5)
):
    """Mostly connected, and mostly with more people than time."""
    random = draw(st.randoms(use_true_random=True))
    vertices = range(1, draw(st.integers(3, max_vertices)) + 1)
    pairs = [(random.randrange(1, b), b) for b in vertices[1:] if random.random() < 0.95]
    pairs += [tuple(random.sample(vertices, 2)) for _ in range(random.randrange(len(vertices)))]
    crowd = random.choice([3, 9, 5000])
    people = {vertex: random.randint(1, crowd) for vertex in vertices if random.random() < 0.7}
    shelters = random.sample(vertices, random.randint(1, 2))
    roads = {pair: random.choice(weights) for pair in pairs}
    deadline = random.choice(deadlines)
    return Scenario(vertices, roads, people, shelters, deadline)


def exact(number):
    return Fraction(str(number))


def roads_from(scenario, vertex):
    return sorted((a + b - vertex, exact(w)) for (a, b), w in scenario.roads.items() if vertex in (a, b))


def best_outcome(scenario, k, start, load=0):
    """The most people saved and the earliest last delivery, by trying every road from every state."""
    deadline = float("inf") if scenario.deadline is None else exact(scenario.deadline)
    best, seen = (0, 0), set()
    queue = [(Fraction(0), start, load, 0, tuple(scenario.people))]
    while queue:
        time, *state = heapq.heappop(queue)
        if tuple(state) in seen:
            continue
        seen.add(tuple(state))
        vertex, load, saved, waiting = state
        best = max(best, (saved, -time))
        load += scenario.people[vertex] if vertex in waiting else 0
        waiting = tuple(site for site in waiting if site != vertex)
        for neighbour, weight in roads_from(scenario, vertex):
            arrival = time + weight * (1 + exact(k) * load)
            dropped = load if neighbour in scenario.shelters else 0
            if arrival <= deadline:
                heapq.heappush(queue, (arrival, neighbour, load - dropped, saved + dropped, waiting))
    return best[0], float(-best[1])


def game_scores(scenario, k, mode, starts):
    """The scores of perfect play, by plain recursion to the deadline or to a repeated state."""
    deadline = float("inf") if scenario.deadline is None else exact(scenario.deadline)

    @cache
    def gains(clock, turn, vehicles, waiting, history):
        state = (turn, vehicles, waiting)
        if clock >= deadline or state in history or not (waiting or vehicles[0][1] or vehicles[1][1]):
            return 0, 0
        vertex, load = vehicles[turn]
        load += scenario.people[vertex] if vertex in waiting else 0
        options = []
        drives = [(far, weight * (1 + exact(k) * load)) for far, weight in roads_from(scenario, vertex)]
        for far, time in [*(drive for drive in drives if clock + drive[1] <= deadline), (vertex, 1)]:
            dropped = load if far in scenario.shelters else 0
            moved = tuple((far, load - dropped) if side == turn else vehicles[side] for side in (0, 1))
            if scenario.deadline is not None:
                after = (clock + time, frozenset())
            else:
                after = (0, frozenset() if dropped or vertex in waiting else history | {state})
            later = list(gains(after[0], 1 - turn, moved, waiting - {vertex}, after[1]))
            later[turn] += dropped
            options.append(tuple(later))
        return max(options, key=lambda pair: preference(mode, pair[turn], pair[1 - turn]))

    return list(gains(0, 0, tuple((start, 0) for start in starts), frozenset(scenario.people), frozenset()))


def preference(mode, own, other):
    return {"adversarial": own - other, "semi": (own, other), "cooperative": own + other}[mode]
