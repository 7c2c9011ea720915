"""An agent with its tables for one graph, ready to play that graph's games."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from agents.chase.beliefs import Beliefs
from agents.chase.custom import IllegalAction, Interpreter, View, World
from agents.chase.referee import Steps, direct_steps, game_loop, write_result
from experiments.chase.builtin import prepare
from experiments.chase.entrants import Entrant
from experiments.chase.scenario import Scenario
from experiments.runner.plugins import constructor
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import AgentFault, blame, guard
from model.arrays import Integers
from model.chase.game import AGENT, NOWHERE, Arena
from model.graph import Graph
from model.random import Stream


class Player:
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> None:
        self.entrant, self.scenario, self.graph, self.graph_index = entrant, scenario, graph, graph_index
        self.rules = scenario.rules_for(entrant.hidden)
        self.match = scenario.match(graph, graph_index, entrant.hidden)

    def play_games(self, first: int, results: Integers) -> None:
        """Fill (game, 4): outcome, rounds, and the rounds in which prey and predator were certain."""
        raise NotImplementedError

    def play_with(self, steps: Steps, game: int) -> int:
        """Play one game through these steps, which may take notes, and return its outcome."""
        raise NotImplementedError


class OurPlayer(Player):
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> None:
        super().__init__(entrant, scenario, graph, graph_index)
        self.kernels, self.policy = prepare(entrant.name, graph, self.rules, self.match.arena)

    def play_games(self, first: int, results: Integers) -> None:
        self.kernels.play_games(self.policy, self.match, first, results)

    def play_with(self, steps: Steps, game: int) -> int:
        return game_loop(self.kernels.choose_survey, self.kernels.choose_move, steps)(
            self.policy, self.match, game
        )


class UsersPlayer(Player):
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> None:
        super().__init__(entrant, scenario, graph, graph_index)
        self._blank = self._world = World(graph, self.rules)
        self._interpreter, self._rng = Interpreter(graph), np.random.Generator(np.random.PCG64(0))
        self._agent: Any = None

    def play_games(self, first: int, results: Integers) -> None:
        play = self._loop(direct_steps(self.match))
        for game, result in enumerate(results, first):
            write_result(self.match, play(game), result)

    def play_with(self, steps: Steps, game: int) -> int:
        return self._loop(steps)(game)

    def _loop(self, steps: Steps) -> Callable[[int], int]:
        """Load the agent, and make the function that plays a game with a new instance of it."""
        name, plugin = self.entrant.name, self.entrant.plugin
        assert plugin
        make, self._call = constructor(plugin.load("move")), guard(name)

        def begin(*arguments: Any) -> None:
            steps.begin(*arguments)
            self._agent = self._call(make, self._new_world(), self._seeded_rng(self.match.dice.item()))

        loop = game_loop(UsersPlayer._survey, UsersPlayer._move, Steps(begin, steps.survey, steps.move))

        def play(game: int) -> int:
            try:
                return loop(self, self.match, game)
            except (IllegalAction, AgentFault) as error:
                place = f"in round {self.match.beliefs.round[0]} of game {game}"
                replay = self.scenario.replay(self.entrant, self.graph_index, game)
                raise blame(
                    error, f"agent {name}: {error}, {place}. Replay it with: {replay}"
                ) from error.__cause__

        return play

    def _new_world(self) -> World:
        """Notes do not outlive a game. A graph without any is handed out again, since it is slow to make."""
        graph, self._world = vars(self._world).get("graph"), copy.copy(self._blank)
        if graph is not None and not _has_notes(graph):
            self._world.graph = graph
        return self._world

    def _seeded_rng(self, seed: int) -> np.random.Generator:
        """Making a new generator would take as long as a few rounds."""
        seed_generators(seed)
        state = {"state": seed << 64 | seed, "inc": seed << 1 | 1}
        self._rng.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": state,
            "has_uint32": 0,
            "uinteger": 0,
        }
        return self._rng

    def _view(self, agent: int) -> View:
        return self._interpreter.view(
            self.match.beliefs.round.item(), agent, self.match.arena, self.match.beliefs
        )

    def _survey(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        if not hasattr(self._agent, "survey"):
            return NOWHERE
        answer = self._call(self._agent.survey, self._view(beliefs.seen.item(AGENT)))
        return NOWHERE if answer is None else self._interpreter.surveyed(answer)

    def _move(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        agent = beliefs.seen.item(AGENT)
        return self._interpreter.moved(agent, self._call(self._agent.move, self._view(agent)))


def _has_notes(graph: Any) -> bool:
    attributes = {key for key in vars(graph) if key[0] != "_" and not hasattr(type(graph), key)}
    on_edges = (any(edges.values()) for _, edges in graph.adjacency())
    return bool(graph.graph or attributes - {"graph", "frozen"}) or any(graph.nodes.values()) or any(on_edges)


def seat(entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> Player:
    return (UsersPlayer if entrant.plugin else OurPlayer)(entrant, scenario, graph, graph_index)
