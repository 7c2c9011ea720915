"""Slow, plain answers that share no code with the product."""

from contextlib import contextmanager
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from inference import tracking
from inference.recursions import smoothing
from inference.recursions.forward import forward
from inference.recursions.semirings import LOG_SUM
from model import Model
from model.motions.own import as_motion
from tests.strategies import connected_graphs, motions, random_rows, sensors

FIRST_ROUND = 3  # not 1, so that no code may assume that


@dataclass
class Case:
    """A model and a log on the nodes 0 … n − 1."""

    graph: nx.Graph
    options: dict
    node: np.ndarray  # that of each hidden state
    table: np.ndarray  # (surveyed, node, report)
    agents: list
    matrices: list  # into each step; the first is unused
    surveys: list  # for each step, (node, report) pairs
    soft: dict
    caught: bool

    @property
    def log(self):
        rows, last = [], len(self.agents) - 1
        for step, agent in enumerate(self.agents):
            rows += [(step + FIRST_ROUND, agent, node, report) for node, report in self.surveys[step]]
            if step in (0, last) or agent != self.agents[step - 1]:  # otherwise leave a gap
                rows.append(
                    (step + FIRST_ROUND, agent, None, "caught" if self.caught and step == last else None)
                )
        return pd.DataFrame(rows, columns=["round", "agent", "survey", "found"])

    @property
    def arguments(self):
        return {
            "likelihood": {step + FIRST_ROUND: vector for step, vector in self.soft.items()},
            **self.options,
        }

    def state_joint(self, steps=None):
        """Every path's probability, with the evidence of as many steps, in an array with one axis a step."""
        node, start = self.node, self.options["start"]
        joint = (node != self.agents[0]) / (len(self.graph) - (self.agents[0] is not None))
        joint = (joint if start is None else node == start) / np.bincount(node)[node]
        for step, agent in enumerate(self.agents[:steps]):
            ends, met = self.caught and step == len(self.agents) - 1, node == agent
            if step:
                joint = joint[..., None] * np.where(
                    met[:, None], np.eye(len(node)) * ends, self.matrices[step]
                )
            joint = joint * (met == ends) * (self.soft[step][node] if step in self.soft else 1)
            for surveyed, report in self.surveys[step]:
                joint = joint * self.table[surveyed, node, report]
        return joint

    def joint(self, steps=None):
        """The same, for paths of nodes."""
        joint = self.state_joint(steps)
        for _ in range(joint.ndim):
            joint = np.tensordot(joint, np.eye(len(self.graph))[self.node], (0, 0))
        return joint


def chain_of(graph, transition, nodes=None):
    return Model(graph, transition=as_motion(graph, transition, nodes=nodes)).chain


def marginal(joint, step):
    return np.moveaxis(joint, step, 0).reshape(joint.shape[step], -1).sum(axis=1) / joint.sum()


@st.composite
def cases(draw, possible=True, substeps=False):
    """With `possible`, the evidence comes from a path that the target could take."""
    graph = draw(connected_graphs(2, 5))
    size, steps = len(graph), draw(st.sampled_from([4, 3, 4, 2, 1]))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    (transition, node, matrix, reacts), (options, table) = (
        draw(motions(graph)),
        draw(sensors(graph)),
    )
    observed = not substeps and (reacts or draw(st.booleans()))
    agents = [int(rng.integers(size)) if observed else None for _ in range(steps)]
    if substeps:
        own = random_rows(rng, len(node), len(node))
        transition, matrices = (
            chain_of(graph, own, node.tolist()),
            [np.linalg.matrix_power(own, 3)] * steps,
        )
        transition.substeps = 3
    elif draw(st.integers(0, 7)) == 7:
        node, matrices = np.arange(size), random_rows(rng, steps, size, size)
        transition = as_motion(graph, lambda round, agent: matrices[round - FIRST_ROUND])
    else:
        matrices = [matrix(agent) for agent in agents]
    states = [int(rng.choice(np.flatnonzero(node != agents[0])))]
    options |= {"transition": transition, "start": int(node[states[0]]) if draw(st.booleans()) else None}
    while len(states) < steps and not (possible and node[states[-1]] == agents[len(states) - 1]):
        entered = node[states[-1]] == agents[len(states)]
        states.append(
            states[-1] if entered else int(rng.choice(len(node), p=matrices[len(states)][states[-1]]))
        )
    path, surveys = node[states].tolist(), [[] for _ in states]
    for step in rng.integers(len(path), size=draw(st.integers(0, 5))):
        surveyed = int(rng.integers(size))
        surveys[step].append(
            (surveyed, int(rng.choice(table.shape[2], p=table[surveyed, path[step]] if possible else None)))
        )
    soft = {
        step: rng.choice([0, 0.5, 3], size) + 0.25 * (np.arange(size) == place)
        for step, place in enumerate(path)
        if rng.random() < 0.25
    }
    caught = path[-1] == agents[len(path) - 1]
    return Case(graph, options, node, table, agents[: len(path)], matrices, surveys, soft, caught)


ANY_CASE = st.one_of(cases(), cases(), cases(), cases(substeps=True))


@contextmanager
def arithmetic(logarithms):
    """Logarithms are otherwise used only on logs too long to enumerate."""
    with pytest.MonkeyPatch.context() as patch:
        if logarithms:
            for module in (smoothing, tracking):
                patch.setattr(
                    module, "exact_forward", lambda hmm, history: (LOG_SUM, forward(hmm, LOG_SUM, history))
                )
            patch.setattr("inference.online.least_move", lambda *_: 0.0)
        yield


def close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-12)
