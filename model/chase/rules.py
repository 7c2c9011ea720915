"""The rules of a chase, which are also its keywords, and the rules that its agents are given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any

from model.core.parameters import DISTRACTION, NUMBER, PROBABILITY
from model.core.priors import one_of
from model.errors import InputError
from model.keywords import FalseNegative, FalsePositive, Range, SensorKeywords
from model.support.options import Option, choice, counting, declared, require_known

if TYPE_CHECKING:
    from model.core.motion import Motion

SETTINGS = ("none", "prey", "predator", "both")
ANIMALS = ("prey", "predator")
MAX_NODES = 10_000  # agents are given every distance: 400 MB at this size
MAX_ROUNDS = 10**9

DETECTOR = {"range": 0, "false_negative": 0.0, "false_positive": 0.0}  # a perfect one
MODEL_KEYWORDS = (*ANIMALS, "distraction", "start", *DETECTOR, "sensor")

check_setting = choice(*SETTINGS)


class Assumptions(dict[str, Any]):
    """What `assume=` holds, once it is checked."""


def _one_or_mixture(motions: list[Any]) -> Any:
    return motions[0] if len(motions) == 1 else motions


def _check_assumptions(name: str, assume: Any) -> Assumptions:
    """From a mapping, or from text such as distraction=0, alone or in a list."""
    if isinstance(assume, Mapping):
        return Assumptions(
            {key: value if key == "start" else read_number(value) for key, value in assume.items()}
        )
    texts = list(assume) if isinstance(assume, Iterable) and not isinstance(assume, str) else [assume]
    listed: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, value = str(text).partition("=")
        if not (isinstance(text, str) and equals):
            raise InputError(f"{name} takes KEYWORD=VALUE, such as distraction=0, not {text!r}")
        key = key.strip().lower().replace("-", "_")
        listed.setdefault(key, []).append(value.strip() if key == "start" else read_number(value.strip()))
    motions = (*ANIMALS, "transition")
    return Assumptions(
        {key: _one_or_mixture(values) if key in motions else one_of(values) for key, values in listed.items()}
    )


def read_number(value: Any) -> Any:
    """From text such as 0.4 or 0..1. Other text stays as it is, for the keyword's own check."""
    try:
        return NUMBER.parse(value) if isinstance(value, str) else value
    except InputError:
        return value


