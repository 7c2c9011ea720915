"""pursuit chase run --agents 8,examples/cautious_agent.py:Cautious --hidden both --graphs 10"""

from collections.abc import Hashable

from numpy.random import Generator

from agents.chase.custom import View, World


class Cautious:
    """Watches the predator, and steps toward the prey by the way least likely to meet it."""

    def __init__(self, world: World, rng: Generator) -> None:
        self.world = world

    def survey(self, view: View) -> Hashable:
        return view.predator.likeliest()

    def move(self, view: View) -> Hashable:
        prey, graph = view.prey.likeliest(), self.world.graph

        def cost(node: Hashable) -> float:
            danger = view.predator[node] + sum(view.predator[near] for near in graph[node])
            return 100 * danger + self.world.distance(node, prey)

        return min((view.node, *view.neighbours), key=cost)
