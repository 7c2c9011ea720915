"""Inference on a user's own graph, log and filter."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.tracking.checking import check
    from experiments.tracking.convergence import particle_error
    from experiments.tracking.parameters import draw_calibration, draw_posterior
    from experiments.tracking.report import draw_belief_history, draw_beliefs, draw_particle_error
    from experiments.tracking.results import save_beliefs
    from experiments.tracking.simulation import simulate

__all__ = [
    "check",
    "draw_belief_history",
    "draw_beliefs",
    "draw_calibration",
    "draw_particle_error",
    "draw_posterior",
    "particle_error",
    "save_beliefs",
    "simulate",
]
__getattr__ = lazy_exports(__name__)
