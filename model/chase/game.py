"""A game of the chase: what everyone knows, what is true, and how a round changes it."""

from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Integers
from model.chase.rules import Rules
from model.compiled import kernel
from model.graph import Adjacency, Graph
from model.motion import CSR, draw_move, lazy_walk, pursuit_row
from model.random import Stream, below, branch
from model.sensors import Drone, draw_report

PREY, PREDATOR, AGENT = 0, 1, 2
WIN, LOSS, TIMEOUT, ONGOING = 0, 1, 2, 3
OUTCOMES = ("win", "loss", "timeout")
NOWHERE = -1


class Arena(NamedTuple):
    """The graph and the rules, for kernels. All of it is common knowledge."""

    adjacency: Adjacency
    distance: Integers  # (nodes, nodes)
    prey_moves: CSR
    distraction: float
    drone: Drone
    hidden: tuple[bool, bool]  # by PREY, PREDATOR
    start_known: bool  # whether the agent is told where a hidden predator starts
    shared_node_wins: bool
    rounds: int


class Truth(NamedTuple):
    """The state of one game. No policy is ever handed this."""

    position: Integers  # by PREY, PREDATOR, AGENT
    motion: Stream  # two draws a round, so every agent meets the same prey path
    noise: Stream
    predator_row: Floats  # (edges,) working space


def new_arena(graph: Graph, rules: Rules) -> Arena:
    return Arena(
        graph.adjacency,
        graph.distances,
        lazy_walk(graph),
        float(rules.predator_distraction),
        Drone(float(rules.false_negative), float(rules.false_positive)),
        (rules.prey_hidden, rules.predator_hidden),
        rules.predator_start == "known",
        rules.shared_node == "win",
        int(rules.rounds),
    )


def new_truth(arena: Arena) -> Truth:
    edges = len(arena.adjacency.neighbour)
    return Truth(np.zeros(3, np.int64), np.zeros(1, np.uint64), np.zeros(1, np.uint64), np.zeros(edges))


@kernel(inline=True)
def deal(arena: Arena, truth: Truth, seed: Stream, game: int) -> None:
    """Put the agent anywhere, and each animal anywhere else."""
    branch(seed, game, truth.motion)
    branch(truth.motion, 0, truth.noise)
    nodes = len(arena.distance)
    agent = truth.position[AGENT] = below(truth.motion, nodes)
    for animal in range(2):
        other = below(truth.motion, nodes - 1)
        truth.position[animal] = other + (other >= agent)


@kernel(inline=True)
def drone_report(arena: Arena, truth: Truth, animal: int, node: int) -> bool:
    return draw_report(arena.drone, truth.position[animal] == node, truth.noise)


@kernel(inline=True)
def entry_outcome(shared_node_wins: bool, meets_prey: bool, meets_predator: bool) -> int:
    """How the agent's own step ends the game, if it does."""
    if meets_predator and not (meets_prey and shared_node_wins):
        return LOSS
    return WIN if meets_prey else ONGOING


@kernel(inline=True)
def move_agent(arena: Arena, truth: Truth, node: int) -> int:
    position = truth.position
    position[AGENT] = node
    return entry_outcome(arena.shared_node_wins, position[PREY] == node, position[PREDATOR] == node)


@kernel(inline=True)
def move_animals(arena: Arena, truth: Truth) -> int:
    position, adjacency = truth.position, arena.adjacency
    agent, predator = position[AGENT], position[PREDATOR]
    position[PREY] = draw_move(arena.prey_moves, position[PREY], truth.motion)
    if position[PREY] == agent:
        return WIN
    pursuit_row(adjacency, arena.distance[agent], arena.distraction, predator, truth.predator_row)
    predator_moves = CSR(adjacency.start, adjacency.neighbour, truth.predator_row)
    position[PREDATOR] = draw_move(predator_moves, predator, truth.motion)
    return LOSS if position[PREDATOR] == agent else ONGOING
