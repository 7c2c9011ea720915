"""The built-in agents, prepared for one arena."""

from dataclasses import replace
from math import prod
from types import ModuleType
from typing import Any

from agents.chase import classic
from experiments.chase.entrants import CLASSICS, planner_budget
from model.chase.game import Arena
from model.chase.rules import Rules
from model.graph import Graph

# Up to this size, the planner solves a game with nothing hidden exactly, in about a second.
SOLVED_NODES = 100


def is_solved(arena: Arena) -> bool:
    """Whether the planner follows the exact solution here."""
    states = len(arena.distance) * prod(len(states.node) for states in arena.states)
    return not any(arena.hidden) and states <= SOLVED_NODES**3


def prepare(name: str, graph: Graph, rules: Rules, arena: Arena) -> tuple[ModuleType, Any]:
    """The module with the agent's `choose_survey`, `choose_move` and `play_games`, and its policy."""
    if name in CLASSICS:
        return classic, classic.new_classic(arena, flees=int(name) % 2 == 0, flee_radius=rules.flee_radius)
    if is_solved(arena):
        from agents.chase import optimal, solver

        return optimal, solver.solve(arena, tolerance=1e-6)
    from agents.chase.planner import policy, preparation

    if rules.assume_perfect_drone:  # or its imagined games would tell it of the defect
        arena = replace(arena, sensor=rules.perfect_sensor(graph).table())
    return policy, preparation.prepare(arena, planner_budget(name))
