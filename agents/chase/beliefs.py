"""All that an agent knows: its own node, and an exact belief about each animal.

Underflow cannot mislead this filter, as it can one that is fed any log. The evidence is drawn from the
filter's own model, so the probability of the paths that are rounded away is a martingale: it grows from
10⁻³⁰⁸ to 10⁻¹² with a chance of at most 10⁻²⁹⁶ (Ville's inequality).
"""

from typing import NamedTuple

import numpy as np

from inference.forward import SUM, TIE, greatest, normalise, predict_by_width, weigh
from model.arrays import Floats, Integers
from model.chase.game import AGENT, NOWHERE, Arena, States
from model.compiled import kernel
from model.motion.transitions import columns_at, row_at
from model.sensors import likelihood_at


class Beliefs(NamedTuple):
    seen: Integers  # nodes, by PREY, PREDATOR, AGENT; NOWHERE for a hidden animal that was not just found
    seen_state: Integers  # (animal,) the hidden state of an animal that is seen
    state: Floats  # (animal, hidden state); one-hot for an animal in sight
    now: Floats  # (animal, node); the same array as `state`, unless an animal has more states than nodes
    peak: Floats  # (animal,) the greatest probability in `now`
    entered: Floats  # (animal, hidden state) in proportion to the belief just after the agent's last step
    round: Integers  # (1,)


def new_beliefs(arena: Arena) -> Beliefs:
    nodes, state = len(arena.distance), np.zeros((2, max(len(states.node) for states in arena.states)))
    now = state if state.shape[1] == nodes else np.zeros((2, nodes))
    return Beliefs(
        np.full(3, NOWHERE), np.zeros(2, np.int64), state, now, np.ones(2), state.copy(), np.ones(1, np.int64)
    )


@kernel(inline=True)
def is_certain(beliefs: Beliefs, animal: int) -> bool:
    return bool(beliefs.peak[animal] >= 1 - TIE)


@kernel(inline=True)
def see(arena: Arena, beliefs: Beliefs, animal: int, state: int) -> None:
    """The animal is in this hidden state."""
    node = arena.states[animal].node[state]
    if beliefs.seen[animal] == NOWHERE:
        beliefs.state[animal, :] = 0
        beliefs.now[animal, :] = 0
    beliefs.state[animal, beliefs.seen_state[animal]] = beliefs.now[animal, beliefs.seen[animal]] = 0
    beliefs.state[animal, state] = beliefs.now[animal, node] = beliefs.peak[animal] = 1
    beliefs.seen[animal], beliefs.seen_state[animal] = node, state


@kernel
def restart(states: States, beliefs: Beliefs, animal: int, node: int) -> None:
    """The animal starts on this node or, if that is NOWHERE, on any but the agent's."""
    for state, there in enumerate(states.node):
        possible = there != beliefs.seen[AGENT] if node == NOWHERE else there == node
        beliefs.state[animal, state] = states.share[state] * possible
    beliefs.seen[animal] = NOWHERE
    _normalise(states, beliefs, animal)


@kernel(inline=True)
def observe_survey(arena: Arena, beliefs: Beliefs, animal: int, node: int, report: int) -> None:
    """A report is impossible only to an agent that is wrong about its sensor, which then starts afresh."""
    states, belief = arena.states[animal], beliefs.state[animal]
    likelihood = likelihood_at(arena.likelihoods[animal], node * arena.reports + report)
    covered, informative = likelihood.state, likelihood.elsewhere == 0
    if informative and len(covered) == 1 and states.node[covered[0]] != beliefs.seen[AGENT]:
        return see(arena, beliefs, animal, np.int64(covered[0]))  # type: ignore[arg-type]
    for state in covered:
        informative |= belief[state] > 0
    for _ in range(2 * informative):  # a fresh start keeps the report that caused it
        weigh(SUM, belief, likelihood)
        if _normalise(states, beliefs, animal):
            break
        restart(states, beliefs, animal, NOWHERE)


@kernel(inline=True)
def observe_entry(arena: Arena, beliefs: Beliefs, animal: int) -> None:
    """The agent has stepped, and has not met the animal. `observe_motion` normalises for both steps."""
    states, entered, agent = arena.states[animal], beliefs.entered[animal], beliefs.seen[AGENT]
    for _ in range(2):
        for state in range(len(entered)):
            entered[state] = beliefs.state[animal, state]
        _rule_out(states, entered, agent)
        if beliefs.now[animal, agent] < 1 - TIE or greatest(entered) > 0:
            break
        restart(states, beliefs, animal, NOWHERE)


@kernel(inline=True)
def observe_motion(arena: Arena, beliefs: Beliefs, animal: int) -> None:
    """The animal has moved, and has not met the agent."""
    states, belief, agent = arena.states[animal], beliefs.state[animal], beliefs.seen[AGENT]
    motion, distance = arena.motions[animal], arena.distance[agent]
    if beliefs.seen[animal] == NOWHERE:
        transition = columns_at(motion, agent, distance)
        predict_by_width(SUM, motion.width, transition, beliefs.entered[animal], belief[: len(states.node)])
    else:  # a common case, in which the prediction is one row
        origin, beliefs.seen[animal] = beliefs.seen_state[animal], NOWHERE
        moves, belief[origin] = row_at(motion, agent, distance, origin), 0
        for entry in range(moves.start[origin], moves.start[origin + 1]):
            belief[moves.destination[entry]] = moves.probability[entry]
    _rule_out(states, belief, agent)
    if not _normalise(states, beliefs, animal):
        restart(states, beliefs, animal, NOWHERE)


@kernel(inline=True)
def _rule_out(states: States, belief: Floats, node: int) -> None:
    belief[states.first[node]] = 0  # most often the only one, and far quicker than a slice
    for state in range(states.first[node] + 1, states.first[node + 1]):
        belief[state] = 0


@kernel(inline=True)
def _normalise(states: States, beliefs: Beliefs, animal: int) -> bool:
    """Finish an update of the hidden states, and return whether its evidence was possible."""
    belief, now = beliefs.state[animal], beliefs.now[animal]
    possible = normalise(belief) > 0
    if len(belief) > len(now):
        now[:] = 0
        for state, node in enumerate(states.node):
            now[node] += belief[state]
    beliefs.peak[animal] = greatest(now)
    return possible
