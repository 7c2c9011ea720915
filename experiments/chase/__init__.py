"""The chase's experiments. Each function is what the command of that name calls."""

from typing import TYPE_CHECKING

from model.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.chase.environment import ChaseEnv
    from experiments.chase.pictures import draw_game, draw_results, draw_values
    from experiments.chase.playing import play
    from experiments.chase.running import drone, run, sweep
    from experiments.chase.solving import exact, solve
    from experiments.chase.tuning import tune

__all__ = [
    "ChaseEnv",
    "draw_game",
    "draw_results",
    "draw_values",
    "drone",
    "exact",
    "play",
    "run",
    "solve",
    "sweep",
    "tune",
]
__getattr__ = lazy_exports(__name__)
