"""The chase's rules and beliefs written again, slowly, from the rules alone."""

from itertools import pairwise, product

import networkx as nx
import numpy as np

MISTAKES = (
    "no entry evidence",
    "entry evidence applied late",
    "a survey updates one animal",
    "uniform until the first sighting",
    "a random share over degree + 1",
    "a miss sets a flat 0.1",
    "no second zero",
    "the predator chases the old node",
)


def prey_matrix(graph):
    matrix = nx.to_numpy_array(graph, range(len(graph)), weight=None) + np.eye(len(graph))
    return matrix / matrix.sum(axis=1, keepdims=True)


def predator_matrix(graph, agent, distraction, *, may_stay=False):
    distance = nx.shortest_path_length(graph, agent)
    matrix = np.zeros((len(graph), len(graph)))
    for node in graph:
        nearest = [n for n in graph[node] if distance[n] == min(distance[other] for other in graph[node])]
        wandering = [*graph[node], node] if may_stay else list(graph[node])
        matrix[node, nearest] += (1 - distraction) / len(nearest)
        matrix[node, wandering] += distraction / len(wandering)
    return matrix


class Story:
    """What the agent saw in a recorded game on nodes 0 … n − 1, with both animals hidden."""

    def __init__(self, graph, game):
        self.graph, self.game, self.size = graph, game, len(graph)
        self.agent = [game.position.values[0, 0], *game.move.values]
        self.rounds = game.sizes["round"]

    def elsewhere(self, node):
        return (np.arange(self.size) != node).astype(float)

    def start(self, animal):
        if animal == 1 and self.game.attrs["predator_start"] == "known":
            return 1 - self.elsewhere(self.game.position.values[2, 0])
        return self.elsewhere(self.agent[0]) / (self.size - 1)

    def report(self, animal, index):
        if not self.game.surveyed.values[index]:
            return np.ones(self.size)
        yes = np.full(self.size, self.game.attrs["false_positive"])
        yes[self.game.survey.values[index]] = 1 - self.game.attrs["false_negative"]
        return yes if self.game.found.values[animal, index] else 1 - yes

    def motion(self, animal, index, mistake=None):
        if animal == 0:
            return prey_matrix(self.graph)
        agent = self.agent[index + (mistake != "the predator chases the old node")]
        may_stay = mistake == "a random share over degree + 1"
        return predator_matrix(self.graph, agent, self.game.attrs["distraction"], may_stay=may_stay)

    def evidence(self, animal, index):
        """The likelihood of all that was learnt about the animal's node in a round that the game outlived."""
        entry = self.elsewhere(self.agent[index + 1]) if index < self.rounds - 1 else 1
        return self.elsewhere(self.agent[index]) * self.report(animal, index) * entry


def by_enumeration(story, animal):
    """The last round's belief after its survey, summed over every path."""
    start, belief = story.start(animal), np.zeros(story.size)
    evidence = [story.evidence(animal, index) for index in range(story.rounds)]
    motion = [story.motion(animal, index) for index in range(story.rounds - 1)]
    for path in product(range(story.size), repeat=story.rounds):
        seen = np.prod([likelihood[node] for likelihood, node in zip(evidence, path, strict=True)])
        moved = np.prod([matrix[step] for matrix, step in zip(motion, pairwise(path), strict=True)])
        belief[path[-1]] += start[path[0]] * seen * moved
    return belief / belief.sum()


def by_variable_elimination(story, animal):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    size, rounds = story.size, range(story.rounds)
    network = DiscreteBayesianNetwork(
        [(f"x{t}", f"e{t}") for t in rounds] + [(f"x{t - 1}", f"x{t}") for t in rounds[1:]]
    )
    network.add_cpds(TabularCPD("x0", size, story.start(animal)[:, None]))
    for t in rounds:
        seen = story.evidence(animal, t)
        network.add_cpds(TabularCPD(f"e{t}", 2, [1 - seen, seen], [f"x{t}"], [size]))
        if t:
            network.add_cpds(TabularCPD(f"x{t}", size, story.motion(animal, t - 1).T, [f"x{t - 1}"], [size]))
    observed = {f"e{t}": 1 for t in rounds}
    return VariableElimination(network).query([f"x{rounds[-1]}"], observed, show_progress=False).values


def by_joint_filter(story):
    """(round, phase, prey, predator), for the phases that the game reached."""
    joint = np.outer(story.start(0), story.start(1))
    history = np.full((story.rounds, 3, story.size, story.size), np.nan)
    for index in range(story.rounds):
        apart = np.outer(*[story.elsewhere(story.agent[index + 1])] * 2)
        history[index, 0] = joint = joint / joint.sum()
        joint = joint * np.outer(story.report(0, index), story.report(1, index))
        history[index, 1] = joint = joint / joint.sum()
        if story.agent[index + 1] not in story.game.position.values[1:, index]:
            history[index, 2] = joint = joint * apart / (joint * apart).sum()
            joint = story.motion(0, index).T @ joint @ story.motion(1, index) * apart
    return history


def by_mistaken_filter(story, animal, mistake):
    """(round, node) after each survey, as a filter with one of the known mistakes, or with none, has it."""
    belief, history, sighted = story.start(animal), [], False
    for index in range(story.rounds):
        found, entry = story.game.found.values[animal, index], story.elsewhere(story.agent[index + 1])
        report = story.report(animal, index)
        if mistake == "uniform until the first sighting" and not sighted:
            belief = story.elsewhere(story.agent[index]) / (story.size - 1)
        if mistake == "a miss sets a flat 0.1" and not found:
            belief[story.game.survey.values[index]] = 0.1
        elif not (mistake == "a survey updates one animal" and animal == 0):
            belief = belief * report
        history.append(belief := belief / belief.sum())
        sighted |= found
        if mistake not in ("no entry evidence", "entry evidence applied late"):
            belief = belief * entry
        belief = belief @ story.motion(animal, index, mistake)
        if mistake not in ("no entry evidence", "no second zero"):
            belief = belief * entry
        belief = belief / (belief.sum() or 1)
    return np.array(history)


def optimal_values(graph, distraction, shared_node):
    """(win probability, expected rounds) by (agent, prey, predator), from dense value iteration."""
    size = len(graph)
    agent, prey, predator = np.ogrid[:size, :size, :size]
    over = (prey == agent) | (predator == agent)
    won_on_entry = (prey == agent) & ((predator != agent) | (shared_node == "win"))
    walk, chase = prey_matrix(graph), np.array([predator_matrix(graph, a, distraction) for a in range(size)])
    legal = (walk > 0)[:, :, None, None]

    def expect(values):
        return np.einsum("py,aqx,ayx->apq", walk, chase, values, optimize=True)

    wins = np.zeros((size,) * 3)
    for _ in range(1500):
        after = np.where(over, won_on_entry, expect(np.where(over, prey == agent, wins)))
        wins = np.where(legal, after, -1).max(axis=1)
    surest, rounds = legal & (after >= wins[:, None] - 1e-9), np.zeros_like(wins)
    for _ in range(1500):
        rounds = np.where(surest, 1 + np.where(over, 0, expect(np.where(over, 0, rounds))), np.inf).min(
            axis=1
        )
    return np.where(over, np.nan, wins), np.where(over, np.nan, rounds)
