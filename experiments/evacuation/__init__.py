"""Hurricane evacuation: runs, two-vehicle games, comparisons of the agents, and floods."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.evacuation.comparison import compare
    from experiments.evacuation.games import GameResult, game
    from experiments.evacuation.report import draw_comparison, draw_routes
    from experiments.evacuation.runs import Run, run
    from experiments.evacuation.solutions import Solution, solve
    from model.evacuation.floods import Floods
    from model.evacuation.generator import generate
    from model.evacuation.network import beliefs, probability, to_pgmpy
    from model.evacuation.scenario import Scenario, format_scenario, parse_scenario, read_scenario
    from model.evacuation.state import State

__all__ = [
    "Floods",
    "GameResult",
    "Run",
    "Scenario",
    "Solution",
    "State",
    "beliefs",
    "compare",
    "draw_comparison",
    "draw_routes",
    "format_scenario",
    "game",
    "generate",
    "parse_scenario",
    "probability",
    "read_scenario",
    "run",
    "solve",
    "to_pgmpy",
]
__getattr__ = lazy_exports(__name__)
