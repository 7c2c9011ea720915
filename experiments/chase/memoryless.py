"""A memoryless agent's games as an absorbing Markov chain (Kemeny and Snell, 1960).

Its states are (agent, prey, predator), and it is never stored.
Its equations are solved by a Krylov method around Gauss–Seidel sweeps.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, bicgstab, lgmres

from agents.belief import Belief
from agents.chase import classic, solver
from agents.chase.bellman import Costs, Prices, Problem, can_reach, new_costs, new_problem, sweep
from agents.chase.classic import CLASSICS
from agents.chase.custom import IllegalAction, Interpreter, View, World, animal_belief
from agents.chase.match import Match
from experiments.chase.entrants import Entrant, is_planner
from experiments.chase.players import SOLVED_NODES, is_solved
from experiments.chase.scenario import Scenario
from experiments.runner.hosting import Compute, hosted
from experiments.runner.plugins import Plugin, constructor
from experiments.runner.seeding import seed_generators
from experiments.runner.watchdog import guard
from model.chase.game import Arena, Choices
from model.compiled import kernel
from model.errors import InputError
from model.maps.map import Map
from model.support.arrays import Floats, Integers

MAX_CHOICES = 50_000_000
_MOST_BRANCHES = 10_000


def check_size(arena: Arena) -> None:
    prey, predator = (len(states.node) for states in arena.states)
    if (choices := len(arena.choices.destination) * prey * predator) > MAX_CHOICES:
        raise InputError(
            f"the chain for {len(arena.distance):,} nodes has {choices:,} moves to choose from, which will "
            f"not fit; the limit is {MAX_CHOICES:,}, or about 230 nodes of degree 3"
        )


class Absorption(NamedTuple):
    win_probability: float
    endless_probability: float  # that the game never ends
    expected_rounds: float  # NaN if they are finite, but too many to compute


def absorb(arena: Arena, policy: Floats, starts: Floats) -> Absorption:
    """How a policy's games end, from this distribution of first states.

    `policy[choice, prey, predator]` is the probability of each of the arena's choices, by hidden states.
    """
    chain = new_problem(arena, Prices(), new_costs(arena))._replace(policy=policy)
    chain = chain._replace(endless=~can_reach(chain))
    may_last = chain.endless.any() and can_reach(chain, win=False, loss=False, endless=True)[starts > 0].any()
    # Only where the rounds can be computed do small errors in the equations mean small errors in a chance.
    if np.isnan(rounds := _expected(chain, Prices(round=1.0), starts)):
        if not can_reach(chain, win=False, endless=True)[starts > 0].any():
            return Absorption(1.0, 0.0, rounds)
        wins = endless = np.nan
    else:
        wins = _expected(chain, Prices(win=1.0), starts)
        endless = _expected(chain, Prices(endless=1.0), starts) if may_last else 0.0
    if np.isnan(wins + endless):
        raise InputError("the chain's equations did not converge: some games take too long to be decided")
    wins, endless = np.clip([wins, endless], 0, 1)
    return Absorption(wins, endless, np.inf if may_last else rounds)


def _expected(chain: Problem, prices: Prices, starts: Floats) -> float:
    """A game's expected cost, or NaN if the equations for the costs after a step do not converge."""
    before = chain.costs.before

    def swept(after: Floats, prices: Prices) -> Floats:
        after = after.copy()
        sweep(chain._replace(prices=prices, costs=Costs(before, after.reshape(before.shape))))
        return after

    constant = swept(np.zeros(before.size), prices)
    system = LinearOperator((len(constant),) * 2, lambda after: after - swept(after, Prices()), dtype=float)
    # BiCGSTAB is quick but can break down or drift; LGMRES checks its answer, and finishes it if need be.
    guess = np.nan_to_num(bicgstab(system, constant, rtol=1e-11, maxiter=2000)[0], posinf=0, neginf=0)
    solution, failed = lgmres(system, constant, guess, rtol=1e-10, maxiter=100)
    swept(solution, prices)
    return np.nan if failed else float(np.vdot(starts, before))


def move_probabilities(entrant: Entrant, scenario: Scenario, graph: Map, compute: Compute) -> Floats:
    """(choice, prey, predator), by the arena's choices and the animals' true hidden states."""
    match = scenario.match(graph, 0, "none")
    if any(match.filtered):
        raise InputError("exact needs agents that see all of the state; with a prior or a mixture they learn")
    table = _table_of_moves(entrant, World(graph, scenario.rules_for("none").assumed()), match, compute)
    for animal, states in enumerate(match.world.states):
        if table.shape[1 + animal] == len(graph):
            table = table.take(states.node, axis=1 + animal)
    return table


def _table_of_moves(entrant: Entrant, world: World, match: Match, compute: Compute) -> Floats:
    """By the animals' nodes, or by the hidden states that the agent knows of."""
    arena = match.arena
    choices = arena.choices
    if entrant.plugin:
        ask = partial(_question, entrant.plugin, world, choices, [states.node for states in arena.states])
        try:
            return hosted(ask, [entrant.plugin], compute)
        except (IllegalAction, InputError) as error:
            raise InputError(f"agent {entrant.name}: {error}") from error.__cause__
    if is_planner(entrant.name):
        if not is_solved(match):
            raise InputError(f"exact takes the planner up to {SOLVED_NODES} nodes; `solve` gives the optimum")
        best = solver.best_moves(arena, solver.solve(arena))
        return 1.0 * (np.repeat(best, np.diff(choices.start), axis=0) == choices.destination[:, None, None])
    if entrant.name not in CLASSICS:
        raise InputError(f"exact has no table of moves for agent {entrant.name}")
    policy = classic.new_classic(entrant.name, arena, world.rules.flee_radius)
    table = np.zeros((len(choices.destination), len(world.nodes), len(world.nodes)))
    _tabulate_classic(policy, arena, table)
    return table


@kernel
def _tabulate_classic(policy: classic.Classic, arena: Arena, table: Floats) -> None:
    choices = arena.choices
    nodes = len(arena.distance)
    for agent, prey, predator in np.ndindex(nodes, nodes, nodes):
        count = classic.best_moves(policy, arena, agent, prey, predator)
        for choice in range(choices.start[agent], choices.start[agent + 1]):
            for node in policy.options[:count]:
                table[choice, prey, predator] += (node == choices.destination[choice]) / count


def _question(plugin: Plugin, world: World, choices: Choices, nodes: list[Integers]) -> Floats:
    """Ask about every state twice, in opposite orders and as different rounds: memory would show.

    `nodes` has, for each animal, the node of each of its hidden states.
    """
    graph = world.compact_graph
    make = constructor(plugin.load("move"))
    call = guard(plugin.name)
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


def _certainties(graph: Map, nodes: Integers) -> list[Belief]:
    """The belief about an animal in sight, for each of its hidden states."""
    return list(map(partial(animal_belief, graph), np.eye(len(graph))[nodes], np.eye(len(nodes))))


class _EveryRoll:
    """Stands in for the agent's rng, and reruns a call until every sequence of draws has come up."""

    def __init__(self) -> None:
        self._path: list[list[int]] = []  # each draw's outcome, and how many it has
        self._depth: int | None = None

    def outcomes(self, call: Callable[[View], Any], view: View) -> Iterator[tuple[Any, float]]:
        for _ in range(_MOST_BRANCHES):
            self._depth = 0
            probability = 1.0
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
