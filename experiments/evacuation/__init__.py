"""Hurricane evacuation: runs, two-vehicle games, and comparisons of the agents."""

from model.exports import lazy_exports

_HOMES = {
    "Scenario": "model.evacuation.scenario",
    "State": "model.evacuation.state",
    "read_scenario": "model.evacuation.scenario_file",
    "parse_scenario": "model.evacuation.scenario_file",
    "format_scenario": "model.evacuation.scenario_file",
    "generate": "model.evacuation.generator",
    "run": "experiments.evacuation.runs",
    "Run": "experiments.evacuation.runs",
    "game": "experiments.evacuation.games",
    "GameResult": "experiments.evacuation.games",
    "compare": "experiments.evacuation.comparison",
    "draw_comparison": "experiments.evacuation.pictures",
    "draw_routes": "experiments.evacuation.pictures",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
