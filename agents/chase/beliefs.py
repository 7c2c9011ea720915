"""All that an agent knows: its own node, and an exact belief about each animal."""

from typing import NamedTuple

import numpy as np

from inference.forward import TIE, greatest, predict, update_at
from model.arrays import Floats, Integers
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena
from model.compiled import kernel
from model.motion import CSC, by_columns, pursuit_columns, pursuit_row
from model.sensors import ENTRY, Drone, survey_likelihood

_CACHE_ENTRIES = 2**22


class Beliefs(NamedTuple):
    seen: Integers  # by PREY, PREDATOR, AGENT; NOWHERE for a hidden animal that was not just found
    now: Floats  # (animal, node); one-hot for an animal in sight
    peak: Floats  # (animal,) the greatest probability in `now`
    entered: Floats  # (animal, node) in proportion to the belief just after the agent's last step
    drone: Drone  # as the agent believes it to be
    prey_transition: CSC
    # The predator's transition depends on the agent's node. Recent ones are kept: all, on a small graph.
    predator_probability: Floats  # (slot, edge)
    slot_owner: Integers  # (slot,) the agent's node that each slot was derived for
    predator_row: Floats  # (edge,) working space


def new_beliefs(arena: Arena, drone: Drone) -> Beliefs:
    nodes, edges = len(arena.distance), len(arena.adjacency.neighbour)
    slots = max(1, min(nodes, _CACHE_ENTRIES // edges))
    return Beliefs(
        np.full(3, NOWHERE),
        np.zeros((2, nodes)),
        np.ones(2),
        np.zeros((2, nodes)),
        drone,
        by_columns(arena.prey_moves),
        np.empty((slots, edges)),
        np.full(slots, NOWHERE),
        np.empty(edges),
    )


@kernel(inline=True)
def is_certain(beliefs: Beliefs, animal: int) -> bool:
    return bool(beliefs.peak[animal] >= 1 - TIE)


@kernel(inline=True)
def see(beliefs: Beliefs, animal: int, node: int) -> None:
    """The animal is on this node."""
    if beliefs.seen[animal] == NOWHERE:
        beliefs.now[animal, :] = 0
    beliefs.now[animal, beliefs.seen[animal]] = 0
    beliefs.now[animal, node] = beliefs.peak[animal] = 1
    beliefs.seen[animal] = node


@kernel
def forget(beliefs: Beliefs, animal: int) -> None:
    """The animal may be anywhere but on the agent's node."""
    beliefs.peak[animal] = 1 / (beliefs.now.shape[1] - 1)
    beliefs.now[animal, :] = beliefs.peak[animal]
    beliefs.now[animal, beliefs.seen[AGENT]] = 0
    beliefs.seen[animal] = NOWHERE


@kernel(inline=True)
def observe_survey(beliefs: Beliefs, animal: int, node: int, found: bool) -> None:
    there, elsewhere = survey_likelihood(beliefs.drone, found)
    if elsewhere == 0 and node != beliefs.seen[AGENT]:
        see(beliefs, animal, node)
    elif elsewhere == 0 or beliefs.now[animal, node] > 0:
        for _ in range(2):  # a fresh start keeps the report that caused it
            if _condition(beliefs, animal, node, there, elsewhere):
                break


@kernel(inline=True)
def observe_entry(beliefs: Beliefs, animal: int) -> None:
    """The agent has stepped, and has not met the animal. `observe_motion` normalises for both steps."""
    entered, belief = beliefs.entered[animal], beliefs.now[animal]
    if belief[beliefs.seen[AGENT]] >= 1 - TIE and _support(belief) == 1:  # impossible: see _condition
        forget(beliefs, animal)
    for node in range(len(belief)):
        entered[node] = belief[node]
    entered[beliefs.seen[AGENT]] = 0


@kernel(inline=True)
def observe_motion(arena: Arena, beliefs: Beliefs, animal: int) -> None:
    """The animal has moved, and has not met the agent."""
    agent, belief, origin = beliefs.seen[AGENT], beliefs.now[animal], beliefs.seen[animal]
    if animal == PREDATOR and origin != NOWHERE:  # a common case, in which the prediction is one row
        adjacency = arena.adjacency
        pursuit_row(adjacency, arena.distance[agent], arena.distraction, origin, beliefs.predator_row)
        belief[origin] = 0
        for edge in range(adjacency.start[origin], adjacency.start[origin + 1]):
            belief[adjacency.neighbour[edge]] = beliefs.predator_row[edge]
    else:
        transition = beliefs.prey_transition if animal == PREY else predator_transition(arena, beliefs, agent)
        predict(transition, beliefs.entered[animal], belief)
    beliefs.seen[animal] = NOWHERE
    _condition(beliefs, animal, agent, ENTRY[0], ENTRY[1])


@kernel(inline=True)
def predator_transition(arena: Arena, beliefs: Beliefs, agent: int) -> CSC:
    """For kernels only: the result is a view of `beliefs`."""
    slot = np.uint32(agent) % np.uint32(len(beliefs.slot_owner))
    probability = beliefs.predator_probability[slot]
    if beliefs.slot_owner[slot] != agent:
        pursuit_columns(arena.adjacency, arena.distance[agent], arena.distraction, probability)
        beliefs.slot_owner[slot] = agent
    return CSC(arena.adjacency.start, arena.adjacency.neighbour, probability)


@kernel(inline=True)
def _condition(beliefs: Beliefs, animal: int, node: int, there: float, elsewhere: float) -> bool:
    """Evidence is impossible only to an agent that is wrong about its drone, which then starts afresh."""
    possible = update_at(beliefs.now[animal], node, there, elsewhere) > 0
    if not possible:
        forget(beliefs, animal)
    beliefs.peak[animal] = greatest(beliefs.now[animal])
    return possible


@kernel
def _support(belief: Floats) -> int:
    count = 0
    for probability in belief:
        count += probability > 0
    return count
