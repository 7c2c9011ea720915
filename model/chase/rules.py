"""The options of a chase, checked once."""

from dataclasses import dataclass

from model.errors import InputError, check_count, check_probability

SETTINGS = ("none", "prey", "predator", "both")
MAX_NODES = 10_000  # agents are given every distance: 400 MB at this size
MAX_ROUNDS = 10**9
HIDDEN_DISTRACTION = 0.4


@dataclass(frozen=True, kw_only=True)
class Rules:
    hidden: str = "none"
    rounds: int = 5000
    distraction: float | None = None  # default: 0.4 for a hidden predator, 0 for one in sight
    predator_start: str = "known"
    false_negative: float = 0.0
    false_positive: float = 0.0
    assume_perfect_drone: bool = False
    shared_node: str = "loss"

    def __post_init__(self) -> None:
        _check_choice("--hidden", self.hidden, SETTINGS)
        _check_choice("--predator-start", self.predator_start, ("known", "hidden"))
        _check_choice("--shared-node", self.shared_node, ("loss", "win"))
        check_count("--rounds", self.rounds, 1, MAX_ROUNDS)
        check_probability("--distraction", self.predator_distraction)
        check_probability("--false-negative", self.false_negative)
        check_probability("--false-positive", self.false_positive)

    @property
    def prey_hidden(self) -> bool:
        return self.hidden in ("prey", "both")

    @property
    def predator_hidden(self) -> bool:
        return self.hidden in ("predator", "both")

    @property
    def doubts_drone(self) -> bool:
        """Whether agents allow for errors in the drone's reports."""
        return bool(self.false_negative or self.false_positive) and not self.assume_perfect_drone

    @property
    def predator_distraction(self) -> float:
        if self.distraction is None:
            return HIDDEN_DISTRACTION if self.predator_hidden else 0.0
        return self.distraction


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {value!r}")
