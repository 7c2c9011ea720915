"""Hurricane evacuation: runs, two-vehicle games, and comparisons of the agents."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.evacuation.comparison import compare
    from experiments.evacuation.games import GameResult, game
    from experiments.evacuation.report import draw_comparison, draw_routes
    from experiments.evacuation.runs import Run, run
    from model.evacuation.generator import generate
    from model.evacuation.scenario import Scenario, format_scenario, parse_scenario, read_scenario
    from model.evacuation.state import State

__all__ = [
    "GameResult",
    "Run",
    "Scenario",
    "State",
    "compare",
    "draw_comparison",
    "draw_routes",
    "format_scenario",
    "game",
    "generate",
    "parse_scenario",
    "read_scenario",
    "run",
]
__getattr__ = lazy_exports(__name__)