def _motion(animal: str) -> Option:
    kinds = "walk, still, pursue or flee, each with +option=value; or a file. Several are a mixture."
    return Option(f"How the {animal} moves: {kinds}", "MOTION", gather=_one_or_mixture)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The motions and the sensor stay as the user gave them, and are checked when they meet a graph."""

    hidden: str = "none"
    rounds: Annotated[
        int, Option("A game times out after this many rounds.", check=counting(1, MAX_ROUNDS))
    ] = 5000
    prey: Annotated[Any, _motion("prey")] = "walk"
    predator: Annotated[Any, _motion("predator")] = "pursue"
    distraction: Annotated[
        Any,
        PROBABILITY.option(
            "How often a pursuer steps at random.", "P", default_text="0.4 if the predator is hidden, else 0"
        ),
    ] = None
    start: Annotated[
        Any,
        Option(
            "Where the prey starts: a node, or a file of node,probability. Several mean any of them.",
            "NODE|FILE",
            default_text="anywhere",
            gather=one_of,
        ),
    ] = None
    predator_start: Annotated[
        str,
        Option(
            "Whether the agent is told where a hidden predator starts.",
            "known|hidden",
            check=choice("known", "hidden"),
        ),
    ] = "known"
    range: Range = 0
    false_negative: FalseNegative = 0.0
    false_positive: FalsePositive = 0.0
    sensor: Annotated[Any, declared(SensorKeywords)["sensor"]] = None
    assume: Annotated[
        Any,
        Option(
            "Give agents another model than the true one, such as distraction=0 or distraction=0..1. "
            "floor=P has them allow for any legal move.",
            "KEYWORD=VALUE",
            check=_check_assumptions,
            gather=list,
        ),
    ] = None
    assume_perfect_drone: Annotated[bool, Option("Agents assume that the drone never errs.")] = False
    shared_node: Annotated[
        str,
        Option("What stepping onto both animals at once counts as.", "loss|win", check=choice("loss", "win")),
    ] = "loss"
    flee_radius: Annotated[int, Option("Even agents flee a predator this near.", check=counting(0))] = 5
    floor: float = 0.0  # the share of each move that is spread over all legal ones; only agents assume one

    def __post_init__(self) -> None:
        check_setting("`hidden=`", self.hidden)
        if isinstance(self.range, Real) and self.range % 1 == 0:
            object.__setattr__(self, "range", int(float(self.range)))
        if self.assume_perfect_drone and self.sensor is not None:
            raise InputError("`sensor=` has no perfect version; leave out `assume_perfect_drone=True`")

    @property
    def prey_hidden(self) -> bool:
        return self.hidden in ("prey", "both")

    @property
    def predator_hidden(self) -> bool:
        return self.hidden in ("predator", "both")

    @property
    def predator_distraction(self) -> Any:
        if self.distraction is None:
            return DISTRACTION if self.predator_hidden else 0.0
        return self.distraction

    @property
    def sensor_keywords(self) -> dict[str, Any]:
        """Those of a `Model` with this sensor."""
        given = {name: getattr(self, name) for name in DETECTOR}
        errors = {name: value for name, value in given.items() if not isinstance(value, Real) or value}
        return errors | {"sensor": self.sensor}

    def motion(self, animal: str) -> Motion:
        """The prey's or the predator's, before the chase's `distraction` fills in a pursuer's."""
        from model.motions.mixture import to_motion

        try:
            return to_motion(getattr(self, animal))
        except InputError as error:
            raise InputError(f"`{animal}=`: {error}") from None

    def parameters(self) -> dict[str, Any]:
        """Those of the two motions and of a user's sensor, such as predator.stay, with their values."""
        values = {
            f"{animal}.{name}": value
            for animal in ANIMALS
            for name, value in self.motion(animal).parameters.items()
        }
        of_sensor = getattr(self.sensor, "parameters", {})
        return values | {f"sensor.{name}": value for name, value in of_sensor.items()}

    def with_parameter(self, address: str, value: Any) -> Rules:
        """With another value for one of the `parameters`."""
        owner, _, name = address.partition(".")
        return replace(self, **{owner: self._component(owner).replace(**{name: value})})

    def _component(self, name: str) -> Any:
        return self.sensor if name == "sensor" else self.motion(name)

    @property
    def misleads(self) -> bool:
        """Whether agents may be given another model than the true one."""
        return bool(self.assume or self.assume_perfect_drone)

    def assumed(self) -> Rules:
        """The rules that agents are given."""
        changes = {"false_negative": 0.0, "false_positive": 0.0} if self.assume_perfect_drone else {}
        given = {name: value for name, value in (self.assume or {}).items() if value is not None}
        try:
            if changes.keys() & given.keys():
                raise InputError("a perfect drone has no error rates; leave out `assume_perfect_drone=True`")
            return replace(self, assume=None)._assuming(changes | given)
        except InputError as error:
            raise InputError(f"`assume=`: {error}") from None

    def _assuming(self, changes: dict[str, Any]) -> Rules:
        if "transition" in changes:
            if "prey" in changes:
                raise InputError("transition is the prey's motion; give it or prey, not both")
            changes["prey"] = changes.pop("transition")
        floor = PROBABILITY.number("floor", changes.pop("floor", 0))
        # A motion or a sensor is replaced first, so that the other keywords are the new one's parameters.
        whole = {name: changes.pop(name) for name in (*ANIMALS, "start", "sensor") if name in changes}
        if "sensor" in whole:
            whole = DETECTOR | whole
        rules = replace(self, floor=floor, **whole)
        for name, value in changes.items():
            if name in DETECTOR and not rules.addresses(name):
                check: Any = declared(Rules)[name].check
                rules = replace(rules, **{name: check(name, value)})
            else:
                address = rules._address(name)
                if name == "distraction":
                    rules = replace(rules, distraction=PROBABILITY(name, value))
                if name != "distraction" or rules.parameters()[address] is not None:
                    rules = rules.with_parameter(address, value)
        return rules

    def addresses(self, name: str) -> list[str]:
        """The `parameters` that a keyword could mean."""
        return [each for each in self.parameters() if each == name or each.endswith(f".{name}")]

    def _address(self, name: str) -> str:
        """The one parameter that an assumption means. Of several, it is the one that the true model sets."""
        addresses = self.addresses(name)
        if not addresses:
            bare = [each.rpartition(".")[2] for each in self.parameters()]
            require_known([name], dict.fromkeys([*MODEL_KEYWORDS, "transition", "floor", *bare]))
            raise InputError(
                f"neither motion, {self.motion('prey')} or {self.motion('predator')}, has a {name}"
            )
        if name == "distraction":  # as the chase's own keyword, it is the predator's before the prey's
            meant = [each for each in addresses if each.startswith("predator.")]
        else:
            meant = [each for each in addresses if self._is_set(each)]
        if len(meant or addresses) > 1:
            raise InputError(f"{name} could be {' or '.join(meant or addresses)}; write one of those")
        return (meant or addresses)[0]

    def _is_set(self, address: str) -> bool:
        owner, _, name = address.partition(".")
        return bool(self._component(owner).is_set(name))
