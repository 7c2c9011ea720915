"""pursuit chase run --agents 8,examples/cautious_agent.py:Cautious --hidden both --graphs 10"""


class Cautious:
    """Watches the predator, and steps toward the prey by the way least likely to meet it."""

    def __init__(self, world, rng):
        self.world = world

    def survey(self, view):
        return view.predator.likeliest()

    def move(self, view):
        prey, graph = view.prey.likeliest(), self.world.graph

        def cost(node):
            danger = view.predator[node] + sum(view.predator[near] for near in graph[node])
            return 100 * danger + self.world.distance(node, prey)

        return min((view.node, *view.neighbours), key=cost)
