"""An entrant seated at one graph, ready to play its games."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.chase.beliefs import Beliefs
from agents.chase.custom import IllegalAction, Interpreter, View, World
from agents.chase.referee import ROUND, Steps, direct_steps, game_loop, write_result
from experiments.chase.builtin import prepare
from experiments.chase.entrants import PLANNER, Entrant
from experiments.chase.scenario import Scenario
from experiments.runner.hosting import borrowed_generators, instantiate, seed_generators
from experiments.runner.plugins import describe_failure
from experiments.runner.watchdog import Hung, Pulse, Result, watch
from model.arrays import Integers
from model.chase.game import AGENT, NOWHERE, Arena
from model.errors import InputError
from model.graph import Graph
from model.random import Stream


class Player:
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> None:
        self.entrant, self.scenario, self.graph, self.graph_index = entrant, scenario, graph, graph_index
        self.rules = scenario.rules_for(entrant.hidden)
        self.match = scenario.match(graph, graph_index, entrant.hidden)

    def play_games(self, first: int, count: int, patience: float) -> Integers:
        """(game, 4): outcome, rounds, and the rounds in which prey and predator were certain."""
        raise NotImplementedError

    def play_with(self, steps: Steps, game: int) -> int:
        """Play one game through these steps, which may take notes, and return its outcome."""
        raise NotImplementedError

    def supervised(self, games: Callable[[], Result], patience: float) -> Result:
        """Play these games under the care that a user's agent needs, and ours do not."""
        return games()


class OurPlayer(Player):
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> None:
        super().__init__(entrant, scenario, graph, graph_index)
        self.kernels, self.policy = prepare(entrant.name, graph, self.rules, self.match.arena)

    def play_games(self, first: int, count: int, patience: float) -> Integers:
        results = np.empty((count, 4), np.int64)
        self.kernels.play_games(self.policy, self.match, first, results)
        return results

    def play_with(self, steps: Steps, game: int) -> int:
        return game_loop(self.kernels.choose_survey, self.kernels.choose_move, steps)(
            self.policy, self.match, game
        )


class UsersPlayer(Player):
    def __init__(self, entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> None:
        super().__init__(entrant, scenario, graph, graph_index)
        assert entrant.plugin
        self._class = entrant.plugin.load("move")
        self._world, self._interpreter = World(graph, self.rules), Interpreter(graph)
        self._steps, self._pulse, self._game = direct_steps(self.match), Pulse(), 0
        self._rng = np.random.Generator(np.random.PCG64(0))
        self._agent: Any = None

    def play_games(self, first: int, count: int, patience: float) -> Integers:
        results = np.empty((count, 4), np.int64)

        def play_all() -> None:
            for index in range(count):
                write_result(self.match, self.play_with(self._steps, first + index), results[index])

        self.supervised(play_all, patience)
        return results

    def supervised(self, games: Callable[[], Result], patience: float) -> Result:
        try:
            with borrowed_generators():
                return watch(games, self._pulse, patience)
        except Hung as hang:
            raise Hung(self._blame(f"{hang}, and was stopped,")) from None

    def play_with(self, steps: Steps, game: int) -> int:
        def begin(*arguments: Any) -> None:
            steps.begin(*arguments)
            self._pulse.beats += 1
            self._agent = instantiate(self._class, self._world, self._seeded_rng(self.match.dice.item()))

        self._game = game
        play = game_loop(UsersPlayer._survey, UsersPlayer._move, Steps(begin, steps.survey, steps.move))
        try:
            return play(self, self.match, game)
        except IllegalAction as error:
            raise InputError(self._blame(f"{error},")) from None
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(self._blame(f"raised {describe_failure(error)}")) from error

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
        self._pulse.beats += 1
        return self._interpreter.view(self.match.log.item(ROUND), agent, self.match.beliefs)

    def _survey(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        if not hasattr(self._agent, "survey"):
            return NOWHERE
        answer = self._agent.survey(self._view(beliefs.seen.item(AGENT)))
        return NOWHERE if answer is None else self._interpreter.surveyed(answer)

    def _move(self, arena: Arena, beliefs: Beliefs, dice: Stream) -> int:
        agent = beliefs.seen.item(AGENT)
        return self._interpreter.moved(agent, self._agent.move(self._view(agent)))

    def _blame(self, problem: str) -> str:
        name = self.entrant.name
        return (
            f"agent {name}: {problem} in round {self.match.log[ROUND]} of game {self._game}. Replay it with: "
            + self.scenario.replay(self.entrant, self.graph_index, self._game)
        )


def seat(entrant: Entrant, scenario: Scenario, graph: Graph, graph_index: int) -> Player:
    return (UsersPlayer if entrant.plugin else OurPlayer)(entrant, scenario, graph, graph_index)


def check_fits(entrants: list[Entrant], scenario: Scenario) -> None:
    """Refuse, before any game, a graph that is too large for the planner."""
    for entrant in entrants:
        if entrant.name == PLANNER and not entrant.plugin:
            from agents.chase.planner.preparation import plans_per_node

            plans_per_node(scenario.graph(0), scenario.rules_for(entrant.hidden))
