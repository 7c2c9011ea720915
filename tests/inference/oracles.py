"""Slow, plain answers that share no code with the product."""

from dataclasses import dataclass, field
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
from hypothesis import strategies as st

from tests.strategies import connected_graphs


def prey_matrix(graph):
    matrix = nx.to_numpy_array(graph) + np.eye(len(graph))
    return matrix / matrix.sum(axis=1, keepdims=True)


def predator_matrix(graph, agent, distraction):
    distance = nx.shortest_path_length(graph, agent)
    matrix = np.zeros((len(graph), len(graph)))
    for node in graph:
        nearest = [n for n in graph[node] if distance[n] == min(distance[m] for m in graph[node])]
        matrix[node, list(graph[node])] += distraction / graph.degree[node]
        matrix[node, nearest] += (1 - distraction) / len(nearest)
    return matrix


@dataclass
class Case:
    """A model and a log on the nodes 0 … n − 1. Step t is round t + 3."""

    graph: nx.Graph
    options: dict
    agents: list
    matrices: list  # into each step; the first is unused
    surveys: list  # for each step, (node, found) pairs
    soft: dict = field(default_factory=dict)
    caught: bool = False

    @property
    def log(self):
        rows, last = [], len(self.agents) - 1
        for step, agent in enumerate(self.agents):
            rows += [(step + 3, agent, node, found) for node, found in self.surveys[step]]
            if step in (0, last) or agent != self.agents[step - 1]:  # otherwise leave a gap
                rows.append((step + 3, agent, None, "caught" if self.caught and step == last else None))
        return pd.DataFrame(rows, columns=["round", "agent", "survey", "found"])

    @property
    def arguments(self):
        return {"likelihood": {step + 3: vector for step, vector in self.soft.items()}, **self.options}

    def probability(self, path):
        """Of this path, together with the evidence of as many steps as it has."""
        others = len(self.graph) - (self.agents[0] is not None)
        start = self.options["start"]
        chance = (path[0] != self.agents[0]) / others if start is None else float(path[0] == start)
        miss, alarm = self.options["false_negative"], self.options["false_positive"]
        for step, node in enumerate(path):
            agent, ends = self.agents[step], self.caught and step == len(self.agents) - 1
            if step and path[step - 1] == agent:
                chance *= ends and node == agent
            elif step:
                chance *= self.matrices[step][path[step - 1], node]
            chance *= (node == agent) == ends
            for surveyed, found in self.surveys[step]:
                yes = 1 - miss if surveyed == node else alarm
                chance *= yes if found else 1 - yes
            chance *= self.soft[step][node] if step in self.soft else 1
        return chance

    def joint(self, steps=None):
        """Every path's probability, in an array with one axis a step."""
        shape = (len(self.graph),) * (steps or len(self.agents))
        return np.reshape([self.probability(path) for path in product(*map(range, shape))], shape)


def marginal(joint, step):
    return np.moveaxis(joint, step, 0).reshape(joint.shape[step], -1).sum(axis=1) / joint.sum()


@st.composite
def cases(draw, possible=True):
    """With `possible`, the evidence comes from a path that the target could take."""
    graph = draw(connected_graphs(2, 5))
    size, steps = len(graph), draw(st.sampled_from([4, 3, 4, 2, 1]))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    kind = draw(st.sampled_from(["prey", "predator", "own", "changing"]))
    observed = kind == "predator" or draw(st.booleans())
    agents = [int(rng.integers(size)) if observed else None for _ in range(steps)]
    options = {name: draw(st.sampled_from([0, 0.3])) for name in ("false_negative", "false_positive")}
    own = rng.random((steps, size, size)) * (rng.random((steps, size, size)) < 0.4)
    own[:, range(size), rng.integers(size, size=size)] += 0.2
    own /= own.sum(axis=2, keepdims=True)
    if kind == "prey":
        matrices = [prey_matrix(graph)] * steps
    elif kind == "predator":
        options |= {"target": "predator", "distraction": draw(st.sampled_from([0.4, 0, 1]))}
        matrices = [predator_matrix(graph, agent, options["distraction"]) for agent in agents]
    else:
        matrices = [own[0]] * steps if kind == "own" else list(own)
        options["transition"] = own[0] if kind == "own" else lambda round, agent: own[round - 3]
    path = [int(rng.choice([node for node in graph if node != agents[0]]))]
    options["start"] = path[0] if draw(st.booleans()) else None
    while len(path) < steps and not (possible and path[-1] == agents[len(path) - 1]):
        entered = path[-1] == agents[len(path)]
        path.append(path[-1] if entered else int(rng.choice(size, p=matrices[len(path)][path[-1]])))
    surveys = [[] for _ in path]
    for step in rng.integers(len(path), size=draw(st.integers(0, 5))):
        node = int(rng.integers(size))
        yes = 1 - options["false_negative"] if node == path[step] else options["false_positive"]
        surveys[step].append((node, bool(rng.random() < (yes if possible else 0.5))))
    soft = {
        step: rng.choice([0, 0.5, 3], size) + 0.25 * (np.arange(size) == node)
        for step, node in enumerate(path)
        if rng.random() < 0.25
    }
    return Case(
        graph, options, agents[: len(path)], matrices, surveys, soft, path[-1] == agents[len(path) - 1]
    )
