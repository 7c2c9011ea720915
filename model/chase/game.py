"""A game of the chase: what everyone knows, what is true, and how a round changes it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from model.chase.rules import ANIMALS, DETECTOR, Rules
from model.compiled import kernel
from model.compiled.records import Record
from model.core.graph import Adjacency
from model.core.grid import prior_axes, prior_grid
from model.core.likelihoods import Likelihoods, sample_report
from model.core.matrices import csr_from_entries, draw_move
from model.core.mixtures import by_component
from model.core.random import Stream, below, branch, uniform
from model.core.transitions import Transitions, new_transitions, row_for
from model.description import Model
from model.errors import InputError
from model.maps.map import Map
from model.support.arrays import Floats, Indices, Integers, owners

PREY, PREDATOR, AGENT = 0, 1, 2
WIN, LOSS, TIMEOUT, ONGOING = 0, 1, 2, 3
OUTCOMES = ("win", "loss", "timeout")
NOWHERE = -1

PRIOR_POINTS = 12  # about this many values stand for an animal's continuous priors
RECOVERY_FLOOR = 0.05


class Choices(NamedTuple):
    """The agent's moves from node i, to stay or to take an edge, are entries start[i] to start[i + 1]."""

    start: Indices  # (nodes + 1,)
    destination: Indices  # (choices,)


@dataclass(frozen=True, eq=False)
class States(Record):
    """An animal's hidden states, in the order of their nodes. Most motions have one on each node."""

    node: Indices  # (states,)
    first: Indices  # (nodes + 1,) those on node i are first[i] to first[i + 1]
    share: Floats  # (states,) how a node's starting probability is split among them
    start: Floats  # (states,) in proportion to the chance of starting values, if the agent does not
    component: Integers  # (states,) the point of the priors, and the behaviour, that each belongs to


@dataclass(frozen=True, eq=False)
class Arena(Record):
    """The true graph and rules, or those that agents are given, for kernels. Pairs are by PREY, PREDATOR.

    Kernels fill the motions' caches, so each thread needs its own.
    """

    adjacency: Adjacency
    choices: Choices
    distance: Integers  # (nodes, nodes)
    states: tuple[States, States]
    motions: tuple[Transitions, Transitions]
    reports: int  # how many the sensor has; the row of a survey's report is node × reports + report
    likelihoods: tuple[Likelihoods, Likelihoods]  # the sensor, over the states
    floor: float  # the share of each move that is spread over all legal ones
    recovers: bool  # whether evidence may be impossible under these motions and this sensor
    lenient_motions: tuple[Transitions, Transitions]  # if so, the motions with a floor under every legal move
    prey_anywhere: bool  # whether the prey starts on any node, as the predator does
    hidden: tuple[bool, bool]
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


def animal_model(graph: Map, rules: Rules, animal: int) -> Model:
    """All that the rules say of one animal. Each has its own draw from a prior, the sensor's included."""
    name = ANIMALS[animal]
    motion = rules.motion(name).with_defaults(distraction=rules.predator_distraction)
    start = rules.start if animal == PREY else None
    model = Model(graph, transition=motion, start=start, **rules.sensor_keywords)
    if model.priors and model.checkpoint is None:
        return model.on_grid(prior_grid(model.priors, prior_axes(model.priors, PRIOR_POINTS)))
    return model


def new_arena(graph: Map, rules: Rules, *, recovers: bool = False) -> Arena:
    """`recovers` says that the rules may not be the true ones."""
    prey, predator = (animal_model(graph, rules, animal) for animal in (PREY, PREDATOR))
    motions = lenient = _motions(prey, predator, rules.floor)
    if recovers and rules.floor < RECOVERY_FLOOR:
        lenient = _motions(prey, predator, RECOVERY_FLOOR)
    of_prey = _likelihoods(prey)
    plain = prey.chain.states_are_nodes and predator.chain.states_are_nodes
    of_predator = of_prey if plain else _likelihoods(predator)
    start, neighbour, _ = graph.adjacency
    origins = np.append(owners(start), np.arange(len(graph)))
    destinations = np.append(neighbour, np.arange(len(graph)))
    return Arena(
        adjacency=graph.adjacency,
        choices=Choices(*csr_from_entries(len(graph), origins, destinations, origins)[:2]),
        distance=graph.distances,
        states=(_states(prey), _states(predator)),
        motions=motions,
        reports=len(prey.reports),
        likelihoods=(of_prey, of_predator),
        floor=float(rules.floor),
        recovers=recovers,
        lenient_motions=lenient,
        prey_anywhere=prey.start is None,
        hidden=(rules.prey_hidden, rules.predator_hidden),
        start_known=rules.predator_start == "known",
        shared_node_wins=rules.shared_node == "win",
        rounds=int(rules.rounds),
    )


