"""An agent with its tables for one graph, ready to play that graph's games."""

import copy
from math import prod
from types import ModuleType
from typing import Any

import numpy as np

from agents.chase import classic
from agents.chase.beliefs import Beliefs
from agents.chase.classic import CLASSICS
from agents.chase.custom import IllegalAction, Interpreter, Report, World
from agents.chase.match import REPORT, Match, write_result
from agents.chase.referee import Steps, direct_steps, play_game
from experiments.chase.entrants import Entrant, planner_budget
from experiments.chase.scenario import Scenario
from experiments.runner.plugins import constructor
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import AgentFault, blame, guard
from model.chase.game import AGENT, NOWHERE, PREDATOR, PREY, Arena, animal_model
from model.chase.rules import Rules
from model.core.random import Stream
from model.maps.map import Map
from model.support.arrays import Integers

SOLVED_NODES = 100  # up to here, the planner solves a game with nothing hidden exactly, in about a second


def is_solved(match: Match) -> bool:
    """Whether the planner follows the exact solution here."""
    states = len(match.arena.distance) * prod(len(states.node) for states in match.arena.states)
    return not any(match.filtered) and states <= SOLVED_NODES**3


def prepare(name: str, rules: Rules, match: Match) -> tuple[ModuleType, Any]:
    """The module with a built-in agent's `choose_survey`, `choose_move` and `play_games`, and its policy."""
    if name in CLASSICS:
        return classic, classic.new_classic(name, match.arena, rules.flee_radius)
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
        return play_game(
            steps, self.kernels.choose_survey, self.kernels.choose_move, self.policy, self.match, game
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
        steps = direct_steps(self.match)
        self._load()
        for game, result in enumerate(results, first):
            write_result(self.match, self._play(steps, game), result)

    def play_with(self, steps: Steps, game: int) -> int:
        self._load()
        return self._play(steps, game)

    def _load(self) -> None:
        assert self.entrant.plugin
        self._make = constructor(self.entrant.plugin.load("move"))
        self._call = guard(self.entrant.name)

    def _play(self, steps: Steps, game: int) -> int:
        """Play with a new instance of the agent. A fault of its own says how to replay the game."""
        self._steps = steps
        own_steps = Steps(self._begin, self._survey, steps.move)
        try:
            return play_game(
                own_steps, UsersPlayer._choose_survey, UsersPlayer._choose_move, self, self.match, game
            )
        except (IllegalAction, AgentFault) as error:
            place = f"in round {self.match.beliefs.round[0]} of game {game}"
            replay = self.scenario.replay(self.entrant, self.graph_index, game)
            problem = f"agent {self.entrant.name}: {error}, {place}. Replay it with: {replay}"
            raise blame(error, problem) from error.__cause__

    def _begin(self, match: Match, game: int) -> None:
        self._steps.begin(match, game)
        self._report = None
        self._agent = self._call(self._make, self._new_world(), self._seeded_rng(match.dice.item()))

    def _survey(self, match: Match, node: int) -> None:
        """The agent is shown the report with its next view."""
        self._steps.survey(match, node)
        self._report = self._last_report(node)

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

    def _choose_survey(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        if not hasattr(self._agent, "survey"):
            return NOWHERE
        answer = self._call(self._agent.survey, self._interpreter.view(arena, beliefs, self._report))
        return NOWHERE if answer is None else self._interpreter.surveyed(answer)

    def _choose_move(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        answer = self._call(self._agent.move, self._interpreter.view(arena, beliefs, self._report))
        return self._interpreter.moved(beliefs.seen.item(AGENT), answer)


def _has_notes(graph: Any) -> bool:
    attributes = {key for key in vars(graph) if key[0] != "_" and not hasattr(type(graph), key)}
    on_edges = (any(edges.values()) for _, edges in graph.adjacency())
    return bool(graph.graph or attributes - {"graph", "frozen"}) or any(graph.nodes.values()) or any(on_edges)


def seat(entrant: Entrant, scenario: Scenario, graph: Map, graph_index: int) -> Player:
    return (UsersPlayer if entrant.plugin else OurPlayer)(entrant, scenario, graph, graph_index)
