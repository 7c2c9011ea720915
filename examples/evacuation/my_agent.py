"""An evacuation agent of your own: pursuit evacuate run village.txt --agent my_agent.py:NearestFirst"""

import networkx as nx
from numpy.random import Generator

from model.evacuation.scenario import Scenario
from model.evacuation.state import State


class NearestFirst:
    """Collects the nearest people for as long as it could still bring them in, and then heads for shelter."""

    def __init__(self, world: Scenario, rng: Generator) -> None:
        self.world = world
        self.roads = nx.empty_graph(world.vertices)
        self.roads.add_weighted_edges_from((a, b, weight) for (a, b), weight in world.roads.items())

    def move(self, state: State) -> int | None:
        self.roads.remove_edges_from(state.blocked)
        distance, path = nx.single_source_dijkstra(self.roads, state.vertex)
        shelters = [shelter for shelter in self.world.shelters if shelter in distance]
        if not shelters:
            return None
        home = nx.multi_source_dijkstra_path_length(self.roads, shelters)

        def in_time(site: int) -> bool:
            there = distance[site] * (1 + state.k * state.load)
            back = home[site] * (1 + state.k * (state.load + state.waiting[site]))
            return self.world.deadline is None or state.clock + there + back <= self.world.deadline

        sites = [
            site for site in state.waiting if site in distance and site != state.vertex and in_time(site)
        ]
        goals = sites or (shelters if state.load else [])
        return path[min(goals, key=distance.get)][1] if goals else None
