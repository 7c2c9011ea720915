"""The options of a chase."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from model.description import Model
from model.errors import InputError, check_count, check_probability
from model.graph import Graph
from model.keywords import DISTRACTION
from model.motion.base import to_motion
from model.motion.chain import Chain
from model.sensors import Detector, Emissions
from model.space import Space

SETTINGS = ("none", "prey", "predator", "both")
MAX_NODES = 10_000  # agents are given every distance: 400 MB at this size
MAX_ROUNDS = 10**9


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The motions and the sensor stay as the user gave them, and are checked when they meet a graph."""

    hidden: str = "none"
    rounds: int = 5000
    prey: Any = "walk"  # anything that `as_motion` takes
    predator: Any = "pursue"
    distraction: float | None = None  # of `pursue`. Default: 0.4 for a hidden predator, 0 for one in sight
    predator_start: str = "known"
    range: int = 0
    false_negative: Any = 0.0  # a probability, or one for each node
    false_positive: float = 0.0
    sensor: Any = None  # a (surveyed, node, report) table, in place of the three above
    assume_perfect_drone: bool = False
    shared_node: str = "loss"
    flee_radius: int = 5

    def __post_init__(self) -> None:
        _check_choice("--hidden", self.hidden, SETTINGS)
        _check_choice("--predator-start", self.predator_start, ("known", "hidden"))
        _check_choice("--shared-node", self.shared_node, ("loss", "win"))
        check_count("--rounds", self.rounds, 1, MAX_ROUNDS)
        check_count("--flee-radius", self.flee_radius, 0)
        check_probability("--distraction", self.predator_distraction)
        check_probability("--false-positive", self.false_positive)
        if isinstance(self.false_negative, Real):
            check_probability("--false-negative", float(self.false_negative))
        if self.assume_perfect_drone and self.sensor is not None:
            raise InputError("`sensor=` has no perfect version; leave out `assume_perfect_drone=True`")

    @property
    def prey_hidden(self) -> bool:
        return self.hidden in ("prey", "both")

    @property
    def predator_hidden(self) -> bool:
        return self.hidden in ("predator", "both")

    @property
    def predator_distraction(self) -> float:
        if self.distraction is None:
            return DISTRACTION if self.predator_hidden else 0.0
        return self.distraction

    def motions(self, graph: Graph) -> tuple[Chain, Chain]:
        """The prey's and the predator's."""
        return self.motion(graph, "prey"), self.motion(graph, "predator")

    def motion(self, graph: Graph, animal: str) -> Chain:
        try:
            motion = to_motion(getattr(self, animal)).with_defaults(distraction=self.predator_distraction)
            return motion.chain(Space(graph), None)
        except InputError as error:
            raise InputError(f"`{animal}=`: {error}") from None

    def true_sensor(self, graph: Graph) -> Emissions:
        given = {name: getattr(self, name) for name in ("range", "false_negative", "false_positive")}
        given = {name: value for name, value in given.items() if not (isinstance(value, Real) and value == 0)}
        return Model(graph, transition="still", sensor=self.sensor, **given).emissions

    def perfect_sensor(self, graph: Graph) -> Emissions:
        return Detector(range=self.range).emissions(Space(graph))


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}")
