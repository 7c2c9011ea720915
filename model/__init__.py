"""What is true: maps, how a target moves on them, what a sensor reports, and each world's rules."""

from typing import TYPE_CHECKING

from model.support.exports import lazy_exports

if TYPE_CHECKING:
    from model.core.motion import Motion
    from model.core.parameters import Probability
    from model.core.prey_and_predator import Flee, Pursue, Still
    from model.core.priors import Between, OneOf
    from model.description import Model
    from model.evidence import Evidence
    from model.maps.motions import Person, Walk
    from model.motions.mixture import Mixture
    from model.motions.own import Parametric
    from model.sensors import Detector, Sensor

__all__ = [
    "Between",
    "Detector",
    "Evidence",
    "Flee",
    "Mixture",
    "Model",
    "Motion",
    "OneOf",
    "Parametric",
    "Person",
    "Probability",
    "Pursue",
    "Sensor",
    "Still",
    "Walk",
]
__getattr__ = lazy_exports(__name__)
