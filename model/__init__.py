"""What is true: maps, how a target moves on them, what a sensor reports, and each world's rules."""

from typing import TYPE_CHECKING

from model.exports import lazy_exports

if TYPE_CHECKING:
    from model.description import Model
    from model.evidence import Evidence
    from model.motion.base import Motion
    from model.motion.mixture import Mixture
    from model.motion.named import Flee, Person, Pursue, Still, Walk
    from model.motion.own import Parametric
    from model.parameters import Probability
    from model.priors import Between, OneOf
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
