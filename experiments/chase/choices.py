"""What a memoryless agent does in every state, as probabilities: the input to its absorbing chain."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from agents.belief import Belief
from agents.chase import classic, solver
from agents.chase.custom import IllegalAction, Interpreter, View, World, animal_belief
from experiments.chase.builtin import SOLVED_NODES, is_solved
from experiments.chase.entrants import CLASSICS, Entrant, is_planner
from experiments.chase.scenario import Scenario
from experiments.runner.hosting import Compute, hosted
from experiments.runner.plugins import Plugin, constructor
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import guard
from model.arrays import Floats, Integers
from model.chase.game import Arena, Choices
from model.compiled import kernel
from model.errors import InputError
from model.graph import Graph

_MOST_BRANCHES = 10_000


def move_probabilities(entrant: Entrant, scenario: Scenario, graph: Graph, compute: Compute) -> Floats:
    """(choice, prey, predator), by the arena's choices and the animals' hidden states."""
    rules = scenario.rules_for("none")
    arena = scenario.arena(graph, "none")
    choices = arena.choices
    table = np.zeros((len(choices.destination), len(graph), len(graph)))
    if entrant.plugin:
        nodes = [states.node for states in arena.states]
        ask = partial(_question, entrant.plugin, World(graph, rules), choices, nodes)
        try:
            return hosted(ask, [entrant.plugin], compute)
        except (IllegalAction, InputError) as error:
            raise InputError(f"agent {entrant.name}: {error}") from error.__cause__
    elif is_planner(entrant.name):
        if not is_solved(arena):
            raise InputError(f"exact takes the planner up to {SOLVED_NODES} nodes; `solve` gives the optimum")
        best = solver.best_moves(arena, solver.solve(arena))
        return 1.0 * (np.repeat(best, np.diff(choices.start), axis=0) == choices.destination[:, None, None])
    elif entrant.name in CLASSICS:
        policy = classic.new_classic(arena, flees=entrant.name == "2", flee_radius=rules.flee_radius)
        _tabulate_classic(policy, arena, table)
    else:
        raise InputError(f"exact has no table of moves for agent {entrant.name}")
    prey, predator = arena.states
    return table.take(prey.node, axis=1).take(predator.node, axis=2)


@kernel
def _tabulate_classic(policy: classic.Classic, arena: Arena, table: Floats) -> None:
    choices, nodes = arena.choices, len(arena.distance)
    for agent, prey, predator in np.ndindex(nodes, nodes, nodes):
        count = classic.best_moves(policy, arena, agent, prey, predator)
        for choice in range(choices.start[agent], choices.start[agent + 1]):
            for node in policy.options[:count]:
                table[choice, prey, predator] += (node == choices.destination[choice]) / count


def _question(plugin: Plugin, world: World, choices: Choices, nodes: list[Integers]) -> Floats:
    """Ask about every state twice, in opposite orders and as different rounds: memory would show.

    `nodes` has, for each animal, the node of each of its hidden states.
    """
    graph, make, call = world.compact_graph, constructor(plugin.load("move")), guard(plugin.name)
    interpreter = Interpreter(graph)
    seed_generators(0)
    preys, predators = (_certainties(graph, node) for node in nodes)
    table, again = np.zeros((2, len(choices.destination), len(preys), len(predators)))
    for answers, order in ((table, 1), (again, -1)):
        dice = _EveryRoll()
        move = partial(call, call(make, world, dice).move)
        for agent in range(len(graph))[::order]:
            entries = range(choices.start[agent], choices.start[agent + 1])
            place = graph.labels[agent], interpreter.neighbours[agent]
            choice_of = {choices.destination.item(entry): entry for entry in entries}
            for prey, predator in product(
                *(np.flatnonzero(node != agent)[::order].tolist() for node in nodes)
            ):
                round_number = 1 if answers is table else 2 + (prey + predator * len(preys))
                view = View(round_number, *place, preys[prey], predators[predator])
                for answer, probability in dice.outcomes(move, view):
                    answers[choice_of[interpreter.moved(agent, answer)], prey, predator] += probability
    if not np.allclose(table, again):
        raise InputError(
            "it answers one state in two ways; exact needs no memory, and no randomness but its rng's"
        )
    return table


def _certainties(graph: Graph, nodes: Integers) -> list[Belief]:
    """The belief about an animal in sight, for each of its hidden states."""
    return list(map(partial(animal_belief, graph), np.eye(len(graph))[nodes], np.eye(len(nodes))))


class _EveryRoll:
    """Stands in for the agent's rng, and reruns a call until every sequence of draws has come up."""

    def __init__(self) -> None:
        self._path: list[list[int]] = []  # each draw's outcome, and how many it has
        self._depth: int | None = None

    def outcomes(self, call: Callable[[View], Any], view: View) -> Iterator[tuple[Any, float]]:
        for _ in range(_MOST_BRANCHES):
            self._depth, probability = 0, 1.0
            answer = call(view)
            for _, count in self._path:
                probability /= count
            yield answer, probability
            while self._path and self._path[-1][0] + 1 == self._path[-1][1]:
                self._path.pop()
            if not self._path:
                return
            self._path[-1][0] += 1
        raise InputError(f"one move has over {_MOST_BRANCHES:,} random outcomes, too many for exact")

    def integers(self, low: int, high: int | None = None) -> int:
        if self._depth is None:
            raise InputError("it draws from its rng in __init__, and exact needs an agent with no memory")
        values = range(low) if high is None else range(low, high)
        if self._depth == len(self._path):
            self._path.append([0, len(values)])
        self._depth += 1
        return values[self._path[self._depth - 1][0]]

    def choice(self, options: Sequence[Any] | int) -> Any:
        return self.integers(options) if isinstance(options, int) else options[self.integers(len(options))]

    def __getattr__(self, name: str) -> Any:
        raise InputError(f"exact can follow rng.choice(options) and rng.integers(n), but not rng.{name}")
