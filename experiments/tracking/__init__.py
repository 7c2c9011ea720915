"""Inference on a user's own graph, log and filter."""

from typing import TYPE_CHECKING

from model.exports import lazy_exports

if TYPE_CHECKING:
    from experiments.tracking.checking import check
    from experiments.tracking.convergence import particle_error
    from experiments.tracking.pictures import beliefs_figure, particle_error_figure
    from experiments.tracking.results import save_beliefs
    from experiments.tracking.simulation import simulate

__all__ = ["beliefs_figure", "check", "particle_error", "particle_error_figure", "save_beliefs", "simulate"]

__getattr__ = lazy_exports(
    __name__,
    {
        "beliefs_figure": "experiments.tracking.pictures",
        "check": "experiments.tracking.checking",
        "particle_error": "experiments.tracking.convergence",
        "particle_error_figure": "experiments.tracking.pictures",
        "save_beliefs": "experiments.tracking.results",
        "simulate": "experiments.tracking.simulation",
    },
)
