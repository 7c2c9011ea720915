"""What can be known about something that moves unseen."""

from typing import TYPE_CHECKING

from model.exports import lazy_exports

if TYPE_CHECKING:
    from inference.fitting import fit
    from inference.impossible import ImpossibleEvidence
    from inference.motions import as_motion
    from inference.network import to_pgmpy
    from inference.online import ParticleTracker, Tracker
    from inference.queries import best_survey, entropy, survey_information
    from inference.tensors import transition_matrix
    from inference.tracking import best_path, track

__all__ = [
    "ImpossibleEvidence",
    "ParticleTracker",
    "Tracker",
    "as_motion",
    "best_path",
    "best_survey",
    "entropy",
    "fit",
    "survey_information",
    "to_pgmpy",
    "track",
    "transition_matrix",
]
__getattr__ = lazy_exports(__name__)
