"""Built-in agents and trained policies, as classes like a user's own."""

from collections.abc import Callable, Hashable
from inspect import signature
from typing import Any, ClassVar

import numpy as np

from agents.chase.beliefs import Beliefs
from agents.chase.custom import View, World
from agents.chase.match import new_match
from experiments.chase.entrants import parse_entrants
from experiments.chase.episodes import MOVING, SURVEYING, observation
from experiments.chase.options import WORLD, OneGraph, SettingOption
from experiments.chase.players import prepare
from experiments.chase.scenario import Scenario
from experiments.runner.watchdog import unwatched
from model.chase.game import AGENT, NOWHERE, Arena, new_arena
from model.compiled import specialised
from model.core.random import new_stream
from model.errors import InputError
from model.support.options import documents


@documents(SettingOption, OneGraph, *WORLD)
def world(*, hidden: str = "both", graph_index: int = 0, **options: Any) -> World:
    """What an agent is handed in a game with these options, for asking it questions outside a game."""
    scenario = Scenario.of(**options)
    return World(scenario.graph(graph_index), scenario.rules_for(hidden).assumed())


def built_in(name: str | int) -> type["BuiltInAgent"]:
    """The class of the agent with this `name`: 1 to 8, or planner. Ask it about views, or subclass it."""
    [entrant, *others] = parse_entrants(name, "both")
    if others or entrant.plugin:
        raise InputError(f"expected one built-in agent, from 1 to 8 or planner, not {name!r}")
    return type(f"BuiltIn{entrant.name.title()}", (BuiltInAgent,), {"built_in_name": entrant.name})


class BuiltInAgent:
    """A compiled agent that answers about views. `rng` breaks its ties."""

    built_in_name: ClassVar[str]

    def __init__(self, world: World, rng: np.random.Generator | None = None) -> None:
        if self.built_in_name not in world.prepared:
            with unwatched():
                world.prepared[self.built_in_name] = _Prepared(self.built_in_name, world)
        self.__prepared: _Prepared = world.prepared[self.built_in_name]
        self.__dice = new_stream(0 if rng is None else int(rng.integers(2**62)))

    def survey(self, view: View) -> Hashable | None:
        prepared = self.__prepared
        return prepared.ask(prepared.choose_survey, view, self.__dice) if any(prepared.arena.hidden) else None

    def move(self, view: View) -> Hashable:
        return self.__prepared.ask(self.__prepared.choose_move, view, self.__dice)


class _Prepared:
    """One built-in agent's tables for one world, which all its games there share."""

    def __init__(self, name: str, world: World) -> None:
        self._graph = world.compact_graph
        self.arena = new_arena(self._graph, world.rules)
        match = new_match(self.arena, new_stream())
        kernels, self._policy = prepare(name, world.rules, match)
        self._beliefs = match.beliefs
        examples = self._policy, self.arena, self._beliefs, new_stream()
        self.choose_survey = specialised(kernels.choose_survey, *examples)
        self.choose_move = specialised(kernels.choose_move, *examples)

    def ask(self, choose: Callable[..., int], view: View, dice: Any) -> Hashable | None:
        self._beliefs.seen[AGENT] = self._graph.position[view.node]
        self._beliefs.round[0] = view.round
        _believe(self.arena, self._beliefs, view)
        node = choose(self._policy, self.arena, self._beliefs, dice)
        return None if node == NOWHERE else self._graph.labels[node]


def _believe(arena: Arena, beliefs: Beliefs, view: View) -> None:
    for animal, (belief, states) in enumerate(zip((view.prey, view.predator), arena.states, strict=True)):
        nodes = belief.array
        if len(nodes) != len(arena.distance):
            raise InputError("this view is of another world")
        hidden = nodes[states.node] * states.share if belief.states is None else belief.states
        beliefs.state[animal, : len(hidden)] = hidden
        beliefs.now[animal] = nodes
        beliefs.peak[animal] = nodes.max()
        beliefs.seen_state[animal] = state = hidden.argmax()
        if not (arena.hidden[animal] or np.count_nonzero(nodes) == 1):
            raise InputError(f"in this world the {view._fields[3 + animal]} is in sight; expected its node")
        seen = not arena.hidden[animal] or np.count_nonzero(hidden) == 1
        beliefs.seen[animal] = states.node[state] if seen else NOWHERE


def from_policy(policy: Any, name: str = "Policy") -> type["PolicyAgent"]:
    """The class of an agent that acts as `policy` does in the Gymnasium environment.

    policy: a function from an observation to an action, or a model with Stable-Baselines3's `predict`.
    name: the agent's, in results.
    """
    if not (callable(policy) or hasattr(policy, "predict")):
        raise InputError(
            f"expected a function of an observation, or an object with predict(), not {policy!r}"
        )
    act = _predictor(policy) if hasattr(policy, "predict") else policy
    return type(name, (PolicyAgent,), {"act": staticmethod(act)})


def _predictor(model: Any) -> Callable[[dict[str, Any]], Any]:
    masked = "action_masks" in signature(model.predict).parameters

    def act(shown: dict[str, Any]) -> Any:
        masks = {"action_masks": shown["action_mask"]} if masked else {}
        return model.predict(shown, deterministic=True, **masks)[0]

    return act


class PolicyAgent:
    """Shows each view to a policy as the environment's observation. As there, a masked move stays put."""

    act: Callable[[dict[str, Any]], Any]

    def __init__(self, world: World, rng: np.random.Generator | None = None) -> None:
        self._nodes = world.nodes
        self._position = world.compact_graph.position

    def survey(self, view: View) -> Hashable:
        return self._ask(view, SURVEYING, np.ones(len(self._nodes), np.int8))

    def move(self, view: View) -> Hashable:
        legal = (view.node, *view.neighbours)
        mask = np.zeros(len(self._nodes), np.int8)
        mask[[self._position[node] for node in legal]] = 1
        node = self._ask(view, MOVING, mask)
        return node if node in legal else view.node

    def _ask(self, view: View, phase: int, mask: Any) -> Hashable:
        beliefs = np.array([view.prey.array, view.predator.array], np.float32)
        shown = observation(np.int64(phase), np.int64(self._position[view.node]), beliefs, mask)
        if not 0 <= (action := int(self.act(shown))) < len(self._nodes):
            raise ValueError(f"the policy chose {action}; expected an index from 0 to {len(self._nodes) - 1}")
        return self._nodes[action]
