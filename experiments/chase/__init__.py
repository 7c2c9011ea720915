"""The chase's experiments. Each function is what the command of that name calls."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.chase.adapters import built_in, from_policy, world
    from experiments.chase.environment import ChaseEnv, ChaseVectorEnv
    from experiments.chase.playing import play
    from experiments.chase.pomdpx import export
    from experiments.chase.report import draw_game, draw_results, draw_values
    from experiments.chase.running import cross, drone, run, sweep
    from experiments.chase.solving import exact, solve

__all__ = [
    "ChaseEnv",
    "ChaseVectorEnv",
    "built_in",
    "cross",
    "draw_game",
    "draw_results",
    "draw_values",
    "drone",
    "exact",
    "export",
    "from_policy",
    "play",
    "run",
    "solve",
    "sweep",
    "world",
]
__getattr__ = lazy_exports(__name__)
