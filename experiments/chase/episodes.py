"""Games that advance one action at a time, side by side: the engine of the Gymnasium environments."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.chase.beliefs import Beliefs
from agents.chase.match import Match
from agents.chase.referee import begin, move, survey
from experiments.chase.scenario import Scenario
from model.chase.game import AGENT, LOSS, ONGOING, TIMEOUT, WIN, Arena, Truth
from model.compiled import kernel, specialised
from model.compiled.records import Record
from model.core.random import Stream
from model.maps.map import Map
from model.support.arrays import Flags, Floats, Integers

SURVEYING, MOVING = 0, 1
PHASE, NODE, OUTCOME, NEXT_GAME, STEPS, MOST_STEPS = range(6)
TERMINATED, TRUNCATED, ILLEGAL = range(3)


def observation(phase: Any, node: Any, beliefs: Any, mask: Any) -> dict[str, Any]:
    """What a policy is shown, of one episode or of many. `beliefs` has the prey's and the predator's."""
    return {"phase": phase, "node": node, "prey": beliefs[0], "predator": beliefs[1], "action_mask": mask}


@dataclass(frozen=True, eq=False)
class Batch(Record):
    """The changing parts of many matches, stacked along a first axis, and what each shows its agent."""

    truth: Truth
    beliefs: Beliefs
    dice: Stream
    log: Integers
    status: Integers  # (PHASE … MOST_STEPS, episode)
    flags: Flags  # (TERMINATED … ILLEGAL, episode)
    reward: Floats  # (episode,)
    belief: NDArray[np.float32]  # (animal, episode, node)
    mask: NDArray[np.int8]  # (episode, node)


class _Episode(NamedTuple):
    """One episode of a batch, with the fields of a `Match`, which kernels cannot make."""

    world: Arena
    arena: Arena
    filtered: tuple[bool, bool]
    truth: Truth
    beliefs: Beliefs
    seed: Stream
    dice: Stream
    log: Integers


class Episodes:
    """Each is on its own graph of one scenario. One that is over begins its NEXT_GAME at the next step."""

    def __init__(self, scenario: Scenario, hidden: str, count: int, graph_index: int) -> None:
        self.scenario = scenario
        self.hidden = hidden
        self.graph_index = np.full(count, graph_index)
        graph, match = self.setting(graph_index)
        beliefs = _stacked(match.beliefs, count)
        self.batch = Batch(
            _stacked(match.truth, count),
            beliefs._replace(now=beliefs.state) if match.beliefs.now is match.beliefs.state else beliefs,
            np.stack([match.dice] * count),
            np.stack([match.log] * count),
            np.zeros((6, count), np.int64),
            np.zeros((3, count), bool),
            np.zeros(count),
            np.zeros((2, count, len(graph)), np.float32),
            np.zeros((count, len(graph)), np.int8),
        )
        self.batch.status[OUTCOME] = TIMEOUT
        self.batch.status[MOST_STEPS] = -1  # no limit
        self._all = np.arange(count)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("setting", "_advance")}

    @cached_property
    def setting(self) -> Callable[[int], tuple[Map, Match]]:
        """From a graph's index to the graph and a match on it. Recent ones are kept."""
        scenario, hidden = self.scenario, self.hidden

        @lru_cache(len(self.graph_index) + 2**20 // scenario.nodes**2)
        def setting(index: int) -> tuple[Map, Match]:
            graph = scenario.graph(index)
            return graph, scenario.match(graph, index, hidden)

        return setting

    @cached_property
    def _advance(self) -> Callable[..., None]:
        _, match = self.setting(self.graph_index.item(0))
        return specialised(_advance, match, self.batch, self._all, self._all)

    def step(self, actions: Integers) -> None:
        """`actions` is a contiguous array of int64, with a node for each episode."""
        distinct = set(self.graph_index.tolist())
        for index in distinct:
            episodes = self._all if len(distinct) == 1 else np.flatnonzero(self.graph_index == index)
            _, match = self.setting(index)
            self._advance(match, self.batch, episodes, actions)


def _stacked(arrays: Any, count: int) -> Any:
    return arrays._make(np.stack([array] * count) for array in arrays)


@kernel
def _advance(setting: Match, batch: Batch, episodes: Integers, actions: Integers) -> None:
    arena = setting.arena
    status = batch.status
    first_phase = SURVEYING if arena.hidden[0] or arena.hidden[1] else MOVING
    for episode in episodes:
        match = _match(setting, batch, episode)
        node = actions[episode]
        agent = match.beliefs.seen[AGENT]
        phase = first_phase
        outcome = ONGOING
        illegal = False
        status[STEPS, episode] += 1
        if status[OUTCOME, episode] != ONGOING:
            status[STEPS, episode] = 0
            begin(match, status[NEXT_GAME, episode])
            status[NEXT_GAME, episode] += len(actions)
        elif status[PHASE, episode] == SURVEYING:
            survey(match, node)
            phase = MOVING
        else:
            illegal = arena.distance[agent, node] > 1
            outcome = move(match, agent if illegal else node)
        if outcome == ONGOING and status[STEPS, episode] == status[MOST_STEPS, episode]:
            outcome = TIMEOUT
        agent = match.beliefs.seen[AGENT]
        status[PHASE, episode] = phase
        status[NODE, episode] = agent
        status[OUTCOME, episode] = outcome
        batch.flags[TERMINATED, episode] = outcome in (WIN, LOSS)
        batch.flags[TRUNCATED, episode] = outcome == TIMEOUT
        batch.flags[ILLEGAL, episode] = illegal
        batch.reward[episode] = int(outcome == WIN) - int(outcome == LOSS)
        for animal in range(2):
            shown, belief = batch.belief[animal, episode], match.beliefs.now[animal]
            for other in range(len(shown)):
                shown[other] = belief[other]
        batch.mask[episode, :] = phase == SURVEYING
        for choice in range(arena.choices.start[agent], arena.choices.start[agent + 1]):
            batch.mask[episode, arena.choices.destination[choice]] = 1


@kernel(inline=True)
def _match(setting: Match, batch: Batch, at: int) -> Any:
    position, state, chosen, motion, noise = batch.truth
    seen, seen_state, states, now, peak, entered, rounds, lenient = batch.beliefs
    truth = Truth(position[at], state[at], chosen[at], motion[at], noise[at])
    beliefs = Beliefs(
        seen[at], seen_state[at], states[at], now[at], peak[at], entered[at], rounds[at], lenient[at]
    )
    return _Episode(
        setting.world,
        setting.arena,
        setting.filtered,
        truth,
        beliefs,
        setting.seed,
        batch.dice[at],
        batch.log[at],
    )


@kernel
def all_below(actions: Integers, nodes: int) -> bool:
    """Whether each action is a node's index. NumPy would take as long to say as the step takes."""
    fits = True
    for action in actions:
        fits &= 0 <= action < nodes
    return fits
