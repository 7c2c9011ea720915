"""An agent with its tables for one graph, ready to play that graph's games."""

import copy
from collections.abc import Callable
from math import prod
from types import ModuleType
from typing import Any

import numpy as np

from agents.chase import classic
from agents.chase.beliefs import Beliefs
from agents.chase.custom import IllegalAction, Interpreter, Report, World
from agents.chase.referee import REPORT, Match, Steps, direct_steps, game_loop, write_result
from experiments.chase.entrants import CLASSICS, Entrant, planner_budget
from experiments.chase.scenario import Scenario
from experiments.runner.plugins import constructor
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import AgentFault, blame, guard
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena, animal_model
from model.chase.rules import Rules
from model.core.random import Stream
from model.maps.map import Map
from model.support.arrays import Integers

SOLVED_NODES = (
    100  # up to this size, the planner solves a game with nothing hidden exactly, in about a second
)


def is_solved(match: Match) -> bool:
    """Whether the planner follows the exact solution here."""
    states = len(match.arena.distance) * prod(len(states.node) for states in match.arena.states)
    return not any(match.filtered) and states <= SOLVED_NODES**3


def prepare(name: str, rules: Rules, match: Match) -> tuple[ModuleType, Any]:
    """The module with a built-in agent's `choose_survey`, `choose_move` and `play_games`, and its policy."""
    if name in CLASSICS:
        flees = int(name) % 2 == 0
        return classic, classic.new_classic(match.arena, flees=flees, flee_radius=rules.flee_radius)
    if is_solved(match):
        from agents.chase import solver

        return solver, solver.solve(match.arena, tolerance=1e-6)
    from agents.chase.planner import policy, preparation

    return policy, preparation.prepare(match.arena, planner_budget(name))


class Player:
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Map, graph_index: int) -> None:
        self.entrant = entrant
        self.scenario = scenario
        self.graph_index = graph_index
        self.match = scenario.match(graph, graph_index, entrant.hidden)

    def play_games(self, first: int, results: Integers) -> None:
        """Fill (game, 4): outcome, rounds, and the rounds in which prey and predator were certain."""
        raise NotImplementedError

    def play_with(self, steps: Steps, game: int) -> int:
        """Play one game through these steps, which may take notes, and return its outcome."""
        raise NotImplementedError


class OurPlayer(Player):
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Map, graph_index: int) -> None:
        super().__init__(entrant, scenario, graph, graph_index)
        self.kernels, self.policy = prepare(entrant.name, scenario.rules, self.match)

    def play_games(self, first: int, results: Integers) -> None:
        self.kernels.play_games(self.policy, self.match, first, results)

    def play_with(self, steps: Steps, game: int) -> int:
        return game_loop(self.kernels.choose_survey, self.kernels.choose_move, steps)(
            self.policy, self.match, game
        )


class UsersPlayer(Player):
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Map, graph_index: int) -> None:
        super().__init__(entrant, scenario, graph, graph_index)
        rules = scenario.rules_for(entrant.hidden).assumed()
        self._blank = self._world = World(graph, rules)
        self._reports = animal_model(graph, rules, PREY).reports
        self._report: Report | None = None
        self._interpreter = Interpreter(graph)
        self._rng = np.random.Generator(np.random.PCG64(0))
        self._agent: Any = None

    def play_games(self, first: int, results: Integers) -> None:
        play = self._loop(direct_steps(self.match))
        for game, result in enumerate(results, first):
            write_result(self.match, play(game), result)

    def play_with(self, steps: Steps, game: int) -> int:
        return self._loop(steps)(game)

    def _loop(self, steps: Steps) -> Callable[[int], int]:
        """Load the agent, and make the function that plays a game with a new instance of it."""
        name = self.entrant.name
        assert self.entrant.plugin
        make = constructor(self.entrant.plugin.load("move"))
        self._call = guard(name)

        def begin(*arguments: Any) -> None:
            steps.begin(*arguments)
            self._report = None
            self._agent = self._call(make, self._new_world(), self._seeded_rng(self.match.dice.item()))

        def survey(match: Match, node: int) -> None:
            steps.survey(match, node)
            self._report = self._last_report(node)

        loop = game_loop(UsersPlayer._survey, UsersPlayer._move, Steps(begin, survey, steps.move))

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
        graph = vars(self._world).get("graph")
        self._world = copy.copy(self._blank)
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

    def _last_report(self, node: int) -> Report:
        match = self.match
        prey = self._reports[match.log.item(REPORT + PREY)] if match.arena.hidden[PREY] else None
        predator = self._reports[match.log.item(REPORT + PREDATOR)] if match.arena.hidden[PREDATOR] else None
        return Report(match.beliefs.round.item(), self._blank.nodes[node], prey, predator)

    def _survey(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        if not hasattr(self._agent, "survey"):
            return NOWHERE
        answer = self._call(self._agent.survey, self._interpreter.view(arena, beliefs, self._report))
        return NOWHERE if answer is None else self._interpreter.surveyed(answer)

    def _move(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        answer = self._call(self._agent.move, self._interpreter.view(arena, beliefs, self._report))
        return self._interpreter.moved(beliefs.seen.item(AGENT), answer)


def _has_notes(graph: Any) -> bool:
    attributes = {key for key in vars(graph) if key[0] != "_" and not hasattr(type(graph), key)}
    on_edges = (any(edges.values()) for _, edges in graph.adjacency())
    return bool(graph.graph or attributes - {"graph", "frozen"}) or any(graph.nodes.values()) or any(on_edges)


def seat(entrant: Entrant, scenario: Scenario, graph: Map, graph_index: int) -> Player:
    return (UsersPlayer if entrant.plugin else OurPlayer)(entrant, scenario, graph, graph_index)
