"""Sensors as likelihoods: P(report | where the target is)."""

from typing import NamedTuple

from model.compiled import kernel
from model.random import Stream, uniform


class Drone(NamedTuple):
    """Surveys one node. It may miss what is there, and report what is not."""

    false_negative: float = 0.0
    false_positive: float = 0.0


# Standing on a node and meeting nothing: the likelihood if the target is (there, elsewhere).
ENTRY = (0.0, 1.0)


@kernel(inline=True)
def survey_likelihood(drone: Drone, found: bool) -> tuple[float, float]:
    """The report's probability if the target is (on the surveyed node, elsewhere)."""
    if found:
        return 1 - drone.false_negative, drone.false_positive
    return drone.false_negative, 1 - drone.false_positive


@kernel(inline=True)
def draw_report(drone: Drone, present: bool, stream: Stream) -> bool:
    there, elsewhere = survey_likelihood(drone, True)
    return uniform(stream) < (there if present else elsewhere)
