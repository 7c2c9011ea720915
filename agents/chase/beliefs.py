"""All that an agent knows: its own node, and an exact belief about each animal.

Under a wrong model, evidence may be impossible. So such an agent keeps a second, *lenient* belief, under a
motion that may make any legal move, and adopts it whenever the first fails. That redoes the animal's moves.

Under the true model underflow cannot mislead the filter. The probability of the paths that are rounded away
is a martingale: it grows from 10⁻³⁰⁸ to 10⁻¹² with a chance of at most 10⁻²⁹⁶ (Ville's inequality).
"""

from typing import NamedTuple

import numpy as np

from inference.recursions.extremes import greatest
from inference.recursions.forward import predict, predict_quickly, update
from inference.recursions.semirings import SUM, TIE, normalise
from model.chase.game import AGENT, NOWHERE, Arena, States
from model.compiled import kernel
from model.core.likelihoods import likelihood_at
from model.core.transitions import row_for, transposed_for
from model.support.arrays import Floats, Integers

_NO_REPORT = -1


class Beliefs(NamedTuple):
    seen: Integers  # nodes, by PREY, PREDATOR, AGENT; NOWHERE for an animal whose state is in doubt
    seen_state: Integers  # (animal,) the hidden state of an animal that is seen
    state: Floats  # (animal, hidden state)
    now: Floats  # (animal, node); the same array as `state`, unless an animal has more states than nodes
    peak: Floats  # (animal,) the greatest probability in `now`; 0 after impossible evidence
    entered: Floats  # (animal, hidden state) in proportion to the belief just after the agent's last step
    round: Integers  # (1,)
    lenient: Floats  # (4, hidden state) the lenient belief about each animal, and two rows of working space


