"""A game of the chase: what everyone knows, what is true, and how a round changes it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Indices, Integers, owners
from model.chase.rules import Rules
from model.compiled import kernel
from model.compiled.records import Record
from model.graph import Adjacency, Graph
from model.motion.chain import Chain
from model.motion.sparse import csr_from_entries, draw_move
from model.motion.transitions import Transitions, new_transitions, row_at
from model.random import Stream, below, branch, uniform
from model.sensors import Likelihoods, on_states, sample_report

PREY, PREDATOR, AGENT = 0, 1, 2
WIN, LOSS, TIMEOUT, ONGOING = 0, 1, 2, 3
OUTCOMES = ("win", "loss", "timeout")
NOWHERE = -1


class Choices(NamedTuple):
    """The agent's moves from node i, to stay or to take an edge, are entries start[i] to start[i + 1]."""

    start: Indices  # (nodes + 1,)
    destination: Indices  # (choices,)


class States(NamedTuple):
    """An animal's hidden states, in the order of their nodes. Most motions have one on each node."""

    node: Indices  # (states,)
    first: Indices  # (nodes + 1,) those on node i are first[i] to first[i + 1]
    share: Floats  # (states,) how a node's starting probability is split among them


@dataclass(frozen=True, eq=False)
class Arena(Record):
    """The graph and the rules, for kernels. All of it is common knowledge. Pairs are by PREY, PREDATOR.

    Kernels fill the motions' caches, so each thread needs its own.
    """

    adjacency: Adjacency
    choices: Choices
    distance: Integers  # (nodes, nodes)
    states: tuple[States, States]
    motions: tuple[Transitions, Transitions]
    reports: int  # how many the sensor has; the row of a survey's report is node × reports + report
    sensor: Likelihoods  # over the nodes
    likelihoods: tuple[Likelihoods, Likelihoods]  # the sensor as agents believe it to be, over the states
    hidden: tuple[bool, bool]  # an animal in sight shows its state, and not only its node
    start_known: bool  # whether the agent is told on which node a hidden predator starts
    shared_node_wins: bool
    rounds: int


class Truth(NamedTuple):
    """The state of one game. No policy is ever handed this."""

    position: Integers  # nodes, by PREY, PREDATOR, AGENT
    state: Integers  # hidden states, by PREY, PREDATOR
    chosen: Integers  # the nodes on which every game starts, or NOWHERE for random ones
    motion: Stream  # two draws a round, so every agent meets the same path of a prey that does not react
    noise: Stream


def new_arena(graph: Graph, rules: Rules) -> Arena:
    prey, predator = rules.motions(graph)
    sensor = rules.true_sensor(graph)
    table = sensor.table()
    believed = rules.perfect_sensor(graph).table() if rules.assume_perfect_drone else table
    nodes, (start, neighbour, _) = np.arange(len(graph)), graph.adjacency
    origins, destinations = np.append(owners(start), nodes), np.append(neighbour, nodes)
    return Arena(
        graph.adjacency,
        Choices(*csr_from_entries(len(graph), origins, destinations, origins)[:2]),
        graph.distances,
        (_states(prey), _states(predator)),
        (new_transitions(prey), new_transitions(predator)),
        len(sensor.reports),
        table,
        (on_states(believed, prey), on_states(believed, predator)),
        (rules.prey_hidden, rules.predator_hidden),
        rules.predator_start == "known",
        rules.shared_node == "win",
        int(rules.rounds),
    )


def _states(motion: Chain) -> States:
    return States(motion.node.astype(np.uint32), motion.first_state.astype(np.uint32), motion.share)


def new_truth() -> Truth:
    position, state, chosen = np.zeros(3, np.int64), np.zeros(2, np.int64), np.full(3, NOWHERE)
    return Truth(position, state, chosen, np.zeros(1, np.uint64), np.zeros(1, np.uint64))


@kernel(inline=True)
def deal(arena: Arena, truth: Truth, seed: Stream, game: int) -> None:
    """Put the agent anywhere, and each animal anywhere else, unless their nodes are chosen."""
    branch(seed, game, truth.motion)
    branch(truth.motion, 0, truth.noise)
    nodes = len(arena.distance)
    agent, is_chosen = below(truth.motion, nodes), truth.chosen[AGENT] != NOWHERE
    truth.position[AGENT] = truth.chosen[AGENT] if is_chosen else agent
    for animal in range(2):
        other = below(truth.motion, nodes - 1)
        truth.position[animal] = truth.chosen[animal] if is_chosen else other + (other >= agent)
        truth.state[animal] = _draw_state(arena.states[animal], truth.position[animal], truth.noise)


@kernel(inline=True)
def _draw_state(states: States, node: int, stream: Stream) -> int:
    state, last = np.int64(states.first[node]), np.int64(states.first[node + 1]) - 1
    left = uniform(stream) if state < last else 0.0
    while state < last and left >= states.share[state]:
        state, left = state + 1, left - states.share[state]
    return int(state)


@kernel(inline=True)
def draw_report(arena: Arena, truth: Truth, animal: int, node: int) -> int:
    return sample_report(arena.sensor, arena.reports, node, truth.position[animal], truth.noise)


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
    if _move_meets_agent(arena, truth, PREY):
        return WIN
    return LOSS if _move_meets_agent(arena, truth, PREDATOR) else ONGOING


@kernel(inline=True)
def _move_meets_agent(arena: Arena, truth: Truth, animal: int) -> bool:
    agent, state = truth.position[AGENT], truth.state[animal]
    moves = row_at(arena.motions[animal], agent, arena.distance[agent], state)
    truth.state[animal] = state = draw_move(moves, state, truth.motion)
    truth.position[animal] = arena.states[animal].node[state]
    return bool(truth.position[animal] == agent)