def _motions(prey: Model, predator: Model, floor: float) -> tuple[Transitions, Transitions]:
    motions = []
    for name, model in zip(ANIMALS, (prey, predator), strict=True):
        try:
            motions.append(new_transitions(model.chain, floor))
        except InputError as error:
            if any(f"`{keyword}=`" in str(error) for keyword in DETECTOR):  # priors build the sensor too
                raise
            raise InputError(f"`{name}=`: {error}") from None
    return motions[PREY], motions[PREDATOR]


def _states(model: Model) -> States:
    chain = model.chain
    start = chain.share if model.start is None else model.prior()
    return States(
        node=chain.node[chain.by_node].astype(np.uint32),
        first=chain.first_state.astype(np.uint32),
        share=chain.share[chain.by_node],
        start=start[chain.by_node],
        component=chain.component[chain.by_node],
    )


def _likelihoods(model: Model) -> Likelihoods:
    """The sensor's table, over the states in the order of their nodes."""
    tables = {emissions: emissions.table() for emissions in set(model.expansion.emissions)}
    start, state, values, default = by_component(
        [tables[each] for each in model.expansion.emissions], model.chain
    )
    state = np.argsort(model.chain.by_node)[state].astype(np.uint32)
    order = np.lexsort((state, owners(start)))
    return Likelihoods(start, state[order], values[order], default)


def new_truth() -> Truth:
    return Truth(
        position=np.zeros(3, np.int64),
        state=np.zeros(2, np.int64),
        chosen=np.full(3, NOWHERE),
        motion=np.zeros(1, np.uint64),
        noise=np.zeros(1, np.uint64),
    )


@kernel(inline=True)
def deal(arena: Arena, truth: Truth, seed: Stream, game: int) -> None:
    """Place the agent, and each animal on another node. An animal's state holds its draw from any prior."""
    branch(seed, game, truth.motion)
    branch(truth.motion, 0, truth.noise)
    nodes = len(arena.distance)
    position = truth.position
    is_chosen = truth.chosen[AGENT] != NOWHERE
    prey_first = not (arena.prey_anywhere or is_chosen)
    if prey_first:
        prey = arena.states[PREY]
        truth.state[PREY] = _draw_state(prey.start, 0, len(prey.start), truth.noise)
        position[PREY] = prey.node[truth.state[PREY]]
        position[AGENT] = _other_node(nodes, position[PREY], truth.motion)
    else:
        position[AGENT] = below(truth.motion, nodes)
        position[PREY] = _other_node(nodes, position[AGENT], truth.motion)
    position[PREDATOR] = _other_node(nodes, position[AGENT], truth.motion)
    if is_chosen:
        for role in range(3):
            position[role] = truth.chosen[role]
    for animal in range(PREDATOR if prey_first else PREY, 2):
        states = arena.states[animal]
        first, last = np.int64(states.first[position[animal]]), np.int64(states.first[position[animal] + 1])
        truth.state[animal] = _draw_state(states.share, first, last, truth.noise)  # type: ignore[arg-type]


@kernel(inline=True)
def _other_node(nodes: int, taken: int, stream: Stream) -> int:
    node = below(stream, nodes - 1)
    return node + (node >= taken)


@kernel(inline=True)
def _draw_state(probability: Floats, first: int, last: int, stream: Stream) -> int:
    """One of the states from `first` to `last`. Where there is no choice, it uses no random number."""
    left = uniform(stream) if first + 1 < last else 0.0
    state = first
    while state + 1 < last and left >= probability[state]:
        left -= probability[state]
        state += 1
    return state


@kernel(inline=True)
def draw_report(arena: Arena, truth: Truth, animal: int, node: int) -> int:
    return sample_report(arena.likelihoods[animal], arena.reports, node, truth.state[animal], truth.noise)


@kernel(inline=True)
def move_agent(arena: Arena, truth: Truth, node: int) -> int:
    """Return how the step ends the game, or ONGOING."""
    truth.position[AGENT] = node
    meets_prey = truth.position[PREY] == node
    if truth.position[PREDATOR] == node and not (meets_prey and arena.shared_node_wins):
        return LOSS
    return WIN if meets_prey else ONGOING


@kernel(inline=True)
def move_animals(arena: Arena, truth: Truth) -> int:
    if _move_meets_agent(arena, truth, PREY):
        return WIN
    return LOSS if _move_meets_agent(arena, truth, PREDATOR) else ONGOING


@kernel(inline=True)
def _move_meets_agent(arena: Arena, truth: Truth, animal: int) -> bool:
    agent = truth.position[AGENT]
    state = truth.state[animal]
    moves = row_for(arena.motions[animal], agent, arena.distance[agent], state)
    truth.state[animal] = state = draw_move(moves, state, truth.motion)
    truth.position[animal] = arena.states[animal].node[state]
    return bool(truth.position[animal] == agent)