def new_beliefs(arena: Arena) -> Beliefs:
    nodes = len(arena.distance)
    size = max(len(states.node) for states in arena.states)
    state = np.zeros((2, size))
    return Beliefs(
        seen=np.full(3, NOWHERE),
        seen_state=np.zeros(2, np.int64),
        state=state,
        now=state if size == nodes else np.zeros((2, nodes)),
        peak=np.ones(2),
        entered=np.zeros((2, size)),
        round=np.ones(1, np.int64),
        lenient=np.zeros((4, size)),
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
    beliefs.seen[animal] = node
    beliefs.seen_state[animal] = state


@kernel
def start(arena: Arena, beliefs: Beliefs, animal: int, node: int) -> None:
    """The animal starts on this node or, if that is NOWHERE, on another than the agent's."""
    states = arena.states[animal]
    beliefs.seen[animal] = NOWHERE
    for weights in (states.start, states.share):  # the second, if the first rules out all that is left
        for state, there in enumerate(states.node):
            possible = there != beliefs.seen[AGENT] if node == NOWHERE else there == node
            beliefs.state[animal, state] = weights[state] * possible
        _normalise(states, beliefs, animal)
        if beliefs.peak[animal] > 0:
            break
    _copy(beliefs.state[animal], beliefs.lenient[animal])


@kernel(inline=True)
def observe_survey(arena: Arena, beliefs: Beliefs, animal: int, node: int, report: int) -> None:
    states = arena.states[animal]
    belief = beliefs.state[animal]
    likelihood = likelihood_at(arena.likelihoods[animal], node * arena.reports + report)
    covered = likelihood.state
    informative = likelihood.default == 0
    if informative and len(covered) == 1 and states.node[covered[0]] != beliefs.seen[AGENT]:
        see(arena, beliefs, animal, np.int64(covered[0]))  # type: ignore[arg-type]
    else:
        for state in covered:
            informative |= belief[state] > 0
        if informative:
            update(SUM, belief, likelihood)
            _normalise(states, beliefs, animal)


@kernel(inline=True)
def observe_entry(arena: Arena, beliefs: Beliefs, animal: int) -> None:
    """The agent has stepped, and has not met the animal. `observe_motion` normalises for both steps."""
    entered = beliefs.entered[animal]
    _copy(beliefs.state[animal], entered)
    _rule_out(arena.states[animal], entered, beliefs.seen[AGENT])


@kernel(inline=True)
def observe_motion(arena: Arena, beliefs: Beliefs, animal: int, node: int) -> None:
    """The animal has moved, and has not met the agent. It is in sight on `node`, unless that is NOWHERE."""
    states = arena.states[animal]
    belief = beliefs.state[animal]
    motion = arena.motions[animal]
    agent = beliefs.seen[AGENT]
    if beliefs.seen[animal] == NOWHERE:
        transition = transposed_for(motion, agent, arena.distance[agent])
        predict_quickly(SUM, motion.width, transition, beliefs.entered[animal], belief[: len(states.node)])
    else:  # a common case, in which the prediction is one row
        origin = beliefs.seen_state[animal]
        moves = row_for(motion, agent, arena.distance[agent], origin)
        belief[origin] = 0
        for entry in range(moves.start[origin], moves.start[origin + 1]):
            belief[moves.destination[entry]] = moves.probability[entry]
        beliefs.seen[animal] = NOWHERE
    _rule_out(states, belief, agent)
    if node != NOWHERE:
        _confine(states, belief, node)
    _normalise(states, beliefs, animal)


@kernel(inline=True)
def recover_from_survey(arena: Arena, beliefs: Beliefs, animal: int, node: int, report: int) -> None:
    """Under a wrong model, call this after `observe_survey`."""
    _observe_leniently(arena, beliefs, animal, node * arena.reports + report, NOWHERE)
    if beliefs.peak[animal] == 0:
        _adopt_lenient(arena, beliefs, animal)


@kernel(inline=True)
def recover_from_entry(arena: Arena, beliefs: Beliefs, animal: int) -> None:
    """Under a wrong model, call this and then `recover_from_motion` once both of those steps are observed."""
    _observe_leniently(arena, beliefs, animal, _NO_REPORT, NOWHERE)
    if greatest(beliefs.entered[animal]) == 0:
        _copy(beliefs.lenient[animal], beliefs.entered[animal])
        beliefs.peak[animal] = 0


@kernel(inline=True)
def recover_from_motion(arena: Arena, beliefs: Beliefs, animal: int, node: int) -> None:
    _move_leniently(arena, beliefs, animal, beliefs.lenient[animal])
    _observe_leniently(arena, beliefs, animal, _NO_REPORT, node)
    if beliefs.peak[animal] == 0:
        _adopt_lenient(arena, beliefs, animal)


@kernel
def _adopt_lenient(arena: Arena, beliefs: Beliefs, animal: int) -> None:
    _copy(beliefs.lenient[animal], beliefs.state[animal])
    beliefs.seen[animal] = NOWHERE
    _normalise(arena.states[animal], beliefs, animal)


@kernel
def _observe_leniently(arena: Arena, beliefs: Beliefs, animal: int, row: int, node: int) -> None:
    """Update the lenient belief.

    The evidence is a `row` of the sensor's table, a sighting on `node`, and that the agent is alone. If no
    legal moves explain it, the animal is given more moves. If no number of them does, it is ignored.
    """
    states = arena.states[animal]
    lenient = beliefs.lenient[animal]
    moved = beliefs.lenient[2]
    posterior = beliefs.lenient[3]
    _copy(lenient, moved)
    for _ in range(len(arena.distance)):
        _copy(moved, posterior)
        if row != _NO_REPORT:
            update(SUM, posterior, likelihood_at(arena.likelihoods[animal], row))
        if node != NOWHERE:
            _confine(states, posterior, node)
        _rule_out(states, posterior, beliefs.seen[AGENT])
        if normalise(posterior) > 0:
            _copy(posterior, lenient)
            break
        _move_leniently(arena, beliefs, animal, moved)


@kernel
def _move_leniently(arena: Arena, beliefs: Beliefs, animal: int, belief: Floats) -> None:
    agent = beliefs.seen[AGENT]
    before = beliefs.lenient[3]
    _copy(belief, before)
    transition = transposed_for(arena.lenient_motions[animal], agent, arena.distance[agent])
    predict(SUM, 0, transition, before, belief[: len(arena.states[animal].node)])


@kernel(inline=True)
def _copy(source: Floats, copy: Floats) -> None:
    for state in range(len(copy)):
        copy[state] = source[state]


@kernel(inline=True)
def _confine(states: States, belief: Floats, node: int) -> None:
    belief[: states.first[node]] = 0
    belief[states.first[node + 1] :] = 0


@kernel(inline=True)
def _rule_out(states: States, belief: Floats, node: int) -> None:
    belief[states.first[node]] = 0  # most often the only one, and far quicker than a slice
    for state in range(states.first[node] + 1, states.first[node + 1]):
        belief[state] = 0


@kernel(inline=True)
def _normalise(states: States, beliefs: Beliefs, animal: int) -> None:
    """Finish an update of the hidden states."""
    belief = beliefs.state[animal]
    now = beliefs.now[animal]
    normalise(belief)
    if len(belief) > len(now):
        now[:] = 0
        for state, node in enumerate(states.node):
            now[node] += belief[state]
    beliefs.peak[animal] = greatest(now)
