from typing import NamedTuple

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from agents.planning.astar import NOWHERE, astar, first_step, new_search_space
from model.compiled import jitable, kernel
from tests.strategies import connected_graphs


class Network(NamedTuple):
    weight: np.ndarray  # 0 for no edge
    estimate: np.ndarray
    goal: int


@jitable
def successors(network, state, cost, children, step_costs):
    count = 0
    for node in range(len(network.weight)):
        if network.weight[state[0], node]:
            children[count, 0], step_costs[count] = node, network.weight[state[0], node]
            count += 1
    return count


@jitable
def heuristic(network, state, cost):
    return network.estimate[state[0]]


@jitable
def is_goal(network, state):
    return state[0] == network.goal


search = astar(successors, heuristic, is_goal)


@kernel
def compiled_search(network, space, start, max_expansions):
    return search(network, space, (start,), max_expansions)


def line(size, goal):
    return Network(nx.to_numpy_array(nx.path_graph(size)), np.zeros(size), goal)


SPACE = new_search_space(2000, 12)


@given(connected_graphs(max_nodes=12), st.randoms(use_true_random=False))
def test_any_admissible_heuristic_gives_a_shortest_path(graph, random):
    for edge in graph.edges:
        graph.edges[edge]["weight"] = random.randint(1, 9)
    goal = len(graph) - 1
    distance = nx.single_source_dijkstra_path_length(graph, goal)
    inconsistent = np.array([random.randint(0, distance[node]) for node in graph], float)
    network = Network(nx.to_numpy_array(graph), inconsistent, goal)

    found = compiled_search(network, SPACE, 0, 10_000)

    nodes = [found.node]
    while SPACE.parent[nodes[0]] != NOWHERE:
        nodes.insert(0, SPACE.parent[nodes[0]])
    path = SPACE.state[nodes, 0].tolist()
    assert found.is_goal and (path[0], path[-1]) == (0, goal)
    assert nx.path_weight(graph, path, "weight") == found.priority == distance[0]
    assert search(network, SPACE, (0,), 10_000) == found


def test_a_cut_off_gives_the_best_frontier_node_and_the_step_toward_it():
    network = line(12, 11)._replace(estimate=np.arange(11.0, -1, -1))
    found = compiled_search(network, SPACE, 4, 3)
    assert (found.is_goal, found.expansions, found.priority) == (False, 3, 7)
    assert SPACE.state[found.node, 0] == 7
    assert SPACE.state[first_step(SPACE, found.node), 0] == 5


def test_a_full_space_cuts_the_search_off():
    found = compiled_search(line(12, 11), new_search_space(4, 2), 0, 1000)
    assert not found.is_goal and found.node != NOWHERE and found.expansions < 6


def test_a_goal_out_of_reach_is_nowhere():
    assert compiled_search(line(5, 7), SPACE, 0, 1000)[:3] == (NOWHERE, False, 5)
