"""Hypothesis strategies that several test modules share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from model.motions.own import as_motion


@st.composite
def connected_graphs(draw, min_nodes=2, max_nodes=8):
    """A random tree on 0 … n − 1, plus any other edges."""
    size = draw(st.integers(min_nodes, max_nodes))
    graph = nx.empty_graph(size)
    graph.add_edges_from((node, draw(st.integers(0, node - 1))) for node in range(1, size))
    nodes = st.integers(0, size - 1)
    graph.add_edges_from((a, b) for a, b in draw(st.lists(st.tuples(nodes, nodes), max_size=size)) if a != b)
    return graph


class Drawn(NamedTuple):
    """A motion: what to pass as the argument, the node of each hidden state, and its matrix by the agent."""

    argument: Any
    node: np.ndarray
    matrix: Callable
    reacts: bool


def walk_matrix(graph, stay=None):
    edges = nx.to_numpy_array(graph, weight=None)
    if stay is None:
        return (edges + np.eye(len(graph))) / (edges.sum(axis=1, keepdims=True) + 1)
    return (1 - stay) * edges / edges.sum(axis=1, keepdims=True) + stay * np.eye(len(graph))


def pursue_matrix(graph, agent, distraction=0.4, stay=0):
    distance, matrix = nx.shortest_path_length(graph, agent), distraction * walk_matrix(graph, 0)
    for node in graph:
        nearest = [n for n in graph[node] if distance[n] == min(distance[m] for m in graph[node])]
        matrix[node, nearest] += (1 - distraction) / len(nearest)
    return (1 - stay) * matrix + stay * np.eye(len(graph))


def flee_matrix(graph, agent, distraction=0.4):
    distance, matrix = nx.shortest_path_length(graph, agent), distraction * walk_matrix(graph)
    for node in graph:
        choices = [node, *graph[node]]
        farthest = [n for n in choices if distance[n] == max(distance[m] for m in choices)]
        matrix[node, farthest] += (1 - distraction) / len(farthest)
    return matrix


def random_rows(rng, *shape):
    """Distributions along the last axis, with many zeros."""
    rows = rng.random(shape) * (rng.random(shape) < 0.4)
    rows += 0.2 * (np.arange(shape[-1]) == rng.integers(shape[-1], size=(*shape[:-1], 1)))
    return rows / rows.sum(axis=-1, keepdims=True)


@st.composite
def motions(draw, graph):
    """Any motion on a graph of 0 … n − 1, with an oracle for it that shares no code with the product."""
    size, nodes = len(graph), np.arange(len(graph))
    kind = draw(st.sampled_from(["walk", "pursue", "flee", "still", "matrix", "function", "hidden"]))
    stay, distraction = draw(st.sampled_from([None, 0, 0.3, 1])), draw(st.sampled_from([0.4, 0, 1]))
    rests = "" if stay is None else f"+stay={stay}"
    if kind == "walk":
        return Drawn(f"walk{rests}", nodes, lambda _: walk_matrix(graph, stay), False)
    if kind == "still":
        return Drawn("still", nodes, lambda _: np.eye(size), False)
    if kind == "pursue":
        name = f"pursue+distraction={distraction}{rests}"
        return Drawn(name, nodes, lambda agent: pursue_matrix(graph, agent, distraction, stay or 0), True)
    if kind == "flee":
        name = f"flee+distraction={distraction}"
        return Drawn(name, nodes, lambda agent: flee_matrix(graph, agent, distraction), True)
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    if kind == "hidden":
        nodes = np.sort([*nodes, *rng.integers(size, size=2)])
    own = random_rows(rng, size, len(nodes), len(nodes))
    reacts = kind == "function" or (kind == "hidden" and draw(st.booleans()))
    argument = (lambda agent: own[agent]) if reacts else own[0]
    argument = as_motion(graph, argument, nodes=nodes.tolist()) if kind == "hidden" else argument
    return Drawn(argument, nodes, lambda agent: own[agent if reacts else 0], reacts)


@st.composite
def sensors(draw, graph):
    """Any sensor: its keywords, and its (surveyed, node, report) table."""
    size, rng = len(graph), np.random.default_rng(draw(st.integers(0, 10**6)))
    if draw(st.integers(0, 3)) == 3:
        table = random_rows(rng, size, size, draw(st.integers(2, 3)))
        return {"sensor": table}, table
    reach, alarm = draw(st.sampled_from([0, 1, 0, 2])), draw(st.sampled_from([0, 0.3]))
    misses = draw(st.sampled_from([0, 0.3, rng.choice([0, 0.5, 1], size).tolist()]))
    yes = np.where(nx.floyd_warshall_numpy(graph) <= reach, 1 - np.array(misses), alarm)
    return {"range": reach, "false_negative": misses, "false_positive": alarm}, np.stack([1 - yes, yes], -1)
