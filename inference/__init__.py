"""What can be known about something that moves unseen."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from inference.network import to_pgmpy
    from inference.online import ParticleTracker, Tracker
    from inference.parameters.fitting import fit
    from inference.parameters.posterior import posterior
    from inference.queries import best_survey, entropy, survey_information
    from inference.recursions.arrays import hmm_filter, hmm_smoother, hmm_viterbi
    from inference.recursions.hmm import ImpossibleEvidence
    from inference.scoring import score
    from inference.tensors import load_beliefs, transition_matrix
    from inference.tracking import best_path, sample_paths, track, visit_probability
    from model.motions.own import as_motion

__all__ = [
    "ImpossibleEvidence",
    "ParticleTracker",
    "Tracker",
    "as_motion",
    "best_path",
    "best_survey",
    "entropy",
    "fit",
    "hmm_filter",
    "hmm_smoother",
    "hmm_viterbi",
    "load_beliefs",
    "posterior",
    "sample_paths",
    "score",
    "survey_information",
    "to_pgmpy",
    "track",
    "transition_matrix",
    "visit_probability",
]
__getattr__ = lazy_exports(__name__)
